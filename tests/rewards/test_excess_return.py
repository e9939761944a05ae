"""The reward `excess_return`, against pandas."""

import json

import envrack
import numpy as np
import pandas as pd
import pytest
from support.cli import trading
from support.market import random_bars, save

DAY = pd.Timedelta("1D")


def excess(**settings):
    return {"type": "excess_return"} | settings


def manifest_of(reward, index=None, **entries):
    data = {"bars": {"type": "bars", "path": "bars.csv"}}
    if index:
        data["index"] = {"path": "index.csv"} | index
    venue = {"type": "simulated", "fee": 0.001}
    return trading(**{"data": data, "exchange": venue, "reward": reward} | entries)


def play(cli, manifest, *options):
    rows = cli.play(manifest, None, *options, signals=["time", "equity", "reward", "benchmark"])
    trace = pd.DataFrame(rows)
    return trace.set_index(pd.DatetimeIndex(trace.time))


def notices(cli, manifest):
    found = json.loads(cli("describe", cli.write("m.json", manifest), "--json").stdout)["notices"]
    return " ".join(notice for notice in found if notice.startswith("reward"))


def assert_pays(trace, known, measure="log"):
    """`known` holds the benchmark's levels, by when each is known."""
    growth = known.dropna().asof(trace.index).to_numpy()
    growth, own = growth / growth[0], trace.equity.to_numpy() / trace.equity.iloc[0]
    ahead = np.log(own) - np.log(growth) if measure == "log" else own - growth
    assert len(trace) > 5 and np.ptp(own) > 0
    np.testing.assert_allclose(trace.benchmark, growth, rtol=1e-12)
    np.testing.assert_allclose(trace.reward.cumsum(), ahead, atol=1e-12)


@pytest.fixture
def bars(cli):
    frame = random_bars(60, period="1D")
    save(cli, "bars.csv", frame)
    return frame


def index_of(rows=60, start="2024-01-01", period="1D"):
    return random_bars(rows, seed=7, start=start, period=period)


@pytest.mark.parametrize("measure", ["log", "simple"])
@pytest.mark.parametrize(
    ("index", "period"),
    [
        (index_of(), DAY),
        (index_of().iloc[np.r_[0:5, 6:20, 24:59]], DAY),
        (index_of(90, "2023-12-20"), DAY),
        (index_of(50, "2024-01-11"), DAY),
        (index_of(40), DAY),
        (index_of(400, period="4h"), pd.Timedelta("4h")),
        (index_of(12, "2023-12-18", "7D"), 7 * DAY),
    ],
    ids=["alike", "lacks days", "longer", "late", "ends early", "finer", "coarser"],
)
def test_an_episode_sums_to_the_excess_over_what_was_known(cli, bars, index, period, measure):
    save(cli, "bars.csv", bars[bars.index.day_of_week < 5])
    save(cli, "index.csv", index)
    manifest = manifest_of(excess(table="index", measure=measure), {"type": "bars"})
    trace = play(cli, manifest)
    assert trace.index[0] == max(bars.index[0] + DAY, index.index[0] + period)
    assert_pays(trace, index.close.shift(freq=period), measure)
    assert ("stands still" in notices(cli, manifest)) == (len(index) == 40)


def test_each_episode_and_each_step_of_several_bars_is_measured_from_its_own_start(cli, bars):
    env = {"type": "trading", "episode": {"start": "random", "steps": 21}}
    action = {"type": "levels", "levels": [0.5, 1], "repeat": 3}
    manifest = manifest_of(excess(measure="simple"), env=env, action=action)
    episodes = play(cli, manifest, "--episodes", 2, "--lanes", 3).groupby(["lane", "episode"])
    assert len(episodes) == 6
    for _, trace in episodes:
        assert_pays(trace, bars.close.shift(freq=DAY), "simple")


def test_a_table_of_dates_needs_a_delay_and_its_gaps_are_passed_over(cli, bars):
    level = index_of().close.mask(np.arange(60) % 7 == 3).rename("level")
    cli.write("index.csv", level.to_csv(date_format="%Y-%m-%d"))

    def manifest(**delay):
        return manifest_of(excess(table="index", column="level", **delay), {"type": "table"})

    assert "reward.delay" in cli.refusal(manifest())
    assert_pays(play(cli, manifest(delay="1d")), level.shift(freq=DAY))
    assert_pays(play(cli, manifest(delay="30h")), level.shift(freq="30h"))
    assert notices(cli, manifest(delay="1d")) == ""
    assert "count one bar late" in notices(cli, manifest(delay="30h"))
    assert "that is the future" in notices(cli, manifest(delay=0))


