"""Tables, as Python components read and publish them."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from .._common.times import to_duration, to_times
from .._common.values import (
    TYPE_NUMBERS,
    Array,
    as_array,
    exact,
    nanoseconds,
    type_name_of,
    unknown,
    whole_number,
)
from .._errors import Failure, InputError

_DATES_ONLY, _OPEN = 1, 2


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns. Times are nanoseconds since 1970; use no row before its `known_at`."""

    columns: Mapping[str, Any]
    stamps: Any = None
    _: KW_ONLY
    known_at: Any = None
    #: How long a row lasts: nanoseconds, or a duration such as "1h".
    period: Any = 0
    dates_only: bool = False
    #: More rows may come, from the source's `grow`.
    open: bool = False

    def __post_init__(self) -> None:
        settled: dict[str, Any] = {"columns": dict(self.columns.items())}  # It may be a DataFrame.
        settled["period"] = _length(self.period, "period")
        for name in ("stamps", "known_at"):
            given = getattr(self, name)
            settled[name] = None if given is None else to_times(given, name)
        if self.known_at is None and self.stamps is not None:
            settled["known_at"] = settled["stamps"] + settled["period"]
        vars(self).update(settled)

    def __getitem__(self, name: str) -> Any:
        if name not in self.columns:
            raise InputError(unknown("column", name, list(self.columns)))
        return self.columns[name]

    def __iter__(self) -> Iterator[str]:
        """The columns' names, as a DataFrame gives."""
        return iter(self.columns)

    def __len__(self) -> int:
        first = next(iter(self.columns.values()), () if self.stamps is None else self.stamps)
        return len(first)

    def newest(self, times: Any, *, delay: Any = None, missing: int | None = None) -> Array:
        """For each time, the last row that was known `delay` before it.

        Where there is none yet it gives `missing`, and by default raises: as an index, -1 would be
        the table's last row, in the future. A table stamped only with dates needs a `delay`.
        """
        if self.known_at is None:
            raise InputError("this table has no times")
        if self.dates_only and delay is None:
            raise InputError(
                "this table is stamped only with dates, and a day's value is not known at that "
                'midnight; state how long after it a row is published, such as delay="1d"'
            )
        latest = to_times(times, "times") - (0 if delay is None else _length(delay, "delay"))
        rows: Array = np.searchsorted(self.known_at, latest, side="right") - 1
        if missing is None and (rows < 0).any():
            raise Failure(
                f"no row is known by {np.datetime64(int(latest.min()), 'ns').astype('M8[s]')}Z; "
                "call setup.warm_at in `create`, or give `newest` a row as `missing`"
            )
        return rows if missing is None else np.where(rows < 0, missing, rows)

    @classmethod
    def _found(cls, name: str, parts: Any, known: list[str]) -> Self:
        if parts is None:
            raise InputError(unknown("table", name, known))
        columns, _, stamps, known_at, period, flags = parts
        named = {c[0]: np.array(c[5])[c[2]] if c[5] else c[2] for c in columns}
        kind = {"dates_only": bool(flags & _DATES_ONLY), "open": bool(flags & _OPEN)}
        return cls(named, stamps, known_at=known_at, period=period, **kind)

    def _parts(self) -> tuple[Any, ...]:
        for what, times in (("stamps", self.stamps), ("known_at", self.known_at)):
            if times is not None and times.shape != (len(self),):
                raise InputError(f"{what}: give one time for each of the {len(self)} rows")
        columns = tuple(_column(name, values) for name, values in self.columns.items())
        flags = _DATES_ONLY * bool(self.dates_only) | _OPEN * bool(self.open)
        return columns, len(self), self.stamps, self.known_at, self.period, flags


def _length(value: Any, what: str) -> int:
    if isinstance(value, int | np.integer) and not isinstance(value, np.timedelta64):
        return whole_number(value, what, 0, 2**62)
    return to_duration(value, what)


def _column(name: str, given: Any) -> tuple[Any, ...]:
    values, labels = as_array(given, name), []
    if values.dtype.kind in "UO":
        texts, codes = np.unique(values.astype(str), return_inverse=True)
        values, labels = codes.reshape(values.shape).astype(np.int32), texts.tolist()
    kind = type_name_of(values.dtype)
    values = nanoseconds(values, name) if kind == "time" else exact(values, kind, name)
    gaps = values.dtype.kind == "f" and bool(np.isnan(values).any())
    return name, TYPE_NUMBERS[kind], values, gaps, (), labels
