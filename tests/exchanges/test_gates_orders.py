"""The gates beside exits, ids and flags, splits, resets, and a venue that lists no orders."""

import envrack
import numpy as np
import pytest
from support.accounts import order, order_action, record
from support.cli import trading
from support.gym import market
from support.widths import PACKS, at_width, probed, take_probe, usual_signals, wider_widths

WEIGHT, GROSS, NET, TURNOVER, LONG_ONLY, LOSS, DAY_TRADER = range(13, 20)
DAY_TRADES = {"type": "pattern_day_trader", "timezone": "UTC"}


def limits(**settings):
    return {"type": "limits"} | settings


def gated(gate, action, data=None, env=None, **venue):
    manifest = trading(action=action, exchange=[gate, {"type": "simulated"} | venue])
    return manifest | {"data": data or manifest["data"], "env": manifest["env"] | (env or {})}


def column(rows, name):
    return [row[name] for row in rows if row["step"] > 0]


def tagged(side="hold", size=0, type="market", offset=0, reduce_only="no", place=0):
    return order(side, size, type, offset, reduce_only=reduce_only, place=place)


TAGGED = order_action("market", "limit", "stop", reduce_only=True, cancel_one=True)
# What closes a long position as the third bar opens, ahead of the order that arrives then.
EXITS = {
    "target": (102, {"take_profit": 0.01}, {"short": True}),
    "stop": (98, {"stop_loss": 0.01}, {"short": True}),
    "liquidation": (97, {}, {"leverage": 50}),
}


@pytest.mark.parametrize("exit", EXITS)
@pytest.mark.parametrize("limit", ["max_weight", "max_gross", "max_net"])
@pytest.mark.parametrize("kind", ["market", "limit"])
def test_an_exit_before_a_reversal_does_not_double_a_limit(cli, exit, limit, kind):
    price, bracket, venue = EXITS[exit]
    cli.write_bars([100, 100, price])
    manifest = gated(limits(**{limit: 0.3}), order_action("market", "limit", **bracket), **venue)
    played = record(cli, manifest, [order("buy", 100), order("sell", 100, kind, -0.1)])
    assert [cause for *_, cause in played.fills()][1] != kind, "no exit came first"
    assert played.column("position") == pytest.approx([30, -30])


@pytest.mark.parametrize("exit", EXITS)
def test_an_exit_before_a_partial_sale_makes_no_short(cli, exit):
    price, bracket, venue = EXITS[exit]
    cli.write_bars([100, 100, price])

    def held(**more):
        manifest = gated(limits(long_only=True), order_action("market", **bracket, **more), **venue)
        parts = dict.fromkeys(more, "no")
        rows = cli.play(manifest, [order("buy", 30, **parts), order("sell", 10, **parts)])
        return rows[-1]["position"]

    assert (held(), held(reduce_only=True)) == (20, 0)


def test_a_market_reversal_may_still_use_the_whole_limit(cli):
    cli.write_bars([100] * 3)
    manifest = gated(limits(max_weight=0.3), order_action("market", stop_loss=0.1), short=True)
    rows = cli.play(manifest, [order("buy", 100), order("sell", 100)])
    assert column(rows, "position") == pytest.approx([30, -30])


def test_long_only_lets_a_sale_wait_only_as_reduce_only(cli):
    cli.write_bars([100] * 3)
    plain = gated(limits(long_only=True), order_action("market", "limit"), leverage=2)
    actions = [order("buy", 30), order("sell", 30, "limit", 0.1)]
    assert cli.play(plain, actions)[-1]["order_reason"] == LONG_ONLY
    assert "set action.reduce_only" in cli(*cli.run_words(plain, actions)).stdout
    actions = [tagged("buy", 30), tagged("sell", 50, "limit", 0.1)]
    signals = ["working_size", "working_flags"]
    last = cli.play(plain | {"action": TAGGED}, actions, signals=signals)[-1]
    assert (last["working_size[0]"], last["working_flags[0]"]) == (pytest.approx(-30), 1)


