"""An evaluation as JSON and as text, for any env. A domain adds to both."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from .._common.commands import printable
from .._common.times import iso
from .._common.values import counted
from .result import Episodes, Estimate, Evaluation, Interval, Judged, Run
from .significance import chance

Json = dict[str, Any]

FORMAT = 1
NOTHING = "-"


def as_json(evaluation: Evaluation, facts: Json, policies: dict[str, Json]) -> Json:
    """With a domain's `facts`, and its figures for each policy."""
    document = {
        "envrack_evaluation": FORMAT,
        "manifest": evaluation.title,
        "verdict": asdict(evaluation.verdict),
        "warnings": evaluation.all_warnings(),
        "data": dict(evaluation.data),
        "seeds": evaluation.seeds,
        "trials": evaluation.trials,
        **facts,
        "policies": {n: _common(one) | policies[n] for n, one in evaluation.policies.items()},
    }
    return _plain(document)  # type: ignore[no-any-return]


def _common(one: Judged) -> Json:
    return {
        "baseline": one.baseline,
        "entry": one.entry,
        "verdict": one.verdict and asdict(one.verdict),
        "warnings": one.warnings,
        "p_value": one.p_value,
        "adjusted_p_value": one.adjusted_p_value,
        "runs": [_run(run) for run in one.spread.runs] if one.spread else [],
        "over_runs": one.spread and {n: asdict(s) for n, s in one.spread.figures.items()},
    }


def _run(run: Run) -> Json:
    span = {k: iso(time) for k, time in (("from", run.start), ("to", run.end)) if time is not None}
    return {"name": run.name, "seed": run.seed, "fold": run.fold, **span, **run.figures}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def episodes_json(evaluation: Evaluation) -> Json:
    policies = {
        one.name: {
            "return": one.mean_return.mean,
            "return_interval": one.mean_return.interval,
            "returns": one.returns.tolist(),
            "length": one.length.mean,
            "results": {name: asdict(result) for name, result in one.results.items()},
        }
        for one in _episodes(evaluation)
    }
    return as_json(evaluation, {}, policies)


def episodes_text(evaluation: Evaluation) -> str:
    policies = _episodes(evaluation)
    rows = [
        ["return", *(_estimate(one.mean_return) for one in policies)],
        ["length", *(_estimate(one.length) for one in policies)],
    ]
    for name in dict.fromkeys(name for one in policies for name in one.results):
        rows.append([name, *(_estimate(one.results.get(name)) for one in policies)])
    rows.append(["p-value", *(shown_chance(one.p_value) for one in policies)])
    intervals = ", with 95% intervals" * any(one.mean_return.interval for one in policies)
    scope = f"Means of {counted(len(evaluation.seeds), 'episode')}{intervals}."
    return as_text(evaluation, scope, rows, ".4g")


def as_text(evaluation: Evaluation, scope: str, rows: list[list[str]], form: str) -> str:
    """`rows` have a title, and then a cell for each policy. `form` is that of a return."""
    verdict = evaluation.verdict
    lines = [verdict.headline, *(f"  {reason}" for reason in verdict.reasons), "", scope, ""]
    lines += aligned([["", *evaluation.policies], *rows])
    for one in evaluation.policies.values():
        if one.spread:
            runs = [["run", "seed", "fold", "range", *one.spread.figures]]
            runs += [_run_cells(run, form) for run in one.spread.runs]
            lines += ["", f"Runs of {one.name}:", *aligned(runs)]
    hashes = ", ".join(f"{name} {digest}" for name, digest in evaluation.data.items())
    lines += ["", f"Trials: {evaluation.trials:,}." + (f" Data: {hashes}." if hashes else "")]
    return "\n".join(map(printable, lines))


def shown(value: float | None, form: str) -> str:
    return NOTHING if value is None or not math.isfinite(value) else format(value + 0, form)


def shown_chance(p_value: float | None) -> str:
    return NOTHING if p_value is None else chance(p_value).removeprefix("p ").removeprefix("= ")


def shown_interval(interval: Interval | None, form: str) -> str:
    return " to ".join(shown(end, form) for end in interval) if interval else NOTHING


def _episodes(evaluation: Evaluation) -> list[Episodes]:
    return [one for one in evaluation.policies.values() if isinstance(one, Episodes)]


def _estimate(estimate: Estimate | None) -> str:
    if estimate is None:
        return NOTHING
    varies = estimate.interval and estimate.interval[0] < estimate.interval[1]
    interval = f" ({shown_interval(estimate.interval, '.4g')})" if varies else ""
    return shown(estimate.mean, ".4g") + interval


def _run_cells(run: Run, form: str) -> list[str]:
    span = " to ".join(iso(time)[:10] for time in (run.start, run.end) if time is not None)
    labels = (NOTHING if label is None else str(label) for label in (run.seed, run.fold))
    figures = (shown(v, form if name == "return" else ".2f") for name, v in run.figures.items())
    return [run.name, *labels, span or NOTHING, *figures]


def aligned(rows: Sequence[Sequence[str]]) -> Iterable[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for title, *cells in rows:
        right = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        yield "  ".join([title.ljust(widths[0]), *right]).rstrip()
