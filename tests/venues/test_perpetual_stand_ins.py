"""The stand-ins for perpetual venues, through the real CCXT alone."""

import contextlib
from decimal import Decimal

import ccxt
import pytest
from support.perpetuals import SYMBOLS, VENUES, Perpetuals, connect, in_full_only

pytestmark = in_full_only

BTC, ETH, SOL = SYMBOLS
ID = "0123456789abcdef0123456789abcdef"
HOUR = 3_600_000


@pytest.fixture(params=VENUES)
def venue(request, tmp_path):
    """A still market with BTC at 100, quoted 99.99 to 100.01, four hours before funding."""
    started = Perpetuals(request.param, tmp_path)
    started(rate_limits=False, BTC={"price": 100, "closes": [100] * 40})
    yield started
    violations = started()["violations"]
    started.close()
    assert violations == []


@pytest.fixture
def client(venue):
    client = connect(venue)
    client.load_markets()
    return client


def place(client, side, coins, price=None, symbol=BTC, **params):
    contracts = coins / client.market(symbol)["contractSize"]
    kind = "limit" if price else "market"
    return client.create_order(symbol, kind, side, contracts, price, params)


def fetch(client, order):
    params = {"acknowledged": True} if client.id == "bybit" else {}
    return client.fetch_order(order["id"], BTC, params)


def held(client, symbol=BTC):
    sides = {"long": 1, "short": -1, None: 0}
    positions = client.fetch_positions([symbol])
    return sum(sides[it["side"]] * it["contracts"] * it["contractSize"] for it in positions)


def forgive(venue):
    violations = venue()["violations"]
    venue(violations=[])
    return violations


def test_markets_and_quotes(venue, client):
    assert sorted(client.symbols) == SYMBOLS
    markets = [client.market(symbol) for symbol in SYMBOLS]
    sizes = [market["contractSize"] for market in markets]
    assert sizes == ([0.01, 0.1, 10] if venue.name == "okx" else [1, 1, 1])
    lots = [it["precision"]["amount"] * it["contractSize"] for it in markets]
    assert lots == pytest.approx([0.001, 0.01, 0.1])
    assert [it["precision"]["price"] for it in markets] == [0.01, 0.01, 0.001]
    assert all(it["linear"] and it["swap"] and it["active"] for it in markets)
    book = client.fetch_order_book(BTC)
    assert (book["bids"][0][0], book["asks"][0][0]) == (99.99, 100.01)
    assert client.fetch_ticker(BTC)["last"] == 100
    assert client.fetch_time() / 1000 == pytest.approx(venue()["now"], abs=30)


def test_candles_end_with_one_that_is_unfinished(venue, client):
    bars = venue()["bars"]["ETH"]
    rows = client.fetch_ohlcv(ETH, "1h", bars[50][0] * 1000, 100)
    assert [row[:5] for row in rows[:-1]] == [
        [bar[0] * 1000, *map(float, bar[1:5])] for bar in bars[50:]
    ]
    assert rows[-1][4] == pytest.approx(3 * rows[-2][4])
    page = client.fetch_ohlcv(ETH, "1h", bars[5][0] * 1000, 10)
    assert [row[0] for row in page] == [bar[0] * 1000 for bar in bars[5:15]]


def test_a_source_that_has_read_each_symbol_closes_the_next_bar(venue):
    feed = connect(venue, "/feed")
    for symbol in BTC, ETH:
        feed.fetch_ohlcv(symbol, "1h")
    feed.fetch_time()
    feed.fetch_ohlcv(BTC, "1h")
    feed.fetch_time()
    assert len(venue()["bars"]["BTC"]) == 61


def test_a_long_is_reversed_and_closed(venue, client):
    acknowledged = place(client, "buy", 3, clientOrderId=ID)
    assert venue.name == "binanceusdm" or not acknowledged["filled"]
    order = fetch(client, acknowledged)
    assert (order["status"], order["average"], order["clientOrderId"]) == ("closed", 100.01, ID)
    assert held(client) == 3
    place(client, "sell", 5)
    assert held(client) == -2
    if venue.name == "okx":
        with pytest.raises(ccxt.ExchangeError, match="exceeds"):
            place(client, "buy", 7, reduceOnly=True)
    place(client, "buy", 2 if venue.name == "okx" else 7, reduceOnly=True)
    assert held(client) == 0
    with pytest.raises(ccxt.ExchangeError):
        place(client, "buy", 1, reduceOnly=True)
    trades = client.fetch_my_trades(BTC)
    assert len(trades) == 6
    assert sum(trade["fee"]["cost"] for trade in trades) == pytest.approx(1000 * 0.0005)
    assert venue()["wallet"] == 1_000_000 - Decimal("0.1") - Decimal("0.5")
    assert client.fetch_balance()["USDT"]["total"] == pytest.approx(999_999.4)