def test_a_cancellation_by_id_frees_that_order_alone(cli):
    cli.write_bars([100] * 6)
    actions = [tagged("buy", size, "limit", 0.2) for size in (10, 30)]
    actions += [tagged("cancel_one", place=1), tagged("buy", 100)]
    played = record(cli, gated(limits(max_weight=0.5), TAGGED), actions)
    assert played.column("position") == pytest.approx([0, 0, 0, 40])
    assert played.column("open_orders") == [1, 2, 1, 1]


def test_an_order_that_the_venue_rejected_counts_no_more(cli):
    cli.write_bars([100] * 4)
    sent = [(5, "limit", 0.2), (40, "limit", -0.01), (100, "market", 0)]
    actions = [order("buy", *parts, post_only="yes") for parts in sent]
    manifest = gated(limits(max_weight=0.5), order_action("market", "limit", post_only=True))
    played = record(cli, manifest, actions)
    assert played.column("open_orders") == [1, 1, 1]
    assert played.column("position") == pytest.approx([0, 0, 45])


def test_a_reduce_only_order_opens_nothing_and_so_is_not_cut(cli):
    cli.write_bars([100] * 4)
    actions = [tagged("buy", 30), tagged("sell", 500, "stop", 0.1, "yes"), tagged("sell", 20)]
    manifest = gated(limits(max_weight=0.3, max_gross=0.3), TAGGED, leverage=2)
    played = record(cli, manifest, actions, signals=["working_size", "working_flags"])
    assert played.reports() == [] and played.column("position") == [30, 30, 10]
    assert (played.rows[-1]["working_size[0]"], played.rows[-1]["working_flags[0]"]) == (-500, 1)


def test_a_reduce_only_order_needs_no_day_trade_for_what_it_cannot_open(cli):
    cli.write_bars([100] * 4)
    gate = DAY_TRADES | {"max_day_trades": 0}

    def refusals(mark):
        actions = [tagged(side, 5, "limit", 0.1, mark) for side in ("buy", "sell")]
        return column(cli.play(gated(gate, TAGGED, short=True), actions), "order_reason")

    assert refusals("no") == [0, DAY_TRADER] and DAY_TRADER not in refusals("yes")


def test_a_sale_that_still_waits_has_made_no_day_trade(cli):
    cli.write_bars([100, 100, 100, (100, 100, 98, 100)])
    actions = [order("sell", 1, "limit", 0.2), order("buy", 1, "limit", 0.01), order("buy", 1)]
    last = cli.play(gated(DAY_TRADES, order_action("market", "limit"), short=True), actions)[-1]
    assert (last["position"], last["day_trades"]) == (2, 0)


def test_a_round_trip_within_one_bar_counts_as_turnover(cli):
    cli.write_bars([100, (100, 100, 98, 100), 100])
    manifest = gated(limits(max_turnover=1), order_action("market", stop_loss=0.01))
    rows = cli.play(manifest, [order("buy", 40), order("buy", 40)])
    assert column(rows, "position") == pytest.approx([0, 0.2 * 9960 / 100])


def splitting(cli, ratio):
    """Hourly bars, with a split before the third."""
    rows = [(100, 1), (100, 1), (100 / ratio, ratio), (100 / ratio, 1), (100 / ratio, 1)]
    lines = [f"2024-01-01T0{h}:00Z,{p},{p},{p},{p},1000,{r}\n" for h, (p, r) in enumerate(rows)]
    cli.write("bars.csv", "time,open,high,low,close,volume,ratio\n" + "".join(lines))
    return {"corporate_actions": {"split": "ratio"}}


@pytest.mark.parametrize("ratio", [4, 1 / 3])
def test_a_split_is_no_turnover_and_no_loss(cli, ratio):
    gate = limits(max_turnover=0.5, max_daily_loss=0.01)
    manifest = gated(gate, order_action("market"), **splitting(cli, ratio))
    rows = cli.play(manifest, [order("buy", 30), order(), order("buy", 1000)])
    assert column(rows, "position") == pytest.approx([30, 30 * ratio, 50 * ratio])
    assert column(rows, "loss_stopped") == [0, 0, 0]


