"""Judges policies in any env, by the returns of their episodes beside those of random play."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.stats import permutation_test

from .._common.times import iso
from .._common.values import Array, counted
from .._errors import InputError
from .bounds import ON_TRUST, data_span, has_clock
from .candidates import Candidate
from .plan import EvaluationPlan, run_of, spread_of
from .players import Random
from .playing import Job, play
from .resampling import mean_of
from .result import Episodes, Estimate, Evaluation, Grade, Spread, Verdict
from .significance import SIGNIFICANCE_LEVEL, chance_among
from .training import Span, overlap, words_for

_SEEDS, _LANES = 100, 64
MOST_STEPS = 100_000


@dataclass(frozen=True)
class _Played:
    #: By name, the results of the episodes that have them.
    results: dict[str, Array]
    stopped: int


def judge(plan: EvaluationPlan) -> Evaluation:
    seeds = plan.seeds or list(range(_SEEDS))
    doubts = _doubts_of_range(plan)
    everyone = plan.candidates + plan.random_baseline()
    played = [_play(one, plan.span, seeds) for one in everyone]
    pairs = list(zip(everyone, played, strict=True))
    by_chance = next((p.results["return"] for c, p in pairs if isinstance(c.player, Random)), None)
    judged = [
        _judged(plan, one, episodes, by_chance, seeds, baseline=index >= len(plan.candidates))
        for index, (one, episodes) in enumerate(pairs)
    ]
    found = Evaluation(**plan.facts(seeds, judged), warnings=(*plan.notices, *doubts))
    reasons = (*found.verdict.reasons, *_comparisons([one for one in judged if not one.baseline]))
    return replace(found, verdict=replace(found.verdict, reasons=reasons))


def _doubts_of_range(plan: EvaluationPlan) -> list[str]:
    if plan.span == (None, None) or has_clock(plan.base):
        return []
    if (data := data_span(plan.base)) and not overlap(plan.span, data):
        raise InputError(
            f"the range {words_for(plan.span)} holds none of the data, "
            f"which run from {words_for(data)}"
        )
    return [ON_TRUST]


def _comparisons(named: list[Episodes]) -> list[str]:
    """How far the best of several is ahead of each other one, paired by seed."""
    ranked = sorted(named, key=lambda one: -one.mean_return.mean)
    return [
        f"On the same seeds, {ranked[0].name} leads {other.name} by "
        f"{_with_interval(mean_of(ranked[0].returns - other.returns))} an episode."
        for other in ranked[1:]
    ]


def _with_interval(estimate: Estimate) -> str:
    within = " ({:.4g} to {:.4g})".format(*estimate.interval) if estimate.interval else ""
    return f"{estimate.mean:.4g}{within}"


def _within(one: Candidate, span: Span) -> Candidate:
    if span == (None, None) and not one.composition.episode.keys() & {"from", "to"}:
        return one
    bounds = (None if time is None else iso(time) for time in span)
    try:
        return one.edited(dict(zip(("env.episode.from", "env.episode.to"), bounds, strict=True)))
    except InputError as error:
        raise InputError(f"this env cannot play the range {words_for(span)}: {error}") from error


def _play(one: Candidate, span: Span, seeds: list[int]) -> _Played:
    composition, rows = _within(one, span).composition, []
    for at in range(0, len(seeds), _LANES):
        endings = ("terminated", "truncated")
        job = Job(one.player, seeds[at : at + _LANES], one.flatten, endings, span)
        rows += play(composition, job, most_steps=MOST_STEPS)
    ended = sum(row["terminated", "end"] or row["truncated", "end"] for row in rows)
    columns: dict[str, list[Any]] = {}
    for row in rows:
        for name, value in row.items():
            for index, cell in enumerate(np.ravel(value)) if isinstance(name, str) else ():
                if math.isfinite(cell):
                    columns.setdefault(f"{name}[{index}]" if np.ndim(value) else name, []).append(
                        cell
                    )
    return _Played({n: np.array(cells, float) for n, cells in columns.items()}, len(rows) - ended)


def _judged(
    plan: EvaluationPlan,
    one: Candidate,
    played: _Played,
    by_chance: Array | None,
    seeds: list[int],
    *,
    baseline: bool,
) -> Episodes:
    returns = played.results["return"]
    means = {name: mean_of(values) for name, values in played.results.items()}
    mean, length = means.pop("return"), means.pop("length")
    untested = baseline or _replays_history(plan)
    p_value = None if by_chance is None or untested else _p_value(returns - by_chance)
    runs = []
    for run in one.runs():
        span = plan.span_of_run(run, one)
        figures = {"return": float(_play(run, span, seeds).results["return"].mean())}
        runs.append(run_of(run, figures, span))
    overlaps = one.training.overlaps(plan.span, dated=False) if one.training else []
    warnings = overlaps + (one.training.other_data(plan.base) if one.training else [])
    if played.stopped:
        warnings.append(
            f"It stopped after {MOST_STEPS:,} steps in {counted(played.stopped, 'episode')}."
        )
    spread = spread_of(runs)
    verdict = _verdict(plan, returns, mean, by_chance, p_value, spread, bool(overlaps))
    return Episodes(
        name=one.name,
        baseline=baseline,
        entry=one.entry,
        p_value=p_value,
        adjusted_p_value=None if p_value is None else plan.adjusted(p_value),
        spread=spread,
        verdict=None if baseline else verdict,
        warnings=(*warnings, *one.study.warnings, *plan.notices_of(one)),
        returns=returns,
        mean_return=mean,
        length=length,
        results=means,
    )


def _replays_history(plan: EvaluationPlan) -> bool:
    """Then all seeds share the luck of one stretch of time, and are no independent evidence."""
    tables = plan.base.description["tables"]
    return any("first" in table and plan.base.native.is_read(n) for n, table in tables.items())


def _p_value(leads: Array) -> float:
    """If it were no better than random play, each seed's lead could as well be a loss."""
    if len(leads) < 2:
        return 1.0
    test = permutation_test(
        (leads,), np.mean, permutation_type="samples", alternative="greater", batch=500, rng=0
    )
    return float(test.pvalue)


