"""Records one lane's account while it plays: its signals each step, and the venue's events."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._batch import Batch
from ..._common.values import DTYPES, Array
from ..._evaluate.players import Actor

#: A fill, as the trading contract has it. `mid` is NaN where the venue gives none.
FILL = np.dtype(
    [(name, np.int64) for name in ("step", "time", "bar")]
    + [(name, float) for name in ("quantity", "price", "mid", "point_value", "fee")]
    + [("asset", np.int32), ("market", bool), ("roll", bool)]
)
#: A split's ratio, or the money paid for a dividend.
CORPORATE = np.dtype([("bar", np.int64), ("asset", np.int32), ("value", float)])

_EVENTS = ("fill", "charge", "split", "order")
_CELLS_A_DRAIN = 1 << 14


@dataclass(frozen=True, eq=False)
class Statement:
    #: By name, a row for the reset and one for each step.
    signals: dict[str, Array]
    fills: Array
    splits: Array
    dividends: Array
    #: Money paid, by cause.
    charges: dict[str, float]
    #: How many orders were rejected or trimmed, by reason.
    refusals: Counter[str]


class Recorder:
    """A `watch` for `play`. With `symbols`, it also keeps the events."""

    def __init__(self, names: list[str], most_steps: int, symbols: list[str] | None = None) -> None:
        self._names, self._most, self._rows = names, most_steps + 1, 0
        self._assets = {symbol: index for index, symbol in enumerate(symbols or ())}
        self._drain_every = max(_CELLS_A_DRAIN // max(len(self._assets), 1), 1)
        self._columns: list[tuple[str, Array]] = []
        self._fills = [np.empty(0, FILL)]
        self._splits: list[tuple[int, int, float]] = []
        self._dividends: list[tuple[int, int, float]] = []
        self._charges: dict[str, float] = defaultdict(float)
        self._refusals: Counter[str] = Counter()

    def __call__(self, batch: Batch, last: bool) -> None:
        if not self._rows:
            signals = batch.composition.signals
            self._columns = [
                (n, np.empty((self._most, 1, *signals[n]["shape"]), DTYPES[signals[n]["type"]]))
                for n in self._names
            ]
            batch.record_events(bool(self._assets))
        read, row = batch.rack.read, self._rows
        for name, column in self._columns:
            column[row] = read(name)
        self._rows += 1
        if last or row % self._drain_every == 0:
            self._drain(batch)

    def _drain(self, batch: Batch) -> None:
        """Takes in the events so far, which as text would soon fill the memory."""
        kept = [event for event in batch.rack.take_events() if event[3] in _EVENTS]
        fills = []
        for (_, _, step, name, _), fields in zip(
            kept, json.loads(f"[{','.join(event[4] for event in kept)}]"), strict=True
        ):
            if name == "fill":
                fields["step"] = step
                fills.append(fields)
            elif name == "split":
                self._splits.append(self._corporate(fields, "ratio"))
            elif name == "order":
                match fields:
                    case {"outcome": "rejected" | "trimmed", "reason": str(reason)}:
                        self._refusals[reason] += 1
            else:
                self._charges[fields["cause"]] += fields["amount"]
                if fields["cause"] == "dividend" and fields["symbol"] in self._assets:
                    self._dividends.append(self._corporate(fields, "amount"))
        self._fills.append(self._typed(fills))

    def statement(self) -> Statement:
        return Statement(
            {name: column[: self._rows, 0] for name, column in self._columns},
            np.concatenate(self._fills),
            np.array(self._splits, CORPORATE),
            np.array(self._dividends, CORPORATE),
            dict(self._charges),
            self._refusals,
        )

    def _corporate(self, fields: dict[str, Any], key: str) -> tuple[int, int, float]:
        return fields["bar"], self._assets[fields["symbol"]], fields[key]

    def _typed(self, events: list[dict[str, Any]]) -> Array:
        fills = np.empty(len(events), FILL)
        for name in ("step", "bar", "quantity", "price", "point_value", "fee"):
            fills[name] = [event[name] for event in events]
        fills["mid"] = [event.get("mid", np.nan) for event in events]
        fills["time"] = np.array([event["time"].rstrip("Z") for event in events], "M8[ns]")
        fills["asset"] = [self._assets[event["symbol"]] for event in events]
        for cause in ("market", "roll"):
            fills[cause] = [event["cause"] == cause for event in events]
        return fills


@dataclass(frozen=True, eq=False)
class RecordedActions:
    """A player of the actions that a Recorder kept, in their order."""

    actions: dict[str, Array]

    def actor(self, batch: Batch, streams: list[int]) -> Actor:
        steps = iter(range(1, 2**62))

        def act(observation: Any) -> Any:
            step = next(steps)
            return {name: values[step : step + 1] for name, values in self.actions.items()}

        return act
