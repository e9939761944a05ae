import copy
import pickle

import envrack
import numpy as np
import pytest
from envrack._trainers import ZeroBased
from envrack.sb3 import VecEnv
from gymnasium import spaces
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from support.components import dice
from support.gym import assert_same, market, uneven
from support.surface import OPTIONS, breaks, controls


@pytest.mark.filterwarnings("ignore:.*unconventional shape")
@pytest.mark.parametrize("flatten", [False, True])
def test_check_env(flatten):
    check_env(envrack.make(market(), flatten=flatten))


@pytest.mark.parametrize("flatten", [False, True])
def test_it_equals_dummy_vec_env_with_lanes_that_end_at_different_times(flatten):
    ours = VecEnv(uneven(), 5, flatten=flatten)
    theirs = DummyVecEnv([lambda: envrack.make(uneven(), flatten=flatten)] * 5)

    def plain(observation):
        return observation if flatten else dict(observation)

    assert ours.seed(3) == theirs.seed(3)
    assert_same(ours.reset(), plain(theirs.reset()))
    kept, endings = [], set()
    for actions in np.random.default_rng(0).integers(3, size=(60, 5)):
        step, expected = ours.step(actions), theirs.step(actions)
        kept.append((step, copy.deepcopy(step)))
        assert_same(step[:3], (plain(expected[0]), *expected[1:3]))
        for done, info, other in zip(step[2], step[3], expected[3], strict=True):
            np.testing.assert_equal({k: v for k, v in info.items() if k != "episode"}, other)
            assert ("episode" in info) == done
            if done:
                assert info["episode"]["r"] == other["results"]["return"]
                endings.add((info["episode"]["l"], info["TimeLimit.truncated"]))
        np.testing.assert_equal(ours.reset_infos, theirs.reset_infos)
    assert len(endings) > 2 and {cut_short for _, cut_short in endings} == {False, True}
    for step, as_it_was in kept:
        assert_same(step, as_it_was)


def test_controls():
    envs = VecEnv(market(), 3)
    first, actions = envs.reset(), np.array([0, 1, 2])
    saved, twin = envs.snapshot(), pickle.loads(pickle.dumps(envs))
    step = envs.step(actions)
    assert_same(twin.step(actions), step)
    assert_same(envs.restore(saved), first)
    assert_same(envs.reload(), first)
    shorter = envs.swap("features.market.length", 2, allow_space_change=True)
    assert shorter["market"].shape[1:] == envs.observation_space["market"].shape == (2, 5)
    VecNormalize(envs).env_method("swap", "reward", {"type": "pnl"})
    assert envs.describe()["manifest"]["reward"]["type"] == "pnl"


def test_attributes_are_signals_and_settings():
    envs = VecEnv(market(), 3, render_mode="rgb_array")
    envs.reset()
    envs.set_attr("start_time", envs.get_attr("time", 0)[0], [1, 2])
    later = envs.get_attr("bar", 0)[0] + 1
    envs.reset()
    assert envs.get_attr("bar", [1, 2]) == [later, later]
    assert not envs.has_attr("action_masks")
    assert envs.render().ndim == 3
    with pytest.raises(envrack.InputError, match="all lanes"):
        envs.env_method("reload", indices=0)
    with pytest.raises(envrack.ActionError):
        envs.step(np.array([0, 1, 3]))
    for options in ({"copy": False}, {"info": ["episode"]}):
        with pytest.raises(envrack.InputError, match=next(iter(options))):
            VecEnv(market(), **options)
    with pytest.raises(envrack.InputError, match="named parts"):
        VecEnv(market(action={"type": "order"}))


def test_choices_count_from_zero():
    choices = ZeroBased(spaces.MultiDiscrete([3, 2], start=[-1, 4]))
    assert choices.space == spaces.MultiDiscrete([3, 2])
    assert choices.native(np.array([[0, 1]])).tolist() == [[-1, 5]]


@pytest.mark.parametrize(("policy", "flatten"), [("MultiInputPolicy", False), ("MlpPolicy", True)])
def test_ppo_trains_logs_episodes_and_is_evaluated(policy, flatten):
    envs = VecEnv(market(), 4, flatten=flatten)
    model = PPO(policy, envs, n_steps=16, n_epochs=1, seed=0).learn(64)
    assert [episode["l"] for episode in model.ep_info_buffer] == [7] * 8
    assert envrack.evaluate(model, market(), seeds=2, baselines=[])["length"].tolist() == [7, 7]


def test_every_promised_name_and_signature_holds():
    assert not breaks(f"""
        envrack.sb3.VecEnv < stable_baselines3.common.vec_env.VecEnv
        envrack.sb3.VecEnv(manifest, num_envs=1, *, threads=None, {OPTIONS})
        {controls("envrack.sb3.VecEnv")}
    """)


def test_the_policy_s_actions_count_from_0_too():
    envs = VecEnv(dice() | {"policy": {"type": "formula", "expression": "4"}}, 2)
    envs.reset()
    envs.step(envs.policy_actions())
    assert envs.policy_actions().tolist() == [3, 3]


@pytest.mark.parametrize(
    ("learner", "network", "action", "flatten"),
    [
        (PPO, "MultiInputPolicy", {"type": "levels"}, False),
        (SAC, "MlpPolicy", {"type": "continuous"}, True),
        (RecurrentPPO, "MlpLstmPolicy", {"type": "levels"}, True),
        (MaskablePPO, "MultiInputPolicy", {"type": "hold_buy_sell", "mask": True}, False),
    ],
)
def test_a_model_is_judged_on_what_it_does_in_its_own_env(learner, network, action, flatten):
    episode = {"start": "first", "to": "2020-01-04"}
    manifest = market(action=action, env={"type": "trading", "episode": episode})
    envs = VecEnv(manifest, flatten=flatten)
    model = learner(network, envs, seed=1, **({"buffer_size": 8} if learner is SAC else {}))
    seen, state, done = envs.reset(), None, False
    while not done:
        masks = {"action_masks": envs.action_masks()} if learner is MaskablePPO else {}
        actions, state = model.predict(seen, state=state, deterministic=True, **masks)
        seen, _, [done], [info] = envs.step(actions)
    found = envrack.judge(manifest, model, random=False).policies[learner.__name__]
    assert found.fills and found.curve.equity[-1] == info["results"]["equity"]
    with pytest.raises(envrack.InputError, match="it was trained on the observations"):
        envrack.judge(manifest, model, set={"features.market.length": 9})


def test_a_pickle_with_only_the_attributes_of_release_0_1_steps_on():
    envs = VecEnv(market(), 3)
    envs.reset()
    envs.step(np.array([0, 1, 2]))
    old = pickle.loads(pickle.dumps(envs))
    of_its_base = vars(DummyVecEnv([lambda: envrack.make(market())]))
    for name in vars(old).keys() - {
        *of_its_base,
        "_envs",
        "_batch",
        "_choices",
        "_actions",
        "_began",
    }:
        delattr(old, name)
    assert_same(old.step(np.array([2, 1, 0])), envs.step(np.array([2, 1, 0])))
