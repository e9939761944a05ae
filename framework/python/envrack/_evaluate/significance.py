"""When a p-value passes, and how it is written."""

import math

#: The chance of luck below which a result counts as real.
SIGNIFICANCE_LEVEL = 0.05


def chance(p_value: float) -> str:
    """It never rounds to the other side of SIGNIFICANCE_LEVEL."""
    if p_value < 0.001:
        return "p < 0.001"
    return f"p = {math.floor(p_value * 1000) / 1000:.3f}"


def chance_among(p_value: float, adjusted: float, trials: int) -> str:
    among = f", and {chance(adjusted)} for the best of {trials:,} trials" if trials > 1 else ""
    return chance(p_value) + among
