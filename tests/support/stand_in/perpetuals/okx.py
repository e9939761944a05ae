"""OKX's v5 REST API, for USDT swaps in futures mode. Its sizes count contracts.

It follows okx/ai-builder-openapi-md, under skills/okx-v5-api/docs/okex/en/api/rest:
trade/{placeOrder, batchOrders, cancelOrder, getOrder, ordersPending, ordersHistory, fillsHistory,
orderAlgo, getOrderAlgo, cancelAlgos, ordersAlgoPending, ordersAlgoHistory}, account/{config,
balance, positions, lever, leverageInfo, posMode, bill90}, market data and the error codes.

Not confirmed there: the code for a reduce-only order beyond the position, and that a stop is cut to
the position as it fires; 51205 for a reduce-only `trigger` order, which users report; that a price
off its tick is refused, and not rounded; the client id of the order that an algo order sets off;
and that an isolated position's funding leaves `balChg` at 0. OKX keeps a cross and an isolated
position side by side: here an order in the other mode is a violation. The bill for a penalty (109)
is only in older copies of the text. Left out: attached TP/SL.
"""

from .account import Refusal
from .contract import ZERO, Order, Trigger
from .face import DAY, text
from .okx_account import ERRORS, MARGIN_MODES, OkxAccount

LIFETIMES = {"market": "ioc", "limit": "gtc", "post_only": "post_only", "ioc": "ioc", "fok": "fok"}
CLIENT_ID = r"[A-Za-z0-9]{1,32}"
ALGO_STATES = {None: "live", "triggered": "effective", "failed": "order_failed"}
CATEGORIES = {"liquidation": "full_liquidation", "adl": "adl"}
CANCEL_SOURCES = {"user": "1", "liquidation": "3", "unfilled": "14", "reduce_only": "22"}
CANCEL_SOURCES["post_only"] = "31"


