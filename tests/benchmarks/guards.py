"""What the guards cost on a manifest: ./dev bench-guards [MANIFEST]"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import envrack
import numpy as np
from support.subject import build

LANES, ROUNDS, STEPS = 4096, 40, 100
ISOLATED = {"guard": {"isolate": ["reward"]}}


def rack(manifest, threads, staggered, swapped=False, **settings):
    envs = envrack.make_vec(manifest, LANES, threads=threads, copy=False, info=False, set=settings)
    envs.reset(seed=0)
    for step in range(512 if staggered else 0):
        envs.step(np.ones(LANES, np.int64))
        envs.reset(options={"reset_mask": np.arange(LANES) % 512 == step})
    if swapped:
        envs.swap("reward", {"type": "pnl"})
    return envs


def step_costs(manifest, threads, staggered):
    """The cases take turns, and a ratio is taken within a round."""
    reverts = {"guard.on_failure": "revert"}
    cases = {
        "plain": rack(manifest, threads, staggered),
        "isolated reward": rack(manifest, threads, staggered, **ISOLATED),
        "ready to revert": rack(manifest, threads, staggered, True, **reverts),
        "both": rack(manifest, threads, staggered, True, **ISOLATED, **reverts),
    }
    actions = np.random.default_rng(0).integers(0, 3, (STEPS, LANES))
    seconds = {name: [] for name in cases}
    for _ in range(ROUNDS):
        for name, envs in cases.items():
            envs.step(actions[0])
            start = time.perf_counter()
            for chosen in actions:
                envs.step(chosen)
            seconds[name].append(time.perf_counter() - start)
    plain = np.array(seconds.pop("plain"))
    ratios = ", ".join(f"{name} {np.median(own / plain):.2f}x" for name, own in seconds.items())
    shape = f"{threads} thread{'s' * (threads > 1)}{', staggered' * staggered}"
    print(f"{shape}: plain {np.median(plain) / STEPS * 1e6:.0f} us, {ratios}", flush=True)


def reload_costs(manifest, folder):
    for trial in (False, True):
        build(folder)
        settings = {"plugin_paths": [str(folder / "plugins")], "reward": "subject"}
        envs = rack(manifest, None, False, **settings, guard={"trial": trial})
        seconds = []
        for gain in range(2, 12):
            build(folder, GAIN=gain)
            start = time.perf_counter()
            envs.reload()
            seconds.append(time.perf_counter() - start)
        name = "with its trial" if trial else "with no trial"
        print(f"a reload {name}: {statistics.median(seconds):.3f} s, at most {max(seconds):.3f} s")


if __name__ == "__main__":
    for threads in (1, 2):
        for staggered in (False, True):
            step_costs(sys.argv[1], threads, staggered)
    with tempfile.TemporaryDirectory() as folder:
        reload_costs(sys.argv[1], Path(folder))
