"""The venues' own SDKs must understand the stand-ins. `./dev test-venues` installs them.

Each client is given the stand-in's address, and only REST clients are made, so none streams.
"""

import subprocess
import time
from datetime import UTC, date, datetime

import pytest
from support.stand_in.venue import KEY, SECRET

pytest.importorskip("binance_sdk_spot")
pytest.importorskip("alpaca")

from alpaca import data, trading
from alpaca.common.exceptions import APIError
from alpaca.data.historical.corporate_actions import CorporateActionsClient
from alpaca.data.requests import CorporateActionsRequest
from binance_common.configuration import ConfigurationRestAPI
from binance_common.errors import Error as BinanceError
from binance_sdk_spot.rest_api import SpotRestAPI

FIRST_BAR = datetime(2024, 6, 1, tzinfo=UTC)


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def binance_client(venue, secret=SECRET, **key):
    settings = {"base_path": venue.url, "retries": 0, "timeout": 20_000}
    return SpotRestAPI(ConfigurationRestAPI(KEY, secret, **settings, **key))


def real_time_binance(stand_in):
    """The SDK signs with this machine's clock."""
    venue = stand_in("binance", "--period", 86400)
    venue(skip=time.time() - venue()["now"])
    venue(skip=time.time() - venue()["now"])
    return venue


def test_binance_market_data(stand_in):
    venue = real_time_binance(stand_in)
    client, bars = binance_client(venue), venue()["bars"]
    assert client.time().data().server_time == pytest.approx(time.time() * 1000, abs=5000)
    pair = client.exchange_info(symbol="BTCUSDT").data().symbols[0]
    assert (pair.base_asset, pair.oco_allowed, pair.iceberg_allowed) == ("BTC", True, True)
    filters = {it.actual_instance.filter_type: it.actual_instance for it in pair.filters}
    assert filters["LOT_SIZE"].step_size == "0.001"
    assert float(filters["NOTIONAL"].min_notional) == 5
    assert float(filters["NOTIONAL"].max_notional) == 9e6
    assert filters["PERCENT_PRICE_BY_SIDE"].ask_multiplier_up == "5"
    rows = client.klines("BTCUSDT", "1d", start_time=bars[3][0] * 1000, limit=2).data()
    assert len(rows) == 2
    assert float(client.depth("BTCUSDT", 5).data().asks[0][0]) > float(bars[-1][4])


def test_binance_orders(stand_in):
    venue = real_time_binance(stand_in)
    client, price = binance_client(venue), round(float(venue()["bars"][-1][4]))
    bought = client.new_order(
        "BTCUSDT", "BUY", "MARKET", quantity=2, new_client_order_id="a-1"
    ).data()
    found = client.get_order("BTCUSDT", orig_client_order_id="a-1").data()
    assert (found.order_id, found.status, float(found.executed_qty)) == (
        bought.order_id,
        "FILLED",
        2,
    )
    trades = client.my_trades("BTCUSDT", order_id=found.order_id, from_id=0).data()
    assert sum(float(it.commission) for it in trades if it.commission_asset == "BTC") == 0.002
    pair = client.order_list_oco(
        "BTCUSDT",
        "SELL",
        1.5,
        "LIMIT_MAKER",
        "STOP_LOSS",
        list_client_order_id="b",
        above_price=price + 9,
        above_client_order_id="b-t",
        below_stop_price=price - 9,
        below_client_order_id="b-s",
    ).data()
    assert [it.client_order_id for it in pair.orders] == ["b-t", "b-s"]
    balances = client.get_account(omit_zero_balances=True).data().balances
    assert [(float(it.free), float(it.locked)) for it in balances if it.asset == "BTC"] == [
        (0.498, 1.5)
    ]
    assert (
        client.delete_order("BTCUSDT", order_id=pair.orders[0].order_id).data().status == "CANCELED"
    )
    assert client.get_order("BTCUSDT", orig_client_order_id="b-s").data().status == "CANCELED"
    iceberg = {"time_in_force": "GTC", "price": price - 5, "quantity": 2, "iceberg_qty": 0.5}
    assert client.new_order("BTCUSDT", "BUY", "LIMIT", **iceberg).data().status == "NEW"
    assert venue()["violations"] == []

    with pytest.raises(BinanceError, match="LOT_SIZE"):
        client.new_order("BTCUSDT", "BUY", "MARKET", quantity=1.0005)
    with pytest.raises(BinanceError, match="does not exist"):
        client.get_order("BTCUSDT", orig_client_order_id="none")
    venue(skip=20)
    with pytest.raises(BinanceError, match="recvWindow"):
        client.get_account()
    with pytest.raises(BinanceError, match="Signature"):
        binance_client(venue, "another secret").get_account()