@pytest.mark.parametrize("ratio", [4, 1 / 3])
def test_a_split_is_no_day_trade_and_hides_none(cli, ratio):
    manifest = gated(DAY_TRADES, order_action("market"), **splitting(cli, ratio))
    rows = cli.play(manifest, [order("buy", 30), order(), order("sell", 1)])
    assert column(rows, "day_trades") == [0, 0, 1]


def on_paper(cli, prices, gate, steps):
    cli.write_bars(prices)
    live = {"type": "replay", "table": "file", "history": 2}
    data = {"file": {"type": "bars", "path": "bars.csv"}, "bars": live}
    return gated(gate, {"type": "continuous"}, data, {"episode": {"steps": steps}})


def test_a_paper_reset_is_no_loss(cli):
    # The day begins with the account well above the cash that a reset brings it back to.
    manifest = on_paper(cli, [100] * 3 + [150] * 30, limits(max_daily_loss=0.1), 24)
    rows = cli.play(manifest, [1] * 25)
    assert max(row["equity"] for row in rows) == 15000
    assert not any(row["loss_stopped"] for row in rows) and rows[-1]["position"] > 0


def test_a_paper_reset_is_no_turnover(cli):
    rows = cli.play(on_paper(cli, [100] * 6, limits(max_turnover=0.5), 1), [0.4, 0.4])
    assert column(rows, "position") == pytest.approx([40, 40])


def test_a_paper_reset_is_no_day_trade(cli):
    rows = cli.play(on_paper(cli, [100] * 6, DAY_TRADES, 1), [0.4, 0.4])
    assert rows[-1]["episode"] == 1 and [row["day_trades"] for row in rows] == [0] * 4


class Unlisted(envrack.Component):
    """A venue of ABI 1.0. It fills market orders at once, and counts the others as open."""

    def create(self, setup):
        setup.publish_constant("trading.supports", ["market", "limit", "cancel", "short"])
        setup.publish_constant("trading.leverage", 1)
        self.equity, self.position = setup.declare("equity"), setup.declare("position")
        self.open = setup.declare("open_orders", np.int64)
        for name in ("closed_trades", "total_rejected_orders"):
            setup.declare(name, np.int64)
        for name in ("filled_orders", "rejected_orders", "trimmed_orders", "order_reason"):
            setup.declare(name, np.int64, flags="zeroed")

    def ready(self, setup):
        self.sent = [setup.input(f"order_{name}") for name in ("count", "type", "size")]

    def reset(self, lanes):
        lanes[self.equity] = 10000

    def act(self, lanes):
        count, kind, size = (lanes[signal] for signal in self.sent)
        lanes[self.position] += count * (kind == 0) * size
        lanes[self.open] += count * (kind == 1)
        lanes[self.open] *= count * kind != 5


def play_unlisted(gate, actions, name):
    bars = {"type": "synthetic", "rows": 20, "volatility": 0, "drift": 0}
    entries = {"data": {"bars": bars}, "env": {"type": "trading"}, "features": None}
    action = order_action("market", "limit")
    env = envrack.make(market(action=action, exchange=[gate, Unlisted()], **entries))
    env.reset(seed=0)
    for side, size, kind in actions:
        env.step({"side": side, "type": kind, "size": [size], "offset": [0.1]})
        yield env.signal(name)


def test_limits_counts_what_it_passed_to_a_venue_that_lists_nothing():
    actions = [("buy", 30, "limit"), ("buy", 30, "market"), ("cancel", 0, "market")]
    held = play_unlisted(limits(max_weight=0.5), [*actions, ("buy", 50, "market")], "position")
    assert list(held) == pytest.approx([0, 20, 20, 50])


