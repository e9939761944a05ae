"""Turns pandas, Polars, Arrow and NumPy tables into columns of the ABI's types, whether they are
given in memory or a helper has read them from a file."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from ._common.values import TYPE_NUMBERS, Array, as_array, exact, nanoseconds, text
from ._domains import domain_modules
from ._errors import InputError

_TIME_KINDS = ("date", "datetime", "datetime64", "period")  # As pandas infers them.
_UNNAMED_INDEX = "__index_level_0__"
_LEAST_EPOCH = 1e8  # Smaller numbers in an index with no name count rows.


@dataclass
class Coded:
    """Text, as a number for each row and the texts that those stand for."""

    codes: Array
    texts: list[str]

    def __len__(self) -> int:
        return len(self.codes)


# A name, the values, and whether times among them are known to be UTC.
Column = tuple[str, Array | Coded, bool]


def is_a(data: Any, module: str, *classes: str) -> bool:
    library = sys.modules.get(module)
    return library is not None and isinstance(data, tuple(getattr(library, c) for c in classes))


def named_columns(data: Any, where: str) -> Iterable[tuple[Any, Any]]:
    if is_a(data, "pandas", "Series"):
        data = data.to_frame("value" if data.name is None else data.name)
    if is_a(data, "polars", "LazyFrame"):
        data = data.collect()
    if is_a(data, "pandas", "DataFrame"):
        return _pandas_columns(data, where)
    if is_a(data, "polars", "DataFrame"):
        return arrow_columns(data.columns, data.get_columns())
    if is_a(data, "pyarrow", "Table", "RecordBatch"):
        return arrow_columns(data.column_names, data.columns)
    if isinstance(data, Mapping):
        return arrow_columns(data.keys(), data.values())
    if isinstance(data, np.ndarray) and data.dtype.names and data.ndim == 1:
        return ((name, data[name]) for name in data.dtype.names)
    kinds = list(domain_modules("tables"))
    if isinstance(data, np.ndarray) and data.ndim == 2:
        for kind in kinds:
            if kind.FEWEST_COLUMNS <= data.shape[1] <= len(kind.COLUMNS):
                return zip(kind.COLUMNS, data.T, strict=False)
    rows = "".join(f", or rows of {', '.join(kind.COLUMNS)}" for kind in kinds)
    raise InputError(
        f"{where}: this {type(data).__name__} is not a table; give a DataFrame, an Arrow table,"
        f" a dict of columns, a structured array{rows}"
    )


def columns_of(named: Iterable[tuple[Any, Any]], where: str) -> list[Column]:
    columns: list[Column] = []
    for name, column in named:
        place = f"{where}: column {name!r}"
        values, zoned = _to_numpy(column, place)
        if isinstance(values, np.ndarray) and values.ndim != 1:
            raise InputError(f"{place} must hold one value a row")
        if isinstance(values, np.ndarray) and values.dtype.kind == "O":
            values, zoned = _from_objects(values, place)
        columns.append((text(str(name), where), values, zoned))
    return columns


def typed_columns(columns: list[Column], where: str) -> tuple[str, tuple[Any, ...]]:
    """Whether the times are "utc" or "local", and the columns in the ABI's terms."""
    utc = next((zoned for _, values, zoned in columns if _are_times(values)), True)
    return "utc" if utc else "local", tuple(_typed(*column, utc, where) for column in columns)


def arrow_columns(names: Iterable[Any], columns: Iterable[Any]) -> list[tuple[Any, Any]]:
    """pandas' stored index with no name has the times, unless it only numbers the rows."""
    named = list(zip(names, columns, strict=True))
    has_times = any(re.search("time|date", str(name), re.IGNORECASE) for name, _ in named)

    def numbers_rows(column: Any) -> bool:
        index = _to_numpy(column, _UNNAMED_INDEX)[0]
        whole = not isinstance(index, Coded) and index.dtype.kind in "iu"
        return whole and (has_times or _counts_rows(index))

    return [
        ("timestamp" if name == _UNNAMED_INDEX else name, column)
        for name, column in named
        if name != _UNNAMED_INDEX or not numbers_rows(column)
    ]


