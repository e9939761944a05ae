"""Windows and indicators on prices that are adjusted for past splits and dividends alone."""

import re

import numpy as np
import pandas as pd
import pytest
from support.cli import trading
from support.market import JOIN, PRICES, assert_close, observe, random_bars, save, with_features

BAR = [*PRICES, "volume"]
ACTIONS = {"dividend": "dividend", "split": "split"}
EVENTS = {12: (2, 0), 20: (1, 1.5), 31: (0.25, 3), 32: (3, 0)}  # By row: the split, the dividend.


def unadjusted(rows=45, events=EVENTS, period="1D", **more):
    bars = random_bars(rows, period=period, **more).assign(split=1.0, dividend=0.0)
    for row, (split, dividend) in events.items():
        bars.loc[bars.index[row], ["split", "dividend"]] = split, dividend
        bars.loc[bars.index[row] :, PRICES] *= 1 / split - dividend / bars.close.iloc[row - 1]
    return bars


def as_of(bars, end):
    """The bars that start before `end`, adjusted backwards as a vendor would have on that day."""
    past = bars[bars.index < end].copy()
    for row in np.flatnonzero((past.split != 1) | (past.dividend != 0)):
        split, dividend = bars.split.iloc[row], bars.dividend.iloc[row]
        earlier = past.index < past.index[row]
        past.loc[earlier, PRICES] *= 1 / split - dividend / bars.close.iloc[row - 1]
        past.loc[earlier, "volume"] *= split
    return past[BAR]


def window(length=4, actions=ACTIONS, **more):
    return {"type": "window", "length": length, "corporate_actions": actions, **more}


def assert_adjusted(bars, times, values, length=4):
    assert_close(values, [as_of(bars, time).tail(length).to_numpy().ravel() for time in times])


def listed(cli, text, bars="bars.csv", **env):
    """A manifest whose actions are in a table of their own."""
    cli.write("events.csv", text)
    feature = window(actions=ACTIONS | {"table": "events"})
    return with_features({"w": feature}, ["events"], bars, **env)


def notices(cli, manifest):
    done = cli(*cli.run_words(manifest))
    return done.stdout + done.stderr


def test_a_raw_window_ends_on_the_real_price_and_has_no_jump(cli):
    bars = unadjusted()
    save(cli, "bars.csv", bars)
    times, values = observe(cli, with_features({"w": window(), "one": window(1)}))
    assert_adjusted(bars, times, values["w"])
    real = bars[BAR].shift(freq="1D").loc[times].to_numpy(np.float32)
    np.testing.assert_array_equal(values["w"][:, -5:].astype(np.float32), real)
    np.testing.assert_array_equal(values["one"].astype(np.float32), real)
    assert "split of" not in notices(cli, with_features({"w": window()}))


def test_every_method_and_indicator_reads_as_on_a_file_adjusted_that_day(cli):
    bars = unadjusted()
    save(cli, "bars.csv", bars)
    names = ["sma_5", "ema_5", "atr_3", "rsi_4", "obv", "ad", "vwap_3", "volume_ratio_3", "mfi_3"]
    methods = ["none", "log_return", "relative", "zscore", "minmax", "rolling_zscore"]
    features = {m: window(normalize=m, lookback=5, columns=BAR + names) for m in methods}
    features["now"] = {"type": "indicators", "names": names, "corporate_actions": ACTIONS}
    times, values = observe(cli, with_features(features))
    plain = {key: feature.copy() for key, feature in features.items()}
    for feature in plain.values():
        del feature["corporate_actions"]
    for row in (12, 14, 22, 33):
        end = bars.index[row + 1]
        save(cli, "adjusted.csv", as_of(bars, end))
        _, expected = observe(cli, with_features(plain, bars="adjusted.csv"))
        for key in features:
            assert_close(values[key][times.get_loc(end)], expected[key][-1], key, atol=1e-5)


def test_a_later_action_changes_no_bit(cli):
    features = {m: window(normalize=m) for m in ("none", "zscore", "log_return")}
    bars = unadjusted()
    save(cli, "bars.csv", bars)
    times, with_all = observe(cli, with_features(features))
    save(cli, "bars.csv", unadjusted(events={12: EVENTS[12]}))
    _, with_first = observe(cli, with_features(features))
    before = times <= bars.index[20]
    for key in features:
        np.testing.assert_array_equal(with_all[key][before], with_first[key][before])
    assert (with_all["none"][~before][0] != with_first["none"][~before][0]).any()


