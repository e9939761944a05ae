from types import SimpleNamespace

import envrack
import numpy as np
import pandas as pd
import pytest
from envrack import rllib
from gymnasium import spaces
from support.cli import ROOT
from support.gym import market, uneven

RANGES = [("2020-01-03", "2020-01-06"), ("2020-01-06", "2020-01-11")]
EXAMPLES = ROOT / "examples" / "manifests"


def model(**trained_on):
    return SimpleNamespace(predict=lambda _, state, deterministic: ([1], None), **trained_on)


def momentum(observation):
    closes = observation["market"][:, :, 3]
    return np.where(closes[:, -1] > closes[:, -2], 2, 0)


def test_each_range_is_played_once_and_whole():
    results = envrack.evaluate(momentum, market(), ranges=RANGES, seeds=2)
    assert len(results) == 3 * 2 * 2
    for row in results.itertuples():
        begin, end = (pd.Timestamp(time, tz="UTC") for time in RANGES[row.range])
        assert (row.start, row.end) == (begin + pd.Timedelta(hours=1), end)
        assert row.length == (71, 119)[row.range]
    episode = {"from": RANGES[1][0], "to": RANGES[1][1]}
    env = envrack.make_vec(market(env={"type": "trading", "episode": episode}))
    observation, _ = env.reset()
    for _ in range(119):
        observation, *_, info = env.step(momentum(observation))
    row = results.query("policy == 'policy' and range == 1").iloc[0]
    assert row["equity"] == info["equity"][0]
    assert row["perf_return"] == pytest.approx(row["equity"] / 10_000 - 1)


@pytest.mark.parametrize("symbols", [1, 3])
@pytest.mark.parametrize("fee", [0, 0.001])
def test_buy_and_hold_buys_once_without_leverage(symbols, fee):
    manifest = market(
        data={"bars": {"type": "synthetic", "rows": 400, "symbols": symbols, "jumps": 0}},
        action={"type": "weights" if symbols > 1 else "continuous"},
        exchange={"type": "simulated", "leverage": 3, "fee": fee},
    )
    env = envrack.make_vec(manifest, set={"env.episode": {"start": RANGES[1][0]}})
    idle = np.zeros(env.action_space.shape)
    first = env.reset()[1]["price"]
    last = [env.step(idle)[4]["price"] for _ in range(119)][-1]
    results = envrack.evaluate(lambda _: idle, manifest, ranges=RANGES[1:]).set_index("policy")
    assert results.loc["policy", "equity"] == 10_000
    expected = 10_000 * np.mean(last / first) / (1 + fee)
    # With several symbols, each is sized after the fees on those before it.
    assert results.loc["buy_and_hold", "equity"] == pytest.approx(expected, rel=1e-9 + fee / 10)


def test_a_row_depends_on_its_seed_alone():
    together = envrack.evaluate(momentum, uneven(), seeds=6)
    pd.testing.assert_frame_equal(
        envrack.evaluate(momentum, uneven(), seeds=6, num_envs=4), together
    )
    alone = envrack.evaluate(momentum, uneven(), seeds=[4])
    pd.testing.assert_frame_equal(alone, together.query("seed == 4").reset_index(drop=True))
    assert together["length"].nunique() > 2
    assert together.groupby("seed")["start"].nunique().eq(1).all()


def test_streams_of_training_evaluation_and_rllib_runners_do_not_overlap():
    manifest = market(data={"bars": {"type": "synthetic", "rows": 200_000}})
    results = envrack.evaluate(momentum, manifest, seeds=8, baselines=[])
    starts = [time.value for time in results["start"]]
    for seed in (0, np.int64(1)):
        runner = rllib.Env({"manifest": manifest, "num_envs": 8})
        runner.reset(seed=seed)
        starts += runner.signal("time").tolist()
    assert len(set(starts)) == 24
    assert not set(starts[:8]) & set(envrack.make_vec(manifest, 64).reset(seed=0)[1]["time"])


def test_walk_forward_with_a_policy_for_each_fold():
    folds = envrack.walk_forward("2020-01-01", "2020-01-12", train="4d", test="3d")
    days = [[int(time[8:10]) for time in (*fold.train, *fold.test)] for fold in folds]
    assert days == [[1, 5, 5, 8], [4, 8, 8, 11]]
    month = pd.DateOffset(months=1)
    anchored = envrack.walk_forward(
        "2020-01-01", "2020-04-01", train=month, test=month, anchored=True
    )
    assert anchored[-1].train == ("2020-01-01T00:00:00Z", "2020-03-01T00:00:00Z")
    policies = [lambda _: [1], momentum]
    results = envrack.evaluate(policies, market(), ranges=folds, baselines=[])
    assert (results["closed_trades"] > 0).tolist() == [False, True]
    assert results["end"].dt.day.tolist() == [8, 11]


