"""Judging in a user's own env: its ranges are checked, and baselines are compared."""

import envrack
import pytest
from support.dated import dated
from support.networks import save_toy

SPAN = {"start": "2020-01-05", "end": "2020-01-10"}


@pytest.mark.parametrize("bound", ["from", "to"])
def test_an_env_that_ignores_its_range_is_refused(bound):
    with pytest.raises(envrack.Failure, match="outside its range, 2020-01-05"):
        envrack.judge(dated(ignores=bound), "constant:1", **SPAN)


def test_a_range_is_taken_on_trust_only_with_no_clock():
    assert not envrack.judge(dated(), "constant:1", **SPAN).warnings
    assert not envrack.judge(dated(clock=False), "constant:1").warnings
    [warning] = envrack.judge(dated(clock=False), "constant:1", **SPAN).to_json()["warnings"]
    assert "taken on trust" in warning
    with pytest.raises(envrack.InputError, match="holds none of the data"):
        envrack.judge(dated(clock=False, ignores="from"), "constant:1", start="2030-01-01")


def test_another_range_than_in_training_is_no_difference(tmp_path, caplog):
    ranges = {"train": ["2020-01-01", "2020-01-09"], "test": ["2020-01-09", "2020-01-16"]}
    save_toy(tmp_path, dated(episode={"to": "2020-01-09"}), training={"ranges": ranges})
    assert not envrack.judge(dated(), tmp_path).all_warnings() and not caplog.messages


def test_the_best_policy_is_compared_with_each_other_one():
    found = envrack.judge(dated(), {"idle": "constant:0", "best": "constant:1"})
    lead = "On the same seeds, best leads idle by 10 (10 to 10) an episode."
    assert found.verdict.reasons[-1] == lead
    assert "It gets 10 where" in found.policies["best"].verdict.headline
    assert "a second policy" in envrack.judge(dated(), "constant:1").verdict.reasons[-1]
