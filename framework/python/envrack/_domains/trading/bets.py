"""Pairs the positions that a policy chose with the returns that came after them.

A bar has two returns: the gap up to its open, and the rest up to its close.
"""

from collections.abc import Iterator

import numpy as np

from ..._common.values import Array
from ...components import Table
from .luck import Bets
from .measures import over_equity
from .statement import Statement

_MOSTLY = 0.6  # A bracket's exits alone are half of the fills.
_BARS_TO_ENTER = 2


class Market:
    """What holding each symbol earned, with its dividends and over its splits and rolls."""

    def __init__(
        self, bars: Table, first: int, last: int, held: Statement, fills_at_close: bool
    ) -> None:
        """`held` is the benchmark's, which meets every corporate action as the venue books it."""
        self._bars, self._fills_at_close = bars, fills_at_close
        self._first, self._last = first, last
        self.bars = last - first
        self._splits, self._dividends = held.splits, held.dividends.copy()
        # The shares that were held over the close before, of which the split makes more.
        steps = np.searchsorted(held.signals["bar"], self._dividends["bar"]) - 1
        positions = held.signals["position"].reshape(len(held.signals["bar"]), -1)
        self._dividends["value"] = over_equity(
            -self._dividends["value"], positions[steps, self._dividends["asset"]]
        )

    def bets(self, statement: Statement) -> Iterator[Bets]:
        """A weight stays as the last trade set it, since drifting with the price is no choice."""
        fills = statement.fills[~statement.fills["roll"]]
        parts = 2 * (fills["bar"] - self._first) - self._count_from_open(fills)
        order = np.lexsort((parts, fills["asset"]))
        for rows in np.split(order, np.flatnonzero(np.diff(fills["asset"][order])) + 1):
            if not len(rows):
                continue
            own, asset = fills[rows], int(fills["asset"][rows[0]])
            splits = self._by_bar(self._splits, asset, 1.0)
            shares = np.r_[1.0, np.cumprod(splits)][(own["bar"] - self._first).clip(0, self.bars)]
            positions = np.cumsum(own["quantity"] / shares) * shares
            equity = statement.signals["equity"][own["step"] - 1]
            weights = over_equity(positions * own["price"] * own["point_value"], equity)
            traded = np.flatnonzero(self._column("traded", asset, 1)[1:])
            for half, returns in enumerate(self._returns(asset, splits)):
                newest = np.searchsorted(parts[rows], 2 * traded + half, "right") - 1
                # Waiting for the first trade is a choice too, unless that came at once.
                chosen = (newest >= 0) | (np.count_nonzero(newest < 0) > _BARS_TO_ENTER)
                bars = traded[chosen]
                yield Bets(bars, np.r_[0.0, weights][newest[chosen] + 1], returns[bars])

    def mostly_unseen(self, fills: Array) -> bool:
        """Whether even entries fill inside bars, where `bets` cannot follow them."""
        inside = ~self._count_from_open(fills) & ~fills["market"]
        return bool(np.count_nonzero(inside) > _MOSTLY * len(fills))

    def _count_from_open(self, fills: Array) -> Array:
        """Those that were settled before their bar moved. Any other counts from the bar's close.

        A fill inside a bar may bear the time of the open, so only its price tells them apart.
        """
        rows = fills["bar"]
        opens = self._bars["open"].reshape(len(self._bars), -1)[rows, fills["asset"]]
        at_open = (fills["time"] <= self._bars.stamps[rows]) & (fills["mid"] == opens)
        in_time = fills["time"] < self._bars.known_at[rows]
        return np.asarray(at_open | (fills["market"] & in_time & (not self._fills_at_close)))

    def _returns(self, asset: int, splits: Array) -> tuple[Array, Array]:
        opens, closes = self._column("open", asset, 0)[1:], self._column("close", asset, 0)
        rolled = self._column("roll_from", asset, 0)[1:]
        worth = np.where(rolled > 0, rolled, opens) * splits + self._by_bar(
            self._dividends, asset, 0
        )
        before = np.where(self._column("expires", asset, 0)[:-1], 0, closes[:-1])
        return over_equity(worth - before, before), over_equity(closes[1:] - opens, opens)

    def _column(self, name: str, asset: int, otherwise: float) -> Array:
        """From the bar of the reset on."""
        if name not in self._bars.columns:
            return np.full(self.bars + 1, otherwise)
        cells = self._bars[name][self._first : self._last + 1].reshape(self.bars + 1, -1)
        return np.asarray(cells[:, min(asset, cells.shape[1] - 1)])

    def _by_bar(self, actions: Array, asset: int, otherwise: float) -> Array:
        own, values = actions[actions["asset"] == asset], np.full(self.bars, float(otherwise))
        values[own["bar"] - self._first - 1] = own["value"]
        return values
