"""Gymnasium's contracts, and agreement with the command line."""

import gc

import envrack
import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from support.cli import ROOT
from support.gym import assert_same, market, play
from support.widths import WIDTHS, at_width, probed


def uneven():
    """Lanes end at different steps, some by ruin and some at the limit."""
    env = {"type": "trading", "episode": {"start": "random", "steps": 6}, "bankrupt_below": 0.99}
    manifest = market(env=env)
    manifest["features"]["perf"] = {"type": "performance"}
    return manifest


@pytest.fixture
def registered():
    yield "EnvrackTest-v0"
    del gymnasium.registry["EnvrackTest-v0"]


@pytest.mark.filterwarnings("error", "ignore:.*infinity")
@pytest.mark.parametrize("flatten", [False, True])
def test_check_env_passes(registered, flatten):
    envrack.register(registered, market(), flatten=flatten)
    check_env(gymnasium.make(registered).unwrapped)


@pytest.mark.parametrize("flatten", [False, True])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_make_vec_equals_sync_vector_env_over_make(mode, flatten):
    ours = envrack.make_vec(uneven(), 5, autoreset_mode=mode, flatten=flatten)
    makers = [lambda: envrack.make(uneven(), flatten=flatten)] * 5
    theirs = SyncVectorEnv(makers, autoreset_mode=mode)
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    assert ours.metadata["autoreset_mode"] is mode
    assert_same(ours.reset(seed=3), theirs.reset(seed=3))
    ours.action_space.seed(0)
    endings = np.zeros(2, int)
    for step in range(60):
        actions = ours.action_space.sample()
        result = ours.step(actions)
        assert_same(result, theirs.step(actions))
        endings += result[2].sum(), result[3].sum()
        mask = (result[2] | result[3]) & (mode is AutoresetMode.DISABLED)
        mask[step % 5] |= step % 13 == 0
        if mask.any():
            seeds = [step, None, 7, None, None]
            resets = [e.reset(seed=seeds, options={"reset_mask": mask}) for e in (ours, theirs)]
            assert_same(*resets)
    assert endings.min() > 3


def test_python_equals_the_command_line(cli):
    actions = np.random.default_rng(0).integers(3, size=30).tolist()
    signals = ["equity", "position", "market", "account"]
    rows = iter(cli.play(market(), actions, "--seed", 11, "--episodes", 99, signals=signals))
    env = envrack.make(cli.folder / "manifest.json")

    def compare(observation, info, reward=0.0, truncated=False):
        row = next(rows)
        assert (row["reward"], row["truncated"]) == (reward, truncated)
        assert (row["equity"], row["position"]) == (info["equity"], info["position"])
        for name, values in observation.items():
            assert [row[f"{name}[{i}]"] for i in range(values.size)] == values.ravel().tolist()

    compare(*env.reset(seed=11))
    for action in actions:
        observation, reward, _, truncated, info = env.step(action)
        compare(observation, info, reward, truncated)
        if truncated:
            compare(*env.reset())
    assert next(rows, None) is None


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_threads_change_no_number(mode):
    one, two = (envrack.make_vec(uneven(), 700, threads=n, autoreset_mode=mode) for n in (1, 2))
    assert_same(one.reset(seed=0), two.reset(seed=0))
    assert_same(play(one, 8), play(two, 8))


@pytest.mark.parametrize("symbols", [1, 3, 1030])
@pytest.mark.parametrize("info", [False, ["plain"]])
def test_a_flat_row_joins_the_observations(symbols, info):
    """Windows write into the rows themselves, unless `info` wants them too."""
    manifest = {
        "envrack": 1,
        "data": {"bars": {"type": "synthetic", "rows": 60, "symbols": symbols}},
        "env": {"type": "trading", "episode": {"start": "random", "steps": 2}},
        "action": {"type": "weights"},
        "exchange": {"type": "simulated"},
        "features": {
            "account": {"type": "account"},
            "plain": {"type": "window", "length": 7},
            "day": {"type": "calendar"},
            "scaled": {"type": "window", "length": 9, "normalize": "zscore"},
        },
        "reward": {"type": "formula", "expression": "scaled[3]"},
    }
    lanes = 3 if symbols > 1000 else 700
    apart, flat = (
        envrack.make_vec(manifest, lanes, threads=2, info=info, flatten=flatten)
        for flatten in (False, True)
    )

    def joined(observation, *rest):
        return np.hstack([part.reshape(lanes, -1) for part in observation.values()]), *rest

    assert_same(flat.reset(seed=0), joined(*apart.reset(seed=0)))
    for actions in np.random.default_rng(0).uniform(size=(4, lanes, symbols)):
        assert_same(flat.step(actions), joined(*apart.step(actions)))


