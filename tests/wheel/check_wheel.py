"""The wheel, as users install it. `./dev test-wheel` runs this file, and pytest alone does not."""

import json
import lzma
import os
import re
import shutil
import subprocess
import sys
import venv
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from support.cli import ROOT
from support.perpetuals import KEYS, Perpetuals

MANIFEST = ROOT / "examples" / "manifests" / "trading.json"
PLAY = """
import sys, envrack
envs = envrack.make_vec(sys.argv[1], 3, reward=sys.argv[2] if sys.argv[2:] else None)
envs.reset(seed=1)
print(envs.step([2, 2, 2])[1][0])
envs.swap("reward", envrack.FormulaReward("step"))
assert envs.step([2, 2, 2])[1].tolist() == [2, 2, 2]
assert envrack.__file__.startswith(sys.prefix)
"""
# What manylinux lets a wheel take from the system.
SYSTEM_LIBRARY = re.compile(
    r"(libc|libm|libmvec|libdl|librt|libpthread|libresolv|libgcc_s|libstdc\+\+|libz)\.so"
)


def run(*words, cwd=None, path=None, expect=0):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    env["PATH"] = str(path or env["PATH"])
    done = subprocess.run(list(map(str, words)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stderr if expect else done.stdout


def installed(folder, requirement):
    """The programs of a fresh environment."""
    venv.create(folder, with_pip=True)
    run(folder / "bin" / "pip", "install", "--no-compile", requirement, cwd=ROOT)
    return folder / "bin"


def assert_plays(programs, folder):
    """With nothing on the PATH but the environment, and so with no compiler."""
    reward = float(run("python", "-c", PLAY, MANIFEST, cwd=folder, path=programs))
    words = ["--policy", "constant:2", "--seed", 1, "--trace", "trace.csv"]
    run("envrack", "run", MANIFEST, *words, cwd=folder, path=programs)
    assert float((folder / "trace.csv").read_text().splitlines()[2].split(",")[3]) == reward != 0


@pytest.fixture(scope="module")
def repaired(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip = [sys.executable, "-m", "pip"]
    run(*pip, "wheel", "--no-build-isolation", "--no-deps", "--wheel-dir", folder, ROOT)
    run("auditwheel", "repair", "--wheel-dir", folder / "repaired", *folder.glob("*.whl"))
    (wheel,) = (folder / "repaired").glob("*manylinux*.whl")
    (ROOT / "dist").mkdir(exist_ok=True)
    return installed(folder / "venv", shutil.copy(wheel, ROOT / "dist"))


def test_the_repaired_wheel_runs_alone(repaired, tmp_path):
    assert_plays(repaired, tmp_path)
    listed = json.loads(run("envrack", "list", "--json", cwd=tmp_path, path=repaired))
    (package,) = repaired.parent.glob("lib/*/site-packages/envrack")
    assert {Path(item["path"]) for item in listed} == set(package.glob("lib/envrack/plugins/*.so"))
    assert (package / "py.typed").exists() and (package / "_native.pyi").exists()
    binaries = [
        *package.rglob("*.so"),
        package / "bin/envrack",
        package / "lib/envrack/envrack-probe",
    ]
    for name, found in re.findall(r"(\S+) => (\S+)", run("ldd", *binaries)):
        assert SYSTEM_LIBRARY.match(name) or found.startswith(str(package)), name


def test_the_wheel_unpacks_files_and_carries_no_icu(repaired, tmp_path):
    (tmp_path / "in.xz").write_bytes(lzma.compress("date,имя\n2024-01-10,Газпром".encode("cp1251")))
    words = ["--set", "type=table", "--set", "timezone=Europe/Moscow", "--out", "out.csv"]
    run("envrack", "data", "in.xz", *words, cwd=tmp_path, path=repaired)
    assert "2024-01-09T21:00:00Z,Газпром" in (tmp_path / "out.csv").read_text(encoding="utf-8")
    assert not list(repaired.parent.rglob("libicu*"))


def test_the_installed_command_reads_parquet_once_the_extra_is_there(repaired, tmp_path):
    bars = {"type": "bars", "path": str(tmp_path / "bars.parquet")}
    words = ["run", MANIFEST, "--set", f"data.bars={json.dumps(bars)}", "--steps", 5]
    run("envrack", "data", "--set", "type=synthetic", "--out", tmp_path / "b.csv", path=repaired)
    pd.read_csv(tmp_path / "b.csv", parse_dates=["timestamp"]).to_parquet(bars["path"])
    assert "envrack[parquet]" in run("envrack", *words, path=repaired, expect=2)
    run(repaired / "pip", "install", "--no-compile", "pyarrow")
    assert "5 steps" in run("envrack", *words, path=repaired)


def test_the_installed_command_reaches_a_venue_once_ccxt_is_there(repaired, tmp_path, monkeypatch):
    for name, value in KEYS.items():
        monkeypatch.setenv(name, value)
    with closing(Perpetuals("bybit", tmp_path)) as venue:
        (tmp_path / "live.json").write_text(json.dumps(venue.manifest()))
        words = ["run", tmp_path / "live.json", "--policy", "constant:1", "--steps", 1]
        assert "envrack[ccxt]" in run("envrack", *words, path=repaired, expect=2)
        run(repaired / "pip", "install", "--no-compile", "envrack[ccxt]")
        run("envrack", *words, path=repaired)
        assert venue.position() == venue()["holding"] > 0


def test_the_packages_commands_are_reached(repaired, tmp_path):
    run(repaired / "pip", "install", "--no-compile", "arch", "plotly")
    run("envrack", "run", MANIFEST, "--trace", "t.csv", cwd=tmp_path, path=repaired)
    run("envrack", "report", "t.csv", "--out", "t.html", cwd=tmp_path, path=repaired)
    assert "drawdown" in (tmp_path / "t.html").read_text().lower()
    assert "envrack[serve]" in run("envrack", "serve", MANIFEST, path=repaired, expect=2)


def test_a_scaffold_builds_against_the_wheel(repaired, tmp_path):
    envrack, folder = repaired / "envrack", tmp_path / "mine"
    run(envrack, "new", "reward", "mine", cwd=tmp_path)
    prefix = run(envrack, "--cmake-dir").strip()
    assert prefix.startswith(str(repaired.parent))
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder)
    run("cmake", "--build", "build", cwd=folder)
    run(envrack, "run", "manifest.json", cwd=folder)


def test_a_plugin_package_is_found(repaired, tmp_path):
    run(repaired / "pip", "install", "scikit-build-core")
    example = shutil.copytree(ROOT / "examples" / "python" / "plugin_package", tmp_path / "example")
    run(repaired / "pip", "install", "--no-build-isolation", "--no-deps", example)
    assert float(run("python", "-c", PLAY, MANIFEST, "exposure", cwd=tmp_path, path=repaired)) < -1
    run("envrack", "run", MANIFEST, "--set", 'reward={"type": "exposure"}', path=repaired)


def test_pip_installs_the_last_commit_from_git(tmp_path):
    assert_plays(installed(tmp_path / "venv", f"git+{ROOT.as_uri()}"), tmp_path)
