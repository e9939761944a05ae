"""Plays a range of dates as one episode, whatever the manifest says of episodes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._batch import Batch
from ..._common.times import iso
from ..._common.values import Array
from ..._composition import Composition
from ..._errors import InputError
from ..._evaluate.candidates import Candidate
from ..._evaluate.players import Actor, Player
from ..._evaluate.playing import Job, play, without_policy
from ..._evaluate.training import Span, words_for
from .result import Curve
from .statement import RecordedActions, Recorder, Statement


@dataclass(frozen=True)
class _WhenFlat:
    """A policy of one-step episodes decides again once its last position has closed."""

    player: Player

    def actor(self, batch: Batch, streams: list[int]) -> Actor:
        act, read, hold = self.player.actor(batch, streams), batch.rack.read, np.zeros(1, np.int64)
        return lambda seen: hold if read("position").any() or read("open_orders")[0] else act(seen)


def is_one_step(composition: Composition) -> bool:
    return "trading.one_step" in composition.description["constants"]


def whole(one: Candidate, span: Span) -> Candidate:
    """Ruin does not end it either, until nothing is left."""
    start, end = (None if time is None else iso(time) for time in span)
    bounds = {key: time for key, time in (("from", start), ("to", end)) if time}
    edits: dict[str, Any] = {"env.episode": {"start": "first", **bounds}, "env.bankrupt_below": 0}
    actions = list(one.composition.description["action_space"].values())
    holds = len(actions) == 1 and actions[0].get("categories", [""])[0] == "hold"
    if is_one_step(one.composition) and holds:
        one = replace(one, player=_WhenFlat(one.player))
    try:
        return one.edited(edits)
    except InputError as error:
        raise InputError(f"the range {words_for(span)}: {error}") from error


def record(one: Candidate, seed: int, *, full: bool, most_steps: int | None = None) -> Statement:
    """With `full`, its positions, actions and events too."""
    description, signals = one.composition.description, one.composition.signals
    names, symbols = ["bar", "equity"], None
    if full:
        wanted = ("position", "point_value", "rejected_orders", "trimmed_orders")
        names += [name for name in wanted if name in signals]
        names += description["action_space"]
        symbols = description["constants"]["trading.symbols"]
    rows = description["tables"]["execution_bars"]["rows"]
    recorder = Recorder(names, rows, symbols)
    job = Job(one.player, [seed], one.flatten)
    play(one.composition, job, recorder, min(most_steps or rows, rows))
    return recorder.statement()


def record_late(one: Candidate, statement: Statement, seed: int, stamps: Array) -> Statement | None:
    """The same actions, from one bar later. None if the range has no room for that."""
    bars = statement.signals["bar"]
    if bars[-1] - bars[0] < 2:
        return None
    actions = {
        name: statement.signals[name] for name in one.composition.description["action_space"]
    }
    edits = without_policy(one.composition.recipe) | {"env.episode.from": iso(stamps[bars[0] + 1])}
    late = replace(one.edited(edits), player=RecordedActions(actions))
    return record(late, seed, full=False, most_steps=len(bars) - 1)


def curve_of(statement: Statement, ends: Array, first: int, last: int) -> Curve:
    """Over the bars from `first` to `last`. Where it did not play, the account lies idle."""
    bars, equity = statement.signals["bar"], statement.signals["equity"]
    before, after = np.arange(first, bars[0]), np.arange(bars[-1] + 1, last + 1)
    rows = np.concatenate([before, bars, after])
    return Curve(ends[rows], np.pad(equity, (len(before), len(after)), "edge"), rows)


def first_bar(one: Candidate) -> int:
    """Where the features are warm. No episode waits for a policy, so it is the same for all."""
    [results] = play(one.composition, Job(one.player, [0], noted=("bar",)), most_steps=0)
    return int(results["bar", "start"])


def last_bar(ends: Array, span: Span) -> int:
    return (len(ends) if span[1] is None else int(np.searchsorted(ends, span[1], "right"))) - 1
