"""The source `derived`, against pandas, the past alone, and its own live run."""

import json

import envrack
import numpy as np
import pandas as pd
import pytest
import talib
from envrack.components import Component
from numpy.lib.stride_tricks import sliding_window_view
from support.cli import trading
from support.market import assert_close, observe, random_bars, save

ROWS = 90
SYMBOLS = ["A", "B", "C", "D"]


def market(seed=0):
    """Long. B lists late, C halts, D leaves early; `score` has gaps and ties."""
    frames = []
    absent = {"A": [], "B": range(12), "C": [*range(30, 37), 50], "D": range(75, ROWS)}
    for number, symbol in enumerate(SYMBOLS):
        bars = random_bars(ROWS, seed + number).assign(symbol=symbol)
        random = np.random.default_rng(seed + number)
        bars["score"] = np.where(random.random(ROWS) < 0.07, np.nan, random.integers(0, 4, ROWS))
        frames.append(bars.drop(bars.index[list(absent[symbol])]))
    return pd.concat(frames).reset_index().sort_values(["timestamp", "symbol"], ignore_index=True)


def derived(table, columns):
    return {"type": "derived", "table": table, "columns": columns}


def manifest_of(columns, table="bars", **entries):
    """`bars` is the market as a wide table, and `long` as a long one."""
    data = {
        "bars": {"type": "bars", "path": "bars.csv"},
        "long": {"type": "table", "path": "long.csv"},
        "alpha": derived(table, columns),
    }
    env = {"type": "trading", "episode": {"start": "2024-01-01T21:00:00Z"}}
    return trading(**{"data": data, "env": env, "action": {"type": "weights"}} | entries)


def write(cli, frame):
    save(cli, "bars.csv", frame.drop(columns="score").set_index("timestamp"))
    save(cli, "long.csv", frame.set_index("timestamp"))
    return frame


@pytest.fixture
def frame(cli, monkeypatch):
    monkeypatch.chdir(cli.folder)
    return write(cli, market())


def watched(manifest, name="alpha"):
    """An environment, and a list that gets a copy of the table each time that it is composed."""
    seen = []

    class Watcher(Component):
        def create(self, setup):
            table = setup.table(name)
            facts = {key: np.array(getattr(table, key)) for key in ("stamps", "known_at", "period")}
            seen.append(facts | {key: np.array(table[key]) for key in table})

    features = manifest["features"] | {"watcher": Watcher()}
    return envrack.make(manifest | {"features": features}), seen


def table_of(manifest, name="alpha"):
    env, seen = watched(manifest, name)
    env.close()
    return seen[-1]


def compute(columns, table):
    """Each column in the order of the market's rows, whatever the table's shape."""
    found = table_of(manifest_of(columns, table))
    if table == "long":
        return {name: found[name] for name in columns}
    traded = found["traded"].astype(bool)
    assert all(np.isnan(found[name][~traded]).all() for name in columns)
    return {name: found[name][traded] for name in columns}


