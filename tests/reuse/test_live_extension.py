"""What is extended row by row has the bits that it has when it is computed at once."""

import re

import envrack
import numpy as np
import pandas as pd
import pytest
from support.cli import ROOT, trading

INDICATORS = """sma_3 ema_4 rsi_3 macd_2_4_3 macd_signal_2_4_3 macd_hist_2_4_3 macd_cross_2_4_3
stoch_fast_k_3 stoch_fast_d_3_2 stoch_slow_k_3_2_2 stoch_slow_d_3_4_5 bb_upper_3 bb_middle_3
bb_lower_3 bb_percent_b_3 bb_width_3 atr_3 atr_ratio_3_4 adx_3 plus_di_3 minus_di_3 obv ad
mfi_3 cmf_3 vwap_3 volume_ratio_3 pivot r1 r2 s1 s2 sma_cross_2_3 ema_cross_2_3 golden_cross_2_3
death_cross_2_3 return_2 log_return_2 volatility_3""".split()  # noqa: SIM905
FACTORS = {
    "lagged": "lag(close, 3) + lag(open, 0)",
    "means": "sma(close, 7) / ema(close, 5) + sum(volume, 4)",
    "extremes": "highest(high, 6) - lowest(low, 1)",
    "nested": "corr(sma(close, 3), std(volume, 5), 4) + ema(lag(close, 2), 3)",
    "across": "rank(means) + fill(zscore(rsi_3), 0) + demean(obv)",
}
MARKET = {"type": "synthetic", "rows": 260, "symbols": 3, "gaps": 0.1, "halts": 0.4}
START = "2020-01-05"


def window(**parameters):
    columns = ["close", "volume", "atr_2"]
    return {"type": "window", "length": 3, "columns": columns, "lookback": 6} | parameters


def episode(manifest, live):
    """Every observation and reward, as bytes. `live` names the tables that come row by row."""
    manifest["env"]["episode"] = {"start": START}
    whole = envrack.make(manifest)
    start = pd.Timestamp(whole.reset(seed=0)[1]["time"], tz="UTC")
    now = (start + pd.Timedelta("6h")).isoformat()  # By then a joined bar is known to be whole.
    data = {}
    for name, entry in manifest["data"].items():
        if name in live:
            data[f"all_{name}"] = entry
            entry = {"type": "replay", "table": f"all_{name}", "history": now}
        data[name] = entry
    env = envrack.make(manifest | {"data": data}) if live else whole
    actions = np.random.default_rng(0)
    steps, ended = [env.reset(seed=0)[0]], False
    while not ended:
        seen, reward, _, ended, _ = env.step(actions.random(env.action_space.shape, np.float32))
        steps.append(seen | {"reward": np.float64(reward)})
    return [{name: value.tobytes() for name, value in step.items()} for step in steps]


def assert_same_live(live=("bars",), **entries):
    manifest = trading(**{"data": {"bars": MARKET}, "action": {"type": "weights"}} | entries)
    whole = episode(manifest, ())
    assert len(whole) > 20
    for step, (one, other) in enumerate(zip(whole, episode(manifest, live), strict=True)):
        assert [name for name in one if one[name] != other[name]] == [], f"at step {step}"


def test_every_indicator():
    header = (ROOT / "sdk/include/envrack/trading/detail/indicator_names.hpp").read_text()
    shipped = re.findall(r'^ +\{"(\w+)", \{', header, re.MULTILINE)
    assert [re.sub(r"(_\d+)+$", "", name) for name in INDICATORS] == shipped
    assert_same_live(features={"all": {"type": "indicators", "names": INDICATORS}})


@pytest.mark.parametrize("timeframe", [{}, {"timeframe": "5h"}, {"delay": "90m", "max_age": "2h"}])
def test_every_normalisation(timeframe):
    methods = ["none", "log_return", "relative", "zscore", "minmax", "rolling_zscore"]
    features = {name: window(normalize=name, **timeframe) for name in methods}
    features["mixed"] = window(normalize={"close": "log_return", "volume": "zscore"}, **timeframe)
    assert_same_live(features=features)


