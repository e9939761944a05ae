"""Holidays, half days and breaks: when bars are known, joined and closed."""

import pandas as pd
import pytest
from support.accounts import order, order_action, record, simulated
from support.cli import trading
from support.data import bar, bar_ends, bars_text, column, load, notices, refusal

NEW_YORK = "America/New_York"
# The hours of XNYS around Independence Day in 2024, for those with no Python.
LISTED = {
    "open": "09:30",
    "close": "16:00",
    "timezone": NEW_YORK,
    "weekend": ["sat", "sun"],
    "holidays": ["2024-07-04"],
    "half_days": ["2024-07-03 13:00"],
}
NO_OPEN = {"close": "16:00", "timezone": NEW_YORK}
TOKYO = {"open": "09:00", "close": "15:00", "break": ["11:30", "12:30"], "timezone": "Asia/Tokyo"}
DAYS = ["2024-07-02", "2024-07-03", "2024-07-05", "2024-07-08"]


def clock(times, zone=NEW_YORK, form="%d %H:%M"):
    return [pd.Timestamp(time).tz_convert(zone).strftime(form) for time in times]


def intraday(days=DAYS, freq="1h", first="09:30", last="15:30", half_day="12:30"):
    ends = [half_day if day == "2024-07-03" else last for day in days]
    spans = zip(days, ends, strict=True)
    return [
        t for day, end in spans for t in pd.date_range(f"{day} {first}", f"{day} {end}", freq=freq)
    ]


def data(cli, stamps, session=LISTED):
    cli.write("bars.csv", bars_text(stamps))
    zone = session["timezone"] if isinstance(session, dict) else NEW_YORK
    return {"bars": {"type": "bars", "path": "bars.csv", "timezone": zone, "session": session}}


def decisions(cli, data, execute_on):
    env = {"type": "trading", "execute_on": execute_on, "bins": "session"}
    rows = cli.play(trading(data=data, env=env), None, "--policy", "constant:0", signals=["time"])
    return column(rows, "time")


@pytest.mark.parametrize("session", ["XNYS", {"calendar": "nyse"}, LISTED], ids=str)
def test_a_half_days_bar_is_known_at_its_close(cli, session):
    ends = bar_ends(cli, bars_text(DAYS), session=session)
    assert clock(ends) == ["02 16:00", "03 13:00", "05 16:00", "08 16:00"]


def test_days_may_be_listed_in_files(cli):
    cli.write("holidays.csv", "\ufeffName;Date\r\n# From 2024\r\nIndependence Day;20240704\r\n")
    cli.write("half.csv", "open,date,close\n10:00,2024-07-03,1:00 PM\n")
    session = LISTED | {"holidays": "holidays.csv", "half_days": "half.csv"}
    rows, summary = load(cli, bars_text([*DAYS, "2024-07-04"]), session=session)
    assert clock(column(rows, "timestamp"))[:2] == ["02 09:30", "03 10:00"]
    assert "closed" in notices(summary)
    assert clock(bar_ends(cli, bars_text(DAYS), session=session))[1] == "03 13:00"


def test_a_half_days_last_bar_is_cut_at_its_close(cli):
    settings = {"session": LISTED, "timezone": NEW_YORK}
    ends = clock(bar_ends(cli, bars_text(intraday()), **settings))
    assert ends[6:12] == ["02 16:00", "03 10:30", "03 11:30", "03 12:30", "03 13:00", "05 10:30"]
    assert not load(cli, bars_text(intraday()), **settings)[1]["notices"]


def test_a_week_ends_with_its_last_session(cli):
    mondays = ["2024-03-18", "2024-03-25", "2024-04-01"]  # The 29th is Good Friday.
    assert clock(bar_ends(cli, bars_text(mondays), session="XNYS")) == [
        "22 16:00",
        "28 16:00",
        "05 16:00",
    ]


def test_a_bar_on_a_holiday_is_known_late_and_told(cli):
    content = bars_text(sorted([*DAYS, "2024-07-04"]))
    assert clock(bar_ends(cli, content, session=LISTED))[2:4] == ["05 00:00", "05 16:00"]
    told = notices(load(cli, content, session=LISTED)[1])
    assert "1 row fell on a day when the session is closed" in told and "line 4" in told


