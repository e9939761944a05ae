"""Writes what later releases must open: python tests/compatibility/freeze.py v1

The folder must already hold data.py, manifests/ and plugins/. This adds frozen/ from the dev build,
and never overwrites one.
"""

import json
import os
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import conftest  # noqa: F401  It puts the built package on the path.
import envrack
from support import releases
from support.cli import Cli
from support.venues import KEYS, StandIn


def write_json(path, members):
    """One member a line."""
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in members.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def play(envs, steps):
    """Random actions that the components accept, and what came of each."""
    played = []
    while len(played) < steps:
        action = releases.plain(envs.action_space.sample())
        try:
            played.append([action, releases.outcome_of(envs, action)])
        except envrack.ActionError:
            continue
    return played


def write_snapshot(manifest, folder):
    """From the middle of an episode, with what follows it up to some way into the next."""
    with releases.open_lanes(manifest) as envs:
        envs.action_space.seed(1)
        envs.reset(seed=1)
        play(envs, 7)
        (folder / f"{manifest.stem}.snapshot").write_bytes(envs.snapshot())
        future = {"signals": releases.signals_of(envs), "steps": play(envs, 2)}
        future |= {"later_signals": releases.signals_of(envs), "later_steps": play(envs, 26)}
    write_json(folder / f"{manifest.stem}.json", future)


def write_trace(cli, folder):
    swap = '5:reward={"type": "sortino", "window": 4}'
    options = ["--lanes", 2, "--seed", 3, "--steps", 35, "--episodes", 2, "--swap", swap]
    signals = "time,price,equity,position"
    cli("run", "brackets.json", *options, "--signals", signals, "--trace", "trace.csv")
    shutil.copy(cli.folder / "trace.csv", folder)
    record = json.loads((cli.folder / "trace.csv.run.json").read_text()) | {"folder": "."}
    for moment in (record, *record["swaps"]):
        for library in moment["libraries"].values():
            library["path"] = Path(library["path"]).name
    write_json(folder / "trace.csv.run.json", record)


def write_journal(cli, folder):
    os.environ |= KEYS
    with closing(StandIn("binance", cli.folder)) as venue:
        cli.play(venue.manifest(action={"type": "levels", "levels": [0, 0.5, 1]}), [2, 0, 1])
    shutil.copy(cli.folder / "journal", folder / "binance.journal")


def freeze(release, scratch):
    frozen = scratch / "frozen"
    for header in releases.INCLUDE.rglob("*.h"):
        copy = frozen / "include" / header.relative_to(releases.INCLUDE)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(header, copy)
    cli = Cli(releases.lay_out(release, scratch / "work", frozen / "include"))
    (frozen / "snapshots").mkdir()
    for manifest in sorted(cli.folder.glob("*.json")):
        write_snapshot(manifest, frozen / "snapshots")
    write_trace(cli, frozen)
    write_journal(cli, frozen)
    write_json(frozen / "components.json", releases.shipped_components(cli))
    shutil.copytree(frozen, release / "frozen")
    (release / "frozen" / "SHA256SUMS").write_text(releases.checksums(release))


if __name__ == "__main__":
    if len(sys.argv) != 2 or not (releases.FOLDER / sys.argv[1] / "manifests").is_dir():
        sys.exit(__doc__)
    target = releases.FOLDER / sys.argv[1]
    if (target / "frozen").exists():
        sys.exit(f"{target / 'frozen'} exists, and is never written again; name a new release")
    with tempfile.TemporaryDirectory() as temporary:
        freeze(target, Path(temporary))
