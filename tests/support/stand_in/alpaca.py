"""Alpaca's trading and data APIs, for the stock AAPL or the pair BTC/USD."""

import json
import uuid
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

from .market import CENT, Order
from .venue import KEY, SECRET, Answer, Venue, text

TIMEFRAMES = {60: "1Min", 3600: "1Hour", 86400: "1Day"}
PAGE = 700  # A short page is not the last.


def error(code, message):
    return {"code": code, "message": message}


def stamp(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


class Alpaca(Venue):
    def __init__(self, market, crypto):
        super().__init__(market)
        self.seconds_a_miss = 101
        self.limit = 200
        self.fills_on_cancel = False  # A cancellation comes just too late.
        self.crypto = crypto
        self.symbol = "BTC/USD" if crypto else "AAPL"
        self.kind = "crypto" if crypto else "us_equity"
        market.fee = Decimal("0.0025" if crypto else 0)
        market.lot = Decimal("1e-9" if crypto else 1)
        data = "/v1beta3/crypto/us" if crypto else "/v2/stocks"
        self.routes = {
            "GET /v2/clock": self.clock,
            "GET /v2/account": self.account,
            "GET /v2/positions": self.positions,
            f"GET /v2/assets/{self.symbol}": self.asset,
            "POST /v2/orders": self.place,
            "GET /v2/orders:by_client_order_id": self.by_client_id,
            f"GET {data}/bars": self.bars,
            f"GET {data}/{'latest/orderbooks' if crypto else 'quotes/latest'}": self.quote,
        }

    def client_id(self, request):
        return json.loads(request.body).get("client_order_id")

    def headers(self):
        reset = int(self.market.now() // 60 + 1) * 60
        return {"X-RateLimit-Remaining": max(self.limit - self.used, 0), "X-RateLimit-Reset": reset}

    def throttled(self, status, seconds):
        reset = {"X-RateLimit-Reset": int(self.market.now()) + seconds}
        return Answer(status, error(42910000, "rate limit exceeded"), reset)

    def duplicate(self):
        return Answer(422, error(40010001, "client_order_id must be unique"))

    def unsure(self):
        return Answer(504, error(50410000, "request timed out"))

    def answer(self, request):
        keys = [request.headers.get(f"apca-api-{name}") for name in ("key-id", "secret-key")]
        if keys != [KEY, SECRET] and not request.path.startswith("/v1beta3/crypto"):
            raise Answer(401, {"message": f"{keys} is not authorized"})
        if self.count(1) > self.limit:
            self.violations.append("over the rate limit")
            raise self.throttled(429, int(60 - self.market.now() % 60))
        # An order is accepted first, and trades while some later request is on its way.
        if self.market.random.random() >= self.market.partial:
            self.market.fill_market_orders()
        if request.name in self.routes:
            return self.routes[request.name](request)
        if request.path.startswith("/v2/orders/"):
            return self.by_id(request)
        raise Answer(404, error(40410000, "not found"))

    def clock(self, request):
        now = datetime.fromtimestamp(self.market.now(), timezone(timedelta(hours=-4))).isoformat()
        return {"timestamp": now, "is_open": True, "next_open": now, "next_close": now}

    def account(self, request):
        free = self.market.cash - self.market.locked()[0]
        return {
            "id": str(uuid.UUID(int=0)),
            "account_number": "PA0",
            "status": "ACTIVE",
            "cash": text(self.market.cash),
            "buying_power": text(free * 2),
            "non_marginable_buying_power": text(free),
            "trading_blocked": False,
        }

    def positions(self, request):
        market = self.market
        position = {
            "asset_id": str(uuid.UUID(int=0)),
            "symbol": self.symbol.replace("/", ""),
            "exchange": "CRYPTO" if self.crypto else "NASDAQ",
            "asset_class": self.kind,
            "qty": text(market.holding),
            "qty_available": text(market.holding - market.locked()[1]),
            "side": "long" if market.holding > 0 else "short",
            "avg_entry_price": text(market.price),
            "cost_basis": text(market.holding * market.price),
        }
        return [position | {"symbol": "OTHER", "qty": "7"}] + [position] * bool(market.holding)

    def asset(self, request):
        asset = {"id": str(uuid.UUID(int=0)), "class": self.kind, "symbol": self.symbol}
        asset |= {"exchange": "CRYPTO" if self.crypto else "NASDAQ", "status": "active"}
        asset |= {"tradable": True, "fractionable": True}
        asset |= dict.fromkeys(["marginable", "shortable", "easy_to_borrow"], not self.crypto)
        grid = {"min_order_size": "0.01", "min_trade_increment": "0.000000001"}
        return asset | (grid | {"price_increment": "0.01"} if self.crypto else {})

    def quote(self, request):
        bid, ask = (float(self.market.touch(buys)) for buys in (False, True))
        now = stamp(self.market.now())
        if self.crypto:
            book = {"t": now, "b": [{"p": bid, "s": 1000}], "a": [{"p": ask, "s": 1000}]}
            return {"orderbooks": {self.symbol: book}}
        return {"quotes": {self.symbol: {"t": now, "bp": bid, "bs": 9, "ap": ask, "as": 9}}}

    def bars(self, request):
        given = request.parameters
        if given["timeframe"] != TIMEFRAMES[self.market.period]:
            raise Answer(400, {"message": "invalid timeframe"})
        if "start" not in given:
            self.source_asks_time()
            return {"bars": {}, "next_page_token": None}
        # The free plan has the feed sip 15 minutes late, and with no `end` does not say so.
        end = datetime.fromisoformat(given["end"]).timestamp() if "end" in given else 0
        if given.get("feed") == "sip" and end > self.market.now() - 900:
            raise Answer(403, {"message": "subscription does not permit querying recent SIP data"})
        start = datetime.fromisoformat(given["start"]).timestamp()
        start = int(given.get("page_token", "").removeprefix("at+=") or start)
        bars, more = self.serve_bars(start, min(int(given.get("limit", 1000)), PAGE))
        shown = [
            {"t": stamp(start), "n": 1, "vw": 1} | dict(zip("ohlcv", map(float, rest), strict=True))
            for start, *rest in bars
        ]
        return {
            "bars": {self.symbol: shown} if shown and given["symbols"] == self.symbol else {},
            "next_page_token": f"at+={bars[-1][0] + 1}" if more else None,
        }

    def require(self, holds, message):
        if not holds:
            raise self.violation(422, error(42210000, message))

    def price(self, given, name):
        self.require(name in given, f"{name} is required")
        price = Decimal(str(given[name]))
        self.require(price > 0 and not price % CENT, f"invalid {name}: sub-penny increment")
        return price

    def place(self, request):
        market, given = self.market, json.loads(request.body)
        kind, lifetime = given["type"], given["time_in_force"]
        quantity = Decimal(str(given["qty"]))
        client_id = given.get("client_order_id") or f"made-{len(market.orders)}"
        if any(order.client_id == client_id for order in market.orders):
            raise self.violation(422, error(40010001, "client_order_id must be unique"))
        self.require(given["symbol"] == self.symbol, "asset not found")
        self.require(quantity > 0 and not quantity % Decimal("1e-9"), "invalid qty")
        is_pair = given.get("order_class") == "oco"
        if self.crypto:
            self.require(kind in ("market", "limit") and not is_pair, "invalid crypto order type")
            self.require(lifetime in ("gtc", "ioc"), "invalid crypto time_in_force")
            self.require(quantity >= Decimal("0.01"), "qty is below the minimum")
        else:
            self.require(lifetime in ("day", "gtc", "ioc", "cls"), "invalid time_in_force")
            plain = (kind, lifetime) == ("market", "day")
            self.require(plain or not quantity % 1, "fractional orders must be market and day")
        order = Order(client_id, {"buy": True, "sell": False}[given["side"]], quantity)
        order.kind, order.lifetime = kind, lifetime
        legs = [order]
        if is_pair:
            self.require(kind == "limit" and lifetime in ("day", "gtc"), "invalid oco order")
            order.limit = self.price(given["take_profit"], "limit_price")
            legs.append(Order(f"leg-{len(market.orders)}", order.buys, quantity, lifetime=lifetime))
            legs[1].kind, legs[1].stop = "stop", self.price(given["stop_loss"], "stop_price")
        elif kind == "limit":
            order.limit = self.price(given, "limit_price")
        elif kind == "stop":
            order.stop = self.price(given, "stop_price")
        if legs[-1].stop and legs[-1].stop > market.price - CENT:
            raise Answer(422, error(42210000, "stop price must be below the market price"))
        if any(leg.kind in self.refuse for leg in legs):
            raise Answer(403, error(40310000, "potential wash trade detected"))
        if not market.can_afford(order):
            raise self.violation(403, error(40310000, "insufficient balance"))
        market.add(*legs)
        shown = self.shown(order, nested=True) | {"status": "accepted"}
        if order.limit:
            market.take(order)
        return shown

    def shown(self, order, nested=False):
        now = stamp(self.market.now())
        average = (order.value / order.filled).quantize(Decimal("1e-9")) if order.trades else None
        has_legs = nested and order.pair == order.id
        return {
            "id": str(uuid.UUID(int=order.id)),
            "client_order_id": order.client_id,
            **dict.fromkeys(["created_at", "updated_at", "submitted_at"], now),
            "symbol": self.symbol,
            "asset_class": self.kind,
            "qty": text(order.quantity),
            "filled_qty": text(order.filled),
            "filled_avg_price": average and text(average),
            "order_class": "oco" if order.pair else "",
            "type": order.kind,
            "side": "buy" if order.buys else "sell",
            "time_in_force": order.lifetime,
            "status": order.ending or ("partially_filled" if order.trades else "new"),
            "extended_hours": False,
            "legs": [self.shown(self.market.orders[order.id])] if has_legs else None,
        }

    def by_client_id(self, request):
        if order := self.find("client_id", request.parameters["client_order_id"]):
            return self.shown(order)
        raise Answer(404, error(40410000, "order not found"))

    def by_id(self, request):
        order = self.market.orders[uuid.UUID(request.path.rsplit("/", 1)[1]).int - 1]
        if request.method == "GET":
            return self.shown(order, request.parameters.get("nested", "").lower() == "true")
        if self.fills_on_cancel and not order.ending:
            self.market.fill(order, self.market.touch(order.buys))
        if order.ending or "cancel" in self.refuse:
            raise Answer(422, error(42210000, "order is not cancelable"))
        self.market.cancel(order)
        raise Answer(204, "")
