"""Judges policies in a market: each plays the same bars, beside holding and random play."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..._common.times import iso
from ..._common.values import Array
from ..._composition import Composition
from ..._errors import InputError
from ..._evaluate import episodes
from ..._evaluate.candidates import Candidate
from ..._evaluate.plan import EvaluationPlan, run_of, spread_of
from ..._evaluate.players import Random
from ..._evaluate.result import Evaluation, Run
from ..._evaluate.training import Span
from . import accounting, ranges
from .bets import Market
from .buy_and_hold import benchmark, venue_of
from .luck import deflated_sharpe_of, timing_of
from .measures import exposure_of, measure, periods_a_year, returns_of, weights_of
from .result import Curve, Late, MarketEvaluation, Traded
from .statement import Statement
from .verdict import verdict_on

#: So many orders that were not filled as asked, and such a share of all, get a warning.
_MANY_ORDERS, _MANY_SHARE = 10, 0.1


def judge(plan: EvaluationPlan) -> Evaluation:
    if plan.base.description["manifest"]["env"]["type"] != "trading":
        return episodes.judge(plan)  # Nothing says how another env plays a range whole.
    if plan.base.recipe.max_episode_steps is not None:
        raise InputError("max_episode_steps: a range is played whole, so leave this out")
    if plan.base.description["live"]:
        raise InputError("this manifest's data is live, and a range must end; use a file of bars")
    backtest = _Backtest(plan)
    named = [backtest.judged(one, baseline=False) for one in plan.candidates]
    others = [backtest.judged(one, baseline=True) for one in plan.random_baseline()]

    unrealistic_terms = backtest.unrealistic_terms([*named, backtest.held, *others])
    named = [
        replace(one, verdict=verdict_on(one, backtest.held, plan.trials, bool(unrealistic_terms)))
        for one in named
    ]
    warnings = unrealistic_terms
    if ranges.is_one_step(plan.base):
        warnings = [*unrealistic_terms, "The manifest's one-step episodes are played end to end."]
    return MarketEvaluation(
        **plan.facts(backtest.seeds, [*named, backtest.held, *others]),
        warnings=(*backtest.notices, *warnings),
        benchmark=backtest.held.name,
        symbols=tuple(plan.base.description["constants"]["trading.symbols"]),
        start=int(backtest.ends[backtest.first]),
        end=int(backtest.ends[backtest.last]),
        bars=backtest.last - backtest.first,
        periods_per_year=backtest.periods,
        periods_reason=backtest.reason,
    )


def periods_of(composition: Composition) -> tuple[float, str]:
    """The periods a year of the feature `performance`, and why so many."""
    for key, feature in composition.description["manifest"].get("features", {}).items():
        if feature["type"] == "performance" and "periods_per_year" in feature:
            return float(feature["periods_per_year"]), f"as features.{key} states"
    return periods_a_year(composition.table("execution_bars").stamps)


class _Backtest:
    """The bars that every policy plays, and the benchmark on them."""

    def __init__(self, plan: EvaluationPlan) -> None:
        self.plan, self.seeds = plan, plan.seeds or [0]
        self.bars = plan.base.table("execution_bars")
        self.ends: Array = self.bars.known_at
        self.periods, self.reason = periods_of(plan.base)
        self.fills_at_close = venue_of(plan.base)[1].get("fill") == "close"

        idle = ranges.whole(Candidate("", Random(), plan.base), plan.span)
        self.notices: list[str] = idle.composition.description["notices"]
        self.first = ranges.first_bar(idle)
        self.last = ranges.last_bar(self.ends, plan.span)
        self._market_from = idle.composition, iso(self.bars.stamps[self.first])
        composition, player = benchmark(*self._market_from)
        holder = Candidate(plan.free_name("buy_and_hold"), player, composition)
        statement = ranges.record(holder, self.seeds[0], full=True)
        self.market = Market(self.bars, self.first, self.last, statement, self.fills_at_close)
        self.held = self._measured(holder, statement, baseline=True)

    def judged(self, given: Candidate, *, baseline: bool) -> Traded:
        one = ranges.whole(given, self.plan.span)
        statement = ranges.record(one, self.seeds[0], full=True)
        found = self._measured(one, statement, baseline=baseline)
        if baseline:
            return found
        if late := ranges.record_late(one, statement, self.seeds[0], self.bars.stamps):
            figures = self._figures(ranges.curve_of(late, self.ends, self.first, self.last))
            found = replace(found, late=Late(figures["return"], figures["sharpe"]))
        overlaps, warnings = [], []
        if one.training:
            played = int(self.ends[self.first]), int(self.ends[self.last])
            overlaps = one.training.overlaps(played, dated=True)
            warnings = overlaps + one.training.other_data(self.plan.base)
        if self.market.mostly_unseen(statement.fills):
            warnings.append("Most of its fills lie inside bars, and their timing is not tested.")
        runs, curves = self._study_runs(given)
        return replace(
            found,
            deflated_sharpe=self._deflated(found.curve, statement, self.plan.trials, curves),
            spread=spread_of(runs or self._seed_runs(one, found.curve)),
            adjusted_p_value=self.plan.adjusted(found.p_value or 0.0),
            in_sample=bool(overlaps),
            warnings=(
                *warnings,
                *found.warnings,
                *given.study.warnings,
                *self.plan.notices_of(given),
            ),
        )

    def unrealistic_terms(self, everyone: list[Traded]) -> list[str]:
        """Warnings of terms that no market offers."""
        found = []
        paid = [one.costs.fees or one.costs.spread for one in everyone if one.fills]
        if paid and not any(paid):
            found.append("Trading cost nothing here; give the exchange a fee and a spread.")
        if self.fills_at_close:
            found.append('With "fill": "close", orders trade at a price that has passed.')
        return found

    @cached_property
    def _idle_cash(self) -> Curve:
        composition, player = benchmark(*self._market_from, share=0)
        return self._curve(Candidate("", player, composition), self.seeds[0], self.plan.span)

    def _beyond_cash(self, curve: Curve) -> Curve:
        """With the return of idle cash taken off that of each step."""
        cash = np.interp(curve.bars, self._idle_cash.bars, self._idle_cash.equity)
        growths = 1 + returns_of(curve.equity) - returns_of(cash)
        return replace(curve, equity=np.cumprod(np.r_[1.0, growths]))

    def _deflated(
        self, curve: Curve, statement: Statement, trials: int = 1, runs: Sequence[Curve] = ()
    ) -> float | None:
        """The runs that played the same bars show how far its trials vary."""
        rivals = [run for run in runs if _span_of(run) == _span_of(curve)]
        if venue_of(self.plan.base)[1].get("cash_rate") or "cash_interest" in statement.charges:
            curve, *rivals = map(self._beyond_cash, (curve, *rivals))
        sharpes = [self._figures(run)["sharpe"] for run in rivals]
        variance = float(np.var(sharpes, ddof=1)) if len(rivals) > 1 else 0.0
        returns = returns_of(curve.equity)
        steps_a_year = self.periods * len(returns) / (self.last - self.first)
        return deflated_sharpe_of(returns, trials, variance / steps_a_year)

    def _measured(self, one: Candidate, statement: Statement, *, baseline: bool) -> Traded:
        signals, warnings = statement.signals, []
        curve = ranges.curve_of(statement, self.ends, self.first, self.last)
        steps = len(signals["bar"])
        values = signals["position"] * self.bars["close"][signals["bar"]].reshape(
            signals["position"].shape
        )
        values = (values * signals.get("point_value", 1.0)).reshape(steps, -1)
        weights = np.pad(
            weights_of(values, signals["equity"]), ((0, len(curve.bars) - steps), (0, 0))
        )
        exposure, net_exposure = exposure_of(weights, curve.bars)

        share = self.plan.base.description["constants"].get("trading.ruin_share", 0)
        ruined = curve.times[curve.equity < share * curve.equity[0]]
        if len(ruined) and not baseline:
            warnings.append(f"It was ruined at {iso(ruined[0])}, and played on with what was left.")
        if steps < len(curve.bars) and not len(ruined):
            ended = iso(curve.times[steps - 1])
            warnings.append(f"Its episode ended at {ended}, and its account lies idle from then.")
        if exposure and not len(statement.fills):
            warnings.append("The venue reports no fills, so costs and timing cannot be measured.")
        rejected, trimmed = (accounting.orders_of(statement, o) for o in ("rejected", "trimmed"))
        if rejected + trimmed >= max(_MANY_ORDERS, _MANY_SHARE * (len(statement.fills) + rejected)):
            gated = venue_of(one.composition)[0] not in ("exchange", "exchange.0")
            reasons = ", ".join(f"{why}: {n:,}" for why, n in statement.refusals.most_common())
            warnings.append(
                f"{'A gate or the' if gated else 'The'} venue rejected {rejected:,} of its orders "
                f"and trimmed {trimmed:,}{reasons and f' ({reasons})'}, so it did not trade as it "
                "asked."
            )
        p_value, decisions = timing_of(self.market.bets(statement), self.last - self.first)
        return Traded(
            name=one.name,
            baseline=baseline,
            entry=one.entry,
            p_value=p_value,
            warnings=tuple(warnings),
            curve=curve,
            performance=measure(curve, self.periods),
            weights=weights,
            exposure=exposure,
            net_exposure=net_exposure,
            turnover=accounting.turnover_of(statement),
            fills=len(statement.fills),
            rejected_orders=rejected,
            trimmed_orders=trimmed,
            decisions=decisions,
            costs=accounting.costs_of(statement),
            cash_interest=-statement.charges.get("cash_interest", 0.0),
            # A baseline is one trial. `judged` deflates any other by its trials and its runs.
            deflated_sharpe=self._deflated(curve, statement) if baseline else None,
            fee=accounting.fee_of(statement),
            break_even_fee=accounting.break_even_fee(statement),
            ruined_at=int(ruined[0]) if len(ruined) else None,
        )

    def _figures(self, curve: Curve) -> dict[str, float]:
        performance = measure(curve, self.periods, interval=False)
        return {"return": performance.total_return, "sharpe": performance.sharpe}

    def _curve(self, one: Candidate, seed: int, span: Span) -> Curve:
        statement = ranges.record(one, seed, full=False)
        first = int(statement.signals["bar"][0])
        return ranges.curve_of(statement, self.ends, first, ranges.last_bar(self.ends, span))

    def _study_runs(self, study: Candidate) -> tuple[list[Run], list[Curve]]:
        found, curves = [], []
        for run in study.runs():
            span = self.plan.span_of_run(run, study)
            curve = self._curve(ranges.whole(run, span), self.seeds[0], span)
            found.append(run_of(run, self._figures(curve), _span_of(curve)))
            curves.append(curve)
        return found, curves

    def _seed_runs(self, one: Candidate, first: Curve) -> list[Run]:
        curves = [first, *(self._curve(one, seed, self.plan.span) for seed in self.seeds[1:])]
        return [
            Run(f"seed {seed}", seed, None, self._figures(curve), *_span_of(curve))
            for seed, curve in zip(self.seeds, curves, strict=True)
        ]


def _span_of(curve: Curve) -> Span:
    return int(curve.times[0]), int(curve.times[-1])
