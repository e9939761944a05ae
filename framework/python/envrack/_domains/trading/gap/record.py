"""What was asked and what traded, in reality or in a replay. Times are nanoseconds."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace

# As in the trading contract.
QUANTITY, FRACTION, TARGET_FRACTION, TARGET_QUANTITY = 0, 2, 3, 4
MARKET, LIMIT, STOP, STOP_LIMIT, ON_CLOSE, CANCEL = range(6)
NO_LOT = 1e-9  # That of a venue which trades any fraction.
TYPES = ("market", "limit", "stop", "stop_limit", "market_on_close", "cancel")


@dataclass(frozen=True)
class Terms:
    """An order, by the names of the contract's signals less `order_`."""

    size: float = 0
    unit: int = QUANTITY
    type: int = MARKET
    lifetime: int = 0
    limit: float = 0
    stop: float = 0
    display: float = 0
    stop_loss: float = 0
    take_profit: float = 0
    flags: int = 0

    @property
    def is_cancel(self) -> bool:
        return self.type == CANCEL

    @property
    def is_share(self) -> bool:
        """Of the buying power."""
        return self.unit in (FRACTION, TARGET_FRACTION) and not self.is_cancel

    @property
    def is_target(self) -> bool:
        return self.unit >= TARGET_FRACTION and not self.is_cancel


@dataclass(eq=False)
class Ask:
    """One of the agent's orders. `line` counts the journal's lines of state."""

    line: int
    bar: int  # The end of the bar on which it was decided.
    symbol: str
    terms: Terms
    close: float | None = None  # Of that bar, as the live run saw it.
    sent: float = 0  # The signed quantity that went to the venue.
    cancels: "Ask | None" = None  # For a cancellation of one order.
    is_opening: bool = False  # It stands for a position that the journal starts with.


@dataclass(frozen=True)
class Quote:
    bid: float
    ask: float
    time: int

    @property
    def middle(self) -> float:
        return (self.bid + self.ask) / 2

    def touch(self, quantity: float) -> float:
        return self.ask if quantity > 0 else self.bid


@dataclass
class Fill:
    place: int  # The journal's line, or in a replay the end of the bar.
    time: int
    symbol: str
    quantity: float
    price: float
    fee: float
    cause: str
    ask: Ask | None = None  # None for a bracket's exit, and for what the venue did by itself.
    quote: Quote | None = None  # As its order went out.
    level: float = 0  # That order's limit or stop.
    mid: float = 0  # In a replay: the price before any cost.

    @property
    def value(self) -> float:
        return abs(self.quantity) * self.price

    @property
    def side(self) -> int:
        return 1 if self.quantity > 0 else -1

    def fresh_quote(self) -> Quote | None:
        """A market order's quote, unless the order then waited a minute, as for the open."""
        is_prompt = self.quote and self.time - self.quote.time <= 60 * 10**9
        return self.quote if is_prompt and self.cause == "market" else None


@dataclass(frozen=True)
class Charge:
    place: int
    amount: float  # Positive is paid.
    cause: str


@dataclass(frozen=True)
class Refusal:
    """An order that was rejected, or that ended after trading in part."""

    place: int
    ask: Ask
    reason: str
    detail: str = ""


@dataclass
class Trading:
    fills: list[Fill] = field(default_factory=list)
    charges: list[Charge] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)

    def keep_back(self, symbol: str, quantity: float) -> None:
        """A venue has kept this much of the last purchase as its fee."""
        purchases = (one for one in reversed(self.fills) if one.symbol == symbol and one.side > 0)
        if purchase := next(purchases, None):
            purchase.quantity -= quantity
            purchase.fee += quantity * purchase.price

    def before(self, place: int) -> "Trading":
        return Trading(
            [one for one in self.fills if one.place < place],
            [one for one in self.charges if one.place < place],
            [one for one in self.refusals if one.place < place],
        )


@dataclass(frozen=True)
class State:
    time: int
    cash: float
    positions: dict[str, float]

    def equity(self, prices: dict[str, float]) -> float:
        return self.cash + sum(held * prices[name] for name, held in self.positions.items())


@dataclass(frozen=True)
class RunSettings:
    """The settings that held from a line on."""

    line: int
    leverage: float
    short: bool
    fee: float
    headroom: float
    lots: dict[str, float]


@dataclass
class Journal:
    venue: str
    symbols: list[str]
    states: list[State] = field(default_factory=list)
    asks: list[Ask] = field(default_factory=list)
    trading: Trading = field(default_factory=Trading)
    runs: list[RunSettings] = field(default_factory=list)
    lots: dict[str, float] = field(default_factory=dict)  # The newest that are known.
    is_whole: bool = True  # Its first lines have not been archived.
    old_lines: int = 0  # Those of format 1.

    def run_at(self, line: int) -> RunSettings | None:
        """None where it was of format 1, or began in lines that were archived."""
        begun = bisect_right(self.runs, line, key=lambda run: run.line)
        return self.runs[begun - 1] if begun else None

    def leverages(self) -> list[float]:
        """Those under which something was ordered or held, in rising order."""
        lines = [ask.line for ask in self.asks if ask.terms.size]
        lines += [line for line, state in enumerate(self.states) if any(state.positions.values())]
        used = [run for line in lines if (run := self.run_at(line))]
        return sorted({run.leverage for run in used or self.runs[-1:]})

    def margin(self) -> dict[str, float | bool]:
        """Settings of `simulated` that allow all that the runs did."""
        if not self.runs:
            return {}
        return {"leverage": self.leverages()[-1], "short": any(run.short for run in self.runs)}

    def before(self, line: int) -> "Journal":
        asks = [ask for ask in self.asks if ask.line < line]
        return replace(
            self, states=self.states[:line], asks=asks, trading=self.trading.before(line)
        )
