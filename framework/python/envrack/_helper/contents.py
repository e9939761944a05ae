"""What a library has read from a file."""

import ast
import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from typing import Any

from .._domains.trading.tables import COLUMNS as BAR_COLUMNS
from .._errors import InputError

MOST_VALUES = 10**9  # As the sources have it.


@dataclass
class Columns:
    format: str
    named: list[tuple[str, Any]]
    #: By a column's position, where a second level of names gives it a symbol.
    symbols: dict[int, str] = field(default_factory=dict)

    def with_symbols(self) -> "Columns":
        """pandas stores two levels of names, such as yfinance's, as "('Close', 'AAPL')"."""
        pairs = {
            position: [str(level) for level in ast.literal_eval(name)]
            for position, (name, _) in enumerate(self.named)
            if name.startswith("(")
        }
        prices = [sum(pair[i].lower() in BAR_COLUMNS for pair in pairs.values()) for i in (0, 1)]
        for position, pair in pairs.items():
            # After reset_index, the time's name is in the first level whichever has the prices.
            name, symbol = pair[::-1] if prices[1] > prices[0] and pair[1] else pair
            self.named[position] = name, self.named[position][1]
            self.symbols[position] = symbol
        return self


@dataclass
class Cells:
    """Rows among which the header is still to be found, by the rules of a text file."""

    format: str
    rows: Iterable[Iterable[Any]]
    sheet: str = ""
    notice: str = ""

    def as_csv(self, decimal: str) -> str:
        text = io.StringIO()
        text.write("\ufeff")  # So that no encoding is guessed.
        writer = csv.writer(text, lineterminator="\n")
        writer.writerows([_written(cell, decimal) for cell in row] for row in self.rows)
        return text.getvalue()


def require_room(values: int, name: str) -> None:
    if values > MOST_VALUES:
        raise InputError(
            f"{name} has {values} values, over the limit of a billion in a table; use fewer rows "
            "or columns"
        )


def _written(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        if cell.is_integer() and abs(cell) < 2**63:
            return str(int(cell))
        digits = repr(cell)
        # 1.234 could be a thousand, and 1.2340 cannot.
        return (digits + "0" if digits[-4:-3] == "." else digits).replace(".", decimal)
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, timedelta) and timedelta(0) <= cell <= timedelta(days=1):
        return str(cell).replace("1 day, 0", "24")
    # A row stays on one line, so that messages count rows as the user does.
    return "" if cell is None else " ".join(str(cell).splitlines())
