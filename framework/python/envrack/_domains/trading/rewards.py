"""Rewards on equity: those written in Python, and names for the built-in ones."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from ..._rewards import Term


class CustomReward(ABC):
    """A reward for one lane. Each lane gets its own deep copy of the instance that you pass."""

    @abstractmethod
    def compute(self, prev_equity: float, curr_equity: float, info: Mapping[str, Any]) -> float:
        """`info` has every scalar signal, `initial_equity`, and `virtual_time` in seconds."""

    def reset(self) -> None:  # noqa: B027
        """Called before each episode, and when the reward is swapped in."""


class PnLReward(Term):
    """The change in equity."""

    def __init__(self, **keys: Any) -> None:
        super().__init__("pnl", **keys)


class LogReturnReward(Term):
    """The logarithm of equity over the equity a step ago."""

    def __init__(self, **keys: Any) -> None:
        super().__init__("log_return", **keys)


class SharpeReward(Term):
    """The change in the Sharpe ratio of the last `window` returns."""

    def __init__(self, window: int | None = None, **keys: Any) -> None:
        super().__init__("sharpe", window=window, **keys)


class SortinoReward(Term):
    """The change in the Sortino ratio of the last `window` returns."""

    def __init__(self, window: int | None = None, **keys: Any) -> None:
        super().__init__("sortino", window=window, **keys)


class DrawdownPenaltyReward(Term):
    """The change in equity, less a charge for being below its peak."""

    def __init__(self, penalty_coeff: float | None = None, **keys: Any) -> None:
        super().__init__("drawdown_penalty", penalty_coeff=penalty_coeff, **keys)


class DifferentialSharpeReward(Term):
    """Moody and Saffell's differential Sharpe ratio, which adapts at the rate `eta`."""

    def __init__(self, eta: float | None = None, **keys: Any) -> None:
        super().__init__("differential_sharpe", eta=eta, **keys)
