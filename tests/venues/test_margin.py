"""The live core with shorts, leverage, funding and several symbols, on the example venue Acme."""

import signal
from decimal import Decimal

import pytest
from pytest import approx
from support import acme as example
from support import verbatim as v
from support.accounts import audit, record
from support.venues import by_quantity, order, wait_until
from support.verbatim import cancel, raw, steps, working

SHORT, FLAT, LONG = range(3)
LEVELS = {"type": "levels", "levels": [-1, 0, 1]}
BRACKET = {"type": "bracket", "stops": [-0.05], "targets": [0.1], "close": True, "size": 0.5}
HOLD, CLOSE, BUY, SELL = range(4)
SYMBOLS = [coin + "USDT" for coin in example.COINS]


@pytest.fixture
def acme(stand_in, tmp_path, monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", example.KEYS["ACME_API_KEY"])
    venue = example.Acme(tmp_path)
    venue(closes=[100] * 30, ETH={"closes": [50] * 30}, SOL={"closes": [20] * 30}, funding_rate=0)
    venue(skip_bars=1)
    yield venue
    violations = venue()["violations"]
    venue.close()
    assert violations == []


def script(venue, *closes, **more):
    """The run starts at 100, and then meets these closes."""
    venue(BTC={"closes": [100, *closes]}, **more)


def sent(venue, *fields):
    """Of the orders that the client placed."""
    own = [it for it in venue()["orders"] if it["client_id"]]
    return [tuple(it[field] for field in fields) for it in own]


def assert_books_agree(venue):
    book, state = venue.journal()[-1], venue()
    holdings = book.get("holdings", {"BTCUSDT": book})
    for symbol, held in holdings.items():
        assert Decimal(held["position"]) == state["positions"][symbol.removesuffix("USDT")]
    assert float(book["cash"]) - 1000 == approx(float(state["cash"] - 1_000_000), abs=1e-6)


def test_a_reversal_closes_and_then_opens_as_the_simulator_does(cli, acme):
    closes = [102, 99, 104, 103, 101]
    script(acme, *closes, margin_mode="isolated")
    actions = [LONG, LONG, SHORT, SHORT, FLAT]
    live = record(cli, acme.manifest(action=LEVELS), actions)
    assert sent(acme, "side", "reduce_only") == [(1, False), (-1, True), (-1, False), (1, True)]
    assert_books_agree(acme)
    audit(live, ["BTCUSDT"])

    opens = [100, *closes]
    cli.write_bars(
        [100, *((a, max(a, b), min(a, b), b) for a, b in zip(opens, closes, strict=False))]
    )
    exchange = {"type": "simulated", "cash": 1000, "fee": 0.0005, "leverage": 2, "spread": 0.0002}
    trained = acme.manifest(action=LEVELS, exchange=exchange)
    model = record(cli, trained | {"data": {"bars": {"type": "bars", "path": "bars.csv"}}}, actions)
    for name in ["holding_time", "filled_orders", "closed_trades", "winning_trades", "open_orders"]:
        assert live.column(name) == model.column(name), name
    for name in ["position", "entry_price", "fees", "equity", "liquidation_price"]:
        assert live.column(name) == approx(model.column(name), rel=0.005), name
    assert live.column("cash") == approx(model.column("cash"), abs=5)


def test_a_reversal_whose_close_falls_short_opens_nothing(cli, acme):
    cli.play(acme.manifest(action=LEVELS), [LONG])
    acme(partial=1)
    played = record(cli, acme.manifest(action=LEVELS), [SHORT])
    assert played.column("position")[0] > 0
    assert played.reports() == [(1, "trimmed", "expired")]
    assert sent(acme, "side", "reduce_only") == [(1, False), (-1, True)]


def test_a_sized_order_across_zero_is_two_orders_with_one_id(cli, acme):
    manifest = v.sending(acme.manifest(), "short", "id")
    played = record(cli, manifest, steps(raw(2), raw(-5, id=7)))
    assert played.of("fill", "quantity", "order")[1:] == [(-2, 7), (-3, 7)]
    assert played.column("filled_orders") == [1, 1]


def test_no_more_than_the_capital_is_put_up(cli, acme):
    manifest = v.sending(acme.manifest(), "short", "limit")
    orders = raw(-21), raw(-12, limit=110), raw(-9), raw(-6)
    played = record(cli, manifest, steps(*orders))
    assert played.column("position") == [0, 0, 0, -6]
    assert played.reports() == [(1, "rejected", "unaffordable"), (3, "rejected", "unaffordable")]


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(("sizes", "refused"), [([15, 15, 4], 3), ([30, 19], 2)])
def test_resting_orders_fit_the_capital_even_if_the_position_goes_first(
    cli, acme, side, sizes, refused
):
    """The capital carries a little under 20 units."""
    script(acme, *[100] * 4)
    resting = [raw(-side * size, limit=100 + side) for size in sizes]
    manifest = v.sending(acme.manifest(), "short", "limit")
    played = record(cli, manifest, steps(raw(15 * side), *resting))
    assert played.reports() == [(refused, "rejected", "unaffordable")]


def test_an_order_that_outlives_its_position_ties_up_margin_and_keeps_its_bracket(cli, acme):
    script(acme, 100, 100, 100, 100, 102)
    action = by_quantity("market", "limit", stop_loss=0.05)
    sell = order("sell", "market", 15)
    actions = [order("buy", "market", 15), order("sell", "limit", 15, 0.01), sell, sell]
    played = record(cli, acme.manifest(action=action), [*actions, order("hold", "market")])
    assert played.column("position") == [15, 15, 0, 0, -15]
    assert [it for it in sent(acme, "side", "quantity", "ending") if not it[2]] == [(1, "15", None)]


def test_a_stop_entry_that_is_already_reached_is_capped_at_the_market_price(cli, acme):
    manifest = v.sending(acme.manifest({"max_order_value": 500}), "stop")
    cli.play(manifest, steps(raw(9, stop=50)))
    events = [event for line in acme.journal()[1:] for event in line["events"]]
    assert [it["quantity"] for it in events if it["event"] == "sent"] == [4.989]


def test_an_order_that_ctrl_c_catches_before_it_is_sent_is_listed(cli, acme):
    acme.fail("GET /market", "timeout", times=-1, after=2)  # Its rules and terms are answered.
    run = acme.start(cli.run_words(acme.manifest(action=LEVELS), [LONG]))
    wait_until(lambda: acme()["faults"].get("timeout"))
    run.send_signal(signal.SIGINT)
    assert "NOT sent" in run.stderr.read()
    assert acme.journal()[-1]["events"][-1]["detail"] == "the run stopped"


@pytest.mark.parametrize(("failing", "after"), [("GET /account", 3), ("GET /market", 4)])
def test_a_halt_within_a_reversal_lists_the_part_that_was_not_sent(cli, acme, failing, after):
    cli.play(acme.manifest(action=LEVELS), [LONG])
    acme.fail(failing, "503", times=-1, after=after)
    words = cli.run_words(acme.manifest({"patience": "300ms"}, action=LEVELS), [SHORT])
    assert "NOT sent" in cli(*words, expect=1).stderr
    assert sent(acme, "side", "reduce_only") == [(1, False), (-1, True)]


def test_ids_name_orders_over_a_restart(cli, acme):
    manifest = v.sending(acme.manifest(), "limit", "cancel", "id", "post_only")
    first = raw(1, limit=90, id=5) + raw(1, limit=91, id=6, flags=v.POST_ONLY)
    played = record(cli, manifest, steps(first, raw(1, limit=92, id=5), cancel(9)))
    assert played.reports() == [(2, "rejected", "duplicate_id"), (3, "rejected", "unknown_order")]
    shown = ["working_count", "working_id", "working_flags"]
    rows = record(cli, manifest, steps(cancel(5)), signals=shown).rows
    assert [working(row, "id", "flags") for row in rows] == [[(5, 0), (6, 2)], [(6, 2)]]
    assert sent(acme, "lifetime", "ending") == [("gtc", "canceled"), ("post_only", None)]


def test_a_stop_entry_rests_at_the_venue(cli, acme):
    script(acme, 100, 90)
    played = record(
        cli, v.sending(acme.manifest(), "stop", "short"), steps(raw(-2, stop=95), raw())
    )
    assert played.fills() == [(2, -2, 94.99, "stop")]


def test_a_portfolio_sells_before_it_buys(cli, acme):
    manifest = acme.portfolio({"leverage": 1}, action={"type": "weights"})
    acme(leverage=1)
    played = record(cli, manifest, [[0, 0.5, 0.5], [0.6, -0.4, 0]])
    assert sent(acme, "coin", "side")[2:] == [("ETH", -1), ("SOL", -1), ("BTC", 1), ("ETH", -1)]
    last = played.rows[-1]
    weights = [last[f"position[{i}]"] * last[f"price[{i}]"] / last["equity"] for i in range(3)]
    assert weights == approx([0.6, -0.4, 0], abs=0.005)
    assert played.column("rejected_orders") == [0, 0]
    assert_books_agree(acme)
    audit(played, SYMBOLS)


def test_a_purchase_waits_for_a_sale_that_waits_for_a_cancel(cli, acme):
    def manifest(**venue):
        return v.sending(acme.portfolio(venue), "limit", "cancel")

    acme(cancel_lag=1000)
    holding = raw(30, asset=1) + raw(1, limit=40, asset=1)
    cli.play(manifest(patience="400ms"), steps(holding, cancel(asset=1)))
    acme(cancel_lag=2)  # It is asked for at the start, and again as the orders come.
    played = record(cli, manifest(max_delay="1d"), steps(raw(15) + raw(-30, asset=1)))
    assert played.reports() == []
    assert sent(acme, "coin", "side")[2:] == [("ETH", -1), ("BTC", 1)]


def test_symbols_are_matched_by_name_whatever_their_order(cli, acme):
    def manifest(symbols, chosen):
        env = {"type": "trading", "symbols": chosen}
        return acme.portfolio({"symbols": symbols}, action={"type": "weights"}, env=env)

    cli.play(manifest(SYMBOLS[1:], ["SOLUSDT", "ETHUSDT"]), [[0.5, 0]])
    assert sent(acme, "coin") == [("SOL",)]
    first = cli.play(manifest(SYMBOLS[1:], SYMBOLS[1:]), [[0, 0.5]], signals=["position"])[0]
    assert first["position[0]"] == 0 < first["position[1]"]
    assert "must trade just those" in cli.refusal(manifest(SYMBOLS[:2], SYMBOLS[1:]), [[0, 0]])
    twice = dict.fromkeys(SYMBOLS[1:], "ETHUSDT")
    assert "stand for the same one" in cli.refusal(manifest(twice, SYMBOLS[1:]), [[0, 0]])
    assert "belongs to ETHUSDT, SOLUSDT" in cli.refusal(manifest(SYMBOLS, SYMBOLS), [[0, 0, 0]])


@pytest.mark.parametrize(
    ("entry", "close", "cause", "price"),
    [
        (BUY, 90, "stop_loss", 94.99),
        (BUY, 120, "take_profit", 110.02),
        (SELL, 110, "stop_loss", 105.01),
        (SELL, 80, "take_profit", 89.99),
    ],
)
def test_a_bracket_is_two_reduce_only_orders(cli, acme, entry, close, cause, price):
    script(acme, 100, close, close)
    played = record(cli, acme.manifest(action=BRACKET), [entry, HOLD, HOLD])
    assert played.of("fill", "cause", "price")[1:] == [(cause, approx(price))]
    assert sent(acme, "reduce_only") == [(False,), (True,), (True,)]
    assert all(it["ending"] for it in acme()["orders"])
    assert_books_agree(acme)


def test_a_stop_stays_until_the_position_has_gone(cli, acme):
    cli.play(acme.manifest(action=BRACKET), [BUY])
    acme.fail("ORDER", "429")
    assert cli.play(acme.manifest(action=BRACKET), [CLOSE])[-1]["position"] > 0
    assert sent(acme, "ending") == [("filled",), (None,), (None,)]


def test_a_reversal_waits_for_the_old_exits_to_be_cancelled(cli, acme):
    cli.play(acme.manifest(action=BRACKET), [BUY])
    acme(cancel_lag=6)
    shown = ["position", "working_stop_loss"]
    last = cli.play(acme.manifest(action=BRACKET), [SELL], signals=shown)[-1]
    assert last["position"] < 0 and last["working_stop_loss"] > 100
    assert [it for it in sent(acme, "side", "ending") if it[1] is None] == [(1, None)] * 2


def resting(venue):
    """The quantities of the orders that are still open."""
    return [
        Decimal(quantity) for quantity, ending in sent(venue, "quantity", "ending") if not ending
    ]


def test_an_entry_that_has_filled_gets_its_stop_though_funding_cannot_be_read(cli, acme):
    script(acme, 97)
    acme.fail("GET /funding", "503", times=-1)
    manifest = acme.manifest({"patience": "300ms"}, action=by_quantity("limit", stop_loss=0.1))
    cli(*cli.run_words(manifest, [order("buy", "limit", 3, 0.02)]), expect=1)
    assert (acme()["positions"]["BTC"], resting(acme)) == (3, [3])


def test_a_stop_that_has_to_move_stays_while_the_target_cannot_be_cancelled(cli, acme):
    script(acme, 101, 102)
    action = by_quantity("market", stop_loss=0.1, take_profit=0.1)
    acme.fail("DELETE", "503", times=-1, after=1)
    words = cli.run_words(
        acme.manifest({"patience": "300ms"}, action=action), [order("buy", "market", 3)] * 2
    )
    assert "NOT in place" in cli(*words, expect=1).stderr
    assert sent(acme, "ending")[1:3] == [(None,), ("canceled",)]


def test_a_refused_stop_for_a_part_is_joined_with_the_others_and_sells_nothing(cli, acme):
    """As where a venue takes only so many stops."""
    script(acme, 97, 97, partial=1, refuse=['"quantity":"2","stop"'])
    manifest = acme.manifest(action=by_quantity("limit", stop_loss=0.1))
    cli.play(manifest, [order("buy", "limit", 8, 0.02), order("hold", "limit")])
    assert (acme()["positions"]["BTC"], resting(acme)) == (6, [8, 6])


def test_exits_larger_than_the_venue_takes_are_split(cli, acme):
    acme(most=4)
    action = {"type": "order", "types": ["market"], "sizing": "quantity", "max_size": 9}
    buy = {"side": "buy", "type": "market", "size": 3, "offset": 0}
    script(acme, 101, 102, 103)
    cli.play(acme.manifest(action=action | {"stop_loss": 0.05}), [buy] * 3)
    stops = [Decimal(it[0]) for it in sent(acme, "quantity", "ending") if it[1] is None]
    assert stops == [4, 4, 1]


def test_a_target_that_the_venue_refuses_is_watched_and_sells_nothing_early(cli, acme):
    script(acme, 100, 105, 112, refuse=['"limit"'])
    played = record(cli, acme.manifest(action=BRACKET), [BUY, HOLD, HOLD])
    assert [position > 0 for position in played.column("position")] == [True, True, False]
    assert played.of("fill", "cause", "price")[1:] == [("take_profit", approx(111.98))]


def test_a_stop_that_is_taken_and_later_rejected_is_not_placed_for_ever(cli, acme):
    acme(rejects_stops_later=True)
    played = record(cli, acme.manifest(action=BRACKET), [BUY, HOLD, HOLD])
    assert [position > 0 for position in played.column("position")] == [True, False, False]
    assert sent(acme, "ending").count(("rejected",)) == 2


@pytest.mark.parametrize(("entry", "sign"), [(LONG, 1), (SHORT, -1)])
def test_funding_that_was_paid_is_booked_once(cli, acme, entry, sign):
    acme(funding_rate="0.001", funding_hours=1, funding_lag=5400)
    first = record(cli, acme.manifest(action=LEVELS), [entry] * 3)
    acme(skip_bars=2)
    second = record(cli, acme.manifest(action=LEVELS), [FLAT] * 3)
    paid = [-float(row[2]) for row in acme()["funding"]]
    assert len(paid) == 6 and all(amount * sign > 1.9 for amount in paid)
    assert first.column("charges") == [0, 0, paid[0]]
    assert second.of("charge", "amount", "cause") == [(paid[0], "funding")] * 2
    assert_books_agree(acme)


@pytest.mark.parametrize(("entry", "close"), [(LONG, 45), (SHORT, 160)])
def test_a_liquidation_is_booked_and_reported(cli, acme, entry, close):
    script(acme, 100, close, margin_mode="isolated")
    manifest = acme.manifest(action=LEVELS, env={"type": "trading", "bankrupt_below": 0})
    played = record(cli, manifest, [entry] * 2)
    assert (played.column("liquidations"), played.column("position")[1]) == ([0, 1], 0)
    assert played.of("fill", "cause")[1] == ("liquidation",)
    assert any("the venue liquidated" in line.get("what", "") for line in acme.journal())
    assert_books_agree(acme)


def test_a_liquidation_while_nothing_ran_is_reported_at_the_start(cli, acme):
    cli.play(acme.manifest(action=LEVELS), [SHORT])
    acme(skip_bars=3, liquidate="BTC", lists_liquidations=False)
    words = cli.run_words(acme.manifest({"patience": "300ms"}, action=LEVELS), [FLAT])
    assert "or it was liquidated" in cli(*words, expect=1).stderr
    acme(lists_liquidations=True)
    assert "the venue liquidated" in cli(*words).stderr
    assert_books_agree(acme)


@pytest.mark.parametrize(
    ("account", "exchange", "why"),
    [
        ({"leverage": 10}, {}, "a leverage of 10, and the manifest says 2"),
        ({}, {"margin": "isolated"}, "on cross"),
        ({"hedged": True}, {}, "hedge mode"),
        ({"trade": ["BTC", 1]}, {}, "netted"),
        ({"trade": ["BTC", -30]}, {"adopt": True}, "more than the capital"),
    ],
)
def test_an_account_that_is_not_as_the_manifest_says_is_refused(cli, acme, account, exchange, why):
    acme(**account)
    assert why in cli.refusal(acme.manifest(exchange, action=LEVELS), [LONG])
    assert acme()["sent"] == []


def test_a_position_is_not_valued_at_another_symbols_bars(cli, acme):
    cli.play(acme.manifest(action=LEVELS), [LONG])
    acme(served={})
    wrong = acme.manifest(source={"symbols": ["ETHUSDT"]}, action=LEVELS)
    assert "are the bars this symbol's?" in cli.refusal(wrong, [FLAT])
    assert (acme.journal()[-1]["ruined"], len(acme()["sent"])) == (False, 1)
    acme(served={}, drift="-0.3")  # A crash within the bar is no such case.
    assert cli.play(acme.manifest(action=LEVELS), [FLAT])[-1]["position"] == 0


def test_an_entry_gets_its_exits_even_if_the_start_is_then_refused(cli, acme):
    acme.fail("ORDER", "kill_after")
    assert acme.start(cli.run_words(acme.manifest(action=BRACKET), [SELL])).wait() == -9
    acme(leverage=5)
    assert "a leverage of 5" in cli.refusal(acme.manifest(action=BRACKET), [HOLD])
    assert sent(acme, "side", "ending") == [(-1, "filled"), (1, None), (1, None)]


def test_a_gate_allows_for_the_cap_on_an_order(cli, acme):
    manifest = acme.portfolio({"max_order_value": 450}, action={"type": "weights"})
    manifest["exchange"] = [{"type": "limits", "max_net": 0.1}, manifest["exchange"]]
    last = record(cli, manifest, [[0.44, -0.22, -0.22]]).rows[-1]
    values = [last[f"position[{i}]"] * last[f"price[{i}]"] for i in range(3)]
    assert values[0] > 400 and abs(sum(values)) <= 0.105 * last["equity"]


def test_cross_margin_is_pointed_out_unless_it_was_asked_for(cli, acme):
    for exchange, told in [({}, True), ({"margin": "cross"}, False)]:
        log = cli(*cli.run_words(acme.manifest(exchange, action=LEVELS), [FLAT])).stderr
        assert ("can lose more than its capital" in log) == told


def test_a_short_can_be_adopted(cli, acme):
    acme(trade=["BTC", -15])
    rows = cli.play(acme.manifest({"adopt": True}, action=LEVELS), [FLAT])
    assert [(row["position"], round(row["equity"], -1)) for row in rows] == [(-15, 1000), (0, 1000)]


def test_a_short_that_was_closed_by_hand_halts_until_it_is_accepted(cli, acme):
    manifest = v.sending(acme.manifest({"patience": "300ms"}), "short")
    cli.play(manifest, steps(raw(-5)))
    acme(trade=["BTC", 3])
    assert "Something else" in cli(*cli.run_words(manifest, steps(raw())), expect=1).stderr
    assert cli.play(manifest, steps(raw()), "--allow", "accept-balance")[0]["position"] == -2
    acme(trade=["BTC", -1])
    words = cli.run_words(manifest, steps(raw()))
    assert "netted" in cli(*words, "--allow", "accept-balance", expect=1).stderr
