"""What the adapters for trainers share, which needs none of the trainers."""

import copy
import pickle

import numpy as np
import pytest
from envrack._gym.info_rows import RowPool, rows_of
from envrack._trainers import ActionCode
from gymnasium import spaces
from support.gym import assert_same


def columns(step):
    lanes = np.arange(4)
    return {
        "amount": lanes + step / 8,
        "count": lanes * (step // 2) * 10**15,
        "flag": (lanes + step) % 3 == 0,
        "narrow": (lanes + step).astype(np.float32),
        "vector": np.outer(lanes, [1.0, step]),
    }


def expected(step):
    cells = {name: list(v) if v.ndim > 1 else v.tolist() for name, v in columns(step).items()}
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def test_rows_are_plain_dicts_of_each_step():
    pool = pickle.loads(pickle.dumps(RowPool(4)))
    for step in range(8):
        assert_same(pool.rows(columns(step)), expected(step))
    assert_same(rows_of(columns(3), np.array([3, 1])), expected(3)[::-2])


@pytest.mark.parametrize(
    "keep",
    [lambda rows: rows, lambda rows: rows[1], lambda rows: rows[1]["amount"]],
    ids=["the list", "a dict", "a float"],
)
def test_what_the_caller_holds_never_changes(keep):
    pool = RowPool(4)
    held = [keep(pool.rows(columns(step))) for step in range(8)]
    assert_same(held, [copy.deepcopy(keep(expected(step))) for step in range(8)])


@pytest.mark.parametrize(
    "edit",
    [
        lambda row: row.update(episode={}),
        lambda row: row.update(other=row.pop("flag")),
        lambda row: row.update(amount="text", count=1.0, flag=None),
        lambda row: row.update(count=2**70),
        dict.clear,
    ],
)
def test_a_callers_edits_never_come_back(edit):
    pool = RowPool(4)
    for step in range(6):
        rows = pool.rows(columns(step))
        assert_same(rows, expected(step))
        edit(rows[2])
        del rows[0]


ACTIONS = {
    "side": {"type": "i64", "shape": [], "low": -1, "high": 1},
    "sizes": {"type": "f64", "shape": [2], "low": 2, "high": 10},
}


def test_amounts_beside_choices_lie_on_a_grid():
    code = ActionCode.for_training(ACTIONS, 5)
    assert code.space == spaces.MultiDiscrete([3, 5, 5])
    parts = code.parts(np.array([[0, 0, 4], [2, 1, 2]]))
    assert_same(parts, {"side": np.array([-1, 1]), "sizes": np.array([[2.0, 10.0], [4.0, 6.0]])})
    masks = code.masks({"side": np.array([[True, False, True]])}, 1)
    assert masks.tolist() == [[True, False, *[True] * 11]]


def test_amounts_alone_are_stretched_over_their_bounds():
    code = ActionCode.for_training({"sizes": ACTIONS["sizes"]}, 5)
    assert code.space == spaces.Box(-1, 1, (2,))
    assert code.parts(np.array([[-1, 0.5], [0, 1.001]]))["sizes"].tolist() == [[2, 8], [6, 10]]