@pytest.mark.parametrize("vectors", WIDTHS)
def test_wide_tiles_change_no_number(vectors, monkeypatch):
    """One thread takes thousands of lanes a call, and forty take a few hundred."""
    lanes = 5001
    manifest = uneven()
    # With so little state a tile is wider than the 1,024 lanes whose windows are copied at once.
    manifest["exchange"]["max_open_orders"] = 1
    del manifest["features"]["perf"]
    scaled = {"length": 3, "columns": ["high", "low", "close"], "normalize": "zscore"}
    manifest["features"]["scaled"] = {"type": "window", **scaled}
    manifest = probed(manifest)
    monkeypatch.setenv("ENVRACK_VECTORS", "baseline")
    narrow = envrack.make_vec(manifest, lanes, threads=40)
    monkeypatch.setenv("ENVRACK_VECTORS", at_width(vectors)["ENVRACK_VECTORS"])
    wide = envrack.make_vec(manifest, lanes, threads=1)
    flat = envrack.make_vec(manifest, lanes, threads=2, flatten=True, copy=False)
    for env in (narrow, wide, flat):
        env.reset(seed=0)
    for actions in np.random.default_rng(0).integers(3, size=(8, lanes)):
        expected = narrow.step(actions)
        assert_same(wide.step(actions), expected)
        parts = [part.reshape(lanes, -1) for part in expected[0].values()]
        assert_same(flat.step(actions), (np.hstack(parts), *expected[1:]))
    ran = [WIDTHS[env.signal("probe_vectors").max()] for env in (narrow, wide, flat)]
    assert ran == ["baseline", vectors, vectors]


def test_the_observation_keeps_the_manifests_order():
    env, flat = envrack.make(market()), envrack.make(market(), flatten=True)
    assert list(env.observation_space) == ["market", "account"]
    assert list(envrack.make_vec(market(), 2).observation_space) == ["market", "account"]
    parts = env.reset(seed=1)[0]
    assert_same(flat.reset(seed=1)[0], np.concatenate([part.ravel() for part in parts.values()]))


def test_results_come_with_an_episodes_last_step():
    env = envrack.make(market(steps=3))
    env.reset(seed=0)
    steps = [env.step(2) for _ in range(3)]
    assert ["results" in step[4] for step in steps] == [False, False, True]
    results = steps[-1][4]["results"]
    assert results["return"] == sum(step[1] for step in steps)
    assert (results["length"], results["out_of_steps"], results["ruined"]) == (3, True, False)
    assert results["equity"] == steps[-1][4]["equity"]


@pytest.mark.parametrize("flatten", [False, True])
def test_info_can_be_chosen(flatten):
    assert envrack.make_vec(market(), 2, info=False).reset()[1] == {}
    envs = envrack.make_vec(market(), 2, info=["bar", "account"], flatten=flatten)
    observation, info = envs.reset()
    assert list(info) == ["bar", "_bar", "account", "_account"]
    assert_same(info["account"], observation[:, -6:] if flatten else observation["account"])


def test_unseeded_environments_differ():
    first, second = (envrack.make_vec(market(), 20).reset()[1]["time"] for _ in range(2))
    assert (first != second).any()


def test_max_episode_steps_holds_for_both_entry_points(registered):
    envrack.register(registered, market(steps=50), max_episode_steps=3)
    env, envs = gymnasium.make(registered), gymnasium.make_vec(registered, 2)
    assert isinstance(envs, envrack.VectorEnv)
    env.reset(seed=0), envs.reset(seed=0)
    assert [env.step(1)[3] for _ in range(3)] == [False, False, True]
    assert [envs.step([1, 1])[3].all() for _ in range(3)] == [False, False, True]


