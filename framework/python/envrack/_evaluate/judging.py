"""`envrack.judge`: the Python form of `envrack evaluate`.

A domain's module `judging` may have its own `judge(plan)`, in place of that of episodes.py.
"""

import inspect
import os
import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from .._common.log import log, only_notices
from .._common.times import to_stated_time
from .._common.values import require_known, truth, whole_number
from .._composition import Composition, Shaping
from .._domains import domain_module
from .._errors import InputError
from .._recipe import Manifest
from . import episodes
from .candidates import Candidate, candidates_in
from .plan import EvaluationPlan
from .playing import seeds_of
from .result import Evaluation
from .training import MOST_TRIALS, Span, shared_test_span

MOST_SEEDS = 10_000


def judge(
    manifest: Manifest,
    policies: Any = None,
    *,
    start: Any = None,
    end: Any = None,
    seeds: int | Iterable[int] | None = None,
    trials: int | None = None,
    random: bool = True,
    flatten: bool | None = None,
    **options: Unpack[Shaping],
) -> Evaluation:
    """Plays policies beside baselines, and says whether their results are more than luck.

    `policies` is one, a list, or a dict by name; by default it is the manifest's own. Each is what
    `--policy` takes, a Python component, a function from a batch of observations to a batch of
    actions, or a Stable-Baselines3 model. `trials` counts all the policies that were tried, these
    among them. `random=False` leaves that baseline out. docs/reference/evaluation.md has the rest.
    """
    known = [*list(inspect.signature(judge).parameters)[:-1], *Shaping.__annotations__]
    require_known(options, known, "argument")
    flatten = None if flatten is None else truth(flatten, "flatten")
    numbers = None if seeds is None else seeds_of(seeds, MOST_SEEDS)
    if numbers and len(numbers) > MOST_SEEDS:
        raise InputError(f"seeds: give at most {MOST_SEEDS}")
    trials = None if trials is None else whole_number(trials, "trials", 1, MOST_TRIALS)
    asked = (_time(start, "from"), _time(end, "to"))

    said: list[str] = []
    with _no_notice_twice(said):
        base, named = candidates_in(manifest, policies, flatten, options)
        plan = EvaluationPlan(
            title=Path(manifest).name if isinstance(manifest, str | os.PathLike) else "manifest",
            base=base,
            candidates=named,
            span=asked if asked != (None, None) else _usual_span(named, base),
            seeds=numbers,
            trials=_trials(trials, named),
            random=truth(random, "random"),
        )
        found: Evaluation = (domain_module(base.description, "judging") or episodes).judge(plan)
    composed = (*plan.notices, *(words for one in named for words in plan.notices_of(one)))
    for warning in found.all_warnings():
        if not warning.endswith(composed):  # Composing has logged those.
            log.warning("%s", warning)
    while_playing = [words for words in said if words not in (*composed, *found.warnings)]
    return replace(found, warnings=(*found.warnings, *while_playing))


def _no_notice_twice(said: list[str]) -> AbstractContextManager[None]:
    """Each policy, run and baseline composes the manifest again. `said` gets each notice."""
    judging = threading.get_ident()

    def is_new(notice: str) -> bool:
        if threading.get_ident() != judging:
            return True
        if new := notice not in said:
            said.append(notice)
        return new

    return only_notices(is_new)


def _time(value: Any, what: str) -> int | None:
    return None if value is None else to_stated_time(value, what)


def _usual_span(named: list[Candidate], base: Composition) -> Span:
    """The test range of a trained policy, or else the manifest's own."""
    if tested := shared_test_span(one.training for one in named):
        return tested
    bounds = base.episode
    return _time(bounds.get("from"), "episode.from"), _time(bounds.get("to"), "episode.to")


def _trials(stated: int | None, named: list[Candidate]) -> int:
    studies = {one.study.home or one.name: one.study.trials for one in named}  # Each counts once.
    evident = max(sum(studies.values()), 1)
    if stated is not None and stated < evident:
        raise InputError(
            f"trials: these policies and their studies are {evident} trials already; "
            "give at least that"
        )
    return stated or evident
