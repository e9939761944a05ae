"""Plays one batch of an evaluation's episodes, here or as a task on Ray."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from gymnasium import Space, spaces

from ._baselines import MaskedRandomPolicy, RandomPolicy, is_market
from ._batch import Batch
from ._composition import Composition
from ._errors import ActionError, InputError
from ._recipe import Recipe
from ._trainers import ZeroBased

#: Training takes its streams from below this, so the two never meet.
FIRST_STREAM = 2**63


@dataclass(frozen=True)
class Job:
    name: str
    range: int
    seeds: list[int]
    flatten: bool


def is_model(policy: Any) -> bool:
    """Other libraries' `predict` takes other arguments."""
    try:
        inspect.signature(policy.predict).bind(None, state=None, deterministic=True)
    except (AttributeError, TypeError, ValueError):
        return False
    return True


def _shapes(space: Space[Any]) -> Any:
    if isinstance(space, spaces.Dict):
        return {name: part.shape for name, part in space.items()}
    return space.shape


def _check_fit(model: Any, observations: Space[Any], actions: Space[Any]) -> None:
    """A model's three choices would play among five without complaint, and mean other things."""
    seen = getattr(model, "observation_space", observations)
    for what, trained, here in (
        ("observations", _shapes(seen), _shapes(observations)),
        ("actions", getattr(model, "action_space", actions), actions),
    ):
        if trained != here:
            raise InputError(
                f"policy: it was trained on the {what} {trained}, and this manifest has {here}; "
                "if wrappers changed them, give a function that does the same"
            )


def _actor(policy: Any, job: Job, batch: Batch, streams: list[int]) -> Callable[[Any], Any]:
    if job.name == "random":
        if batch.masks is not None:
            return MaskedRandomPolicy(batch, streams)
        return RandomPolicy(batch.action_space, streams)
    if job.name == "buy_and_hold":
        return lambda _: np.zeros(batch.lanes, np.int64)
    if not is_model(policy):
        getattr(policy, "reset", lambda: None)()
        return policy  # type: ignore[no-any-return]
    choices, state = ZeroBased(batch.action_space), None
    _check_fit(policy, batch.observation_space, choices.space)
    takes_masks = "action_masks" in inspect.signature(policy.predict).parameters

    def predict(observation: Any) -> Any:
        nonlocal state
        masks = {"action_masks": batch.flat_masks()} if takes_masks and batch.masks else {}
        actions, state = policy.predict(observation, state=state, deterministic=True, **masks)
        return choices.native(actions)

    return predict


def play(policy: Any, composition: Composition, job: Job) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [
        {"policy": job.name, "range": job.range, "seed": seed} for seed in job.seeds
    ]
    streams = [FIRST_STREAM + seed for seed in job.seeds]
    batch = Batch(composition, len(rows), threads=1, flatten=job.flatten, info=False)

    def note_time(column: str) -> None:
        for row, time in zip(rows, batch.rack.read("time"), strict=True):
            row[column] = pd.Timestamp(time, tz="UTC")

    try:
        act = _actor(policy, job, batch, streams)
        observation, _ = batch.reset(streams)
        if is_market(composition):
            note_time("start")
        running = np.ones(len(rows), bool)
        results: list[dict[str, Any]] = [{} for _ in rows]
        while running.any():
            actions = act(observation)
            try:
                observation, _, _, _, info = batch.step(actions, running)
            except ActionError as error:
                lanes = f"it gets a batch of {batch.lanes} observations, and must act on each"
                raise ActionError(f"policy: {error} ({lanes})") from error
            for lane in np.flatnonzero(info.get("_results", ())):
                running[lane] = False
                found = info["results"]
                results[lane] = {k: v[lane].tolist() for k, v in found.items() if f"_{k}" in found}
        if is_market(composition):
            note_time("end")
    finally:
        batch.close()
    return [row | result | row for row, result in zip(rows, results, strict=True)]


def _compose_and_play(policy: Any, recipe: Recipe, job: Job) -> list[dict[str, Any]]:
    """Composing here, and not while Ray unpickles, keeps the type of an error."""
    return play(policy, Composition(recipe), job)


def on_ray(work: list[tuple[Any, Composition, Job]]) -> list[list[dict[str, Any]]]:
    import ray

    if not ray.is_initialized():
        raise InputError("ray: call ray.init first, to choose the cluster")
    # Each policy and recipe is sent once, however many tasks use it.
    shared = {id(item): item for one, where, _ in work for item in (one, where.recipe)}
    stored = {key: ray.put(item) for key, item in shared.items()}
    task: Any = ray.remote(_compose_and_play)
    tasks = [task.remote(stored[id(one)], stored[id(at.recipe)], job) for one, at, job in work]
    try:
        return list(ray.get(tasks))
    except BaseException:
        for started in tasks:
            ray.cancel(started)
        raise
