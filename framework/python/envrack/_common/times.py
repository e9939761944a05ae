"""Times and durations in nanoseconds, from any of Python's forms or a manifest's text."""

from datetime import UTC, date, datetime, timedelta
from numbers import Real
from typing import Any

import numpy as np

from .. import _native
from .._errors import InputError
from .values import Array, as_array, exact, nanoseconds, text, whole_number

_NO_LENGTH = ("Y", "M", "generic")  # NumPy's units of no fixed length.


def to_time(value: Any, what: str) -> int:
    """From ISO 8601 text, a date, a datetime or nanoseconds. With no zone it is UTC."""
    if isinstance(value, int | np.integer):
        return whole_number(value, what, -(2**63), 2**63 - 1)
    if isinstance(value, str) and (time := _native.parse_time(text(value, what))) is not None:
        return time
    if not isinstance(value, date | np.datetime64) or value != value:
        raise InputError(f'{what}: give a time, such as "2021-01-31T09:30Z", not {value!r}')
    if hasattr(value, "to_datetime64"):  # A pandas Timestamp, which may have nanoseconds.
        value = value.to_datetime64()
    elif isinstance(value, datetime) and value.tzinfo is not None:
        value = value.astimezone(UTC).replace(tzinfo=None)
    return int(nanoseconds(np.array([np.datetime64(value)]), what)[0])


def to_stated_time(value: Any, what: str) -> int:
    """`to_time`, but a number is refused, since 2021 would be read as nanoseconds."""
    if isinstance(value, Real):
        raise InputError(f'{what}: give a time, such as "2021-01-01", not {value!r}')
    return to_time(value, what)


def iso(time: int) -> str:
    """ISO 8601 in UTC, to the second unless it has microseconds or nanoseconds."""
    moment = np.datetime64(int(time), "ns")
    unit = "ns" if time % 1000 else "us" if time % 10**9 else "s"
    return f"{moment.astype(f'datetime64[{unit}]')}Z"


def to_iso(value: Any, what: str) -> str:
    """A time in any form, in the one spelling of `iso`."""
    return iso(to_stated_time(value, what))


def to_times(values: Any, what: str) -> Array:
    """`to_time` of each element."""
    array = as_array(values, what)
    if array.dtype.kind == "M" and not np.isnat(array).any():
        return nanoseconds(array, what).reshape(array.shape)
    if array.dtype.kind in "MOU":
        return np.array([to_time(cell, what) for cell in array.flat], np.int64).reshape(array.shape)
    return exact(array, "time", what)


def to_duration(value: Any, what: str) -> int:
    """From text such as "4h", or a timedelta of any library. It is not negative."""
    length = None
    if isinstance(value, str):
        length = _native.parse_duration(text(value, what))
    elif isinstance(value, timedelta):
        length = value // timedelta(microseconds=1) * 1000 + getattr(value, "nanoseconds", 0)
    elif isinstance(value, np.timedelta64) and np.datetime_data(value.dtype)[0] not in _NO_LENGTH:
        fine = value.astype("timedelta64[ns]")
        length = int(fine.astype(np.int64)) if fine.astype(value.dtype) == value else None
    if length is None or not 0 <= length < 2**62:
        raise InputError(f'{what}: give a duration, such as "4h" or "90d", not {value!r}')
    return length
