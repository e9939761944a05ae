"""Seeded random play, audited from the exported events."""

import json
from collections import Counter

import pandas as pd
import pytest
from support.accounts import ACCOUNT, audit, random_bars, record, simulated
from support.cli import ROOT
from support.widths import PACKS, SCOPES, at_width, probed

TYPES = ["market", "limit", "stop", "stop_limit", "market_on_close", "iceberg"]
ORDERS = {"type": "order", "types": TYPES, "max_size": 0.7}
BRACKETED = ORDERS | {"stop_loss": 0.03, "take_profit": 0.03, "lifetime": "day"}
COSTS = {"fee": 0.001, "maker_fee": -0.0001, "slippage": 0.001, "spread": 0.002}
EPISODES = {"episode": {"start": "random", "steps": 60}}
PLAY = ["--lanes", 5, "--episodes", 3, "--threads", 1]
BARS = random_bars(7, 400)

SINGLE = {
    "spot": (ORDERS, {}),
    "isolated": (BRACKETED, {"leverage": 25}),
    "close": (BRACKETED, {"leverage": 8, "fill": "close"}),
    "levels": ({"type": "levels", "levels": [-0.3, 0, 0.1, 0.3]}, {"leverage": 25}),
    "capped": (BRACKETED, {"leverage": 3, "max_volume_share": 0.1, "lot": 0.1, "tick": 0.05}),
    "stock": (
        ORDERS,
        {"instrument": {"type": "stock"}, "leverage": 5, "maintenance_rate": 0.18}
        | {"borrow_rate": 0.1, "short_rate": 0.05, "fee_per_unit": 0.01, "unaffordable": "trim"},
    ),
    "forex": (
        BRACKETED,
        {"instrument": {"type": "forex", "pair": "USDJPY", "swap_long": 0.05}, "leverage": 20},
    ),
    "future": (
        ORDERS,
        {"instrument": {"type": "future", "multiplier": 10, "initial_margin": 90}, "leverage": 10},
    ),
}


@pytest.mark.parametrize("name", SINGLE)
def test_fills_rebuild_equity_and_lie_within_their_bars(cli, name):
    action, settings = SINGLE[name]
    cli.write_bars(BARS)
    signals = ["point_value"] if name in ("forex", "future") else []
    manifest = simulated(action, env=EPISODES, **COSTS, **settings)
    played = record(cli, manifest, None, *PLAY, signals=signals)
    audit(played)

    fills = played.of("fill")
    assert len(fills) > 150
    assert name in ("spot", "capped") or len({fill["cause"] for fill in fills}) > 1
    tick, volume = settings.get("tick", 0), Counter()
    for fill in fills:
        row = fill["bar"]
        _, high, low, _, traded = BARS[row]
        assert low * 0.998 - tick - 1e-9 <= fill["price"] <= high * 1.002 + tick + 1e-9, fill
        if fill["cause"] != "liquidation" and name != "close":
            key = fill["lane"], fill["episode"], row
            volume[key] += abs(fill["quantity"])
            assert volume[key] <= traded * settings.get("max_volume_share", 1e9) + 1e-9, fill
        for field, step in [("price", tick), ("quantity", settings.get("lot"))]:
            assert not step or fill[field] / step == pytest.approx(round(fill[field] / step)), fill

    for row in played.rows:
        if "instrument" not in settings:  # Isolated margin: no debt, and cash plus margin is all.
            margin = abs(row["position"]) * row["entry_price"] / settings.get("leverage", 1)
            gain = row["position"] * (row["price"] - row["entry_price"])
            assert row["cash"] >= -1e-6 and row["equity"] >= 0
            assert row["equity"] == pytest.approx(row["cash"] + margin + gain)
        assert row["position"] >= 0 or name != "spot"
    outcomes = Counter(outcome for (outcome,) in played.of("order", "outcome"))
    assert outcomes["rejected"] == sum(played.column("rejected_orders"))
    assert outcomes["trimmed"] == sum(played.column("trimmed_orders"))


@pytest.mark.parametrize("fill", ["next_open", "close"])
@pytest.mark.parametrize(
    ("action", "settings"),
    [
        ({"type": "weights"}, {}),
        ({"type": "weights"}, {"leverage": 4, "maintenance_rate": 0.24}),
        (BRACKETED, {"short": True, "lot": 1}),
    ],
)
def test_portfolios_reconcile(cli, action, settings, fill):
    source = {"type": "synthetic", "symbols": 4, "rows": 300, "halts": 0.2, "volatility": 3}
    manifest = simulated(
        action, EPISODES, {"bars": source}, fill=fill, delist_after=3, **COSTS, **settings
    )
    played = record(cli, manifest, None, "--lanes", 2, "--episodes", 2)
    audit(played, ["S1", "S2", "S3", "S4"])
    assert len(played.of("fill")) > 50
    if not settings:
        assert min(played.column("cash")) >= -1e-6


