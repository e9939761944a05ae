"""The feature `window` over signals, against NumPy."""

import json
from itertools import pairwise

import envrack
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support.cli import trading
from support.market import assert_close, traced


def window(length=4, **more):
    return {"type": "window", "length": length} | more


def market(entry, symbols=1):
    return trading(
        data={"bars": {"type": "synthetic", "rows": 60, "symbols": ["A", "B", "C"][:symbols]}},
        env={"type": "trading", "episode": {"start": "random", "steps": 14}},
        action={"type": "weights"},
        exchange={"type": "simulated", "leverage": 2, "fee": 0.001},
        features={
            "account": {"type": "account"},
            "gain": {"type": "formula", "expression": "equity - prev_equity", "observe": False},
            "w": entry,
        },
    )


def stacked(values, length=4, padding="edge"):
    """[steps, length, columns]"""
    padded = np.pad(values, [(length - 1, 0), (0, 0)], padding)
    return sliding_window_view(padded, length, axis=0).transpose(0, 2, 1)


@pytest.mark.parametrize(("padding", "mode"), [("first", "edge"), ("zero", "constant")])
@pytest.mark.parametrize("length", [1, 4, 20])
def test_it_shows_the_last_steps_of_each_episode(cli, length, padding, mode):
    names = ["position", "equity", "gain", "account", "holding_time", "step"]
    manifest = market(window(length, signals=names, padding=padding))
    s = traced(cli, manifest, [*names, "w"], "--episodes", 2)
    for episode in (slice(0, 15), slice(15, 30)):
        expected = stacked(np.hstack([s[name][episode] for name in names]), length, mode)
        assert_close(s["w"][episode], expected.reshape(15, -1))


@pytest.mark.parametrize("name", ["prev_reward", "prev_reward.pnl"])
def test_a_reward_is_seen_a_step_later(cli, name):
    s = traced(cli, market(window(signal=name)), ["reward", "w"])
    assert s["reward"].any()
    assert_close(s["w"], stacked(np.r_[[[0]], s["reward"][:-1]])[..., 0])


def test_symbols_come_first_if_every_signal_has_them(cli):
    def axes(**more):
        path = cli.write("m.json", market(window(**more), 3))
        space = json.loads(cli("describe", path, "--json").stdout)["observation_space"]["w"]
        return space["shape"], space["labels"][-1]

    assert axes(signal="position") == ([3, 4, 1], ["position"])
    assert axes(signal="account")[0] == [3, 4, 6]
    assert axes(signal="account[B]")[1][:2] == ["exposure", "direction"]
    mixed = ["position.A", "position.B", "position.C", "equity"]
    assert axes(signals=["position", "equity"]) == ([4, 4], mixed)

    manifest = market(window(signals=["price", "account[direction]"]), 3)
    s = traced(cli, manifest, ["price", "position", "w"])
    expected = np.stack([stacked(s["price"]), stacked(np.sign(s["position"]))], axis=-1)
    assert_close(s["w"].reshape(15, 3, 4, 2), expected.transpose(0, 2, 1, 3))


def normalised(method, rows):
    origin, unit = {
        "relative": (0, abs(rows).mean()),
        "zscore": (rows.mean(), rows.std() if np.ptp(rows) else 0),
        "minmax": (rows.min(), np.ptp(rows)),
    }[method]
    return (rows - origin) / unit if unit else 0 * rows


@pytest.mark.parametrize("padding", ["first", "zero"])
@pytest.mark.parametrize("method", ["relative", "zscore", "minmax", "log_return"])
def test_each_normalisation_follows_its_formula(cli, method, padding):
    names = ["equity", "position"]
    manifest = market(window(signals=names, normalize=method, padding=padding))
    s = traced(cli, manifest, [*names, "w"])
    for column, name in enumerate(names):
        x, shown = s[name][:, 0], s["w"].reshape(15, 4, 2)[..., column]
        if method == "log_return":
            returns = [np.log(b / a) if min(a, b) > 0 else 0 for a, b in pairwise(x)]
            assert_close(shown, stacked(np.c_[[0, *returns]])[..., 0])
            continue
        for step, rows in enumerate(stacked(s[name])[..., 0]):
            own = normalised(method, rows[-step - 1 :] if padding == "zero" else rows)
            assert_close(shown[step], np.pad(own, (4 - len(own), 0)))


def test_a_method_may_be_for_one_signal(cli):
    manifest = market(window(2, signals=["step", "equity"], normalize={"step": "minmax"}))
    s = traced(cli, manifest, ["equity", "w"])
    assert_close(s["w"][-1], [0, s["equity"][-2, 0], 1, s["equity"][-1, 0]])


def test_its_past_survives_snapshots_and_other_swaps_and_starts_afresh_in_its_own():
    def step():
        return env.step(np.zeros(1))[0]["w"].ravel().tolist()

    with envrack.make(market(window(signal="step"))) as env:
        env.reset(seed=0)
        assert [step(), step()][-1] == [0, 0, 1, 2]
        saved = env.unwrapped.snapshot()
        env.unwrapped.swap("features.gain.expression", "1")
        assert step() == [0, 1, 2, 3]
        env.unwrapped.swap("features.gain.expression", "equity - prev_equity")
        assert step() == [1, 2, 3, 4]
        env.unwrapped.restore(saved)
        assert step() == [0, 1, 2, 3]
        env.unwrapped.swap("features.w.padding", "zero")
        assert step() == [0, 0, 3, 4]


def test_a_flat_observation_holds_it():
    manifest = market(window(signal="step"))
    with envrack.make(manifest, flatten=True) as env:
        env.reset(seed=0)
        assert env.step(np.zeros(1))[0][-4:].tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("entry", "place", "cause"),
    [
        (window(signal="positon"), ".signal", "did you mean 'position'"),
        (window(signals=["equity", "account[size]"]), ".signals.1", "unknown label 'size'"),
        (window(signal="equity", signals=["step"]), ".signal", "not both"),
        (window(signal="equity", table="bars"), ".table", "this one shows signals"),
        (window(signal="equity", timeframe="4h"), ".timeframe", "this one shows signals"),
        (window(padding="zero"), ".padding", "for a window of signals"),
        (window(signal="equity", normalize="rolling_zscore"), ".normalize", "use zscore"),
        (window(1, signal="equity", normalize="zscore"), ".normalize", "two rows or more"),
        (
            window(signal="equity", normalize={"cash": "zscore"}),
            ".normalize.cash",
            "unknown signal",
        ),
        (window(signal="reward"), "", "read 'prev_reward'"),
        (window(1, signal="w"), ".signal", "own output"),
        (window(signal="prev_w"), "", "choose one number"),
        (window(10**6, signals=[f"account[{' ' * i}0]" for i in range(40)]), "", "256 MiB"),
    ],
)
def test_bad_input_is_refused_with_its_place(cli, entry, place, cause):
    message = cli.refusal(market(entry))
    assert f"features.w{place}" in message and cause in message
