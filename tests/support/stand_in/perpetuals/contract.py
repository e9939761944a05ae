"""One perpetual's rules, prices and position, and the orders in it. Amounts count the coin."""

import random
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal

ZERO = Decimal(0)


def on_grid(number, step, rounding=ROUND_HALF_EVEN):
    return (number / step).to_integral_value(rounding) * step


def money(number):
    return number.quantize(Decimal("1e-8"))


class Contract:
    """A test may set any of these attributes."""

    def __init__(self, coin, price, tick, lot, size, seed):
        self.coin = coin
        self.walk = random.Random(f"{seed} {coin}")
        self.usual = price
        self.price, self.tick, self.lot = Decimal(price), Decimal(tick), Decimal(lot)
        self.size = Decimal(size)  # Coins a contract, where orders count contracts.
        self.least_value = Decimal(5)
        self.most = Decimal(100_000)  # Coins an order.
        self.band = Decimal("0.15")  # How far through the price a limit may reach.
        self.spread = Decimal("0.0002")  # From bid to ask, as a share of the price.
        self.drift = ZERO  # How far the market has moved since the last close, as a share.
        self.impact = ZERO  # How far beyond the quote a market order fills, as a share.
        self.closes = []  # Those of the bars to come. After them, the price wanders.
        self.volatility = 0.01
        self.funding_rate = Decimal("0.0001")
        self.funding_hours = 8
        self.margin_mode = "cross"  # Or isolated.
        self.leverages = {"cross": Decimal(10), "isolated": Decimal(10)}
        self.most_leverage = Decimal(100)
        self.position = ZERO
        self.cost = ZERO  # What the position was opened for, with its sign.
        self.bars = []  # Each is [start, open, high, low, close, volume].
        self.hidden = []  # The starts of bars that are not served.
        self.rates = []  # Each is (milliseconds, rate, mark price).

    @property
    def leverage(self):
        return self.leverages[self.margin_mode]

    @leverage.setter
    def leverage(self, value):
        self.leverages = dict.fromkeys(self.leverages, value)

    @property
    def mark(self):
        return on_grid(self.price * (1 + self.drift), self.tick)

    @property
    def entry(self):
        return money(self.cost / self.position) if self.position else ZERO

    @property
    def open_profit(self):
        return self.position * self.mark - self.cost

    @property
    def margin(self):
        return money(abs(self.cost) / self.leverage)

    def touch(self, side, middle=None, beyond=ZERO):
        """The ask for side 1, and the bid for -1."""
        price = (middle or self.mark) * (1 + side * (self.spread / 2 + beyond))
        return on_grid(price, self.tick, ROUND_CEILING if side > 0 else ROUND_FLOOR)

    def closable(self, side):
        return max(-side * self.position, ZERO)

    def next_bar(self, start):
        change = self.walk.gauss(0, self.volatility) + (1 - float(self.price) / self.usual) / 50
        close = self.closes.pop(0) if self.closes else float(self.price) * (1 + change)
        close = on_grid(Decimal(str(close)), self.tick)
        wick = on_grid(self.price / 2000, self.tick)
        high, low = max(self.price, close) + wick, min(self.price, close) - wick
        return [start, self.price, high, low, close, Decimal(self.walk.randint(1000, 99_999))]

    def book(self, change, price):
        """Moves the position, and returns the profit that this realises."""
        closed = min(abs(change), self.closable(1 if change > 0 else -1))
        profit = ZERO
        if closed:
            share = closed / abs(self.position)
            released = self.cost if share == 1 else money(self.cost * share)
            profit = closed.copy_sign(self.position) * price - released
        self.cost += change * price + profit
        self.position += change
        return profit


@dataclass
class Trigger:
    price: Decimal
    rises: bool
    limit: Decimal | None = None  # Of the order that it sets off.
    kind: str = ""  # The venue's word for it.


@dataclass(eq=False)
class Order:
    contract: Contract
    client_id: str
    side: int
    quantity: Decimal
    limit: Decimal | None = None
    lifetime: str = "gtc"  # Or ioc, fok or post_only.
    reduce_only: bool = False
    triggers: list = field(default_factory=list)  # The first to be reached sets it off.
    tied: bool = False  # A trigger order that ends with the position.
    kind: str = ""  # The venue's word for it, or "liquidation" or "adl".
    id: int = 0
    bar: int = 0
    created: int = 0
    updated: int = 0
    fired: Trigger | None = None
    parent: "Order | None" = None
    child: "Order | None" = None
    ending: str | None = None  # filled, canceled, expired, triggered or failed
    why: str = ""  # user, post_only, unfilled, reduce_only, margin or liquidation
    fills: list = field(default_factory=list)

    def total(self, name):
        return sum((getattr(fill, name) for fill in self.fills), ZERO)

    @property
    def filled(self):
        return self.total("quantity")

    @property
    def left(self):
        return self.quantity - self.filled

    @property
    def average(self):
        return money(self.total("value") / self.filled) if self.fills else None

    @property
    def waits(self):
        return bool(self.triggers) and not self.fired


@dataclass
class Entry:
    """A line of the account's statement: a fill, or with no order funding or a penalty."""

    id: int
    created: int
    contract: Contract
    quantity: Decimal
    price: Decimal
    rate: Decimal
    fee: Decimal  # Positive when the account pays.
    position: Decimal  # After it, as is the wallet.
    wallet: Decimal
    order: Order | None = None
    profit: Decimal = ZERO
    closed: Decimal = ZERO
    is_maker: bool = False
    is_penalty: bool = False

    @property
    def value(self):
        return self.quantity * self.price

    @property
    def is_liquidation(self):
        return bool(self.order) and self.order.kind == "liquidation"

    @property
    def is_adl(self):
        return bool(self.order) and self.order.kind == "adl"

    @property
    def is_funding(self):
        return not self.order and not self.is_penalty
