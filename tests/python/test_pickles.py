"""A pickle names classes by their modules, so those that a release pickled cannot move."""

import pickle

import envrack
import pytest

RELEASED = """
    _batch._revive _bridge.Definition _composition.Composition _environments.Env
    _environments.VectorEnv _folds.Fold _frames.Frame _history.History _recipe.Recipe
    _render.Renderer _rewards.Term _trainers.ZeroBased components._signal.Signal
    components._table.Table
"""


def found(path):
    module, _, name = path.rpartition(".")
    return pickle.loads(f"cenvrack.{module}\n{name}\n.".encode())


@pytest.mark.parametrize("path", RELEASED.split())
def test_it_is_where_the_release_had_it(path):
    assert found(path).__name__ == path.rpartition(".")[2]


def test_the_rewards_are_found_although_they_have_moved():
    for name in (name for name in dir(envrack) if name.endswith("Reward")):
        assert found(f"_rewards.{name}") is getattr(envrack, name)
    assert issubclass(found("_lane_reward.LaneReward"), envrack.Component)
