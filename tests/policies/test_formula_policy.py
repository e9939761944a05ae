"""The forms of the policy `formula`'s expression."""

import envrack
import numpy as np
import pytest
from support.components import dice
from support.gym import assert_same, market

THREE = {"bars": {"type": "synthetic", "rows": 400, "symbols": 3}}
PORTFOLIO = market(data=THREE, action={"type": "weights"})
PARTS = dice("face", "pair", "force")


def make(manifest, expression, **options):
    policy = {"type": "formula", "expression": expression}
    envs = envrack.make_vec(manifest | {"policy": policy}, 300, **options)
    envs.reset(seed=0)
    return envs


def test_an_array_goes_element_by_element_and_a_number_or_a_list_fills_one():
    envs = make(PORTFOLIO, "price / sum(price)")
    price = envs.signal("price")
    np.testing.assert_allclose(envs.policy_actions(), price / price.sum(1, keepdims=True))
    assert (make(PORTFOLIO, 0.25).policy_actions() == 0.25).all()
    found = make(PORTFOLIO, [0.5, "price[0] > price[S3]", "0"]).policy_actions()
    assert_same(found, np.c_[np.full(300, 0.5), price[:, 0] > price[:, 2], np.zeros(300)])


def test_named_parts_may_come_in_any_order_and_read_masks():
    rules = {"force": "turn / 10", "pair": [1, "turn > 2"], "face": "face_mask[0] ? 1 : 2"}
    envs = make(PARTS, rules)
    turn = envs.signal("turn")
    expected = {"face": 1 + (turn % 3 == 0), "pair": np.c_[turn >= 0, turn > 2].astype(int)}
    assert_same(envs.policy_actions(), expected | {"force": turn[:, None] / 10})


def test_flattened_parts_are_joined():
    envs = make(dice("face", "pair"), {"face": 4, "pair": [1, 2]}, flatten=True)
    assert (envs.policy_actions() == [4, 1, 2]).all()


@pytest.mark.parametrize(
    ("manifest", "expression", "words"),
    [
        (PARTS, "1", "expression: the action has the parts face, pair, force"),
        (PARTS, {"face": 1, "pair": 1}, "expression.force: missing"),
        (PARTS, {"fase": 1}, "expression.fase: unknown part of the action 'fase'; did you mean"),
        (PORTFOLIO, [1, 0], "has 3 elements, and this list 2"),
        (PORTFOLIO, ["price", 0, 0], r"expression.0: 'price' is not one number"),
        (PORTFOLIO, "market", "do not go with"),
        (market(), "market", "'market' is not one number"),
        (market(), "equty", "did you mean 'equity'"),
    ],
)
def test_an_expression_that_does_not_fit_is_refused(manifest, expression, words):
    with pytest.raises(envrack.InputError, match=f"^policy.*{words}"):
        make(manifest, expression)
