"""When bars start, and when an agent first sees them."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from support.data import (
    HEADER,
    bar_ends,
    bars_at,
    bars_text,
    column,
    iso,
    load,
    notices,
    refusal,
    times,
)

NEW_YORK = "America/New_York"
BELLS = {"open": "09:30", "close": "16:00", "timezone": NEW_YORK}


def local(time, zone=NEW_YORK):
    return time.replace(tzinfo=UTC).astimezone(ZoneInfo(zone))


def utc(*texts):
    return [iso(datetime.fromisoformat(text)) for text in texts]


def starts(cli, text, **settings):
    return column(load(cli, text, **settings)[0], "timestamp")


@pytest.mark.parametrize("zone", [NEW_YORK, "Australia/Lord_Howe"])
@pytest.mark.parametrize("year", [2021, 2060])
def test_a_year_of_wall_clock_times_gives_back_its_instants(cli, zone, year):
    instants = times(35040, f"{year}-01-01", minutes=15)
    instants = [time for time in instants if time.month in (3, 4, 10, 11)]
    text = bars_text(f"{local(time, zone):%Y-%m-%d %H:%M}" for time in instants)
    assert starts(cli, text, timezone=zone) == [iso(time) for time in instants]


@pytest.mark.parametrize("order", [1, -1])
def test_the_repeated_hour_is_settled_for_each_symbol(cli, order):
    hours = times(6, "2021-11-07 03:00", hours=1)
    rows = [
        f"{name},{local(time):%Y-%m-%d %H:%M},2,3,1,2,{time.hour}"
        for time in hours
        for name in "AB"
    ]
    read = load(cli, "\n".join(["symbol," + HEADER, *rows[::order]]), timezone=NEW_YORK)[0]
    assert [(row["timestamp"], row["volume"]) for row in read] == [
        (iso(time), time.hour) for time in hours for _ in "AB"
    ]


def test_a_skipped_or_unsettled_time_is_refused(cli):
    text = bars_text(times(3, "2021-03-14 01:00", hours=1))
    assert "line 3: 2021-03-14T02:00:00 never happened" in refusal(cli, text, timezone=NEW_YORK)
    text = bars_text(times(3, "2021-11-07 00:00", hours=1))
    assert "repeated_hour" in refusal(cli, text, timezone=NEW_YORK)
    for which, hour in [("first", 5), ("second", 6)]:
        found = starts(cli, text, timezone=NEW_YORK, repeated_hour=which)
        assert found[1] == f"2021-11-07T0{hour}:00:00Z"
    assert "did you mean 'America/New_York'" in refusal(cli, text, timezone="America/NewYork")


@pytest.mark.parametrize("zone", ["EDT", "US/Eastern", "GMT-0400", "-04"])
def test_a_zone_in_the_stamp(cli, zone):
    text = bars_text(f"{time} {zone}" for time in times(2, "2024-07-01 10:00", hours=1))
    assert load(cli, text)[0] == bars_at(times(2, "2024-07-01 14:00", hours=1))


def test_a_zone_with_several_meanings_needs_a_setting(cli):
    text = bars_text(f"{time} IST" for time in times(2, "2024-07-01 10:00", hours=1))
    assert "`timezone`" in refusal(cli, text)
    assert starts(cli, text, timezone="Asia/Kolkata")[0] == "2024-07-01T04:30:00Z"


def test_daily_bars_end_at_local_midnight_across_a_clock_change(cli):
    days = times(3, "2021-11-06", days=1)
    expected = utc("2021-11-07 04:00", "2021-11-08 05:00", "2021-11-09 05:00")
    assert bar_ends(cli, bars_text(day.date() for day in days), timezone=NEW_YORK) == expected
    assert (
        bar_ends(cli, bars_text(day.replace(tzinfo=ZoneInfo(NEW_YORK)) for day in days)) == expected
    )


def test_a_daily_bar_ends_at_the_closing_bell(cli):
    text = bars_text(["2024-03-07", "2024-03-08", "2024-03-11"])
    closes = utc("2024-03-07 21:00", "2024-03-08 21:00", "2024-03-11 20:00")
    assert bar_ends(cli, text, session=BELLS) == closes
    assert bar_ends(cli, text, session={"close": "16:00"}, timezone=NEW_YORK) == closes
    assert starts(cli, text, session=BELLS) == utc(
        "2024-03-07 14:30", "2024-03-08 14:30", "2024-03-11 13:30"
    )
    assert "session.timezone" in refusal(cli, text, session={"close": "16:00"})
    at_close = bars_text(closes)
    assert bar_ends(cli, at_close, session=BELLS, stamps="end") == closes
    assert starts(cli, at_close, session=BELLS, stamps="end") == starts(cli, text, session=BELLS)


def test_an_overnight_session_starts_the_day_before(cli):
    text = bars_text(["2024-01-10", "2024-01-11"])
    session = {"open": "18:00", "close": "17:00", "timezone": NEW_YORK}
    assert starts(cli, text, session=session) == utc("2024-01-09 23:00", "2024-01-10 23:00")
    assert bar_ends(cli, text, session=session) == utc("2024-01-10 22:00", "2024-01-11 22:00")


def test_the_bell_cuts_the_last_hour_short_unless_trading_goes_on(cli):
    hours = times(3, "2024-01-10 18:30", hours=1)
    later = [datetime(2024, 1, 11, 14, 30)]
    assert bar_ends(cli, bars_text(hours + later), session=BELLS)[2] == "2024-01-10T21:00:00Z"
    extended = bars_text(times(4, "2024-01-10 18:30", hours=1))
    assert bar_ends(cli, extended, session=BELLS)[2] == "2024-01-10T21:30:00Z"


def test_stamps_that_are_ends(cli):
    hours = times(4, hours=1)
    assert load(cli, bars_text(hours[1:]), stamps="end")[0] == bars_at(hours[:3])
    assert bar_ends(cli, bars_text(hours[1:]), stamps="end") == [iso(time) for time in hours[1:]]
    text = bars_text(
        (f"{time:%Y-%m-%d %H}:59:59.999" for time in hours),
        HEADER.replace("timestamp", "close_time"),
    )
    rows, summary = load(cli, text)
    assert rows == bars_at(hours) and "`stamps`" in notices(summary)


@pytest.mark.parametrize(
    "stamps",
    [
        ["2024-01-01", "2024-02-01", "2024-03-01"],
        ["2024-01-02", "2024-02-01", "2024-03-04"],
        ["2024-01", "2024-02", "2024-03"],
        ["Jan 2024", "Feb 2024", "Mar 2024"],
    ],
)
def test_a_monthly_bar_ends_with_its_month(cli, stamps):
    assert bar_ends(cli, bars_text(stamps)) == utc("2024-02-01", "2024-03-01", "2024-04-01")
    assert load(cli, bars_text(stamps))[1]["period"] == "30d"


def test_months_in_a_zone_and_stamped_at_their_ends(cli):
    text = bars_text(f"2024-0{month}-01T00:00:00+09:00" for month in [2, 3, 4])
    assert bar_ends(cli, text) == utc("2024-02-29 15:00", "2024-03-31 15:00", "2024-04-30 15:00")
    text = bars_text(["2024-01-31", "2024-02-29", "2024-03-28"])
    assert "`stamps`" in notices(load(cli, text)[1])
    assert starts(cli, text, stamps="end") == utc("2024-01-01", "2024-02-01", "2024-03-01")
    assert bar_ends(cli, text, stamps="end") == utc("2024-02-01", "2024-03-01", "2024-03-29")


@pytest.mark.parametrize(
    ("minutes", "period"),
    [
        ([0, 2, 5, 7, 12, 15], "1m"),
        ([0, 60, 180, 300], "1h"),
        ([30, 60, 120, 180, 240, 300, 360, 1470, 1500, 1560, 1620, 1680, 1740, 1800], "1h"),
        ([0, 240, 1440, 1680, 2880], "4h"),
        ([1440 * day for day in [0, 7, 15, 21, 28, 35]], "7d"),
        ([1440 * day for day in [0, 1, 2, 5, 6]], "1d"),
        ([1440 * day for day in [0, 91, 182, 274]], "90d"),
    ],
)
def test_the_period_is_inferred(cli, minutes, period):
    text = bars_text(times(2, minutes=minute)[1] for minute in minutes)
    assert load(cli, text)[1]["period"] == period


def test_uneven_bars_last_until_the_next(cli):
    stamps = [times(2, seconds=second)[1] for second in [0, 71, 200, 1003, 1100]]
    assert bar_ends(cli, bars_text(stamps))[:4] == [iso(time) for time in stamps[1:]]
    assert "not evenly spaced" in notices(load(cli, bars_text(stamps))[1])


def test_bars_of_several_days_are_not_taken_for_daily_ones(cli):
    stamps = [times(2, days=day)[1] for day in [0, 5, 8, 13, 16, 20]]
    assert bar_ends(cli, bars_text(stamps))[:5] == [iso(time) for time in stamps[1:]]
    fifths = ["2024-01-05", "2024-02-05", "2024-03-05"]
    assert bar_ends(cli, bars_text(fifths))[:2] == utc(*fifths[1:])


def test_a_period_that_is_unknown_changes_or_cannot_be(cli):
    assert "`period`" in refusal(cli, bars_text(["2024-01-10 10:00"]))
    mixed = bars_text(times(30, "2024-01-01", hours=1) + times(100, "2024-01-03", minutes=1))
    assert "line 2: from here the bars are at least 1h apart" in refusal(cli, mixed)
    assert load(cli, mixed, period="1m")[1]["rows"] == 130
    assert "execute_on" in refusal(cli, bars_text(times(30, hours=1)), period="1d")


def test_symbols_whose_bars_overlap_are_refused(cli):
    cli.write("in/A.csv", bars_text(times(3, days=1)))
    cli.write("in/B.csv", bars_text(times(3, "2024-01-10 05:00", days=1)))
    assert "inside the bar of 'A'" in refusal(cli, None, "in")


def each_day(clocks, days=(15, 16, 17, 18, 19, 22)):
    return [f"2024-01-{day} {clock}" for day in days for clock in clocks.split()]


@pytest.mark.parametrize(
    ("clocks", "period"),
    [
        ("09:30 10:00 12:00 14:00", "2h"),
        ("09:15 10:00 12:00 14:00", "2h"),
        ("09:30 12:00 15:00", "3h"),
        ("00:00 04:00 08:00 12:00 16:00 18:00 20:00", "4h"),
        ("09:30 10:30 13:00 14:00", "1h"),
    ],
)
def test_a_short_bar_of_each_day_does_not_set_the_period(cli, clocks, period):
    stamps = each_day(clocks)
    for kept in (stamps, stamps[:5] + stamps[6:]):
        assert load(cli, bars_text(kept))[1]["period"] == period


def test_a_short_first_or_last_bar_keeps_its_own_length(cli):
    ends = each_day("10:00 12:00 14:00 16:00")
    assert bar_ends(cli, bars_text(each_day("09:30 10:00 12:00 14:00"))) == utc(*ends)
    text = bars_text(each_day("11:15 13:30 15:45 16:00"))
    assert starts(cli, text, stamps="end") == utc(*each_day("09:00 11:15 13:30 15:45"))


def test_two_bars_a_day_need_a_session_to_tell_their_length(cli):
    text = bars_text(each_day("09:30 12:00"))
    assert "two bars a day" in notices(load(cli, text)[1])
    session = BELLS | {"timezone": "UTC"}
    assert bar_ends(cli, text, session=session) == utc(*each_day("12:00 16:00"))
    text = bars_text(each_day("13:30 16:00"))
    assert starts(cli, text, session=session, stamps="end") == utc(*each_day("09:30 13:30"))


@pytest.mark.parametrize(
    ("stamps", "stray", "end"),
    [
        ([day.date() for day in times(8, "2025-08-04", days=7)], "2025-09-26", "2025-09-29"),
        ([f"2025-0{month}-01" for month in range(1, 7)], "2025-06-18", "2025-07-01"),
        (times(20, "2025-09-01", days=1), "2025-09-20 15:47:00", "2025-09-21"),
    ],
)
def test_a_stray_last_row_does_not_cut_the_bar_before(cli, stamps, stray, end):
    text = bars_text([*stamps, stray])
    assert bar_ends(cli, text)[len(stamps) - 1 :] == utc(end)
    assert "dropped 1 row at the end" in notices(load(cli, text)[1])


def test_a_half_day_at_the_end_is_no_stray_row(cli):
    bells = [f"2019-11-{day} 16:00" for day in (25, 26, 27, 28)]
    assert len(load(cli, bars_text([*bells, "2019-11-29 13:00"]), period="1d")[0]) == 5


def test_a_week_after_a_holiday_is_no_stray_row(cli):
    weeks = ["2023-12-04", "2023-12-11", "2023-12-18", "2023-12-26", "2024-01-02", "2024-01-08"]
    rows, summary = load(cli, bars_text(weeks))
    assert len(rows) == 6 and not summary["notices"]


@pytest.mark.parametrize("first", ["2024-01-05", "2024-01-07", "2024-01-05 21:00"])
def test_weeks_stamped_at_their_ends_get_a_notice(cli, first):
    text = bars_text(times(8, first, days=7))
    assert "set `stamps` to end" in notices(load(cli, text)[1])
    assert not load(cli, text, stamps="start")[1]["notices"]


def test_weeks_that_open_on_sunday_evening_get_none(cli):
    assert not load(cli, bars_text(times(8, "2024-01-07 22:00", days=7)))[1]["notices"]


@pytest.mark.parametrize(
    ("day", "zone", "agrees"),
    [
        ("2024-01-02", "Europe/London", False),
        ("2024-01-02", "America/Chicago", False),
        ("2024-01-02", NEW_YORK, True),
        ("2024-07-02", NEW_YORK, False),
    ],
)
def test_an_abbreviation_beats_the_setting(cli, day, zone, agrees):
    text = bars_text(f"{time} EST" for time in times(2, f"{day} 09:30", hours=1))
    rows, summary = load(cli, text, timezone=zone)
    assert rows == bars_at(times(2, f"{day} 14:30", hours=1))
    assert ("'EST' is read as written" in notices(summary)) != agrees


def test_an_abbreviation_may_be_mere_text_in_a_format(cli):
    text = bars_text(f"{time} EST" for time in times(2, "2024-07-02 09:30", hours=1))
    assert starts(cli, text, timezone=NEW_YORK, date_format="%F %T EST")[0][11:16] == "13:30"
