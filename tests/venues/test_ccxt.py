"""The exchange `ccxt`, through the real CCXT, against each venue's stand-in."""

import json
import re
import time
from decimal import Decimal
from itertools import product

import pytest
from support.cli import ROOT, read_csv
from support.perpetuals import IN_FULL, SYMBOLS, VENUES, in_full_only, in_full_or

BTC, ETH, SOL = SYMBOLS
SHORT, FLAT, LONG = range(3)
LEVELS = {"type": "levels", "levels": [-1, 0, 1]}
BY_QUANTITY = {"type": "order", "types": ["market"], "sizing": "quantity"}
HOLD = {"side": "hold", "type": "market", "size": 0, "offset": 0}
BRACKET = {"type": "bracket", "stops": [-0.02], "targets": [0.03], "size": 0.5}


def still(perpetuals, name, *closes):
    """BTC is at 100 when a run starts, and then closes at each of `closes`."""
    venue = perpetuals(name)
    venue(BTC={"price": 100, "closes": [100, *closes, *[(100, *closes)[-1]] * 30]})
    return venue


def play(cli, manifest, actions):
    """The trace, the events, and standard error."""
    words = [*cli.run_words(manifest, actions), "--trace", "trace.csv", "--events", "events.jsonl"]
    log = cli(*words).stderr
    events = (cli.folder / "events.jsonl").read_text().splitlines()
    return read_csv(cli.folder / "trace.csv"), [json.loads(line) for line in events], log


def assert_books_agree(venue, capital=1000):
    state, book = venue(), venue.journal()[-1]
    assert Decimal(book["position"]) == state["holding"]
    assert abs(Decimal(book["cash"]) - capital - (state["cash"] - 1_000_000)) < Decimal("1e-6")


