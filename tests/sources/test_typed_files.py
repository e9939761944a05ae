"""Parquet, Feather, JSON and workbooks give the table that the same rows give as CSV."""

import gzip
import json
import pickle
import shutil
from datetime import date, datetime
from decimal import Decimal

import envrack
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.cli import trading
from support.data import FIELDS, column, load, notices, refusal, settings_of

NEW_YORK = "America/New_York"


def bars(rows=30, start="2024-03-08", freq="3h", tz="UTC", seed=0):
    close = (100 + np.random.default_rng(seed).normal(size=rows).cumsum()).round(3)
    values = [close, (close + 1).round(3), (close - 1).round(3), close, np.arange(rows) + 5]
    index = pd.date_range(start, periods=rows, freq=freq, tz=tz, name="timestamp")
    return pd.DataFrame(dict(zip(FIELDS, values, strict=True)), index)


def long_bars():
    return pd.concat({"AAA": bars(), "0700": bars(seed=1)}, names=["symbol"])


def read(cli, name, **settings):
    """The table's text, which has every bit of its values, and what is told of it and its times."""
    done = cli("data", name, "--out", "out.csv", "--json", *settings_of(settings))
    summary = json.loads(done.stdout)
    return (
        (cli.folder / "out.csv").read_text(),
        summary["facts"].get("bars end"),
        summary["dates_only"],
        summary["columns"],
    )


def assert_as_csv(cli, frame, name, **settings):
    frame.to_csv(cli.folder / "clean.csv")
    assert read(cli, name, **settings) == read(cli, "clean.csv", **settings)


def naive(frame):
    return frame.tz_localize(None)


def write_stream(frame, path):
    table = pa.Table.from_pandas(frame)
    with pa.ipc.new_stream(str(path), table.schema) as writer:
        writer.write_table(table, max_chunksize=7)


