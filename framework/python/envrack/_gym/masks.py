"""Action masks, in the forms that Gymnasium and the trainers want. See docs/reference/masks.md."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._common.values import Array
from .._composition import Composition
from .spaces import Declaration, choices_of, is_float, is_joined

KEY = "action_mask"
_NATIVE_PREFIX = "mask of "  # The presenter's keys in `info`, which no signal can have.


def keys_taken(composition: Composition) -> tuple[str, ...]:
    """Where there are masks, no other signal may be shown under their key."""
    masks = [name for name, signal in composition.signals.items() if "mask_of" in signal]
    return (KEY,) if masks and KEY not in masks else ()


class Masks:
    """An action that no component masks allows every choice."""

    def __init__(
        self, composition: Composition, lead: tuple[int, ...], flatten: bool, in_info: bool
    ) -> None:
        self._lead, self._in_info = lead, in_info
        self._actions: dict[str, Declaration] = composition.description["action_space"]
        self._one_space = is_joined(list(self._actions.values()), flatten)
        #: The name of each mask, by that of its action.
        self.names = {s["mask_of"]: n for n, s in composition.signals.items() if "mask_of" in s}

    def by_action(self, read: Callable[[str], Any]) -> dict[str, Array]:
        """Booleans for each discrete part, with the choices of its elements end to end."""
        return {
            name: np.reshape(read(self.names[name]), (*self._lead, -1))
            if name in self.names
            else np.ones((*self._lead, math.prod(action["shape"]) * choices_of(action)), bool)
            for name, action in self._actions.items()
            if not is_float(action)
        }

    def read_again(self, info: dict[str, Any], read: Callable[[str], Any]) -> None:
        """In a step that undid a swap, the presenter's entries are those of the failed version."""
        for part in (info, info.get("final_info", {})):
            for key in [key for key in part if key.lstrip("_").startswith(_NATIVE_PREFIX)]:
                del part[key]
        for action, name in self.names.items() if self._in_info else ():
            info[_NATIVE_PREFIX + action] = read(name)

    def present(self, info: dict[str, Any]) -> None:
        """Replaces the presenter's entries with the one that `action_space.sample` takes."""
        if not self._in_info:
            return
        if "final_info" in info and self.names:
            self.present(info["final_info"])
        given, lanes = {}, None
        for action in self.names:
            if _NATIVE_PREFIX + action not in info:
                return
            given[action] = info.pop(_NATIVE_PREFIX + action)
            lanes = info.pop(f"_{_NATIVE_PREFIX}{action}", None)
        if lanes is None and self._lead:
            lanes = np.ones(self._lead, bool)
        parts = {name: self._part(action, given, lanes) for name, action in self._actions.items()}
        if len(parts) == 1:
            (mask,) = (self._nested(part, lanes) for part in parts.values())
        elif self._one_space:
            rows = [
                np.moveaxis(part.reshape(*self._lead, -1, part.shape[-1]), -2, 0)
                for part in parts.values()
            ]
            mask = _tuples([element for part in rows for element in part], lanes)
        else:
            mask = {name: self._nested(part, lanes) for name, part in parts.items()}
            if lanes is not None:
                mask |= {f"_{name}": lanes.copy() for name in parts}
        info[KEY] = mask
        if lanes is not None:
            info[f"_{KEY}"] = lanes

    def _part(self, action: Declaration, given: Mapping[str, Any], lanes: Array | None) -> Any:
        if is_float(action):
            return None
        shape = (*self._lead, *action["shape"], choices_of(action))
        if action["name"] not in given:
            every = np.ones(shape, np.int8)
            if lanes is not None:
                every[~lanes] = 0  # As in any entry of `info`, for lanes that it is not about.
            return every
        return np.reshape(given[action["name"]], shape).astype(np.int8)

    def _nested(self, part: Array | None, lanes: Array | None) -> Any:
        if part is None:
            return None if lanes is None else np.full(len(lanes), None)
        if part.ndim == len(self._lead) + 1:
            return part
        inner = np.moveaxis(part, len(self._lead), 0)
        return _tuples([self._nested(element, lanes) for element in inner], lanes)


def _tuples(elements: list[Any], lanes: Array | None) -> Any:
    """A MultiDiscrete takes only a tuple. For many lanes Gymnasium keeps those as objects."""
    if lanes is None:
        return tuple(elements)
    rows = np.fromiter(zip(*elements, strict=True), object, len(lanes))
    rows[~lanes] = None
    return rows
