"""A new build is tried in a child process, and a bad one changes nothing."""

import os
import pickle
import threading
import time

import envrack
import numpy as np
import pytest
from support.c_reward import c_reward
from support.subject import (
    CRASHES,
    ERROR,
    HANG,
    NAN,
    assert_alike,
    build,
    children,
    manifest,
    started,
)

pytestmark = [pytest.mark.crashes, pytest.mark.unsanitized("it forks threads", only="tsan")]

BOTH = {"features": {"mood": {"type": "subject"}}}


def assert_refused(folder, message, mistake, where="step", **sections):
    envs, twin = started(folder, **sections), started(folder / "twin", **sections)
    before = children()
    build(folder, mistake, where, LANE=5)
    with pytest.raises(envrack.Failure, match=message):
        envs.reload()
    assert children() == before
    assert envs.last_swap is None
    assert_alike(envs, twin, 15)


@pytest.mark.parametrize("where", ["create", "ready", "destroy", "reset", "step", "observe"])
def test_a_crash_is_refused_by_component_and_stage(tmp_path, where):
    message = rf"features.mood \(subject\): it crashed \(Segmentation fault\) in `{where}`"
    assert_refused(tmp_path, message, CRASHES["null"], where, **BOTH)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (CRASHES["assert"], r"crashed \(Aborted\) in `step`\nIt last printed: .*value == NULL"),
        (CRASHES["exit"], "exited with status 3 in `step`"),
        (CRASHES["recursion"], "crashed .* in `step`"),
        (NAN, r"reward \(subject\), in `step`, lane 5.* is nan"),
        (ERROR, r"reward \(subject\), in `step`, lane 5.*: it went wrong"),
        ("if (lanes->step[LANE] == 1) abort()", "crashed"),
        ("value[3] = 1", "wrote past the end of 'reward.subject'"),
        ("column(lanes, m->equity)[LANE] /= 2", "wrote to 'equity' of exchange"),
    ],
)
def test_each_kind_of_mistake_is_refused(tmp_path, mistake, message):
    assert_refused(tmp_path, message, mistake)


@pytest.mark.parametrize("where", ["create", "step"])
def test_a_hang_is_refused(tmp_path, where):
    message = rf"did not finish within 2s \(guard.timeout\) in `{where}`"
    assert_refused(tmp_path, message, HANG, where, guard={"timeout": "2s"})


def test_a_plugin_that_is_new_to_the_run_is_tried(tmp_path):
    build(tmp_path, CRASHES["null"])
    envs = started(tmp_path, reward={"type": "pnl"})
    with pytest.raises(envrack.Failure, match="crashed"):
        envs.swap("reward", {"type": "subject"})


def test_new_parameters_of_a_strangers_plugin_are_tried(tmp_path):
    build(tmp_path, "if (m->gain == 0) abort()")
    envs = started(tmp_path)
    with pytest.raises(envrack.Failure, match="crashed"):
        envs.swap("reward.gain", 0)


def test_lanes_that_were_never_reset_are_tried_too(tmp_path):
    envs = started(tmp_path)
    idle = envrack.make_vec(envs.describe()["manifest"], 8)
    build(tmp_path, CRASHES["null"])
    with pytest.raises(envrack.Failure, match="crashed"):
        idle.reload()


def test_a_trial_leaves_no_mark_on_a_good_build(tmp_path):
    envs, twin = started(tmp_path, **BOTH), started(tmp_path / "twin", **BOTH)
    envs.record_events()
    build(tmp_path, 'printf("unseen")', "migrate")
    envs.reload()
    assert envs.last_swap.reloaded == ["features.mood", "reward.subject"]
    assert envs.take_events() == []
    assert_alike(envs, twin, 15)


def test_the_trial_can_be_turned_off(tmp_path):
    envs = started(tmp_path, guard={"trial": False})
    build(tmp_path, NAN)
    envs.reload()
    with pytest.raises(envrack.Failure, match="nan"):
        envs.step(np.ones(8, int))


