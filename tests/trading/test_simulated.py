"""Costs, margin and carry. Each figure is worked from the rule."""

from datetime import timedelta

import pytest
from pytest import approx
from support.accounts import audit, order, order_action, record, simulated

BOTH_WAYS = {"type": "levels", "levels": [-1, 0, 1]}
MARKET = order_action("market")
DAY = timedelta(days=1)


@pytest.mark.parametrize(
    ("fill", "first", "second"), [("next_open", 102, 110), ("close", 100, 105)]
)
def test_a_round_trip_pays_slippage_half_the_spread_and_fees(cli, fill, first, second):
    cli.write_bars([100, (102, 106, 101, 105), 110])
    manifest = simulated(fill=fill, fee=0.001, slippage=0.002, spread=0.002)
    played = record(cli, manifest, [1, 0])
    quantity = 10000 / 1.001 / (first * 1.003)
    assert played.fills() == [
        (1, quantity, first * 1.003, "market"),
        (2, -quantity, second * 0.997, "market"),
    ]
    assert played.column("cash") == [0, approx(quantity * second * 0.997 * 0.999)]


def test_a_trade_wins_only_net_of_fees(cli):
    cli.write_bars([100, 100, 100.1, 100, 101])
    played = record(cli, simulated(fee=0.001), [1, 0, 1, 0])
    assert played.column("closed_trades") == [0, 1, 1, 2]
    assert played.column("winning_trades") == [0, 0, 0, 1]
    assert played.column("holding_time") == [1, 0, 1, 0]


def test_no_costs_earn_a_notice(cli):
    cli.write_bars([100, 100])
    for costs, noticed in [({}, True), ({"spread": 0.001}, False)]:
        done = cli(*cli.run_words(simulated(**costs)))
        assert ("costs are all zero" in done.stdout + done.stderr) == noticed


def test_starting_cash_can_be_drawn_from_a_range(cli):
    cli.write_bars([100, 100])
    rows = cli.play(simulated(cash=[500, 900]), None, "--episodes", 20)
    cash = {row["equity"] for row in rows if row["step"] == 0}
    assert len(cash) == 20 and min(cash) >= 500 and max(cash) <= 900


def test_an_order_waits_for_volume_and_a_new_target_replaces_it(cli):
    cli.write_bars([100, (90, 90, 90, 90, 0), (80, 80, 80, 80, 0), 50])
    assert record(cli, simulated(), [1, 1, 1]).fills() == [(3, 200, 50, "market")]
    played = record(cli, simulated(), [1, 0, 0])
    assert (played.fills(), played.reports()) == ([], [(2, "cancelled", "replaced")])


def test_a_file_with_no_volume_at_all_trades(cli):
    cli.write_bars([(100, 100, 100, 100, 0)] * 2)
    assert record(cli, simulated(), [1]).column("position") == [100]
    assert "no volume" in cli.refusal(simulated(max_volume_share=0.1))


def test_an_unaffordable_order_is_rejected_or_trimmed(cli):
    cli.write_bars([100, 100])
    played = record(cli, simulated(MARKET), [order("buy", 101)])
    assert (played.fills(), played.column("rejected_orders")) == ([], [1])
    assert played.reports() == [(1, "rejected", "unaffordable")]
    played = record(cli, simulated(MARKET, unaffordable="trim"), [order("buy", 101)])
    assert (played.column("position"), played.column("trimmed_orders")) == ([100], [1])


def test_an_order_that_is_trimmed_to_nothing_counts_as_rejected(cli):
    cli.write_bars([100, 100, 100])
    played = record(cli, simulated(MARKET, unaffordable="trim"), [order("buy", 101)] * 2)
    assert played.reports() == [(1, "trimmed", "unaffordable"), (2, "rejected", "unaffordable")]


def test_a_spot_account_sells_only_what_it_holds(cli):
    cli.write_bars([100] * 4)
    played = record(cli, simulated(MARKET), [order("buy", 5), order("sell", 8), order("sell", 1)])
    assert played.column("position") == [5, 0, 0]
    assert played.reports() == [(2, "trimmed", "no_short"), (3, "rejected", "no_short")]


@pytest.mark.parametrize(("choice", "level"), [(2, 90.4), (0, 109.6)])
def test_liquidation_within_a_bar_returns_the_maintenance_margin(cli, choice, level):
    cli.write_bars([100, 100, (100, 111, 89, 100)])
    played = record(cli, simulated(BOTH_WAYS, leverage=10), [choice, choice])
    assert played.column("liquidation_price") == [approx(level), 0]
    assert played.fills()[-1][2:] == (level, "liquidation")
    assert played.column("equity") == [10000, approx(400)]


def test_a_gap_liquidates_before_the_order_and_loses_only_the_margin(cli):
    cli.write_bars([100, 100, 70])
    manifest = simulated({"type": "levels", "levels": [0, 0.5]}, leverage=10)
    played = record(cli, manifest, [1, 0])
    assert played.fills()[1:] == [(2, -500, 70, "liquidation")]
    assert played.of("charge", "amount", "cause") == [(approx(-10000), "insurance")]
    assert played.column("equity") == [10000, 5000]
    audit(played)


def test_slippage_cannot_take_more_than_the_margin(cli):
    cli.write_bars([100, 100, 100])
    manifest = simulated({"type": "levels", "levels": [0, 0.5]}, leverage=10, slippage=0.08)
    assert cli.play(manifest, [1, 0])[-1]["equity"] == approx(5000)