@pytest.mark.parametrize(("live", "timeframe"), [(("bars",), "4h"), (("bars", "side"), "3h")])
def test_a_side_table_of_other_bars(live, timeframe):
    data = {"bars": MARKET, "side": MARKET | {"period": "90m", "seed": 3}}
    shown = window(table="side", timeframe=timeframe, max_age="1d", normalize="relative")
    assert_same_live(live, data=data, features={"side": shown})


def test_chosen_symbols_in_longer_bars():
    env = {"type": "trading", "symbols": ["S3", "S2"], "execute_on": "5h"}
    features = {"last": window(), "fine": window(timeframe="1h")}
    assert_same_live(data={"bars": MARKET | {"rows": 400}}, env=env, features=features)


def test_every_function_of_derived():
    data = {"bars": MARKET, "own": {"type": "derived", "table": "bars", "columns": FACTORS}}
    shown = {"type": "indicators", "table": "own", "names": list(FACTORS), "max_age": "1d"}
    assert_same_live(data=data, features={"own": shown})


def test_impact_interest_and_funding(tmp_path):
    times = pd.date_range("2020-01-01", periods=50, freq="8h", tz="UTC")
    rates = pd.DataFrame({"time": times, "funding_rate": np.linspace(-0.001, 0.002, 50)})
    rates.to_csv(tmp_path / "rates.csv", index=False)
    data = {
        "bars": {"type": "synthetic", "rows": 260, "gaps": 0.1},
        "rates": {"type": "table", "path": str(tmp_path / "rates.csv"), "follow": False},
    }
    costs = {"impact": {"window": 5}, "cash_rate": 0.1, "funding": {"table": "rates"}}
    assert_same_live(("bars", "rates"), data=data, exchange={"type": "simulated"} | costs)


def test_snapshots_and_trades_that_come_between_two_bars(tmp_path):
    times = pd.date_range("2020-01-01T00:10", periods=520, freq="30min", tz="UTC")
    sizes = np.random.default_rng(0).integers(1, 9, (3, 520))
    book = {"time": times, "bids[0].price": 99, "bids[0].amount": sizes[0]}
    book |= {"asks[0].price": 101, "asks[0].amount": sizes[1]}
    trades = {"time": times, "price": 100, "amount": sizes[2]}
    trades["side"] = np.where(sizes[0] > 4, "buy", "sell")
    data = {"bars": {"type": "synthetic", "rows": 260}}
    for name, columns in (("book", book), ("trades", trades)):
        pd.DataFrame(columns).to_csv(tmp_path / f"{name}.csv", index=False)
        data[name] = {"type": "table", "path": str(tmp_path / f"{name}.csv"), "follow": False}
    outputs = ["imbalance", "order_flow_imbalance", "trade_flow_imbalance"]
    shown = {"type": "order_book", "table": "book", "trades": "trades", "outputs": outputs}
    assert_same_live(
        tuple(data),
        data=data,
        env={"type": "trading", "execute_on": "4h"},
        features={"book": shown | {"max_age": "1d"}},
    )


def write_actions(folder):
    """Bars with splits and dividends, and the same as a list. B is halted at its split."""
    times = pd.date_range("2020-01-01", periods=200, freq="1h", tz="UTC")
    listed = [("2020-01-03", "A", 1, 0.5), ("2020-01-06", "A", 2, 0.25), ("2020-01-07", "B", 4, 0)]
    listed += [("2020-01-08", "A", 1, 0.5), ("2021-01-01", "B", 1, 0.5)]
    frames = []
    for symbol, seed in (("A", 1), ("B", 2)):
        price = 100 + np.random.default_rng(seed).normal(size=200).cumsum()
        frame = pd.DataFrame({"time": times, "symbol": symbol, "close": price, "volume": 1e6})
        frame = frame.drop(range(140, 150) if symbol == "B" else []).assign(split=1.0, paid=0.0)
        for date, owner, split, paid in listed[:-1]:
            later = frame.index[frame.time >= date]
            if owner == symbol:
                frame.loc[later[0], ["split", "paid"]] = split, paid
                frame.loc[later, "close"] /= split
        frames.append(frame.assign(open=frame.close, high=frame.close, low=frame.close))
    pd.concat(frames).to_csv(folder / "bars.csv", index=False)
    pd.DataFrame(listed, columns=["date", "symbol", "split", "paid"]).to_csv(
        folder / "listed.csv", index=False
    )
    return {
        "bars": {"type": "bars", "path": str(folder / "bars.csv")},
        "listed": {"type": "table", "path": str(folder / "listed.csv"), "follow": False},
    }


