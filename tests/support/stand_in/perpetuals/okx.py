"""OKX's v5 REST API, for USDT swaps in futures mode. Its sizes count contracts.

It follows okx/ai-builder-openapi-md, under skills/okx-v5-api/docs/okex/en/api/rest:
trade/{placeOrder, batchOrders, cancelOrder, getOrder, ordersPending, ordersHistory, fillsHistory,
orderAlgo, getOrderAlgo, cancelAlgos, ordersAlgoPending, ordersAlgoHistory}, account/{config,
balance, positions, lever, leverageInfo, posMode, bill90}, market data and the error codes.

Not confirmed there: the code for a reduce-only order beyond the position, and that a stop is cut to
the position as it fires; 51205 for a reduce-only `trigger` order, which users report; that a price
off its tick is refused, and not rounded; the client id of the order that an algo order sets off;
and that an isolated position's funding leaves `balChg` at 0. OKX keeps a cross and an isolated
position side by side: here an order in the other mode is a violation. Left out: attached TP/SL.
"""

from datetime import datetime

from ..venue import KEY, Answer
from .account import Refusal
from .contract import ZERO, Order, Trigger
from .face import DAY, PASSWORD, Face, signature_of, text

BARS = {f"{it}m": it * 60 for it in (1, 3, 5, 15, 30)} | {f"{it}H": it * 3600 for it in (1, 2, 4)}
BARS |= {"6Hutc": 21600, "12Hutc": 43200, "1Dutc": 86400}  # Without "utc" they open by UTC+8.
LIFETIMES = {"market": "ioc", "limit": "gtc", "post_only": "post_only", "ioc": "ioc", "fok": "fok"}
MARGIN_MODES = ["cross", "isolated"]
CLIENT_ID = r"[A-Za-z0-9]{1,32}"
ALGO_STATES = {None: "live", "triggered": "effective", "failed": "order_failed"}
CANCEL_SOURCES = {"user": "1", "liquidation": "3", "unfilled": "14", "reduce_only": "22"}
CANCEL_SOURCES["post_only"] = "31"
ERRORS = {
    "path": ("404", "Not Found", 404),
    "rate": ("50011", "Too Many Requests", 429),
    "expired": ("50036", "The expTime can't be earlier than the current system time."),
    "environment": ("50101", "APIKey does not match current environment.", 401),
    "time": ("50102", "Timestamp request expired", 401),
    "password": ("50105", "Request header OK-ACCESS-PASSPHRASE incorrect.", 401),
    "key": ("50111", "Invalid OK-ACCESS-KEY", 401),
    "signature": ("50113", "Invalid Sign", 401),
    "parameter": ("51000", "Parameter error:", 400),
    "client_id": ("51000", "Parameter clOrdId error", 400),
    "position_mode": ("51000", "Parameter posSide error", 400),
    "tick": ("51000", "Parameter px error", 400),
    "symbol": ("51001", "Instrument ID doesn't exist."),
    "band": ("51006", "Order price is not within the price limit."),
    "margin": ("51008", "Order failed. Insufficient USDT margin in account"),
    "account_mode": ("51010", "You can't complete this request under your current account mode."),
    "duplicate": ("51016", "Client order ID already exists."),
    "least_value": ("51020", "Your order should meet or exceed the minimum order amount."),
    "lot": ("51121", "Order quantity must be a multiple of the lot size."),
    "reduce_only": (
        "51169",
        "Order failed because you don't have any positions in this direction.",
    ),
    "beyond": ("51112", "Close order size exceeds available size for this position."),
    "no_reduce_only": ("51205", "Reduce Only is not available."),
    "most": ("51202", "Market order amount exceeds the maximum amount."),
    "has_risen": ("51278", "SL trigger price cannot be lower than the last price."),
    "has_fallen": ("51280", "SL trigger price cannot be higher than the last price."),
    "not_open": ("51400", "Order cancellation failed as it is filled, canceled or does not exist."),
    "no_order": ("51603", "Order does not exist"),
    "busy": ("59000", "Settings failed. Close any open positions or orders first."),
    "leverage": ("59102", "Leverage exceeds the maximum limit."),
}


