"""Tables from memory and from Parquet read exactly as the same rows in a CSV file."""

import copy
import pickle
from datetime import timedelta

import envrack
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support.gym import assert_same, market, play

MANIFEST = market(data={"bars": {"type": "bars", "path": "none.csv"}})


def bars(rows=60):
    close = 100 + np.random.default_rng(0).normal(size=rows).cumsum()
    prices = {"open": close - 0.5, "high": close + 1, "low": close - 1, "close": close}
    index = pd.date_range("2024-03-08", periods=rows, freq="h", tz="UTC", name="timestamp")
    return pd.DataFrame(prices | {"volume": np.arange(rows) + 1}, index=index)


def story(data, manifest=MANIFEST, **options):
    env = envrack.make(manifest, data=data and {"bars": data[0]}, **options)
    return [env.reset(seed=0), *play(env, 12)]


@pytest.fixture(scope="module")
def from_csv(tmp_path_factory):
    path = tmp_path_factory.mktemp("frames") / "bars.csv"
    bars().to_csv(path)
    return story([path])


def epochs(frame):
    return frame.index.as_unit("s").astype("int64")


FORMS = {
    "pandas": lambda f: f,
    "a column of times": lambda f: f.reset_index(),
    "an index with no name": lambda f: f.rename_axis(None),
    "another zone": lambda f: f.tz_convert("America/New_York"),
    "no zone": lambda f: f.tz_localize(None),
    "seconds": lambda f: f.set_axis(f.index.as_unit("s")),
    "periods": lambda f: f.tz_localize(None).to_period("h"),
    "text": lambda f: f.set_axis(f.index.astype(str)),
    "objects": lambda f: f.reset_index().astype(object),
    "epochs": lambda f: f.set_axis(epochs(f)).rename_axis(None),
    "nullable": lambda f: f.convert_dtypes(),
    "newest first": lambda f: f.reset_index()[::-1],
    "yfinance": lambda f: pd.concat({"X": f.rename(columns=str.title)}, axis=1).swaplevel(axis=1),
    "polars": lambda f: pl.from_pandas(f.tz_convert("Asia/Tokyo").reset_index()),
    "lazy polars": lambda f: pl.from_pandas(f.reset_index()).lazy(),
    "arrow": lambda f: pa.Table.from_pandas(f.rename_axis(None)),
    "records": lambda f: f.tz_localize(None).to_records(),
    "a dict": lambda f: {"time": list(f.index.to_pydatetime()), **f.to_dict("list")},
    "an index that is also a column": lambda f: f.reset_index().set_index("timestamp", drop=False),
    "shuffled": lambda f: f.sample(frac=1, random_state=0),
    "a matrix": lambda f: np.column_stack([epochs(f), f.to_numpy()]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_equals_the_file(from_csv, form):
    assert_same(story([FORMS[form](bars())]), from_csv)


def test_a_manifest_may_hold_a_frame_or_lack_the_entry(from_csv):
    assert_same(story(None, MANIFEST | {"data": {"bars": bars()}}), from_csv)
    assert_same(story([bars()], market(data=None)), from_csv)
    assert_same(story([bars()], market()), from_csv)


def test_timezone_reads_only_times_that_have_no_zone(from_csv):
    zone = {"set": {"data.bars.timezone": "+09:00"}}
    assert_same(story([bars().tz_convert("Asia/Tokyo").tz_localize(None)], **zone), from_csv)
    assert_same(story([bars()], **zone), from_csv)


def test_parquet(from_csv, cli):
    bars().to_parquet(cli.folder / "bars.parquet")
    path = cli.write("m.json", market(data={"bars": {"type": "bars", "path": "bars.parquet"}}))
    assert_same(story(None, path), from_csv)
    assert_same(story([cli.folder / "bars.parquet"]), from_csv)
    env = envrack.make(path)
    cli.write("bars.parquet", "PAR1 and nothing more")
    env.swap("reward", "pnl")
    with pytest.raises(envrack.InputError, match=r"bars\.parquet cannot be read"):
        envrack.make(path)


def spoiled(column, value):
    frame = bars().reset_index()
    frame.loc[7, column] = value
    return frame


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (spoiled("close", np.nan), "row 8.*close"),
        (spoiled("close", np.inf), "close.*row 8"),
        (spoiled("low", -1.0), "row 8.*low"),
        (spoiled("high", 1.0), "row 8.*high"),
        (spoiled("timestamp", pd.NaT), "row 8"),
        (spoiled("timestamp", bars().index[6]), "2024-03-08T06:00:00Z"),
        (bars().drop(columns="close"), "close"),
        (bars().reset_index(drop=True), "time"),
        (bars()[:0], "empty"),
        (bars().assign(timestamp=bars().index + timedelta(days=1)), "index and a column"),
        ({}, "no columns"),
        (pd.concat({"X": bars(), "Y": bars()}, axis=1), "stack"),
        ({"timestamp": np.array(["2300-01-01"], "M8[s]"), "close": [1.0]}, "outside"),
        ({"timestamp": [1, 2], "close": [1.0]}, "2 rows"),
        (np.zeros((9, 3)), "not a table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_rows_are_refused(frame, words):
    with pytest.raises(envrack.InputError, match=f"(?s)data.bars.*{words}"):
        envrack.make(MANIFEST, data={"bars": frame})


def test_an_env_owns_its_data_and_takes_it_along():
    frame = bars()
    env = envrack.make(MANIFEST, data={"bars": frame})
    env.reset(seed=0)
    frame.iloc[:, :] = 0
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    env.reload()
    future = play(env, 9)
    for twin in copies:
        assert_same(play(twin, 9), future)


def test_a_swap_adds_a_table_which_shows_no_future():
    env = envrack.make(MANIFEST, data={"bars": bars()})
    time = pd.Timestamp(env.reset(seed=0)[1]["time"], tz="UTC")
    mood = pd.Series(np.arange(60.0), bars().index)
    entry = {"type": "sentiment", "table": "mood", "column": "value", "delay": timedelta(hours=2)}
    observation = env.swap("features.mood", entry, data={"mood": mood}, allow_space_change=True)
    assert observation["mood"].tolist() == [mood[time - timedelta(hours=2)], 1]
    assert env.swap("data.mood", -mood)["mood"][0] == -observation["mood"][0]
    twin = pickle.loads(pickle.dumps(env))
    assert_same(play(twin, 3), play(env, 3))


DAILY_FORMS = {
    "pandas": lambda f: f,
    "polars": lambda f: pl.from_pandas(f.reset_index()),
    "arrow": pa.Table.from_pandas,
    "a dict": lambda f: {"time": list(f.index.to_pydatetime()), **f.to_dict("list")},
}


@pytest.mark.parametrize("form", DAILY_FORMS)
@pytest.mark.parametrize("zone", [None, "UTC", "America/New_York"])
def test_a_side_table_of_days_needs_a_delay(zone, form):
    days = pd.date_range("2024-03-07", periods=5, tz=zone, name="time")
    data = {"bars": bars(), "mood": DAILY_FORMS[form](pd.DataFrame({"value": range(5)}, days))}
    entry = {"type": "sentiment", "table": "mood", "column": "value"}
    with pytest.raises(envrack.InputError, match="delay"):
        envrack.make(MANIFEST, data=data, set={"features.mood": entry})
    env = envrack.make(MANIFEST, data=data, set={"features.mood": entry | {"delay": "1d"}})
    table = env.describe()["tables"]["mood"]
    assert pd.Timestamp(table["last"]).value == days[-1].value  # After the clocks went forward.


def test_daily_bars_in_a_zone_equal_their_file(tmp_path):
    days = pd.date_range("2024-02-20", periods=60, tz="America/New_York", name="timestamp")
    frame = bars().set_axis(days)
    frame.to_csv(tmp_path / "bars.csv")
    assert_same(story([frame]), story([tmp_path / "bars.csv"]))


def test_a_side_table_of_periods_is_refused():
    monthly = pd.Series([1.0, 2], pd.period_range("2024-02", periods=2, freq="M"))
    with pytest.raises(envrack.InputError, match=r"data\.mood.*became known"):
        envrack.make(MANIFEST, data={"bars": bars(), "mood": monthly})


@pytest.mark.parametrize("stamps", [bars().index, pd.date_range("2024", periods=60).date])
def test_an_index_of_symbols_and_times_needs_no_names(stamps):
    one = bars().set_axis(stamps).rename_axis(None)
    both = pd.concat({"A": one, "B": one * 2})
    for frame in (both, both.swaplevel()):
        env = envrack.make(MANIFEST, data={"bars": frame}, set={"action": "weights"})
        first, second = env.reset()[1]["price"]
        assert second == 2 * first


def test_a_table_that_nothing_reads_gets_a_warning(caplog):
    envrack.make(market(), data={"bars": bars()})
    assert not caplog.records
    envrack.make(market(), data={"Bars": bars()})
    assert "data.Bars: no component reads" in caplog.text
    mood = {"features.mood": {"type": "sentiment", "table": "news", "column": "score"}}
    news = pd.DataFrame({"score": [0.5]}, pd.to_datetime(["2020-01-01T00:30"], utc=True))
    envrack.make(market(), data={"news": news, "btc": bars()}, set=mood)
    assert "data.btc: no component reads" in caplog.text and "data.news: no" not in caplog.text


def test_times_with_and_without_a_zone_may_share_a_frame(from_csv):
    frame = bars().reset_index()
    frame.insert(0, "fetched", pd.Timestamp("2025-01-01"))
    assert_same(story([frame], set={"data.bars.timezone": "+09:00"}), from_csv)
