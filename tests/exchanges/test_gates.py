"""The gates `limits` and `pattern_day_trader`, before the simulated exchange."""

import json
from collections import Counter
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest
from support.cli import trading

WEIGHT, GROSS, NET, TURNOVER, LONG_ONLY, LOSS, DAY_TRADER = range(13, 20)
SIGNALS = ["time", "price", "position", "equity", "rejected_orders", "trimmed_orders"]
CONTINUOUS = {"type": "continuous"}
ORDER = {"type": "order", "sizing": "quantity", "max_size": 1000, "max_offset": 0.5}


def gated(gate, action, venue=None, **entries):
    venue = {"type": "simulated", "fill": "close", "leverage": 2} | (venue or {})
    features = {"market": {"type": "window", "length": 1}}
    return trading(exchange=[gate, venue], action=action, features=features, **entries)


def limits(**settings):
    return {"type": "limits"} | settings


def order(side, size=0, kind="market", offset=0):
    return {"side": side, "type": kind, "size": size, "offset": offset}


def column(rows, name):
    return [row[name] for row in rows[1:]]


def array(row, name):
    return np.array([value for key, value in row.items() if key.split("[")[0] == name])


def episodes(rows):
    keys = sorted({(row["lane"], row["episode"]) for row in rows})
    return [[row for row in rows if (row["lane"], row["episode"]) == key] for key in keys]


def write_symbols(cli, **closes):
    for symbol, prices in closes.items():
        cli.write_bars(prices, f"stocks/{symbol}.csv")
    return {"bars": {"type": "bars", "path": "stocks"}}


def test_a_weight_is_trimmed_and_then_refused_with_its_reason(cli):
    cli.write_bars([100] * 6)
    rows = cli.play(gated(limits(max_weight=0.5), CONTINUOUS), [0.1, 1, 1, -1, 0])
    assert column(rows, "position") == pytest.approx([20, 50, 50, -50, 0])
    assert column(rows, "trimmed_orders") == [0, 1, 0, 1, 0]
    assert column(rows, "rejected_orders") == [0, 0, 1, 0, 0]
    assert column(rows, "order_reason") == [0, WEIGHT, WEIGHT, WEIGHT, 0]


def test_a_position_that_drifted_over_a_limit_may_shrink_but_not_grow(cli):
    cli.write_bars([100, 200, 200, 200])
    rows = cli.play(gated(limits(max_weight=0.5), CONTINUOUS), [0.25, 0.4, 0.3])
    assert column(rows, "position") == pytest.approx([50, 50, 45])


def test_a_gate_that_does_not_bind_changes_nothing(cli):
    manifest = gated(limits(max_weight=9, max_gross=9, max_net=9, max_turnover=999), CONTINUOUS)
    manifest["data"] = {"bars": {"type": "synthetic", "rows": 200}}
    manifest["exchange"][1] |= {"fee": 0.001, "fill": "next_open"}
    bare = manifest | {"exchange": manifest["exchange"][1]}
    assert cli.play(manifest, signals=SIGNALS) == cli.play(bare, signals=SIGNALS)


@pytest.mark.parametrize("price", [80, 50], ids=["gap", "liquidation"])
def test_long_only_stops_a_sale_at_zero_whatever_the_next_open(cli, price):
    cli.write_bars([100, 100, price, price])
    action = {"type": "hold_buy_sell", "size": 1000, "sizing": "notional", "sell": "size"}
    manifest = gated(limits(long_only=True), action, {"fill": "next_open"})
    rows = cli.play(manifest, ["buy", "sell", "sell"])
    assert column(rows, "position") == [10, 0, 0]
    assert rows[-1]["order_reason"] == LONG_ONLY


def test_working_orders_count_until_they_are_cancelled(cli):
    cli.write_bars([100] * 6)
    far = order("buy", 30, "limit", 0.2)
    actions = [far, order("buy", 30), order("buy", 5), order("cancel"), order("buy", 50)]
    rows = cli.play(gated(limits(max_weight=0.5), ORDER), actions)
    assert column(rows, "position") == pytest.approx([0, 20, 20, 20, 50])


