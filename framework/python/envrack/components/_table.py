"""Tables, as Python components read and publish them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._errors import InputError
from .._values import TYPE_NUMBERS, Array, as_array, exact, nanoseconds, type_name_of, unknown

_DATES_ONLY, _OPEN = 1, 2


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns. Times are nanoseconds since 1970; use no row before its `known_at`."""

    columns: Mapping[str, Any]
    stamps: Any = None
    known_at: Any = None
    period: int = 0
    dates_only: bool = False
    #: More rows may come, from the source's `grow`.
    open: bool = False

    def __getitem__(self, name: str) -> Any:
        if name not in self.columns:
            raise InputError(unknown("column", name, list(self.columns)))
        return self.columns[name]

    def __len__(self) -> int:
        first = next(iter(self.columns.values()), () if self.stamps is None else self.stamps)
        return len(first)

    def newest(self, times: Array) -> Array:
        """For each time, the last row that is known by then, or -1 if there is none yet."""
        if self.known_at is None:
            raise InputError("this table has no times")
        return np.searchsorted(self.known_at, times, side="right") - 1

    @classmethod
    def _found(cls, name: str, parts: Any, known: list[str]) -> Self:
        if parts is None:
            raise InputError(unknown("table", name, known))
        columns, _, stamps, known_at, period, flags = parts
        named = {c[0]: np.array(c[5])[c[2]] if c[5] else c[2] for c in columns}
        return cls(named, stamps, known_at, period, bool(flags & _DATES_ONLY), bool(flags & _OPEN))

    def _parts(self) -> tuple[Any, ...]:
        def times(values: Any, what: str) -> Array | None:
            if values is None:
                return None
            array = as_array(values, what)
            if array.shape != (len(self),):
                raise InputError(f"{what}: give one time for each of the {len(self)} rows")
            return (
                nanoseconds(array, what) if array.dtype.kind == "M" else exact(array, "i64", what)
            )

        stamps, known_at = times(self.stamps, "stamps"), times(self.known_at, "known_at")
        if known_at is None and stamps is not None:
            known_at = stamps + self.period
        columns = tuple(_column(name, values) for name, values in self.columns.items())
        flags = _DATES_ONLY * bool(self.dates_only) | _OPEN * bool(self.open)
        return columns, len(self), stamps, known_at, self.period, flags


def _column(name: str, given: Any) -> tuple[Any, ...]:
    values, labels = as_array(given, name), []
    if values.dtype.kind in "UO":
        texts, codes = np.unique(values.astype(str), return_inverse=True)
        values, labels = codes.reshape(values.shape).astype(np.int32), texts.tolist()
    kind = type_name_of(values.dtype)
    values = nanoseconds(values, name) if kind == "time" else exact(values, kind, name)
    gaps = values.dtype.kind == "f" and bool(np.isnan(values).any())
    return name, TYPE_NUMBERS[kind], values, gaps, (), labels
