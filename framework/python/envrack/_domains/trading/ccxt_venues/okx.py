"""OKX's linear swaps. Its sizes count contracts, and each order names its margin mode."""

import time
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import ccxt

from .account import Account, contract_size, with_trigger
from .faults import Halt, Trouble
from .known import KnownLink
from .link import Market, Reply
from .records import HOUR, Forced, Held, Payment, Progress, Report, Terms, Ticket
from .replies import advisory, codes, given, milliseconds, number, pages, rows

_SWAP = {"instType": "SWAP"}
_LIQUIDATION_BILL, _FUNDING_BILL = "5", "8"
_PENALTY = "109"
_CONFIG_SECONDS = 2
_LIQUIDATED_OR_DELEVERAGED = codes((100, 107), (125, 128))


class VenueLink(KnownLink):
    rate_window = 2000
    counts_by_path = True
    candles_take_until = True
    perpetuals = "swap"
    test_header = "x-simulated-trading"
    # 51011, 51016 and 51065 are duplicate ids, and 51149 is an order that timed out.
    declined = codes(
        *(50014, (51000, 51010), (51020, 51024), (51027, 51031), (51046, 51053), (51100, 51112)),
        *((51115, 51148), 51150, 51155, (51169, 51207), (51250, 51286), (51298, 51304)),
        *((51400, 51416), 51603, 59000, (59101, 59108)),
    )
    barred = codes(50007, 50030, 50100, 50101, (50103, 50111), 50113, 50114, (50119, 50121))
    too_fast = codes(50011, 50040, 50061, 51113)
    out_of_time = codes(50102, 50112)
    no_such_order = codes(51603)
    no_such_path = 404

    def make_exchange(self) -> Any:
        return ccxt.okx({"timeframes": {"1s": "1s"}})  # OKX has them, and CCXT leaves them out.

    def error_in(self, reply: Reply) -> tuple[int, str]:
        code = int(reply.body["code"])
        if code not in (0, 1, 2):
            return code, reply.body.get("msg", "")
        # These say only whether all, none or some of a list of orders went through.
        for it in rows(reply.body["data"]):
            if isinstance(it, dict) and int(it.get("sCode", 0)):
                return int(it["sCode"]), it.get("sMsg", "")
        return code, reply.body.get("msg", "")


