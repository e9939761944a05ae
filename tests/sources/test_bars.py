"""Choosing columns, refusing impossible bars, and many files and symbols."""

import pytest
from support.data import FIELDS, HEADER, bars_at, bars_text, column, load, notices, refusal, times

DAYS = times(6, days=1)
LINES = bars_text(day.date() for day in DAYS).splitlines()


def with_line(number, text):
    return "\n".join([*LINES[: number - 1], text, *LINES[number:]]) + "\n"


@pytest.mark.parametrize("number", [2, 4, 7])
@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ("{},10,9,11,10,1", ["high 9", "below the low 11", "`columns`"]),
        ("{},10,11,9,12,1", ["close 12", "above the high 11"]),
        ("{},8,11,9,10,1", ["open 8", "below the low 9"]),
        ("{},10,11,0,10,1", ["low 0", "at or below zero"]),
        ("{},10,11,9,,1", ["close", "missing"]),
        ("{},10,11,9,10,-1", ["volume -1"]),
        ("{},10,inf,9,10,1", ["'inf'", "'high'"]),
        ("{},ca. 10,11,9,10,1", ["'ca. 10'", "'open'"]),
        ("{},10,11,9", ["cut short", "'close'"]),
        ("{},10,11,9,10,1,500", ["7 cells"]),
        ("2024-02-30,10,11,9,10,1", ["'2024-02-30'", "not a time"]),
        ("2024-0", ["cut short"]),
    ],
)
def test_a_bad_row_is_refused_or_dropped(cli, number, cells, words):
    text = with_line(number, cells.format(DAYS[number - 2].date()))
    message = refusal(cli, text)
    assert all(word in message for word in [f"in.csv, line {number}:", "bad_rows", *words]), message
    if number == 4:
        rows, summary = load(cli, text, bad_rows="drop")
        assert rows == bars_at(DAYS)[:2] + bars_at(DAYS)[3:]
        assert "dropped 1 row" in notices(summary)


def test_a_row_with_no_time_among_the_data_is_refused(cli):
    assert "line 4: there is no time" in refusal(cli, with_line(4, ",10,11,9,10,1"))


def test_a_last_line_that_ends_before_its_time_is_refused(cli):
    text = bars_text((f"ABC,D,{day:%Y%m%d}" for day in DAYS), "ticker,per," + HEADER)
    assert "line 8: the line is cut short" in refusal(cli, text + "ABC,D")


def test_a_file_that_ends_at_a_separator_is_refused(cli):
    text = with_line(8, "2024-01-16,1200,1300,1100,1200,")
    assert "line 8: the line is cut short" in refusal(cli, text.strip())
    assert load(cli, text)[0][-1]["volume"] == 0


def test_a_repeated_stamp(cli):
    text = with_line(8, "2024-01-11,1200,1300,1100,1200,7")
    message = refusal(cli, text)
    assert all(
        word in message for word in ["line 8", "2024-01-11T00:00:00Z", "line 3", "duplicates"]
    )
    assert load(cli, text, duplicates="first")[0] == bars_at(DAYS)
    assert load(cli, text, duplicates="last")[0][1]["volume"] == 7


def test_a_missing_or_doubtful_column(cli):
    text = bars_text(DAYS, "date,open,high,low,fin,volume")
    assert all(word in refusal(cli, text) for word in ["close", "'fin'", "`columns`"])
    assert "did you mean 'fin'" in refusal(cli, text, columns={"close": "fim"})
    assert "columns.close" in refusal(cli, bars_text(DAYS, "date,open,high,low,close,close"))
    both = "date," + ",".join(side + name for side in ["bid_", "ask_"] for name in FIELDS[:4])
    text = both + "\n2024-01-10,2,3,1,2,4,5,3,4\n"
    assert "several sets of prices" in refusal(cli, text)
    assert load(cli, text, columns={name: "ask_" + name for name in FIELDS[:4]})[0][0]["low"] == 3