def test_bars_after_an_early_close_are_not_cut_and_are_told(cli):
    content = bars_text([time for time in intraday(half_day="15:30") if f"{time:%d %H}" != "03 13"])
    settings = {"session": LISTED, "timezone": NEW_YORK}
    assert clock(bar_ends(cli, content, **settings))[10:13] == ["03 13:30", "03 15:30", "03 16:30"]
    assert "2 rows came after an early close" in notices(load(cli, content, **settings)[1])


def test_dates_that_a_calendar_does_not_know_are_read_late_and_told(cli):
    content = bars_text(
        ["1996-12-26", "1996-12-27", "1997-01-06", "1997-01-07"]
    )  # It starts in 1997.
    ends = clock(bar_ends(cli, content, session="XTKS"), "Asia/Tokyo")
    assert ends == ["27 00:00", "28 00:00", "06 15:00", "07 15:00"]
    assert "2 rows lay outside" in notices(load(cli, content, session="XTKS")[1])


def test_local_stamps_that_are_read_as_utc_are_questioned(cli):
    content = bars_text(intraday(DAYS[2:]))
    assert f"set `timezone` to {NEW_YORK}" in notices(load(cli, content, session="XNYS")[1])


@pytest.mark.parametrize("session", [TOKYO, "XTKS"], ids=str)
def test_lunch_cuts_a_bar_and_restarts_the_bins(cli, session):
    hours = ["09:00", "10:00", "11:00", "12:30", "13:30", "14:30"]
    content = bars_text(f"{day} {hour}" for day in DAYS for hour in hours)
    settings = {"session": session, "timezone": "Asia/Tokyo"}
    ends = clock(bar_ends(cli, content, **settings), "Asia/Tokyo", "%H:%M")
    assert ends[:6] == ["10:00", "11:00", "11:30", "13:30", "14:30", "15:00"]
    joined = decisions(cli, {"bars": {"type": "bars", "path": "bars.csv"} | settings}, "2h")
    assert clock(joined, "Asia/Tokyo", "%H:%M")[:4] == ["11:00", "11:30", "14:30", "15:00"]


def test_an_overnight_session_opens_the_evening_before(cli):
    content = bars_text(["2024-11-27", "2024-11-28", "2024-11-29", "2024-12-02"])  # Thanksgiving.
    rows, _ = load(cli, content, session="CMES")
    starts = clock(column(rows, "timestamp"), "America/Chicago")
    assert starts == ["26 17:00", "27 17:00", "28 17:00", "01 17:00"]
    ends = clock(bar_ends(cli, content, session="CMES"), "America/Chicago")
    assert ends == ["27 16:00", "28 12:00", "29 12:00", "02 16:00"]


@pytest.mark.parametrize(
    ("execute_on", "ends"),
    [
        ("4h", ["02 13:30", "02 16:00", "03 13:00", "05 13:30"]),
        ("1d", ["02 16:00", "03 13:00", "05 16:00", "08 16:00"]),
        ("7d", ["05 16:00", "12 16:00"]),
    ],
)
def test_bins_end_at_each_days_own_bell(cli, execute_on, ends):
    assert clock(decisions(cli, data(cli, intraday()), execute_on))[:4] == ends


def test_a_replay_keeps_the_hours_of_its_bars(cli):
    replay = {"type": "replay", "table": "past", "history": 7}
    tables = {"past": data(cli, intraday())["bars"], "bars": replay}
    assert clock(decisions(cli, tables, "1d")) == ["02 16:00", "03 13:00", "05 16:00", "08 16:00"]


def test_the_front_month_keeps_the_bells_of_its_contracts(cli):
    stamps = intraday(DAYS, "30min", "08:00", "17:30", half_day="17:30")
    front = {"type": "front_month", "table": "past", "expiries": {"H": "2025-03-21"}}
    tables = {"past": data(cli, stamps)["bars"], "bars": front}
    header, *rows = (cli.folder / "bars.csv").read_text().splitlines()
    cli.write("bars.csv", "\n".join([f"{header},symbol", *(f"{row},H" for row in rows)]))
    future = {"type": "future", "initial_margin": 10, "maintenance_margin": 5}
    action = order_action("market_on_close")
    manifest = simulated(action, instrument=future, cash=1e6) | {"data": tables}
    fills = record(cli, manifest, [order("buy", 1)] * (len(rows) - 1)).of("fill", "time")
    assert {*clock(time for (time,) in fills)} == {"02 16:00", "03 13:00", "05 16:00", "08 16:00"}


