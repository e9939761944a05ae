"""Bybit's v5 REST API, for a unified account's linear contracts.

It follows bybit-exchange/docs, under docs/v5: guide, error, enum, rate-limit, market/{time,
instrument, kline, tickers, orderbook, history-fund-rate}, order/{create-order, cancel-order,
cancel-all, open-order, order-list, execution}, position/{position, leverage, position-mode} and
account/{wallet-balance, account-info, set-margin-mode, transaction-log, fee-rate}.

Not confirmed there: that a reduce-only order is cut to the position; that a conditional one needs a
position, and is deactivated when that closes; the sign of `execFee` for funding (paid is positive);
the messages under 10001; that an amount off its grid is refused, and not rounded; and which bars a
start alone gives. Older texts list cancelled orders for a week, and here it is a day.
Left out: TP/SL attached to an order or a position.
"""

from ..venue import KEY, Answer
from .account import Refusal
from .contract import Order, Trigger
from .face import DAY, Face, signature_of, text

INTERVALS = {str(it): it * 60 for it in (1, 3, 5, 15, 30, 60, 120, 240, 360, 720)} | {"D": 86400}
LIFETIMES = {"GTC": "gtc", "IOC": "ioc", "FOK": "fok", "PostOnly": "post_only"}
MARGIN_MODES = {"REGULAR_MARGIN": "cross", "ISOLATED_MARGIN": "isolated"}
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
ERRORS = {
    "path": (10017, "Route not found.", 404),
    "key": (10003, "API key is invalid."),
    "signature": (10004, "Error sign, please check your signature generation algorithm."),
    "time": (10002, "The request time exceeds the time window range."),
    "rate": (10006, "Too many visits!"),
    "parameter": (10001, "Request parameter error:"),
    "window": (10001, "The time range between startTime and endTime cannot exceed 7 days."),
    "symbol": (10001, "params error: symbol invalid"),
    "client_id": (10001, "orderLinkId is invalid"),
    "lot": (10001, "Qty invalid"),
    "tick": (10001, "Price invalid"),
    "most": (10001, "The number of contracts exceeds maximum limit allowed"),
    "leverage": (10001, "leverage invalid"),
    "position_mode": (10001, "position idx not match position mode"),
    "no_order": (110001, "order not exists or too late to cancel"),
    "band": (110003, "Order price exceeds the allowable range."),
    "margin": (110007, "ab not enough for new order"),
    "too_many_stops": (110009, "The number of stop orders exceeds the maximum allowable limit"),
    "reduce_only": (110017, "Reduce-only rule not satisfied"),
    "has_position": (110024, "You have an existing position, so the mode cannot be switched."),
    "same_mode": (110025, "Position mode is not modified"),
    "has_orders": (110028, "You have existing open orders, so the mode cannot be switched."),
    "same_leverage": (110043, "leverage not modified"),
    "duplicate": (110072, "OrderLinkedID is duplicate"),
    "has_risen": (110092, "expect Rising, but trigger_price <= current"),
    "has_fallen": (110093, "expect Falling, but trigger_price >= current"),
    "least_value": (110094, "Order does not meet minimum order value"),
}


def side_of(signed):
    return "Buy" if signed > 0 else "Sell" if signed < 0 else ""


