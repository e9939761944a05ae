"""Saves a venue's history, trains PPO on it, saves the policy, and trades with it.

The venue is a stand-in for Binance on loopback, from this repository's tests. Its bars close on
demand, and its prices are random, so there is nothing to learn: this shows the steps.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import envrack
from stable_baselines3 import PPO

TESTS = Path(__file__).resolve().parents[2] / "tests"
STRATEGY: dict[str, Any] = {
    "envrack": 1,
    "action": {"type": "levels", "levels": [0, 1]},
    "features": {
        "market": {"type": "window", "length": 8, "normalize": "log_return"},
        "account": {"type": "account", "bounded": True},
    },
    "reward": {"type": "log_return"},
}


@contextmanager
def stand_in() -> Iterator[str]:
    """Gives its address, and puts its keys in place of any real ones."""
    os.environ["BINANCE_API_KEY"] = "stand-in-key-3f9a"
    os.environ["BINANCE_API_SECRET"] = "stand-in-secret-71c4"
    words = [sys.executable, "-m", "support.stand_in", "binance", "--history", "2000"]
    with subprocess.Popen(
        words, cwd=TESTS, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        assert server.stdout is not None
        yield server.stdout.readline().strip()


def save_history(source: dict[str, str], file: Path) -> None:
    settings = [f"--set={key}={value}" for key, value in (source | {"history": "2000"}).items()]
    subprocess.run([sys.executable, "-m", "envrack", "data", *settings, "--out", file], check=True)


def train(history: Path, policy: Path, steps: int) -> None:
    manifest = STRATEGY | {
        "data": {"bars": {"type": "bars", "path": str(history)}},
        "env": {"type": "trading", "episode": {"start": "random", "steps": 128}},
        "exchange": {"type": "simulated", "cash": 1000, "fee": 0.001},
    }
    with envrack.make(manifest, flatten=True) as env:
        PPO("MlpPolicy", env, n_steps=128, n_epochs=2, seed=0).learn(steps).save(policy)


def trade(data: dict[str, Any], venue: dict[str, Any], policy: Path, bars: int) -> None:
    model = PPO.load(policy)
    manifest = STRATEGY | {"data": data, "env": {"type": "trading"}, "exchange": venue}
    with envrack.make(manifest, flatten=True) as env:
        observation, info = env.reset()
        for _ in range(bars):
            action, _ = model.predict(observation)
            observation, _, ruined, _, info = env.step(action)
            print(f"{info['time']}  position {info['position']:8.4f}  equity {info['equity']:8.2f}")
            if ruined:
                break


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=4096, help="of training")
    parser.add_argument("--bars", type=int, default=24, help="to trade for")
    options = parser.parse_args()
    if not (TESTS / "support" / "stand_in").is_dir():
        parser.error("the stand-in venue is part of envrack's tests; run this from a clone")
    with tempfile.TemporaryDirectory() as folder, stand_in() as url:
        history, policy = Path(folder, "btc.csv"), Path(folder, "policy.zip")
        source = {"type": "binance_bars", "symbol": "BTCUSDT", "period": "1h"}
        source["base_url"] = f"{url}/feed"
        save_history(source, history)
        train(history, policy, options.steps)
        data = {"past": {"type": "bars", "path": str(history)}}
        data["bars"] = source | {"continues": "past"}
        venue = {"type": "binance", "symbol": "BTCUSDT", "capital": 1000, "base_url": url}
        trade(data, venue | {"journal": str(Path(folder, "btc.journal"))}, policy, options.bars)


if __name__ == "__main__":
    main()
