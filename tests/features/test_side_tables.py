"""Sentiment, the order book and the calendar, on examples worked by hand."""

import numpy as np
import pandas as pd
import pytest
from support.market import assert_close, observe, random_bars, save, with_features


def side(cli, name, header, *rows):
    """Each row starts with a time on the first day of the bars."""
    lines = [f"timestamp,{header}", *(f"2024-01-01 {row}" for row in rows)]
    cli.write(f"{name}.csv", "\n".join(lines) + "\n")


def show(cli, feature, tables, hours=6, **more):
    cli.write_bars([100] * hours)
    return observe(cli, with_features({"f": feature}, tables, **more))[1]["f"]


def sentiment(**more):
    return {"type": "sentiment", "table": "mood", "column": "score", **more}


def test_a_value_shows_from_its_delay_until_it_is_older_than_max_age(cli):
    side(cli, "mood", "score", "01:00,7", "01:00,8", "03:00,", "04:01,-2")
    values = show(cli, sentiment(delay="1h", max_age="2h"), ["mood"])
    assert values.tolist() == [[0, 0], [8, 1], [8, 1], [8, 1], [0, 0], [-2, 1]]


def test_news_decays(cli):
    side(cli, "mood", "score", "02:00,1", "03:00,4")
    outputs = ["mean", "count", "sum", "recent", "age_days"]
    values = show(cli, sentiment(half_life="1h", max_age="1h", outputs=outputs), ["mood"], 5)
    worked = [[1, 1, 1, 1, 0], [3, 1.5, 4.5, 2, 0], [3, 0.75, 2.25, 1, 1 / 24]]
    assert_close(values, [[0] * 5, *worked, [0] * 5])
    assert_close(show(cli, sentiment(half_life="1h"), ["mood"])[4], [3, 0.375])


def test_news_goes_to_its_own_symbol(cli):
    for symbol in "ABC":
        save(cli, f"folder/{symbol}.csv", random_bars(2))
    side(cli, "mood", "Ticker,score", "00:10,B,1", "00:20,Z,9", "01:30,A,2")
    values = show(cli, sentiment(), ["mood"], bars="folder")
    assert values.tolist() == [[0, 0, 1, 1, 0, 0], [2, 1, 1, 1, 0, 0]]
    assert "no rows for C" in cli("run", "manifest.json").stdout
    assert "features.f.symbols" in cli.refusal(with_features({"f": sentiment()}, ["mood"]))
    assert show(cli, sentiment(symbols=["Z"]), ["mood"])[0].tolist() == [9, 1]


@pytest.mark.parametrize(
    "feature",
    [
        sentiment(),
        {"type": "window", "table": "mood", "length": 1},
        {"type": "order_book", "table": "mood", "outputs": ["spread"]},
    ],
)
def test_unnamed_bars_take_a_tables_only_symbol_with_a_notice(cli, feature):
    side(cli, "mood", "symbol,score,bid_price,bid_size,ask_price,ask_size", "00:30,ETH,2,1,1,3,1")
    notice = "the rows of 'ETH' in table 'mood' are used for bars that have no name"
    assert show(cli, feature, ["mood"])[0, 0] == 2
    assert notice in cli("run", "manifest.json").stdout
    for entry, env in [(feature, {"symbols": ["ETH"]}), (feature | {"symbols": ["ETH"]}, {})]:
        assert show(cli, entry, ["mood"], **env)[0, 0] == 2
        assert "no name" not in cli("run", "manifest.json").stdout


@pytest.mark.parametrize(
    "feature",
    [
        sentiment(),
        {"type": "window", "table": "mood", "length": 1},
        {"type": "indicators", "table": "mood", "close_column": "score", "names": ["sma_1"]},
        {"type": "order_book", "table": "mood"},
    ],
)
def test_every_reader_of_dates_must_state_a_delay(cli, feature):
    cli.write_bars([100] * 30)
    header = "date,score,bid_price,bid_size,ask_price,ask_size\n"
    cli.write("mood.csv", header + "2024-01-01,2,1,1,3,1\n2024-01-02,9,8,1,10,1\n")
    assert "features.f.delay" in cli.refusal(with_features({"f": feature}, ["mood"]))
    values = show(cli, feature | {"delay": "1d"}, ["mood"], 30)
    assert values[-1, 0] == 2


TARDIS = ",".join(
    f"{side}[{level}].{part}"
    for level in range(2)
    for side in ["asks", "bids"]
    for part in ["price", "amount"]
)
LOBSTER = "ask_price_1,ask_size_1,bid_price_1,bid_size_1,AskPrice2,AskSize2,Bid Price 2,Bid Size 2"


def book(*outputs, **more):
    return {"type": "order_book", "table": "book", "outputs": outputs, **more}