def expectations(frame, x):
    """By expression, what pandas makes of the column `x`."""

    def through(function, values=frame[x]):
        return values.groupby(frame.symbol).transform(function)

    def across(function, values=frame[x]):
        return values.groupby(frame.timestamp).transform(function)

    def zscore(values):
        return (values - values.mean()) / values.std(ddof=0)

    def ema(values, n):
        known = values.dropna()
        seeded = pd.concat([known.rolling(n).mean().iloc[n - 1 : n], known.iloc[n:]])
        return seeded.ewm(span=n, adjust=False).mean().reindex(values.index)

    def deviation(values, n):  # Pandas' running one is not 0 where the values are equal.
        return values.rolling(n).apply(lambda window: window.std(ddof=1), raw=True)

    def correlation(values):
        return values.rolling(9).corr(frame.volume[values.index])

    expected = {
        "lag(x, 0)": frame[x],
        "lag(x, 3)": through(lambda s: s.shift(3)),
        "lag(x, 2 * 40)": through(lambda s: s.shift(80)),
        "corr(x, volume, 9)": through(correlation),
        "rank(x)": across(lambda s: s.rank(pct=True)),
        "zscore(x)": across(zscore),
        "demean(x)": across(lambda s: s - s.mean()),
        "fill(lag(x, 1), -open)": through(lambda s: s.shift()).fillna(-frame.open),
        "sma(rank(x - lag(x, 2)), 3)": through(
            lambda s: s.rolling(3).mean(),
            across(lambda s: s.rank(pct=True), through(lambda s: s.diff(2))),
        ),
        "max(log(1 + x), 1, sqrt(x)) - x^2": np.maximum(
            np.maximum(np.log1p(frame[x]), 1), frame[x] ** 0.5
        )
        - frame[x] ** 2,
    }
    for n in (1, 2, 7, 16, 80):
        for ours, theirs in {
            "sma": "mean",
            "sum": "sum",
            "lowest": "min",
            "highest": "max",
        }.items():
            expected[f"{ours}(x, {n})"] = through(lambda s, n=n, f=theirs: s.rolling(n).agg(f))
        expected[f"ema(x, {n})"] = through(lambda s, n=n: ema(s, n))
        expected[f"std(x, {n + 1})"] = through(lambda s, n=n: deviation(s, n + 1))
    return {
        text.replace("max", "MAX").replace("x", x).replace("MAX", "max"): values
        for text, values in expected.items()
    }


@pytest.mark.parametrize(("table", "x"), [("bars", "close"), ("long", "close"), ("long", "score")])
def test_every_function_agrees_with_pandas(frame, table, x):
    expected = expectations(frame, x)
    found = compute({text: text for text in expected}, table)
    for text, values in expected.items():
        np.testing.assert_allclose(found[text], values, rtol=1e-9, atol=1e-11, err_msg=text)
    assert sum(np.isfinite(values).any() for values in found.values()) >= len(found) - 5


@pytest.mark.parametrize("table", ["bars", "long"])
def test_indicators_run_over_a_symbols_own_rows(frame, table):
    found = compute({"rsi_14": "rsi_14", "range": "lag(atr_5, 1) / close"}, table)
    for _, own in frame.groupby("symbol"):
        np.testing.assert_allclose(found["rsi_14"][own.index], talib.RSI(own.close, 14))
        expected = talib.ATR(own.high, own.low, own.close, 5).shift() / own.close
        np.testing.assert_allclose(found["range"][own.index], expected)


def test_what_is_undefined_is_a_gap_and_stays_one(frame):
    gap = frame.score.isna()
    undefined = gap | (frame.score == 0)
    gaps = {
        "score > 1": gap,
        "score == score || 1": gap,
        "score ? 1 : 2": gap,
        "score ^ 0": gap,
        "min(score, 1)": gap,
        "1 / score": undefined,
        "tanh(1 / score)": undefined,
        "log(score) < 5": undefined,
        "sqrt(score - 1)": undefined,
        "score != 0 ? 1 / score : 0": gap,
        "close > 0 ? 1 : score": gap & False,
        "fill(1 / score, 0)": gap & False,
        "sum(1e308, 2)": gap | True,
    }
    found = compute({text: text for text in gaps}, "long")
    for text, expected in gaps.items():
        np.testing.assert_array_equal(np.isnan(found[text]), expected, text)


def test_equal_values_have_their_own_mean_and_no_spread(frame):
    columns = {"mean": "sma(0.1, 7)", "spread": "std(0.1, 7)", "centred": "demean(0.1)"}
    found = compute(columns | {"z": "zscore(0.1)", "r": "corr(0.1, close, 7)"}, "bars")
    assert [set(found[name][-100:]) for name in columns] == [{0.1}, {0}, {0}]
    assert np.isnan(found["z"]).all() and np.isnan(found["r"]).all()


def test_neither_a_high_level_nor_a_past_spike_costs_digits(cli, frame):
    frame["score"] = 1e9 + frame.close
    frame.loc[0, "score"] = 1e30
    write(cli, frame)
    own = frame.symbol == "A"
    found = compute({"spread": "std(score, 10)"}, "long")["spread"][own]
    expected = sliding_window_view(frame.score[own][1:] - 1e9, 10).std(axis=1, ddof=1)
    np.testing.assert_allclose(found[10:], expected, rtol=1e-12)


