"""The exchange `order_book`. Bars last a second, and the first decision is at 1000 ms."""

import json

import pytest
from support import verbatim as v
from support.accounts import record
from support.cli import trading
from support.verbatim import cancel, raw, steps, working

START = 1_704_067_200_000
BIDS = [(99, 10), (98, 20), (97, 30)]
ASKS = [(101, 5), (102, 10), (103, 15)]
TYPES = ["market", "limit", "iceberg", "stop", "stop_limit"]
UNAFFORDABLE, NO_SHORT, NO_LIQUIDITY, TOO_MANY, EXPIRED = 2, 3, 6, 7, 8
HOLD = {"side": "hold", "type": "market", "size": 0, "offset": 0}
CANCEL = HOLD | {"side": "cancel"}


def send(side, size, kind="market", price=100):
    away = (100 - price) / 100 * (1 if side == "buy" else -1)
    return {"side": side, "type": kind, "size": size, "offset": -away if "stop" in kind else away}


def market(cli, books=None, trades=(), action=None, **exchange):
    """`books` maps a time in ms to (bids, asks), and each trade is (ms, price, amount)."""
    books = {500: (BIDS, ASKS)} | (books or {})
    sides = [
        f"{side}[{k}].{part}"
        for side in ["bids", "asks"]
        for k in range(3)
        for part in ["price", "amount"]
    ]
    rows = [
        [START + ms, *(x for level in bids + asks for x in level)]
        for ms, (bids, asks) in sorted(books.items())
    ]
    tables = {
        "bars": [["timestamp", "open", "high", "low", "close", "volume"]]
        + [[START + 1000 * k, 100, 100, 100, 100, 1] for k in range(6)],
        "book": [["timestamp", *sides], *rows],
        "trades": [["timestamp", "price", "amount"]]
        + [[START + ms, *rest] for ms, *rest in [(1, 100, 1), *trades]],
    }
    for name, table in tables.items():
        cli.write(f"{name}.csv", "".join(",".join(map(str, row)) + "\n" for row in table))
    order = {
        "type": "order",
        "types": TYPES,
        "sizing": "quantity",
        "max_size": 1000,
        "max_offset": 0.5,
    }
    return trading(
        data={n: {"type": "bars" if n == "bars" else "table", "path": f"{n}.csv"} for n in tables},
        action=order | action if action and "type" not in action else action or order,
        exchange={"type": "order_book", "table": "book", "trades": "trades", "max_age": "1h"}
        | exchange,
    )


def play(cli, manifest, actions=None, *options):
    rows = cli.play(manifest, actions, "--events", "events.jsonl", *options)
    lines = (cli.folder / "events.jsonl").read_text().splitlines()
    return rows, [json.loads(line) for line in lines]


def fills(cli, manifest, actions):
    """(ms, quantity, price) for each."""
    return [
        (
            round(1000 * float(event["time"][17:-1])),
            pytest.approx(event["quantity"]),
            pytest.approx(event["price"]),
        )
        for event in play(cli, manifest, actions)[1]
        if event["event"] == "fill"
    ]


def test_a_market_order_walks_the_book_and_cannot_take_a_level_twice(cli):
    manifest = market(cli, {2500: (BIDS, ASKS)})
    assert fills(cli, manifest, [send("buy", 8), send("buy", 8), send("buy", 1)]) == [
        (1000, 5, 101),
        (1000, 3, 102),
        (2000, 7, 102),
        (2000, 1, 103),
        (3000, 1, 101),
    ]


@pytest.mark.parametrize(
    ("settings", "action", "held", "reason"),
    [
        ({}, send("buy", 50), 30, NO_LIQUIDITY),
        ({"cash": 202}, send("buy", 4), 2, UNAFFORDABLE),
        ({}, send("sell", 4), 0, NO_SHORT),
        (
            {"action": {"types": ["limit"], "lifetime": "immediate_or_cancel"}},
            send("buy", 9, "limit", 101.5),
            5,
            EXPIRED,
        ),
    ],
)
def test_what_cannot_be_filled_is_counted_and_explained(cli, settings, action, held, reason):
    row = cli.play(market(cli, **settings), [action])[1]
    assert (row["position"], row["order_reason"], row["open_orders"]) == (held, reason, 0)
    assert row["trimmed_orders" if held else "rejected_orders"] == 1


