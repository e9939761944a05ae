"""Reads the files that are not plain text, for the sources `bars` and `table`.

An answer's parts are: the format in words; a notice; the sheet's name; and the layout. With the
layout "text" one part of CSV follows. With "utc" or "local", which is what its times are, five
follow for each column: its name, its symbol, its type's number, its values, and its categories,
each of which ends with a NUL. plugins/sources/files/cells/typed_files.cpp reads that.
"""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import numpy as np

from .._columns import Coded, columns_of, typed_columns
from .._errors import InputError
from . import arrow_files, json_files, workbooks
from .contents import Cells, Columns

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read(data: bytes, *, name: str, kind: str, partition: list[str], **options: Any) -> list[Any]:
    """`partition` has the file's folders, such as symbol=AAPL."""
    content: Columns | Cells
    try:
        if kind == "a workbook":
            content = workbooks.read(data, name, options.get("sheet"))
        elif kind == "JSON":
            content = json_files.read(data, name, options["encoding"], options["follow"])
        else:
            content = arrow_files.read(data, name, kind, options["chosen"])
        if isinstance(content, Cells):
            text = content.as_csv(options["decimal"])
            return [content.format, content.notice, content.sheet, "text", text]
        return [content.format, "", "", *_typed_parts(content, name, partition)]
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{name} does not fit in memory; use fewer rows or columns") from None
    except BaseException as error:  # A panic in a library in Rust is no Exception.
        cause = " ".join(str(error).split()) or type(error).__name__
        raise InputError(
            f"{name} cannot be read as {kind}: {cause}; export or download it again"
        ) from None


def _typed_parts(content: Columns, where: str, partition: list[str]) -> Iterator[Any]:
    columns = columns_of(content.named, where)
    rows = len(columns[0][1]) if columns else 0
    for folder in partition:
        key, _, value = map(unquote, folder.partition("="))
        if all(key != column[0] for column in columns):
            cell = "" if value == _NULL_PARTITION else value
            columns.append((key, Coded(np.zeros(rows, np.int32), [cell]), False))
    times, typed = typed_columns(columns, where)
    yield times
    for position, (name, type_number, values, _, _, categories) in enumerate(typed):
        yield from (name, content.symbols.get(position, ""), str(type_number), values)
        yield "".join(f"{category}\0" for category in categories)
