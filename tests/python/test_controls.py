"""Swaps, reloads, snapshots, copies, settings and events."""

import copy
import logging
import pickle
from pathlib import Path
from zoneinfo import ZoneInfo

import envrack
import numpy as np
import pandas as pd
import pytest
from envrack._composition import compose
from support.gym import assert_same, market, play

WIDER = {"type": "window", "length": 3}
REVERSED = {"type": "window", "length": 4, "columns": ["volume", "close", "low", "high", "open"]}


def started(manifest=None, lanes=3, **options):
    manifest = manifest or market(steps=50)
    env = (
        envrack.make_vec(manifest, lanes, **options) if lanes else envrack.make(manifest, **options)
    )
    env.reset(seed=0)
    play(env, 3)
    return env


@pytest.mark.parametrize("lanes", [None, 3])
def test_a_swap_returns_the_new_observation_and_leaves_the_account(lanes):
    env, twin = started(lanes=lanes), started(lanes=lanes)
    space = env.observation_space
    observation = env.swap("features.market", REVERSED)
    assert_same(observation["market"], twin.signal("market")[..., ::-1])
    assert env.observation_space is space
    assert_same(play(env, 5)[-1][1:], play(twin, 5)[-1][1:])


def test_a_refused_swap_changes_nothing():
    env = started()
    before = env.snapshot()
    for path, value, words in [
        ("features.market", WIDER, "allow_space_change"),
        ("reward", {"type": "sortinoo"}, "did you mean"),
        ("reward", {"type": "sharpe", "window": float("nan")}, "reward.window"),
        ("reward", object(), "cannot stand here"),
        ("exchange", None, "exchange|equity"),
    ]:
        with pytest.raises(envrack.InputError, match=words):
            env.swap(path, value)
    assert env.snapshot() == before


def test_spaces_follow_a_swap_that_may_change_them():
    env = started()
    assert env.observation_space["market"].shape == (3, 4, 5)
    observation = env.swap("features.market", WIDER, allow_space_change=True)
    assert env.single_observation_space["market"].shape == (3, 5)
    assert observation in env.observation_space


def test_a_swap_before_the_first_reset_has_no_observation():
    assert envrack.make(market()).swap("reward", "pnl") is None


def test_a_swap_cannot_remove_what_info_names():
    env = started(info=["reward.log_return"])
    with pytest.raises(envrack.InputError, match="info"):
        env.swap("reward", "pnl")
    assert "reward.log_return" in play(env, 1)[0][4]


def test_reload_keeps_a_swap_until_its_entry_is_edited(cli):
    def reward():
        return env.describe()["manifest"]["reward"]["type"]

    manifest = market(steps=50)
    env = started(cli.write("m.json", manifest))
    env.swap("reward", envrack.SortinoReward(window=9))
    manifest["features"]["market"] = REVERSED
    cli.write("m.json", manifest)
    before = env.signal("market")
    assert_same(env.reload()["market"], before[..., ::-1].copy())
    assert reward() == "sortino"
    cli.write("m.json", manifest | {"reward": {"type": "pnl"}})
    env.reload()
    assert reward() == "pnl"


@pytest.mark.parametrize("lanes", [None, 3])
def test_restore_repeats_the_future(lanes):
    env = started(market(), lanes)
    saved, seen = env.snapshot(), env.signal("market")
    future = play(env, 20)
    assert_same(env.restore(saved)["market"], seen)
    assert_same(play(env, 20), future)
    for damaged in (saved[:-1], b"", "text"):
        with pytest.raises(envrack.InputError, match="snapshot"):
            env.restore(damaged)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("lanes", [None, 3])
def test_a_copy_goes_on_alone_from_mid_episode_with_its_swaps(clone, lanes):
    env = started(market(), lanes, flatten=True, render_mode="rgb_array")
    env.swap("reward", envrack.SharpeReward(5, warm_up=2))
    play(env, 3)
    twin = clone(env)
    future = play(env, 20)
    env.close()
    assert any(np.any(step[1] != 0) for step in future)
    assert_same(play(twin, 20), future)


def test_set_and_reward_edit_the_manifest():
    terms = [envrack.PnLReward(), envrack.FormulaReward("fees", weight=-2, name="cost")]
    env = envrack.make(market(), reward=terms, set={"exchange.cash": np.int64(500)})
    env.reset(seed=0)
    _, reward, _, _, info = env.step(2)
    assert reward == pytest.approx(info["equity"] - 500 - 2 * info["fees"]) and info["fees"] > 0