@pytest.mark.parametrize("algorithm", ["ed25519", "rsa"])
def test_binance_private_keys(stand_in, tmp_path, algorithm):
    private, public = tmp_path / "private.pem", tmp_path / "public.pem"
    subprocess.run(["openssl", "genpkey", "-algorithm", algorithm, "-out", private], check=True)
    subprocess.run(["openssl", "pkey", "-in", private, "-pubout", "-out", public], check=True)
    venue = real_time_binance(stand_in)
    client = binance_client(venue, None, private_key=private.read_text())
    with pytest.raises(BinanceError, match="Signature"):
        client.get_account()
    venue(public_key=str(public))
    assert client.get_account().data().can_trade


def test_alpaca_stocks(stand_in):
    venue = stand_in("alpaca-stock", "--history", 1500)
    client = trading.TradingClient(KEY, SECRET, url_override=venue.url)
    prices = data.StockHistoricalDataClient(KEY, SECRET, url_override=venue.url)
    wanted = {"symbol_or_symbols": "AAPL", "timeframe": data.TimeFrame.Hour, "start": FIRST_BAR}
    bars = prices.get_stock_bars(data.StockBarsRequest(**wanted))["AAPL"]
    assert [bar.close for bar in bars[:-1]] == [float(bar[4]) for bar in venue()["bars"]]
    quote = prices.get_stock_latest_quote(data.StockLatestQuoteRequest(symbol_or_symbols="AAPL"))
    price = round(quote["AAPL"].ask_price)
    assert client.get_clock().timestamp.timestamp() == pytest.approx(venue()["now"], abs=5)
    assert client.get_asset("AAPL").fractionable
    assert client.get_account().cash == "1000000"

    buy = {"symbol": "AAPL", "qty": 3, "side": "buy", "time_in_force": "day"}
    client.submit_order(trading.MarketOrderRequest(**buy, client_order_id="a"))
    assert client.get_order_by_client_id("a").status == trading.OrderStatus.FILLED
    assert [float(it.qty) for it in client.get_all_positions() if it.symbol == "AAPL"] == [3]
    exits = {"take_profit": {"limit_price": price + 9}, "stop_loss": {"stop_price": price - 9}}
    sell = buy | {"side": "sell", "time_in_force": "gtc", "order_class": "oco"}
    pair = client.submit_order(trading.LimitOrderRequest(**sell, **exits))
    client.cancel_order_by_id(pair.id)
    nested = client.get_order_by_id(pair.id, trading.GetOrderByIdRequest(nested=True))
    assert [(leg.type.value, leg.status.value) for leg in nested.legs] == [("stop", "canceled")]
    client.submit_order(trading.MarketOrderRequest(**buy | {"time_in_force": "cls"}))
    assert venue()["violations"] == []

    with pytest.raises(APIError, match="must be unique"):
        client.submit_order(trading.MarketOrderRequest(**buy, client_order_id="a"))
    with pytest.raises(APIError, match="sub-penny"):
        client.submit_order(trading.LimitOrderRequest(**buy, limit_price=50.001))
    with pytest.raises(APIError, match="not authorized"):
        trading.TradingClient(KEY, "another secret", url_override=venue.url).get_account()


