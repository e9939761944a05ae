"""A plugin of ABI 1.1 and a program that embeds the host run, built with that day's headers."""

import json
import subprocess

import envrack
import pytest
from support.cli import BUILD
from support.releases import FOLDER

V2 = FOLDER / "v2"
MANIFEST = json.loads((V2 / "manifests/dial.json").read_text())


@pytest.fixture
def v2(old_cli):
    return old_cli(V2)


def test_the_policy_follows_the_mask(v2):
    rows = v2.play(MANIFEST, signals=["dial", "square", "lamps"])
    assert [row["dial"] for row in rows[:8]] == [0, 1, 2, 3, 2, 1, 0, 1]
    assert [row["square[0]"] for row in rows[:4]] == [0, 1, 4, 9]
    assert [rows[2][f"lamps[{i}]"] for i in range(4)] == [0, 0, 200, 0]


def test_the_hosts_services_answer(v2):
    told = v2("run", "dial.json").stdout
    assert "features.square: square" in told
    assert "updown sees square of v2_dial" in told


def test_a_flat_row_a_mask_and_a_view_with_an_argument(v2):
    with envrack.make_vec(v2.folder / "dial.json", 2, flatten=True) as envs:
        envs.reset()
        envs.step([2, 1])
        assert envs.step([2, 1])[0].tolist() == [[4, 0, 0, 200, 0], [0, 200, 0, 0, 0]]
        assert envs.action_masks().tolist() == [[1, 1, 1], [0, 1, 1]]
        assert envs.view("echo:hello") == b"echo:hello"


def test_the_audit_is_heard(v2):
    checks = json.loads(v2("check", "dial.json", "--json").stdout)["checks"]
    (audit,) = [line for line in checks if line["check"] == "audit"]
    assert audit["status"] == "warning" and "the dial is worn" in audit["detail"]


@pytest.mark.unsanitized("its program is built without the sanitizer's runtime")
def test_a_program_embeds_the_host(v2):
    library = [f"-L{BUILD / 'lib'}", f"-Wl,-rpath,{BUILD / 'lib'}", "-lenvrack-host"]
    words = ["cc", "-std=c99", "-I", V2 / "frozen/include", V2 / "programs/embedder.c", *library]
    subprocess.run([*words, "-o", "embedder"], cwd=v2.folder, check=True)
    assert subprocess.check_output("./embedder", cwd=v2.folder, text=True).splitlines() == [
        "known 1 1 1 1",
        "mask of action",
        "rewards 10 0",
        "rewards 0 10",
        "rewards 200 100",
        "refused 1",
    ]
