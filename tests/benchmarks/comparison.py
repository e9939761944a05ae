"""envrack, the copy floor and the peers, in one run: ./dev bench [MANIFEST] [--plot FILE.svg]"""

import argparse
import csv
import platform
import re
import subprocess
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
from benchmarks import peers
from support.cli import BUILD, ROOT

COLOURS = {"envrack": "#2b6cb0", "Copy": "#a0aec0"}
PEER_COLOUR = "#dd6b20"


def processor():
    cpuinfo = Path("/proc/cpuinfo")
    found = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    return found[1] if found else platform.machine()


def native(manifest):
    """Prints bench_step's table, and returns its steps a second by case."""
    with tempfile.TemporaryDirectory() as folder:
        rates = Path(folder) / "rates.csv"
        subprocess.run([BUILD / "bin" / "bench_step", manifest, rates], check=True)
        return {name: float(rate) for name, rate in csv.reader(rates.read_text().splitlines())}


def plot(panels, path):
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "envrack", "font.size": 9})
    heights = [len(rates) + 1 for rates in panels.values()]
    figure, axes = plt.subplots(
        len(panels), figsize=(7.5, 0.33 * sum(heights)), height_ratios=heights, layout="constrained"
    )
    for axis, (title, rates) in zip(axes, panels.items(), strict=True):
        millions = [rate / 1e6 for rate in rates.values()]
        colours = [COLOURS.get(re.match(r"\w+", name)[0], PEER_COLOUR) for name in rates]
        axis.bar_label(axis.barh(list(rates), millions, color=colours), fmt="%.3g", padding=3)
        axis.set_title(f"{title}: million steps a second", loc="left", fontweight="bold")
        axis.set(xticks=[], xlim=(0, 1.08 * max(millions)))
        axis.invert_yaxis()
        axis.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", nargs="?", default=ROOT / "examples/manifests/benchmark.json")
    parser.add_argument("--passes", type=int, default=5)
    parser.add_argument("--plot", type=Path, default=BUILD / "performance.svg")
    arguments = parser.parse_args()
    workload = peers.Workload(arguments.manifest)
    print(processor(), flush=True)
    ours = native(arguments.manifest)
    print(f"\n{peers.versions()}")
    one, two = (peers.batched(workload, threads, arguments.passes) for threads in (1, 2))
    brackets = peers.batched(peers.Brackets(arguments.manifest), 2, arguments.passes)
    lanes = f"{peers.LANES:,} lanes"
    panels = {
        f"{lanes}, one thread": {"Copy floor": ours["floor"], "envrack, C++": ours["one thread"]}
        | dict(reversed(one.items())),
        f"{lanes}, two threads": {"envrack, C++": ours["two threads"]}
        | dict(reversed(two.items())),
        f"{lanes}, two threads, brackets": dict(reversed(brackets.items())),
        "One environment": dict(reversed(peers.alone(workload, arguments.passes).items())),
    }
    plot(panels, arguments.plot)
    print(f"\nThe plot is {arguments.plot}")


if __name__ == "__main__":
    main()