def test_gymnasiums_statistics_wrapper_agrees_with_the_results():
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(envrack.make_vec(market(steps=4), 3))
    envs.reset(seed=0)
    info = play(envs, 4)[-1][4]
    assert_same(info["episode"]["r"], info["results"]["return"])


def address(array):
    return array.__array_interface__["data"][0]


def test_kept_arrays_and_views_never_change():
    envs = envrack.make_vec(market(), 2000, autoreset_mode="same_step")
    envs.reset(seed=0)
    observation, reward, _, truncated, info = play(envs, 1)[0]
    kept = [observation["market"][5:9], reward, memoryview(truncated), info["equity"]]
    copies = [np.array(part) for part in kept]
    del observation, reward, truncated, info
    play(envs, 12, seed=1)
    envs.close()
    del envs
    gc.collect()
    assert_same([np.array(part) for part in kept], copies)


def test_released_arrays_are_used_again():
    envs = envrack.make_vec(market(), 2000)
    envs.reset()
    held = {address(step[0]["market"]) for step in play(envs, 6)}
    spacers = [np.ones((2000, 4, 5), np.float32) for _ in range(6)]
    assert len(held) == 6 and held.isdisjoint(map(address, spacers))
    assert {address(step[0]["market"]) for step in play(envs, 6)} == held


def test_without_copies_the_observation_is_overwritten():
    shared, fresh = (envrack.make_vec(market(), 100, copy=copy) for copy in (False, True))
    first = shared.reset(seed=0)[0]
    fresh.reset(seed=0)
    play(shared, 3)
    assert_same(first, play(fresh, 3)[-1][0])


def test_labels_stand_for_actions():
    by_label, by_index = envrack.make_vec(market(), 2), envrack.make_vec(market(), 2)
    by_label.reset(seed=0), by_index.reset(seed=0)
    labels = by_label.describe()["action_space"]["action"]["categories"]
    words = [label for label in labels if not label.lstrip("-").isdigit()] or ["2"]
    index = labels.index(words[-1]) if words[-1] in labels else 2
    assert_same(by_label.step([words[-1], "0"]), by_index.step(np.array([index, 0], np.uint8)))


def test_the_plot_follows_the_episode():
    env = envrack.make(market(steps=30), render_mode="rgb_array")
    envs = envrack.make_vec(market(steps=30), 2, render_mode="rgb_array")
    env.reset(seed=1), envs.reset(seed=0)
    first = env.render()
    assert (first.dtype, first.shape) == (np.uint8, (400, 480, 3))
    for _ in range(10):
        env.step(2), envs.step([0, 2])
    assert (env.render() != first).any()
    assert_same(envs.render()[1], env.render())
    env.reset(seed=1)
    assert_same(env.render(), first)


def test_weights_from_pandas_go_by_symbol():
    bars = {"type": "synthetic", "rows": 99, "symbols": ["A", "B"]}
    manifest = market(data={"bars": bars}, action={"type": "weights"})

    def outcome(make, action):
        env = make(manifest)
        env.reset(seed=0)
        return env.step(action)

    weights = pd.Series({"B": 0.1, "A": 0.8})
    assert_same(outcome(envrack.make, weights), outcome(envrack.make, [0.8, 0.1]))
    rows = weights.to_frame().T
    assert_same(outcome(envrack.make_vec, rows), outcome(envrack.make_vec, [[0.8, 0.1]]))
    with pytest.raises(envrack.ActionError, match=r"give \['A', 'B'\]"):
        outcome(envrack.make, weights.rename({"B": "C"}))


def test_named_parts_from_pandas_go_by_name():
    action = {"conviction": [0.5], "direction": ["Bearish"], "stock": [2]}
    envs = envrack.make_vec(ROOT / "examples/manifests/relative_alpha.json")
    envs.reset(seed=0)
    envs.step(pd.DataFrame(action))
    assert [envs.signal(name)[0] for name in action] == [0.5, 1, 2]
