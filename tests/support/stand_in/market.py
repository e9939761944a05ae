"""Bars, orders and balances, on a clock that jumps so that nobody waits for a bar."""

import random
import time
from dataclasses import dataclass, field
from decimal import Decimal

from . import hours

CENT = Decimal("0.01")
START = 1_717_200_000  # 2024-06-01, the first bar.


@dataclass
class Order:
    client_id: str
    buys: bool
    quantity: Decimal
    limit: Decimal | None = None
    stop: Decimal | None = None
    lifetime: str = "gtc"  # Or day, ioc or cls.
    display: Decimal | None = None
    pair: int | None = None  # The id of the first of two orders that cancel each other.
    symbol: str = ""
    kind: str = ""  # In the venue's own words.
    id: int = 0
    bar: int = 0
    placed_at: float = 0
    cancel_at: float | None = None  # When a cancellation that was asked for takes effect.
    successor: int | None = None  # The id of the order that replaced it.
    ending: str | None = None  # filled, canceled, expired or replaced
    ended_at: float = 0
    trades: list = field(default_factory=list)  # Each is (id, quantity, price, fee, its asset).

    @property
    def filled(self):
        return sum((trade[1] for trade in self.trades), Decimal(0))

    @property
    def value(self):
        return sum((trade[1] * trade[2] for trade in self.trades), Decimal(0))

    @property
    def left(self):
        return self.quantity - self.filled


class Listing:
    """One symbol. A test may set any of these attributes."""

    def __init__(self, seed, price):
        self.walk = random.Random(seed)
        self.price = self.usual_price = Decimal(price)
        self.closes = []  # Those of the bars to come. After them, the price wanders.
        self.holding = Decimal(0)
        self.bars = []  # Each is [start, open, high, low, close, volume].
        self.quiet_bars = 0  # For this many bars nobody trades it, so it has none.
        self.lags = False  # Each bar is served only once the next has closed.

    def touch(self, buys):
        return self.price + (CENT if buys else -CENT)

    def next_bar(self, start, volatility):
        drift = self.walk.gauss(0, volatility) + float(1 - self.price / self.usual_price) / 50
        close = self.closes.pop(0) if self.closes else float(self.price) * (1 + drift)
        close = Decimal(str(close)).quantize(CENT)
        high, low = max(self.price, close) + 5 * CENT, min(self.price, close) - 5 * CENT
        return [start, self.price, high, low, close, self.walk.randint(10, 999)]