def test_a_market_order_fills_in_part_and_ends(venue, client):
    venue(partial=1)
    order = fetch(client, place(client, "sell", 4))
    assert order["status"] in ("canceled", "expired")
    assert order["filled"] / order["amount"] == 0.5
    assert held(client) == -2


def test_limits_rest_expire_and_are_cancelled(venue, client):
    near, far = place(client, "buy", 1, 99), place(client, "buy", 1, 90)
    assert fetch(client, place(client, "buy", 1, 99, timeInForce="IOC"))["status"] != "open"
    if venue.name == "binanceusdm":
        with pytest.raises(ccxt.ExchangeError, match="5022"):
            place(client, "buy", 1, 101, postOnly=True)
    else:
        assert fetch(client, place(client, "buy", 1, 101, postOnly=True))["status"] == "canceled"
    assert {it["id"] for it in client.fetch_open_orders(BTC)} == {near["id"], far["id"]}
    venue(BTC={"closes": [98]}, skip_bars=1)
    trades = client.fetch_my_trades(BTC)
    assert {(it["price"], it["takerOrMaker"]) for it in trades} == {(99, "maker")}
    assert sum(it["fee"]["cost"] for it in trades) == pytest.approx(99 * 0.0002)
    client.cancel_order(far["id"], BTC)
    assert fetch(client, far)["status"] == "canceled"
    assert near["id"] in [it["id"] for it in client.fetch_closed_orders(BTC)]
    with pytest.raises(ccxt.OrderNotFound):
        client.cancel_order(near["id"], BTC)


@pytest.mark.parametrize(("entry", "leaving", "stop"), [("buy", "sell", 95), ("sell", "buy", 105)])
def test_a_stop_closes_the_position_and_its_target_ends(venue, client, entry, leaving, stop):
    place(client, entry, 2)
    order = place(client, leaving, 2, stopLossPrice=stop, reduceOnly=True, clientOrderId=ID)
    target = place(client, leaving, 2, 200 - stop, reduceOnly=True)
    kind = {"okx": {"ordType": "conditional"}, "bitget": {"planType": "profit_loss"}}
    params = {"trigger": True} | kind.get(venue.name, {})
    assert [it["id"] for it in client.fetch_open_orders(BTC, params=params)] == [order["id"]]
    state = venue(BTC={"closes": [100 + 2 * (stop - 100)]}, skip_bars=1)
    assert held(client) == 0
    assert all(it["ending"] for it in state["orders"])
    assert fetch(client, target)["filled"] == 0
    last = client.fetch_my_trades(BTC)[-1]
    assert last["price"] == pytest.approx(stop, abs=0.021)
    assert (last["order"] == order["id"]) == (venue.name == "bybit")


def test_what_becomes_of_a_stop_when_its_position_closes(venue, client):
    place(client, "buy", 2)
    place(client, "sell", 2, stopLossPrice=95, reduceOnly=True)
    place(client, "sell", 2)
    assert (venue()["orders"][1]["ending"] is None) == (venue.name in ("binanceusdm", "okx"))
    state = venue(BTC={"closes": [90]}, skip_bars=1)
    assert (state["positions"]["BTC"], state["orders"][1]["why"]) == (0, "reduce_only")


def test_a_stop_is_cancelled_and_one_already_passed_is_refused(venue, client):
    place(client, "buy", 2)
    order = place(client, "sell", 2, stopLossPrice=95, reduceOnly=True)
    kind = {"planType": "pos_loss"} if venue.name == "bitget" else {}
    client.cancel_order(order["id"], BTC, {"trigger": True} | kind)
    assert venue()["orders"][1]["ending"] == "canceled"
    with pytest.raises(ccxt.ExchangeError, match="rigger"):
        place(client, "sell", 2, stopLossPrice=101, reduceOnly=True)


def test_funding_is_paid_by_longs_and_listed(venue, client):
    place(client, "buy", 10)
    before = venue()["wallet"]
    state = venue(skip_bars=12)
    assert state["wallet"] - before == Decimal("-0.2")
    sign = 1 if venue.name == "bybit" else -1
    assert [it["amount"] for it in client.fetch_funding_history(BTC)] == [sign * 0.1] * 2
    rates = client.fetch_funding_rate_history(BTC)
    assert [it["fundingRate"] for it in rates] == [0.0001] * 9
    late = {it["timestamp"] % (8 * HOUR) for it in rates}
    assert max(late) < 20
    assert (max(late) > 0) == (venue.name == "binanceusdm")


