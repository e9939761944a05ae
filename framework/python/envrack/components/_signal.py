"""A signal, as a Python component knows it."""

import math
from dataclasses import dataclass, field
from typing import Any

from .._common.values import TYPE_NAMES

# In the order of their bits in signal.h.
FLAGS = [
    *("action", "observed", "info", "result", "private", "zeroed", "setting", "kept", "derived"),
    *("finite", "terminates", "truncates", "pending", "level_free", "tells_date"),
]


@dataclass(eq=False)
class Signal:
    """What `Setup` gives, and `Lanes` is indexed with."""

    name: str
    type: str
    shape: tuple[int, ...]
    flags: frozenset[str]
    low: float = -math.inf
    high: float = math.inf
    _handle: int = field(default=-1, repr=False)
    _writable: bool = field(default=False, repr=False)
    #: Of another component's signal: its values' names, those along each axis, and the action
    #: that it masks.
    categories: tuple[str, ...] = field(default=(), repr=False)
    labels: tuple[tuple[str, ...], ...] = field(default=(), repr=False)
    mask_of: str = field(default="", repr=False)


def described(parts: Any) -> Signal:
    name, number, shape, bits, low, high, categories, labels, mask_of = parts
    flags = frozenset(flag for bit, flag in enumerate(FLAGS) if bits >> bit & 1)
    signal = Signal(name, TYPE_NAMES[number], shape, flags, low, high, mask_of=mask_of)
    signal.categories, signal.labels = tuple(categories), tuple(map(tuple, labels))
    return signal
