"""A component that fails gives way, just as if it had been swapped back before that step."""

import json
import pickle

import envrack
import numpy as np
import pytest
from support.cli import read_csv
from support.reload_soak import soak
from support.subject import (
    CRASHES,
    ERROR,
    HANG,
    NAN,
    actions,
    assert_alike,
    build,
    manifest,
    started,
    trigger,
)

pytestmark = [pytest.mark.crashes, pytest.mark.unsanitized("it forks threads", only="tsan")]

REVERT = {"on_failure": "revert"}
ISOLATED = REVERT | {"isolate": ["features", "reward"], "timeout": "2s"}
MOOD = {"features": {"mood": {"type": "subject"}}, "reward": {"type": "sharpe", "window": 4}}
OUTCOME = slice(4)  # Not `info`, whose terms are still the failed ones in that step.


def rebuilt(folder, mistake, where="step", lanes=8, options=None, guard=REVERT, **sections):
    """A rack and its twin, some steps after a reload. The twin has then gone back by hand."""
    envs = started(folder, lanes, options, guard=guard, **sections)
    twin = started(folder / "twin", lanes, options, **sections)
    build(folder, mistake, where, late=True, GAIN=2, LANE=lanes - 1)
    build(folder / "twin", GAIN=2)
    envs.reload()
    twin.reload()
    assert_alike(envs, twin, 3)
    build(folder / "twin")
    twin.reload()
    trigger(folder)
    return envs, twin


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
@pytest.mark.parametrize(
    ("mistake", "guard"),
    [(NAN, REVERT), (ERROR, REVERT), (CRASHES["null"], ISOLATED), (HANG, ISOLATED)],
)
def test_the_step_is_that_of_the_version_before(tmp_path, caplog, mistake, guard, mode):
    options = {"threads": 2, "autoreset_mode": mode}
    envs, twin = rebuilt(tmp_path, mistake, lanes=700, options=options, guard=guard)
    envs.record_events()
    twin.record_events()
    assert_alike(envs, twin, 15)
    assert envs.take_events() == twin.take_events()
    (revert,) = envs.reverts
    assert (revert.id, revert.gave_way) == ("reward.subject", ["reward.subject"])
    assert revert.error.startswith("reward (subject)") and revert.error in caplog.text


@pytest.mark.parametrize("flatten", [False, True])
@pytest.mark.parametrize("mode", ["next_step", "same_step"])
@pytest.mark.parametrize("where", ["step", "observe"])
def test_a_feature_gives_way_too(tmp_path, where, mode, flatten):
    options = {"autoreset_mode": mode, "flatten": flatten}
    envs, twin = rebuilt(tmp_path, ERROR, where, options=options, **MOOD)
    assert_alike(envs, twin, 15)
    assert [revert.id for revert in envs.reverts] == ["features.mood"]


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_a_failure_in_an_automatic_reset_leaves_the_books_alone(tmp_path, mode):
    envs, twin = rebuilt(tmp_path, ERROR, "reset", options={"autoreset_mode": mode}, **MOOD)
    assert_alike(envs, twin, 14, slice(1, 4))
    assert len(envs.reverts) == 1
    assert_alike(envs, twin, 15)


def test_a_failure_in_a_seeded_reset(tmp_path):
    envs, twin = rebuilt(tmp_path, ERROR, "reset", **MOOD)
    np.testing.assert_equal(envs.reset(seed=5), twin.reset(seed=5))
    assert len(envs.reverts) == 1
    assert_alike(envs, twin, 15)


def test_two_components_of_one_library_both_give_way(tmp_path):
    envs, twin = rebuilt(tmp_path, NAN, features=MOOD["features"])
    assert_alike(envs, twin, 15)
    assert {id for r in envs.reverts for id in r.gave_way} == {"features.mood", "reward.subject"}


@pytest.mark.parametrize(
    "before",
    [
        None,
        {"type": "sharpe", "window": 4},
        {"type": "formula", "expression": "sum(account) - sum(prev_account) + prev_fees"},
        [{"type": "log_return", "weight": 3}, {"type": "formula", "expression": "prev_price"}],
    ],
)
def test_another_type_comes_back_with_what_only_it_reads(tmp_path, before):
    build(tmp_path, NAN, late=True)
    envs, twin = started(tmp_path, reward=before, guard=REVERT), started(tmp_path, reward=before)
    for one in (envs, twin):
        one.swap("reward", {"type": "subject"})
    assert_alike(envs, twin, 3)
    for one in (envs, twin):
        one.swap("exchange.fee", 0.002)
    twin.swap("reward", before)
    trigger(tmp_path)
    assert_alike(envs, twin, 1, OUTCOME)
    assert_alike(envs, twin, 15)
    assert envs.describe()["manifest"]["reward"] == twin.describe()["manifest"]["reward"]
    envs.reload()
    assert_alike(pickle.loads(pickle.dumps(envs)), twin, 3)


