"""Binance's spot REST API, for the pair BTCUSDT."""

import hashlib
import hmac
import re
from decimal import Decimal

from .market import CENT, Order
from .venue import KEY, SECRET, Answer, Venue, text

SYMBOL = "BTCUSDT"
INTERVALS = {60: "1m", 3600: "1h", 86400: "1d"}
LEAST_VALUE = 5
ICEBERG_PARTS = 10
TYPE_NEEDS = {
    "MARKET": set(),
    "LIMIT": {"price", "timeInForce"},
    "LIMIT_MAKER": {"price"},
    "STOP_LOSS": {"stopPrice"},
}


def error(code, message):
    return {"code": code, "msg": message}


class Binance(Venue):
    def __init__(self, market):
        super().__init__(market)
        self.seconds_a_miss = 6
        self.limit = 6000
        self.archives = False  # Orders that have not traded ended over 90 days ago.
        self.routes = {  # Each with its weight, and whether it is signed.
            "GET /api/v3/time": (self.time, 1, False),
            "GET /api/v3/exchangeInfo": (self.exchange_info, 20, False),
            "GET /api/v3/klines": (self.klines, 2, False),
            "GET /api/v3/depth": (self.depth, 5, False),
            "GET /api/v3/account": (self.account, 20, True),
            "GET /api/v3/order": (self.query, 4, True),
            "GET /api/v3/myTrades": (self.trades, 5, True),
            "POST /api/v3/order": (self.place, 1, True),
            "POST /api/v3/orderList/oco": (self.place_pair, 1, True),
            "DELETE /api/v3/order": (self.cancel, 1, True),
        }

    def client_id(self, request):
        given = request.parameters
        return given.get("newClientOrderId") or given.get("listClientOrderId")

    def headers(self):
        return {"X-MBX-USED-WEIGHT-1M": self.used}

    def throttled(self, status, seconds):
        return Answer(status, error(-1003, "Too much request weight."), {"Retry-After": seconds})

    def duplicate(self):
        return Answer(400, error(-2010, "Duplicate order sent."))

    def unsure(self):
        return Answer(400, error(-1007, "Send status unknown; execution status unknown."))

    def answer(self, request):
        if request.name not in self.routes:
            raise self.violation(404, f"no such endpoint: {request.name}")
        route, weight, signed = self.routes[request.name]
        if self.count(weight) > self.limit:
            self.violations.append("over the weight limit")
            raise self.throttled(429, int(60 - self.market.now() % 60))
        if signed:
            self.check_signature(request)
        if request.parameters.get("symbol", SYMBOL) != SYMBOL:
            raise Answer(400, error(-1121, "Invalid symbol."))
        try:
            return route(request)
        except KeyError as missing:
            raise self.violation(400, error(-1102, f"Parameter {missing} was not sent.")) from None

    def check_signature(self, request):
        given = request.parameters
        if (key := request.headers.get("x-mbx-apikey")) != KEY:
            raise Answer(401, error(-2015, f"Invalid API-key {key}, IP, or permissions."))
        signed = re.sub(r"&signature=[^&]*", "", request.query + request.body)
        wanted = hmac.new(SECRET.encode(), signed.encode(), hashlib.sha256).hexdigest()
        if given.get("signature") != wanted:
            raise self.violation(400, error(-1022, "Signature for this request is not valid."))
        age = self.market.now() * 1000 - int(given["timestamp"])
        if not -1000 < age <= min(float(given.get("recvWindow", 5000)), 60000):
            raise Answer(400, error(-1021, "Timestamp is outside of the recvWindow."))

    def time(self, request):
        if request.feed:
            self.source_asks_time()
        return {"serverTime": int(self.market.now() * 1000)}

    def exchange_info(self, request):
        lot = text(self.market.lot)
        filters = {
            "PRICE_FILTER": {"minPrice": "0.01", "maxPrice": "1000000.0", "tickSize": "0.01000000"},
            "LOT_SIZE": {"minQty": lot, "maxQty": "9000.00000000", "stepSize": lot},
            "MARKET_LOT_SIZE": {"minQty": "0.0", "maxQty": "500.0", "stepSize": "0.00000000"},
            "ICEBERG_PARTS": {"limit": ICEBERG_PARTS},
            "NOTIONAL": {"minNotional": f"{LEAST_VALUE}.00000000", "applyMinToMarket": True},
        }
        pair = {"symbol": SYMBOL, "status": "TRADING", "baseAsset": "BTC", "quoteAsset": "USDT"}
        pair |= {"orderTypes": list(TYPE_NEEDS), "icebergAllowed": True, "ocoAllowed": True}
        pair["filters"] = [{"filterType": name} | rest for name, rest in filters.items()]
        limit = {"rateLimitType": "REQUEST_WEIGHT", "interval": "MINUTE", "intervalNum": 1}
        return {"timezone": "UTC", "rateLimits": [limit | {"limit": self.limit}], "symbols": [pair]}

    def klines(self, request):
        given, period = request.parameters, self.market.period
        if given["interval"] != INTERVALS[period]:
            raise Answer(400, error(-1120, "Invalid interval."))
        limit = min(int(given.get("limit", 500)), 1000)
        bars, _ = self.serve_bars(int(given["startTime"]) / 1000, limit)
        return [
            [start * 1000, *map(str, rest), (start + period) * 1000 - 1, "0", 1, "0", "0", "0"]
            for start, *rest in bars
        ]

    def depth(self, request):
        bid, ask = ([[text(self.market.touch(buys)), "1000.0"]] for buys in (False, True))
        return {"lastUpdateId": 1, "bids": bid, "asks": ask}

    def account(self, request):
        totals = {"USDT": self.market.cash, "BTC": self.market.holding}
        balances = [
            {"asset": asset, "free": text(total - locked), "locked": text(locked)}
            for (asset, total), locked in zip(totals.items(), self.market.locked(), strict=True)
            if total or request.parameters.get("omitZeroBalances") != "true"
        ]
        return {"canTrade": True, "accountType": "SPOT", "balances": balances}

    def on_grid(self, given, step, name):
        if not re.fullmatch(r"\d{1,20}(\.\d{1,20})?", given):
            raise self.violation(400, error(-1100, f"Illegal characters found in '{given}'."))
        if Decimal(given) % step or not Decimal(given):
            raise self.violation(400, error(-1013, f"Filter failure: {name}"))
        return Decimal(given)

    def read_order(self, given):
        market = self.market
        if TYPE_NEEDS.get(given["type"]) != given.keys() & {"price", "stopPrice", "timeInForce"}:
            raise self.violation(400, error(-1106, "A parameter is missing or not required."))
        client_id = given.get("newClientOrderId") or f"made-{len(market.orders)}"
        if not re.fullmatch(r"[\w-]{1,36}", client_id):
            raise self.violation(400, error(-1100, "Illegal characters in the client order id."))
        if any(order.client_id == client_id for order in market.working):
            raise self.violation(400, error(-2010, "Duplicate order sent."))
        quantity = self.on_grid(given["quantity"], market.lot, "LOT_SIZE")
        order = Order(client_id, {"BUY": True, "SELL": False}[given["side"]], quantity)
        order.kind = given["type"]
        if "price" in given:
            order.limit = self.on_grid(given["price"], CENT, "PRICE_FILTER")
        if "stopPrice" in given:
            order.stop = self.on_grid(given["stopPrice"], CENT, "PRICE_FILTER")
        if order.kind == "MARKET" or given.get("timeInForce") == "IOC":
            order.lifetime = "ioc"
        if "icebergQty" in given:
            order.display = self.on_grid(given["icebergQty"], market.lot, "LOT_SIZE")
            if given.get("timeInForce") != "GTC" or quantity > order.display * ICEBERG_PARTS:
                raise self.violation(400, error(-1013, "Filter failure: ICEBERG_PARTS"))
        value = (order.display or quantity) * (order.limit or order.stop or market.price)
        if value < LEAST_VALUE:
            # Only a limit's value can be known beforehand.
            refusal = self.violation if order.kind == "LIMIT" else Answer
            raise refusal(400, error(-1013, "Filter failure: NOTIONAL"))
        if order.stop and order.stop >= market.price:
            raise Answer(400, error(-2010, "Stop price would trigger immediately."))
        if order.kind == "LIMIT_MAKER" and market.crosses(order):
            raise Answer(400, error(-2010, "Order would immediately match and take."))
        if order.kind in self.refuse:
            raise Answer(400, error(-2010, "This action is disabled on this account."))
        if not market.can_afford(order):
            raise self.violation(400, error(-2010, "Account has insufficient balance."))
        return order

    def place(self, request):
        order = self.read_order(request.parameters)
        self.market.add(order)
        self.market.take(order)
        if request.parameters.get("newOrderRespType") == "ACK":
            return self.brief(order) | {"transactTime": int(self.market.now() * 1000)}
        return self.shown(order)

    def place_pair(self, request):
        given = request.parameters
        names = {"Type": "type", "Price": "price", "StopPrice": "stopPrice"}
        names["ClientOrderId"] = "newClientOrderId"
        legs = [
            self.read_order(
                {"side": given["side"], "quantity": given["quantity"]}
                | {plain: given[leg + name] for name, plain in names.items() if leg + name in given}
            )
            for leg in ("above", "below")
        ]
        self.market.add(*legs)
        return {
            "orderListId": legs[0].pair,
            "contingencyType": "OCO",
            "listClientOrderId": given.get("listClientOrderId", "made"),
            "orders": [self.brief(leg) for leg in legs],
        }

    def brief(self, order):
        return {"symbol": SYMBOL, "orderId": order.id, "clientOrderId": order.client_id}

    def shown(self, order):
        return self.brief(order) | {
            "orderListId": order.pair or -1,
            "price": text(order.limit or Decimal(0)),
            "origQty": text(order.quantity),
            "executedQty": text(order.filled),
            "cummulativeQuoteQty": text(order.value),
            "status": (order.ending or ("partially_filled" if order.trades else "new")).upper(),
            "type": order.kind,
            "side": "BUY" if order.buys else "SELL",
        }

    def named(self, given):
        if "orderId" in given:
            return self.find("id", int(given["orderId"]))
        return self.find("client_id", given["origClientOrderId"])

    def query(self, request):
        if order := self.named(request.parameters):
            if self.archives and not order.trades:
                self.market.cancel(order)
                raise Answer(400, error(-2026, "Order was canceled or expired, and archived."))
            return self.shown(order)
        raise Answer(400, error(-2013, "Order does not exist."))

    def cancel(self, request):
        order = self.named(request.parameters)
        if not order or order.ending:
            raise Answer(400, error(-2011, "Unknown order sent."))
        self.market.cancel(order)
        original, order.client_id = order.client_id, f"cancel-{order.id}"
        return self.shown(order) | {"origClientOrderId": original}

    def trades(self, request):
        order = self.market.orders[int(request.parameters["orderId"]) - 1]
        assets = {"asset": "BTC", "cash": "USDT", "other": "BNB"}
        return [
            {"symbol": SYMBOL, "id": number, "orderId": order.id, "isBuyer": order.buys}
            | {"price": text(price), "qty": text(quantity), "quoteQty": text(quantity * price)}
            | {"commission": text(fee), "commissionAsset": assets[asset]}
            for number, quantity, price, fee, asset in order.trades
            if number >= int(request.parameters.get("fromId", 0))
        ]
