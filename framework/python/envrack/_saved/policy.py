"""A trained policy, for Python."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._common.log import log
from .._common.values import Array
from .._errors import InputError
from . import folder as folders
from . import meaning
from .network import MASK, OBSERVATION, STATE, Interface, Network
from .saving import batch_of


def load_policy(folder: str | os.PathLike[str]) -> "TrainedPolicy":
    """Opens a policy's folder, or the chosen run of a study's. It needs no PyTorch."""
    if not isinstance(folder, str | os.PathLike):
        raise InputError(f"folder: give a path, not {type(folder).__name__}")
    return TrainedPolicy(folders.read(Path(os.path.expanduser(folder)).absolute()))


class TrainedPolicy:
    """It holds all that it needs, so it pickles, and later changes to its folder leave it alone."""

    def __init__(self, contents: folders.Contents) -> None:
        self._contents, record = contents, contents.record
        self.folder = contents.folder
        #: The algorithm, the seed, the steps and the ranges.
        self.training: dict[str, Any] = record["training"]
        #: The hashes of the data and the plugins that it was trained with.
        self.fingerprints: dict[str, Any] = record["fingerprints"]
        self._interface = Interface(**record["interface"])
        self._signals = record["outline"]["signals"]
        self._network = Network(
            contents.network, self._interface, str(self.folder / folders.NETWORK)
        )

    def check(self, env: Any, *, accept: Sequence[str] = ()) -> list[str]:
        """Raises an InputError if the observations or actions of `env` mean something else than
        in training. Returns a notice for each difference that is doubtful, or lies in `accept`."""
        return self._check(batch_of(env).composition.outline(), accept)

    def player(self, env: Any, *, accept: Sequence[str] = ()) -> Callable[[Any], Any]:
        """A function from an observation of `env` to its action, to be called once a step.

        It takes masks from `env`, keeps each lane's memory, and checks again after a swap.
        """
        return _Player(self, batch_of(env), accept)

    def __call__(self, observation: Any) -> Any:
        """The action for one observation or a batch of them. It can check only their shapes."""
        if self._interface.state or self._interface.masked:
            raise InputError("this policy needs masks or a memory; use policy.player(env)")
        inputs, single = self._inputs(observation, self._interface.observations)
        return self._action(self._network.run(inputs), single)

    def __reduce__(self) -> tuple[Any, ...]:
        return TrainedPolicy, (self._contents,)

    def __repr__(self) -> str:
        return f"envrack.load_policy({str(self.folder)!r})"

    def _check(self, outline: Mapping[str, Any], accept: Sequence[str]) -> list[str]:
        trained = self._contents.record["outline"]
        accept = [accept] if isinstance(accept, str) else accept
        return meaning.check(trained, outline, self._interface, self.folder, accept)

    def _inputs(
        self, observation: Any, order: Mapping[str, Any] | list[str]
    ) -> tuple[dict[str, Array], bool]:
        """With an axis of lanes; and whether that had to be added."""
        signals = order if isinstance(order, Mapping) else {n: self._signals[n] for n in order}
        shapes = {name: tuple(signal["shape"] or [1]) for name, signal in signals.items()}
        if not isinstance(observation, Mapping):
            flat, edges = np.asarray(observation), np.cumsum([*map(math.prod, shapes.values())])
            if flat.shape[-1:] != (edges[-1],):
                raise InputError(f"observation: give a dict, or {edges[-1]} numbers a lane")
            parts = zip(shapes.items(), np.split(flat, edges[:-1], axis=-1), strict=True)
            observation = {n: part.reshape(*flat.shape[:-1], *shape) for (n, shape), part in parts}
        inputs, leads = {}, set()
        for name in self._interface.observations:
            values, shape = np.asarray(observation.get(name)), shapes[name]
            leads.add(values.shape[: -len(shape)])
            if (
                values.shape[-len(shape) :] != shape
                or len(leads) > 1
                or values.ndim > len(shape) + 1
            ):
                raise InputError(f"observation: '{name}' must have the shape {shape} in each lane")
            inputs[OBSERVATION + name] = values.reshape(-1, *shape)
        return inputs, leads == {()}

    def _action(self, outputs: list[Array], single: bool) -> Any:
        """In the form of the action space."""
        parts = {
            name: part[:, None] if part.ndim == 1 and part.dtype.kind == "f" else part
            for name, part in zip(self._interface.actions, outputs, strict=False)
        }
        parts = {name: part[0] if single else part for name, part in parts.items()}
        return parts if len(parts) > 1 else next(iter(parts.values()))


class _Player:
    def __init__(self, policy: TrainedPolicy, batch: Any, accept: Sequence[str]) -> None:
        self._policy, self._batch, self._accept = policy, batch, accept
        self._checked: Any = None
        self._notices: list[str] = []
        self._state = np.zeros((batch.lanes, policy._interface.state), np.float32)
        self._follow_swaps()

    def __call__(self, observation: Any) -> Any:
        self._follow_swaps()
        policy, batch = self._policy, self._batch
        inputs, single = policy._inputs(observation, self._checked["observation_space"])
        if policy._interface.masked:
            for name, allowed in batch.action_masks().items():
                inputs[MASK + name] = allowed.reshape(batch.lanes, -1)
        if policy._interface.state:
            self._state[np.reshape(batch.rack.read("step"), -1) == 0] = 0
            inputs[STATE] = self._state
        outputs = policy._network.run(inputs)
        if policy._interface.state:
            self._state = outputs.pop()
        return policy._action(outputs, single)

    def _follow_swaps(self) -> None:
        composition = self._batch.composition
        if composition.description is self._checked:
            return
        notices = self._policy._check(composition.outline(), self._accept)
        for notice in notices:
            if notice not in self._notices:
                log.warning("%s", notice)
        self._checked, self._notices = composition.description, notices
