"""What the four venues' interfaces share: routing, limits, errors, and look-ups that lag."""

import base64
import hashlib
import hmac
import json
import re
from collections import Counter
from decimal import Decimal

from ..venue import SECRET, Answer, Venue
from .account import Refusal

PASSWORD = "stand-in-password-c05e"
DAY = 86_400_000
CLIENTS_FAULTS = {"path", "signature", "parameter", "client_id", "duplicate", "lot", "tick"}
CLIENTS_FAULTS |= {"environment", "window", "rate"}


def text(number, otherwise="0"):
    return otherwise if number is None else format(Decimal(number).normalize() + 0, "f")


def signature_of(message, encoding="hex"):
    digest = hmac.digest(SECRET.encode(), message.encode(), hashlib.sha256)
    return digest.hex() if encoding == "hex" else base64.b64encode(digest).decode()


class Given(dict):
    """A request's parameters. To ask for one that is missing or malformed refuses the request."""

    def __missing__(self, name):
        raise Refusal("parameter", name)

    def number(self, name, needed=True):
        if not needed and self.get(name) in (None, ""):
            return None
        if not re.fullmatch(r"-?\d+(\.\d+)?", str(self[name])):
            raise Refusal("parameter", name)
        return Decimal(str(self[name]))

    def whole(self, name, otherwise=None):
        number = self.number(name, needed=False)
        return otherwise if number is None else int(number)

    def choice(self, name, meanings, otherwise=None):
        word = self[name] if otherwise is None else self.get(name, otherwise)
        if word not in meanings:
            raise Refusal("parameter", name)
        return meanings[word] if isinstance(meanings, dict) else word

    def flag(self, name):
        return str(self.get(name)).lower() in ("true", "yes")

    def limit(self, usual, most, name="limit"):
        if not 1 <= (limit := self.whole(name, usual)) <= most:
            raise Refusal("parameter", name)
        return limit


