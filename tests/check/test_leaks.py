"""A column that was computed from the future gets a notice and fails the check. Others do not."""

import json

import numpy as np
import pandas as pd
import pytest
from support.cli import trading
from support.leaks import bars_of, walk

HOUR = pd.Timedelta("1h")


def showing(cli, close, columns, feature=None, **entries):
    """A manifest with the columns in the table `mine`, each row stamped when the agent sees it."""
    cli.write("bars.csv", bars_of(close).to_csv())
    cli.write("mine.csv", pd.DataFrame(columns).dropna().to_csv(index_label="timestamp"))
    manifest = trading(features={"mine": feature or {"type": "window", "length": 1}}, **entries)
    manifest["features"]["mine"].setdefault("table", "mine")
    manifest["data"]["mine"] = {"type": "table", "path": "mine.csv"}
    return manifest


def at_ends(series):
    return series.shift(freq=HOUR)


def notices(cli, manifest):
    described = json.loads(cli("describe", cli.write("m.json", manifest), "--json").stdout)
    return [notice for notice in described["notices"] if "the future" in notice]


def verdict(cli, manifest, expect):
    report = json.loads(cli("check", cli.write("m.json", manifest), "--json", expect=expect).stdout)
    return next(line for line in report["checks"] if line["check"] == "leaks")


def noise(like, seed=1):
    return like.std() * np.random.default_rng(seed).normal(size=len(like))


LEAKS = {
    "return": (lambda c: c.pct_change().shift(-1), "`period`"),
    "price": (lambda c: c.shift(-1), "its change"),
    "centred": (lambda c: c.rolling(5, center=True).mean() / c - 1, "centred window"),
    "wide_centred": (lambda c: c.rolling(21, center=True).mean(), "later rows"),
    "wide_distance": (lambda c: c.rolling(21, center=True).mean() / c - 1, "later rows"),
    "label": (lambda c: (c.shift(-1) > c) * 1.0, "like a label"),
    "rare_label": (lambda c: (c.pct_change().shift(-1) > 0.02) * 1.0, "like a label"),
    "noisy": (lambda c: c.pct_change().shift(-1) + noise(c.pct_change()), "next bar"),
    "second_bar": (lambda c: c.pct_change().shift(-2), "after the next 1"),
    "fifth_bar": (lambda c: c.pct_change().shift(-5), "after the next 4"),
    "five_bars": (lambda c: c.shift(-5) / c - 1, "later rows"),
    "sixty_bars": (lambda c: c.shift(-60) / c - 1, "next 64 bars"),
    "own_day": (lambda c: c.groupby(c.index.date).transform("last"), "every 1d"),
}


@pytest.mark.parametrize("name", LEAKS)
def test_composing_names_a_leak_and_its_cause(cli, name):
    make, words = LEAKS[name]
    close = walk(3000)
    columns = {"fair": at_ends(close.pct_change()), name: at_ends(make(close))}
    (notice,) = notices(cli, showing(cli, close, columns))
    assert notice.startswith(f"features.mine: 'mine.{name}' knows the future")
    assert words in notice


@pytest.mark.parametrize("name", ["return", "rare_label", "fifth_bar", "own_day"])
def test_the_check_fails_on_it(cli, name):
    close = walk(3000)
    manifest = showing(cli, close, {name: at_ends(LEAKS[name][0](close))})
    manifest["env"]["episode"] = {"steps": 10}  # The check must get past these few bars.
    assert verdict(cli, manifest, 1)["detail"].startswith(f"'mine.{name}' knows the future")


def test_a_weak_leak_only_warns(cli):
    close = walk(5000)
    change = close.pct_change()
    manifest = showing(cli, close, {"weak": change + 2.3 * noise(change)})
    assert "may know the future" in notices(cli, manifest)[0]
    assert verdict(cli, manifest, 0)["status"] == "warning"


def test_a_short_file_is_enough_and_a_tiny_one_is_skipped(cli):
    close = walk(30)
    manifest = showing(cli, close, {"change": close.pct_change()})
    assert "knows the future" in notices(cli, manifest)[0]
    assert verdict(cli, manifest, 1)["status"] == "failed"
    tiny = showing(cli, close[:12], {"change": close[:12].pct_change()})
    assert verdict(cli, tiny, 0)["status"] == "skipped"