def _counts_rows(index: Any) -> bool:
    is_numbers = not isinstance(index, Coded) and index.dtype.kind in "iuf"
    return is_numbers and not (index > _LEAST_EPOCH).all()


def _are_times(values: Array | Coded) -> bool:
    return isinstance(values, np.ndarray) and values.dtype.kind == "M"


def _pandas_columns(frame: Any, where: str) -> Iterator[tuple[Any, Any]]:
    names = frame.columns
    if names.nlevels > 1:  # As yfinance gives for one symbol.
        varied = [n for n in range(names.nlevels) if names.get_level_values(n).nunique() > 1]
        if len(varied) != 1:
            raise InputError(
                f"{where}: its columns have several levels; give one row for each time and symbol,"
                " as frame.stack().rename_axis(['timestamp', 'symbol']) does"
            )
        names = names.get_level_values(varied[0])
    for level in range(frame.index.nlevels):
        index = frame.index.get_level_values(level)
        name = index.name
        if name is None and not _counts_rows(index):
            stamps = frame.index.nlevels == 1 or index.inferred_type in _TIME_KINDS
            name = "timestamp" if stamps else "symbol"
        if name is None:
            continue
        if name not in names:
            yield name, index
        elif index.name is not None and not _repeats(index, frame, list(names).index(name)):
            raise InputError(
                f"{where}: its index and a column are both {name!r}, and differ; rename one"
            )
    for position, name in enumerate(names):
        yield name, frame.iloc[:, position]


def _repeats(index: Any, frame: Any, position: int) -> bool:
    """As after set_index(drop=False)."""
    return bool(index.equals(sys.modules["pandas"].Index(frame.iloc[:, position])))


def _to_numpy(column: Any, where: str) -> tuple[Array | Coded, bool]:
    if is_a(column, "pandas", "Series", "Index"):
        pandas = sys.modules["pandas"]
        if isinstance(column.dtype, pandas.PeriodDtype):
            column = pandas.PeriodIndex(column).to_timestamp()
        if column.dtype.kind == "M":
            return _from_times(pandas.DatetimeIndex(column))
        if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
            return column.to_numpy(), False
        values = np.array(column, dtype=object)
        values[np.asarray(column.isna())] = None
        return values, False
    if is_a(column, "polars", "Series"):
        return _in_zone(column.to_numpy(), getattr(column.dtype, "time_zone", None))
    if is_a(column, "pyarrow", "Array", "ChunkedArray"):
        return _from_arrow(column)
    return as_array(column, where), False


def _from_arrow(column: Any) -> tuple[Array | Coded, bool]:
    """Makes no Python object for each row, where Arrow can do the work."""
    arrow = sys.modules["pyarrow"]
    if arrow.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if arrow.types.is_decimal(kind):
        # Through its digits, since Arrow's direct cast is not always the nearest double.
        column = column.cast(arrow.string())
        if kind.scale != 0:
            column = column.cast(arrow.float64())
    elif arrow.types.is_integer(kind) and (column.null_count > 0 or kind == arrow.uint64()):
        numbers = column.to_numpy(zero_copy_only=False)
        if (abs(numbers) >= 2**53).any():  # As floats they would lose digits, as an epoch's.
            column = column.cast(arrow.string())
    if not str(column.type).removeprefix("large_").startswith(("string", "binary")):
        return _in_zone(column.to_numpy(zero_copy_only=False), getattr(kind, "tz", None))
    coded = column.cast(arrow.large_binary()).dictionary_encode()
    if isinstance(coded, arrow.ChunkedArray):
        coded = coded.combine_chunks()
    texts = [cell.decode(errors="replace") for cell in coded.dictionary.to_pylist()]
    return Coded(coded.indices.fill_null(len(texts)).to_numpy(), [*texts, ""]), False


