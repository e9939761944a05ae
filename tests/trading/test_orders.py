"""Each type and lifetime of order, on a few bars."""

from datetime import timedelta

import pytest
from pytest import approx
from support.accounts import order, order_action, record, simulated

HOLD = order()


def play(cli, bars, action, script, **exchange):
    cli.write_bars(bars)
    script = [*script, *[HOLD] * (len(bars) - 1 - len(script))]
    return record(cli, simulated(action, short=True, margin="account", **exchange), script)


@pytest.mark.parametrize(("side", "sign"), [("buy", 1), ("sell", -1)])
def test_a_limit_waits_for_its_price_and_is_a_maker(cli, side, sign):
    bars = [100, (100, 101, 99, 100), (100, 103, 97, 100)]
    costs = {"taker_fee": 0.01, "maker_fee": -0.001, "slippage": 0.01}
    played = play(cli, bars, order_action("limit"), [order(side, 10, offset=0.02)], **costs)
    assert played.fills() == [(2, sign * 10, 100 - sign * 2, "limit")]
    assert played.column("fees") == [0, approx(-0.01 * (100 - sign * 2))]


def test_a_limit_that_can_trade_at_once_is_a_taker_and_slips_only_to_its_limit(cli):
    script = [order("buy", 1, offset=-0.05), order("buy", 1, offset=-0.005)]
    played = play(cli, [100] * 3, order_action("limit"), script, taker_fee=0.01, slippage=0.01)
    assert played.fills() == [(1, 1, 101, "limit"), (2, 1, 100.5, "limit")]
    assert played.column("fees") == approx([1.01, 1.005])


def test_a_limit_is_met_by_the_far_side_of_the_spread(cli):
    bars = [100, (100, 100, 97.9, 100), (100, 100, 97, 100)]
    played = play(cli, bars, order_action("limit"), [order("buy", 1, offset=0.02)], spread=0.01)
    assert played.fills() == [(2, 1, 98, "limit")]


@pytest.mark.parametrize(("gap_fills", "price"), [("open", 90), ("pessimistic", 98)])
def test_a_gap_through_a_limit(cli, gap_fills, price):
    script = [order("buy", 1, offset=0.02)]
    played = play(cli, [100, 100, 90], order_action("limit"), script, gap_fills=gap_fills)
    assert played.fills() == [(2, 1, price, "limit")]


@pytest.mark.parametrize(("bar", "price"), [((100, 105, 99, 100), 102), (110, 110)])
def test_a_stop_becomes_a_market_order(cli, bar, price):
    script = [order("buy", 1, offset=0.02)]
    played = play(cli, [100, 101, bar], order_action("stop"), script, slippage=0.01)
    assert played.fills() == [(2, 1, price * 1.01, "stop")]


def test_a_stop_limit_that_is_gapped_waits_as_a_limit(cli):
    action = order_action("stop_limit", limit_offset=0.01)
    script = [order("sell", 1, offset=0.1)]
    assert play(cli, [100, (100, 100, 80, 80)], action, script).fills() == [
        (1, -1, 90, "stop_limit")
    ]
    played = play(cli, [100, 80, 85, (85, 95, 85, 95)], action, script)
    assert played.fills() == [(3, -1, 89.1, "stop_limit")]


def test_market_on_close_waits_for_the_end_of_the_day(cli):
    bars = [100, 101, 102, (102, 104, 102, 103), 104]
    cli.write_bars(bars, period=timedelta(hours=6))
    manifest = simulated(order_action("market_on_close"))
    played = record(cli, manifest, [order("buy", 1), HOLD, HOLD, HOLD])
    assert played.fills() == [(3, 1, 103, "market_on_close")]
    manifest["exchange"]["day_starts"] = "18h"
    assert record(cli, manifest, [order("buy", 1), HOLD]).fills() == [
        (2, 1, 102, "market_on_close")
    ]


@pytest.mark.parametrize(
    ("start", "day_starts", "ends"),
    [
        ("2024-01-08T20:00", "0s", "2024-01-09T05:00:00Z"),
        ("2024-07-08T10:00", "17h", "2024-07-08T21:00:00Z"),
        ("2024-03-09T23:00", "17h", "2024-03-10T21:00:00Z"),  # The clocks change on the way.
    ],
)
def test_a_day_ends_in_the_envs_zone(cli, start, day_starts, ends):
    cli.write_bars([100] * 30, start=start)
    action = order_action("limit", "market_on_close", lifetime="day")
    manifest = simulated(action, {"timezone": "America/New_York"}, day_starts=day_starts)
    script = [order("buy", 1, "limit", 0.1), order("buy", 1, "market_on_close"), *[HOLD] * 27]
    played = record(cli, manifest, script)
    assert played.of("order", "time", "reason") == [(ends, "expired")]
    assert played.of("fill", "time") == [(ends,)]