def test_a_portfolio_is_scaled_evenly_and_may_use_what_its_sales_free(cli):
    data = write_symbols(cli, A=[100] * 4, B=[100] * 4, C=[100] * 4)
    manifest = gated(limits(max_gross=0.6), {"type": "weights"}, data=data)
    rows = cli.play(manifest, [[0.4, 0.2, 0], [0, 0.1, 0.2]], signals=[*SIGNALS, "order_reason"])
    assert array(rows[1], "position") == pytest.approx([40, 20, 0])
    assert array(rows[2], "position") == pytest.approx([0, 20, 40])
    assert column(rows, "order_reason") == [GROSS, 0]


def test_a_hedge_passes_a_net_limit_and_cannot_be_half_closed(cli):
    data = write_symbols(cli, A=[100] * 4, B=[100] * 4)
    manifest = gated(limits(max_net=0.1), {"type": "weights"}, data=data)
    rows = cli.play(manifest, [[0.25, -0.25], [0.25, 0]], signals=[*SIGNALS, "order_reason"])
    assert array(rows[1], "position") == pytest.approx([50, -50])
    assert array(rows[2], "position") == pytest.approx([50, -40])
    assert column(rows, "order_reason") == [0, NET]


@pytest.mark.parametrize(
    ("env_zone", "zone", "hour"),
    [("UTC", {}, 21), ("-05:00", {}, 2), ("+09:00", {"timezone": "-05:00"}, 2)],
)
def test_turnover_is_a_budget_for_the_day(cli, env_zone, zone, hour):
    cli.write_bars([100] * 6, start=f"2024-01-01T{hour - 1:02}:00")
    env = {"type": "trading", "timezone": env_zone}
    rows = cli.play(gated(limits(max_turnover=1, **zone), CONTINUOUS, env=env), [0.3, 0, 0, 0])
    assert column(rows, "position") == pytest.approx([60, 20, 20, 0])
    assert column(rows, "order_reason") == [0, TURNOVER, TURNOVER, 0]


@pytest.mark.parametrize(("closes", "held"), [(False, [100, 100, 47, 47]), (True, [100, 0, 0, 0])])
def test_the_daily_loss_stop_lasts_until_midnight(cli, closes, held):
    cli.write_bars([100, 94, 94, 94, 94, 94], start="2024-01-01T19:00")
    gate = limits(max_daily_loss=0.05, close_on_loss=closes)
    rows = cli.play(gated(gate, CONTINUOUS), [0.5, 1, 0.235, 1, 0.3])
    assert column(rows, "position") == pytest.approx([*held, 60])
    assert column(rows, "loss_stopped") == [1, 1, 1, 0, 0]
    assert rows[2]["order_reason"] == LOSS


def test_on_daily_bars_a_loss_stops_the_next_day(cli):
    cli.write_bars([100, 90, 90, 90], period=timedelta(days=1))
    rows = cli.play(gated(limits(max_daily_loss=0.05), CONTINUOUS), [0.5, 1, 0.75])
    assert column(rows, "position") == pytest.approx([100, 100, 150])


def test_the_stop_cancels_an_entry_that_is_waiting(cli):
    cli.write_bars([100, 100, 90, 90, 60])
    actions = [order("buy", 10, "limit", 0.3), order("buy", 100), order("hold"), order("hold")]
    assert cli.play(gated(limits(max_daily_loss=0.05), ORDER), actions)[-1]["position"] == 100


def test_a_reset_lifts_the_stop_where_the_account_is_new(cli):
    cli.write_bars([100, 90, 90, 90])
    episode = {"start": ["2024-01-01T00:00:00Z", "2024-01-01T02:00:00Z"], "steps": 1}
    env = {"type": "trading", "episode": episode}
    rows = cli.play(gated(limits(max_daily_loss=0.05), CONTINUOUS, env=env), [0.5, 0.5])
    assert [row["loss_stopped"] for row in rows] == [0, 1, 0, 0]
    assert rows[-1]["position"] > 0


def totals(values):
    return np.array([*np.abs(values), np.abs(values).sum(), values.sum(), -values.sum()])


