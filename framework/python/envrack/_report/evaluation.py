"""The page of `envrack evaluate --out`. It shows an evaluation's figures, and computes none."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from .._common.values import counted
from .._domains import domain_modules
from .._evaluate.result import CONFIDENCE, Episodes, Estimate, Evaluation, Judged, Verdict
from .._evaluate.summary import shown_chance
from .._native import __version__
from . import markup
from .charts import Line, colour, interval_chart, line_chart
from .markup import DASH, Html, between, joined, number, remark, section, table, tag
from .output import write_whole
from .page import Parts, page

INTERVAL = f"{CONFIDENCE:.0%} interval"
#: A figure's title and how it is written, by its name in JSON.
Forms = Mapping[str, tuple[str, Callable[[float], str]]]

_MOST_RESULTS = 200


def write_page(evaluation: Evaluation, path: Path) -> None:
    """A domain's module `pages` has `parts_of(evaluation)`, which gives None for another's."""
    offered = (pages.parts_of(evaluation) for pages in domain_modules("pages"))
    parts = next(filter(None, offered), None) or _parts_of(evaluation)
    write_whole(path, page(f"Evaluation of {evaluation.title}", parts))


def asked_for(evaluation: Evaluation) -> list[Judged]:
    return [policy for policy in evaluation.policies.values() if not policy.baseline]


def colours_of(evaluation: Evaluation) -> dict[str, str]:
    return {name: colour(index) for index, name in enumerate(evaluation.policies)}


def named(policy: Judged) -> Html:
    if policy.baseline:
        return joined([policy.name, tag("span", " (baseline)", kind="quiet")])
    return tag("b", policy.name)


def chance(value: float | None) -> str:
    """In the digits that the verdict has."""
    return DASH if value is None else shown_chance(value)


def verdicts(evaluation: Evaluation) -> Iterator[Html | None]:
    """That on them all, the warnings, and then each policy's own if there are several."""
    own = {name: one.verdict for name, one in evaluation.policies.items() if one.verdict}
    boxes = [_verdict(f"Verdict on {name}", verdict) for name, verdict in own.items()]
    yield boxes.pop() if len(boxes) == 1 else _verdict("Verdict", evaluation.verdict)
    yield markup.notice("Warnings", evaluation.all_warnings(), "warning")
    yield from boxes


def spreads(evaluation: Evaluation, forms: Forms) -> Html:
    parts = [part for policy in asked_for(evaluation) for part in _spread(policy, forms)]
    advice = "Not measured. Train with several seeds, and evaluate the folder of that study."
    return section("Spread over seeds", *parts, None if parts else remark(advice))


def provenance(evaluation: Evaluation, facts: Iterable[tuple[str, str]] = ()) -> Html:
    seeds = evaluation.seeds
    in_a_row = len(seeds) > 2 and list(seeds) == list(range(seeds[0], seeds[0] + len(seeds)))
    numbers = f"{seeds[0]} to {seeds[-1]}" if in_a_row else ", ".join(map(str, seeds))
    entries = (policy for policy in asked_for(evaluation) if policy.entry is not None)
    return section(
        "What was played",
        markup.facts(
            [
                *facts,
                *((f"Hash of the data “{key}”", code) for key, code in evaluation.data.items()),
                ("Seeds", f"{counted(len(seeds), 'seed')}, numbered {numbers}"),
                ("Trials counted", f"{evaluation.trials:,}"),
                *((f"Policy “{p.name}”", json.dumps(p.entry, ensure_ascii=False)) for p in entries),
                ("Made by", f"envrack {__version__}"),
            ]
        ),
        markup.folded(
            "The manifest, with every default",
            tag("pre", json.dumps(evaluation.manifest, indent=2, ensure_ascii=False)),
        ),
    )


def _verdict(title: str, verdict: Verdict) -> Html:
    parts = tag("p", verdict.headline), markup.bullets(verdict.reasons)
    return tag("aside", tag("b", f"{title}: {verdict.grade}"), *parts, kind=verdict.grade)


