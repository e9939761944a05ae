"""Whatever can choose the actions of an evaluation, behind one interface."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np
from gymnasium import Space, spaces

from .._batch import Batch
from .._errors import ActionError, InputError
from .._gym.spaces import action_space, batched, choices_of
from .._saved import TrainedPolicy
from .._trainers import ZeroBased

#: From a batch of observations to a batch of actions.
Actor = Callable[[Any], Any]

_BLOCK = 128


class Player(Protocol):
    def actor(self, batch: Batch, streams: list[int]) -> Actor:
        """For one episode in each lane, which is about to be reset with these seeds."""


class Plugin:
    """The manifest's own policy."""

    def actor(self, batch: Batch, streams: list[int]) -> Actor:
        return lambda _: batch.rack.policy_actions()


@dataclass(frozen=True)
class Constant:
    """As `constant:ACTION` has it: a number or a label for all elements, or one for each."""

    words: str

    def actor(self, batch: Batch, streams: list[int]) -> Actor:
        signals = batch.composition.description["action_space"]
        sizes = [math.prod(signal["shape"]) for signal in signals.values()]
        cells = [cell.strip(" []") for cell in self.words.split(",")]
        if len(cells) not in (1, sum(sizes)):
            raise InputError(
                f"policy: an action has {sum(sizes)} values, and constant:{self.words} gives "
                f"{len(cells)}; give one for all, or one each"
            )
        parts = np.split(np.resize(cells, sum(sizes)), np.cumsum(sizes)[:-1])
        words = {
            name: np.broadcast_to(part.reshape(signal["shape"]), (batch.lanes, *signal["shape"]))
            for (name, signal), part in zip(signals.items(), parts, strict=True)
        }
        # A label that a component reads may stand for another action in each state.
        labels = {label for signal in signals.values() for label in signal.get("categories", ())}
        if not all(cell in labels or _is_number(cell) for cell in cells):
            return lambda _: words
        try:
            fixed = batch.exact_actions(words)
        except ActionError as error:
            raise ActionError(f"policy: constant:{self.words}: {error}") from error
        return lambda _: fixed


def _is_number(cell: str) -> bool:
    try:
        return math.isfinite(float(cell))
    except ValueError:
        return False


class Random:
    """Draws evenly among what the masks allow. A lane's actions depend on its seed alone."""

    def actor(self, batch: Batch, streams: list[int]) -> Actor:
        if batch.masks is None:
            return _Sampler(batch.action_space, streams)
        actions = batch.composition.description["action_space"]
        unmasked = _Sampler(action_space(list(actions.values()), False), streams)
        generators = [np.random.default_rng([stream, 1]) for stream in streams]

        def draw(observation: Any) -> Any:
            drawn = unmasked(observation)
            parts = drawn if isinstance(drawn, dict) else dict.fromkeys(actions, drawn)
            for name, allowed in batch.action_masks().items():
                action = actions[name]
                scores = np.stack([lane.random(allowed.shape[1]) for lane in generators])
                by_element = (scores + allowed).reshape(-1, *action["shape"], choices_of(action))
                parts[name] = by_element.argmax(-1) + math.ceil(action["low"])
            return parts

        return draw


class _Sampler:
    def __init__(self, space: Space[Any], streams: list[int]) -> None:
        self._spaces = [batched(space, _BLOCK) for _ in streams]
        for block, stream in zip(self._spaces, streams, strict=True):
            block.seed(stream)
        self._calls = 0

    def __call__(self, observation: Any) -> Any:
        row = self._calls % _BLOCK
        self._calls += 1
        if row == 0:
            lanes = [block.sample() for block in self._spaces]
            self._drawn: Any = (
                {name: np.stack([lane[name] for lane in lanes], 1) for name in lanes[0]}
                if isinstance(lanes[0], dict)
                else np.stack(lanes, 1)
            )
        if isinstance(self._drawn, dict):
            return {name: part[row] for name, part in self._drawn.items()}
        return self._drawn[row]


@dataclass(frozen=True)
class Given:
    """A function, a Stable-Baselines3 model, or what `load_policy` gave."""

    policy: Any

    def __post_init__(self) -> None:
        if not _is_model(self.policy) and (
            inspect.isclass(self.policy) or not callable(self.policy)
        ):
            raise InputError(
                "policy: give a Stable-Baselines3 model, or a function from a batch of "
                "observations to a batch of actions"
            )

    def wants_flat(self, flatten: bool | None) -> bool:
        """By default, a model sees what it was trained on."""
        trained_flat = isinstance(getattr(self.policy, "observation_space", None), spaces.Box)
        return trained_flat if flatten is None else flatten

    def actor(self, batch: Batch, streams: list[int]) -> Actor:
        policy = self.policy
        if isinstance(policy, TrainedPolicy):
            return policy.player(SimpleNamespace(_batch=batch))
        if not _is_model(policy):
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


def _is_model(policy: Any) -> bool:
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