def test_a_full_desk_rejects(cli):
    rows = cli.play(market(cli, max_open_orders=1), [send("buy", 1, "limit", 98)] * 2)
    assert (rows[2]["order_reason"], rows[2]["open_orders"]) == (TOO_MANY, 1)


def test_a_limit_order_waits_behind_the_displayed_size(cli):
    trades = [(1000, 99, 50), (1100, 99, 6), (1200, 100, 50), (2200, 99, 6), (2300, 99, 9)]
    found = fills(cli, market(cli, trades=trades), [send("buy", 5, "limit", 99), HOLD])
    assert found == [(2200, 2, 99), (2300, 3, 99)]


def test_the_queue_shrinks_with_the_level_and_never_grows(cli):
    books = {1100: ([(99, 3), *BIDS[1:]], ASKS), 1200: ([(99, 40), *BIDS[1:]], ASKS)}
    manifest = market(cli, books, [(1300, 99, 4)])
    assert fills(cli, manifest, [send("buy", 5, "limit", 99)]) == [(1300, 1, 99)]


def test_a_price_that_goes_through_fills_as_far_as_its_size(cli):
    books = {1500: ([(95, 1), (94, 1), (93, 1)], [(98, 2), (99, 1), (100, 50)])}
    manifest = market(cli, books, [(1100, 98.5, 1)])
    assert fills(cli, manifest, [send("buy", 9, "limit", 99)]) == [(1100, 1, 99), (1500, 3, 99)]


def test_own_orders_share_a_trade_by_price(cli):
    manifest = market(cli, trades=[(3100, 102.5, 6)], short=True)
    actions = [send("sell", 4, "limit", 102), send("sell", 4, "limit", 101), HOLD]
    assert fills(cli, manifest, actions) == [(3100, -4, 101), (3100, -2, 102)]


def test_a_price_between_levels_jumps_the_queue_only_with_a_tick(cli):
    trades, actions = [(1100, 99, 4)], [send("buy", 1, "limit", 99.7)]
    assert fills(cli, market(cli, trades=trades), actions) == []
    assert fills(cli, market(cli, trades=trades, tick=0.5), actions) == [(1100, 1, 99.5)]


def test_an_order_beyond_the_last_level_waits_until_its_queue_is_seen(cli):
    books = {1200: ([(97, 1), (96, 2), (95, 1)], ASKS)}
    manifest = market(cli, books, [(1100, 96, 50), (1300, 96, 3)])
    assert fills(cli, manifest, [send("buy", 5, "limit", 96)]) == [(1300, 1, 96)]


def test_an_iceberg_loses_its_place_at_each_refill(cli):
    manifest = market(cli, None, [(1100, 99, 16), (1200, 99, 10), (1300, 99, 5)], {"display": 0.25})
    assert fills(cli, manifest, [send("buy", 8, "limit", 99)]) == [(1100, 6, 99), (1200, 2, 99)]
    assert fills(cli, manifest, [send("buy", 8, "iceberg", 99)]) == [(1100, 2, 99), (1300, 2, 99)]


@pytest.mark.parametrize(
    ("latency", "fill"), [("199ms", (1199, 1, 101)), ("1200ms", (2200, 1, 105))]
)
def test_an_order_meets_the_book_as_it_is_on_arrival(cli, latency, fill):
    manifest = market(cli, {1200: (BIDS, [(105, 9), (106, 9), (107, 9)])}, latency=latency)
    assert fills(cli, manifest, [send("buy", 1), HOLD]) == [fill]


def test_a_cancellation_can_arrive_too_late(cli):
    manifest = market(cli, trades=[(2050, 98, 1), (2150, 98, 1)], latency="100ms")
    assert fills(cli, manifest, [send("buy", 5, "limit", 99), CANCEL]) == [(2050, 1, 99)]


def test_a_stale_or_crossed_book_is_not_traded_with(cli):
    books = {1100: ([(150, 9), *BIDS[1:]], ASKS), 2400: (BIDS, ASKS)}
    assert fills(cli, market(cli, books, max_age="100ms"), [send("buy", 1), HOLD]) == [
        (2400, 1, 101)
    ]


