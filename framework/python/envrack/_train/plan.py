"""The runs of a training, one for each seed on each fold, and what they share."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._common.log import log
from .._composition import Composition
from .._errors import InputError
from .._evaluate.bounds import ON_TRUST, has_clock
from .._evaluate.playing import without_policy
from .._recipe import Recipe
from . import ranges
from .algorithms import ALGORITHMS, has_masks, require_fit
from .choices import MOST_RUNS, Choices


@dataclass(frozen=True)
class TrainingConfig:
    """What all runs of a training share. It pickles."""

    out: Path
    steps: int
    choices: Choices
    #: As given, since they may hold Python objects.
    hyperparameters: Mapping[str, Any]
    threads: int | None
    device: str
    watch: bool


@dataclass(frozen=True)
class PlannedRun:
    #: Within the training's folder. A lone run has that folder itself.
    folder: str
    seed: int
    fold: int | None
    ranges: ranges.Ranges


def trainable(recipe: Recipe) -> Composition:
    """Without the manifest's policy, which may name the folder that is yet to be trained."""
    composition = Composition(recipe.edited(without_policy(recipe).items(), swap=False))
    require_offline(composition)
    return composition


def require_offline(composition: Composition) -> None:
    if not composition.is_offline:
        raise InputError(
            "this manifest is live, or acts on the world outside; train on a simulation of "
            "recorded data, and then run the policy on this one"
        )


def plan(composition: Composition, choices: Choices) -> list[PlannedRun]:
    """Every range is composed here, so that no fault waits for its turn."""
    algorithm = choices["algorithm"]
    require_fit(algorithm, composition)
    splits = ranges.resolve(composition, choices)
    if (count := len(splits) * len(choices["seeds"])) > MOST_RUNS:
        raise InputError(f"these seeds and folds make {count} runs; give at most {MOST_RUNS}")
    for split in splits:
        training = ranges.for_training(composition, split)
        for name in ("validation", "test"):
            if name in split:
                ranges.held_out(training, name, split)

    if not has_clock(composition) and ranges.hold_data_out(composition, splits):
        log.warning(ON_TRUST)
    if has_masks(composition) and ALGORITHMS[algorithm].actions != "masked":
        log.warning("%s ignores the action mask; masked_ppo keeps to it", algorithm)
    start = composition.episode.get("start")
    if isinstance(start, str) and start != "random":
        log.warning('env.episode.start: all lanes start on "%s"; "random" shows more', start)
    if splits[0] and "validation_episodes" in choices and "validation" not in choices:
        log.warning("there is no validation range, so validation plays the training's own rows")

    runs = []
    for index, split in enumerate(splits):
        fold = index if "folds" in choices else None
        for seed in choices["seeds"]:
            name = f"seed-{seed}" if fold is None else f"fold-{fold}-seed-{seed}"
            runs.append(PlannedRun(name if count > 1 else ".", seed, fold, split))
    return runs