class VenueAccount(Account):
    valid_for = 30_000
    shows_cancelled_for = 2 * HOUR

    _held_modes: dict[str, str] | None = None
    _config: Any = None
    _config_until = 0.0

    def largest_market_order(self, market: Market) -> Any:
        return market["info"].get("maxMktSz")

    def held(self) -> list[Held]:
        found = rows(self.exchange.privateGetAccountPositions(_SWAP | self.only("instId"))["data"])
        ours, modes, held = {market["id"] for market in self.markets}, dict[str, str](), []
        for it in found:
            contracts = number(it["pos"] or 0) * (-1 if it["posSide"] == "short" else 1)
            if not contracts or it["instId"] not in ours:
                continue
            if modes.setdefault(it["instId"], it["mgnMode"]) != it["mgnMode"]:
                raise Halt(
                    f"the account has both a cross and an isolated position in {it['instId']}",
                    "close one of them at OKX",
                )
            held.append(Held(it["instId"], contracts, advisory(it, "liqPx")))
        self._held_modes = modes
        return held

    def free_margin(self) -> Decimal:
        details = rows(self.exchange.privateGetAccountBalance()["data"][0]["details"])
        own = (it for it in details if it["ccy"] == self.markets[0]["settleId"])
        return sum((number(it.get("availEq") or it["availBal"]) for it in own), Decimal(0))

    def _account_config(self) -> Any:
        """One reading serves all symbols for a moment, as OKX allows only five in that time."""
        if time.monotonic() >= self._config_until:
            self._config = self.exchange.privateGetAccountConfig()["data"][0]
            self._config_until = time.monotonic() + _CONFIG_SECONDS
        return self._config

    def read_terms(self, market: Market) -> Terms:
        config, mode = self._account_config(), self._mode(market)
        if config.get("acctLv") == "1":
            raise Halt("the account is in spot mode", "choose futures mode at OKX")
        query = {"instId": market["id"], "mgnMode": mode}
        leverage = self.exchange.privateGetAccountLeverageInfo(query)["data"][0]["lever"]
        margin = {"isolated": "isolated", "cross": "account"}[mode]
        return Terms(number(leverage), margin, config["posMode"] == "net_mode")

    def set_leverage(self, market: Market) -> None:
        query = {"instId": market["id"], "mgnMode": self._mode(market)}
        self.exchange.privatePostAccountSetLeverage(query | {"lever": str(self.plain_leverage)})

    def order_parameters(self, market: Market, ticket: Ticket) -> dict[str, Any]:
        stop = {"stopLossPrice": f"{ticket.stop:f}", "algoClOrdId": ticket.id}
        return {"marginMode": self._mode(market)} | (stop if ticket.stop else {})

    def acknowledges(self, reply: dict[str, Any], ticket: Ticket) -> bool:
        return bool(reply["algoClOrdId" if ticket.stop else "clOrdId"] == ticket.id)

    def find(self, market: Market, ticket: Ticket) -> Report | None:
        if not ticket.stop:
            return self._order(market, "clOrdId", ticket.id)
        stop = self._one(self.exchange.privateGetTradeOrderAlgo, "algoClOrdId", ticket.id)
        if stop is None:
            return None
        sent = rows(stop.get("ordIdList") or []) or [stop.get("ordId") or ""]
        orders = [self._order(market, "ordId", name) for name in sent if name.strip("0")]
        state = stop["state"]
        if state == "effective" and not orders:
            raise Trouble("a stop was triggered, and does not name its order")
        ended = state in ("effective", "canceled", "order_failed", "partially_failed")
        return with_trigger(stop["algoId"], state, ended, orders)

    def funding(self, start: int, end: int | None) -> Iterator[Payment]:
        return map(_as_payment, self._bills(_FUNDING_BILL, start, end))

    def penalties(self, start: int, end: int | None) -> Iterator[Payment]:
        bills = self._bills(_LIQUIDATION_BILL, start, end)
        return (_as_payment(it) for it in bills if it["subType"] == _PENALTY)

    def forced(self, market: Market, start: int, end: int | None) -> Iterator[Forced]:
        query = given(instId=market["id"], begin=start, end=end)
        for it in self._list(self.exchange.privateGetTradeFillsHistory, query):
            if it["instId"] == market["id"] and int(it["subType"]) in _LIQUIDATED_OR_DELEVERAGED:
                fill = self._progress(market, it, "fillSz", "fillPx")
                time, buys = milliseconds(it["ts"]), it["side"] == "buy"
                yield Forced(it["billId"], time, buys, fill.filled, fill.value, fill.fee)

    def _bills(self, kind: str, start: int, end: int | None) -> Iterator[Any]:
        query = self.only("instId") | given(type=kind, begin=start, end=end)
        found = self._list(self.exchange.privateGetAccountBillsArchive, query)
        return (it for it in found if it["type"] == kind)

    def _mode(self, market: Market) -> str:
        """That of the position, or else the manifest's, or else the default of `simulated`."""
        if self._held_modes is None:
            self.held()
        margin = self.margin or ("isolated" if len(self.link.symbols) == 1 else "account")
        wanted = "cross" if margin == "account" else margin
        return (self._held_modes or {}).get(market["id"], wanted)

    def _one(self, call: Any, field: str, name: str, **more: str) -> dict[str, Any] | None:
        reply = self.unless_missing(call, **more, **{field: name})
        if reply is None:
            return None
        order: dict[str, Any] = reply["data"][0]
        if order[field] != name:
            raise Trouble("the reply is about another order")
        return order

    def _order(self, market: Market, field: str, name: str) -> Report | None:
        order = self._one(self.exchange.privateGetTradeOrder, field, name, instId=market["id"])
        if order is None:
            return None
        final = order["state"] in ("filled", "canceled", "mmp_canceled")
        progress = self._progress(market, order, "accFillSz", "avgPx")
        return Report(progress, final, order["state"], [order["ordId"]])

    def _progress(self, market: Market, row: dict[str, Any], size: str, price: str) -> Progress:
        filled = number(row[size]) * contract_size(market)
        if not filled:
            return Progress()
        value = filled * number(row[price])
        fee = self.fee_in_cash(market, -number(row["fee"]), row["feeCcy"], value)
        return Progress(filled, value, fee)

    def _list(self, call: Any, query: dict[str, Any]) -> Iterator[Any]:
        def fetch(paging: dict[str, Any]) -> tuple[list[Any], Any]:
            page = rows(call(_SWAP | query | paging)["data"])
            return page, page and page[-1]["billId"]

        return pages(fetch, "after", 100)


def _as_payment(bill: dict[str, Any]) -> Payment:
    # An isolated position pays out of its own margin.
    gain = number(bill["balChg"] or 0) or number(bill["posBalChg"] or 0)
    return Payment(bill["billId"], bill["instId"], milliseconds(bill["ts"]), -gain)