@pytest.mark.parametrize(
    "action",
    [{"type": "weights"}, {"type": "order", "types": ["market"], "max_size": 0.4}],
    ids=["weights", "order"],
)
@pytest.mark.parametrize("extra", [{}, {"max_turnover": 2}, {"long_only": True, "max_net": 0.5}])
def test_no_market_order_that_passes_breaks_a_limit(cli, action, extra):
    gross = 0.7 if action["type"] == "weights" else 0.55  # What random actions can reach.
    gate = limits(max_weight=0.3, max_gross=gross, max_net=0.2) | extra
    manifest = gated(
        gate,
        action,
        data={"bars": {"type": "synthetic", "symbols": 4, "rows": 150, "volatility": 2}},
    )
    bounds = np.array([0.3] * 4 + [gross, gate["max_net"], gate["max_net"]])
    closest = np.zeros(len(bounds))
    for rows in episodes(cli.play(manifest, None, "--lanes", 32, signals=SIGNALS)):
        traded = Counter()
        for was, now in pairwise(rows):
            unit = array(was, "price") / was["equity"]
            before, after = array(was, "position") * unit, array(now, "position") * unit
            assert (totals(after) <= np.maximum(bounds, totals(before)) + 1e-8).all()
            assert not gate.get("long_only") or (after >= 0).all()
            traded[was["time"][:10]] += np.abs(after - before).sum()
            closest = np.maximum(closest, totals(after) / bounds)
        assert max(traded.values()) <= gate.get("max_turnover", np.inf) + 1e-8
    # With no shorts, gross is the same as net, and the lower limit binds.
    reached = [closest[:4].max(), closest[5], 1 if gate.get("long_only") else closest[4]]
    assert min(reached) > 0.99, "the limits were never reached"


@pytest.mark.parametrize("bracket", [{}, {"stop_loss": 0.004, "take_profit": 0.004}])
@pytest.mark.parametrize("long_only", [False, True])
def test_no_resting_order_that_passes_breaks_a_limit(cli, bracket, long_only):
    """Every bar closes at 100, so a limit is a fixed number of units, times equity."""
    random = np.random.default_rng(0)

    def bars():
        return [(100, 100 + up, 100 - down, 100, 60) for up, down in random.random((200, 2))]

    types = ["market", "limit", "stop", "stop_limit", "iceberg", "market_on_close"]
    action = ORDER | {"types": types, "max_size": 40, "max_offset": 0.01} | bracket
    gate = limits(max_weight=0.3, max_gross=0.5, long_only=long_only)
    # A market order that is filled in parts waits too, and a bracket may then overtake it.
    venue = {"fill": "next_open"} | ({} if bracket else {"max_volume_share": 0.25})
    manifest = gated(gate, action, venue, data=write_symbols(cli, A=bars(), B=bars()))
    largest = 0
    for rows in episodes(cli.play(manifest, None, "--lanes", 16, signals=SIGNALS)):
        equity = np.maximum.accumulate([row["equity"] for row in rows])
        weights = np.array([array(row, "position") for row in rows]) * 100 / equity[:, None]
        assert not gate["long_only"] or weights.min() >= 0
        assert np.abs(weights).max() <= 0.3 + 1e-9
        assert np.abs(weights).sum(axis=1).max() <= 0.5 + 1e-9
        largest = max(largest, np.abs(weights).sum(axis=1).max())
    assert largest > 0.4, "the limits were never near"


@pytest.mark.parametrize(
    ("exchange", "words"),
    [
        ([limits(), {"type": "simulated"}], "limits nothing"),
        ([limits(close_on_loss=True), {"type": "simulated"}], "needs max_daily_loss"),
        ([limits(max_weight={"aset": 1}), {"type": "simulated"}], "did you mean 'asset'"),
        ([{"type": "simulated"}, limits(max_gross=1)], "put the gate first"),
        ([{"type": "pattern_day_trader", "to": "1999-01-01"}, {"type": "simulated"}], "later"),
    ],
)
def test_bad_gates_are_refused(cli, exchange, words):
    cli.write_bars([100] * 3)
    assert words in cli.refusal(trading(exchange=exchange))