def test_settings_are_read_back_and_an_isolated_position_is_liquidated(venue, client):
    by_order = {"marginMode": "isolated"} if venue.name in ("okx", "bitget") else {}
    if venue.name != "okx":
        client.set_margin_mode("isolated", BTC)
        assert client.fetch_margin_mode(BTC)["marginMode"] == "isolated"
    client.set_leverage(5, BTC, by_order if venue.name == "okx" else {})
    read = client.fetch_leverage(BTC, by_order if venue.name == "okx" else {})
    assert read["longLeverage"] == 5
    place(client, "buy", 10, **by_order)
    level = client.fetch_positions([BTC])[0]["liquidationPrice"]
    assert level == round(100.01 * 0.8 / 0.995, 2)
    state = venue(BTC={"closes": [70]}, skip_bars=1)
    assert (held(client), state["orders"][-1]["kind"]) == (0, "liquidation")
    assert float(1_000_000 - state["wallet"]) == pytest.approx(200.02 + 0.5, abs=0.06)
    params = {"execType": "BustTrade"} if venue.name == "bybit" else {}
    assert client.fetch_my_trades(BTC, params=params)[-1]["price"] == level


def test_orders_are_refused_in_hedge_mode_and_without_margin(venue, client):
    client.set_position_mode(True, BTC)
    with pytest.raises(ccxt.BaseError, match=r"(?i)pos"):
        place(client, "buy", 1)
    client.set_position_mode(False, BTC)
    venue(wallet=100)
    with pytest.raises(ccxt.ExchangeError, match=r"-2019|110007|51008|40762"):
        place(client, "buy", 10)
    place(client, "buy", 9)
    assert len(venue()["orders"]) == 1


def test_the_rules_for_client_ids(venue, client):
    resting = place(client, "buy", 1, 90, clientOrderId=ID)
    with pytest.raises(ccxt.ExchangeError, match=r"(?i)duplicate|exists"):
        place(client, "buy", 1, clientOrderId=ID)
    client.cancel_order(resting["id"], BTC)
    if venue.name == "bybit":
        with pytest.raises(ccxt.InvalidOrder):
            place(client, "buy", 1, clientOrderId=ID)
    else:
        place(client, "buy", 1, clientOrderId=ID)
    with pytest.raises(ccxt.ExchangeError):
        place(client, "buy", 1, clientOrderId="er-1" if venue.name == "okx" else ID * 2)
    assert len(forgive(venue)) == 2 + (venue.name == "bybit")
    assert [it["client_id"] for it in venue()["received"]][:3] == [ID] * 3


def test_signatures_clocks_and_environments_are_checked(venue, client):
    with pytest.raises(ccxt.AuthenticationError):
        connect(venue, secret="another").fetch_balance()
    assert forgive(venue)
    if venue.name in ("okx", "bitget"):
        venue(test_account=False)
        with pytest.raises(ccxt.ExchangeError, match="environment"):
            client.fetch_balance()
        assert forgive(venue)
        venue(test_account=True)
    now = client.milliseconds()
    client.milliseconds = lambda: now - 31_000
    with pytest.raises(ccxt.BaseError, match=r"(?i)time"):
        client.fetch_balance()


def test_faults_strike_before_or_after_the_order(venue, client):
    taken = ["drop_after", "500_after", "524_after", "unsure_after", "duplicate_after"]
    lost = ["drop", "503", "524", "unsure", "429", "418"]
    venue(script=[{"on": "ORDER", "fault": fault} for fault in taken + lost])
    for _ in taken + lost:
        with pytest.raises(ccxt.BaseError):
            place(client, "buy", 1)
    state = venue()
    assert [it["fault"] for it in state["received"]] == taken + lost
    assert state["positions"]["BTC"] == len(taken)


def test_look_ups_lag_and_a_late_order_arrives(venue, client):
    order = place(client, "buy", 1)
    venue(lag=3)
    for _ in range(3):
        with pytest.raises(ccxt.ExchangeError):
            fetch(client, order)
    assert fetch(client, order)["status"] == "closed"
    venue.fail("ORDER", "late")
    with pytest.raises(ccxt.NetworkError):
        place(client, "buy", 1)
    assert held(client) == 1
    client.fetch_open_orders(BTC)
    assert held(client) == 2


def test_a_redirect_that_is_followed_and_too_many_requests_are_violations(venue, client):
    del client.session.request  # As CCXT comes, it follows. The redirect stays on the stand-in.
    venue.fail("ORDER", "307_after")
    with pytest.raises(ccxt.BaseError):
        place(client, "buy", 1)
    assert "POST /moved" in forgive(venue)[0]
    venue(rate_limits=0.001)
    with pytest.raises(ccxt.BaseError, match=r"(?i)too many"):
        client.fetch_balance()
    assert forgive(venue)


def test_faults_are_drawn_at_random(venue, client):
    venue(fault_rate=1)
    client.timeout = 200
    for _ in range(12):
        with contextlib.suppress(ccxt.BaseError):
            client.fetch_time()
    faults = venue()["faults"]
    assert sum(count for fault, count in faults.items() if fault) >= 11
    assert len(faults) > 4
