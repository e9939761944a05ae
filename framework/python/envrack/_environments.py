"""Gymnasium's Env and VectorEnv."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self, Unpack

import gymnasium
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode

from ._batch import Autoreset, Batch, Info, Step
from ._common.values import Array, require_known, unknown
from ._composition import Shaping, compose
from ._controls import Controls
from ._errors import InputError
from ._gym.spaces import batched
from ._recipe import Manifest, absolute
from ._render import Renderer

_METADATA = {"render_modes": ["rgb_array"], "render_fps": 30}
_MODES: dict[AutoresetMode, Autoreset] = {
    AutoresetMode.NEXT_STEP: "next_step",
    AutoresetMode.SAME_STEP: "same_step",
    AutoresetMode.DISABLED: "disabled",
}


class Options(Shaping, total=False):
    """What `make` and `make_vec` both take. docs/reference/python.md explains each."""

    flatten: bool
    info: bool | Sequence[str]
    render_mode: str | None


class _Adapter(Controls):
    render_mode: str | None
    _renderer: Renderer | None

    def _open(self, manifest: Manifest, options: Options, **lanes: Any) -> None:
        rest: dict[str, Any] = dict(options)
        require_known(rest, Options.__annotations__, "argument")
        self.render_mode = rest.pop("render_mode", None)
        if self.render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode: give 'rgb_array' or None, not {self.render_mode!r}")
        form = {name: rest.pop(name) for name in ("flatten", "info") if name in rest}
        self._batch = Batch(compose(manifest, **rest), **form, **lanes)
        self._renderer = Renderer() if self.render_mode else None

    def _reset(self, seed: Any, options: Any, *allowed: str) -> tuple[Any, Info]:
        if not isinstance(options, Mapping | None):
            raise InputError(f"options: give a dict, not {type(options).__name__}")
        if strays := [name for name in options or () if name not in allowed]:
            advice = "to choose how episodes start, use set_setting"
            raise InputError(f"options: {unknown('key', strays[0], list(allowed))}; {advice}")
        result = self._batch.reset(seed, (options or {}).get("reset_mask"))
        if self._batch.may_mask:
            self._batch.present_masks(result[1])
        if self._renderer:
            self._renderer.record(self._batch)
        return result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()  # type: ignore[attr-defined]


class Env(_Adapter, gymnasium.Env[Any, Any]):  # type: ignore[misc, unused-ignore]
    """One environment. See `make`."""

    metadata = _METADATA

    def __init__(self, manifest: Manifest, **options: Unpack[Options]) -> None:
        self._open(manifest, options, single=True)
        self.metadata = dict(_METADATA)
        self._refreshed()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        result = self._reset(seed, options)
        super().reset(seed=seed if seed is None else int(seed))
        return result

    def step(self, action: Any) -> Step:
        result = self._batch.rack.step(action) or self._batch.step(action)
        if self._batch.may_mask:
            self._batch.present_masks(result[4])
        if self._renderer:
            self._renderer.record(self._batch)
        return result

    def render(self) -> Array | None:  # type: ignore[override, unused-ignore]
        return self._renderer.draw(self._batch, 0) if self._renderer else None

    def close(self) -> None:
        self._batch.close()

    def _refreshed(self) -> Any:
        self.observation_space = self._batch.observation_space
        self.action_space = self._batch.action_space
        return super()._refreshed()


class VectorEnv(_Adapter, gymnasium.vector.VectorEnv[Any, Any, Any]):
    """Many environments, stepped together in C++. See `make_vec`."""

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        manifest: Manifest,
        num_envs: int = 1,
        *,
        threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        **options: Unpack[Options],
    ) -> None:
        for mode, name in _MODES.items():
            if autoreset_mode in (mode, mode.value, mode.name, name):
                break
        else:
            known = list(_MODES.values())
            raise InputError(f"autoreset_mode: {unknown('mode', autoreset_mode, [*known])}")
        self._open(manifest, options, lanes=num_envs, threads=threads, autoreset=name, copy=copy)
        self.num_envs = self._batch.lanes
        self.autoreset_mode = mode
        self.metadata = _METADATA | {"autoreset_mode": mode}
        self._refreshed()

    # A batched Box holds bounds for every lane, which few callers need.
    @cached_property
    def observation_space(self) -> gymnasium.Space[Any]:  # type: ignore[override]
        return batched(self.single_observation_space, self.num_envs)

    @cached_property
    def action_space(self) -> gymnasium.Space[Any]:  # type: ignore[override]
        return batched(self.single_action_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Info]:
        result = self._reset(seed, options, "reset_mask")
        if isinstance(seed, int | np.integer):
            self._np_random, self._np_random_seed = seeding.np_random(int(seed))
        return result

    def step(self, actions: Any) -> Step:
        result = self._batch.rack.step(actions) or self._batch.step(actions)
        if self._batch.may_mask:
            self._batch.present_masks(result[4])
        if self._renderer:
            self._renderer.record(self._batch)
        return result

    def render(self) -> tuple[Array, ...] | None:  # type: ignore[override, unused-ignore]
        if not self._renderer:
            return None
        return tuple(self._renderer.draw(self._batch, lane) for lane in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_batch"):  # Gymnasium 1.1 also closes one whose constructor raised.
            self._batch.close()

    def _refreshed(self) -> Any:
        for name in ("observation_space", "action_space"):
            if vars(self).get(f"single_{name}") is not getattr(self._batch, name):
                setattr(self, f"single_{name}", getattr(self._batch, name))
                vars(self).pop(name, None)
        return super()._refreshed()


def make(manifest: Manifest, **options: Unpack[Options]) -> Env:
    """A gymnasium.Env, from a manifest's path or a dict.

    Options: data, reward, set, plugin_paths, allow, max_episode_steps, flatten, info, render_mode.
    """
    return Env(manifest, **options)


def make_vec(
    manifest: Manifest,
    num_envs: int = 1,
    *,
    threads: int | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    copy: bool = True,
    **options: Unpack[Options],
) -> VectorEnv:
    """A gymnasium.vector.VectorEnv, with the options of `make`.

    With `copy=False`, each call overwrites the last observation.
    """
    return VectorEnv(
        manifest, num_envs, threads=threads, autoreset_mode=autoreset_mode, copy=copy, **options
    )


def register(id: str, manifest: Manifest, **options: Unpack[Options]) -> None:
    """Makes a manifest known to gymnasium.make and gymnasium.make_vec."""
    require_known(options, Options.__annotations__, "argument")
    if not isinstance(manifest, Mapping):
        manifest = str(absolute(manifest, "manifest"))
    try:
        gymnasium.register(
            id,
            entry_point="envrack:Env",
            vector_entry_point="envrack:VectorEnv",
            max_episode_steps=options.pop("max_episode_steps", None),
            kwargs={"manifest": manifest, **options},
        )
    except (gymnasium.error.Error, TypeError) as error:
        raise InputError(f"id: {error}") from error
