"""The learners on offer, what each can take, and settings that suit many lanes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

from .._composition import Composition
from .._errors import InputError
from .._gym.spaces import choices_of, is_float


@dataclass(frozen=True)
class Algorithm:
    #: MODULE:CLASS
    home: str
    actions: Literal["any", "masked", "one choice", "amounts"] = "any"
    recurrent: bool = False

    @property
    def replays(self) -> bool:
        return self.actions in ("one choice", "amounts")

    @property
    def lanes(self) -> int:
        return 32 if self.replays else 128


ALGORITHMS = {
    "ppo": Algorithm("stable_baselines3:PPO"),
    "masked_ppo": Algorithm("sb3_contrib:MaskablePPO", "masked"),
    "recurrent_ppo": Algorithm("sb3_contrib:RecurrentPPO", recurrent=True),
    "a2c": Algorithm("stable_baselines3:A2C"),
    "trpo": Algorithm("sb3_contrib:TRPO"),
    "dqn": Algorithm("stable_baselines3:DQN", "one choice"),
    "qrdqn": Algorithm("sb3_contrib:QRDQN", "one choice"),
    "sac": Algorithm("stable_baselines3:SAC", "amounts"),
    "tqc": Algorithm("sb3_contrib:TQC", "amounts"),
    "td3": Algorithm("stable_baselines3:TD3", "amounts"),
    "ddpg": Algorithm("stable_baselines3:DDPG", "amounts"),
}

_MOST_CHOICES = 100_000
_ROLLOUT = 32  # Steps of each lane between updates.
_REPLAY_NUMBERS = 2**26  # With the next observations, 512 MiB.
_OURS = ("policy", "env", "seed", "device", "tensorboard_log", "verbose", "_init_setup_model")
_SHARES = ("gamma", "gae_lambda", "tau")
_POSITIVE = ("learning_rate", "n_steps", "batch_size", "n_epochs", "buffer_size", "train_freq")


def has_masks(composition: Composition) -> bool:
    return any("mask_of" in signal for signal in composition.signals.values())


def require_fit(name: str, composition: Composition) -> None:
    if not composition.description["observation_space"]:
        raise InputError("features: this manifest has no observation to learn from; add a feature")
    actions = list(composition.description["action_space"].values())
    if not actions:
        raise InputError("action: this manifest has no action to learn")
    for action in actions:
        if not math.isfinite(action.get("high", math.inf) - action.get("low", -math.inf)):
            raise InputError(f"the action '{action['name']}' needs finite bounds to be learned")
        if not is_float(action) and choices_of(action) > _MOST_CHOICES:
            words = f"has {choices_of(action)} choices, and at most {_MOST_CHOICES} can be learned"
            raise InputError(f"the action '{action['name']}' {words}")
    if needs := _unmet(ALGORITHMS[name], composition):
        parts = ", ".join(map(_described, actions))
        able = ", ".join(n for n, other in ALGORITHMS.items() if not _unmet(other, composition))
        raise InputError(f"algorithm: {name} needs {needs}. The action is {parts}; use {able}")


def require_sensible(hyperparameters: Mapping[str, Any]) -> None:
    """Stable-Baselines3 would hang on some of these, or learn nonsense."""
    for name, value in hyperparameters.items():
        if name in _OURS:
            raise InputError(f"hyperparameters: training sets {name} itself; leave it out")
        if name == "policy_kwargs" and not isinstance(value, Mapping):
            raise InputError(f"policy_kwargs: give a dict, not {value!r}")
        if name in _SHARES and not (isinstance(value, Real) and 0 <= float(value) <= 1):
            raise InputError(f"{name}: give a number from 0 to 1, not {value!r}")
        if name in _POSITIVE and isinstance(value, Real | str | None) and not _is_positive(value):
            raise InputError(f"{name}: give a number above 0, not {value!r}")


def defaults(name: str, lanes: int, composition: Composition, given: Mapping[str, Any]) -> Any:
    """Where ours differ from those of Stable-Baselines3, which are for one environment."""
    algorithm = ALGORITHMS[name]
    if algorithm.replays:
        observed = composition.description["observation_space"].values()
        size = sum(math.prod(signal["shape"]) for signal in observed)
        settings: dict[str, Any] = {
            "buffer_size": max(min(200_000, _REPLAY_NUMBERS // size), 64 * lanes),
            "learning_starts": _ROLLOUT * lanes,
            "train_freq": 1,
            "gradient_steps": max(lanes // 32, 1),
            "batch_size": 256,
            "learning_rate": 1e-3,
        }
        if name in ("sac", "tqc"):  # From its usual 1, entropy would drown normalised rewards.
            settings["ent_coef"] = "auto_0.01"
        exploring = {"target_update_interval": 64 * lanes, "exploration_fraction": 0.2}
        return settings | (exploring if algorithm.actions == "one choice" else {})
    if name == "a2c":
        return {"normalize_advantage": True}
    rollout = int(given.get("n_steps", _ROLLOUT)) * lanes
    settings = {"n_steps": _ROLLOUT, "gae_lambda": 0.9, "learning_rate": 1e-3}
    settings["batch_size"] = rollout // 8 if rollout % 8 == 0 and rollout >= 512 else rollout
    return settings if name == "trpo" else settings | {"n_epochs": 4}


def _unmet(algorithm: Algorithm, composition: Composition) -> str | None:
    actions = list(composition.description["action_space"].values())
    if algorithm.actions == "amounts" and not all(map(is_float, actions)):
        return "a continuous action"
    single = len(actions) == 1 and math.prod(actions[0]["shape"]) == 1
    if algorithm.actions == "one choice" and (not single or is_float(actions[0])):
        return "an action that is one discrete choice"
    if algorithm.actions == "masked" and not has_masks(composition):
        return 'an action mask, which "mask": true gives where an action has that parameter'
    return None


def _described(action: Mapping[str, Any]) -> str:
    count = math.prod(action["shape"])
    kind = "continuous" if is_float(action) else f"of {choices_of(action)} choices"
    return f"'{action['name']}' ({f'{count} elements, ' if count > 1 else ''}{kind})"


def _is_positive(value: Any) -> bool:
    return isinstance(value, Real) and float(value) > 0
