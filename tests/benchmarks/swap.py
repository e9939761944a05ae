"""What a swap, a live bar and another environment cost, on few rows and on many.

Each size is a CSV file of one asset's bars, in a process of its own. Times are medians of the CPU
time that one call takes. Memory is resident, less that of the process before its first large
environment.
"""

import argparse
import gc
import json
import logging
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import envrack
from support.cli import ENVRACK, trading

FEATURES = {
    "market": {"type": "window", "length": 32, "normalize": "log_return"},
    "hours": {"type": "window", "length": 8, "timeframe": "1h", "normalize": "zscore"},
    "ta": {"type": "indicators", "names": ["rsi_14", "macd_hist", "adx_14", "obv"]},
    "own": {"type": "indicators", "table": "own", "names": ["trend"], "max_age": "1d"},
    "clock": {"type": "calendar"},
    "account": {"type": "account"},
    "steps": {"type": "window", "signal": "position", "length": 4},
}
SWAPS = {
    "a reward's weight": ("reward.weight", lambda turn: 2 + turn),
    "a reward's type": ("reward", lambda turn: {"type": ["sharpe", "pnl"][turn % 2]}),
    "the exchange's fee": ("exchange.fee", lambda turn: 0.001 + turn * 1e-6),
    "a light feature's length": ("features.steps.length", lambda turn: 5 + turn),
    "the episode's steps": ("env.episode.steps", lambda turn: 1000 + turn),
}


def manifest(file, history=None):
    data = {"bars": {"type": "bars", "path": str(file)}}
    if history:
        data = {"all": data["bars"], "bars": {"type": "replay", "table": "all", "history": history}}
    trend = "close / sma(close, 50) + ema(close, 9) / close"
    data["own"] = {"type": "derived", "table": "bars", "columns": {"trend": trend}}
    exchange = {"type": "simulated", "fee": 0.0004}
    return trading(data=data, exchange=exchange, features=FEATURES, reward={"type": "pnl"})


def megabytes(field="VmRSS"):
    line = next(it for it in Path("/proc/self/status").read_text().split("\n") if field in it)
    return int(line.split()[1]) / 1024


def forget_peak():
    Path("/proc/self/clear_refs").write_text("5")


def milliseconds(call, turns):
    times = []
    for turn in range(turns):
        start = time.process_time()
        call(turn)
        times.append(1000 * (time.process_time() - start))
    return times


def measure(file, rows):
    logging.disable()
    warm = envrack.make(trading(data={"bars": {"type": "synthetic", "rows": 100}}))
    before = megabytes()
    env = envrack.make(manifest(file))
    env.reset(seed=0)
    figures = {"MB: one environment": megabytes() - before}
    forget_peak()
    for name, (path, value) in SWAPS.items():
        swap = lambda turn: env.swap(path, value(turn), allow_space_change=True)  # noqa: B023, E731
        figures[f"ms: swap {name}"] = statistics.median(milliseconds(swap, 30))
    figures["MB: the peak during those swaps"] = megabytes("VmHWM") - before
    rebuild = lambda turn: env.swap("features.market.delay", f"{turn + 1}s")  # noqa: E731
    figures["ms: swap a window's delay, which computes it"] = min(milliseconds(rebuild, 3))
    env.close()

    envs = []
    for index in range(16):
        edits = {"exchange.fee": index * 1e-4, "reward.weight": 1 + index}
        edits["env.episode.from"] = f"2020-01-01T{index:02}:00:00Z"
        envs.append(envrack.make(manifest(file), set=edits))
        envs[-1].reset(seed=0)
    figures["MB: sixteen, each with its own fee, weight and range"] = megabytes() - before
    while envs:
        envs.pop().close()
    gc.collect()
    figures["MB: left once they are closed"] = megabytes() - before

    live = envrack.make(manifest(file, history=rows - 500))
    live.reset(seed=0)
    times = milliseconds(lambda _: live.step(1), 500)
    figures["ms: a live bar"] = statistics.median(times)
    figures["ms: a live bar, the mean of 500"] = statistics.mean(times)
    warm.close()
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs=2, default=[10_000, 1_000_000])
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(options.measure[0], int(options.measure[1]))))
        return
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in options.rows:
            file = Path(folder) / f"{rows}.csv"
            source = ["--set", "type=synthetic", "--set", f"rows={rows}", "--set", "period=1m"]
            subprocess.run(
                [ENVRACK, "data", *source, "--out", file], check=True, capture_output=True
            )
            words = [sys.executable, __file__, "--measure", file, str(rows)]
            results.append(json.loads(subprocess.check_output(words)))
    few, many = results
    print(f"{'rows':56}{options.rows[0]:>10,}{options.rows[1]:>11,}{'ratio':>8}")
    for name in few:
        ratio = f"{many[name] / few[name]:8.2f}" if name.startswith("ms") else ""
        print(f"{name:56}{few[name]:10.2f}{many[name]:11.2f}{ratio}")


if __name__ == "__main__":
    main()
