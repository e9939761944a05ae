"""Components written in Python, which work on many lanes at once with NumPy."""

from collections.abc import Sequence
from typing import ClassVar

from ._lanes import Lanes
from ._setup import Setup
from ._signal import Signal
from ._table import Table

__all__ = ["Component", "Lanes", "Setup", "Signal", "Table"]


class Component:
    """Its place in the manifest decides its kind. Pass an instance where an entry would stand.

    `create` is called on a shallow copy each time the manifest is composed. After that the copy
    must not change: whatever changes belongs in signals. Define the stages that you need, each
    taking `(self, lanes)`: reset, validate, act, advance, step and observe. These are optional too:

    - `ready(self, setup)`, once every component has been created;
    - `grow(self, setup, timeout)` publishes a source's open table again if it has more rows, and
      may wait `timeout` seconds for one; `idle(self, lanes)` runs on the others meanwhile;
    - `open(self, lane)` gives an object for `lanes.objects`, and `close(self, object)` ends it;
    - `view(self, lanes, format)` gives bytes or text for one lane, in one of `formats`;
    - `parse(self, lanes, action, text)` gives the number that one lane's action text stands for.
    """

    #: It acts on the world outside: one lane, and never copied, restored or used after a fork.
    external: ClassVar[bool] = False
    formats: ClassVar[Sequence[str]] = ()

    def create(self, setup: Setup) -> None:
        """Declares signals, asks for inputs, and reads or publishes tables."""
        raise NotImplementedError(f"{type(self).__name__} needs a method create(self, setup)")