class Witness(envrack.Component):
    """Writes down the process of each call."""

    def __init__(self, log, external):
        self.log, self.external = log, external

    def note(self):
        with open(self.log, "a") as file:
            print(os.getpid(), file=file)

    def create(self, setup):
        self.note()
        self.output = setup.observation()

    def step(self, lanes):
        self.note()

    def observe(self, lanes):
        self.note()
        lanes[self.output] = 0


@pytest.mark.parametrize("external", [False, True])
def test_python_never_runs_in_a_trial(tmp_path, external):
    envs = started(tmp_path, 1, features={"seen": Witness(tmp_path / "log", external)})
    build(tmp_path, CRASHES["null"])
    with pytest.raises(envrack.Failure, match="crashed"):
        envs.reload()
    assert set((tmp_path / "log").read_text().split()) == {str(os.getpid())}


def test_what_acts_outside_is_taken_up_with_a_notice_and_no_trial(tmp_path, caplog):
    note = f'FILE* log = fopen("{tmp_path}/log", "a"); fprintf(log, "%d ", getpid()); fclose(log)'
    build(tmp_path, FLAGS=4)
    envs = started(tmp_path, 1)
    for where in ("create", "step"):
        build(tmp_path, note, where, FLAGS=4)
        envs.reload()
        envs.step(np.ones(1, int))
    assert "taken up with no trial, since it acts on the world outside" in caplog.text
    assert (tmp_path / "log").read_text().split() == [str(os.getpid())] * 2


def test_a_trial_cannot_write_to_open_files_and_pipes(tmp_path):
    envs = started(tmp_path)
    reader, writer = os.pipe()
    with open(tmp_path / "open", "w") as file:
        build(tmp_path, f'write({file.fileno()}, "x", 1); write({writer}, "x", 1); abort()')
        with pytest.raises(envrack.Failure):
            envs.reload()
    os.close(writer)
    assert os.read(reader, 1) == b""
    assert (tmp_path / "open").read_text() == ""
    os.close(reader)


def test_a_trial_reads_open_files_and_leaves_their_offsets(tmp_path):
    envs = started(tmp_path)
    (tmp_path / "open").write_bytes(b"abc" * 1000)
    with open(tmp_path / "open", "r+b", buffering=0) as file:
        file.seek(1)
        build(tmp_path, f"char c; if (read({file.fileno()}, &c, 1) != 1) abort()")
        envs.reload()
        assert file.read(2) == b"bc" and file.tell() == 3


def test_a_trial_leaves_other_threads_alone(tmp_path):
    envs, done = started(tmp_path), threading.Event()

    def multiply():
        while not done.is_set():
            np.ones((400, 400)) @ np.ones((400, 400))

    thread = threading.Thread(target=multiply, daemon=True)
    thread.start()
    for gain in range(2, 8):
        envs.swap("reward.gain", gain)
    done.set()
    thread.join(60)
    assert not thread.is_alive()


class Mood(envrack.Component):
    def create(self, setup):
        self.output = setup.observation()

    def observe(self, lanes):
        lanes[self.output] = 1


@pytest.mark.parametrize("is_reset", [False, True])
@pytest.mark.parametrize("where", ["reset", "step"])
def test_beside_a_python_feature_that_is_read_every_stage_is_tried(tmp_path, where, is_reset):
    build(tmp_path)
    reward = [{"type": "formula", "expression": "1 / mood"}, {"type": "subject"}]
    envs = envrack.make_vec(manifest(tmp_path, features={"mood": Mood()}, reward=reward), 8)
    if is_reset:
        envs.reset(seed=0)
    build(tmp_path, CRASHES["null"], where)
    with pytest.raises(envrack.Failure, match=f"crashed .* in `{where}`"):
        envs.reload()
    build(tmp_path, GAIN=2)
    envs.reload()


