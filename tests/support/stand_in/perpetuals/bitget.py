"""Bitget's v2 REST API, for a classic account's USDT-FUTURES.

It follows bitget.com/api-doc as copied in March 2025 to sebastianganser/Bitget_API_V2: under
common, the signature and demo trading; under future, market, account, position, trade, trigger
order and the error codes. Every error comes with HTTP 400.

Not confirmed there: the codes 40099 (the wrong environment), 40084 (no unified account) and 22002
(no position to close); how long a client id is taken (here while its order is open); whether a
window of candles holds its ends (here its start alone); that TP/SL orders end with their position,
and plan orders do not; the client id of the order that a trigger sets off; and the window of 30
seconds for a signature. A waiting plan is `live` in the text, as here, and `not_trigger` in its
example. An order's detail has `status` in the text, and `state` in its example, as here.
Left out: TP/SL preset on an order, and trailing stops.
"""

from ..venue import KEY, Answer
from .account import Refusal
from .contract import Order, Trigger
from .face import DAY, PASSWORD, Face, signature_of, text

BARS = {f"{it}m": it * 60 for it in (1, 3, 5, 15, 30)} | {f"{it}H": it * 3600 for it in (1, 2, 4)}
BARS |= {"6Hutc": 21600, "12Hutc": 43200, "1Dutc": 86400}
RECENT_DAYS = {60: 30, 180: 30, 300: 30, 900: 52, 1800: 62, 3600: 83, 7200: 120, 14400: 240}
MARGIN_MODES = {"crossed": "cross", "isolated": "isolated"}
EXITS = ["profit_plan", "loss_plan", "pos_profit", "pos_loss"]
PLAN_STATES = {None: "live", "triggered": "executed", "failed": "fail_execute"}
CLIENT_ID = r"[\w:#+ -]{1,50}"
ERRORS = {
    "rate": ("429", "Too Many Requests", 429),
    "reduce_only": ("22002", "No position to close"),
    "key": ("40006", "Invalid ACCESS_KEY"),
    "time": ("40008", "Request timestamp expired"),
    "signature": ("40009", "sign signature error"),
    "password": ("40012", "apikey/password is incorrect"),
    "parameter": ("40017", "Parameter verification failed"),
    "symbol": ("40034", "Parameter symbol does not exist"),
    "classic": ("40084", "You are in Classic Account mode, and cannot use the Unified Account API"),
    "environment": ("40099", "exchange environment is incorrect"),
    "no_order": ("40109", "The data of the order cannot be found, please confirm the order number"),
    "client_id": ("40304", "clientOid or clientOrderId length cannot greater than 50"),
    "path": ("40404", "Request URL NOT FOUND"),
    "window": ("40705", "The start and end time cannot exceed the longest span"),
    "margin": ("40762", "The order amount exceeds the balance"),
    "not_open": ("40768", "Order does not exist"),
    "position_mode": ("40774", "The order type must be that of the position mode."),
    "duplicate": ("40786", "Duplicate clientOid"),
    "leverage": ("40797", "Exceeded the maximum settable leverage"),
    "lot": ("40808", "Parameter verification exception size checkBDScale error"),
    "band": ("40815", "The order price is higher than the highest bid price"),
    "has_position": ("40920", "Position or order exists, the position mode cannot be switched"),
    "no_position": ("43023", "Insufficient position, can not set profit or stop loss"),
    "has_fallen": ("43034", "The trigger price should be less than the current market price"),
    "has_risen": ("43035", "The trigger price should be more than the current market price"),
    "least_value": ("45110", "less than the minimum amount 5 USDT"),
    "most": ("45112", "more than the maximum order quantity"),
    "tick": ("45115", "The price you enter should be a multiple of the tick"),
    "busy": ("45117", "Currently holding positions or orders, the margin mode cannot be adjusted"),
}


def places(step):
    return max(-step.normalize().as_tuple().exponent, 0)


def side_of(order):
    return "buy" if order.side > 0 else "sell"


def margin_mode(contract):
    return "crossed" if contract.margin_mode == "cross" else "isolated"


