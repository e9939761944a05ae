"""The env `relative_alpha`: picking the stock that will beat its sector."""

from .. import Description


def claims(description: Description) -> bool:
    return bool(description["manifest"]["env"]["type"] == "relative_alpha")
