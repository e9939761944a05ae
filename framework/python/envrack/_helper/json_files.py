"""JSON that holds rows."""

import json
import re
from typing import Any

import numpy as np

from .._errors import InputError
from .contents import Cells, Columns, require_room

LARGEST = 2**30
_BY_LINE = re.compile(r"\.(jsonl|ndjson)(\.\w+)?$", re.IGNORECASE)
_BLANKS = re.compile(r"[\s\ufeff]*")
_PAIR = re.compile(r"\(('[^']*'|\d+), ('[^']*'|\d+)\)")
_TIME = re.compile(r"\d{4}-\d\d.*|-?\d{9,}")
_NESTED = frozenset((dict, list))
_ADVICE = 'save an array of objects, or one object a line, as to_json(orient="records") does'


def read(data: bytes, name: str, encoding: str, follow: bool) -> Columns | Cells:
    if len(data) > LARGEST:
        raise InputError(f"{name} is over the limit of 1 GiB for JSON; save it as Parquet or CSV")
    try:
        text = data.decode(encoding or json.detect_encoding(data)).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name}, byte {error.start + 1}: this is not {error.encoding}; set `encoding`"
        ) from None
    values = _values_in(text, name, follow)
    by_line = len(values) != 1 or (_BY_LINE.search(name) and isinstance(values[0], dict))
    rows = values if by_line else _rows_of(values[0])
    if not rows:
        return Columns("JSON", [])
    if all(isinstance(row, list) for row in rows):
        return Cells("JSON", rows)
    columns = _columns_of(rows, name)
    # A whole series would be shown at one time.
    if len(rows) == 1 and not by_line and (many := [key for key, _ in columns if "[1]" in key]):
        raise InputError(
            f"{name}: this is one object, with an array in {many[0].partition('[1]')[0]!r} and no "
            f"single array of rows; {_ADVICE}, or end the name with .jsonl if it is one row"
        )
    bracketed = [key for key, _ in columns if key.startswith("(")]
    if bracketed and all(map(_PAIR.fullmatch, bracketed)):
        return Columns("JSON", columns).with_symbols()
    return Columns("JSON", columns)


def _values_in(text: str, name: str, follow: bool) -> list[Any]:
    """One value, or several in a row. A followed file's last may be still unfinished."""
    values: list[Any] = []
    decoder, at = json.JSONDecoder(), 0
    while (blanks := _BLANKS.match(text, at)) and (at := blanks.end()) < len(text):
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            if follow and values and "\n" not in text[at:]:
                break
            raise InputError(
                f"{name}, line {error.lineno}, column {error.colno}: the JSON is damaged or cut "
                f"short ({error.msg}); correct it"
            ) from None
        values.append(value)
    return values


def _rows_of(value: Any) -> list[Any]:
    """A whole file's rows, in the shapes that pandas and vendors write."""
    if isinstance(value, list):
        return value
    if value.keys() >= {"columns", "data"} and isinstance(value["columns"], list):
        names = [str(tuple(key) if isinstance(key, list) else key) for key in value["columns"]]
        rows = [dict(zip(names, row, strict=True)) for row in value["data"]]
        return _with_index(value.get("index", range(len(rows))), rows)
    members = list(value.values())
    if members and all(isinstance(member, dict) for member in members):
        if all(key[:1].isdigit() for key in value):
            return _with_index(value, members)
        if all(key[:1].isdigit() for member in members for key in member):
            index = dict.fromkeys(key for member in members for key in member)
            rows = [{name: column.get(key) for name, column in value.items()} for key in index]
            return _with_index(index, rows)
    lists = {name: member for name, member in value.items() if isinstance(member, list) and member}
    tables = [rows for rows in lists.values() if isinstance(rows[0], dict | list)]
    # As a vendor wraps them: {"status": "OK", "results": [...]}.
    if len(tables) == 1:
        return tables[0]
    if len(lists) > 1 and not tables:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return [value]


def _with_index(index: Any, rows: list[dict[str, Any]]) -> list[Any]:
    keys = list(index)
    if keys and all(isinstance(key, list) and len(key) == 2 for key in keys):
        times = [sum(bool(_TIME.fullmatch(str(key[i]))) for key in keys) for i in (0, 1)]
        pairs = [key[::-1] if times[1] > times[0] else key for key in keys]
        return [
            {"timestamp": time, "symbol": str(symbol)} | row
            for (time, symbol), row in zip(pairs, rows, strict=True)
        ]
    if all(str(key).isdigit() and int(key) < 10**7 for key in keys):  # They only count the rows.
        return rows
    return [{"timestamp": key} | row for key, row in zip(keys, rows, strict=True)]


def _columns_of(rows: list[Any], name: str) -> list[tuple[str, Any]]:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise InputError(f"{name}, row {number}: this is not an object; {_ADVICE}")
        if not _NESTED.isdisjoint(map(type, row.values())):
            rows[number - 1] = _flattened(row, "", {})
    names = dict.fromkeys(key for row in rows for key in row)
    require_room(len(names) * len(rows), name)
    return [(key, np.array([row.get(key) for row in rows], dtype=object)) for key in names]


def _flattened(value: Any, path: str, into: dict[str, Any]) -> dict[str, Any]:
    """Names what is nested as in `asks[0].price`."""
    if isinstance(value, dict):
        for key, member in value.items():
            _flattened(member, f"{path}.{key}" if path else key, into)
    elif isinstance(value, list):
        for position, item in enumerate(value):
            _flattened(item, f"{path}[{position}]", into)
    else:
        into[path] = value
    return into
