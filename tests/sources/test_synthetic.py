import math
import statistics
from datetime import datetime
from itertools import pairwise

import pytest
from support.cli import trading
from support.data import column, load


def made(cli, **settings):
    return load(cli, None, None, type="synthetic", **({"rows": 200} | settings))[0]


def returns(rows):
    return [math.log(after / before) for before, after in pairwise(column(rows, "close"))]


def test_a_seed_gives_one_market_however_much_of_it_is_asked_for(cli):
    assert made(cli, seed=1) == made(cli, seed=1, rows=300)[:200] != made(cli, seed=2)


def test_the_bars_pass_the_checks_on_files(cli):
    rows = made(cli, symbols=3, gaps=0.1, jumps=0.2, halts=0.2)
    assert len(rows) < 550
    assert load(cli, (cli.folder / "out.csv").read_text())[0] == rows


def test_weekdays(cli):
    stamps = column(made(cli, period="1d", weekdays=True), "timestamp")
    assert {datetime.fromisoformat(stamp).weekday() for stamp in stamps} == {0, 1, 2, 3, 4}


def test_volatility_and_correlation_are_as_asked(cli):
    rows = made(
        cli, rows=4000, symbols=2, volatility=0.5, correlation=0.6, regime_length=0, jumps=0
    )
    first, second = returns(rows[::2]), returns(rows[1::2])
    assert statistics.stdev(first) * math.sqrt(365 * 24) == pytest.approx(0.5, rel=0.05)
    assert statistics.correlation(first, second) == pytest.approx(0.6, abs=0.05)


def test_the_planted_column_predicts_and_its_control_does_not(cli):
    bars = {"type": "synthetic", "rows": 3000, "planted": 0.5}
    seen = {"seen": {"type": "window", "length": 1, "columns": ["signal", "control"]}}
    trace = cli.play(
        trading(data={"bars": bars}, features=seen),
        None,
        "--policy",
        "constant:0",
        signals=["price", "seen"],
    )
    moves = [math.log(after / before) for before, after in pairwise(column(trace, "price"))]
    signal, control = column(trace, "seen[0]"), column(trace, "seen[1]")
    assert sorted(signal) == sorted(control)
    assert statistics.correlation(signal[:-1], moves) == pytest.approx(0.47, abs=0.07)
    assert abs(statistics.correlation(control[:-1], moves)) < 0.07


def test_trades_and_the_book_agree_with_the_bars(cli):
    bars = made(cli, seed=3)
    trades = made(cli, seed=3, makes="trades", ticks=7)
    book = made(cli, seed=3, makes="book", ticks=7, depth=2)
    for row, bar in enumerate(bars):
        own = trades[7 * row : 7 * row + 7]
        prices = column(own, "price")
        assert {trade["timestamp"][:13] for trade in own} == {bar["timestamp"][:13]}
        assert [prices[0], max(prices), min(prices), prices[-1]] == list(bar.values())[1:5]
        assert sum(column(own, "amount")) == pytest.approx(bar["volume"])
    for trade, top in zip(trades, book, strict=True):
        assert (
            top["bids[1].price"]
            < top["bids[0].price"]
            < top["asks[0].price"]
            < top["asks[1].price"]
        )
        assert trade["price"] == top["asks[0].price" if trade["side"] == "buy" else "bids[0].price"]


@pytest.mark.parametrize("table", ["sentiment", "news"])
def test_mood_tells_of_the_past_and_not_of_the_future(cli, table):
    settings = {"rows": 3000, "regime_length": 0, "every": 1}
    moves = returns(made(cli, **settings))
    mood = [list(row.values())[1] for row in made(cli, makes=table, **settings)]
    assert statistics.correlation(mood[1:], moves) > 0.15
    assert abs(statistics.correlation(mood[:-1], moves)) < 0.07
