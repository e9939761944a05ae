"""The equity rewards against their definitions, and the wrapper that authors write theirs with."""

import math
from datetime import datetime
from itertools import pairwise

import envrack
import numpy as np
import pytest
from support.cli import BUILD, trading
from support.widths import at_width, wider_widths

PLUGINS = [str(BUILD / "test-plugins" / "rewards")]
TYPES = ["pnl", "log_return", "sharpe", "sortino", "drawdown_penalty", "differential_sharpe"]


def purse(reward):
    """An env whose only signal, `capital`, starts at 100 and is set by the action."""
    reward = reward | {"inputs": {"equity": "capital"}}
    return {"envrack": 1, "plugin_paths": PLUGINS, "env": {"type": "purse"}, "reward": reward}


def paid(cli, reward, curve):
    return [row["reward"] for row in cli.play(purse(reward), [float(x) for x in curve])[1:]]


def market(reward, steps=200, **entries):
    return trading(
        plugin_paths=PLUGINS,
        data={"bars": {"type": "synthetic", "rows": 2000, "volatility": 2}},
        env={"type": "trading", "episode": {"start": "random", "steps": steps}},
        exchange={"type": "simulated", "fee": 0.001},
        reward=reward,
        **entries,
    )


def returns_of(curve):
    return [(e - p) / p if p > 0 else 0.0 for p, e in pairwise([100, *curve])]


def ratio_deltas(curve, downside, window=50, clip=10, deviation_floor=1e-8, warm_up=1):
    returns, levels = returns_of(curve), [0.0]
    for count in range(1, len(returns) + 1):
        last = np.array(returns[max(0, count - window) : count])
        risk = math.sqrt(np.mean(np.minimum(last, 0) ** 2)) if downside else last.std()
        levels.append(
            np.clip(last.mean() / max(risk, deviation_floor), -clip, clip) * (count > warm_up)
        )
    return np.diff(levels)


def differential_sharpes(curve, eta=0.01, clip=10, variance_floor=1e-12, warm_up=None):
    a = b = 0.0
    warm_up = math.ceil(1 / eta) if warm_up is None else warm_up
    for seen, r in enumerate(returns_of(curve)):
        variance = b - a * a
        live = seen >= warm_up and variance > variance_floor
        yield (
            np.clip((b * (r - a) - a * (r * r - b) / 2) / variance**1.5, -clip, clip) if live else 0
        )
        a, b = a + eta * (r - a), b + eta * (r * r - b)


def rough_curve():
    """A walk, cash, steady interest, a crash, ruin and a recovery."""
    walk = 100 * np.exp(np.cumsum(np.random.default_rng(0).normal(0, 0.01, 300)))
    interest = walk[-1] * 1.0001 ** np.arange(70)
    return [*walk, *[walk[-1]] * 70, *interest, 40, 41, 0, -5, 3, *walk[:80]]


@pytest.mark.parametrize("kind", ["sharpe", "sortino"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"window": 2}, {"window": 7, "clip": 0.5, "deviation_floor": 0.004, "warm_up": 9}],
)
def test_window_ratios_match_a_two_pass_recomputation(cli, kind, settings):
    expected = ratio_deltas(rough_curve(), kind == "sortino", **settings)
    assert paid(cli, {"type": kind} | settings, rough_curve()) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("kind", ["sharpe", "sortino"])
def test_a_return_leaves_no_trace_once_it_is_out_of_the_window(cli, kind):
    calm = list(100 + np.random.default_rng(1).normal(0, 1e-4, 60))
    reward = {"type": kind, "window": 7}
    after_a_storm = paid(cli, reward, [0.001, 900, 0.3, *calm])
    assert after_a_storm[12:] == paid(cli, reward, [100, 100, 100, *calm])[12:]


@pytest.mark.parametrize(
    "settings", [{}, {"eta": 0.3}, {"eta": 0.1, "clip": 1, "variance_floor": 5e-5, "warm_up": 3}]
)
def test_differential_sharpe(cli, settings):
    expected = list(differential_sharpes(rough_curve(), **settings))
    found = paid(cli, {"type": "differential_sharpe"} | settings, rough_curve())
    assert found == pytest.approx(expected, abs=1e-9)