@pytest.mark.parametrize(
    ("name", "symbols", "cause"),
    [
        ("forex", ["asset"], "swap"),
        ("futures", ["asset"], "roll"),
        ("options", ["call_1.02x_28d", "put_0.98x_28d", "underlying"], "expiry"),
    ],
)
def test_the_instrument_examples_reconcile(cli, name, symbols, cause):
    manifest = json.loads((ROOT / "examples" / "manifests" / f"{name}.json").read_text())
    played = record(cli, manifest, None, "--lanes", 3, signals=["point_value"])
    audit(played, symbols)
    assert cause in {event.get("cause") for event in played.events}


RANGES = {"fee": [0, 0.002], "spread": [0, 0.004], "impact": {"window": 5}, "cash_rate": 0.1}
TAGGED = BRACKETED | {"reduce_only": True, "post_only": True, "cancel_one": True}
LOTS = {"lot": 0.1, "tick": 0.05, "max_volume_share": 0.1}
PACKED = {
    "levels": ({"type": "levels", "levels": [0, 0.5, 0.505, 1]}, {"fill": "close"}, 1),
    "repeated": ({"type": "levels", "repeat": 2}, {"leverage": 12, **COSTS}, 1),
    "trimmed": ({"type": "continuous"}, {"short": True, "unaffordable": "trim", **RANGES}, 1),
    "waiting": ({"type": "hold_buy_sell", "sell": "size", "size": 0.4}, COSTS | LOTS, 1),
    "brackets": ({"type": "bracket", "stops": [-0.02]}, {"leverage": 20, **RANGES}, 1),
    "orders": (TAGGED, {"leverage": 3, **LOTS}, 1),
    "rare brackets": (BRACKETED | {"types": ["limit", "stop"], "max_offset": 0.2}, {}, 1),
    "future": (ORDERS, SINGLE["future"][1], 1),
    "weights": ({"type": "weights"}, {"leverage": 4, "delist_after": 2, **LOTS, **RANGES}, 6),
    "portfolio orders": (
        TAGGED,
        {"short": True, "tick": {f"S{n}": n / 50 for n in range(1, 6)}},
        5,
    ),
}


#: The narrower compilations of the engine that wide packs take. One lane always takes "general".
SCOPE_OF = dict.fromkeys(["levels", "repeated", "trimmed", "waiting"], "one_asset") | {
    "weights": "portfolio"
}


@pytest.mark.parametrize("width", ["avx2", "avx512"])
@pytest.mark.parametrize("name", PACKED)
def test_a_lane_gives_the_same_bits_in_any_pack_and_with_events(cli, name, width):
    """75 lanes fill packs of 16, 8 and 1 with AVX-512. With `baseline` each is played alone."""
    wide = at_width(width)
    action, settings, symbols = PACKED[name]
    cli.write_bars(BARS)
    source = {"type": "synthetic", "symbols": symbols, "rows": 300, "halts": 0.1, "volatility": 3}
    data = {"bars": source} if symbols > 1 else None
    manifest = simulated(action, {"episode": {"start": "random", "steps": 25}}, data, **settings)
    words = [*cli.run_words(probed(manifest)), "--lanes", 75, "--threads", 1, "--episodes", 2]
    more = ["position_value", "unrealized_pnl", "working_id", "working_size", "working_stop_loss"]
    signals = [*ACCOUNT, *more, "probe_engine_pack", "probe_engine_scope"]
    words += ["--signals", ",".join(signals), "--trace", "trace.csv"]

    def play(env, *options):
        """The trace as text, and for each step the engine's word on how it was played."""
        cli(*words, *options, env=env)
        trace = pd.read_csv(cli.folder / "trace.csv", dtype=str, keep_default_na=False)
        packs, scopes = (trace.pop(f"probe_engine_{part}").map(int) for part in ("pack", "scope"))
        stepped = trace.step != "0"
        return trace, Counter(
            zip(packs[stepped], scopes[stepped].map(SCOPES.__getitem__), strict=True)
        )

    alone, engines = play(at_width("baseline"), "--events", "alone.jsonl")
    assert set(engines) == {(1, "general")}
    events = (cli.folder / "alone.jsonl").read_text().splitlines()
    assert sum('"fill"' in line for line in events) > 150
    scope = SCOPE_OF.get(name, "general")
    for options in (["--events", "packed.jsonl"], []):
        packed, engines = play(wide, *options)
        assert set(engines) == {(n, scope if n > 1 else "general") for n in PACKS[width]}
        assert engines[1, "general"] < engines.total() / 2
        pd.testing.assert_frame_equal(packed, alone)
    assert (cli.folder / "packed.jsonl").read_text().splitlines() == events


def test_a_bracket_does_not_leak_into_a_later_pack(cli):
    """Early in an episode many packs have no bracket yet, and arm their first in a rehearsal."""
    cli.write_bars(BARS)
    action = BRACKETED | {"types": ["limit", "stop"], "max_offset": 0.1, "max_size": 1}
    manifest = simulated(action, {"episode": {"start": "random", "steps": 3}})
    options = ["--lanes", 1024, "--threads", 1, "--episodes", 3]
    rows = cli.play(manifest, None, *options, signals=["position", "working_stop_loss"])
    assert any(row["working_stop_loss"] for row in rows)
    assert not [row for row in rows if row["working_stop_loss"] and not row["position"]]
