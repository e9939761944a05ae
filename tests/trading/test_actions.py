import json

import pytest
from support.accounts import order, order_action, random_bars, record, simulated
from support.cli import ROOT

BRACKET = {"type": "bracket", "stops": [-0.05], "targets": [0.1], "size": 10, "sizing": "quantity"}


def test_a_repeated_level_is_not_rebalanced_unless_asked(cli):
    cli.write_bars([100, 100, 200])
    action = {"type": "levels", "levels": [0, 0.5]}
    assert record(cli, simulated(action), [1, 1]).column("position") == [50, 50]
    action["rebalance"] = True
    assert record(cli, simulated(action), [1, 1]).column("position") == [50, 37.5]


def test_a_repeated_level_enters_again_after_a_liquidation(cli):
    cli.write_bars([100, (100, 100, 90, 95), 95])
    played = record(cli, simulated({"type": "levels", "levels": [0, 0.5]}, leverage=10), [1, 1])
    assert [cause for *_, cause in played.fills()] == ["market", "liquidation", "market"]


def test_default_levels_follow_the_account(cli):
    cli.write_bars([100, 100])
    levels = {"type": "levels"}
    assert record(cli, simulated(levels), [0]).column("position") == [0]
    assert record(cli, simulated(levels, short=True), [0]).column("position") == [-100]


@pytest.mark.parametrize(
    "action",
    [
        {"type": "levels", "levels": [-1, 1]},
        {"type": "continuous", "low": -0.5},
        {"type": "weights", "short": True},
        {"type": "bracket", "short": True},
    ],
)
def test_shorts_on_a_spot_account_are_refused_with_the_remedy(cli, action):
    cli.write_bars([100, 100])
    assert "exchange.short" in cli.refusal(simulated(action))


def test_continuous_has_a_band_and_a_dead_zone(cli):
    cli.write_bars([100] * 5)
    manifest = simulated({"type": "continuous", "dead_zone": 0.05})
    assert record(cli, manifest, [0.5, 0.505, 0.52, 0.04]).column("position") == [50, 50, 52, 0]
    manifest["exchange"]["rebalance_band"] = 0
    assert record(cli, manifest, [0.5, 0.505]).column("position") == [50, 50.5]
    assert "action" in cli.refusal(manifest, [1.5])


def test_hold_buy_sell(cli):
    cli.write_bars([100] * 6)
    script = ["buy", "hold", "buy", "sell", "sell"]
    played = record(cli, simulated({"type": "hold_buy_sell"}), script)
    assert played.column("position") == [10, 10, 20, 0, 0]
    action = {"type": "hold_buy_sell", "sell": "size", "sizing": "notional", "size": 300}
    assert record(cli, simulated(action), script).column("position") == [3, 3, 6, 3, 0]


def test_a_fraction_above_one_is_refused(cli):
    cli.write_bars([100, 100])
    assert "action.size" in cli.refusal(simulated({"type": "bracket", "size": 500}))


@pytest.mark.parametrize("kind", ["levels", "hold_buy_sell", "bracket"])
def test_repeat_equals_sending_the_action_again(cli, kind):
    cli.write_bars(random_bars(1, 17))
    script = [1, 0, 2, 1, 1, 2]
    once = simulated({"type": kind}, leverage=2, fee=0.001)
    single = record(cli, once, [choice for choice in script for _ in range(3)][:16])
    once["action"]["repeat"] = 3
    repeated = record(cli, once, script)
    equity = single.column("equity")
    assert repeated.column("equity") == [*equity[2::3], equity[-1]]
    assert repeated.rows[-1]["truncated"] == 1
    assert sum(repeated.column("fees")) == pytest.approx(sum(single.column("fees")))


def test_a_bracket_is_set_at_the_fill_price_and_mirrors_for_shorts(cli):
    cli.write_bars([90, 100, (100, 104, 89, 95)])
    played = record(cli, simulated(BRACKET, short=True), [1, 0])
    assert played.fills() == [(1, 10, 100, "market"), (2, -10, 95, "stop_loss")]
    played = record(cli, simulated(BRACKET, short=True), [2, 0])
    assert played.fills() == [(1, -10, 100, "market"), (2, 10, 90, "take_profit")]