class Bybit(Face):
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

    def reply(self, result, code=0, message="OK"):
        envelope = {"retCode": code, "retMsg": message, "result": result, "retExtInfo": {}}
        return envelope | {"time": self.account.milliseconds()}

    def error(self, code, message, status=200):
        return Answer(status, self.reply({}, code, message))

    def throttled(self, status, seconds):
        answer = super().throttled(status, seconds)
        reset = self.account.milliseconds() + int(seconds * 1000)
        answer.headers |= {"X-Bapi-Limit-Status": 0, "X-Bapi-Limit-Reset-Timestamp": reset}
        return answer

    def check_signature(self, request):
        headers = request.headers
        if headers.get("x-bapi-api-key") != KEY:
            raise Refusal("key")
        stamp, window = headers.get("x-bapi-timestamp", "0"), headers.get("x-bapi-recv-window", "")
        payload = request.query if request.method == "GET" else request.body
        if headers.get("x-bapi-sign") != signature_of(stamp + KEY + window + payload):
            raise Refusal("signature")
        self.check_age(int(stamp), int(window or 5000), 1000)

    def linear(self, given):
        given.choice("category", ["linear"])
        return self.contract(given["symbol"])

    def paged(self, given, rows, show, usual, most):
        """Newest first. The cursor is not empty on the last page that has rows."""
        cursor = int(given.get("cursor") or 10**12)
        rows = [it for it in reversed(rows) if it.id < cursor]
        rows = rows[: min(given.limit(usual, most), self.page)]
        cursor = str(rows[-1].id) if rows else ""
        return {"category": "linear", "list": list(map(show, rows)), "nextPageCursor": cursor}

    def server_time(self, given):
        now = self.time()
        return {"timeSecond": str(now // 1000), "timeNano": str(now * 1_000_000)}

    def instruments(self, given):
        contracts = self.contracts(given.get("symbol"))
        is_listed = given["category"] == "linear" and given.get("status", "Trading") == "Trading"
        rows = [self.instrument(it) for it in contracts if is_listed]
        return {"category": given["category"], "list": rows, "nextPageCursor": ""}

    def instrument(self, contract):
        lot, tick, most = text(contract.lot), text(contract.tick), text(contract.most)
        return {
            "symbol": self.symbol(contract),
            "contractType": "LinearPerpetual",
            "status": "Trading",
            "baseCoin": contract.coin,
            "quoteCoin": "USDT",
            "settleCoin": "USDT",
            "launchTime": "1585526400000",
            "deliveryTime": "0",
            "fundingInterval": contract.funding_hours * 60,
            "leverageFilter": {"minLeverage": "1", "maxLeverage": text(contract.most_leverage)},
            "priceFilter": {"minPrice": tick, "maxPrice": "199999.8", "tickSize": tick},
            "lotSizeFilter": {"minOrderQty": lot, "qtyStep": lot, "maxOrderQty": most}
            | {"maxMktOrderQty": most, "minNotionalValue": text(contract.least_value)},
        }

    def kline(self, given):
        """With a start alone, the bars that follow it. Otherwise the newest."""
        first, last = given.whole("start", 0), given.whole("end", 10**14)
        newest = "end" in given or "start" not in given
        period, limit = given.choice("interval", INTERVALS), given.limit(200, 1000)
        bars = self.candles(self.linear(given), period, first, last, limit, newest)
        rows = [[str(it[0] * 1000), *map(text, it[1:]), text(it[4] * it[5])] for it in bars]
        return {"category": "linear", "symbol": given["symbol"], "list": rows[::-1]}

    def tickers(self, given):
        given.choice("category", ["linear"])
        rows = [
            {"symbol": self.symbol(it), "fundingRate": text(it.funding_rate)}
            | dict.fromkeys(["lastPrice", "markPrice", "indexPrice"], text(it.mark))
            | {"bid1Price": text(it.touch(-1)), "ask1Price": text(it.touch(1))}
            | {"bid1Size": "1000", "ask1Size": "1000"}
            for it in self.contracts(given.get("symbol"))
        ]
        return {"category": "linear", "list": rows}

    def order_book(self, given):
        contract = self.linear(given)
        bids, asks = ([[text(contract.touch(side)), "1000"]] for side in (-1, 1))
        return {"s": given["symbol"], "b": bids, "a": asks, "ts": self.account.milliseconds()}

    def funding_rates(self, given):
        if "startTime" in given and "endTime" not in given:
            raise Refusal("parameter", "endTime")
        first, last = given.whole("startTime", 0), given.whole("endTime", 10**14)
        rows = [
            {"symbol": given["symbol"], "fundingRate": text(rate), "fundingRateTimestamp": str(due)}
            for due, rate, _ in reversed(self.linear(given).rates)
            if first <= due <= last
        ]
        return {"category": "linear", "list": rows[: min(given.limit(200, 200), self.page)]}

    def account_info(self, given):
        mode = self.contracts()[0].margin_mode
        word = next(word for word, meaning in MARGIN_MODES.items() if meaning == mode)
        return {"unifiedMarginStatus": 5, "marginMode": word, "isMasterTrader": False}

    def balance(self, given):
        given.choice("accountType", ["UNIFIED"])
        account = self.account
        coin = {
            "coin": "USDT",
            "equity": text(account.equity()),
            "walletBalance": text(account.wallet),
            "unrealisedPnl": text(account.total("open_profit")),
            "totalPositionIM": text(account.total("margin")),
            "totalOrderIM": text(account.order_margin()),
            "availableToWithdraw": "",
        } | dict.fromkeys(["locked", "bonus", "borrowAmount", "accruedInterest"], "0")
        is_cross = self.contracts()[0].margin_mode == "cross"
        totals = {"totalEquity": coin["equity"], "totalWalletBalance": coin["walletBalance"]}
        totals["totalAvailableBalance"] = text(account.available()) if is_cross else ""
        return {"list": [{"accountType": "UNIFIED", "coin": [coin]} | totals]}

    def fee_rates(self, given):
        rates = {"takerFeeRate": text(self.account.taker_fee)}
        rates["makerFeeRate"] = text(self.account.maker_fee)
        contracts = self.contracts(given.get("symbol"))
        return {"list": [{"symbol": self.symbol(it)} | rates for it in contracts]}

    def set_margin_mode(self, given):
        for contract in self.contracts():
            contract.margin_mode = given.choice("setMarginMode", MARGIN_MODES)
        return {"reasons": []}

    def set_leverage(self, given):
        contract, leverage = self.linear(given), given.number("buyLeverage")
        if leverage != given.number("sellLeverage"):
            raise Refusal("parameter", "sellLeverage")
        if leverage == contract.leverage:
            raise Refusal("same_leverage")
        contract.leverage = self.checked_leverage(contract, leverage)
        return {}

    def set_position_mode(self, given):
        hedged = given.choice("mode", {0: False, 3: True})
        if hedged == self.account.hedged:
            raise Refusal("same_mode")
        if self.is_busy(*self.contracts()):
            raise Refusal("has_orders" if self.account.working else "has_position")
        self.account.hedged = hedged
        return {}

    def check_scope(self, given):
        given.choice("category", ["linear"])
        if not given.keys() & {"symbol", "settleCoin", "baseCoin", "orderId", "orderLinkId"}:
            raise Refusal("parameter", "symbol or settleCoin")

    def positions(self, given):
        self.check_scope(given)
        rows = [
            self.position(contract, index)
            for contract in self.contracts(given.get("symbol"))
            for index in ([1, 2] if self.account.hedged else [0])
            if contract.position or "symbol" in given
        ]
        return {"category": "linear", "list": rows, "nextPageCursor": ""}

    def position(self, contract, index):
        held = {
            "positionValue": abs(contract.cost),
            "unrealisedPnl": contract.open_profit,
            "positionIM": contract.margin,
            "positionMM": self.account.maintenance_of(contract),
            "liqPrice": self.account.liquidation_price(contract) or None,
        }
        return {name: text(it, "") if contract.position else "" for name, it in held.items()} | {
            "positionIdx": index,
            "symbol": self.symbol(contract),
            "side": side_of(contract.position),
            "size": text(abs(contract.position)),
            "avgPrice": text(contract.entry),
            "leverage": text(contract.leverage),
            "markPrice": text(contract.mark),
            "tradeMode": 0,  # Whatever the account's margin mode is.
            "positionStatus": "Normal",
            "bustPrice": "",
            "createdTime": "1676538056258",
            "updatedTime": str(self.account.milliseconds()),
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
            "createType": "CreateByTakeOver_PassThrough" if order.kind else creator,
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
