"""Gymnasium's spaces for a composition's signals, and actions in every form that they allow."""

import math
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from gymnasium.vector.utils import batch_space

from .._common.values import DTYPES, Array, as_array, exact
from .._errors import ActionError

#: A signal, as `describe` gives it.
Declaration = Mapping[str, Any]


def is_float(signal: Declaration) -> bool:
    return signal["type"] in ("f32", "f64")


def choices_of(action: Declaration) -> int:
    """How many values each element of an integer action can take."""
    return int(math.floor(action["high"]) - math.ceil(action["low"]) + 1)


def is_joined(actions: list[Declaration], flatten: bool) -> bool:
    """Named parts make a Dict, unless they are flattened and all discrete or all continuous."""
    return len(actions) == 1 or (flatten and len({is_float(part) for part in actions}) == 1)


def bounds_of(signal: Declaration) -> tuple[Array, Array]:
    """A scalar gets one axis, since several trainers cannot take a Box with none."""
    dtype = DTYPES[signal["type"]]
    low, high = signal.get("low", -math.inf), signal.get("high", math.inf)
    if dtype.kind == "i":
        limits = np.iinfo(dtype)
        low, high = math.ceil(max(low, limits.min)), math.floor(min(high, limits.max))
    shape = signal["shape"] or [1]
    return np.full(shape, low, dtype), np.full(shape, high, dtype)


def flat_bounds(signals: list[Declaration], dtype: Any) -> tuple[Array, Array]:
    low, high = (
        np.concatenate([np.empty(0, dtype), *(bounds_of(s)[side].ravel() for s in signals)])
        for side in (0, 1)
    )
    return low.astype(dtype), high.astype(dtype)


def _box(low: Array, high: Array) -> spaces.Box:
    return spaces.Box(low, high, dtype=low.dtype.type)


def _multi_discrete(low: Array, high: Array) -> spaces.MultiDiscrete:
    return spaces.MultiDiscrete(high.astype(np.int64) - low + 1, start=low.astype(np.int64))


def _action(signal: Declaration) -> Space[Any]:
    low, high = bounds_of(signal)
    if is_float(signal):
        return _box(low, high)
    if signal["shape"]:
        return _multi_discrete(low, high)
    return spaces.Discrete(int(high[0]) - int(low[0]) + 1, start=int(low[0]))


def observation_space(signals: list[Declaration], flatten: bool) -> Space[Any]:
    if flatten:
        return _box(*flat_bounds(signals, np.float32))
    return spaces.Dict([(signal["name"], _box(*bounds_of(signal))) for signal in signals])


def action_space(signals: list[Declaration], flatten: bool) -> Space[Any]:
    if not is_joined(signals, flatten):
        return spaces.Dict([(signal["name"], _action(signal)) for signal in signals])
    if len(signals) == 1:
        return _action(signals[0])
    if not is_float(signals[0]):
        return _multi_discrete(*flat_bounds(signals, np.int64))
    widest = np.result_type(*(DTYPES[signal["type"]] for signal in signals))
    return _box(*flat_bounds(signals, widest))


def batched(space: Space[Any], lanes: int) -> Space[Any]:
    """As batch_space, which would sort a Dict's keys."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, batch_space(part, lanes)) for key, part in space.items()])
    return batch_space(space, lanes)


def as_sampled(parts: dict[str, Array], space: Space[Any], lead: tuple[int, ...]) -> Any:
    """An action's parts, each with a row a lane, in the form of `space` after the axes `lead`."""
    if isinstance(space, spaces.Dict):
        return {name: as_sampled({name: part}, space[name], lead) for name, part in parts.items()}
    rows = [part.reshape(len(part), -1) for part in parts.values()]
    joined = rows[0] if len(rows) == 1 else np.concatenate(rows, axis=1)
    return joined.astype(space.dtype, copy=False).reshape((*lead, *(space.shape or ())))[()]


def exact_actions(
    actions: Any, signals: list[Declaration], lead: tuple[int, ...], parse: Callable[..., float]
) -> dict[str, Array]:
    """Each part with its declared type and shape, after the axes `lead`."""
    names = [signal["name"] for signal in signals]
    if len(names) > 1 and _labels_of(actions, lead):
        actions = dict(actions.items())
    if not isinstance(actions, Mapping):
        actions = {names[0]: actions} if len(names) == 1 else _split(actions, signals, lead)
    if set(actions) != set(names):
        raise ActionError(f"the action has the parts {list(actions)}; give {names}")
    parts = {}
    for signal in signals:
        name, shape = signal["name"], (*lead, *signal["shape"])
        values = as_array(_in_order(actions[name], signal, lead), name, ActionError)
        if values.shape != shape and (signal["shape"] or values.shape != (*lead, 1)):
            raise ActionError(f"{name}: give the shape {shape}, not {values.shape}")
        if values.dtype.kind in "UO" and all(isinstance(cell, str) for cell in values.flat):
            width = math.prod(signal["shape"])
            read = [parse(name, cell, i // width) for i, cell in enumerate(values.flat)]
            values = np.array(read).astype(DTYPES[signal["type"]])
        if values.dtype.kind == "f" and not is_float(signal):
            # 1.0 is more likely a level or a weight than the index that it would be read as.
            labels = ", ".join(signal.get("categories", [])[:8])
            raise ActionError(
                f"{name}: give integers, not {values.dtype.name}"
                + (f"; a choice is its index from 0, or its label ({labels})" if labels else "")
            )
        parts[name] = exact(values, signal["type"], name, ActionError).reshape(shape)
    return parts


def _labels_of(values: Any, lead: tuple[int, ...]) -> list[str]:
    """The names along one lane's axis of a pandas Series or DataFrame, if it has any."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(values, pandas.DataFrame if lead else pandas.Series):
        return []
    labels = list(values.axes[-1])
    return labels if all(isinstance(label, str) for label in labels) else []


def _in_order(values: Any, signal: Declaration, lead: tuple[int, ...]) -> Any:
    """Weights by symbol, say, go by their names and not by their places."""
    given, wanted = _labels_of(values, lead), signal.get("labels", [[]])[-1]
    if not given or not wanted:
        return values
    if sorted(given) != sorted(wanted):
        raise ActionError(f"{signal['name']}: its labels are {given}; give {wanted}")
    return values[wanted]


def _split(actions: Any, signals: list[Declaration], lead: tuple[int, ...]) -> dict[str, Array]:
    values = as_array(actions, "the action", ActionError)
    edges = np.cumsum([math.prod(signal["shape"]) for signal in signals]).tolist()
    if values.shape != (*lead, edges[-1]):
        raise ActionError(
            f"the action has the shape {values.shape}; give a dict of "
            f"{[signal['name'] for signal in signals]}, or the shape {(*lead, edges[-1])}"
        )
    return {
        signal["name"]: part.reshape((*lead, *signal["shape"]))
        for signal, part in zip(signals, np.split(values, edges[:-1], axis=-1), strict=True)
    }
