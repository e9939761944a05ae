"""Which orders Alpaca takes, from its pages on orders, margin, fractions and user protection."""

from decimal import Decimal

from . import hours
from .market import CENT
from .venue import Answer

LEAST_MARGIN_EQUITY = 2000
MARKET_PURCHASE_MARKUP, SHORT_SALE_MARKUP = Decimal("1.04"), Decimal("1.03")


def error(code, message):
    return {"code": code, "message": message}


def may_trade_together(one, other):
    """The table of wash trades: of two opposite orders, only limits that do not cross may rest."""
    if one.buys == other.buys:
        return False
    purchase, sale = (one, other) if one.buys else (other, one)
    return not (purchase.limit and sale.limit and purchase.limit < sale.limit)


class Rules:
    """A part of the stand-in. A test may set any of these attributes."""

    def __init__(self):
        self.multiplier = 2  # 1 is an account without margin, and 4 has that much within the day.
        self.shorting_enabled = True
        self.lifetimes = ["day", "gtc", "ioc", "cls"]  # The last two are not for every account.
        self.lacks = {}  # By symbol, the flags of its asset that are false.

    def has(self, symbol, flag):
        if self.crypto and flag in ("marginable", "shortable", "easy_to_borrow"):
            return False
        return flag not in self.lacks.get(symbol, [])

    def equity(self):
        return self.market.cash + sum(it.holding * it.price for it in self.market.listings.values())

    def present_multiplier(self):
        return self.multiplier if self.equity() >= LEAST_MARGIN_EQUITY else 1

    def may_short(self):
        return self.shorting_enabled and self.present_multiplier() > 1

    def opens(self, order):
        holding = self.market.listings[order.symbol].holding
        return holding >= 0 if order.buys else holding <= 0

    def power_needed(self, order):
        ask = self.market.listings[order.symbol].touch(True)
        if order.buys:
            return order.left * (order.limit or ask * MARKET_PURCHASE_MARKUP)
        return order.left * max(order.limit or 0, ask * SHORT_SALE_MARKUP)

    def buying_power(self, multiplier):
        """Orders that open take from it at once, and those that close add only once they fill."""
        market = self.market
        values = [(symbol, abs(it.holding) * it.price) for symbol, it in market.listings.items()]
        values += [(it.symbol, self.power_needed(it)) for it in market.unpaired() if self.opens(it)]
        used = sum(
            value * (1 if self.has(it, "marginable") else multiplier) for it, value in values
        )
        return max(self.equity() * multiplier - used, Decimal(0))

    def cash_power(self):
        """For what cannot be bought on margin."""
        if self.crypto:
            return self.market.cash - self.market.locked_cash()
        multiplier = min(self.present_multiplier(), 2)
        return self.buying_power(multiplier) / multiplier

    def require(self, holds, message):
        if not holds:
            raise self.violation(422, error(42210000, message))

    def forbid(self, holds, message):
        if holds:
            raise self.violation(403, error(40310000, message))

    def check_form(self, order, is_pair):
        kind, lifetime, quantity = order.kind, order.lifetime, order.quantity
        self.require(quantity > 0 and not quantity % Decimal("1e-9"), "invalid qty")
        if self.crypto:
            self.require(kind in ("market", "limit") and not is_pair, "invalid crypto order type")
            self.require(lifetime in ("gtc", "ioc"), "invalid crypto time_in_force")
            self.require(quantity >= Decimal("0.01"), "qty is below the minimum")
            return
        self.require(lifetime in ("day", "gtc", "ioc", "cls"), "invalid time_in_force")
        if quantity % 1:
            self.require(self.has(order.symbol, "fractionable"), "asset is not fractionable")
            plain = (kind, lifetime) == ("market", "day")
            self.require(plain, "fractional orders must be market and day")
        if is_pair:
            self.require(kind == "limit" and lifetime in ("day", "gtc"), "invalid oco order")

    def check_time(self, order):
        market, now = self.market, self.market.now()
        if not self.crypto and order.lifetime not in self.lifetimes:
            raise Answer(422, error(42210000, "time_in_force is not available for this account"))
        if order.lifetime == "ioc":
            self.require(market.is_open(), "ioc orders are only accepted during market hours")
        today = hours.date_at(now)
        if order.lifetime == "cls" and market.new_york and hours.trades_on(today):
            too_late = hours.regular(today)[1] - 600 <= now < hours.at(today, 19)
            self.require(not too_late, "cls orders must be submitted before the cut-off")

    def check_stop(self, order, stop):
        """It must lie a cent beyond the market, and beyond the limit of its pair."""
        bases = [self.market.listings[order.symbol].price, *filter(None, [order.limit])]
        if stop < max(bases) + CENT if order.buys else stop > min(bases) - CENT:
            side = "above" if order.buys else "below"
            raise Answer(422, error(42210000, f"stop price must be {side} the base price"))

    def check_wash_trade(self, order):
        """A new pair is exempt. The legs of one that rests are taken to count, in case they do."""
        others = self.market.working_in(order.symbol)
        clash = any(may_trade_together(order, other) for other in others)
        self.forbid(clash, "potential wash trade detected. use complex orders")

    def check_means(self, order, is_pair):
        market, symbol = self.market, order.symbol
        if not self.opens(order) or (self.crypto and not order.buys):
            # No order crosses from long to short, or takes shares that another is for.
            free = abs(market.listings[symbol].holding) - market.locked(symbol, order.buys)
            numbers = f"(requested: {order.quantity}, available: {free})"
            self.forbid(order.quantity > free, f"insufficient qty available for order {numbers}")
            return
        self.require(not is_pair, "oco orders must be exit orders")
        against = any(it.buys != order.buys and self.opens(it) for it in market.working_in(symbol))
        if order.buys:
            self.forbid(against, "cannot open a long buy while a short sell order is open")
            least = 10 if self.crypto else 1
            too_small = market.worth(order) < least
            self.forbid(too_small, f"cost basis must be >= minimal amount of order {least}")
        else:
            self.forbid(against, "cannot open a short sell while a long buy order is open")
            self.require(not order.quantity % 1, "fractional orders cannot be sold short")
            if not self.may_short():
                raise Answer(403, error(40310000, "account is not allowed to short"))
            if not self.has(symbol, "shortable") or not self.has(symbol, "easy_to_borrow"):
                raise Answer(422, error(42210000, f'asset "{symbol}" cannot be sold short'))
        if self.crypto:
            self.forbid(not market.can_afford(order), "insufficient balance for USD")
        else:
            power = self.buying_power(self.present_multiplier())
            power = power if self.has(symbol, "marginable") else self.cash_power()
            self.forbid(self.power_needed(order) > power, "insufficient buying power")
