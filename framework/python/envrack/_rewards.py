"""Names for reward terms."""

from importlib import import_module
from typing import Any


class Term(dict[str, Any]):
    """A manifest's entry. Further keywords are its other keys, such as `weight` and `inputs`."""

    def __init__(self, type: str, **keys: Any) -> None:
        super().__init__(type=type, **{k: v for k, v in keys.items() if v is not None})


class FormulaReward(Term):
    """An expression over any scalar signals."""

    def __init__(self, expression: str, **keys: Any) -> None:
        super().__init__("formula", expression=expression, **keys)


def __getattr__(name: str) -> Any:
    """Stored pickles look for every public reward here."""
    if not name.endswith("Reward"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("envrack"), name)
