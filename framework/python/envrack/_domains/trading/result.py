"""What an evaluation finds in a market. Shares are fractions: 0.1 is 10%."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..._common.values import Array
from ..._evaluate.result import Evaluation, Interval, Judged

#: A break-even fee is estimated to first order, so a higher one says only that fees hardly matter.
_HIGHEST_FEE = 0.05


def beyond_estimate(break_even_fee: float | None) -> str | None:
    """The words to show in place of one that is too high to estimate."""
    return f"over {_HIGHEST_FEE:.0%}" if (break_even_fee or 0) > _HIGHEST_FEE else None


@dataclass(frozen=True, eq=False)
class Curve:
    """An account at the reset, and then after each step."""

    times: Array
    equity: Array
    #: Each point's row among the bars, since a step may cover several.
    bars: Array


@dataclass(frozen=True)
class Year:
    """A calendar year in UTC, or the part of it that was played."""

    year: int
    bars: int
    total_return: float
    sharpe: float
    max_drawdown: float


@dataclass(frozen=True, eq=False)
class Performance:
    """The ratios are those of the feature `performance`."""

    total_return: float
    sharpe: float
    #: None for a curve that is too short.
    sharpe_interval: Interval | None
    sortino: float
    calmar: float
    max_drawdown: float
    #: The fall from the peak at each point of the curve, from 0 up.
    drawdown: Array = field(repr=False)
    years: tuple[Year, ...]


@dataclass(frozen=True)
class Costs:
    """Money paid over the range; what was earned is negative. gross - total = the profit."""

    #: What the same positions gained at mid prices.
    gross: float
    fees: float
    #: With slippage and impact. None if the venue does not say, and then it is within `gross`.
    spread: float | None
    funding: float
    #: On loans, shorts and idle cash, and forex swaps.
    interest: float
    dividends: float
    #: Charges of any other cause, such as a loss that the venue's insurance bore.
    other: float
    total: float


@dataclass(frozen=True)
class Late:
    """The result of the same actions, each taken one bar later."""

    total_return: float
    sharpe: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Traded(Judged):
    """A policy that played the range. `p_value` is for its timing, before costs."""

    curve: Curve = field(repr=False)
    performance: Performance
    #: Each position's value over equity: a row for each point of the curve, a column a symbol.
    weights: Array = field(repr=False)
    #: The mean over time of the weights' sizes added up, and of the weights added up.
    exposure: float
    net_exposure: float
    #: Value traded over equity, summed.
    turnover: float
    fills: int
    #: Orders that a gate or the venue refused, and those that it cut short.
    rejected_orders: int
    trimmed_orders: int
    #: Changes of position, each by its share of the symbol's largest. A round trip is two.
    decisions: float
    costs: Costs
    #: The money that idle cash earned, which `costs.interest` includes.
    cash_interest: float
    #: The chance that the true Sharpe ratio beats the best that as many lucky trials would show.
    #: It is of the returns beyond those of idle cash.
    deflated_sharpe: float | None = None
    #: Fees as a share of the value traded. None with no trades.
    fee: float | None = None
    #: The fee that would leave no profit. None with no trades, or if it loses with no fee.
    break_even_fee: float | None = None
    #: A baseline has none.
    late: Late | None = None
    #: When equity first fell below the manifest's `bankrupt_below`.
    ruined_at: int | None = None
    #: Whether it was trained or chosen on any of these bars.
    in_sample: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class MarketEvaluation(Evaluation):
    policies: Mapping[str, Traded]
    #: The name of the baseline that holds the market, with no gate and no leverage.
    benchmark: str
    symbols: tuple[str, ...]
    #: The times of every curve's first and last point, and the bars between them.
    start: int
    end: int
    bars: int
    periods_per_year: float
    #: Why so many, such as "1h bars around the clock, 365 days".
    periods_reason: str

    def to_json(self) -> dict[str, Any]:
        from .summary import market_json

        return market_json(self)

    def __str__(self) -> str:
        from .summary import market_text

        return market_text(self)
