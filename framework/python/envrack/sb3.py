"""A natively batched environment for Stable-Baselines3."""

import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Unpack

import gymnasium
import numpy as np
from stable_baselines3.common import vec_env
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from ._batch import Info
from ._common.values import Array, require_known
from ._controls import Controls
from ._environments import Options, VectorEnv
from ._errors import ActionError, InputError
from ._gym.info_rows import RowPool, info_columns, rows_of
from ._recipe import Manifest
from ._trainers import ZeroBased

__all__ = ["VecEnv"]

_ATTRIBUTES = ("render_mode", "metadata", "observation_space", "action_space")
_CUT_SHORT = "TimeLimit.truncated"


class VecEnv(Controls, vec_env.VecEnv):  # type: ignore[misc]
    """Takes the options of `envrack.make`. It reports episodes as a Monitor would."""

    def __init__(
        self,
        manifest: Manifest,
        num_envs: int = 1,
        *,
        threads: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        require_known(options, Options.__annotations__, "argument")
        if isinstance(wanted := options.get("info"), list | tuple) and "episode" in wanted:
            raise InputError("info: Stable-Baselines3 has its own use for 'episode'; leave it out")
        self._envs = VectorEnv(
            manifest, num_envs, threads=threads, autoreset_mode="same_step", copy=True, **options
        )
        self._batch = self._envs._batch
        if isinstance(self._batch.action_space, gymnasium.spaces.Dict):
            raise InputError(
                "Stable-Baselines3 cannot take an action with named parts; flatten=True joins "
                "them if they are all discrete or all continuous"
            )
        self._choices = ZeroBased(self._batch.action_space)
        self._actions: Any = None
        self._began = time.time()
        self.render_mode = self._envs.render_mode
        super().__init__(self._batch.lanes, self._batch.observation_space, self._choices.space)

    def reset(self) -> Any:
        options = {key: value for one in self._options for key, value in one.items()}
        self._reset_options()
        if options:
            raise InputError("options: there are none; use set_setting to choose how lanes start")
        seeds = self._seeds
        self._reset_seeds()
        observation, info = self._envs.reset(seed=seeds)
        self.reset_infos = rows_of(info_columns(info), np.arange(self.num_envs))
        return observation

    def policy_actions(self) -> Any:
        return self._choices.counted(super().policy_actions())

    def step_async(self, actions: Array) -> None:
        self._actions = self._choices.native(actions)

    def step_wait(self) -> tuple[Any, Array, Array, list[Info]]:
        actions, self._actions = self._actions, None
        if actions is None:
            raise ActionError("there are no actions; call step_async before step_wait")
        observation, reward, terminated, truncated, info = self._envs.step(actions)
        done = terminated | truncated
        last_observations, last_info = info.pop("final_obs", None), info.pop("final_info", {})
        results = last_info.pop("results", {})
        cut_short = {_CUT_SHORT: truncated & ~terminated}
        infos = self._infos.rows(info_columns(info) | cut_short)
        if last_observations is not None:
            ended = np.flatnonzero(done)
            finals = rows_of(info_columns(results), ended)
            seconds = round(time.time() - self._began, 6)
            endings = rows_of(info_columns(last_info) | cut_short, ended)
            for lane, last, result in zip(ended.tolist(), endings, finals, strict=True):
                self.reset_infos[lane] = infos[lane]
                del infos[lane][_CUT_SHORT]
                last["results"] = result
                last["episode"] = {"r": result["return"], "l": result["length"], "t": seconds}
                last["terminal_observation"] = last_observations[lane]
                infos[lane] = last
        return observation, reward.astype(np.float32), done, infos

    def close(self) -> None:
        self._envs.close()

    def get_images(self) -> Sequence[Array | None]:
        return self._envs.render() or [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """A lane's attributes are its public signals."""
        lanes = self._lanes(indices)
        if attr_name in _ATTRIBUTES:
            return [getattr(self, attr_name)] * len(lanes)
        if attr_name == "action_masks" and self._batch.masks is not None:
            return [lambda lane=lane: self.action_masks()[lane] for lane in lanes]
        if attr_name not in self._batch.composition.signals:
            raise AttributeError(f"there is no attribute or signal {attr_name!r}")
        return list(self.signal(attr_name)[lanes])

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Only a setting can be set."""
        mask = np.isin(range(self.num_envs), self._lanes(indices))
        self.set_setting(attr_name, value, mask=mask)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Calls `swap` or another control once for all lanes, and repeats its result for each."""
        lanes = self._lanes(indices)
        if method_name == "render":
            images = self.get_images()
            return [images[lane] for lane in lanes]
        if method_name == "action_masks":
            return list(self.action_masks()[lanes])
        if method_name.startswith("_") or not hasattr(Controls, method_name):
            raise AttributeError(f"there is no method {method_name!r}")
        if len(set(lanes)) != self.num_envs:
            raise InputError(f"indices: {method_name} acts on all lanes; leave indices out")
        return [getattr(self, method_name)(*args, **kwargs)] * len(lanes)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * len(self._lanes(indices))

    @cached_property
    def _infos(self) -> RowPool:
        """Made on first use, since a pickle from release 0.1 has none."""
        return RowPool(self.num_envs)

    def _lanes(self, indices: VecEnvIndices) -> list[int]:
        if indices is None:
            return list(range(self.num_envs))
        chosen = [indices] if isinstance(indices, np.integer) else self._get_indices(indices)
        return [self._batch.lane(lane) for lane in chosen]

    def _refreshed(self) -> Any:
        self.observation_space = self._batch.observation_space
        return super()._refreshed()