def test_rows_are_adjusted_before_they_are_joined(cli):
    bars = unadjusted(60)
    save(cli, "bars.csv", bars)
    times, values = observe(cli, with_features({"w": window(2, timeframe="7d")}))
    mondays = [time - pd.Timedelta(days=time.day_of_week) for time in times]
    weeks = [as_of(bars, monday).resample("7D").agg(JOIN).tail(2) for monday in mondays]
    assert_close(values["w"], [one.to_numpy().ravel() for one in weeks])


def test_a_halt_after_an_ex_date_does_not_repeat_it(cli):
    """The table carries a halted symbol's last row on, with its split."""
    halted = unadjusted().drop(index=random_bars(45, period="1D").index[[13, 14, 21]])
    other = unadjusted(events={13: (4, 0)}, seed=1)
    save(cli, "all/A.csv", halted)
    save(cli, "all/B.csv", other)
    times, values = observe(cli, with_features({"w": window(6, columns=["close"])}, bars="all"))
    for place, bars in enumerate([halted, other]):
        closes = [as_of(bars, t).close.reindex(other.index[other.index < t]).ffill() for t in times]
        assert_close(values["w"][:, 6 * place : 6 * place + 6], [one.tail(6) for one in closes])


def test_a_list_of_ex_dates_composes_on_the_next_bar_that_trades(cli):
    bars = unadjusted(events={12: (6, 0.75), 20: (1, 0.5)})
    bars = bars.drop(index=bars.index[[10, 11]])
    save(cli, "all/A.csv", bars[BAR])
    save(cli, "all/B.csv", random_bars(45, period="1D").drop(pd.Timestamp("2024-01-11", tz="UTC")))
    rows = [
        "2020-01-01,A,5,1",  # Before the first bar.
        "2024-01-11,A,,1.5",
        "2024-01-11,A,2,",
        "2024-01-12,A,3,0.25",
        "2024-01-21,A,0,0.2",
        "2024-01-21,A,1,0.3",
        "2024-01-21,OTHER,9,",
        "2030-01-01,A,5,1",
    ]
    manifest = listed(cli, "\n".join(["date,symbol,split,dividend", *rows]), "all", symbols=["A"])
    times, values = observe(cli, manifest)
    assert_adjusted(bars, times, values["w"])
    del manifest["env"]["symbols"]
    assert "has no split or dividend for B" in notices(cli, manifest)


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Tokyo", "Pacific/Auckland"])
@pytest.mark.parametrize("daily", ["no", "utc", "local"])
def test_an_ex_date_is_a_date_of_the_envs_zone(cli, zone, daily):
    midnight = pd.Timestamp("2024-01-03", tz="UTC" if daily == "utc" else zone).tz_convert("UTC")
    period = "1h" if daily == "no" else "1D"
    start = (midnight - 12 * pd.Timedelta(period)).tz_localize(None)
    bars = unadjusted(20, {12: (2, 0)}, period, start=start)
    save(cli, "bars.csv", bars[BAR])
    manifest = listed(cli, "date,split,dividend\n2024-01-03,2,0\n", timezone=zone)
    times, values = observe(cli, manifest)
    assert_adjusted(bars, times, values["w"])


