"""What a Python component's stages read and write."""

import math
from typing import Any

import numpy as np

from .. import _native
from .._common.values import DTYPES, Array, exact, to_json, whole_number
from .._errors import Failure
from ._signal import Signal

_CHANGING_STAGES = ("reset", "act", "advance", "step", "idle")
_NORMAL_DRAWS = 2**63  # Those of `uniform` lie below.


class Lanes:
    """The lanes of one call. `lanes[signal]` is an array with a row for each.

    The arrays are copies: what a stage writes in them takes effect when it returns, and one that it
    keeps stays as it was.
    """

    def __init__(self, call: _native.LanesCall, signals: list[Signal], stage: str) -> None:
        self._call = call
        self._signals = signals
        self._stage = stage
        self._arrays: dict[Signal, Array] = {}
        #: The first lane, the one after the last, the pass, and whether anyone keeps events.
        self.begin, self.end, self.pass_number, self.recording = call.facts()

    def __len__(self) -> int:
        return self.end - self.begin

    def __getitem__(self, signal: Signal) -> Array:
        if not isinstance(signal, Signal) or signal not in self._signals:
            raise Failure(f"index lanes with what this component's setup gave, not {signal!r}")
        if signal not in self._arrays:
            if "derived" not in signal.flags:
                values = self._call.read(signal._handle)
                values.flags.writeable = signal._writable and self._stage in _CHANGING_STAGES
            elif self._stage == "observe":
                self._call.facts()
                values = np.zeros((len(self), *signal.shape), DTYPES[signal.type])
            else:
                raise Failure(f"only `observe` may touch the observation {signal.name!r}")
            self._arrays[signal] = values
        return self._arrays[signal]

    def __setitem__(self, signal: Signal, values: Any) -> None:
        target = self[signal]
        if not target.flags.writeable:
            raise Failure(f"`{self._stage}` may not write the signal {signal.name!r}")
        target[...] = exact(np.asarray(values), signal.type, signal.name or "its output", Failure)

    @property
    def step(self) -> Array:
        """0 during a reset, and 1 during the first step."""
        return self._call.steps()

    @property
    def episode(self) -> Array:
        """It counts from 0, since the lane was last seeded."""
        return self._call.episodes()

    @property
    def objects(self) -> list[Any]:
        """What `open` gave for each lane."""
        return [slot.value for slot in self._call.objects()]

    def uniform(self, draw: int = 0) -> Array:
        """A number in [0, 1) for each lane, fixed by its seed, episode and step and by `draw`."""
        return self._call.uniform(_draw(draw))

    def normal(self, draw: int = 0) -> Array:
        """Standard normal. Each `draw` is independent of the others, and of `uniform`'s."""
        first = _NORMAL_DRAWS + 2 * _draw(draw)
        radius = np.sqrt(-2 * np.log(1 - self._call.uniform(first)))
        return np.asarray(radius * np.cos(math.tau * self._call.uniform(first + 1)))

    def emit(self, row: int, event: str, /, **fields: Any) -> None:
        """Sends a record of scalars, for the lane in that row, to whoever keeps events."""
        if self.recording:
            record = to_json(fields)
            self._call.emit(self.begin + int(row), event, record)

    def notice(self, message: str) -> None:
        """Tells the user of something that was assumed or dropped."""
        self._call.notice(str(message))

    def _write_back(self) -> None:
        for signal in self._signals if self._stage == "observe" else ():
            if "derived" in signal.flags:
                self[signal]
        for signal, values in self._arrays.items():
            if self._may_write(signal):
                _check_bounds(signal, values)
                self._call.write(signal._handle, values)

    def _may_write(self, signal: Signal) -> bool:
        if "derived" in signal.flags:
            return self._stage == "observe"
        return signal._writable and self._stage in _CHANGING_STAGES


def _draw(draw: int) -> int:
    return whole_number(draw, "draw", 0, 2**62 - 1)


def _check_bounds(signal: Signal, values: Array) -> None:
    """Native components index with integers, and trust their bounds."""
    if signal.type not in ("i64", "i32", "u8"):
        return
    if (outside := (values < signal.low) | (values > signal.high)).any():
        bounds = f"{signal.low:g} to {signal.high:g}"
        raise Failure(f"{signal.name} is {values[outside][0]}, outside its bounds of {bounds}")
