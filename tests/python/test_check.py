"""`envrack.check` makes the command's checks, on frames and Python components too."""

import ctypes
import importlib.util
import os
import signal
import sys
import threading
import time

import envrack
import numpy as np
import pytest
from support.c_reward import c_reward
from support.cli import trading
from support.leaks import bars_of, walk

DATA = {"bars": bars_of(walk(200))}


def having(status, result):
    return {line["check"]: line["detail"] for line in result.checks if line["status"] == status}


def feature(mistake=lambda: None, ahead=0):
    class Changes(envrack.Component):
        def create(self, setup):
            print("3 is no verdict")
            close = setup.table("bars")["close"]
            self.changes = np.roll(np.diff(close, prepend=close[0]), -ahead)
            self.bar, self.output = setup.input("bar"), setup.observation(shape=2)

        def observe(self, lanes):
            mistake()
            bar = lanes[self.bar]
            lanes[self.output] = np.stack([bar % 2, self.changes[bar]], axis=1)

    return trading(features={"mine": Changes()})


def test_sound_frames_and_components_pass():
    result = envrack.check(
        feature(), data=DATA, reward=lambda before, now, info: now - before, flatten=True
    )
    assert result.passed
    assert result
    assert {"lanes", "snapshot", "look-ahead", "leaks", "audit"} <= set(having("ok", result))
    assert len(str(result).splitlines()) == 1 + len(result.checks) + 2


def test_a_python_feature_that_reads_ahead_fails_both_ways():
    result = envrack.check(feature(ahead=1), data=DATA)
    assert not result
    assert list(having("failed", result)) == ["look-ahead", "leaks"]
    assert "FAILED   leaks       'mine.1' knows the future" in repr(result)
    assert "`period`" not in repr(result)


def test_a_frame_with_a_leak_fails_until_it_is_marked(cli):
    window = {"type": "window", "table": "mine", "length": 1}
    path = cli.write("m.json", trading(features={"mine": window}))
    data = DATA | {"mine": DATA["bars"].close.pct_change().dropna()}
    assert list(having("failed", envrack.check(path, data=data))) == ["leaks"]
    assert envrack.check(path, data=data, set={"intended_leaks": ["mine"]}).passed


def test_a_frame_under_a_misspelt_name_gets_a_warning():
    result = envrack.check(trading(), data=DATA | {"bar": DATA["bars"]})
    assert having("warning", result)["compose"].startswith("data.bar: no component reads")
    assert "data.bars" not in str(result)


@pytest.mark.crashes
@pytest.mark.parametrize(
    ("mistake", "words"),
    [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: ctypes.string_at(0), "crashed")],
)
def test_a_mistake_in_python_is_a_failed_line(mistake, words):
    assert words in having("failed", envrack.check(feature(mistake), data=DATA))["outputs"]


@pytest.mark.crashes
@pytest.mark.parametrize(("step", "words"), [("abort();", "crashed"), ("pause();", "hung")])
def test_a_native_crash_or_hang_is_a_failed_line(cli, step, words):
    path = cli.write("m.json", trading(**c_reward(cli, step=step)))
    assert words in having("failed", envrack.check(path, data=DATA, timeout=10))["outputs"]


def test_a_class_from_a_module_that_cannot_be_imported(cli, monkeypatch):
    source = "class Gain:\n    def compute(self, before, now, info):\n        return now - before"
    spec = importlib.util.spec_from_file_location("by_path", cli.write("elsewhere.py", source))
    monkeypatch.setitem(sys.modules, "by_path", module := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    result = envrack.check(trading(), data=DATA, reward=module.Gain())
    assert result.passed, result


def test_ctrl_c_ends_it():
    timer = threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        envrack.check(feature(lambda: time.sleep(1000)), data=DATA, timeout=1000)
    timer.join()


def test_what_acts_on_the_world_outside_is_not_created(tmp_path):
    class Outside(envrack.Component):
        external = True

        def create(self, setup):
            (tmp_path / "created").touch()

    result = envrack.check(trading(features={"outside": Outside()}), data=DATA)
    assert "world outside" in having("skipped", result)["compose"]
    assert not (tmp_path / "created").exists()


def test_bad_input_raises():
    lock = threading.Lock()
    for manifest, options, words in [
        (trading(env={"type": "tradng"}), {}, "'trading'"),
        (trading(), {"timeout": 0}, "timeout"),
        (trading(), {"dta": 1}, "'data'"),
        (feature(lambda: lock), {}, "cannot be pickled"),
    ]:
        with pytest.raises(envrack.InputError, match=words):
            envrack.check(manifest, data=DATA, **options)


def test_an_oracle_passes_once_it_is_marked_as_a_whole():
    assert envrack.check(feature(ahead=1) | {"intended_leaks": ["mine"]}, data=DATA)
    result = envrack.check(feature(ahead=1) | {"intended_leaks": ["mine.1"]}, data=DATA)
    assert list(having("failed", result)) == ["look-ahead"]


def test_a_broken_build_is_not_hidden_by_an_installed_one(cli, caplog):
    manifest = trading(reward=c_reward(cli)["reward"])
    broken = cli.write("build/own.so", "")
    options = {"data": DATA, "plugin_paths": [broken.parent, cli.folder]}
    result = envrack.check(manifest, **options)
    assert not result and f"skipped {broken}" in having("failed", result)["abi"]
    envrack.make(manifest, **options).close()
    assert caplog.text.count(f"skipped {broken}") == 1