def write_sessions(cli, days, start="2024-01-01"):
    """Weekdays of ten hourly bars from 14:00 UTC."""
    dates = [datetime.fromisoformat(start) + timedelta(days=k) for k in range(days)]
    stamps = [f"{d:%F}T{h}:00:00Z" for d in dates if d.weekday() < 5 for h in range(14, 24)]
    lines = "".join(f"{stamp},100,100,100,100,1000\n" for stamp in stamps)
    cli.write("bars.csv", "timestamp,open,high,low,close,volume\n" + lines)


def day_trader(cash=10000, **settings):
    gate = {"type": "pattern_day_trader"} | settings
    return gated(gate, {"type": "levels", "levels": [0, 1]}, {"fill": "next_open", "cash": cash})


def test_the_fourth_day_trade_is_refused_until_the_first_is_five_days_old(cli):
    write_sessions(cli, 12, "2024-01-04")
    rows = cli.play(day_trader(), [1, 0] * 4 + [0] * 51)
    assert [row["position"] > 0 for row in rows[1:12]] == [1, 0, 1, 0, 1, 0, 1, 1, 1, 1, 0]
    assert rows[8]["order_reason"] == DAY_TRADER
    assert (rows[49]["day_trades"], rows[50]["day_trades"]) == (3, 0)
    assert rows[50]["time"].startswith("2024-01-11")


@pytest.mark.parametrize(
    ("start", "settings", "refused"),
    [
        ("2024-01-01", {"cash": 25000}, 0),
        ("2026-06-08", {}, 0),
        ("2026-06-08", {"to": "2027-10-20"}, 1),
    ],
)
def test_the_rule_spares_large_accounts_and_later_dates(cli, start, settings, refused):
    write_sessions(cli, 2, start)
    assert cli.play(day_trader(**settings), [1, 0] * 4)[-1]["total_rejected_orders"] == refused


@pytest.mark.parametrize(
    "action",
    [
        {"type": "levels"},
        CONTINUOUS,
        {"type": "bracket", "stops": [-0.003], "targets": [0.003], "close": True},
        {
            "type": "order",
            "types": ["market", "limit", "stop"],
            "max_size": 0.3,
            "max_offset": 0.01,
        },
        {
            "type": "order",
            "max_size": 0.3,
            "max_offset": 0.01,
            "reduce_only": True,
            "cancel_one": True,
        },
    ],
    ids=lambda action: action["type"],
)
def test_the_fills_never_hold_a_fourth_day_trade(cli, action):
    manifest = gated(
        {"type": "pattern_day_trader", "timezone": "UTC", "min_equity": 1e9},
        action,
        {"fill": "next_open", "fee": 0.0002},
        data={"bars": {"type": "synthetic", "rows": 24 * 30}},
    )
    cli(*cli.run_words(manifest), "--lanes", 8, "--events", "events.jsonl")
    events = [json.loads(line) for line in (cli.folder / "events.jsonl").read_text().splitlines()]
    most = 0
    for lane in range(8):
        held, opened, counts = 0, {}, np.zeros(30)
        for fill in (e for e in events if e["event"] == "fill" and e["lane"] == lane):
            day, side = fill["bar"] // 24, np.sign(fill["quantity"])
            if opened.get(day) == -side:
                counts[day] += 1
                del opened[day]
            held += fill["quantity"]
            if held * side > 1e-9:
                opened[day] = side
        most = max(most, np.convolve(counts, np.ones(5)).max())
    assert most == 3


def test_on_live_bars_the_stop_outlasts_a_reset(cli):
    cli.write_bars([100, 100, 90, 90, 90, 90])
    data = {
        "file": {"type": "bars", "path": "bars.csv"},
        "bars": {"type": "replay", "table": "file", "history": 2},
    }
    env = {"type": "trading", "episode": {"steps": 1}}
    rows = cli.play(gated(limits(max_daily_loss=0.05), CONTINUOUS, data=data, env=env), [0.5, 0.5])
    assert [row["loss_stopped"] for row in rows] == [0, 1, 1, 1]
    assert (rows[-1]["episode"], rows[-1]["order_reason"]) == (1, LOSS)