@pytest.mark.parametrize(
    ("names", "cells", "expected"),
    [
        ("Volume USD,Volume BTC", ["500,5", "700,7"], [5, 7]),
        ("volume,base", ["500,5", "700,7"], [500, 700]),
        ("vol,amount", ["500,5", "700,7"], [5, 7]),
        ("Volume BTC,Volume USD", ["5,500", "700,7"], [5, 7]),
        ("tick_volume,real_volume", ["3,0", "4,0"], [3, 4]),
        ("tick_volume,real_volume", ["3,30", "4,40"], [30, 40]),
        ("Volume MA,Volume", ["1,-", "2,8"], [0, 8]),
        ("volume,count", ["-1,-1", "-1,-1"], [0, 0]),
        ("trades,turnover", ["1,2", "3,4"], [0, 0]),
    ],
)
def test_the_volume_is_the_one_in_units_of_the_asset(cli, names, cells, expected):
    lines = [f"{day},100,101,99,100,{cell}" for day, cell in zip(DAYS, cells, strict=False)]
    text = "\n".join([f"date,open,high,low,close,{names}", *lines])
    assert column(load(cli, text)[0], "volume") == expected


def test_further_columns_are_kept_if_they_are_numbers(cli):
    lines = [
        f"{row},{time},2,3,1,2,5,{row},1,,x,{row}" for row, time in enumerate(times(300, hours=1))
    ]
    lines[280] += "oops"
    lines[290] = lines[290].replace(",1,,x", ",,,x")
    summary = load(cli, "\n".join([f",{HEADER},Plot,plot,blank,note,dirty", *lines]))[1]
    found = {entry["name"]: entry["has_gaps"] for entry in summary["columns"]}
    assert found == dict.fromkeys([*FIELDS, "Plot"], False) | {"plot_2": True}
    assert "line 282: '280oops' is not a number" in notices(summary)


def test_adjusting_is_a_choice(cli):
    text = "Date,Open,High,Low,Adj Close,Close,Volume\n"
    text += "2024-01-10,100,120,80,55,110,7\n2024-01-11,54,56,52,53,53,9"
    rows, summary = load(cli, text)
    assert rows[0]["close"] == 110
    assert "`adjust`" in notices(summary) and "size of a split" in notices(summary)
    assert "Adj Close" not in notices(load(cli, text, adjust=False)[1])
    rows, summary = load(cli, text, adjust=True)
    assert [rows[0][name] for name in FIELDS] == [50, 60, 40, 55, 7]
    assert summary["notices"] == []
    assert "no adjusted close" in refusal(cli, "\n".join(LINES), adjust=True)


def test_the_notice_of_a_jump_advises_nothing_that_would_be_refused(cli):
    text = "Date,Open,High,Low,Adj Close,Close,Volume\n"
    text += "2024-01-10,100,120,80,110,110,7\n2024-01-11,54,56,52,53,53,9"
    real, adjusted = (notices(load(cli, text, adjust=adjust)[1]) for adjust in (False, True))
    assert "unless the exchange's `corporate_actions`" in real and "adjust" not in real
    assert "size of a split" in adjusted and "corporate_actions" not in adjusted


TWO = [
    ("2024-01-10T00:00:00Z", 2, "A"),
    ("2024-01-11T00:00:00Z", 2.5, "A"),
    ("2024-01-11T00:00:00Z", 20, "B"),
]
WIDE = "2024-01-10,2,3,1,2,5,,,,,\n2024-01-11,2,3,1,2.5,5,20,30,10,20,50\n"


def closes(rows):
    return [(row["timestamp"], row["close"], row["symbol"]) for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        f"Name,{HEADER}\nB,2024-01-11,20,30,10,20,50\nA,2024-01-11,2,3,1,2.5,5\nA,2024-01-10,2,3,1,2,5",
        "B,2024-01-11,20,30,10,20,50\nA,2024-01-10,2,3,1,2,5\nA,2024-01-11,2,3,1,2.5,5",
        "Ticker"
        + ",A" * 5
        + ",B" * 5
        + "\nPrice,"
        + ",".join(FIELDS * 2)
        + "\nDate"
        + "," * 10
        + "\n"
        + WIDE,
        "," + ",".join(FIELDS * 2) + "\n" + ",A" * 5 + ",B" * 5 + "\n" + WIDE,
        ",A,,,,,B,,,,\ndate," + ",".join(FIELDS * 2) + "\n" + WIDE,
        "date," + ",".join(f"{name}_{symbol}" for symbol in "AB" for name in FIELDS) + "\n" + WIDE,
        "date,"
        + ",".join(f"\"('{name}', '{symbol}')\"" for symbol in "AB" for name in FIELDS)
        + "\n"
        + WIDE,
    ],
    ids=["long", "long-no-header", "above", "below", "merged", "suffixed", "tuples"],
)
def test_several_symbols_in_one_file(cli, text):
    rows, summary = load(cli, text)
    assert closes(rows) == TWO
    assert column(rows, "volume") == [5, 5, 50]
    assert summary["facts"]["dropped"] == "0 rows"
    rows, summary = load(cli, text, symbols=["B"])
    assert [list(row.values())[1:] for row in rows] == [[20, 30, 10, 20, 50]]
    assert [entry["labels"] for entry in summary["columns"]] == [["B"]] * 5


