"""Date ranges for walk-forward testing."""

from typing import Any, NamedTuple

import pandas as pd

from ._common.times import to_duration, to_iso, to_stated_time
from ._common.values import truth
from ._errors import InputError

Range = tuple[str, str]

SIX_MONTHS = "pandas.DateOffset(months=6)"
_MOST_FOLDS = 10_000


class Fold(NamedTuple):
    """Each range is (from, to), as `env.episode` takes them."""

    train: Range
    test: Range


def walk_forward(
    start: Any, end: Any, *, train: Any, test: Any, anchored: bool = False
) -> list[Fold]:
    """Test ranges that follow each other up to `end`, each after its training range.

    `train` and `test` are durations such as "90d", timedeltas or pandas offsets. With `anchored`,
    all training begins at `start`. A last test range that does not fit is left out.
    """
    first = pd.Timestamp(to_stated_time(start, "start"))
    last = pd.Timestamp(to_stated_time(end, "end"))
    train, test = _duration(train, "train", first), _duration(test, "test", first)
    anchored = truth(anchored, "anchored")
    folds: list[Fold] = []
    split = first + train
    while (stop := first + train + (len(folds) + 1) * test) <= last:
        if len(folds) == _MOST_FOLDS:
            raise InputError(
                f'test: that makes more than {_MOST_FOLDS} folds; "6m" is six minutes, and six '
                f"months are {SIX_MONTHS}"
            )
        begin = first if anchored else max(first, split - train)
        a, b, c = (to_iso(time, "a fold") for time in (begin, split, stop))
        folds.append(Fold((a, b), (b, c)))
        split = stop
    if not folds:
        raise InputError(f"no training and test range fit between {first} and {last}; shorten them")
    return folds


def _duration(value: Any, what: str, origin: pd.Timestamp) -> Any:
    if isinstance(value, pd.DateOffset):
        span = value
    else:
        try:
            span = pd.Timedelta(to_duration(value, what))
        except InputError as error:
            raise InputError(f"{error}; for months or years give a pandas.DateOffset") from None
    if origin + span <= origin:
        raise InputError(f"{what}: give a positive duration, not {value!r}")
    return span
