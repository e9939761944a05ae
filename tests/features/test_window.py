"""Windows, their timeframes and their normalisations, against pandas."""

import envrack
import numpy as np
import pandas as pd
import pytest
from support.market import JOIN, PRICES, assert_close, observe, random_bars, save, with_features
from support.widths import WIDTHS, at_width


def window(length, **more):
    return {"type": "window", "length": length, **more}


def tails(known, times, length):
    """`known` is indexed by when each row may be seen."""
    return [known[:time].tail(length).to_numpy().ravel() for time in times]


@pytest.mark.parametrize("vectors", WIDTHS)
def test_every_size_is_copied_whole(cli, vectors):
    bars = random_bars(90)
    save(cli, "bars.csv", bars)
    lengths = [1, 2, 3, 4, 7, 8, 15, 16, 17, 31, 32, 33, 48, 64, 70]
    features = {f"w{n}": window(n, columns=["close"]) for n in lengths} | {"all": window(32)}
    times, values = observe(cli, with_features(features), env=at_width(vectors))
    known = bars.shift(freq="1h")
    assert times[0] == known.index[69]
    assert_close(values["all"], tails(known, times, 32))
    for n in lengths:
        assert_close(values[f"w{n}"], tails(known.close, times, n))


@pytest.mark.parametrize("vectors", WIDTHS)
def test_every_shape_is_scaled_whole(cli, vectors):
    bars = random_bars(30)
    for extra in range(12):
        bars[f"x{extra}"] = np.random.default_rng(extra).normal(size=30)
    save(cli, "bars.csv", bars)
    shapes = {f"w{n}_{k}": (n, list(bars)[:k]) for n in (2, 3, 5, 11) for k in (*range(1, 10), 17)}
    features = {key: window(n, columns=c, normalize="minmax") for key, (n, c) in shapes.items()}
    times, values = observe(cli, with_features(features), env=at_width(vectors))
    for key, (n, columns) in shapes.items():
        rows = np.reshape(tails(bars[columns].shift(freq="1h"), times, n), (len(times), n, -1))
        scaled = (rows - rows.min(1, keepdims=True)) / np.ptp(rows, 1, keepdims=True)
        np.testing.assert_allclose(values[key], scaled.reshape(len(times), -1), atol=1e-6)


@pytest.mark.parametrize(
    ("timeframe", "delay"), [("4h", "0s"), ("1d", "90m"), ("5h", "0s"), ("2d", "0s")]
)
def test_coarse_bars_skip_holes_and_show_once_they_end(cli, timeframe, delay):
    bars = random_bars(300, start="2024-01-02T03:00")
    bars = bars[(np.random.default_rng(1).random(300) < 0.8) & (bars.index.day_of_week < 5)]
    bars["extra"] = np.arange(len(bars))
    save(cli, "bars.csv", bars)
    feature = window(2, timeframe=timeframe, delay=delay, columns=list(bars))
    times, values = observe(cli, with_features({"w": feature}))
    coarse = bars.resample(pd.Timedelta(timeframe.replace("d", "D")), label="right")
    known = coarse.agg(JOIN | {"extra": "last"}).dropna().shift(freq=pd.Timedelta(delay))
    assert_close(values["w"], tails(known, times, 2))


def test_a_coarse_bar_waits_for_a_bar_that_overhangs_it(cli):
    bars = random_bars(30, start="2024-01-01T00:45")
    save(cli, "hourly.csv", bars)
    save(cli, "bars.csv", random_bars(100, period="15min"))
    manifest = with_features({"w": window(1, table="hourly", timeframe="4h", columns=["close"])})
    manifest["data"]["hourly"] = {"type": "bars", "path": "hourly.csv"}
    times, values = observe(cli, manifest)
    assert times[0] == pd.Timestamp("2024-01-01T04:45Z")
    assert_close(values["w"][[0, 15, 16], 0], bars.close.iloc[[3, 3, 7]])


@pytest.mark.parametrize("start", ["2024-03-06", "2024-10-30"])
@pytest.mark.parametrize("hours", [24, 4, 1])
def test_bins_follow_a_zone_across_a_clock_change(cli, start, hours):
    bars = random_bars(400, start=start, period="30min")
    save(cli, "bars.csv", bars)
    feature = window(2, timeframe=f"{hours}h", timezone="America/New_York")
    times, values = observe(cli, with_features({"w": feature}))
    local = bars.index.tz_convert("America/New_York")
    bins = np.cumsum((local.hour % hours == 0) & (local.minute == 0))
    known = bars.groupby(bins).agg(JOIN)
    known.index = bars.index.to_series().groupby(bins).last() + pd.Timedelta("30min")
    assert_close(values["w"][:-1], tails(known, times[:-1], 2))


def test_the_envs_zone_cuts_execution_bars_and_windows_alike(cli):
    save(cli, "bars.csv", bars := random_bars(100))
    manifest = with_features({"w": window(1)}, execute_on="1d", timezone="+09:00")
    times, values = observe(cli, manifest)
    assert list(times.hour) == [15] * 5
    assert_close(values["w"], bars.resample("24h", offset="15h").agg(JOIN))


def test_weeks_start_on_monday(cli):
    save(cli, "bars.csv", bars := random_bars(30, start="2024-01-03", period="1D"))
    times, values = observe(cli, with_features({"w": window(1, timeframe="7d")}))
    assert times[0] == pd.Timestamp("2024-01-08", tz="UTC")
    assert_close(values["w"][0, 4], bars.volume.iloc[:5].sum())


