"""A saved policy acts as the model that it was exported from."""

import envrack
import gymnasium
import numpy as np
import pytest
import torch
from envrack._saved import save_policy
from envrack._trainers import ActionCode
from envrack.sb3 import VecEnv
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.policies import MultiInputActorCriticPolicy
from stable_baselines3.common.vec_env import VecNormalize
from support.components import dice
from support.gym import market

LANES = 5
CONTINUOUS = market(action={"type": "continuous", "low": -0.3, "high": 0.7})
PORTFOLIO = market(
    data={"bars": {"type": "synthetic", "rows": 400, "symbols": 3}}, action={"type": "weights"}
)
SMALL = {"buffer_size": 10}
SQUASHED = {"use_sde": True, "policy_kwargs": {"squash_output": True}}
DEEP = {"policy_kwargs": {"lstm_hidden_size": 8, "n_lstm_layers": 2}}


class Camera(envrack.Component):
    def create(self, setup):
        self.image = setup.observation(dtype=np.uint8, shape=(36, 40, 3), low=0, high=255)

    def observe(self, lanes):
        seeds = (lanes.uniform() * 1e9).astype(int)
        lanes[self.image] = [np.random.default_rng(s).integers(0, 256, (36, 40, 3)) for s in seeds]


PICTURED = CONTINUOUS | {"features": {"camera": Camera(), "account": {"type": "account"}}}

# The algorithm, the manifest, flatten, VecNormalize's options and the model's.
CASES = {
    "ppo": (PPO, market(), False, {}, {}),
    "ppo flat": (PPO, market(), True, {"clip_obs": 1.0}, {}),
    "ppo raw": (PPO, market(), False, None, {}),
    "ppo clipped": (PPO, PORTFOLIO, True, {}, {}),
    "ppo squashed": (PPO, CONTINUOUS, False, {}, SQUASHED),
    "ppo parts": (PPO, dice("face", "pair"), True, {}, {}),
    "ppo image": (PPO, PICTURED, False, {"norm_obs_keys": ["account"]}, {}),
    "a2c": (A2C, dice("pair"), True, {}, {}),
    "dqn": (DQN, market(), True, {}, SMALL),
    "sac": (SAC, CONTINUOUS, False, {}, SMALL),
    "td3": (TD3, PORTFOLIO, False, {}, SMALL),
    "masked": (MaskablePPO, dice("face", "free", "pair"), True, {}, {}),
    "recurrent": (RecurrentPPO, CONTINUOUS, False, {}, DEEP),
}


def lively(algorithm, manifest, flatten, normalising, options):
    """A model whose actions vary as a trained one's do, without the training."""
    envs = VecEnv(manifest, LANES, flatten=flatten, info=False)
    normaliser = None if normalising is None else VecNormalize(envs, **normalising)
    name = ("Mlp" if flatten else "MultiInput") + "Lstm" * (algorithm is RecurrentPPO) + "Policy"
    model = algorithm(name, normaliser or envs, seed=1, **options)
    for weights in model.policy.parameters():
        if weights.ndim > 1:
            torch.nn.init.normal_(weights, std=1.5 / weights[0].numel() ** 0.5)
    model.env.reset()
    for _ in range(20):
        model.env.step(np.stack([model.action_space.sample() for _ in range(LANES)]))
    if normaliser:
        normaliser.training = False
    return model, normaliser, envs


def joined(action):
    parts = action.values() if isinstance(action, dict) else [action]
    return np.concatenate([np.reshape(part, (LANES, -1)) for part in parts], axis=1)


@pytest.mark.parametrize("case", CASES)
def test_it_plays_as_the_model_does(tmp_path, case):
    model, normaliser, envs = lively(*CASES[case])
    save_policy(model, normaliser, model.env, tmp_path, {"seed": 1})
    twin = envrack.make_vec(CASES[case][1], LANES, autoreset_mode="same_step")
    player = envrack.load_policy(tmp_path).player(twin)
    model.env.seed(7)
    theirs, (ours, _) = model.env.reset(), twin.reset(seed=7)
    state, ended, seen = None, np.ones(LANES, bool), set()
    for _ in range(25):
        masks = {"action_masks": envs.action_masks()} if case == "masked" else {}
        wanted, state = model.predict(theirs, state, ended, deterministic=True, **masks)
        action = player(ours)
        native = joined(wanted) + np.ravel(getattr(envs._choices.original, "start", 0))
        np.testing.assert_allclose(joined(action), native, atol=2e-4)
        seen |= {row.tobytes() for row in joined(action)}
        theirs, _, ended, _ = model.env.step(wanted)
        ours = twin.step(action)[0]
    assert len(seen) > 1


