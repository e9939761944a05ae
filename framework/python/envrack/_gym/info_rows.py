"""`info` as a dict for each lane, in place of an array for each signal."""

from typing import Any

import numpy as np

from .. import _native
from .._batch import Info
from .._common.values import Array

Columns = dict[str, Array]

_NATIVE = (np.float64, np.int64, np.bool_)


def info_columns(info: Info) -> Columns:
    """Without Gymnasium's masks."""
    return {name: values for name, values in info.items() if f"_{name}" in info}


def rows_of(columns: Columns, lanes: Array) -> list[Info]:
    rows: list[Any] = [None] * len(lanes)
    _native.fill_rows(rows, {name: _cells(values[lanes]) for name, values in columns.items()})
    return rows


class RowPool:
    """Gives the rows of all lanes, step after step. A dict that the caller has dropped is used
    again, and one that it holds never changes."""

    def __init__(self, lanes: int) -> None:
        self._lanes = lanes
        # Two, since a trainer holds one step's rows while it takes the next.
        self._sets: list[list[Any]] = [[None] * lanes, [None] * lanes]

    def rows(self, columns: Columns) -> list[Info]:
        self._sets.reverse()
        _native.fill_rows(self._sets[0], {name: _cells(values) for name, values in columns.items()})
        return self._sets[0].copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return RowPool, (self._lanes,)


def _cells(values: Array) -> Array | list[Any]:
    if values.ndim > 1:
        return list(values)
    return values if values.dtype in _NATIVE else values.tolist()
