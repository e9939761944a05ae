"""Where a bar does not say which of two things came first, the agent gets the worse."""

import pytest
from pytest import approx
from support.accounts import audit, order, order_action, record, simulated

KINDS = order_action("market", "limit", "stop")


def last_bar(cli, bar, script, action=KINDS, **exchange):
    """The fills of `bar`, which follows flat bars at 100 on which the orders are sent."""
    cli.write_bars([100] * (len(script) + 1) + [bar])
    played = record(cli, simulated(action, **exchange), [*script, order()])
    audit(played)
    return [fill[1:] for fill in played.fills() if fill[0] == len(script) + 1]


@pytest.mark.parametrize("token", [order(), order("buy", 0.001)])
def test_a_token_position_does_not_let_a_purchase_come_before_a_sale(cli, token):
    script = [token, order("buy", 50, "limit", 0.03), order("sell", 50, "limit", 0.01)]
    fills = last_bar(cli, (100, 104, 96.5, 98), script)
    assert [fill for fill in fills if abs(fill[0].expected) > 1] == [(50, 97, "limit")]


def test_the_purchase_comes_first_where_that_is_worse(cli):
    script = [order("buy", 50, "limit", 0.03), order("sell", 50, "limit", 0.01)]
    assert last_bar(cli, (100, 104, 90, 103), script) == [(50, 97, "limit"), (-50, 101, "limit")]


@pytest.mark.parametrize("bar", [(100, 102.5, 90, 100), (100, 110, 97.5, 100)])
def test_of_a_limit_and_a_stop_with_cash_for_one_the_dearer_fills(cli, bar):
    script = [order("buy", 90, "limit", 0.02), order("buy", 90, "stop", 0.02)]
    assert last_bar(cli, bar, script) == [(90, 102, "stop")]


def test_an_entry_is_stopped_out_before_a_later_order_can_close_it_at_a_gain(cli):
    script = [order("buy", 10, "stop", 0.01), order("sell", 10, "limit", 0.03)]
    fills = last_bar(cli, (100, 104, 100, 104), script, KINDS | {"stop_loss": 0.005})
    assert fills == [(10, 101, "stop"), (-10, 101 * 0.995, "stop_loss")]


def test_the_price_may_turn_back_between_two_orders_on_one_side(cli):
    """Buy, sell, buy is worse than both purchases first, and than the sale first."""
    script = [order("buy", 90, "stop", 0.01), order("buy", 90, "stop", 0.03)]
    fills = last_bar(cli, (100, 104, 97, 100), [*script, order("sell", 90, "stop", 0.02)])
    assert fills == [(90, 101, "stop"), (-90, 98, "stop"), (90, 103, "stop")]


@pytest.mark.parametrize(("cheap", "dear"), ["AB", "BA"])
def test_symbols_that_compete_for_cash_do_not_go_in_the_order_of_the_list(cli, cheap, dear):
    lines = ["timestamp,symbol,open,high,low,close,volume"]
    for hour in range(4):
        prices = "100,103,97,100" if hour == 3 else "100,100,100,100"
        lines += [f"2024-01-01T0{hour}:00:00Z,{name},{prices},1000" for name in "AB"]
    cli.write("bars.csv", "\n".join(lines))
    script = [order("buy", 90, "limit", 0.02, symbol=cheap)]
    script += [order("buy", 90, "stop", 0.02, symbol=dear), order(symbol="A")]
    played = record(cli, simulated(KINDS, unaffordable="reject"), script)
    assert played.of("fill", "symbol", "price") == [(dear, approx(102))]
    assert played.reports() == [(3, "rejected", "unaffordable")]


def test_limits_that_only_compete_for_volume_go_nearest_first(cli):
    script = [order("buy", 10, "limit", 0.03), order("sell", 10, "limit", 0.01)]
    fills = last_bar(cli, (100, 109, 96.5, 99), script, short=True, max_volume_share=0.01)
    assert fills == [(-10, 101, "limit")]


@pytest.mark.parametrize(
    ("entry", "distances", "bar", "fill"),
    [
        (50, {"take_profit": 0.1}, (50, 55, 50, 51), (-1, 55, "take_profit")),
        (70, {"stop_loss": 0.3}, (70, 70, 49, 60), (-1, 49, "stop_loss")),
    ],
)
def test_an_exact_touch_counts_whatever_the_arithmetic_made_of_the_level(
    cli, entry, distances, bar, fill
):
    cli.write_bars([entry, entry, bar])
    manifest = simulated(order_action("market", **distances))
    assert record(cli, manifest, [order("buy", 1), order()]).fills()[1][1:] == fill


@pytest.mark.parametrize(("side", "kind"), [("sell", "limit"), ("buy", "stop")])
@pytest.mark.parametrize(("high", "fills"), [(55, 1), (54.999999, 0)])
def test_an_order_is_met_by_an_exact_touch_and_by_no_less(cli, side, kind, high, fills):
    cli.write_bars([50, (50, high, 50, 50)])
    played = record(cli, simulated(KINDS, short=True), [order(side, 1, kind, 0.1)])
    assert len(played.fills()) == fills