def test_the_line_counts_the_columns_that_it_could_not_judge(cli):
    close = walk(300)
    columns = {"fair": at_ends(close), "seldom": close.resample("30h").last()}
    manifest = showing(cli, close, pd.DataFrame(columns).ffill())
    detail = verdict(cli, manifest, 0)["detail"]
    assert detail.startswith("none in 1 column ")
    assert detail.endswith("; 1 changed too seldom to be judged")


def test_a_daily_row_that_is_shown_from_its_midnight(cli):
    close = walk(2400)
    daily = {"change": close.resample("1D").last().pct_change()}
    feature = {"type": "window", "length": 3, "delay": "0s"}
    assert "next 24 bars" in notices(cli, showing(cli, close, daily, feature))[0]
    assert not notices(cli, showing(cli, close, daily, feature | {"delay": "1d"}))


@pytest.mark.parametrize("filled", [True, False])
def test_a_value_that_is_held_for_hundreds_of_rows(cli, filled):
    close = walk(16_000)
    change = close.resample("250h").last().pct_change()
    manifest = showing(cli, close, {"unused": close}, {"type": "window", "length": 1})
    columns = pd.DataFrame({"early": change, "fair": change.shift()})
    columns = columns.reindex(close.index, method="ffill" if filled else None)
    cli.write("mine.csv", columns.to_csv())
    (notice,) = notices(cli, manifest)
    assert "'mine.early' knows the future" in notice


@pytest.mark.parametrize(
    "entries",
    [
        {"env": {"type": "trading", "execute_on": "6h"}},
        {"action": {"type": "levels", "levels": [0, 1], "repeat": 4}},
    ],
)
def test_decisions_may_be_further_apart_than_the_bars(cli, entries):
    close = walk(1500)
    manifest = showing(cli, close, {"change": close.pct_change()}, **entries)
    assert "knows the future" in notices(cli, manifest)[0]
    assert verdict(cli, manifest, 1)["status"] == "failed"


def test_sentiment_is_searched_too(cli):
    close = walk(2000)
    news = close.pct_change().sample(200, random_state=0).sort_index()
    feature = {"type": "sentiment", "column": "score"}
    manifest = showing(cli, close, {"score": news}, feature)
    assert "'mine.value' knows the future" in notices(cli, manifest)[0]


@pytest.mark.parametrize("leaked", ["S31", "S07"])
def test_one_symbol_of_fifty_with_a_further_column_of_bars(cli, leaked):
    closes = {f"S{i:02}": walk(300, seed=i) for i in range(50)}
    frames = {name: bars_of(c).assign(extra=c.pct_change().fillna(0)) for name, c in closes.items()}
    frames["S31"]["extra"] = closes[leaked].pct_change().shift(-1).fillna(0)
    cli.write("bars.csv", pd.concat(frames, names=["symbol"]).to_csv())
    manifest = trading(
        action={"type": "weights"},
        features={"mine": {"type": "window", "length": 12, "columns": ["close", "extra"]}},
    )
    for text in (*notices(cli, manifest), verdict(cli, manifest, 1)["detail"]):
        assert "'mine.extra' of S31 knows the future" in text
        assert f"the return of {leaked}" in text
    assert len(notices(cli, manifest)) == 1


def test_a_derived_column_passes_on_the_leak_of_what_it_reads(cli):
    close = walk(400)
    manifest = showing(cli, close, {"unused": close})
    cli.write("bars.csv", bars_of(close).assign(next=close.shift(-1).ffill()).to_csv())
    columns = {"early": "sma(next, 3) / close", "fair": "sma(lag(next, 1), 3) / close"}
    manifest["data"]["mine"] = {"type": "derived", "table": "bars", "columns": columns}
    (notice,) = notices(cli, manifest)
    for text in (notice, verdict(cli, manifest, 1)["detail"]):
        assert "'mine.early' knows the future" in text
        assert "mine.fair" not in text


@pytest.mark.parametrize(("lead", "status"), [(0, "ok"), (1, "failed")])
def test_a_feature_beside_relative_alpha(cli, lead, status):
    days = pd.date_range("2020-01-01", periods=500, name="timestamp")
    closes = {name: walk(500, seed).set_axis(days) for seed, name in enumerate("ABCD")}
    frames = {
        name: bars_of(close).assign(extra=close.pct_change().shift(-lead).fillna(0))
        for name, close in closes.items()
    }
    cli.write("bars.csv", pd.concat(frames, names=["symbol"]).to_csv())
    manifest = trading(
        env={"type": "relative_alpha", "task": "short"},
        action=None,
        exchange=None,
        features={"mine": {"type": "window", "length": 1, "columns": ["extra"]}},
    )
    found = verdict(cli, manifest, lead)
    assert found["status"] == status
    assert found["detail"].startswith("'mine.extra' of " if lead else "none in ")