def test_numpy_and_pandas_values_stand_in_a_manifest():
    days = pd.date_range("2020-01-03", periods=2).as_unit("ns")
    values = {
        "exchange.fee": np.float32(0.001),
        "env.timezone": ZoneInfo("UTC"),
        "env.execute_on": np.timedelta64(7200 * 10**9, "ns"),
        "env.episode.start": days.to_numpy(),
        "features.market.columns": pd.Index(["low", "high"]),
    }
    env = envrack.make(market(), set=values)
    manifest = env.describe()["manifest"]
    assert manifest["exchange"]["fee"] == 0.001
    assert manifest["features"]["market"]["columns"] == ["low", "high"]
    assert [env.reset()[1]["time"] for _ in days] == (days + pd.Timedelta("2h")).asi8.tolist()


def test_a_path_object_means_what_it_does_in_python(cli, monkeypatch):
    cli.write_bars(range(100, 130))
    (cli.folder / "manifests").mkdir()
    file = cli.write("manifests/m.json", market(data={"bars": {"type": "bars", "path": "no.csv"}}))
    monkeypatch.chdir(cli.folder)
    monkeypatch.setenv("HOME", str(cli.folder))
    for options in (
        {"set": {"data.bars.path": Path("bars.csv")}},
        {"data": {"bars": "~/bars.csv"}},
    ):
        assert envrack.make(file, **options).describe()["tables"]["bars"]["rows"] == 30


def test_removing_a_misspelt_entry_is_refused_for_a_composition_too():
    with pytest.raises(envrack.InputError, match="did you mean 'market'"):
        compose(market()).edited({"features.markt": None})
    with pytest.raises(envrack.InputError, match="did you mean 'fee'"):
        compose(market()).edited({"exchange.fe": None})


def test_a_term_in_a_list_is_swapped_by_its_name():
    env = started(lanes=None, reward=["log_return", "sharpe"])
    env.swap("reward.sharpe", lambda *_: 7)
    env.swap("reward.log_return", "pnl")
    assert env.step(1)[1] == 7 + env.signal("reward.pnl")


def test_no_edit_drops_max_episode_steps():
    features = market()["features"]
    env = envrack.make(market(steps=50), max_episode_steps=2, set={"features": features})
    env.reset()
    env.swap("features", features)
    assert [env.step(1)[3] for _ in range(2)] == [False, True]


def test_every_named_reward_exists():
    named = [name for name in dir(envrack) if name.endswith("Reward")]
    terms = [getattr(envrack, name)() for name in named if name[:4] not in ("Cust", "Form")]
    assert len(envrack.make(market(), reward=terms).describe()["manifest"]["reward"]) == 6


def test_a_setting_holds_from_the_next_reset():
    env = started()
    times = env.signal("time")
    hour = 3600 * 10**9
    env.set_setting("start_time", times[0] - hour, mask=[False, True, False])
    assert_same(env.signal("time"), times)
    assert env.reset()[1]["time"][1] == times[0]
    env.set_setting("start_time", str(np.datetime64(int(times[2] - hour), "ns")) + "Z")
    assert (env.reset()[1]["time"] == times[2]).all()
    with pytest.raises(envrack.InputError, match="did you mean 'start_time'"):
        env.set_setting("start_tme", 0)


def test_events_are_kept_only_on_request():
    env = envrack.make_vec(market(), 2)
    env.reset(seed=0)
    env.step([0, 0])
    env.record_events()
    assert env.take_events() == []
    info = env.step([1, 2])[4]
    events = [event for event in env.take_events() if event["event"] == "fill"]
    assert {(event["lane"], event["step"]) for event in events} == {(0, 2), (1, 2)}
    assert sum(event["fee"] for event in events) == pytest.approx(info["fees"].sum())


def test_a_notice_is_logged_once(caplog):
    manifest = market()
    manifest["features"]["perf"] = {"type": "performance"}
    with caplog.at_level(logging.WARNING, "envrack"):
        envrack.make(manifest).swap("reward", "pnl")
    assert sum("features.perf" in record.getMessage() for record in caplog.records) == 1