def normalised(bars, method, length):
    """The last window of `bars`, by the documented rule."""
    rows = bars.tail(length)
    if method == "zscore":
        return (rows - rows.mean()) / rows.std(ddof=0)
    if method == "minmax":
        return (rows - rows.min()) / (rows.max() - rows.min())
    if method == "rolling_zscore":
        return ((bars - bars.rolling(11).mean()) / bars.rolling(11).std(ddof=0)).tail(length)
    if method == "relative":
        prices = rows[PRICES] / rows.close.iloc[-1] - 1
        return prices.assign(volume=rows.volume / rows.volume.mean())
    prices = np.log(bars[PRICES].div(bars.close.shift(), axis=0))
    return prices.assign(volume=np.log(bars.volume).diff()).tail(length)


METHODS = ["log_return", "relative", "zscore", "minmax", "rolling_zscore"]


def test_each_normalisation_uses_only_the_past(cli):
    save(cli, "bars.csv", bars := random_bars(45))
    features = {method: window(7, normalize=method, lookback=11) for method in METHODS}
    features["mixed"] = window(7, normalize={"close": "zscore", "volume": "log_return"})
    times, values = observe(cli, with_features(features))
    assert times[0] == bars.index[17]
    for step, time in enumerate(times):
        past = bars[bars.index < time]
        each = {method: normalised(past, method, 7) for method in METHODS}
        mixed = {"close": each["zscore"].close, "volume": each["log_return"].volume}
        for key, expected in (each | {"mixed": past.tail(7).assign(**mixed)}).items():
            assert_close(values[key][step], expected.to_numpy().ravel(), key)


def test_flat_prices_and_no_volume_normalise_to_zero(cli):
    cli.write_bars([(43312.27,) * 4 + (0,)] * 30)
    features = {method: window(7, normalize=method, lookback=11) for method in METHODS}
    for values in observe(cli, with_features(features))[1].values():
        assert values.shape[1] == 35
        assert not values.any()


def test_missing_bars_of_a_symbol_show_zeros_and_do_not_count(cli):
    whole = random_bars(40, seed=1)
    late = whole.iloc[10:].drop(whole.index[20:23])
    save(cli, "folder/A.csv", random_bars(40))
    save(cli, "folder/B.csv", late)
    features = {
        method: window(6, normalize=method, columns=["close", "traded"])
        for method in ["none", "zscore", "log_return", "relative"]
    }
    times, values = observe(cli, with_features(features, bars="folder", symbols=["B", "A"]))
    close = late.close.reindex(whole.index)
    assert times[0] == whole.index[7]
    for step, time in enumerate(times):
        past = close[close.index < time]
        rows = past.tail(6)
        expected = {
            "none": past.ffill().tail(6),
            "zscore": (rows - rows.mean()) / rows.std(ddof=0),
            "log_return": np.log(past / past.ffill().shift()).tail(6),
            "relative": past.ffill().tail(6) / past.ffill().iloc[-1] - 1,
        }
        for key, column in expected.items():
            actual = values[key][step].reshape(2, 6, 2)[0]
            assert_close(actual, np.c_[column.fillna(0), rows.notna()], key)


def test_a_side_table_fills_gaps_forward_and_goes_stale(cli):
    cli.write_bars([100] * 8)
    cli.write(
        "side.csv", "time,a,b\n2024-01-01 00:30,1,\n2024-01-01 02:00,2,5\n2024-01-01 03:10,3,"
    )
    feature = window(2, table="side", max_age="2h")
    times, values = observe(cli, with_features({"w": feature}, ["side"]))
    assert times[0].hour == 2
    assert values["w"].tolist() == [[1, 0, 2, 5]] * 2 + [[2, 5, 3, 5]] * 2 + [[0] * 4] * 3


def test_a_swapped_in_window_pads_the_history_that_it_lacks(cli):
    cli.write_bars(range(1, 20))
    manifest = with_features({"w": window(4, columns=["close"])})
    _, values = observe(cli, manifest, "--swap", "1:features.w.timeframe=3h", "--allow-cold")
    assert values["w"][2].tolist() == [0, 0, 3, 6]


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"timeframe": "5m"}, "features.w.timeframe: 5m is finer"),
        ({"columns": ["clsoe"]}, "did you mean 'close'"),
        ({"normalize": "zscoer"}, "did you mean 'zscore'"),
        ({"normalize": {"closed": "zscore"}}, "did you mean 'close'"),
        ({"delay": "-1h"}, "features.w.delay"),
        ({"symbols": ["X"]}, "features.w.symbols"),
        ({"table": "barz"}, "did you mean 'bars'"),
        ({"columns": ["volume"]}, "'volume' is 1e+39 at 2024-01-01T01:00:00Z"),
    ],
)
def test_bad_input_is_refused(cli, more, words):
    cli.write_bars([(1, 1, 1, 1, 1e39)] * 9)
    assert words in cli.refusal(with_features({"w": window(2, **more)}))


@pytest.mark.parametrize("flatten", [False, True])
def test_a_gap_shows_as_zero_in_every_lane_of_a_large_rack(cli, flatten):
    days = pd.date_range("2020-01-01", periods=12)
    lines = [
        f"{day:%F},S{symbol:02},{price},{price + 1},{price - 1},{price},1000"
        for row, day in enumerate(days)
        for symbol in range(40)
        if (price := 100 + row + symbol) and (symbol != 1 or row > 9)
    ]
    path = cli.write("wide.csv", "\n".join(["date,symbol,open,high,low,close,volume", *lines]))
    window = {"type": "window", "length": 4, "normalize": "zscore"}
    manifest = with_features({"account": {"type": "account"}, "w": window}, bars=str(path))
    manifest["action"] = {"type": "weights"}
    with envrack.make_vec(manifest, 256, threads=1, flatten=flatten) as envs:
        seen = envs.reset(seed=0)[0]
    seen = seen if flatten else seen["w"]
    assert np.isfinite(seen).all() and seen.any() and (seen == seen[0]).all()
