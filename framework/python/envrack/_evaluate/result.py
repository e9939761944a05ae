"""What an evaluation finds, for any env. A domain adds its figures in subclasses.

A figure that is not defined is None, and never NaN. Times are nanoseconds since 1970.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from .._common.values import Array

#: The share of resamples that an interval holds.
CONFIDENCE = 0.95

Interval = tuple[float, float]
Grade = Literal["good", "unproven", "bad"]


@dataclass(frozen=True)
class Verdict:
    grade: Grade
    #: What to read if nothing else is.
    headline: str
    #: The sentences that it rests on.
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True)
class Estimate:
    """A mean over episodes. A few episodes give no interval."""

    mean: float
    interval: Interval | None


@dataclass(frozen=True)
class Run:
    """One of a study's policies, or one more seed of the evaluation."""

    name: str
    seed: int | None
    fold: int | None
    #: By the names that they have in JSON, such as "return".
    figures: Mapping[str, float]
    #: What it was played on, where an env has dates.
    start: int | None = None
    end: int | None = None


@dataclass(frozen=True)
class Scatter:
    mean: float
    deviation: float
    lowest: float
    highest: float


@dataclass(frozen=True)
class Spread:
    """How much a result depends on the seed and the fold. It has at least two runs."""

    runs: tuple[Run, ...]
    #: For each of the runs' figures.
    figures: Mapping[str, Scatter]


@dataclass(frozen=True, kw_only=True, eq=False)
class Judged:
    """What every policy has."""

    #: No two are alike in one evaluation.
    name: str
    baseline: bool
    #: The entry that was played. None for a Python object, and for `random` and the like.
    entry: Mapping[str, Any] | None = None
    #: The chance of so good a result by luck, and that of one among all the trials.
    p_value: float | None = None
    adjusted_p_value: float | None = None
    spread: Spread | None = None
    #: A baseline has none.
    verdict: Verdict | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Episodes(Judged):
    """A policy that played one episode for each seed. `p_value` is for beating `random`."""

    #: Each episode's sum of rewards, in the order of the seeds.
    returns: Array = field(repr=False)
    mean_return: Estimate
    length: Estimate
    #: The env's own results. An array's elements are NAME[0] and so on.
    results: Mapping[str, Estimate]


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluation:
    #: The manifest's file name, or "manifest".
    title: str
    #: Resolved, as `envrack describe` gives it.
    manifest: Mapping[str, Any] = field(repr=False)
    #: The hash of each source's data, by its key in the manifest.
    data: Mapping[str, str]
    seeds: tuple[int, ...]
    #: How many policies were tried to arrive at these.
    trials: int
    #: By name: those that were asked for, and then the baselines.
    policies: Mapping[str, Judged]
    #: On them all.
    verdict: Verdict
    #: Those that concern no one policy.
    warnings: tuple[str, ...] = ()

    def all_warnings(self) -> list[str]:
        """With each policy's, after its name."""
        own = (f"{name}: {words}" for name, one in self.policies.items() for words in one.warnings)
        return [*self.warnings, *own]

    def to_json(self) -> dict[str, Any]:
        """What `envrack evaluate --json` prints."""
        from .summary import episodes_json

        return episodes_json(self)

    def write_page(self, path: str | os.PathLike[str]) -> None:
        """What `envrack evaluate --out` writes."""
        from .._report.evaluation import write_page

        write_page(self, Path(path))

    def __str__(self) -> str:
        from .summary import episodes_text

        return episodes_text(self)
