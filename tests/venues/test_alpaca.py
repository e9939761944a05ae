"""Alpaca's own rules: wash trades, opening hours, slow cancels and corporate actions."""

import signal
from collections import Counter
from decimal import Decimal

import pytest
from support.accounts import record
from support.venues import BRACKET, CLOSE, ENTER, by_quantity, order, script, wait_until

HOLD = order("hold", "market")
STOPPED = by_quantity("market", "limit", stop_loss=0.1)
TUESDAY = 72  # Hours from the stand-in's first bar to its midnight in New York.


@pytest.fixture
def new_york(stand_in):
    """Starts a stand-in that keeps hours: on daily bars, or on hourly ones from this hour."""
    started = []

    def start(hour=None):
        bars = ["--period", 86400, "--history", 10]
        bars = bars if hour is None else ["--history", TUESDAY + hour - 1]
        started.append(stand_in("alpaca-stock", "--new-york", *bars))
        return started[-1]

    yield start
    assert [venue()["violations"] for venue in started] == [[]] * len(started)


def daily(venue, action, **exchange):
    return venue.manifest(exchange, {"period": "1d"}, action=action)


def stops(venue):
    """How many shares the stops that rest are for, at each price."""
    covered = Counter()
    for it in venue()["orders"]:
        if it["stop"] and not it["ending"] and not it["cancel_at"]:
            covered[Decimal(it["stop"])] += Decimal(it["quantity"])
    return [(quantity, price) for price, quantity in covered.items()]


def sold(venue):
    return sum(Decimal(it["filled"]) for it in venue()["orders"] if not it["buys"])


@pytest.mark.parametrize(("refused", "purchases"), [([], 1), (["oco"], 0)])
def test_a_resting_purchase_never_leaves_the_position_without_its_stop(
    cli, stand_in, refused, purchases
):
    """A stop may rest beside it only as one of a pair. Failing that, the purchase has to go."""
    stock = stand_in("alpaca-stock")
    script(stock, 100, 100, 100, refuse=refused)
    actions = [order("buy", "market", 3), order("buy", "limit", 2, 0.04), HOLD]
    last = cli.play(stock.manifest(action=STOPPED), actions)[-1]
    assert (last["position"], stops(stock), sold(stock)) == (3, [(3, 90)], 0)
    assert (last["open_orders"], stock()["violations"]) == (purchases, [])


@pytest.mark.parametrize("requests", [6, 12])
def test_a_slow_top_up_does_not_sell_the_position(cli, stock, requests):
    script(stock, 100, 100, 100, fill_delay=requests)
    actions = [order("buy", "market", 3), order("buy", "market", 2), HOLD]
    last = cli.play(stock.manifest(action=STOPPED), actions)[-1]
    assert (last["position"], stops(stock), sold(stock)) == (5, [(5, 90)], 0)


def test_an_entry_that_fills_in_parts_has_a_stop_for_each(cli, stock):
    script(stock, 97, 100, partial=1)
    last = cli.play(stock.manifest(action=STOPPED), [order("buy", "limit", 8, 0.02), HOLD])[-1]
    assert (last["position"], stops(stock), sold(stock)) == (6, [(6, Decimal("88.2"))], 0)


def test_an_order_that_could_trade_with_our_own_is_not_sent(cli, stock):
    script(stock, 100, 100, 100)
    actions = [order("buy", "market", 3), order("buy", "limit", 2, 0.04)]
    actions += [order("sell", "limit", 1, 0.04), order("sell", "market", 1)]
    played = record(cli, stock.manifest(action=by_quantity("market", "limit")), actions)
    assert played.column("open_orders") == [0, 1, 2, 2]
    assert played.column("rejected_orders") == [0, 0, 0, 1]


def start_closing_at_night(cli, venue):
    """Holds a position on daily bars, and starts a run that closes it. Then time stands still."""
    manifest = daily(venue, BRACKET)
    cli.play(manifest, [ENTER, 0])
    venue(bars_a_wait=0, cancel_seconds=0.1)
    run = venue.start(cli.run_words(manifest, [CLOSE]))
    assert any("waits for the market to open" in line for line in run.stderr)
    return run


def test_a_bracket_on_daily_bars_is_closed_at_the_next_open(cli, new_york):
    venue = new_york()
    script(venue, 101, 102)
    start_closing_at_night(cli, venue)
    bars = venue(skip_to_open=1)["bars"]
    wait_until(lambda: venue()["holding"] == 0)
    assert (venue()["bars"], stops(venue)) == (bars, [])


def test_a_run_that_stops_overnight_leaves_the_exits_in_place(cli, new_york):
    venue = new_york()
    script(venue, 101, 102)
    run = start_closing_at_night(cli, venue)
    run.send_signal(signal.SIGINT)
    assert "NOT sent" in run.stderr.read()
    assert (venue(skip_to_open=60)["holding"], stops(venue)) == (9, [(9, 95)])


def test_a_run_that_never_sees_the_market_open_still_gets_out(cli, new_york):
    venue = new_york()
    script(venue, *[100] * 6)
    done = cli(*cli.run_words(daily(venue, BRACKET), [ENTER, CLOSE, 0, 0]))
    assert "UNPROTECTED" in done.stderr
    assert (venue()["holding"], stops(venue)) == (0, [])


def test_a_cancel_that_hangs_until_the_open_holds_back_the_next_order(cli, new_york):
    venue = new_york(15)
    script(venue, *[100] * 12)
    manifest = venue.manifest(action=by_quantity("limit", replace=True))
    actions = [order("buy", "limit", 2, 0.04), order("buy", "limit", 3, 0.03)]
    played = record(cli, manifest, actions + [order("hold", "limit")] * 9)
    assert sum(played.column("rejected_orders")) == 0
    assert [(it["quantity"], it["ending"]) for it in venue()["orders"]] == [
        ("2", "canceled"),
        ("3", None),
    ]
    assert [it["bar"] - venue()["orders"][0]["bar"] for it in venue()["orders"]] == [0, 11]


