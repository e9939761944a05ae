"""An account, as far as the columns of a trace tell it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..._common.values import Array
from ..._report.trace import has_numbers, has_times
from .measures import measure, periods_a_year, weights_of
from .result import Curve

#: The periods a year, and why so many.
Periods = tuple[float, str]

_YEAR = 365 * 86_400e9


class TracedAccount:
    """Rows with no equity are passed over."""

    def __init__(self, trace: pd.DataFrame) -> None:
        self._trace = trace
        self._equity = trace["equity"].to_numpy()
        self._known = ~np.isnan(self._equity)
        counted = has_numbers(trace, "bar") and trace["bar"].notna().all()
        self._bars = trace["bar" if counted else "step"].to_numpy(np.int64)
        self._times = self._bars
        if has_times(trace):
            self._times = trace["time"].to_numpy("M8[ns]").view(np.int64)
        costs = (name for name in ("fees", "charges") if has_numbers(trace, name))
        self._costs = {name: trace[name].fillna(0).to_numpy() for name in costs}

    def curve(self, rows: slice) -> Curve | None:
        known = self._known[rows]
        parts = (part[rows][known] for part in (self._times, self._equity, self._bars))
        return Curve(*parts) if known.any() else None

    def paid(self, rows: slice) -> dict[str, float]:
        """After the first row, whose equity is where the curve starts."""
        return {name: float(money[rows][1:].sum()) for name, money in self._costs.items()}

    def price_index(self, beside: Curve) -> Curve | None:
        """The same capital in equal parts of each symbol, at the traced prices and with no costs.

        It stands in for the benchmark where the episode cannot be played again.
        """
        prices = array_in(self._trace, "price")
        if prices is None or not (prices[self._known] > 0).all():
            return None
        prices = prices[self._known]
        return replace(beside, equity=beside.equity[0] * (prices / prices[0]).mean(axis=1))

    def weights(self) -> tuple[list[str], Array] | None:
        """With a name for each column. A trace has no point values, so they must prove to be 1."""
        if not has_numbers(self._trace, "position_value"):
            return None
        total, equity = self._trace["position_value"].to_numpy(), self._equity[self._known]
        prices, positions = (array_in(self._trace, name) for name in ("price", "position"))
        names, values = ["all positions together"], total[:, None]
        if prices is not None and positions is not None and prices.shape == positions.shape:
            each = np.nan_to_num(prices * positions)
            if each.shape[1] > 1 and np.allclose(each.sum(axis=1), total):
                names, values = [f"symbol {i}" for i in range(each.shape[1])], each
        return names, weights_of(values[self._known], equity)


def array_in(trace: pd.DataFrame, name: str) -> Array | None:
    """A signal's elements as columns, whether it is a scalar or an array."""
    names = [name] * (name in trace)
    while f"{name}[{len(names)}]" in trace and name not in names:
        names.append(f"{name}[{len(names)}]")
    is_whole = names and all(has_numbers(trace, one) for one in names)
    return trace[names].to_numpy() if is_whole else None


def periods_of_feature(episode: pd.DataFrame) -> Periods | None:
    """Those that a traced feature `performance` used. Only all of its steps can tell."""
    curve = TracedAccount(episode).curve(slice(None))
    if curve is None or len(curve.equity) != episode["step"].iloc[-1] + 1:
        return None
    for key in (name.removesuffix("_calmar") for name in episode if name.endswith("_calmar")):
        if has_numbers(episode, f"{key}_sharpe") and episode[f"{key}_sharpe"].notna().all():
            # The ratio grows with the root of the periods, unless it is 0 or at its cap.
            one, four = (measure(curve, periods, interval=False).sharpe for periods in (1, 4))
            if one != four and (root := episode[f"{key}_sharpe"].iloc[-1] / one) > 0:
                return float(f"{root**2:.9g}"), f"as the feature “{key}” counted them"
    return None


def periods_of_times(episode: pd.DataFrame) -> Periods | None:
    """Those that the feature would infer, if these were all the bars."""
    curve = TracedAccount(episode).curve(slice(None))
    if curve is None or not has_times(episode) or curve.times[0] >= curve.times[-1]:
        return None
    if (np.diff(curve.bars) <= 1).all():
        periods, reason = periods_a_year(curve.times)
        return periods, f"{reason}, judged from the trace's times"
    years = (int(curve.times[-1]) - int(curve.times[0])) / _YEAR
    return float(curve.bars[-1] - curve.bars[0]) / years, "the trace's bars over its calendar time"
