"""What the exchanges send, and the account that they show."""

import json
from decimal import Decimal

import pytest
from pytest import approx
from support import verbatim as v
from support.accounts import record
from support.venues import BRACKET, ENTER, by_quantity, order, script
from support.verbatim import raw, steps, working

MILLION = 1_000_000


def events(cli, name):
    lines = map(json.loads, (cli.folder / "events.jsonl").read_text().splitlines())
    return [line for line in lines if line["event"] == name]


def play(cli, manifest, actions):
    return cli.play(manifest, actions, "--events", "events.jsonl")


def test_a_round_trip_matches_the_venue_and_the_simulator(cli, venue):
    script(venue, 102, 99, 104, 103, 101, holding="2.5")
    actions = [1, 1, 1, 0, 0]
    live = play(cli, venue.manifest(), actions)
    state, book = venue(), venue.journal()[-1]
    assert [it["buys"] for it in state["orders"]] == [True, False]
    assert state["holding"] == Decimal("2.5") + Decimal(book["position"])
    assert float(book["cash"]) - 1000 == approx(float(state["cash"] - MILLION), abs=1e-6)
    assert min(Decimal(line["cash"]) for line in venue.journal()[1:]) >= 0
    assert [fill["cause"] for fill in events(cli, "fill")] == ["market", "market"]

    cli.write_bars(
        [
            100,
            (100, 102, 100, 102),
            (102, 102, 99, 99),
            (99, 104, 99, 104),
            (104, 104, 103, 103),
            101,
        ]
    )
    fee = {"binance": 0.001, "alpaca-stock": 0, "alpaca-crypto": 0.0025}[venue.name]
    trained = venue.manifest(exchange={"type": "simulated", "cash": 1000, "fee": fee})
    simulated = cli.play(
        trained | {"data": {"bars": {"type": "bars", "path": "bars.csv"}}}, actions
    )
    assert live[0].keys() == simulated[0].keys()
    for real, model in zip(live, simulated, strict=True):
        for name in [
            "holding_time",
            "filled_orders",
            "rejected_orders",
            "trimmed_orders",
            "closed_trades",
            "winning_trades",
            "open_orders",
        ]:
            assert real[name] == model[name], name
        for name in ["position", "entry_price", "fees", "position_value", "unrealized_pnl"]:
            assert real[name] == approx(model[name], rel=0.03, abs=1e-9), name
        assert real["equity"] == approx(model["equity"], rel=0.001)


def test_quantities_and_prices_are_exact(cli, binance):
    script(binance, 100, 100, lot="0.01")
    actions = [order("buy", "market", 0.29), order("buy", "limit", 1.159, 0.03333)]
    cli.play(binance.manifest(action=by_quantity("market", "limit")), actions)
    sent = [(it["quantity"], it["limit"]) for it in binance()["orders"]]
    assert sent == [("0.29", None), ("1.15", "96.66")]


@pytest.mark.parametrize("lot", ["0.1", "0.001"])
def test_what_cannot_be_sold_is_no_position_but_still_counts(cli, binance, lot):
    script(binance, 100, 100, 100, lot=lot)
    actions = [order("buy", "market", 1), order("sell", "market", 0.97), order("hold", "market")]
    last = cli.play(binance.manifest(action=by_quantity("market")), actions)[-1]
    state = binance()
    assert binance.position() == state["holding"] > 0
    assert (last["position"], last["entry_price"], last["closed_trades"]) == (0, 0, 1)
    assert last["equity"] == approx(float(1000 + state["cash"] - MILLION + state["holding"] * 100))


def test_a_fee_in_a_third_asset_counts_against_the_strategy(cli, binance):
    script(binance, 100, fee_asset="other")
    last = cli.play(binance.manifest(action=by_quantity("market")), [order("buy", "market", 2)])[-1]
    assert (last["position"], last["fees"]) == (2, approx(0.20002))
    assert last["cash"] == approx(1000 - 200.02 - 0.20002)


