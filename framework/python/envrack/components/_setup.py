"""What a Python component may ask of the host while it is created."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import _native
from .._common.times import to_time
from .._common.values import TYPE_NUMBERS, require_known, text, to_json, type_name_of, whole_number
from .._domains import domain_modules
from .._errors import InputError
from ._signal import FLAGS, Signal, described
from ._table import Table

_READ, _PREVIOUS, _INITIAL, _EDIT = range(4)

# Bytes that users see are numbers, such as pixels. Any others are opaque state.
_SHOWN = frozenset(("action", "observed", "info", "result", "setting"))

Shape = int | Sequence[int]


def _shape(shape: Shape) -> tuple[int, ...]:
    return tuple(whole_number(n, "shape", 0, 2**32 - 1) for n in np.atleast_1d(shape).tolist())


def _names(names: Any, what: str) -> tuple[str, ...]:
    if isinstance(names, str):
        raise InputError(f"{what}: give a list of names, not {names!r}")
    return tuple(text(name, what) for name in names)


class Setup:
    """What `create` and `ready` receive. It works only during that call."""

    def __init__(self, host: _native.HostCall, signals: list[Signal]) -> None:
        self._host = host
        self._signals = signals

    def declare(
        self,
        name: str = "",
        dtype: Any = float,
        shape: Shape = (),
        *,
        flags: str | Iterable[str] = (),
        low: float = -math.inf,
        high: float = math.inf,
        categories: Sequence[str] = (),
        labels: Sequence[str] | Sequence[Sequence[str]] = (),
        description: str = "",
        edited_with: str = "",
        mask_of: str = "",
    ) -> Signal:
        """A signal that this component writes. `flags` are those of signal.h, as "info result".

        `labels` has a list of names for each axis, or is that list if there is one axis.
        Whoever edits the signal that `edited_with` names must edit this one too. `mask_of` makes
        it the mask of that action.
        """
        categories, axes = _names(categories, "categories"), _shape(shape)
        one_axis = len(axes) == 1 and all(isinstance(label, str) for label in labels)
        roles = frozenset(flags.split() if isinstance(flags, str) else flags)
        require_known(sorted(roles), FLAGS, "flag")
        kind = type_name_of(np.int64 if categories and dtype is float else dtype)
        if kind == "bytes" and roles & _SHOWN:
            kind = "u8"
        if categories:
            low, high = 0, len(categories) - 1
        handle = self._host.declare(
            name,
            description,
            TYPE_NUMBERS[kind],
            axes,
            sum(1 << FLAGS.index(role) for role in roles),
            float(low),
            float(high),
            categories,
            tuple(_names(axis, "labels") for axis in ([labels] if one_axis else labels)),
            edited_with,
            mask_of,
        )
        writable = not roles & {"action", "setting"}
        return self._keep(Signal(name, kind, axes, roles, low, high, handle, writable))

    def state(self, name: str, dtype: Any = float, shape: Shape = ()) -> Signal:
        """Private state, which is zero when `reset` runs."""
        return self.declare(name, dtype, shape, flags="private")

    def observation(
        self, name: str = "", dtype: Any = np.float32, shape: Shape = (), **details: Any
    ) -> Signal:
        """Part of the observation, which `observe` fills."""
        return self.declare(name, dtype, shape, flags="observed derived", **details)

    def action_mask(self, action: str) -> Signal:
        """The mask of an integer action that has been declared, which `observe` fills.

        It has the action's shape, and then a flag for each value from the lowest to the highest.
        """
        parts = self._host.find_signal(text(action, "action"))
        found = described(parts) if parts else None
        if found is None or "action" not in found.flags or found.type in ("f32", "f64"):
            raise InputError(
                f"a mask needs an action of whole numbers, and there is none named {action!r} "
                "so far"
            )
        choices = math.floor(found.high) - math.ceil(found.low) + 1
        shape = (*found.shape, choices)
        return self.declare(f"{action}_mask", bool, shape, flags="derived", mask_of=found.name)

    def reward(self) -> Signal:
        """A reward's value, which its `step` writes."""
        return self.declare()

    def input(self, name: str, dtype: Any = None, shape: Shape | None = None) -> Signal:
        """Another component's signal. One that is declared later needs its type and shape, unless
        it is a float64 scalar."""
        return self._use(name, dtype, shape, _READ)

    def previous(self, name: str, dtype: Any = None, shape: Shape | None = None) -> Signal:
        """An input as it stood before this step."""
        return self._use(name, dtype, shape, _PREVIOUS)

    def initial(self, name: str, dtype: Any = None, shape: Shape | None = None) -> Signal:
        """An input as it stood after the reset."""
        return self._use(name, dtype, shape, _INITIAL)

    def edit(self, name: str, dtype: Any = None, shape: Shape | None = None) -> Signal:
        """Another's signal, to read and write. For exchanges, and for a policy's actions."""
        return self._use(name, dtype, shape, _EDIT)

    def signals(self) -> dict[str, Signal]:
        """Descriptions of the public signals declared so far."""
        found: dict[str, Signal] = {}
        while parts := self._host.signal_at(len(found)):
            found[parts[0]] = described(parts)
        return found

    def observations(self) -> dict[str, Signal]:
        """For a policy: an input for each observation, in the order of a flat row."""
        return {name: self.input(name) for name in self.constant("policy.observations") or ()}

    def actions(self) -> dict[str, Signal]:
        """For a policy: each part of the action, which its `act` writes."""
        return {n: self.edit(n) for n, signal in self.signals().items() if "action" in signal.flags}

    def table(self, name: str) -> Table:
        """A copy of every row, those in the future too. See `Table.newest`."""
        return Table._found(name, self._host.find_table(name), self._host.table_names())

    def publish(self, table: Table, name: str = "") -> None:
        """A source leaves the name out. With no `known_at`, a row is known when its period ends."""
        if not isinstance(table, Table):
            raise InputError(f"publish takes a Table(columns, stamps), not {type(table).__name__}")
        self._host.publish_table(name, table._parts())

    def constant(self, name: str) -> Any:
        """None if there is none so far."""
        return json.loads(self._host.find_constant(name) or "null")

    def publish_constant(self, name: str, value: Any) -> None:
        """A JSON value that holds for every lane."""
        self._host.publish_constant(name, to_json(value))

    def path(self, path: str) -> Path:
        """Relative to the manifest."""
        return Path(self._host.resolve_path(str(path)))

    def warm_at(self, time: Any) -> None:
        """States the first time at which this component has the history that it needs."""
        self._host.warm_at(to_time(time, "warm_at"))

    def warm_time(self) -> int:
        """In `ready`, the latest time that any component has stated."""
        return self._host.warm_time()

    def allow_passes(self, passes: int) -> None:
        """The most passes that a step may take, for a component with a "pending" flag."""
        self._host.allow_passes(passes)

    def notice(self, message: str) -> None:
        """Tells the user of something that was assumed or dropped."""
        self._host.notice(str(message))

    def _use(self, name: str, dtype: Any, shape: Shape | None, access: int) -> Signal:
        parts = self._host.find_signal(name)
        found = described(parts) if parts else Signal(name, "f64", (), frozenset())
        kind = found.type if dtype is None else type_name_of(dtype)
        if (kind, found.type) == ("bytes", "u8"):
            kind = "u8"
        axes = found.shape if shape is None else _shape(shape)
        handle = self._host.use(name, TYPE_NUMBERS[kind], axes, access)
        used = replace(found, name=name, type=kind, shape=axes, flags=frozenset())
        return self._keep(replace(used, _handle=handle, _writable=access == _EDIT))

    def _finish(self) -> None:
        for contract in domain_modules("contract"):
            contract.bound(self)

    def _keep(self, signal: Signal) -> Signal:
        self._signals.append(signal)
        return signal