def _spread(policy: Judged, forms: Forms) -> Iterator[Html]:
    if (spread := policy.spread) is None:
        return
    shown = {name: forms.get(name, (name, number)) for name in spread.figures}
    dated = any(run.start is not None for run in spread.runs)
    folds = any(run.fold is not None for run in spread.runs)
    header = ["Run", "Seed", *["Fold"] * folds, *["From", "To"] * dated]
    rows = [
        [run.name, *(DASH if n is None else n for n in (run.seed, *[run.fold] * folds))]
        + [markup.moment(run.start), markup.moment(run.end)] * dated
        + [write(run.figures[n]) if n in run.figures else DASH for n, (_, write) in shown.items()]
        for run in spread.runs
    ]
    for what in ("mean", "deviation", "lowest", "highest"):
        cells = [write(getattr(spread.figures[n], what)) for n, (_, write) in shown.items()]
        cells = [cell.removeprefix("+") for cell in cells] if what == "deviation" else cells
        rows.append([tag("b", what.capitalize()), *[""] * (len(header) - 1), *cells])
    yield tag("h3", f"{policy.name}: {counted(len(spread.runs), 'run')}")
    yield table([*header, *(title for title, _ in shown.values())], rows)


def _parts_of(evaluation: Evaluation) -> Parts:
    played = [policy for policy in evaluation.policies.values() if isinstance(policy, Episodes)]
    env = evaluation.manifest["env"]["type"]
    yield remark(f"The env {env}, with {counted(len(evaluation.seeds), 'episode')} a policy.")
    yield from verdicts(evaluation)
    yield _returns(played, colours_of(evaluation))
    yield _results(played)
    yield spreads(evaluation, {"return": ("Mean return", number), "length": ("Steps", number)})
    yield provenance(evaluation)


def _returns(played: list[Episodes], colours: Mapping[str, str]) -> Html:
    header = ["Policy", "Mean return", INTERVAL, "Mean steps", "p-value", "Adjusted for trials"]
    rows = [
        [
            named(policy),
            number(policy.mean_return.mean),
            between(policy.mean_return.interval),
            number(policy.length.mean),
            chance(policy.p_value),
            chance(policy.adjusted_p_value),
        ]
        for policy in played
    ]
    means = [(p.name, p.mean_return.mean, p.mean_return.interval, colours[p.name]) for p in played]
    ranked = [
        Line(p.name, np.arange(1, len(p.returns) + 1), np.sort(p.returns), colours[p.name])
        for p in played
    ]
    return section(
        "Returns",
        table(header, rows),
        remark(
            "An episode's return is the sum of its rewards.",
            "The p-value is the chance of beating random actions by so much through luck alone.",
            "To compare with a baseline of your own, name it as another policy: all play the same "
            "seeds, and the verdict gives the lead of the best.",
        ),
        interval_chart(f"Mean return, with its {INTERVAL}", means),
        line_chart("Each episode's return, from the lowest to the highest", ranked),
    )


def _results(played: list[Episodes]) -> Html | None:
    def cell(estimate: Estimate | None) -> Html | str:
        if estimate is None or estimate.interval is None:
            return number(estimate.mean if estimate else None)
        interval = tag("span", f" ({between(estimate.interval)})", kind="quiet")
        return joined([number(estimate.mean), interval])

    names = list(dict.fromkeys(name for policy in played for name in policy.results))
    rows = [[name, *(cell(p.results.get(name)) for p in played)] for name in names[:_MOST_RESULTS]]
    more = f"The first {_MOST_RESULTS} are shown; --json gives all." * (len(names) > _MOST_RESULTS)
    legend = remark(f"Means over the episodes, each with its {INTERVAL}.", more)
    header = ["Result", *(policy.name for policy in played)]
    return section("The env's own results", table(header, rows), legend) if rows else None