def test_an_added_term_is_dropped(tmp_path):
    build(tmp_path, NAN, late=True)
    envs, twin = (started(tmp_path, reward=[{"type": "pnl"}], guard=REVERT) for _ in range(2))
    envs.swap("reward.1", {"type": "subject"})
    trigger(tmp_path)
    assert_alike(envs, twin, 15, OUTCOME)


def test_a_single_env_gives_way(tmp_path):
    build(tmp_path, NAN, late=True)
    whole = manifest(tmp_path, reward={"type": "log_return"}, guard=REVERT)
    env, twin = envrack.make(whole), envrack.make(whole)
    env.reset(seed=0)
    twin.reset(seed=0)
    env.swap("reward", {"type": "subject"})
    trigger(tmp_path)
    for _ in range(5):
        np.testing.assert_equal(env.step(2), twin.step(2))


def test_the_failed_build_stays_out_until_it_is_rebuilt(tmp_path):
    envs, twin = rebuilt(tmp_path, NAN)
    assert_alike(envs, twin, 2)
    for one in (envs, twin):
        one.swap("exchange.fee", 0.002)
        one.reload()
    assert_alike(envs, twin, 2)
    assert len(envs.reverts) == 1
    for one, folder in ((envs, tmp_path), (twin, tmp_path / "twin")):
        build(folder, GAIN=3)
        one.reload()
        assert one.last_swap.reloaded == ["reward.subject"]
    assert_alike(envs, twin, 2)


def test_a_long_line_of_bad_builds_ends_at_the_first(tmp_path):
    envs, twin = started(tmp_path, guard=REVERT), started(tmp_path / "twin")
    for gain in range(2, 9):
        build(tmp_path, NAN, late=True, GAIN=gain)
        envs.reload()
    trigger(tmp_path)
    assert_alike(envs, twin, 15)
    assert sum(len(revert.gave_way) for revert in envs.reverts) == 4


def test_state_that_the_failed_version_spoilt_is_dropped(tmp_path, caplog):
    spoil = "column(lanes, m->total)[LANE] = NAN"
    envs, twin = rebuilt(tmp_path, spoil)
    assert_alike(envs, twin, 30, slice(2, 4))
    assert "afresh" in caplog.text
    assert_alike(envs, twin, 15)


def test_what_was_never_swapped_has_nothing_to_give_way_to(tmp_path):
    build(tmp_path, NAN, late=True)
    envs = started(tmp_path, guard=REVERT)
    trigger(tmp_path)
    with pytest.raises(envrack.Failure, match="nan"):
        envs.step(actions(0, 8))


def test_the_spaces_never_change_by_themselves(tmp_path):
    build(tmp_path, ERROR, late=True)
    envs = started(tmp_path, reward={"type": "pnl"}, guard=REVERT)
    envs.swap("features.mood", {"type": "subject"}, allow_space_change=True)
    trigger(tmp_path)
    with pytest.raises(envrack.Failure, match=r"it went wrong. It could not give way.* spaces"):
        envs.step(actions(0, 8))


def test_python_rewards_give_way_to_each_other(tmp_path, caplog):
    envs = started(tmp_path, 2, reward=lambda *_: 1.0, guard=REVERT)
    envs.swap("reward", lambda *_: 2.0)
    envs.swap("reward", lambda *_: 1 / 0)
    assert list(envs.step(actions(0, 2))[1]) == [2, 2]
    assert "Traceback" in caplog.text and "ZeroDivisionError" in envs.reverts[0].error
    envs.swap("exchange.fee", 0.002)
    assert list(pickle.loads(pickle.dumps(envs)).step(actions(1, 2))[1]) == [2, 2]


class Counter(envrack.Component):
    external = True
    steps = 0

    def create(self, setup):
        self.output = setup.observation()

    def step(self, lanes):
        Counter.steps += 1

    def observe(self, lanes):
        lanes[self.output] = 0


class Tally:
    """A reward with a lane object, which counts its calls."""

    def __init__(self, fails_at):
        self.fails_at, self.calls = fails_at, 0

    def compute(self, before, after, info):
        self.calls += 1
        return self.calls / (self.calls != self.fails_at)


