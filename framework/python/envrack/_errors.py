"""Every error that envrack raises is an `Error`."""

import gymnasium


class Error(Exception):
    """The base of envrack's errors."""


class InputError(Error, ValueError):
    """An argument, the manifest or the data is at fault."""


class ActionError(InputError):
    """An action was refused before any lane moved."""


class ResetNeeded(InputError, gymnasium.error.ResetNeeded):
    """A lane was asked to go on with no episode under way."""


class Failure(Error, RuntimeError):
    """A component failed. If it is written in Python, its exception is the `__cause__`."""


class BusyError(Error, RuntimeError):
    """The environment was called while another call to it was running."""


class ClosedError(Error, RuntimeError):
    """The environment was used after `close`."""


# Tracebacks and pickles then give the public names.
for _error in (Error, InputError, ActionError, ResetNeeded, Failure, BusyError, ClosedError):
    _error.__module__ = "envrack"
