"""Rewards that are written for one lane."""

import copy
import math
import pickle
import traceback

import envrack
import numpy as np
import pytest
from support.components import Drawdown, twins
from support.gym import assert_same, market, play, run_python


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_a_python_reward_equals_its_native_twin(mode):
    native = envrack.DrawdownPenaltyReward(0.5)
    ours, theirs = twins(market(reward=Drawdown(0.5)), market(reward=native), mode)
    np.testing.assert_allclose([s[1] for s in ours], [s[1] for s in theirs], rtol=1e-12, atol=1e-9)
    assert np.ptp([step[1] for step in ours]) > 10


def test_a_custom_rewards_info():
    seen = []

    def spy(prev_equity, curr_equity, info):
        seen.append((prev_equity, curr_equity, info))
        return 1

    env = envrack.make(market(), reward=[{"type": spy, "weight": 0.5}])
    env.reset(seed=0)
    env.restore(env.snapshot())
    _, reward, _, _, info = env.step(2)
    ((before, now, given),) = seen
    assert (reward, before, now) == (0.5, 10000, info["equity"])
    assert info.items() <= given.items()
    assert {"filled_orders", "unrealized_pnl", "position_value", "entry_price"} < given.keys()
    assert (given["virtual_time"], given["step"]) == (info["time"] / 10**9, 1)


def test_swapping_python_rewards():
    env, twin = (envrack.make_vec(market(steps=50), 2, reward=Drawdown(1)) for _ in range(2))
    for one in (env, twin):
        one.reset(seed=0)
        play(one, 9)
    env.swap("reward", Drawdown(1))
    assert_same(play(env, 5), play(twin, 5))
    env.swap("reward", Drawdown(0))
    twin.swap("reward", "pnl")
    assert_same(play(env, 5), play(twin, 5))


def test_python_state_survives_snapshots_copies_and_another_process(tmp_path):
    class Local(Drawdown):
        pass

    class Count(envrack.CustomReward):
        steps = 0

        def compute(self, prev_equity, curr_equity, info):
            self.steps += 1
            return self.steps

    env = envrack.make_vec(market(steps=50), 2, reward=Local(1))
    env.reset(seed=0)
    play(env, 9)
    saved, copies = env.snapshot(), [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    future = play(env, 9)
    env.restore(saved)
    for one in (env, *copies):
        assert_same(play(one, 9), future)

    env = envrack.make_vec(market(), 2, reward=Count)
    env.reset()
    play(env, 2)
    (tmp_path / "env").write_bytes(pickle.dumps(env))
    script = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')).step([0, 0])[1])"
    assert run_python(script, tmp_path / "env") == "[3. 3.]\n"


def test_an_exception_arrives_with_its_traceback():
    def fragile(prev_equity, curr_equity, info):
        return 1 / (2 - info["step"])

    env = envrack.make(market(), reward=fragile)
    env.reset()
    env.step(0)
    with pytest.raises(envrack.Failure, match=r"reward.*step 2: ZeroDivisionError") as caught:
        env.step(0)
    assert "2 - info" in "".join(traceback.format_exception(caught.value.__cause__))
    with pytest.raises(envrack.ResetNeeded):
        env.step(0)
    env.reset()
    assert env.step(0)[1] == 1


@pytest.mark.parametrize(
    ("result", "error"),
    [
        (math.nan, envrack.Failure),
        (None, envrack.Failure),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_reward_that_is_no_number(result, error):
    def reward(*_):
        if isinstance(result, BaseException):
            raise result
        return result

    env = envrack.make(market(), reward=reward)
    env.reset()
    with pytest.raises(error):
        env.step(0)


@pytest.mark.parametrize(
    "call",
    [
        lambda env: env.step(0),
        lambda env: env.reset(),
        lambda env: env.close(),
        lambda env: env.swap("reward", "pnl"),
        copy.deepcopy,
    ],
)
def test_a_reward_cannot_call_its_own_env(call):
    def reward(*_):
        with pytest.raises(envrack.BusyError):
            call(env)
        return 7

    env = envrack.make(market(), reward=reward)
    env.reset()
    assert env.step(0)[1] == 7