def test_walk_forward_reads_durations_and_times_as_a_manifest_does(monkeypatch):
    (fold,) = envrack.walk_forward("2020", "2020-01-03", train="1Day", test=np.timedelta64(24, "h"))
    assert fold.test == ("2020-01-02T00:00:00Z", "2020-01-03T00:00:00Z")
    monkeypatch.setattr("envrack._folds._MOST_FOLDS", 50)
    for months in ("6m", "6M"):
        with pytest.raises(envrack.InputError, match="DateOffset"):
            envrack.walk_forward("2020", "2024", train="730d", test=months)
    with pytest.raises(envrack.InputError, match="give a time"):
        envrack.walk_forward(np.int64(2020), "2024", train="730d", test="90d")


@pytest.mark.parametrize(
    "name", ["brackets", "conformer_threshold", "futures", "orders", "portfolio"]
)
def test_other_actions_and_domains(name):
    manifest = EXAMPLES / f"{name}.json"
    space = envrack.make_vec(manifest).action_space
    space.seed(0)
    results = envrack.evaluate(lambda _: space.sample(), manifest, max_episode_steps=5)
    holds = [] if name.startswith("conformer") else ["buy_and_hold"]
    assert results["policy"].tolist() == ["policy", *holds, "random"]
    assert results["length"].between(1, 5).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seeds": 0}, "seeds"),
        ({"seeds": [1, 1]}, "different"),
        ({"ranges": RANGES[0]}, "pairs"),
        ({"ranges": [(2020, 2021)]}, "give a time"),
        ({"ranges": [("2030-01-01", "2031-01-01")]}, "the range 2030"),
        ({"ranges": RANGES, "max_episode_steps": 3}, "whole"),
        ({"ranges": RANGES, "set": {"env.episode.one_step": True}}, "one_step"),
        ({"baselines": ["randon"]}, "did you mean"),
        ({"policy": [momentum] * 2}, "2 policies for 1"),
        ({"policy": 3}, "function"),
        ({"policy": SimpleNamespace(predict=lambda features: 0)}, "function"),
        ({"policy": lambda observation: 1}, "batch of 1 observations"),
        ({"policy": dict}, "function"),
        ({"policy": model(action_space=spaces.Discrete(2))}, r"Discrete\(2\).*Discrete\(3\)"),
        ({"policy": model(observation_space=spaces.Box(0, 1, (5,)))}, r"\(5,\).*\(26,\)"),
        ({"sed": 3}, "unknown argument"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(envrack.InputError, match=message):
        envrack.evaluate(**{"policy": momentum, "manifest": market()} | arguments)


@pytest.mark.parametrize(
    "entries",
    [
        {"exchange": {"type": "simulated", "leverage": 2, "short_rate": 0.03}},
        {"exchange": {"type": "simulated", "leverage": 5, "short": True, "fee": 0.003}},
        {"features": {"perf_sharpe": {"type": "formula", "expression": "equity"}}},
        {"policy": {"type": "formula", "expression": "2"}, "guard": {"isolate": ["policy"]}},
        {
            "action": {"type": "order", "types": ["market", "limit"]},
            "reward": {"type": "formula", "expression": "side + size + order_limit"},
        },
    ],
)
def test_holding_fits_whatever_else_the_manifest_has(entries):
    space = envrack.make_vec(market(**entries)).action_space
    space.seed(0)
    results = envrack.evaluate(lambda _: space.sample(), market(**entries), ranges=RANGES[:1])
    held = results.set_index("policy").loc["buy_and_hold"]
    assert (held["closed_trades"], held["total_rejected_orders"]) == (0, 0)
    assert held["equity"] != 10_000


def test_a_baseline_that_cannot_fit_is_left_out_unless_it_was_asked_for(caplog):
    manifest = market(
        data={"bars": {"type": "synthetic", "rows": 50, "symbols": 2}},
        action={"type": "order"},
        reward={"type": "formula", "expression": "order_size"},
    )
    space = envrack.make_vec(manifest).action_space
    space.seed(0)
    results = envrack.evaluate(lambda _: space.sample(), manifest)
    assert results["policy"].tolist() == ["policy", "random"] and "left out" in caplog.text
    with pytest.raises(envrack.InputError, match="the baseline buy_and_hold"):
        envrack.evaluate(lambda _: space.sample(), manifest, baselines=["buy_and_hold"])
