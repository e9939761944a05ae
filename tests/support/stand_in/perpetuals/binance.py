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

import re

from ..venue import KEY, Answer
from .account import Refusal
from .contract import Order, Trigger
from .face import DAY, Face, signature_of, text

INTERVALS = {f"{it}m": it * 60 for it in (1, 3, 5, 15, 30)} | {"1d": 86400}
INTERVALS |= {f"{it}h": it * 3600 for it in (1, 2, 4, 6, 8, 12)}
LIFETIMES = {"GTC": "gtc", "IOC": "ioc", "FOK": "fok", "GTX": "post_only"}
CONDITIONAL = ["STOP", "STOP_MARKET", "TAKE_PROFIT", "TAKE_PROFIT_MARKET"]
CLIENT_ID = r"[.A-Z:/a-z0-9_-]{1,36}"
ALGO_STATES = {None: "NEW", "canceled": "CANCELED", "expired": "EXPIRED", "failed": "REJECTED"}
ERRORS = {
    "path": (-5000, "Path is invalid:", 404),
    "rate": (-1003, "Too many requests; current limit is 2400 requests per minute.", 429),
    "time": (-1021, "Timestamp for this request is outside of the recvWindow."),
    "signature": (-1022, "Signature for this request is not valid."),
    "parameter": (-1102, "A mandatory parameter was not sent, was empty/null, or malformed:"),
    "lot": (-1111, "Precision is over the maximum defined for this asset."),
    "symbol": (-1121, "Invalid symbol."),
    "not_open": (-2011, "Unknown order sent."),
    "no_order": (-2013, "Order does not exist."),
    "key": (-2015, "Invalid API-key, IP, or permissions for action.", 401),
    "margin": (-2019, "Margin is insufficient."),
    "has_risen": (-2021, "Order would immediately trigger."),
    "has_fallen": (-2021, "Order would immediately trigger."),
    "reduce_only": (-2022, "ReduceOnly Order is rejected."),
    "most": (-4005, "Quantity greater than max quantity."),
    "tick": (-4014, "Price not increased by tick size."),
    "client_id": (-4015, "Client order id is not valid."),
    "band": (-4016, "Price is higher than mark price multiplier cap."),
    "leverage": (-4028, "Leverage is not valid"),
    "same_margin": (-4046, "No need to change margin type."),
    "margin_orders": (-4047, "Margin type cannot be changed if there exists open orders."),
    "margin_position": (-4048, "Margin type cannot be changed if there exists position."),
    "same_mode": (-4059, "No need to change position side."),
    "position_mode": (-4061, "Order's position side does not match user's setting."),
    "has_orders": (-4067, "Position side cannot be changed if there exists open orders."),
    "has_position": (-4068, "Position side cannot be changed if there exists position."),
    "duplicate": (-4116, "ClientOrderId is duplicated."),
    "algo": (-4120, "Order type not supported for this endpoint. Use the Algo Order API."),
    "less_leverage": (-4161, "Leverage reduction is not supported in Isolated Margin Mode."),
    "least_value": (-4164, "Order's notional must be no smaller than 5 (unless reduce only)."),
    "window": (-4165, "Maximum time interval is 7 days"),
    "post_only": (-5022, "The Post Only order could not be executed as maker, and is rejected."),
}
WEIGHTS_FOR_ALL = {"openOrders": 40, "openAlgoOrders": 40, "ticker/24hr": 40, "forceOrders": 50}
DONE = {"code": 200, "msg": "success"}


def lateness(milliseconds):
    """Funding is stamped a little after its hour."""
    return milliseconds + milliseconds // 3_600_000 % 17


