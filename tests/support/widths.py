"""Vector widths, for tests that compare them.

ENVRACK_VECTORS is only a cap, so asking for a width proves nothing. These helpers take envrack's
own word for what ran, and skip a test that could only run the same code twice.
"""

import json
import platform
import tempfile
from functools import cache
from pathlib import Path

import pytest
from support.cli import BUILD, Cli, trading

WIDTHS = ("baseline", "avx2", "avx512")
PROBE = BUILD / "test-plugins" / "exchanges" / "probe.so"
#: The sizes of the packs that lanes are split into, where there are enough of them.
PACKS = {"baseline": {1}, "avx2": {8, 1}, "avx512": {16, 8, 1}}
#: The compilations of the engine of `simulated`, by the number that it reports.
SCOPES = ("one_asset", "portfolio", "general")
CPU_FLAGS = {"avx2": {"avx2"}, "avx512": {"avx512f", "avx512dq", "avx512vl", "avx512bw"}}


@cache
def reported(width):
    """The width that envrack says it runs at under this cap."""
    manifest = trading(data={"bars": {"type": "synthetic", "rows": 20}})
    with tempfile.TemporaryDirectory() as folder:
        cli = Cli(Path(folder))
        words = ["bench", cli.write("m.json", manifest), "--lanes", 1, "--seconds", "1ms", "--json"]
        return json.loads(cli(*words, env={"ENVRACK_VECTORS": width}).stdout)["vectors"]


def runs_here(width):
    """A width that the CPU has and envrack does not use is a failure, and no reason to skip."""
    runs = reported(width) == width
    if platform.machine() == "x86_64" and width in CPU_FLAGS:
        assert runs == (CPU_FLAGS[width] <= set(Path("/proc/cpuinfo").read_text().split()))
    return runs


def at_width(width):
    """The environment variables that run at exactly this width. Skips where it cannot."""
    if not runs_here(width):
        pytest.skip(f"this machine has no {width} vectors")
    return {"ENVRACK_VECTORS": width}


def wider_widths():
    """Those above the baseline that run here, the widest last. Skips if there is none."""
    widths = [width for width in WIDTHS[1:] if runs_here(width)]
    if not widths:
        pytest.skip("this machine has one vector width, so there is nothing to compare")
    return widths


def probed(manifest):
    """With the gate of tests/exchanges/probe.cpp, whose signals say how each lane was played."""
    exchange = manifest["exchange"]
    return manifest | {
        "plugin_paths": [*manifest.get("plugin_paths", []), str(PROBE)],
        "exchange": [
            {"type": "width_probe"},
            *(exchange if isinstance(exchange, list) else [exchange]),
        ],
    }


def take_probe(rows, name):
    """Removes one of the probe's signals from a trace, and gives its value in each step."""
    values = [(row["step"], row.pop(name)) for row in rows]
    return [int(value) for step, value in values if step > 0]


def usual_signals(cli, manifest):
    """Those that a trace has when none are named."""
    names = {column.split("[")[0] for column in cli.play(manifest)[0]}
    return sorted(names - {"lane", "episode", "step"})