def test_columns_read_each_other_in_any_order(frame):
    columns = {"twice": "2 * rank + return - close", "rank": "rank(return)", "return": "CLOSE - 1"}
    found = compute(columns | {"close": "close", "volume": "log(volume)"}, "bars")
    np.testing.assert_allclose(found["twice"], 2 * found["rank"] - 1, atol=1e-12)
    np.testing.assert_allclose(found["volume"], np.log(frame.volume))


def all_kinds(frame, table):
    texts = [*expectations(frame, "close" if table == "bars" else "score"), "rank(rsi_5) + obv"]
    return {f"c{number}": text for number, text in enumerate(texts)}


@pytest.mark.parametrize("table", ["bars", "long"])
@pytest.mark.parametrize("kept", [1, 33, 64])
def test_later_rows_change_no_earlier_bit(cli, frame, table, kept):
    columns = all_kinds(frame, table)
    before = compute(columns, table)
    cut = frame.timestamp.unique()[kept]
    past = frame[frame.timestamp < cut]
    future = market(seed=50).query("timestamp >= @cut")
    write(cli, pd.concat([past, future.drop(future.index[5::7]), future[-1:].assign(symbol="E")]))
    after = compute(columns, table)
    for name, text in columns.items():
        assert before[name][: len(past)].tobytes() == after[name][: len(past)].tobytes(), text
    assert before["c0"][len(past) :][:9].tobytes() != after["c0"][len(past) :][:9].tobytes()


@pytest.mark.parametrize("table", ["bars", "long"])
def test_a_growing_table_gives_the_bits_of_the_whole(frame, table):
    manifest = manifest_of(all_kinds(frame, table), table)
    whole = table_of(manifest)
    data = {f"whole_{name}": manifest["data"][name] for name in ("bars", "long")}
    history = "2024-01-01T22:00:00Z"  # The end of the episode's first bar.
    for name in ("bars", "long"):
        data[name] = {"type": "replay", "table": f"whole_{name}", "history": history}
    env, seen = watched(manifest | {"data": data | {"alpha": manifest["data"]["alpha"]}})
    env.reset(seed=0)
    while not any(env.step(np.zeros(len(SYMBOLS)))[2:4]):
        pass
    env.close()
    assert len({len(part["stamps"]) for part in seen}) > 60
    for part in seen:
        for name in whole.keys() - {"period"}:
            assert part[name].tobytes() == whole[name][: len(part[name])].tobytes(), name


@pytest.mark.parametrize(("table", "own"), [("bars", "traded"), ("long", "symbol")])
def test_the_rows_symbols_and_timing_are_the_tables(frame, table, own):
    manifest = manifest_of({"x": "1"}, table)
    source, found = table_of(manifest, table), table_of(manifest)
    assert found.keys() == {"stamps", "known_at", "period", own, "x"}
    for name in found.keys() - {"x"}:
        np.testing.assert_array_equal(found[name], source[name])


def window(**more):
    return {"f": {"type": "window", "table": "alpha", "length": 1} | more}


def test_a_table_of_dates_still_needs_a_delay(cli):
    save(cli, "bars.csv", random_bars(100))
    cli.write("mood.csv", "date,value\n2024-01-01,1\n2024-01-02,3\n2024-01-03,7\n")
    data = trading()["data"] | {"mood": {"type": "table", "path": "mood.csv"}}
    data["alpha"] = derived("mood", {"value": "value - lag(value, 1)"})
    feature = {"type": "sentiment", "table": "alpha", "column": "value", "outputs": ["value"]}
    assert "only with dates" in cli.refusal(trading(data=data, features={"f": feature}))
    times, seen = observe(cli, trading(data=data, features={"f": feature | {"delay": "1d"}}))
    assert_close(seen["f"][:, 0], np.select([times.day > 3, times.day > 2], [4, 2], 0))


