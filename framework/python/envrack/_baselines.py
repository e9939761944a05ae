"""What `evaluate` sets a policy beside."""

import math
from typing import Any

import numpy as np
from gymnasium import Space

from ._batch import Batch
from ._composition import Composition
from ._spaces import action_space, batched, choices_of
from .components import Component, Lanes, Setup

_TARGET_FRACTION = 3  # ENVRACK_UNIT_TARGET_FRACTION in the trading contract.
_BLOCK = 128


class RandomPolicy:
    """A lane's actions depend on its seed alone."""

    def __init__(self, space: Space[Any], seeds: list[int]) -> None:
        self._spaces = [batched(space, _BLOCK) for _ in seeds]
        for block, seed in zip(self._spaces, seeds, strict=True):
            block.seed(seed)
        self._calls = 0

    def __call__(self, observation: Any) -> Any:
        row = self._calls % _BLOCK
        self._calls += 1
        if row == 0:
            self._drawn = [block.sample() for block in self._spaces]
        if isinstance(self._drawn[0], dict):
            return {
                name: np.stack([lane[name][row] for lane in self._drawn]) for name in self._drawn[0]
            }
        return np.stack([lane[row] for lane in self._drawn])


class MaskedRandomPolicy:
    """Draws evenly among the choices that the masks allow."""

    def __init__(self, batch: Batch, seeds: list[int]) -> None:
        self._batch = batch
        self._actions = batch.composition.description["action_space"]
        self._unmasked = RandomPolicy(action_space(list(self._actions.values()), False), seeds)
        self._generators = [np.random.default_rng([seed, 1]) for seed in seeds]

    def __call__(self, observation: Any) -> Any:
        drawn = self._unmasked(observation)
        parts = drawn if isinstance(drawn, dict) else dict.fromkeys(self._actions, drawn)
        for name, allowed in self._batch.action_masks().items():
            action = self._actions[name]
            scores = np.stack([lane.random(allowed.shape[1]) for lane in self._generators])
            by_element = (scores + allowed).reshape(-1, *action["shape"], choices_of(action))
            parts[name] = by_element.argmax(-1) + math.ceil(action["low"])
        return parts


class BuyAndHold(Component):
    """An action that ignores the agent: it buys equal values of all symbols, once."""

    def create(self, setup: Setup) -> None:
        self.assets = len(setup.constant("trading.symbols"))
        shape = (self.assets,) if self.assets > 1 else ()
        setup.declare("action", flags="action", categories=["hold"])
        setup.publish_constant("trading.needs", ["market"])
        self.count = setup.declare("order_count", np.int64)
        self.size = setup.declare("order_size", shape=shape)
        self.unit = setup.declare("order_unit", np.int64, shape)
        self.asset = setup.declare("order_asset", np.int64, shape)

    def act(self, lanes: Lanes) -> None:
        lanes[self.count] = (lanes.step == 1) * (self.assets if lanes.pass_number == 0 else 0)
        lanes[self.size] = 1 / self.assets
        lanes[self.unit] = _TARGET_FRACTION
        lanes[self.asset] = np.arange(self.assets)


def is_market(composition: Composition) -> bool:
    return "execution_bars" in composition.description["tables"] and all(
        name in composition.signals for name in ("order_count", "equity", "time")
    )


def holding(composition: Composition) -> Composition:
    """The same market, costs and features, bought without leverage."""
    exchange = composition.description["manifest"]["exchange"]
    chained = isinstance(exchange, list)
    venue = exchange[-1] if chained else exchange
    place = f"exchange.{len(exchange) - 1}" if chained else "exchange"
    edits: dict[str, Any] = {"action": BuyAndHold()}
    if venue["type"] == "simulated":
        # Prices move between the fills, so the last purchase may cost a little more than is left.
        edits |= {f"{place}.leverage": 1, f"{place}.unaffordable": "trim"}
    return composition.edited(edits)
