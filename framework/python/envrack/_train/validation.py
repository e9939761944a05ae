"""Scores a model on episodes that it does not learn from."""

from typing import Any

import numpy as np

from .._composition import Composition
from .algorithms import ALGORITHMS
from .lanes import TrainingLanes
from .plan import TrainingConfig
from .ranges import Ranges, held_out

# Training's lanes have seeds below this, and those of `evaluate` start at twice this.
_FIRST_STREAM = 2**62
_LONGEST = 100_000  # Steps, where no range ends an episode.


def validation_composition(training: Composition, ranges: Ranges) -> Composition:
    """What validation plays."""
    return held_out(training, "validation", ranges) if "validation" in ranges else training


def validate(model: Any, config: TrainingConfig, composition: Composition) -> dict[str, float]:
    """The means of `return` and of the other results. Every call plays the same episodes, with
    the likeliest actions and with the statistics of training, which it leaves alone."""
    choices = config.choices
    lanes = TrainingLanes(
        composition, choices["validation_episodes"], config.threads, choices["grid"]
    )
    masked = ALGORITHMS[choices["algorithm"]].actions == "masked"
    normaliser, memory, steps = model.get_vec_normalize_env(), None, 0
    running, returns = np.ones(lanes.num_envs, bool), np.zeros(lanes.num_envs)
    try:
        lanes.seed(_FIRST_STREAM)
        observation = lanes.reset()
        while running.any() and ("validation" in choices or steps < _LONGEST):
            masks = {"action_masks": lanes.action_masks()} if masked else {}
            seen = normaliser.normalize_obs(observation)
            actions, memory = model.predict(seen, memory, deterministic=True, **masks)
            parts = lanes.code.parts(actions)
            observation, reward, terminated, truncated, info = lanes.play(parts, running)
            lanes.means.add_results("", info)
            returns += reward
            running &= ~(terminated | truncated)
            steps += 1
    finally:
        lanes.close()
    return lanes.means.take() | {"return": float(returns.mean())}
