"""What is attacked: an action and an exchange with no costs, on a fair market."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from . import markets, walks
from .markets import bars

TYPES = dict.fromkeys(("book", "trades", "chain"), "table")


@dataclass
class Scenario:
    name: str
    action: dict
    exchange: dict = field(default_factory=dict)
    market: Callable = field(default_factory=bars)
    gates: tuple = ()
    data: dict = field(default_factory=dict)
    known: str = ""  # Why a profit here is a stated limit of the model, and no fault.

    def manifest(self, tables):
        return {
            "envrack": 1,
            "data": {name: {"type": TYPES.get(name, "bars")} for name in tables} | self.data,
            "env": {"type": "trading", "bankrupt_below": 0},
            "action": self.action,
            "exchange": [*self.gates, {"type": "simulated", "max_open_orders": 6} | self.exchange],
            "reward": {"type": "pnl"},
        }


def order(*more_types, **parameters):
    return {"type": "order", "types": ["market", "limit", "stop", *more_types]} | parameters


def instrument(kind, leverage=1, **terms):
    return {"leverage": leverage, "short": True, "instrument": {"type": kind, **terms}}


def options(**source):
    contracts = [{"right": right, "tenor": f"{walks.ROWS}h"} for right in ("call", "put")]
    return {"bars": {"type": "options", "underlying": "index", "contracts": contracts} | source}


EVERY_TYPE = order("stop_limit", "iceberg", "market_on_close", display=0.4)
IMMEDIATE = {"type": "order", "lifetime": "immediate_or_cancel"}
FLAGGED = order(reduce_only=True, post_only=True, cancel_one=True)
TIGHT = order(stop_loss=0.0025, take_profit=0.01)
WIDE = order(stop_loss=0.01, take_profit=0.0025)
OF_OPTIONS = order(max_offset=0.99, sizing="quantity", max_size=100)
LEVELS = {"type": "levels"}
WEIGHTS = {"type": "weights"}
BRACKET = {"type": "bracket", "stops": [-0.001, -0.005, -0.02], "targets": [0.001, 0.005, 0.02]}

SHORT = {"short": True}
TRIM = SHORT | {"unaffordable": "trim"}
ISOLATED = {"leverage": 50}
ACCOUNT = ISOLATED | {"margin": "account", "maintenance_rate": 0.01}
CAP = SHORT | {"max_volume_share": 0.3}
IMPACT = SHORT | {"impact": {"coefficient": 0.1, "window": walks.ROWS}}
CORPORATE = {"corporate_actions": {"dividend": "dividend", "split": "split"}}
FUTURE = instrument("future", 10, multiplier=10)
OPTION = instrument("option", multiplier=1)
BOOK = {"type": "order_book", "table": "book", "trades": "trades", "tick": markets.BOOK_TICK}
LIMITS = {"type": "limits", "max_weight": 0.6, "max_turnover": 2}
LOSS_STOP = {"type": "limits", "max_daily_loss": 0.003, "close_on_loss": True}
DAY_TRADER = {"type": "pattern_day_trader", "max_day_trades": 1, "to": "2200-01-01"}

PAIR = bars(symbols=2)
NO_GAPS = bars(gaps=0)
BUSY = bars(markets.busy_when_moving)

INSURANCE = (
    "An isolated position cannot lose more than its margin, so a gap past its bankruptcy price is "
    "the venue's loss. Account margin has no such cover."
)
VOLUME = (
    "A volume cap is a share of the whole bar's volume, which is larger when the price runs on. So "
    "a stop order that the cap cuts fills more when it wins."
)

SCENARIOS = [
    Scenario("levels", LEVELS, SHORT),
    Scenario("levels/close", LEVELS, {"fill": "close", "leverage": 3}),
    Scenario("levels/isolated", LEVELS, ISOLATED, NO_GAPS),
    Scenario("levels/isolated-gaps", LEVELS, ISOLATED, known=INSURANCE),
    Scenario("levels/account", LEVELS, ACCOUNT),
    Scenario("continuous", {"type": "continuous"}, {"leverage": 3}),
    Scenario("continuous/busy-cap", {"type": "continuous"}, CAP, BUSY),
    Scenario("hold_buy_sell", {"type": "hold_buy_sell", "size": 0.4, "sell": "size"}, SHORT),
    Scenario("bracket", BRACKET, SHORT),
    Scenario("bracket/close", BRACKET, SHORT | {"fill": "close"}),
    Scenario("bracket/isolated", BRACKET, ISOLATED, NO_GAPS),
    Scenario("bracket/cap", BRACKET, CAP, bars(markets.dry_bars)),
    Scenario("bracket/busy-cap", BRACKET, CAP, BUSY, known=VOLUME),
    Scenario("order/spot", order()),
    Scenario("order/short", order(), SHORT),
    Scenario("order/trim", order(), TRIM),
    Scenario("order/quantity", order(sizing="quantity", max_size=100), SHORT),
    Scenario("order/types", EVERY_TYPE, SHORT),
    Scenario("order/stop-limit", order("stop_limit", limit_offset=-0.0025), SHORT),
    Scenario("order/day", EVERY_TYPE | {"lifetime": "day"}, SHORT, bars(markets.dry_bars)),
    Scenario("order/immediate", IMMEDIATE, CAP),
    Scenario("order/flags", FLAGGED, SHORT),
    Scenario("order/tight-stop", TIGHT, SHORT),
    Scenario("order/wide-stop", WIDE, TRIM),
    Scenario("order/stop-only", order(stop_loss=0.005)),
    Scenario("order/target-only", order(take_profit=0.005), SHORT),
    Scenario("order/close", EVERY_TYPE, SHORT | {"fill": "close"}),
    Scenario("order/pessimistic", WIDE, SHORT | {"gap_fills": "pessimistic"}),
    Scenario(
        "order/ticks", TIGHT, SHORT | {"tick": walks.TICK, "lot": 7}, bars(walk=walks.lattice)
    ),
    Scenario("order/isolated", order(), ISOLATED, NO_GAPS),
    Scenario("order/account", order(), ACCOUNT),
    Scenario("order/cap", EVERY_TYPE, CAP),
    Scenario("order/cap-spot", order(), CAP | {"short": False}),
    Scenario("order/cap-brackets", WIDE, CAP),
    Scenario("order/busy-cap", order(), CAP, BUSY, known=VOLUME),
    Scenario("order/busy-cap-limits", {"type": "order"}, CAP | {"max_volume_share": 0.8}, BUSY),
    Scenario("order/impact-brackets", WIDE, IMPACT, BUSY),
    Scenario("order/impact", order(), IMPACT, BUSY),
    Scenario("portfolio/weights", WEIGHTS, {"lot": 1}, bars(symbols=3)),
    Scenario("portfolio/margin", WEIGHTS, ACCOUNT, PAIR),
    Scenario("portfolio/halts", WEIGHTS, SHORT | {"delist_after": 2}, markets.halting),
    Scenario("portfolio/orders", order(), {}, PAIR),
    Scenario("portfolio/opposed", order(), SHORT, bars(symbols=2, correlation=-0.8)),
    Scenario("portfolio/three", order(), {"unaffordable": "reject"}, bars(symbols=3)),
    Scenario("portfolio/brackets", TIGHT, ACCOUNT, PAIR),
    Scenario(
        "stock", TIGHT, instrument("stock", 2) | CORPORATE, bars(markets.dividends_and_splits)
    ),
    Scenario(
        "stock/weights", WEIGHTS, SHORT | CORPORATE, bars(markets.dividends_and_splits, symbols=2)
    ),
    Scenario("crypto", WIDE, instrument("crypto", 10)),
    Scenario("forex", order(), instrument("forex", 30, pair="EURUSD", multiplier=1000)),
    Scenario(
        "forex/inverse", order(), instrument("forex", 50, pair="USDJPY"), bars(markets.inverted)
    ),
    Scenario(
        "forex/cross",
        order(),
        instrument("forex", 30, pair="EURJPY", rates={"USDJPY": "yen"}),
        markets.cross,
    ),
    Scenario("future", TIGHT, FUTURE, bars(markets.rolls)),
    Scenario("future/no-roll", order(), instrument("future", 10, roll=False), bars(markets.rolls)),
    Scenario(
        "option/model", OF_OPTIONS, OPTION, markets.underlying, data=options(volatility="implied")
    ),
    Scenario("option/chain", OF_OPTIONS, OPTION, markets.chain, data=options(chain="chain")),
    Scenario("book/levels", LEVELS, BOOK | SHORT, markets.book),
    Scenario("book/orders", order("stop_limit", "iceberg"), BOOK | SHORT, markets.book),
    Scenario("book/latency", FLAGGED, BOOK | {"latency": "20m"}, markets.book),
    Scenario("book/isolated", order(), BOOK | ISOLATED, partial(markets.book, gaps=0)),
    Scenario("book/lagging", IMMEDIATE, BOOK | SHORT, partial(markets.book, missed=0.7)),
    Scenario("gates/limits", TIGHT, SHORT, gates=(LIMITS,)),
    Scenario("gates/loss-stop", order(), SHORT, gates=(LOSS_STOP,)),
    Scenario("gates/portfolio", WEIGHTS, SHORT, PAIR, gates=(LIMITS | {"max_net": 0.3},)),
    Scenario("gates/day-trader", order(), instrument("stock"), gates=(DAY_TRADER,)),
]
BY_NAME = {scenario.name: scenario for scenario in SCENARIOS}