@pytest.mark.parametrize("name", VENUES)
def test_the_readmes_manifest_goes_long_and_short_and_pays_funding(cli, perpetuals, name):
    venue = perpetuals(name)
    manifest = json.loads(
        re.search(r"```json\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    )
    manifest |= {"data": {"bars": venue.source()}, "exchange": venue.exchange(leverage=2)}
    del manifest["env"]["episode"]["start"]
    venue(funding_hours=1, volatility=0.002)
    rows, _, log = play(cli, manifest, [LONG, LONG, SHORT, SHORT, FLAT])
    exposures = [row["position"] * row["price"] / row["equity"] for row in rows]
    assert exposures == pytest.approx([0, 2, 2, -2, -2, 0], abs=0.06)
    assert f"change the leverage of {BTC} from 10 to 2" in log
    state = venue()
    assert [order["reduce_only"] for order in state["orders"]] == [False, True, False, True]
    assert [Decimal(paid) > 0 for *_, paid in state["funding"]] == [False, False, True, True]
    assert_books_agree(venue)
    for order in state["received"]:
        assert re.fullmatch("[0-9a-f]{32}", order["client_id"])
        assert not {"tag", "referer", "x-channel-api-code"} & {*order["fields"], *order["headers"]}


def test_a_portfolio_sells_before_it_buys(cli, perpetuals):
    venue = perpetuals("okx")
    venue(volatility=0.002)
    both = {"symbols": [SOL, BTC, ETH]}
    manifest = venue.manifest(both | {"capital": 100_000}, both, action={"type": "weights"})
    wanted = [[0.5, -0.3, 0.2], [0.1, 0.6, -0.3]]
    rows = cli.play(manifest, wanted, signals=["position", "price", "equity"])
    for row, weights in zip(rows[1:], wanted, strict=True):
        held = [row[f"position[{i}]"] * row[f"price[{i}]"] / row["equity"] for i in range(3)]
        assert held == pytest.approx(weights, abs=0.01)
    state, holdings = venue(), venue.journal()[-1]["holdings"]
    assert {name[:3]: Decimal(it["position"]) for name, it in holdings.items()} == state[
        "positions"
    ]
    assert [order["reduce_only"] for order in state["orders"][3:]] == [True] * 3 + [False] * 2


@pytest.mark.parametrize("name", in_full_or(VENUES))
def test_brackets_rest_at_the_venue_on_longs_and_shorts(cli, perpetuals, name):
    hold, long, short = range(3)
    venue = still(perpetuals, name, 100, 97, 100, 100, 104, 100, 100, 103, 100, 100, 96)
    actions = [long, hold, hold] * 2 + [short, hold, hold, short, hold]
    rows, events, _ = play(cli, venue.manifest(action=BRACKET), actions)
    assert [row["position"] != 0 for row in rows[1:]] == [True, False, False] * 3 + [True, False]
    exits = [(it["cause"], it["price"]) for it in events if it.get("cause", "").count("_")]
    assert exits == [
        ("stop_loss", pytest.approx(97.99)),
        ("take_profit", pytest.approx(103.02)),
        ("stop_loss", pytest.approx(102.01)),
        ("take_profit", pytest.approx(96.99)),
    ]
    orders = venue()["orders"]
    assert all(order["reduce_only"] for order in orders if order["limit"] or order["triggers"])
    assert all(order["ending"] for order in orders)
    assert_books_agree(venue)


@pytest.mark.parametrize("name", in_full_or(VENUES, 3))
def test_a_liquidation_is_booked_and_reported(cli, perpetuals, name):
    venue = still(perpetuals, name, 100, 125)
    venue(margin_mode="isolated", penalty=0 if name == "bybit" else "0.002")
    half = {"type": "levels", "levels": [-0.5, 0]}
    manifest = venue.manifest({"leverage": 5, "margin": "isolated"}, action=half)
    rows, events, log = play(cli, manifest, [0, 0])
    assert rows[1]["position"] < 0 == rows[2]["position"]
    assert f"the venue liquidated {-rows[1]['position']} of {BTC} at 119." in log
    assert [it["cause"] for it in events if "cause" in it].count("liquidation") == 1
    assert_books_agree(venue)


@pytest.mark.parametrize("name", VENUES)
@in_full_only
def test_an_auto_deleveraging_is_booked_though_its_trades_lag(cli, perpetuals, name):
    venue = still(perpetuals, name)
    manifest = venue.manifest(action=BY_QUANTITY)
    play(cli, manifest, [{"side": "sell", "type": "market", "size": 1, "offset": 0}])
    venue(deleverage=["BTC", "0.4"], fill_lag=2)
    assert f"the venue liquidated 0.4 of {BTC}" in play(cli, manifest, [HOLD])[2]
    assert venue.position() == Decimal("-0.6")
    assert_books_agree(venue)


@pytest.mark.parametrize(("name", "lacks"), in_full_or([*product(VENUES, ["404", "blank"])], 6))
def test_a_test_account_needs_no_book_and_no_ticker(cli, perpetuals, name, lacks):
    """Nor, on Bitget, a list of fills."""
    venue = still(perpetuals, name)
    book = {"bybit": "orderbook", "okx": "books"}.get(name, "depth")

    def play_without(paths, actions):
        if lacks == "blank":
            venue(blank={path: [] if name == "okx" else {} for path in paths})
        else:
            venue(script=[{"on": path, "fault": "404", "times": -1} for path in paths])
        return play(cli, venue.manifest(action=LEVELS), actions)[2]

    log = play_without([book, "ticker", "order/fills"], [LONG, SHORT])
    assert log.count("sized at the bar's close") == 1
    assert venue()["holding"] < -9
    assert_books_agree(venue)
    if IN_FULL:
        assert "sized at the bar's close" not in play_without([book], [FLAT])
        assert venue()["holding"] == 0


@pytest.mark.parametrize(("name", "period"), [("binanceusdm", 60), ("okx", 1)])
@in_full_only
def test_short_bars_on_the_wall_clock(cli, perpetuals, name, period):
    # If the first bar ends while the run starts, it is rightly too old to act on.
    if (left := -time.time() % period) < period / 2:
        time.sleep(left)
    venue = perpetuals(name, "--wall-clock", "--period", period)
    venue(bars_a_wait=int(period > 1), volatility=0.001)
    venue(rate_limits=2)  # The source and the exchange each count their own requests for the time.
    own = {"symbols": ["BTC-USDT-SWAP" if name == "okx" else "BTCUSDT"]}
    manifest = venue.manifest(own, {"period": f"{period}s"}, action=LEVELS)
    rows, _, _ = play(cli, manifest, [LONG, SHORT])
    assert rows[1]["position"] > 0 > rows[2]["position"]
    assert_books_agree(venue)


@pytest.mark.parametrize("name", VENUES)
@in_full_only
def test_post_only_and_immediate_orders_reach_the_venue_as_such(cli, perpetuals, name):
    venue = still(perpetuals, name)
    limits = {"type": "order", "types": ["limit"], "sizing": "quantity"}
    buy = {"side": "buy", "type": "limit", "size": 1}
    at_once = venue.manifest(action=limits | {"lifetime": "immediate_or_cancel"})
    play(cli, at_once, [buy | {"offset": offset} for offset in (0.01, -0.01)])
    passive = venue.manifest(action=limits | {"post_only": True})
    play(cli, passive, [buy | {"offset": offset, "post_only": 1} for offset in (-0.01, 0.01)])
    orders = [(it["lifetime"], Decimal(it["limit"]), it["ending"]) for it in venue()["orders"]]
    assert orders[:2] == [("ioc", 99, "expired"), ("ioc", 101, "filled")]
    assert orders[-1] == ("post_only", 99, None)
    assert [order["limit"] for order in venue.journal()[-1]["orders"]] == ["99"]
    assert venue.position() == venue()["holding"] == 1


@pytest.mark.parametrize("name", VENUES)
@in_full_only
def test_a_stop_that_the_price_is_already_beyond_closes_at_the_market(cli, perpetuals, name):
    venue = still(perpetuals, name)
    venue(impact="0.03")  # The entry fills 3% above the market, so its stop is above it too.
    rows, _, log = play(cli, venue.manifest(action=BRACKET), [1])
    assert "selling at the market" in log
    assert [(it["side"], it["reduce_only"]) for it in venue()["orders"]] == [(1, False), (-1, True)]
    assert rows[-1]["position"] == venue()["holding"] == 0