def test_under_account_margin_equity_goes_below_zero(cli):
    cli.write_bars([100, 100, 70])
    played = record(cli, simulated(leverage=4, margin="account", maintenance_rate=0.2), [1, 1])
    assert played.column("cash") == [-30000, -2000]
    assert played.column("liquidation_price") == [approx(30000 / 400 / 0.8), 0]
    assert (played.rows[-1]["equity"], played.rows[-1]["terminated"]) == (-2000, 1)


def test_a_short_at_1x_gets_a_margin_call_within_the_bar(cli):
    cli.write_bars([100, 100, (100, 170, 100, 120)])
    stock = {"instrument": {"type": "stock"}, "short": True, "maintenance_rate": 0.25}
    played = record(cli, simulated(BOTH_WAYS, **stock), [0, 0])
    assert played.column("cash")[0] == 20000
    assert played.fills()[-1] == (2, 100, 160, "liquidation")


def test_ticks_round_against_the_trader_and_lots_round_down(cli):
    cli.write_bars([100, 100, 100, 100])
    manifest = simulated(MARKET, tick=0.05, lot=0.01, slippage=0.0001)
    played = record(cli, manifest, [order("buy", 0.29), order("sell", 0.119), order("buy", 0.009)])
    assert played.of("fill", "quantity", "price") == [(0.29, 100.05), (-0.11, 99.95)]
    assert played.reports() == [(3, "rejected", "too_small")]


def test_the_volume_cap_fills_in_parts(cli):
    cli.write_bars([100, 100, (101, 101, 101, 101, 300), 102])
    manifest = simulated(MARKET, max_volume_share=0.01, fee_per_unit=0.5)
    played = record(cli, manifest, [order("buy", 15), order(), order()])
    assert played.fills() == [(1, 10, 100, "market"), (2, 3, 101, "market"), (3, 2, 102, "market")]
    assert played.column("open_orders") == [1, 1, 0]
    assert played.column("fees") == [5, 1.5, 1]


@pytest.mark.parametrize("margin", ["isolated", "account"])
def test_interest_is_paid_on_what_is_borrowed(cli, margin):
    cli.write_bars([100, 100], period=DAY)
    manifest = simulated(BOTH_WAYS, leverage=3, margin=margin, borrow_rate=0.365, short_rate=0.73)
    assert record(cli, manifest, [2]).of("charge", "amount", "cause") == [(approx(20), "interest")]
    assert record(cli, manifest, [0]).column("charges") == [approx(60)]


def test_a_position_sold_at_mondays_open_pays_for_the_weekend(cli):
    days = ["01-03", "01-04", "01-05", "01-08"]
    lines = [f"2024-{day},100,100,100,100,1" for day in days]
    cli.write("bars.csv", "\n".join(["date,open,high,low,close,volume", *lines]))
    played = record(cli, simulated(BOTH_WAYS, short=True, short_rate=0.365), [1, 0, 1])
    assert played.column("charges") == [0, approx(10), approx(20)]


def test_funding_falls_on_whoever_holds_at_its_time(cli):
    cli.write_bars([100, 100, (100, 110, 100, 110), 110, 110])
    rates = {1: 0.5, 2: 0.001, 3: -0.002, 4: 0.004, 5: 0.5}
    lines = [f"2024-01-01T0{hour}:00:00Z,{rate}" for hour, rate in rates.items()]
    cli.write("funding.csv", "\n".join(["timestamp,funding_rate", *lines]))
    data = {"rates": {"type": "table", "path": "funding.csv"}}
    manifest = simulated(MARKET, data=data, leverage=2, funding={"table": "rates"})
    script = [order("buy", 10), order(), order("sell", 20), order("buy", 10)]
    assert record(cli, manifest, script).column("charges") == approx([1, -2.2, -4.4, 0])


@pytest.mark.parametrize(
    ("settings", "place"),
    [
        ({"leverage": 200}, "exchange.leverage"),
        ({"leverage": 100, "maintenance_rate": 0.01}, "exchange.maintenance_rate"),
        ({"leverage": 10, "fee": 0.01}, "exchange.maintenance_rate"),
        ({"fill": "close", "max_volume_share": 0.1}, "exchange.max_volume_share"),
        ({"short_rate": 0.1}, "exchange.short_rate"),
        ({"cash": [9, 1]}, "exchange.cash"),
        ({"cash": 0}, "exchange.cash"),
        ({"day_starts": "1d"}, "exchange.day_starts"),
        ({"lot": {"other": 1}}, "exchange.lot"),
        ({"funding": {"table": "none"}}, "exchange.funding.table"),
        ({"instrument": {"type": "stock"}, "margin": "isolated"}, "exchange.margin"),
        ({"instrument": {"type": "stock", "multiplier": 5}}, "exchange.instrument.multiplier"),
        ({"instrument": {"type": "future"}, "borrow_rate": 0.1}, "exchange.borrow_rate"),
        ({"instrument": {"type": "future", "roll": True}}, "exchange.instrument.roll"),
        ({"instrument": {"type": "option"}}, "exchange.instrument"),
        ({"instrument": {"type": "forex"}}, "exchange.instrument.pair"),
        ({"instrument": {"type": "forex", "pair": "EURJPY"}}, "exchange.instrument.rates"),
    ],
)
def test_contradictory_settings_are_refused(cli, settings, place):
    cli.write_bars([100, 100])
    assert place in cli.refusal(simulated(**settings))