@pytest.mark.parametrize("header", [TARDIS, LOBSTER])
def test_a_snapshot(cli, header):
    side(cli, "book", header, "01:00,1010,1,990,3,1020,2,970,4", "01:01,9,9,8,9,10,9,7,9")
    names = "mid spread microprice imbalance relative_spread relative_microprice bid_depth levels"
    values = show(cli, book(*names.split(), price_scale=0.1), ["book"])
    levels = [-0.01, 3, 0.01, 1, -0.03, 4, 0.02, 2]
    assert_close(values[0], [100, 2, 100.5, 0.4, 0.02, 0.005, 7, *levels])
    assert_close(show(cli, book("imbalance", depth=1), ["book"])[0], [0.5])
    assert "only 2 levels" in cli.refusal(with_features({"f": book("mid", depth=3)}, ["book"]))


def test_crossed_empty_and_stale_books_are_flagged(cli):
    rows = ["01:00,101,1,99,1,,,,", "02:00,98,1,99,1,,,,", "03:00,9999999999,0,99,1,,,,"]
    side(cli, "book", TARDIS, *rows, "04:00,101,1,99,1,,,,")
    values = show(
        cli, book("mid", "valid", "crossed", "empty", "age_seconds", max_age="1h"), ["book"]
    )
    sound, empty = [100, 1, 0, 0], [0, 0, 0, 1, 0]
    crossed = [98.5, 0, 1, 0, 0]
    assert values.tolist() == [[*sound, 0], crossed, empty, [*sound, 0], [*sound, 3600], empty]
    done = cli(*cli.run_words(with_features({"f": book("mid")}, ["book"])))
    assert "crossed or empty snapshots (2)" in done.stdout


@pytest.mark.parametrize(
    ("column", "buy", "sell"),
    [("side", "Buy", "sell"), ("side", 1, -1), ("is_buyer_maker", "False", "True")],
)
def test_flows_add_up_over_the_last_bar(cli, column, buy, sell):
    # The bid grows by 2, then rises with 4 as the ask is lifted, taking its 1 away.
    rows = ["01:00,101,1,99,3", "01:20,101,1,99,5", "02:00,102,6,100,4", "02:30,101,7,99,2"]
    side(cli, "book", "ask_price,ask_amount,bid_price,bid_amount", *rows)
    side(cli, "trades", f"{column},amount", f"01:00,{sell},5", f"01:30,{buy},3", f"02:00,{sell},1")
    feature = book("order_flow_imbalance", "trade_flow_imbalance", trades="trades")
    values = show(cli, feature, ["book", "trades"], 4)
    assert values.tolist() == [[0, -1], [7, 0.5], [-11, 0], [0, 0]]


def test_a_book_or_trades_that_cannot_be_read_are_refused(cli):
    cli.write_bars([100] * 4)
    side(cli, "book", "ask_price_1,ask_size_1,bid_price_1", "01:00,2,1,1")
    manifest = with_features({"f": book("trade_flow_imbalance", trades="t")}, ["book", "t"])
    side(cli, "t", "side,amount", "01:00,ask,1")
    assert "no bid amount for level 1" in cli.refusal(manifest)
    side(cli, "book", "ask_price,ask_size,bid_price,bid_size", "01:00,2,1,1,1")
    assert "has side 'ask' at 2024-01-01T01:00:00Z" in cli.refusal(manifest)


def test_the_calendar_follows_a_zones_clock(cli):
    save(cli, "bars.csv", random_bars(150, start="2024-03-28", period="50min"))
    names = ["time_of_day", "hour", "day_of_week", "weekend", "day_of_month", "month"]
    plain = {"type": "calendar", "timezone": "Europe/London"}
    times, values = observe(cli, with_features({"a": plain | {"outputs": names}, "b": plain}))
    local = pd.Series(times.tz_convert("Europe/London")).dt
    share, weekday = (local.hour + local.minute / 60) / 24, local.day_of_week
    expected = [share, local.hour, weekday, weekday >= 5, local.day, local.month]
    assert_close(values["a"], np.transpose(expected))
    waves = [wave(2 * np.pi * turn) for turn in [share, weekday / 7] for wave in [np.sin, np.cos]]
    assert_close(values["b"], np.transpose(waves))


def test_the_order_book_exchange_tells_of_an_assumed_symbol_too(cli):
    cli.write_bars([100] * 4)
    side(cli, "book", "symbol,bid_price,bid_size,ask_price,ask_size", "00:30,ETH,99,1,101,1")
    exchange = {"exchange": {"type": "order_book", "table": "book"}}
    for env, is_told in [({}, True), ({"symbols": ["ETH"]}, False)]:
        manifest = with_features({"a": {"type": "account"}}, ["book"], **env) | exchange
        said = cli(*cli.run_words(manifest)).stdout
        assert ("the rows of 'ETH' in table 'book' are used" in said) == is_told