def test_a_window_shows_each_row_when_its_bar_ends_and_holds_it_through_a_halt(cli, frame):
    times, seen = observe(cli, manifest_of({"x": "rank(close)"}, features=window()))
    closes = frame.pivot(index="timestamp", columns="symbol", values="close")
    assert_close(seen["f"], closes.rank(axis=1, pct=True).ffill().shift(freq="1h").loc[times])


def test_a_swap_changes_the_values_from_that_step_on(cli, frame):
    def play(text, *options):
        return observe(cli, manifest_of({"x": text}, features=window()), *options)[1]["f"]

    swapped = play("rank(close)", "--swap", '10:data.alpha.columns.x="sma(volume, 3)"')
    np.testing.assert_array_equal(swapped[:10], play("rank(close)")[:10])
    np.testing.assert_array_equal(swapped[11:], play("sma(volume, 3)")[11:])


def waiting(text, **more):
    """On 300 hourly bars, with no stated start."""
    data = {"bars": {"type": "synthetic", "rows": 300}, "alpha": derived("bars", {"x": text})}
    data["alpha"]["columns"]["unused"] = "sma(close, 280)"
    return trading(data=data, features=window(columns=["x"], **more))


@pytest.mark.parametrize(
    ("text", "settings", "first_bar"),
    [
        ("close", {}, 0),
        ("sma(close, 200)", {}, 199),
        ("lag(sma(close, 200), 3)", {"length": 8}, 209),
        ("sma(close, 200)", {"normalize": "log_return", "delay": "2h"}, 202),
    ],
)
def test_episodes_wait_for_a_full_window_of_the_columns_shown(cli, text, settings, first_bar):
    first = cli.play(waiting(text, **settings), signals=["bar", "f"])[0]
    assert first["bar"] == first_bar
    assert all(value != 0 for name, value in first.items() if name.startswith("f["))


def test_they_wait_for_a_replay_of_those_columns_too(cli):
    manifest = waiting("sma(close, 50)", max_age="2d")
    replay = {"type": "replay", "table": "whole", "history": 200}
    manifest["data"] = {"bars": manifest["data"]["bars"], "whole": manifest["data"]["alpha"]}
    manifest["data"]["alpha"] = replay
    assert cli.play(manifest, None, "--steps", 1, signals=["bar"])[0]["bar"] >= 49


def test_a_late_listing_holds_up_no_other_symbol(cli, frame):
    manifest = manifest_of({"x": "sma(close, 5)"}, features=window(), env={"type": "trading"})
    assert cli.play(manifest, signals=["bar"])[0]["bar"] == 4


def test_a_start_or_a_swap_within_the_warm_up_is_refused(cli):
    assert "too little data for the warm-up of features.f" in cli.refusal(
        waiting("sma(close, 301)")
    )
    swap = ["--swap", '10:data.alpha.columns.x="sma(close, 200)"']
    assert "enough history only from" in cli.refusal(waiting("close"), None, *swap)
    assert cli.play(waiting("close"), None, *swap, "--allow-cold", signals=["f"])[20]["f[0]"] == 0


def test_a_swap_on_live_bars_gives_the_bits_of_the_whole_file(cli):
    manifest = waiting("ema(close, 200) / std(close, 20)", length=3)
    options = ["--swap", '30:data.alpha.columns.x="corr(close, volume, 50)"']
    whole = cli.play(manifest, None, *options, signals=["time", "f"])
    assert whole != cli.play(manifest, signals=["time", "f"])
    bars = {"type": "replay", "table": "whole", "history": whole[0]["time"]}
    manifest["data"] = {"whole": manifest["data"]["bars"], **manifest["data"], "bars": bars}
    manifest["features"]["f"]["max_age"] = "1d"
    assert cli.play(manifest, None, *options, signals=["time", "f"]) == whole


def test_a_bad_swap_leaves_the_old_columns(frame):
    with envrack.make(manifest_of({"x": "close"}, features=window())) as env:
        env.reset(seed=0)
        with pytest.raises(envrack.InputError, match="would read the future"):
            env.unwrapped.swap("data.alpha.columns.x", "lag(close, -1)")
        shown = env.step(np.zeros(len(SYMBOLS)))[0]["f"]
        assert_close(shown.ravel(), env.unwrapped.signal("price").ravel())


