"""What happened in an environment, as DataFrames."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
import pandas as pd

from ._batch import Info, Step
from ._common.values import require_known
from ._composition import Composition
from ._environments import Env
from ._errors import InputError

_LEADING = ("step", "reward", "terminated", "truncated")
_FILL = ("episode", "step", "time", "bar", "symbol", "quantity", "price", "point_value", "fee")


class History(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Records each reset and step of an env from `make`. Its episodes count from 0.

    `signals` defaults to every public scalar, and the arrays that go in `info`.
    """

    def __init__(
        self, env: gymnasium.Env[Any, Any], *, signals: Sequence[str] | None = None
    ) -> None:
        if not isinstance(env, gymnasium.Env) or not isinstance(env.unwrapped, Env):
            raise InputError(f"History records an env from envrack.make, not {type(env).__name__}")
        if not isinstance(signals, list | tuple | None):
            raise InputError(f"signals: give a list of names, not {signals!r}")
        gymnasium.utils.RecordConstructorArgs.__init__(self, signals=signals)
        super().__init__(env)
        self._batch = env.unwrapped._batch
        require_known(signals or (), self._batch.composition.signals, "signal", "signals")
        self._wanted = signals
        self._followed: object = None  # The signals of a composition, which it must not keep alive.
        self._names: list[str] = []
        self._times: set[str] = set()
        self._rows: list[dict[str, Any]] = []
        self._events: list[dict[str, Any]] = []
        self._episode = -1
        self._batch.record_events()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        result = self.env.reset(seed=seed, options=options)
        self._record()
        return result

    def step(self, action: Any) -> Step:
        result = self.env.step(action)
        self._record()
        # A wrapper below, such as Gymnasium's TimeLimit, may end what the env would go on with.
        self._rows[-1].update(terminated=bool(result[2]), truncated=bool(result[3]))
        return result

    def frame(self) -> pd.DataFrame:
        """A row for each reset and step, with the columns of a trace."""
        columns = dict.fromkeys(("lane", "episode", *_LEADING))
        for row in self._rows:
            columns.update(dict.fromkeys(row))
        table: dict[str, Any] = {name: [row.get(name) for row in self._rows] for name in columns}
        for name in self._times & table.keys():
            table[name] = pd.to_datetime(pd.array(table[name], dtype="Int64"), unit="ns", utc=True)
        return pd.DataFrame(table)

    def fills(self) -> pd.DataFrame:
        """A row for each fill. `quantity` is negative for a sale."""
        fills = [event for event in self._events if event["event"] == "fill"]
        return _with_times(pd.DataFrame(fills, columns=[*_FILL, "cause"]))

    def events(self) -> pd.DataFrame:
        """Every event, of any kind."""
        empty = pd.DataFrame(columns=["episode", "step", "event"])
        return _with_times(pd.DataFrame(self._events)) if self._events else empty

    def clear(self) -> None:
        """Forgets what has been recorded, and goes on counting episodes."""
        self._rows, self._events = [], []

    def _record(self) -> None:
        if self._followed is not self._batch.composition.signals:
            self._follow(self._batch.composition)
        # It may be wrapped in the middle of an episode, and a wrapper below may reset in `step`.
        if self._episode < 0 or self._batch.rack.read("step") == 0:
            self._episode += 1
        row = {"lane": 0, "episode": self._episode}
        for name in self._names:
            value = self._batch.rack.read(name)
            if isinstance(value, np.ndarray):
                row.update((f"{name}[{i}]", cell) for i, cell in enumerate(value.ravel().tolist()))
            else:
                row[name] = value
        self._rows.append(row)
        for event in self._batch.take_events():
            del event["lane"]
            self._events.append(event | {"episode": self._episode})

    def _follow(self, composition: Composition) -> None:
        signals = composition.signals
        usual = [
            name for name, one in signals.items() if not one["shape"] or "info" in one["flags"]
        ]
        wanted = usual if self._wanted is None else self._wanted
        names = dict.fromkeys((*_LEADING, *composition.description["action_space"], *wanted))
        self._names = [name for name in names if name in signals and name != "episode"]
        for name in self._names:
            if signals[name]["type"] == "time":
                count = int(np.prod(signals[name]["shape"]))
                self._times.update([name], (f"{name}[{i}]" for i in range(count)))
        self._followed = signals


def _with_times(events: pd.DataFrame) -> pd.DataFrame:
    if "time" in events and all(isinstance(time, str) for time in events["time"].dropna()):
        times = pd.to_datetime(events["time"], utc=True, format="ISO8601", errors="coerce")
        if times.count() == events["time"].count():
            events["time"] = times.dt.as_unit("ns")
    return events
