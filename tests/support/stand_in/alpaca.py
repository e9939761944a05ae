"""Alpaca's trading and data APIs, for three stocks or three crypto pairs."""

import json
import uuid
from datetime import UTC, datetime
from decimal import Decimal

from . import hours
from .alpaca_rules import Rules, error
from .market import CENT, Order
from .venue import KEY, SECRET, Answer, Venue, text

STOCKS, PAIRS = ["AAPL", "MSFT", "NVDA"], ["BTC/USD", "ETH/USD", "SOL/USD"]
TIMEFRAMES = {60: "1Min", 1800: "30Min", 3600: "1Hour", 86400: "1Day"}


def stamp(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def identifier(number):
    return str(uuid.UUID(int=number))


def without(fields, reply):
    if not fields or not isinstance(reply, dict):
        return reply
    return {name: without(fields, it) for name, it in reply.items() if name not in fields}


class Alpaca(Venue, Rules):
    def __init__(self, market, crypto):
        Venue.__init__(self, market)
        Rules.__init__(self)
        self.seconds_a_miss = 101
        self.limit = 200
        self.page = 700  # A short page is not the last.
        self.fills_on_cancel = False  # A cancellation comes just too late.
        self.fill_delay = 0  # How many requests come before a market order trades.
        self.requests_to_fill = 0
        self.cancel_seconds = 0  # How long one takes while the market is open.
        self.night_status = ""  # done_for_day or calculated, for orders of the last session.
        self.night_quote = ["0.9", "1.2"]  # What IEX was left with, as multiples of the price.
        self.splits = []
        self.dividends = []  # As the data host lists them.
        self.activities = []
        self.hidden = []  # Fields that no reply has.
        self.crypto = crypto
        self.kind = "crypto" if crypto else "us_equity"
        market.name_symbols(*(PAIRS if crypto else STOCKS))
        market.fee = Decimal("0.0025" if crypto else 0)
        market.lot = Decimal("1e-9" if crypto else 1)
        data = "/v1beta3/crypto/us" if crypto else "/v2/stocks"
        self.routes = {
            "GET /v2/clock": self.clock,
            "GET /v2/account": self.account,
            "GET /v2/account/activities": self.list_activities,
            "GET /v2/positions": self.positions,
            "POST /v2/orders": self.place,
            "GET /v2/orders:by_client_order_id": self.by_client_id,
            "GET /v1/corporate-actions": self.corporate_actions,
            f"GET {data}/bars": self.bars,
            f"GET {data}/{'latest/orderbooks' if crypto else 'quotes/latest'}": self.quotes,
        } | {f"GET /v2/assets/{symbol}": self.asset for symbol in market.listings}

    def state(self):
        return {"listings": self.listings()}

    def on_skip_to_open(self, seconds_after):
        now = self.market.now()
        self.market.skip(hours.next_open(now) + seconds_after - now)

    def on_dividend(self, amount):
        self.adjust(Decimal(1), Decimal(str(amount)))

    def on_pay_dividend(self, given):
        """Today, on the `qty` of a `symbol` that was held. With no `ex_date` it is not listed."""
        today, amount = str(hours.date_at(self.market.now())), given["qty"] * Decimal(given["rate"])
        self.market.cash += amount
        number = identifier(len(self.activities))
        activity = {"activity_type": "DIV", "id": f"{today.replace('-', '')}000000000::{number}"}
        activity |= {"symbol": given["symbol"], "qty": str(given["qty"]), "date": today}
        activity |= {"per_share_amount": given["rate"], "net_amount": text(amount)}
        self.activities.append(activity | {"status": given.get("status", "executed")})
        if "ex_date" in given:
            listed = {"id": number, "symbol": given["symbol"], "rate": float(given["rate"])}
            self.dividends.append(listed | {"ex_date": given["ex_date"], "process_date": today})

    def on_split(self, rates):
        """Of the first stock, as [new shares, old shares], from the bar that is forming."""
        market, ratio = self.market, Decimal(rates[0]) / rates[1]
        day = str(hours.date_at(market.next_start))
        split = {"symbol": STOCKS[0], "new_rate": rates[0], "old_rate": rates[1]}
        self.splits.append(split | {"ex_date": day, "process_date": day})
        market.holding *= ratio
        market.price = (market.price / ratio).quantize(CENT)
        market.usual_price /= ratio
        if ratio > 1:
            self.adjust(ratio, 0)
        for order in market.working_in(STOCKS[0]) * (ratio < 1):
            market.cancel(order)

    def adjust(self, ratio, discount):
        """A corporate action replaces buy limits and sell stops. It leaves a pair's legs alone."""
        for order in self.market.working_in(STOCKS[0]):
            if not order.pair and (order.limit if order.buys else order.stop):
                self.market.replace(order, ratio, discount)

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
        self.requests_to_fill -= 1
        in_time = self.requests_to_fill < 0 and self.market.is_open()
        if self.market.random.random() >= self.market.partial and in_time:
            self.market.fill_market_orders(self.market.working)
        if request.name in self.routes:
            return without(self.hidden, self.routes[request.name](request))
        if request.path.startswith("/v2/orders/"):
            return self.by_id(request)
        raise Answer(404, error(40410000, "not found"))

    def clock(self, request):
        now = self.market.now()
        opening, closing = hours.next_open(now), hours.session(now)[1]
        if not self.market.new_york:
            opening = closing = now + 86400
        times = {"timestamp": now, "next_open": opening, "next_close": closing}
        shown = {name: datetime.fromtimestamp(it, hours.NEW_YORK) for name, it in times.items()}
        shown = {name: it.isoformat() for name, it in shown.items()}
        return shown | {"is_open": self.market.is_open()}

    def account(self, request):
        multiplier = self.present_multiplier()
        return {
            "id": identifier(0),
            "account_number": "PA0",
            "status": "ACTIVE",
            "cash": text(self.market.cash),
            "equity": text(self.equity()),
            "multiplier": str(multiplier),
            "shorting_enabled": self.may_short(),
            "buying_power": text(self.buying_power(multiplier)),
            "regt_buying_power": text(self.buying_power(min(multiplier, 2))),
            "non_marginable_buying_power": text(self.cash_power()),
            "trading_blocked": False,
        }

    def position(self, symbol, holding, price):
        locked = self.market.locked(symbol, buys=holding < 0)
        return {
            "asset_id": identifier(0),
            "symbol": symbol.replace("/", ""),
            "exchange": "CRYPTO" if self.crypto else "NASDAQ",
            "asset_class": self.kind,
            "qty": text(holding),
            "qty_available": text(holding - locked.copy_sign(holding)),
            "side": "long" if holding > 0 else "short",
            "avg_entry_price": text(price),
            "cost_basis": text(holding * price),
        }

    def positions(self, request):
        held = [(symbol, it.holding, it.price) for symbol, it in self.market.listings.items()]
        return [self.position(*it) for it in [("OTHER", Decimal(7), CENT), *held] if it[1]]

    def asset(self, request):
        symbol = request.path.removeprefix("/v2/assets/")
        asset = {"id": identifier(0), "class": self.kind, "symbol": symbol}
        asset |= {"exchange": "CRYPTO" if self.crypto else "NASDAQ", "status": "active"}
        flags = ["tradable", "fractionable", "marginable", "shortable", "easy_to_borrow"]
        asset |= {flag: self.has(symbol, flag) for flag in flags}
        if not self.crypto:
            ease = "easy" if asset["easy_to_borrow"] else "hard"
            return asset | {"borrow_status": f"{ease}_to_borrow"}
        grid = {"min_order_size": "0.01", "min_trade_increment": "0.000000001"}
        return asset | grid | {"price_increment": "0.01"}

    def asked_for(self, request):
        symbols = sorted(request.parameters["symbols"].split(","))
        return {it: self.market.listings[it] for it in symbols if it in self.market.listings}

    def quote(self, listing):
        bid, ask = (float(listing.touch(buys)) for buys in (False, True))
        now = self.market.now()
        if self.crypto:
            return {"t": stamp(now), "b": [{"p": bid, "s": 1000}], "a": [{"p": ask, "s": 1000}]}
        if not self.market.is_open():
            bid, ask = (float(round(listing.price * Decimal(it), 2)) for it in self.night_quote)
            now = hours.last_close(now)
        return {"t": stamp(now), "bp": bid, "bs": 9, "ap": ask, "as": 9}

    def quotes(self, request):
        quotes = {symbol: self.quote(it) for symbol, it in self.asked_for(request).items()}
        return {"orderbooks" if self.crypto else "quotes": quotes}

    def corporate_actions(self, request):
        """Without dates it gives today's."""
        given, today = request.parameters, str(hours.date_at(self.market.now()))

        def is_asked(action):
            in_span = given.get("start", today) <= action["process_date"] <= given.get("end", today)
            return in_span and action["symbol"] in self.asked_for(request)

        found = {"cash_dividends": list(filter(is_asked, self.dividends))}
        for number, split in enumerate(self.splits):
            if is_asked(split):
                forward = split["new_rate"] > split["old_rate"]
                ids = dict.fromkeys(["cusip"] if forward else ["old_cusip", "new_cusip"], "0" * 9)
                listed = found.setdefault("forward_splits" if forward else "reverse_splits", [])
                listed.append(split | ids | {"id": identifier(number)})
        types = given["types"].split(",") if "types" in given else [it[:-1] for it in found]
        found = {name: listed for name, listed in found.items() if listed and name[:-1] in types}
        return {"corporate_actions": found, "next_page_token": None}

    def list_activities(self, request):
        given = request.parameters
        listed = [it for it in self.activities if it["date"] > given.get("after", "")]
        listed = listed if given.get("direction") == "asc" else listed[::-1]
        ids = [it["id"] for it in listed]
        first = ids.index(given["page_token"]) + 1 if "page_token" in given else 0
        return listed[first:][: min(int(given.get("page_size", 100)), 100)]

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
        # The limit counts all symbols together, and one symbol's bars all come before the next's.
        rows = [
            (symbol, *bar)
            for symbol, listing in self.asked_for(request).items()
            for bar in self.market.bars_from(start, listing)
        ]
        first = int(given.get("page_token", "0").removeprefix("at+="))
        last = first + min(int(given.get("limit", 1000)), self.page)
        if last >= len(rows):
            self.served = len(self.market.bars)
        shown = {}
        for symbol, start, *rest in rows[first:last]:
            bar = dict(zip("ohlcv", map(float, rest), strict=True))
            shown.setdefault(symbol, []).append({"t": stamp(start), "n": 1, "vw": 1} | bar)
        return {"bars": shown, "next_page_token": f"at+={last}" if last < len(rows) else None}

    def price(self, given, name):
        self.require(name in given, f"{name} is required")
        price = Decimal(str(given[name]))
        self.require(price > 0 and not price % CENT, f"invalid {name}: sub-penny increment")
        return price

    def read_legs(self, given, client_id):
        buys, quantity = {"buy": True, "sell": False}[given["side"]], Decimal(str(given["qty"]))
        shared = {"symbol": given["symbol"], "lifetime": given["time_in_force"]}
        order = Order(client_id, buys, quantity, kind=given["type"], **shared)
        if given.get("order_class") == "oco":
            order.limit = self.price(given["take_profit"], "limit_price")
            leg = Order(f"leg-{len(self.market.orders)}", buys, quantity, kind="stop", **shared)
            leg.stop = self.price(given["stop_loss"], "stop_price")
            return [order, leg]
        if order.kind == "limit":
            order.limit = self.price(given, "limit_price")
        elif order.kind == "stop":
            order.stop = self.price(given, "stop_price")
        return [order]

    def place(self, request):
        market, given = self.market, json.loads(request.body)
        client_id = given.get("client_order_id") or f"made-{len(market.orders)}"
        if any(order.client_id == client_id for order in market.orders):
            raise self.violation(422, error(40010001, "client_order_id must be unique"))
        self.require(given["symbol"] in market.listings, "asset not found")
        legs = self.read_legs(given, client_id)
        order, is_pair = legs[0], len(legs) > 1
        self.check_form(order, is_pair)
        self.check_time(order)
        if legs[-1].stop:
            self.check_stop(order, legs[-1].stop)
        if {given.get("order_class"), *(leg.kind for leg in legs)} & set(self.refuse):
            raise Answer(403, error(40310000, "order is not permitted"))
        if not is_pair:
            self.check_wash_trade(order)
        self.check_means(order, is_pair)
        market.add(*legs)
        self.requests_to_fill = self.fill_delay
        shown = self.shown(order, nested=True) | {"status": "accepted"}
        if order.limit and market.is_open():
            market.take(order)
        return shown

    def is_queued(self, order):
        """It came while the market was closed, and has not yet been sent on."""
        return self.market.session(order.placed_at)[0] > self.market.now()

    def status(self, order):
        market = self.market
        if self.night_status and not market.is_open() and not self.is_queued(order):
            closing = hours.last_close(market.now())
            ended_today = order.ending in ("filled", "expired") and order.ended_at >= closing
            if ended_today or not (order.ending or order.cancel_at):
                return self.night_status
        if order.ending:
            return order.ending
        if order.cancel_at:
            return "pending_cancel"
        if self.is_queued(order):
            return "accepted"
        if order.pair and order.stop:
            return "held"
        return "partially_filled" if order.trades else "new"

    def shown(self, order, nested=False):
        now = stamp(self.market.now())
        average = (order.value / order.filled).quantize(Decimal("1e-9")) if order.trades else None
        has_legs = nested and order.pair == order.id
        return {
            "id": identifier(order.id),
            "client_order_id": order.client_id,
            **dict.fromkeys(["created_at", "updated_at", "submitted_at"], now),
            "replaced_by": order.successor and identifier(order.successor),
            "symbol": order.symbol,
            "asset_class": self.kind,
            "qty": text(order.quantity),
            "filled_qty": text(order.filled),
            "filled_avg_price": average and text(average),
            "limit_price": order.limit and text(order.limit),
            "stop_price": order.stop and text(order.stop),
            "order_class": "oco" if order.pair else "",
            "type": order.kind,
            "side": "buy" if order.buys else "sell",
            "time_in_force": order.lifetime,
            "status": self.status(order),
            "extended_hours": False,
            "legs": [self.shown(self.market.orders[order.id])] if has_legs else None,
        }

    def by_client_id(self, request):
        if order := self.find("client_id", request.parameters["client_order_id"]):
            return self.shown(order)
        raise Answer(404, error(40410000, "order not found"))

    def by_id(self, request):
        market = self.market
        order = market.orders[uuid.UUID(request.path.rsplit("/", 1)[1]).int - 1]
        if request.method == "GET":
            return self.shown(order, request.parameters.get("nested", "").lower() == "true")
        if self.fills_on_cancel and not order.ending:
            market.fill(order, market.listings[order.symbol].touch(order.buys))
        if order.ending or order.cancel_at or "cancel" in self.refuse:
            raise Answer(422, error(42210000, "order is not cancelable"))
        # The firm that has the order answers only while the market is open.
        done_at = max(market.now(), market.session(market.now())[0]) + self.cancel_seconds
        order.cancel_at = market.now() if self.is_queued(order) else done_at
        market.end_what_is_due(market.now())
        raise Answer(204, "")
