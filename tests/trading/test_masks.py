"""The actions' masks, held against what the exchange then does with each choice."""

import envrack
import numpy as np
import pytest
from support.gym import assert_same, market

LANES = 48
BRACKET = {"type": "bracket", "stops": [-0.01], "targets": [0.01, 0.02], "close": True}
CASES = {
    "sells all": ({"type": "hold_buy_sell", "size": 0.4}, {}),
    "no shorts": ({"type": "hold_buy_sell", "size": 0.4, "sell": "size"}, {}),
    "leverage": ({"type": "hold_buy_sell", "size": 0.4, "sell": "size"}, {"leverage": 3}),
    "money": ({"type": "hold_buy_sell", "size": 4500, "sizing": "notional"}, {}),
    "lots": ({"type": "hold_buy_sell", "size": 0.3}, {"lot": 30}),
    "trims": ({"type": "hold_buy_sell", "size": 0.4}, {"unaffordable": "trim"}),
    "account": ({"type": "hold_buy_sell", "size": 0.3}, {"leverage": 3, "margin": "account"}),
    "waiting": (
        {"type": "hold_buy_sell", "size": 0.4},
        {"fill": "next_open", "max_volume_share": 0.002},
    ),
    "levels": ({"type": "levels", "levels": [0, 0.01, 1]}, {"lot": 30}),
    "bracket": (BRACKET, {"leverage": 2}),
    "locked": (BRACKET | {"lock": True}, {"leverage": 2}),
    "repeated": (BRACKET | {"lock": True, "repeat": 3}, {"leverage": 2}),
}
# Here the masks leave in some choices that do nothing, as docs/reference/masks.md says.
IN_DOUBT = {"trims", "waiting", "levels", "repeated"}


def lanes_of(action, exchange, mask=True):
    exchange = {"type": "simulated", "fill": "close"} | exchange
    manifest = market(60, action=action | {"mask": mask}, exchange=exchange)
    envs = envrack.make_vec(manifest, LANES, threads=1)
    envs.reset(seed=2)
    return envs


def outcome(envs, choice):
    envs.step(np.full(LANES, choice))
    names = ("position", "cash", "open_orders", "filled_orders")
    return np.stack([envs.signal(name) for name in names], axis=1)


@pytest.mark.parametrize("case", CASES)
def test_a_choice_is_ruled_out_when_it_comes_to_the_same_as_the_first(case):
    envs, random = lanes_of(*CASES[case]), np.random.default_rng(0)
    choices, ruled_out = envs.single_action_space.n, 0
    for _ in range(15):
        allowed, before = envs.action_masks(), envs.snapshot()
        assert allowed[:, 0].all()
        outcomes = []
        for choice in range(choices):
            outcomes.append(outcome(envs, choice))
            envs.restore(before)
        for choice in range(1, choices):
            differs = (outcomes[choice] != outcomes[0]).any(axis=1)
            assert not (differs & ~allowed[:, choice]).any()
            assert case in IN_DOUBT or (differs == allowed[:, choice]).all()
        ruled_out += (~allowed).sum()
        envs.step(random.integers(choices, size=LANES))
    assert ruled_out > LANES


@pytest.mark.parametrize(
    "action", [{"type": "levels", "levels": [0, 0.1]}, {"type": "hold_buy_sell", "size": 0.1}]
)
def test_an_order_that_comes_to_a_lot_on_a_later_bar_is_allowed(action):
    price = np.median(lanes_of(action, {}).signal("price"))
    lot = round(1000 / price, 3)
    once, repeated = (lanes_of(action | {"repeat": n}, {"lot": lot}) for n in (1, 5))
    allowed = repeated.action_masks()[:, 1].copy()
    trades = outcome(repeated, 1)[:, 0] != 0
    assert (trades & ~once.action_masks()[:, 1]).any()
    assert allowed[trades].all()


def test_a_mask_changes_no_result():
    pair = [lanes_of(*CASES["leverage"], mask=mask) for mask in (True, False)]
    for actions in np.random.default_rng(0).integers(3, size=(20, LANES)):
        assert_same(*(envs.step(actions)[:4] for envs in pair))


def test_with_no_hold_the_agent_can_still_wait():
    envs = lanes_of(BRACKET | {"hold": False, "lock": True}, {})
    envs.step(np.full(LANES, 1))
    assert envs.signal("position").any() and envs.action_masks().all()


def test_an_order_can_cancel_only_what_is_working():
    env = envrack.make(market(action={"type": "order", "cancel_one": True, "mask": True}))
    mask = env.reset(seed=0)[1]["action_mask"]
    assert (mask["side"].tolist(), mask["place"].tolist()) == ([1, 1, 1, 0, 0], [1, 0, 0, 0])
    far = {"side": 1, "type": 1, "size": 0.1, "offset": 0.05, "place": 0}
    env.step(far)
    mask = env.step(far)[4]["action_mask"]
    assert (mask["side"].tolist(), mask["place"].tolist()) == ([1] * 5, [1, 1, 0, 0])


def test_a_market_order_cannot_sell_what_is_not_held():
    action = {"type": "order", "types": ["market"], "mask": True}
    env = envrack.make(market(action=action, exchange={"type": "simulated"}))
    assert env.reset(seed=0)[1]["action_mask"]["side"].tolist() == [1, 1, 0, 0]
    info = env.step({"side": 1, "type": 0, "size": 0.5, "offset": 0.0})[4]
    assert info["action_mask"]["side"].tolist() == [1, 1, 1, 0]


def test_the_random_policy_and_the_checks_respect_a_mask(cli):
    def rejected(mask):
        action = {"type": "hold_buy_sell", "size": 0.4, "sell": "size", "mask": mask}
        manifest = market(200, action=action, exchange={"type": "simulated", "fill": "close"})
        rows = cli.play(manifest, None, "--lanes", 3, "--episodes", 2)
        assert {row["action"] for row in rows} == {0, 1, 2}
        return sum(row["rejected_orders"] for row in rows)

    assert rejected(False) > 0 == rejected(True)
    cli("check", "manifest.json", "--set", "exchange.fill=next_open")
