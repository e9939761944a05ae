"""ext/precompute.h, seen through the rows that a plugin in C has to read."""

import subprocess
from pathlib import Path

import envrack
import pytest
from support.cli import ROOT, trading

BARS = {"type": "synthetic", "rows": 30}
LIVE = {"all": BARS, "bars": {"type": "replay", "table": "all", "history": 26}}


@pytest.fixture
def summed(tmp_path):
    """A way to make environments with the plugin, and one to get what each `make` has read."""
    words = ["cc", "-shared", "-fPIC", f"-I{ROOT / 'sdk/include'}", f'-DLOG="{tmp_path / "log"}"']
    source = Path(__file__).with_name("summed.c")
    subprocess.run([*words, source, "-o", tmp_path / "summed.so"], check=True)

    def make(data, **parameters):
        features = {"sum": {"type": "summed", "scale": 1} | parameters}
        # A trial's child would write to the log too.
        manifest = trading(data=data, features=features, guard={"trial": False})
        env = envrack.make(manifest, plugin_paths=[tmp_path])
        return env, env.reset(seed=0)[0]["sum"]

    return make, lambda: [int(rows) for rows in (tmp_path / "log").read_text().split()]


def test_an_ignored_parameter_computes_nothing(summed):
    make, reads = summed
    env, total = make({"bars": BARS})
    assert env.swap("features.sum.scale", 2)["sum"] == 2 * total
    other, fourfold = make({"bars": BARS}, scale=4)
    assert fourfold == 4 * total and reads() == [30]
    assert "features.sum: it has added them up" in other.describe()["notices"]


def test_any_other_parameter_or_table_does(summed):
    make, reads = summed
    env, total = make({"bars": BARS})
    env.swap("features.sum.other", 1)
    assert make({"bars": BARS | {"seed": 1}})[1] != total
    assert reads() == [30, 30, 30]


@pytest.mark.parametrize(
    ("parameters", "rows"), [({}, [26, 1, 1, 1, 1]), ({"picky": True}, [26, 27, 28, 29, 30])]
)
def test_a_live_row_is_read_once_unless_the_plugin_declines(summed, parameters, rows):
    make, reads = summed
    env, _ = make(LIVE, **parameters)
    totals = [env.step(0)[0]["sum"] for _ in range(4)]
    assert reads() == rows
    assert totals[-1] == make({"bars": BARS})[1]
