"""Acme, the made-up venue of examples/plugins/acme_venue. It tests the live core without CCXT."""

from typing import ClassVar

from ..venue import KEY, Answer
from .account import Refusal
from .contract import Order, Trigger
from .face import Face, text

REASONS = "path parameter client_id lot tick most band least_value has_risen has_fallen"
REASONS += " reduce_only margin position_mode symbol"


class Acme(Face):
    ERRORS: ClassVar = {reason: (0, reason) for reason in REASONS.split()} | {
        "signature": (0, "wrong key", 401),
        "duplicate": (0, "that id is taken", 409),
        "rate": (0, "too many requests", 429),
    }
    UNSURE = ((0, "the engine timed out", 504),)
    ORDER_PATHS = ("/order",)
    CLIENT_ID = ("id",)

    def __init__(self, account):
        super().__init__(account)
        self.rate_limits = False
        self.cancel_lag = 0  # How many more requests to cancel are ignored.
        self.lists_liquidations = True
        self.rejects_stops_later = False  # Once a bar has closed.
        self.routes = {
            "GET /time": (lambda given: {"time": self.time()}, False),
            "GET /bars": (self.get_bars, False),
            "GET /market": (self.get_market, True),
            "GET /account": (self.get_account, True),
            "POST /order": (self.post_order, True),
            "GET /order": (self.get_order, True),
            "DELETE /order": (self.delete_order, True),
            "GET /funding": (lambda given: self.entries(given, lambda it: not it.order), True),
            "GET /liquidations": (self.get_liquidations, True),
        }

    def reply(self, body):
        return body

    def error(self, code, message, status=400):
        return Answer(status, {"error": message}, {"Retry-After": 0})

    def check_signature(self, request):
        if request.headers.get("authorization") != KEY:
            raise Refusal("signature")

    def get_bars(self, given):
        span = given.whole("since"), float("inf")
        bars = self.candles(self.contract(given["symbol"]), given.whole("seconds"), *span, 10**6)
        return {"bars": [[bar[0], *map(text, bar[1:])] for bar in bars]}

    def get_market(self, given):
        contract = self.contract(given["symbol"])
        names = ("lot", "tick", "most", "least_value", "leverage")
        return {name: text(getattr(contract, name)) for name in names} | {
            "bid": text(contract.touch(-1)),
            "ask": text(contract.touch(1)),
            "margin": contract.margin_mode,
            "one_way": not self.account.hedged,
        }

    def get_account(self, given):
        positions = {
            self.symbol(it): {
                "quantity": text(it.position),
                "liquidation_price": text(self.account.liquidation_price(it)),
            }
            for it in self.contracts()
        }
        return {"free": text(self.account.available()), "positions": positions}

    def post_order(self, given):
        side = given.choice("side", {"buy": 1, "sell": -1})
        stop = given.number("stop", needed=False)
        order = Order(
            self.contract(given["symbol"]),
            given["id"],
            side,
            given.number("quantity"),
            given.number("limit", needed=False),
            "post_only" if given.flag("post_only") else "gtc",
            given.flag("reduce_only"),
            [Trigger(stop, side > 0)] if stop else [],
        )
        self.admit(order, "[0-9a-f]{32}", self.account.orders)
        return {"id": self.account.place(order).client_id}

    def find_order(self, given):
        found = self.matching(self.known_orders(), None, given["id"])
        return found and (found[0].child or found[0])

    def get_order(self, given):
        if not (order := self.find_order(given)):
            return {"order": None}
        if self.rejects_stops_later and order.waits and order.bar < len(self.account.bars):
            self.account.end(order, "rejected")
        amounts = {"filled": order.filled, "value": order.total("value"), "fee": order.total("fee")}
        status = {"status": order.ending or "open"}
        return {"order": {name: text(amount) for name, amount in amounts.items()} | status}

    def delete_order(self, given):
        if self.cancel_lag:
            self.cancel_lag -= 1
        elif order := self.find_order(given):
            self.account.end(order, "canceled", "user")
        return {}

    def get_liquidations(self, given):
        return self.entries(given, lambda it: it.is_liquidation and self.lists_liquidations)

    def entries(self, given, chosen):
        def shown(entry):
            amounts = {"quantity": entry.quantity, "value": entry.value, "paid": entry.fee}
            return {name: text(amount) for name, amount in amounts.items()} | {
                "id": str(entry.id),
                "symbol": self.symbol(entry.contract),
                "time": entry.created,
                "side": "buy" if entry.order and entry.order.side > 0 else "sell",
            }

        listed = [it for it in self.statement() if it.created >= given.whole("since")]
        return {"entries": [shown(it) for it in listed if chosen(it)]}