@pytest.mark.parametrize(
    ("side", "trades", "fill"),
    [
        ("buy", [(700, 101.5, 1)], (1400, 1, 105.5)),
        ("sell", [(1000, 98.5, 1)], (1400, -1, 104.5)),
        ("buy", [(700, 102, 1), (800, 100, 1)], (1400, 1, 105.5)),
        ("buy", [(700, 101, 1)], (1000, 1, 101)),
        ("buy", [(700, 98, 1)], (1000, 1, 101)),
        ("buy", [(500, 102, 1), (1001, 102, 1)], (1000, 1, 101)),
    ],
    ids=["asks", "bids", "and back", "a touch", "the other side", "before and after"],
)
def test_an_order_waits_if_a_trade_has_gone_through_its_quotes(cli, side, trades, fill):
    manifest = market(cli, {1400: around(105)}, trades, short=True)
    assert fills(cli, manifest, [send(side, 1)]) == [fill]


def test_an_immediate_order_cannot_pick_off_a_quote_that_is_gone(cli):
    action = {"types": ["limit"], "lifetime": "immediate_or_cancel"}
    manifest = market(cli, trades=[(700, 104, 1)], action=action)
    row = cli.play(manifest, [send("buy", 1, "limit", 103)])[1]
    assert (row["position"], row["order_reason"], row["open_orders"]) == (0, NO_LIQUIDITY, 0)


@pytest.mark.parametrize(
    ("ms", "fill"), [(900, (1400, 1005 / 100.5, 100.5)), (1000, (1000, 1005 / 95.5, 95.5))]
)
def test_with_no_trades_a_later_close_shows_that_quotes_are_gone(cli, ms, fill):
    books = {ms: around(95), 1400: around(100)}
    manifest = market(cli, books, action={"type": "levels", "levels": [0, 1]}, cash=1005)
    del manifest["exchange"]["trades"], manifest["data"]["trades"]
    assert fills(cli, manifest, [1]) == [fill]


def test_a_stop_meets_the_book_that_follows_its_trigger(cli):
    books = {1100: (BIDS, ASKS), 1400: (BIDS, [(105, 9), (106, 9), (107, 9)])}
    manifest = market(cli, books, [(1300, 103, 1)])
    assert fills(cli, manifest, [send("buy", 1, "stop", 102)]) == [(1400, 1, 105)]


def test_makers_and_takers_pay_their_own_fees(cli):
    manifest = market(cli, trades=[(1100, 100, 3)], taker_fee=0.01, maker_fee=-0.001)
    row = cli.play(manifest, [send("buy", 8, "limit", 101)])[1]
    assert row["fees"] == pytest.approx(5 * 101 * 0.01 - 3 * 101 * 0.001)
    assert (row["position"], row["filled_orders"]) == (8, 1)


def test_all_in_is_sized_at_the_prices_that_it_gets(cli):
    manifest = market(cli, action={"type": "levels"}, cash=1000, short=True, fee=0.001)
    rows = cli.play(manifest, [2, 0, 1])
    assert [row["cash"] for row in rows[1:3]] == pytest.approx([0, 0], abs=1e-6)
    assert (rows[1]["position"] > 5, rows[2]["position"] < 0, rows[3]["position"]) == (1, 1, 0)
    assert not any(row["trimmed_orders"] or row["rejected_orders"] for row in rows)


def test_a_trade_beyond_the_liquidation_price_closes_the_position(cli):
    manifest = market(cli, trades=[(2100, 92, 1), (2200, 80, 1)], leverage=10)
    last = cli.play(manifest, [send("buy", 5), HOLD])[-1]
    assert (last["position"], last["liquidations"]) == (0, 1)
    assert last["equity"] == pytest.approx(10000 - 5 * 101 / 10)


def tagged(cli, *orders, books=None, trades=(), **settings):
    needs = ["limit", "stop_limit", "cancel", "id", "reduce_only", "post_only"]
    shown = ["count", "id", "size", "unit", "type", "limit", "stop", "flags"]
    manifest = v.sending(market(cli, books, trades, **settings), *needs)
    return record(cli, manifest, steps(*orders), signals=[f"working_{name}" for name in shown])


def around(price):
    return [(price - k, 100) for k in (0.5, 1, 2)], [(price + k, 100) for k in (0.5, 1, 2)]


@pytest.mark.parametrize(
    "fall", [{"trades": [(2100, 91, 50)]}, {"books": {2100: around(90.5)}}], ids=["trade", "book"]
)
def test_an_order_beyond_the_liquidation_price_cannot_save_the_position(cli, fall):
    played = tagged(cli, raw(5), raw(20, 91.25), leverage=10, tick=0.25, **fall)
    assert played.rows[1]["liquidation_price"] == pytest.approx(91.304)
    assert played.of("fill", "cause", "quantity") == [
        ("market", 5),
        ("liquidation", -5),
        ("limit", 20),
    ]


