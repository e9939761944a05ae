import collections
import itertools
import shutil

import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem import rdMolTransforms
from support.cli import BUILD, ENVRACK
from support.molecules import array, conformer, mol_block
from support.widths import at_width, wider_widths

GRAPH = {"graph": {"type": "molecular_graph"}}


def test_butane_is_lower_anti_than_gauche(cli):
    features = {"angle": {"type": "torsions", "encoding": "degrees"}}
    manifest = conformer({"alkane": 4}, "torsion_bins", features=features)
    _, anti, minus, plus = cli.play(manifest, [[0], [2], [4]], signals=["energy", "angle"])
    assert [anti["energy"], minus["energy"], plus["energy"]] == pytest.approx(
        [-5.0760, -4.2938, -4.2938], abs=1e-4
    )
    assert [abs(anti["angle[0]"]), minus["angle[0]"], plus["angle[0]"]] == pytest.approx(
        [180, -65.3, 65.3], abs=0.1
    )


def test_bins_are_evenly_spaced_from_minus_180(cli):
    manifest = conformer("CCCCC", minimize=0) | {"action": {"type": "torsion_bins", "bins": 8}}
    rows = cli.play(manifest, [[0, 7], [4, 1]], signals=["torsion_targets"])
    assert [array(row, "torsion_targets").tolist() for row in rows[1:]] == [[-180, 135], [0, -135]]
    assert "8" in cli.refusal(manifest, [[8, 0]])


def test_an_episode_truncates_and_the_next_owes_it_nothing(cli):
    actions = [[10, 70, -100], [-60, 60, 170]]
    reward = [{"type": "gibbs_pruned", "E0": -5}, {"type": "gibbs", "E0": -5}]
    rows = cli.play(conformer("CCCCCC", reward=reward, steps=2), actions * 2)
    assert [(row["truncated"], row["terminated"]) for row in rows[:3]] == [(0, 0), (0, 0), (1, 0)]
    assert [row | {"episode": 0} for row in rows[3:6]] == rows[:3]
    assert rows[2]["lowest_energy"] == min(rows[1]["energy"], rows[2]["energy"])


@pytest.mark.parametrize(("start", "same"), [("initial", True), ("previous", False)])
def test_from_decides_whether_earlier_steps_matter(cli, start, same):
    rows = cli.play(conformer("CCCCC", minimize=3, **{"from": start}), [[60, 60], [60, 60]])
    assert (rows[1]["energy"] == rows[2]["energy"]) == same
    assert not rows[1]["converged"]


def test_lanes_and_threads_change_no_result(cli):
    manifest = conformer(
        ["CCCC", "OCC(C)CC=O", {"branched_alkane": 7}],
        reward={"type": "gibbs_pruned", "mode": "log"},
        level=3,
        steps=3,
        survey=3,
    )
    together = cli.play(manifest, None, "--lanes", 3, "--threads", 2, "--episodes", 3)
    for lane in range(3):
        alone = cli.play(manifest, None, "--seed", lane, "--threads", 1, "--episodes", 3)
        assert [row | {"lane": 0} for row in together if row["lane"] == lane] == alone


def test_the_vector_width_changes_no_result(cli):
    manifest = conformer("OCC(C)CC=O", steps=3)
    narrow = cli.play(manifest, env=at_width("baseline"))
    for width in wider_widths():
        assert cli.play(manifest, env=at_width(width)) == narrow


def test_describe_shows_how_to_give_a_molecule(cli):
    assert "molecule.branched_alkane: a whole number" in cli("describe", "conformer").stdout


def test_without_the_plugin_a_manifest_is_told_to_install_rdkit(cli, monkeypatch):
    prefix = cli.folder / "prefix"
    shutil.copytree(
        BUILD / "lib/envrack",
        prefix / "lib/envrack",
        ignore=lambda _, names: [name for name in names if name.endswith(".so")],
    )
    (prefix / "bin").mkdir()
    monkeypatch.setattr("support.cli.ENVRACK", shutil.copy(ENVRACK, prefix / "bin"))
    assert "librdkit-dev" in cli.refusal(conformer("CCCC"))


