"""An isolated component gives the same bits, and its mistakes end only its own process."""

import copy
import ctypes
import fcntl
import multiprocessing
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import envrack
import numpy as np
import pytest
from support.cli import ENVRACK
from support.subject import (
    CRASHES,
    ERROR,
    HANG,
    assert_alike,
    build,
    children,
    manifest,
    started,
    trigger,
)

pytestmark = [pytest.mark.crashes, pytest.mark.unsanitized("it forks threads", only="tsan")]

ALL = {"isolate": ["features", "reward"]}
MANY = {
    "features": {
        "mood": {"type": "subject"},
        "market": {"type": "window", "length": 4},
        "account": {"type": "account"},
        "score": {"type": "performance"},
    },
    "reward": [
        {"type": "subject"},
        {"type": "sharpe", "window": 5},
        {"type": "formula", "expression": "mood - prev_mood"},
    ],
}


@pytest.mark.parametrize("flatten", [False, True])
@pytest.mark.parametrize("mode", ["next_step", "same_step"])
@pytest.mark.parametrize(("lanes", "threads"), [(1, 1), (700, 3)])
def test_the_bits_and_the_events_are_the_same(tmp_path, lanes, threads, mode, flatten):
    options = {"threads": threads, "autoreset_mode": mode, "flatten": flatten}
    twin = started(tmp_path, lanes, options, **MANY)
    before = children()
    with started(tmp_path, lanes, options, guard=ALL, **MANY) as envs:
        assert len(children()) == len(before) + 7
        envs.record_events()
        twin.record_events()
        assert_alike(envs, twin, 20)
        assert envs.take_events() == twin.take_events() != []
        envs.restore(twin.snapshot())
        assert_alike(copy.deepcopy(envs), twin, 3)
    assert children() == before


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (CRASHES["null"], r"reward \(subject\): it crashed \(Segmentation fault\) in `step`"),
        (CRASHES["assert"], r"crashed \(Aborted\)"),
        (CRASHES["exit"], "exited with status 3"),
        (CRASHES["recursion"], "crashed"),
        (HANG, "did not finish within 2s"),
        (ERROR, "lane 5, episode 0, step 6: it went wrong"),
        ("column(lanes, m->equity)[LANE] = 1e9", "writing to 'equity', which it may only read"),
        ("value[1000 - LANE] = 1", "writing past the end of 'reward.subject'"),
    ],
)
def test_a_mistake_is_an_error_and_a_reset_goes_on(tmp_path, mistake, message):
    build(tmp_path, mistake, late=True, LANE=5)
    guard = {"isolate": ["reward.subject"], "timeout": "2s"}
    envs = started(tmp_path, 1000, {"threads": 2}, guard=guard)
    trigger(tmp_path)
    with pytest.raises(envrack.Failure, match=message):
        envs.step(np.ones(1000, int))
    (tmp_path / "now").unlink()
    twin = started(tmp_path, 1000)
    envs.reset(seed=1)
    twin.reset(seed=1)
    assert_alike(envs, twin, 3)


def test_writes_to_other_lanes_are_dropped(tmp_path):
    build(tmp_path, "value[1] = 1e9", "reset", late=True)
    envs, twin = started(tmp_path, guard=ALL), started(tmp_path / "twin")
    trigger(tmp_path)
    for one in (envs, twin):
        one.reset(options={"reset_mask": np.arange(8) == 0})
    assert_alike(envs, twin, 3)


def test_a_crash_while_it_is_created_is_an_error(tmp_path):
    build(tmp_path, CRASHES["null"], "create")
    with pytest.raises(envrack.Failure, match="in `create`"):
        started(tmp_path, guard=ALL)


@pytest.mark.parametrize(
    ("guard", "message"),
    [
        ({"isolate": ["reward.subjet"]}, "guard.isolate: .*reward.subject"),
        ({"isolate": ["exchange"]}, "only features and rewards"),
        ({"isolate": "reward.subject"}, "guard.isolate: expected a list"),
        ({"timeout": 5}, "guard.timeout: expected a duration"),
        ({"on_failure": "ignore"}, "guard.on_failure"),
        ({"trail": False}, "guard.trail: .*trial"),
    ],
)
def test_a_bad_guard_is_refused(tmp_path, guard, message):
    with pytest.raises(envrack.InputError, match=message):
        started(tmp_path, guard=guard)