def test_a_folder_has_a_symbol_a_file(cli):
    cli.write("in/A.csv", "2024-01-10,2,3,1,2,5\n2024-01-11,2,3,1,2.5,5")
    cli.write("in/B.TXT", HEADER + "\n2024-01-11,20,30,10,20,50")
    cli.write("in/notes.md", "Hello")
    rows, summary = load(cli, None, "in")
    assert closes(rows) == TWO
    assert summary["facts"]["not read"] == "'notes.md'"
    cli.write("in/C.csv", HEADER + "\n2024-01-11,20,30,10,-1,50")
    assert "C.csv, line 2" in refusal(cli, None, "in")
    assert closes(load(cli, None, "in", symbols=["B", "A"])[0]) == TWO


def test_pieces_of_one_series_are_joined(cli):
    first, second = "\n".join(LINES[:5]), "\n".join(LINES[4:])
    for folder, names in [("dated", ["X-1d-2024-01", "X-1d-2024-02"]), ("parts", ["a", "b"])]:
        cli.write(f"{folder}/{names[0]}.csv", first)
        cli.write(f"{folder}/{names[1]}.csv", second)
    rows, summary = load(cli, None, "dated")
    assert (rows, summary["columns"][0]["labels"]) == (bars_at(DAYS), ["X-1d"])
    assert "`files`" in notices(load(cli, None, "parts")[1])
    assert load(cli, None, "parts", files="join")[0] == bars_at(DAYS)
    assert load(cli, None, None, path=["parts/b.csv", "parts/a.csv"])[0] == bars_at(DAYS)


def test_numbered_symbols_that_look_like_years_stay_apart(cli):
    for name in ["2002", "2015"]:
        cli.write(f"in/{name}.csv", "\n".join(LINES))
    assert load(cli, None, "in")[1]["columns"][0]["labels"] == ["2002", "2015"]


def test_a_wide_file_with_its_time_last_and_a_shared_column(cli):
    lines = ["Price," + ",".join(FIELDS * 2), "Ticker" + ",A" * 5 + ",B" * 5, *WIDE.split()]
    extras = ["vix", "index", "14", "15"]
    rows = [[extra, *line.split(",")[::-1]] for extra, line in zip(extras, lines, strict=True)]
    read, summary = load(cli, "\n".join(map(",".join, rows)))
    assert closes(read) == TWO
    assert "vix" in column(summary["columns"], "name")


def test_symbols_that_are_spelled_nearly_alike_get_a_notice(cli):
    text = bars_text(["BTC-USD,2024-01-10", "btcusd,2024-01-11"], "symbol," + HEADER)
    assert "read as two symbols" in notices(load(cli, text)[1])


def test_an_unknown_symbol_or_path(cli):
    text = bars_text((f"AAPL,{day}" for day in DAYS), "symbol," + HEADER)
    assert "did you mean 'AAPL'" in refusal(cli, text, symbols=["APPL"])
    assert "absent.csv" in refusal(cli, None, "absent.csv")


def test_out_never_replaces_the_input(cli):
    cli.write("in.csv", "\n".join(LINES))
    cli("data", "in.csv", "--out", "./in.csv", expect=2)
    assert (cli.folder / "in.csv").read_text() == "\n".join(LINES)


def test_the_summary_says_how_the_file_was_read(cli):
    cli.write("in.csv", with_line(4, "2024-01-12,,,,,"))
    lines = cli("data", "in.csv", "--set", "timezone=+02:00").stdout.splitlines()
    said = {line[:10].strip(): line[10:] for line in lines}
    assert said["zone"].startswith("+02:00")
    assert said["period"].startswith("1d")
    assert said["span"] == "2024-01-09T22:00:00Z to 2024-01-14T22:00:00Z"
    assert said["gaps"] == "1, the longest from 2024-01-11T22:00:00Z to 2024-01-12T22:00:00Z"
    assert said["dropped"] == "1 row"
