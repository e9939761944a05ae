"""envrack beside TorchTrade and gym-anytrading, in one process, on the same bars.

Actions are random and drawn beforehand. Resets are included, and each result is held during the
next step, as a trainer holds it. Cases take short turns, so that drift meets them all alike.
"""

import itertools
import statistics
import sys
import time
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec, module_from_spec
from types import MappingProxyType

import envrack
import envrack.torchrl
import numpy as np
import pandas as pd
import torch
from envrack._composition import compose
from gym_anytrading.envs import StocksEnv

LANES = 4096
TURNS = 4  # To a pass, which for the batched cases is one episode.
SINGLE_STEPS = 40_000
STOPS, TARGETS = [-0.01, -0.02], [0.02, 0.04]


def offline_torchtrade(module):
    """Skips the two package initialisers that import every broker's client."""
    for package in ("torchtrade", "torchtrade.envs"):
        if package not in sys.modules:
            sys.modules[package] = module_from_spec(find_spec(package))
    return import_module(f"torchtrade.envs.offline.{module}")


class Workload:
    """What the manifest asks for, in terms that the peers can take."""

    title = "Levels"
    edits = None

    def __init__(self, path):
        self.path = path
        composition = compose(path)
        manifest = composition.description["manifest"]
        features = {entry["type"]: entry for entry in manifest["features"].values()}
        try:
            self.exchange, self.levels = manifest["exchange"], manifest["action"]["levels"]
            self.steps = manifest["env"]["episode"]["steps"]
            self.ruin = manifest["env"]["bankrupt_below"]
            self.window = features["window"]["length"]
            same = manifest["reward"]["type"] == "log_return" and self.exchange["fee"] >= 0
            same = same and manifest["env"]["episode"]["start"] == "random"
        except (KeyError, TypeError):
            same = False
        if not same or sorted(features) != ["account", "window"]:
            sys.exit("The peers need a manifest shaped like examples/manifests/benchmark.json.")
        bars = composition.table("execution_bars")
        hours, minutes = divmod(bars.period // 60_000_000_000, 60)
        self.period = f"{60 * hours + minutes}Min" if minutes else f"{hours}Hour"
        columns = {name: bars[name] for name in ("open", "high", "low", "close", "volume")}
        self.bars = pd.DataFrame({"timestamp": pd.to_datetime(bars.stamps), **columns})

    def torchtrade(self):
        peer = offline_torchtrade("vectorized_sequential")
        config = peer.VectorizedSequentialTradingEnvConfig(
            action_levels=self.levels, **self.settings()
        )
        return peer.VectorizedSequentialTradingEnv(self.bars, config)

    def settings(self):
        return {
            "num_envs": LANES,
            "time_frames": self.period,
            "execute_on": self.period,
            "window_sizes": self.window,
            "initial_cash": self.exchange["cash"],
            "transaction_fee": self.exchange["fee"],
            "leverage": self.exchange["leverage"],
            "maintenance_margin_rate": self.exchange["maintenance_rate"],
            "bankrupt_threshold": self.ruin,
            "max_traj_length": self.steps,
            "random_start": True,
        }


class Brackets(Workload):
    """The same, but each action holds, or enters with a stop and a target."""

    title = "Brackets"
    edits = MappingProxyType({"action": {"type": "bracket", "stops": STOPS, "targets": TARGETS}})

    def torchtrade(self):
        peer = offline_torchtrade("vectorized_sequential_sltp")
        config = peer.VectorizedSequentialTradingEnvSLTPConfig(
            stoploss_levels=STOPS, takeprofit_levels=TARGETS, **self.settings()
        )
        return peer.VectorizedSequentialTradingEnvSLTP(self.bars, config)


def through_torchrl(env, tape, threads):
    actions, state = itertools.cycle(torch.from_numpy(tape)), env.reset()

    def play(steps):
        nonlocal state
        torch.set_num_threads(threads)
        for action in itertools.islice(actions, steps):
            _held, state = env.step_and_maybe_reset(state.set("action", action))

    return play


def vector(workload, tape, **options):
    envs = envrack.make_vec(workload.path, LANES, set=workload.edits, **options)
    actions = itertools.cycle(tape)
    envs.reset(seed=0)

    def play(steps):
        for action in itertools.islice(actions, steps):
            _held = envs.step(action)

    return play


def single(env):
    actions = itertools.cycle(
        np.random.default_rng(0).integers(env.action_space.n, size=4096).tolist()
    )
    env.reset(seed=0)

    def play(steps):
        for action in itertools.islice(actions, steps):
            _held, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return play


def compare(title, cases, lanes, steps, passes):
    """The first case is the peer. Each figure is the median of the passes. Returns the rates."""
    turn = -(-steps // TURNS)
    seconds = {name: [0.0] * passes for name in cases}
    for play in cases.values():
        play(8)
    for index, _, name in itertools.product(range(passes), range(TURNS), cases):
        time.sleep(0.02)  # The last case's threads stop spinning.
        start = time.perf_counter()
        cases[name](turn)
        seconds[name][index] += time.perf_counter() - start
    print(f"\n{title:38}{'steps a second':>16}   times the peer (range)")
    peer = next(iter(seconds.values()))
    rates = {name: lanes * turn * TURNS / statistics.median(own) for name, own in seconds.items()}
    for name, own in seconds.items():
        ratios = [theirs / ours for theirs, ours in zip(peer, own, strict=True)]
        print(
            f"  {name:36}{rates[name]:16,.0f}"
            f"{statistics.median(ratios):8.2f}  ({min(ratios):.2f} to {max(ratios):.2f})",
            flush=True,
        )
    return rates


def versions():
    packages = ("torchtrade", "gym-anytrading", "torchrl", "torch", "gymnasium")
    return ", ".join(f"{name} {version(name)}" for name in packages)


def batched(workload, threads, passes):
    peer = workload.torchtrade()
    ours = envrack.torchrl.Env(workload.path, LANES, threads=threads, set=workload.edits)
    if spaces(peer) != spaces(ours):
        sys.exit(f"The spaces differ: {spaces(peer)} against {spaces(ours)}.")
    tape = np.random.default_rng(0).integers(ours.action_spec.n, size=(64, LANES))
    cases = {
        "TorchTrade, vectorised": through_torchrl(peer, tape, threads),
        "envrack.torchrl.Env": through_torchrl(ours, tape, threads),
        "envrack.make_vec": vector(workload, tape, threads=threads),
        "envrack.make_vec, copy=False": vector(workload, tape, threads=threads, copy=False),
    }
    title = f"{workload.title}, {threads} thread{'s' * (threads > 1)} on both sides"
    return compare(title, cases, LANES, workload.steps, passes)


def alone(workload, passes):
    bars = workload.bars.rename(columns=str.title)
    cases = {
        "gym-anytrading (2 columns, no margin)": single(
            StocksEnv(bars, workload.window, (workload.window, len(bars)))
        ),
        "envrack.make": single(envrack.make(workload.path)),
    }
    return compare("One environment", cases, 1, SINGLE_STEPS, passes)


def spaces(env):
    observed = sorted(
        (tuple(spec.shape), str(spec.dtype)) for spec in env.observation_spec.values()
    )
    return observed, int(env.action_spec.n)
