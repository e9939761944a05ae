"""A swap keeps a model just while it would come out the same."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import envrack
import numpy as np
import pandas as pd
import pytest
from support.cli import ROOT, trading

FREE = {"allow_space_change": True, "allow_cold": True}
OTHER = {"type": "window", "length": 3}


def synthetic(**more):
    return {"type": "synthetic", "rows": 100} | more


class Counted:
    """A folder with the plugin."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "in").mkdir()
        (folder / "in/n.txt").write_text("1")
        (folder / "log").touch()
        self.build()

    def build(self, number=0, flags=0, headers="sdk/include"):
        defines = [f'-DLOG="{self.folder / "log"}"', f"-DBUILD={number}", f"-DTYPE_FLAGS={flags}"]
        source = Path(__file__).with_name("counted.c")
        words = ["cc", "-shared", "-fPIC", f"-I{ROOT / headers}", *defines, source]
        subprocess.run([*words, "-o", self.folder / "counted.so"], check=True)

    def make(self, edits=None, **asks):
        manifest = trading(
            plugin_paths=["counted.so"],
            data={"bars": synthetic(), "side": synthetic(seed=1)},
            features={"other": OTHER, "counted": {"type": "counted"} | asks},
            reward={"type": "pnl"},
        )
        (self.folder / "m.json").write_text(json.dumps(manifest))
        env = envrack.make(self.folder / "m.json", set=edits)
        env.reset(seed=0)
        return env

    def count(self, event="create"):
        return (self.folder / "log").read_text().split().count(event)


@pytest.fixture
def counted(tmp_path):
    return Counted(tmp_path)


def shown(env):
    return env.reset(seed=0)[0]["counted"].item()


UNRELATED = [
    ("reward.weight", 2),
    ("reward", {"type": "sharpe"}),
    ("features.other.length", 7),
    ("features.other", None),
    ("exchange.fee", 0.01),
    ("env.episode.steps", 5),
]


def test_a_swap_of_something_else_creates_nothing(counted):
    env = counted.make(in_create="table", in_ready="constant")
    before = shown(env)
    for path, value in UNRELATED:
        assert env.swap(path, value, **FREE)["counted"] == before
        assert "features.counted: counted is here" in env.describe()["notices"]
    assert (counted.count(), counted.count("destroy")) == (1, 0)


def test_what_a_plugin_reads_by_itself_is_read_again_on_request(counted, monkeypatch):
    monkeypatch.setenv("COUNTED", "1")
    env = counted.make(in_create="variable")
    monkeypatch.setenv("COUNTED", "2")
    other = counted.make(in_create="variable")
    assert (shown(env), shown(other)) == (1, 2)
    assert [one.swap("reward.weight", 2)["counted"] for one in (env, other)] == [1, 2]
    monkeypatch.setenv("COUNTED", "3")
    assert env.reload()["counted"] == 3


def test_a_plugin_of_abi_1_0_is_created_for_each_swap(counted, monkeypatch):
    counted.build(headers="tests/compatibility/v1/frozen/include")
    monkeypatch.setenv("COUNTED", "1")
    env = counted.make(in_create="variable")
    monkeypatch.setenv("COUNTED", "2")
    assert env.swap("reward.weight", 2)["counted"] == 2


CHANGES = [
    ("table", "data.side.price", 5),
    ("table", "data.side", None),
    ("tables", "data.more", synthetic()),
    ("constant", "env.bankrupt_below", 0.5),
    ("signal", "features.other.length", 7),
    ("signal", "features.other", None),
    ("signals", "features.other", None),
]


@pytest.mark.parametrize(
    ("stage", "question", "path", "value"),
    [(stage, *change) for stage in ("in_create", "in_ready") for change in CHANGES]
    + [("in_ready", "warm", "features.other.length", 7)],
)
def test_another_answer_makes_a_new_model(counted, stage, question, path, value):
    env = counted.make(**{stage: question})
    before = shown(env)
    env.swap(path, value, **FREE)
    after = shown(env)
    assert after != before and counted.count() == 2
    env.close()
    assert counted.count("destroy") == 2
    assert shown(counted.make({path: value}, **{stage: question})) == after


def rewrite(path, text):
    """With the same size and the same time of writing."""
    before = path.stat()
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


@pytest.mark.parametrize("question", ["file", "folder"])
def test_a_rewritten_file_is_read_again(counted, question):
    env = counted.make(in_create=question)
    rewrite(counted.folder / "in/n.txt", "2")
    assert (shown(env), shown(counted.make(in_create=question))) == (1, 2)
    assert env.swap("reward.weight", 2)["counted"] == 2


def test_a_rebuilt_library_is_not_shared(counted):
    old = counted.make()
    counted.build(number=5)
    assert (shown(counted.make()), shown(old)) == (5, 0)


@pytest.mark.parametrize("flags", [1, 4], ids=["caller_thread", "external"])
def test_these_are_created_every_time(counted, flags):
    counted.build(flags=flags)
    env = counted.make()
    env.swap("features.other.length", 7, **FREE)  # The env's `ready` must be told of it.
    assert counted.count() == 2


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_child_keeps_the_models_that_it_inherits(counted):
    env = counted.make()
    child = os.fork()
    if child == 0:
        try:
            counted.make()
            env.swap("reward.weight", 2)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert counted.count() == 2


def bars_file(path, close):
    rows = [f"2024-01-01T0{hour}:00:00Z,{close},{close},{close},{close},1" for hour in range(5)]
    return path, "\n".join(["timestamp,open,high,low,close,volume", *rows, ""])


def prices(path, **options):
    manifest = trading(
        data={"bars": {"type": "bars", "path": str(path)}}, action={"type": "weights"}
    )
    env = envrack.make(manifest, **options)
    env.reset(seed=0)
    return env, np.ravel(env.signal("price")).tolist()


def test_each_environment_reads_its_data_as_they_are_then(tmp_path):
    Path.write_text(*bars_file(tmp_path / "A.csv", 1))
    first = prices(tmp_path)
    rewrite(*bars_file(tmp_path / "A.csv", 2))
    second = prices(tmp_path)
    Path.write_text(*bars_file(tmp_path / "B.csv", 3))
    assert [first[1], second[1], prices(tmp_path)[1]] == [[1], [2], [2, 3]]

    frame = pd.read_csv(tmp_path / "B.csv")
    before = prices(tmp_path, data={"bars": frame})
    frame[["open", "high", "low", "close"]] *= 2
    assert [before[1], prices(tmp_path, data={"bars": frame})[1]] == [[3], [6]]


def test_threads_make_swap_and_drop_environments_at_once():
    def play(index):
        live = {"type": "replay", "table": "whole", "history": 30}
        scaled = {"type": "window", "length": 4, "columns": ["rsi_5"], "normalize": "zscore"}
        manifest = trading(data={"whole": synthetic(), "bars": live}, features={"w": scaled})
        env = envrack.make(manifest)
        env.reset(seed=0)
        seen = []
        for step in range(30):
            if step == index:
                env.swap("exchange.fee", 0.001)
            seen.append(env.step(0)[0]["w"].tolist())
        return seen

    alone = play(0)
    with ThreadPoolExecutor(4) as threads:
        assert all(seen == alone for seen in threads.map(play, range(12)))