@pytest.mark.parametrize("case", ["ppo raw", "td3"])
def test_a_model_and_its_folder_give_one_data_set(tmp_path, case):
    algorithm, manifest, flatten, _, options = CASES[case]
    model, _, envs = lively(algorithm, manifest, flatten, None, options)
    save_policy(model, None, envs, tmp_path / "policy", {})
    sets = [
        envrack.collect(manifest, policy, out=tmp_path / f"set-v{version}", episodes=3)
        for version, policy in enumerate([model, tmp_path / "policy"])
    ]
    for one, other in zip(*sets, strict=True):
        np.testing.assert_allclose(one.actions, other.actions, atol=2e-4)


@pytest.mark.parametrize("case", ["sac", "recurrent"])
def test_a_lane_gets_the_same_bits_in_any_batch(tmp_path, case):
    model, normaliser, envs = lively(*CASES[case])
    save_policy(model, normaliser, envs, tmp_path, {})

    def first_lane(lanes):
        env = envrack.make_vec(CONTINUOUS, lanes)
        player, observation, actions = (
            envrack.load_policy(tmp_path).player(env),
            env.reset(seed=3)[0],
            [],
        )
        for _ in range(20):
            actions.append(player(observation))
            observation = env.step(actions[-1])[0]
        return np.array(actions)[:, 0].tobytes()

    assert len({first_lane(lanes) for lanes in (1, 2, 7, 300)}) == 1


@pytest.mark.parametrize("parts", [("face", "force", "pair"), ("force",)])
def test_amounts_are_stretched_or_stepped_as_in_training(tmp_path, parts):
    env = envrack.make_vec(dice(*parts), LANES, flatten=True)
    code = ActionCode.for_training(env.describe()["action_space"], 5)
    blank = gymnasium.Env()
    blank.observation_space, blank.action_space = env.single_observation_space, code.space
    model = (MaskablePPO if code.counts else PPO)("MlpPolicy", blank, seed=2)
    torch.nn.init.normal_(model.policy.action_net.weight, std=0.1)
    save_policy(model, None, env, tmp_path, {})
    player, observation = envrack.load_policy(tmp_path).player(env), env.reset(seed=1)[0]
    masks = {"action_masks": code.masks(env._batch.action_masks(), LANES)} if code.counts else {}
    wanted = code.parts(model.predict(observation, deterministic=True, **masks)[0])
    np.testing.assert_allclose(joined(player(observation)), joined(wanted), atol=1e-5)


def test_saving_leaves_the_training_as_it_was(tmp_path):
    model, normaliser, envs = lively(*CASES["ppo"])
    model.policy.set_training_mode(True)
    before = envs.snapshot(), torch.get_rng_state().tolist(), np.random.get_state()[1].tolist()
    save_policy(model, normaliser, envs, tmp_path, {})
    after = envs.snapshot(), torch.get_rng_state().tolist(), np.random.get_state()[1].tolist()
    assert before == after and model.policy.training


def test_a_model_that_acts_otherwise_than_its_graph_is_not_saved(tmp_path):
    class Contrary(MultiInputActorCriticPolicy):
        def _predict(self, observation, deterministic=False):
            return (super()._predict(observation, deterministic) + 1) % 3

    envs = VecEnv(market(), 2)
    with pytest.raises(envrack.Failure, match="acts otherwise than the model"):
        save_policy(PPO(Contrary, envs), None, envs, tmp_path / "policy", {})
    with pytest.raises(envrack.InputError, match="not this environment's"):
        save_policy(PPO(Contrary, envs), None, VecEnv(PORTFOLIO, 2), tmp_path / "policy", {})
    assert not list(tmp_path.iterdir())
