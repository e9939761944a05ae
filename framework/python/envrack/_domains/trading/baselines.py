"""What `envrack.evaluate` needs of a market: a baseline, measures, and ranges of dates."""

from ..._composition import Composition
from ..._errors import InputError
from ..._folds import Range
from .buy_and_hold import under_same_rules

CLOCK = "time"

_RATIOS = ("return", "sharpe", "sortino", "max_drawdown", "calmar", "trades", "win_rate")
BASELINES = {"buy_and_hold": under_same_rules}


def measured(composition: Composition) -> Composition:
    """With the feature `performance`, if it has none."""
    features = composition.description["manifest"].get("features", {})
    if any(feature["type"] == "performance" for feature in features.values()):
        return composition
    key = "perf"
    while key in features or any(f"{key}_{name}" in composition.signals for name in _RATIOS):
        key += "_"
    return composition.edited({f"features.{key}": {"type": "performance"}})


def within(composition: Composition, span: Range) -> Composition:
    if composition.episode.get("one_step"):
        raise InputError("ranges: a one_step episode cannot cover a range; set it to false")
    try:
        return composition.edited(
            {"env.episode": {"start": "first", "from": span[0], "to": span[1]}}
        )
    except InputError as error:
        raise InputError(f"the range {span[0]} to {span[1]}: {error}") from error
