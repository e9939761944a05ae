"""Binance's USD-M futures."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import ccxt

from .account import Account, from_trades, with_trigger
from .faults import Trouble
from .known import KnownLink
from .link import Market, Reply, Rows
from .records import DAY, MINUTE, Forced, Held, Payment, Progress, Report, Terms, Ticket
from .replies import advisory, codes, given, milliseconds, number, rows

_FINAL = ("FILLED", "CANCELED", "REJECTED", "EXPIRED", "EXPIRED_IN_MATCH")
_PAGE = 1000


class VenueLink(KnownLink):
    reports_usage = True
    perpetuals = "linear"
    declined = codes(
        *(-1013, -1014, (-1100, -1136), -2010, -2011, -2013, (-2018, -2028), (-4000, -4033)),
        *((-4044, -4062), -4067, -4068, -4087, -4118, -4120, -4131, (-4135, -4142), -4161, -4164),
        *(-4168, -4183, -4184, -4189, -4192, (-4202, -4209), (-4400, -4403), -5021, -5022),
    )
    barred = codes(-1002, -1011, -1022, -2014, -2015, -2017)
    too_fast = codes(-1003, -1015)
    out_of_time = codes(-1021, -5028)
    no_such_order = codes(-2013)
    no_such_path = -5000

    def make_exchange(self) -> Any:
        kind = "binanceusdm" if self.only_perpetuals else self.venue
        return getattr(ccxt, kind)({"options": {"recvWindow": VenueAccount.valid_for}})

    def error_in(self, reply: Reply) -> tuple[int, str]:
        # Other processes at this address share its 2,400 a minute. Spot has 6,000.
        allowed = 6000 if " /api/" in reply.summary else 2400
        if int(reply.headers.get("x-mbx-used-weight-1m", 0)) > allowed * 0.9:
            self.pause = 60_000 - self.now() % 60_000
        if reply.status == 403:  # Its firewall, which asking again at once would only provoke.
            self.slow_down(reply)
        if reply.status >= 300:
            return int(reply.body["code"]), reply.body["msg"]
        if isinstance(reply.body, dict) and int(reply.body.get("code", 200)) != 200:
            raise ValueError("Binance sends no error as a success")
        return 0, ""

    def candles_a_page(self, market: Market, period: int) -> int:
        return 499  # The most for which a request weighs 2, and not 5.

    def rates(self, market: Market, since: int, until: int, token: int) -> tuple[Rows, int]:
        page = self.fetch_rates(market, token or since, _PAGE)
        return page, page[-1][0] + 1 if len(page) == _PAGE and page[-1][0] < until else 0


class VenueAccount(Account):
    valid_for = 5000
    shows_cancelled_for = 3 * DAY

    def largest_market_order(self, market: Market) -> Any:
        return (market["limits"].get("market") or {}).get("max")

    def held(self) -> list[Held]:
        return [
            Held(it["symbol"], number(it["positionAmt"]), advisory(it, "liquidationPrice"))
            for it in rows(self.exchange.fapiPrivateV3GetPositionRisk(self.only("symbol")))
        ]

    def free_margin(self) -> Decimal:
        assets = rows(self.exchange.fapiPrivateV3GetAccount()["assets"])
        own = (it for it in assets if it["asset"] == self.markets[0]["settleId"])
        return sum((number(it["availableBalance"]) for it in own), Decimal(0))

    def read_terms(self, market: Market) -> Terms:
        configs = rows(self.exchange.fapiPrivateGetSymbolConfig({"symbol": market["id"]}))
        [config] = (it for it in configs if it["symbol"] == market["id"])
        margin = {"ISOLATED": "isolated", "CROSSED": "account"}[config["marginType"].upper()]
        hedged = self.exchange.fapiPrivateGetPositionSideDual()["dualSidePosition"]
        return Terms(number(config["leverage"]), margin, hedged is False)

    def order_parameters(self, market: Market, ticket: Ticket) -> dict[str, Any]:
        return {"triggerPrice": f"{ticket.stop:f}"} if ticket.stop else {}

    def acknowledges(self, reply: dict[str, Any], ticket: Ticket) -> bool:
        return bool(reply["clientAlgoId" if ticket.stop else "clientOrderId"] == ticket.id)

    def find(self, market: Market, ticket: Ticket) -> Report | None:
        if not ticket.stop:
            return self._order(market, ticket, "origClientOrderId", "clientOrderId", ticket.id)
        stop = self.unless_missing(
            self.exchange.fapiPrivateGetAlgoOrder, symbol=market["id"], clientAlgoId=ticket.id
        )
        if stop is None:
            return None
        if stop["clientAlgoId"] != ticket.id:
            raise Trouble("the reply is about another order")
        status, sent = stop["algoStatus"], str(stop.get("actualOrderId") or "")
        if sent.strip("0"):
            order = self._order(market, ticket, "orderId", "orderId", sent)
            return with_trigger(stop["algoId"], status, True, [order])
        if status == "FINISHED":
            raise Trouble("a stop has finished, and does not name its order")
        return with_trigger(
            stop["algoId"], status, status in ("CANCELED", "EXPIRED", "REJECTED"), []
        )

    def funding(self, start: int, end: int | None) -> Iterator[Payment]:
        return self._income("FUNDING_FEE", start, end)

    def forced(self, market: Market, start: int, end: int | None) -> Iterator[Forced]:
        query = given(symbol=market["id"], startTime=start, endTime=end, limit=100)
        for order in rows(self.exchange.fapiPrivateGetForceOrders(query)):
            quantity, value = number(order["executedQty"]), number(order["cumQuote"])
            if order["symbol"] != market["id"] or order["status"] not in _FINAL or not quantity:
                continue
            name, time = str(order["orderId"]), milliseconds(order["time"])
            trades = self._trades(market, name, time)
            fee = trades.fee
            if trades.filled < quantity:
                if not self.stays_missing(f"{market['id']}:{name}"):
                    raise Trouble("the trades of a liquidation are not yet listed")
                fee += (value - trades.value) * self.fee
            yield Forced(name, time, order["side"] == "BUY", quantity, value, fee)

    def penalties(self, start: int, end: int | None) -> Iterator[Payment]:
        return self._income("INSURANCE_CLEAR", start, end)

    def _order(
        self, market: Market, ticket: Ticket, asked: str, shown: str, name: str
    ) -> Report | None:
        call = self.exchange.fapiPrivateGetOrder
        order = self.unless_missing(call, symbol=market["id"], **{asked: name})
        if order is None:
            return None
        if str(order[shown]) != name:
            raise Trouble("the reply is about another order")
        executed, final = number(order["executedQty"]), order["status"] in _FINAL
        progress = ticket.booked
        if executed != progress.filled:
            trades = self._trades(market, order["orderId"], ticket.sent_at)
            progress = from_trades(executed, final, trades)
        return Report(progress, final, order["status"], [str(order["orderId"])])

    def _trades(self, market: Market, order_id: object, since: int) -> Progress:
        query = {"symbol": market["id"], "orderId": order_id, "limit": _PAGE}
        spans = list(self.weeks(since - MINUTE))
        found: dict[int, Any] = {}
        for start, end in spans:
            # With no span it gives the last seven days.
            span = given(startTime=start, endTime=end) if len(spans) > 1 else {}
            trades = rows(self.exchange.fapiPrivateGetUserTrades(query | span))
            found |= {it["id"]: it for it in trades if str(it["orderId"]) == str(order_id)}
        total = Progress()
        for trade in found.values():
            value, paid = number(trade["quoteQty"]), number(trade["commission"])
            fee = self.fee_in_cash(market, paid, trade["commissionAsset"], value)
            total += Progress(number(trade["qty"]), value, fee)
        return total

    def _income(self, kind: str, start: int, end: int | None) -> Iterator[Payment]:
        found: dict[tuple[str, str], Payment] = {}
        while True:
            query = given(incomeType=kind, startTime=start, endTime=end, limit=_PAGE)
            page = rows(self.exchange.fapiPrivateGetIncome(query | self.only("symbol")))
            for it in page:
                if it["incomeType"] == kind:
                    time, paid = milliseconds(it["time"]), -number(it["income"])
                    payment = Payment(str(it["tranId"]), it["symbol"], time, paid)
                    found[payment.market_id, payment.id] = payment
            if len(page) < _PAGE:
                return iter(found.values())
            start = max(start + 1, milliseconds(page[-1]["time"]))
