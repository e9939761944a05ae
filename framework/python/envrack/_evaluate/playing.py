"""Plays one episode for each of some seeds, here or as a task on Ray."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._batch import Batch
from .._common.values import whole_number
from .._composition import Composition
from .._errors import ActionError, InputError
from .._recipe import Recipe
from .bounds import require_within
from .players import Player, Plugin
from .training import Span

#: Training takes its streams from below this, so the two never meet.
FIRST_STREAM = 2**63


@dataclass(frozen=True)
class Job:
    player: Player
    seeds: list[int]
    flatten: bool = False
    #: Signals to note at both ends, as the results (NAME, "start") and (NAME, "end").
    noted: tuple[str, ...] = ()
    #: The range that the env was given, and must keep to.
    span: Span = (None, None)


def seeds_of(seeds: Any, most: int) -> list[int]:
    if not isinstance(seeds, Iterable):
        return list(range(whole_number(seeds, "seeds", 1, most)))
    numbers = [whole_number(seed, "seeds", 0, FIRST_STREAM - 1) for seed in seeds]
    if not numbers or len(set(numbers)) < len(numbers):
        raise InputError("seeds: give a count, or a list of different seeds")
    return numbers


def require_simulation(composition: Composition) -> None:
    if composition.external:
        raise InputError("this manifest acts on the world outside; evaluate on a simulation")


def without_policy(recipe: Recipe) -> dict[str, Any]:
    """The edits that take a manifest's policy out. What is malformed is left for the host."""
    edits: dict[str, Any] = {"policy": None}
    match json.loads(recipe.manifest.text()):
        case {"guard": {"isolate": [*isolated]}} if "policy" in isolated:
            edits["guard.isolate"] = [name for name in isolated if name != "policy"]
    return edits


def play(
    composition: Composition,
    job: Job,
    watch: Callable[[Batch, bool], None] | None = None,
    most_steps: int | None = None,
) -> list[dict[Any, Any]]:
    """Each episode's results. `watch(batch, is_last)` is called after the reset and each step.

    An episode that is stopped at `most_steps` has only its return and its length.
    """
    streams = [FIRST_STREAM + seed for seed in job.seeds]
    batch = Batch(composition, len(streams), threads=1, flatten=job.flatten, info=False)
    rows: list[dict[Any, Any]] = [{} for _ in streams]

    def note(key: Any, name: str, lanes: Iterable[int]) -> None:
        values = batch.rack.read(name)
        for lane in lanes:
            rows[lane][key] = values[lane].tolist()

    try:
        act = job.player.actor(batch, streams)
        observation, _ = batch.reset(streams)
        for name in job.noted:
            note((name, "start"), name, range(batch.lanes))
        running, left, steps = np.ones(batch.lanes, bool), batch.lanes, 0
        while True:
            require_within(batch, job.span)
            last = not left or steps == most_steps
            if watch:
                watch(batch, last)
            if last:
                break
            actions, steps = act(observation), steps + 1
            try:
                observation, _, _, _, info = batch.step(
                    actions, running if left < batch.lanes else None
                )
            except ActionError as error:
                lanes = f"it gets a batch of {batch.lanes} observations, and must act on each"
                raise ActionError(f"policy: {error} ({lanes})") from error
            if "_results" in info:
                found = info["results"]
                for lane in np.flatnonzero(info["_results"] & running):
                    running[lane], left = False, left - 1
                    rows[lane] |= {
                        k: v[lane].tolist() for k, v in found.items() if f"_{k}" in found
                    }
        note("return", "episode_return", np.flatnonzero(running))
        note("length", "step", np.flatnonzero(running))
        for name in job.noted:
            note((name, "end"), name, range(batch.lanes))
    finally:
        batch.close()
    return rows


def _compose_and_play(player: Player, recipe: Recipe, job: Job) -> list[dict[Any, Any]]:
    """Composing here, and not while Ray unpickles, keeps the type of an error."""
    return play(Composition(recipe), replace(job, player=player))


def on_ray(work: list[tuple[Composition, Job]]) -> list[list[dict[Any, Any]]]:
    import ray

    if not ray.is_initialized():
        raise InputError("ray: call ray.init first, to choose the cluster")
    # Each player and recipe is sent once, however many tasks use it.
    shared = {id(item): item for where, job in work for item in (job.player, where.recipe)}
    stored = {key: ray.put(item) for key, item in shared.items()}
    task: Any = ray.remote(_compose_and_play)
    tasks = [
        task.remote(stored[id(job.player)], stored[id(where.recipe)], replace(job, player=Plugin()))
        for where, job in work
    ]
    try:
        return list(ray.get(tasks))
    except BaseException:
        for started in tasks:
            ray.cancel(started)
        raise