def test_pnl_and_drawdown_penalty(cli):
    curve = [90, 120, 60, -10]
    assert paid(cli, {"type": "pnl"}, curve) == [-10, 30, -60, -70]
    found = paid(cli, {"type": "drawdown_penalty", "penalty_coeff": 2}, curve)
    assert found == pytest.approx([-10 - 2 * 0.1 * 90, 30, -60 - 2 * 0.5 * 60, -70])


def test_log_return_is_within_an_ulp(cli):
    random = np.random.default_rng(2)
    curve = [
        *10 ** random.uniform(-140, 2, 1500),
        *random.uniform(50, 150, 1500),
        *100 + random.normal(0, 1e-6, 500),
    ]
    found = paid(cli, {"type": "log_return", "floor": 1e-300}, curve)
    for value, (previous, equity) in zip(found, pairwise([100, *curve]), strict=True):
        exact = math.log(equity / previous)
        assert abs(value - exact) <= math.ulp(exact)


def test_log_return_of_ruin_is_finite(cli):
    found = paid(cli, {"type": "log_return"}, [100, 0, -5, 50])
    assert found == [0, pytest.approx(math.log(1e-8)), 0, 0]


def test_log_returns_sum_to_the_log_of_growth(cli):
    rows = cli.play(market({"type": "log_return"}), None, "--lanes", 9, "--episodes", 2)
    for key in {(row["lane"], row["episode"]) for row in rows}:
        episode = [row for row in rows if (row["lane"], row["episode"]) == key]
        growth = math.log(episode[-1]["equity"] / episode[0]["equity"])
        assert growth != 0
        assert math.fsum(row["reward"] for row in episode) == pytest.approx(growth, abs=1e-13)


def test_rewards_have_the_same_bits_at_every_vector_width_and_lane_count(cli):
    manifest = market([{"type": kind} for kind in TYPES], steps=130)

    def lane(number, lanes, seed, vectors):
        options = ["--lanes", lanes, "--seed", seed, "--episodes", 2]
        rows = cli.play(manifest, None, *options, env=at_width(vectors))
        return [row | {"lane": 0} for row in rows if row["lane"] == number]

    alone = lane(0, 1, 5, "baseline")
    assert all(any(row[f"reward.{kind}"] for row in alone) for kind in TYPES)
    assert lane(5, 19, 0, "baseline") == alone
    for vectors in wider_widths():
        assert lane(5, 19, 0, vectors) == alone


@pytest.mark.parametrize("kind", TYPES)
def test_no_guard_hides_an_equity_that_is_not_finite(cli, kind):
    words = cli.run_words(purse({"type": kind}), [0, 1000])
    assert "finite" in cli(*words, expect=1).stderr


@pytest.mark.parametrize(
    "reward",
    [
        {"type": "sharpe", "window": 1},
        {"type": "sortino", "clip": 0},
        {"type": "differential_sharpe", "eta": 1},
        {"type": "log_return", "floor": 0},
        {"type": "drawdown_penalty", "penalty_coeff": -1},
    ],
)
def test_bad_parameters_are_refused(cli, reward):
    assert list(reward)[1] in cli.refusal(purse(reward), [1])


def test_each_lane_and_episode_gets_a_fresh_copy_of_a_wrapped_reward(cli):
    manifest = market({"type": "counter", "stride": 3}, steps=4)
    rows = cli.play(manifest, None, "--lanes", 3, "--episodes", 2)
    assert len(rows) == 3 * 2 * 5
    assert all(row["reward"] == 100 + 3 * row["step"] for row in rows if row["step"])


def test_info_gives_the_lanes_signals(cli):
    names = [
        "filled_orders",
        "unrealized_pnl",
        "position_value",
        "time",
        "start",
        "step",
        "position",
    ]
    terms = [{"type": "echo", "field": k, "name": name} for k, name in enumerate(names)]
    for row in cli.play(market(terms, steps=20), None, "--lanes", 3):
        row |= {"time": datetime.fromisoformat(row["time"]).timestamp(), "start": 10000}
        assert row["step"] == 0 or all(row[f"reward.{name}"] == row[name] for name in names)


def test_info_refuses_only_what_is_asked_for_and_missing(cli):
    assert paid(cli, {"type": "echo", "field": 4}, [7, 8]) == [100, 100]
    assert "filled_orders" in cli.refusal(purse({"type": "echo", "field": 0}), [7])


def portfolio(reward, symbols):
    data = {"bars": {"type": "synthetic", "rows": 200, "symbols": symbols}}
    return market(reward, steps=10) | {"data": data, "action": {"type": "weights"}}


