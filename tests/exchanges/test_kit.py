"""Bookkeeper and Blotter, in a venue that is made of nothing else."""

import json

import pytest
from pytest import approx
from support import verbatim as v
from support.accounts import audit, record
from support.cli import trading
from support.verbatim import cancel, raw, steps, working

SHOWN = [f"working_{name}" for name in ("count", "id", "size", "limit")]


def play(cli, prices, *orders, **settings):
    cli.write_bars(prices)
    manifest = trading(exchange={"type": "auction", "cash": 1000} | settings)
    manifest = v.sending(manifest, "limit", "cancel", "id", "reduce_only")
    played = record(cli, manifest, steps(*orders), signals=SHOWN)
    audit(played)
    return played


def test_orders_wait_under_their_ids_until_they_fill_or_are_cancelled(cli):
    played = play(
        cli,
        [100, 100, 100, 100, 95, 95],
        raw(1, 95.3, id=7) + raw(2, 90),
        raw(3, 96, id=7) + raw(4, 80, id=8),
        cancel(8) + cancel(9),
        raw(),
        cancel(),
    )
    given = v.FIRST_VENUE_ID + 1 * 2 + 1
    assert working(played.rows[2], "id", "size", "limit") == [
        (7, 1, 95),
        (given, 2, 90),
        (8, 4, 80),
    ]
    assert played.column("open_orders") == [2, 3, 2, 1, 0]
    assert played.of("fill", "step", "order") == [(4, 7)]
    assert played.of("order", "reason", "order") == [
        ("duplicate_id", 7),
        ("cancelled", 8),
        ("unknown_order", 9),
        ("cancelled", given),
    ]


def test_invalid_orders_and_those_beyond_the_room_are_rejected(cli):
    orders = raw(1, asset=5, unit=9) + raw(1, 90), raw(1, 90)
    played = play(cli, [100] * 3, *orders, max_open_orders=1)
    assert played.reports() == [(1, "rejected", "invalid"), (2, "rejected", "too_many_orders")]


def test_leverage_bounds_a_position_after_its_fees(cli):
    played = play(cli, [100] * 4, raw(50), raw(-100), leverage=2, fee=0.01)
    long = 2000 / 102  # Worth twice the equity that its fee leaves.
    short = 2 * (1000 - 2 * long) / 102
    assert played.column("position") == approx([long, -short])
    assert played.reports() == [(1, "trimmed", "unaffordable"), (2, "trimmed", "unaffordable")]


def test_a_target_that_reverses_allows_for_the_fee_of_closing(cli):
    targets = [raw(share, unit=v.TARGET_FRACTION) for share in (1, -1, -1)]
    played = play(cli, [100] * 4, *targets, fee=0.01)
    short = (1000 - 2 * 1000 / 101) / 101
    assert played.column("position") == approx([1000 / 101, -short, -short])
    assert played.reports() == []


def test_a_reduce_only_order_stops_at_zero(cli):
    orders = raw(2), raw(1, flags=v.REDUCE_ONLY), raw(-5, flags=v.REDUCE_ONLY)
    played = play(cli, [100] * 4, *orders)
    assert played.column("position") == [2, 2, 0]
    assert played.reports() == [(2, "rejected", "reduce_only"), (3, "trimmed", "reduce_only")]


def test_a_split_is_no_gain_and_charges_are_a_loss(cli):
    played = play(cli, [100, 100, 50], raw(3), raw(), split_at=2, rent=1)
    last = played.rows[-1]
    assert (last["position"], last["entry_price"], last["equity"]) == (6, 50, 997)
    assert played.of("split", "step", "ratio") == [(2, 2)]


def test_envrack_check_follows_several_symbols_with_splits_and_charges(cli):
    manifest = trading(
        plugin_paths=[str(v.KIT)],
        data={"bars": {"type": "synthetic", "rows": 40, "symbols": ["A", "B", "C"]}},
        action={"type": "weights"},
        exchange={"type": "auction", "split_at": 20, "rent": 0.5, "fee": 0.001},
    )
    checks = json.loads(cli("check", cli.write("m.json", manifest), "--json").stdout)["checks"]
    assert [line["status"] for line in checks if line["check"] == "audit"] == ["ok"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"cash": [2, 1]}, "cash: write the range with its low end first"),
        ({"fee": [0.2, 0.1], "taker_fee": 0, "maker_fee": 0}, "fee: write the range"),
        ({"fee": [0, 1]}, "fee"),
        ({"taker_fee": [0.1]}, "taker_fee"),
        ({"leverage": 10, "maintenance_rate": 0.1}, "liquidated as it opens"),
    ],
)
def test_bad_terms_are_refused(cli, settings, words):
    cli.write_bars([100] * 3)
    manifest = trading(plugin_paths=[str(v.KIT)], exchange={"type": "auction"} | settings)
    assert words in cli.refusal(manifest)
