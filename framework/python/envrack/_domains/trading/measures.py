"""The figures of one played curve, whether it comes from an evaluation or from a trace."""

import json
import math
import re

import numpy as np

from ... import _native
from ..._common.values import Array
from ..._composition import native_arguments
from ..._evaluate.resampling import series_interval
from ..._recipe import Recipe
from ...components import Component, Setup, Table
from .result import Curve, Performance, Year

# As in the feature `performance`: what a gain with no risk scores, and the risk that is none.
RISKLESS, _NOISE = 1000.0, 1e-12


def measure(curve: Curve, periods_per_year: float, *, interval: bool = True) -> Performance:
    """`interval` needs the package arch, and a tenth of a second."""
    returns, years = returns_of(curve.equity), _years(curve.bars, periods_per_year)
    scale = math.sqrt(len(returns) / years)
    mean = float(returns.mean()) if len(returns) else 0.0
    losses = math.sqrt(np.square(returns.clip(max=0)).sum() / max(len(returns), 1))
    drawdown = _drawdown(curve.equity)
    gain, deepest = _gain(curve.equity), float(drawdown.max())
    with np.errstate(over="ignore"):
        yearly_gain = float(np.float64(max(1 + gain, 0)) ** (1 / years)) - 1

    def resampled(count: float, total: float, squares: float) -> float:
        variance = max(squares - total**2 / count, 0) / (count - 1)
        return _ratio(total / count * scale, math.sqrt(variance))

    return Performance(
        total_return=gain,
        sharpe=_sharpe(returns, years),
        sharpe_interval=series_interval(returns, resampled) if interval else None,
        sortino=_ratio(mean * scale, losses),
        calmar=min(_ratio(yearly_gain, deepest), RISKLESS),
        max_drawdown=deepest,
        drawdown=drawdown,
        years=_by_year(curve, periods_per_year),
    )


def returns_of(equity: Array) -> Array:
    """Of each step. An account with nothing left has none."""
    return over_equity(np.diff(equity), equity[:-1])


def over_equity(money: Array, equity: Array) -> Array:
    shares = np.zeros(np.broadcast_shapes(money.shape, equity.shape))
    return np.asarray(np.divide(money, equity, out=shares, where=equity > 0))


def weights_of(values: Array, equity: Array) -> Array:
    """From position x price x point value, with a row for each point and a column a symbol."""
    return over_equity(values, equity[:, None])


def exposure_of(weights: Array, bars: Array) -> tuple[float, float]:
    """The gross and the net, as means over the bars."""
    if bars[-1] == bars[0]:
        return 0.0, 0.0
    shares = np.diff(bars) / (bars[-1] - bars[0])
    gross, net = np.abs(weights[1:]).sum(axis=1), weights[1:].sum(axis=1)
    return float((gross * shares).sum()), float((net * shares).sum())


class _Stamps(Component):
    """A source of bars that have nothing but their times."""

    def __init__(self, stamps: Array) -> None:
        self.stamps = stamps

    def create(self, setup: Setup) -> None:
        columns = dict.fromkeys(
            ("open", "high", "low", "close", "volume"), np.ones(len(self.stamps))
        )
        setup.publish(Table(columns, self.stamps, period=1))


def periods_a_year(stamps: Array) -> tuple[float, str]:
    """What the feature `performance` infers from two or more different times, and its reason."""
    manifest = {
        "envrack": 1,
        "data": {"bars": _Stamps(np.unique(stamps))},
        "env": {"type": "trading"},
        "action": {"type": "levels", "levels": [0, 1]},
        "exchange": {"type": "simulated"},
        "features": {"ratios": {"type": "performance"}, "account": {"type": "account"}},
    }
    recipe = Recipe(manifest)
    # Not a Composition, which would log the notices of this stand-in.
    composed = _native.compose(*native_arguments(recipe), None, False)
    notices = " ".join(json.loads(composed.describe())["notices"])
    [(periods, reason)] = re.findall(r"assume (\S+) periods a year \((.*?)\);", notices)
    return float(periods), reason


def _years(bars: Array, periods_per_year: float) -> float:
    return max(float(bars[-1] - bars[0]), 1) / periods_per_year


def _gain(equity: Array) -> float:
    return float(equity[-1] / equity[0] - 1) if equity[0] > 0 else 0.0


def _drawdown(equity: Array) -> Array:
    peaks = np.maximum.accumulate(equity)
    return over_equity(peaks - equity, peaks)


def _ratio(gain: float, risk: float) -> float:
    if risk >= _NOISE:
        return gain / risk
    return 0.0 if abs(gain) < _NOISE else math.copysign(RISKLESS, gain)


def _sharpe(returns: Array, years: float) -> float:
    if len(returns) < 2:
        return 0.0
    yearly_mean = float(returns.mean()) * math.sqrt(len(returns) / years)
    return _ratio(yearly_mean, float(returns.std(ddof=1)))


def _by_year(curve: Curve, periods_per_year: float) -> tuple[Year, ...]:
    """A step that ends at midnight on New Year's Eve belongs to the old year."""
    ends = (curve.times[1:] - 1).astype("M8[ns]").astype("M8[Y]").astype(np.int64) + 1970
    found = []
    for year, first, steps in zip(*np.unique(ends, True, False, True), strict=True):
        equity, bars = (part[first : first + steps + 1] for part in (curve.equity, curve.bars))
        sharpe = _sharpe(returns_of(equity), _years(bars, periods_per_year))
        deepest = float(_drawdown(equity).max())
        found.append(Year(int(year), int(bars[-1] - bars[0]), _gain(equity), sharpe, deepest))
    return tuple(found)
