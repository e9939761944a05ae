"""The folder of a training. docs/reference/training.md lists what it holds."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .._common.files import replace_file
from .._common.log import log
from .._composition import Composition
from .._errors import InputError
from .._helper import need
from .._saved import folder as policies
from . import archive, identity, ranges
from .choices import Choices, stated
from .plan import PlannedRun

RECORD, CHECKPOINT = "training.json", "checkpoint.npz"
_FORMAT = 1
_OF_A_POLICY = (policies.RECORD, policies.NETWORK, policies.MANIFEST, policies.STUDY, CHECKPOINT)


@dataclass
class Progress:
    """How far a run has come."""

    steps: int = 0
    #: The steps that the saved policy had trained for, or None if none is saved.
    saved_at: int | None = None
    #: Of the saved policy, under the present manifest.
    score: float | None = None
    validations: int = 0
    validated_at: int = 0
    swaps: int = 0


@dataclass(frozen=True)
class TrainedRun:
    folder: Path
    seed: int
    fold: int | None
    #: (from, to) by "train", "validation" and "test", for those that it has.
    ranges: ranges.Ranges
    steps: int
    #: The steps that its saved policy had trained for.
    saved_at: int
    validation_score: float | None


@dataclass(frozen=True)
class Study:
    """What `train` gives. As a path, it stands for its folder."""

    folder: Path
    #: Those that have a policy.
    runs: list[TrainedRun]
    #: The best validated run of the last fold.
    chosen: TrainedRun
    #: The policies that there were to choose from, which an evaluation counts as trials.
    trials: int

    def __fspath__(self) -> str:
        return str(self.folder)


def require_free(out: Path, runs: list[PlannedRun]) -> None:
    """Other files may be there, but none that training would write."""
    if os.path.lexists(out) and not os.path.isdir(out):
        raise InputError(f"out: {out} is not a folder; name another")
    if os.path.lexists(out / RECORD):
        raise InputError(f"out: {out} already holds a training; resume it, or name another folder")
    for name in (*_OF_A_POLICY, *(run.folder for run in runs if run.folder != ".")):
        if os.path.lexists(out / name):
            raise InputError(f"out: training would replace {out / name}; name another folder")


def write_record(out: Path, steps: int, choices: Choices) -> None:
    _write(out / RECORD, {"envrack_training": _FORMAT, "steps": steps, "options": choices})


def read_record(out: Path) -> tuple[int, Choices]:
    if not os.path.isfile(out / RECORD):
        raise InputError(f"resume: {out} holds no training, since it has no {RECORD}")
    record = policies.read_document(out / RECORD, "envrack_training", _FORMAT)
    try:
        return record["steps"], stated(record["options"])
    except (InputError, KeyError, AttributeError) as error:
        raise InputError(f"{out / RECORD}: it has been damaged ({error})") from None


def progress_of(out: Path, run: PlannedRun) -> Progress:
    file = out / run.folder / CHECKPOINT
    return Progress(**archive.read(file, "progress")) if file.exists() else Progress()


def require_unchanged(out: Path, runs: list[PlannedRun], composition: Composition) -> None:
    libraries = set()
    for run in runs:
        if (file := out / run.folder / CHECKPOINT).exists():
            was = archive.read(file, "identity")
            now = identity.identity_of(ranges.for_training(composition, run.ranges))
            if changes := list(identity.edits(was, now).values()):
                raise InputError(
                    f"resume: {out} was trained on another manifest or other data: "
                    f"{'; '.join(changes[:5])}. Undo that, or train into another folder"
                )
            libraries |= set(identity.rebuilt(was, now))
    for place in sorted(libraries):
        words = "%s: its library is not the build that training began with, so numbers may differ"
        log.warning(words, place)


@contextmanager
def holding(out: Path) -> Iterator[None]:
    """Makes the folder, and keeps a second training out of it."""
    filelock = need("filelock", "training", "train")
    lock = filelock.FileLock(out / ".training.lock", blocking=False)
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"out: another training is writing to {out}") from None
    except OSError as error:
        raise InputError(f"out: {out} cannot be written ({error.strerror})") from None
    try:
        yield
    finally:
        lock.release()


def write_study(out: Path, planned: list[PlannedRun], steps: int) -> Study | None:
    """From the runs' checkpoints. None if no run has a policy yet."""
    runs, trials, unfinished = [], 0, 0
    for one in planned:
        got = progress_of(out, one)
        unfinished += got.steps < steps
        if got.saved_at is not None:
            outcome = got.steps, got.saved_at, got.score
            runs.append(TrainedRun(out / one.folder, one.seed, one.fold, one.ranges, *outcome))
            trials += max(got.validations, 1) + got.swaps
    if not runs:
        return None
    # Scores on other dates do not compare, and the last fold has seen the newest data.
    last = [run for run in runs if run.fold == runs[-1].fold]
    scored = [run for run in last if run.validation_score is not None]
    chosen = max(scored, key=lambda run: run.validation_score or 0.0, default=last[0])
    study = Study(out, runs, chosen, trials)
    document = {"envrack_study": policies.STUDY_FORMAT, **as_json(study), "unfinished": unfinished}
    _write(out / policies.STUDY, document)
    return study


def as_json(study: Study) -> dict[str, Any]:
    def name(run: TrainedRun) -> str:
        return str(run.folder.relative_to(study.folder))

    runs = [asdict(run) | {"folder": name(run)} for run in study.runs]
    return {"runs": runs, "chosen": name(study.chosen), "trials": study.trials}


def _write(file: Path, document: Any) -> None:
    replace_file(file, policies.json_bytes(document))