def test_so_does_the_day_trader():
    sale = ("sell", 1, "market")
    actions = [("buy", 1, "limit"), sale, ("cancel", 0, "market"), sale]
    reasons = play_unlisted(DAY_TRADES | {"max_day_trades": 0}, actions, "order_reason")
    assert list(reasons) == [0, DAY_TRADER, 0, 0]


@pytest.mark.parametrize("long_only", [False, True])
@pytest.mark.parametrize(
    ("parameters", "venue"),
    [
        ({"stop_loss": 0.004, "take_profit": 0.004}, {"short": True, "max_volume_share": 0.25}),
        ({"stop_loss": 0.004, "replace": True}, {"short": True}),
        ({"reduce_only": True, "post_only": True, "cancel_one": True}, {"short": True}),
        ({"reduce_only": True, "take_profit": 0.004, "lifetime": "day"}, {"leverage": 100}),
        ({}, {"leverage": 100}),
    ],
    ids=["brackets", "replace", "tags", "all", "liquidations"],
)
def test_no_random_play_passes_a_limit(cli, parameters, venue, long_only):
    """Every bar closes at 100, so a limit is a number of units, times equity."""
    random = np.random.default_rng(0)
    symbols = "A" if "leverage" in venue else "AB"  # One symbol has isolated margin.
    for symbol in symbols:
        draws = zip(random.uniform(-0.7, 0.7, 150), *random.random((2, 150)), strict=True)
        bars = [(100 + g, 100 + max(g, up), 100 + min(g, -down), 100, 60) for g, up, down in draws]
        cli.write_bars(bars, f"stocks/{symbol}.csv")
    types = ["market", "limit", "stop", "stop_limit", "iceberg", "market_on_close"]
    action = order_action(*types, max_size=60, max_offset=0.01, **parameters)
    gate = limits(max_weight=0.3, max_gross=0.5, long_only=long_only)
    manifest = gated(gate, action, {"bars": {"type": "bars", "path": "stocks"}}, **venue)
    with envrack.make_vec(cli.write("m.json", manifest), 64 + 8 + 3, threads=1) as envs:
        envs.reset(seed=0)
        envs.action_space.seed(0)
        peak, largest = envs.signal("equity").copy(), 0
        for _ in range(140):
            envs.step(envs.action_space.sample())
            peak = np.maximum(peak, envs.signal("equity"))
            weights = envs.signal("position").reshape(len(peak), -1) * 100 / peak[:, None]
            assert (
                weights.min() >= (0 if long_only else -0.3 - 1e-9) and weights.max() <= 0.3 + 1e-9
            )
            largest = max(largest, np.abs(weights).sum(axis=1).max())
        assert (0.29 if symbols == "A" else 0.4) < largest <= 0.5 + 1e-9
        assert "leverage" not in venue or envs.signal("liquidations").sum() > 50


@pytest.mark.parametrize("venue", [{}, {"lot": 5, "max_volume_share": 0.05}])
@pytest.mark.parametrize("action", [TAGGED | {"max_size": 40}, {"type": "weights"}])
def test_gates_judge_a_lane_alike_at_every_width(cli, action, venue):
    gate = limits(max_weight=0.3, max_gross=0.6, max_net=0.3, max_turnover=3, max_daily_loss=0.003)
    bars = {"bars": {"type": "synthetic", "symbols": 3, "rows": 60}}
    manifest = gated(gate, action, bars, leverage=2, **venue)
    manifest["exchange"].insert(1, DAY_TRADES | {"max_day_trades": 2})
    signals = [*usual_signals(cli, manifest), "probe_gate_pack"]

    def play(width):
        options = ["--lanes", 27, "--threads", 1]
        rows = cli.play(probed(manifest), None, *options, signals=signals, env=at_width(width))
        assert set(take_probe(rows, "probe_gate_pack")) == PACKS[width]
        return rows

    narrow = play("baseline")
    for width in wider_widths():
        assert play(width) == narrow
    assert {row["order_reason"] for row in narrow} >= {WEIGHT, NET, LOSS, DAY_TRADER}
