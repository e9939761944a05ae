"""The ARM build gives the traces that this machine's does. `./dev test-arm` runs this file."""

import gzip
import json
import shlex
import subprocess

import pytest
from rdkit import Chem
from rdkit.Chem import AllChem
from support.cli import ROOT, read_csv, trading
from support.market import random_bars, save

CONFORMERS = sorted((ROOT / "examples/manifests").glob("conformer_*.json"))
EXAMPLES = sorted({*(ROOT / "examples/manifests").glob("*.json")} - {*CONFORMERS})
QEMU = ["qemu-aarch64", "-L", str(ROOT / "build/arm-root")]
AARCH64 = 183


@pytest.fixture(scope="module")
def arm_program(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("arm")
    subprocess.run(["cmake", "--install", ROOT / "build/arm", "--prefix", prefix], check=True)
    # The kernel cannot start the programs that the host runs, so each becomes a script.
    for script in list(prefix.glob("lib/envrack/envrack-*")):
        program = script.rename(script.with_suffix(".arm"))
        script.write_text(f'#!/bin/sh\nexec {shlex.join([*QEMU, str(program)])} "$@"\n')
        script.chmod(0o755)
    assert (prefix / "bin/envrack").read_bytes()[18] == AARCH64
    return prefix / "bin/envrack"


@pytest.fixture
def arm(cli, arm_program):
    def run(*words):
        command = [*QEMU, arm_program, *map(str, words)]
        done = subprocess.run(command, cwd=cli.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run


def near(value):
    return value if isinstance(value, str) else pytest.approx(value, 1e-9, 1e-9, nan_ok=True)


def assert_same_trace(cli, arm, manifest, *options, steps=150):
    words = ["run", manifest, "--lanes", 9, "--threads", 2, "--seed", 5, "--steps", steps, *options]
    cli(*words, "--trace", "here.csv")
    arm(*words, "--trace", "there.csv")
    here, there = read_csv(cli.folder / "here.csv"), read_csv(cli.folder / "there.csv")
    assert any(row["reward"] for row in here)
    for found, expected in zip(there, here, strict=True):
        assert found == {name: near(value) for name, value in expected.items()}


def test_it_has_every_component(cli, arm):
    def components(run):
        return {(one["kind"], one["name"]) for one in json.loads(run("list", "--json").stdout)}

    assert components(arm) == components(cli)


@pytest.mark.parametrize("manifest", EXAMPLES, ids=lambda path: path.stem)
def test_an_example(cli, arm, manifest):
    assert_same_trace(cli, arm, manifest)


@pytest.mark.parametrize("example", CONFORMERS, ids=lambda path: path.stem)
def test_conformers_of_molecules_from_a_file(cli, arm, example):
    """RDKit embeds a SMILES differently on ARM, so these bring their own coordinates."""
    with Chem.SDWriter(cli.folder / "molecules.sdf") as file:
        for smiles in "CCCCO", "CC(C)CCC":
            molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
            AllChem.EmbedMolecule(molecule, randomSeed=1)
            file.write(molecule)
    manifest = json.loads(example.read_text())
    manifest["env"].pop("molecule", None)
    manifest["env"] |= {"molecules": [{"path": "molecules.sdf"}], "level": 2}
    assert_same_trace(cli, arm, cli.write("manifest.json", manifest), steps=5)


def test_observations_and_swaps(cli, arm):
    manifest = ROOT / "examples/manifests/observations.json"
    features = ",".join(json.loads(manifest.read_text())["features"])
    swap = '60:reward=[{"type": "sortino"}, {"type": "formula", "expression": "tanh(position)"}]'
    assert_same_trace(cli, arm, manifest, "--signals", features, "--swap", swap)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_saved_file(cli, arm, encoding):
    """A `char` has no sign on ARM, which code that reads bytes could show."""
    save(cli, "plain.csv", random_bars(300))
    header, *rows = (cli.folder / "plain.csv").read_text().splitlines()
    lines = [f"{header},symbol", *(f"{row},Société Générale" for row in rows)]
    text = "\r\n".join(lines).replace(",", ";").replace(".", ",")
    cli.write("bars.csv.gz", gzip.compress(text.encode(encoding)))
    bars = {"type": "bars", "path": "bars.csv.gz", "symbols": ["Société Générale"]}
    assert_same_trace(cli, arm, cli.write("manifest.json", trading(data={"bars": bars})))


def test_a_manifest_passes_its_checks(arm):
    assert json.loads(arm("check", ROOT / "examples/manifests/orders.json", "--json").stdout)[
        "passed"
    ]