def test_a_mark_silences_its_own_column_alone(cli):
    close = walk(300)
    manifest = showing(cli, close, {"a": close.pct_change(), "b": close})
    (notice,) = notices(cli, manifest | {"intended_leaks": ["mine.a"]})
    assert "'mine.b'" in notice
    for marks in (["mine"], ["mine.a", "mine.b"]):
        assert not notices(cli, manifest | {"intended_leaks": marks})
    found = verdict(cli, manifest | {"intended_leaks": ["mine", "mine.c"]}, 0)
    assert found["status"] == "warning"
    assert "2 marked as intended" in found["detail"]
    assert "'mine.c'" in found["detail"]
    assert "intended_leaks: expected a list" in cli.refusal(manifest | {"intended_leaks": "mine"})


def test_live_bars_bring_the_notice_once(cli):
    close = walk(400)
    manifest = showing(cli, close, {"change": close.pct_change()})
    manifest["features"]["mine"]["max_age"] = "1d"
    history = close.index[100].isoformat()
    manifest["data"] = {f"whole_{name}": entry for name, entry in manifest["data"].items()} | {
        name: {"type": "replay", "table": f"whole_{name}", "history": history}
        for name in ("bars", "mine")
    }
    done = cli(*cli.run_words(manifest), "--steps", 290)
    assert done.stderr.count("the future") == 1


def self_predicting(kind):
    close, steps = walk(2000), np.arange(2000)
    bounce = np.random.default_rng(1).choice([-1, 1], 2000)
    return {
        "walk": close,
        "ticks": (close / 3).round() * 3,
        "bounce": close * (1 + 0.05 * bounce),
        "peg": 0 * close + 1 + 0.001 * bounce + close / 1e6,
        "wave": 0 * close + 100 + np.sin(steps / 9),
        "saw": 0 * close + 100 + steps % 7,
    }[kind]


@pytest.mark.parametrize("kind", ["walk", "ticks", "bounce", "peg", "wave", "saw"])
def test_what_comes_from_past_prices_stays_quiet(cli, kind):
    close = self_predicting(kind)
    columns = {
        "close": close,
        "change": close.pct_change(),
        "rose": (close.diff() > 0) * 1.0,
        "distance": close / close.ewm(span=10).mean() - 1,
        "above": (close > close.rolling(20).mean()) * 1.0,
        "highest": close.rolling(20).max(),
        "yesterday": close.resample("1D").last().shift().reindex(close.index, method="ffill"),
    }
    assert notices(cli, showing(cli, close, at_ends(pd.DataFrame(columns)))) == []


@pytest.mark.parametrize(("step", "period"), [("W-MON", "7d"), ("MS", "1mo"), ("QS", "3mo")])
def test_the_period_that_is_advised_mends_the_leak(cli, step, period):
    close = walk(2600).set_axis(pd.bdate_range("2010", periods=2600, name="timestamp"))
    change = close.resample(step, label="left", closed="left").last().pct_change()
    manifest = showing(cli, close, {"change": change}, {"type": "window", "length": 1, "delay": 0})
    assert f"about every {period})" in notices(cli, manifest)[0].replace("1w", "7d")
    manifest["data"]["mine"]["period"] = period
    assert not notices(cli, manifest)


def test_a_further_column_of_the_bars_is_not_told_to_get_a_period(cli):
    close = walk(300)
    manifest = showing(cli, close, {"x": close}, {"type": "window", "length": 1, "table": "bars"})
    manifest["features"]["mine"]["columns"] = ["x"]
    cli.write("bars.csv", bars_of(close).assign(x=close.shift(-1)).dropna().to_csv())
    (notice,) = notices(cli, manifest)
    assert "negative shift" in notice and "`period`" not in notice


def test_a_long_label_is_found_in_data_that_holds_just_twenty_of_it(cli):
    close = walk(1270)
    manifest = showing(cli, close, {"x": at_ends(close.shift(-60) / close)})
    assert "next 60 bars" in notices(cli, manifest)[0]
