"""The one error that needs Gymnasium. It stands apart so that a helper starts without that."""

import gymnasium

from .._errors import InputError


class ResetNeeded(InputError, gymnasium.error.ResetNeeded):
    """A lane was asked to go on with no episode under way."""

    __module__ = "envrack"
