"""Serves a perpetual venue with the faults of ../server.py, and a few more."""

from decimal import Decimal

from ..server import ANY_REQUEST, ORDERS_ONLY, StandIn
from .contract import Order


def assign(owner, name, value):
    is_exact = isinstance(getattr(owner, name), Decimal)
    setattr(owner, name, Decimal(str(value)) if is_exact else value)


def order_facts(order):
    names = ["id", "client_id", "side", "quantity", "filled", "average", "limit", "lifetime"]
    names += ["reduce_only", "kind", "bar", "ending", "why"]
    return {name: getattr(order, name) for name in names} | {
        "coin": order.contract.coin,
        "triggers": [trigger.price for trigger in order.triggers],
        "parent": order.parent and order.parent.id,
        "fee": order.total("fee"),
    }


class PerpetualsStandIn(StandIn):
    any_request = (*ANY_REQUEST, "524", "524_after")
    orders_only = (*ORDERS_ONLY, "307", "307_after", "fill_lag")

    def __init__(self, venue, seed):
        super().__init__(venue, seed)
        self.received = []  # Every order that came, taken or not, as it was sent.

    def choose_fault(self, request):
        fault = super().choose_fault(request)
        if self.venue.is_order(request):
            client_id, bar = self.sent[-1]
            facts = {"client_id": client_id, "bar": bar, "path": request.path, "fault": fault}
            facts["headers"] = request.headers
            self.received.append(facts | {"fields": self.venue.order_fields(request)})
        if fault != "fill_lag":
            return fault
        self.venue.fill_lag = 3
        return ""

    def change(self, name, value):
        account, contracts = self.market, self.market.contracts
        if name in ("skip", "skip_bars"):
            getattr(account, name)(value)
        elif name == "liquidate":
            account.liquidate(contracts[value], contracts[value].mark)
        elif name == "deleverage":
            account.deleverage(contracts[value[0]], Decimal(str(value[1])))
        elif name == "trade":
            units = Decimal(str(value[1]))
            account.place(Order(contracts[value[0]], "", 1 if units > 0 else -1, abs(units)))
        elif name in contracts:
            for setting in value.items():
                assign(contracts[name], *setting)
        elif owner := next((it for it in (self, self.venue, account) if name in vars(it)), None):
            assign(owner, name, value)
        else:
            for contract in contracts.values():
                assign(contract, name, list(value) if isinstance(value, list) else value)

    def control(self, changes):
        account = self.market
        account.close_bars()
        for change in changes.items():
            self.change(*change)

        def by_coin(name):
            return {coin: getattr(it, name) for coin, it in account.contracts.items()}

        payments = [entry for entry in account.statement if entry.is_funding]
        return {
            "now": account.now(),
            "wallet": account.wallet,
            "cash": account.wallet - account.total("cost"),  # As if positions were paid in full.
            "equity": account.equity(),
            "holding": account.contracts["BTC"].position,
            "positions": by_coin("position"),
            "leverages": by_coin("leverage"),
            "margin_modes": by_coin("margin_mode"),
            "hedged": account.hedged,
            "bars": by_coin("bars"),
            "orders": [order_facts(order) for order in account.orders],
            "funding": [[it.created, it.contract.coin, -it.fee] for it in payments],  # Received.
            "sent": self.sent,
            "received": self.received,
            "faults": self.faults,
            "requests": self.requests,
            "violations": self.venue.violations,
        }
