"""What `envrack.gap` finds. Amounts are reality's less the simulator's, so a cost is negative."""

import json
import textwrap
from dataclasses import asdict, dataclass
from typing import Any

from ...._common.commands import printable
from ...._evaluate.summary import NOTHING, aligned

FORMAT = 1
_ORDERS_SHOWN = 30
_MEANINGS = {
    "slippage": "the spread, and prices beyond it",
    "fees": "",
    "delay": "the market's move before an order traded",
    "rounding": "lots, headroom and the rebalance band",
    "refusals": "orders that were refused or cut short",
    "missed": "limits, exits and liquidations that differed",
    "compounding": "sizes that followed from another equity or leverage",
    "funding": "",
    "charges": "interest, dividends and insurance",
    "remainder": "what no order or charge explains",
}


@dataclass(frozen=True)
class Outcome:
    """What became of an order in one account."""

    quantity: float  # Signed.
    price: float | None
    fee: float
    causes: list[str]  # Those of its fills, such as "market" or "stop_loss".
    refusal: str  # Why it was rejected or cut short, or "".


@dataclass(frozen=True)
class Order:
    time: str  # Of the decision, or for an exit of its first fill.
    symbol: str
    type: str  # An order's type, "exit", or "opening" for a position that the journal starts with.
    real: Outcome
    simulated: Outcome
    gap: float
    parts: dict[str, float]


@dataclass(frozen=True)
class Gap:
    """The `parts` add up to the `gap`, which is the real equity less the simulated."""

    journal: str
    start: str
    end: str
    real_equity: float
    simulated_equity: float
    gap: float
    parts: dict[str, float]
    orders: list[Order]
    simulator: dict[str, Any]  # The entry that was replayed.
    suggested: dict[str, Any]  # Changes to it. None removes a setting.
    suggested_gap: float  # From a second replay, with those.
    suggested_parts: dict[str, float]
    notes: list[str]

    def to_json(self) -> dict[str, Any]:
        """What `envrack gap --json` prints."""
        return {"envrack_gap": FORMAT} | asdict(self)

    def __str__(self) -> str:
        equities = f"{self.real_equity:,.2f} in reality and {self.simulated_equity:,.2f} simulated"
        lines = [f"From {self.start} to {self.end}, equity came to {equities}.", ""]
        lines += [*self._orders_table(), ""]
        rows = [["", "as replayed", "as suggested"]]
        rows += [[n, _money(self.parts[n]), _money(self.suggested_parts[n])] for n in self.parts]
        rows.append(["gap", _money(self.gap), _money(self.suggested_gap)])
        for row, line in zip(rows, aligned(rows), strict=True):
            lines.append(f"{line}  {_MEANINGS.get(row[0], '')}".rstrip())
        if self.suggested:
            lines += ["", "Suggested settings of `simulated`:", f"  {json.dumps(self.suggested)}"]
        lines += ["", *self.notes] if self.notes else []
        return "\n".join(map(printable, lines))

    def _orders_table(self) -> list[str]:
        orders = self.orders
        if not orders:
            return ["No order has traded or been refused."]
        by_size = sorted(range(len(orders)), key=lambda index: -abs(orders[index].gap))
        shown = [orders[index] for index in sorted(by_size[:_ORDERS_SHOWN])]
        names = [name for name in shown[0].parts if any(abs(o.parts[name]) >= 0.005 for o in shown)]
        rows = [["time", "symbol", "order", "real", "simulated", *names, "gap"]]
        for order in shown:
            kind = "/".join(dict.fromkeys(order.real.causes + order.simulated.causes))
            rows.append([order.time, order.symbol, kind or order.type])
            rows[-1] += [_outcome(order.real), _outcome(order.simulated)]
            rows[-1] += [*(_money(order.parts[name]) for name in names), _money(order.gap)]
        lines = list(aligned(rows))
        if len(shown) < len(orders):
            lines.append(f"These are the largest of {len(orders):,} orders; --json has all.")
        return lines


def _money(amount: float) -> str:
    return f"{amount:+,.2f}" if abs(amount) >= 0.005 else "0.00"


def _outcome(outcome: Outcome) -> str:
    traded = "" if outcome.price is None else f"{outcome.quantity:+.6g} at {outcome.price:.7g}"
    reason, _, detail = outcome.refusal.partition("; ")[0].partition(": ")
    if reason == "venue" and detail:  # Which covers too many things to tell any.
        reason = textwrap.shorten(detail, 32, placeholder="...")
    refusal = reason and f"({reason})"
    return f"{traded} {refusal}".strip() or NOTHING
