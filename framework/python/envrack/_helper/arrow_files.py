"""Parquet and Feather, through PyArrow."""

import io
import json
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from .._columns import arrow_columns
from . import need
from .contents import Columns, require_room


def read(data: bytes, name: str, kind: str, chosen: list[str]) -> Columns:
    """The columns keep their stored order, in which pandas puts its index last. They keep their
    stored names too, such as "('Close', 'AAPL')", if the manifest has `chosen` one by such a name.
    """
    if kind == "Parquet" and not find_spec("pyarrow") and find_spec("polars"):
        frame = import_module("polars").read_parquet(io.BytesIO(data))
        return Columns(kind, arrow_columns(frame.columns, frame.get_columns()))
    arrow = need("pyarrow", f"{name} is {kind}, which", "parquet")
    table = _table(arrow, data, name, kind)
    pandas = table.schema.pandas_metadata or {}
    index = [level for level in pandas.get("index_columns", ()) if level in table.column_names]
    named = [(field.name, _unpacked(field, table[i])) for i, field in enumerate(table.schema)]
    stored = set(chosen) & set(table.column_names)
    named = _with_index_named(arrow, named, [] if any(map(_is_unnamed, stored)) else index)
    if len(pandas.get("column_indexes", ())) != 2 or any(one.startswith("(") for one in stored):
        return Columns(kind, named)
    return Columns(kind, named).with_symbols()


def _table(arrow: Any, data: bytes, name: str, kind: str) -> Any:
    source = arrow.BufferReader(data)
    if kind == "Parquet":
        parquet = import_module("pyarrow.parquet")
        file = parquet.ParquetFile(source, page_checksum_verification=True)
        require_room(file.metadata.num_rows * file.metadata.num_columns, name)
        table = file.read()
    elif data.startswith(b"\xff\xff\xff\xff"):
        table = arrow.ipc.open_stream(source).read_all()
    elif data.startswith(b"FEA1"):
        table = import_module("pyarrow.feather").read_table(source)
    else:
        table = arrow.ipc.open_file(source).read_all()
    require_room(table.num_rows * table.num_columns, name)
    table.validate(full=True)  # Arrow trusts a file's offsets unless it is told not to.
    return table


def _unpacked(field: Any, column: Any) -> Any:
    """pandas stores a period as its number, which would pass for an epoch."""
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") != b"pandas.period":
        return column
    frequency = json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    ordinals = column.fill_null(-(2**63)).to_numpy()
    return import_module("pandas").PeriodIndex.from_ordinals(ordinals, freq=frequency)


def _with_index_named(
    arrow: Any, named: list[tuple[str, Any]], index: list[str]
) -> list[tuple[str, Any]]:
    """Of several levels with no names, those that are not times are symbols, as in a frame."""
    if len(index) > 1:
        named = [
            (_level_name(arrow, column) if name in index and _is_unnamed(name) else name, column)
            for name, column in named
        ]
    return arrow_columns([name for name, _ in named], [column for _, column in named])


def _is_unnamed(level: str) -> bool:
    return level.startswith("__index_level_")


def _level_name(arrow: Any, column: Any) -> str:
    return "symbol" if _is_text(arrow, column) else "timestamp"


def _is_text(arrow: Any, column: Any) -> bool:
    if not isinstance(column, arrow.ChunkedArray):
        return False
    kind = getattr(column.type, "value_type", column.type)
    return bool(arrow.types.is_string(kind) or arrow.types.is_large_string(kind))