@pytest.mark.parametrize(("table", "execute_on"), [({}, "1h"), ({"table": "listed"}, "2h")])
def test_splits_dividends_and_a_benchmark(tmp_path, table, execute_on):
    actions = {"corporate_actions": {"split": "split", "dividend": "paid"} | table}
    assert_same_live(
        data=write_actions(tmp_path),
        env={"type": "trading", "execute_on": execute_on},
        exchange={"type": "simulated", "impact": {"window": 5}, "delist_after": 50} | actions,
        features={"raw": window(**actions), "long": window(timeframe="6h", **actions)},
        reward={"type": "excess_return"} | actions,
    )


def test_an_action_and_a_benchmark_that_come_late_take_their_places(tmp_path):
    data = write_actions(tmp_path)
    index = "time,close\n2020-01-01T01:00,100\n2020-01-02T20:00,110\n"
    listed = "date,symbol,split,paid\n2020-01-02,A,1,0.5\n2020-01-02,B,1,0.5\n"
    texts = {"listed": listed, "index": index}
    late = {"listed": "2020-01-03,B,1,0.75\n", "index": "2020-01-02T22:00,120\n"}

    def start(prefix):
        tables = {"past": data["bars"], "bars": {"type": "replay", "table": "past", "history": 60}}
        for name in texts:
            tables[name] = {"type": "table", "path": str(tmp_path / f"{prefix}{name}.csv")}
        actions = {"corporate_actions": {"split": "split", "dividend": "paid", "table": "listed"}}
        manifest = trading(
            data=tables,
            action={"type": "weights"},
            exchange={"type": "simulated"} | actions,
            features={"raw": window(**actions)},
            reward={"type": "excess_return", "table": "index", "delay": 0},
        )
        env = envrack.make(manifest)
        env.reset(seed=0)
        env.step(np.zeros(2))
        return env

    def past(env):
        env.set_setting("start_time", "2020-01-01T20:00:00Z")
        env.reset(seed=0)
        steps = [env.step(np.full(2, 0.4)) for _ in range(30)]
        return [(seen["raw"].tolist(), reward) for seen, reward, *_ in steps]

    for name, text in texts.items():
        (tmp_path / f"grows_{name}.csv").write_text(text)
        (tmp_path / f"whole_{name}.csv").write_text(text + late[name])
    whole = start("whole_")
    expected = past(whole)
    whole.close()
    grows = start("grows_")
    assert past(grows) != expected
    for name, text in texts.items():
        (tmp_path / f"grows_{name}.csv").write_text(text + late[name])
    assert past(grows) == expected


def test_a_row_that_comes_late_takes_its_place_among_the_earlier_ones(tmp_path):
    def start(file):
        data = {"past": {"type": "synthetic", "rows": 40, "start": "2024-01-01"}}
        data["bars"] = {"type": "replay", "table": "past", "history": 9}
        data["side"] = {"type": "table", "path": str(file)}
        read = {"table": "side", "max_age": "1d"}
        features = {
            "rows": {"type": "window", "length": 2, "normalize": "zscore"} | read,
            "bins": {"type": "window", "length": 2, "timeframe": "4h"} | read,
            "mood": {"type": "sentiment", "column": "value", "half_life": "1h"} | read,
        }
        env = envrack.make(trading(data=data, features=features))
        env.reset(seed=0)
        return env

    early = "time,value\n2024-01-01T00:30,1\n2024-01-01T04:30,2\n"
    late = "2024-01-01T06:30,7\n"
    (tmp_path / "grows.csv").write_text(early)
    (tmp_path / "whole.csv").write_text(early + late)
    grows, whole = start(tmp_path / "grows.csv"), start(tmp_path / "whole.csv")
    assert grows.step(0)[0]["bins"].tolist() != whole.step(0)[0]["bins"].tolist()
    (tmp_path / "grows.csv").write_text(early + late)
    for env in (grows, whole):
        env.step(0)
        env.set_setting("start_time", "2024-01-01T08:00:00Z")
    one, other = grows.reset()[0], whole.reset()[0]
    assert {k: v.tolist() for k, v in one.items()} == {k: v.tolist() for k, v in other.items()}
