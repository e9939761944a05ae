"""The options that decide a training's result, as plain JSON, so that resuming can compare them."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .._common.times import to_duration, to_iso
from .._common.values import require_known, text, truth, whole_number
from .._errors import InputError
from .algorithms import ALGORITHMS

Choices = dict[str, Any]

MOST_STEPS = 2**53
MOST_RUNS = 10_000
MOST_TRAINING_LANES = 2**16
_LAST_SEED = 2**32 - 1  # NumPy's global generator takes no more.


def stated(options: Mapping[str, Any]) -> Choices:
    """Checks those that are not None. `seed` becomes part of `seeds`."""
    given = {name: value for name, value in options.items() if value is not None}
    seed, seeds = given.pop("seed", None), given.pop("seeds", None)
    choices = {name: _READERS[name](value, name) for name, value in given.items()}
    if seed is not None or seeds is not None:
        choices["seeds"] = _seeds(seed, seeds)
    return choices


def completed(choices: Choices, steps: int) -> Choices:
    """A short training gets fewer lanes, so that it still makes some dozens of updates."""
    algorithm = choices.get("algorithm", "ppo")
    lanes = ALGORITHMS[algorithm].lanes
    while lanes > 8 and lanes * 512 > steps:
        lanes //= 2
    defaults = {"algorithm": algorithm, "seeds": [0], "num_envs": lanes, "normalize": True}
    defaults["grid"] = 11
    if "validation" in choices or "validation_episodes" in choices:
        defaults |= {"validation_episodes": 64, "validate_every": min(max(steps // 10, 1), 10**6)}
    elif "validate_every" in choices:
        raise InputError("validate_every: also give validation, or validation_episodes")
    return defaults | choices


def require_same(choices: Choices, recorded: Choices) -> None:
    for name, value in choices.items():
        if value != recorded.get(name):
            was = json.dumps(recorded[name]) if name in recorded else "none"
            raise InputError(
                f"{name}: this training began with {was}, not {json.dumps(value)}; leave it out "
                "to resume, or train into another folder"
            )
    if "hyperparameters" not in choices and '"python object"' in json.dumps(recorded):
        raise InputError("hyperparameters: some were Python objects; give them again to resume")


def _algorithm(value: Any, what: str) -> str:
    name = text(value, what).lower().replace("-", "_")
    require_known([name], ALGORITHMS, "algorithm", what)
    return name


def _hyperparameters(value: Any, what: str) -> Any:
    def named(item: Any) -> Any:
        if hasattr(item, "tolist") and not isinstance(item, type):
            return item.tolist()
        return {"python object": getattr(item, "__qualname__", type(item).__qualname__)}

    if not isinstance(value, Mapping):
        raise InputError(f'{what}: give a dict, such as {{"gamma": 0.9}}')
    try:
        return json.loads(json.dumps(dict(value), default=named, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise InputError(f"{what}: {error}") from None


def _network(value: Any, what: str) -> list[int]:
    if not isinstance(value, list | tuple) or len(value) > 64:
        raise InputError(f"{what}: give the widths of up to 64 hidden layers, such as [64, 64]")
    return [whole_number(width, what, 1, 2**14) for width in value]


def _seeds(seed: Any, seeds: Any) -> list[int]:
    if not isinstance(seeds, Iterable):
        count = whole_number(1 if seeds is None else seeds, "seeds", 1, MOST_RUNS)
        first = whole_number(0 if seed is None else seed, "seed", 0, _LAST_SEED - count + 1)
        return list(range(first, first + count))
    numbers = [whole_number(one, "seeds", 0, _LAST_SEED) for one in seeds]
    if seed is not None or not numbers or len(set(numbers)) < len(numbers):
        raise InputError("seeds: give a count, or a list of different seeds and no `seed`")
    return numbers


def _duration(value: Any, what: str) -> str:
    """In one spelling, so that equal ones compare equal."""
    length = to_duration(value, what)
    units = {"d": 86_400 * 10**9, "h": 3600 * 10**9, "s": 10**9, "ns": 1}
    return next(f"{length // size}{unit}" for unit, size in units.items() if length % size == 0)


def _pair(value: Any, what: str) -> list[str | None]:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise InputError(f'{what}: give (from, to), such as ("2021-01-01", "2022-01-01")')
    pair = [None if time is None else to_iso(time, what) for time in value]
    if pair[0] and pair[1] and pair[0].rstrip("Z") >= pair[1].rstrip("Z"):
        raise InputError(
            f"{what}: it must end after it starts, and {pair[1]} is not after {pair[0]}"
        )
    return pair


def _closed_pair(value: Any, what: str) -> list[str | None]:
    if None in (pair := _pair(value, what)):
        raise InputError(f"{what}: give both ends of each range")
    return pair


def _held_out(value: Any, what: str) -> Any:
    if isinstance(value, list | tuple):
        if (pair := _pair(value, what))[0] is None:
            raise InputError(f"{what}: say when it starts")
        return pair
    try:
        if to_duration(value, what) > 0:
            return _duration(value, what)
    except InputError:
        pass
    raise InputError(f'{what}: give a range of dates, or a duration such as "90d", not {value!r}')


def _folds(value: Any, what: str) -> Any:
    if isinstance(value, Mapping):
        require_known(value, ("train", "test", "anchored"), "key", what)
        lengths = {key: _duration(value.get(key), f"{what}.{key}") for key in ("train", "test")}
        return lengths | {"anchored": truth(value.get("anchored", False), "anchored")}
    folds = list(value) if isinstance(value, list | tuple) else []
    if not folds or not all(isinstance(fold, list | tuple) and len(fold) == 2 for fold in folds):
        raise InputError(f"{what}: give the folds of walk_forward, or a dict of its keywords")
    return [[_closed_pair(span, what) for span in fold] for fold in folds]


_READERS: dict[str, Callable[[Any, str], Any]] = {
    "algorithm": _algorithm,
    "hyperparameters": _hyperparameters,
    "network": _network,
    "normalize": truth,
    "num_envs": lambda value, what: whole_number(value, what, 1, MOST_TRAINING_LANES),
    "grid": lambda value, what: whole_number(value, what, 2, 1001),
    "training": _pair,
    "validation": _held_out,
    "test": _held_out,
    "folds": _folds,
    "embargo": _duration,
    "validation_episodes": lambda value, what: whole_number(value, what, 1, MOST_TRAINING_LANES),
    "validate_every": lambda value, what: whole_number(value, what, 1, MOST_STEPS),
}
