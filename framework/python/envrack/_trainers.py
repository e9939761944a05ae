"""What the adapters for trainers share."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from gymnasium import Space, spaces

from ._common.values import DTYPES, Array
from ._gym.spaces import Declaration, choices_of, flat_bounds, is_float


class ZeroBased:
    """Trainers count discrete choices from 0, wherever a component's bounds start."""

    def __init__(self, space: Space[Any]) -> None:
        self.original = self.space = space
        self._start: Any = None
        self._parts: dict[str, ZeroBased] = {}
        if isinstance(space, spaces.Dict):
            self._parts = {name: ZeroBased(part) for name, part in space.items()}
            self.space = spaces.Dict([(name, part.space) for name, part in self._parts.items()])
        elif isinstance(space, spaces.Discrete) and space.start != 0:
            self.space, self._start = spaces.Discrete(int(space.n)), space.start
        elif isinstance(space, spaces.MultiDiscrete) and space.start.any():
            self.space, self._start = spaces.MultiDiscrete(space.nvec), space.start

    def native(self, actions: Any) -> Any:
        """Whatever is malformed passes through, for the batch to refuse."""
        if self._parts and isinstance(actions, dict) and actions.keys() == self._parts.keys():
            return {name: self._parts[name].native(part) for name, part in actions.items()}
        if self._start is None:
            return actions
        try:
            return np.add(actions, self._start)
        except (TypeError, ValueError):
            return actions

    def counted(self, actions: Any) -> Any:
        """The reverse of `native`."""
        if self._parts:
            return {name: self._parts[name].counted(part) for name, part in actions.items()}
        return actions if self._start is None else actions - self._start


class ActionCode:
    """How a network's actions, one flat row a lane, stand for an action's parts.

    A Box is stretched over the parts' bounds. Choices count from 0. Among choices, a continuous
    element is one of some evenly spaced values, from its lower bound to its upper.
    """

    def __init__(self, actions: Mapping[str, Declaration], space: Space[Any]) -> None:
        self.actions, self.space = actions, space
        self.widths = [math.prod(action["shape"]) for action in actions.values()]
        self.low, self.high = flat_bounds(list(actions.values()), np.float64)
        span = self.high - self.low
        #: An element is `offset + scale * the network's`, within `low` and `high`.
        self.offset, self.scale = self.low, np.ones_like(span)
        #: The choices of each element. A Box has none.
        self.counts: list[int] = []
        if isinstance(space, spaces.Box):
            low, high = (bound.ravel().astype(np.float64) for bound in (space.low, space.high))
            if np.allclose(low, self.low) and np.allclose(high, self.high):
                self.offset = np.zeros_like(span)
            else:
                self.scale = span / (high - low)
                self.offset = self.low - low * self.scale
        else:
            counts = np.ravel(getattr(space, "nvec", getattr(space, "n", ())))
            continuous = np.repeat([is_float(action) for action in actions.values()], self.widths)
            self.scale = np.where(continuous, span / np.maximum(counts - 1, 1), 1.0)
            self.counts = counts.tolist()

    @classmethod
    def for_training(cls, actions: Mapping[str, Declaration], grid: int) -> Self:
        """`grid` is the number of those values."""
        counts = [
            grid if is_float(action) else choices_of(action)
            for action in actions.values()
            for _ in range(math.prod(action["shape"]))
        ]
        if all(map(is_float, actions.values())):
            return cls(actions, spaces.Box(-1, 1, (len(counts),), np.float32))
        single = len(counts) == 1
        return cls(actions, spaces.Discrete(counts[0]) if single else spaces.MultiDiscrete(counts))

    def parts(self, chosen: Array) -> dict[str, Array]:
        """Ready for a step."""
        values = self.offset + self.scale * chosen.reshape(len(chosen), -1)
        values, parts, start = np.minimum(np.maximum(values, self.low), self.high), {}, 0
        for (name, action), width in zip(self.actions.items(), self.widths, strict=True):
            part = values[:, start : (start := start + width)].astype(DTYPES[action["type"]])
            parts[name] = part.reshape(-1, *action["shape"])
        return parts

    def masks(self, allowed: Mapping[str, Array], lanes: int) -> Array:
        """Every element's choices end to end. A part that `allowed` lacks allows all."""
        sizes = np.add.reduceat(self.counts, np.cumsum([0, *self.widths[:-1]])).tolist()
        pairs = zip(self.actions, sizes, strict=True)
        return np.hstack([allowed.get(name, np.ones((lanes, size), bool)) for name, size in pairs])
