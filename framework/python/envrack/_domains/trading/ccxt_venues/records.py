"""What passes between an account and the core. envrack/live/ticket.hpp explains the fields."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

MINUTE = 60_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR
#: Begins the leg of a trigger order, which has ids and endpoints of its own.
TRIGGER = "trigger:"


@dataclass(frozen=True)
class Progress:
    filled: Decimal = Decimal(0)
    value: Decimal = Decimal(0)
    fee: Decimal = Decimal(0)

    def __add__(self, other: "Progress") -> "Progress":
        return Progress(self.filled + other.filled, self.value + other.value, self.fee + other.fee)


@dataclass(frozen=True)
class Ticket:
    id: str
    symbol: int
    buys: bool
    quantity: Decimal
    limit: Decimal
    stop: Decimal
    post_only: bool
    reduces: bool
    is_exit: bool
    at_once: bool
    sent_at: int
    legs: list[str]
    booked: Progress

    @staticmethod
    def of(given: dict[str, Any]) -> "Ticket":
        exact: dict[str, Any] = {
            name: Decimal(given[name]) for name in ("quantity", "limit", "stop")
        }
        exact["booked"] = Progress(*map(Decimal, given["booked"]))
        return Ticket(**given | exact)


@dataclass(frozen=True)
class Report:
    progress: Progress
    final: bool
    status: str
    legs: list[str]


@dataclass(frozen=True)
class Held:
    market_id: str
    contracts: Decimal  # Negative is short.
    liquidation_price: Decimal


@dataclass(frozen=True)
class Terms:
    leverage: Decimal
    margin: str  # isolated or account
    one_way: bool


@dataclass(frozen=True)
class Payment:
    id: str
    market_id: str
    time: int
    amount: Decimal  # Negative is received.


@dataclass(frozen=True)
class Forced:
    id: str
    time: int
    buys: bool
    quantity: Decimal
    value: Decimal
    fee: Decimal
