"""Plays a traced episode's actions again and judges them, to learn what a trace does not hold."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..._batch import Batch
from ..._common.values import DTYPES, Array
from ..._composition import Composition
from ..._errors import Error, InputError
from ..._evaluate.candidates import Candidate
from ..._evaluate.plan import EvaluationPlan
from ..._evaluate.players import Actor
from ..._evaluate.playing import FIRST_STREAM
from ..._evaluate.training import study_of, training_in
from ..._report.record import Record
from ..._report.trace import has_times
from . import claims
from .judging import judge, periods_of
from .ranges import is_one_step
from .result import MarketEvaluation
from .statement import RecordedActions
from .traced import Periods, array_in

_Found = TypeVar("_Found")

_NAME = "the policy"
#: For all episodes together. The first is played whatever its length.
_MOST_STEPS = 200_000
#: A later episode is played as the first, which differs only if the venue draws random numbers.
_MOST_RESETS = 10_000


@dataclass(frozen=True, eq=False)
class _RecordedEpisode(RecordedActions):
    """Random draws depend on the episode's number, so it first counts up to that."""

    episode: int

    def actor(self, batch: Batch, streams: list[int]) -> Actor:
        act = super().actor(batch, streams)

        def from_its_episode(observation: Any) -> Any:
            while batch.rack.read("episode")[0] < self.episode:
                batch.reset()
            return act(observation)

        return from_its_episode


class Rerun:
    def __init__(self, record: Record) -> None:
        self._record, self._steps = record, 0
        self._found: dict[tuple[int, int], MarketEvaluation | str] = {}

    def periods(self) -> Periods | None:
        found = self._base if isinstance(self._base, str) else _or_why_not(periods_of, self._base)
        return None if isinstance(found, str) else found

    def bars(self, trace: pd.DataFrame) -> Array | None:
        """Each row's bar, if the record's data has a bar that ends at each of these times."""
        if isinstance(self._base, str) or not has_times(trace):
            return None
        ends, times = self._base.table("execution_bars").known_at, _times(trace)
        bars = np.searchsorted(ends, times).clip(max=len(ends) - 1)
        return bars if np.array_equal(ends[bars], times) else None

    def judged(self, episode: pd.DataFrame) -> MarketEvaluation | str:
        """Or else why that cannot be done."""
        key = int(episode["lane"].iloc[0]), int(episode["episode"].iloc[0])
        if isinstance(self._base, str):
            return self._base
        if key not in self._found:
            self._found[key] = _or_why_not(self._judge, self._base, episode, *key)
        return self._found[key]

    @cached_property
    def _base(self) -> Composition | str:
        found = _or_why_not(self._record.composed)
        is_market = isinstance(found, str) or claims(found.description)
        return found if is_market else "its env has no bars and orders"

    def _judge(
        self, base: Composition, episode: pd.DataFrame, lane: int, number: int
    ) -> MarketEvaluation:
        if is_one_step(base):
            raise InputError(
                "it has only one step; `envrack evaluate` plays such episodes in a row"
            )
        if len(episode) < 2 or not np.array_equal(episode["step"], np.arange(len(episode))):
            raise InputError("it needs the episode's reset, and each step after that")
        if self._steps and self._steps + len(episode) > _MOST_STEPS:
            raise InputError("the episodes are long; choose this one with --lane and --episode")
        self._steps += len(episode)
        again = _RecordedEpisode(_actions(base, episode), number if number <= _MOST_RESETS else 0)
        # Each episode of the trace counts as a trial, since a reader picks among them.
        one, trials = Candidate(_NAME, again, base), self._record.episodes
        if folder := self._record.trained_folder():
            training = training_in(folder)
            one = replace(one, training=training)
            trials *= study_of(folder, training).trials
        plan = EvaluationPlan(
            title=self._record.name,
            base=base,
            candidates=[one],
            span=_span(base, episode),
            seeds=[(self._record.content["seed"] + lane) % 2**64 - FIRST_STREAM],
            trials=trials,
            random=False,
        )
        found = judge(plan)
        if not isinstance(found, MarketEvaluation):
            raise InputError("its env cannot play a range of dates")
        equity, traced = found.policies[_NAME].curve.equity, episode["equity"].to_numpy()
        if len(equity) != len(traced) or not np.allclose(equity, traced, rtol=1e-9, atol=0):
            raise InputError(
                "the same actions gave another equity, as after a swap or with another build; "
                "judge the policy with `envrack evaluate`"
            )
        return found


def _or_why_not(work: Callable[..., _Found], *arguments: Any) -> _Found | str:
    """The trace is still worth a page, even if its venue strays from the trading contract."""
    try:
        return work(*arguments)
    except Error as error:
        return str(error)
    except (LookupError, TypeError, ValueError) as error:
        return f"{type(error).__name__}: {error}"


def _actions(base: Composition, episode: pd.DataFrame) -> dict[str, Array]:
    actions = {}
    for name, signal in base.description["action_space"].items():
        cells = array_in(episode, name)
        if cells is None or cells.shape[1] != math.prod(signal["shape"]) or np.isnan(cells).any():
            raise InputError(f"the trace lacks the action {name!r}")
        actions[name] = cells.reshape(-1, *signal["shape"]).astype(DTYPES[signal["type"]])
    return actions


def _times(trace: pd.DataFrame) -> Array:
    return np.asarray(trace["time"].to_numpy("M8[ns]")).view(np.int64)


def _span(base: Composition, episode: pd.DataFrame) -> tuple[int, int]:
    """From the start of the bar on which it was reset, to the end of its last."""
    if not has_times(episode):
        raise InputError("the trace has no times; add `time` to --signals")
    bars, times = base.table("execution_bars"), _times(episode)
    first = min(int(np.searchsorted(bars.known_at, times[0])), len(bars) - 1)
    return int(bars.stamps[first]), int(times[-1])
