"""Bybit's linear perpetuals, in a unified account."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import ccxt

from .account import Account
from .faults import Barred, Halt
from .known import KnownLink
from .link import Market, Reply
from .records import DAY, MINUTE, Forced, Held, Payment, Progress, Report, Terms, Ticket
from .replies import advisory, codes, given, milliseconds, number, pages, rows

_FINAL = ("Filled", "Cancelled", "Rejected", "PartiallyFilledCanceled", "Deactivated")
_LINEAR = {"category": "linear"}


class VenueLink(KnownLink):
    rate_window = 1000
    counts_by_path = True
    candles_take_until = True
    perpetuals = "linear"
    tags = ("Referer",)
    # 110030 and 110072 are duplicate ids, and 110079 is an order that is still being processed.
    declined = codes(10001, 10029, (110001, 110029), (110031, 110071), 110074, (110085, 110119))
    barred = codes(10003, 10004, 10005, (10007, 10010), 10024, 10027, 10028, 33004)
    too_fast = codes(429, 10006, 10018, 10429)
    out_of_time = codes(10002)
    no_such_order = codes(110001)
    no_such_path = 10017

    def make_exchange(self) -> Any:
        # Otherwise CCXT asks which kind the account is, with a call that needs more rights.
        unified = {"enableUnifiedAccount": True, "enableUnifiedMargin": False}
        return ccxt.bybit({"options": unified | {"recvWindow": VenueAccount.valid_for}})

    def judge(self, reply: Reply, *request: Any) -> None:
        if reply.status == 403:
            raise Barred(
                f"{reply.summary}, a ban of this address, for its requests or for its country",
                "wait ten minutes, and see what else uses it",
            )
        if reply.status == 401:
            raise Barred(reply.summary, self.advice_for(0))
        super().judge(reply, *request)

    def error_in(self, reply: Reply) -> tuple[int, str]:
        if reply.headers.get("x-bapi-limit-status") == "0":
            self.pause = self.rate_window
        code = int(reply.body["retCode"])
        if code == 0 and not isinstance(reply.body["result"], dict):
            raise TypeError("the result is missing")
        return code, reply.body.get("retMsg", "")


class VenueAccount(Account):
    valid_for = 5000
    shows_cancelled_for = DAY
    margin_is_by_symbol = False

    def largest_market_order(self, market: Market) -> Any:
        return market["info"]["lotSizeFilter"].get("maxMktOrderQty")

    def held(self) -> list[Held]:
        query = self.only("symbol") or {"settleCoin": self.markets[0]["settleId"]}
        held = []
        for it in self._list(self.exchange.privateGetV5PositionList, query, 200):
            if size := number(it["size"]):
                signed = size * {"Buy": 1, "Sell": -1}[it["side"]]
                held.append(Held(it["symbol"], signed, advisory(it, "liqPrice")))
        return held

    def free_margin(self) -> Decimal:
        reply = self.exchange.privateGetV5AccountWalletBalance({"accountType": "UNIFIED"})
        wallet = rows(reply["result"]["list"])[0]
        if wallet.get("totalAvailableBalance"):  # It is blank with isolated margin.
            return number(wallet["totalAvailableBalance"])
        free = Decimal(0)
        for coin in rows(wallet["coin"]):
            if coin["coin"] == self.markets[0]["settleId"]:
                tied = (
                    coin.get(name) or 0 for name in ("totalPositionIM", "totalOrderIM", "locked")
                )
                free = number(coin["walletBalance"]) - sum(map(number, tied))
        return free

    def read_terms(self, market: Market) -> Terms:
        mode = self.exchange.privateGetV5AccountInfo()["result"]["marginMode"]
        if mode == "PORTFOLIO_MARGIN":
            raise Halt("the account has portfolio margin", "choose cross or isolated at Bybit")
        margin = {"ISOLATED_MARGIN": "isolated", "REGULAR_MARGIN": "account"}[mode]
        call = self.exchange.privateGetV5PositionList
        sides = list(self._list(call, {"symbol": market["id"]}, 200))
        one_way = all(int(side["positionIdx"]) == 0 for side in sides)
        return Terms(number(sides[0]["leverage"]), margin, one_way)

    def order_parameters(self, market: Market, ticket: Ticket) -> dict[str, Any]:
        if not ticket.stop:
            return {}
        direction = "ascending" if ticket.buys else "descending"
        trigger = {"triggerPrice": f"{ticket.stop:f}", "triggerDirection": direction}
        return trigger | {"triggerBy": "LastPrice"}

    def acknowledges(self, reply: dict[str, Any], ticket: Ticket) -> bool:
        return bool(reply["orderLinkId"] == ticket.id)

    def find(self, market: Market, ticket: Ticket) -> Report | None:
        """A stop keeps its ids once it is triggered."""
        query = _LINEAR | {"symbol": market["id"], "orderLinkId": ticket.id}
        # The first list has the open orders and some recent ones. The second covers seven days.
        places = [(self.exchange.privateGetV5OrderRealtime, query)]
        spans = list(self.weeks(ticket.sent_at - MINUTE))
        for start, end in spans:
            span = given(startTime=start, endTime=end) if len(spans) > 1 else {}
            places.append((self.exchange.privateGetV5OrderHistory, query | span))
        for call, asked in places:
            reply = self.unless_missing(call, **asked)
            for order in rows(reply["result"]["list"]) if reply else []:
                if order["orderLinkId"] == ticket.id:
                    status = order["orderStatus"]
                    progress = self._progress(market, order)
                    return Report(progress, status in _FINAL, status, [order["orderId"]])
        return None

    def funding(self, start: int, end: int | None) -> Iterator[Payment]:
        query = self.only("symbol") | given(execType="Funding", startTime=start, endTime=end)
        for it in self._list(self.exchange.privateGetV5ExecutionList, query, 100):
            if it["execType"] == "Funding":  # Its fee is what was paid.
                time = milliseconds(it["execTime"])
                yield Payment(it["execId"], it["symbol"], time, number(it["execFee"]))

    def forced(self, market: Market, start: int, end: int | None) -> Iterator[Forced]:
        query = given(symbol=market["id"], startTime=start, endTime=end)
        for it in self._list(self.exchange.privateGetV5ExecutionList, query, 100):
            if it["symbol"] == market["id"] and it["execType"] in ("BustTrade", "AdlTrade"):
                amounts = (number(it[name]) for name in ("execQty", "execValue", "execFee"))
                time = milliseconds(it["execTime"])
                yield Forced(it["execId"], time, it["side"] == "Buy", *amounts)

    def _progress(self, market: Market, order: dict[str, Any]) -> Progress:
        filled = number(order["cumExecQty"])
        if not filled:
            return Progress()
        value = number(order["cumExecValue"])
        fees = order.get("cumFeeDetail") or {market["settleId"]: order["cumExecFee"]}
        each = (self.fee_in_cash(market, number(paid), coin, value) for coin, paid in fees.items())
        return Progress(filled, value, sum(each, Decimal(0)))

    def _list(self, call: Any, query: dict[str, Any], size: int) -> Iterator[Any]:
        def fetch(paging: dict[str, Any]) -> tuple[list[Any], Any]:
            result = call(_LINEAR | query | paging)["result"]
            return rows(result["list"]), result.get("nextPageCursor")

        return pages(fetch, "cursor", size)
