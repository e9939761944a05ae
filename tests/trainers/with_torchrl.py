import copy

import envrack
import numpy as np
import pytest
import torch
from envrack.torchrl import Env
from support.cli import ROOT
from support.components import dice
from support.gym import market, uneven
from support.surface import OPTIONS, breaks, controls
from torchrl.collectors import Collector
from torchrl.envs import StepCounter, TransformedEnv, check_env_specs

EXAMPLES = ROOT / "examples" / "manifests"


@pytest.mark.parametrize(
    ("manifest", "options"),
    [
        (uneven(), {}),
        (uneven(), {"flatten": True, "info": True}),
        (market(action={"type": "continuous"}), {"info": ["equity"], "device": None}),
        (market(action={"type": "order"}), {}),
        (EXAMPLES / "portfolio.json", {"info": True}),
        (EXAMPLES / "conformer_threshold.json", {}),
    ],
)
def test_check_env_specs(manifest, options):
    env = Env(manifest, 4, **options)
    check_env_specs(env, seed=0, break_when_any_done="both")
    rollout = env.rollout(25, break_when_any_done=False)
    for step in rollout["next"].unbind(1):
        assert env.observation_spec.is_in(step.select(*env.observation_spec.keys()))


def test_each_lane_equals_a_single_env_across_its_own_episode_ends():
    env = Env(uneven(), 5, info=["equity"])
    env.set_seed(3)
    torch.manual_seed(0)
    rollout = env.rollout(60, break_when_any_done=False)
    done = rollout["next", "done"]
    assert (done.any(0) & ~done.all(0)).any()
    for lane, steps in enumerate(rollout):
        single = envrack.make(uneven())
        observation, _ = single.reset(seed=3 + lane)
        for step in steps:
            np.testing.assert_array_equal(step["market"], observation["market"])
            assert not step["done"]
            observation, reward, terminated, truncated, info = single.step(int(step["action"]))
            after = step["next"]
            np.testing.assert_array_equal(after["market"], observation["market"])
            assert after["reward"].item() == np.float32(reward)
            assert after["info", "equity"].item() == info["equity"]
            assert (after["terminated"], after["truncated"]) == (terminated, truncated)
            if terminated or truncated:
                observation, _ = single.reset()


def test_lanes_that_have_ended_wait_for_the_rest():
    env = Env(uneven(), 8)
    env.set_seed(0)
    torch.manual_seed(0)
    rollout = env.rollout(100, break_when_any_done=False, break_when_all_done=True)
    assert rollout["next", "done"][:, -1].all()
    assert len(set(env.signal("step"))) > 1 and not env.signal("episode").any()


def test_controls():
    env = Env(market(), 3)
    first = env.reset()
    saved, twin = env.snapshot(), copy.deepcopy(env)
    step = env.rand_step(first.clone())
    assert (twin.step(step.exclude("next")) == step).all()
    assert (env.restore(saved) == first).all() and (env.reload() == first).all()
    shorter = env.swap("features.market.length", 2, allow_space_change=True)
    assert shorter["market"].shape == env.observation_spec["market"].shape == (3, 2, 5)
    assert env.rollout(3, tensordict=shorter, auto_reset=False)["market"].shape == (3, 3, 2, 5)
    check_env_specs(env)


def test_a_collector_with_transforms():
    env = TransformedEnv(Env(uneven(), 4), StepCounter(5))
    collector = Collector(env, frames_per_batch=80, total_frames=80)
    (batch,) = collector
    assert batch.shape == (4, 20) and batch["next", "step_count"].max() == 5
    collector.shutdown()


def test_a_reset_takes_a_seed():
    env = Env(market(), 3)
    expected = envrack.make_vec(market(), 3).reset(seed=4)[0]["market"]
    np.testing.assert_array_equal(env.reset(seed=4)["market"], expected)


def test_device():
    env = Env(market(), 2).to("meta")
    assert env._reset()["market"].is_meta and env.observation_spec.device.type == "meta"
    with pytest.raises(envrack.InputError, match="device"):
        Env(market(), device="abacus")


def test_bad_input():
    env = Env(market(), 2)
    state = env.reset()
    for bad in (state.clone(), state.clone().set("action", torch.tensor([0, 3]))):
        with pytest.raises(envrack.ActionError):
            env.step(bad)
    with pytest.raises(envrack.InputError, match="rename"):
        Env(market(features={"done": {"type": "account"}}))
    with pytest.raises(envrack.InputError, match="unknown argument 'copy'"):
        Env(market(), copy=False)
    before = env.snapshot()
    with pytest.raises(envrack.InputError, match="rename"):
        env.swap("features.done", "account", allow_space_change=True)
    assert env.snapshot() == before and "done" not in env.describe()["observation_space"]
    env.close()
    with pytest.raises(envrack.ClosedError):
        env.reset()


def test_every_promised_name_and_signature_holds():
    keywords = f"device='cpu', threads=None, {OPTIONS}"
    assert not breaks(f"""
        envrack.torchrl.Env < torchrl.envs.EnvBase
        envrack.torchrl.Env.__init__(self, manifest, num_envs=1, *, {keywords})
        envrack.torchrl.Env.render(self)
        {controls("envrack.torchrl.Env")}
    """)


def test_the_policy_s_actions_are_ready_for_a_step():
    env = Env(dice() | {"policy": {"type": "formula", "expression": "4"}}, 2)
    env.step(env.reset().update(env.policy_actions()))
    assert env.signal("face").tolist() == [4, 4]


class FailsInItsSecondStep(envrack.Component):
    def create(self, setup):
        self.extra = setup.declare("pair", shape=2, flags="info")

    def step(self, lanes):
        assert (lanes.step < 2).all()
        lanes[self.extra] = 7


def test_a_signal_that_a_revert_takes_away_stays_in_info_as_zeros():
    env = Env(market(guard={"on_failure": "revert", "trial": False}), 3, info=True)
    env.reset()
    state = env.swap("features.extra", FailsInItsSecondStep())
    rollout = env.rollout(3, tensordict=state, auto_reset=False)
    assert [revert.id for revert in env.reverts] == ["features.extra"]
    assert rollout["next", "info", "extra_pair"].tolist() == [[[7, 7], [0, 0], [0, 0]]] * 3
    assert (rollout["next", "info", "equity"] > 0).all()
    assert not env.reset()["info", "extra_pair"].any()
    check_env_specs(env)
    assert "extra_pair" not in env.restore(env.snapshot())["info"], "the spec follows a restore"
