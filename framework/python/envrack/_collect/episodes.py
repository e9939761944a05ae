"""Plays one episode in each lane, and keeps all that an offline learner needs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._batch import Batch
from .._common.values import Array
from .._errors import ActionError
from .._evaluate.players import Player
from .._gym.spaces import as_sampled


@dataclass(frozen=True)
class Episode:
    """By Minari's names. `observations` and `infos` begin with the reset: a row more."""

    seed: int
    observations: Any
    actions: Any
    rewards: Array
    terminations: Array
    truncations: Array
    infos: dict[str, Array]


def _each(function: Callable[..., Array], *values: Any) -> Any:
    """Of arrays, or of each member of dicts of them."""
    if isinstance(values[0], Mapping):
        return {key: function(*(value[key] for value in values)) for key in values[0]}
    return function(*values)


def _of_lane(steps: Any, lane: int, count: int) -> Any:
    return _each(lambda stacked: stacked[:count, lane].copy(), steps)


def play(batch: Batch, player: Player, seeds: list[int], info: Sequence[str]) -> Iterator[Episode]:
    """A lane that has ended stands still, so its last observation is the episode's own."""
    act = player.actor(batch, seeds)
    observation, _ = batch.reset(seeds)
    observations, infos, actions, outcomes = [], [], [], []
    running, lengths = np.ones(batch.lanes, bool), np.zeros(batch.lanes, int)
    while True:
        # Copies, since a policy may write into what it is given, or give the same array again.
        observations.append(_each(np.array, observation))
        infos.append({name: batch.rack.read(name) for name in info})
        if not running.any():
            break
        try:
            parts = batch.exact_actions(act(observation))
            observation, reward, terminated, truncated, _ = batch.step(parts, running)
        except ActionError as error:
            raise ActionError(
                f"policy: {error} (it acts on {batch.lanes} lanes at once)"
            ) from error
        actions.append(_each(np.array, as_sampled(parts, batch.action_space, (batch.lanes,))))
        outcomes.append({"rewards": reward, "terminations": terminated, "truncations": truncated})
        lengths += running
        running = running & ~(terminated | truncated)

    seen, noted, chosen, met = (
        _each(lambda *rows: np.stack(rows), *steps)
        for steps in (observations, infos, actions, outcomes)
    )
    for lane, (seed, length) in enumerate(zip(seeds, lengths.tolist(), strict=True)):
        yield Episode(
            seed=seed,
            observations=_of_lane(seen, lane, length + 1),
            infos=_of_lane(noted, lane, length + 1),
            actions=_of_lane(chosen, lane, length),
            **_of_lane(met, lane, length),
        )