def test_alpaca_shorts_and_wash_trades(stand_in):
    venue = stand_in("alpaca-stock")
    client = trading.TradingClient(KEY, SECRET, url_override=venue.url)
    price = round(float(venue(skip=0)["listings"]["MSFT"]["price"]))
    assert client.get_asset("MSFT").easy_to_borrow
    assert (client.get_account().multiplier, client.get_account().shorting_enabled) == ("2", True)
    sell = {"symbol": "MSFT", "qty": 5, "side": "sell", "time_in_force": "day"}
    buy = sell | {"side": "buy", "qty": 2}
    with pytest.raises(APIError, match="cannot be sold short"):
        client.submit_order(trading.MarketOrderRequest(**sell | {"qty": 1.5}))
    client.submit_order(trading.MarketOrderRequest(**sell))
    client.submit_order(trading.StopOrderRequest(**buy, stop_price=price + 5))
    (held,) = [it for it in client.get_all_positions() if it.symbol == "MSFT"]
    assert (held.side.value, float(held.qty), float(held.qty_available)) == ("short", -5, -3)
    with pytest.raises(APIError, match="insufficient qty"):
        client.submit_order(trading.MarketOrderRequest(**buy | {"qty": 4}))
    with pytest.raises(APIError, match="wash trade"):
        client.submit_order(trading.LimitOrderRequest(**sell, limit_price=price + 9))


def test_alpaca_hours_and_corporate_actions(stand_in):
    venue = stand_in("alpaca-stock", "--new-york", "--period", 86400, "--history", 32)
    client = trading.TradingClient(KEY, SECRET, url_override=venue.url)
    clock = client.get_clock()
    times = [f"{it:%m-%d %H:%M}" for it in (clock.next_open, clock.next_close)]
    assert (clock.is_open, times) == (False, ["07-03 09:30", "07-03 13:00"])
    buy = {"symbol": "AAPL", "qty": 3, "side": "buy", "time_in_force": "gtc", "limit_price": 40}
    first = client.submit_order(trading.LimitOrderRequest(**buy))
    assert client.get_order_by_id(first.id).status == trading.OrderStatus.ACCEPTED
    venue(skip_bars=1, split=[2, 1])
    first = client.get_order_by_id(first.id)
    client.cancel_order_by_id(first.replaced_by)
    second = client.get_order_by_id(first.replaced_by)
    assert (first.status.value, second.status.value) == ("replaced", "pending_cancel")
    assert (float(second.qty), float(second.limit_price)) == (6, 20)
    venue(skip_to_open=1)
    assert client.get_order_by_id(second.id).status == trading.OrderStatus.CANCELED

    actions = CorporateActionsClient(KEY, SECRET, url_override=venue.url)
    request = CorporateActionsRequest(symbols=["AAPL"], start=date(2024, 7, 1))
    (split,) = actions.get_corporate_actions(request)["forward_splits"]
    assert (split.new_rate, split.old_rate) == (2, 1)
    prices = data.StockHistoricalDataClient(KEY, SECRET, url_override=venue.url)
    listings = venue(page=9, bars_a_wait=0)["listings"]
    wanted = {"symbol_or_symbols": list(listings), "timeframe": data.TimeFrame.Day}
    bars = prices.get_stock_bars(data.StockBarsRequest(**wanted, start=FIRST_BAR))
    for symbol, listing in listings.items():
        assert [bar.close for bar in bars[symbol][:-1]] == [float(it[4]) for it in listing["bars"]]


def test_alpaca_crypto(stand_in):
    venue = stand_in("alpaca-crypto")
    client = trading.TradingClient(KEY, SECRET, url_override=venue.url)
    prices = data.CryptoHistoricalDataClient(url_override=venue.url)
    wanted = {"symbol_or_symbols": "BTC/USD", "timeframe": data.TimeFrame.Hour, "start": FIRST_BAR}
    assert prices.get_crypto_bars(data.CryptoBarsRequest(**wanted))["BTC/USD"][0].open == 100
    request = data.CryptoLatestOrderbookRequest(symbol_or_symbols="BTC/USD")
    book = prices.get_crypto_latest_orderbook(request)["BTC/USD"]
    assert book.bids[0].price < book.asks[0].price
    assert client.get_asset("BTC/USD").min_trade_increment == 1e-9
    buy = {"symbol": "BTC/USD", "qty": 2, "side": "buy", "time_in_force": "gtc"}
    client.submit_order(trading.MarketOrderRequest(**buy))
    assert [float(it.qty) for it in client.get_all_positions() if it.symbol == "BTCUSD"] == [1.995]
    assert venue()["violations"] == []
