"""The page of a trace that has `equity`."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import ClassVar

import numpy as np
import pandas as pd

from ..._common.values import Array
from ..._report import markup
from ..._report.charts import GAIN, INK, LOSS, Line, colour, line_chart
from ..._report.evaluation import INTERVAL, verdicts
from ..._report.markup import Html, between, remark, section, share, table, tag
from ..._report.page import Parts
from ..._report.record import Record
from ..._report.reporter import Reporter, signal_chart, signal_groups
from ..._report.trace import has_numbers, has_times
from . import charts
from .measures import RISKLESS, measure
from .pages import MarketPage, gain, ratio, year_table
from .rerun import Rerun
from .result import Curve, MarketEvaluation
from .traced import Periods, TracedAccount, array_in, periods_of_feature, periods_of_times

_CHARGES = "Funding and other charges"
_COSTS = {"fees": "Fees", "charges": _CHARGES}
_RATIOS = ("Sharpe", "Sortino", "Calmar")
_TRACED = "time,bar,equity,price,position,position_value,fees,charges"
_PRICES_ALONE = "“The market” follows the traced prices, which know no dividends, splits or rolls."
_MOST_MARKS = 200


def reporter_of(trace: pd.DataFrame, record: Record) -> Reporter | None:
    return MarketReporter(trace, record) if has_numbers(trace, "equity") else None


class MarketReporter(Reporter):
    forms: ClassVar[Mapping[str, Callable[[float], str]]] = {
        "Return": gain,
        **dict.fromkeys(("Max drawdown", "Win rate", *_COSTS.values()), share),
        **dict.fromkeys(_RATIOS, ratio),
    }

    def __init__(self, trace: pd.DataFrame, record: Record) -> None:
        self._rerun = Rerun(record)
        bars = self._rerun.bars(trace)
        super().__init__(trace if bars is None else trace.assign(bar=bars.astype(float)), record)
        self._account = TracedAccount(self.trace)
        longest = self.trace.iloc[max(self.episodes, key=lambda rows: rows.stop - rows.start)]
        # The record's periods count its bars, and a step may span several.
        counts_bars = bars is not None if has_times(trace) else has_numbers(trace, "bar")
        recorded = self._rerun.periods() if counts_bars else None
        traced = periods_of_feature(longest)
        agree = recorded and traced and _is_same(recorded[0], traced)
        self._periods = recorded if agree else traced or recorded or periods_of_times(longest)

    def measures(self) -> pd.DataFrame:
        table = super().measures().join(pd.DataFrame(map(self._measures, self.episodes)))
        if has_numbers(self.trace, "closed_trades"):
            last = self.trace.iloc[[rows.stop - 1 for rows in self.episodes]].reset_index()
            table["Trades"] = last["closed_trades"]
            if has_numbers(self.trace, "winning_trades"):
                table["Win rate"] = last["winning_trades"] / last["closed_trades"]
        return table

    def opening(self, measures: pd.DataFrame) -> Parts:
        means, one = measures.mean(), len(measures) == 1
        if one and not isinstance(self._judged(self.trace), str):
            return  # Its verdict says more.
        headline = (
            f"{'The episode' if one else 'On average, an episode'} returned "
            f"{gain(means.get('Return'))}, with a drawdown of {share(means.get('Max drawdown'))}."
        )
        reasons = [
            f"{title} {'cost' if means[title] > 0 else 'earned'} {share(abs(means[title]))} of "
            "the starting capital."
            for title in sorted(_COSTS.values(), key=lambda title: -abs(means.get(title, 0)))
            if means.get(title)
        ]
        if not one:
            gains = int((measures["Return"] > 0).sum())
            reasons.insert(0, f"{gains:,} of the {len(measures):,} episodes gained.")
        if (prices := array_in(self.trace, "price")) is not None and (prices > 0).all():
            first, last = np.array([(rows.start, rows.stop - 1) for rows in self.episodes]).T
            change = gain((prices[last] / prices[first]).mean() - 1)
            reasons.insert(0, f"Over the same bars, the traced prices changed by {change}.")
        yield tag("aside", tag("b", "In short"), tag("p", headline), markup.bullets(reasons))
        if not one and (measures.filter(_RATIOS).abs() == RISKLESS).any(axis=None):
            yield remark(
                f"A ratio of {RISKLESS:,.0f} stands for one with no bound, or a larger one.",
                "It distorts the mean, so read the median.",
            )

    def pane(self, episode: pd.DataFrame) -> Parts:
        dated = has_times(episode)
        x = episode["time"].to_numpy("M8[ns]") if dated else episode["step"].to_numpy()
        if isinstance(judged := self._judged(episode), str):
            yield from self._from_trace_alone(episode, x, judged)
        else:
            page = MarketPage(judged)
            trials = "Each episode of the trace counts as a trial." * (self.record.episodes > 1)
            yield from (
                remark(page.played(), trials),
                *verdicts(judged),
                page.results(),
                page.costs(),
            )
            yield from (page.luck(), page.fragility(), page.years(), page.positions())
        rewards = signal_chart("Reward", x, episode[signal_groups(episode)["reward"]])
        yield section("Step by step", *_price_chart(episode, x), rewards)

    def facts(self) -> list[tuple[str, str]]:
        periods = "unknown, as the trace has no times"
        if self._periods:
            periods = f"{self._periods[0]:,.10g} ({self._periods[1]})"
        return [("Periods a year", periods), *super().facts()]

    def _judged(self, episode: pd.DataFrame) -> MarketEvaluation | str:
        found = self._rerun.judged(episode)
        if isinstance(found, str) or _is_same(found.periods_per_year, self._periods):
            return found
        return "the run counted other periods a year than its record's manifest, as after a swap"

    def _has_ratios(self, curve: Curve) -> bool:
        """One step has no spread of returns to set its gain against."""
        return bool(self._periods) and len(curve.equity) > 2

    def _measures(self, rows: slice) -> dict[str, float]:
        if (curve := self._account.curve(rows)) is None:
            return {}
        found = measure(curve, self._periods[0] if self._periods else 1, interval=False)
        figures = {"Return": found.total_return, "Max drawdown": found.max_drawdown}
        if self._has_ratios(curve):
            figures |= {"Sharpe": found.sharpe, "Sortino": found.sortino, "Calmar": found.calmar}
        paid = self._account.paid(rows) if curve.equity[0] > 0 else {}
        return figures | {_COSTS[name]: money / curve.equity[0] for name, money in paid.items()}

    def _from_trace_alone(self, episode: pd.DataFrame, x: Array, why: str) -> Parts:
        account, rows = TracedAccount(episode), slice(None)
        yield markup.notice("What is missing", list(_missing(episode, why)), "warning")
        if (curve := account.curve(rows)) is None or curve.equity[0] <= 0:
            return
        at = x[episode["equity"].notna()]
        curves = {"the policy": curve}
        if (held := account.price_index(curve)) is not None:
            curves["the market, with no costs"] = held
        periods = self._periods[0] if self._periods else 1
        found = {name: measure(one, periods, interval=one is curve) for name, one in curves.items()}
        rated = self._has_ratios(curve)
        shades = dict(zip(curves, (colour(0), INK), strict=False))
        listed = [
            [name, gain(it.total_return), share(it.max_drawdown)]
            + [ratio(it.sharpe), between(it.sharpe_interval, ",.2f")] * rated
            for name, it in found.items()
        ]
        yield section(
            "Results",
            table(["", "Return", "Max drawdown", *["Sharpe", INTERVAL] * rated], listed),
            remark(_PRICES_ALONE * (held is not None)),
            charts.equity_chart([Line(n, at, one.equity, shades[n]) for n, one in curves.items()]),
            charts.drawdown_chart(
                [Line(n, at, -it.drawdown, shades[n]) for n, it in found.items()]
            ),
        )
        if paid := {_COSTS[name]: money for name, money in account.paid(rows).items() if money}:
            gross = curve.equity[-1] - curve.equity[0] + sum(paid.values())
            yield section(
                "Costs",
                tag("p", charts.cost_sentence("the policy", paid, curve.equity[0])),
                charts.cost_chart("Where the money went", gross, paid, curve.equity[0]),
                remark("What the spread cost is within “Before costs”."),
            )
        if has_times(episode) and rated:
            yield section("Each year", year_table(*found.values()))
        if (weights := account.weights()) is not None:
            yield section("Positions", charts.weight_charts(at, *weights))
        elif "position" in (groups := signal_groups(episode)):
            yield section("Positions", signal_chart("Position", x, episode[groups["position"]]))


def _is_same(count: float, periods: Periods | None) -> bool:
    return periods is not None and math.isclose(count, periods[0], rel_tol=1e-6)


def _missing(episode: pd.DataFrame, why: str) -> Iterator[str]:
    yield (
        "The verdict, skill or luck, fragility, symbols' names and each charge by name need the "
        f"episode to be played again. That could not be done: {why}."
    )
    lacks = {
        "the benchmark": array_in(episode, "price") is None,
        "the weights": any(array_in(episode, name) is None for name in ("price", "position")),
        "the costs": not all(has_numbers(episode, name) for name in _COSTS),
        "the dates": not has_times(episode),
    }
    if absent := [what for what, is_absent in lacks.items() if is_absent]:
        yield f"The trace alone would give {', '.join(absent)} with `--signals {_TRACED}`."


def _price_chart(episode: pd.DataFrame, x: Array) -> Iterator[Html | None]:
    """Of one symbol. A trace has no fill prices, so a trade is marked at the close of its step."""
    if not has_numbers(episode, "price"):
        return
    prices = episode["price"].to_numpy()
    change = episode["position"].diff() if has_numbers(episode, "position") else prices * np.nan
    if has_numbers(episode, "filled_orders") and has_numbers(episode, "position"):
        # A split changes the position too, but never ends it.
        change = change.where(
            (episode["filled_orders"] > 0) | (episode["position"] == 0) & (change != 0)
        )
    kinds = [
        ("bought", change > 0, GAIN, "triangle-up"),
        ("sold", change < 0, LOSS, "triangle-down"),
    ]
    if has_numbers(episode, "filled_orders"):
        kinds.append(("in and out", change == 0, "#6b7280", "diamond"))
    marks = [Line(n, x[at], prices[at], shade, mark=m) for n, at, shade, m in kinds if at.any()]
    trades = sum(len(mark.x) for mark in marks)
    buried = trades > _MOST_MARKS
    yield line_chart("Price", [Line("price", x, prices, INK, 1.2), *([] if buried else marks)])
    yield remark(f"The {trades:,} steps with trades are too many to mark." * buried)