def test_a_day_of_25_hours_ends_with_its_own_bar(cli):
    cli.write_bars([100] * 72, start="2024-11-02T04:00")
    env = {"timezone": "America/New_York", "execute_on": "1d"}
    played = record(cli, simulated(order_action("market_on_close"), env), [order("buy", 1)])
    assert played.of("fill", "step", "time") == [(1, "2024-11-04T05:00:00Z")]


def write_short_sessions(cli):
    stamps = ["01T14", "01T15", "01T16", "02T14"]
    rows = [
        f"2024-01-{at}:00:00Z,{p},{p},{p},{p},9"
        for at, p in zip(stamps, [100, 101, 102, 50], strict=True)
    ]
    cli.write("bars.csv", "\n".join(["timestamp,open,high,low,close,volume", *rows]))


def test_a_close_that_has_been_seen_cannot_be_cancelled(cli):
    write_short_sessions(cli)
    manifest = simulated(order_action("market_on_close"))
    played = record(cli, manifest, [order("buy", 1), HOLD, order("cancel")])
    assert played.of("fill", "time", "price") == [("2024-01-01T17:00:00Z", 102)]


def test_a_day_order_does_not_see_the_next_day(cli):
    write_short_sessions(cli)
    script = [order("buy", 1, offset=0.1), HOLD, HOLD]
    played = record(cli, simulated(order_action("limit", lifetime="day")), script)
    assert (played.fills(), played.reports()) == ([], [(3, "rejected", "expired")])
    assert record(cli, simulated(order_action("limit")), script).fills() == [(3, 1, 50, "limit")]


def test_immediate_or_cancel_takes_only_what_the_open_offers(cli):
    action = order_action("limit", lifetime="immediate_or_cancel")
    script = [order("buy", 1, offset=0.02), order("buy", 30, offset=-0.02)]
    played = play(cli, [100, (100, 100, 90, 100), 100], action, script, max_volume_share=0.01)
    assert played.fills() == [(2, 10, 100, "limit")]
    assert played.reports() == [(1, "rejected", "expired"), (2, "trimmed", "expired")]


def test_an_iceberg_fills_one_slice_a_bar(cli):
    bars = [100, *[(100, 100, 90, 100)] * 4]
    played = play(cli, bars, order_action("iceberg", display=0.4), [order("buy", 10, offset=0.05)])
    assert played.fills() == [(1, 4, 95, "iceberg"), (2, 4, 95, "iceberg"), (3, 2, 95, "iceberg")]


def test_cancel_replace_and_a_full_book(cli):
    limit = order("buy", 1, offset=0.1)
    script = [limit, limit, limit, order("cancel")]
    played = play(cli, [100] * 5, order_action("limit"), script, max_open_orders=2)
    assert played.column("open_orders") == [1, 2, 2, 0]
    assert played.reports() == [
        (3, "rejected", "too_many_orders"),
        *[(4, "cancelled", "cancelled")] * 2,
    ]
    played = play(cli, [100] * 5, order_action("limit", replace=True), script)
    assert played.column("open_orders") == [1, 1, 1, 0]


def test_orders_are_met_in_the_order_of_their_prices(cli):
    script = [order("buy", 60, offset=0.1), order("buy", 60, offset=0.05)]
    played = play(cli, [100, 100, (100, 100, 80, 100)], order_action("limit"), script)
    assert played.fills() == [(2, 60, 95, "limit")]
    assert played.reports() == [(2, "rejected", "unaffordable")]


@pytest.mark.parametrize(
    ("kind", "bar", "exits"),
    [
        ("limit", (100, 120, 97, 100), []),  # The high may have come before the entry.
        ("limit", (100, 120, 97, 119), [(98 * 1.1, "take_profit")]),
        ("limit", (100, 120, 90, 119), [(98 * 0.95, "stop_loss")]),
        ("stop", (100, 110, 96, 105), [(102 * 0.95, "stop_loss")]),  # The low may have come after.
    ],
)
def test_a_bracket_entered_within_a_bar_gets_no_benefit_of_the_doubt(cli, kind, bar, exits):
    action = order_action(kind, stop_loss=0.05, take_profit=0.1)
    played = play(cli, [100, bar], action, [order("buy", 1, offset=0.02)])
    assert [fill[2:] for fill in played.fills()[1:]] == exits


@pytest.mark.parametrize(("close", "fills"), [(96, [(2, 98)]), (104, [(-1, 101), (1, 98)])])
def test_limits_that_compete_for_volume_and_for_the_position_get_the_worse_path(cli, close, fills):
    cli.write_bars([100, 100, 100, (100, 105, 95, close, 100)])
    script = [order("buy", 1), order("buy", 9, 1, 0.02), order("sell", 9, 1, 0.01)]
    played = record(cli, simulated(order_action("market", "limit"), max_volume_share=0.02), script)
    assert [fill[1:3] for fill in played.fills()[1:]] == fills