def test_dates_line_up_with_bars_that_close_at_the_bell(cli):
    """Across a change of the clocks."""
    bars, index = random_bars(30, start="2024-03-01", period="1D"), index_of(30, "2024-03-01")
    zone = {"timezone": "America/New_York"}
    manifest = manifest_of(excess(table="index", delay="16h"), {"type": "table"} | zone)
    manifest["data"]["bars"] |= zone | {"session": {"open": "09:30", "close": "16:00"}}
    for name, frame in (("bars.csv", bars), ("index.csv", index.close)):
        cli.write(name, frame[frame.index.day_of_week < 5].to_csv(date_format="%Y-%m-%d"))
    trace = play(cli, manifest)
    assert_pays(trace, index.close.shift(freq="20h"))
    assert notices(cli, manifest) == ""
    manifest["reward"]["delay"] = "1d"
    assert "count one bar late" in notices(cli, manifest)


@pytest.mark.parametrize("column", ["close", "level"])
def test_one_column_on_the_bars_own_index_does_not_count_early(cli, column):
    save(cli, "bars.csv", random_bars(60, period="1h"))
    level = index_of(period="1h").close.rename(column)
    cli.write("index.csv", level.to_csv())
    reward = excess(table="index", column=column)
    assert "has no period" in cli.refusal(manifest_of(reward, {"type": "table"}))
    trace = play(cli, manifest_of(reward, {"type": "table", "period": "1h"}))
    assert_pays(trace, level.shift(freq="1h"))


def test_bars_that_were_read_as_instants_are_refused(cli, bars):
    save(cli, "index.csv", index_of(400, period="4h"))
    message = cli.refusal(manifest_of(excess(table="index"), {"type": "table"}))
    assert "reward.table" in message and "from its bar's start" in message


def stocks(cli, reward, **env):
    """B lists late, and C halts."""
    frames = {name: random_bars(60, seed, period="1D") for seed, name in enumerate("ABC")}
    frames |= {"B": frames["B"][10:], "C": frames["C"].iloc[np.r_[0:30, 35:60]]}
    for name, frame in frames.items():
        save(cli, f"stocks/{name}.csv", frame)
    closes = pd.DataFrame({name: frame.close for name, frame in frames.items()})
    data = {"bars": {"type": "bars", "path": "stocks"}}
    env = {"type": "trading"} | env
    manifest = manifest_of(reward, data=data, env=env, action={"type": "weights"})
    return manifest, closes.shift(freq=DAY)


@pytest.mark.parametrize(("start", "held"), [("2024-01-01", "AC"), ("2024-01-15", "ABC")])
def test_buying_and_holding_takes_equal_amounts_of_what_is_listed(cli, start, held):
    manifest, closes = stocks(cli, excess(), episode={"start": start})
    trace = play(cli, manifest)
    closes = closes[list(held)].ffill()
    assert_pays(trace, (closes / closes.loc[trace.index[0]]).mean(axis=1))


@pytest.mark.parametrize("traded", [["A", "B"], ["A", "C"]])
def test_a_symbol_of_the_bars_serves_whether_it_is_traded_or_not(cli, traded):
    manifest, closes = stocks(cli, excess(symbol="C"), symbols=traded)
    assert_pays(play(cli, manifest), closes.C)


ACTIONS = {"split": "split", "dividend": "dividend"}


def with_actions(frame):
    """Unadjusted bars, and the total return of holding them."""
    split = pd.Series(1.0, frame.index).mask(np.arange(len(frame)) == 20, 4)
    dividend = pd.Series(0.0, frame.index).mask(np.isin(np.arange(len(frame)), [9, 20, 41]), 0.5)
    raw = frame.assign(**{name: frame[name] / split.cumprod() for name in frame.columns[:4]})
    returns = split * (raw.close + dividend) / raw.close.shift()
    return raw.assign(split=split, dividend=dividend), returns.fillna(1).cumprod().shift(freq=DAY)


def test_splits_and_dividends_are_no_loss(cli, bars):
    raw, total = with_actions(index_of())
    save(cli, "index.csv", raw)
    manifest = manifest_of(excess(table="index", corporate_actions=ACTIONS), {"type": "bars"})
    assert_pays(play(cli, manifest), total)
    assert notices(cli, manifest) == ""
    said = notices(cli, manifest_of(excess(table="index"), {"type": "bars"}))
    assert "has a column 'split'" in said and "2024-01-21T00:00:00Z, a jump of -7" in said


