"""A natively batched environment for TorchRL."""

from typing import Any, Unpack

import numpy as np
import torch
from gymnasium import Space, spaces
from tensordict import TensorDict, TensorDictBase
from torchrl.data import Bounded, Categorical, Composite, MultiCategorical, TensorSpec, Unbounded
from torchrl.envs import EnvBase

from ._common.values import DTYPES, Array, require_known
from ._composition import Composition
from ._controls import Controls
from ._environments import Options, VectorEnv
from ._errors import ActionError, InputError
from ._gym.masks import KEY as MASK_KEY
from ._gym.masks import keys_taken
from ._recipe import Manifest
from ._trainers import ZeroBased

__all__ = ["Env"]

_RESERVED = ("action", "done", "info", "next", "_reset", "_step")


class Env(Controls, EnvBase):  # type: ignore[misc]
    """Takes the options of `envrack.make`, but `info` is off unless asked for.

    Lanes are played on the CPU, and `device` is where their tensors are delivered.
    """

    def __init__(
        self,
        manifest: Manifest,
        num_envs: int = 1,
        *,
        device: torch.device | str | int | None = "cpu",
        threads: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        require_known(options, Options.__annotations__, "argument")
        options.setdefault("info", False)
        try:
            torch.empty(0, device=device)
        except (RuntimeError, TypeError, AssertionError) as error:
            raise InputError(f"device: {error}") from error
        envs = VectorEnv(
            manifest, num_envs, threads=threads, autoreset_mode="disabled", copy=True, **options
        )
        super().__init__(device=device, batch_size=[envs.num_envs])
        self._envs, self._batch = envs, envs._batch
        self._wanted_info = options["info"]
        self._choices = ZeroBased(self._batch.action_space)
        self._held_seeds: list[int | None] | None = None
        self._check(self._batch.composition)
        self._declare_observations()
        self.full_action_spec = self._group({"action": self._spec(self._choices.space)})
        column = (envs.num_envs, 1)
        self.reward_spec = Unbounded(column, dtype=torch.float32, device=self.device)
        flag = Categorical(2, column, dtype=torch.bool, device=self.device)
        self.full_done_spec = self._group(
            {name: flag.clone() for name in ("done", "terminated", "truncated")}
        )
        self.is_closed = False

    def render(self) -> tuple[Array, ...] | None:
        return self._envs.render()

    def close(self, *, raise_if_closed: bool = True) -> None:
        self._envs.close()
        super().close(raise_if_closed=raise_if_closed)

    def _set_seed(self, seed: int | None) -> None:
        """Lane i takes seed + i at its next reset."""
        self._held_seeds = self._batch.seeds(seed)

    def _reset(self, tensordict: TensorDictBase | None = None, **kwargs: Any) -> TensorDictBase:
        if kwargs.get("seed") is not None:  # As TorchRL's wrappers of Gymnasium take it.
            self._set_seed(kwargs["seed"])
        mask, seeds = _mask(tensordict, "_reset"), self._held_seeds
        observation, _ = self._envs.reset(seed=seeds, options={"reset_mask": mask})
        self._held_seeds = None
        if seeds and mask is not None:
            left = [None if used else seed for seed, used in zip(seeds, mask, strict=True)]
            self._held_seeds = left if any(seed is not None for seed in left) else None
        return self._standing(observation)

    def policy_actions(self) -> TensorDictBase:
        return self._tensors({"action": self._choices.counted(super().policy_actions())})

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        given = tensordict.get("action", None)
        if given is None:
            raise ActionError('the TensorDict has no "action"')
        actions, mask = self._choices.native(_to_numpy(given)), _mask(tensordict, "_step")
        result = self._envs.step(actions) if mask is None else self._batch.step(actions, mask)
        observation, reward, terminated, truncated, info = result
        entries = self._entries(observation, terminated, truncated, info)
        entries["reward"] = reward.astype(np.float32)[:, None]
        return self._tensors(entries)

    def _check(self, composition: Composition) -> None:
        for name in () if self._batch.flatten else composition.description["observation_space"]:
            if name in _RESERVED + keys_taken(composition):
                raise InputError(f"TorchRL has its own use for {name!r}; rename that feature")

    def _refreshed(self) -> TensorDictBase | None:
        self._declare_observations()
        observation = super()._refreshed()
        return None if observation is None else self._standing(observation)

    def _standing(self, observation: Any) -> TensorDictBase:
        present = self._batch.composition.signals
        info = {name: self.signal(name) for name in self._info_names if name in present}
        flags = self.signal("terminated"), self.signal("truncated")
        return self._tensors(self._entries(observation, *flags, info))

    def _entries(
        self, observation: Any, terminated: Array, truncated: Array, info: dict[str, Any]
    ) -> dict[str, Any]:
        entries = observation if isinstance(observation, dict) else {"observation": observation}
        entries["done"] = (terminated | truncated)[:, None]
        entries["terminated"], entries["truncated"] = terminated[:, None], truncated[:, None]
        if self._batch.masks is not None:
            is_dict = isinstance(self._batch.action_space, spaces.Dict)
            entries[MASK_KEY] = self._batch.action_masks() if is_dict else self.action_masks()
        if self._info_names:
            # A swap that was undone may have taken a signal away, and the spec must stay.
            for name in set(self._info_names) - set(info):
                info[name] = self.full_observation_spec["info", name].zero().cpu().numpy()
            entries["info"] = {
                name: info[name][:, None] if info[name].ndim == 1 else info[name]
                for name in self._info_names
            }
        return entries

    def _tensors(self, arrays: dict[str, Any]) -> TensorDictBase:
        tensors: dict[Any, Any] = {
            name: self._tensors(array) if isinstance(array, dict) else torch.from_numpy(array)
            for name, array in arrays.items()
        }
        return TensorDict(tensors, self.batch_size, device=self.device)

    def _declare_observations(self) -> None:
        space, signals = self._batch.observation_space, self._batch.composition.signals
        parts = dict(space.items()) if isinstance(space, spaces.Dict) else {"observation": space}
        specs = {name: self._spec(part) for name, part in parts.items()}
        if self._batch.masks is not None:
            specs[MASK_KEY] = self._mask_spec(self._batch.action_space)
        wanted = self._wanted_info
        if wanted is True:
            wanted = [name for name, signal in signals.items() if "info" in signal["flags"]]
        self._info_names = list(wanted or ())
        if self._info_names:
            specs["info"] = self._group(
                {
                    name: self._any(signals[name]["shape"] or [1], DTYPES[signals[name]["type"]])
                    for name in self._info_names
                }
            )
        self.observation_spec = self._group(specs)

    def _mask_spec(self, space: Space[Any]) -> TensorSpec:
        if isinstance(space, spaces.Dict):
            discrete = {n: part for n, part in space.items() if not isinstance(part, spaces.Box)}
            return self._group({name: self._mask_spec(part) for name, part in discrete.items()})
        return self._any([spaces.flatdim(space)], np.bool_)

    def _group(self, specs: dict[str, TensorSpec]) -> Composite:
        return Composite(specs, shape=self.batch_size, device=self.device)

    def _any(self, shape: Any, dtype: Any) -> TensorSpec:
        whole = (*self.batch_size, *shape)
        if dtype == np.bool_:
            return Categorical(2, whole, dtype=torch.bool, device=self.device)
        return Unbounded(whole, dtype=_torch_type(dtype), device=self.device)

    def _spec(self, space: Space[Any]) -> TensorSpec:
        if isinstance(space, spaces.Dict):
            return self._group({name: self._spec(part) for name, part in space.items()})
        shape = torch.Size((*self.batch_size, *(space.shape or ())))
        if isinstance(space, spaces.Discrete):
            return Categorical(int(space.n), shape, device=self.device)
        if isinstance(space, spaces.MultiDiscrete):
            return MultiCategorical(torch.tensor(space.nvec), shape, device=self.device)
        assert isinstance(space, spaces.Box)
        limit = 2.0**62 if space.dtype == np.int64 else np.inf
        if space.dtype == np.bool_ or space.low.min() <= -limit or space.high.max() >= limit:
            return self._any(space.shape, space.dtype)
        low, high = (torch.tensor(side).expand(shape) for side in (space.low, space.high))
        return Bounded(low, high, shape, dtype=_torch_type(space.dtype), device=self.device)


def _torch_type(dtype: Any) -> torch.dtype:
    return torch.from_numpy(np.empty(0, dtype)).dtype


def _to_numpy(value: Any) -> Any:
    if isinstance(value, TensorDictBase):
        return {name: _to_numpy(part) for name, part in value.items()}
    return (value.float() if value.dtype == torch.bfloat16 else value).numpy(force=True)


def _mask(tensordict: TensorDictBase | None, key: str) -> Array | None:
    flags = None if tensordict is None else tensordict.get(key, None)
    return None if flags is None else flags.numpy(force=True).reshape(-1)
