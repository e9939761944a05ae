"""Markets that nothing predicts, and rules that try to."""

import numpy as np
import pandas as pd


def fair_returns(seed, rows, kind="plain"):
    """Of about 1% a bar. "clustered" is a GARCH with fat tails, and "crashing" is skewed."""
    random = np.random.default_rng(seed)
    shocks = random.standard_normal(rows)
    if kind == "clustered":
        shocks, variance = random.standard_t(5, rows) / np.sqrt(5 / 3), 1.0
        for row in range(rows):
            shocks[row] *= variance**0.5
            variance = 0.02 + 0.12 * shocks[row] ** 2 + 0.86 * variance
    if kind == "crashing":
        shocks = 0.3 * shocks + 8 * (0.01 - (random.random(rows) < 0.01))
    return (0.01 * shocks + (0.002 if kind == "rising" else 0)).clip(-0.9, 0.9)


def bars_of(returns, freq="D", **columns):
    """Each bar opens at the last close."""
    closes = 100 * np.cumprod(1 + returns)
    opens = np.r_[100, closes[:-1]]
    prices = {"open": opens, "close": closes}
    prices |= {"high": np.maximum(opens, closes), "low": np.minimum(opens, closes)}
    times = pd.date_range("2020-01-01", periods=len(returns), freq=freq, tz="UTC")
    return pd.DataFrame(prices | {"volume": 1e9} | columns, times)


def rules(returns):
    """By name, the side that each takes after each bar, from that bar and those before it."""
    level = np.cumsum(returns)
    trend = {n: np.sign(level - np.r_[np.zeros(n), level[:-n]]) for n in (1, 20, 200)}
    return {
        **{f"follow {n}": sides for n, sides in trend.items()},
        **{f"fade {n}": -sides for n, sides in trend.items()},
        "buy below the start": 1.0 * (level < 0),
        "buy after big moves": 1.0 * (np.abs(returns) > 0.015),
    }


class Script:
    """A policy that plays these actions in turn."""

    def __init__(self, actions):
        self.actions = np.asarray(actions)

    def reset(self):
        self.left = iter(self.actions[:, None])

    def __call__(self, observation):
        return next(self.left)
