"""Binance's USD-M futures REST API.

It follows developers.binance.com/docs/derivatives/usds-margined-futures as copied in
rosssaunders/coincise (docs/binance/usdm): general info, error codes, market data, trade and
account. The algo orders follow copies of the pages Query-Algo-Order, Query-All-Algo-Orders and
Current-All-Algo-Open-Orders, and the change log of 2025-11-06.

Not confirmed there: the client id of the order that an algo order sets off (here a new one); the
code for an algo order that is not found; when a reduce-only order conflicts with others (here when
they already cover the position); the HTTP status beside each code; and whether a liquidation's fee
is in its trade. The example of userTrades has a negative commission, but one paid is positive here.
"""

from .account import Refusal
from .binance_account import CONDITIONAL, DONE, ERRORS, LIFETIMES, BinanceAccount, lateness
from .contract import Order, Trigger
from .face import DAY, text

CLIENT_ID = r"[.A-Z:/a-z0-9_-]{1,36}"
ALGO_STATES = {None: "NEW", "canceled": "CANCELED", "expired": "EXPIRED", "failed": "REJECTED"}


class Binance(BinanceAccount):
    ERRORS = ERRORS
    UNSURE = (
        (-1000, "Unknown error, please check your request or try again later.", 503),
        (-1001, "Internal error; unable to process your request. Please try again."),
        (-1006, "An unexpected response was received. Execution status unknown."),
        (-1007, "Timeout waiting for response from backend server. Send status unknown.", 408),
    )
    ORDER_PATHS = ("/fapi/v1/order", "/fapi/v1/algoOrder")
    CLIENT_ID = ("newClientOrderId", "clientAlgoId")

    def __init__(self, account):
        super().__init__(account)
        self.limit = 2400
        self.routes = {  # With the weight of each.
            "GET /fapi/v1/time": (lambda given: {"serverTime": self.time()}, False, 1),
            "GET /fapi/v1/exchangeInfo": (self.exchange_info, False, 1),
            "GET /fapi/v1/klines": (self.klines, False, 5),
            "GET /fapi/v1/depth": (self.depth, False, 2),
            "GET /fapi/v1/ticker/bookTicker": (self.each(self.book_ticker), False, 2),
            "GET /fapi/v1/ticker/24hr": (self.each(self.day_ticker), False, 1),
            "GET /fapi/v1/premiumIndex": (self.each(self.premium_index), False, 1),
            "GET /fapi/v1/fundingRate": (self.funding_rates, False, 1),
            "GET /sapi/v1/capital/config/getall": (lambda given: [], True, 0),
            "GET /fapi/v2/account": (self.balances, True, 5),
            "GET /fapi/v3/account": (self.balances, True, 5),
            "GET /fapi/v3/balance": (lambda given: [self.asset()], True, 5),
            "GET /fapi/v2/positionRisk": (self.positions, True, 5),
            "GET /fapi/v3/positionRisk": (self.positions, True, 5),
            "GET /fapi/v1/leverageBracket": (self.brackets, True, 1),
            "GET /fapi/v1/symbolConfig": (self.symbol_config, True, 5),
            "GET /fapi/v1/accountConfig": (self.account_config, True, 5),
            "GET /fapi/v1/commissionRate": (self.fee_rates, True, 20),
            "GET /fapi/v1/positionSide/dual": (self.position_mode, True, 30),
            "POST /fapi/v1/positionSide/dual": (self.set_position_mode, True, 1),
            "POST /fapi/v1/marginType": (self.set_margin_mode, True, 1),
            "POST /fapi/v1/leverage": (self.set_leverage, True, 1),
            "POST /fapi/v1/order": (self.create, True, 0),
            "GET /fapi/v1/order": (self.query, True, 1),
            "DELETE /fapi/v1/order": (self.cancel, True, 1),
            "GET /fapi/v1/openOrders": (self.open_orders, True, 1),
            "GET /fapi/v1/allOrders": (self.all_orders, True, 5),
            "DELETE /fapi/v1/allOpenOrders": (self.cancel_all, True, 1),
            "POST /fapi/v1/algoOrder": (self.create_algo, True, 0),
            "GET /fapi/v1/algoOrder": (self.query, True, 1),
            "DELETE /fapi/v1/algoOrder": (self.cancel, True, 1),
            "GET /fapi/v1/openAlgoOrders": (self.open_orders, True, 1),
            "GET /fapi/v1/allAlgoOrders": (self.all_orders, True, 5),
            "DELETE /fapi/v1/algoOpenOrders": (self.cancel_all, True, 1),
            "GET /fapi/v1/forceOrders": (self.force_orders, True, 20),
            "GET /fapi/v1/userTrades": (self.trades, True, 5),
            "GET /fapi/v1/income": (self.income, True, 30),
        }

    def read_order(self, given, id_name, has_limit):
        if given.get("positionSide", "BOTH") != "BOTH":
            raise Refusal("position_mode")
        contract, side = (
            self.contract(given["symbol"]),
            given.choice("side", {"BUY": 1, "SELL": -1}),
        )
        order = Order(contract, given.get(id_name, ""), side, given.number("quantity"))
        order.reduce_only = given.flag("reduceOnly")
        if has_limit:
            order.limit = given.number("price")
            order.lifetime = given.choice(
                "timeInForce", LIFETIMES, "GTC" if self.on_algos() else None
            )
        elif "price" in given or ("timeInForce" in given and not self.on_algos()):
            raise Refusal("parameter", "price or timeInForce was sent when not required")
        return order

    def create(self, given):
        if given["type"] in CONDITIONAL:
            raise Refusal("algo")
        has_limit = given.choice("type", ["MARKET", "LIMIT"]) == "LIMIT"
        order = self.read_order(given, "newClientOrderId", has_limit)
        self.admit(order, CLIENT_ID, self.of_this_service(self.account.working))
        covered = sum(it.left for it in self.resting_exits(order.contract))
        if order.reduce_only and has_limit and covered >= abs(order.contract.position):
            raise Refusal("reduce_only")
        if order.lifetime == "post_only" and self.account.crosses(order):
            raise Refusal("post_only")
        shown = self.order(self.account.place(order))
        del shown["time"]
        if given.get("newOrderRespType") == "RESULT":
            return shown
        return shown | {"status": "NEW", "executedQty": "0", "cumQuote": "0", "avgPrice": "0.00"}

    def create_algo(self, given):
        given.choice("algoType", ["CONDITIONAL"])
        kind = given.choice("type", CONDITIONAL)
        order = self.read_order(given, "clientAlgoId", not kind.endswith("MARKET"))
        rises = (order.side > 0) == kind.startswith("STOP")
        order.triggers = [Trigger(given.number("triggerPrice"), rises, order.limit, kind)]
        order.limit = None
        self.admit(order, CLIENT_ID, self.of_this_service(self.account.working))
        return self.algo(self.account.place(order))

    def on_algos(self):
        return "algo" in self.request.path.lower()

    def of_this_service(self, orders):
        """Ordinary orders and algo orders know nothing of each other."""
        return [it for it in orders if bool(it.triggers) == self.on_algos()]

    def remembers(self, order):
        is_old = order.ending and order.created < self.account.milliseconds() - 90 * DAY
        return not is_old and not self.ended_unfilled(order, order.created + 3 * DAY)

    def client_id_of(self, order):
        if order.kind == "adl":
            return "adl_autoclose"
        prefix = "autoclose-" if order.kind == "liquidation" else "web_"
        return order.client_id or f"{prefix}{order.id}"

    def named(self, given, orders, otherwise):
        orders = self.of_this_service(orders)
        if self.on_algos():
            return self.one(orders, given.get("algoId"), given.get("clientAlgoId"), otherwise)
        orders = self.listed(orders, given["symbol"])
        return self.one(orders, given.get("orderId"), given.get("origClientOrderId"), otherwise)

    def show(self, order):
        return self.algo(order) if order.triggers else self.order(order)

    def query(self, given):
        return self.show(self.named(given, self.known_orders(), "no_order"))

    def cancel(self, given):
        order = self.named(given, self.account.working, "not_open")
        self.account.end(order, "canceled", "user")
        if not order.triggers:
            return self.order(order)
        ids = {"algoId": order.id, "clientAlgoId": self.client_id_of(order)}
        return ids | {"code": "200", "msg": "success"}

    def cancel_all(self, given):
        for order in self.of_this_service(self.listed(self.account.working, given["symbol"])):
            self.account.end(order, "canceled", "user")
        return DONE

    def open_orders(self, given):
        orders = self.listed(self.of_this_service(self.known_orders()), given.get("symbol"))
        return [self.show(it) for it in orders if not it.ending]

    def onward(self, given, rows, id_name):
        """From an id on, or within a window of seven days."""
        first, last = given.whole("startTime"), given.whole("endTime")
        if id_name in given:
            rows = [
                it for it in self.listed(rows, given["symbol"]) if it.id >= given.whole(id_name)
            ]
        else:
            rows = self.listed(rows, given["symbol"], self.span(first, last, 7))
        return self.cut(rows, given, 500, id_name in given or first is not None)

    def all_orders(self, given):
        orders = self.of_this_service(self.known_orders())
        orders = self.onward(given, orders, "algoId" if self.on_algos() else "orderId")
        return list(map(self.show, orders))

    def force_orders(self, given):
        span = self.span(given.whole("startTime"), given.whole("endTime"), 7)
        orders = self.listed(self.account.orders, given.get("symbol"), span)
        kinds = {"LIQUIDATION": ["liquidation"], "ADL": ["adl"], "": ["liquidation", "adl"]}
        orders = [it for it in orders if it.kind in given.choice("autoCloseType", kinds, "")]
        return list(map(self.order, orders[-given.limit(50, 100) :]))

    def terms(self, order):
        return {
            "symbol": self.symbol(order.contract),
            "side": "BUY" if order.side > 0 else "SELL",
            "positionSide": "BOTH",
            "timeInForce": next(word for word, it in LIFETIMES.items() if it == order.lifetime),
            "reduceOnly": order.reduce_only,
            "closePosition": False,
            "workingType": "CONTRACT_PRICE",
            "updateTime": order.updated,
        }

    def order(self, order):
        working = "PARTIALLY_FILLED" if order.fills else "NEW"
        return self.terms(order) | {
            "orderId": order.id,
            "clientOrderId": self.client_id_of(order),
            "status": order.ending.upper() if order.ending else working,
            "type": "LIMIT" if order.limit else "MARKET",
            "origType": "LIMIT" if order.limit else "MARKET",
            "price": text(order.limit),
            "stopPrice": "0",
            "avgPrice": text(order.average),
            "origQty": text(order.quantity),
            "executedQty": text(order.filled),
            "cumQuote": text(order.total("value")),
            "time": order.created,
        }

    def algo(self, order):
        trigger, child = order.triggers[0], order.child
        done = "FINISHED" if child and child.ending else "TRIGGERED"
        return self.terms(order) | {
            "algoId": order.id,
            "clientAlgoId": self.client_id_of(order),
            "algoType": "CONDITIONAL",
            "orderType": trigger.kind,
            "quantity": text(order.quantity),
            "algoStatus": ALGO_STATES.get(order.ending, done),
            "actualOrderId": str(child.id) if child else "",
            "actualPrice": text(child and child.average),
            "triggerPrice": text(trigger.price),
            "price": text(trigger.limit),
            "createTime": order.created,
            "triggerTime": child.created if child else 0,
        }

    def trades(self, given):
        if "fromId" in given and given.keys() & {"startTime", "endTime"}:
            raise Refusal("parameter", "fromId was sent with a time")
        fills = [it for it in self.statement() if it.order]
        fills = [it for it in fills if given.whole("orderId") in (None, it.order.id)]
        return list(map(self.trade, self.onward(given, fills, "fromId")))

    def trade(self, fill):
        return {
            "id": fill.id,
            "orderId": fill.order.id,
            "symbol": self.symbol(fill.contract),
            "side": "BUY" if fill.order.side > 0 else "SELL",
            "buyer": fill.order.side > 0,
            "positionSide": "BOTH",
            "maker": fill.is_maker,
            "price": text(fill.price),
            "qty": text(fill.quantity),
            "quoteQty": text(fill.value),
            "commission": text(fill.fee),
            "commissionAsset": "USDT",
            "realizedPnl": text(fill.profit),
            "time": fill.created,
        }

    def income(self, given):
        now = self.account.milliseconds()
        usual = now - (90 if "endTime" in given else 7) * DAY
        first, last = given.whole("startTime", usual), given.whole("endTime", now)
        rows = []
        for entry in self.listed(self.statement(), given.get("symbol")):
            stamp = lateness(entry.created) if entry.is_funding else entry.created
            cost = "COMMISSION" if entry.order else "FUNDING_FEE"
            cost = "INSURANCE_CLEAR" if entry.is_penalty else cost
            facts = {"symbol": self.symbol(entry.contract), "asset": "USDT", "time": stamp}
            facts |= {"tranId": entry.id, "tradeId": str(entry.id) if entry.order else ""}
            for kind, amount in ("REALIZED_PNL", entry.profit), (cost, -entry.fee):
                is_listed = max(first, now - 90 * DAY) <= stamp <= last
                if amount and is_listed and given.get("incomeType") in (None, kind):
                    rows.append(facts | {"incomeType": kind, "info": kind, "income": text(amount)})
        limit = min(given.limit(100, 1000), self.page)
        return rows[(given.whole("page", 1) - 1) * limit :][:limit]
