"""Workbooks, through calamine."""

import io
import re
import zipfile
from itertools import islice
from typing import Any

from .._common.values import unknown
from .._errors import InputError
from . import need
from .contents import Cells

LARGEST_UNPACKED = 2**31
_SURELY_DATA = 10
_MERGED = re.compile(rb'number-rows-spanned="(?!1")')


def read(data: bytes, name: str, wanted: str | int | None) -> Cells:
    cells = _chosen_sheet(data, name, wanted)
    cells.notice = ". ".join(filter(None, (cells.notice, _doubt_merged_cells(data, name))))
    return cells


def _chosen_sheet(data: bytes, name: str, wanted: str | int | None) -> Cells:
    calamine = need("python_calamine", f"{name} is a workbook, which", "workbooks")
    if data.startswith(b"PK"):
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(member.file_size for member in members) > LARGEST_UNPACKED:
            raise InputError(f"{name} unpacks to over the limit of 2 GiB; save the sheet as CSV")
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    except calamine.PasswordError:
        raise InputError(f"{name} needs a password; save a copy without one") from None
    if wanted is not None:
        chosen = _named(book.sheet_names, wanted, name)
        return Cells("a workbook", _rows(calamine, book, chosen), chosen)
    shown = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        and sheet.visible == calamine.SheetVisibleEnum.Visible
    ]
    sheets = {sheet: _rows(calamine, book, sheet) for sheet in shown}
    # A cover or a page of notes often comes first, and may have a date or two.
    sizes = {sheet: _timed_rows(rows) for sheet, rows in sheets.items()}
    if any(sizes.values()):
        chosen = max(shown, key=sizes.__getitem__)
        others = [repr(sheet) for sheet in shown if sheet != chosen and sizes[sheet] > 0]
        notice = (
            f"{name}: the sheet {chosen!r} is read, and not {', '.join(others[:8])}"
            f"{' and more' * (len(others) > 8)}; set `sheet` to choose"
        )
        return Cells("a workbook", sheets[chosen], chosen, notice if others else "")
    for sheet, rows in sheets.items():  # Such as a list of sectors.
        if sum(_is_wide(row) for row in rows) > 1:
            return Cells("a workbook", rows, sheet)
    raise InputError(
        f"{name} is empty: no sheet that is shown has a row of data; name one in `sheet`, or if "
        "its cells are formulas, open and save it so that it holds their values"
    )


def _named(sheets: list[str], wanted: str | int, name: str) -> str:
    """A number past the last sheet may be a name, such as a year."""
    if isinstance(wanted, int) and wanted <= len(sheets):
        return sheets[wanted - 1]
    if str(wanted) not in sheets:
        raise InputError(f"{name}: {unknown('sheet', str(wanted), sheets)}")
    return str(wanted)


def _with_merges(calamine: Any, book: Any, sheet: str) -> tuple[Any, list[Any]]:
    """The sheet, and its ranges of merged cells. An OpenDocument file tells of none."""
    if not hasattr(calamine, "MergedCellsNotSupported"):  # Older releases always load them.
        found = book.get_sheet_by_name(sheet)
        return found, found.merged_cell_ranges or []
    try:
        found = book.get_sheet_by_name(sheet, load_merged_cells=True)
        return found, found.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(sheet, load_merged_cells=False), []


def _rows(calamine: Any, book: Any, sheet: str) -> list[list[Any]]:
    """From A1, so that rows and columns have the numbers that the user sees."""
    found, merges = _with_merges(calamine, book, sheet)
    rows: list[list[Any]] = found.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in merges:
        if top >= len(rows) or left >= len(rows[top]):
            continue
        is_title = right > left and sum(cell != "" for cell in rows[top]) == 1
        if not is_title:
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    return rows


def _doubt_merged_cells(data: bytes, name: str) -> str:
    """calamine does not tell which cells of an OpenDocument file are merged."""
    if not data.startswith(b"PK"):
        return ""
    archive = zipfile.ZipFile(io.BytesIO(data))
    if "content.xml" not in archive.namelist() or not _MERGED.search(archive.read("content.xml")):
        return ""
    return (
        f"{name} has cells that are merged down a column, and only the first row of each gets its "
        "value; if they hold symbols or times, save it as .xlsx"
    )


def _timed_rows(rows: list[list[Any]]) -> int:
    """How many have a time and something more, counted as far as it takes to be sure of data."""
    wide = filter(_is_wide, rows)
    return len(list(islice((row for row in wide if any(map(_may_be_time, row))), _SURELY_DATA)))


def _is_wide(row: list[Any]) -> bool:
    return sum(cell != "" for cell in row) > 1


def _may_be_time(cell: Any) -> bool:
    return sum(map(str.isdigit, str(cell))) >= 4
