"""Reads pandas, Polars, Arrow and NumPy tables as they are. The sources then check them by the
same rules as files."""

import sys
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, time
from decimal import Decimal
from importlib.util import find_spec
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from ._errors import InputError
from ._times import NO_TIME, nanoseconds
from ._values import TYPE_NUMBERS, Array, as_array, exact, text

BAR_COLUMNS = ("timestamp", "open", "high", "low", "close", "volume")
_TIME_KINDS = ("date", "datetime", "datetime64", "period")  # As pandas infers them.

# A name, the values, and whether times among them are known to be UTC.
Column = tuple[str, Array, bool]


class Frame:
    """A private copy, so later changes to the original do not reach an environment."""

    def __init__(self, data: Any, where: str) -> None:
        columns = [_plain(*column, where) for column in _columns_of(data, where)]
        if not columns:
            raise InputError(f"{where}: the table has no columns")
        self.has_periods = _is(getattr(data, "index", None), "pandas", "PeriodIndex")
        self.names = [name for name, _, _ in columns]
        utc = next((zoned for _, values, zoned in columns if values.dtype.kind == "M"), True)
        self.times = "utc" if utc else "local"
        table = tuple(_typed(*column, utc, where) for column in columns)
        try:
            self.native = _native.Frame((table, len(table[0][2]), None, None, 0, 0))
        except InputError as error:
            raise InputError(f"{where}: {error}") from None

    def has_prices(self) -> bool:
        return set(BAR_COLUMNS[1:5]) <= {name.lower() for name in self.names}

    def __getstate__(self) -> tuple[Any, ...]:
        return self.names, self.times, self.native.parts()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.names, self.times, self.native = state[0], state[1], _native.Frame(state[2])


def read_parquet(path: Path, where: str) -> Frame:
    if not (find_spec("pyarrow") or find_spec("polars")):
        raise InputError(f"{where}: Parquet needs PyArrow or Polars; pip install envrack[parquet]")
    try:
        # An open file, so that neither library takes the name for a URL or a pattern.
        with path.open("rb") as file:
            if find_spec("pyarrow"):
                import pyarrow.parquet

                table = pyarrow.parquet.ParquetFile(file).read(use_threads=False)
            else:
                import polars

                table = polars.read_parquet(file)
    except Exception as error:
        raise InputError(f"{where}: {path} cannot be read as Parquet: {error}") from error
    return Frame(table, f"{where}: {path}")


def _is(data: Any, module: str, *classes: str) -> bool:
    library = sys.modules.get(module)
    return library is not None and isinstance(data, tuple(getattr(library, c) for c in classes))


def _columns_of(data: Any, where: str) -> Iterator[Column]:
    if _is(data, "pandas", "Series"):
        data = data.to_frame("value" if data.name is None else data.name)
    if _is(data, "polars", "LazyFrame"):
        data = data.collect()
    named: Any
    if _is(data, "pandas", "DataFrame"):
        named = _pandas_columns(data, where)
    elif _is(data, "polars", "DataFrame"):
        named = ((series.name, series) for series in data.get_columns())
    elif _is(data, "pyarrow", "Table", "RecordBatch"):
        named = zip(data.column_names, data.columns, strict=True)
    elif isinstance(data, Mapping):
        named = data.items()
    elif isinstance(data, np.ndarray) and data.dtype.names and data.ndim == 1:
        named = ((name, data[name]) for name in data.dtype.names)
    elif isinstance(data, np.ndarray) and data.ndim == 2 and data.shape[1] in (5, 6):
        named = zip(BAR_COLUMNS, data.T, strict=False)
    else:
        raise InputError(
            f"{where}: this {type(data).__name__} is not a table; give a DataFrame, an Arrow table,"
            f" a dict of columns, a structured array, or rows of {', '.join(BAR_COLUMNS)}"
        )
    for name, column in named:
        values, zoned = _to_numpy(column, f"{where}: column {name!r}")
        if name == "__index_level_0__":  # How pandas stores an index with no name.
            if values.dtype.kind in "iu":
                continue
            name = "timestamp"
        yield text(str(name), where), values, zoned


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
        # Row numbers are no data, but epochs are.
        if name is None and (index.dtype.kind not in "iuf" or (index > 1e8).all()):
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


