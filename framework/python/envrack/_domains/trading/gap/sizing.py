"""How the two accounts turn an order into a quantity, and how far that alone sets them apart."""

import math
import statistics
from dataclasses import replace
from typing import Any

from .record import NO_LOT, TARGET_FRACTION, Ask, Fill, Journal, Terms
from .replay import Bars

_BAND = {"rebalance_band": 0.02, "min_rebalance": 1}  # The defaults of every exchange.


class Sizing:
    def __init__(
        self, journal: Journal, bars: Bars, simulator: dict[str, Any], exchange: dict[str, Any]
    ) -> None:
        """`exchange` is the manifest's."""
        self.journal, self.bars = journal, bars
        self.leverage: float = simulator.get("leverage", 1)
        fee = simulator.get("taker_fee", simulator.get("fee", 0))
        self.fee: float = statistics.fmean(fee) if isinstance(fee, list) else fee
        lot = simulator.get("lot", 0)
        self.lot: float = max(lot.values()) if isinstance(lot, dict) else lot
        self.band, self.least_change = (
            max(usual, simulator.get(key, 0), exchange.get(key, 0)) for key, usual in _BAND.items()
        )
        # The simulator has one leverage, so where the runs had several the orders make up for it.
        self.rescales = len(journal.leverages()) > 1

    def _power_ratio(self, ask: Ask) -> float:
        run = self.journal.run_at(ask.line)
        if not run or not ask.terms.is_share:
            return 1
        return (1 / self.leverage + self.fee) / (1 / run.leverage + self.fee)

    def terms(self, ask: Ask) -> Terms:
        """As the simulator gets them."""
        scale = self._power_ratio(ask) if self.rescales else 1
        return replace(ask.terms, size=ask.terms.size * scale)

    def leverage_ratio(self, ask: Ask) -> float:
        """Of the real order to the simulator's, had the two accounts the same equity."""
        return 1 if self.rescales else self._power_ratio(ask)

    def widest_rounding(self, ask: Ask, fills: list[Fill], held: list[float]) -> float:
        """In units. `fills` are the order's in both accounts, and `held` the positions after it."""
        if not (run := self.journal.run_at(ask.line)):
            return math.inf
        row = self.bars.row(ask.bar)
        closes, opens = self.bars.prices("close", row), self.bars.prices("open", row + 1)
        close = closes[ask.symbol]
        lot = run.lots[ask.symbol]
        if lot <= NO_LOT and min(held) < 0:
            lot = 1  # No fraction of a share is lent.
        units = lot + self.lot
        if ask.terms.unit == TARGET_FRACTION and close > 0:
            units += self.least_change / close
        # One account may size it at any of these prices, and the other at any other.
        prices = [close, opens[ask.symbol], *(fill.price for fill in fills)]
        prices += [fill.quote.touch(fill.quantity) for fill in fills if fill.quote]
        moves = [abs(opens[name] / price - 1) for name, price in closes.items() if price > 0]
        moves += [max(prices) / min(prices) - 1] if min(prices) > 0 else []
        fees = [run.fee, self.fee, *(fill.fee / fill.value for fill in fills if fill.value)]
        # A move or a fee also changes the equity, by the leverage, and a reversal trades twice.
        share = 2 * run.headroom + (1 + run.leverage) * (max(moves, default=0) + 2 * max(fees))
        share += self.band if ask.terms.unit == TARGET_FRACTION else 0
        return units + share * max(abs(one) for one in [*held, ask.sent])