def test_a_slow_cancel_delays_the_close_and_does_not_drop_it(cli, stock):
    script(stock, 101, 102, 103, cancel_seconds=0.3)
    played = record(cli, stock.manifest(action=BRACKET), [ENTER, CLOSE, 0])
    assert (played.column("rejected_orders"), played.column("position")[1:]) == ([0] * 3, [0, 0])


@pytest.mark.parametrize("times", [1, 2])
def test_a_replaced_stop_is_followed_to_its_successor(cli, stock, times):
    script(stock, 100, 100, 100, 80, 80, holding=3)
    manifest = stock.manifest(action=STOPPED)
    cli.play(manifest, [order("buy", "market", 3)])
    for _ in range(times):
        stock(dividend="0.25")
    played = record(cli, manifest, [HOLD] * 3)
    assert (stock()["holding"], stock.position(), stops(stock)) == (3, 0, [])
    assert played.of("fill", "quantity", "price", "cause") == [(-3, 90 - times / 4, "stop_loss")]


def test_the_successor_of_a_replaced_order_is_the_one_that_is_cancelled(cli, stock):
    script(stock, 97, 100, 100, 100, partial=1)
    manifest = stock.manifest(action=by_quantity("limit"))
    cli.play(manifest, [order("buy", "limit", 8, 0.02)])
    stock(dividend=5)
    rows = cli.play(manifest, [order("cancel", "limit")])
    assert [(row["position"], row["open_orders"]) for row in rows] == [(4, 1), (4, 0)]
    assert [it["ending"] for it in stock()["orders"]] == ["replaced", "canceled"]


@pytest.mark.parametrize("rates", [[4, 1], [1, 3]])
def test_a_split_of_the_position_halts_before_anything_is_sent(cli, stock, rates):
    script(stock, 100)
    manifest = stock.manifest({"patience": "300ms"}, action=STOPPED)
    cli.play(manifest, [order("buy", "market", 3)])
    stock(split=rates)
    assert "After a split" in cli(*cli.run_words(manifest, [HOLD]), expect=1).stderr
    assert len(stock()["sent"]) == 2


@pytest.mark.parametrize("status", ["done_for_day", "calculated"])
def test_a_day_order_that_is_done_does_not_block_the_next_target(cli, new_york, status):
    venue = new_york()
    script(venue, 100, 100, partial=1, night_status=status)
    played = record(cli, daily(venue, {"type": "levels", "levels": [0, 1]}), [1, 0])
    assert played.column("rejected_orders") == [0, 0]
    assert [it["buys"] for it in venue()["orders"]] == [True, False]


@pytest.mark.parametrize("status", ["done_for_day", "calculated"])
def test_a_stop_that_is_done_for_the_day_still_stands(cli, new_york, status):
    venue = new_york()
    script(venue, 100, 100, 100, 80, night_status=status)
    played = record(cli, daily(venue, STOPPED), [order("buy", "market", 3), HOLD, HOLD, HOLD])
    assert (played.column("position"), len(venue()["orders"])) == ([3, 3, 3, 0], 2)


@pytest.mark.parametrize("quote", [["0.9", "1.2"], ["0.5", "0.6"], ["0.9", "0"]])
def test_an_order_at_night_is_sized_at_the_close_and_not_at_a_stale_quote(cli, new_york, quote):
    venue = new_york()
    script(venue, 100, night_quote=quote)
    last = cli.play(daily(venue, {"type": "levels", "levels": [0, 0.5]}), [1])[-1]
    assert last["position"] == pytest.approx(5, rel=0.003)


@pytest.mark.parametrize(("hour", "sent"), [(15, 1), (16, 0), (18, 0), (19, 1)])
def test_market_on_close_is_not_sent_after_the_cut_off(cli, new_york, hour, sent):
    venue = new_york(hour)
    manifest = venue.manifest(action=by_quantity("market_on_close"))
    played = record(cli, manifest, [order("buy", "market_on_close", 2)])
    assert (len(venue()["sent"]), played.column("rejected_orders")) == (sent, [1 - sent])


def test_immediate_or_cancel_is_not_sent_to_a_closed_market(cli, new_york):
    venue = new_york(9)
    manifest = venue.manifest(action=by_quantity("market", lifetime="immediate_or_cancel"))
    played = record(cli, manifest, [order("buy", "market", 2)] * 2)
    assert (played.column("position"), len(venue()["sent"])) == ([0, 2], 1)


@pytest.mark.parametrize(
    ("kind", "more", "word"),
    [("market_on_close", {}, "cls"), ("market", {"lifetime": "immediate_or_cancel"}, "ioc")],
)
def test_an_account_without_a_time_in_force_is_told_so(cli, stock, kind, more, word):
    stock(lifetimes=["day", "gtc"])
    manifest = stock.manifest(action=by_quantity(kind, **more))
    log = cli(*cli.run_words(manifest, [order("buy", kind, 2)])).stderr
    assert f"not every Alpaca account may use {word}" in log
    assert stock()["orders"] == []


def test_the_least_purchase_of_crypto_is_ten_dollars(cli, stand_in):
    venue = stand_in("alpaca-crypto")
    script(venue, 100, 100, 100)
    actions = [order("buy", "market", 0.09), order("buy", "market", 0.11)]
    actions.append(order("sell", "market", 0.05))
    played = record(cli, venue.manifest(action=by_quantity("market")), actions)
    assert played.reports() == [(1, "rejected", "too_small")]
    assert (played.column("filled_orders"), venue()["violations"]) == ([0, 1, 1], [])
