"""What the page of a trace says of any env. A domain derives its own."""

import re
from collections.abc import Callable, Mapping
from typing import ClassVar

import numpy as np
import pandas as pd

from .._common.values import Array
from .._evaluate.resampling import mean_of
from .charts import Line, colour, line_chart
from .evaluation import INTERVAL
from .markup import Html, between, number, remark, tag
from .page import Parts
from .record import Record
from .trace import COUNTERS, has_numbers

_MOST_CHARTS, _MOST_LINES = 24, 8
_BOOKKEEPING = (*COUNTERS, "terminated", "truncated")


class Reporter:
    #: How a column of `measures` is written, unless as a plain number.
    forms: ClassVar[Mapping[str, Callable[[float], str]]] = {}

    def __init__(self, trace: pd.DataFrame, record: Record) -> None:
        self.trace, self.record = trace, record
        starts = np.flatnonzero(~trace.duplicated(["lane", "episode"]))
        #: The rows of each episode.
        self.episodes = list(map(slice, starts, [*starts[1:], len(trace)]))

    def measures(self) -> pd.DataFrame:
        """A row for each episode."""
        starts, lasts = np.array([(rows.start, rows.stop - 1) for rows in self.episodes]).T
        rewards = np.add.reduceat(self.trace["reward"].to_numpy(), starts)
        return pd.DataFrame(
            {"Steps": self.trace["step"].to_numpy()[lasts], "Total reward": rewards}
        )

    def opening(self, measures: pd.DataFrame) -> Parts:
        totals = measures["Total reward"].to_numpy()
        words = f"The rewards added up to {number(totals[0])}."
        if len(totals) > 1:
            total = mean_of(totals)
            words = (
                f"An episode's rewards added up to {number(total.mean)} on average, with a "
                f"{INTERVAL} of {between(total.interval)}."
            )
        advice = remark("To set a policy beside baselines, use `envrack evaluate`.")
        return [tag("aside", tag("b", "In short"), tag("p", words), advice)]

    def pane(self, episode: pd.DataFrame) -> Parts:
        """A chart for each signal."""
        groups = signal_groups(episode)
        # Those that never move go last, where they are the first to be left out.
        titles = sorted(groups, key=lambda title: episode[groups[title]].nunique().max() < 2)
        steps = episode["step"].to_numpy()
        yield remark("Each chart runs over the episode's steps.")
        yield from (signal_chart(t, steps, episode[groups[t]]) for t in titles[:_MOST_CHARTS])
        if len(titles) > _MOST_CHARTS:
            yield remark(f"Only {_MOST_CHARTS} are drawn; choose with `envrack run --signals`.")

    def facts(self) -> list[tuple[str, str]]:
        return self.record.facts()


def signal_groups(episode: pd.DataFrame) -> dict[str, list[str]]:
    """An array's elements share a chart, and so do the reward and its terms."""
    groups: dict[str, list[str]] = {}
    for name in episode:
        if name not in _BOOKKEEPING and has_numbers(episode, name):
            title = "reward" if name.startswith("reward.") else re.sub(r"\[\d+\]$", "", name)
            groups.setdefault(title, []).append(name)
    terms = (name for name in groups["reward"] if not episode[name].equals(episode["reward"]))
    groups["reward"] = ["reward", *terms]  # A lone term would only hide behind the total.
    return groups


def signal_chart(title: str, x: Array, columns: pd.DataFrame) -> Html:
    names = list(columns)[:_MOST_LINES]
    lines = [
        Line(name, x, columns[name].to_numpy(), colour(i), 1.2) for i, name in enumerate(names)
    ]
    more = f", the first {_MOST_LINES} of {columns.shape[1]:,}" * (columns.shape[1] > _MOST_LINES)
    return line_chart(title + more, lines, height=150)
