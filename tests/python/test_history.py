import envrack
import numpy as np
import pandas as pd
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.wrappers import Autoreset, TimeLimit
from support.cli import ROOT
from support.gym import market, play


def test_the_frame_equals_the_command_lines_trace(cli):
    actions = [2, 2, 0, 1, 2, 0, 0, 2, 1, 0]
    cli.play(market(), actions, "--seed", 5)
    trace = pd.read_csv(cli.folder / "trace.csv")
    env = envrack.History(envrack.make(market()))
    env.reset(seed=5)
    for action in actions:
        if any(env.step(action)[2:4]):
            env.reset()
    for name in ("time", "start_time"):
        trace[name] = pd.to_datetime(trace[name]).dt.as_unit("ns")
    pd.testing.assert_frame_equal(env.frame().astype(trace.dtypes), trace, rtol=1e-12, atol=0)


def test_fills_add_up_to_positions_and_fees():
    env = envrack.History(envrack.make(market()))
    assert env.frame().empty and env.fills().empty and env.events().empty
    for _ in range(2):
        env.reset(seed=1)
        play(env, 5)
    fills, frame = env.fills().groupby("episode"), env.frame().groupby("episode")
    assert list(fills.groups) == [0, 1]
    np.testing.assert_allclose(fills["quantity"].sum(), frame["position"].last(), atol=1e-9)
    np.testing.assert_allclose(fills["fee"].sum(), frame["fees"].sum())
    assert env.fills()["time"].dtype == env.frame()["time"].dtype
    env.clear()
    assert env.frame().empty


def test_a_swap_leaves_blanks():
    env = envrack.History(envrack.make(market()))
    env.reset()
    env.unwrapped.swap("reward", {"type": "pnl"})
    env.step(2)
    blanks = env.frame()[["reward.log_return", "reward.pnl"]].isna()
    assert blanks.to_numpy().tolist() == [[False, True], [True, False]]


def test_arrays_and_chosen_signals():
    env = envrack.History(envrack.make(ROOT / "examples/manifests/portfolio.json"))
    _, info = env.reset()
    assert env.frame().loc[0, "price[1]"] == info["price"][1]
    env = envrack.History(envrack.make(market()), signals=["equity"])
    env.reset()
    assert list(env.frame())[-3:] == ["truncated", "action", "equity"]
    with pytest.raises(envrack.InputError, match="did you mean 'equity'"):
        envrack.History(envrack.make(market()), signals=["equty"])
    with pytest.raises(envrack.InputError, match="not VectorEnv"):
        envrack.History(envrack.make_vec(market(), 2))


def test_its_spec_makes_it_again():
    spec = EnvSpec("Unlisted-v0", "envrack:Env", kwargs={"manifest": market()})
    again = envrack.History(spec.make(), signals=["cash"]).spec.make()
    again.reset()
    assert list(again.frame())[-1] == "cash"


def test_the_frame_follows_the_wrappers_below_it():
    env = envrack.History(Autoreset(TimeLimit(envrack.make(market()), 2)))
    env.reset()
    for _ in range(4):
        env.step(1)
    frame = env.frame()
    assert frame["episode"].tolist() == [0, 0, 0, 1, 1]
    assert frame["truncated"].tolist() == [False, False, True, False, False]
