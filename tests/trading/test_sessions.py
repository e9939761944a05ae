"""What a market's hours change in the env, the features and the exchange."""

import pandas as pd
import pytest
from support.accounts import order, order_action, record, simulated
from support.cli import trading
from support.data import bar, bars_text, column
from support.market import observe

NEW_YORK = "America/New_York"
BELLS = {"open": "09:30", "close": "16:00", "timezone": NEW_YORK}
DAYS = ["2024-03-08", "2024-03-11"]  # The clocks change between them.


def half_hours(cli, first="09:30", last="15:30", session=BELLS):
    """Writes them for each day, and returns the manifest's `data`."""
    days = [pd.date_range(f"{day} {first}", f"{day} {last}", freq="30min") for day in DAYS]
    cli.write("bars.csv", bars_text(time for day in days for time in day))
    return {"bars": {"type": "bars", "path": "bars.csv", "timezone": NEW_YORK, "session": session}}


def on_the_clock(times):
    return " ".join(f"{pd.Timestamp(time).tz_convert(NEW_YORK):%H:%M}" for time in times)


def decisions(cli, data, execute_on):
    manifest = trading(data=data, env={"type": "trading", "execute_on": execute_on})
    manifest["env"]["bins"] = "session"
    return cli.play(manifest, None, "--policy", "constant:0", signals=["time", "price"])


@pytest.mark.parametrize(
    ("execute_on", "ends", "closing_rows"),
    [
        ("2h", "11:30 13:30 15:30 16:00", [3, 7, 11, 12]),
        ("150m", "12:00 14:30 16:00", [4, 9, 12]),
        ("1d", "16:00", [12]),
    ],
)
def test_bins_start_at_each_open_and_end_at_the_bell(cli, execute_on, ends, closing_rows):
    rows = decisions(cli, half_hours(cli), execute_on)
    assert on_the_clock(column(rows, "time")) == f"{ends} {ends}"
    assert column(rows, "price") == [bar(day + row)[3] for day in (0, 13) for row in closing_rows]


def test_trading_outside_the_session_has_bins_of_its_own(cli):
    rows = decisions(cli, half_hours(cli, "08:00", "17:30"), "4h")
    assert on_the_clock(column(rows, "time")[:4]) == "09:30 13:30 16:00 20:00"


def test_a_week_starts_with_the_evening_that_opens_monday(cli):
    hours = pd.date_range("2024-01-12 12:00", "2024-01-22 12:00", freq="1h")
    cli.write("bars.csv", bars_text(hours))
    session = {"open": "18:00", "close": "17:00", "timezone": "UTC"}
    rows = decisions(cli, {"bars": {"type": "bars", "path": "bars.csv", "session": session}}, "7d")
    assert column(rows, "time")[:3] == [
        "2024-01-14T17:00:00Z",
        "2024-01-14T18:00:00Z",  # The hour between two weeks.
        "2024-01-21T17:00:00Z",
    ]


def test_features_follow_the_envs_bins_unless_they_have_a_zone(cli):
    hour = {"type": "window", "length": 1, "timeframe": "1h", "columns": ["close"]}
    features = {"open": hour, "clock": hour | {"timezone": NEW_YORK}}
    env = {"type": "trading", "bins": "session"}
    times, values = observe(cli, trading(data=half_hours(cli), env=env, features=features))
    assert on_the_clock(times[:3]) == "10:30 11:00 11:30"
    assert list(values["open"][:3, 0]) == [bar(row)[3] for row in (1, 1, 3)]
    assert list(values["clock"][:3, 0]) == [bar(row)[3] for row in (0, 2, 2)]


def test_bins_from_the_open_need_one(cli):
    data = half_hours(cli, session={"close": "16:00"})
    message = cli.refusal(trading(data=data, env={"type": "trading", "bins": "session"}))
    assert "env.bins" in message and "`session` with an `open`" in message


def test_market_on_close_fills_at_the_next_bell(cli):
    manifest = simulated(order_action("market_on_close"), data=half_hours(cli, "15:00", "17:00"))
    played = record(cli, manifest, [order("buy", 1), order("buy", 1), *[order()] * 6])
    assert played.of("fill", "step", "time", "price") == [
        (1, "2024-03-08T21:00:00Z", bar(1)[3]),
        (6, "2024-03-11T20:00:00Z", bar(6)[3]),
    ]
