"""Date ranges for walk-forward testing."""

import re
from datetime import timedelta
from typing import Any, NamedTuple

import pandas as pd

from ._errors import InputError
from ._values import to_time

Range = tuple[str, str]


class Fold(NamedTuple):
    """Each range is (from, to), as `env.episode` takes them."""

    train: Range
    test: Range


def iso_time(value: Any, what: str) -> str:
    return str(pd.Timestamp(_instant(value, what)).isoformat()) + "Z"


def walk_forward(
    start: Any, end: Any, *, train: Any, test: Any, anchored: bool = False
) -> list[Fold]:
    """Test ranges that follow each other up to `end`, each after its training range.

    `train` and `test` are durations such as "90d", timedeltas or pandas offsets. With `anchored`,
    all training begins at `start`. A last test range that does not fit is left out.
    """
    first, last = pd.Timestamp(_instant(start, "start")), pd.Timestamp(_instant(end, "end"))
    train, test = _duration(train, "train", first), _duration(test, "test", first)
    folds: list[Fold] = []
    split = first + train
    while (stop := first + train + (len(folds) + 1) * test) <= last:
        begin = first if anchored else max(first, split - train)
        a, b, c = (iso_time(time, "a fold") for time in (begin, split, stop))
        folds.append(Fold((a, b), (b, c)))
        split = stop
    if not folds:
        raise InputError(f"no training and test range fit between {first} and {last}; shorten them")
    return folds


def _instant(value: Any, what: str) -> int:
    if isinstance(value, int | float) or value is None or value is pd.NaT:
        raise InputError(f'{what}: give a time, such as "2021-01-01", not {value!r}')
    return to_time(value, what)


def _duration(value: Any, what: str, origin: pd.Timestamp) -> Any:
    units = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
    span = value
    if isinstance(value, str) and (match := re.fullmatch(r"(\d{1,9})([smhdw])", value)):
        span = timedelta(**{units[match[2]]: int(match[1])})
    if not isinstance(span, timedelta | pd.DateOffset) or origin + span <= origin:
        raise InputError(f'{what}: give a positive duration, such as "90d", not {value!r}')
    return span