def shares(cli, *options, **env):
    manifest = conformer([{"alkane": n} for n in (4, 5, 6, 7)], steps=1, minimize=0, **env)
    rows = cli.play(manifest, None, "--episodes", 1000, *options, signals=["molecule"])
    counts = collections.Counter(row["molecule"] for row in rows if row["step"] == 1)
    return [counts[molecule] / 1000 for molecule in range(4)]


def test_the_curriculum_favours_the_hardest_molecule_in_play(cli):
    assert shares(cli) == [1, 0, 0, 0]
    assert shares(cli, level=2) == pytest.approx([0.5, 0.5, 0, 0], abs=0.05)
    assert shares(cli, "--setting", "level=3") == pytest.approx([0.25, 0.25, 0.5, 0], abs=0.05)
    assert shares(cli, level=4, pick="uniform") == pytest.approx([0.25] * 4, abs=0.05)


def test_branched_alkanes_differ_by_seed_and_have_no_quaternary_carbon(cli):
    shapes = set()
    for seed in range(3):
        manifest = conformer({"branched_alkane": 12, "seed": seed}, features=GRAPH, steps=1)
        edges = array(cli.play(manifest, signals=["graph_edges"])[0], "graph_edges", 22, 2)
        degrees = collections.Counter(edges[:, 0])
        assert (len(degrees), max(degrees.values())) == (12, 3)
        shapes.add(edges.tobytes())
    assert len(shapes) == 3


def handedness(block, coordinates):
    molecule = Chem.MolFromMolBlock(block, removeHs=False)
    molecule.GetConformer().SetPositions(coordinates)
    Chem.AssignStereochemistryFrom3D(molecule)
    return np.array([int(atom.GetChiralTag()) for atom in molecule.GetAtoms()])


def test_an_inverted_stereocentre_is_flagged(cli):
    block = mol_block("CC[C@H](C)[C@@H](CC)[C@H](C)[C@@H](C)C(C)CC")
    cli.write("molecule.mol", block)
    manifest = conformer({"path": "molecule.mol"}, "torsion_bins", steps=150, minimize=100)
    rows = cli.play(manifest, signals=["coordinates", "stereo_inverted", "inverted_centres"])
    hands = [handedness(block, array(row, "coordinates", -1, 3)) for row in rows]
    flips = [(before != after).any() for before, after in itertools.pairwise(hands)]
    assert 0 < sum(flips) < len(flips)
    assert [row["stereo_inverted"] for row in rows[1:]] == flips
    assert [row["inverted_centres"] for row in rows] == [(h != hands[0]).sum() for h in hands]


def test_an_episode_exports_as_sdf(cli):
    manifest = conformer({"smiles": "C[C@H](O)CCc1ccccc1", "name": "$$$$\nalcohol"}, steps=3)
    rows = cli.play(manifest, None, "--export", "out.sdf", signals=["energy", "coordinates"])
    records = list(Chem.SDMolSupplier(str(cli.folder / "out.sdf"), removeHs=False))
    for record, row in zip(records, rows[1:], strict=True):
        assert record.GetProp("_Name").strip() == "$$$$ alcohol"
        assert Chem.MolToSmiles(Chem.RemoveHs(record)) == "C[C@H](O)CCc1ccccc1"
        assert float(record.GetProp("energy")) == row["energy"]
        assert int(record.GetProp("step")) == row["step"]
        expected = array(row, "coordinates", -1, 3)
        assert record.GetConformer().GetPositions() == pytest.approx(expected, abs=6e-5)

    again = conformer({"path": "out.sdf"}, steps=1, level=3, minimize=0)
    starts = {
        row["molecule"]: row["energy"]
        for row in cli.play(again, None, "--episodes", 30)
        if row["step"] == 0
    }
    assert starts == pytest.approx({i: row["energy"] for i, row in enumerate(rows[1:])}, abs=1e-3)

    manifest["env"]["keep_conformers"] = False
    assert "keep_conformers" in cli.refusal(manifest, None, "--export", "out.sdf")


