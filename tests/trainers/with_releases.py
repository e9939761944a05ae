"""A training that a release stored goes on in this one."""

import json

import pytest
from support.cli import Cli
from support.releases import FOLDER, lay_out

TRAININGS = sorted(FOLDER.glob("v*/frozen/runs/policy"))


@pytest.mark.parametrize("training", TRAININGS, ids=lambda path: path.parts[-4])
def test_it_is_resumed(tmp_path, training):
    cli = Cli(lay_out(training.parents[2], tmp_path))
    words = ["train", "trained.json", "--set", "policy=null", "--out", "policy", "--resume"]
    (run,) = json.loads(cli(*words, "--steps", 1024, "--json").stdout)["runs"]
    assert run["steps"] == 1024
