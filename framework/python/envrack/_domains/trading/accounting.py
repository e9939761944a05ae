"""Where an account's money went, from its statement."""

import math

import numpy as np

from ..._common.values import Array
from .measures import over_equity, returns_of
from .result import Costs
from .statement import Statement

_INTEREST = ("interest", "short_interest", "cash_interest", "swap")


def costs_of(statement: Statement) -> Costs:
    fills, equity, charges = statement.fills, statement.signals["equity"], dict(statement.charges)
    slips = fills["quantity"] * (fills["price"] - fills["mid"]) * fills["point_value"]
    spread = None if len(fills) and np.isnan(slips).all() else float(np.nansum(slips))
    fees, charged = float(fills["fee"].sum()), math.fsum(charges.values())
    total = fees + (spread or 0.0) + charged
    return Costs(
        gross=float(equity[-1] - equity[0]) + total,
        fees=fees,
        spread=spread,
        funding=charges.pop("funding", 0.0),
        interest=math.fsum(charges.pop(cause, 0.0) for cause in _INTEREST),
        dividends=charges.pop("dividend", 0.0),
        other=math.fsum(charges.values()),
        total=total,
    )


def turnover_of(statement: Statement) -> float:
    """Each fill counts against the equity before its step."""
    before = statement.signals["equity"][statement.fills["step"] - 1]
    return float(over_equity(_values(statement.fills), before).sum())


def fee_of(statement: Statement) -> float | None:
    traded = float(_values(statement.fills).sum())
    return float(statement.fills["fee"].sum()) / traded if traded else None


def break_even_fee(statement: Statement) -> float | None:
    """A fee of f takes f x turnover off the logarithm of the growth, to first order."""
    if not (turnover := turnover_of(statement)):
        return None
    fills, equity = statement.fills, statement.signals["equity"]
    fees = np.bincount(fills["step"] - 1, fills["fee"], len(equity) - 1)
    growths = 1 + returns_of(equity) + over_equity(fees, equity[:-1])
    growth = float(np.log(growths).sum()) if growths.min() > 0 else 0.0
    return growth / turnover if growth > 0 else None


def orders_of(statement: Statement, outcome: str) -> int:
    """How many were "rejected" or "trimmed"."""
    return int(np.sum(statement.signals.get(f"{outcome}_orders", 0)))


def _values(fills: Array) -> Array:
    return np.asarray(np.abs(fills["quantity"] * fills["price"]) * fills["point_value"])
