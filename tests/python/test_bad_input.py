"""Bad input raises a typed error, and leaves every lane as it was."""

import envrack
import numpy as np
import pytest
from support.gym import market


@pytest.fixture(scope="module")
def envs():
    envs = envrack.make_vec(market(), 3)
    envs.reset(seed=0)
    return envs


@pytest.fixture(scope="module")
def env():
    env = envrack.make(market())
    env.reset(seed=0)
    return env


def refused(env, error, call):
    before = env.snapshot()
    with pytest.raises(error):
        call()
    assert env.snapshot() == before


@pytest.mark.parametrize(
    "actions",
    [
        None,
        1,
        [0, 1],
        [0, 1, 3],
        [0, 1, -1],
        [0, 1, 2**64 + 1],
        np.array([0, 1, 2**64 - 1], np.uint64),
        [0, 1, np.nan],
        [0.0, 1.0, 2.0],
        [0, [1], 2],
        [0, 1, None],
        [0, 1, 1j],
        np.zeros((1, 3), int),
        np.zeros((3, 2), int),
        np.ma.array([0, 1, 2], mask=[0, 1, 0]),
        ["0", "1", "sideways"],
        {"acton": [0, 1, 2]},
        {"action": [0, 1, 2], "more": 1},
    ],
    ids=str,
)
def test_bad_actions(envs, actions):
    refused(envs, envrack.ActionError, lambda: envs.step(actions))


@pytest.mark.parametrize(
    "action", [None, 3, -1, 2**64, 1.5, np.nan, [0, 1], [], "up", "\ud800", {}, object], ids=ascii
)
def test_a_bad_action(env, action):
    refused(env, envrack.ActionError, lambda: env.step(action))


def test_an_array_of_any_layout_is_read_rightly(envs):
    for actions in (np.array([0, 9, 1, 9, 2])[::2], np.array([0, 1, 2], ">i8"), [[0], [1], [2]]):
        envs.step(actions)
        assert envs.signal("action").tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "arguments",
    [
        {"seed": -1},
        {"seed": 2**64},
        {"seed": 1.0},
        {"seed": [1, 2]},
        {"seed": [1, 2, "3"]},
        {"options": 5},
        {"options": {"reset_msk": None}},
        {"options": {"reset_mask": np.ones(2, bool)}},
        {"options": {"reset_mask": np.array([0, 2, 1])}},
    ],
    ids=str,
)
def test_bad_resets(envs, arguments):
    refused(envs, envrack.InputError, lambda: envs.reset(**arguments))


def test_bad_queries(envs):
    for call in (
        lambda: envs.signal("equty"),
        lambda: envs.signal("host/seed"),
        lambda: envs.signal(3),
        lambda: envs.view("pdf"),
        lambda: envs.view("json", lane=3),
        lambda: envs.set_setting("equity", 1),
        lambda: envs.set_setting("start_time", [1, 2]),
        lambda: envs.set_setting("start_time", "soon"),
        lambda: envs.set_setting("start_time", np.datetime64("NaT")),
        lambda: envs.set_setting("start_time", None),
        lambda: envs.swap("features.market.length", 2, allow_space_change="no"),
        lambda: envs.swap(None, {}),
        lambda: envs.swap("", {}),
        lambda: envs.swap("reward", "pnl", data=[1]),
    ):
        refused(envs, envrack.InputError, call)


@pytest.mark.parametrize(
    "arguments",
    [
        {"num_envs": 0},
        {"num_envs": 2.0},
        {"num_envs": 2**70},
        {"threads": -1},
        {"autoreset_mode": "often"},
        {"render_mode": "human"},
        {"flaten": True},
        {"flatten": "false"},
        {"copy": None},
        {"data": {"BRK.B": {"time": [1]}}},
        {"reward": envrack.SharpeReward},
        {"set": {"env.episode.to": np.datetime64("NaT")}},
        {"set": {"env.execute_on": np.timedelta64(1, "M")}},
        {"max_episode_steps": 3, "set": {"features.time_limit": "account"}},
        {"info": "equity"},
        {"info": ["equty"]},
        {"set": ["a=1"]},
        {"set": {"exchange.fe": 0}},
        {"data": {"bars": 5}},
        {"reward": 5},
        {"plugin_paths": ["/no/such/folder"]},
        {"plugin_paths": 5},
        {"allow": [1]},
        {"max_episode_steps": 0},
    ],
    ids=str,
)
def test_bad_arguments(arguments):
    with pytest.raises(envrack.InputError):
        envrack.make_vec(market(), **arguments)


def test_register_refuses_what_make_would_not_know():
    with pytest.raises(envrack.InputError, match="did you mean 'flatten'"):
        envrack.register("EnvrackTest-v0", market(), flaten=True)


def test_a_level_is_not_taken_for_an_index(env):
    with pytest.raises(envrack.ActionError, match=r"index.*short_1, flat, long_1"):
        env.step(1.0)


def test_bad_manifests(tmp_path):
    circular = market()
    circular["env"]["episode"] = circular
    for manifest in (None, {}, tmp_path / "none.json", tmp_path, "a\0b", circular, {1: 2}):
        with pytest.raises(envrack.InputError):
            envrack.make(manifest)


def test_a_step_needs_an_episode():
    env = envrack.make(market(steps=1))
    envs = envrack.make_vec(market(steps=1), 2, autoreset_mode="Disabled")
    for one, action in ((env, 0), (envs, [0, 0])):
        refused(one, envrack.ResetNeeded, lambda one=one: one.signal("equity"))
        for _ in range(2):
            refused(one, envrack.ResetNeeded, lambda one=one, action=action: one.step(action))
            one.reset()
            one.step(action)


@pytest.mark.parametrize("make", [envrack.make, envrack.make_vec])
def test_use_after_close(make):
    with make(market()) as env:
        env.reset()
    env.close()
    for call in (env.reset, env.snapshot, env.reload, lambda: env.step([0])):
        with pytest.raises(envrack.ClosedError):
            call()