@pytest.mark.parametrize("execute_on", ["30m", "4h", "12h", "1d", "7d"])
def test_market_on_close_gets_the_price_at_a_bell_and_no_other(cli, execute_on):
    days = ["2024-06-28", *DAYS, "2024-07-12"]
    stamps = intraday(days, "30min", "08:00", "17:30", half_day="17:30")
    env = {"type": "trading", "execute_on": execute_on, "bins": "session"}
    manifest = simulated(order_action("market_on_close"), data=data(cli, stamps)) | {"env": env}
    steps = len(decisions(cli, manifest["data"], execute_on)) - 1
    fills = record(cli, manifest, [order("buy", 0.001)] * steps).of("fill", "time", "price")
    bells = {
        f"{stamp + pd.Timedelta('30min'):%d %H:%M}": bar(row)[3]
        for row, stamp in enumerate(stamps)
        if f"{stamp:%H:%M}" == ("12:30" if stamp.day == 3 else "15:30")
    }
    found = dict(zip(clock(time for time, _ in fills), (price for _, price in fills), strict=True))
    assert found.items() <= bells.items()
    assert found.keys() >= {"05 16:00"} | (set() if execute_on == "7d" else {"03 13:00"})


@pytest.mark.parametrize(
    "line",
    [
        "2024-07-03 1:00 PM",
        "2024-07-03 9:30 AM 1:00 p.m. Eve",
        "July 3, 2024 13:00",
        "Eve;20240703;1 PM",
    ],
)
def test_a_half_day_ends_in_the_afternoon(cli, line):
    ends = bar_ends(cli, bars_text(DAYS), session=NO_OPEN | {"half_days": [line]})
    assert clock(ends)[:2] == ["02 16:00", "03 13:00"]


@pytest.mark.parametrize(
    ("session", "words"),
    [
        ("XNSY", "unknown calendar 'XNSY'"),
        ("XNSE", "unknown calendar 'XNSE' (India's NSE keeps the hours of 'XBOM'); allowed"),
        ("XTOR", "XTSE (America/Toronto)"),
        ({"calendar": "XNYS", "close": "15:00"}, "session.close: the calendar states this"),
        ({"holidays": []}, "session.close: missing"),
        (LISTED | {"holidays": ["04/07/2024"]}, "'04/07/2024' has no sure date"),
        (LISTED | {"holidays": ["2024-07-03 13:00"]}, "list that in `half_days`"),
        (LISTED | {"holidays": "absent.csv"}, "session.holidays: cannot read"),
        (LISTED | {"holidays": "headings.csv"}, "headings.csv is empty"),
        (LISTED | {"half_days": ["2024-07-03"]}, "needs a close"),
        (LISTED | {"half_days": ["2024-07-03 1:00"]}, "needs a close that is after the open"),
        (NO_OPEN | {"half_days": ["2024-07-03 1:00"]}, "needs a close that is after the open"),
        (LISTED | {"half_days": ["2024-07-03T17:00Z"]}, "has a zone"),
        (LISTED | {"half_days": ["2024-07-03 12:00 CT Eve"]}, "has a zone"),
        (LISTED | {"half_days": ["2024-07-03,12:00 CT"]}, "has a zone"),
        (LISTED | {"half_days": ["2024-07-03 13:00, 2024-07-05 13:00"]}, "several dates"),
        (LISTED | {"holidays": ["2024-07-04,2024-09-02"]}, "several dates"),
        (LISTED | {"break": ["12:00", "17:00"]}, "session.break"),
    ],
)
def test_a_bad_session_is_refused(cli, session, words):
    cli.write("headings.csv", "date,name\n")
    assert words in refusal(cli, bars_text(DAYS), session=session)


def test_a_missing_package_is_named(cli):
    lacking = cli.with_module("exchange_calendars", "raise ImportError('absent')")
    words = ["data", cli.write("in.csv", bars_text(DAYS)), "--set", "session=XNYS"]
    done = cli(*words, env=lacking, expect=2)
    assert "pip install envrack[calendars]" in done.stderr
