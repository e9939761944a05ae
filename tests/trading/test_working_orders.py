"""How an agent sees its working orders, marks them, and cancels one."""

import numpy as np
import pytest
from support.accounts import order, order_action, record, simulated
from support.cli import trading
from support.releases import FOLDER, lay_out

FEATURE = {"features": {"orders": {"type": "working_orders"}}}


def test_the_new_parts_are_there_only_when_asked_for(cli):
    cli.write_bars([100] * 3)
    names = cli.play(simulated(order_action("limit")), [order()], signals=["side"])[0]
    assert "side" in names
    for part in ("place", "reduce_only", "post_only", "order_id", "order_flags"):
        options = ["--trace", "t.csv", "--signals", part]
        assert part in cli.refusal(simulated(order_action("limit")), [order()], *options)


def test_cancel_one_ends_the_order_at_a_place_and_a_free_place_ends_none(cli):
    cli.write_bars([100] * 7)
    actions = [order("buy", size, "limit", 0.1, place=0) for size in (1, 2, 3)]
    actions += [
        order("cancel_one", place=1),
        order("cancel_one", place=3),
        order("cancel", place=1),
    ]
    manifest = simulated(order_action("limit", cancel_one=True))
    played = record(cli, manifest, actions, signals=["working_size"])
    assert played.column("open_orders") == [1, 2, 3, 2, 2, 0]
    assert [played.rows[5][f"working_size[{place}]"] for place in range(3)] == [1, 3, 0]


def test_reduce_only_stops_at_flat(cli):
    cli.write_bars([100] * 4)
    actions = [order("buy", 5, reduce_only="no")]
    actions += [order("sell", 8, reduce_only=mark) for mark in ("yes", "no")]
    manifest = simulated(order_action("market", reduce_only=True), short=True)
    assert record(cli, manifest, actions).column("position") == [5, 0, -8]


def test_post_only_marks_limit_orders_alone(cli):
    cli.write_bars([100] * 4)
    marks = [("limit", "yes"), ("limit", "no"), ("market", "yes")]
    actions = [order("buy", 1, kind, -0.01, post_only=mark) for kind, mark in marks]
    played = record(cli, simulated(order_action("market", "limit", post_only=True)), actions)
    assert played.column("position") == [0, 1, 2]
    assert played.reports() == [(1, "rejected", "post_only")]


@pytest.mark.parametrize(
    "action", [order_action("market"), order_action("limit", lifetime="immediate_or_cancel")]
)
def test_post_only_needs_an_order_that_can_wait(cli, action):
    cli.write_bars([100] * 3)
    assert "action.post_only: it needs limit" in cli.refusal(
        simulated(action | {"post_only": True})
    )


@pytest.mark.parametrize("level", [100, 0.25])
def test_the_feature_shows_orders_and_the_bracket_at_any_price_level(cli, level):
    cli.write_bars([level] * 5)
    bracket = {"stop_loss": 0.05, "take_profit": 0.2, "sizing": "notional", "limit_offset": 0.5}
    action = order_action("market", "limit", "stop_limit", reduce_only=True, **bracket)
    actions = [
        order("buy", 3000, reduce_only="no"),
        order("buy", 1000, "limit", 0.1, reduce_only="no"),
        order("sell", 2000, "stop_limit", 0.02, reduce_only="yes"),
    ]
    rows = cli.play(simulated(action, max_open_orders=3) | FEATURE, actions, signals=["orders"])
    first, last = (
        np.array([row[f"orders[{i}]"] for i in range(32)]) for row in (rows[0], rows[-1])
    )
    expected = [
        [1, 0.1, 1, -0.1, 0, 0, 0, 0],
        [-1, 0.2, 1, -0.51, 1, -0.02, 0, 1],
        [0] * 8,
        [-1, 0.3, 1, 0.2, 1, -0.05, 0, 1],
    ]
    np.testing.assert_allclose(last.reshape(4, 8), expected, atol=1e-6)
    assert not first.any()


def test_each_symbol_has_its_own_list(cli):
    for symbol, price in (("A", 100), ("B", 20)):
        cli.write_bars([price] * 4, f"stocks/{symbol}.csv")
    data = {"bars": {"type": "bars", "path": "stocks"}}
    manifest = simulated(order_action("limit", cancel_one=True), data=data, max_open_orders=1)
    actions = [order("buy", 10, "limit", 0.1, symbol=symbol, place=0) for symbol in "AB"]
    actions.append(order("cancel_one", symbol="B", place=0))
    rows = cli.play(manifest | FEATURE, actions, signals=["orders"])
    sizes = [[row["orders[1]"], row["orders[17]"]] for row in rows[1:]]
    np.testing.assert_allclose(sizes, [[0.1, 0], [0.1, 0.02], [0.1, 0]], atol=1e-6)


@pytest.mark.parametrize("entry", [FEATURE, {"action": order_action("market", cancel_one=True)}])
def test_a_venue_that_lists_no_orders_is_refused(cli, entry):
    lay_out(FOLDER / "v1", cli.folder)
    cli.write_bars([100] * 3)
    manifest = trading(plugin_paths=["plugins"], exchange={"type": "v1_shop"}) | entry
    assert "its working orders" in cli.refusal(manifest)