def _to_numpy(column: Any, where: str) -> tuple[Array, bool]:
    if _is(column, "pandas", "Series", "Index"):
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
    if _is(column, "polars", "Series"):
        return _in_zone(column.to_numpy(), getattr(column.dtype, "time_zone", None))
    if _is(column, "pyarrow", "Array", "ChunkedArray"):
        if sys.modules["pyarrow"].types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        return _in_zone(column.to_numpy(zero_copy_only=False), getattr(column.type, "tz", None))
    return as_array(column, where), False


def _in_zone(values: Array, zone: str | None) -> tuple[Array, bool]:
    if zone is None:
        return values, False
    import pandas

    return _from_times(pandas.DatetimeIndex(values, tz="UTC").tz_convert(zone))


def _from_times(times: Any) -> tuple[Array, bool]:
    """Midnights in a zone are dates, which UTC would hide. They go as text, as in a file."""
    if times.tz is None:
        return times.to_numpy(), False
    local, utc = times.tz_localize(None).to_numpy(), times.tz_convert(None).to_numpy()
    given = ~np.isnat(utc)
    if (local != local.astype("datetime64[D]"))[given].any() or (local == utc)[given].all():
        return utc, True
    codes, distinct = times.factorize()
    return np.array([*(day.isoformat() for day in distinct), ""])[codes], True


def _from_objects(values: Array, where: str) -> tuple[Array, bool]:
    items = [None if isinstance(item, float) and item != item else item for item in values]
    present = [item for item in items if item is not None]
    if present and all(isinstance(item, date | np.datetime64) for item in present):
        zoned = {isinstance(item, datetime) and item.tzinfo is not None for item in present}
        if len(zoned) > 1:
            raise InputError(f"{where}: only some of its times have a zone; give all or none one")
        if zoned == {True}:
            if all(item.time() == time() for item in present):  # As in _from_times.
                return np.array(["" if item is None else item.isoformat() for item in items]), True
            items = [item and item.astimezone(UTC).replace(tzinfo=None) for item in items]
        return np.array(items, dtype="datetime64[us]"), zoned == {True}
    if all(type(item) is int and abs(item) < 2**63 for item in items):
        return np.array(items, dtype=np.int64), False
    if all(isinstance(item, Real | Decimal | np.bool_) for item in present):
        return np.array([np.nan if item is None else float(item) for item in items]), False
    return np.array(["" if item is None else str(item) for item in items], dtype=object), False


def _plain(name: str, values: Array, zoned: bool, where: str) -> Column:
    if values.ndim != 1:
        raise InputError(f"{where}: column {name!r} must hold one value a row")
    if values.dtype.kind == "O":
        values, zoned = _from_objects(values, f"{where}: column {name!r}")
    return name, values, zoned


def _typed(name: str, values: Array, zoned: bool, frame_is_utc: bool, where: str) -> Any:
    """The column in the ABI's terms."""
    where = f"{where}: column {name!r}"
    if values.dtype.kind == "M" and zoned != frame_is_utc:
        # A frame has one kind of time, but text can say for itself whether it has a zone.
        written = np.datetime_as_string(values, timezone="UTC" if zoned else "naive")
        values = np.where(np.isnat(values), "", written)
    kind = values.dtype.kind
    categories: list[str] = []
    if kind == "M":
        type_name, values = "time", np.where(np.isnat(values), NO_TIME, nanoseconds(values, where))
    elif kind in "biuf":
        type_name = "f64" if kind == "f" else "i64"
        values = exact(values, type_name, where)
    else:
        codes: dict[str, int] = {}
        cells = (c.decode(errors="replace") if kind == "S" else str(c) for c in values.tolist())
        type_name = "i32"
        values = np.array([codes.setdefault(cell, len(codes)) for cell in cells], dtype=np.int32)
        categories = [text(cell, where) for cell in codes]
        if any("\0" in cell for cell in categories):
            raise InputError(f"{where} holds a NUL character; correct or remove that row")
    return name, TYPE_NUMBERS[type_name], values, kind == "f", (), categories
