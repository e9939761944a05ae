"""Gives a journal's orders to `simulated`, each on the bar on which it was asked."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from ...._batch import Batch
from ...._common.times import iso, to_time
from ...._composition import Composition
from ....components import Component, Lanes, Setup
from .record import TYPES, Ask, Charge, Fill, Refusal, Terms, Trading

_COLUMNS = {one.name: one.type for one in fields(Terms)} | {"asset": int, "id": int}
_NEEDS = [*TYPES, "day", "immediate_or_cancel", "iceberg", "bracket"]
_NEEDS += ["id", "reduce_only", "post_only"]
_ADDED_LATER = ("id", "flags")


class Bars:
    """The env's bars, by the journal's names for the symbols."""

    def __init__(self, composition: Composition, symbols: list[str]) -> None:
        table = composition.table("execution_bars")
        self.symbols = symbols
        self.stamps, self.ends = table.stamps, table.known_at
        self._prices = {n: table[n].reshape(len(table), -1) for n in ("open", "close")}

    def row(self, time: int) -> int:
        """That of the last bar that had closed by then, or -1."""
        return int(np.searchsorted(self.ends, time, side="right")) - 1

    def prices(self, name: str, row: int) -> dict[str, float]:
        return dict(zip(self.symbols, self._prices[name][row].tolist(), strict=True))


class Orders(Component):
    """An action that takes no notice of the agent. It has its orders by row."""

    def __init__(self, by_row: dict[int, list[dict[str, float]]]) -> None:
        self.by_row = by_row

    def create(self, setup: Setup) -> None:
        room = max([2, *map(len, self.by_row.values())])
        setup.declare("action", flags="action", low=0, high=1)
        setup.publish_constant("trading.needs", _NEEDS)
        self.bar = setup.input("bar")
        self.count = setup.declare("order_count", int, low=0, high=room)
        self.columns = {
            name: setup.declare(
                f"order_{name}", kind, room, edited_with="order_count" * (name in _ADDED_LATER)
            )
            for name, kind in _COLUMNS.items()
        }

    def act(self, lanes: Lanes) -> None:
        orders = self.by_row.get(int(lanes[self.bar][0]), [])
        lanes[self.count] = len(orders)
        for name, signal in self.columns.items() if orders else ():
            lanes[signal][0, : len(orders)] = [order[name] for order in orders]


@dataclass(frozen=True)
class Replay:
    trading: Trading
    equities: dict[int, float]  # At the close of each row, until nothing is left.
    last_row: int
    equity: float  # At its close.


def replay(
    base: Composition,
    simulator: dict[str, Any],
    bars: Bars,
    terms: Mapping[Ask, Terms],
    rows: range,
) -> Replay:
    """It stands on the first of `rows`, and ends at the close of the last."""
    asks = list(terms)
    ids = {ask: number for number, ask in enumerate(asks, 1)}
    by_row = defaultdict(list)
    for ask in asks:
        if ask.cancels and ask.cancels not in ids:
            continue
        number = ids[ask.cancels] if ask.cancels else 0 if ask.terms.is_cancel else ids[ask]
        places = {"asset": bars.symbols.index(ask.symbol), "id": number}
        by_row[bars.row(ask.bar)].append(asdict(terms[ask]) | places)
    episode = {"start": iso(int(bars.stamps[rows[0]]))}
    edits = {"action": Orders(dict(by_row)), "exchange": simulator, "env.episode": episode}
    composition = base.edited(edits)
    names = dict(zip(symbols_of(composition), bars.symbols, strict=True))
    batch = Batch(composition, threads=1, info=False)
    trading, equities, idle = Trading(), {}, np.zeros(1)
    try:
        batch.record_events()
        batch.reset(0)
        for row in rows:
            has_ended = row > rows[0] and bool(batch.step(idle)[2][0])
            equities[row] = equity = float(batch.rack.read("equity")[0])
            for event in batch.take_events():
                _book(trading, event, int(bars.ends[row]), names, asks)
            if has_ended:
                break
        held = np.ravel(batch.rack.read("position")).tolist()
    finally:
        batch.close()
    last, then = bars.prices("close", rows[-1]), bars.prices("close", max(equities))
    equity += sum(units * (last[n] - then[n]) for n, units in zip(bars.symbols, held, strict=True))
    return Replay(trading, equities, rows[-1], equity)


def symbols_of(composition: Composition) -> list[str]:
    return list(composition.description["constants"]["trading.symbols"])


def _book(
    trading: Trading, event: dict[str, Any], end: int, names: dict[str, str], asks: list[Ask]
) -> None:
    ask = asks[event["order"] - 1] if 0 < event.get("order", 0) <= len(asks) else None
    if event["event"] == "fill":
        quantity, price, fee, cause = (event[n] for n in ("quantity", "price", "fee", "cause"))
        time, symbol = to_time(event["time"], "time"), names[event["symbol"]]
        fill = Fill(
            end, time, symbol, quantity, price, fee, cause, ask, mid=event.get("mid", price)
        )
        trading.fills.append(fill)
    elif event["event"] == "charge":
        trading.charges.append(Charge(end, event["amount"], event["cause"]))
    elif event["event"] == "order" and event["outcome"] != "cancelled" and ask:
        trading.refusals.append(Refusal(end, ask, event["reason"]))
