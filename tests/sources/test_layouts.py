"""Files whose columns are not simply a bar's: studies, parts, scales, codes and trades."""

import numpy as np
import pandas as pd
import pytest
from support.data import (
    FIELDS,
    HEADER,
    bar,
    bar_ends,
    bars_at,
    bars_text,
    column,
    iso,
    load,
    notices,
    refusal,
    times,
)

HOURS = times(4, hours=1)
TRADES = {"period": "1m", "from_trades": {"price": "price", "amount": "size"}}


def written(header, cells):
    """`cells` makes a row's cells after its time from a bar's five values."""
    lines = [",".join(map(str, [time, *cells(*bar(row))])) for row, time in enumerate(HOURS)]
    return "\n".join([header] * bool(header) + lines) + "\n"


@pytest.mark.parametrize("shift", [0, 1])
def test_a_studys_close_is_not_mixed_into_the_bar(cli, shift):
    header = "Date,Open,High,Low,Last,Volume,Open,High,Low,Close"
    text = written(header, lambda *b: [*b, b[0] + shift, b[1], b[2], b[3] - 1])
    rows, summary = load(cli, text)
    assert rows == bars_at(HOURS) and "second set of prices" in notices(summary)
    assert load(cli, text, columns={"open": 2, "close": 10})[0][0]["close"] == bar(0)[3] - 1


def test_an_average_price_is_not_the_volume(cli):
    text = written("", lambda *b: [*b[:4], b[3] - 1, b[4], 17])
    rows, summary = load(cli, text)
    assert rows == bars_at(HOURS) and "column 6 lies between" in notices(summary)
    assert load(cli, text, columns={"volume": 6})[0][0]["volume"] == bar(0)[3] - 1


def test_parts_of_the_volume_are_added(cli):
    text = written("time,open,high,low,close,Up,Down", lambda *b: [*b[:4], b[4] - 7, 7])
    parts = {"volume": ["Up", 7]}
    assert load(cli, text, columns=parts)[0] == bars_at(HOURS)
    assert load(cli, text.replace(",7\n", ",\n", 1), columns=parts)[0][0]["volume"] == bar(0)[4] - 7
    assert "negative" in refusal(cli, text.replace(",7\n", ",-7\n", 1), columns=parts)
    assert "listed twice" in refusal(cli, text, columns={"volume": ["Up", 6]})


def test_prices_in_whole_billionths(cli):
    text = written(HEADER, lambda *b: [*(int(price * 1e9) for price in b[:4]), b[4]])
    assert "`price_scale`" in notices(load(cli, text)[1])
    rows, summary = load(cli, text, price_scale=1e-9)
    assert rows == bars_at(HOURS) and not summary["notices"]
    assert load(cli, bars_text(HOURS), price_scale=2.5)[0][0]["low"] == 2.5 * bar(0)[2]
    for scale in (0, -1, 1e300):
        assert "price_scale" in refusal(cli, text, price_scale=scale)


def test_widening_mends_only_a_range_that_is_too_narrow(cli):
    text = f"{HEADER}\n2024-01-10,9,12,10,13,1\n2024-01-11,11,12,10,11,1\n"
    assert "widen" in refusal(cli, text)
    rows, summary = load(cli, text, bad_rows="widen")
    assert [(row["low"], row["high"]) for row in rows] == [(9, 13), (10, 12)]
    assert "1 row had the high or low widened" in notices(summary)
    assert "is below" in refusal(cli, text.replace("11,12,10", "11,10,12"), bad_rows="widen")


@pytest.mark.parametrize("order", [1, -1])
def test_bars_from_trades_agree_with_pandas(cli, order):
    random = np.random.default_rng(0)
    seconds = pd.to_timedelta(np.sort(random.integers(0, 600, 400)), unit="s")
    trades = pd.DataFrame(
        {
            "symbol": random.choice(["A", "B"], 400),
            "price": random.integers(100, 110, 400),
            "size": random.integers(-9, 9, 400),
        },
        index=pd.Index(pd.Timestamp("2024-01-10") + seconds, name="time"),
    )
    cut = int(np.searchsorted(seconds, pd.Timedelta("270s")))
    cli.write("a.csv", trades[:cut][::order].to_csv())
    cli.write("b.csv", trades[cut:][::order].to_csv())
    rows = load(cli, None, None, type="bars", path=["b.csv", "a.csv"], **TRADES)[0]
    groups = trades.assign(size=trades["size"].abs()).groupby([pd.Grouper(freq="1min"), "symbol"])
    expected = groups["price"].ohlc().assign(volume=groups["size"].sum())
    assert [(row["timestamp"], row["symbol"], *map(row.get, FIELDS)) for row in rows] == [
        (iso(time), symbol, *values) for (time, symbol), *values in expected.itertuples()
    ]


def test_a_bar_of_trades_is_known_only_after_its_last(cli):
    text = "2024-01-10 15:00,buy,10,1\n2024-01-10 19:00,sell,11,1\n2024-01-12 10:00,buy,12,1\n"
    settings = {"period": "1d", "from_trades": {"price": 3, "amount": 4}, "timezone": "-05:00"}
    ends = bar_ends(cli, text, session={"close": "16:00"}, **settings)
    assert ends == ["2024-01-11T05:00:00Z", "2024-01-13T05:00:00Z"]
    assert column(load(cli, text, **settings)[0], "close") == [11, 12]


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"period": "1mo"}, "makes no months"),
        ({"stamps": "end"}, "does not apply"),
        ({"columns": {"close": 2}}, "remove `columns.close`"),
        ({"from_trades": {"price": "px", "amount": 3}}, "from_trades.price"),
    ],
)
def test_bad_settings_for_trades(cli, settings, why):
    assert why in refusal(cli, "time,price,size\n2024-01-10 15:00,10,1\n", **TRADES | settings)


def test_codes_are_not_millions(cli):
    text = "date,tenor,kind,cap,volume\n2024-01-02,1M,1M,1.5B,2M\n2024-01-02,3M,3M,2B,4K\n"
    rows, summary = load(cli, text, type="table")
    assert list(rows[1].values())[1:] == ["3M", 3e6, 2e9, 4e3]
    assert len(summary["notices"]) == 1 and "column 'kind'" in notices(summary)
    rows = load(cli, "date,1M,3M,6M\n2024-01-02,5.1,5.2,5.3\n", type="table")[0]
    assert rows[0]["3M"] == 5.2
