import json
import re

import numpy as np
import pandas as pd
import pytest
from support.cli import trading


def measured(**parameters):
    return {"account": {"type": "account"}, "p": {"type": "performance"} | parameters}


def test_the_measures_match_pandas(cli):
    manifest = trading(
        data={"bars": {"type": "synthetic", "rows": 600, "period": "1d", "weekdays": True}},
        env={"type": "trading", "episode": {"start": "random", "steps": 300}},
        exchange={"type": "simulated", "fee": 0.0005},
        features=measured(),
    )
    rows = pd.DataFrame(cli.play(manifest, None, "--lanes", 3, "--episodes", 2))
    for _, episode in rows.groupby(["lane", "episode"]):
        equity, last = episode.equity, episode.iloc[-1]
        returns = equity.pct_change().dropna()
        growth = equity.iloc[-1] / equity.iloc[0]
        drawdown = (1 - equity / equity.cummax()).max()
        downside = np.sqrt((returns.clip(upper=0) ** 2).mean())
        assert last.p_return == pytest.approx(growth - 1)
        assert last.p_sharpe == pytest.approx(returns.mean() / returns.std() * 252**0.5)
        assert last.p_sortino == pytest.approx(returns.mean() / downside * 252**0.5)
        assert last.p_max_drawdown == pytest.approx(drawdown)
        assert last.p_calmar == pytest.approx((growth ** (252 / len(returns)) - 1) / drawdown)


def test_wins_are_counted_by_trade_and_not_by_bar(cli):
    cli.write_bars([100, 101, 102, 103, 103, 90, 90, 95, 95, 99])
    manifest = trading(exchange={"type": "simulated", "fill": "close"}, features=measured())
    last = cli.play(manifest, [1, 1, 1, 0, 1, 0, 1, 0, 1])[-1]
    assert (last["p_trades"], last["p_win_rate"]) == (3, pytest.approx(2 / 3))


def test_no_risk_scores_zero_or_a_thousand(cli):
    cli.write_bars([100, 101, 102, 103])
    manifest = trading(exchange={"type": "simulated", "fill": "close"}, features=measured())
    idle = cli.play(manifest, [0, 0, 0])[-1]
    assert [value for name, value in idle.items() if name.startswith("p_")] == [0] * 7
    riskless = cli.play(manifest, [1, 1, 1])[-1]
    assert (riskless["p_sortino"], riskless["p_calmar"]) == (1000, 1000)


def session(days, zone, first, last, freq):
    times = pd.date_range("2024-01-01", periods=days * 24 * 60, freq="min", tz=zone)
    times = times[times.day_of_week < 5]
    return times[times.indexer_between_time(first, last)][:: int(freq)]


@pytest.mark.parametrize(
    ("stamps", "periods"),
    [
        (pd.date_range("2024-01-01", periods=500, freq="h", tz="UTC"), 8760),
        (pd.date_range("2024-01-01", periods=90, freq="D", tz="UTC").delete([7, 30]), 365),
        (pd.bdate_range("2024-01-01", periods=90, tz="Asia/Kolkata"), 252),
        (pd.bdate_range("2024-01-01", periods=200, tz="America/New_York"), 252),
        (session(30, "America/New_York", "09:30", "15:59", 30), 13 * 252),
        (session(3, "America/New_York", "09:30", "15:59", 1), 390 * 252),
        (session(30, "Australia/Sydney", "10:00", "15:59", 60), 6 * 252),
        (pd.date_range("2024-01-01", periods=60, freq="7D", tz="UTC"), 52),
    ],
)
def test_periods_a_year_are_inferred_and_stated(cli, stamps, periods):
    lines = [f"{stamp.isoformat()},1,1,1,1,1\n" for stamp in stamps]
    cli.write("bars.csv", "timestamp,open,high,low,close,volume\n" + "".join(lines))
    done = cli(*cli.run_words(trading(features=measured())))
    assert re.search(rf"\b{periods} periods a year", done.stdout + done.stderr)


def test_a_given_year_is_used_and_results_reach_the_summary(cli):
    cli.write_bars([100, 110, 99, 120])
    features = measured(periods_per_year=3)
    manifest = trading(exchange={"type": "simulated", "fill": "close"}, features=features)
    assert cli.play(manifest, [1, 1, 1])[-1]["p_calmar"] == pytest.approx(0.2 / 0.1)
    done = cli(*cli.run_words(manifest), "--json")
    assert "p_calmar" in json.dumps(json.loads(done.stdout))
    assert "periods a year" not in done.stdout + done.stderr
