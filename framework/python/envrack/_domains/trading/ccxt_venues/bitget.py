"""Bitget's USDT and USDC futures, in a classic account."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from typing import Any

import ccxt

from .account import Account, from_trades, with_trigger
from .faults import Declined, Trouble, Unserved
from .known import KnownLink
from .link import Market, Reply, Rows
from .records import DAY, Forced, Held, Payment, Progress, Report, Terms, Ticket
from .replies import advisory, codes, given, milliseconds, number, pages, rows

_UNIFIED_ACCOUNT = 40085
_FUNDING_BILL = "contract_settle_fee"
_INSURANCE_BILL = "risk_captital_user_transfer"  # So Bitget spells it.


class VenueLink(KnownLink):
    rate_window = 1000
    counts_by_path = True
    candles_take_until = True
    perpetuals = "swap"
    tags = ("X-CHANNEL-API-CODE",)
    test_header = "PAPTRADING"
    unmarked_path = "/api/v2/public/time"
    # 40708, 40786, 43118 and 45034 are duplicate ids. 40010, 40725 and 45001 say nothing.
    declined = codes(
        *(22001, 22002, 40017, 40019, 40020, 40034, 40053, 40102, 40109, 40304, 40305, 40308),
        *(40309, 40402, (40704, 40707), 40711, 40712, (40715, 40724), (40729, 40730)),
        *((40734, 40742), (40746, 40751), (40754, 40758), (40761, 40769), 40774, 40787),
        *((40795, 40798), 40800, 40804, (40808, 40821), 40824, 40826, (40829, 40837), 40844),
        *(40845, 40872, 40881, (40889, 40893), 40915, 40917, 40920, 40921, 43001, (43004, 43016)),
        *((43020, 43021), (43023, 43031), (43034, 43043), 43050, (45002, 45010), 45021, 45031),
        *(45035, (45043, 45045), (45051, 45068), 45097, (45109, 45123), 45129),
    )
    barred = codes(
        *((40001, 40003), 40006, 40009, (40011, 40014), 40016, 40018, (40022, 40026), 40031),
        *((40035, 40038), 40040, 40041, _UNIFIED_ACCOUNT, 40099),
    )
    too_fast = codes(429)
    out_of_time = codes(40004, 40005, 40008, 40911)
    no_such_order = codes(40109, 40768, 40819, 43001, 43020, 43025, 45057)
    no_such_path = 40404

    def make_exchange(self) -> Any:
        # Otherwise CCXT asks which kind the account is, and takes any failure for an answer.
        return ccxt.bitget({"options": {"uta": False}})

    def load_markets(self) -> None:
        if not self.only_perpetuals:
            return super().load_markets()
        # CCXT would ask for six kinds of contract, of which three are retired.
        kinds = {"USDC" if it.endswith(("USDC", "PERP")) else "USDT" for it in self.symbols}
        call = self.exchange.publicMixGetV2MixMarketContracts
        listed = [rows(call({"productType": f"{kind}-FUTURES"})["data"]) for kind in sorted(kinds)]
        parsed = (self.exchange.parse_market(it) for contracts in listed for it in contracts)
        self.exchange.set_markets([market for market in parsed if market])

    def error_in(self, reply: Reply) -> tuple[int, str]:
        code = int(reply.body["code"])
        if code == 0 and "data" not in reply.body:
            raise KeyError("data")
        return code, reply.body.get("msg", "")

    def advice_for(self, code: int) -> str:
        if code == _UNIFIED_ACCOUNT:
            return "only a classic account can be traded; switch to that mode at Bitget"
        return super().advice_for(code)

    def candles_a_page(self, market: Market, period: int) -> int:
        return min(200, 90 * DAY // period)

    def rates(self, market: Market, since: int, until: int, token: int) -> tuple[Rows, int]:
        """Its pages are numbered from the newest, and take no times."""
        page = self.fetch_rates(market, None, 100, pageNo=token or 1)
        return page, (token or 1) + 1 if page and page[0][0] > since else 0


class VenueAccount(Account):
    valid_for = 30_000
    shows_cancelled_for = DAY

    def largest_market_order(self, market: Market) -> Any:
        return market["info"].get("maxMarketOrderQty")

    def held(self) -> list[Held]:
        query = self._product() | {"marginCoin": self.markets[0]["settleId"]}
        return [
            Held(
                it["symbol"].upper(),
                number(it["total"]) * {"long": 1, "short": -1}[it["holdSide"]],
                advisory(it, "liquidationPrice"),
            )
            for it in rows(self.exchange.privateMixGetV2MixPositionAllPosition(query)["data"])
            if number(it["total"])
        ]

    def free_margin(self) -> Decimal:
        account = self._account(self.markets[0])
        return number(account.get(f"{account['marginMode']}MaxAvailable") or account["available"])

    def read_terms(self, market: Market) -> Terms:
        account = self._account(market)
        margin = {"isolated": "isolated", "crossed": "account"}[account["marginMode"]]
        names = ["crossedMarginLeverage"]
        names = names if margin == "account" else ["isolatedLongLever", "isolatedShortLever"]
        # Longs and shorts may differ, and both must be right.
        leverage = max((number(account[it]) for it in names), key=lambda it: it != self.leverage)
        return Terms(leverage, margin, account["posMode"] == "one_way_mode")

    def order_parameters(self, market: Market, ticket: Ticket) -> dict[str, Any]:
        # An order with another mode than the symbol's would change that.
        mode = self._modes.get(market["id"]) or self._account(market)["marginMode"]
        parameters = {"marginMode": "isolated" if mode == "isolated" else "cross"}
        if ticket.limit and not ticket.post_only and not ticket.at_once:
            parameters["timeInForce"] = "GTC"
        if not ticket.stop:
            return parameters
        parameters["triggerType"] = "fill_price"
        if ticket.is_exit:  # It can only close, and is refused if the price is already beyond it.
            return parameters | {"stopLossPrice": f"{ticket.stop:f}", "planType": "loss_plan"}
        # A trigger order has no direction: past its price, it would wait for the way back.
        quote = self.quote(ticket.symbol)
        if not (0 < quote["ask"] < ticket.stop if ticket.buys else quote["bid"] > ticket.stop):
            raise Declined("the price is already beyond the stop")
        return parameters | {"triggerPrice": f"{ticket.stop:f}"}

    def acknowledges(self, reply: dict[str, Any], ticket: Ticket) -> bool:
        return bool(reply["clientOid"] == ticket.id)

    def find(self, market: Market, ticket: Ticket) -> Report | None:
        if not ticket.stop:
            return self._order(market, ticket, "clientOid", ticket.id)
        if stop := self._plan(
            self.exchange.privateMixGetV2MixOrderOrdersPlanPending, market, ticket
        ):
            return with_trigger(stop["orderId"], stop["planStatus"], False, [])
        stop = self._plan(self.exchange.privateMixGetV2MixOrderOrdersPlanHistory, market, ticket)
        if stop is None:
            return None
        status = stop["planStatus"]
        if status != "executed":
            return with_trigger(
                stop["orderId"], status, status in ("cancelled", "fail_execute"), []
            )
        if not stop["executeOrderId"]:
            raise Trouble("a stop was triggered, and does not name its order")
        sent = self._order(market, ticket, "orderId", stop["executeOrderId"])
        return with_trigger(stop["orderId"], status, True, [sent])

    def cancel_leg(self, market: Market, ticket: Ticket, leg: str, is_trigger: bool) -> None:
        plan = {"trigger": True, "planType": "loss_plan" if ticket.is_exit else "normal_plan"}
        parameters = {"marginCoin": market["settleId"]} | (plan if is_trigger else {})
        self.exchange.cancel_order(leg, market["symbol"], parameters)

    def funding(self, start: int, end: int | None) -> Iterator[Payment]:
        query = given(businessType=_FUNDING_BILL, startTime=start, endTime=end)
        return (_as_payment(it, it["symbol"]) for it in self._bills(_FUNDING_BILL, query))

    def penalties(self, start: int, end: int | None) -> Iterator[Payment]:
        bills = self._bills(_INSURANCE_BILL, given(startTime=start, endTime=end))
        return (_as_payment(it, it.get("symbol") or "") for it in bills)

    def forced(self, market: Market, start: int, end: int | None) -> Iterator[Forced]:
        for it in self._fills(market, given(startTime=start, endTime=end)):
            kind = it["tradeSide"]
            if kind.startswith(("burst_", "dte_sys_adl_")) or (
                kind.startswith("reduce_") and it["enterPointSource"].lower() == "sys"
            ):
                fill = self._progress(market, it)
                time, buys = milliseconds(it["cTime"]), it["side"] == "buy"
                yield Forced(it["tradeId"], time, buys, fill.filled, fill.value, fill.fee)

    @cached_property
    def _modes(self) -> dict[str, str]:
        """Each market's margin mode, as it was last read."""
        return {}

    def _product(self) -> dict[str, str]:
        return {"productType": f"{self.markets[0]['settleId']}-FUTURES"}

    def _account(self, market: Market) -> dict[str, Any]:
        query = self._product() | {"symbol": market["id"], "marginCoin": market["settleId"]}
        account: dict[str, Any] = self.exchange.privateMixGetV2MixAccountAccount(query)["data"]
        self._modes[market["id"]] = account["marginMode"]
        return account

    def _plan(self, call: Any, market: Market, ticket: Ticket) -> dict[str, Any] | None:
        kind = "profit_loss" if ticket.is_exit else "normal_plan"
        query = self._product() | {"symbol": market["id"], "planType": kind}
        reply = self.unless_missing(call, **query, clientOid=ticket.id)
        stops = rows(reply["data"]["entrustedList"] or []) if reply else []
        return next((it for it in stops if it["clientOid"] == ticket.id), None)

    def _order(self, market: Market, ticket: Ticket, field: str, name: str) -> Report | None:
        query = self._product() | {"symbol": market["id"], field: name}
        reply = self.unless_missing(self.exchange.privateMixGetV2MixOrderDetail, **query)
        if reply is None:
            return None
        order = reply["data"]
        if order[field] != name:
            raise Trouble("the reply is about another order")
        status = order.get("state") or order["status"]  # Its documents have both names.
        executed, final = number(order["baseVolume"]), status in ("filled", "canceled", "cancelled")
        progress = ticket.booked
        if executed != progress.filled:
            progress = from_trades(executed, final, self._traded(market, order))
        return Report(progress, final, status, [order["orderId"]])

    def _traded(self, market: Market, order: dict[str, Any]) -> Progress:
        """The fills come first, since only they say in which coin a fee was paid."""
        try:
            fills = list(self._fills(market, {"orderId": order["orderId"]}))
        except Unserved:
            filled = number(order["baseVolume"])
            return Progress(filled, filled * number(order["priceAvg"]), -number(order["fee"]))
        own = (it for it in fills if it["orderId"] == order["orderId"])
        return sum((self._progress(market, it) for it in own), Progress())

    def _bills(self, kind: str, query: dict[str, Any]) -> Iterator[Any]:
        found = self._list(self.exchange.privateMixGetV2MixAccountBill, query, "bills")
        return (it for it in found if it["businessType"] == kind)

    def _fills(self, market: Market, query: dict[str, Any]) -> Iterator[Any]:
        call = self.exchange.privateMixGetV2MixOrderFills
        found = self._list(call, query | {"symbol": market["id"]}, "fillList")
        return (it for it in found if it["symbol"].upper() == market["id"])

    def _progress(self, market: Market, fill: dict[str, Any]) -> Progress:
        value = number(fill["quoteVolume"])
        fees = (
            self.fee_in_cash(market, -number(it["totalFee"] or 0), it["feeCoin"], value)
            for it in rows(fill["feeDetail"])
        )
        return Progress(number(fill["baseVolume"]), value, sum(fees, Decimal(0)))

    def _list(self, call: Any, query: dict[str, Any], name: str) -> Iterator[Any]:
        def fetch(paging: dict[str, Any]) -> tuple[list[Any], Any]:
            data = call(self._product() | query | paging)["data"]
            if not data:
                raise Unserved(f"the reply has no {name}")
            return rows(data[name] or []), data.get("endId")

        return pages(fetch, "idLessThan", 100)


def _as_payment(bill: dict[str, Any], symbol: str) -> Payment:
    time = milliseconds(bill["cTime"])
    return Payment(bill["billId"], symbol.upper(), time, -number(bill["amount"]))