class Market(Listing):
    """The clock and the account, and the first symbol. A test may set any of these attributes."""

    def __init__(self, seed, period, history, new_york=False):
        super().__init__(seed, 100)
        self.seed = seed
        self.random = random.Random(seed)
        self.period = period
        self.new_york = new_york  # It keeps the stock market's hours, and else never closes.
        self.next_start = hours.next_midnight(START) if new_york else START
        self.offset = self.next_start + history * period + 40 - time.monotonic()
        self.volatility = 0.01
        self.open_hours = list(range(24))  # The hours that have bars.
        self.cash = Decimal(1_000_000)
        self.fee = Decimal("0.001")
        self.fee_asset = "received"
        self.lot = Decimal("0.001")
        self.partial = 0.0  # The chance that a fill is only a part.
        self.halted = False  # Orders wait.
        self.listings = {"": self}
        self.orders = []
        self.working = []
        self.trade_count = 0

    def name_symbols(self, first, second, third):
        others = {second: Listing(self.seed + 1000, 50), third: Listing(self.seed + 2000, 200)}
        self.listings = {first: self} | others

    def now(self):
        return time.monotonic() + self.offset

    def session(self, moment):
        """The open and the close of the one in progress, or next to come."""
        return hours.session(moment) if self.new_york else (0, float("inf"))

    def is_open(self):
        return self.session(self.now())[0] <= self.now()

    def skip(self, seconds):
        self.offset += seconds
        self.close_bars()

    def skip_bars(self, count):
        """Where the market keeps hours, only bars with trades count."""
        end = self.next_start
        while count:
            start, end = end, self.end_of(end)
            count -= not self.new_york or self.has_bar(start)
        # A client takes a day for 24 hours, also when the clocks change.
        self.skip(max(end, start + self.period) + 40 - self.now())

    def end_of(self, start):
        daily = self.new_york and self.period == 86400
        return hours.next_midnight(start) if daily else start + self.period

    def has_bar(self, start):
        if self.new_york:
            return hours.has_trades(start, self.end_of(start))
        return start // 3600 % 24 in self.open_hours

    def close_bars(self):
        while self.end_of(self.next_start) <= self.now():
            start, self.next_start = self.next_start, self.end_of(self.next_start)
            if self.has_bar(start):
                self.play_bar(start, self.next_start)
        self.end_what_is_due(self.now())

    def play_bar(self, start, end):
        opening, closing = self.session(start)
        self.end_what_is_due(min(end, closing) - 1)
        for symbol, listing in self.listings.items():
            if listing.quiet_bars:
                listing.quiet_bars -= 1
                continue
            listing.bars.append(listing.next_bar(start, self.volatility))
            high, low, close = listing.bars[-1][2:5]
            orders = [it for it in self.working_in(symbol) if it.placed_at < closing]
            orders *= opening < end
            self.fill_market_orders(orders)
            listing.price = close
            self.match(orders, low, high, auction=not self.new_york or closing <= end)

    def end_what_is_due(self, moment):
        for order in list(self.working):
            closing = self.session(order.placed_at)[1]
            if order.cancel_at is not None and order.cancel_at <= moment:
                self.cancel(order)
            elif order.lifetime == "day" and closing <= moment:
                self.end(order, "expired")
                order.ended_at = closing

    def bars_from(self, start, listing=None):
        """The last is still forming, and its close is one that it will not end with."""
        listing = listing or self
        if listing.lags:
            return [bar for bar in listing.bars[:-1] if bar[0] >= start]
        price = listing.price
        forming = [[self.next_start, price, price * 3, price, price * 3, 1]]
        forming *= self.has_bar(self.next_start) and not listing.quiet_bars
        return [bar for bar in listing.bars + forming if bar[0] >= start]

    def working_in(self, symbol):
        return [order for order in self.working if order.symbol == symbol]

    def unpaired(self):
        """The working orders, with one of each pair."""
        return [order for order in self.working if order.pair in (None, order.id)]

    def worth(self, order):
        return order.left * (order.limit or self.listings[order.symbol].touch(order.buys))

    def locked_cash(self):
        return Decimal(sum(self.worth(order) for order in self.unpaired() if order.buys))

    def locked(self, symbol, buys=False):
        """How much of the symbol the working orders of one side are for."""
        side = [it for it in self.unpaired() if (it.symbol, it.buys) == (symbol, buys)]
        return Decimal(sum(order.left for order in side))

    def can_afford(self, order):
        if order.buys:
            return self.worth(order) <= self.cash - self.locked_cash()
        return order.quantity <= self.listings[order.symbol].holding - self.locked(order.symbol)

    def add(self, *orders):
        first = len(self.orders) + 1
        for order in orders:
            order.id, order.bar, order.placed_at = len(self.orders) + 1, len(self.bars), self.now()
            order.pair = first if len(orders) > 1 else None
            self.orders.append(order)
            self.working.append(order)

    def crosses(self, order):
        touch = self.listings[order.symbol].touch(order.buys)
        if order.stop or order.lifetime == "cls" or self.halted:
            return False
        return not order.limit or (touch <= order.limit if order.buys else touch >= order.limit)

    def fill_market_orders(self, orders):
        for order in list(orders):
            if not order.ending and (not order.limit or order.lifetime == "ioc"):
                self.take(order)

    def take(self, order):
        if self.crosses(order):
            self.fill(order, self.listings[order.symbol].touch(order.buys))
        if order.lifetime == "ioc":
            self.end(order, "expired")

    def match(self, orders, low, high, auction):
        for order in sorted(orders, key=lambda order: not order.stop):
            if order.ending or self.halted:
                continue
            if order.lifetime == "cls":
                if auction:
                    self.fill(order, self.listings[order.symbol].price)
            elif order.stop and (high >= order.stop if order.buys else low <= order.stop):
                price, order.stop = order.stop, None
                self.fill(order, price)
            elif order.limit and (low < order.limit if order.buys else high > order.limit):
                self.fill(order, order.limit)

    def fill(self, order, price):
        quantity = order.left
        if self.random.random() < self.partial:
            quantity = min(max(quantity // 2 // self.lot, 1) * self.lot, quantity)
        first = quantity // 3 // self.lot * self.lot
        for part in filter(None, [first, quantity - first]):
            self.trade(order, part, price)
        for other in list(self.working):
            if order.pair and other.pair == order.pair and other is not order:
                self.end(other, "expired")
        if not order.left:
            self.end(order, "filled")

    def trade(self, order, quantity, price):
        asset = self.fee_asset if self.fee_asset != "received" else ["cash", "asset"][order.buys]
        fee = (quantity if asset == "asset" else quantity * price) * self.fee
        fee = fee.quantize(Decimal("1e-8"))
        sign = 1 if order.buys else -1
        self.listings[order.symbol].holding += sign * quantity - (fee if asset == "asset" else 0)
        self.cash -= sign * quantity * price + (fee if asset == "cash" else 0)
        self.trade_count += 1
        order.trades.append((self.trade_count, quantity, price, fee, asset))

    def end(self, order, ending):
        if not order.ending:
            order.ending, order.ended_at = ending, self.now()
            self.working.remove(order)

    def cancel(self, order):
        for other in list(self.working):
            if other is order or (order.pair and other.pair == order.pair):
                self.end(other, "canceled")

    def replace(self, order, ratio, discount):
        """Ends an order, and puts a successor for what is left in its place."""
        price = ((order.limit or order.stop) / ratio - discount).quantize(CENT)
        successor = Order(f"successor-{len(self.orders)}", order.buys, order.left * ratio)
        successor.limit, successor.stop = order.limit and price, order.stop and price
        successor.symbol, successor.kind = order.symbol, order.kind
        self.end(order, "replaced")
        self.add(successor)
        order.successor, successor.placed_at = successor.id, order.placed_at
