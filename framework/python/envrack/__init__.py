"""Reinforcement-learning environments, composed from plugins by a JSON manifest."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._check import CheckResult as CheckResult
    from ._check import check as check
    from ._collect.collecting import collect as collect
    from ._domains.trading.gap.explaining import gap as gap
    from ._domains.trading.rewards import CustomReward as CustomReward
    from ._domains.trading.rewards import DifferentialSharpeReward as DifferentialSharpeReward
    from ._domains.trading.rewards import DrawdownPenaltyReward as DrawdownPenaltyReward
    from ._domains.trading.rewards import LogReturnReward as LogReturnReward
    from ._domains.trading.rewards import PnLReward as PnLReward
    from ._domains.trading.rewards import SharpeReward as SharpeReward
    from ._domains.trading.rewards import SortinoReward as SortinoReward
    from ._environments import Env as Env
    from ._environments import VectorEnv as VectorEnv
    from ._environments import make as make
    from ._environments import make_vec as make_vec
    from ._environments import register as register
    from ._errors import ActionError as ActionError
    from ._errors import BusyError as BusyError
    from ._errors import ClosedError as ClosedError
    from ._errors import Error as Error
    from ._errors import Failure as Failure
    from ._errors import InputError as InputError
    from ._errors import ResetNeeded as ResetNeeded
    from ._evaluate.judging import judge as judge
    from ._evaluate.table import evaluate as evaluate
    from ._folds import Fold as Fold
    from ._folds import walk_forward as walk_forward
    from ._history import History as History
    from ._native import __version__ as __version__
    from ._rewards import FormulaReward as FormulaReward
    from ._saved import TrainedPolicy as TrainedPolicy
    from ._saved import load_policy as load_policy
    from ._swaps import Revert as Revert
    from ._swaps import SwapReport as SwapReport
    from ._train import Study as Study
    from ._train import train as train
    from .components import Component as Component

# Names load on first use, so that the `envrack` command starts without NumPy and Gymnasium.
_NAMES = {
    "_check": "CheckResult check",
    "_collect.collecting": "collect",
    "_environments": "Env VectorEnv make make_vec register",
    "_evaluate.judging": "judge",
    "_evaluate.table": "evaluate",
    "_folds": "Fold walk_forward",
    "_history": "History",
    "_native": "__version__",
    "_saved": "TrainedPolicy load_policy",
    "_swaps": "Revert SwapReport",
    "_train": "Study train",
    "components": "Component",
    "_errors": "ActionError BusyError ClosedError Error Failure InputError ResetNeeded",
    "_rewards": "FormulaReward",
    "_domains.trading.gap.explaining": "gap",
    "_domains.trading.rewards": "CustomReward DifferentialSharpeReward DrawdownPenaltyReward "
    "LogReturnReward PnLReward SharpeReward SortinoReward",
}
_SUBMODULES = ("components", "rllib", "sb3", "torchrl")
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(name for name in _HOMES if not name.startswith("_"))

    def __getattr__(name: str) -> Any:
        if name in _SUBMODULES:
            return import_module(f"{__name__}.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*_HOMES, "components"]  # The rest need extras, and `help` would import them.