def test_what_fails_only_because_time_stands_still_is_taken_up(tmp_path, caplog):
    bars = {"type": "replay", "table": "history", "history": 20}
    data = {"history": {"type": "synthetic", "rows": 60}, "bars": bars}
    in_copy = f"if (getpid() != {os.getpid()}) *value = NAN"
    build(tmp_path, in_copy)
    envs = started(tmp_path, 1, data=data, env={"type": "trading"})
    build(tmp_path, in_copy, GAIN=2)
    envs.reload()
    assert "taken up although its trial failed" in caplog.text


def test_a_library_that_is_deleted_does_not_uncover_a_shipped_component(cli):
    whole = manifest(cli.folder) | c_reward(cli, name="pnl") | {"plugin_paths": [str(cli.folder)]}
    envs = envrack.make_vec(whole, 2)
    (cli.folder / "own.so").unlink()
    with pytest.raises(envrack.InputError, match=r"own\.so cannot be loaded now: it is gone"):
        envs.reload()


def test_a_pickle_tells_of_another_build(tmp_path, caplog):
    saved = pickle.dumps(started(tmp_path))
    pickle.loads(saved)
    assert "not the build" not in caplog.text
    build(tmp_path, GAIN=2)
    pickle.loads(saved)
    assert "reward: its library is not the build that was pickled" in caplog.text


def test_a_live_run_is_tried_without_waiting_for_rows(tmp_path):
    bars = {"type": "replay", "table": "history", "history": 20}
    data = {"history": {"type": "synthetic", "rows": 60}, "bars": bars}
    envs = started(tmp_path, 1, data=data, env={"type": "trading"})
    build(tmp_path, CRASHES["null"])
    with pytest.raises(envrack.Failure, match="in `step`"):
        envs.reload()
    build(tmp_path, GAIN=2)
    envs.reload()
    envs.step(np.ones(1, int))


def test_ctrl_c_ends_a_trial_that_hangs(tmp_path):
    envs = started(tmp_path, guard={"timeout": "1h"})
    before = children()
    build(tmp_path, f"kill(getppid(), 2); {HANG}")
    with pytest.raises(KeyboardInterrupt):
        envs.reload()
        time.sleep(1)
    assert children() == before
    assert envs.last_swap is None


def test_a_reload_uses_a_migration(tmp_path):
    envs, twin = started(tmp_path), started(tmp_path / "twin")
    build(tmp_path, REVISION=1)
    envs.reload()
    assert envs.last_swap.migrated == envs.last_swap.reloaded == ["reward.subject"]
    assert envs.last_swap.kept == ["env", "exchange", "action", "features.account"]
    hold = np.ones(8, int)
    np.testing.assert_allclose(envs.step(hold)[1], twin.step(hold)[1], atol=1e-9)


def test_a_migration_that_declines_leaves_a_fresh_start(tmp_path):
    build(tmp_path, REVISION=1)
    envs, twin = started(tmp_path), started(tmp_path / "twin")
    build(tmp_path, REVISION=2)
    envs.reload()
    assert envs.last_swap.started == ["reward.subject"]
    assert "no total" in envs.last_swap.reasons["reward.subject"]
    twin.swap("reward.gain", 2)
    hold = np.ones(8, int)
    np.testing.assert_allclose(2 * envs.step(hold)[1], twin.step(hold)[1], atol=1e-9)


def test_a_migration_that_crashes_is_refused(tmp_path):
    envs = started(tmp_path)
    build(tmp_path, CRASHES["null"], "migrate", REVISION=1)
    with pytest.raises(envrack.Failure, match="in `migrate`"):
        envs.reload()


def test_a_swap_says_what_started_afresh_and_why(tmp_path):
    envs = started(tmp_path, reward=[{"type": "sharpe", "window": 5}, {"type": "pnl"}])
    envs.swap("reward", {"type": "sharpe", "window": 6})
    report = envs.last_swap
    assert (report.started, report.removed) == (["reward.sharpe"], ["reward.pnl"])
    assert "parameters changed" in report.reasons["reward.sharpe"]
    assert "exchange" in report.kept and not report.spaces_changed
