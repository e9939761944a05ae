"""Masks and images reach sb3-contrib and TorchRL."""

import runpy
import shutil

import envrack
import numpy as np
import pytest
import torch
from envrack.sb3 import VecEnv
from envrack.torchrl import Env
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from support.cli import BUILD, ROOT
from support.components import Dice, dice
from support.gym import assert_same, market
from support.processes import run
from torchrl.envs import ActionMask, TransformedEnv, check_env_specs

PARTS = [("face",), ("pair",), ("face", "free", "pair")]


@pytest.mark.parametrize("parts", PARTS)
def test_our_vec_env_has_the_masks_of_single_envs(parts):
    ours = VecEnv(dice(*parts), 5, flatten=True, info=False)
    theirs = DummyVecEnv([lambda: envrack.make(dice(*parts), flatten=True)] * 5)
    assert is_masking_supported(VecNormalize(ours)) and is_masking_supported(theirs)
    for envs in (ours, theirs):
        envs.seed(3)
        envs.reset()
    for _ in range(12):
        assert_same(get_action_masks(ours), get_action_masks(theirs))
        actions = np.stack([theirs.action_space.sample() for _ in range(5)])
        ours.step(actions - theirs.action_space.start)
        theirs.step(actions)
    assert_same(ours.env_method("action_masks", indices=[3]), [ours.action_masks()[3]])


def test_without_a_mask_maskable_ppo_is_told():
    assert not is_masking_supported(VecEnv(market(), 2))


@pytest.mark.parametrize("parts", PARTS)
def test_maskable_ppo_never_cheats(parts):
    def is_honest(names, _):
        assert not any(info["cheated"] for info in names["infos"])
        assert all("action_mask" in info for info in names["infos"])
        return True

    envs = VecEnv(dice(*parts), 4, flatten=True)
    MaskablePPO("MlpPolicy", envs, n_steps=16, n_epochs=1).learn(128, is_honest)


@pytest.mark.parametrize("parts", PARTS)
def test_torchrl_draws_within_the_mask(parts):
    env = Env(dice(*parts), 4, flatten=True, info=True)
    check_env_specs(env, seed=0, break_when_any_done="both")
    steps = TransformedEnv(env, ActionMask()).rollout(30, break_when_any_done=False)
    assert steps["next", "done"].any() and not steps["next", "info", "cheated"].any()


def test_torchrl_has_a_mask_for_each_discrete_part_and_an_image_of_bytes():
    env = Env(dice("face", "force", "free"), 4)
    check_env_specs(env, seed=0, break_when_any_done="both")
    steps = env.rollout(20, break_when_any_done=False)
    assert set(steps["action_mask"].keys()) == {"face", "free"}
    for moment in (steps, steps["next"]):
        allowed = Dice.allowed("face", moment["turn"][..., 0].numpy())
        assert_same(moment["action_mask", "face"].numpy(), allowed)
    assert steps["image"].dtype == torch.uint8 and steps["image"].shape == (4, 20, 2, 4, 3)


def test_maskable_ppo_learns_the_maze_from_its_pixels(tmp_path):
    maze = shutil.copytree(ROOT / "examples" / "plugins" / "coin_maze", tmp_path / "maze")
    options = ["-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_PREFIX_PATH={BUILD}"]
    run("cmake", "--fresh", "-GNinja", "-B", "build", *options, cwd=maze)
    run("cmake", "--build", "build", cwd=maze)
    space = VecEnv(maze / "manifest.json").observation_space["view"]
    assert is_image_space(space, check_channels=True)
    coins = runpy.run_path(str(maze / "train.py"))["main"]()
    assert np.mean(coins[-3:]) > 2 * coins[0]
