"""Builds tests/guard/subject.c with a mistake, and racks that use it."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import envrack
import numpy as np
from support.cli import ROOT, trading
from support.gym import assert_same

CRASHES = {
    "null": "*nothing = 1",
    "assert": "assert(value == NULL)",
    "exit": "exit(3)",
    "recursion": "recurse(0)",
}
HANG = "while (nothing == NULL) {}"
NAN = "*value = NAN"
ERROR = 'return lanes->fail(lanes, ENVRACK_FAILED, LANE, "it went wrong")'


def compiled(*flags):
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "subject.so"
        source = ROOT / "tests" / "guard" / "subject.c"
        include = f"-I{ROOT / 'sdk' / 'include'}"
        subprocess.run(
            ["cc", "-shared", "-fPIC", include, *flags, source, "-o", library], check=True
        )
        return library.read_bytes()


def build(folder, mistake=None, where="step", late=False, **macros):
    """With `late`, the mistake waits for the file that `trigger` makes."""
    if mistake:
        macros |= {"MISTAKE": mistake, "WHERE": f"in_{where}"}
    if late:
        macros["TRIGGER"] = json.dumps(str(folder / "now"))
    library = folder / "plugins" / "subject.so"
    library.parent.mkdir(parents=True, exist_ok=True)
    library.unlink(missing_ok=True)
    library.write_bytes(compiled(*(f"-D{name}={value}" for name, value in macros.items())))


def trigger(folder):
    (folder / "now").touch()


def manifest(folder, **sections):
    """Episodes end at different times, since the data ends at one."""
    defaults = {
        "plugin_paths": [str(folder / "plugins")],
        "data": {"bars": {"type": "synthetic", "rows": 60}},
        "env": {"type": "trading", "episode": {"start": "random", "steps": 12}},
        "action": {"type": "levels", "levels": [-1, 0, 1]},
        "exchange": {"type": "simulated", "short": True, "fee": 0.001},
        "reward": {"type": "subject"},
    }
    return trading(**(defaults | sections))


def started(folder, lanes=8, options=None, **sections):
    """Five steps in, with the lanes' episodes out of step with each other."""
    if not (folder / "plugins").exists():
        build(folder)
    envs = envrack.make_vec(manifest(folder, **sections), lanes, **(options or {}))
    envs.reset(seed=0)
    for step in range(5):
        envs.step(actions(step, lanes))
        envs.reset(options={"reset_mask": np.arange(lanes) % 7 == step})
    return envs


def actions(step, lanes):
    return np.random.default_rng(step).integers(0, 3, lanes)


def assert_alike(envs, twin, steps, parts=slice(None)):
    for step in range(steps):
        chosen = actions(step, envs.num_envs)
        assert_same(envs.step(chosen)[parts], twin.step(chosen)[parts])


def children():
    """The processes that this one has started, dead or alive."""
    lists = Path(f"/proc/{os.getpid()}/task").glob("*/children")
    return sorted(int(child) for listed in lists for child in listed.read_text().split())