class Okx(OkxAccount):
    ERRORS = ERRORS
    UNSURE = (
        ("50001", "Service temporarily unavailable. Try again later.", 503),
        ("50004", "API endpoint request timeout.", 400),
        ("50013", "Systems are busy. Please try again later.", 429),
        ("50026", "System error. Try again later.", 500),
        ("51149", "Order timed out.", 500),
    )
    ORDER_PATHS = tuple(f"/api/v5/trade/{it}" for it in ("order", "batch-orders", "order-algo"))
    CLIENT_ID = ("algoClOrdId", "clOrdId")

    def __init__(self, account):
        super().__init__(account)
        self.account_level = "2"  # Futures mode. In "1", spot mode, no swap can be traded.
        for contract in account.contracts.values():
            contract.least_value = ZERO
        routes = {  # With how many requests each takes in two seconds.
            "GET public/time": (lambda given: [{"ts": str(self.time())}], 10),
            "GET public/instruments": (self.instruments, 20),
            "GET public/funding-rate-history": (self.funding_rates, 10),
            "GET public/mark-price": (self.tickers, 10),
            "GET market/candles": (self.bars, 40),
            "GET market/history-candles": (self.bars, 20),
            "GET market/ticker": (self.tickers, 20),
            "GET market/tickers": (self.tickers, 20),
            "GET market/books": (self.books, 40),
            "GET asset/currencies": (lambda given: [], 12),
            "GET account/config": (self.config, 5),
            "GET account/balance": (self.balance, 10),
            "GET account/positions": (self.positions, 10),
            "GET account/trade-fee": (self.fee_rates, 5),
            "GET account/leverage-info": (self.leverage, 20),
            "POST account/set-leverage": (self.set_leverage, 20),
            "POST account/set-position-mode": (self.set_position_mode, 5),
            "GET account/bills": (self.bills, 10),
            "GET account/bills-archive": (self.bills, 5),
            "POST trade/order": (self.each(self.create), 60),
            "POST trade/batch-orders": (self.each(self.create), 60),
            "POST trade/cancel-order": (self.each(self.cancel), 60),
            "POST trade/cancel-batch-orders": (self.each(self.cancel), 60),
            "GET trade/order": (self.query, 60),
            "GET trade/orders-pending": (self.pending, 60),
            "GET trade/orders-history": (self.history, 40),
            "GET trade/orders-history-archive": (self.history, 20),
            "GET trade/fills": (self.fills, 60),
            "GET trade/fills-history": (self.fills, 10),
            "POST trade/order-algo": (self.each(self.create_algo), 20),
            "POST trade/cancel-algos": (self.each(self.cancel_algo), 20),
            "GET trade/order-algo": (self.query_algo, 20),
            "GET trade/orders-algo-pending": (self.algos, 20),
            "GET trade/orders-algo-history": (self.algos, 20),
        }
        self.routes = {
            name.replace(" ", " /api/v5/"): (
                route,
                not name[4:].startswith(("pub", "mar")),
                most,
                2,
            )
            for name, (route, most) in routes.items()
        }

    def read_order(self, given, id_name):
        contract, mode = self.contract(given["instId"]), given.choice("tdMode", MARGIN_MODES)
        if self.account_level == "1":
            raise Refusal("account_mode")
        if given.get("posSide", "net") != "net":
            raise Refusal("position_mode")
        if "attachAlgoOrds" in given:
            raise Refusal("parameter", "the stand-in has no attached TP/SL")
        if mode != contract.margin_mode and self.is_busy(contract):
            raise Refusal("parameter", "tdMode is not that of the position")
        contract.margin_mode = mode
        side, size = given.choice("side", {"buy": 1, "sell": -1}), given.number("sz")
        order = Order(contract, given.get(id_name, ""), side, size * contract.size)
        order.reduce_only, order.kind = given.flag("reduceOnly"), given["ordType"]
        return order

    def create(self, given):
        order = self.read_order(given, "clOrdId")
        order.lifetime = given.choice("ordType", LIFETIMES)
        order.limit = None if order.kind == "market" else given.number("px")
        self.admit(order, CLIENT_ID, self.ordinary(self.account.working))
        if order.reduce_only:
            self.check_room(order)
        return self.ids(self.account.place(order)) | {"ts": str(self.time())}

    def check_room(self, order):
        """With the reduce-only orders ahead of it, it must fit the position. It is never cut."""
        exits = self.resting_exits(order.contract) if order.limit else []
        ahead = sum(it.left for it in exits if (it.limit - order.limit) * order.side >= 0)
        if ahead + order.quantity > abs(order.contract.position):
            raise Refusal("beyond")

    def trigger(self, given, kind, rises, price_name, limit_name):
        limit = given.number(limit_name)
        return Trigger(given.number(price_name), rises, None if limit == -1 else limit, kind)

    def create_algo(self, given):
        order = self.read_order(given, "algoClOrdId")
        if given.choice("ordType", ["conditional", "oco", "trigger"]) == "trigger":
            if order.reduce_only:
                raise Refusal("no_reduce_only")
            rises = given.number("triggerPx") > order.contract.mark
            order.triggers = [self.trigger(given, "", rises, "triggerPx", "orderPx")]
        else:  # A conditional order with both ignores its take-profit.
            kinds = (
                ["sl", "tp"] if order.kind == "oco" else ["sl" if "slTriggerPx" in given else "tp"]
            )
            order.triggers = [
                self.trigger(
                    given, it, (order.side > 0) == (it == "sl"), f"{it}TriggerPx", f"{it}OrdPx"
                )
                for it in kinds
            ]
            order.tied = given.flag("cxlOnClosePos")
            if order.tied and not order.reduce_only:
                raise Refusal("parameter", "cxlOnClosePos needs reduceOnly")
        self.admit(order, CLIENT_ID, self.conditional(self.account.working))
        return self.algo_ids(self.account.place(order)) | {"clOrdId": ""}

    def ordinary(self, orders):
        return [it for it in orders if not it.triggers]

    def conditional(self, orders):
        return [it for it in orders if it.triggers]

    def remembers(self, order):
        return order.triggers or not self.ended_unfilled(order, order.updated + DAY // 12)

    def order_id(self, order):
        return str(680_800_019_700_000_000 + order.id)  # Too large for a double.

    def client_id_of(self, order):
        return f"O{order.id}" if order.parent else order.client_id

    def ids(self, order):
        return {"ordId": self.order_id(order), "clOrdId": self.client_id_of(order), "tag": ""}

    def algo_ids(self, order):
        if not order:
            return {"algoId": "", "algoClOrdId": ""}
        return {"algoId": self.order_id(order), "algoClOrdId": order.client_id}

    def named(self, given, orders, otherwise):
        orders = self.listed(self.ordinary(orders), given["instId"])
        return self.one(orders, given.get("ordId"), given.get("clOrdId"), otherwise)

    def named_algo(self, given, orders, otherwise):
        orders = self.conditional(orders)
        return self.one(orders, given.get("algoId"), given.get("algoClOrdId"), otherwise)

    def cancel(self, given):
        order = self.named(given, self.account.working, "not_open")
        self.account.end(order, "canceled", "user")
        return self.ids(order)

    def cancel_algo(self, given):
        working = self.account.orders_in(self.contract(given["instId"]))
        order = self.named_algo(given, working, "not_open")
        self.account.end(order, "canceled", "user")
        return self.algo_ids(order)

    def query(self, given):
        return [self.order(self.named(given, self.known_orders(), "no_order"))]

    def query_algo(self, given):
        return [self.algo(self.named_algo(given, self.known_orders(), "no_order"))]

    def paged(self, given, rows, show, days=10_000, **filters):
        """Newest first. `filters` name each parameter's field."""
        first = max(given.whole("begin", 0), self.account.milliseconds() - days * DAY)
        rows = self.listed(rows, given.get("instId"), (first, given.whole("end", 10**14)))
        newer, older = given.whole("before", 0), given.whole("after", 10**19)
        shown = [show(it) for it in reversed(rows) if newer < int(self.order_id(it)) < older]
        for name, field in filters.items():
            if name in given:
                shown = [it for it in shown if it[field] in given[name].split(",")]
        return shown[: min(given.limit(100, 100), self.page)]

    def pending(self, given):
        orders = [it for it in self.ordinary(self.known_orders()) if not it.ending]
        return self.paged(given, orders, self.order, ordType="ordType", state="state")

    def history(self, given):
        given.choice("instType", ["SWAP"])
        orders = [it for it in self.ordinary(self.known_orders()) if it.ending]
        days = 90 if "archive" in self.request.path else 7
        filters = {"ordType": "ordType", "state": "state", "category": "category"}
        return self.paged(given, orders, self.order, days, **filters)

    def algos(self, given):
        given.choice("ordType", ["conditional", "oco", "conditional,oco", "trigger"])
        has_ended = "history" in self.request.path
        if has_ended and not given.keys() & {"state", "algoId"}:
            raise Refusal("parameter", "state or algoId")
        orders = [
            it for it in self.conditional(self.known_orders()) if bool(it.ending) == has_ended
        ]
        filters = {"ordType": "ordType", "state": "state", "algoId": "algoId"}
        return self.paged(given, orders, self.algo, **filters)

    def terms(self, order):
        return self.about(order.contract) | {
            "side": "buy" if order.side > 0 else "sell",
            "posSide": "net",
            "tdMode": order.contract.margin_mode,
            "lever": text(order.contract.leverage),
            "sz": text(order.quantity / order.contract.size),
            "reduceOnly": str(order.reduce_only).lower(),
            "cTime": str(order.created),
            "uTime": str(order.updated),
        }

    def order(self, order):
        working = "partially_filled" if order.fills else "live"
        plain = "limit" if order.limit else "market"
        shown = self.terms(order) | self.ids(order) | self.algo_ids(order.parent)
        return shown | {
            "ordType": order.kind if order.kind in LIFETIMES else plain,
            "state": {None: working, "filled": "filled"}.get(order.ending, "canceled"),
            "cancelSource": CANCEL_SOURCES.get(order.why, ""),
            "category": CATEGORIES.get(order.kind, "normal"),
            "source": "7" if order.parent else "",
            "px": text(order.limit, ""),
            "avgPx": text(order.average, ""),
            "accFillSz": text(order.filled / order.contract.size),
            "fillSz": text(order.fills[-1].quantity / order.contract.size if order.fills else 0),
            "fillPx": text(order.fills[-1].price) if order.fills else "",
            "fillTime": str(order.fills[-1].created) if order.fills else "",
            "fee": text(-order.total("fee")),
            "feeCcy": "USDT",
            "pnl": text(order.total("profit")),
        }

    def algo(self, order):
        prices = dict.fromkeys(["slTriggerPx", "slOrdPx", "tpTriggerPx", "tpOrdPx"], "")
        prices |= {"triggerPx": "", "ordPx": ""}
        for it in order.triggers:
            prices[f"{it.kind}TriggerPx" if it.kind else "triggerPx"] = text(it.price)
            prices[f"{it.kind}OrdPx" if it.kind else "ordPx"] = text(it.limit, "-1")
        child = order.child
        shown = self.terms(order) | self.algo_ids(order) | prices
        return shown | {
            "ordType": order.kind,
            "clOrdId": "",
            "state": ALGO_STATES.get(order.ending, "canceled"),
            "failCode": ERRORS[order.why][0] if order.ending == "failed" else "",
            "ordId": self.order_id(child) if child else "",
            "ordIdList": [self.order_id(child)] if child else [],
            "actualSz": text(child.quantity / order.contract.size if child else 0),
            "actualSide": order.fired.kind if child else "",
            "triggerTime": str(child.created) if child else "",
        }

    def line(self, entry):
        order = entry.order
        if entry.is_penalty:
            kinds = {"type": "5", "subType": "109"}
        elif not order:
            kinds = {"type": "8", "subType": "173" if entry.fee > 0 else "174"}
        elif entry.is_liquidation:
            kinds = {"type": "5", "subType": "106" if order.side > 0 else "107"}
        elif entry.is_adl:
            kinds = {"type": "9", "subType": "127" if order.side > 0 else "128"}
        else:
            kinds = {"type": "2", "subType": "1" if order.side > 0 else "2"}
        is_matched = order and not (entry.is_liquidation or entry.is_adl)
        ids = self.ids(order) if order else {"ordId": "", "clOrdId": ""}
        return (self.about(entry.contract) | kinds | ids) | {
            "billId": self.order_id(entry),
            "tradeId": str(entry.id if is_matched else -entry.id) if order else "",
            "fee": text(-entry.fee if order else 0),
            "execType": ("M" if entry.is_maker else "T") if is_matched else "",
            "ts": str(entry.created),
        }

    def fills(self, given):
        if is_archive := "history" in self.request.path:
            given.choice("instType", ["SWAP"])
        rows = [it for it in self.statement() if it.order]
        days = 90 if is_archive else 3
        return self.paged(given, rows, self.fill, days, ordId="ordId", subType="subType")

    def fill(self, entry):
        shown = self.line(entry)
        del shown["type"]
        return shown | {
            "side": "buy" if entry.order.side > 0 else "sell",
            "posSide": "net",
            "fillPx": text(entry.price),
            "fillSz": text(entry.quantity / entry.contract.size),
            "fillPnl": text(entry.profit),
            "feeCcy": "USDT",
            "fillTime": str(entry.created),
        }

    def bills(self, given):
        days = 90 if "archive" in self.request.path else 7
        return self.paged(given, self.statement(), self.bill, days, type="type", subType="subType")

    def bill(self, entry):
        """An isolated position pays its funding from its own margin, and not from the balance."""
        change = text(entry.profit - entry.fee)
        is_own = not entry.order and entry.contract.margin_mode == "isolated"
        return self.line(entry) | {
            "ccy": "USDT",
            "mgnMode": entry.contract.margin_mode,
            "bal": text(entry.wallet),
            "balChg": "0" if is_own else change,
            "posBalChg": change if is_own else "0",
            "pnl": text(entry.profit) if entry.order else change,
            "px": text(entry.price),
            "sz": text(entry.quantity / entry.contract.size),
        }
