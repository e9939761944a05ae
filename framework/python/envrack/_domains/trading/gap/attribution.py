"""Splits the difference between two accounts' equities among the orders, and by cause.

At any reference price r, a fill of q at p is worth -q(p - r) less its fee, and then q times how
the price goes on from r. So each order has a part for its prices and one for its fees. It also
leaves the two positions apart by some quantity, which gains or loses until an order mends that.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from .record import MARKET, Ask, Fill, Journal, Refusal, Trading
from .replay import Bars, Replay
from .sizing import Sizing

OF_ORDERS = ("slippage", "fees", "delay", "rounding", "refusals", "missed", "compounding")
_UNSENT = (
    "cut short",
    "the rest never traded, as when a run stops, a later target replaces it, or it is too small",
)


@dataclass
class Side:
    """What became of an order in one of the two accounts."""

    fills: list[Fill] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)

    @property
    def quantity(self) -> float:
        return sum((fill.quantity for fill in self.fills), 0.0)

    @property
    def fee(self) -> float:
        return sum((fill.fee for fill in self.fills), 0.0)

    @property
    def causes(self) -> list[str]:
        return list(dict.fromkeys(fill.cause for fill in self.fills))

    def mean(self, price: Callable[[Fill], float]) -> float | None:
        units = sum(abs(fill.quantity) for fill in self.fills)
        return sum(abs(one.quantity) * price(one) for one in self.fills) / units if units else None


@dataclass
class Pair:
    """One of the agent's orders, or with no `ask` the exits that came before its next trade."""

    symbol: str
    ask: Ask | None
    entry: "Pair | None" = None  # For exits: the last order that traded before them.
    real: Side = field(default_factory=Side)
    simulated: Side = field(default_factory=Side)
    parts: dict[str, float] = field(default_factory=lambda: dict.fromkeys(OF_ORDERS, 0.0))


def pairs_of(journal: Journal, replay: Replay, bars: Bars, sizing: Sizing) -> list[Pair]:
    """Those in which something traded or was refused, in the order in which they were asked."""
    pairs = {ask: Pair(ask.symbol, ask) for ask in journal.asks if not ask.terms.is_cancel}
    sides = {"real": journal.trading, "simulated": replay.trading}
    for name, trading in sides.items():
        for fill in trading.fills:
            if fill.ask in pairs:
                getattr(pairs[fill.ask], name).fills.append(fill)
        for refusal in trading.refusals:
            if refusal.ask in pairs:
                getattr(pairs[refusal.ask], name).refusals.append(refusal)
    entries: dict[str, list[Ask]] = defaultdict(list)
    for ask, pair in pairs.items():
        if pair.real.fills or pair.simulated.fills:
            entries[ask.symbol].append(ask)
    exits: dict[Ask | None, dict[str, Pair]] = defaultdict(dict)
    for name, trading in sides.items():
        place = (lambda ask: ask.line) if name == "real" else (lambda ask: ask.bar)
        for fill in (one for one in trading.fills if one.ask not in pairs):
            earlier = bisect_left(entries[fill.symbol], fill.place, key=place)
            entry = entries[fill.symbol][earlier - 1] if earlier else None
            fresh = Pair(fill.symbol, None, pairs[entry] if entry else None)
            getattr(exits[entry].setdefault(fill.symbol, fresh), name).fills.append(fill)
    ordered = list(exits[None].values())
    for ask, pair in pairs.items():
        if pair.real != Side() or pair.simulated != Side():
            ordered += [pair, *exits[ask].values()]
    _share_out(ordered, journal, replay, bars, sizing)
    return ordered


class _Apart:
    """By how much one symbol's real position exceeds the simulated, and which orders did that."""

    def __init__(self, sizing: Sizing) -> None:
        self.sizing = sizing
        self.real = self.simulated = self.traded = 0.0
        self.shares: list[tuple[Pair, str, float, float]] = []  # With a cause, units and a price.

    def settle(self, price: float) -> None:
        for pair, cause, quantity, since in self.shares:
            pair.parts[cause] += quantity * (price - since)
        self.shares = []

    def add(self, pair: Pair, price: float, power_ratio: float) -> None:
        real, simulated = pair.real.quantity, pair.simulated.quantity
        self.real, self.simulated = self.real + real, self.simulated + simulated
        self.traded += abs(real) + abs(simulated)
        agree = abs(self.real - self.simulated) <= 1e-14 * self.traded
        if agree or (pair.ask and pair.ask.terms.is_target):  # Earlier orders then matter no more.
            self.settle(price)
            real, simulated = self.real, self.simulated
        if agree:
            return
        cause, scaled = _cause_of_size(pair), 0.0
        if cause == "rounding" and pair.ask:
            scaled = simulated * (power_ratio - 1) if pair.ask.terms.is_share else 0
            if not self.is_rounding(pair, pair.ask, real - simulated - scaled):
                cause, scaled = _cut_short(pair, pair.ask), 0
        self.shares.append((pair, cause, real - simulated - scaled, price))
        self.shares.append((pair, "compounding", scaled, price))

    def is_rounding(self, pair: Pair, ask: Ask, units: float) -> bool:
        real, simulated = pair.real, pair.simulated
        if any(one.reason == "too_small" for one in real.refusals + simulated.refusals):
            return True
        if abs(real.quantity) < 0.98 * abs(ask.sent):  # A fee may come out of what was bought.
            return False
        fills, held = real.fills + simulated.fills, [self.real, self.simulated]
        return abs(units) <= self.sizing.widest_rounding(ask, fills, held)


