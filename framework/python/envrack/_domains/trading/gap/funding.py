"""Whether funding differs by its rates, or by the positions that paid it."""

from collections import defaultdict
from typing import Any

from ...._composition import Composition
from .record import MARKET, Ask, Journal, Terms
from .replay import Bars, replay

_MARK_FROM_CLOSE = 0.02  # A venue charges on its mark price, and the simulator on a close.


def advice(
    base: Composition, simulator: dict[str, Any], journal: Journal, bars: Bars, rows: range
) -> str:
    if "funding" not in simulator:
        return "give `simulated` the venue's rates as `funding`"
    asks = _holding_as_really(journal, bars)
    rich = {"type": "simulated", "cash": 1000 * simulator["cash"], "short": True}
    rich |= {"margin": "account", "funding": simulator["funding"]}
    due = replay(base, rich, bars, {ask: ask.terms for ask in asks}, rows).trading.charges
    paid = sum(one.amount for one in journal.trading.charges if one.cause == "funding")
    leeway = _MARK_FROM_CLOSE * sum(abs(one.amount) for one in due)
    if abs(sum(one.amount for one in due) - paid) <= leeway:
        return "the rates agree, so it comes from the positions and prices at which they were paid"
    if due and abs(sum(one.amount for one in due if one.place < due[-1].place) - paid) <= leeway:
        return "the rates agree, but for the last payment, which the journal does not have yet"
    return "check the rates in `funding`"


def _holding_as_really(journal: Journal, bars: Bars) -> list[Ask]:
    """Orders that give the simulator the real positions at each close."""
    changes: dict[tuple[int, str], float] = defaultdict(float)
    for fill in journal.trading.fills:
        # After a crash, a market order is booked long after it traded.
        time = fill.ask.bar if fill.ask and fill.ask.terms.type == MARKET else fill.time
        changes[int(bars.ends[bars.row(time)]), fill.symbol] += fill.quantity
    return [Ask(0, bar, symbol, Terms(units)) for (bar, symbol), units in changes.items() if units]
