"""What a trained policy has seen, and so on what it cannot be judged."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._common.times import iso, to_time
from .._common.values import counted
from .._composition import Composition
from .._errors import InputError
from .._saved import folder as folders

#: From and to. None is open.
Span = tuple[int | None, int | None]

MOST_TRIALS = 10**9
_SEEN = {"train": "training", "validation": "validation"}


@dataclass(frozen=True)
class TrainingRecord:
    #: As policy.json has them.
    record: Mapping[str, Any]
    fingerprints: Mapping[str, Any]

    def span(self, name: str) -> Span | None:
        """The range "train", "validation" or "test", if it had one."""
        ranges = self.record.get("ranges") or {}
        pair = ranges.get(name) if isinstance(ranges, Mapping) else ranges
        if pair is None:
            return None
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise InputError(f"{folders.RECORD}: the range {name} must be [from, to], not {pair!r}")
        start, end = (None if t is None else to_time(t, folders.RECORD) for t in pair)
        return start, end

    def overlaps(self, played: Span, dated: bool) -> list[str]:
        """A warning for each range that it learned on, or was chosen on, and that is played."""
        if dated and self.span("train") is None:
            return ["It was trained on all of its data, so any range may overlap its training."]
        return [
            f"The range overlaps its {word} range, {words_for(seen)}, so the result is in-sample."
            for name, word in _SEEN.items()
            if (seen := self.span(name)) and overlap(played, seen)
        ]

    def other_data(self, composition: Composition) -> list[str]:
        was, now = _hashes(self.fingerprints), data_of(composition)
        if was == now:
            return []
        names = ", ".join(name for name in was | now if was.get(name) != now.get(name))
        return [f"The data differs from what it learned on ({names})."]


@dataclass(frozen=True)
class StudyRecord:
    folders: tuple[Path, ...] = ()
    #: How many policies were tried to arrive at the chosen one.
    trials: int = 1
    #: Where its study.json is.
    home: Path | None = None
    warnings: tuple[str, ...] = ()


def training_in(folder: Path) -> TrainingRecord:
    record = folders.read(folder).record
    return TrainingRecord(record["training"], record["fingerprints"])


def study_of(folder: Path, training: TrainingRecord) -> StudyRecord:
    """The study in this folder, or the one that has it as a run: choosing a run tries them all."""
    folder = folder.resolve()
    for home in (folder, folder.parent):
        if (home / folders.STUDY).exists():
            study = _study_in(home)
            if home == folder or folder in (run.resolve() for run in study.folders):
                return study
    options = training.record.get("options")
    has_rivals = isinstance(options, Mapping) and np.size(options.get("seeds", 0)) > 1
    if has_rivals or training.record.get("validation_score") is not None:
        lost = f"It was one of several, but its {folders.STUDY} is missing, which counts them"
        return StudyRecord(warnings=(f"{lost}; give their number as the trials.",))
    return StudyRecord()


def _study_in(home: Path) -> StudyRecord:
    study = folders.read_document(
        file := home / folders.STUDY, "envrack_study", folders.STUDY_FORMAT
    )
    try:
        runs = tuple(home / run["folder"] for run in study["runs"])
        trials = min(max(int(study.get("trials", 1)), len(runs), 1), MOST_TRIALS)
        left = int(study.get("unfinished", 0))
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InputError(f"{file}: its runs or trials are damaged; put back a whole copy") from None
    warning = f"Its study is unfinished, with {counted(left, 'run')} still to train; resume it."
    return StudyRecord(runs, trials, home, (warning,) if left else ())


def data_of(composition: Composition) -> dict[str, str]:
    return _hashes(composition.fingerprints())


def shared_test_span(trainings: Iterable[TrainingRecord | None]) -> Span | None:
    """What lies in the test range of all that have one."""
    spans = [span for one in trainings if one and (span := one.span("test"))]
    if not spans:
        return None
    start = max((span[0] for span in spans if span[0] is not None), default=None)
    end = min((span[1] for span in spans if span[1] is not None), default=None)
    if not _precedes(start, end):
        raise InputError("these policies' test ranges share no time; give the range to play")
    return start, end


def words_for(span: Span) -> str:
    start, end = (None if time is None else iso(time) for time in span)
    return f"{start or 'the start'} to {end or 'the end'}"


def overlap(one: Span, other: Span) -> bool:
    return _precedes(one[0], other[1]) and _precedes(other[0], one[1])


def _precedes(start: int | None, end: int | None) -> bool:
    return start is None or end is None or start < end


def _hashes(fingerprints: Mapping[str, Any]) -> dict[str, str]:
    return {name: table["hash"] for name, table in fingerprints["data"].items()}