def test_it_passes_the_checks(cli, frame):
    columns = {"x": "zscore(std(log_return_1, 5))", "y": "rank(sma(volume, 4))"}
    path = cli.write("m.json", manifest_of(columns, features=window()))
    assert json.loads(cli("check", path, "--json").stdout)["passed"]


def nested(depth):
    return "lag(" * depth + "close" + ", 0)" * depth


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"x": "lag(close, -1)"}, "not -1, which would read the future"),
        ({"x": "sma(close, 1 - 3)"}, "not -2, which would read the future"),
        ({"x": "sma(close, 0)"}, "from 1 to 1000000, not 0"),
        ({"x": "std(close, 1)"}, "from 2 to 1000000, not 1"),
        ({"x": "sum(close, 2.5)"}, "not 2.5"),
        ({"x": "sum(close, 1000001)"}, "not 1000001"),
        ({"x": "sum(close, 1 / 0)"}, "a whole number of rows"),
        ({"x": "lag(close, volume)"}, "cannot depend on 'volume'"),
        ({"x": "sma(close)"}, 'Too few parameters for function "sma"'),
        ({"x": "rank(close, 5)"}, 'Too many parameters for function "rank"'),
        ({"x": "zscor(close)"}, "unknown function 'zscor'; did you mean 'zscore'?"),
        ({"x": "shift(close, 1)"}, "unknown function 'shift'; write lag(x, n)"),
        ({"x": "mean(close, 5)"}, "write sma(x, n)"),
        ({"x": "RSI(close, 14)"}, "a name with no brackets, such as rsi_14"),
        ({"x": "close > 1 and(score > 1)"}, "Join conditions with &&"),
        ({"x": "(close > 1) & (score > 1)"}, "Join conditions with &&"),
        ({"x": "30 < rsi_14 <= 70"}, "write 30 < x && x < 70"),
        ({"x": "sma(1 == abs(score) != 2, 5)"}, "write 30 < x && x < 70"),
        ({"x": "max(sma(close, 5))"}, "gives its one argument back"),
        ({"x": "clsoe"}, "unknown column or indicator 'clsoe'; did you mean 'close'?"),
        ({"x": "close[1]"}, "unknown column or indicator 'close[1]'"),
        ({"x": "rsi_0"}, "a period is a whole number"),
        ({"x": "symbol + 1"}, "column 'symbol' of table 'long' holds text"),
        ({"x": "close +"}, 'cannot read "close +"'),
        ({"x": "close = 1"}, "cannot assign"),
        ({"x": nested(33)}, "deeper than the limit of 32"),
        ({"x": "1+" * 2000 + "1"}, "4000"),
        ({"x": 3}, "text"),
        ({"x": "lag(x, 1)"}, "cycle, x -> x"),
        ({"x": "y", "y": "1 + z", "z": "sma(x, 2)"}, "cycle, x -> y -> z -> x"),
        ({"x": "sma(volume, 2)", "volume": "log(volume)"}, "is both a column of table 'long'"),
        ({"Symbol": "1"}, "choose another name"),
        ({"traded": "1"}, "choose another name"),
    ],
)
def test_a_bad_expression_is_refused_with_its_place(cli, frame, columns, cause):
    message = cli.refusal(manifest_of(columns, "long"))
    assert f"data.alpha.columns.{next(iter(columns))}" in message
    assert cause in message


def test_the_limits_themselves_are_allowed(cli, frame):
    columns = {f"c{i}": f"c{i + 1}" for i in range(998)} | {"c998": nested(32)}
    found = compute(columns | {"far": "std(close, 1000000)"}, "long")
    np.testing.assert_array_equal(found["c0"], frame.close)
    assert np.isnan(found["far"]).all()
    assert "give from 1 to 1000" in cli.refusal(manifest_of(columns | {"a": "1", "b": "1"}))
    assert "give from 1 to 1000" in cli.refusal(manifest_of({}))


