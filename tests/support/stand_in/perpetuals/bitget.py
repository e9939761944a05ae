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
Whether a transfer to the insurance fund names a symbol is not said, and here it does not.
Left out: TP/SL preset on an order, and trailing stops.
"""

from .account import Refusal
from .bitget_account import ERRORS, BitgetAccount, margin_mode
from .contract import Order, Trigger
from .face import text

EXITS = ["profit_plan", "loss_plan", "pos_profit", "pos_loss"]
PLAN_STATES = {None: "live", "triggered": "executed", "failed": "fail_execute"}
CLIENT_ID = r"[\w:#+ -]{1,50}"


def side_of(order):
    return "buy" if order.side > 0 else "sell"


class Bitget(BitgetAccount):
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
        forced = {"liquidation": "burst_{}_single", "adl": "dte_sys_adl_{}_in_single_side_mode"}
        return self.position_mode() | {
            "symbol": self.symbol(order.contract),
            "side": side_of(order),
            "tradeSide": forced.get(order.kind, "{}_single").format(side_of(order)),
            "enterPointSource": "SYS" if order.kind in forced else "API",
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
            return "risk_captital_user_transfer" if entry.is_penalty else "contract_settle_fee"
        if entry.is_adl:
            return f"adl_{side_of(entry.order)}_in_single_side_mode"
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
            "symbol": "" if entry.is_penalty else self.symbol(entry.contract),
            "amount": text(entry.profit if entry.order else -entry.fee),
            "fee": text(-entry.fee if entry.order else 0),
            "feeByCoupon": "",
            "businessType": self.business(entry),
            "coin": "USDT",
            "balance": text(entry.wallet),
            "cTime": str(entry.created),
        }
