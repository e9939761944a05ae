"""Writes what later releases must open: python tests/compatibility/freeze.py v3

The folder must already hold data.py, manifests/ and plugins/, with the names that v2's have. This
adds frozen/ from the dev build, and never overwrites one. It needs PyTorch.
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
from support import perpetuals, releases
from support.cli import BUILD, Cli
from support.declarations import declarations
from support.venues import KEYS, StandIn


def write_json(path, members):
    """One member a line."""
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in members.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def play(envs, steps):
    """The policy's actions, or random ones that the components accept, and what came of each."""
    played = []
    while len(played) < steps:
        choose = envs.policy_actions if releases.has_policy(envs) else envs.action_space.sample
        action = releases.plain(choose())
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


def write_journals(cli, folder):
    os.environ |= KEYS | perpetuals.KEYS
    with closing(StandIn("binance", cli.folder)) as venue:
        cli.play(venue.manifest(action={"type": "levels", "levels": [0, 0.5, 1]}), [2, 0, 1])
    shutil.move(cli.folder / "journal", folder / "binance.journal")
    with closing(perpetuals.Perpetuals("bybit", cli.folder)) as venue:
        venue(leverage=2)
        cli.play(releases.three_perpetuals(venue), [[0.2, 0.2, 0.2], [0.4, -0.3, 0]])
    shutil.move(cli.folder / "journal", folder / "ccxt.journal")


def write_training(cli, runs):
    options = ["--steps", 512, "--lanes", 8, "--network", 4, "--algorithm", "masked_ppo", "--quiet"]
    cli("train", "trained.json", "--set", "policy=null", "--out", "policy", *options)
    curves = shutil.ignore_patterns("events.*", ".*")  # Their name holds the machine's.
    shutil.copytree(cli.folder / "policy", runs / "policy", ignore=curves)


def write_checkpoint(cli, runs):
    """From the middle of a run that has a swap before it and one after, with the whole trace."""
    options = ["--lanes", 2, "--steps", 28, "--signals", "time,equity,position"]
    options += ["--swap", "5:policy.length=4", "--swap", "20:exchange.fee=0.001"]
    options += ["--checkpoint", "run.ckpt", "--checkpoint-every", 15]
    cli("run", "momentum.json", *options, "--trace", "unbroken.csv")
    for name in ("run.ckpt", "run.ckpt.output", "unbroken.csv"):
        shutil.copy(cli.folder / name, runs)


def write_paper_account(cli, runs):
    """After a first session, with the trace of the second."""
    cli(*releases.PAPER_SESSION, "--trace", "first.csv")
    shutil.copy(cli.folder / "paper.state", runs)
    cli(*releases.PAPER_SESSION, "--trace", "restarted.csv")
    shutil.copy(cli.folder / "restarted.csv", runs)


def freeze(release, scratch):
    frozen = scratch / "frozen"
    for header in releases.INCLUDE.rglob("*.h"):
        copy = frozen / "include" / header.relative_to(releases.INCLUDE)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(header, copy)
    cli = Cli(releases.lay_out(release, scratch / "played", frozen / "include"))
    (frozen / "declarations.txt").write_text("\n".join(declarations(releases.INCLUDE)) + "\n")
    write_json(frozen / "components.json", releases.shipped_components(cli))
    # Stored files name their libraries, and must not name this checkout.
    os.environ["ENVRACK_PLUGIN_PATH"] = str(scratch / "shipped")
    shutil.copytree(BUILD / "lib/envrack/plugins", scratch / "shipped")
    write_training(cli, frozen / "runs")
    write_checkpoint(cli, frozen / "runs")
    write_paper_account(cli, frozen / "runs")
    (frozen / "snapshots").mkdir()
    for manifest in sorted((release / "manifests").glob("*.json")):
        write_snapshot(cli.folder / manifest.name, frozen / "snapshots")
    write_trace(cli, frozen)
    write_journals(cli, frozen)
    shutil.copytree(frozen, release / "frozen")
    (release / "frozen" / "SHA256SUMS").write_text(releases.checksums(release))


if __name__ == "__main__":
    if len(sys.argv) != 2 or not (releases.FOLDER / sys.argv[1] / "manifests").is_dir():
        sys.exit(__doc__)
    target = releases.FOLDER / sys.argv[1]
    if (target / "frozen").exists():
        sys.exit(f"{target / 'frozen'} exists, and is never written again; name a new release")
    with tempfile.TemporaryDirectory(prefix="envrack-") as temporary:
        freeze(target, Path(temporary))