def test_a_wrapped_reward_reads_the_symbols_of_its_own_lane(cli):
    rows = cli.play(
        portfolio({"type": "last_trade"}, ["A", "B", "C"]),
        None,
        "--lanes",
        4,
        "--signals",
        "position",
    )
    held = {(row["lane"], row["step"]): row["position[2]"] for row in rows}
    assert len({row["reward"] for row in rows}) > 20
    for row in rows:
        assert row["reward"] == row["position[2]"] - held[row["lane"], max(row["step"] - 1, 0)]


def test_info_gives_an_input_as_one_value_only_if_it_has_one(cli):
    reward = {"type": "last_trade", "as_one": True}
    rows = cli.play(market(reward, steps=10), None, "--lanes", 4)
    assert any(row["reward"] for row in rows)
    assert all(row["reward"] == row["position"] for row in rows)
    said = cli.refusal(portfolio(reward, ["A", "B", "C"]))
    assert "'position' as one value, but each lane has 3" in said and "info.values" in said


def swapped(cli, reward, edit, curve):
    rows = cli.play(purse(reward), [float(x) for x in curve], "--swap", edit)
    return [row["reward"] for row in rows[1:]]


@pytest.mark.parametrize(("stride", "after"), [(1, [103, 104]), (5, [105, 110])])
def test_a_wrapped_reward_keeps_its_state_unless_its_parameters_change(cli, stride, after):
    found = swapped(cli, {"type": "counter"}, f"2:reward.stride={stride}", [1, 2, 3, 4])
    assert found == [101, 102, *after]


@pytest.mark.parametrize("window", [1, 3, 50])
def test_a_wrapped_reward_has_an_array_for_each_lane_and_episode(cli, window):
    manifest = market({"type": "latest", "window": window}, steps=12)
    rows = cli.play(manifest, None, "--lanes", 3, "--episodes", 2)
    equity = {(row["lane"], row["episode"], row["step"]): row["equity"] for row in rows}
    assert any(row["reward"] for row in rows)
    for row in rows:
        before = equity[row["lane"], row["episode"], max(row["step"] - window, 0)]
        assert row["reward"] == pytest.approx(row["equity"] - before, abs=1e-9)


@pytest.mark.parametrize(("window", "after"), [(3, [7, 14]), (2, [4, 12])])
def test_an_array_lasts_over_a_swap_unless_its_size_changes(cli, window, after):
    reward = {"type": "latest", "window": 3}
    found = swapped(cli, reward, f"2:reward.window={window}", [101, 103, 107, 115])
    assert found == [1, 3, *after]


def in_two_revisions(reward):
    """Three lanes of the first revision in mid-episode, and three fresh ones of the next."""
    first = purse(reward)
    later = first | {"plugin_paths": [str(BUILD / "test-plugins" / "later-rewards")]}
    old, new = (envrack.make_vec(manifest, 3) for manifest in (first, later))
    old.reset(seed=0)
    for capital in np.random.default_rng(0).uniform(50, 150, (6, 3)):
        old.step(capital)
    return old, new


def test_a_wrapped_reward_migrates_its_struct_and_its_arrays():
    old, new = in_two_revisions({"type": "latest", "window": 4, "scale": 2})
    new.restore(old.snapshot())
    for capital in np.random.default_rng(1).uniform(50, 150, (6, 3)):
        assert new.step(capital)[1].tolist() == old.step(capital)[1].tolist()


def test_a_wrapped_reward_with_no_migration_refuses_an_older_snapshot():
    old, new = in_two_revisions({"type": "counter"})
    with pytest.raises(envrack.InputError, match="offers no migration"):
        new.restore(old.snapshot())


def test_a_new_window_starts_afresh_in_mid_episode(cli):
    curve = [*rough_curve()[:60], 100, *rough_curve()[:60]]
    found = swapped(cli, {"type": "sharpe"}, "61:reward.window=20", curve)
    assert found[61:] == pytest.approx(ratio_deltas(curve[61:], False, window=20), abs=1e-10)


def test_a_new_coefficient_keeps_the_peak(cli):
    found = swapped(cli, {"type": "drawdown_penalty"}, "2:reward.penalty_coeff=2", [200, 100, 100])
    assert found[2] == -2 * 0.5 * 100
