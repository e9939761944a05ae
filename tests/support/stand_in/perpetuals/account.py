"""A margin account in USDT with one signed position a contract, on a clock that tests move.

It is simpler than any venue: one tier of maintenance margin, one price for last, mark and index,
and a liquidation that closes one whole position, with the maintenance margin as its fee.
"""

import random
import time
from decimal import ROUND_FLOOR, Decimal
from itertools import count

from .contract import ZERO, Contract, Entry, Order, money, on_grid

START = 1_717_200_000  # 2024-06-01, the first bar.


class Refusal(Exception):
    """Its reason is a key of each face's ERRORS."""

    def __init__(self, reason, detail=""):
        self.reason, self.detail = reason, detail


class Account:
    """A test may set any of these attributes."""

    def __init__(self, seed, period, history, wall_clock=False):
        self.random = random.Random(seed)
        self.period = period
        now = time.time() if wall_clock else START + history * period + min(40, period / 2)
        self.offset = now - time.monotonic()
        self.next_start = (int(now) // period - history) * period
        self.contracts = {
            "BTC": Contract("BTC", 100, "0.01", "0.001", "0.01", seed),
            "ETH": Contract("ETH", 50, "0.01", "0.01", "0.1", seed),
            "SOL": Contract("SOL", 20, "0.001", "0.1", "10", seed),
        }
        self.wallet = Decimal(1_000_000)
        self.maker_fee, self.taker_fee = Decimal("0.0002"), Decimal("0.0005")
        self.maintenance = Decimal("0.005")
        self.penalty = (
            ZERO  # The share of a liquidation's value that is billed apart from its fill.
        )
        self.hedged = False  # Every order is then refused.
        self.partial = 0.0  # The chance that a fill is only a part. A market order's rest expires.
        self.halted = False  # Orders wait.
        self.triggers_in_place = False  # A trigger order itself trades, and not a new order.
        self.bars = []  # When each began.
        self.orders, self.working, self.statement = [], [], []
        self.ids = count(7_000_001)
        self.moment = None  # Of what happens within a bar that is being closed.

    def now(self):
        return time.monotonic() + self.offset

    def milliseconds(self):
        return self.moment or int(self.now() * 1000)

    def skip(self, seconds):
        self.offset += seconds
        self.close_bars()

    def skip_bars(self, bars):
        self.skip(self.next_start + bars * self.period + min(40, self.period / 2) - self.now())

    def close_bars(self):
        while self.next_start + self.period <= self.now():
            start, end = self.next_start, self.next_start + self.period
            for contract in self.contracts.values():
                self.moment = end * 1000 - 1
                contract.bars.append(contract.next_bar(start))
                self.play(contract, *contract.bars[-1][2:5])
            for contract in self.contracts.values():
                interval = contract.funding_hours * 3600
                for due in range((start // interval + 1) * interval, end + 1, interval):
                    self.moment = due * 1000
                    self.pay_funding(contract)
            self.bars.append(start)
            self.next_start, self.moment = end, None

    def candles(self, contract):
        """The last is still forming, and its close is one that it will not end with."""
        price = contract.price
        return [*contract.bars, [self.next_start, price, price * 3, price, price * 3, Decimal(1)]]

    def orders_in(self, contract):
        return [order for order in self.working if order.contract is contract]

    def play(self, contract, high, low, close):
        """Within a bar, triggers come before limits, and a liquidation wherever it is reached."""
        for order in sorted(self.orders_in(contract), key=lambda order: not order.waits):
            if order.ending or self.halted:
                continue
            if order.waits:
                for trigger in order.triggers:
                    if high >= trigger.price if trigger.rises else low <= trigger.price:
                        self.check_margin(contract, trigger.price)
                        self.fire(order, trigger)
                        break
            elif not order.limit or order.lifetime in ("ioc", "fok"):
                self.take(order)
            elif low < order.limit if order.side > 0 else high > order.limit:
                self.fill(order, order.limit, is_maker=True)
        self.check_margin(contract, low if contract.position > 0 else high)
        contract.price = close

    def pay_funding(self, contract):
        rate, position, price = contract.funding_rate, contract.position, contract.price
        contract.rates.append((self.moment, rate, price))
        if position:
            self.enter(contract, abs(position), price, rate, money(position * price * rate))

    def enter(self, contract, quantity, price, rate, fee, **more):
        self.wallet += more.get("profit", ZERO) - fee
        facts = (contract, quantity, price, rate, fee, contract.position, self.wallet)
        self.statement.append(Entry(next(self.ids), self.milliseconds(), *facts, **more))
        return self.statement[-1]

    def total(self, name):
        return sum((getattr(contract, name) for contract in self.contracts.values()), ZERO)

    def equity(self):
        return self.wallet + self.total("open_profit")

    def margin_for(self, order):
        contract = order.contract
        if order.reduce_only or order.waits:
            return ZERO
        opened = max(order.left - contract.closable(order.side), ZERO)
        return money(opened * (order.limit or contract.mark) / contract.leverage)

    def order_margin(self):
        return sum(map(self.margin_for, self.working), ZERO)

    def available(self):
        return self.equity() - self.total("margin") - self.order_margin()

    def maintenance_of(self, contract):
        return money(abs(contract.position) * contract.mark * self.maintenance)

    def liquidation_price(self, contract):
        """Zero where there is none."""
        if not contract.position:
            return ZERO
        cover = contract.margin
        if contract.margin_mode == "cross":
            cover = self.wallet
            for other in self.contracts.values():
                if other.margin_mode == "isolated":
                    cover -= other.margin
                elif other is not contract:
                    cover += other.open_profit - self.maintenance_of(other)
        units = contract.position - abs(contract.position) * self.maintenance
        return max(on_grid((contract.cost - cover) / units, contract.tick), ZERO)

    def check_margin(self, contract, price):
        level = self.liquidation_price(contract)
        if level and (price - level) * contract.position <= 0:
            self.liquidate(contract, level)

    def liquidate(self, contract, price):
        order = self.force(contract, abs(contract.position), price, "liquidation", self.maintenance)
        if self.penalty:
            fee = money(order.quantity * price * self.penalty)
            self.enter(contract, ZERO, price, self.penalty, fee, is_penalty=True)

    def deleverage(self, contract, quantity):
        """Against a trader who is bankrupt, so at a worse price than the market's."""
        price = contract.mark * Decimal("0.99" if contract.position > 0 else "1.01")
        self.force(contract, quantity, on_grid(price, contract.tick), "adl", self.maker_fee)

    def force(self, contract, quantity, price, kind, rate):
        for order in self.orders_in(contract):
            self.end(order, "canceled", "liquidation")
        side = -1 if contract.position > 0 else 1
        order = Order(contract, "", side, quantity, price, "ioc", kind=kind)
        self.trade(self.add(order), quantity, price, rate)
        self.end(order, "filled")
        return order

    def check(self, order):
        contract = order.contract
        prices = [order.limit, *(it for way in order.triggers for it in (way.price, way.limit))]
        if order.quantity <= 0 or order.quantity % contract.lot:
            raise Refusal("lot")
        if any(price is not None and (price <= 0 or price % contract.tick) for price in prices):
            raise Refusal("tick")
        if order.quantity > contract.most:
            raise Refusal("most")
        if order.limit and order.side * (order.limit / contract.mark - 1) > contract.band:
            raise Refusal("band")
        value = order.quantity * (order.limit or contract.mark)
        if value < contract.least_value and not order.reduce_only:
            raise Refusal("least_value")
        for trigger in order.triggers:
            if (contract.mark - trigger.price) * (1 if trigger.rises else -1) >= 0:
                raise Refusal("has_risen" if trigger.rises else "has_fallen")
        self.check_cover(order)

    def check_cover(self, order):
        contract = order.contract
        if order.reduce_only and (order.tied or not order.waits):
            if not contract.closable(order.side):
                raise Refusal("reduce_only")
        elif needed := self.margin_for(order):
            freed = contract.margin if contract.closable(order.side) else ZERO
            fee = order.quantity * contract.mark * self.taker_fee
            if needed + fee > self.available() + freed:
                raise Refusal("margin")

    def add(self, order):
        order.id, order.bar = next(self.ids), len(self.bars)
        order.created = order.updated = self.milliseconds()
        self.orders.append(order)
        self.working.append(order)
        return order

    def place(self, order):
        self.add(order)
        if not order.waits:
            self.take(order)
        return order

    def crosses(self, order, middle=None):
        touch = order.contract.touch(order.side, middle)
        return not order.limit or (order.limit - touch) * order.side >= 0

    def take(self, order, middle=None):
        contract = order.contract
        if order.reduce_only:
            order.quantity = min(order.quantity, contract.closable(order.side))
        if self.halted:
            return
        if self.crosses(order, middle):
            if order.lifetime == "post_only":
                return self.end(order, "expired", "post_only")
            beyond = ZERO if order.limit else contract.impact
            self.fill(order, contract.touch(order.side, middle, beyond))
        if not order.limit or order.lifetime in ("ioc", "fok"):
            self.end(order, "expired", "unfilled")

    def fire(self, order, trigger):
        if order.ending:
            return
        order.fired, order.updated = trigger, self.milliseconds()
        try:
            self.check_cover(order)
        except Refusal as refusal:
            return self.end(order, "failed", refusal.reason)
        if not self.triggers_in_place:
            self.end(order, "triggered")
            facts = (order.contract, "", order.side, order.quantity, None, order.lifetime)
            order.child = self.add(Order(*facts, order.reduce_only, parent=order))
            order = order.child
        order.limit = trigger.limit
        self.take(order, trigger.price)

    def fill(self, order, price, is_maker=False):
        lot, quantity = order.contract.lot, order.left
        if order.reduce_only:
            quantity = min(quantity, order.contract.closable(order.side))
        if self.random.random() < self.partial:
            half = max(on_grid(quantity / 2, lot, ROUND_FLOOR), min(lot, quantity))
            quantity = ZERO if order.lifetime == "fok" else half
        first = on_grid(quantity / 3, lot, ROUND_FLOOR)
        for part in filter(None, [first, quantity - first]):
            self.trade(order, part, price, self.maker_fee if is_maker else self.taker_fee, is_maker)
        if not order.left:
            self.end(order, "filled")
        for other in self.orders_in(order.contract):
            ends_with_position = other.tied if other.waits else other.reduce_only
            if ends_with_position and not other.contract.closable(other.side):
                self.end(other, "expired", "reduce_only")

    def trade(self, order, quantity, price, rate, is_maker=False):
        contract = order.contract
        closed = min(quantity, contract.closable(order.side))
        profit = contract.book(order.side * quantity, price)
        more = {"order": order, "profit": profit, "closed": closed, "is_maker": is_maker}
        fee = money(quantity * price * rate)
        order.fills.append(self.enter(contract, quantity, price, rate, fee, **more))
        order.updated = self.milliseconds()

    def end(self, order, ending, why=""):
        if not order.ending:
            order.ending, order.why, order.updated = ending, why, self.milliseconds()
            self.working.remove(order)