class Bitget(Face):
    ERRORS = ERRORS
    UNSURE = (
        ("40010", "Request timed out"),
        ("40015", "System is abnormal, please try again later"),
        ("40725", "service return an error"),
        ("45001", "Unknown error"),
    )
    ORDER_PATHS = tuple(f"/api/v2/mix/order/place-{it}order" for it in ("", "plan-", "tpsl-"))
    CLIENT_ID = ("clientOid",)

    def __init__(self, account):
        super().__init__(account)
        routes = {  # With how many requests a second each takes.
            "GET market/contracts": (self.instruments, 20),
            "GET market/candles": (self.bars, 20),
            "GET market/history-candles": (self.bars, 20),
            "GET market/ticker": (self.tickers, 20),
            "GET market/tickers": (self.tickers, 20),
            "GET market/symbol-price": (self.tickers, 20),
            "GET market/merge-depth": (self.depth, 20),
            "GET market/history-fund-rate": (self.funding_rates, 20),
            "GET account/accounts": (lambda given: [self.balance()], 10),
            "GET account/account": (self.settings, 10),
            "GET account/bill": (self.bills, 10),
            "POST account/set-leverage": (self.set_leverage, 5),
            "POST account/set-margin-mode": (self.set_margin_mode, 5),
            "POST account/set-position-mode": (self.set_position_mode, 5),
            "GET position/single-position": (self.positions, 10),
            "GET position/all-position": (self.positions, 5),
            "POST order/place-order": (self.create, 10),
            "POST order/cancel-order": (self.cancel, 10),
            "GET order/detail": (self.detail, 10),
            "GET order/orders-pending": (self.orders, 10),
            "GET order/orders-history": (self.orders, 10),
            "GET order/fills": (self.fills, 10),
            "GET order/fill-history": (self.fills, 10),
            "POST order/place-plan-order": (self.create_plan, 10),
            "POST order/place-tpsl-order": (self.create_exit, 10),
            "POST order/cancel-plan-order": (self.cancel_plans, 10),
            "GET order/orders-plan-pending": (self.plans, 10),
            "GET order/orders-plan-history": (self.plans, 10),
            "GET order/plan-sub-order": (self.sub_orders, 10),
        }
        self.routes = {
            name.replace(" ", " /api/v2/mix/"): (
                self.of_product(route),
                "market/" not in name,
                most,
            )
            for name, (route, most) in routes.items()
        } | {
            "GET /api/v2/public/time": (lambda given: {"serverTime": str(self.time())}, False, 20),
            "GET /api/v2/spot/public/coins": (lambda given: [], False, 3),
            "GET /api/v2/spot/public/symbols": (lambda given: [], False, 20),
            "GET /api/v2/margin/currencies": (lambda given: [], False, 10),
            "GET /api/v2/common/trade-rate": (lambda given: self.fee_rates(), True, 10),
            "GET /api/v3/account/settings": (self.unified_settings, True, 20),
            "GET /api/v3/market/instruments": (lambda given: [], False, 20),  # For spot pairs.
        }

    def reply(self, data, code="00000", message="success"):
        now = self.account.milliseconds()
        return {"code": code, "msg": message, "requestTime": now, "data": data}

    def error(self, code, message, status=400):
        return Answer(status, self.reply(None, code, message))

    def check_signature(self, request):
        headers = request.headers
        if headers.get("access-key") != KEY:
            raise Refusal("key")
        if headers.get("access-passphrase") != PASSWORD:
            raise Refusal("password")
        if (headers.get("paptrading") == "1") != self.test_account:
            raise Refusal("environment")
        stamp = headers.get("access-timestamp", "0")
        target = request.path + "?" * bool(request.query) + request.query
        wanted = signature_of(stamp + request.method + target + request.body, "base64")
        if headers.get("access-sign") != wanted:
            raise Refusal("signature")
        self.check_age(int(stamp), 30_000, 30_000)

    def of_product(self, route):
        def checked(given):
            if given["productType"].upper() == "USDT-FUTURES":
                return route(given)
            if route == self.instruments:
                return []
            raise Refusal("parameter", "productType")

        return checked

    def unified_settings(self, given):
        raise Refusal("classic")

    def fee_rates(self):
        account = self.account
        return {"makerFeeRate": text(account.maker_fee), "takerFeeRate": text(account.taker_fee)}

    def instruments(self, given):
        return [
            {"symbol": self.symbol(it), "baseCoin": it.coin, "quoteCoin": "USDT"}
            | {"supportMarginCoins": ["USDT"], "symbolType": "perpetual", "symbolStatus": "normal"}
            | {"minTradeNum": text(it.lot), "sizeMultiplier": text(it.lot)}
            | {"volumePlace": str(places(it.lot)), "pricePlace": str(places(it.tick))}
            | {"priceEndStep": text(it.tick.scaleb(places(it.tick)))}
            | {"minTradeUSDT": text(it.least_value), "fundInterval": str(it.funding_hours)}
            | {"minLever": "1", "maxLever": text(it.most_leverage), "deliveryTime": ""}
            | dict.fromkeys(["buyLimitPriceRatio", "sellLimitPriceRatio"], text(it.band))
            | {"makerFeeRate": "0.0002", "takerFeeRate": "0.0006"}  # Not this account's own.
            for it in self.contracts(given.get("symbol"))
        ]

    def bars(self, given):
        """The history has only closed bars, and the other only recent ones."""
        contract, period = self.contract(given["symbol"]), given.choice("granularity", BARS)
        is_recent = "history" not in self.request.path
        first, last = given.whole("startTime"), given.whole("endTime")
        first, last = self.span(first, last, 90) if first else (0, last or 10**14)
        if is_recent:
            first = max(first, self.account.milliseconds() - RECENT_DAYS.get(period, 360) * DAY)
        limit = given.limit(100, 1000 if is_recent else 200)
        bars = self.candles(contract, period, first, last - 1, limit, forming=is_recent)
        return [[str(it[0] * 1000), *map(text, it[1:]), text(it[4] * it[5])] for it in bars]

    def tickers(self, given):
        return [
            {"symbol": self.symbol(it), "ts": str(self.account.milliseconds())}
            | dict.fromkeys(["lastPr", "markPrice", "indexPrice"], text(it.mark))
            | {"bidPr": text(it.touch(-1)), "askPr": text(it.touch(1))}
            | {"bidSz": "1000", "askSz": "1000", "fundingRate": text(it.funding_rate)}
            for it in self.contracts(given.get("symbol"))
        ]

    def depth(self, given):
        contract = self.contract(given["symbol"])
        bids, asks = ([[float(contract.touch(side)), 1000]] for side in (-1, 1))
        return {"bids": bids, "asks": asks, "ts": str(self.account.milliseconds())}

    def funding_rates(self, given):
        """By page, newest first. It takes no times."""
        size = min(given.limit(20, 100, "pageSize"), self.page)
        rates = self.contract(given["symbol"]).rates[::-1]
        return [
            {"symbol": given["symbol"], "fundingRate": text(rate), "fundingTime": str(due)}
            for due, rate, _ in rates[(given.whole("pageNo", 1) - 1) * size :][:size]
        ]

    def balance(self):
        account = self.account
        free = ["crossedMaxAvailable", "isolatedMaxAvailable", "maxTransferOut"]
        return (
            {"marginCoin": "USDT", "available": text(account.wallet), "assetMode": "single"}
            | {"locked": text(account.order_margin())}
            | {"unrealizedPL": text(account.total("open_profit"))}
            | dict.fromkeys(free, text(account.available()))
            | dict.fromkeys(["accountEquity", "usdtEquity"], text(account.equity()))
        )

    def margined(self, given):
        given.choice("marginCoin", ["USDT"])
        return self.contract(given["symbol"])

    def position_mode(self):
        return {"posMode": "hedge_mode" if self.account.hedged else "one_way_mode"}

    def settings(self, given):
        contract = self.margined(given)
        cross, isolated = (text(contract.leverages[it]) for it in MARGIN_MODES.values())
        return (
            self.balance()
            | self.position_mode()
            | {"marginMode": margin_mode(contract), "crossedMarginLeverage": cross}
            | {"isolatedLongLever": isolated, "isolatedShortLever": isolated}
        )

    def changed(self, contract):
        leverage = text(contract.leverage)
        return (
            {"symbol": self.symbol(contract), "marginCoin": "USDT"}
            | {"longLeverage": leverage, "shortLeverage": leverage}
            | {"crossMarginLeverage": text(contract.leverages["cross"])}
            | {"marginMode": margin_mode(contract)}
        )

    def set_leverage(self, given):
        """That of the margin mode in force."""
        contract = self.margined(given)
        leverage = self.checked_leverage(contract, given.number("leverage"))
        contract.leverages[contract.margin_mode] = leverage
        return self.changed(contract)

    def use_margin_mode(self, contract, given):
        mode = given.choice("marginMode", MARGIN_MODES)
        if mode != contract.margin_mode and self.is_busy(contract):
            raise Refusal("busy")
        contract.margin_mode = mode

    def set_margin_mode(self, given):
        contract = self.margined(given)
        if self.is_busy(contract):
            raise Refusal("busy")
        self.use_margin_mode(contract, given)
        return self.changed(contract)

    def set_position_mode(self, given):
        if self.is_busy(*self.contracts()):
            raise Refusal("has_position")
        self.account.hedged = given.choice("posMode", {"one_way_mode": False, "hedge_mode": True})
        return self.position_mode()

    def positions(self, given):
        contracts = [self.margined(given)] if "single" in self.request.path else self.contracts()
        return [
            {"symbol": self.symbol(it), "marginCoin": "USDT", "marginMode": margin_mode(it)}
            | self.position_mode()
            | {"holdSide": "long" if it.position > 0 else "short", "total": text(abs(it.position))}
            | {"available": text(abs(it.position)), "locked": "0", "leverage": text(it.leverage)}
            | {"marginSize": text(it.margin), "openPriceAvg": text(it.entry)}
            | {"unrealizedPL": text(it.open_profit), "markPrice": text(it.mark)}
            | {"liquidationPrice": text(self.account.liquidation_price(it))}
            | {"keepMarginRate": text(self.account.maintenance), "cTime": "1717200000000"}
            for it in contracts
            if it.position
        ]

    def read_order(self, given):
        contract = self.margined(given)
        if given.keys() & {"presetStopSurplusPrice", "presetStopLossPrice"}:
            raise Refusal("parameter", "the stand-in has no preset TP/SL")
        if given.get("tradeSide"):
            raise Refusal("position_mode")
        self.use_margin_mode(contract, given)
        side = given.choice("side", {"buy": 1, "sell": -1})
        order = Order(contract, given.get("clientOid", ""), side, given.number("size"))
        order.reduce_only = str(given.get("reduceOnly")).upper() == "YES"
        if given.choice("orderType", ["market", "limit"]) == "limit":
            order.limit, order.lifetime = given.number("price"), given.get("force", "gtc").lower()
            if order.lifetime not in ("gtc", "ioc", "fok", "post_only"):
                raise Refusal("parameter", "force")
        return order

    def create(self, given):
        """A reduce-only order pushes out older ones that leave it no room, and then has no id."""
        order, account = self.read_order(given), self.account
        self.admit(order, CLIENT_ID, account.working)
        exits = self.resting_exits(order.contract) if order.reduce_only else []
        pushed_out = False
        while exits and sum(it.left for it in [*exits, order]) > abs(order.contract.position):
            account.end(exits.pop(0), "canceled", "reduce_only")
            pushed_out = True
        account.place(order)
        return {"clientOid": self.client_id_of(order)} if pushed_out else self.ids(order)

    def create_plan(self, given):
        order, price = self.read_order(given), given.number("triggerPrice")
        order.kind = given.choice("planType", ["normal_plan"])
        source = given.choice("triggerType", ["mark_price", "fill_price"])
        order.triggers = [Trigger(price, price > order.contract.mark, order.limit, source)]
        order.limit = None
        self.admit(order, CLIENT_ID, self.account.working)
        return self.ids(self.account.place(order))

    def create_exit(self, given):
        contract, kind = self.margined(given), given.choice("planType", EXITS)
        side = given.choice("holdSide", {"buy": -1, "sell": 1})  # In one-way mode.
        if not contract.closable(side):
            raise Refusal("no_position")
        size = contract.most if kind.startswith("pos") else given.number("size")
        order = Order(contract, given.get("clientOid", ""), side, size, kind=kind)
        order.reduce_only = order.tied = True
        limit = given.number("executePrice", needed=False) or None
        rises, source = (side > 0) == ("loss" in kind), given.get("triggerType", "fill_price")
        order.triggers = [Trigger(given.number("triggerPrice"), rises, limit, source)]
        self.admit(order, CLIENT_ID, self.account.working)
        return self.ids(self.account.place(order))

    def order_id(self, order):
        return str(1_098_394_857_200_000_000 + order.id)

    def client_id_of(self, order):
        return order.client_id or str(1_098_394_857_300_000_000 + order.id)

    def ids(self, order):
        return {"orderId": self.order_id(order), "clientOid": self.client_id_of(order)}

    def named(self, given, orders, otherwise):
        orders = [it for it in self.listed(orders, given["symbol"]) if not it.triggers]
        return self.one(orders, given.get("orderId"), given.get("clientOid"), otherwise)

    def cancel(self, given):
        order = self.named(given, self.account.working, "not_open")
        self.account.end(order, "canceled", "user")
        return self.ids(order)

    def cancel_plans(self, given):
        """With no list it cancels all of the kind. One that it misses is no error."""
        kind = given.get("planType", "normal_plan")
        plans = [
            it for it in self.listed(self.account.working, given.get("symbol")) if it.kind == kind
        ]
        done, missed = [], []
        for ids in given.get("orderIdList") or map(self.ids, plans):
            if found := self.matching(plans, ids.get("orderId"), ids.get("clientOid")):
                self.account.end(found[0], "canceled", "user")
                done.append(self.ids(found[0]))
            else:
                missed.append(ids | {"errorMsg": "notExistend"})
        return {"successList": done, "failureList": missed}

    def detail(self, given):
        shown = self.order(self.named(given, self.known_orders(), "no_order"))
        shown["state"] = shown.pop("status")
        return shown

    def paged(self, given, rows, show, name, days=90, usual=100):
        span = self.span(given.whole("startTime"), given.whole("endTime"), days)
        rows = self.listed(rows, given.get("symbol") if name != "bills" else None, span)[::-1]
        rows = [it for it in rows if int(self.order_id(it)) < given.whole("idLessThan", 10**19)]
        rows = rows[: min(given.limit(usual, 100), self.page)]
        if not rows:
            return {name: [] if name == "bills" else None, "endId": None}
        return {name: list(map(show, rows)), "endId": self.order_id(rows[-1])}

    def entrusted(self, given, orders, show):
        orders = [it for it in orders if bool(it.ending) == ("history" in self.request.path)]
        orders = self.matching(orders, given.get("orderId"), given.get("clientOid"))
        return self.paged(given, orders, show, "entrustedList")

    def orders(self, given):
        orders = [it for it in self.known_orders() if not it.triggers]
        orders = [it for it in orders if given.get("orderSource") in (None, self.origin(it))]
        return self.entrusted(given, orders, self.order)

    def plans(self, given):
        kinds = given.choice("planType", {"normal_plan": ["normal_plan"], "profit_loss": EXITS})
        plans = [it for it in self.known_orders() if it.kind in kinds]
        plans = [it for it in plans if given.get("planStatus") in (None, self.plan_status(it))]
        return self.entrusted(given, plans, self.plan)

    def sub_orders(self, given):
        plans = [it for it in self.account.orders if it.kind == given["planType"]]
        child = self.one(plans, given["planOrderId"], None).child
        return [
            {"orderId": self.order_id(it), "price": text(it.limit), "status": "success"}
            | {"type": "limit" if it.limit else "market"}
            for it in filter(None, [child])
        ]

    def origin(self, order):
        if order.parent and order.parent.kind in EXITS:
            return order.parent.kind.removesuffix("_plan") + (
                "_limit" if order.limit else "_market"
            )
        return order.kind or ("normal" if order.limit else "market")

    def direction(self, order):
        is_forced = order.kind == "liquidation"
        return self.position_mode() | {
            "symbol": self.symbol(order.contract),
            "side": side_of(order),
            "tradeSide": "burst_" * is_forced + side_of(order) + "_single",
            "enterPointSource": "SYS" if is_forced else "API",
        }

    def terms(self, order):
        return (self.ids(order) | self.direction(order)) | {
            "size": text(order.quantity),
            "posSide": "net",
            "marginCoin": "USDT",
            "marginMode": margin_mode(order.contract),
            "cTime": str(order.created),
            "uTime": str(order.updated),
        }

    def order(self, order):
        working = "partially_filled" if order.fills else "live"
        return self.terms(order) | {
            "status": {None: working, "filled": "filled"}.get(order.ending, "canceled"),
            "orderType": "limit" if order.limit else "market",
            "orderSource": self.origin(order),
            "force": order.lifetime,
            "price": text(order.limit, ""),
            "priceAvg": text(order.average, ""),
            "baseVolume": text(order.filled),
            "quoteVolume": text(order.total("value")),
            "fee": text(-order.total("fee")),
            "totalProfits": text(order.total("profit")),
            "leverage": text(order.contract.leverage),
            "reduceOnly": "YES" if order.reduce_only else "NO",
        }

    def plan_status(self, order):
        return PLAN_STATES.get(order.ending, "cancelled")

    def plan(self, order):
        trigger, child = order.triggers[0], order.child
        shown = self.terms(order) | {
            "planType": order.kind,
            "planStatus": self.plan_status(order),
            "orderType": "limit" if trigger.limit else "market",
            "price": text(trigger.limit),
            "executePrice": text(trigger.limit),
            "triggerPrice": text(trigger.price),
            "triggerType": trigger.kind,
        }
        if order.kind.startswith("pos"):
            shown["size"] = "0"
        if order.ending:
            shown["executeOrderId"] = self.order_id(child) if child else ""
            shown["priceAvg"] = text(child and child.average)
            shown["baseVolume"] = text(child and child.filled)
        return shown

    def fills(self, given):
        rows = [it for it in self.statement() if it.order]
        rows = [it for it in rows if given.get("orderId") in (None, self.order_id(it.order))]
        days = 7 if "history" in self.request.path else 90
        return self.paged(given, rows, self.fill, "fillList", days)

    def fill(self, entry):
        fee = {"deduction": "no", "feeCoin": "USDT", "totalDeductionFee": None}
        return self.direction(entry.order) | {
            "tradeId": self.order_id(entry),
            "orderId": self.order_id(entry.order),
            "price": text(entry.price),
            "baseVolume": text(entry.quantity),
            "quoteVolume": text(entry.value),
            "feeDetail": [fee | {"totalFee": text(-entry.fee)}],
            "profit": text(entry.profit),
            "tradeScope": "maker" if entry.is_maker else "taker",
            "cTime": str(entry.created),
        }

    def business(self, entry):
        if not entry.order:
            return "contract_settle_fee"
        return "burst_" * entry.is_liquidation + side_of(entry.order)

    def bills(self, given):
        """Those of all symbols: it has no parameter for one."""
        rows = [
            it for it in self.statement() if given.get("businessType") in (None, self.business(it))
        ]
        return self.paged(given, rows, self.bill, "bills", days=30, usual=20)

    def bill(self, entry):
        return {
            "billId": self.order_id(entry),
            "symbol": self.symbol(entry.contract),
            "amount": text(entry.profit if entry.order else -entry.fee),
            "fee": text(-entry.fee if entry.order else 0),
            "feeByCoupon": "",
            "businessType": self.business(entry),
            "coin": "USDT",
            "balance": text(entry.wallet),
            "cTime": str(entry.created),
        }
