"""Twenty factors on 500 symbols and 2,500 days, in the source `derived` and in Polars.

Both start from a table in memory. Ours is timed as a swap of all the expressions, which includes
the host's copy and check of the new table. Polars gets rows sorted by symbol, its best order, and
all its threads. The two take turns, and must agree.
"""

import argparse
import statistics
import time

import envrack
import numpy as np
import polars as pl
from envrack.components import Component
from support.cli import trading

PRICES = ["open", "high", "low", "close", "volume"]


def factors():
    """Each expression, with its steps in Polars: through time, and then maybe across symbols."""
    opening, high, low, close, volume = map(pl.col, PRICES)
    move = close / close.shift(1) - 1
    lowest, highest = low.rolling_min(14), high.rolling_max(14)

    def ema(n):  # It starts from the mean of the first n.
        seeded = pl.when(pl.int_range(pl.len()) >= n).then(close).otherwise(close.rolling_mean(n))
        return seeded.ewm_mean(span=n, adjust=False)

    def rank(x):
        return x.rank() / x.count()

    def zscore(x):
        return (x - x.mean()) / x.std(ddof=0)

    def demean(x):
        return x - x.mean()

    return {
        "close / lag(close, 1) - 1": (move, None),
        "log(close / lag(close, 5))": ((close / close.shift(5)).log(), None),
        "open / lag(close, 1) - 1": (opening / close.shift(1) - 1, None),
        "(close - open) / (high - low)": ((close - opening) / (high - low), None),
        "close / sma(close, 200) - 1": (close / close.rolling_mean(200) - 1, None),
        "sma(close, 10) / sma(close, 50)": (close.rolling_mean(10) / close.rolling_mean(50), None),
        "ema(close, 12) / ema(close, 26)": (ema(12) / ema(26), None),
        "std(close / lag(close, 1) - 1, 20)": (move.rolling_std(20), None),
        "(close - sma(close, 20)) / std(close, 20)": (
            (close - close.rolling_mean(20)) / close.rolling_std(20),
            None,
        ),
        "close / highest(high, 252)": (close / high.rolling_max(252), None),
        "(close - lowest(low, 14)) / (highest(high, 14) - lowest(low, 14))": (
            (close - lowest) / (highest - lowest),
            None,
        ),
        "volume / sma(volume, 20)": (volume / volume.rolling_mean(20), None),
        "sum(close * volume, 20) / sum(volume, 20)": (
            (close * volume).rolling_sum(20) / volume.rolling_sum(20),
            None,
        ),
        "corr(close, volume, 20)": (pl.rolling_corr(close, volume, window_size=20), None),
        "rank(close / lag(close, 20))": (close / close.shift(20), rank),
        "rank(lag(close, 21) / lag(close, 252))": (close.shift(21) / close.shift(252), rank),
        "rank(sma(close * volume, 60))": ((close * volume).rolling_mean(60), rank),
        "zscore(std(close / lag(close, 1) - 1, 60))": (move.rolling_std(60), zscore),
        "zscore(sma((high - low) / close, 14))": (((high - low) / close).rolling_mean(14), zscore),
        "demean(close / lag(close, 5))": (close / close.shift(5), demean),
    }


def in_polars(frame):
    steps = {f"f{i}": step for i, step in enumerate(factors().values())}
    through = {name: first.over("symbol") for name, (first, _) in steps.items()}
    across = {name: then(pl.col(name)).over("day") for name, (_, then) in steps.items() if then}
    return frame.lazy().select("day", **through).with_columns(**across).collect()


def tables_of(manifest):
    """The bars and the factors, each column as symbols x days."""
    found = {}

    class Reader(Component):
        def create(self, setup):
            for table in map(setup.table, ["bars", "alpha"]):
                found.update({name: np.array(table[name]).T for name in table})

    envrack.make(manifest | {"features": manifest["features"] | {"reader": Reader()}}).close()
    return found


def seconds_of(work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--symbols", type=int, default=500)
    parser.add_argument("--days", type=int, default=2500)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    columns = {f"f{i}": text for i, text in enumerate(factors())}
    bars = {"type": "synthetic", "symbols": options.symbols, "period": "1d", "rows": options.days}
    data = {"bars": bars, "alpha": {"type": "derived", "table": "bars", "columns": columns}}
    manifest = trading(data=data, action={"type": "weights"})

    ours = tables_of(manifest)
    symbol, day = np.indices(ours["close"].shape).reshape(2, -1)
    frame = pl.DataFrame({"symbol": symbol, "day": day} | {x: ours[x].ravel() for x in PRICES})
    frame = frame.set_sorted("symbol")
    theirs = in_polars(frame)
    for name, text in columns.items():
        np.testing.assert_allclose(ours[name].ravel(), theirs[name], 1e-6, 1e-6, err_msg=text)
    del ours, theirs

    env = envrack.make(manifest).unwrapped
    times = {"derived": [], "Polars": []}
    for _ in range(options.repeats):
        env.swap("data.alpha.columns", {"none": "0"})
        times["derived"].append(seconds_of(lambda: env.swap("data.alpha.columns", columns)))
        times["Polars"].append(seconds_of(lambda: in_polars(frame)))
    print(f"Polars {pl.__version__} on {pl.thread_pool_size()} threads; derived on one")
    for index, clock in enumerate(["wall", "CPU"]):
        ours, theirs = ([turn[index] for turn in turns] for turns in times.values())
        ratio = statistics.median(a / b for a, b in zip(ours, theirs, strict=True))
        print(
            f"{clock:>4}: derived {statistics.median(ours):.2f} s, "
            f"Polars {statistics.median(theirs):.2f} s, ratio {ratio:.2f} (goal: 1 at most)"
        )


if __name__ == "__main__":
    main()
