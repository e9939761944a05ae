"""Shorts, leverage and portfolios on Alpaca."""

from decimal import Decimal

import pytest
from pytest import approx
from support.accounts import record
from support.venues import BRACKET, CLOSE, by_quantity, order, script

SHORTS = {"short": True}
LEVELS = {"type": "levels", "levels": [-1, 0, 1]}
SHORT, FLAT, LONG = range(3)
ENTER_SHORT = 3
MILLION = 1_000_000


def sides(venue):
    return [(it["symbol"], "buy" if it["buys"] else "sell") for it in venue()["orders"]]


def holdings(venue):
    return [float(it["holding"]) for it in venue()["listings"].values()]


def hold_prices(venue, bars):
    venue(skip=0)
    prices = {"AAPL": 100, "MSFT": 50, "NVDA": 200}
    venue(listings={symbol: {"closes": [price] * bars} for symbol, price in prices.items()})


def test_a_short_is_in_whole_shares_and_gains_as_the_price_falls(cli, stock):
    script(stock, 90, 90)
    played = record(cli, stock.manifest(SHORTS, action=LEVELS), [SHORT, FLAT])
    assert played.column("position") == [-9, 0]
    assert played.column("equity")[-1] == approx(1000 + 9 * (99.99 - 90.01))
    assert played.column("cash")[-1] == approx(float(1000 + stock()["cash"] - MILLION))


@pytest.mark.parametrize("fill_delay", [0, 9])
def test_a_reversal_closes_before_it_opens(cli, stock, fill_delay):
    script(stock, 100, 100, 100, fill_delay=fill_delay)
    played = record(cli, stock.manifest(SHORTS, action=LEVELS), [LONG, SHORT, LONG])
    assert played.column("position") == [approx(9.98, abs=0.01), -9, approx(9.98, abs=0.01)]
    assert [side for _, side in sides(stock)] == ["buy", "sell", "sell", "buy", "buy"]


@pytest.mark.parametrize(
    ("close", "cause", "price"), [(110, "stop_loss", 104.99), (80, "take_profit", 89.99)]
)
def test_a_shorts_bracket_rests_at_the_venue(cli, stock, close, cause, price):
    script(stock, 100, close)
    played = record(cli, stock.manifest(SHORTS, action=BRACKET), [ENTER_SHORT, 0])
    assert played.of("fill", "quantity", "price", "cause") == [
        (-9, approx(99.99), "market"),
        (9, approx(price), cause),
    ]


def test_a_shorts_bracket_is_cancelled_before_it_is_closed(cli, stock):
    script(stock, 100, 100, cancel_seconds=0.05)
    played = record(cli, stock.manifest(SHORTS, action=BRACKET), [ENTER_SHORT, CLOSE])
    assert played.column("position") == [-9, 0]
    assert [it["ending"] for it in stock()["orders"]] == ["filled", *["canceled"] * 2, "filled"]


def test_adding_to_a_short_keeps_its_stop(cli, stock):
    script(stock, 100, 100, 100, 100, fill_delay=9)
    actions = [order("sell", "market", 3), order("sell", "market", 2)]
    actions += [order("sell", "limit", 2, 0.04), order("hold", "market")]
    manifest = stock.manifest(SHORTS, action=by_quantity("market", "limit", stop_loss=0.1))
    assert cli.play(manifest, actions)[-1]["position"] == -5
    stops = [it for it in stock()["orders"] if it["stop"] and not it["ending"]]
    assert [(it["buys"], Decimal(it["quantity"])) for it in stops] == [(True, 5)]


def dividend(qty, rate, ex_date=None, **more):
    given = {"symbol": "AAPL", "qty": qty, "rate": rate} | more
    return given | ({"ex_date": ex_date} if ex_date else {})


def charges(cli, venue, manifest):
    """What a run that stays flat is charged, by the journal."""
    before = len(venue.journal())
    cli.play(manifest, [FLAT])
    events = [event for line in venue.journal()[before:] for event in line["events"]]
    return [(it["cause"], it["amount"]) for it in events if it["event"] == "charge"]