def test_a_python_reward_with_objects_comes_back(tmp_path):
    envs = started(tmp_path, 2, reward=Tally(-1), guard=REVERT)
    envs.swap("reward", Tally(3))
    assert [envs.step(actions(0, 2))[1][0] for _ in range(4)] == [1, 2, 1, 2]


class Outsider(envrack.Component):
    external = True

    def __init__(self, fails):
        self.fails = fails

    def create(self, setup):
        self.output = setup.observation()

    def step(self, lanes):
        assert not self.fails

    def observe(self, lanes):
        lanes[self.output] = 0


def test_what_acts_outside_never_plays_a_step_again(tmp_path):
    envs = started(tmp_path, 1, features={"out": Outsider(False)}, guard=REVERT)
    envs.swap("features.out", Outsider(True))
    with pytest.raises(envrack.Failure, match="AssertionError"):
        envs.step(actions(0, 1))


class Gauge(envrack.Component):
    """Shows 0, and writes `level` for others to read."""

    def __init__(self, level, observes=True):
        self.level, self.observes = level, observes

    def create(self, setup):
        self.output, self.written = setup.observation(), setup.declare("level", np.float64)

    def step(self, lanes):
        lanes[self.written] = self.level
        lanes.emit(0, "gauged", level=str(self.level))

    def observe(self, lanes):
        assert self.observes or lanes[self.written][0] != self.level
        lanes[self.output] = 0


@pytest.mark.parametrize("bad", [Gauge(np.nan), Gauge(1e30, observes=False)])
def test_those_that_read_a_failed_feature_play_the_step_again(tmp_path, bad):
    reward = {"type": "formula", "expression": "gauge_level"}
    envs = started(tmp_path, 1, features={"gauge": Gauge(1)}, reward=reward, guard=REVERT)
    envs.swap("features.gauge", bad)
    envs.record_events()
    assert envs.step(np.ones(1, int))[1] == [1]
    assert [event["level"] for event in envs.take_events() if event["event"] == "gauged"] == ["1"]
    assert [revert.id for revert in envs.reverts] == ["features.gauge"]


def test_a_planned_swap_by_position_is_skipped_once_a_term_has_gone(cli):
    build(cli.folder, "if (lanes->step[LANE] == 6) *value = NAN")
    whole = manifest(cli.folder, reward=[{"type": "pnl"}], guard=REVERT | {"trial": False})
    swaps = ['2:reward.1={"type": "subject"}', '3:reward.2={"type": "log_return"}']
    swaps += ["8:reward.1.weight=5", "9:reward.subject.gain=2"]
    words = [word for swap in swaps for word in ("--swap", swap)]
    done = cli("run", cli.write("run.json", whole), *words)
    assert "step 8: not swapped" in done.stderr and "step 9: not swapped" in done.stderr


def test_a_live_step_plays_nothing_twice(tmp_path):
    bars = {"type": "replay", "table": "history", "history": 20}
    data = {"history": {"type": "synthetic", "rows": 60}, "bars": bars}
    live = {"data": data, "env": {"type": "trading"}, "features": {"count": Counter()}}
    envs, twin = rebuilt(tmp_path, NAN, lanes=1, **live)
    before = Counter.steps
    assert_alike(envs, twin, 10)
    assert (len(envs.reverts), Counter.steps - before) == (1, 20)


def test_the_record_has_it_and_replays(cli):
    build(cli.folder, "if (m->gain == 2 && lanes->episode[LANE] == 1) *value = NAN")
    path = cli.write("run.json", manifest(cli.folder, guard=REVERT | {"trial": False}))
    words = ["--steps", 30, "--lanes", 3, "--swap", "4:reward.gain=2", "--trace", "a.csv"]
    done = cli("run", path, *words, "--json")
    assert "the swap of reward.subject is undone" in done.stderr
    (revert,) = json.loads(done.stdout)["reverts"]
    swap = json.loads((cli.folder / "a.csv.run.json").read_text())["swaps"][1]
    assert swap["step"] == revert["step"] == 12
    assert swap["reverted"][0]["id"] == revert["id"] == "reward.subject"
    cli("run", "--replay", "a.csv.run.json", "--trace", "b.csv")
    assert read_csv(cli.folder / "a.csv") == read_csv(cli.folder / "b.csv")


def test_a_short_soak(tmp_path):
    counts = soak(tmp_path, 40, seed=1)
    assert counts["undone later"] > 0 and counts["taken up"] < 40