def test_a_book_that_dips_liquidates_at_its_bids(cli):
    books = {
        2100: ([(91, 2), (90.9, 9), (80, 9)], [(91.5, 9), (92, 9), (93, 9)]),
        2200: (BIDS, ASKS),
    }
    played = tagged(cli, raw(5), raw(), books=books, leverage=10)
    assert played.fills()[1:] == [(2, -5, (2 * 91 + 3 * 90.9) / 5, "liquidation")]


@pytest.mark.parametrize(
    ("side", "entry", "gap_to", "bankrupt_at"),
    [(1, 101, 50, 101 * 0.9 / 0.999), (-1, 99, 200, 99 * 1.1 / 1.001)],
    ids=["long", "short"],
)
def test_a_liquidation_past_bankruptcy_pays_its_fee_on_that_price(
    cli, side, entry, gap_to, bankrupt_at
):
    """As on `simulated`."""
    played = tagged(cli, raw(5 * side), raw(), trades=[(2100, gap_to, 1)], leverage=10, fee=0.001)
    assert played.fills()[1:] == [(2, -5 * side, gap_to, "liquidation")]
    assert played.rows[-1]["fees"] == pytest.approx(5 * bankrupt_at * 0.001)
    assert played.rows[-1]["equity"] == pytest.approx(10000 - 5 * entry * (0.1 + 0.001))


@pytest.mark.parametrize("exchange", ["order_book", "simulated"])
@pytest.mark.parametrize(("fee", "short"), [(0.0026, True), (0.0026, False), (0.002, True)])
def test_a_fee_that_a_liquidation_could_not_pay_gets_a_notice(cli, exchange, fee, short):
    """An unlevered short is liquidated at 1.996 times its entry, with 0.004 of it left."""
    manifest = market(cli, fee=fee, short=short)
    if exchange == "simulated":
        manifest["exchange"] = {"type": exchange, "fee": fee, "short": short}
        manifest["action"]["types"] = ["market"]
    said = cli("run", cli.write("manifest.json", manifest)).stdout
    assert ("would not pay the fee" in said) == (short and fee * 1.996 > 0.004)


def test_a_trade_exactly_at_the_liquidation_price_reaches_it(cli):
    # In binary, 101 x (1 - 1/20 + 0.011) is just less than 97.061.
    played = tagged(
        cli, raw(5), raw(), trades=[(2100, 97.061, 1)], leverage=20, maintenance_rate=0.011
    )
    assert played.rows[1]["liquidation_price"] < 97.061
    assert played.column("liquidations") == [0, 1]


def test_orders_keep_their_ids_and_are_cancelled_one_by_one(cli):
    played = tagged(
        cli,
        raw(5, 99, id=7) + raw(2, 98),
        raw(1, 97, id=7) + cancel(8),
        cancel(v.FIRST_VENUE_ID + 3),
        trades=[(2100, 99, 12)],
        latency="10ms",
    )
    assert [working(row, "id", "size") for row in played.rows[1:]] == [
        [(7, 5), (v.FIRST_VENUE_ID + 3, 2)],
        [(7, 3), (v.FIRST_VENUE_ID + 3, 2)],
        [(7, 3)],
    ]
    assert played.rows[-1]["working_id[1]"] == 0
    assert played.of("fill", "order") == [(7,)]
    assert played.of("order", "reason", "order") == [
        ("duplicate_id", 7),
        ("unknown_order", 8),
        ("cancelled", v.FIRST_VENUE_ID + 3),
    ]


def test_an_order_is_published_as_what_it_has_become(cli):
    order = raw(1000, 100, 100.5, unit=v.NOTIONAL)
    market = {"books": {2600: (BIDS, ASKS)}, "trades": [(2500, 101, 1)]}
    played = tagged(cli, order, raw(), latency="1200ms", tick=0.5, **market)
    assert [working(row, "size", "unit", "type", "limit", "stop") for row in played.rows[1:]] == [
        [(1000, v.NOTIONAL, v.STOP_LIMIT, 100, 100.5)],
        [(10, 0, v.LIMIT, 100, 0)],
    ]


@pytest.mark.parametrize(("latency", "reports"), [("50ms", []), ("150ms", ["post_only"])])
def test_a_post_only_order_is_judged_as_it_arrives(cli, latency, reports):
    books = {1100: (BIDS, [(100, 9), *ASKS[1:]])}
    order = raw(2, 100, flags=v.POST_ONLY)
    played = tagged(cli, order, books=books, latency=latency, tick=1, taker_fee=0.01)
    assert [reason for _, _, reason in played.reports()] == reports
    assert (played.column("position"), played.column("fees")) == ([0 if reports else 2], [0])