def test_an_unknown_table_and_an_indicator_with_no_prices_are_refused(cli, frame):
    assert "data.alpha.table: unknown table 'later'" in cli.refusal(
        manifest_of({"x": "1"}, "later")
    )
    manifest = manifest_of({"x": "close"})
    manifest["data"]["beta"] = derived("alpha", {"y": "rsi_14"})
    assert "reads a column 'close', and table 'alpha' has none" in cli.refusal(manifest)


def test_likely_slips_get_a_notice(cli, frame):
    def notices(columns):
        path = cli.write("m.json", manifest_of(columns, "long"))
        found = json.loads(cli("describe", path, "--json").stdout)["notices"]
        return " ".join(notice for notice in found if "data.alpha" in notice)

    assert notices({"x": "sma(close, 5)"}) == ""
    assert "column 'x' has no value in any row" in notices({"x": "sma(close, 500)"})
    save(cli, "long.csv", frame.rename(columns={"symbol": "breed"}).set_index("timestamp"))
    assert "repeats stamps and names no symbols" in notices({"x": "sma(close, 5)"})


def told(manifest):
    with envrack.make(manifest) as env:
        return [text for text in env.describe()["notices"] if text.startswith("data.alpha")]


def test_an_extreme_of_a_column_and_a_count_gets_a_notice(frame):
    (notice,) = told(manifest_of({"x": "close / max(close, 20)"}))
    assert "columns.x" in notice and "write highest(close, 20)" in notice
    plain = [
        "max(20, close) + min(close, 1) + min(close, 2.5) + min(max(close, -5), 5)",
        "(close > 1) == (open >= 1) && close < 9 || open != 2 ? close > 3 : max(open < 4, low < 5)",
    ]
    assert not told(manifest_of(dict(zip("xy", plain, strict=True))))


def filings(cli, frame):
    """Each symbol reports at every fourth stamp, and no two at the same."""
    turn = frame.timestamp.rank(method="dense").astype(int) % 4
    rows = frame[frame.symbol.map(SYMBOLS.index) == turn]
    save(cli, "long.csv", rows.set_index("timestamp"))
    manifest = manifest_of({"x": "rank(x)"}, "carried")
    carried = derived("long", {"x": "score + lag(close, 1)"}) | {"carry": True}
    ranked = manifest["data"].pop("alpha")
    manifest["data"] |= {"carried": carried, "alpha": ranked}
    return rows, manifest


def test_symbols_that_report_apart_are_compared_once_they_are_carried(cli, frame):
    assert not told(manifest_of({"x": "rank(close)"}, "long"))
    rows, manifest = filings(cli, frame)
    assert '"carry": true' in told(manifest_of({"x": "rank(close)"}, "long"))[0]
    assert not told(manifest_of({"x": "lag(close, 1)"}, "long")) + told(manifest)
    rows = rows.assign(x=rows.score + rows.groupby("symbol").close.shift())
    wide = rows.pivot(index="timestamp", columns="symbol").ffill()
    expected = wide.x.rank(axis=1, pct=True).to_numpy()[wide.close.notna()]
    np.testing.assert_array_equal(np.sort(table_of(manifest)["x"]), np.sort(expected))
    manifest["data"]["carried"]["table"] = "bars"
    manifest["data"]["carried"]["columns"] = {"x": "close"}
    assert "data.carried.carry: table 'bars' has no column of symbols" in cli.refusal(manifest)


def test_carried_rows_are_the_same_live(cli, frame):
    manifest = filings(cli, frame)[1]
    manifest["features"] = {"f": {"type": "window", "table": "alpha", "length": 1, "max_age": "9d"}}
    whole = cli.play(manifest, signals=["time", "f"])
    data = manifest["data"]
    replay = {"type": "replay", "history": whole[0]["time"]}
    live = {name: replay | {"table": f"all_{name}"} for name in ("bars", "long")}
    manifest["data"] = {f"all_{name}": data[name] for name in live} | data | live
    assert cli.play(manifest, signals=["time", "f"]) == whole
