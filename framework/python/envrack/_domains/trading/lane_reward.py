"""The component that runs a reward written for one lane."""

import copy
import inspect
from typing import Any

from ..._errors import InputError
from ...components import Component, Lanes, Setup


class LaneReward(Component):
    """Runs a CustomReward, or a function like its `compute`."""

    def __init__(self, rule: Any) -> None:
        self.rule = rule

    def create(self, setup: Setup) -> None:
        self.value = setup.reward()
        self.equity = setup.input("equity", float, ())
        self.previous = setup.previous("equity", float, ())
        self.info = {"initial_equity": setup.initial("equity", float, ())}
        for name, signal in list(setup.signals().items())[:-1]:
            if not signal.shape and name not in ("reward", "episode_return"):
                self.info[name] = setup.input(name)

    def open(self, lane: int) -> Any:
        if inspect.isroutine(self.rule):
            return None  # A function has no state of its own, and must keep its closure.
        if inspect.isclass(self.rule):
            return self.rule()
        try:
            return copy.deepcopy(self.rule)
        except Exception as error:
            raise InputError(
                f"each lane needs a deep copy of the reward, which failed ({error}); pass its "
                "class, or keep what lanes share in a class attribute"
            ) from error

    def reset(self, lanes: Lanes) -> None:
        for rule in lanes.objects:
            if hasattr(rule, "reset"):
                rule.reset()

    def step(self, lanes: Lanes) -> None:
        columns = {name: lanes[signal].tolist() for name, signal in self.info.items()}
        if "time" in self.info and self.info["time"].type == "time":
            columns["virtual_time"] = [time / 10**9 for time in columns["time"]]
        before, now = lanes[self.previous].tolist(), lanes[self.equity].tolist()
        rules = [self.rule if rule is None else rule for rule in lanes.objects]
        infos = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
        lanes[self.value] = [
            float(getattr(rule, "compute", rule)(previous, equity, info))
            for rule, previous, equity, info in zip(rules, before, now, infos, strict=True)
        ]