def test_a_days_figure_on_each_of_its_bars_counts_once(cli):
    bars = unadjusted(72, {24: (2, 1)}, "1h")
    repeated = bars.copy()
    repeated.loc["2024-01-02", ["split", "dividend"]] = 2, 1
    save(cli, "bars.csv", repeated)
    manifest = with_features({"w": window()})
    times, values = observe(cli, manifest)
    assert_adjusted(bars, times, values["w"])
    assert "counts once" in notices(cli, manifest)
    repeated.loc["2024-01-03", "dividend"] = 1
    save(cli, "bars.csv", repeated)
    assert "asset on 2024-01-03 is 1, as on the day before" in cli.refusal(manifest)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("2024-01-05,A,-2,0", "the split of A on 2024-01-05 is -2"),
        ("2024-01-05,A,1e9,0", "to 1000000"),
        ("2024-01-05,A,1,-1", "the dividend of A on 2024-01-05 is -1"),
        ("2024-01-05,A,1,200", "the dividend of A on 2024-01-05 is 200, and a share was worth"),
        ("2024-01-05,A,4,30", "for a share after any split"),
        ("2024-01-05,A,2,0\n2024-01-05,A,2,0", "in two rows"),
        ("2024-01-05,A,two,0", "holds text"),
    ],
)
def test_an_absurd_action_is_refused(cli, rows, message):
    save(cli, "bars.csv", random_bars(20, period="1D"))
    manifest = listed(cli, f"date,symbol,split,dividend\n{rows}\n", symbols=["A"])
    assert message in cli.refusal(manifest)


def test_actions_must_say_whose_they_are(cli):
    for name in ("bars.csv", "all/A.csv", "all/B.csv"):
        save(cli, name, random_bars(20, period="1D"))
    nobodys = listed(cli, "date,split,dividend\n2024-01-05,2,0\n", "all")
    assert "add a column `symbol`" in cli.refusal(nobodys)
    several = listed(cli, "date,symbol,split,dividend\n2024-01-05,A,2,0\n2024-01-05,B,2,0\n")
    assert "env.symbols" in cli.refusal(several)
    assert "name a column" in cli.refusal(with_features({"w": window(actions={})}))


def test_an_action_inside_a_bar_is_refused(cli):
    save(cli, "bars.csv", random_bars(20, period="7D"))
    inside = listed(cli, "date,split,dividend\n2024-01-17,1,1\n")
    assert "asset on 2024-01-17 falls inside a 7d bar" in cli.refusal(inside)
    save(cli, "bars.csv", unadjusted(72, {26: (2, 0)}, "1h"))
    joined = {"w": window(table="execution_bars")}
    assert "falls inside a 4h bar" in cli.refusal(with_features(joined, execute_on="4h"))


def test_an_action_on_the_first_row_of_a_joined_bar_is_that_bars(cli):
    bars = unadjusted(72, {24: (2, 1)}, "1h")
    save(cli, "bars.csv", bars)
    features = {"joined": window(table="execution_bars"), "fine": window()}
    times, values = observe(cli, with_features(features, execute_on="4h"))
    expected = [as_of(bars, t).resample("4h").agg(JOIN).tail(4).to_numpy().ravel() for t in times]
    assert_close(values["joined"], expected)
    assert_close(values["fine"], expected)


@pytest.mark.parametrize(
    ("split", "notice"),
    [
        (1, "makes no matching jump"),
        (0.5, "looks inverted"),
        (7, "another factor"),
        (3, "another factor"),
        (1.5, "another factor"),
    ],
)
def test_a_split_that_the_prices_do_not_show_gets_a_notice(cli, split, notice):
    bars = unadjusted(events={12: (split, 0)})
    bars.loc[bars.index[12], "split"] = 2
    save(cli, "bars.csv", bars)
    said = notices(cli, with_features({"w": window()}))
    assert "asset on 2024-01-13" in said
    assert notice in said


def test_a_split_with_an_ordinary_move_beside_it_gets_no_notice(cli):
    bars = unadjusted(events={12: (2.2, 0)})
    bars.loc[bars.index[12], "split"] = 2
    save(cli, "bars.csv", bars)
    assert "at the split of" not in notices(cli, with_features({"w": window()}))


@pytest.mark.parametrize(
    ("booked", "events", "unbooked"),
    [
        (None, EVENTS, ["splits and dividends"]),
        ({"dividend": "dividend"}, EVENTS, ["splits"]),
        ({"split": "split"}, EVENTS, ["dividends"]),
        ({"split": "split"}, {12: (2, 0)}, []),
        (ACTIONS, EVENTS, []),
    ],
)
def test_hiding_what_the_exchange_does_not_book_gets_a_notice(cli, booked, events, unbooked):
    save(cli, "bars.csv", unadjusted(events=events))
    manifest = with_features({"w": window()})
    if booked:
        manifest["exchange"]["corporate_actions"] = booked
    said = notices(cli, manifest)
    assert re.findall("adjusts for (.*) that the exchange does not book", said) == unbooked


