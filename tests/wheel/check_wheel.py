"""The wheel, as users install it. `./dev test-wheel` runs this file, and pytest alone does not."""

import json
import lzma
import os
import re
import shutil
import subprocess
import tarfile
import venv
from contextlib import closing
from importlib.metadata import PathDistribution
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from support import venues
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


@pytest.fixture(scope="module")
def repaired(wheel, tmp_path_factory):
    """The programs of a fresh environment."""
    folder = tmp_path_factory.mktemp("venv")
    venv.create(folder, with_pip=True)
    run(folder / "bin" / "pip", "install", "--no-compile", wheel, cwd=folder)
    return folder / "bin"


@pytest.fixture(scope="module")
def package(repaired):
    (folder,) = repaired.parent.glob("lib/*/site-packages/envrack")
    return folder


@pytest.fixture(scope="module")
def installed(package):
    (folder,) = package.parent.glob("envrack-*.dist-info")
    return PathDistribution(folder)


def notice_index(installed):
    """The lines under each name in the list of other people's code."""
    text = installed.read_text("licenses/third-party/README.txt")
    return dict(re.findall(r"(?m)^(\S+) \S+: .*\n((?:  .*\n)+)", text))


def test_the_repaired_wheel_runs_alone(repaired, package, tmp_path):
    """With nothing on the PATH but the environment, and so with no compiler."""
    reward = float(run("python", "-c", PLAY, MANIFEST, cwd=tmp_path, path=repaired))
    words = ["--policy", "constant:2", "--seed", 1, "--trace", "trace.csv"]
    run("envrack", "run", MANIFEST, *words, cwd=tmp_path, path=repaired)
    assert float((tmp_path / "trace.csv").read_text().splitlines()[2].split(",")[3]) == reward != 0

    listed = json.loads(run("envrack", "list", "--json", cwd=tmp_path, path=repaired))
    assert {Path(item["path"]) for item in listed} == set(package.glob("lib/envrack/plugins/*.so"))
    assert (package / "py.typed").exists() and (package / "_native.pyi").exists()
    binaries = [*package.rglob("*.so"), *package.glob("bin/*"), *package.glob("lib/*/envrack-*")]
    for name, found in re.findall(r"(\S+) => (\S+)", run("ldd", *binaries)):
        assert SYSTEM_LIBRARY.match(name) or found.startswith(str(package)), name


def test_the_licence_is_declared_and_beside_the_headers(package, installed):
    licence = (ROOT / "LICENSE").read_text()
    assert installed.metadata["License-Expression"] == "MIT"
    assert installed.read_text("licenses/LICENSE") == licence
    assert (package / "include/envrack/LICENSE").read_text() == licence


def test_every_bundled_library_has_its_notice(package, installed):
    index = notice_index(installed)
    libraries = {path.name for path in package.with_name("envrack.libs").iterdir()}
    assert set(re.findall(r"shared (\S+)", "".join(index.values()))) == libraries != set()
    assert "static libarchive.a" in index["libarchive"]
    assert "static libboost_program_options.a" in index["boost1.74"]
    compiled_in = {name for name, lines in index.items() if "headers" in lines}
    assert compiled_in >= {"eigen3", "fmtlib", "nanobind", "nlohmann-json3", "valijson", "xxhash"}

    declared = installed.metadata.get_all("License-File")
    texts = {file: installed.read_text(f"licenses/{file}") for file in declared}
    for name in index:
        own = [text for file, text in texts.items() if file.startswith(f"third-party/{name}/")]
        assert "copyright" in "".join(own).lower(), name
    assert "Goetghebuer-Planchon" in texts["third-party/nanobind/robin_map.txt"]
    assert "END OF TERMS AND CONDITIONS" in texts["third-party/openssl/Apache-2.0"]


@pytest.mark.parametrize("name", ["eigen3", "uchardet"])
def test_a_part_under_the_mpl_comes_with_its_source(installed, name):
    (file,) = (file for file in installed.files if file.match(f"{name}/source/*.orig.tar.*z*"))
    with tarfile.open(file.locate()) as source:
        assert any(member.endswith(".h") for member in source.getnames())


def test_the_page_on_installing_names_what_is_bundled(installed):
    page = (ROOT / "docs/reference/installing.md").read_text()
    section = page.split("## What a wheel bundles")[1].split("\n## ")[0]
    assert set(re.findall(r"(?m)^\| `([^`]+)`", section)) == set(notice_index(installed))


@pytest.mark.parametrize("name", ["a.csv.zip", "a.csv.tar.gz", "a.csv.bz2", "a.csv.zst"])
def test_the_wheel_reads_packed_bars(repaired, tmp_path, name):
    def read(*words):
        run("envrack", "data", *words, "--out", "out.csv", cwd=tmp_path, path=repaired)
        return (tmp_path / "out.csv").read_bytes()

    text = read("--set", "type=synthetic")
    if name.endswith(".zst"):
        (tmp_path / name).write_bytes(pa.compress(text, "zstd", asbytes=True))
    elif name.endswith(".tar.gz"):
        with tarfile.open(tmp_path / name, "w:gz") as archive:
            archive.add(tmp_path / "out.csv", "a.csv")
    else:
        pd.read_csv(tmp_path / "out.csv", dtype=str).to_csv(tmp_path / name, index=False)
    assert read(name) == text


def test_the_wheel_embeds_molecules(repaired):
    manifest = MANIFEST.with_name("conformer_threshold.json")
    assert "3 steps" in run("envrack", "run", manifest, "--steps", 3, path=repaired)


def test_the_bundled_libcurl_verifies_certificates(repaired, tmp_path, monkeypatch):
    for name, value in venues.KEYS.items():
        monkeypatch.setenv(name, value)
    pem = venues.self_signed(tmp_path)
    with closing(venues.StandIn("binance", tmp_path, "--certificate", pem)) as venue:
        (tmp_path / "live.json").write_text(json.dumps(venue.manifest()))
        words = ["run", tmp_path / "live.json", "--policy", "constant:1", "--steps", 1]
        assert "cannot be verified" in run("envrack", *words, path=repaired, expect=1)
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        run("envrack", *words, path=repaired)
        assert venue.position() > 0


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
