"""What is to be judged, and the steps of judging that are the same in every domain."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._composition import Composition
from .candidates import Candidate, unused
from .players import Random
from .result import Judged, Run, Scatter, Spread, Verdict
from .training import Span, data_of


@dataclass(frozen=True)
class EvaluationPlan:
    title: str
    #: The manifest with no policy.
    base: Composition
    candidates: list[Candidate]
    span: Span
    #: None leaves their number to the domain.
    seeds: list[int] | None
    trials: int
    random: bool

    def free_name(self, name: str) -> str:
        """For a baseline, which gives way to a policy of that name."""
        taken = [one.name for one in self.candidates]
        return unused(f"{name} (baseline)", taken) if name in taken else name

    def random_baseline(self) -> list[Candidate]:
        """Empty if it is not wanted, or plays already."""
        plays = any(isinstance(one.player, Random) for one in self.candidates)
        wanted = self.random and not plays
        return [Candidate(self.free_name("random"), Random(), self.base)] if wanted else []

    @property
    def notices(self) -> list[str]:
        """Those of the manifest, such as of a split that nothing books."""
        return list(self.base.description["notices"])

    def notices_of(self, one: Candidate) -> list[str]:
        """Those that its policy gave, such as of a doubtful difference from training."""
        usual = self.notices
        return [words for words in one.composition.description["notices"] if words not in usual]

    def adjusted(self, p_value: float) -> float:
        """The chance that one of all the trials does so well, by Šidák's rule."""
        return -math.expm1(self.trials * math.log1p(-p_value)) if p_value < 1 else 1.0

    def span_of_run(self, run: Candidate, study: Candidate) -> Span:
        """A fold is played on its own test range, since any other is not held out from it."""
        assert run.training and study.training
        own = run.training.span("test")
        return own if own and own != study.training.span("test") else self.span

    def facts(self, seeds: list[int], policies: Sequence[Judged]) -> dict[str, Any]:
        """The fields of an Evaluation, but for its warnings."""
        return {
            "title": self.title,
            "manifest": self.base.description["manifest"],
            "data": data_of(self.base),
            "seeds": tuple(seeds),
            "trials": self.trials,
            "policies": {one.name: one for one in policies},
            "verdict": _overall({one.name: one.verdict for one in policies if one.verdict}),
        }


def run_of(run: Candidate, figures: Mapping[str, float], span: Span = (None, None)) -> Run:
    assert run.training
    seed, fold = (run.training.record.get(key) for key in ("seed", "fold"))
    return Run(run.name, seed, fold, figures, *span)


def spread_of(runs: Sequence[Run]) -> Spread | None:
    if len(runs) < 2:
        return None
    columns = {name: np.array([run.figures[name] for run in runs]) for name in runs[0].figures}
    figures = {
        name: Scatter(*map(float, (values.mean(), values.std(ddof=1), values.min(), values.max())))
        for name, values in columns.items()
    }
    return Spread(tuple(runs), figures)


def _overall(verdicts: Mapping[str, Verdict]) -> Verdict:
    if not verdicts:
        return Verdict("unproven", "No policy was given, so only the baselines were played.")
    lines = tuple(f"{name}: {verdict.headline}" for name, verdict in verdicts.items())
    if len(verdicts) == 1:
        [only] = verdicts.values()
        return Verdict(only.grade, lines[0], only.reasons)
    if good := [name for name, verdict in verdicts.items() if verdict.grade == "good"]:
        passes = "passes" if len(good) == 1 else "pass"
        headline = f"{len(good)} of {len(verdicts)} policies {passes}: {', '.join(good)}."
        return Verdict("good", headline, lines)
    headline = f"None of the {len(verdicts)} policies has shown a result that can be trusted."
    all_bad = all(verdict.grade == "bad" for verdict in verdicts.values())
    return Verdict("bad" if all_bad else "unproven", headline, lines)
