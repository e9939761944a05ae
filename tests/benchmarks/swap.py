"""What a swap, a live bar and another environment cost, on few rows and on many.

Each size is a CSV file of one asset's bars. Times are CPU time, and the two sizes take turns.
Memory is measured for each size in a process of its own: what is resident, less what was before its
first large environment.
"""

import argparse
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


def with_dividends(file):
    """Edits for a past dividend and one to come, which the exchange, a window and a reward read."""
    listed = file.with_name("dividends.csv")
    listed.write_text("date,dividend\n2020-01-03,0.01\n2040-01-03,0.01\n")
    actions = {"table": "listed", "dividend": "dividend"}
    return {
        "data.listed": {"type": "table", "path": str(listed), "follow": False},
        "exchange.corporate_actions": actions,
        "features.market.corporate_actions": actions,
        "reward": {"type": "excess_return", "corporate_actions": actions},
    }


def megabytes(field="VmRSS"):
    line = next(it for it in Path("/proc/self/status").read_text().split("\n") if field in it)
    return int(line.split()[1]) / 1024


def forget_peak():
    Path("/proc/self/clear_refs").write_text("5")


def started(file, history=None, edits=None):
    env = envrack.make(manifest(file, history), set=edits)
    env.reset(seed=0)
    return env


def swapper(path, value):
    return lambda env, turn: env.swap(path, value(turn), allow_space_change=True)


def step(env, _turn):
    env.step(1)


def milliseconds(envs, call, turns, prepare=None):
    """For each environment, what each turn took."""
    times = [[] for _ in envs]
    for turn in range(turns):
        for env, own in zip(envs, times, strict=True):
            if prepare:
                prepare(env, turn)
            start = time.process_time()
            call(env, turn)
            own.append(1000 * (time.process_time() - start))
    return times


def measure_times(files):
    """`files` go by their rows."""
    envs = [started(file) for file in files.values()]
    times = {f"swap {name}": milliseconds(envs, swapper(*SWAPS[name]), 30) for name in SWAPS}
    delay = swapper("features.market.delay", lambda turn: f"{turn + 1}s")
    times["swap a window's delay, which computes that window"] = milliseconds(envs, delay, 3)
    envs = [started(file, history=rows - 500) for rows, file in files.items()]
    times["a live bar"] = milliseconds(envs, step, 400)
    weight = swapper(*SWAPS["a reward's weight"])
    times["swap a reward's weight, just after a live bar"] = milliseconds(envs, weight, 30, step)
    envs = [started(file, rows - 500, with_dividends(file)) for rows, file in files.items()]
    times["a live bar, with dividends and excess_return"] = milliseconds(envs, step, 100)
    figures = {name: list(map(statistics.median, each)) for name, each in times.items()}
    return figures | {"a live bar, as a mean": list(map(statistics.mean, times["a live bar"]))}


def measure_memory(file):
    small = envrack.make(trading(data={"bars": {"type": "synthetic", "rows": 100}}))
    before = megabytes()
    env = started(file)
    figures = {"one environment": megabytes() - before}
    forget_peak()
    for swap in SWAPS.values():
        swapper(*swap)(env, 0)
    figures["its peak during those swaps"] = megabytes("VmHWM") - before
    env.close()
    envs = []
    for index in range(16):
        edits = {"exchange.fee": index * 1e-4, "reward.weight": 1 + index}
        edits["env.episode.from"] = f"2020-01-01T{index:02}:00:00Z"
        envs.append(started(file, edits=edits))
    figures["sixteen, each with its own fee, weight and range"] = megabytes() - before
    for env in [small, *envs]:
        env.close()
    return figures | {"left once they are closed": megabytes() - before}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs=2, default=[10_000, 1_000_000])
    parser.add_argument("--memory", help=argparse.SUPPRESS)
    options = parser.parse_args()
    logging.disable()
    if options.memory:
        print(json.dumps(measure_memory(options.memory)))
        return
    with tempfile.TemporaryDirectory() as folder:
        files = {rows: Path(folder) / f"{rows}.csv" for rows in options.rows}
        memory = []
        for rows, file in files.items():
            source = ["--set", "type=synthetic", "--set", f"rows={rows}", "--set", "period=1m"]
            subprocess.check_output([ENVRACK, "data", *source, "--out", file])
            words = [sys.executable, __file__, "--memory", file]
            memory.append(json.loads(subprocess.check_output(words)))
        times = measure_times(files)
    sizes = f"{options.rows[0]:>10,}{options.rows[1]:>11,}"
    print(f"{'Milliseconds, by rows':52}{sizes}{'ratio':>8}")
    for name, (few, many) in times.items():
        print(f"  {name:50}{few:10.2f}{many:11.2f}{many / few:8.2f}")
    print(f"{'MiB, by rows':52}{sizes}")
    for name, few in memory[0].items():
        print(f"  {name:50}{few:10.1f}{memory[1][name]:11.1f}")


if __name__ == "__main__":
    main()
