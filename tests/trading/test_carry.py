"""Interest, funding and expiry on bars of uneven length, and funding tables of several symbols."""

from datetime import datetime, timedelta

import pytest
from pytest import approx
from support.accounts import audit, order, order_action, record, simulated

RATES = {"rates": {"type": "table", "path": "rates.csv"}}
FUNDING = {"table": "rates"}
HOURS = {"open": "09:30", "close": "16:00", "timezone": "UTC"}
SESSION = {"type": "bars", "path": "bars.csv", "session": HOURS}


def write_dated(cli, dates):
    lines = [f"{date},100,100,100,100,1000" for date in dates]
    cli.write("bars.csv", "\n".join(["date,open,high,low,close,volume", *lines]))


def write_hourly_rates(cli, start, rows):
    times = (datetime.fromisoformat(start) + timedelta(hours=row) for row in range(rows))
    cli.write("rates.csv", "timestamp,funding_rate\n" + "".join(f"{t},0.0001\n" for t in times))


def write_rates(cli, header, *rows):
    lines = [f"2024-01-01T01:30:00Z,{row}" for row in rows]
    cli.write("rates.csv", "\n".join([f"timestamp,{header}", *lines]))


def test_a_month_pays_interest_for_its_own_days(cli):
    write_dated(cli, [f"2023-{month:02}-01" for month in range(1, 9)])
    played = record(cli, simulated(leverage=2, borrow_rate=0.365), [1] * 3)
    assert played.column("charges") == approx([280, 310, 300])
    assert played.of("charge", "time") == [(time,) for time in played.column("time")]


@pytest.mark.parametrize(("start", "hours"), [("2024-03-08", 23), ("2024-11-01", 25)])
def test_a_clock_change_pays_each_funding_once(cli, start, hours):
    cli.write_bars([100] * 120, start=start)
    write_hourly_rates(cli, start, 120)
    env = {"execute_on": "1d", "timezone": "America/New_York"}
    played = record(cli, simulated(env=env, data=RATES, funding=FUNDING), [1] * 4)
    assert played.column("charges") == approx([24, 24, hours, 24])


def test_nothing_after_the_bell_is_charged_before_it(cli):
    write_dated(cli, [f"2024-01-0{day}" for day in range(1, 6)])
    write_hourly_rates(cli, "2024-01-01", 120)
    played = record(cli, simulated(data=RATES | {"bars": SESSION}, funding=FUNDING), [1, 1, 0])
    assert played.column("charges") == approx([7, 24, 17])


def test_a_daily_bar_that_ends_at_the_bell_fills_on_close_and_expires_there(cli):
    write_dated(cli, [f"2024-01-0{day}" for day in range(1, 4)])
    future = {"type": "future", "expiry": "2024-01-03"}
    manifest = simulated(order_action("market_on_close"), data={"bars": SESSION}, instrument=future)
    assert record(cli, manifest, [order("buy", 1), order()]).of(
        "fill", "step", "time", "cause"
    ) == [
        (1, "2024-01-02T16:00:00Z", "market_on_close"),
        (2, "2024-01-03T16:00:00Z", "expiry"),
    ]


def test_a_joined_bar_opens_once_the_one_before_has_ended(cli):
    cli.write_bars([100] * 12, start="2024-01-01T00:45")
    played = record(cli, simulated(env={"execute_on": "4h"}), [1])
    assert played.of("fill", "time") == [(played.rows[0]["time"],)] == [("2024-01-01T04:45:00Z",)]


def write_sessions(cli, days=4):
    """Hourly bars from 14:00 to 21:00 UTC, from a Monday."""
    write_dated(cli, [f"2024-01-0{d + 1}T{h}:00:00Z" for d in range(days) for h in range(14, 21)])


@pytest.mark.parametrize(
    ("kind", "hour", "hours"), [("market", 14, [7, 24, 17]), ("market_on_close", 21, [0, 24, 24])]
)
def test_a_joined_bar_is_held_from_the_row_that_traded(cli, kind, hour, hours):
    write_sessions(cli)
    write_hourly_rates(cli, "2024-01-01", 120)
    manifest = simulated(order_action(kind), {"execute_on": "1d"}, RATES, funding=FUNDING)
    played = record(cli, manifest, [order("buy", 100), order(), order("sell", 100)])
    assert played.of("fill", "time") == [(f"2024-01-0{day}T{hour}:00:00Z",) for day in (2, 4)]
    assert played.column("charges") == approx(hours)


