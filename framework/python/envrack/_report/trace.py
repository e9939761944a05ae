"""Reads a trace, and refuses whatever is not one."""

import codecs
import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd

from .._errors import InputError

COUNTERS = ["lane", "episode", "step"]
_REQUIRED = [*COUNTERS, "reward", "terminated", "truncated"]
_ADVICE = "write a trace with `envrack run --trace FILE`"
_FLAGS = {"True": 1, "False": 0, True: 1, False: 0}  # As pandas writes a History.


def read_trace(path: Path) -> pd.DataFrame:
    """Sorted by the counters. Other columns are floats or times, with NaN for a blank."""
    try:
        content = path.read_bytes()
        lines = _check_layout(content)
        trace = pd.read_csv(
            io.BytesIO(content),
            keep_default_na=False,
            na_values=["", "nan", "-nan", "NaN"],
            low_memory=False,
        )
        trace.index = pd.Index(lines)
        trace = pd.DataFrame({name: _typed(trace[name]) for name in trace})
        if (repeats := trace.duplicated(COUNTERS)).any():
            raise InputError(f"line {repeats.idxmax()} repeats a lane, episode and step")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"{path}: this is not UTF-8 text; give a trace as CSV") from error
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error
    return trace.sort_values(COUNTERS, ignore_index=True)


def _check_layout(content: bytes) -> list[int]:
    """Gives each row's line. pandas would pad a short row and rename a repeated column."""
    if b"\0" in content:
        raise UnicodeError
    if content[:64].lstrip(codecs.BOM_UTF8 + b" \t\r\n").startswith(b"{"):
        raise InputError(f"this is JSON, such as events, and no trace; {_ADVICE}")
    reader = csv.reader(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline=""), strict=True)
    header = next(reader, [])
    if missing := [name for name in _REQUIRED if name not in header]:
        raise InputError(f"there is no column {missing[0]!r}; {_ADVICE}")
    if len(set(header)) < len(header):
        raise InputError("two columns have one name")
    lines = []
    for row in filter(None, reader):
        if len(row) != len(header):
            raise InputError(f"line {reader.line_num} has {len(row)} cells, not {len(header)}")
        lines.append(reader.line_num)
    if not lines:
        raise InputError("the trace has no rows")
    return lines


def _typed(cells: pd.Series) -> pd.Series:
    wanted = "a number"
    if pd.api.types.is_numeric_dtype(cells):
        values = cells.astype(float)
    elif cells.name not in _REQUIRED and re.match(r"\d{4}-\d\d-", str(cells.dropna().iloc[0])):
        wanted = "a time"
        values = pd.to_datetime(cells, utc=True, format="ISO8601", errors="coerce")
    else:
        plain = cells.map(lambda cell: _FLAGS.get(cell, cell))
        values = pd.to_numeric(plain, errors="coerce").astype(float)
    bad = values.isna() & cells.notna()
    if cells.name in COUNTERS:
        wanted, bad = "a count", ~(values.between(0, 2**53) & (values == values.round()))
    elif cells.name in _REQUIRED:
        bad = ~np.isfinite(values)
    if bad.any():
        line = bad.idxmax()
        cell = "a blank" if pd.isna(cells[line]) else repr(str(cells[line])[:40])
        raise InputError(f"line {line}, column {cells.name!r}: {cell} is not {wanted}")
    if cells.name in COUNTERS:
        return values.astype(np.int64)
    return values if wanted == "a time" else values.where(np.isfinite(values))


def has_numbers(trace: pd.DataFrame, name: str) -> bool:
    return name in trace and trace[name].dtype.kind == "f" and bool(trace[name].notna().any())


def has_times(trace: pd.DataFrame) -> bool:
    return "time" in trace and trace["time"].dtype.kind == "M" and bool(trace["time"].notna().all())
