"""Lanes of one composition: what every adapter is built on. See also `Controls`."""

import json
import secrets
import threading
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

import numpy as np

from . import _native
from ._bridge import Definition, keeping
from ._common.log import log
from ._common.times import to_times
from ._common.values import (
    MOST_LANES,
    Array,
    as_array,
    exact,
    require_known,
    text,
    truth,
    whole_number,
)
from ._composition import Composition
from ._errors import BusyError, InputError
from ._gym import spaces
from ._gym.masks import Masks, keys_taken
from ._recipe import Recipe
from ._swaps import Revert, SwapReport

Autoreset = Literal["disabled", "next_step", "same_step"]
Info = dict[str, Any]
Step = tuple[Any, Any, Any, Any, Info]

_SEEDS = 2**64
_INFO_KEYS = ("results", "final_obs", "final_info")
_RESULT_KEYS = ("return", "length")


class Batch:
    """Results have the forms of a Gymnasium VectorEnv, or with `single` those of an Env.

    A batch pickles and deep-copies mid-episode. Its spaces describe one lane.
    """

    def __init__(
        self,
        composition: Composition,
        lanes: int = 1,
        *,
        threads: int | None = None,
        autoreset: Autoreset = "disabled",
        single: bool = False,
        flatten: bool = False,
        copy: bool = True,
        info: bool | Sequence[str] = True,
    ) -> None:
        self.lanes = whole_number(lanes, "num_envs", 1, MOST_LANES)
        if not isinstance(info, bool | list | tuple):
            raise InputError(f"info: give True, False or a list of signals' names, not {info!r}")
        names = None if info is True else [text(name, "info") for name in info or ()]
        self.single, self.flatten, copy = single, truth(flatten, "flatten"), truth(copy, "copy")
        threads = whole_number(0 if threads is None else threads, "threads", 0, 1024)
        self._options = {
            "threads": threads,
            "autoreset": autoreset,
            "single": single,
            "flatten": self.flatten,
            "copy": copy,
            "info": True if names is None else names,
        }
        self._info = names
        self._check_keys(composition)
        self._objects: set[object] = set()
        self._swapping = threading.Lock()
        self._recording = False
        self.last_swap: SwapReport | None = None
        self._reverts: list[Revert] = []
        #: Whether any component has given a mask, since a revert can bring one back.
        self.may_mask = False
        self.masks: Masks | None = None
        # The Python components that the rack may yet go back to, which it holds only weakly.
        self._definitions: dict[Definition, str] = {}
        with keeping(self._objects):
            self.rack = _native.Rack(
                composition.native,
                self.lanes,
                threads,
                secrets.randbits(62),
                autoreset,
                self.single,
                self.flatten,
                copy,
                names,
            )
        self._adopt(composition)

    @property
    def composition(self) -> Composition:
        self._follow_reverts()
        return self._composition

    def reverts(self) -> list[Revert]:
        self._follow_reverts()
        return list(self._reverts)

    def reset(self, seed: Any = None, mask: Any = None) -> tuple[Any, Info]:
        """An int seeds lane i with seed + i. A list has an int or None for each lane."""
        return self.rack.reset(self._mask(mask), self.seeds(seed))

    def step(self, actions: Any, mask: Any = None) -> Step:
        """Lanes that `mask` leaves out stay as they are, and their reward is 0."""
        mask = self._mask(mask)
        result = self.rack.step_some(actions, mask)
        if result is None:
            result = self.rack.step_some(self.exact_actions(actions), mask)
        assert result is not None
        return result

    def exact_actions(self, actions: Any) -> dict[str, Array]:
        """By part, in the declared types and shapes."""
        return spaces.exact_actions(actions, self._actions, self._lead(), self.parse_action)

    def policy_actions(self) -> Any:
        """What the manifest's policy would do now, as the action space has it."""
        parts = self.rack.policy_actions()
        return spaces.as_sampled(parts, self.action_space, self._lead())

    def action_masks(self) -> dict[str, Array]:
        """For each discrete part of the action, its elements' choices end to end."""
        self._follow_reverts()
        if (masks := self.masks) is None:
            raise InputError(
                "no component of this manifest gives an action mask; if its action has a "
                'parameter "mask", set that to true'
            )
        allowed = masks.by_action(self.rack.read)
        self._follow_reverts()
        return allowed if self.masks is masks else self.action_masks()

    def present_masks(self, info: Info) -> None:
        """Puts them into the `info` that a reset or a step has just given."""
        before = self.masks
        self._follow_reverts()
        if self.masks is None:
            return
        if self.masks is not before:
            self.masks.read_again(info, self.rack.read)
        self.masks.present(info)

    def flat_masks(self) -> Array:
        return np.concatenate(list(self.action_masks().values()), axis=-1)

    def parse_action(self, name: str, words: str, lane: int = 0) -> float:
        """One element of an action, from a number or a label."""
        return self.rack.parse_action(self.lane(lane), text(name, "name"), text(words, name))

    def set_setting(self, name: str, value: Any, mask: Any = None) -> None:
        settings = {n: s for n, s in self.composition.signals.items() if "setting" in s["flags"]}
        require_known([name], settings, "setting")
        setting = settings[name]
        values = to_times(value, name) if setting["type"] == "time" else as_array(value, name)
        if values.dtype.kind in "UO":
            labels, cells = setting.get("categories", []), values.ravel().tolist()
            require_known(cells, labels, "label", name)
            values = np.array([labels.index(cell) for cell in cells]).reshape(values.shape)
        shape = (self.lanes, *setting["shape"])
        if values.shape not in ((), shape[1:], shape):
            raise InputError(f"{name}: give the shape {shape[1:]} or {shape}, not {values.shape}")
        values = exact(np.broadcast_to(values, shape), setting["type"], name)
        self.rack.set_setting(name, values, self._mask(mask))

    def restore(self, snapshot: bytes) -> None:
        if not isinstance(snapshot, bytes | bytearray | memoryview):
            raise InputError(f"snapshot: give bytes, not {type(snapshot).__name__}")
        with keeping(self._objects):
            self.rack.restore(bytes(snapshot))

    def record_events(self, recording: bool = True) -> None:
        recording = truth(recording, "recording")
        self.rack.record_events(recording)
        self._recording = recording

    def take_events(self) -> list[dict[str, Any]]:
        return [
            {"lane": lane, "episode": episode, "step": step, "event": name} | json.loads(fields)
            for lane, episode, step, name, fields in self.rack.take_events()
        ]

    def current(self) -> Composition:
        """`composition`, with the rows that live sources have added since."""
        return self.composition.grown_to(self.rack.composition())

    def lane(self, lane: Any) -> int:
        return whole_number(lane, "lane", 0, self.lanes - 1)

    def close(self) -> None:
        self.rack.close()
        self._composition = self.composition.without_data()
        self._definitions.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        state = self.rack.snapshot(), self._recording
        now = self.current()
        return _revive, (now, self.lanes, self._options, *state, now.native.builds())

    def __deepcopy__(self, memo: object) -> Self:
        revive, arguments = self.__reduce__()
        return revive(*arguments)  # type: ignore[no-any-return]

    def move(
        self,
        edit: Callable[[Recipe], Recipe],
        check: Callable[[Composition], None],
        *,
        look_again: bool,
        space_change: bool,
        cold: bool,
    ) -> None:
        """Swaps to the edited recipe, unless `check` raises. `look_again` finds rebuilt plugins."""
        allowed = truth(space_change, "allow_space_change"), truth(cold, "allow_cold")
        if not self._swapping.acquire(blocking=False):
            raise BusyError("this environment is in the middle of another swap")
        swaps = self.rack.swaps()
        try:
            earlier = self.current()
            new = Composition(edit(earlier.recipe), earlier, look_again=look_again)
            del earlier  # Or its Python components would seem to be held still.
            self._check_keys(new)
            check(new)
            with keeping(self._objects):
                self.rack.swap(new.native, *allowed)
        finally:
            # Ctrl-C can arrive just after the rack has moved.
            if self.rack.swaps() != swaps:
                self._adopt(new)
                self.last_swap = SwapReport(**json.loads(self.rack.last_swap()))
            self._swapping.release()

    def _check_keys(self, composition: Composition) -> None:
        """A signal must not overwrite, or lose its value to, a key that `info` has anyway."""
        for name in _INFO_KEYS + _RESULT_KEYS + keys_taken(composition):
            flags = set(composition.signals.get(name, {}).get("flags", ()))
            if name in _RESULT_KEYS:
                clashes = bool(flags & {"result", "terminates", "truncates"})
            else:
                clashes = "info" in flags if self._info is None else name in self._info
            if clashes:
                raise InputError(f"info has its own use for the key {name!r}; rename that signal")

    def _follow_reverts(self) -> None:
        for failed, error, gave_way, edits, native in self.rack.take_reverts():
            self._reverts.append(Revert(failed, error, list(gave_way)))
            used = {n: one for one, n in self._definitions.items() if native.uses(one.native(n))}
            recipe = self._composition.recipe.reverted(edits, used)
            self._composition = self._composition.reverted_to(native, recipe)
            if self._info is not None:
                self._info = [name for name in self._info if name in self._composition.signals]
                self._options["info"] = self._info
            # A trainer that asks for masks must be able to go on.
            self._find_masks(even_if_none=self.masks is not None)

    def _find_masks(self, *, even_if_none: bool) -> None:
        in_info = self._info is None or len(self._info) > 0
        masks = Masks(self._composition, self._lead(), self.flatten, in_info)
        self.masks = masks if masks.names or even_if_none else None
        self.may_mask |= self.masks is not None

    def _adopt(self, composition: Composition) -> None:
        self._composition = composition
        held = {one: n for one, n in self._definitions.items() if one.native(n).is_held()}
        self._definitions = held | {one: n for n, one in composition.recipe.definitions.items()}
        self._find_masks(even_if_none=False)
        self._actions = list(composition.description["action_space"].values())
        observed = list(composition.description["observation_space"].values())
        layout = [
            [
                [signal.get(key) for key in ("name", "type", "shape", "low", "high")]
                for signal in part
            ]
            for part in (observed, self._actions)
        ]
        if layout != getattr(self, "_layout", None):  # Otherwise the spaces keep their seeds.
            self._layout = layout
            self.observation_space = spaces.observation_space(observed, self.flatten)
            self.action_space = spaces.action_space(self._actions, self.flatten)

    def _lead(self) -> tuple[int, ...]:
        return () if self.single else (self.lanes,)

    def _mask(self, mask: Any) -> Array | None:
        if mask is None:
            return None
        flags = as_array(mask, "the mask")
        if flags.dtype != np.bool_ or flags.shape != (self.lanes,):
            raise InputError(
                f"the mask is {flags.dtype.name} of shape {flags.shape}; "
                f"give a bool for each of the {self.lanes} lanes"
            )
        return np.ascontiguousarray(flags)

    def seeds(self, seed: Any) -> list[int | None] | None:
        if seed is None:
            return None
        if isinstance(seed, np.ndarray):
            seed = seed.tolist()
        if not isinstance(seed, list | tuple | range) or self.single:
            first = whole_number(seed, "seed", 0, _SEEDS - 1)
            return [(first + lane) % _SEEDS for lane in range(self.lanes)]
        if len(seed) != self.lanes:
            raise InputError(f"seed: there are {len(seed)} seeds for {self.lanes} lanes")
        return [one if one is None else whole_number(one, "seed", 0, _SEEDS - 1) for one in seed]


def _revive(
    composition: Composition,
    lanes: int,
    options: dict[str, Any],
    snapshot: bytes,
    recording: bool,
    builds: dict[str, str] | None = None,
) -> Batch:
    for place, build in composition.native.builds().items():
        if (builds or {}).get(place, build) != build:
            words = "%s: its library is not the build that was pickled, so numbers may differ"
            log.warning(words, place)
    batch = Batch(composition, lanes, **options)
    batch.restore(snapshot)
    batch.record_events(recording)
    return batch
