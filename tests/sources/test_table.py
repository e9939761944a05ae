import pytest
from support.data import column, iso, load, notices, refusal, times


def table(cli, content, name="in.csv", **settings):
    return load(cli, content, name, type="table", **settings)


def kinds(summary):
    return {entry["name"]: entry["holds"] for entry in summary["columns"]}


def test_columns_keep_their_names_and_kinds(cli):
    rows, summary = table(
        cli,
        "Expiration,Quote Date,Ticker,bids[0].price,Side,Change\n"
        "01/17/2025,01/03/2025,7203,1.5,call,(2.5%)\n"
        ",01/02/2025,7203,,put,1%\n",
    )
    assert kinds(summary) == {
        "Expiration": "time",
        "Ticker": "text",
        "bids[0].price": "number",
        "Side": "text",
        "Change": "number",
    }
    assert [list(row.values()) for row in rows] == [
        ["2025-01-02T00:00:00Z", "", 7203, "", "put", 0.01],
        ["2025-01-03T00:00:00Z", "2025-01-17T00:00:00Z", 7203, 1.5, "call", -0.025],
    ]
    assert [entry["name"] for entry in summary["columns"] if entry["has_gaps"]] == ["bids[0].price"]


def test_rows_are_sorted_and_ties_keep_their_order(cli):
    text = "timestamp,id\n1723161257002001,1\n1723161257002000,2\n1723161257002001,3\n"
    rows = table(cli, text)[0]
    assert column(rows, "id") == [2, 1, 3]
    assert rows[1]["timestamp"] == "2024-08-08T23:54:17.002001Z"


@pytest.mark.parametrize(
    ("stamps", "settings", "expected"),
    [
        (["2024-01-10", "2024-01-11"], {}, True),
        (["2024-01-10", "2024-01-11"], {"timezone": "Asia/Tokyo"}, True),
        (["2024-01-10T00:00:00Z", "2024-01-11T00:00:00Z"], {}, True),
        (["2024-01-10T00:00:00-05:00", "2024-07-11T00:00:00-04:00"], {}, True),
        (["1704844800", "1704931200"], {}, True),
        (["1704862800", "1704949200"], {"timezone": "America/New_York"}, True),
        (["2024-01-10T00:00:00Z", "2024-01-10T08:00:00Z"], {}, False),
        (["2024-01-10", "2024-01-11"], {"dates_only": False}, False),
    ],
)
def test_dates_in_disguise(cli, stamps, settings, expected):
    text = "time,value\n" + "".join(f"{stamp},1\n" for stamp in stamps)
    assert table(cli, text, **settings)[1]["dates_only"] is expected


def test_one_time_of_day_throughout_gets_a_notice(cli):
    text = "time,value\n" + "".join(
        f"{iso(day)},1\n" for day in times(9, "2024-01-01 05:00", days=1)
    )
    assert "`dates_only`" in notices(table(cli, text)[1])


def test_two_times_that_could_be_the_stamp(cli):
    text = "report_date,release_date,value\n2024-01-31,2024-02-14,1\n"
    assert "columns.timestamp" in refusal(cli, text, type="table")
    rows = table(cli, text, columns={"timestamp": "release_date"})[0]
    assert column(rows, "timestamp") == ["2024-02-14T00:00:00Z"]


def test_seconds_after_midnight_need_their_date(cli):
    text = "34200.017459617,1,100\n34200.189607670,3,18\n"
    settings = {"names": ["time", "event", "size"], "timezone": "America/New_York"}
    assert "`date`" in refusal(cli, text, type="table", **settings)
    assert "`date`" in refusal(cli, text, type="table")
    rows = table(cli, text, date="2012-06-21", **settings)[0]
    assert rows[0] == {"timestamp": "2012-06-21T13:30:00.017459617Z", "event": 1, "size": 100}


def test_a_column_may_show_its_kind_late(cli):
    lines = [f"{time},,," for time in times(700, hours=1)]
    lines[300] += "word"
    lines[-1] = lines[-1][:-2] + "2024-03-01,1.5,"
    rows, summary = table(cli, "\n".join(["time,due,score,note", *lines]))
    assert kinds(summary) == {"due": "time", "score": "number", "note": "text"}
    assert (rows[300]["note"], rows[-1]["score"]) == ("word", 1.5)


def test_a_table_of_text_alone(cli):
    text = 'News\ndate,headline\n2024-01-10 09:00,"Up, up"\n2024-01-10 10:00,Down 5%\n'
    assert column(table(cli, text)[0], "headline") == ["Up, up", "Down 5%"]


def test_a_folder_gives_a_symbol_column(cli):
    cli.write("in/B.csv", "date,score\n2024-01-10,1\n")
    cli.write("in/A.csv", "date,note,score\n2024-01-11,hi,2\n")
    rows = table(cli, None, "in")[0]
    assert [(row["symbol"], row["score"], row["note"]) for row in rows] == [
        ("B", 1, ""),
        ("A", 2, "hi"),
    ]


def test_text_stays_inert_in_a_spreadsheet(cli):
    rows = table(cli, "date,=cmd()\n2024-01-10,@SUM(A1)\n")[0]
    assert rows == [{"timestamp": "2024-01-10T00:00:00Z", "'=cmd()": "'@SUM(A1)"}]


def test_the_first_missing_value_of_each_column_is_given_by_its_line(cli):
    text = "date,a,b,c\n2024-01-12,1,2,3\n2024-01-11,,2,3\n2024-01-10,,n/a,3\n"
    said = notices(table(cli, text)[1]).replace(f"{cli.folder}/", "")
    assert "column 'a' has its first missing value at in.csv, line 3" in said
    assert "column 'b' has its first missing value at in.csv, line 4" in said and "'c'" not in said


@pytest.mark.parametrize(
    ("stamps", "gaps"),
    [
        (["01-01T01:00", "01-01T02:00", "01-01T02:00", "01-01T03:00"], "none"),
        (["01-31", "02-29", "03-31"], "none"),
        (
            ["01-01T01:00", "01-01T02:00", "01-01T04:00"],
            "the longest from 2024-01-01T02:00:00Z to 2024-01-01T04:00:00Z",
        ),
    ],
)
def test_evenly_spaced_rows_have_no_gap(cli, stamps, gaps):
    text = "time,x\n" + "".join(f"2024-{stamp},1\n" for stamp in stamps)
    assert table(cli, text)[1]["facts"]["gaps"] == gaps


def test_a_table_that_is_read_as_bars_is_sent_here(cli):
    assert "--set type=table" in refusal(cli, "date,price\n2024-01-10,1\n2024-01-11,2\n")
