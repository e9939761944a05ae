"""One CCXT exchange object, whose requests, clock and waits go through the core."""

import json
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import quote, urlsplit

import ccxt

from ...._errors import InputError
from .channel import CoreChannel
from .faults import Declined, Trouble, TurnedAway, Unserved
from .replies import milliseconds

Market = dict[str, Any]
Rows = list[list[Any]]

_URL_MARKS = "!$%&'()*+,/:;=?@[]~"
#: The rest is left for other components at this address.
_SHARE_OF_LIMIT = 0.8


def _steady_milliseconds() -> int:
    """Requests are counted by this clock, since a jump in the venue's would wipe the count."""
    return time.monotonic_ns() // 10**6


def nearest(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name, list(known), 3)
    return f"; did you mean {' or '.join(map(repr, close))}?" if close else ""


@dataclass
class Reply:
    summary: str  # "GET /path: HTTP 400", with no query, which may be signed.
    status: int
    headers: Mapping[str, str]  # By their names in lower case.
    text: str
    body: Any  # None unless it is JSON.


class Link:
    """Serves any venue's public data. A subclass knows one venue better."""

    #: The venue counts requests over this many milliseconds. With 0 they are evenly spaced.
    rate_window: ClassVar[int] = 0
    counts_by_path: ClassVar[bool] = False
    #: Its replies say how much of the limit is used, so no count is kept here.
    reports_usage: ClassVar[bool] = False
    #: Whether a request for candles names both ends of its span.
    candles_take_until: ClassVar[bool] = False

    def __init__(self, channel: CoreChannel, venue: str, symbols: list[str]) -> None:
        self.channel, self.venue, self.symbols = channel, venue, symbols
        self.pause = 0  # Milliseconds for which the core is to hold back its next requests.
        self.has_posted = False  # In this task.
        self.timeframe = ""  # Of the bars that were last asked for.
        self.notices: list[str] = []
        self.order_time: int | None = None  # Set while an order is being placed.
        self._offset: float | None = None  # From the monotonic clock to the venue's.
        self._date = ""
        self._spent: dict[str, deque[tuple[int, float]]] = defaultdict(deque)
        self.exchange = exchange = self.make_exchange()
        exchange.session = None  # Any way around `fetch` then fails, and reaches no host.
        exchange.enableRateLimit = False
        exchange.options["maxRetriesOnFailure"] = 0
        exchange.milliseconds = self.now
        exchange.fetch2 = self._request
        exchange.fetch = self._fetch

    def slow_down(self, reply: Reply) -> None:
        seconds = reply.headers.get("retry-after", "")
        usual = min(self.rate_window or 10_000, 10_000)
        self.pause = max(self.pause, int(seconds[:6]) * 1000 if seconds.isdecimal() else usual)

    def make_exchange(self) -> Any:
        return getattr(ccxt, self.venue)()

    def load_markets(self) -> None:
        self.exchange.load_markets(reload=True)

    @cached_property
    def markets(self) -> dict[str, Market]:
        """By the manifest's symbols, which are CCXT's or the venue's own."""
        self.load_markets()
        known = self.exchange.markets
        found = {}
        for symbol in self.symbols:
            by_id = [market for market in known.values() if market["id"] == symbol]
            if symbol not in known and len(by_id) != 1:
                raise InputError(f"{self.venue} has no market {symbol!r}{nearest(symbol, known)}")
            found[symbol] = known[symbol] if symbol in known else by_id[0]
        if len({market["symbol"] for market in found.values()}) < len(found):
            raise InputError("two of the symbols name one market; keep one")
        return found

    def now(self) -> int:
        """The venue's time, once `read_clock` has run."""
        if self._offset is None:
            return time.time_ns() // 10**6
        return self.order_time or int(time.monotonic() * 1000 + self._offset)

    def read_clock(self) -> int:
        if self.exchange.has.get("fetchTime"):
            now = milliseconds(self.exchange.fetch_time())
        else:
            timeframe = self.timeframe or next(iter(self.exchange.timeframes))
            self.exchange.fetch_ohlcv(self.markets[self.symbols[0]]["symbol"], timeframe, limit=1)
            now = milliseconds(parsedate_to_datetime(self._date).timestamp() * 1000)
        self._offset = now - time.monotonic() * 1000
        return now

    def forget_clock(self) -> None:
        self._offset = None

    def ensure_clock(self) -> None:
        if self._offset is None:
            self.read_clock()

    def candles_a_page(self, market: Market, period: int) -> int:
        features = self.exchange.features or {}
        kind = features.get(market["type"]) or {}
        kind = kind if market["spot"] else kind.get(market["subType"]) or {}
        return min(int((kind.get("fetchOHLCV") or {}).get("limit") or 100), 1000)

    def rates(self, market: Market, since: int, until: int, token: int) -> tuple[Rows, int]:
        """A page of funding rates, and the token of the next, which is 0 after the last."""
        page = self.fetch_rates(market, token or since, None)
        return page, page[-1][0] + 1 if page and page[-1][0] < until else 0

    def fetch_rates(
        self, market: Market, since: int | None, limit: int | None, **more: int
    ) -> Rows:
        found = self.exchange.fetch_funding_rate_history(market["symbol"], since, limit, more)
        return sorted([milliseconds(row["timestamp"]), float(row["fundingRate"])] for row in found)

    def vet_headers(self, path: str, headers: dict[str, str]) -> None:
        """Sees the headers of each request last, and may change them."""

    def judge(self, reply: Reply, *request: Any) -> None:
        """Raises a fault unless the reply is a success. `request` is as CCXT made it."""
        url, method, headers, body = request
        try:
            self.exchange.handle_errors(
                reply.status, "", url, method, reply.headers, reply.text, reply.body, headers, body
            )
        except (ccxt.RateLimitExceeded, ccxt.DDoSProtection) as error:
            self.slow_down(reply)
            raise TurnedAway(f"{reply.summary}, {error}") from None
        except (ccxt.BadRequest, ccxt.AuthenticationError) as error:
            raise Declined(f"{reply.summary}, {error}") from None
        except ccxt.BaseError as error:
            raise Trouble(f"{reply.summary}, {error}") from None
        if reply.status >= 300:
            raise Trouble(reply.summary)

    def _request(
        self,
        path: str,
        api: Any = "public",
        method: str = "GET",
        params: Any = None,
        *rest: Any,
    ) -> Any:
        """Waits for the rate limit before the request is signed, so that it is not stale."""
        exchange, params = self.exchange, params or {}
        config = rest[-1] if rest else {}
        cost = exchange.calculate_rate_limiter_cost(api, method, path, params, config)
        cost *= 0 if self.reports_usage else exchange.rateLimit
        spent = self._spent[path if self.counts_by_path else ""]
        self._make_room(spent, cost)
        try:
            return type(exchange).fetch2(exchange, path, api, method, params, *rest)
        finally:  # It counts from its arrival, which may be as late as this.
            spent.append((_steady_milliseconds(), cost))

    def _make_room(self, spent: deque[tuple[int, float]], cost: float) -> None:
        allowed = self.rate_window * _SHARE_OF_LIMIT
        while spent:
            age, window = _steady_milliseconds() - spent[0][0], max(self.rate_window, spent[0][1])
            if age < window:
                if self.order_time or sum(it[1] for it in spent) + cost <= allowed:
                    break
                self.channel.ask({"wait": int(window - age) + 1})
            spent.popleft()

    def _fetch(
        self, url: str, method: str = "GET", headers: Any = None, body: str | None = None
    ) -> Any:
        parts = urlsplit(quote(url, safe=_URL_MARKS))
        headers = {**self.exchange.headers, **(headers or {})}
        self.vet_headers(parts.path, headers)
        request = {
            "method": method,
            "origin": f"{parts.scheme}://{parts.netloc}",
            "path": parts.path,
            "query": parts.query,
            "body": body or "",
            "headers": [f"{name}: {value}" for name, value in headers.items()],
        }
        self.has_posted |= method != "GET"
        outcome = self.channel.ask({"send": request})
        try:
            parsed = json.loads(outcome["text"])
        except ValueError:
            parsed = None
        summary = f"{method} {parts.path}: HTTP {outcome['status']}"
        reply = Reply(summary, body=parsed, **outcome)
        self._date = reply.headers.get("date", "")
        if reply.status == 429:
            self.slow_down(reply)
        self.judge(reply, url, method, headers, body)
        # CCXT would read any of these as a list with nothing in it.
        if parsed in (None, {}) or isinstance(parsed, str):
            raise (Unserved if parsed == {} else Trouble)(f"{summary}, with an empty reply")
        return parsed
