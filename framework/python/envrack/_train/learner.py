"""One run: a seed on a fold."""

import math
import time
import warnings
from contextlib import closing
from dataclasses import asdict
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from .._common.log import log
from .._composition import Composition
from .._errors import ActionError, Error, Failure, InputError
from .._saved import save_policy
from .._saved.export import export
from . import archive, identity, model, ranges
from .algorithms import require_fit
from .console import Report
from .folder import CHECKPOINT, progress_of
from .lanes import TrainingLanes
from .plan import PlannedRun, TrainingConfig, require_offline
from .validation import validate, validation_composition
from .watching import Watcher

_STREAMS = 2**22  # For each seed, so that no lane of one seed repeats a lane of the next.
_CHECKPOINT_SECONDS = 60
# A curve gets more points only if they would lie further apart.
_POINTS, _POINT_STEPS = 500, 50_000
_DIVERGED = "a lower learning_rate may help"


def dry_run(config: TrainingConfig, composition: Composition, run: PlannedRun) -> None:
    quietly = warnings.catch_warnings(action="ignore")  # The run itself will give them.
    with (
        quietly,
        model.own_globals(config.threads),
        closing(_lanes(config, composition, run)) as lanes,
    ):
        untrained = model.make(config, lanes, run.seed)
        try:
            export(
                untrained, untrained.get_vec_normalize_env(), lanes.batch.composition.description
            )
        except Exception as error:  # An exporter may raise anything.
            raise InputError(f"hyperparameters: this network cannot be saved: {error}") from error


def learn(
    config: TrainingConfig, composition: Composition, run: PlannedRun, report: Report
) -> None:
    """From its checkpoint, if it has one, until it has all its steps or `report` says stop."""
    with model.own_globals(config.threads), closing(_lanes(config, composition, run)) as lanes:
        _Learner(config, run, lanes, report).run()


def _lanes(config: TrainingConfig, composition: Composition, run: PlannedRun) -> TrainingLanes:
    within = ranges.for_training(composition, run.ranges)
    return TrainingLanes(within, config.choices["num_envs"], config.threads, config.choices["grid"])


class _Stop(Exception):
    pass


