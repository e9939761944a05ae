"""The ABI's element types in NumPy, and checks on what callers pass for them."""

import json
import operator
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import Error, InputError

Array = NDArray[Any]
Keys = tuple[str, ...]

# In the order of their numbers in base.h, from 1. A time is nanoseconds since 1970.
DTYPES: dict[str, np.dtype[Any]] = {
    "f64": np.dtype(np.float64),
    "f32": np.dtype(np.float32),
    "i64": np.dtype(np.int64),
    "i32": np.dtype(np.int32),
    "flag": np.dtype(np.bool_),
    "time": np.dtype(np.int64),
    "bytes": np.dtype(np.uint8),
    "u8": np.dtype(np.uint8),
}
TYPE_NUMBERS = {name: number for number, name in enumerate(DTYPES, 1)}
TYPE_NAMES = {number: name for name, number in TYPE_NUMBERS.items()}
MOST_LANES = 2**22


def whole_number(value: Any, what: str, low: int, high: int) -> int:
    try:
        if not isinstance(value, bool) and low <= (number := operator.index(value)) <= high:
            return number
    except TypeError:
        pass
    raise InputError(f"{what}: give a whole number from {low} to {high}, not {value!r}")


def truth(value: Any, what: str) -> bool:
    """Not `bool`, to which the text "false" is true."""
    if not isinstance(value, int | np.bool_ | np.integer) or value not in (0, 1):
        raise InputError(f"{what}: give True or False, not {value!r}")
    return bool(value)


def text(value: Any, what: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what}: give a string, not {type(value).__name__}")
    return value.encode(errors="replace").decode()


def unknown(what: str, name: object, known: list[str]) -> str:
    nearest = get_close_matches(str(name), known, 1)
    hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
    return f"unknown {what} {name!r}{hint}; allowed: {', '.join(known) or 'none'}"


def require_known(names: Iterable[Any], known: Collection[str], what: str, where: str = "") -> None:
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise InputError((where and f"{where}: ") + unknown(what, name, list(known)))


def type_name_of(dtype: Any) -> str:
    if isinstance(dtype, str) and dtype in DTYPES:
        return dtype
    advice = "use float64, float32, int64, int32, uint8 or bool"
    try:
        wanted = np.dtype(dtype)
    except TypeError:
        raise InputError(f"there is no type {dtype!r}; {advice}") from None
    if wanted.kind == "M":
        return "time"
    for name, known in DTYPES.items():
        if known == wanted:
            return name
    raise InputError(f"there is no type {wanted}; {advice}")


def to_json(value: Any) -> str:
    def plain(item: Any) -> Any:
        if not isinstance(item, np.generic | np.ndarray):
            raise InputError(f"a {type(item).__name__} cannot be written as JSON")
        return item.tolist()

    return json.dumps(value, allow_nan=False, default=plain)


def as_array(values: Any, what: str, error: type[Error] = InputError) -> Array:
    if np.ma.is_masked(values):
        raise error(f"{what}: a masked array has missing values; fill them in")
    try:
        return np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as cause:
        raise error(f"{what}: this {type(values).__name__} is not an array: {cause}") from cause


def exact(values: Array, type_name: str, what: str, error: type[Error] = InputError) -> Array:
    """A dense array of that type. Floats may lose precision, and nothing else may change."""
    dtype = DTYPES[type_name]
    if values.dtype.kind not in ("biuf" if dtype.kind == "f" else "biu"):
        wanted = "numbers" if dtype.kind == "f" else "whole numbers, of an integer type"
        raise error(f"{what}: give {wanted}, not {values.dtype.name}")
    with np.errstate(over="ignore"):
        cast = np.require(values.astype(dtype, copy=False), requirements=["C", "A"])
    if dtype.kind != "f" and cast is not values and (changed := cast != values).any():
        raise error(f"{what}: {values[changed].flat[0]} is out of range")
    return cast


def nanoseconds(times: Array, what: str) -> Array:
    """From datetime64 of any unit, which NumPy would let overflow in silence. NaT is the least."""
    fine = times.astype("datetime64[ns]")
    if (lost := (fine.astype(times.dtype) != times) & ~np.isnat(times)).any():
        raise InputError(f"{what}: the time {times[lost].flat[0]} is outside 1678 to 2261")
    return np.require(fine.view(np.int64), requirements=["C", "A"])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def texts_in(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, str]]:
    """Every string in a JSON value, after the keys that lead to it."""
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_in(part, (*keys, str(key)))
