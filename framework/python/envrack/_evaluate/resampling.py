"""Bootstrap intervals. Each is seeded, so it repeats exactly."""

from collections.abc import Callable

import numpy as np

from .._common.values import Array
from .result import CONFIDENCE, Estimate, Interval

_RESAMPLES = 1000
#: A longer series is first summed over this many stretches, which bounds the work.
_MOST_ROWS = 2048
#: Resampling fewer would give an interval that is far too narrow.
_FEWEST_VALUES, _FEWEST_IN_SERIES = 8, 16


def mean_of(values: Array) -> Estimate:
    """Of independent values."""
    from arch.bootstrap import IIDBootstrap

    mean = float(values.mean())
    if len(values) < _FEWEST_VALUES:
        return Estimate(mean, None)
    if np.ptp(values) == 0:
        return Estimate(mean, (mean, mean))
    means = IIDBootstrap(values, seed=0).apply(np.mean, _RESAMPLES)
    return Estimate(mean, _middle(means))


def series_interval(values: Array, statistic: Callable[..., float]) -> Interval | None:
    """For `statistic(count, sum, sum of squares)` of a series whose values depend on each other.

    The stationary bootstrap draws blocks, as long as the memory of the values or of their squares.
    """
    from arch.bootstrap import StationaryBootstrap, optimal_block_length

    if len(values) < _FEWEST_IN_SERIES:
        return None
    starts = np.linspace(0, len(values), min(len(values), _MOST_ROWS), endpoint=False).astype(int)
    sums = [np.add.reduceat(values**power, starts) for power in range(3)]
    with np.errstate(all="ignore"):  # A constant series has no memory to estimate.
        lengths = optimal_block_length(np.column_stack(sums[1:]) / sums[0][:, None])["stationary"]
    block = max(1, round(np.nan_to_num(lengths.to_numpy()).max()))
    bootstrap = StationaryBootstrap(block, *sums, seed=0)
    drawn = bootstrap.apply(lambda *parts: statistic(*(part.sum() for part in parts)), _RESAMPLES)
    return _middle(drawn)


def _middle(drawn: Array) -> Interval:
    low, high = np.quantile(drawn, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)
