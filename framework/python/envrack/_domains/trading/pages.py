"""The page of an evaluation in a market."""

from dataclasses import replace

from ..._common.values import counted
from ..._evaluate.result import Evaluation
from ..._report import evaluation as general
from ..._report.charts import INK, Line, colour, interval_chart
from ..._report.evaluation import INTERVAL, chance, named
from ..._report.markup import (
    DASH,
    Html,
    between,
    joined,
    moment,
    number,
    remark,
    section,
    share,
    table,
    tag,
)
from ..._report.page import Parts
from . import charts
from .result import Costs, MarketEvaluation, Performance, Traded, beyond_estimate


def gain(value: float | None) -> str:
    return share(value, "+")


def ratio(value: float | None) -> str:
    return number(value, ",.2f")


_FORMS: general.Forms = {
    "return": ("Return", gain),
    "sharpe": ("Sharpe", ratio),
    "max_drawdown": ("Max drawdown", share),
    "exposure": ("Exposure", share),
    "turnover": ("Turnover", number),
    "p_value": ("p-value", chance),
}
#: The symbol of bars that have no name.
_UNNAMED = "asset"
_COSTS = {
    "fees": "Fees",
    "spread": "Spread",
    "funding": "Funding",
    "interest": "Interest",
    "dividends": "Dividends",
    "other": "Other charges",
}


def parts_of(evaluation: Evaluation) -> Parts | None:
    if not isinstance(evaluation, MarketEvaluation):
        return None
    page = MarketPage(evaluation)
    return [
        remark(page.played()),
        *general.verdicts(evaluation),
        page.results(),
        page.costs(),
        page.luck(),
        general.spreads(evaluation, _FORMS),
        page.fragility(),
        page.years(),
        page.positions(),
        general.provenance(evaluation, page.facts()),
    ]