def test_what_the_exchange_books_the_benchmark_must_book_too(cli, bars):
    raw, total = with_actions(bars)
    save(cli, "bars.csv", raw)
    venue = {"type": "simulated", "corporate_actions": ACTIONS}
    assert "reward.corporate_actions: missing" in cli.refusal(manifest_of(excess(), exchange=venue))
    assert_pays(play(cli, manifest_of(excess(corporate_actions=ACTIONS), exchange=venue)), total)


def test_the_roll_of_a_future_is_no_gain(cli, bars):
    """From row 30 the contract costs a fifth more."""
    later = np.arange(60) >= 30
    index = index_of()
    rolled = index.mul(np.where(later, 1.2, 1), axis=0)
    save(cli, "index.csv", rolled.assign(roll_from=index.open.where(np.arange(60) == 30, 0)))
    trace = play(cli, manifest_of(excess(table="index"), {"type": "bars"}))
    assert_pays(trace, index.close.shift(freq=DAY))


def test_a_swap_measures_from_its_own_step_even_before_the_benchmark_begins(cli, bars):
    index = index_of(50, "2024-01-11")
    save(cli, "index.csv", index)
    manifest = manifest_of({"type": "pnl"}, {"type": "bars"})
    swap = ["--swap", f"3:reward={json.dumps(excess(table='index'))}"]
    assert "enough history only from" in cli.refusal(manifest, None, *swap)
    trace = pd.DataFrame(cli.play(manifest, None, *swap, "--allow-cold"))
    own = trace.equity.iloc[-1] / trace.equity[3]
    expected = np.log(own * index.close.iloc[0] / index.close.iloc[-1])
    assert trace.reward[4:].sum() == pytest.approx(expected, abs=1e-12)


def test_it_survives_a_snapshot_passes_the_checks_and_gives_the_same_bits_live(cli, bars):
    save(cli, "index.csv", index_of().iloc[np.r_[0:20, 24:60]])
    manifest = manifest_of(excess(table="index"), {"type": "bars"})
    path = cli.write("m.json", manifest)
    assert json.loads(cli("check", path, "--json").stdout)["passed"]
    with envrack.make(path) as env:
        env.reset(seed=0)
        env.step(1)
        saved = env.unwrapped.snapshot()
        rewards = [env.step(1)[1] for _ in range(5)]
        env.unwrapped.restore(saved)
        assert [env.step(1)[1] for _ in range(5)] == rewards
    data = {f"whole_{name}": entry for name, entry in manifest["data"].items()}
    for name in manifest["data"]:
        data[name] = {"type": "replay", "table": f"whole_{name}", "history": "2024-01-06"}
    manifest["env"]["episode"] = {"start": "2024-01-05"}
    assert play(cli, manifest | {"data": data}).equals(play(cli, manifest))


def test_ruin_pays_the_floor(cli):
    cli.write_bars([100, 100, 1e-12])
    save(cli, "index.csv", random_bars(3).assign(open=9, high=9, low=9, close=9))
    manifest = manifest_of(excess(table="index", floor=0.001), {"type": "bars"})
    assert cli.play(manifest, [1, 1])[-1]["reward"] == pytest.approx(np.log(0.001))


@pytest.mark.parametrize(
    ("settings", "place", "cause"),
    [
        ({"table": "indx"}, "table", "did you mean 'index'"),
        ({"table": "bars"}, "symbol", "has 3 symbols"),
        ({"symbol": "D"}, "symbol", "unknown symbol 'D'"),
        ({"table": "index", "symbol": "A"}, "symbol", "unknown symbol 'A'"),
        ({"table": "index", "column": "clsoe"}, "column", "did you mean 'close'"),
        ({"table": "index", "column": "note"}, "column", "holds text"),
        ({"table": "index", "column": "change"}, "column", "a price or a level above 0"),
        ({"table": "index", "column": "early"}, "table", "before any episode's first step"),
        (
            {"table": "index", "column": "open", "corporate_actions": ACTIONS},
            "column",
            "close alone",
        ),
        ({"measure": "excess"}, "measure", "simple"),
    ],
)
def test_bad_input_is_refused_with_its_place(cli, settings, place, cause):
    index = index_of(70, "2023-12-22T21:00")
    early = index.close.where(np.arange(70) < 5)
    save(cli, "index.csv", index.assign(note="x", change=index.close.pct_change(), early=early))
    manifest, _ = stocks(cli, excess(**{"delay": 0} | settings))
    manifest["data"]["index"] = {"type": "table", "path": "index.csv"}
    message = cli.refusal(manifest)
    assert f"reward.{place}" in message and cause in message