def test_a_short_pays_its_dividend_once_and_weeks_after_it_was_closed(cli, stock):
    script(stock, 100, 100, 100)
    manifest = stock.manifest(SHORTS, action=LEVELS)
    cli.play(manifest, [SHORT, FLAT])  # The journal begins on 3 June.
    stock(skip_bars=24 * 10, pay_dividend=dividend(-9, "0.5", "2024-06-05"))
    assert charges(cli, stock, manifest) == [("dividend", 4.5)]

    stock(skip_bars=24 * 10, pay_dividend=dividend(4, "0.25", "2024-06-04"))
    stock.fail("activities", "503", times=-1)
    assert cli(*cli.run_words(manifest, [FLAT])).stderr.count("dividends are booked only") == 1
    stock(script=[])
    assert charges(cli, stock, manifest) == [("dividend", -1)]
    assert Decimal(stock.journal()[-1]["cash"]) == 1000 + stock()["cash"] - MILLION


def test_dividends_that_may_not_be_the_strategys_are_not_credited(cli, stock):
    script(stock, 100, 100, 100)
    manifest = stock.manifest(SHORTS, action=LEVELS)
    cli.play(manifest, [LONG, FLAT])
    stock(skip_bars=48, pay_dividend=dividend(50, "1", "2024-05-31"))
    for _ in range(100):  # A page of them.
        stock(pay_dividend=dividend(7, "1", "2024-06-04", symbol="OTHER"))
    stock(skip_bars=24 * 10, pay_dividend=dividend(50, "1"))
    stock(pay_dividend=dividend(-3, "1", status="canceled"))
    stock(pay_dividend=dividend(-2, "1"))
    assert charges(cli, stock, manifest) == [("dividend", 2)]


def test_fields_that_only_warn_may_be_left_out(cli, stock):
    hidden = ["is_open", "next_close", "multiplier", "shorting_enabled", "regt_buying_power"]
    hidden += ["marginable", "shortable", "easy_to_borrow", "borrow_status"]
    script(stock, 100, 100, hidden=hidden)
    played = record(cli, stock.manifest({"leverage": 2}, action=LEVELS), [SHORT, FLAT])
    assert played.column("position") == [-19, 0]


@pytest.mark.parametrize("flag", ["shortable", "easy_to_borrow"])
def test_a_stock_that_cannot_be_borrowed_is_sold_and_not_shorted(cli, stock, flag):
    script(stock, 100, 100, lacks={"AAPL": [flag]})
    played = record(cli, stock.manifest(SHORTS, action=LEVELS), [LONG, SHORT])
    assert (played.column("position")[-1], len(stock()["sent"])) == (0, 2)
    assert "borrow" in played.of("order")[-1]["detail"]


@pytest.mark.parametrize(
    ("account", "exchange", "why"),
    [
        ({"shorting_enabled": False}, SHORTS, "may not sell short"),
        ({"cash": 1500}, SHORTS, "may not sell short"),
        ({"multiplier": 1}, {"leverage": 2}, "leverage of at most 1"),
        ({"multiplier": 4}, {"leverage": 3}, "leverage of at most 2"),
        ({"lacks": {"AAPL": ["marginable"]}}, {"leverage": 2}, "not marginable"),
        ({"holding": 3}, SHORTS, "netted"),
    ],
)
def test_what_the_account_cannot_do_is_refused_at_the_start(cli, stock, account, exchange, why):
    stock(**account)
    assert why in cli.refusal(stock.manifest(exchange), [1])
    assert stock()["sent"] == []


def test_shorts_begin_only_once_the_users_own_shares_have_gone(cli, stock):
    script(stock, 100, 100, holding=3)
    cli.play(stock.manifest(action=by_quantity("market")), [order("buy", "market", 5)])
    words = cli.run_words(stock.manifest(SHORTS, action=LEVELS), [SHORT])
    assert "netted" in cli(*words, "--allow", "accept-balance", expect=2).stderr
    assert stock()["holding"] == 8
    stock(holding=5)
    cli(*words, "--allow", "accept-balance")
    assert [it["quantity"] for it in stock()["orders"]] == ["5", "5", "9"]