def test_a_reduce_only_order_closes_the_position_as_it_then_stands(cli):
    played = tagged(
        cli,
        raw(5) + raw(-5, 103, flags=v.REDUCE_ONLY),
        raw(-3),
        raw(),
        raw(-1, flags=v.REDUCE_ONLY),
        trades=[(3100, 104, 2)],
        short=True,
    )
    assert played.column("position") == [5, 2, 0, 0]
    assert played.reports() == [(3, "trimmed", "reduce_only"), (4, "rejected", "reduce_only")]


def test_cash_and_fees_are_drawn_for_each_episode(cli):
    manifest = market(
        cli, action={"type": "levels", "levels": [0, 1]}, cash=[1000, 2000], fee=[0.001, 0.002]
    )
    rows, events = play(cli, manifest, None, "--lanes", 40)
    cash = {row["equity"] for row in rows if row["step"] == 0}
    rates = {
        (one["lane"], round(one["fee"] / abs(one["quantity"] * one["price"]), 12))
        for one in events
        if one["event"] == "fill"
    }
    assert len(cash) == 40
    assert len(rates) == len(dict(rates)) == len(set(dict(rates).values())) > 10
    assert all(1000 <= one <= 2000 for one in cash)
    assert all(0.001 <= rate <= 0.002 for _, rate in rates)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"action": {"type": "bracket"}}, "'bracket'"),
        ({"table": "trades"}, "no best level"),
        ({"trades": [(1100, 99, -1)]}, "negative"),
        ({"leverage": 126}, "at most 125"),
        ({"leverage": 10, "maker_fee": [-0.1, 0]}, "rebate"),
        ({"price_scale": 100}, "price_scale"),
        ({"books": {700: (BIDS[::-1], ASKS)}}, "sort them"),
    ],
)
def test_bad_settings_and_tables_are_refused(cli, settings, words):
    assert words in cli.refusal(market(cli, **settings))


def test_limit_orders_need_trades(cli):
    assert "'limit'" in cli.refusal(market(cli), None, "--set", "exchange.trades=null")


@pytest.mark.parametrize(
    ("action", "settings"),
    [
        ({"type": "order", "types": TYPES, "max_offset": 0.01}, {"latency": "90m"}),
        ({"type": "order", "types": TYPES, "max_offset": 0.01}, {"leverage": 50, "tick": 0.01}),
        ({"type": "continuous"}, {"short": True, "latency": "5m"}),
    ],
)
def test_equity_is_rebuilt_from_fills_and_charges_alone(cli, action, settings):
    source = {"type": "synthetic", "rows": 150, "volatility": 1}
    manifest = trading(
        data={table: source | {"makes": table} for table in ["bars", "book", "trades"]},
        env={"type": "trading", "bankrupt_below": 0},
        action=action,
        exchange={"type": "order_book", "table": "book", "trades": "trades"}
        | {"taker_fee": 0.0005, "maker_fee": -0.0001}
        | settings,
    )
    rows, events = play(cli, manifest, None, "--lanes", 6)
    by_step = {}
    for event in events:
        by_step.setdefault((event["lane"], event["step"]), []).append(event)
    money, held = [10000.0] * 6, [0.0] * 6
    for row in rows:
        lane = int(row["lane"])
        for event in by_step.get((lane, row["step"]), []):
            if event["event"] == "fill":
                money[lane] -= event["quantity"] * event["price"] + event["fee"]
                held[lane] += event["quantity"]
                assert event["time"] <= row["time"]
            elif event["event"] == "charge":
                money[lane] -= event["amount"]
        assert row["position"] == pytest.approx(held[lane], abs=1e-8)
        assert row["equity"] == pytest.approx(money[lane] + held[lane] * row["price"], abs=1e-6)
        assert row["cash"] > -1e-9
        assert row["position"] >= 0 or "short" in settings or "leverage" in settings
    causes = {event["cause"] for event in events if event["event"] == "fill"}
    assert causes >= (set(TYPES) if action["type"] == "order" else {"market"})
    assert "liquidation" in causes or "leverage" not in settings


def test_trades_need_prices(cli):
    assert "`price`" in cli.refusal(market(cli), None, "--set", "exchange.trades=book")
