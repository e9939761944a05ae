"""Every error that envrack raises is an `Error`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._gym.reset_needed import ResetNeeded as ResetNeeded


class Error(Exception):
    """The base of envrack's errors."""


class InputError(Error, ValueError):
    """An argument, the manifest or the data is at fault."""


class ActionError(InputError):
    """An action was refused before any lane moved."""


class Failure(Error, RuntimeError):
    """A component failed. If it is written in Python, its exception is the `__cause__`."""


class BusyError(Error, RuntimeError):
    """The environment was called while another call to it was running."""


class ClosedError(Error, RuntimeError):
    """The environment was used after `close`."""


# Tracebacks and pickles then give the public names.
for _error in (Error, InputError, ActionError, Failure, BusyError, ClosedError):
    _error.__module__ = "envrack"

if not TYPE_CHECKING:

    def __getattr__(name: str) -> type[Error]:
        if name != "ResetNeeded":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module("._gym.reset_needed", __package__).ResetNeeded
