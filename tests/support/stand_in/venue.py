"""What the two stand-ins share: requests, errors, and what they note about their clients."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

KEY = "stand-in-key-3f9a"
SECRET = "stand-in-secret-71c4"


@dataclass
class Request:
    method: str
    path: str
    query: str
    body: str
    headers: dict
    parameters: dict
    feed: bool  # It came by /feed, which is where a source is pointed.

    @property
    def name(self):
        return f"{self.method} {self.path}"


class Answer(Exception):
    """An answer other than 200."""

    def __init__(self, status, body, headers=None):
        self.status, self.body, self.headers = status, body, headers or {}


def text(number):
    return format(number, "f")


class Venue:
    """A test may set any of these attributes."""

    def __init__(self, market):
        self.market = market
        self.bars_a_wait = 1  # How many bars close when a source has seen them all, and asks again.
        self.seconds_a_miss = 0  # How far time moves when an order is missed a 2nd to 4th time.
        self.lag = 0  # How many more lookups miss an order that exists.
        self.refuse = []  # Orders that mention one of these words are refused.
        self.violations = []  # What a correct client never does.
        self.misses = Counter()
        self.served = 0
        self.minute, self.used = 0, 0

    def on_listings(self, changes):
        """A test calls `on_NAME` by setting NAME. This one sets attributes of each symbol."""
        for symbol, attributes in changes.items():
            listing = self.market.listings[symbol]
            for name, value in attributes.items():
                exact = isinstance(getattr(listing, name), Decimal)
                setattr(listing, name, Decimal(str(value)) if exact else value)

    def state(self):
        """What a test is told, beyond what the server knows."""
        return {}

    def listings(self):
        shown = ("holding", "price", "bars")
        return {
            symbol: {name: getattr(listing, name) for name in shown}
            for symbol, listing in self.market.listings.items()
        }

    def violation(self, status, body, headers=None):
        self.violations.append(body)
        return Answer(status, body, headers)

    def is_order(self, request):
        return request.method == "POST"

    def source_asks_time(self):
        if self.bars_a_wait and self.served and self.served == len(self.market.bars):
            self.market.skip_bars(self.bars_a_wait)

    def serve_bars(self, start, limit, *listing):
        """A page of bars, and whether more follow."""
        bars = self.market.bars_from(start, *listing)
        if len(bars) <= limit:
            self.served = len(self.market.bars)
        return bars[:limit], len(bars) > limit

    def find(self, field, value):
        order = next((it for it in self.market.orders if getattr(it, field) == value), None)
        if order and self.lag:
            self.lag -= 1
            return None
        self.misses[value] += not order
        if not order and 2 <= self.misses[value] <= 4:
            self.market.skip(self.seconds_a_miss)
        return order

    def count(self, weight):
        minute = self.market.now() // 60
        self.used = weight + (self.used if minute == self.minute else 0)
        self.minute = minute
        return self.used