def _cut_short(pair: Pair, ask: Ask) -> str:
    """One account traded less, and gave no reason."""
    if ask.terms.type != MARKET:
        return "missed"
    if abs(pair.real.quantity) < max(abs(pair.simulated.quantity), 0.98 * abs(ask.sent)):
        pair.real.refusals.append(Refusal(ask.line, ask, *_UNSENT))
    else:
        pair.simulated.refusals.append(Refusal(ask.bar, ask, _UNSENT[0]))
    return "refusals"


def _share_out(
    pairs: list[Pair], journal: Journal, replay: Replay, bars: Bars, sizing: Sizing
) -> None:
    apart: dict[str, _Apart] = defaultdict(lambda: _Apart(sizing))
    for pair in pairs:
        price, ratio = _reference(pair, bars), 1.0
        if pair.ask and (equity := replay.equities.get(row := bars.row(pair.ask.bar), 0)) > 0:
            ratio = journal.states[pair.ask.line].equity(bars.prices("close", row)) / equity
            ratio *= sizing.leverage_ratio(pair.ask)
        _price_and_fees(pair, price, bars)
        apart[pair.symbol].add(pair, price, ratio)
    for symbol, one in apart.items():
        one.settle(bars.prices("close", replay.last_row)[symbol])


def _reference(pair: Pair, bars: Bars) -> float:
    """The price before costs at which the simulator traded, or would have."""
    if (simulated := pair.simulated.mean(lambda fill: fill.mid)) is not None:
        return simulated
    real = pair.real.mean(lambda fill: fill.price)
    if pair.ask and (real is None or pair.ask.terms.type == MARKET):
        return bars.prices("open", bars.row(pair.ask.bar) + 1)[pair.symbol]
    assert real is not None
    return real


def _price_and_fees(pair: Pair, reference: float, bars: Bars) -> None:
    # A stop and a target, or the stops of two different entries, have no slippage between them.
    entry, real, simulated = pair.entry, pair.real, pair.simulated
    entered_alike = entry and entry.real.fills and entry.simulated.fills
    is_alike = pair.ask or not real.fills or (entered_alike and real.causes == simulated.causes)
    costs = "slippage" if is_alike else "missed"
    rows = {bars.row(fill.place) for fill in simulated.fills}
    for fill in real.fills:
        middle = _middle_at(fill, reference)
        # An order that waits is seen to have filled within its bar, or just after.
        booked = bars.row(fill.time)
        if pair.ask and pair.ask.terms.type != MARKET and not rows <= {booked, booked + 1}:
            middle = fill.price
        pair.parts["delay"] -= fill.quantity * (middle - reference)
        pair.parts[costs] -= fill.quantity * (fill.price - middle)
    for fill in simulated.fills:
        pair.parts[costs] += fill.quantity * (fill.price - reference)
    pair.parts["fees"] = simulated.fee - real.fee


def _middle_at(fill: Fill, otherwise: float) -> float:
    """Where the market stood as a real market order traded."""
    if quote := fill.fresh_quote():
        return quote.middle
    if fill.quote and fill.cause == "market":  # It waited, and is taken to have met that spread.
        return fill.price * fill.quote.middle / fill.quote.touch(fill.quantity)
    return otherwise


def _cause_of_size(pair: Pair) -> str:
    if not pair.ask:
        return "missed"
    reasons = {one.reason for one in pair.real.refusals + pair.simulated.refusals}
    is_market = pair.ask.terms.type == MARKET
    if reasons - {"too_small"} - (set() if is_market else {"expired"}):
        return "refusals"
    is_matched = is_market or bool(pair.real.fills) == bool(pair.simulated.fills)
    return "rounding" if "too_small" in reasons or is_matched else "missed"


def totals(pairs: list[Pair], real: Trading, simulated: Trading, gap: float) -> dict[str, float]:
    parts = {name: sum((pair.parts[name] for pair in pairs), 0.0) for name in OF_ORDERS}
    parts |= {"funding": 0.0, "charges": 0.0}
    for sign, trading in (-1, real), (1, simulated):
        for charge in trading.charges:
            parts["funding" if charge.cause == "funding" else "charges"] += sign * charge.amount
    return parts | {"remainder": gap - sum(parts.values())}