@pytest.mark.parametrize("exchange", [SHORTS, {"leverage": 2}])
def test_crypto_has_no_margin(cli, stand_in, exchange):
    assert "bought for cash" in cli.refusal(stand_in("alpaca-crypto").manifest(exchange), [1])


def test_leverage_borrows_as_far_as_the_accounts_buying_power(cli, stock):
    script(stock, 100, 100, 100, cash=3000)
    manifest = stock.manifest(SHORTS | {"capital": 3000, "leverage": 2}, action=LEVELS)
    long, short, flat = record(cli, manifest, [LONG, SHORT, FLAT]).column("position")
    assert (long, short, flat) == (approx(57.5, abs=0.5), -57, 0)


@pytest.mark.parametrize("fill_delay", [0, 9])
def test_a_portfolio_sells_before_it_buys(cli, stock, fill_delay):
    hold_prices(stock, 3)
    stock(cash=1000, fill_delay=fill_delay)
    last = record(cli, stock.portfolio(), [[0, 0.2, 0.7], [0.6, 0.3, 0]]).rows[-1]
    assert sides(stock)[2:] == [("NVDA", "sell"), ("AAPL", "buy"), ("MSFT", "buy")]
    assert [last[f"position[{k}]"] for k in range(3)] == approx(holdings(stock))
    assert holdings(stock) == approx([6, 6, 0], rel=0.01)


def test_a_portfolio_reverses_its_longs_and_shorts(cli, stock):
    hold_prices(stock, 3)
    manifest = stock.portfolio(SHORTS | {"capital": 10_000})
    last = record(cli, manifest, [[0.3, -0.31, 0.3], [-0.305, 0.3, -0.31]]).rows[-1]
    assert holdings(stock) == [-30, approx(60, rel=0.01), -15]
    assert [last[f"position[{k}]"] for k in range(3)] == approx(holdings(stock))


@pytest.mark.parametrize("name", ["binance", "alpaca-crypto"])
def test_a_portfolio_of_crypto_agrees_with_the_venue(cli, stand_in, name):
    venue = stand_in(name)
    last = record(cli, venue.portfolio(), [[0.1, 0.2, 0.7], [0.6, 0.1, 0.3]]).rows[-1]
    assert [last[f"position[{k}]"] for k in range(3)] == approx(holdings(venue))
    assert last["cash"] == approx(float(1000 + venue()["cash"] - MILLION))
    assert (last["filled_orders"], venue()["violations"]) == (3, [])


def test_a_purchase_that_the_cash_covers_is_queued_behind_the_sales_at_night(cli, stand_in):
    venue = stand_in("alpaca-stock", "--new-york", "--history", 72 + 14)
    hold_prices(venue, 14)
    manifest = venue.portfolio({"capital": 10_000})
    cli.play(manifest, [[0.3, 0, 0]] * 10 + [[0, 0.3, 0]])
    sale, purchase = venue()["orders"][-2:]
    assert (sale["buys"], purchase["buys"], purchase["bar"]) == (False, True, sale["bar"])


def test_what_is_decided_before_the_open_sells_at_it_and_buys_after_that(cli, stand_in):
    venue = stand_in("alpaca-stock", "--new-york", "--history", 72 + 14)
    hold_prices(venue, 14)
    first, second = [0.3, 0, 0.6], [-0.305, 0.6, 0]
    manifest = venue.portfolio(SHORTS | {"capital": 10_000})
    played = record(cli, manifest, [first] * 10 + [second])
    assert [row["time"][11:16] for row in played.rows[-2:]] == ["13:00", "14:00"]  # UTC
    assert sides(venue)[2:] == [
        ("AAPL", "sell"),
        ("NVDA", "sell"),
        ("AAPL", "sell"),
        ("MSFT", "buy"),
    ]
    assert (holdings(venue), venue()["violations"]) == ([-30, approx(120, rel=0.01), 0], [])