class Okx(Face):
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

    def reply(self, data):
        failed = [it.get("sCode", "0") != "0" for it in data if isinstance(it, dict)]
        if not any(failed):
            return {"code": "0", "msg": "", "data": data}
        code, message = ("1", "All operations failed") if all(failed) else ("2", "Partial success")
        return {"code": code, "msg": message, "data": data}

    def error(self, code, message, status=200):
        return Answer(status, {"code": code, "msg": message, "data": []})

    def failure(self, given, code, message):
        ids = {name: given.get(name, "") for name in ("ordId", "clOrdId", "algoId", "algoClOrdId")}
        return ids | {"sCode": code, "sMsg": message}

    def duplicate(self):
        return Answer(200, self.reply([self.failure({}, *ERRORS["duplicate"])]))

    def each(self, act):
        """What becomes of an order is in its own `sCode`, within a reply of 200."""

        def outcome(given):
            try:
                return act(given) | {"sCode": "0", "sMsg": ""}
            except Refusal as refusal:
                return self.failure(given, *self.explain(refusal)[:2])

        return lambda given: list(map(outcome, given if isinstance(given, list) else [given]))

    def check_signature(self, request):
        headers = request.headers
        if headers.get("ok-access-key") != KEY:
            raise Refusal("key")
        if headers.get("ok-access-passphrase") != PASSWORD:
            raise Refusal("password")
        if (headers.get("x-simulated-trading") == "1") != self.test_account:
            raise Refusal("environment")
        stamp = headers.get("ok-access-timestamp", "")
        target = request.path + "?" * bool(request.query) + request.query
        wanted = signature_of(stamp + request.method + target + request.body, "base64")
        if headers.get("ok-access-sign") != wanted:
            raise Refusal("signature")
        self.check_age(datetime.fromisoformat(stamp).timestamp() * 1000, 30_000, 30_000)
        if self.is_order(request) and int(headers.get("exptime", 10**14)) < self.time():
            raise Refusal("expired")

    def symbol(self, contract):
        return f"{contract.coin}-USDT-SWAP"

    def about(self, contract):
        return {"instType": "SWAP", "instId": self.symbol(contract)}

    def instruments(self, given):
        contracts = self.contracts(given.get("instId")) if given["instType"] == "SWAP" else []
        return [
            self.about(it)
            | dict.fromkeys(["uly", "instFamily"], f"{it.coin}-USDT")
            | dict.fromkeys(["baseCcy", "quoteCcy", "expTime", "stk", "optType"], "")
            | dict.fromkeys(["lotSz", "minSz"], text(it.lot / it.size))
            | dict.fromkeys(["maxLmtSz", "maxMktSz"], text(it.most / it.size))
            | {"ctVal": text(it.size), "ctMult": "1", "ctValCcy": it.coin, "ctType": "linear"}
            | {"settleCcy": "USDT", "tickSz": text(it.tick), "lever": text(it.most_leverage)}
            | {"state": "live", "listTime": "1573557408000"}
            for it in contracts
        ]

    def bars(self, given):
        """`after` asks for older bars and `before` for newer, and neither includes its own."""
        contract, period = self.contract(given["instId"]), given.choice("bar", BARS, "1m")
        first, last = given.whole("before", 0) + 1, given.whole("after", 10**14) - 1
        if "history" not in self.request.path:
            first = max(first, (self.account.next_start - 1439 * period) * 1000)
        rows = []
        for start, *prices, volume in self.candles(
            contract, period, first, last, given.limit(100, 300)
        ):
            volumes = [volume / contract.size, volume, volume * prices[3]]
            is_closed = start < self.account.next_start
            rows.append([str(start * 1000), *map(text, prices + volumes), str(int(is_closed))])
        return rows[::-1]

    def tickers(self, given):
        return [
            self.about(it)
            | {"last": text(it.mark), "markPx": text(it.mark), "bidSz": "1000", "askSz": "1000"}
            | {"bidPx": text(it.touch(-1)), "askPx": text(it.touch(1))}
            | {"ts": str(self.account.milliseconds())}
            for it in self.contracts(given.get("instId"))
        ]

    def books(self, given):
        contract = self.contract(given["instId"])
        bids, asks = ([[text(contract.touch(side)), "1000", "0", "1"]] for side in (-1, 1))
        return [{"bids": bids, "asks": asks, "ts": str(self.account.milliseconds())}]

    def funding_rates(self, given):
        contract = self.contract(given["instId"])
        first = max(given.whole("before", 0), self.account.milliseconds() - 90 * DAY)
        rows = [
            self.about(contract)
            | {"fundingRate": text(rate), "realizedRate": text(rate), "fundingTime": str(due)}
            for due, rate, _ in reversed(contract.rates)
            if first < due < given.whole("after", 10**14)
        ]
        return rows[: min(given.limit(400, 400), self.page)]

    def config(self, given):
        mode = "long_short_mode" if self.account.hedged else "net_mode"
        return [{"uid": "44705892343619584", "acctLv": self.account_level, "posMode": mode}]

    def balance(self, given):
        account = self.account
        amounts = {"eq": account.equity(), "cashBal": account.wallet}
        amounts |= dict.fromkeys(["availEq", "availBal"], account.available())
        amounts["frozenBal"] = account.total("margin") + account.order_margin()
        amounts["upl"] = account.total("open_profit")
        detail = {"ccy": "USDT"} | {name: text(amount) for name, amount in amounts.items()}
        return [{"totalEq": detail["eq"], "uTime": str(self.time()), "details": [detail]}]

    def fee_rates(self, given):
        maker, taker = text(-self.account.maker_fee), text(-self.account.taker_fee)
        return [
            {"instType": "SWAP", "maker": maker, "makerU": maker, "taker": taker, "takerU": taker}
        ]

    def positions(self, given):
        """One that was closed is listed when it is asked for by name."""
        names = given.get("instId", "").split(",")
        traded = {entry.contract for entry in self.account.statement if "instId" in given}
        contracts = [it for name in names for it in self.contracts(name)]
        return [self.position(it) for it in contracts if it.position or it in traded]

    def position(self, contract):
        is_cross = contract.margin_mode == "cross"
        held = {
            "avgPx": contract.entry,
            "markPx": contract.mark,
            "upl": contract.open_profit,
            "notionalUsd": abs(contract.position) * contract.mark,
            "imr": contract.margin if is_cross else None,
            "margin": None if is_cross else contract.margin,
            "mmr": self.account.maintenance_of(contract),
            "liqPx": self.account.liquidation_price(contract) or None,
        }
        return (
            self.about(contract)
            | {name: text(it, "") if contract.position else "" for name, it in held.items()}
            | {"pos": text(contract.position / contract.size), "posSide": "net", "ccy": "USDT"}
            | {"mgnMode": contract.margin_mode, "lever": text(contract.leverage)}
            | {"posId": "1752810569801498626", "cTime": "1717200000000", "uTime": str(self.time())}
        )

    def leverage(self, given):
        mode = given.choice("mgnMode", MARGIN_MODES)
        return [
            {"instId": name, "mgnMode": mode, "posSide": side}
            | {"lever": text(self.contract(name).leverages[mode])}
            for name in given["instId"].split(",")
            for side in (["long", "short"] if self.account.hedged else ["net"])
        ]

    def set_leverage(self, given):
        contract, mode = self.contract(given["instId"]), given.choice("mgnMode", MARGIN_MODES)
        contract.leverages[mode] = self.checked_leverage(contract, given.number("lever"))
        return self.leverage(given)

    def set_position_mode(self, given):
        if self.is_busy(*self.contracts()):
            raise Refusal("busy")
        self.account.hedged = given.choice("posMode", {"net_mode": False, "long_short_mode": True})
        return [{"posMode": given["posMode"]}]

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
            "category": "full_liquidation" if order.kind == "liquidation" else "normal",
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
        if not order:
            kinds = {"type": "8", "subType": "173" if entry.fee > 0 else "174"}
        elif entry.is_liquidation:
            kinds = {"type": "5", "subType": "106" if order.side > 0 else "107"}
        else:
            kinds = {"type": "2", "subType": "1" if order.side > 0 else "2"}
        is_matched = order and not entry.is_liquidation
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
