"""What the links to the venues that may be traded have in common."""

import re
from abc import ABC, abstractmethod
from typing import Any, ClassVar

from .faults import Barred, Declined, Trouble, TurnedAway, Unserved
from .link import Link, Market, Reply, Rows


def is_linear_perpetual(symbol: str) -> bool:
    """By its name, such as BTC/USDT:USDT. A name with no slash is the venue's own for one."""
    return re.fullmatch(r"[^/]+(/([^:]+):\2)?", symbol) is not None


class KnownLink(Link, ABC):
    """CCXT's exceptions do not tell a refusal from an unknown outcome, so the venue's codes do.

    A code that no table lists leaves the outcome unknown, as do those for a duplicate id.
    """

    declined: ClassVar[frozenset[int]]
    barred: ClassVar[frozenset[int]]
    too_fast: ClassVar[frozenset[int]]
    out_of_time: ClassVar[frozenset[int]]
    no_such_order: ClassVar[frozenset[int]]
    no_such_path: ClassVar[int]
    #: Headers with which CCXT claims an order for its own broker account.
    tags: ClassVar[tuple[str, ...]] = ()
    #: Marks a request as the test account's, where that is on the real host.
    test_header: ClassVar[str] = ""
    #: Public, and not served with that header.
    unmarked_path: ClassVar[str] = ""
    #: CCXT's name for the kind of market that linear perpetuals are among.
    perpetuals: ClassVar[str]

    is_test = False

    @property
    def only_perpetuals(self) -> bool:
        return all(map(is_linear_perpetual, self.symbols))

    @abstractmethod
    def error_in(self, reply: Reply) -> tuple[int, str]:
        """The venue's code, which is 0 for a success, and its words."""

    def load_markets(self) -> None:
        self.exchange.has["fetchCurrencies"] = False  # With keys it is a private call.
        if self.only_perpetuals:
            self.exchange.options["fetchMarkets"] = {"types": [self.perpetuals]}
        super().load_markets()

    def rates(self, market: Market, since: int, until: int, token: int) -> tuple[Rows, int]:
        """Backwards, since a page has the newest rates of its span."""
        page = self.fetch_rates(market, since, 100, until=(token or until) + 1)
        return page, page[0][0] - 1 if page and page[0][0] > since else 0

    def use_test_account(self) -> None:
        self.is_test = True
        if self.test_header:
            self.exchange.set_sandbox_mode(True)

    def vet_headers(self, path: str, headers: dict[str, str]) -> None:
        for tag in self.tags:
            headers.pop(tag, None)
        marked = headers.get(self.test_header) == "1"
        if self.test_header and path != self.unmarked_path and marked != self.is_test:
            account = "test" if marked else "real"
            raise Barred(
                f"CCXT made a request for {path} of the {account} account, so it was not sent",
                "install the version of CCXT that `pip install envrack[ccxt]` chooses",
            )

    def judge(self, reply: Reply, *request: Any) -> None:
        try:
            code, words = self.error_in(reply)
        except (LookupError, TypeError, ValueError, AttributeError):
            if reply.status == 429:  # From the gateway, so it went no further.
                raise TurnedAway(f"{reply.summary}, too many requests") from None
            fault = Unserved if reply.status == 404 else Trouble
            raise fault(f"{reply.summary}, with a reply that is not the venue's") from None
        if code == 0 and reply.status < 300:
            return
        why = f"{reply.summary}, error {code}: {words}"
        if code in self.out_of_time:
            self.forget_clock()
            raise TurnedAway(why)
        if code in self.too_fast:
            self.slow_down(reply)
            raise TurnedAway(why)
        if code in self.barred:
            raise Barred(why, self.advice_for(code))
        is_about_an_order = code in self.no_such_order
        if code == self.no_such_path or (reply.status == 404 and not is_about_an_order):
            raise Unserved(why)
        # Some codes are catch-alls, such as Binance's -2010 and Bybit's 10001.
        if code not in self.declined or "duplicate" in str(words).lower():
            raise Trouble(why)
        refusal = Declined(why)
        refusal.code = code
        raise refusal

    def advice_for(self, code: int) -> str:
        account = "test" if self.is_test else "real"
        return (
            f"check the keys in {self.venue.upper()}_API_KEY and the variables beside it, and that "
            f"they are the {account} account's and may trade perpetuals"
        )