@pytest.mark.parametrize("route", ["direct", "selected", "replayed"])
def test_adjusted_prices_take_no_actions(cli, route):
    for symbol in "AB":
        save(cli, f"all/{symbol}.csv", unadjusted().assign(adj_close=lambda bars: bars.close / 2))
    manifest = with_features({"w": window()}, bars="all")
    source = manifest["data"]["bars"]
    if route == "selected":
        manifest["env"]["symbols"] = ["B"]
    if route == "replayed":
        manifest["data"] = {"file": source, "bars": {"type": "replay", "table": "file"}}
        manifest["data"]["bars"]["history"] = 10
    source["adjust"] = True
    assert "count twice" in cli.refusal(manifest)
    manifest["data"]["unused"] = source.copy()
    source["adjust"] = False
    cli(*cli.run_words(manifest))


@pytest.mark.parametrize("table", ["bars", "execution_bars"])
def test_live_bars_give_the_same_bits(cli, table):
    save(cli, "bars.csv", unadjusted(72, {24: (2, 1), 48: (1, 2)}, "1h"))
    features = {m: window(table=table, normalize=m) for m in ("none", "zscore")}
    manifest = with_features(features, execute_on="2h")
    times, whole = observe(cli, manifest)
    replay = {"type": "replay", "table": "file", "history": 12}
    manifest["data"] = {"file": manifest["data"]["bars"], "bars": replay}
    live_times, live = observe(cli, manifest)
    assert live_times[0] < pd.Timestamp("2024-01-02", tz="UTC")
    assert live_times[-1] == times[-1]
    for key in features:
        np.testing.assert_array_equal(live[key], whole[key][-len(live_times) :])


def test_the_checks_pass(cli):
    save(cli, "bars.csv", unadjusted(300))
    report = cli("check", cli.write("manifest.json", with_features({"w": window()}))).stdout
    assert re.search(r"ok +look-ahead", report)


@pytest.mark.parametrize("env", [{}, {"symbols": ["B"]}])
def test_a_jump_gets_a_notice_unless_the_exchange_books_its_split(cli, env):
    def said(split, actions, env=env):
        lines = ["date,symbol,open,high,low,close,volume,split,dividend"]
        for day in range(1, 7):
            price, ratio = 100 if day < 4 else 50, split if day == 4 else 1
            lines.append(f"2024-01-0{day},A,9,9,9,9,1,1,0")
            lines.append(f"2024-01-0{day},B,{price},{price},{price},{price},1,{ratio},0")
        cli.write("bars.csv", "\n".join(lines))
        exchange = {"type": "simulated"} | ({"corporate_actions": actions} if actions else {})
        env_entry, action = {"type": "trading"} | env, {"type": "weights"}
        return notices(cli, trading(env=env_entry, action=action, exchange=exchange))

    assert "size of a split" not in said(2, ACTIONS)
    assert "'B' at 2024-01-04T00:00:00Z opened with a jump" in said(1, ACTIONS)
    for wrong, words in (20, "another factor"), (0.5, "looks inverted"):
        told = said(wrong, ACTIONS)
        assert words in told and "size of a split" not in told
    for actions in None, {"dividend": "dividend"}:
        assert "bars.csv, line 9" in said(2, actions)
    untraded = said(1, ACTIONS, {"symbols": ["A"]})
    assert "bars.csv, line 9" in untraded and "a symbol that is not traded" in untraded


def test_a_listed_split_explains_no_later_jump_in_its_joined_bar(cli):
    lines = ["date,open,high,low,close,volume,split,dividend"]
    for day in range(1, 29):
        price = 100 if day < 8 else 50 if day < 10 else 25
        lines.append(f"2024-01-{day:02},{price},{price},{price},{price},1,{1 + (day == 8)},0")
    cli.write("bars.csv", "\n".join(lines))
    env = {"type": "trading", "execute_on": "7d"}
    exchange = {"type": "simulated", "corporate_actions": ACTIONS}
    told = notices(cli, trading(env=env, exchange=exchange))
    assert "at 2024-01-10T00:00:00Z opened with a jump the size of a split, which" in told