class Binance(Face):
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

    def reply(self, result):
        return result

    def error(self, code, message, status=400):
        return Answer(status, {"code": code, "msg": message})

    def headers(self):
        return {"X-MBX-USED-WEIGHT-1M": self.used}

    def spend(self, request, weight):
        if "symbol" not in request.parameters:
            weight = WEIGHTS_FOR_ALL.get(request.path.removeprefix("/fapi/v1/"), weight)
        if self.count(weight) > self.limit:
            raise Refusal("rate")

    def throttled(self, status, seconds):
        return Answer(status, self.error(*ERRORS["rate"]).body, {"Retry-After": seconds})

    def check_signature(self, request):
        given = self.given(request)
        if request.headers.get("x-mbx-apikey") != KEY:
            raise Refusal("key")
        signed = re.sub(r"&signature=[^&]*$", "", request.query + request.body)
        if given["signature"].lower() != signature_of(signed):
            raise Refusal("signature")
        self.check_age(given.number("timestamp"), given.limit(5000, 60_000, "recvWindow"), 1000)

    def each(self, show):
        def route(given):
            now = self.account.milliseconds()
            contracts = self.contracts(given.get("symbol"))
            rows = [{"symbol": self.symbol(it), "time": now} | show(it) for it in contracts]
            return rows[0] if "symbol" in given else rows

        return route

    def exchange_info(self, given):
        limit = {"rateLimitType": "REQUEST_WEIGHT", "interval": "MINUTE", "intervalNum": 1}
        symbols = list(map(self.instrument, self.contracts()))
        return {
            "timezone": "UTC",
            "rateLimits": [limit | {"limit": self.limit}],
            "symbols": symbols,
        }

    def instrument(self, contract):
        lot, tick = text(contract.lot), text(contract.tick)
        sizes = {"minQty": lot, "maxQty": text(contract.most), "stepSize": lot}
        band = {"multiplierUp": text(1 + contract.band), "multiplierDown": text(1 - contract.band)}
        filters = {
            "PRICE_FILTER": {"minPrice": tick, "maxPrice": "1000000", "tickSize": tick},
            "LOT_SIZE": sizes,
            "MARKET_LOT_SIZE": sizes,
            "MIN_NOTIONAL": {"notional": text(contract.least_value)},
            "PERCENT_PRICE": band,
        }
        return {
            "symbol": self.symbol(contract),
            "pair": self.symbol(contract),
            "contractType": "PERPETUAL",
            "deliveryDate": 4133404800000,
            "onboardDate": 1569398400000,
            "status": "TRADING",
            "baseAsset": contract.coin,
            "quoteAsset": "USDT",
            "marginAsset": "USDT",
            "pricePrecision": 6,  # Neither is the step.
            "quantityPrecision": 4,
            "filters": [{"filterType": name} | rest for name, rest in filters.items()],
            "orderTypes": ["LIMIT", "MARKET", *CONDITIONAL],
            "timeInForce": list(LIFETIMES),
        }

    def klines(self, given):
        contract, period = self.contract(given["symbol"]), given.choice("interval", INTERVALS)
        first, last = given.whole("startTime", 0), given.whole("endTime", 10**14)
        limit, newest = given.limit(500, 1500), "startTime" not in given
        return [
            [start * 1000, *map(text, rest), (start + period) * 1000 - 1, "0", 1, "0", "0", "0"]
            for start, *rest in self.candles(contract, period, first, last, limit, newest)
        ]

    def depth(self, given):
        if given.whole("limit", 500) not in (5, 10, 20, 50, 100, 500, 1000):
            raise Refusal("parameter", "limit")
        contract, now = self.contract(given["symbol"]), self.account.milliseconds()
        bids, asks = ([[text(contract.touch(side)), "1000"]] for side in (-1, 1))
        return {"lastUpdateId": now, "E": now, "T": now, "bids": bids, "asks": asks}

    def book_ticker(self, contract):
        prices = {"bidPrice": text(contract.touch(-1)), "askPrice": text(contract.touch(1))}
        return prices | {"bidQty": "1000", "askQty": "1000"}

    def day_ticker(self, contract):
        """It has no bid or ask."""
        return {"lastPrice": text(contract.mark), "closeTime": self.account.milliseconds()}

    def premium_index(self, contract):
        prices = dict.fromkeys(["markPrice", "indexPrice"], text(contract.mark))
        return prices | {"lastFundingRate": text(contract.funding_rate)}

    def cut(self, rows, given, usual, from_start):
        limit = min(given.limit(usual, 1000), self.page)
        return rows[:limit] if from_start else rows[-limit:]

    def funding_rates(self, given):
        first, last = given.whole("startTime", 0), given.whole("endTime", 10**14)
        rows = [
            {"symbol": given["symbol"], "fundingRate": text(rate), "markPrice": text(price)}
            | {"fundingTime": lateness(due)}
            for due, rate, price in self.contract(given["symbol"]).rates
            if first <= lateness(due) <= last
        ]
        return self.cut(rows, given, 100 if "startTime" in given else 200, "startTime" in given)

    def asset(self):
        account = self.account
        amounts = {
            "balance": account.wallet,
            "walletBalance": account.wallet,
            "crossWalletBalance": account.wallet,
            "unrealizedProfit": account.total("open_profit"),
            "crossUnPnl": account.total("open_profit"),
            "marginBalance": account.equity(),
            "initialMargin": account.total("margin") + account.order_margin(),
            "availableBalance": account.available(),
        }
        facts = {"asset": "USDT", "updateTime": account.milliseconds()}
        return facts | {name: text(amount) for name, amount in amounts.items()}

    def balances(self, given):
        asset = self.asset()
        return {
            "totalWalletBalance": asset["walletBalance"],
            "totalMarginBalance": asset["marginBalance"],
            "availableBalance": asset["availableBalance"],
            "assets": [asset],
            "positions": self.positions(given),
        }

    def positions(self, given):
        """Version 3 has only symbols in use, and neither leverage nor margin type."""
        is_old, rows = "/v2/" in self.request.path, []
        for contract in self.contracts(given.get("symbol")):
            settings = {"leverage": text(contract.leverage), "marginType": contract.margin_mode}
            for side in ["LONG", "SHORT"] if self.account.hedged else ["BOTH"]:
                if is_old or self.is_busy(contract):
                    row = self.position(contract) | {"positionSide": side}
                    rows.append(row | settings if is_old else row)
        return rows

    def position(self, contract):
        isolated = contract.margin if contract.margin_mode == "isolated" else 0
        amounts = {
            "positionAmt": contract.position,
            "entryPrice": contract.entry,
            "markPrice": contract.mark,
            "unRealizedProfit": contract.open_profit,
            "liquidationPrice": self.account.liquidation_price(contract),
            "notional": contract.position * contract.mark,
            "isolatedWallet": isolated,
            "isolatedMargin": isolated and isolated + contract.open_profit,
            "initialMargin": contract.margin,
            "maintMargin": self.account.maintenance_of(contract),
        }
        facts = {"symbol": self.symbol(contract), "marginAsset": "USDT"}
        facts["updateTime"] = self.account.milliseconds()
        return facts | {name: text(amount) for name, amount in amounts.items()}

    def brackets(self, given):
        tier = {"bracket": 1, "notionalFloor": 0, "notionalCap": 10**9, "cum": 0}
        tier["maintMarginRatio"] = float(self.account.maintenance)
        return [
            {
                "symbol": self.symbol(it),
                "brackets": [tier | {"initialLeverage": int(it.most_leverage)}],
            }
            for it in self.contracts(given.get("symbol"))
        ]

    def symbol_config(self, given):
        return [
            {"symbol": self.symbol(it), "leverage": int(it.leverage), "isAutoAddMargin": "false"}
            | {"marginType": "CROSSED" if it.margin_mode == "cross" else "ISOLATED"}
            for it in self.contracts(given.get("symbol"))
        ]

    def account_config(self, given):
        return {"canTrade": True, "multiAssetsMargin": False} | self.position_mode(given)

    def fee_rates(self, given):
        rates = {"makerCommissionRate": text(self.account.maker_fee), "symbol": given["symbol"]}
        return rates | {"takerCommissionRate": text(self.account.taker_fee)}

    def position_mode(self, given):
        return {"dualSidePosition": self.account.hedged}

    def set_position_mode(self, given):
        hedged = given.choice("dualSidePosition", {"true": True, "false": False})
        if hedged == self.account.hedged:
            raise Refusal("same_mode")
        if self.is_busy(*self.contracts()):
            raise Refusal("has_orders" if self.account.working else "has_position")
        self.account.hedged = hedged
        return DONE

    def set_margin_mode(self, given):
        contract = self.contract(given["symbol"])
        mode = given.choice("marginType", {"CROSSED": "cross", "ISOLATED": "isolated"})
        if mode == contract.margin_mode:
            raise Refusal("same_margin")
        if self.is_busy(contract):
            raise Refusal("margin_position" if contract.position else "margin_orders")
        contract.margin_mode = mode
        return DONE

    def set_leverage(self, given):
        contract, leverage = self.contract(given["symbol"]), given.number("leverage")
        if not given["leverage"].isdigit():
            raise Refusal("parameter", "leverage")
        if (
            contract.position
            and contract.margin_mode == "isolated"
            and leverage < contract.leverage
        ):
            raise Refusal("less_leverage")
        contract.leverage = self.checked_leverage(contract, leverage)
        return {"symbol": given["symbol"], "leverage": int(leverage), "maxNotionalValue": "1000000"}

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
        orders = [it for it in orders if it.kind == "liquidation"]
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
            stamp = entry.created if entry.order else lateness(entry.created)
            cost = "COMMISSION" if entry.order else "FUNDING_FEE"
            facts = {"symbol": self.symbol(entry.contract), "asset": "USDT", "time": stamp}
            facts |= {"tranId": entry.id, "tradeId": str(entry.id) if entry.order else ""}
            for kind, amount in ("REALIZED_PNL", entry.profit), (cost, -entry.fee):
                is_listed = max(first, now - 90 * DAY) <= stamp <= last
                if amount and is_listed and given.get("incomeType") in (None, kind):
                    rows.append(facts | {"incomeType": kind, "info": kind, "income": text(amount)})
        limit = min(given.limit(100, 1000), self.page)
        return rows[(given.whole("page", 1) - 1) * limit :][:limit]