@pytest.mark.parametrize("volume", [100, 100_000])
def test_a_limit_that_is_too_dear_is_rejected_however_little_volume_it_finds(cli, volume):
    bars = [100, (100, 100, 90, 100, volume)]
    script = [order("buy", 150, offset=0.02)]
    played = play(cli, bars, order_action("limit"), script, max_volume_share=0.1)
    assert (played.fills(), played.reports()) == ([], [(1, "rejected", "unaffordable")])


def test_a_capped_limit_that_has_begun_gets_all_that_it_can_pay_for(cli):
    bars = [100, (100, 100, 80, 100, 100), 100, (100, 100, 80, 80, 100_000)]
    script = [order("buy", 120, 1, 0.2), order("buy", 50)]
    played = play(cli, bars, order_action("market", "limit"), script, max_volume_share=0.1)
    assert [fill[1:3] for fill in played.fills()] == [(10, 80), (50, 100), (52.5, 80)]


def test_a_capped_stop_loss_goes_on_selling(cli):
    bars = [100, 100, (100, 100, 90, 99, 400), 99]
    action = order_action("market", stop_loss=0.05)
    costs = {"max_volume_share": 0.01, "stop_loss_slippage": 0.01}
    played = play(cli, bars, action, [order("buy", 10)], **costs)
    assert played.fills()[1:] == [(2, -4, 95 * 0.99, "stop_loss"), (3, -6, 99 * 0.99, "stop_loss")]


@pytest.mark.parametrize(
    ("lot", "sizes"),
    [(1e-5, [680, -500, -180]), (0.001, [1000.001, -1000, -0.001]), (0.1, [0.1, 0.2, -0.3])],
)
def test_whole_lots_are_not_shaved_and_leave_no_dust(cli, lot, sizes):
    script = [order("buy" if size > 0 else "sell", abs(size)) for size in sizes]
    played = play(cli, [2] * 4, order_action("market"), script, lot=lot)
    assert [quantity for (quantity,) in played.of("fill", "quantity")] == sizes
    assert (played.rows[-1]["position"], played.rows[-1]["closed_trades"]) == (0, 1)


def test_a_reversal_that_uses_up_the_volume_cap_opens_no_dust(cli):
    script = [order("buy", 0.3), order("sell", 1)]
    played = play(cli, [(1, 1, 1, 1, 3)] * 3, order_action("market"), script, max_volume_share=0.1)
    assert played.column("position") == [0.3, 0]


def test_a_reduce_only_order_closes_the_position_and_no_more(cli):
    action = order_action("market", "limit", reduce_only=True)
    script = [order("sell", 5, reduce_only="yes"), order("buy", 3, reduce_only="no")]
    script += [
        order("buy", 1, reduce_only="yes"),
        order("sell", 5, "limit", 0.1, reduce_only="yes"),
    ]
    script += [order(reduce_only="no")]
    played = play(cli, [100] * 5 + [(100, 111, 100, 100)], action, script)
    assert played.fills() == [(2, 3, 100, "market"), (5, -3, 110, "limit")]
    outcomes = [(1, "rejected"), (3, "rejected"), (5, "trimmed")]
    assert played.reports() == [(*outcome, "reduce_only") for outcome in outcomes]


def test_a_post_only_order_is_a_maker_or_nothing(cli):
    script = [order("buy", 1, offset=0.01, post_only="yes")] * 3
    action = order_action("limit", post_only=True)
    played = play(cli, [100, 98, 98, 90], action, script, taker_fee=0.01, maker_fee=0)
    assert played.reports() == [(1, "rejected", "post_only"), (3, "rejected", "post_only")]
    assert played.fills() == [(3, 1, 90, "limit")] and played.column("fees") == [0, 0, 0]


def test_events_name_the_order_that_the_venue_lists(cli):
    cli.write_bars([100, 100, 100, (100, 100, 94, 100)])
    script = [order("buy", 1, offset=0.1), order("buy", 2, offset=0.05), order()]
    played = record(cli, simulated(order_action("limit")), script, signals=["working_id"])
    far, near = (played.rows[2][f"working_id[{place}]"] for place in (0, 1))
    assert 0 != far != near and played.of("fill", "order") == [(near,)]
    assert [played.rows[3][f"working_id[{place}]"] for place in (0, 1)] == [far, 0]


def test_a_volume_cap_that_is_swapped_in_lets_a_waiting_close_fill(cli):
    write_short_sessions(cli)
    manifest = simulated(order_action("market_on_close"))
    swap = ["--swap", "2:exchange.max_volume_share=0.5"]
    played = record(cli, manifest, [order("buy", 1), HOLD, HOLD], *swap)
    assert played.of("fill", "price") == [(102,)]