def _verdict(
    plan: EvaluationPlan,
    returns: Array,
    mean: Estimate,
    by_chance: Array | None,
    p_value: float | None,
    spread: Spread | None,
    in_sample: bool,
) -> Verdict:
    episodes = counted(len(returns), "episode")
    reasons = [f"Its mean return over {episodes} is {_with_interval(mean)}."]
    if by_chance is None:
        return Verdict("unproven", "It was compared with nothing.", tuple(reasons))
    usual, odds = float(by_chance.mean()), ""
    if p_value is not None:
        odds = f" ({chance_among(p_value, plan.adjusted(p_value), plan.trials)})"
    reasons.append(f"Random play gets {usual:.4g} on the same seeds{odds}.")
    if p_value is None:
        reasons.append(
            "Its episodes replay the same timed data, so more seeds add no evidence. There is no "
            "p-value, and the intervals hold for this stretch of time alone."
        )
    if len(plan.candidates) == 1:
        reasons.append(
            "Random play may be easy to beat. To compare it with a baseline of your own, name that "
            "as a second policy."
        )
    runs = spread.runs if spread else ()
    ahead = sum(run.figures["return"] > usual for run in runs)
    grade: Grade = "unproven"
    if mean.mean <= usual:
        grade, headline = "bad", "It does no better than random play."
    elif in_sample:
        headline = "It was judged on data that it learned on, which proves nothing."
    elif p_value is None:
        headline = (
            f"It gets {mean.mean:.4g} where random play gets {usual:.4g}, but on one stretch of "
            "history, so luck cannot be ruled out."
        )
    elif plan.adjusted(p_value) >= SIGNIFICANCE_LEVEL:
        headline = "Its lead over random play cannot be told from luck."
    elif runs and ahead <= len(runs) / 2:
        headline = "It beats random play, but most runs of its study do not."
    else:
        grade, headline = "good", "It beats random play by more than luck explains."
    if runs:
        headline += f" {ahead} of its study's {len(runs)} runs beat random play."
    return Verdict(grade, headline, tuple(reasons))
