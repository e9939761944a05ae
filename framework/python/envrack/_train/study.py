"""Plans a training, and sees its runs through."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from .._common.values import require_known, text, truth, whole_number
from .._composition import Composition, Shaping, shaped
from .._errors import InputError
from .._folds import Fold
from .._helper import need
from .._recipe import Manifest, absolute
from . import folder
from .algorithms import require_sensible
from .choices import MOST_STEPS, completed, require_same, stated
from .console import Console
from .folder import Study
from .plan import PlannedRun, TrainingConfig, plan, trainable
from .throttle import throttled

_NEEDED = ("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "onnx", "tqdm")
_STUDY_SECONDS = 5


class Options(Shaping, total=False):
    """Those that decide the result. docs/reference/training.md explains each."""

    algorithm: str | None
    hyperparameters: Mapping[str, Any] | None
    network: Sequence[int] | None
    normalize: bool | None
    num_envs: int | None
    grid: int | None
    seed: int | None
    seeds: int | Iterable[int] | None
    training: tuple[Any, Any] | None
    validation: Any
    test: Any
    folds: Sequence[Fold] | Mapping[str, Any] | None
    embargo: Any
    validation_episodes: int | None
    validate_every: int | None


@dataclass(frozen=True)
class PreparedTraining:
    config: TrainingConfig
    composition: Composition
    runs: list[PlannedRun]
    resumed: bool


def train(
    manifest: Manifest,
    out: str | os.PathLike[str],
    steps: int | None = None,
    *,
    resume: bool = False,
    watch: bool = False,
    ray: bool = False,
    threads: int | None = None,
    device: str = "cpu",
    progress: bool = True,
    **options: Unpack[Options],
) -> Study:
    """Trains a policy for `steps` steps, for each seed and fold, and saves it in the folder `out`.

    With `ray`, each run is a task on the cluster that `ray.init` has joined. Ctrl-C raises
    KeyboardInterrupt once the best policy so far is saved, and `resume` goes on from there.
    """
    own = ["resume", "watch", "ray", "threads", "device", "progress"]
    require_known(options, [*Options.__annotations__, *own], "argument")
    rest: dict[str, Any] = dict(options)
    shaping = {name: rest.pop(name) for name in Shaping.__annotations__ if name in rest}
    ray, progress = truth(ray, "ray"), truth(progress, "progress")
    composition = trainable(shaped(manifest, **shaping))
    composition.warn_of_unread(shaping.get("data") or ())
    training = prepare(
        composition, out, steps, rest, resume=resume, watch=watch, threads=threads, device=device
    )
    study, interrupted = run_training(training, ray=ray, progress=progress)
    if interrupted:
        raise KeyboardInterrupt
    return study


def prepare(
    composition: Composition,
    out: Any,
    steps: Any,
    options: Mapping[str, Any],
    *,
    resume: bool,
    watch: bool,
    threads: int | None,
    device: str,
) -> PreparedTraining:
    """Makes every check that needs no PyTorch, and writes nothing."""
    if out == "":
        raise InputError("out: name a folder")
    out, choices = absolute(out, "out"), stated(options)
    resume, watch = truth(resume, "resume"), truth(watch, "watch")
    if resume:
        planned_steps, recorded = folder.read_record(out)
        require_same(choices, recorded)
        steps, choices = planned_steps if steps is None else steps, recorded
    steps = whole_number(steps, "steps", 1, MOST_STEPS)
    choices = completed(choices, steps)
    hyperparameters = dict(options.get("hyperparameters") or choices.get("hyperparameters", {}))
    require_sensible(hyperparameters)
    threads = None if threads is None else whole_number(threads, "threads", 0, 1024)
    runs = plan(composition, choices)
    if watch and len(runs) > 1:
        raise InputError("watch: runs under different edits would not compare; train one at a time")
    if watch and not os.path.isfile(composition.recipe.manifest.parts()[0]):
        raise InputError("watch: give the manifest as a file, so that there is something to edit")
    if resume:
        folder.require_unchanged(out, runs, composition)
    else:
        folder.require_free(out, runs)
    config = TrainingConfig(
        out, steps, choices, hyperparameters, threads, text(device, "device"), watch
    )
    return PreparedTraining(config, composition, runs, resume)


def dry_run(training: PreparedTraining) -> None:
    """Makes the checks that need PyTorch, before anything is written."""
    from .._saved.network import runtime

    runtime()  # First, since it turns its telemetry off.
    for module in _NEEDED:
        need(module, "training", "train")
    from . import learner

    learner.dry_run(training.config, training.composition, training.runs[0])


def run_training(training: PreparedTraining, *, ray: bool, progress: bool) -> tuple[Study, bool]:
    """Also says whether it was interrupted. If that left no policy, it raises KeyboardInterrupt."""
    from . import cluster

    config, runs = training.config, training.runs
    if ray:
        cluster.require_joined(config)
    dry_run(training)
    from . import learner

    with folder.holding(config.out):
        if not training.resumed:
            folder.require_free(config.out, runs)  # Another training may have come and gone.
        folder.write_record(config.out, config.steps, config.choices)
        done = {run.folder: folder.progress_of(config.out, run).steps for run in runs}
        waiting = [run for run in runs if done[run.folder] < config.steps]
        # So that the folder plays, and counts its trials, while it trains and if it is killed.
        note = throttled(lambda: folder.write_study(config.out, runs, config.steps), _STUDY_SECONDS)
        with Console(done, config.steps, note, shown=progress) as console:
            try:
                if ray:
                    cluster.spread(config, training.composition, waiting, console)
                for run in () if ray else waiting:
                    if not console.stopping:
                        learner.learn(config, training.composition, run, console.report)
            finally:
                study = folder.write_study(config.out, runs, config.steps)
    if study is None:
        raise KeyboardInterrupt
    return study, console.stopping