class Face(Venue):
    """A test may set any of these attributes.

    A venue gives ERRORS (a code and a message for each reason), UNSURE (those of its replies that
    leave the outcome open), ORDER_PATHS, CLIENT_ID, and `routes`. A route has a function, whether
    it is signed, and what `spend` needs to keep to the rate limit.
    """

    def __init__(self, account):
        super().__init__(account)
        self.account = account
        self.seconds_a_miss = 12
        self.fill_lag = 0  # How many more reads of fills lack those of the newest order.
        self.funding_lag = 0  # Seconds until a payment of funding is listed.
        self.page = 10_000  # No list is longer, whatever was asked for.
        self.blank = {}  # By a part of a path, what the venue gives as its result there.
        self.test_account = True
        self.rate_limits = 1  # The share of the venue's limits that is allowed. 0 lifts them.
        self.unsure_code = None  # Which of UNSURE the fault "unsure" gives; or any of them.
        self.duplicate_code = None  # What the fault "duplicate" gives, if not the usual one.
        self.served = {}  # How many closed bars the source has seen, by coin.
        self.spent = Counter()

    def is_order(self, request):
        return request.method == "POST" and request.path in self.ORDER_PATHS

    def given(self, request):
        if request.body.startswith(("{", "[")):
            body = json.loads(request.body)
            return [Given(it) for it in body] if isinstance(body, list) else Given(body)
        return Given(request.parameters)

    def order_fields(self, request):
        given = self.given(request)
        return given[0] if isinstance(given, list) else given

    def client_id(self, request):
        given = self.order_fields(request)
        return next((given[name] for name in self.CLIENT_ID if name in given), None)

    def headers(self):
        return {}

    def answer(self, request):
        self.request = request
        try:
            if request.name not in self.routes:
                raise Refusal("path", request.name)
            route, signed, *cost = self.routes[request.name]
            if self.rate_limits:
                self.spend(request, *cost)
            if signed:
                self.check_signature(request)
            for part, result in self.blank.items():
                if part in request.path:
                    return self.reply(result)
            return self.reply(route(self.given(request)))
        except Refusal as refusal:
            raise self.error(*self.explain(refusal)) from None

    def explain(self, refusal):
        code, message, *status = self.ERRORS[refusal.reason]
        message = f"{message} {refusal.detail}".strip()
        if refusal.reason in CLIENTS_FAULTS:
            self.violations.append(f"{self.request.name}: {code} {message}")
        return code, message, *status

    def spend(self, request, most, seconds=1, cost=1):
        window = (request.name, self.account.now() // seconds)
        self.spent[window] += cost
        if self.spent[window] > most * self.rate_limits:
            raise Refusal("rate")

    def throttled(self, status, seconds):
        if status == 418:
            return Answer(418, "<html>Banned</html>", {"Retry-After": seconds})
        return self.error(*self.ERRORS["rate"])

    def duplicate(self):
        if self.duplicate_code:
            return self.error(self.duplicate_code, "Duplicate order sent.")
        return self.error(*self.ERRORS["duplicate"])

    def unsure(self):
        codes = [it for it in self.UNSURE if self.unsure_code in (None, it[0])]
        return self.error(*self.account.random.choice(codes))

    def check_age(self, stamp, behind, ahead):
        if not -ahead < self.account.milliseconds() - stamp <= behind:
            raise Refusal("time")

    def time(self):
        seen = set(self.served.values())
        if self.request.feed and self.bars_a_wait and seen == {len(self.account.bars)}:
            self.account.skip_bars(self.bars_a_wait)
        return self.account.milliseconds()

    def symbol(self, contract):
        return f"{contract.coin}USDT"

    def contract(self, symbol):
        for contract in self.account.contracts.values():
            if self.symbol(contract) == symbol:
                return contract
        raise Refusal("symbol")

    def contracts(self, symbol=None):
        return [self.contract(symbol)] if symbol else list(self.account.contracts.values())

    def candles(self, contract, period, first, last, limit, newest=True, forming=True):
        """Of the bars that start from `first` to `last`, the newest or the oldest. Oldest first."""
        if period != self.account.period:
            raise Refusal("parameter", "the stand-in has bars of one period")
        bars = self.account.candles(contract) if forming else contract.bars
        bars = [it for it in bars if first <= it[0] * 1000 <= last and it[0] not in contract.hidden]
        limit = min(limit, self.page)
        bars = bars[-limit:] if newest else bars[:limit]
        if self.request.feed:
            is_current = bars and bars[-1][0] >= self.account.next_start - period
            seen = len(self.account.bars) if is_current else self.served.get(contract.coin, 0)
            self.served[contract.coin] = seen
        return bars

    def span(self, first, last, days):
        """A window of at most so many days, which is the latest if neither end is given."""
        if first is not None and last is not None and not 0 <= last - first <= days * DAY:
            raise Refusal("window")
        if last is None:
            last = self.account.milliseconds() if first is None else first + days * DAY
        return last - days * DAY if first is None else first, last

    def listed(self, rows, symbol=None, span=(0, float("inf"))):
        contracts = self.contracts(symbol)
        return [it for it in rows if it.contract in contracts and span[0] <= it.created <= span[1]]

    def known_orders(self):
        """Those that a look-up shows. One that lags misses the newest."""
        orders = self.account.orders
        if self.lag and orders:
            self.lag -= 1
            orders = orders[:-1]
        return [order for order in orders if self.remembers(order)]

    def remembers(self, order):
        return True

    def ended_unfilled(self, order, kept_until):
        is_old = kept_until < self.account.milliseconds()
        return is_old and order.ending not in (None, "triggered") and not order.fills

    def statement(self):
        entries, newest = self.account.statement, None
        if self.fill_lag and self.account.orders:
            self.fill_lag -= 1
            newest = self.account.orders[-1]
        due = self.account.milliseconds() - self.funding_lag * 1000
        return [it for it in entries if (it.order is not newest if it.order else it.created <= due)]

    def order_id(self, order):
        return str(order.id)

    def matching(self, orders, order_id, client_id):
        """The venue's id prevails. With neither, all match."""
        if order_id:
            return [it for it in orders if self.order_id(it) == str(order_id)]
        if not client_id:
            return orders
        found = [it for it in orders if self.client_id_of(it) == client_id]
        self.misses[client_id] += not found
        if not found and 2 <= self.misses[client_id] <= 4:
            self.account.skip(self.seconds_a_miss)
        return found

    def one(self, orders, order_id, client_id, otherwise="no_order"):
        """The latest with that id."""
        if not order_id and not client_id:
            raise Refusal("parameter", "an order's id")
        if not (found := self.matching(orders, order_id, client_id)):
            raise Refusal(otherwise)
        return found[-1]

    def client_id_of(self, order):
        return order.client_id

    def admit(self, order, pattern, taken):
        """Checks an order. `taken` are those whose ids it may not share."""
        if order.client_id and not re.fullmatch(pattern, order.client_id, re.ASCII):
            raise Refusal("client_id")
        if order.client_id and any(it.client_id == order.client_id for it in taken):
            raise Refusal("duplicate")
        if any(word in self.request.query + self.request.body for word in self.refuse):
            raise Refusal("margin")
        if self.account.hedged:
            raise Refusal("position_mode")
        self.account.check(order)

    def resting_exits(self, contract):
        return [it for it in self.account.orders_in(contract) if it.reduce_only and not it.waits]

    def is_busy(self, *contracts):
        return any(it.position or self.account.orders_in(it) for it in contracts)

    def checked_leverage(self, contract, leverage):
        if not 1 <= leverage <= contract.most_leverage:
            raise Refusal("leverage")
        return leverage