BUTANE = mol_block("CCCC")


@pytest.mark.parametrize(
    "text",
    [
        BUTANE.replace("\n", "\r\n"),
        BUTANE.replace("\n", "\r"),
        "\ufeff" + BUTANE.rstrip(),
        BUTANE + ">  <note>\nx\n\n$$$$\n\n",
        Chem.MolToV3KMolBlock(Chem.MolFromMolBlock(BUTANE, removeHs=False)),
        BUTANE.encode("utf-16"),
    ],
    ids=["crlf", "cr", "bom", "sdf", "v3000", "utf16"],
)
def test_a_file_keeps_its_coordinates_however_it_was_saved(cli, text):
    cli.write("molecule.mol", text)
    row = cli.play(conformer({"path": "molecule.mol"}, steps=1), signals=["coordinates"])[0]
    expected = Chem.MolFromMolBlock(BUTANE, removeHs=False).GetConformer().GetPositions()
    assert array(row, "coordinates", 14, 3) == pytest.approx(expected, abs=1e-9)


def test_a_file_without_hydrogens_or_depth_is_completed(cli):
    heavy = Chem.MolFromMolBlock(BUTANE)
    rdMolTransforms.SetDihedralDeg(heavy.GetConformer(), 0, 1, 2, 3, 100)
    drawing = Chem.MolToMolBlock(Chem.MolFromSmiles("CCCC"))
    manifest = conformer({"path": "molecule.mol"})
    for text, notice in [
        (Chem.MolToMolBlock(heavy), "10 hydrogens"),
        (drawing, "flat drawing"),
        (drawing.replace("2D", "3D"), "flat drawing"),
    ]:
        cli.write("molecule.mol", text)
        assert notice in cli(*cli.run_words(manifest, [[180]])).stdout
        assert cli.play(manifest, [[180]])[1]["energy"] == pytest.approx(-5.0760, abs=1e-4)


@pytest.mark.parametrize(
    ("smiles", "words"),
    [
        ("CC(CC", "not valid SMILES"),
        ("CCCC O", "space"),
        ("CCC(C)(C)(C)C", "valence"),
        ("CCCB(O)O", "cannot type: B, atom 3"),
        ("c1ccccc1C", "no torsions"),
        ("CC[C@]12C[C@@]1(F)C2", "could not be embedded"),
    ],
)
def test_a_bad_molecule_is_refused_by_name(cli, smiles, words):
    message = cli.refusal(conformer(["CCCC", {"smiles": smiles, "name": "culprit"}]))
    for part in ("env.molecules.1.smiles", "culprit", smiles, words):
        assert part in message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "No such file"),
        ("\n", "holds no molecule"),
        (BUTANE[:300], "not valid MOL or SDF"),
        (BUTANE + BUTANE, "$$$$"),
        (BUTANE + "$$$$\nrubbish\n", "from line 34"),
        (b"\x1f\x8b\x08\0\0\0\0\0" + BUTANE.encode(), "not plain text"),
        (BUTANE.replace(BUTANE.split("\n")[5], BUTANE.split("\n")[4]), "bond of 0 angstroms"),
    ],
    ids=["missing", "empty", "cut", "joined", "second", "packed", "coincident"],
)
def test_a_bad_file_is_refused_by_name(cli, text, words):
    if text is not None:
        cli.write("bad.sdf", text)
    message = cli.refusal(conformer({"path": "bad.sdf"}))
    assert "bad.sdf" in message
    assert words in message


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (conformer({"smiles": "CCCC", "alkane": 4}), "exactly one"),
        (conformer([{"smile": "CCCC"}]), "did you mean 'smiles'"),
        (conformer("CCCC", level=2), "number of molecules"),
        (conformer({"alkane": 30}, steps=1_000_000), "keep_conformers"),
        (conformer("CCCC") | {"env": {"type": "conformer"}}, "smiles"),
        ({"envrack": 1, "env": conformer("CCCC")["env"]}, "torsion_bins"),
    ],
)
def test_a_bad_manifest_says_what_to_do(cli, manifest, words):
    assert words in cli.refusal(manifest)
