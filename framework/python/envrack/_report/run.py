"""The page of a run's trace: every episode measured, and some of them drawn."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .._common.values import counted
from .._domains import domain_modules
from .markup import Html, facts, number, remark, section, table
from .page import Parts, panes
from .record import Record
from .reporter import Reporter

_MOST_PANES, _MOST_ROWS = 12, 200


def reporter_of(trace: pd.DataFrame, record: Record) -> Reporter:
    """A domain's module `reporting` has a function like this, which gives None for another's."""
    offered = (reporting.reporter_of(trace, record) for reporting in domain_modules("reporting"))
    return next(filter(None, offered), None) or Reporter(trace, record)


def parts_of(reporter: Reporter) -> Parts:
    trace, measures = reporter.trace, reporter.measures()
    last = trace.iloc[[rows.stop - 1 for rows in reporter.episodes]]
    endings = [last["terminated"] != 0, last["truncated"] != 0]
    ends = np.select(endings, ["terminated", "truncated"], "unfinished")
    names = [f"Lane {a}, episode {b}" for a, b in zip(last["lane"], last["episode"], strict=True)]
    remarks = _drawn(measures["Total reward"])
    drawn = {
        names[at] + words: list(reporter.pane(trace.iloc[reporter.episodes[at]]))
        for at, words in remarks.items()
    }

    def cells(row: Iterable[Any]) -> list[str]:
        pairs = zip(measures, row, strict=True)
        return [reporter.forms.get(column, number)(value) for column, value in pairs]

    counts = (trace["lane"].nunique(), "lane"), (len(names), "episode"), (len(trace), "row")
    unfinished = np.count_nonzero(ends == "unfinished")
    yield remark(
        ", ".join(counted(*count) for count in counts) + ".",
        f"Unfinished episodes ({unfinished:,}) count as far as they went." if unfinished else "",
    )
    yield from reporter.opening(measures)
    if len(names) == 1:
        yield from drawn.popitem()[1]
    else:
        yield _overview(measures, cells)
        more = "Choose others with --lane and --episode." * (len(drawn) < len(names))
        yield section("One episode", remark(more), panes(drawn))
    listed = sorted({*range(min(len(names), _MOST_ROWS)), *remarks})
    rows = ([names[at], *cells(measures.iloc[at]), ends[at]] for at in listed)
    yield section(
        f"Episodes ({len(listed):,} of {len(names):,})", table(["", *measures, "End"], rows)
    )
    if known := reporter.facts():
        yield section("What was played", facts(known))


def _drawn(rewards: pd.Series) -> dict[int, str]:
    """The first episodes, and those with the most and the least reward."""
    remarks = dict.fromkeys(range(min(len(rewards), _MOST_PANES - 2)), "")
    if rewards.nunique() > 1:
        remarks |= {rewards.idxmax(): " (most reward)", rewards.idxmin(): " (least reward)"}
    return remarks


def _overview(measures: pd.DataFrame, cells: Any) -> Html:
    rows = {"Mean": measures.mean(), "Median": measures.median()}
    rows |= {"Lowest": measures.min(), "Highest": measures.max()}
    listed = table(["", *measures], ([name, *cells(row)] for name, row in rows.items()))
    return section("All episodes", listed)
