"""What earlier releases left in tests/compatibility, and how it is played."""

import hashlib
import json
import runpy
import shutil
import subprocess

import envrack
import numpy as np
import pytest
from support.cli import BUILD, ROOT, read_csv
from support.perpetuals import SYMBOLS

FOLDER = ROOT / "tests" / "compatibility"
INCLUDE = ROOT / "sdk" / "include"
RELEASES = sorted(path.parent for path in FOLDER.glob("v*/frozen"))
LANES = 3
PAPER_SESSION = ["run", "live/paper.json", "--steps", 6, "--signals", "time,equity,position"]


def compile_c(source, include, library, *options):
    library.parent.mkdir(exist_ok=True)
    words = ["cc", "-std=c99", "-shared", "-fPIC", "-I", include, source, "-o", library, *options]
    subprocess.run(words, check=True)


def lay_out(release, folder, include=None):
    """Fills a folder with a release's manifests, their data, their plugins and its stored runs."""
    shutil.copytree(release / "manifests", folder, dirs_exist_ok=True)
    shutil.copytree(BUILD / "test-plugins" / "compatibility" / release.name, folder / "plugins")
    if (release / "frozen" / "runs").exists():
        shutil.copytree(release / "frozen" / "runs", folder, dirs_exist_ok=True)
    runpy.run_path(release / "data.py")["write"](folder)
    headers = include or release / "frozen" / "include"
    compile_c(release / "plugins" / "kinds.c", headers, folder / "plugins" / "kinds.so")
    return folder


def three_perpetuals(venue):
    symbols = {"symbols": SYMBOLS}
    return venue.manifest(symbols | {"leverage": 2}, symbols, action={"type": "weights"})


def open_lanes(manifest):
    return envrack.make_vec(manifest, LANES, threads=1)


def plain(value):
    """An action or a signal as JSON. A time is its text."""
    if isinstance(value, dict):
        return {name: plain(part) for name, part in value.items()}
    array = np.asarray(value)
    return (array.astype(str) if array.dtype.kind == "M" else array).tolist()


def signals_of(envs):
    return {one["name"]: plain(envs.signal(one["name"])) for one in envs.describe()["signals"]}


def outcome_of(envs, action):
    """One step's rewards and end flags."""
    return np.array(envs.step(action)[1:4], float).tolist()


def has_policy(envs):
    return "policy" in envs.describe()["manifest"]


def assert_same_trace(today, stored):
    """Today's may have more columns."""
    for again, row in zip(read_csv(today), read_csv(stored), strict=True):
        assert again["time"] == row.pop("time")
        assert {name: again[name] for name in row} == pytest.approx(row, 1e-9, 1e-9)


def shipped_components(cli):
    """By KIND:NAME, each parameter's path with its default, which is None if it has none."""

    def defaults(schema, prefix=""):
        for key, part in schema.get("properties", {}).items():
            yield prefix + key, part.get("default")
            yield from defaults(part, f"{prefix}{key}.")

    names = [f"{one['kind']}:{one['name']}" for one in json.loads(cli("list", "--json").stdout)]
    described = {name: json.loads(cli("describe", name, "--json").stdout) for name in names}
    return {name: dict(defaults(one["parameters"])) for name, one in described.items()}


def checksums(release):
    """Of all a release's files but their list, as `sha256sum` prints them."""
    files = sorted(path for path in release.rglob("*") if path.is_file())
    return "".join(
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(release).as_posix()}\n"
        for path in files
        if path.name != "SHA256SUMS" and "__pycache__" not in path.parts
    )