def test_a_limit_order_rests_fills_in_parts_and_is_cancelled(cli, venue):
    script(venue, 100, 97, 100, 100, partial=1, fee=0)
    hold = order("hold", "limit")
    actions = [
        order("buy", "limit", 8, 0.02),
        hold,
        order("buy", "limit", 7, 0.02),
        order("cancel", "limit"),
    ]
    rows = play(cli, venue.manifest(action=by_quantity("limit")), actions)[1:]
    assert [row["position"] for row in rows] == [0, 4, 6, 6]
    assert [row["open_orders"] for row in rows] == [1, 1, 1, 0]
    assert [it["reason"] for it in events(cli, "order")] == ["unaffordable", "cancelled"]
    assert [it["ending"] for it in venue()["orders"]] == ["canceled"]


def test_a_working_order_is_published_and_keeps_its_id_over_a_restart(cli, venue):
    script(venue, 100, 97, 100, partial=1, fee=0)
    manifest = venue.manifest(action=by_quantity("limit"))
    shown = ["working_count", "working_id", "working_size", "working_limit"]
    actions = [order("buy", "limit", 8, 0.02), order("hold", "limit")]
    first = record(cli, manifest, actions, signals=shown)
    (number,) = first.of("fill", "order")[0]
    assert number >= v.FIRST_VENUE_ID
    assert working(first.rows[1], "id", "size", "limit") == [(number, 8, 98)]
    assert working(first.rows[2], "id", "size", "limit") == [(number, 4, 98)]
    second = record(cli, manifest, [order("cancel", "limit")], signals=shown)
    assert [working(row, "id") for row in second.rows] == [[(number,)], []]
    assert second.of("order", "reason", "order") == [("cancelled", number)]


def test_a_brackets_prices_are_published_and_its_exits_are_no_orders(cli, binance):
    script(binance, 101)
    shown = ["working_stop_loss", "working_take_profit", "working_count"]
    last = cli.play(binance.manifest(action=BRACKET), [ENTER], signals=shown)[-1]
    assert [last[name] for name in shown] == [95, 110.02, 0]


def test_a_reduce_only_order_never_buys_and_sells_what_is_held(cli, binance):
    script(binance, 100, 100, 100, fee=0)
    orders = raw(2), raw(1, flags=v.REDUCE_ONLY), raw(-5, flags=v.REDUCE_ONLY)
    played = record(cli, v.sending(binance.manifest(), "reduce_only"), steps(*orders))
    assert played.column("position") == [2, 2, 0]
    assert played.reports() == [(2, "rejected", "reduce_only"), (3, "trimmed", "reduce_only")]


def test_what_a_live_venue_cannot_promise_is_refused(cli, stock):
    assert "'post_only'" in cli.refusal(v.sending(stock.manifest(), "post_only"), steps(raw()))


def test_a_target_less_the_position_loses_no_lot(cli, binance):
    script(binance, 100, 100, lot="0.01", fee=0)
    targets = [raw(size, unit=v.TARGET_QUANTITY) for size in (300.3, 300.4)]
    cli.play(v.sending(binance.manifest({"capital": 200_000})), steps(*targets))
    assert [Decimal(it["quantity"]) for it in binance()["orders"]] == [
        Decimal("300.3"),
        Decimal("0.1"),
    ]


def test_a_market_order_that_fills_in_part_is_booked_in_part(cli, binance):
    script(binance, 100, partial=1, fee=0)
    last = cli.play(binance.manifest(action=by_quantity("market")), [order("buy", "market", 6)])[-1]
    assert (last["position"], last["trimmed_orders"], last["open_orders"]) == (3, 1, 0)


def test_an_iceberg_keeps_to_the_venues_number_of_parts(cli, binance):
    action = by_quantity("iceberg", display=0.01)
    cli.play(binance.manifest(action=action), [order("buy", "iceberg", 7.777, 0.04)])
    assert binance()["orders"][0]["display"] == "0.778"


def test_market_on_close_trades_whole_shares_at_the_close(cli, stock):
    script(stock, 103)
    action = by_quantity("market_on_close")
    last = cli.play(stock.manifest(action=action), [order("buy", "market_on_close", 2.5)])[-1]
    assert (last["position"], last["entry_price"]) == (2, 103)


