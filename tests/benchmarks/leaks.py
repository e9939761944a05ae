"""The search for leaks: false alarms on random walks, the weakest leak that it finds, and its cost.

It uses the notices of composing, which come from the same statistic as `envrack check`.
"""

import argparse
import logging
import time

import envrack
import numpy as np
import pandas as pd
from support.cli import trading
from support.leaks import bars_of, walk

WINDOW = {"type": "window", "table": "mine", "length": 1}


def findings(close, columns):
    """How many columns warn, and how many fail. Each is shown at the end of its bar."""
    data = {"bars": bars_of(close), "mine": pd.DataFrame(columns).shift(freq="1h")}
    notices = envrack.make(trading(features={"mine": WINDOW}), data=data).describe()["notices"]
    return [sum(words in text for text in notices) for words in ("may know the", "knows the")]


def honest_columns(close, random):
    change = close.pct_change()
    columns = {"close": close, "change": change, "rose": (change > 0) * 1.0}
    columns["other_walk"] = pd.Series(random.normal(size=len(close)).cumsum(), close.index)
    columns["rare"] = pd.Series(random.random(len(close)) < 0.05, close.index) * 1.0
    columns["hour"] = pd.Series(close.index.hour * 1.0, close.index)
    for length in (3, 10):
        mean = close.rolling(length).mean()
        columns[f"distance_{length}"] = close / mean - 1
        columns[f"above_{length}"] = (close > mean) * 1.0
        columns[f"highest_{length}"] = close.rolling(length).max()
    return columns


def false_alarms(rows, seeds):
    counts = np.zeros(2, int)
    for seed in range(seeds):
        close = walk(rows, seed)
        if seed % 2:
            close = close.round()  # A tick as large as a bar's move gives many ties.
        counts += findings(close, honest_columns(close, np.random.default_rng([1, seed])))
    return counts


def weakest(rows, seeds=5):
    """The least correlation with the next return at which most seeds warn, and then fail."""

    def caught(correlation, certain):
        hits = 0
        for seed in range(seeds):
            close = walk(rows, seed)
            ahead = close.pct_change().shift(-1)
            noise = np.random.default_rng([1, seed]).normal(0, 0.01, rows)
            leak = correlation * ahead + (1 - correlation**2) ** 0.5 * noise
            hits += any(findings(close, {"leak": leak})[certain:])
        return 2 * hits > seeds

    def least(certain):
        low, high = 0.0, 1.0
        for _ in range(6):
            middle = (low + high) / 2
            low, high = (low, middle) if caught(middle, certain) else (middle, high)
        return high

    return least(0), least(1)


def cost(symbols, rows):
    """CPU seconds to compose a window of four columns: with the search, and marked as intended."""
    bars = {"type": "synthetic", "rows": rows, "symbols": symbols}
    manifest = trading(
        data={"bars": bars, "mine": bars | {"seed": 1}},
        action={"type": "weights"},
        features={"mine": WINDOW | {"columns": ["open", "high", "low", "close"]}},
    )

    def seconds(marks):
        start = time.process_time()
        envrack.make(manifest | {"intended_leaks": marks}).close()
        return time.process_time() - start

    return np.min([(seconds([]), seconds(["mine"])) for _ in range(3)], axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    seeds = parser.parse_args().seeds
    logging.getLogger("envrack").setLevel(logging.ERROR)
    print(f"bars   honest, of {seeds} walks: warn, fail   weakest leak that: warns, fails")
    for rows in (30, 60, 250, 1000, 5000):
        warned, failed = false_alarms(rows, seeds)
        warns, fails = weakest(rows)
        print(f"{rows:<6} {warned:>26} {failed:>5} {warns:>26.2f} {fails:>6.2f}", flush=True)
    for symbols, rows in ((1, 10_000), (1, 500_000), (500, 1000)):
        searched, spared = cost(symbols, rows)
        print(
            f"{symbols} x {rows} bars: the search adds {1000 * (searched - spared):.0f} ms, "
            f"{searched / spared:.2f} times the composing without it"
        )


if __name__ == "__main__":
    main()
