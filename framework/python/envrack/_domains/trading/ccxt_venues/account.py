"""The tasks of the exchange `ccxt`, as envrack/live/venue.hpp defines them.

CCXT's unified replies fill what is missing with defaults, so that a broken reply reads as a flat
account. Each venue's subclass therefore reads the venue's own fields, and fails without them.
Quantities count units of the asset, and times are the venue's, in milliseconds.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from decimal import Decimal
from typing import Any, ClassVar, TypeVar

from ...._errors import InputError
from .faults import Declined, Trouble, Unserved
from .known import KnownLink, is_linear_perpetual
from .link import Market
from .records import DAY, MINUTE, TRIGGER, Forced, Held, Payment, Progress, Report, Terms, Ticket
from .replies import number

T = TypeVar("T")
#: How many milliseconds one of a venue's lists may lag behind another.
_LAG = 3000


class Account(ABC):
    #: How long the venue honours a signed request.
    valid_for: ClassVar[int]
    #: How long it shows an order that was cancelled with nothing filled.
    shows_cancelled_for: ClassVar[int]
    margin_is_by_symbol: ClassVar[bool] = True

    def __init__(
        self,
        link: KnownLink,
        *,
        keys: dict[str, str],
        real_money: bool,
        fee: float,
        leverage: float,
        margin: str | None,
    ) -> None:
        self.link, self.exchange = link, link.exchange
        self.fee, self.leverage, self.margin = number(fee), number(leverage), margin
        for symbol in link.symbols:
            if not is_linear_perpetual(symbol):
                raise InputError(
                    f"{symbol} is a spot, inverse or dated market; only linear perpetuals can be "
                    "traded, which are written like BTC/USDT:USDT"
                )
        for name, key in keys.items():
            setattr(self.exchange, name, key)
        if not real_money:
            link.use_test_account()
        self._loaded_at = time.monotonic()
        self._missed_at: dict[str, float] = {}
        self._unquoted: set[str] = set()

    # What each venue says in its own way.

    @abstractmethod
    def largest_market_order(self, market: Market) -> Any:
        """In contracts, or nothing."""

    @abstractmethod
    def held(self) -> list[Held]:
        """The account's positions, in any symbols."""

    @abstractmethod
    def free_margin(self) -> Decimal: ...

    @abstractmethod
    def read_terms(self, market: Market) -> Terms: ...

    @abstractmethod
    def order_parameters(self, market: Market, ticket: Ticket) -> dict[str, Any]:
        """For CCXT's `create_order`, beyond those that all venues share."""

    @abstractmethod
    def acknowledges(self, reply: dict[str, Any], ticket: Ticket) -> bool: ...

    @abstractmethod
    def find(self, market: Market, ticket: Ticket) -> Report | None: ...

    @abstractmethod
    def funding(self, start: int, end: int | None) -> Iterator[Payment]: ...

    @abstractmethod
    def forced(self, market: Market, start: int, end: int | None) -> Iterator[Forced]: ...

    def penalties(self, start: int, end: int | None) -> Iterable[Payment]:
        """What liquidations cost apart from their fills. One may name no market."""
        return []

    def set_leverage(self, market: Market) -> None:
        self.exchange.set_leverage(self.plain_leverage, market["symbol"])

    def cancel_leg(self, market: Market, ticket: Ticket, leg: str, is_trigger: bool) -> None:
        self.exchange.cancel_order(leg, market["symbol"], {"trigger": True} if is_trigger else {})

    # The tasks.

    def open(self) -> None:
        """Does nothing, once the process has started and has accepted the manifest."""
        return

    def clock(self) -> int:
        return self.link.read_clock()

    def rules(self, symbol: int) -> dict[str, Any]:
        if time.monotonic() > self._loaded_at + 3600:
            vars(self.link).pop("markets", None)
            self._loaded_at = time.monotonic()
        market = self.markets[symbol]
        limits, size = market["limits"], contract_size(market)
        bounds = [limits["amount"]["max"], self.largest_market_order(market)]
        return {
            "lot": number(market["precision"]["amount"]) * size,
            "tick": number(market["precision"]["price"]),
            "least_quantity": number(limits["amount"]["min"] or 0) * size,
            "most_quantity": min((number(it) * size for it in bounds if it), default=0),
            "least_opening": number(limits["cost"]["min"] or 0),
            "lost_after": self.valid_for + 11_000,  # Engines take up to 10 seconds over an order.
        }

    def balances(self) -> dict[str, Any]:
        markets, held, free = self.markets, self.held(), max(self.free_margin(), Decimal(0))
        symbols = []
        for market in markets:
            own = [it for it in held if it.market_id == market["id"] and it.contracts]
            quantity = sum(it.contracts for it in own) * contract_size(market)
            price = own[0].liquidation_price if own else 0
            symbols.append({"quantity": quantity, "liquidation_price": price})
        # Bybit and Bitget set aside the fee for closing too.
        spendable = free * self.leverage / (1 + self.fee * self.leverage)
        return {"symbols": symbols, "cash": free, "spendable": spendable}

    def quote(self, symbol: int) -> dict[str, float]:
        """From the book, or else the ticker. Only a test account may do without both."""
        name, sides = self.markets[symbol]["symbol"], ("bid", "ask")
        with suppress(Unserved):
            book = self.exchange.fetch_order_book(name, 5)
            if book["bids"] and book["asks"]:
                return {side: book[f"{side}s"][0][0] for side in sides}
        with suppress(Unserved):
            ticker = self.exchange.fetch_ticker(name)
            if all(ticker[side] or ticker["last"] for side in sides):
                return {side: ticker[side] or ticker["last"] for side in sides}
        why = f"the venue gives no quote for {name}"
        if not self.link.is_test:
            raise Trouble(why)
        if name not in self._unquoted:
            self._unquoted.add(name)
            self.link.notices.append(f"{why}, so orders are sized at the bar's close")
        return dict.fromkeys(sides, 0)

    def terms(self, symbol: int, may_set: bool) -> dict[str, Any]:
        """Sets only what belongs to this symbol alone, and only while it has no position."""
        market = self.markets[symbol]
        is_flat = may_set and not self.balances()["symbols"][symbol]["quantity"]
        terms = self.read_terms(market)
        if not is_flat or not terms.one_way:
            return vars(terms)
        try:
            if self.margin and self.margin != terms.margin:
                if not self.margin_is_by_symbol:
                    return vars(terms)
                self._say_set(market, "margin", terms.margin, self.margin)
                mode = "cross" if self.margin == "account" else self.margin
                self.exchange.set_margin_mode(mode, market["symbol"])
                terms = self.read_terms(market)
            if terms.leverage != self.leverage:
                self._say_set(market, "leverage", terms.leverage, self.plain_leverage)
                self.set_leverage(market)
        except Declined as why:
            self.link.notices.append(
                f"{market['symbol']} cannot be set as the manifest says: {why}"
            )
        return vars(self.read_terms(market)) if self.link.has_posted else vars(terms)

    def place(self, ticket: dict[str, Any]) -> None:
        order = Ticket.of(ticket)
        market = self.markets[order.symbol]
        parameters: dict[str, Any] = {"clientOrderId": order.id}
        if order.reduces:
            parameters["reduceOnly"] = True
        if order.post_only:
            parameters["postOnly"] = True
        elif order.limit and order.at_once:
            parameters["timeInForce"] = "IOC"
        parameters |= self.order_parameters(market, order)
        # Signed with the journal's time, so that the order expires when the journal says it does.
        self.link.order_time = order.sent_at
        try:
            reply = self.exchange.create_order(
                market["symbol"],
                "limit" if order.limit else "market",
                "buy" if order.buys else "sell",
                f"{order.quantity / contract_size(market):f}",
                f"{order.limit:f}" if order.limit else None,
                parameters,
            )
        finally:
            self.link.order_time = None
        if not self.acknowledges(reply["info"], order):
            raise Trouble("the reply is about another order")

    def look_up(self, ticket: dict[str, Any]) -> dict[str, Any] | None:
        order = Ticket.of(ticket)
        report = self.find(self.markets[order.symbol], order)
        if report is None and not self._was_forgotten(order):
            return None
        self._missed_at.pop(order.id, None)
        report = report or Report(order.booked, True, "cancelled", order.legs)
        return asdict(report)

    def cancel(self, ticket: dict[str, Any], leg: str) -> None:
        order = Ticket.of(ticket)
        market = self.markets[order.symbol]
        with suppress(Declined):
            self.cancel_leg(market, order, leg.removeprefix(TRIGGER), leg.startswith(TRIGGER))

    def payments(self, since: int) -> list[dict[str, Any]]:
        places = {market["id"]: place for place, market in enumerate(self.markets)}
        found = {
            f"{it.market_id}:{it.id}": it
            for span in self.weeks(since)
            for it in self.funding(*span)
            if it.market_id in places and it.time >= since
        }
        return [vars(it) | {"id": key, "symbol": places[it.market_id]} for key, it in found.items()]

    def forced_fills(self, since: int) -> list[dict[str, Any]]:
        try:
            fills = self._forced_since(since)
        except Unserved as why:  # The core then says that the position may have been liquidated.
            raise Declined(str(why)) from None
        if fills:
            self._add_penalties(fills)
        return [
            vars(fill) | {"id": f"{self.markets[place]['id']}:{name}", "symbol": place}
            for (place, name), fill in fills.items()
        ]

    # For the subclasses.

    @property
    def markets(self) -> list[Market]:
        self.link.ensure_clock()
        markets = list(self.link.markets.values())
        for market in markets:
            if not (market["swap"] and market["linear"]):
                raise InputError(f"{market['symbol']} is no linear perpetual, so it is not traded")
            if market["settle"] != markets[0]["settle"]:
                raise InputError("the symbols settle in two currencies, and a strategy has one")
        return markets

    @property
    def plain_leverage(self) -> float:
        return int(self.leverage) if self.leverage % 1 == 0 else float(self.leverage)

    def only(self, name: str) -> dict[str, str]:
        """Narrows a request to the strategy's symbol, if it has just one."""
        return {name: self.markets[0]["id"]} if len(self.link.symbols) == 1 else {}

    def weeks(self, since: int) -> Iterator[tuple[int, int | None]]:
        """Spans that every venue accepts. The last has no end. Records are kept for 3 months."""
        now = self.link.now()
        start = min(max(since, now - 89 * DAY), now)
        while start + 6 * DAY < now:
            yield start, start + 6 * DAY
            start += 6 * DAY
        yield start, None

    def unless_missing(self, call: Callable[[dict[str, Any]], T], **query: Any) -> T | None:
        try:
            return call(query)
        except Declined as why:
            if why.code in self.link.no_such_order:
                return None
            raise

    def fee_in_cash(self, market: Market, paid: Decimal, currency: str, value: Decimal) -> Decimal:
        """A fee in the venue's own coin counts against the strategy at the manifest's rate."""
        return paid if currency.upper() == market["settleId"] or not paid else value * self.fee

    def stays_missing(self, name: str) -> bool:
        """Whether it has now been missed for longer than a list lags."""
        return time.monotonic() > self._missed_at.setdefault(name, time.monotonic()) + _LAG / 1000

    def _forced_since(self, since: int) -> dict[tuple[int, str], Forced]:
        return {
            (place, fill.id): fill
            for place, market in enumerate(self.markets)
            for span in self.weeks(since)
            for fill in self.forced(market, *span)
            if fill.time >= since
        }

    def _add_penalties(self, fills: dict[tuple[int, str], Forced]) -> None:
        """Each joins the fee of the fill that is nearest in time. It may be listed after that."""
        times = [fill.time for fill in fills.values()]
        if (early := max(times) + _LAG - self.link.now()) > 0:
            self.link.channel.ask({"wait": min(early, _LAG)})
        spans = self.weeks(min(times) - MINUTE)
        listed = {(it.market_id, it.id): it for span in spans for it in self.penalties(*span)}
        for penalty in listed.values():
            gaps = [
                (abs(fill.time - penalty.time), key)
                for key, fill in fills.items()
                if penalty.market_id in ("", self.markets[key[0]]["id"])
            ]
            if gaps and min(gaps)[0] <= MINUTE:
                key = min(gaps)[1]
                fills[key] = replace(fills[key], fee=fills[key].fee + penalty.amount)

    def _say_set(self, market: Market, name: str, old: object, new: object) -> None:
        self.link.notices.append(
            f"asking the venue to change the {name} of {market['symbol']} from {old} to {new}"
        )

    def _was_forgotten(self, order: Ticket) -> bool:
        """Whether an order that was once seen has stayed missing, as an old cancelled one does."""
        if not order.legs or self.link.now() < order.sent_at + self.shows_cancelled_for:
            return False
        return self.stays_missing(order.id)


def contract_size(market: Market) -> Decimal:
    return number(market["contractSize"])


def from_trades(executed: Decimal, final: bool, trades: Progress) -> Progress:
    """A venue's list of trades can lag behind its orders."""
    if trades.filled < executed or (final and trades.filled != executed):
        raise Trouble("an order's trades do not add up to what it has executed")
    return trades


def with_trigger(trigger_id: object, status: str, ended: bool, sent: list[Report | None]) -> Report:
    """A trigger order, together with the orders that it has sent to the book."""
    reports = [report for report in sent if report]
    if len(reports) < len(sent):
        raise Trouble("the order that a stop has sent cannot be found")
    return Report(
        sum((report.progress for report in reports), Progress()),
        ended and all(report.final for report in reports),
        reports[-1].status if reports else status,
        [f"{TRIGGER}{trigger_id}", *(leg for report in reports for leg in report.legs)],
    )