@pytest.mark.parametrize(
    ("name", "action"),
    [
        ("binance", by_quantity("market_on_close")),
        ("alpaca-stock", by_quantity("iceberg")),
        ("alpaca-crypto", BRACKET),
        ("binance", {"type": "levels", "levels": [-1, 1]}),
    ],
)
def test_an_order_type_that_the_venue_lacks_is_refused_at_once(cli, stand_in, name, action):
    assert "the action" in cli.refusal(
        stand_in(name).manifest(action=action), None, "--policy", "random"
    )


def test_a_target_replaces_one_that_still_waits_or_else_is_not_sent(cli, stock):
    stock(halted=True)
    cli.play(stock.manifest(), [1, 1, 1])
    assert [it["ending"] for it in stock()["orders"]] == ["canceled", "canceled", None]
    stock(refuse=["cancel"])
    rows = cli.play(stock.manifest({"patience": "2s"}), [1])
    assert (rows[-1]["rejected_orders"], len(stock()["orders"])) == (1, 3)


def test_the_cap_trims_an_order(cli, venue):
    rows = cli.play(venue.manifest({"max_order_value": 150}), [1])
    assert rows[-1]["trimmed_orders"] == 1
    assert 149 < float(venue()["orders"][0]["value"]) <= 150


@pytest.mark.parametrize("name", ["binance", "alpaca-stock"])
@pytest.mark.parametrize(
    ("close", "cause", "price"), [(90, "stop_loss", 95), (120, "take_profit", 110.02)]
)
def test_a_bracket_rests_at_the_venue(cli, stand_in, name, close, cause, price):
    venue = stand_in(name)
    script(venue, 101, close, 100)
    rows = play(cli, venue.manifest(action=BRACKET), [ENTER, 0, 0])
    assert [row["position"] > 0 for row in rows] == [False, True, False, False]
    assert [(it["cause"], it["price"]) for it in events(cli, "fill")] == [
        ("market", approx(100.01)),
        (cause, approx(price)),
    ]
    assert (len(venue()["orders"]), venue()["violations"]) == (3, [])


def test_an_entry_that_fills_as_it_is_replaced_gets_its_bracket_at_once(cli, stock):
    script(stock, 100, 100, halted=True, fills_on_cancel=True)
    cli.play(stock.manifest(action=BRACKET | {"size": 0.5}), [ENTER, ENTER])
    entry, *exits = stock()["orders"]
    assert [(it["buys"], it["bar"]) for it in exits] == [(False, entry["bar"] + 1)] * 2


def test_closing_cancels_the_bracket_first(cli, binance):
    script(binance, 101, 102)
    assert cli.play(binance.manifest(action=BRACKET), [ENTER, 1])[-1]["position"] == 0
    assert [it["ending"] for it in binance()["orders"]] == [
        "filled",
        "canceled",
        "canceled",
        "filled",
    ]


def test_what_a_partly_filled_target_leaves_gets_a_new_stop(cli, binance):
    script(binance, 110, partial=1, fee=0)
    cli.play(binance.manifest(action=BRACKET | {"targets": [0.1001]}), [ENTER])
    state = binance()
    stops = [it for it in state["orders"] if it["stop"] and not it["ending"]]
    assert len(state["orders"]) == 5
    assert [Decimal(it["quantity"]) for it in stops] == [state["holding"]]


def test_a_position_whose_bracket_is_refused_is_sold(cli, binance):
    binance(refuse=["STOP_LOSS"])
    done = cli(*cli.run_words(binance.manifest(action=BRACKET), [ENTER]))
    assert "selling at the market" in done.stderr
    assert binance.position() < Decimal("0.001")


def test_nothing_is_bought_on_another_symbols_bars(cli, binance):
    binance(skip=0, bars_a_wait=0)
    cli.write_bars([4000] * 3, start="2024-06-03T10:00:00")
    data = {"past": {"type": "bars", "path": "bars.csv"}}
    data["bars"] = {"type": "replay", "table": "past", "history": 2}
    done = cli(*cli.run_words(binance.manifest(data=data), [1]), expect=1)
    assert "are the bars this symbol's?" in done.stderr
    assert binance()["sent"] == []