def test_an_opposite_entry_flips_and_takes_a_new_bracket(cli):
    cli.write_bars([100, 100, 102, (102, 108, 102, 108)])
    played = record(cli, simulated(BRACKET, short=True), [1, 2, 2])
    assert played.column("position") == [10, -10, 0]
    assert played.fills()[-1] == (3, 10, 102 * 1.05, "stop_loss")
    locked = record(cli, simulated(BRACKET | {"lock": True}, short=True), [1, 2, 2])
    assert locked.column("position") == [10, 10, 10]


@pytest.mark.parametrize("leave", ["close", "short_stop_0.05_target_0.1"])
def test_choosing_the_held_side_cancels_an_exit_that_waits_for_volume(cli, leave):
    cli.write_bars([100, 100, (100, 100, 100, 100, 0), 100, 90])
    long = "long_stop_0.05_target_0.1"
    manifest = simulated(BRACKET | {"close": True}, short=True)
    played = record(cli, manifest, [long, leave, long, "hold"])
    assert played.fills() == [(1, 10, 100, "market"), (4, -10, 90, "stop_loss")]
    assert played.reports() == [(3, "cancelled", "cancelled")]


def test_choosing_the_held_side_lets_its_own_entry_go_on_filling(cli):
    cli.write_bars([100] * 4)
    played = record(cli, simulated(BRACKET, max_volume_share=0.004), [1, 1, 1])
    assert played.column("position") == [4, 8, 10]


@pytest.mark.parametrize("episode", [{}, {"steps": 2}])
@pytest.mark.parametrize(("close", "stop"), [(90, -0.05), (5, -0.99)], ids=["exit", "ruin"])
def test_one_step_that_ends_on_the_last_bar_only_terminates(cli, episode, close, stop):
    cli.write_bars([100, 100, close])
    action = BRACKET | {"stops": [stop], "size": 100}
    last = cli.play(simulated(action, env={"episode": {"one_step": True} | episode}), [1])[-1]
    assert (last["bar"], last["terminated"], last["truncated"]) == (2, 1, 0)


def test_one_step_runs_until_the_exit_and_is_rewarded_once(cli):
    cli.write_bars([100, 100, 101, 102, 120, 100])
    manifest = simulated(BRACKET, env={"episode": {"one_step": True}})
    entry, hold = [row for row in cli.play(manifest, [1, 0]) if row["step"] == 1]
    assert (entry["bar"], entry["equity"], entry["terminated"]) == (4, 10200, 1)
    assert entry["filled_orders"] == 2
    assert (hold["bar"], hold["reward"], hold["terminated"]) == (1, 0, 1)
    manifest["env"]["episode"]["steps"] = 3
    cut = cli.play(manifest, [1])[-1]
    assert (cut["bar"], cut["position"], cut["terminated"], cut["truncated"]) == (3, 10, 0, 1)


def test_one_step_waits_for_an_entry_that_has_not_filled(cli):
    cli.write_bars([100, (100, 100, 100, 100, 0), 100, 90, 100])
    last = cli.play(simulated(BRACKET, env={"episode": {"one_step": True}}), [1])[-1]
    assert (last["bar"], last["equity"]) == (3, 9900)


@pytest.mark.parametrize(
    ("manifest", "place"),
    [
        (simulated(BRACKET | {"repeat": 2}, env={"episode": {"one_step": True}}), "action.repeat"),
        (simulated(order_action("stop", lifetime="immediate_or_cancel")), "action.lifetime"),
        (simulated({"type": "continuous", "low": 0.5, "high": 0.5}), "action.high"),
    ],
)
def test_contradictions_are_refused(cli, manifest, place):
    cli.write_bars([100, 100])
    assert place in cli.refusal(manifest)


@pytest.mark.parametrize(
    ("sizing", "size", "quantity"),
    [("quantity", 7, 7), ("notional", 700, 14), ("fraction", 0.5, 100)],
)
def test_an_orders_size_names_its_unit(cli, sizing, size, quantity):
    cli.write_bars([100, 50])
    action = order_action("market", sizing=sizing, max_size=size)
    assert record(cli, simulated(action), [order("buy", size)]).column("position") == [quantity]


def test_orders_that_the_venue_lacks_are_refused(cli):
    manifest = json.loads((ROOT / "examples" / "manifests" / "order_book.json").read_text())
    manifest["action"] = order_action("market", "market_on_close")
    assert "needs 'market_on_close' orders" in cli.refusal(manifest)
