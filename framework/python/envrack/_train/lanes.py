"""The lanes that a run learns on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from stable_baselines3.common import vec_env

from .._batch import Batch, Info
from .._common.times import to_time
from .._common.values import Array
from .._composition import Composition
from .._evaluate.bounds import has_clock, require_within
from .._trainers import ActionCode
from .observations import ObservationLayout


class Means:
    """Of arrays that come bit by bit, by name."""

    def __init__(self) -> None:
        self._totals: dict[str, list[float]] = defaultdict(lambda: [0.0, 0])

    def add(self, name: str, values: Array) -> None:
        total = self._totals[name]
        total[0] += float(values.sum())
        total[1] += values.size

    def add_results(self, prefix: str, info: Info) -> None:
        for name, values in info.get("results", {}).items():
            if f"_{name}" in info["results"]:
                self.add(prefix + name, values[info["_results"]])

    def take(self) -> dict[str, float]:
        means = {name: total / count for name, (total, count) in self._totals.items() if count}
        self._totals.clear()
        return means


class TrainingLanes(vec_env.VecEnv):  # type: ignore[misc]
    """Unlike envrack.sb3.VecEnv it takes any action, and it resets lanes itself, so that it can
    first read the reward terms of an episode's last step."""

    def __init__(
        self, composition: Composition, lanes: int, threads: int | None, grid: int
    ) -> None:
        self.layout = ObservationLayout(composition)
        self.code = ActionCode.for_training(composition.description["action_space"], grid)
        self._batch = Batch(
            composition, lanes, threads=threads, flatten=self.layout.flat, info=False
        )
        self.means = Means()
        self._followed: Composition | None = None
        self._actions: Mapping[str, Array] = {}
        super().__init__(lanes, self.layout.space, self.code.space)

    @property
    def batch(self) -> Batch:
        return self._batch

    def reset(self) -> Any:
        seeds = self._seeds
        self._reset_seeds()
        return self._checked(self._batch.reset(seeds)[0])

    def observe(self) -> Any:
        return self.layout.seen(self._batch.rack.observe())

    def step_async(self, actions: Array) -> None:
        self._actions = self.code.parts(actions)

    def step_wait(self) -> tuple[Any, Array, Array, list[Info]]:
        observation, reward, terminated, truncated, info = self.play(self._actions)
        self.means.add("reward/total", reward)
        for name in self._terms:
            self.means.add("reward/terms/" + name[len("reward.") :], self._batch.rack.read(name))
        done = terminated | truncated
        infos: list[Info] = [{} for _ in range(self.num_envs)]
        if "results" in info:
            self.means.add_results("episode/", info)
            for lane in np.flatnonzero(done).tolist():
                last = observation[lane] if self.layout.flat else _row(observation, lane)
                cut_short = not terminated[lane]
                infos[lane] = {"terminal_observation": last, "TimeLimit.truncated": cut_short}
            observation = self._checked(self._batch.reset(None, done)[0])
        return observation, reward.astype(np.float32), done, infos

    def play(self, actions: Mapping[str, Array], mask: Array | None = None) -> Any:
        """One step with no reset."""
        observation, *rest = self._batch.step(actions, mask)
        return self._checked(observation), *rest

    def action_masks(self) -> Array:
        return self.code.masks(
            self._batch.action_masks() if self._batch.masks else {}, self.num_envs
        )

    def close(self) -> None:
        self._batch.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) if attr_name != "render_mode" else None] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise AttributeError(attr_name)

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> Sequence[Any]:
        return list(getattr(self, method_name)())

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def _checked(self, observation: Any) -> Any:
        """Nothing from outside the range reaches the learner."""
        if (composition := self._batch.composition) is not self._followed:
            self._follow(composition)
        require_within(self._batch, self._span)
        return self.layout.seen(observation)

    def _follow(self, composition: Composition) -> None:
        self._followed = composition
        self._terms = [name for name in composition.signals if name.startswith("reward.")]
        episode = composition.episode if has_clock(composition) else {}
        start, end = (
            to_time(episode[key], f"env.episode.{key}") if episode.get(key) else None
            for key in ("from", "to")
        )
        self._span = start, end


def _row(observation: Mapping[str, Array], lane: int) -> dict[str, Array]:
    return {name: part[lane] for name, part in observation.items()}