def test_a_python_reward_cannot_be_isolated(tmp_path):
    reward = {"type": lambda *_: 0.0, "name": "mine"}
    with pytest.raises(envrack.InputError, match="not from a library"):
        started(tmp_path, reward=reward, guard={"isolate": ["reward.mine"]})


def test_an_isolated_entry_can_be_swapped_out_and_in(tmp_path):
    before = children()
    envs = started(tmp_path, guard={"isolate": ["reward.subject"]})
    envs.swap("reward", {"type": "pnl"})
    assert children() == before
    envs.swap("reward", {"type": "subject"})
    assert len(children()) == len(before) + 1


def test_the_process_outlives_the_thread_that_made_it(tmp_path):
    made = []
    thread = threading.Thread(target=lambda: made.append(started(tmp_path, guard=ALL)))
    thread.start()
    thread.join()
    assert_alike(made[0], started(tmp_path), 30)


def test_a_forked_copy_starts_processes_of_its_own(tmp_path):
    envs, twin = started(tmp_path, guard=ALL), started(tmp_path)
    child = multiprocessing.get_context("fork").Process(target=assert_alike, args=(envs, twin, 15))
    child.start()
    child.join(120)
    assert child.exitcode == 0
    assert_alike(envs, twin, 15)


def test_the_process_holds_no_lock_of_its_parent(tmp_path):
    with open(tmp_path / "locked", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        envs = started(tmp_path, guard=ALL)
    with envs, open(tmp_path / "locked") as again:
        assert fcntl.flock(again, fcntl.LOCK_EX | fcntl.LOCK_NB) is None


def test_a_thread_that_waits_for_input_does_not_hold_up_a_fork(tmp_path):
    libc, (reader, writer) = ctypes.CDLL(None), os.pipe()
    libc.fdopen.restype = ctypes.c_void_p
    stream = ctypes.c_void_p(libc.fdopen(reader, b"r"))
    thread = threading.Thread(target=libc.fgetc, args=[stream], daemon=True)
    thread.start()
    assert_alike(started(tmp_path, guard=ALL), started(tmp_path), 3)
    os.close(writer)
    thread.join()
    libc.fclose(stream)


def test_an_exit_without_isolation_is_no_success(cli):
    build(cli.folder, "exit(0)")
    done = cli("run", cli.write("run.json", manifest(cli.folder)), expect=1)
    assert "reward (subject) called exit() in `step`" in done.stderr


def test_live_rows_reach_an_isolated_feature(tmp_path):
    bars = {"type": "replay", "table": "history", "history": 20}
    data = {"history": {"type": "synthetic", "rows": 60}, "bars": bars}
    live = {"data": data, "env": {"type": "trading"}} | MANY
    assert_alike(started(tmp_path, 1, guard=ALL, **live), started(tmp_path, 1, **live), 10)


def test_no_process_outlives_a_killed_run(cli):
    build(cli.folder, f'puts("hung"); printf("%d\\n", getpid()); {HANG}')
    path = cli.write("run.json", manifest(cli.folder, guard=ALL | {"timeout": "1h"}))
    with subprocess.Popen([ENVRACK, "run", path], stdout=subprocess.PIPE, text=True) as run:
        assert run.stdout.readline() == "hung\n"
        status = Path(f"/proc/{int(run.stdout.readline())}/stat")
        os.kill(run.pid, signal.SIGKILL)
        # The pipe closes when the last process that could write to it has gone.
        assert run.stdout.read() == ""
    while status.exists() and status.read_text().split()[2] != "Z":
        time.sleep(0.01)


@pytest.mark.parametrize("mistake", ["null", "assert", "recursion"])
def test_a_crash_without_isolation_names_the_component(cli, mistake):
    build(cli.folder, CRASHES[mistake], LANE=900)
    path = cli.write("run.json", manifest(cli.folder))
    done = subprocess.run([ENVRACK, "run", path, "--lanes", "1000"], capture_output=True, text=True)
    assert done.returncode != 0
    assert "reward (subject) crashed in `step`" in done.stderr
