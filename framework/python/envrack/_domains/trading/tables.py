"""How a table that comes with no entry is known to hold bars."""

from collections.abc import Iterable

SOURCE = "bars"
#: An array with no names has the first of these, and `FEWEST_COLUMNS` of them at least.
COLUMNS = ("timestamp", "open", "high", "low", "close", "volume")
FEWEST_COLUMNS = 5


def takes(key: str, names: Iterable[str]) -> bool:
    """Whether `SOURCE` should read the table that has these columns, under this key of `data`."""
    return key == "bars" or set(COLUMNS[1:5]) <= {name.lower() for name in names}
