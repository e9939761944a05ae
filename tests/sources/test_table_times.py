"""Which time stamps a table's row, how it is written, and when the row is known."""

import pandas as pd
import pytest
from support.cli import trading
from support.data import column, iso, load, notices, refusal, times
from support.market import observe


def table(cli, content, **settings):
    return load(cli, content, type="table", **settings)


def shown(cli, stamps, **settings):
    """By the time of each step, the number of the newest row that an agent sees."""
    cli.write_bars([100] * 24 * 70)
    cli.write("mine.csv", "time,row\n" + "".join(f"{at},{i}\n" for i, at in enumerate(stamps)))
    manifest = trading(features={"w": {"type": "window", "table": "mine", "length": 1}})
    manifest["data"]["mine"] = {"type": "table", "path": "mine.csv"} | settings
    steps, values = observe(cli, manifest)
    return dict(zip(map(iso, steps), values["w"][:, 0], strict=True))


@pytest.mark.parametrize(
    ("stamps", "settings", "second_is_known"),
    [
        (times(3, "2024-01-01", hours=1), {"period": "1h"}, "2024-01-01T02:00:00Z"),
        (times(3, "2024-01-01", hours=1), {"period": "5h"}, "2024-01-01T06:00:00Z"),
        (["2024-01-02", "2024-01-03"], {"period": "1d"}, "2024-01-04T00:00:00Z"),
        (["2023-12", "2024-01"], {"period": "1mo"}, "2024-02-01T00:00:00Z"),
        (["2023-12-05", "2024-01-05"], {"period": "1mo"}, "2024-02-05T00:00:00Z"),
        (["2023-12", "2024-01"], {"period": "1mo", "timezone": "-05:00"}, "2024-02-01T05:00:00Z"),
    ],
)
def test_a_row_with_a_period_is_known_at_its_end(cli, stamps, settings, second_is_known):
    seen = shown(cli, stamps, **settings)
    assert min(time for time, row in seen.items() if row == 1) == second_is_known


def test_a_period_shorter_than_a_day_leaves_dates_in_need_of_a_delay(cli):
    text = "date,value\n2024-01-02,1\n2024-01-03,2\n"
    assert table(cli, text, period="1h")[1]["dates_only"]
    assert "period" in refusal(cli, text, type="table", period="0s")


@pytest.mark.parametrize(
    ("names", "filed"),
    [
        ("period_end,filed", "2020-05-15"),
        ("datadate,rdq", "20200515"),
        ("date,filing_date", "2020-05-15"),
        ("date,acceptedDate", "2020-05-15 16:30:00"),
    ],
)
def test_a_row_is_not_stamped_before_it_was_published(cli, names, filed):
    text = f"symbol,{names},roe\nA,2020-03-31,{filed},0.1\n"
    assert "columns.timestamp" in refusal(cli, text, type="table")
    for name, day in zip(names.split(","), ["2020-03-31", "2020-05-15"], strict=True):
        rows = table(cli, text, columns={"timestamp": name})[0]
        assert rows[0]["timestamp"].startswith(day)


def test_daily_rows_beside_a_scheduled_date_get_only_a_notice(cli):
    text = "date,estimate,earnings_announcement_date\n2020-01-14,1,2020-02-01\n"
    assert "is later than the stamp" in notices(table(cli, text)[1])


@pytest.mark.parametrize(
    ("name", "zone", "hour"), [("PST", "Asia/Manila", "04"), ("EST", "Australia/Sydney", "02")]
)
def test_a_place_keeps_its_own_meaning_of_an_abbreviation(cli, name, zone, hour):
    rows = table(cli, f"time,value\n2020-07-01 12:00:00 {name},1\n", timezone=zone)[0]
    assert rows[0]["timestamp"] == f"2020-07-01T{hour}:00:00Z"


def test_other_later_dates_get_a_notice_only_beside_the_ends_of_periods(cli):
    text = "date,bekannt,roe\n2020-03-31,2020-05-15,1\n2020-06-30,2020-08-14,2\n"
    assert "'bekannt' is later than the stamp" in notices(table(cli, text)[1])
    assert not table(cli, text.replace("bekannt", "expiry"))[1]["notices"]
    text = "date,announced,paid,cash\n2020-03-12,2020-02-01,2020-04-02,1\n"
    assert not table(cli, text)[1]["notices"]


