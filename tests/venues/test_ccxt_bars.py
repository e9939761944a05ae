"""The source `ccxt_bars`, and through it what all live sources do with several symbols."""

import json
import signal
from datetime import UTC, datetime

import pytest
from support.cli import read_csv, trading
from support.perpetuals import SYMBOLS, VENUES, in_full_only, in_full_or
from support.venues import wait_until

BTC, ETH, SOL = SYMBOLS
PAPER = {"type": "simulated"}
WEIGHTS = {"type": "weights"}


def iso(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def save(cli, source, name="saved.csv", expect=0):
    """The rows that `envrack data` writes, and all that it says."""
    settings = [it for key in source for it in ("--set", f"{key}={json.dumps(source[key])}")]
    done = cli("data", *settings, "--out", name, expect=expect)
    rows = [] if expect else [list(row.values()) for row in read_csv(cli.folder / name)]
    return rows, done.stdout + done.stderr


def starts(bars):
    return [bar[0] for bar in bars]


def as_saved(bars, *symbol):
    return [[iso(start), *map(float, rest), *symbol] for start, *rest in bars]


@pytest.mark.parametrize("name", in_full_or(VENUES, 3))
def test_history_is_paged_by_time_across_gaps_and_short_pages(cli, perpetuals, name):
    venue = perpetuals(name, "--history", 1700)
    bars = venue(bars_a_wait=0)["bars"]["BTC"]
    venue(page=90, hidden=starts(bars[100:1300]))  # The gap is longer than any page.
    venue.fail("feed", "garbage_after", after=3)
    del bars[100:1300]
    rows, said = save(cli, venue.source(history=iso(bars[0][0] - 7200)))
    assert rows == as_saved(bars)
    assert f"begin only at {iso(bars[0][0])}" in said


@in_full_only
def test_a_venue_with_no_adapter_of_its_own_serves_history(cli, perpetuals, alter_ccxt):
    alter_ccxt(  # As a venue whose only clock is the date on its replies.
        "usual = ccxt.myokx.describe\n"
        "ccxt.myokx.describe = lambda it: it.deep_extend(usual(it), {'has': {'fetchTime': False}})"
    )
    venue = perpetuals("okx", "--history", 400)
    bars = venue(bars_a_wait=0)["bars"]["BTC"]
    span = {"history": 350, "to": iso(bars[390][0])}
    assert save(cli, venue.source(venue="myokx", **span))[0] == as_saved(bars[40:390])
    assert "GET /api/v5/public/time" not in venue()["requests"]


def test_symbols_that_list_late_or_lack_bars_are_as_in_a_file(cli, perpetuals):
    venue = perpetuals("binanceusdm")
    bars = venue(bars_a_wait=0)["bars"]
    venue(ETH={"hidden": starts(bars["ETH"][50:53])}, SOL={"hidden": starts(bars["SOL"][:45])})
    del bars["ETH"][50:53], bars["SOL"][:45]
    source = venue.source(venue="binance", symbols=[SOL, BTC, ETH], history=30)
    wanted = [row for it in SYMBOLS for row in as_saved(bars[it[:3]], it)]
    assert save(cli, source)[0] == sorted(
        (row for row in wanted if row[0] >= iso(bars["BTC"][30][0])), key=lambda it: (it[0], it[-1])
    )

    def seen(entry):
        window = {"market": {"type": "window", "length": 2}}
        manifest = trading(data={"bars": entry}, action=WEIGHTS, features=window)
        return cli.play(manifest, signals=["time", "price", "market"])

    finished = source | {"to": iso(bars["BTC"][-1][0] + 3600)}
    assert seen(finished) == seen({"type": "bars", "path": "saved.csv"})


def test_a_row_waits_for_a_symbol_that_lags_but_not_for_ever(cli, perpetuals):
    venue = perpetuals("bybit")
    venue(bars_a_wait=0)
    save(cli, venue.source(symbols=[BTC, ETH], history=9))
    eth = venue(skip_bars=1)["bars"]["ETH"]
    venue(ETH={"hidden": starts(eth[-1:])})
    source = venue.source(symbols=[BTC, ETH], continues="past", max_lag="10m")
    data = {"past": {"type": "bars", "path": "saved.csv"}, "bars": source}
    words = cli.run_words(trading(data=data, action=WEIGHTS, exchange=PAPER), [[0, 0]] * 2)
    run = venue.start([*words, "--trace", "trace.csv", "--signals", "time,price"])
    wait_until(lambda: venue()["requests"]["GET /v5/market/time"] >= 4)
    never = eth[-1][0] + 3600
    venue(ETH={"hidden": [never]}, skip=3600 + 600)
    assert run.wait() == 0, run.stderr.read()
    seen = [(row["time"], row["price[1]"]) for row in read_csv(cli.folder / "trace.csv")]
    assert seen[:2] == [(iso(bar[0] + 3600), float(bar[4])) for bar in eth[-2:]]
    assert seen[2] == (iso(never + 3600), float(eth[-1][4]))


@pytest.mark.parametrize("name", in_full_or(VENUES, 2))
def test_funding_rates_are_saved_as_they_were_paid(cli, perpetuals, name):
    venue = perpetuals(name, "--history", 130)
    state = venue(bars_a_wait=0, skip_bars=0)
    venue(funding_hours=1, ETH={"funding_rate": "-0.0003"}, skip_bars=120)
    start = state["bars"]["BTC"][-1][0] + 7200
    span = {"history": iso(start), "to": iso(start + 110 * 3600)}
    rows, _ = save(cli, venue.source(makes="funding", symbols=[BTC, ETH], **span))
    for symbol, rate in (BTC, 0.0001), (ETH, -0.0003):
        paid = [
            (datetime.fromisoformat(row[0]).timestamp(), row[2]) for row in rows if symbol in row
        ]
        assert [(time // 1, it) for time, it in paid] == [
            (start + n * 3600, rate) for n in range(111)
        ]


@in_full_only
def test_saved_rates_are_charged_as_they_are(cli, perpetuals):
    venue = perpetuals("binanceusdm")
    first = venue(bars_a_wait=0)["bars"]["BTC"][-1][0] + 3600
    venue(BTC={"price": 100, "closes": [100] * 9, "funding_rate": "0.001"}, skip_bars=6)
    source = venue.source(symbols=BTC, history=iso(first))
    save(cli, source, "bars.csv")
    save(cli, source | {"makes": "funding"}, "rates.csv")
    manifest = trading(exchange=PAPER | {"funding": {"table": "rates"}, "cash": 1000})
    manifest["data"]["rates"] = {"type": "table", "path": "rates.csv"}
    equities = {row["time"][11:16]: round(row["equity"], 6) for row in cli.play(manifest, [1] * 5)}
    assert (equities["15:00"], equities["16:00"], equities["18:00"]) == (1000, 999, 999)


def test_paper_trading_needs_no_keys_and_pays_live_funding(cli, perpetuals, monkeypatch):
    venue = perpetuals("okx")
    venue(BTC={"price": 100, "closes": [100] * 20, "funding_rate": "0.001"})
    monkeypatch.delenv("OKX_API_KEY")
    rates = venue.source(makes="funding", base_url=venue.url)
    manifest = trading(
        data={"bars": venue.source(history=5), "rates": rates},
        exchange=PAPER | {"funding": {"table": "rates"}, "cash": 1000},
    )
    rows = cli.play(manifest, [1] * 6)
    equities = {row["time"][11:16]: round(row["equity"], 6) for row in rows}
    assert (equities["15:00"], equities["16:00"], equities["18:00"]) == (1000, 999, 999)
    assert venue()["sent"] == []


@in_full_only
def test_ctrl_c_ends_the_wait_for_a_bar(cli, perpetuals):
    venue = perpetuals("bitget")
    venue(bars_a_wait=0)
    run = venue.start(cli.run_words(venue.manifest(exchange=PAPER), [1]))
    wait_until(lambda: venue()["requests"].get("GET /api/v2/public/time", 0) >= 3)
    run.send_signal(signal.SIGINT)
    assert "interrupted" in run.stderr.read()
    assert run.wait() == 1


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"venue": "bitgett"}, "did you mean 'bitget'"),
        ({"symbols": ["BTX/USDT:USDT"]}, "did you mean 'BTC/USDT:USDT'"),
        ({"symbols": [BTC, "BTCUSDT"]}, "two of the symbols name one market"),
        ({"symbols": [BTC, BTC]}, "listed twice"),
        ({"period": "90m"}, "bybit has bars of 1m, 3m"),
        ({"base_url": "ftp://127.0.0.1"}, "plain HTTP is only for loopback"),
    ],
)
@in_full_only
def test_bad_settings_are_refused(cli, perpetuals, changes, why):
    assert why in save(cli, perpetuals("bybit").source(**changes), expect=2)[1]


def test_a_missing_extra_says_what_to_install(cli, perpetuals, monkeypatch):
    lacking = cli.with_module("ccxt", "raise ImportError('not here')")
    monkeypatch.setenv("PYTHONPATH", lacking["PYTHONPATH"])
    assert "pip install envrack[ccxt]" in save(cli, perpetuals("okx").source(), expect=2)[1]