@pytest.mark.parametrize(
    ("zone", "rollover", "hour"),
    [("America/New_York", "17h", 21), ("Europe/Athens", "0s", 21), ("Asia/Tokyo", None, 22)],
)
def test_the_swap_follows_the_zone_and_is_threefold_after_wednesday(cli, zone, rollover, hour):
    cli.write_bars([1] * 24 * 7, start="2024-07-01")
    forex = {"type": "forex", "pair": "EURUSD", "swap_long": -0.365}
    forex |= {"rollover": rollover} if rollover else {}
    manifest = simulated(order_action("market"), {"timezone": zone}, instrument=forex)
    played = record(cli, manifest, [order("buy", 0.01), *[order()] * 166])
    assert played.of("charge", "time", "amount") == [
        (f"2024-07-0{day}T{hour}:00:00Z", approx(3 if day == 3 else 1)) for day in range(1, 6)
    ]


def test_each_symbol_pays_its_own_funding(cli):
    lines = [f"2024-01-01T0{h}:00:00Z,{name},10,10,10,10,1" for h in range(3) for name in "AB"]
    cli.write("bars.csv", "\n".join(["timestamp,symbol,open,high,low,close,volume", *lines]))

    def charges(funding):
        manifest = simulated({"type": "weights"}, data=RATES, short=True, funding=funding)
        played = record(cli, manifest, [[0.5, -0.25]])
        audit(played, ["A", "B"])
        return played.of("charge", "symbol", "amount")

    write_rates(cli, "symbol,funding_rate", "B,0.004", "C,0.5", "A,0.001")
    assert charges(FUNDING) == [("A", approx(5)), ("B", approx(-10))]
    write_rates(cli, "b,a", "0.004,0.001")
    by_column = FUNDING | {"column": {"A": "a", "B": "b"}}
    assert charges(by_column) == [("A", approx(5)), ("B", approx(-10))]


def test_one_asset_does_not_pay_the_funding_of_others(cli):
    cli.write_bars([100] * 3)
    write_rates(cli, "symbol,funding_rate", "BTC,0.001", "ETH,0.002")
    assert "env.symbols" in cli.refusal(simulated(data=RATES, funding=FUNDING))
    manifest = simulated(env={"symbols": ["ETH"]}, data=RATES, funding=FUNDING)
    assert record(cli, manifest, [1]).column("charges") == approx([20])


def test_a_repeated_rate_is_paid_once_and_a_contradicted_one_refused(cli):
    cli.write_bars([100] * 3)
    manifest = simulated(data=RATES, funding=FUNDING)
    write_rates(cli, "Symbol,funding_rate", "BTC,0.001", "BTC,0.001")
    assert record(cli, manifest, [1]).column("charges") == approx([10])
    write_rates(cli, "funding_rate", "0.001", "0.002")
    assert "two rates for 2024-01-01T01:30:00Z" in cli.refusal(manifest)


@pytest.mark.parametrize("late", ["00", "00.015", "00.999"])
def test_funding_that_is_stamped_a_moment_late_charges_the_position_of_that_moment(cli, late):
    cli.write_bars([100] * 4)
    cli.write("rates.csv", f"timestamp,funding_rate\n2024-01-01T02:00:{late}Z,0.001\n")
    manifest = simulated(data=RATES, funding=FUNDING)
    assert record(cli, manifest, [1, 0, 0]).column("charges") == approx([10, 0, 0])
    assert record(cli, manifest, [0, 1, 0]).column("charges") == [0, 0, 0]


@pytest.mark.parametrize(
    ("level", "costs"),
    [
        (2, {"funding": FUNDING}),
        (2, {"borrow_rate": 0.9}),
        (0, {"short_rate": 0.9}),
    ],
)
def test_charges_cannot_take_an_isolated_account_below_zero(cli, level, costs):
    cli.write_bars([100] * 30, period=timedelta(days=1))
    write_hourly_rates(cli, "2024-01-01", 24 * 30)
    action = {"type": "levels", "levels": [-1, 0, 1]}
    manifest = simulated(action, {"bankrupt_below": 0}, RATES, leverage=20, **costs)
    played = record(cli, manifest, None, "--policy", f"constant:{level}")
    audit(played)
    assert min(played.column("equity")) == played.rows[-1]["equity"] == 0
    assert played.rows[-1]["liquidations"] == 1
    assert [cause for (cause,) in played.of("fill", "cause")] == ["market", "liquidation"]


def test_once_charges_have_eaten_the_margin_a_smaller_move_liquidates(cli):
    cli.write_bars([100, 100, (100, 100, 98.5, 100)])
    cli.write("rates.csv", "timestamp,funding_rate\n2024-01-01T02:00:00Z,0.04\n")
    played = record(cli, simulated(data=RATES, leverage=20, funding=FUNDING), [1, 1])
    assert played.rows[1]["liquidation_price"] == approx(99)
    assert played.fills()[1:] == [(2, -2000, 99, "liquidation")]