def test_an_amount_is_no_date_of_publication(cli):
    text = "date,available\n2020-03-12,20240115\n2020-03-13,20247777\n"
    assert column(table(cli, text)[0], "available") == [20240115, 20247777]


@pytest.mark.parametrize(
    ("date_format", "cell", "expected"),
    [
        ("%Y%m", "196307", "1963-07-01T00:00:00Z"),
        ("%Y", "1999", "1999-01-01T00:00:00Z"),
        ("%YM%m", "2019M02", "2019-02-01T00:00:00Z"),
        ("%Y-%j", "2024-366", "2024-12-31T00:00:00Z"),
        ("%d%b%y:%I%p", "05JAN69:12AM", "1969-01-05T00:00:00Z"),
        ("%Y/%d/%m %T.%f%z", "2024/02/01 13:04:05.25+02:00", "2024-01-02T11:04:05.250Z"),
    ],
)
def test_a_date_format(cli, date_format, cell, expected):
    for header in ("", "when,value\n"):
        rows = table(cli, f"{header}{cell},1.5\n{cell},2.5\n", date_format=date_format)[0]
        assert column(rows, "timestamp") == [expected] * 2


@pytest.mark.parametrize(
    ("date_format", "why"),
    [
        ("%Y%k", "unknown directive"),
        ("%Y%", "unknown directive"),
        ("%m%d", "no year"),
        ("%Y%M", "a month is %m"),
        ("%F %I", "%p"),
        ("%Y-%m", "does not fit the cells of column 'date'"),
    ],
)
def test_a_bad_date_format(cli, date_format, why):
    message = refusal(cli, "date,value\n202401,1\n", type="table", date_format=date_format)
    assert "date_format" in message and why in message


def test_a_cell_that_does_not_fit_the_format(cli):
    text = "date,value\n202311,1\n202312,2\n202313,3\n"
    assert "line 4: '202313' is not a time" in refusal(cli, text, type="table", date_format="%Y%m")


@pytest.mark.parametrize("form", ["2019-Q{}", "2019Q{}", "Q{} 2019"])
def test_quarters_stamp_rows_that_have_no_other_time(cli, form):
    text = "TIME,a,b,c\n" + "".join(
        f"{form.format(n)},{'1,2,3' if n > 1 else ',,3'}\n" for n in (1, 2, 3, 4)
    )
    rows, summary = table(cli, text)
    assert [row["timestamp"][:7] for row in rows] == ["2019-01", "2019-04", "2019-07", "2019-10"]
    assert "set `period`" in notices(summary)
    (only,) = table(cli, text, period="3mo")[1]["notices"]
    assert only.startswith("column 'a' has its first missing value")
    rows = table(cli, f"time,seen\n{form.format(1)},2019-05-15\n")[0]
    assert rows == [{"timestamp": "2019-05-15T00:00:00Z", "time": form.format(1)}]


def rows_every(step, name="date"):
    return pd.Series(1.5, pd.date_range("2020", periods=9, freq=step, name=name), name="x").to_csv()


@pytest.mark.parametrize(
    ("step", "short", "whole"), [("MS", "20d", "1mo"), ("QS", "61d", "3mo"), ("W-MON", "1d", "5d")]
)
def test_a_period_that_is_far_shorter_than_the_step_gets_a_notice(cli, step, short, whole):
    told = [notices(load(cli, rows_every(step), type="table", period=p)[1]) for p in (short, whole)]
    assert "most rows lie much further apart" in told[0]
    assert not told[1]


@pytest.mark.parametrize("name", ["period_end", "fiscalDateEnding", "datadate"])
def test_the_ends_of_reporting_periods_get_a_notice_until_they_are_chosen(cli, name):
    rows = rows_every("QE", name)
    assert "weeks after its period ends" in notices(load(cli, rows, type="table")[1])
    assert not notices(load(cli, rows, type="table", columns={"timestamp": name})[1])
    assert not notices(load(cli, rows_every("QE"), type="table")[1])
    assert not notices(load(cli, rows_every("D", name), type="table")[1])
