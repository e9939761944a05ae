"""Generated bars, and a way to see what features make of them."""

import numpy as np
import pandas as pd
from support.cli import trading

PRICES = ["open", "high", "low", "close"]
JOIN = {"open": "first", "high": "max", "low": "min", "close": "last", "volume": "sum"}


def random_bars(rows, seed=0, start="2024-01-01", period="1h"):
    random = np.random.default_rng(seed)
    close = 100 * np.exp(np.cumsum(random.normal(0, 0.012, rows)))
    opening = np.r_[100, close[:-1]] * np.exp(random.normal(0, 0.002, rows))
    columns = {
        "open": opening,
        "high": np.maximum(opening, close) * (1 + random.uniform(0, 0.01, rows)),
        "low": np.minimum(opening, close) * (1 - random.uniform(0, 0.01, rows)),
        "close": close,
        "volume": random.integers(100, 5000, rows).astype(float),
    }
    stamps = pd.date_range(start, periods=rows, freq=period, tz="UTC", name="timestamp")
    return pd.DataFrame(columns, index=stamps)


def save(cli, name, frame):
    return cli.write(name, frame.to_csv(date_format="%Y-%m-%dT%H:%M:%SZ"))


def with_features(features, tables=(), bars="bars.csv", **env):
    data = {"bars": {"type": "bars", "path": bars}}
    data |= {name: {"type": "table", "path": f"{name}.csv"} for name in tables}
    entries = {"data": data, "env": {"type": "trading", **env}, "features": features}
    if not bars.endswith(".csv"):
        entries["action"] = {"type": "weights"}
    return trading(**entries)


def observe(cli, manifest, *options, env=None):
    """The times of an episode's steps, and for each feature its flat values at each."""
    keys = list(manifest["features"])
    words = [*cli.run_words(manifest), "--policy", "constant:0", "--trace", "trace.csv"]
    cli(*words, "--signals", ",".join(["time", *keys]), *options, env=env)
    trace = pd.read_csv(cli.folder / "trace.csv")
    values = {key: trace.filter(regex=rf"^{key}\[").to_numpy(dtype=float) for key in keys}
    return pd.DatetimeIndex(trace["time"]), values


def assert_close(actual, expected, message="", atol=1e-6):
    np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=atol, err_msg=message)


def traced(cli, manifest, signals, *options, env=None):
    """Plays random actions, and gives each signal as an array of [rows of the trace, elements]."""
    trace = pd.DataFrame(cli.play(manifest, None, *options, signals=signals, env=env))
    return {name: trace.filter(regex=rf"^{name}(\[|$)").to_numpy(dtype=float) for name in signals}
