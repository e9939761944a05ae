"""Prices that nothing predicts."""

import numpy as np
import pandas as pd


def walk(rows, seed=0):
    """Hourly closes, stamped with each bar's start."""
    hours = pd.date_range("2024-01-01", periods=rows, freq="h", tz="UTC", name="timestamp")
    return pd.Series(
        100 * np.exp(np.random.default_rng(seed).normal(0, 0.01, rows).cumsum()), hours
    )


def bars_of(close):
    return pd.DataFrame(dict.fromkeys(("open", "high", "low", "close"), close)).assign(volume=1000)
