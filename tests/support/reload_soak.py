"""Reloads a reward and a feature over and over beside an undisturbed twin: ./dev soak-reloads"""

import collections
import logging
import os
import random
import sys
import tempfile
from pathlib import Path

import envrack
import numpy as np
from support.subject import CRASHES, ERROR, HANG, NAN, actions, build, children, started, trigger

LANES = 300
GUARD = {"isolate": ["reward.subject", "features.mood"], "timeout": "1s", "on_failure": "revert"}
FEATURES = {"mood": {"type": "subject"}, "account": {"type": "account"}}
STRAY_WRITE = "column(lanes, m->equity)[LANE] = 1e9"


def break_build(folder, rng, gain):
    """Says when the mistake shows."""
    when = rng.choice(["creating", "playing", "later", "later", "linking"])
    if when == "linking":
        build(folder, GAIN=gain)
        library = folder / "plugins" / "subject.so"
        library.write_bytes(library.read_bytes()[: rng.randrange(4000)])
    elif when == "creating":
        mistake = rng.choice([*CRASHES.values(), HANG])
        build(folder, mistake, rng.choice(["create", "ready", "destroy"]), GAIN=gain)
    else:
        mistakes = [*CRASHES.values(), HANG, ERROR, NAN] + [STRAY_WRITE] * (when == "later")
        where, lane = rng.choice(["reset", "step", "observe"]), rng.choice([0, LANES - 1])
        build(folder, rng.choice(mistakes), where, when == "later", GAIN=gain, LANE=lane)
    return when


def footprint():
    """Resident MiB, descriptors, mappings and processes."""
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
    mappings = len(Path("/proc/self/maps").read_text().splitlines())
    return resident / 2**20, len(os.listdir("/proc/self/fd")), mappings, len(children())


def soak(folder, reloads, seed, report=lambda done: None):
    """Gives how often each thing happened."""
    rng, counts, before = random.Random(seed), collections.Counter(), children()
    options = {"threads": 2, "autoreset_mode": rng.choice(["next_step", "same_step"])}
    twin = started(folder / "twin", LANES, options, features=FEATURES)
    envs = started(folder, LANES, options, features=FEATURES, guard=GUARD)

    def play(steps):
        for _ in range(steps):
            counts["steps"] += 1
            chosen = actions(counts["steps"], LANES)
            assert np.isfinite(envs.step(chosen)[1]).all()
            twin.step(chosen)
        for name in ("position", "equity", "time"):
            np.testing.assert_array_equal(envs.signal(name), twin.signal(name))

    for done in range(1, reloads + 1):
        gain, when = 2 + done % 3, "never"
        if rng.random() < 1 / 3:
            when = break_build(folder, rng, gain)
        else:
            build(folder, GAIN=gain)
        try:
            envs.reload()
        except envrack.Error:
            assert when in ("creating", "playing", "linking")
            counts[f"refused when {when}"] += 1
        else:
            assert when in ("never", "later")
            counts["taken up"] += 1
        play(2)
        if when == "later":
            known = len(envs.reverts)
            trigger(folder)
            play(14)
            (folder / "now").unlink()
            assert len(envs.reverts) > known
            counts["undone later"] += 1
        report(done)
    envs.close()
    assert children() == before
    return counts


def main():
    reloads, seed = int(sys.argv[1]), int(sys.argv[2])
    logging.getLogger("envrack").setLevel(logging.ERROR)
    footprints = []

    def report(done):
        if done % max(reloads // 10, 1) == 0:
            footprints.append(footprint())
            line = "{:5} reloads: {:.1f} MiB, {} descriptors, {} mappings, {} processes"
            print(line.format(done, *footprints[-1]), flush=True)

    with tempfile.TemporaryDirectory() as folder:
        print(dict(soak(Path(folder), reloads, seed, report)))
    growth = footprints[-1][0] - footprints[len(footprints) // 2][0]
    print(f"The second half grew by {growth:.1f} MiB. Positions and equity were the twin's.")
    sys.exit(growth > 2)


if __name__ == "__main__":
    main()
