"""Data sets, read back with Minari itself."""

import json

import envrack
import minari
import numpy as np
import pytest
from support.gym import assert_same, market, uneven

MOMENTUM = {"type": "momentum", "length": 3}


def row(values, index):
    return {k: v[index] for k, v in values.items()} if isinstance(values, dict) else values[index]


def assert_replays(data, env):
    """Each episode is what a single env gives for its seed and its actions."""
    seeds = [one["seed"] for one in data.storage.get_episode_metadata(range(len(data)))]
    for seed, episode in zip(seeds, data, strict=True):
        assert_same(row(episode.observations, 0), env.reset(seed=seed)[0])
        for step in range(len(episode)):
            action = row(episode.actions, step)
            assert action in data.action_space
            observation, *outcome, _ = env.step(action)
            assert_same(row(episode.observations, step + 1), observation)
            saved = episode.rewards, episode.terminations, episode.truncations
            assert outcome == [column[step] for column in saved]
        assert any(outcome[1:])
    return seeds


@pytest.mark.parametrize("flatten", [False, True])
def test_every_lane_s_episodes_are_whole_and_end_as_they_did(tmp_path, monkeypatch, flatten):
    manifest = uneven() | {"policy": MOMENTUM}
    envrack.collect(
        manifest, out=tmp_path / "m-v0", episodes=11, seed=5, num_envs=4, flatten=flatten
    )
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    assert list(minari.list_local_datasets()) == ["m-v0"]
    data = minari.load_dataset("m-v0")
    env = data.recover_environment()
    assert data.observation_space == env.observation_space
    assert assert_replays(data, env) == list(range(5, 16))
    assert {bool(episode.terminations[-1]) for episode in data} == {False, True}
    assert data.total_steps == sum(len(episode) for episode in data)
    assert data.storage.metadata["algorithm_name"] == "momentum"
    assert data.storage.metadata["envrack"]["manifest"]["policy"]["length"] == 3


@pytest.mark.parametrize("action", ["order", "continuous", "weights"])
@pytest.mark.parametrize("policy", ["random", "momentum"])
def test_actions_of_every_form_replay_and_lanes_change_nothing(tmp_path, action, policy):
    manifest = market(action={"type": action})
    sets = [
        envrack.collect(manifest, policy, out=tmp_path / f"a-v{lanes}", episodes=3, num_envs=lanes)
        for lanes in (1, 3)
    ]
    assert_replays(sets[0], envrack.make(manifest))
    for one, other in zip(*sets, strict=True):
        assert_same(one.actions, other.actions)


def test_a_function_may_reuse_its_array_and_spoil_its_input(tmp_path):
    actions = np.zeros(2, np.int64)

    def policy(observation):
        observation["market"][:] = 0
        actions[:] = (actions + 1) % 3
        return actions

    data = envrack.collect(market(), policy, out=tmp_path / "f-v0", episodes=2, info=["step"])
    assert_replays(data, envrack.make(market()))
    assert data[1].actions.tolist() == [1, 2, 0, 1, 2, 0, 1]
    assert data[1].infos["step"].tolist() == list(range(8))


def test_an_image_keeps_its_pixels(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8)

    class Noise(envrack.Component):
        def create(self, setup):
            self.image = setup.observation("", np.uint8, pixels.shape, low=0, high=255)

        def observe(self, lanes):
            lanes[self.image] = pixels

    manifest = market(features={"image": Noise()})
    data = envrack.collect(manifest, "random", out=tmp_path / "i-v0", episodes=1)
    assert (data[0].observations["image"] == pixels).all() and data.spec.env_spec is None


def test_a_failure_leaves_nothing_behind(tmp_path):
    calls = iter(range(10))

    def policy(observation):
        return [1 if next(calls) < 9 else 7]

    with pytest.raises(envrack.ActionError, match=r"policy: .* is 7"):
        envrack.collect(market(), policy, out=tmp_path / "x-v0", episodes=3, num_envs=1)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"out": "expert"}, "end with a version"),
        ({"out": "taken-v0"}, "already exists"),
        ({"out": "nowhere/a-v0"}, "cannot be made"),
        ({"policy": None}, "the manifest has none"),
        ({"episodes": 0}, "episodes: give a whole number"),
        ({"info": ["equty"]}, "did you mean 'equity'"),
        ({"epsiodes": 1}, "did you mean 'episodes'"),
    ],
)
def test_bad_input_is_refused(tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken-v0").mkdir()
    with pytest.raises(envrack.InputError, match=words):
        envrack.collect(market(), **{"policy": "random", "out": "a-v0"} | arguments)
    assert [path.name for path in tmp_path.iterdir()] == ["taken-v0"]


def test_the_command_writes_only_where_it_is_told(cli):
    path = cli.write("manifest.json", market())
    words = ["collect", path, "--policy", "momentum", "--set", "policy.length=3", "--episodes", 5]
    words += ["--out", "m-v0", "--flatten", "--signals", "equity", "--max-episode-steps", 4]
    done = cli(*words, "--json", env={"HOME": str(cli.folder)})
    assert json.loads(done.stdout) == {"out": "m-v0", "episodes": 5, "steps": 20}
    assert {path.name for path in cli.folder.iterdir()} == {"manifest.json", "m-v0"}
    data = minari.MinariDataset(cli.folder / "m-v0" / "data")
    assert_replays(data, data.recover_environment())
    assert data[0].infos["equity"][0] == 10_000
    assert "already exists" in cli(*words, expect=2).stderr