class _Learner(BaseCallback):  # type: ignore[misc]
    """All its work is between an update and the next rollout, where a model can be taken up."""

    def __init__(
        self, config: TrainingConfig, run: PlannedRun, lanes: TrainingLanes, report: Report
    ) -> None:
        super().__init__()
        self._config, self._run, self._lanes, self._report = config, run, lanes, report
        self._folder = config.out / run.folder
        self._progress = progress_of(config.out, run)
        self._composition = lanes.batch.composition
        self._validated_on = validation_composition(self._composition, run.ranges)
        self._identity = identity.identity_of(self._composition)
        self._watcher = Watcher(lanes.batch, self._check_swap) if config.watch else None
        self._logged_at, self._kept_at = self._progress.steps, time.monotonic()
        self.model = model.make(config, lanes, run.seed)
        lanes.seed(run.seed * _STREAMS)
        if self._progress.steps:
            self._resume()

    def run(self) -> None:
        self._folder.mkdir(exist_ok=True)
        curves = Logger(str(self._folder), [TensorBoardOutputFormat(str(self._folder))])
        self.model.set_logger(curves)
        with closing(curves):
            finished = self._learn()
            if self.model.num_timesteps > self._progress.steps:
                self._follow_swaps()
                self._progress.steps = self.model.num_timesteps
                if finished and "validate_every" in self._config.choices:
                    self._validate()
            if self._progress.steps:
                self._keep()
                self._draw()
        self._report(self._run.folder, self._progress.steps, self._progress.score)

    def _learn(self) -> bool:
        steps = self._config.steps - self._progress.steps
        try:
            self.model.learn(steps, self, log_interval=None, reset_num_timesteps=False)
        except _Stop:
            return False
        except (ValueError, TypeError, RuntimeError, AssertionError) as error:
            if isinstance(error, Error) and not isinstance(error, ActionError):
                raise
            words = f"training failed at step {self.model.num_timesteps}"
            if not model.is_finite(self.model):
                raise Failure(f"{words}: the network's weights diverged; {_DIVERGED}") from error
            raise Failure(f"{words}: {error}") from error
        return True

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        progress, every = self._progress, self._config.choices.get("validate_every")
        progress.steps = self.model.num_timesteps
        self._follow_swaps()  # The rack may have undone one.
        due = every and progress.steps // every > progress.validated_at // every
        if due:
            self._validate()
        spacing = min(self._config.steps // _POINTS, _POINT_STEPS)
        if due or progress.steps - self._logged_at > spacing:
            self._draw()
        if progress.steps and self._report(self._run.folder, progress.steps, progress.score):
            raise _Stop
        if progress.steps and (due or time.monotonic() - self._kept_at > _CHECKPOINT_SECONDS):
            self._keep()
        if self._watcher:  # Last, so that no policy is saved with a manifest that it has not seen.
            self._watcher.take_up_changes(progress.steps)
            self._follow_swaps()

    def _validate(self) -> None:
        self._require_finite()
        progress = self._progress
        results = validate(self.model, self._config, self._validated_on)
        progress.validations += 1
        progress.validated_at = progress.steps
        if progress.score is None or results["return"] > progress.score:
            progress.score = results["return"]
            self._save()
        for name, value in (results | {"best_return": progress.score}).items():
            self.logger.record(f"validation/{name}", value)

    def _draw(self) -> None:
        means = self._lanes.means.take()
        means["episode/return_so_far"] = self._lanes.batch.rack.read("episode_return").mean()
        for name, value in means.items():
            if math.isfinite(value):
                self.logger.record(name, value)
        self.logger.dump(self._progress.steps)
        self._logged_at = self._progress.steps

    def _save(self) -> None:
        progress, run = self._progress, self._run
        training = {
            "algorithm": self._config.choices["algorithm"],
            "seed": run.seed,
            "fold": run.fold,
            "steps": progress.steps,
            "ranges": run.ranges,
            "validation_score": progress.score,
            "swaps": progress.swaps,
            "options": self._config.choices,
        }
        save_policy(
            self.model, self.model.get_vec_normalize_env(), self._lanes, self._folder, training
        )
        progress.saved_at = progress.steps

    def _keep(self) -> None:
        """Writes the checkpoint, and the latest policy unless a validated one is saved."""
        self._require_finite()
        if self._progress.score is None:
            self._save()
        # A snapshot would hold the pickles of Python components.
        native = not self._composition.recipe.definitions
        parts = {
            "progress": asdict(self._progress),
            "identity": self._identity,
            "model": model.state_of(self.model),
            "lanes": self._lanes.batch.rack.snapshot() if native else None,
        }
        archive.write(self._folder / CHECKPOINT, parts)
        self._kept_at = time.monotonic()

    def _resume(self) -> None:
        file = self._folder / CHECKPOINT
        snapshot = archive.read(file, "lanes")
        if snapshot is not None and not self._composition.recipe.definitions:
            try:
                self._lanes.batch.restore(snapshot)
            except InputError as error:
                log.warning("the episodes under way start again: %s", error)
        mid_episode = self._lanes.batch.rack.started()
        model.restore(self.model, archive.read(file, "model"), mid_episode=mid_episode)
        if not mid_episode:
            lanes = self._lanes.num_envs
            self._lanes.seed(self._run.seed * _STREAMS + self._progress.steps % (_STREAMS - lanes))

    def _check_swap(self, composition: Composition) -> None:
        require_offline(composition)
        require_fit(self._config.choices["algorithm"], composition)
        validation_composition(composition, self._run.ranges)

    def _follow_swaps(self) -> None:
        composition = self._lanes.batch.composition
        if composition is self._composition:
            return
        was, now = self._identity, identity.identity_of(composition)
        self._composition, self._identity = composition, now
        self._validated_on = validation_composition(composition, self._run.ranges)
        changes = identity.edits(was, now)
        changes |= {place: f"{place} is rebuilt" for place in identity.rebuilt(was, now)}
        if not changes:
            return
        model.forget(self.model, self._lanes, observations=not all(map(_is_reward, changes)))
        self._progress.swaps += 1
        self._progress.score = None
        self._kept_at = -math.inf  # The checkpoint no longer fits the manifest's file.
        log.warning("step %d: swapped: %s", self._progress.steps, "; ".join(changes.values()))

    def _require_finite(self) -> None:
        if not model.is_finite(self.model):
            steps = self._progress.steps
            raise Failure(f"the network's weights have diverged by step {steps}; {_DIVERGED}")


def _is_reward(place: Any) -> bool:
    return str(place).startswith("reward")
