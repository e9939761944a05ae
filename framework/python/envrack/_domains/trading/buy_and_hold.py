"""Buying the market once and keeping it. Two questions need two forms of that.

`under_same_rules` is what this agent could have had by holding, for `envrack.evaluate`.
`benchmark` is what the market itself earned, for `envrack.judge` and its test of timing.
"""

from typing import Any

import numpy as np

from ..._composition import Composition
from ..._evaluate.players import Constant, Player
from ..._evaluate.playing import without_policy
from ...components import Component, Lanes, Setup

_TARGET_FRACTION = 3  # ENVRACK_UNIT_TARGET_FRACTION in the trading contract.
_ORDER_COLUMNS = ("order_count", "order_size", "order_unit", "order_asset")
_UNLEVERED = {"leverage": 1, "short": False}
# Prices move between the fills, so the last purchase may cost a little more than is left.
_SIMULATED = _UNLEVERED | {"short_rate": 0, "unaffordable": "trim"}


class BuyAndHold(Component):
    """An action that ignores the agent: it buys equal values of all symbols, once.

    It keeps the signals of the action that it replaces, at 0, since others may read them.
    """

    def __init__(self, replaced: list[dict[str, Any]], share: float = 1) -> None:
        self.replaced, self.share = replaced, share

    def create(self, setup: Setup) -> None:
        self.assets = len(setup.constant("trading.symbols"))
        shape = (self.assets,) if self.assets > 1 else ()
        setup.declare("holding_choice", flags="action", categories=["hold"])
        setup.publish_constant("trading.needs", ["market"])
        self.count = setup.declare("order_count", np.int64)
        self.size = setup.declare("order_size", shape=shape)
        self.unit = setup.declare("order_unit", np.int64, shape)
        self.asset = setup.declare("order_asset", np.int64, shape)
        for signal in self.replaced:
            name, is_order = signal["name"], signal["name"].startswith("order_")
            if name not in _ORDER_COLUMNS:
                setup.declare(
                    name,
                    signal["type"],
                    shape if is_order else signal["shape"],
                    flags={"observed"} & {*signal["flags"]},
                    labels=() if is_order else signal.get("labels", ()),
                )

    def act(self, lanes: Lanes) -> None:
        lanes[self.count] = (lanes.step == 1) * (self.assets if lanes.pass_number == 0 else 0)
        lanes[self.size] = self.share / self.assets
        lanes[self.unit] = _TARGET_FRACTION
        lanes[self.asset] = np.arange(self.assets)


def venue_of(composition: Composition) -> tuple[str, dict[str, Any]]:
    """Its place in the manifest, and its entry with every default."""
    exchange = composition.description["manifest"]["exchange"]
    if isinstance(exchange, list):
        return f"exchange.{len(exchange) - 1}", exchange[-1]
    return "exchange", exchange


def under_same_rules(composition: Composition) -> tuple[Composition, Player]:
    """The same market, costs, gates and features, bought without leverage."""
    place, venue = venue_of(composition)
    replaced = [signal for signal in composition.signals.values() if signal["writer"] == "action"]
    edits: dict[str, Any] = without_policy(composition.recipe) | {"action": BuyAndHold(replaced)}
    if venue["type"] == "simulated":
        edits |= {f"{place}.{key}": value for key, value in _SIMULATED.items()}
    return composition.edited(edits), Constant("hold")


def benchmark(composition: Composition, start: str, share: int = 1) -> tuple[Composition, Player]:
    """The market itself at the same fees, which no gate, lot or cap on volume holds back.

    Each symbol is bought on its first bar from `start` on. It is owned, and so pays no funding.
    With a `share` of 0 it is an account that keeps its cash.
    """
    place, venue = venue_of(composition)
    constants = composition.description["constants"]
    edits: dict[str, Any] = dict.fromkeys(("policy", "guard", "intended_leaks", "reward"))
    edits |= {"features": {"account": {"type": "account"}}, "env.episode.from": start}
    if venue["type"] == "simulated":
        terms = _SIMULATED | {"max_volume_share": None, "lot": 1e-9, "funding": None}
    elif venue["type"] == "order_book":
        terms = dict(_UNLEVERED)
    else:
        terms = {}
    if not terms:
        edits["action"] = BuyAndHold([], share / constants.get("trading.leverage", 1))
        choice = "hold"
    elif (assets := len(constants["trading.symbols"])) == 1:
        # A roll keeps the count of contracts, whatever they are worth, and so would lever it.
        rolls = venue.get("instrument", {}).get("type") == "future"
        edits["action"] = {"type": "levels", "levels": [0, 1], "rebalance": rolls}
        choice = str(share)
    else:
        edits["action"], choice = {"type": "weights"}, repr(share / assets)
        terms["min_rebalance"] = 1e300
    edits |= {f"{place}.{key}": value for key, value in terms.items()}
    gates = int(place.partition(".")[2] or 0)
    # One at a time, so that the venue's entry stays as it was written, with its paths.
    recipe = composition.recipe.edited(
        [*edits.items(), *[("exchange.0", None)] * gates], swap=False
    )
    return Composition(recipe, composition), Constant(choice)
