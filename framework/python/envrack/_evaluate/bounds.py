"""Holds an env to a range of dates. A plugin may declare `episode.from` and `episode.to`, and then
never read them, which would make every held-out range false."""

from collections.abc import Mapping
from typing import Any

from .._batch import Batch
from .._common.times import iso, to_duration, to_time
from .._composition import Composition
from .._errors import Failure
from .._saved.outline import Outline
from .training import Span, words_for

ON_TRUST = (
    "env: the range is taken on trust, since there is no signal `time` of the type time to check "
    "it by; unless the env keeps to episode.from and episode.to, nothing is held out"
)


def has_clock(composition: Composition) -> bool:
    return bool(composition.signals.get("time", {}).get("type") == "time")


def require_within(batch: Batch, span: Span) -> None:
    """To be called after each reset and step. Both ends belong to the range."""
    if span == (None, None) or not has_clock(batch.composition):
        return
    (start, end), times = span, batch.rack.read("time")
    if start is not None and times.min() < start:
        stray = times.min()
    elif end is not None and times.max() > end:
        stray = times.max()
    else:
        return
    raise Failure(
        f"env: an episode was at {iso(int(stray))}, outside its range, {words_for(span)}; the env "
        "must keep its signal `time` within episode.from and episode.to"
    )


def data_span(composition: Composition) -> tuple[int, int] | None:
    """That of the timed tables that the env reads, or else of all."""
    tables = {n: t for n, t in composition.description["tables"].items() if "first" in t}
    read = [name for name in Outline(composition.outline()).env["tables_read"] if name in tables]
    spans = [_span_of(tables[name]) for name in read or tables]
    return (min(span[0] for span in spans), max(span[1] for span in spans)) if spans else None


def _span_of(table: Mapping[str, Any]) -> tuple[int, int]:
    period = to_duration(table.get("period") or "0s", "a table's period")
    return to_time(table["first"], "a table"), to_time(table["last"], "a table") + period
