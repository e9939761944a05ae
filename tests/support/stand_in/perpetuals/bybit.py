"""Bybit's v5 REST API, for a unified account's linear contracts.

It follows bybit-exchange/docs, under docs/v5: guide, error, enum, rate-limit, market/{time,
instrument, kline, tickers, orderbook, history-fund-rate}, order/{create-order, cancel-order,
cancel-all, open-order, order-list, execution}, position/{position, leverage, position-mode} and
account/{wallet-balance, account-info, set-margin-mode, transaction-log, fee-rate}.

Not confirmed there: that a reduce-only order is cut to the position; that a conditional one needs a
position, and is deactivated when that closes; the sign of `execFee` for funding (paid is positive);
the messages under 10001; that an amount off its grid is refused, and not rounded; and which bars a
start alone gives. Older texts list cancelled orders for a week, and here it is a day.
Left out: TP/SL attached to an order or a position. It has no `penalty`, since it takes a position
over at the bankruptcy price.
"""

from .account import Refusal
from .bybit_account import ERRORS, BybitAccount, side_of
from .contract import Order, Trigger
from .face import DAY, text

LIFETIMES = {"GTC": "gtc", "IOC": "ioc", "FOK": "fok", "PostOnly": "post_only"}
FORCED = {"liquidation": "CreateByTakeOver_PassThrough", "adl": "CreateByAdl_PassThrough"}
CANCEL_TYPES = {
    "user": "CancelByUser",
    "reduce_only": "CancelByReduceOnly",
    "liquidation": "CancelAllBeforeLiq",
}
REJECT_REASONS = {
    "post_only": "EC_PostOnlyWillTakeLiquidity",
    "unfilled": "EC_NoImmediateQtyToFill",
    "user": "EC_PerCancelRequest",
}