WRITERS = {
    "in.parquet": lambda frame, path: frame.to_parquet(path, row_group_size=7),
    "parquet.csv": lambda frame, path: frame.to_parquet(path),
    "in.feather": lambda frame, path: frame.reset_index().to_feather(path),
    "stream.arrow": write_stream,
    "in.xlsx": lambda frame, path: naive(frame).to_excel(path),
    "in.ods": lambda frame, path: naive(frame).to_excel(path, engine="odf"),
} | {
    f"{orient}.json": lambda frame, path, orient=orient: (
        frame.reset_index() if orient in ("records", "values") else frame
    ).to_json(path, orient=orient, date_format="iso")
    for orient in ("records", "columns", "index", "split", "table", "values")
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_reads_as_csv_does(cli, name):
    WRITERS[name](bars(), cli.folder / name)
    assert_as_csv(cli, bars(), name)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_packed_json_lines_of_text_and_epochs(cli, encoding):
    rows = [
        {"t": time.value // 10**6} | {name: str(value) for name, value in row.items()}
        for time, row in bars().iterrows()
    ]
    text = "".join(f"{json.dumps(row)}\r\n\r\n" for row in rows)
    cli.write("in.jsonl.gz", gzip.compress(text.encode(encoding)))
    assert_as_csv(cli, bars(), "in.jsonl.gz", columns={"timestamp": 1})


def test_series_within_one_object_are_not_taken_for_one_row(cli):
    series = [{"t": "2024-01-02T10:00Z", "c": 1.5}, {"t": "2024-01-03T10:00Z", "c": 2.5}]
    whole = {"time": "2024-01-01T09:00Z", "A": series, "B": series}
    assert "an array in 'A'" in refusal(cli, whole, "in.json", type="table")
    assert load(cli, whole, "in.jsonl", type="table")[0][0]["B[1].c"] == 2.5


def test_nested_json_is_flattened(cli):
    rows = [{"time": "2024-01-02T10:00:00Z", "asks": [{"price": 2.5}], "id": 7}] * 2
    found, _ = load(
        cli,
        {"status": "OK", "results": [*rows, {"time": "2024-01-03T10:00Z"}]},
        "in.json",
        type="table",
    )
    assert column(found, "asks[0].price") == [2.5, 2.5, ""]


def yfinance(frame, swapped=False):
    wide = (
        frame.rename(columns=str.title).unstack("symbol").rename_axis(columns=["Price", "Ticker"])
    )
    return wide.swaplevel(axis=1) if swapped else wide


DAILY = {"freq": "D", "tz": None}
FRAMES = {
    "zoned": (bars(tz=NEW_YORK), {}),
    "zoned dates": (bars(freq="D", tz="Asia/Tokyo"), {"type": "table"}),
    "local": (bars(tz=None, freq="4h"), {"timezone": NEW_YORK}),
    "seconds": (bars().set_axis(bars().index.as_unit("s")), {}),
    "nanoseconds": (bars().shift(freq="1ns"), {"type": "table"}),
    "dates as ends": (bars(**DAILY), {"stamps": "end"}),
    "date32": (bars(**DAILY).set_axis(bars(**DAILY).index.date), {"stamps": "end"}),
    "periods": (bars(**DAILY).to_period(), {}),
    "epochs with no name": (bars().set_axis(bars().index.as_unit("ms").asi8), {}),
    "shuffled": (bars().reset_index().sample(frac=1, random_state=0).set_index("timestamp"), {}),
    "two levels": (long_bars(), {}),
    "categories": (long_bars().reset_index("symbol").astype({"symbol": "category"}), {}),
    "decimals": (bars().map(lambda value: Decimal(str(value))), {}),
    "nulls": (
        bars().assign(count=pd.array([1, None] * 15), note=["a", None, "b"] * 10),
        {"type": "table"},
    ),
    "yfinance": (yfinance(long_bars()), {}),
    "yfinance by ticker": (yfinance(long_bars(), swapped=True), {}),
}


@pytest.mark.parametrize("case", FRAMES)
def test_parquet_keeps_the_meaning_of_its_types(cli, case):
    frame, settings = FRAMES[case]
    frame.to_parquet(cli.folder / "in.parquet")
    assert_as_csv(cli, frame, "in.parquet", **settings)


@pytest.mark.parametrize("index", ["times", "ids"])
def test_a_stored_index_does_not_take_over_from_a_column_of_times(cli, index):
    frame = bars(**DAILY).rename_axis("Date").reset_index()
    earlier = frame["Date"].rename("Time") - pd.Timedelta("1D")
    frame.index = earlier if index == "times" else 1_700_000_000 + np.arange(len(frame)) ** 2
    frame.to_parquet(cli.folder / "in.parquet")
    rows, _ = load(cli, None, "in.parquet", type="table")
    assert rows[0]["timestamp"] == "2024-03-08T00:00:00Z"
    assert list(rows[0]) == ["timestamp", *FIELDS, *["Time"] * (index == "times")]


def test_midnights_as_the_ends_of_bars_are_dates_unless_they_have_a_zone(cli):
    for zone, first in [(None, "2024-03-08T00:00:00Z"), ("UTC", "2024-03-07T00:00:00Z")]:
        bars(freq="D", tz=zone).to_parquet(cli.folder / "in.parquet")
        rows, summary = load(cli, None, "in.parquet", stamps="end")
        assert rows[0]["timestamp"] == first
        assert ("midnights with no zone" in str(summary["notices"])) == (zone is None)


def test_levels_with_no_names_are_times_and_symbols(cli):
    long_bars().rename_axis([None, None]).to_parquet(cli.folder / "in.parquet")
    assert_as_csv(cli, long_bars(), "in.parquet")


def test_float32_keeps_its_exact_value_as_in_a_frame(cli):
    bars().astype("float32").to_parquet(cli.folder / "in.parquet")
    assert_as_csv(cli, bars().astype("float32").astype("float64"), "in.parquet")


@pytest.mark.parametrize("name", ["in.parquet", "in.json"])
def test_long_whole_numbers_beside_nulls_keep_their_digits(cli, name):
    table = pa.table({"time": [1704189600000000001, None, 1704189600000000003], "x": [1, 2, 3]})
    pq.write_table(table, cli.folder / "in.parquet")
    cli.write("in.json", table.to_pylist())
    rows, _ = load(cli, None, name, type="table", bad_rows="drop")
    assert column(rows, "timestamp") == [f"2024-01-02T10:00:00.00000000{n}Z" for n in (1, 3)]


def test_numbers_count_the_columns_as_they_are_stored(cli):
    bars().set_axis(list("abcde"), axis=1).to_parquet(cli.folder / "in.parquet")
    columns = {name: number for number, name in enumerate(FIELDS, 1)}
    bars().to_csv(cli.folder / "clean.csv")
    assert read(cli, "in.parquet", columns=columns) == read(cli, "clean.csv")


def write_book(cli, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(cli.folder / "in.xlsx")


def cells(frame):
    return [[None, "Date", *FIELDS], *([None, *row] for row in naive(frame).itertuples())]


def test_a_workbook_with_a_cover_titles_and_a_total(cli):
    rows = [
        ["Prices,\nas of 2024"],
        [],
        *cells(bars()),
        [],
        [None, "Total", None, None, None, None, 9],
    ]
    write_book(cli, Cover=[["Made on", date(2024, 4, 1)]], Prices=rows, Other=cells(bars(seed=1)))
    assert_as_csv(cli, bars(), "in.xlsx")
    assert "'Prices' is read, and not 'Cover', 'Other'" in notices(load(cli, None, "in.xlsx")[1])
    bars(seed=1).to_csv(cli.folder / "other.csv")
    assert (
        read(cli, "in.xlsx", sheet="Other")
        == read(cli, "in.xlsx", sheet=3)
        == read(cli, "other.csv")
    )
    assert "did you mean 'Prices'" in refusal(cli, None, "in.xlsx", sheet="prices")


@pytest.mark.parametrize("settings", [{}, {"decimal": ","}])
def test_a_workbooks_numbers_do_not_take_the_decimal_mark_of_its_text(cli, settings):
    write_book(cli, Rates=[["date", "rate", "typed"], [datetime(2024, 1, 2, 9), 1.234, "2,5"]])
    rows, _ = load(cli, None, "in.xlsx", type="table", **settings)
    assert (rows[0]["rate"], rows[0]["typed"]) == (1.234, 2.5)


def test_a_bad_cell_is_named_by_its_sheet_and_row(cli):
    rows = [["Title\nof two lines"], *cells(bars())]
    rows[9][5] = "oops"
    write_book(cli, Prices=rows)
    assert "in.xlsx, sheet 'Prices', row 10: 'oops' in column 'close'" in refusal(
        cli, None, "in.xlsx"
    )


@pytest.mark.parametrize("extension", [".snappy.parquet", ".xlsx"])
def test_a_folder_has_a_file_for_each_symbol(cli, extension):
    cli.write("folder/metadata.json", {"made": "today"})
    for symbol, frame in long_bars().groupby("symbol"):
        writer = WRITERS["in." + extension.split(".")[-1]]
        writer(frame.droplevel(0), cli.folder / "folder" / (symbol + extension))
    assert_as_csv(cli, long_bars(), "folder")


def test_a_folder_with_text_files_is_read_as_it_always_was(cli):
    cli.write("folder/AAA.csv", bars().to_csv())
    for name in ("AAA", "BBB"):
        bars().to_parquet(cli.folder / "folder" / f"{name}.parquet")
    rows, summary = load(cli, None, "folder")
    assert len(rows) == 30 and "leaves out 'BBB.parquet';" in notices(summary)


def test_a_partitioned_data_set(cli):
    frame = long_bars().rename(index={"AAA": "A/B"})
    frame["day"] = frame.index.get_level_values(1).day
    frame.reset_index().to_parquet(cli.folder / "set", partition_cols=["symbol", "day"])
    cli.write("set/_SUCCESS", "")
    assert_as_csv(cli, frame, "set")
    shutil.make_archive(cli.folder / "packed", "zip", cli.folder / "set")
    assert_as_csv(cli, frame, "packed.zip")


def test_files_in_partitions_may_be_named_after_symbols(cli):
    frame = long_bars().rename(index={"0700": "BRK.B"}).assign(year=2024)
    (cli.folder / "set" / "year=2024").mkdir(parents=True)
    for symbol, rows in frame.groupby("symbol"):
        rows.droplevel(0)[FIELDS].to_parquet(cli.folder / "set" / "year=2024" / f"{symbol}.parquet")
    assert_as_csv(cli, frame, "set")


def test_pieces_and_lists_are_joined(cli):
    (cli.folder / "set").mkdir()
    bars()[:9].to_parquet(cli.folder / "set" / "part-00000-3f2a.parquet")
    bars()[9:].to_parquet(cli.folder / "set" / "part-00001-3f2a.parquet")
    assert_as_csv(cli, bars(), "set")
    cli.write("rest.csv", bars()[9:].to_csv())
    rows, _ = load(cli, None, None, type="bars", path=["set/part-00000-3f2a.parquet", "rest.csv"])
    assert rows == load(cli, None, "clean.csv")[0]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("in.parquet", "in.parquet cannot be read as Parquet: "),
        ("in.feather", "in.feather cannot be read as Feather: "),
        ("in.xlsx", "in.xlsx cannot be read as a workbook: "),
        ("records.json", "records.json, line 1, column "),
    ],
)
def test_a_file_that_is_cut_short_is_refused(cli, name, words):
    WRITERS[name](bars(), cli.folder / name)
    whole = (cli.folder / name).read_bytes()
    message = refusal(cli, whole[: len(whole) // 2], name)
    assert words in message and "Traceback" not in message


def test_an_empty_file_and_a_bad_row_are_refused(cli):
    bars()[:0].to_parquet(cli.folder / "in.parquet")
    assert "in.parquet is empty" in refusal(cli, None, "in.parquet")
    assert "in.json, line 1, column 1" in refusal(cli, "// Bars\n[]", "in.json")
    assert "in.json is empty" in refusal(cli, "[]", "in.json")
    bars().assign(low=[1] * 7 + [-1] * 23).to_parquet(cli.folder / "in.parquet")
    assert "in.parquet, row 8" in refusal(cli, None, "in.parquet")


def without(cli, *modules):
    """An environment in which these cannot be found."""
    hiding = f"import sys; sys.modules.update(dict.fromkeys({modules}))"
    return cli.with_module("sitecustomize", hiding)


@pytest.mark.unsanitized("importing Polars crashes under it", only="tsan")
def test_a_missing_library_is_named_and_polars_serves_for_parquet(cli):
    for name in ("in.parquet", "in.xlsx"):
        WRITERS[name](bars(), cli.folder / name)
    lacking = without(cli, "pyarrow", "polars", "python_calamine")
    assert "envrack[parquet]" in cli("data", "in.parquet", env=lacking, expect=2).stderr
    assert "envrack[workbooks]" in cli("data", "in.xlsx", env=lacking, expect=2).stderr
    cli("data", "in.parquet", "--out", "polars.csv", env=without(cli, "pyarrow"))
    assert (cli.folder / "polars.csv").read_text() == read(cli, "in.parquet")[0]


def test_a_run_swaps_replays_and_knows_its_data(cli):
    bars().to_parquet(cli.folder / "bars.parquet")
    manifest = trading(data={"bars": {"type": "bars", "path": "bars.parquet"}})
    played = cli.play(manifest, None, "--swap", "5:exchange.fee=0.001")
    cli("run", "--replay", "trace.csv.run.json", "--trace", "again.csv")
    assert (
        played and (cli.folder / "again.csv").read_text() == (cli.folder / "trace.csv").read_text()
    )
    bars(seed=1).to_parquet(cli.folder / "bars.parquet")
    assert "other data" in cli("run", "--replay", "trace.csv.run.json", expect=2).stderr


def test_python_swaps_reloads_and_pickles(cli):
    WRITERS["in.xlsx"](bars(), cli.folder / "in.xlsx")
    env = envrack.make(
        cli.write("m.json", trading(data={"bars": {"type": "bars", "path": "in.xlsx"}}))
    )
    env.reset(seed=0)
    env.swap("reward", "pnl")
    env.reload()
    copy = pickle.loads(pickle.dumps(env))
    copy.reset(seed=0)
    assert copy.step(1)[4]["price"] == env.step(1)[4]["price"] == bars().close.iloc[1]


def two_levels(layout):
    """Daily bars of two symbols, as pandas' users keep them."""
    long = pd.concat(
        {"AAA": bars(freq="D", tz=None), "BBB": bars(freq="D", tz=None, seed=1)}, names=["symbol"]
    )
    return long, {
        "symbol first": long,
        "time first": long.swaplevel().sort_index(),
        "wide": long.unstack("symbol"),
        "yfinance": yfinance(long),
        "by ticker": yfinance(long, swapped=True).sort_index(axis=1),
    }[layout]


@pytest.mark.parametrize("name", ["in.xlsx", "split.json"])
@pytest.mark.parametrize("layout", ["symbol first", "time first", "wide", "yfinance", "by ticker"])
def test_two_levels_of_rows_or_columns_keep_every_symbol(cli, layout, name):
    long, frame = two_levels(layout)
    if name == "in.xlsx":
        frame.to_excel(cli.folder / name)
    else:
        WRITERS[name](frame, cli.folder / name)
    assert_as_csv(cli, long, name)
    if layout.endswith("first"):
        assert column(load(cli, None, name, type="table")[0], "symbol") == ["AAA", "BBB"] * 30


def test_merged_names_that_were_saved_as_text(cli):
    long, frame = two_levels("yfinance")
    frame.to_excel(cli.folder / "in.xlsx")
    plain = pd.read_excel(cli.folder / "in.xlsx", header=None, engine="openpyxl")
    plain.to_csv(cli.folder / "in.csv", header=False, index=False)
    assert_as_csv(cli, long, "in.csv")


def test_merged_titles_stay_titles(cli):
    write_book(cli, Prices=[["Date"], [], *(row[1:] for row in cells(bars())), [date(2024, 5, 1)]])
    plain = read(cli, "in.xlsx", type="table")
    book = openpyxl.load_workbook(cli.folder / "in.xlsx")
    for merged in ("A1:F2", "A34:F34", "H40:K900"):
        book.active.merge_cells(merged)
    book.save(cli.folder / "in.xlsx")
    assert read(cli, "in.xlsx", type="table") == plain


def test_merged_rows_that_cannot_be_told_get_a_notice(cli):
    two_levels("symbol first")[1].to_excel(cli.folder / "in.ods", engine="odf")
    assert "save it as .xlsx" in notices(load(cli, None, "in.ods", type="table")[1])
    naive(bars()).to_excel(cli.folder / "in.ods", engine="odf")
    assert "merged" not in notices(load(cli, None, "in.ods")[1])


def test_a_sheet_of_a_file_that_has_none_gets_a_notice(cli):
    assert "`sheet` does nothing" in notices(load(cli, bars().to_csv(), sheet="Prices")[1])


def test_columns_of_two_levels_can_be_chosen_by_their_stored_names(cli):
    days = pd.date_range("2024-01-01", periods=3, name="Date")
    fields = ("Open", "High", "Low", "Close")
    prices = {"A": [1.0, 2.0, 3.0], "B": [7.0, 8.0, 9.0]}
    wide = {(field, symbol): prices[symbol] for field in fields for symbol in prices}
    pd.DataFrame(wide, days).to_parquet(cli.folder / "wide.parquet")
    chosen = json.dumps({field.lower(): str((field, "B")) for field in fields})
    cli("data", "wide.parquet", "--set", f"columns={chosen}", "--out", "out.csv")
    assert list(pd.read_csv(cli.folder / "out.csv").close) == prices["B"]
