"""Binance's spot REST API, for three pairs."""

import base64
import hashlib
import hmac
import json
import re
import subprocess
import tempfile
from decimal import Decimal

from .market import CENT, Order
from .venue import KEY, SECRET, Answer, Venue, text

SYMBOLS = ["BTCUSDT", "ETHUSDT", "SOLUSDT"]
INTERVALS = {60: "1m", 3600: "1h", 86400: "1d"}
LEAST_VALUE = 5
ICEBERG_PARTS = 10
MOST_STOPS = 5  # Of one symbol.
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
        self.public_key = ""  # A PEM file, for an account whose key is Ed25519 or RSA.
        self.status = "TRADING"  # Or HALT, BREAK or CANCEL_ONLY.
        self.most_value = Decimal(9_000_000)
        self.band = ["0.2", "5"]  # The limits that it takes, as multiples of the average price.
        market.name_symbols(*SYMBOLS)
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

    def state(self):
        return {"listings": self.listings()}

    def listing(self, request):
        return self.market.listings[request.parameters["symbol"]]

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
        if request.parameters.get("symbol", SYMBOLS[0]) not in SYMBOLS:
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
        if not self.is_signature(given.get("signature", ""), signed.encode()):
            raise self.violation(400, error(-1022, "Signature for this request is not valid."))
        age = self.market.now() * 1000 - int(given["timestamp"])
        if not -1000 < age <= min(float(given.get("recvWindow", 5000)), 60000):
            raise Answer(400, error(-1021, "Timestamp is outside of the recvWindow."))

    def is_signature(self, signature, signed):
        if not self.public_key:
            return signature == hmac.new(SECRET.encode(), signed, hashlib.sha256).hexdigest()
        with tempfile.NamedTemporaryFile() as message, tempfile.NamedTemporaryFile() as proof:
            for file, content in ((message, signed), (proof, base64.b64decode(signature))):
                file.write(content)
                file.flush()
            words = ["openssl", "pkeyutl", "-verify", "-rawin", "-pubin", "-inkey", self.public_key]
            words += ["-in", message.name, "-sigfile", proof.name]
            return subprocess.run(words, capture_output=True).returncode == 0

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
            "MAX_NUM_ALGO_ORDERS": {"maxNumAlgoOrders": MOST_STOPS},
            "NOTIONAL": {"minNotional": f"{LEAST_VALUE}.00000000", "applyMinToMarket": True},
        }
        filters["NOTIONAL"] |= {"maxNotional": text(self.most_value), "applyMaxToMarket": False}
        filters["PERCENT_PRICE_BY_SIDE"] = {"avgPriceMins": 5} | {
            f"{side}Multiplier{way}": multiple
            for side in ("bid", "ask")
            for way, multiple in zip(("Down", "Up"), self.band, strict=True)
        }
        pair = {"status": self.status, "quoteAsset": "USDT"}
        pair |= {"orderTypes": list(TYPE_NEEDS), "icebergAllowed": True, "ocoAllowed": True}
        pair["filters"] = [{"filterType": name} | rest for name, rest in filters.items()]
        given = request.parameters
        names = json.loads(given["symbols"]) if "symbols" in given else SYMBOLS
        names = [given["symbol"]] if "symbol" in given else names
        if not set(names) <= set(SYMBOLS):
            raise Answer(400, error(-1121, "Invalid symbol."))
        pairs = [{"symbol": name, "baseAsset": name[:3]} | pair for name in sorted(names)]
        limit = {"rateLimitType": "REQUEST_WEIGHT", "interval": "MINUTE", "intervalNum": 1}
        return {"timezone": "UTC", "rateLimits": [limit | {"limit": self.limit}], "symbols": pairs}

    def klines(self, request):
        given, period = request.parameters, self.market.period
        if given["interval"] != INTERVALS[period]:
            raise Answer(400, error(-1120, "Invalid interval."))
        limit = min(int(given.get("limit", 500)), 1000)
        bars, _ = self.serve_bars(int(given["startTime"]) / 1000, limit, self.listing(request))
        return [
            [start * 1000, *map(str, rest), (start + period) * 1000 - 1, "0", 1, "0", "0", "0"]
            for start, *rest in bars
        ]

    def depth(self, request):
        bid, ask = ([[text(self.listing(request).touch(buys)), "1000.0"]] for buys in (False, True))
        return {"lastUpdateId": 1, "bids": bid, "asks": ask}

    def account(self, request):
        market = self.market
        totals = {"USDT": (market.cash, market.locked_cash())}
        totals |= {it[:3]: (market.listings[it].holding, market.locked(it)) for it in SYMBOLS}
        balances = [
            {"asset": asset, "free": text(total - locked), "locked": text(locked)}
            for asset, (total, locked) in totals.items()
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
        order.kind, order.symbol = given["type"], given["symbol"]
        price = market.listings[order.symbol].price
        if self.status != "TRADING":
            raise Answer(400, error(-2010, "Market is closed."))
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
        value = (order.display or quantity) * (order.limit or order.stop or price)
        if value < LEAST_VALUE:
            # Only a limit's value can be known beforehand.
            refusal = self.violation if order.kind == "LIMIT" else Answer
            raise refusal(400, error(-1013, "Filter failure: NOTIONAL"))
        if order.kind != "MARKET" and quantity * (order.limit or order.stop) > self.most_value:
            raise self.violation(400, error(-1013, "Filter failure: NOTIONAL"))
        lowest, highest = (Decimal(it) * price for it in self.band)
        if order.limit and not lowest <= order.limit <= highest:
            raise Answer(400, error(-1013, "Filter failure: PERCENT_PRICE_BY_SIDE"))
        stops = [it for it in market.working_in(order.symbol) if it.kind == "STOP_LOSS"]
        if order.stop and len(stops) >= MOST_STOPS:
            raise Answer(400, error(-2010, "Filter failure: MAX_NUM_ALGO_ORDERS"))
        if order.stop and order.stop >= price:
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
                {name: given[name] for name in ("symbol", "side", "quantity")}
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
        return {"symbol": order.symbol, "orderId": order.id, "clientOrderId": order.client_id}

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
        assets = {"asset": order.symbol[:3], "cash": "USDT", "other": "BNB"}
        return [
            {"symbol": order.symbol, "id": number, "orderId": order.id, "isBuyer": order.buys}
            | {"price": text(price), "qty": text(quantity), "quoteQty": text(quantity * price)}
            | {"commission": text(fee), "commissionAsset": assets[asset]}
            for number, quantity, price, fee, asset in order.trades
            if number >= int(request.parameters.get("fromId", 0))
        ]
