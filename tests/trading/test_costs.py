"""Price impact, costs that are drawn for each episode, and interest on idle cash."""

from datetime import timedelta
from math import exp, sqrt

import pytest
from pytest import approx
from support.accounts import audit, order, order_action, record, simulated

HIGHER = 100 * exp(0.02)
# Two past bars with a volatility of 2% and a volume of 400, and the one that the agent stands on.
HISTORY = [(HIGHER, HIGHER, 100, 100, 400), (100, HIGHER, 100, HIGHER, 400)]
HISTORY += [(HIGHER, HIGHER, 100, 100, 400)]
IMPACT = {"coefficient": 0.5, "window": 3}


def with_impact(cli, bars, script, action=None, **exchange):
    cli.write_bars(HISTORY + bars)
    manifest = simulated(action or order_action("market"), impact=IMPACT, cash=1e6, **exchange)
    played = record(cli, manifest, script)
    audit(played)
    return played


@pytest.mark.parametrize(("side", "sign"), [("buy", 1), ("sell", -1)])
@pytest.mark.parametrize("quantity", [4, 100])
@pytest.mark.parametrize("bar", [100, (100, 150, 50, 70, 1e9)])
def test_impact_follows_the_square_root_of_size_and_knows_only_the_past(
    cli, side, sign, quantity, bar
):
    played = with_impact(cli, [bar], [order(side, quantity)], short=True, margin="account")
    price = 100 * (1 + sign * 0.5 * 0.02 * sqrt(quantity / 400))
    assert played.fills() == [(1, sign * quantity, price, "market")]


def test_cutting_an_order_up_within_a_bar_saves_nothing(cli):
    """The first order waits through a bar without volume, so both meet one open."""
    dry = (100, 100, 100, 100, 0)
    whole = with_impact(cli, [dry, 100], [order("buy", 100), order()])
    parts = with_impact(cli, [dry, 100], [order("buy", 30), order("buy", 70)])
    assert len(parts.fills()) == 2
    assert parts.column("equity") == approx(whole.column("equity"), abs=1e-6)
    assert whole.column("equity")[-1] < 1e6 - 10


@pytest.mark.parametrize(("low", "filled"), [(99, 0), (99 / 1.005, 100), (90, 300)])
def test_a_limit_fills_as_far_as_the_price_has_gone_through_it(cli, low, filled):
    script = [order("buy", 300, offset=0.01)]
    played = with_impact(cli, [(100, 100, low, 100)], script, order_action("limit"))
    assert played.column("position") == [approx(filled, abs=1e-6)]
    assert played.of("fill", "price") == [(approx(99),)] * (filled > 0)


def test_impact_counts_only_what_trades(cli):
    """Not what lots round away, nor a sale of more than a spot account holds."""
    played = with_impact(cli, [100, 100], [order("buy", 4.9), order("sell", 400)], lot=1)
    assert played.fills()[0] == (1, 4, 100 * (1 + 0.5 * 0.02 * sqrt(4 / 400)), "market")
    assert 99.8 < played.of("fill", "price")[1][0] < 100


def test_a_reversal_pays_the_same_impact_in_a_portfolio_as_alone(cli):
    def equity(symbols, script):
        source = {"type": "synthetic", "symbols": 2, "rows": 30}
        env = {"symbols": symbols}
        settings = {"impact": {}, "short": True, "margin": "account"}
        manifest = simulated(order_action("market"), env, {"bars": source}, **settings)
        return record(cli, manifest, script).rows[-1]["equity"]

    script = [order("buy", 40), order("sell", 80)]
    among_two = equity(["S1", "S2"], [step | {"symbol": "S1"} for step in script])
    assert among_two == approx(equity(["S1"], script), abs=1e-6)


def test_impact_needs_volume(cli):
    cli.write_bars([(100, 100, 100, 100, 0)] * 30)
    assert "exchange.impact: the bars of 'asset' have no volume" in cli.refusal(
        simulated(impact={})
    )


def test_each_episode_draws_its_costs_and_pays_them(cli):
    cli.write_bars([100] * 3)
    ranges = {"fee": [0.001, 0.003], "spread": [0, 0.02], "slippage": [0.01, 0.02]}
    manifest = simulated(order_action("market"), cash=[1000, 2000], **ranges)
    signals = ["taker_fee", "maker_fee", "spread", "slippage"]
    words = ["--lanes", 37, "--episodes", 2, "--policy", "constant:1"]
    manifest["action"] = {"type": "hold_buy_sell", "sizing": "quantity", "size": 1}
    played = record(cli, manifest, None, *words, signals=signals)
    drawn = {(row["lane"], row["episode"]): row for row in played.rows if row["step"] == 0}
    assert len(played.of("fill")) == 2 * len(drawn) == 148
    for fill in played.of("fill"):
        costs = drawn[fill["lane"], fill["episode"]]
        assert fill["price"] == approx(100 * (1 + costs["spread"] / 2 + costs["slippage"]))
        assert fill["fee"] == approx(fill["price"] * costs["taker_fee"])
    for name, (low, high) in zip(["maker_fee", *signals[2:]], ranges.values(), strict=True):
        shares = sorted((row[name] - low) / (high - low) for row in drawn.values())
        assert 0 <= shares[0] < 0.15 and 0.85 < shares[-1] < 1 and len(set(shares)) == 74
    for row in played.rows:
        assert row["spread"] == drawn[row["lane"], row["episode"]]["spread"]


def test_a_range_does_not_change_what_cash_an_episode_draws(cli):
    cli.write_bars([100] * 3)
    fixed, ranged = (record(cli, simulated(cash=[1, 2], fee=fee), [0]) for fee in (0, [0, 0.001]))
    assert fixed.rows[0]["cash"] == ranged.rows[0]["cash"]


def test_a_reversed_range_is_refused(cli):
    cli.write_bars([100] * 3)
    assert "exchange.spread: write the range" in cli.refusal(simulated(spread=[0.02, 0.01]))


@pytest.mark.parametrize(
    ("trade", "settings", "idle"),
    [
        (order(), {}, 10000),
        (order("buy", 40), {}, 6000),
        (order("buy", 150), {"leverage": 2, "margin": "account"}, 0),
        (order("sell", 40), {"short": True, "margin": "account"}, 10000),
        (order("buy", 40), {"instrument": {"type": "future"}}, 10000),
    ],
)
def test_only_idle_cash_earns_interest(cli, trade, settings, idle):
    cli.write_bars([100] * 2, period=timedelta(days=1))
    played = record(cli, simulated(order_action("market"), cash_rate=0.0365, **settings), [trade])
    audit(played)
    assert played.column("equity") == approx([10000 + idle * 0.0001])
    assert played.of("charge", "cause") == [("cash_interest",)] * (idle > 0)