class Bybit(BybitAccount):
    ERRORS = ERRORS
    UNSURE = ((10000, "Server Timeout"), (10016, "Server error."))
    ORDER_PATHS = ("/v5/order/create",)
    CLIENT_ID = ("orderLinkId",)

    def __init__(self, account):
        super().__init__(account)
        account.triggers_in_place = True
        self.recent = 500  # Ended orders that /order/realtime shows: none after Bybit's restart.
        self.routes = {  # With how many requests a second each takes.
            "GET /v5/market/time": (self.server_time, False, 120),
            "GET /v5/market/instruments-info": (self.instruments, False, 120),
            "GET /v5/market/kline": (self.kline, False, 120),
            "GET /v5/market/tickers": (self.tickers, False, 120),
            "GET /v5/market/orderbook": (self.order_book, False, 120),
            "GET /v5/market/funding/history": (self.funding_rates, False, 120),
            "GET /v5/asset/coin/query-info": (lambda given: {"rows": []}, True, 5),
            "GET /v5/user/query-api": (lambda given: {"unified": 0, "uta": 1}, True, 10),
            "GET /v5/account/info": (self.account_info, True, 50),
            "GET /v5/account/wallet-balance": (self.balance, True, 50),
            "GET /v5/account/fee-rate": (self.fee_rates, True, 10),
            "GET /v5/account/transaction-log": (self.transactions, True, 25),
            "POST /v5/account/set-margin-mode": (self.set_margin_mode, True, 5),
            "GET /v5/position/list": (self.positions, True, 50),
            "POST /v5/position/set-leverage": (self.set_leverage, True, 10),
            "POST /v5/position/switch-mode": (self.set_position_mode, True, 10),
            "POST /v5/order/create": (self.create, True, 10),
            "POST /v5/order/cancel": (self.cancel, True, 10),
            "POST /v5/order/cancel-all": (self.cancel_all, True, 10),
            "GET /v5/order/realtime": (self.realtime, True, 50),
            "GET /v5/order/history": (self.history, True, 50),
            "GET /v5/execution/list": (self.executions, True, 50),
        }

    def create(self, given):
        contract = self.linear(given)
        if given.keys() & {"takeProfit", "stopLoss"}:
            raise Refusal("parameter", "the stand-in has no attached TP/SL")
        if given.whole("positionIdx", 0):
            raise Refusal("position_mode")
        side, quantity = given.choice("side", {"Buy": 1, "Sell": -1}), given.number("qty")
        order = Order(contract, given.get("orderLinkId", ""), side, quantity, lifetime="ioc")
        if given.choice("orderType", ["Market", "Limit"]) == "Limit":
            order.limit = given.number("price")
            order.lifetime = given.choice("timeInForce", LIFETIMES, "GTC")
        order.reduce_only = order.tied = given.flag("reduceOnly") or given.flag("closeOnTrigger")
        if price := given.number("triggerPrice", needed=False):
            rises = given.choice("triggerDirection", {1: True, 2: False, "1": True, "2": False})
            order.triggers, order.limit = [Trigger(price, rises, order.limit)], None
            if sum(it.waits for it in self.account.orders_in(contract)) >= 10:
                raise Refusal("too_many_stops")
        self.admit(order, r"[\w-]{1,36}", self.account.orders)
        return self.ids(self.account.place(order))

    def order_id(self, order):
        return f"fd4300ae-7847-404e-b947-{order.id:012}"

    def ids(self, order):
        return {"orderId": self.order_id(order), "orderLinkId": order.client_id}

    def cancel(self, given):
        working = self.account.orders_in(self.linear(given))
        order = self.one(working, given.get("orderId"), given.get("orderLinkId"))
        self.account.end(order, "canceled", "user")
        return self.ids(order)

    def cancel_all(self, given):
        self.check_scope(given)
        orders = self.filtered(given, self.account.working)
        for order in orders:
            self.account.end(order, "canceled", "user")
        return {"list": list(map(self.ids, orders)), "success": "1"}

    def filtered(self, given, orders):
        kinds = {"Order": [False], "StopOrder": [True], "": [False, True]}
        wanted = given.choice("orderFilter", kinds, "")
        orders = self.listed(orders, given.get("symbol"))
        orders = [it for it in orders if bool(it.triggers) in wanted]
        return self.matching(orders, given.get("orderId"), given.get("orderLinkId"))

    def realtime(self, given):
        self.check_scope(given)
        orders = self.known_orders()
        ended = [it for it in orders if it.ending][::-1][: self.recent][::-1]
        working = [it for it in orders if not it.ending]
        if given.get("orderId") or given.get("orderLinkId"):
            orders = ended + working
        else:
            orders = ended if given.whole("openOnly", 0) else working
        return self.paged(given, self.filtered(given, orders), self.order, 20, 50)

    def window(self, given):
        return self.span(given.whole("startTime"), given.whole("endTime"), 7)

    def history(self, given):
        given.choice("category", ["linear"])
        orders = [it for it in self.known_orders() if it.ending]
        orders = [it for it in orders if not self.ended_unfilled(it, it.updated + DAY)]
        if status := given.get("orderStatus"):
            orders = [it for it in orders if self.status(it) == status]
        orders = self.filtered(given, self.listed(orders, span=self.window(given)))
        return self.paged(given, orders, self.order, 20, 50)

    def status(self, order):
        if not order.ending:
            return "Untriggered" if order.waits else "PartiallyFilled" if order.fills else "New"
        if order.ending == "filled":
            return "Filled"
        return "Deactivated" if order.waits else "Cancelled"

    def origin(self, order):
        creator = "CreateByStopOrder" if order.triggers else "CreateByUser"
        limit = order.triggers[0].limit if order.triggers else order.limit
        return self.ids(order) | {
            "symbol": self.symbol(order.contract),
            "side": side_of(order.side),
            "orderType": "Limit" if limit else "Market",
            "stopOrderType": "Stop" if order.triggers else "",
            "createType": FORCED.get(order.kind, creator),
        }

    def order(self, order):
        trigger = order.triggers[0] if order.triggers else None
        return self.origin(order) | {
            "price": text(trigger.limit if trigger else order.limit),
            "qty": text(order.quantity),
            "positionIdx": 0,
            "orderStatus": self.status(order),
            "cancelType": CANCEL_TYPES.get(order.why, "UNKNOWN"),
            "rejectReason": REJECT_REASONS.get(order.why, "EC_NoError"),
            "avgPrice": text(order.average, ""),
            "leavesQty": text(0 if order.ending else order.left),
            "cumExecQty": text(order.filled),
            "cumExecValue": text(order.total("value")),
            "cumExecFee": text(order.total("fee")),
            "cumFeeDetail": {"USDT": text(order.total("fee"))} if order.fills else {},
            "timeInForce": next(word for word, it in LIFETIMES.items() if it == order.lifetime),
            "triggerPrice": text(trigger and trigger.price, ""),
            "triggerDirection": (1 if trigger.rises else 2) if trigger else 0,
            "triggerBy": "LastPrice" if trigger else "",
            "reduceOnly": order.reduce_only,
            "createdTime": str(order.created),
            "updatedTime": str(order.updated),
        }

    def executions(self, given):
        given.choice("category", ["linear"])
        if given.get("orderId") or given.get("orderLinkId"):
            orders = self.matching(
                self.account.orders, given.get("orderId"), given.get("orderLinkId")
            )
            rows = [it for it in self.statement() if it.order in orders]
        else:
            rows = self.listed(self.statement(), given.get("symbol"), self.window(given))
            if kind := given.get("execType"):
                rows = [it for it in rows if self.execution_type(it) == kind]
        return self.paged(given, rows, self.execution, 50, 100)

    def execution_type(self, entry):
        if entry.is_adl:
            return "AdlTrade"
        return "BustTrade" if entry.is_liquidation else "Trade" if entry.order else "Funding"

    def source(self, entry):
        if entry.order:
            return self.origin(entry.order)
        ids = {"orderId": f"{entry.created // 1000}-8-{entry.id}", "orderLinkId": ""}
        facts = {"symbol": self.symbol(entry.contract), "side": side_of(entry.position)}
        return ids | facts | {"orderType": "UNKNOWN", "stopOrderType": "UNKNOWN"}

    def execution(self, entry):
        return self.source(entry) | {
            "execId": f"e0cbe81d-0f18-5866-9415-{entry.id:012}",
            "execType": self.execution_type(entry),
            "execPrice": text(entry.price),
            "execQty": text(entry.quantity),
            "execValue": text(entry.value),
            "execFee": text(entry.fee),
            "execTime": str(entry.created),
            "feeRate": text(entry.rate),
            "feeCurrency": "",
            "isMaker": entry.is_maker,
            "closedSize": text(entry.closed),
            "seq": entry.id,
        }

    def transaction_type(self, entry):
        if entry.is_adl:
            return "ADL"
        return "LIQUIDATION" if entry.is_liquidation else "TRADE" if entry.order else "SETTLEMENT"

    def transactions(self, given):
        rows = self.listed(self.statement(), span=self.window(given))
        rows = [it for it in rows if given.get("type") in (None, self.transaction_type(it))]
        rows = [it for it in rows if given.get("baseCoin") in (None, it.contract.coin)]
        return self.paged(given, rows, self.transaction, 20, 50)

    def transaction(self, entry):
        source = self.source(entry)
        return {name: source[name] for name in ("symbol", "side", "orderId", "orderLinkId")} | {
            "id": f"592324_{source['symbol']}_{entry.id}",
            "category": "linear",
            "currency": "USDT",
            "type": self.transaction_type(entry),
            "transactionTime": str(entry.created),
            "qty": text(entry.quantity),
            "size": text(entry.position),
            "tradePrice": text(entry.price),
            "funding": "" if entry.order else text(-entry.fee),
            "fee": text(entry.fee if entry.order else 0),
            "feeRate": text(entry.rate),
            "cashFlow": text(entry.profit),
            "change": text(entry.profit - entry.fee),
            "cashBalance": text(entry.wallet),
        }
