"""Strict readers of what a venue says. Whatever they raise makes the reply unusable."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from .faults import Trouble


def number(value: Any) -> Decimal:
    exact = Decimal(str(value))
    if not exact.is_finite():
        raise ValueError(f"{value} is no amount")
    return exact


def advisory(row: dict[str, Any], name: str) -> Decimal:
    """A price that is only shown, and never booked or traded on. It is 0 if there is none."""
    return max(number(row.get(name) or 0), Decimal(0))


def rows(value: Any) -> list[Any]:
    """A list. An empty object or text in its place must not read as "none"."""
    if not isinstance(value, list):
        raise TypeError("a list is missing")
    return value


def milliseconds(value: Any) -> int:
    time = int(value)
    if not 0 < time < 2**32 * 1000:
        raise ValueError("a time is out of range")
    return time


def codes(*listed: int | tuple[int, int]) -> frozenset[int]:
    """Error codes, of which a pair stands for itself and all between."""
    spans = (sorted(it) if isinstance(it, tuple) else (it, it) for it in listed)
    return frozenset(code for low, high in spans for code in range(low, high + 1))


def pages(
    fetch: Callable[[dict[str, Any]], tuple[list[Any], Any]], cursor_name: str, size: int
) -> Iterator[Any]:
    """The rows of every page. `fetch` takes the paging parameters, and gives rows and a cursor."""
    query: dict[str, Any] = {"limit": size}
    while True:
        page, cursor = fetch(query)
        yield from page
        if len(page) < size or not cursor:
            return
        if cursor == query.get(cursor_name):
            raise Trouble("the venue's pages do not move on")
        query = {"limit": size, cursor_name: cursor}


def given(**query: Any) -> dict[str, Any]:
    return {name: value for name, value in query.items() if value is not None}
