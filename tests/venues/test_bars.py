"""The live sources."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import envrack
import pytest
from support.cli import read_csv
from support.stand_in.hours import NEW_YORK
from support.venues import KEYS, wait_until

PAPER = {"type": "simulated", "fee": 0.001}


def iso(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def save(cli, source, name="saved.csv", expect=0):
    settings = [word for item in source.items() for word in ("--set", "{}={}".format(*item))]
    done = cli("data", *settings, "--out", name, expect=expect)
    return done.stderr if expect else [list(row.values()) for row in read_csv(cli.folder / name)]


def as_saved(bars):
    return [[iso(start), *map(float, rest)] for start, *rest in bars]


@pytest.mark.parametrize("name", ["binance", "alpaca-crypto"])
def test_history_is_paged_and_has_no_unfinished_bar(cli, stand_in, name):
    venue = stand_in(name, "--history", 2300)
    bars = venue(skip=0, bars_a_wait=0)["bars"]
    venue.fail("lines" if name == "binance" else "/bars", "garbage_after", after=2)
    assert save(cli, venue.source(history=2100)) == as_saved(bars[-2100:])
    span = {"history": iso(bars[5][0]), "to": iso(bars[1500][0])}
    assert save(cli, venue.source(**span)) == as_saved(bars[5:1500])


def test_history_counts_bars_across_closed_hours(cli, stand_in):
    venue = stand_in("alpaca-stock", "--history", 600)
    bars = venue(open_hours=[14, 15, 16], skip=0, bars_a_wait=0)["bars"]
    assert save(cli, venue.source(history=50)) == as_saved(bars[-50:])


def test_a_delayed_feed_serves_history_and_never_passes_for_live(cli, stock):
    bars = stock(skip=0, bars_a_wait=0)["bars"]
    source = stock.source(history=5, feed="sip")
    assert (
        "use the feed iex"
        in cli(*cli.run_words(stock.manifest(source=source), [1]), expect=1).stderr
    )
    assert save(cli, source | {"to": iso(bars[-1][0])}) == as_saved(bars[-6:-1])


def test_a_bar_is_not_taken_before_it_has_settled(cli, binance):
    bars = binance(skip=0, bars_a_wait=0)["bars"]
    assert save(cli, binance.source(history=5, settle="10m")) == as_saved(bars[-6:-1])


@pytest.mark.parametrize("name", ["binance", "alpaca-crypto"])
def test_paper_trading_needs_no_keys_and_misses_no_bar_in_an_outage(
    cli, stand_in, monkeypatch, name
):
    venue = stand_in(name)
    for variable in KEYS:
        monkeypatch.delenv(variable)
    venue(bars_a_wait=3)
    venue.fail("feed", "503", times=4, after=6)
    rows = cli.play(venue.manifest(exchange=PAPER), [1] * 8)
    state = venue()
    seen = [(row["time"], row["price"]) for row in rows]
    closed = [(iso(bar[0] + 3600), float(bar[4])) for bar in state["bars"]]
    assert seen == closed[62:71]
    assert state["faults"]["503"] == 4
    assert rows[-1]["position"] > 0
    assert state["sent"] == []


def test_a_live_source_continues_the_training_file(cli, binance):
    save(cli, binance.source(history=40))
    binance(skip_bars=7)
    features = {"ta": {"type": "indicators", "names": ["obv", "ema_10"]}}
    short = binance.manifest(exchange=PAPER, features=features)
    assert "'obv' adds up the whole history" in cli(*cli.run_words(short, [0])).stderr

    data = {"past": {"type": "bars", "path": "saved.csv"}, "bars": binance.source(continues="past")}
    assert "obv" not in cli(*cli.run_words(short | {"data": data}, [0])).stderr
    live = cli.play(short | {"data": data}, [0] * 5, signals=["time", "ta"])
    binance(bars_a_wait=0)
    save(cli, binance.source(history=iso(binance()["bars"][20][0])), "all.csv")
    trained = short | {"data": {"bars": {"type": "bars", "path": "all.csv"}}}
    whole = {row["time"]: row for row in cli.play(trained, signals=["time", "ta"])}
    for row in live:
        assert (row["ta[0]"], row["ta[1]"]) == (
            whole[row["time"]]["ta[0]"],
            whole[row["time"]]["ta[1]"],
        )


@pytest.mark.parametrize(
    ("start", "price", "why"),
    [("2024-06-01", 5, "check the symbol"), ("2024-05-01", 100, "no closed bar at the venue")],
)
def test_a_file_that_does_not_join_up_is_refused(cli, binance, start, price, why):
    cli.write_bars([price] * 9, start=start)
    data = {"past": {"type": "bars", "path": "bars.csv"}, "bars": binance.source(continues="past")}
    assert why in cli.refusal(binance.manifest(data=data, exchange=PAPER))


def test_a_revised_bar_is_reported_and_ctrl_c_ends_the_wait(cli, binance):
    last = binance(skip=3555, bars_a_wait=0)["bars"][-1]
    words = [*cli.run_words(binance.manifest(exchange=PAPER)), "--trace", "t.csv"]
    run = binance.start(words)
    wait_until(lambda: binance()["requests"].get("GET /api/v3/klines", 0) >= 3)
    binance(last_close=last[2])
    assert f"revised the bar of {iso(last[0])}" in next(it for it in run.stderr if "revis" in it)
    time.sleep(0.5)
    run.send_signal(signal.SIGINT)
    assert "interrupted" in run.stderr.read()
    assert run.wait() == 1
    assert binance()["requests"]["GET /api/v3/klines"] < 9


def test_a_period_that_the_venue_lacks_is_refused(cli, venue):
    assert "data.period" in save(cli, venue.source(period="90m"), expect=2)
    assert venue()["requests"] == {}


@pytest.mark.parametrize(
    ("name", "adjustment", "noticed"),
    [
        ("alpaca-stock", "raw", False),
        ("alpaca-stock", "split", True),
        ("alpaca-crypto", "split", False),
    ],
)
def test_the_exchange_is_told_of_adjusted_prices(cli, stand_in, name, adjustment, noticed):
    manifest = stand_in(name).manifest(
        source={"adjustment": adjustment}, exchange=PAPER | {"fee_per_unit": 0.01}
    )
    assert ("the prices are adjusted" in cli(*cli.run_words(manifest, [1, 1])).stderr) == noticed


def in_new_york(row):
    return f"{datetime.fromisoformat(row[0]).astimezone(NEW_YORK):%m-%d %H:%M}"


def test_regular_hours_leave_out_every_trade_before_the_open_and_after_the_close(cli, stand_in):
    venue = stand_in("alpaca-stock", "--new-york", "--period", 1800, "--history", 48 * 35)
    halves = venue(skip=0, bars_a_wait=0, page=7)["bars"]
    halves = {in_new_york(row): row[1:] for row in as_saved(halves)}
    rows = save(cli, venue.source(session="regular", history="2024-07-02T04:00:00Z"))
    hours = {"07-02": range(9, 16), "07-03": range(9, 13), "07-05": range(9, 16)}
    assert list(map(in_new_york, rows)) == [f"{d} {h:02}:00" for d in hours for h in hours[d]]
    assert rows[0][1:] == halves["07-02 09:30"]
    for row in rows[1:7]:
        first, second = (halves[in_new_york(row)[:-2] + minute] for minute in ("00", "30"))
        extremes = [max(first[1], second[1]), min(first[2], second[2])]
        assert row[1:] == [first[0], *extremes, second[3], first[4] + second[4]]


@pytest.mark.parametrize(
    ("period", "source", "noticed"),
    [(3600, {}, 1), (3600, {"session": "extended"}, 0), (86400, {"period": "1d"}, 0)],
)
def test_extended_hours_are_kept_with_one_notice(cli, stand_in, period, source, noticed):
    venue = stand_in("alpaca-stock", "--new-york", "--period", period, "--history", 88)
    manifest = venue.manifest(source=source, exchange=PAPER)
    done = cli(*cli.run_words(manifest, [0, 0, 0]), "--trace", "t.csv")
    assert done.stderr.count("include extended hours") == noticed
    assert read_csv(cli.folder / "t.csv")[-1]["price"] == float(venue()["bars"][-1][4])


@pytest.mark.parametrize(
    ("rates", "listed", "words"),
    [
        ([4, 1], True, "AAPL split 4 for 1 on 2024-06-11"),
        ([5, 4], True, "AAPL split 5 for 4 on 2024-06-11"),
        ([1, 10], True, "AAPL split 1 for 10 on 2024-06-11"),
        ([3, 2], False, "AAPL may have split on 2024-06-11"),
    ],
)
def test_a_split_in_the_history_gives_a_notice(cli, stand_in, rates, listed, words):
    venue = stand_in("alpaca-stock", "--new-york", "--period", 86400, "--history", 10)
    venue(skip=0, split=rates, skip_bars=3)
    venue.fail("corporate-actions", "503", times=0 if listed else -1)
    log = cli(*cli.run_words(venue.manifest(source={"period": "1d"}, exchange=PAPER), [0])).stderr
    assert (log.count(words), log.count("set `adjustment`")) == (1, 1)


def test_a_split_in_a_live_bar_gives_a_notice(cli, stand_in):
    venue = stand_in("alpaca-stock", "--new-york", "--period", 86400, "--history", 10)
    venue(skip=0, split=[2, 1])
    manifest = venue.manifest(source={"period": "1d"}, exchange=PAPER)
    assert cli(*cli.run_words(manifest, [0, 0])).stderr.count("split 2 for 1 on 2024-06-11") == 1


def test_several_symbols_share_one_clock(cli, venue):
    symbols = list(venue()["listings"])
    manifest = venue.portfolio(exchange=PAPER)
    last = cli.play(manifest, [[0.2, 0.3, 0.5]] * 2, signals=["price"])[-1]
    listings = venue()["listings"]
    assert [last[f"price[{k}]"] for k in range(3)] == [
        float(listings[it]["price"]) for it in symbols
    ]


def test_a_symbol_that_always_lags_has_the_last_price_that_came(cli, binance):
    binance(skip=0, listings={"ETHUSDT": {"lags": True}})
    rows = cli.play(binance.portfolio(exchange=PAPER), [[0, 0, 0]] * 3, signals=["price"])
    closes = [float(bar[4]) for bar in binance()["listings"]["ETHUSDT"]["bars"]]
    assert [row["price[1]"] for row in rows] == closes[-5:-1]


def test_beside_a_leading_source_a_quiet_symbol_does_not_make_the_others_stale(cli, stand_in):
    leader, peers = stand_in("binance"), stand_in("binance")
    for venue in leader, peers:
        venue(skip=0, bars_a_wait=0)
    manifest = leader.manifest(exchange=PAPER)
    manifest["data"]["peers"] = peers.portfolio(source={"max_lag": "10m"})["data"]["bars"]
    manifest["features"]["peers"] = {"type": "window", "table": "peers", "columns": ["close"]}
    manifest["features"]["peers"] |= {"length": 1, "normalize": "none", "max_age": "1d"}
    with envrack.make(cli.write("manifest.json", manifest)) as env, ThreadPoolExecutor() as pool:
        env.reset()
        state = peers(listings={"ETHUSDT": {"quiet_bars": 1}}, skip_bars=1)
        leader(skip_bars=1)
        step = pool.submit(env.step, 0)
        klines = "GET /api/v3/klines"
        wait_until(lambda: peers()["requests"][klines] > state["requests"][klines])
        peers(skip=600)
        seen = step.result()[0]["peers"].ravel().tolist()
    prices = [float(state["listings"][name]["price"]) for name in sorted(state["listings"])]
    assert seen == pytest.approx(prices)


def test_stocks_and_crypto_do_not_mix(cli, stock):
    manifest = stock.portfolio(source={"symbols": ["AAPL", "BTC/USD"]}, exchange=PAPER)
    assert "list only one kind" in cli.refusal(manifest)
