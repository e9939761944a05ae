"""Rewards written in Python, and names for the built-in ones."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any


class CustomReward(ABC):
    """A reward for one lane. Each lane gets its own deep copy of the instance that you pass."""

    @abstractmethod
    def compute(self, prev_equity: float, curr_equity: float, info: Mapping[str, Any]) -> float:
        """`info` has every scalar signal, `initial_equity`, and `virtual_time` in seconds."""

    def reset(self) -> None:  # noqa: B027
        """Called before each episode, and when the reward is swapped in."""


class _Term(dict[str, Any]):
    """A manifest's entry. Further keywords are its other keys, such as `weight` and `inputs`."""

    def __init__(self, type: str, **keys: Any) -> None:
        super().__init__(type=type, **{k: v for k, v in keys.items() if v is not None})


class PnLReward(_Term):
    """The change in equity."""

    def __init__(self, **keys: Any) -> None:
        super().__init__("pnl", **keys)


class LogReturnReward(_Term):
    """The logarithm of equity over the equity a step ago."""

    def __init__(self, **keys: Any) -> None:
        super().__init__("log_return", **keys)


class SharpeReward(_Term):
    """The change in the Sharpe ratio of the last `window` returns."""

    def __init__(self, window: int | None = None, **keys: Any) -> None:
        super().__init__("sharpe", window=window, **keys)


class SortinoReward(_Term):
    """The change in the Sortino ratio of the last `window` returns."""

    def __init__(self, window: int | None = None, **keys: Any) -> None:
        super().__init__("sortino", window=window, **keys)


class DrawdownPenaltyReward(_Term):
    """The change in equity, less a charge for being below its peak."""

    def __init__(self, penalty_coeff: float | None = None, **keys: Any) -> None:
        super().__init__("drawdown_penalty", penalty_coeff=penalty_coeff, **keys)


class DifferentialSharpeReward(_Term):
    """Moody and Saffell's differential Sharpe ratio, which adapts at the rate `eta`."""

    def __init__(self, eta: float | None = None, **keys: Any) -> None:
        super().__init__("differential_sharpe", eta=eta, **keys)


class FormulaReward(_Term):
    """An expression over any scalar signals."""

    def __init__(self, expression: str, **keys: Any) -> None:
        super().__init__("formula", expression=expression, **keys)