def _in_zone(values: Array, zone: str | None) -> tuple[Array | Coded, bool]:
    if zone in (None, "UTC"):
        return values, zone is not None
    import pandas

    return _from_times(pandas.DatetimeIndex(values, tz="UTC").tz_convert(zone))


def _from_times(times: Any) -> tuple[Array | Coded, bool]:
    """Midnights in a zone are dates, which UTC would hide. They go as text, as in a file."""
    if times.tz is None:
        return times.to_numpy(), False
    local, utc = times.tz_localize(None).to_numpy(), times.tz_convert(None).to_numpy()
    given = ~np.isnat(utc)
    if (local != local.astype("datetime64[D]"))[given].any() or (local == utc)[given].all():
        return utc, True
    codes, distinct = times.factorize()
    return Coded(codes % (len(distinct) + 1), [*(day.isoformat() for day in distinct), ""]), True


def _from_objects(values: Array, where: str) -> tuple[Array, bool]:
    items = [None if isinstance(item, float) and item != item else item for item in values]
    present = [item for item in items if item is not None]
    kinds = set(map(type, present))
    if kinds and all(issubclass(kind, date | np.datetime64) for kind in kinds):
        zoned = {isinstance(item, datetime) and item.tzinfo is not None for item in present}
        if len(zoned) > 1:
            raise InputError(f"{where}: only some of its times have a zone; give all or none one")
        if zoned == {True}:
            if all(item.time() == time() for item in present):  # As in _from_times.
                return np.array(["" if item is None else item.isoformat() for item in items]), True
            items = [item and item.astimezone(UTC).replace(tzinfo=None) for item in items]
        return np.array(items, dtype="datetime64[us]"), zoned == {True}
    largest = max(map(abs, present), default=0) if kinds <= {int} else None
    if largest is not None and largest < 2**63 and len(present) == len(items):
        return np.array(items, dtype=np.int64), False
    too_long = largest is not None and largest >= 2**53  # Floats would lose an epoch's digits.
    if not too_long and all(issubclass(kind, Real | Decimal | np.bool_) for kind in kinds):
        return np.array([np.nan if item is None else float(item) for item in items]), False
    return np.array(["" if item is None else str(item) for item in items], dtype=object), False


def _coded(values: Array) -> Coded:
    known: dict[str, int] = {}
    is_bytes = values.dtype.kind == "S"
    cells = (c.decode(errors="replace") if is_bytes else str(c) for c in values.tolist())
    codes = np.array([known.setdefault(cell, len(known)) for cell in cells], dtype=np.int32)
    return Coded(codes, list(known))


def _times_as_text(times: Array, zoned: bool) -> Coded:
    distinct, codes = np.unique(times, return_inverse=True)
    written = np.datetime_as_string(distinct, timezone="UTC" if zoned else "naive")
    return Coded(codes, np.where(np.isnat(distinct), "", written).tolist())


def _typed(name: str, values: Array | Coded, zoned: bool, frame_is_utc: bool, where: str) -> Any:
    where = f"{where}: column {name!r}"
    if isinstance(values, np.ndarray):
        kind = values.dtype.kind
        if kind == "M" and zoned == frame_is_utc:
            return name, TYPE_NUMBERS["time"], nanoseconds(values, where), False, (), []
        if kind in "biuf":
            type_name = "f64" if kind == "f" else "i64"
            numbers = exact(values, type_name, where)
            return name, TYPE_NUMBERS[type_name], numbers, kind == "f", (), []
        # A frame has one kind of time, but text can say for itself whether it has a zone.
        values = _times_as_text(values, zoned) if kind == "M" else _coded(values)
    categories = [text(cell, where) for cell in values.texts]
    if any("\0" in cell for cell in categories):
        raise InputError(f"{where} holds a NUL character; correct or remove that row")
    return name, TYPE_NUMBERS["i32"], exact(values.codes, "i32", where), False, (), categories