class MarketPage:
    """Each public method gives one part."""

    def __init__(self, evaluation: MarketEvaluation) -> None:
        self._evaluation = evaluation
        self._benchmark = evaluation.policies[evaluation.benchmark]
        self._asked = [policy for policy in evaluation.policies.values() if not policy.baseline]
        self._main = [*self._asked, *[self._benchmark] * (self._benchmark not in self._asked)]
        self._all = self._main + [p for p in evaluation.policies.values() if p not in self._main]
        others = [policy for policy in self._all if policy is not self._benchmark]
        self._colours = {policy.name: colour(i) for i, policy in enumerate(others)}
        self._colours[evaluation.benchmark] = INK

    def played(self) -> str:
        it = self._evaluation
        what = ", ".join(it.symbols) if len(it.symbols) <= 3 else f"{len(it.symbols):,} symbols"
        when = f"from {moment(it.start)} to {moment(it.end)} UTC"
        of = "" if it.symbols == (_UNNAMED,) else f" of {what}"
        return f"{counted(it.bars, 'bar')}{of}, {when}."

    def facts(self) -> list[tuple[str, str]]:
        it = self._evaluation
        periods = f"{it.periods_per_year:,.10g} ({it.periods_reason})"
        return [("Range", self.played()), ("Periods a year", periods)]

    def results(self) -> Html:
        header = [
            "Return",
            "Sharpe",
            f"Its {INTERVAL}",
            "Max drawdown",
            "Exposure",
            "Turnover",
            "Fills",
            "Rejected",
            "Trimmed",
        ]
        rows = [
            [
                self._named(policy),
                gain(policy.performance.total_return),
                ratio(policy.performance.sharpe),
                between(policy.performance.sharpe_interval, ",.2f"),
                share(policy.performance.max_drawdown),
                share(policy.exposure),
                number(policy.turnover, ",.1f"),
                *(f"{n:,}" for n in (policy.fills, policy.rejected_orders, policy.trimmed_orders)),
            ]
            for policy in self._all
        ]
        falls = [replace(self._line(p), y=-p.performance.drawdown, width=1.2) for p in self._main]
        drained = self._benchmark.exposure > 1.01
        return section(
            "Results",
            table(["Policy", *header], rows),
            remark(
                "All figures are after costs. The benchmark buys the market once, in equal parts, "
                "with no gate and no leverage. It pays the same fees and spread, but no funding. "
                "Exposure is the mean size of all positions over equity. Turnover is the value "
                "traded over equity, summed. Rejected and trimmed orders are those that a gate or "
                "the venue refused or cut short.",
                "The benchmark's exposure passes 100% as it sells nothing to pay swaps or to roll."
                * drained,
            ),
            charts.equity_chart([self._line(policy) for policy in self._all]),
            charts.drawdown_chart(falls),
        )

    def costs(self) -> Html:
        # The four usual ones are named even where they are 0.
        rare = [key for key in ("dividends", "other") if not any(_paid(p, key) for p in self._all)]
        keys = [key for key in _COSTS if key not in rare]

        def row(policy: Traded) -> list[str]:
            capital = _capital(policy)
            paid = (_paid(policy, key) for key in keys)
            cells = (DASH if money is None else gain(-money / capital) for money in paid)
            net = tag("b", gain(policy.performance.total_return))
            return [self._named(policy), gain(policy.costs.gross / capital), *cells, net]

        header = ["Policy", "Before costs", *(_COSTS[key] for key in keys), "After costs"]
        unknown = any(policy.costs.spread is None for policy in self._all)
        return section(
            "Costs",
            *(
                tag("p", charts.cost_sentence(p.name, _by_name(p.costs), _capital(p)))
                for p in self._asked
            ),
            table(header, map(row, self._all)),
            remark(
                "These are shares of the starting capital, and what was paid is negative.",
                "This venue does not say what the spread cost, so that is within “Before costs”."
                if unknown
                else "The spread includes slippage and impact.",
            ),
            *(
                charts.cost_chart(
                    f"Where the money went: {p.name}", p.costs.gross, paid, _capital(p)
                )
                for p in self._asked
                if (paid := _by_name(p.costs))
            ),
        )

    def luck(self) -> Html:
        trials, several = counted(self._evaluation.trials, "trial"), self._evaluation.trials > 1
        hurdle = f"the best that luck would show in {trials}" if several else "0"
        header = ["Policy", "p-value", *[f"p-value for {trials}"] * several, "Deflated Sharpe"]
        rows = [
            [
                self._named(policy),
                chance(policy.p_value),
                *[chance(policy.adjusted_p_value)] * several,
                number(policy.deflated_sharpe, ".3f"),
            ]
            for policy in self._all
        ]
        sharpes = [
            (p.name, p.performance.sharpe, p.performance.sharpe_interval, self._colours[p.name])
            for p in self._all
        ]
        return section(
            "Skill or luck",
            table(header, rows),
            remark(
                "The p-value is the chance that the same exposure and turnover, with no sense of "
                "timing, would do as well before costs. Below 0.05, luck is an unlikely cause. "
                "The deflated Sharpe ratio is the chance that the true Sharpe ratio is above "
                f"{hurdle}, after what idle cash earns. It passes at 0.95.",
                "A baseline counts as one trial." * several,
            ),
            interval_chart(f"Sharpe ratio, with its {INTERVAL}", sharpes),
        )

    def fragility(self) -> Html | None:
        header = ["Policy", "Fee paid", "Fee that ends the profit", "Return"]
        rows = [
            [
                self._named(policy),
                _fee(policy.fee),
                beyond_estimate(policy.break_even_fee) or _fee(policy.break_even_fee),
                gain(policy.performance.total_return),
                gain(policy.late.total_return if policy.late else None),
                ratio(policy.performance.sharpe),
                ratio(policy.late.sharpe if policy.late else None),
            ]
            for policy in self._asked
        ]
        legend = remark(
            "Fees are shares of the value traded. “A bar late” takes each action one bar later."
        )
        listed = table([*header, "Return a bar late", "Sharpe", "Sharpe a bar late"], rows)
        return section("How fragile it is", listed, legend) if rows else None

    def years(self) -> Html:
        parts: list[Html | None] = []
        for policy in self._asked or self._main:
            listed = year_table(policy.performance, self._benchmark.performance)
            parts += [self._heading(policy), listed]
        return section("Each year", *parts)

    def positions(self) -> Html:
        parts: list[Html | None] = []
        for policy in self._asked or self._main:
            times = policy.curve.times.astype("M8[ns]")
            drawn = charts.weight_charts(times, self._evaluation.symbols, policy.weights)
            parts += [self._heading(policy), drawn]
        legend = remark("A weight is a position's value over equity. A short's is negative.")
        return section("Positions", legend, *parts)

    def _heading(self, policy: Traded) -> Html | None:
        return None if self._asked == [policy] else tag("h3", policy.name)

    def _named(self, policy: Traded) -> Html:
        if policy is self._benchmark:
            return joined([policy.name, tag("span", " (benchmark)", kind="quiet")])
        return named(policy)

    def _line(self, policy: Traded) -> Line:
        name = policy.name + " (benchmark)" * (policy is self._benchmark)
        width = 2 if not policy.baseline else 1.3 if policy is self._benchmark else 0.8
        times = policy.curve.times.astype("M8[ns]")
        return Line(name, times, policy.curve.equity, self._colours[policy.name], width)


def year_table(own: Performance, benchmark: Performance | None = None) -> Html:
    beside = {year.year: year.total_return for year in benchmark.years} if benchmark else {}
    rows = [
        [
            year.year,
            f"{year.bars:,}",
            gain(year.total_return),
            ratio(year.sharpe),
            share(year.max_drawdown),
            gain(beside.get(year.year)),
        ]
        for year in own.years
    ]
    return table(["Year", "Bars", "Return", "Sharpe", "Max drawdown", "Benchmark's return"], rows)


def _capital(policy: Traded) -> float:
    return float(policy.curve.equity[0])


def _paid(policy: Traded, key: str) -> float | None:
    return getattr(policy.costs, key)  # type: ignore[no-any-return]


def _by_name(costs: Costs) -> dict[str, float]:
    return {title: getattr(costs, key) for key, title in _COSTS.items() if getattr(costs, key)}


def _fee(value: float | None) -> str:
    return DASH if value is None else f"{100 * value:.3g}%"
