"""A list with no times, such as of sectors, is read. Rows whose times were missed are not."""

import envrack
import pandas as pd
import pytest
from support.cli import trading
from support.data import column, load, notices, refusal

ROWS = [("MMM", "3M Company"), ("7203", "Autos"), ("T", "Telecom"), ("XOM", "Energy")]
FRAME = pd.DataFrame(ROWS, columns=["symbol", "sector"])
LIST = FRAME.to_csv(index=False)


def pairs(cli, content, name="in.csv", **settings):
    rows, summary = load(cli, content, name, type="table", **settings)
    assert summary["facts"]["time"] == "none" and "timestamp" not in rows[0]
    symbols = [f"{s:.0f}" if isinstance(s, float) else s for s in column(rows, "symbol")]
    return list(zip(symbols, column(rows, "sector"), strict=True))


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        (LIST, {}),
        ("Sectors,\n\n" + LIST, {}),
        (LIST.replace(",", ";").encode("utf-16"), {}),
        (LIST.replace("symbol", "ric"), {"columns": {"symbol": "ric"}}),
        (LIST.partition("\n")[2], {"names": ["symbol", "sector"]}),
        (LIST.rstrip(), {"follow": True}),
        (FRAME.assign(shares=2500).to_csv(), {"timed": False}),
    ],
    ids=["plain", "title", "excel", "named", "no header", "followed", "numbers"],
)
def test_a_list_keeps_every_row(cli, content, settings):
    assert pairs(cli, content, **settings) == ROWS


def test_other_formats(cli):
    FRAME.to_parquet(cli.folder / "in.parquet")
    assert pairs(cli, None, "in.parquet") == ROWS
    FRAME.drop(1).to_excel(cli.folder / "in.xlsx", index=False)
    assert pairs(cli, None, "in.xlsx") == [ROWS[0], *ROWS[2:]]


@pytest.mark.parametrize("frame", [FRAME, FRAME.set_index("symbol")])
def test_a_frame(cli, frame):
    cli.write_bars([100] * 5)
    manifest = trading(data={"bars": {"type": "bars", "path": str(cli.folder / "bars.csv")}})
    table = envrack.make(manifest, data={"sectors": frame}).unwrapped.describe()["tables"][
        "sectors"
    ]
    assert table["rows"] == 4 and "first" not in table


@pytest.mark.parametrize(
    "extra", [{"asof": "FY24"}, {"stand": "3. Mai 24"}, {"period": 7.25}, {"date": "Monday"}]
)
def test_what_may_be_a_time_is_not_passed_over(cli, extra):
    message = refusal(cli, FRAME.assign(**extra).to_csv(index=False), type="table")
    assert "set `timed` to false" in message or "is not a time" in message


def test_notes_above_a_few_timed_rows_are_no_list(cli):
    notes = "Symbol,AAPL\nName,Apple\nVenue,Nasdaq\nUnit,Dollars\nSource,Us\n"
    rows, _ = load(cli, notes + "date,mood\n2024-01-02,1\n2024-01-03,2\n", type="table")
    assert column(rows, "mood") == [1, 2]


def test_no_feature_reads_a_list(cli):
    cli.write_bars([100] * 5)
    cli.write("scores.csv", "symbol,score\nMMM,0.25\n")
    data = {
        "bars": {"type": "bars", "path": "bars.csv"},
        "scores": {"type": "table", "path": "scores.csv", "timed": False},
    }
    feature = {"type": "window", "table": "scores", "length": 1}
    assert "has no times" in cli.refusal(trading(data=data, features={"score": feature}))


def test_a_list_among_timed_files_is_left_out(cli):
    cli.write("in/news.csv", "time,symbol,score\n2024-01-02 10:00,MMM,1\n")
    cli.write("in/sectors.csv", "symbol,sector\nMMM,Industry\nXOM,Energy\n")
    rows, summary = load(cli, None, "in", type="table")
    assert len(rows) == 1 and "sectors.csv is empty" in notices(summary)


def test_a_setting_for_times_contradicts_it(cli):
    assert "remove `period`" in refusal(cli, LIST, type="table", timed=False, period="1d")
