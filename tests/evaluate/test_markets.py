"""`envrack.judge` in a market: the same bars for all, and figures that add up."""

import json
from dataclasses import replace

import envrack
import numpy as np
import pandas as pd
import pytest
from envrack._domains.trading.verdict import verdict_on
from envrack._evaluate.plan import spread_of
from envrack._evaluate.result import Run
from support.cli import ROOT, trading
from support.fair import Script, bars_of, fair_returns
from support.gym import market
from support.pages import Page

SPAN = {"start": "2020-01-05", "end": "2020-01-15"}
LEVELS = {"type": "levels", "levels": [-1, 0, 1]}
FOLLOW = {"type": "formula", "expression": "hint[0] > 0 ? 2 : 0"}


def simulated(**terms):
    return {"type": "simulated", **terms}


def only(manifest, policy=None, **options):
    return next(iter(envrack.judge(manifest, policy, random=False, **options).policies.values()))


def planted(rows=3000, column="signal", **terms):
    return trading(
        data={"bars": {"type": "synthetic", "rows": rows, "planted": 0.3, "regime_length": 0}},
        action=LEVELS,
        exchange=simulated(short=True, **{"fee": 0.0001} | terms),
        features={"hint": {"type": "window", "length": 1, "columns": [column]}},
        policy=FOLLOW,
    )


def momentum(observation):
    closes = observation["market"][:, :, 3]
    return np.where(closes[:, -1] > closes[:, -2], 2, 0)


@pytest.mark.parametrize(
    "edits",
    [
        {},
        {"action.repeat": 7},
        {"env.execute_on": "4h"},
        {"features.perf.periods_per_year": 1000},
        {"exchange.leverage": 100, "env.bankrupt_below": 0},
    ],
)
def test_the_ratios_are_the_features_and_all_play_the_same_bars(edits):
    edits = {"features.perf": {"type": "performance"}} | edits
    found = envrack.judge(market(), momentum, set=edits, **SPAN)
    [row] = envrack.evaluate(
        momentum, market(), ranges=[tuple(SPAN.values())], baselines=[], set=edits
    ).itertuples()
    own = found.policies["momentum"]
    assert own.performance.total_return == pytest.approx(row.perf_return, rel=1e-12)
    assert own.performance.max_drawdown == pytest.approx(row.perf_max_drawdown, rel=1e-12)
    if not row.ruined:
        for name in ("sharpe", "sortino", "calmar"):
            assert getattr(own.performance, name) == pytest.approx(getattr(row, f"perf_{name}"))
    assert list(found.policies) == ["momentum", "buy_and_hold", "random"]
    ends = {(one.curve.times[0], one.curve.times[-1]) for one in found.policies.values()}
    assert (
        ends == {(row.start.value, pd.Timestamp(SPAN["end"]).value)} == {(found.start, found.end)}
    )


def test_the_benchmark_starts_after_the_warm_up_and_nothing_shrinks_it():
    bars = bars_of(fair_returns(0, 60))
    manifest = trading(
        data={"bars": bars},
        exchange=[
            {"type": "limits", "max_gross": 0.2},
            simulated(leverage=3, short_rate=0.1, lot=70, max_volume_share=1e-8),
        ],
        features={"market": {"type": "window", "length": 10}},
    )
    found = envrack.judge(manifest, {"buy_and_hold": "constant:0"})
    held = found.policies[found.benchmark]
    assert (found.benchmark, held.fills, found.bars) == ("buy_and_hold (baseline)", 1, 50)
    assert held.performance.total_return == pytest.approx(
        bars["close"].iloc[-1] / bars["open"].iloc[10] - 1
    )


def test_a_portfolio_has_weights_by_name_and_its_benchmark_buys_a_late_listing():
    old, new = bars_of(fair_returns(0, 40)), bars_of(fair_returns(1, 40))[10:]
    bars = pd.concat([old.assign(symbol="OLD"), new.assign(symbol="NEW")]).sort_index()
    manifest = trading(data={"bars": bars}, action={"type": "weights"})
    manifest["env"]["symbols"] = ["OLD", "NEW"]
    found = envrack.judge(manifest, "constant:0.25,0", random=False).to_json()["policies"]
    assert found["constant:0.25,0"]["weights"] == pytest.approx({"OLD": 0.25, "NEW": 0}, abs=0.01)
    assert found["buy_and_hold"]["fills"] == 2
    assert found["buy_and_hold"]["weights"]["NEW"] == pytest.approx(0.5 * 30 / 39, abs=0.03)


def test_each_cost_is_what_was_paid_and_the_rest_is_the_gain_at_mid_prices():
    bars = bars_of(fair_returns(0, 30))
    rates = pd.DataFrame({"funding_rate": 0.001}, bars.index + pd.Timedelta(hours=8))
    terms = {"fee": 0.001, "spread": 0.002, "slippage": 0.0005, "short_rate": 0.365}
    manifest = trading(
        data={"bars": bars, "rates": rates},
        action=LEVELS,
        exchange=simulated(leverage=2, funding={"table": "rates"}, **terms),
    )
    actions = np.repeat([2, 0, 1, 2], 8)[:29]
    env = envrack.make(manifest)
    held = np.array([env.reset()[1]["position"], *(env.step(a)[4]["position"] for a in actions)])
    traded = np.diff(held) * bars["open"].to_numpy()[1:]
    values = held[1:] * bars["close"].to_numpy()[1:]

    found = only(manifest, Script(actions))
    costs = found.costs
    assert costs.gross == pytest.approx(held[1:] @ np.diff(bars["close"]))
    assert costs.spread == pytest.approx(0.0015 * np.abs(traded).sum())
    assert costs.fees == pytest.approx(0.001 * (np.abs(traded) + 0.0015 * traded).sum())
    assert costs.funding == pytest.approx(0.001 * values.sum())
    assert costs.interest == pytest.approx(-0.001 * values.clip(max=0).sum())
    assert costs.total == pytest.approx(costs.fees + costs.spread + costs.funding + costs.interest)
    assert costs.gross - costs.total == pytest.approx(env.signal("equity") - 10_000)
    assert found.turnover == pytest.approx(2 + 4 + 2 + 2, rel=0.05)
    assert found.exposure == pytest.approx(2 * 21 / 29, rel=0.05)


@pytest.mark.parametrize(
    "action",
    [
        {"type": "order", "types": ["market", "limit", "stop"], "max_offset": 0.004},
        {"type": "bracket", "stops": [-0.004], "targets": [0.004]},
    ],
)
def test_fills_inside_a_bar_pay_half_the_spread_too(action):
    exchange = simulated(fee=0.001, spread=0.002, short=True)
    costs = only(market(action=action, exchange=exchange), "random").costs
    assert costs.spread == pytest.approx(costs.fees, rel=0.002)


def test_impact_and_an_order_books_spread_are_costs():
    assert only(market(exchange=simulated(impact={}, short=True)), "random").costs.spread > 0
    book = ROOT / "examples/manifests/order_book.json"
    found = envrack.judge(book, random=False, end="2020-01-01T00:02")
    assert 0 < found.policies["buy_and_hold"].costs.spread < 100


def test_dividends_and_splits_are_no_returns_to_time():
    """Prices fall on known dates, and nothing is lost by it."""
    returns, rows = fair_returns(3, 600) / 10, np.arange(600)
    splits, yields = np.where(rows % 40 == 5, 2.0, 1), np.where(rows % 10 == 5, 0.05, 0)
    bars = bars_of(returns, split=splits)
    scales = np.cumprod((1 - yields) / splits)
    bars[["open", "high", "low", "close"]] *= scales[:, None] * 1e6
    bars["dividend"] = bars["open"] * yields / (1 - yields)
    actions = {"dividend": "dividend", "split": "split"}
    exchange = simulated(short=True, instrument={"type": "stock"}, corporate_actions=actions)
    manifest = trading(data={"bars": bars}, action=LEVELS, exchange=exchange)
    dodges = Script(np.where(np.roll(yields, -2) > 0, 0, 2))
    found = only(manifest, dodges)
    assert found.p_value > 0.05 and found.costs.dividends > 0
    assert only(manifest, dodges, set={"exchange.corporate_actions": None}).p_value < 0.001


@pytest.mark.parametrize("fill", ["next_open", "close"])
def test_timing_is_credited_with_the_returns_after_a_fill_and_never_before(fill):
    returns = fair_returns(0, 400)
    exchange = simulated(short=True, fill=fill)
    manifest = trading(data={"bars": bars_of(returns)}, action=LEVELS, exchange=exchange)
    scripts = {f"{lead}": Script(2 * (np.roll(returns, -lead) > 0)) for lead in (0, 1, 2)}
    found = envrack.judge(manifest, scripts, random=False).policies
    assert [found[name].p_value < 0.01 for name in scripts] == [False, True, False]
    # Who looks two bars ahead is just on time a bar later.
    assert found["2"].late.total_return == pytest.approx(
        found["1"].performance.total_return, rel=0.05
    )


@pytest.mark.parametrize(
    ("action", "choice", "symbols"),
    [
        ({"type": "levels", "levels": [0, 0.5]}, "1", 1),
        ({"type": "continuous"}, "0.7", 1),
        ({"type": "weights"}, "0.2", 4),
    ],
)
def test_always_being_long_in_a_rising_market_is_no_skill(action, choice, symbols):
    bars = {"type": "synthetic", "rows": 2000, "drift": 5, "regime_length": 0, "symbols": symbols}
    manifest = trading(data={"bars": bars}, action=action, exchange=simulated(leverage=2, fee=1e-4))
    found = only(manifest, f"constant:{choice}")
    assert found.performance.total_return > 0.5
    assert (found.p_value, found.verdict.grade) == (1, "unproven")


@pytest.mark.parametrize(("stop", "target"), [(-0.002, 0.02), (-0.02, 0.002)])
def test_an_exit_inside_a_bar_is_neither_foresight_nor_its_lack(stop, target):
    bars = {"type": "synthetic", "rows": 2000, "regime_length": 0, "jumps": 0}
    action = {"type": "bracket", "stops": [stop], "targets": [target]}
    found = only(
        market(data={"bars": bars}, action=action, exchange=simulated(short=True)), "random"
    )
    assert found.fills > 1000 and 0.01 < found.p_value < 0.99 and not found.warnings


def test_skill_passes_only_if_it_pays_and_the_fee_that_ends_it_is_known():
    found = only(planted())
    assert found.verdict.grade == "good" and found.late.total_return < 0
    at_the_edge = only(planted(fee=found.break_even_fee))
    assert at_the_edge.performance.total_return == pytest.approx(0, abs=0.02)
    dear = only(planted(fee=1.2 * found.break_even_fee))
    assert dear.p_value < 0.001
    assert dear.verdict.grade == "bad" and "does not pay" in dear.verdict.headline
    assert only(planted(column="control")).verdict.grade != "good"


def test_skill_in_sample_or_in_one_run_of_many_is_not_good():
    found, held = envrack.judge(planted(rows=500), random=False).policies.values()
    runs = spread_of([Run("", 0, 0, {"return": gain}) for gain in (1, -1, 0)])
    grades = [
        verdict_on(replace(found, **change), held, 1, False).grade
        for change in ({}, {"in_sample": True}, {"spread": runs}, {"deflated_sharpe": 0.94})
    ]
    assert grades == ["good", "unproven", "unproven", "unproven"]


def test_waiting_for_a_rally_is_timing_but_one_trade_is_too_few():
    rally = np.isin(np.arange(1000), np.arange(300, 350))
    bars = bars_of(fair_returns(0, 1000) + 0.01 * rally)
    manifest = trading(data={"bars": bars}, action=LEVELS, exchange=simulated(short=True))
    long, short = (only(manifest, Script(1 + side * rally[1:])) for side in (1, -1))
    assert long.p_value < 0.01 and short.p_value > 0.9
    assert long.decisions == pytest.approx(2) and long.verdict.grade == "unproven"
    assert "too few decisions" in long.verdict.headline


def test_runs_that_lose_on_the_whole_contradict_a_good_one():
    found, held = envrack.judge(planted(rows=500), random=False).policies.values()
    runs = spread_of([Run("", 0, 0, {"return": gain}) for gain in (0.1, 0.1, -0.5)])
    verdict = verdict_on(replace(found, spread=runs), held, 1, False)
    assert verdict.grade == "unproven" and "2 of its 3 runs" in verdict.headline


def test_interest_on_idle_cash_lifts_the_sharpe_ratio_and_not_the_deflated_one():
    returns = fair_returns(0, 500)
    bars = bars_of(returns - returns.mean() + 0.05 / 365)
    manifest = trading(data={"bars": bars}, action={"type": "levels", "levels": [0, 0.01]})
    found = only(manifest, "constant:1", set={"exchange.cash_rate": 0.05})
    assert found.performance.sharpe > 15
    assert found.deflated_sharpe == pytest.approx(0.5, abs=0.1)
    assert "mostly interest" in found.verdict.headline
    assert "interest" not in only(manifest, "constant:1").verdict.headline


def test_orders_that_a_gate_stops_are_counted_everywhere(tmp_path):
    manifest = trading(
        data={"bars": bars_of(np.zeros(41))},
        action={"type": "levels", "levels": [0, 1], "rebalance": True},
        exchange=[{"type": "limits", "max_gross": 0.5}, simulated()],
    )
    found = envrack.judge(manifest, {"greedy": "constant:1"}, random=False)
    greedy, held = found.to_json()["policies"].values()
    assert (greedy["fills"], greedy["trimmed_orders"], greedy["rejected_orders"]) == (1, 1, 39)
    assert "rejected 39 of its orders" in greedy["warnings"][0] and not held["warnings"]
    assert greedy["warnings"][0].startswith("A gate or the venue")
    assert ["rejected", "orders", "39", "0"] in map(str.split, str(found).splitlines())
    found.write_page(tmp_path / "page.html")
    assert ">39<" in (tmp_path / "page.html").read_text()


def test_no_fee_breaks_even_what_loses_without_one():
    found = only(trading(data={"bars": bars_of(np.full(30, -0.01))}), "constant:1")
    assert found.fills and found.break_even_fee is None


def test_many_trials_make_a_modest_result_luck():
    once, often = (only(planted(rows=250), trials=trials) for trials in (1, 10**6))
    assert (once.verdict.grade, often.verdict.grade) == ("good", "unproven")
    assert often.adjusted_p_value == pytest.approx(1 - (1 - once.p_value) ** 10**6)
    assert often.deflated_sharpe < 0.5 < 0.95 < once.deflated_sharpe


def test_a_ruined_policy_plays_on_and_is_never_good():
    returns = np.r_[0, 0, -0.95, np.full(30, 0.2)]
    found = only(trading(data={"bars": bars_of(returns)}), "constant:1")
    assert found.performance.total_return == pytest.approx(0.05 * 1.2**30 - 1)
    assert found.ruined_at == pd.Timestamp("2020-01-04").value and found.verdict.grade == "bad"


def test_one_step_episodes_follow_each_other():
    asked = []

    def enter(observation):
        asked.append(observation["held"].item())
        return [1]

    manifest = market(
        env={"type": "trading", "episode": {"one_step": True}},
        action={"type": "bracket", "stops": [-0.01], "targets": [0.01]},
        features={"held": {"type": "formula", "expression": "position"}},
    )
    found = only(manifest, enter)
    assert len(found.curve.bars) == 400 and set(asked) == {0}
    assert found.fills in (2 * len(asked), 2 * len(asked) - 1)


def test_the_years_compound_to_the_whole():
    found = only(trading(data={"bars": bars_of(fair_returns(0, 800))}), "constant:1").performance
    assert [(y.year, y.bars) for y in found.years] == [(2020, 365), (2021, 365), (2022, 69)]
    assert np.prod([1 + y.total_return for y in found.years]) == pytest.approx(
        1 + found.total_return
    )


def test_seeds_give_a_spread_and_results_repeat_exactly():
    first, again = (envrack.judge(market(), "random", seeds=3).to_json() for _ in range(2))
    assert json.dumps(first, allow_nan=False) == json.dumps(again)
    played = first["policies"]["random"]
    returns = [run["return"] for run in played["runs"]]
    assert len(set(returns)) == 3 and returns[0] == played["return"]
    assert played["over_runs"]["return"]["deviation"] == pytest.approx(np.std(returns, ddof=1))


def test_the_benchmark_pays_no_funding_and_the_policy_of_its_name_does(caplog):
    bars = bars_of(np.full(300, 0.001))
    rates = pd.DataFrame({"funding_rate": 0.002}, bars.index + pd.Timedelta(hours=8))
    exchange = simulated(funding={"table": "rates"})
    manifest = trading(data={"bars": bars, "rates": rates}, exchange=exchange)
    found = envrack.judge(manifest, "buy_and_hold", random=False)
    funded, held = found.policies["buy_and_hold"], found.policies[found.benchmark]
    assert funded.costs.funding > 6000 and funded.performance.total_return < 0
    assert held.performance.total_return == pytest.approx(1.001**299 - 1)
    assert held.exposure == pytest.approx(1)
    assert all("stamped" in words for words in caplog.messages if "rates" in words)


def test_the_benchmark_is_what_the_policy_buy_and_hold_does_when_nothing_hinders_it():
    bars = {"type": "synthetic", "rows": 200, "symbols": 3, "halts": 0.1}
    manifest = trading(
        data={"bars": bars}, action={"type": "weights"}, exchange=simulated(fee=0.001)
    )
    policy, held = envrack.judge(manifest, "buy_and_hold", random=False).policies.values()
    np.testing.assert_allclose(policy.curve.equity, held.curve.equity, rtol=1e-6)


def test_rolls_do_not_lever_the_benchmark():
    found = envrack.judge(ROOT / "examples/manifests/futures.json", random=False)
    held = found.policies[found.benchmark]
    assert held.exposure == pytest.approx(1, abs=0.01) and held.p_value == 1


def test_a_sharpe_interval_that_includes_zero_is_not_good():
    found, held = envrack.judge(planted(rows=500), random=False).policies.values()
    unsure = replace(found, performance=replace(found.performance, sharpe_interval=(-0.18, 2.27)))
    verdict = verdict_on(unsure, held, 1, False)
    assert (found.verdict.grade, verdict.grade) == ("good", "unproven")
    assert "interval includes 0" in verdict.reasons[1]


def test_the_reasons_of_refused_orders_are_given():
    manifest = trading(data={"bars": bars_of(np.zeros(41))}, action={"type": "order"})
    buy = {"type": "formula", "expression": {"side": 1, "type": 0, "size": 1, "offset": 0}}
    manifest["exchange"] = simulated(lot=10**6)
    [warning] = only(manifest, buy).warnings
    assert warning.startswith("The venue rejected 40 of its orders and trimmed 0 (too_small: 40)")


def test_a_break_even_fee_beyond_its_estimate_is_not_shown():
    found = envrack.judge(trading(data={"bars": bars_of(np.full(30, 0.1))}), "constant:1")
    assert "a fee of over 5%" in str(found)
    assert ["break-even", "fee", "over", "5%", "over", "5%"] in (
        line.split()[:6] for line in str(found).splitlines()
    )


def test_the_manifests_notices_are_kept_with_the_result(tmp_path, caplog):
    found = envrack.judge(market(exchange=simulated(short=True)), "constant:1")
    [notice] = [words for words in caplog.messages if "costs are all zero" in words]
    assert found.to_json()["warnings"].count(notice) == 1
    found.write_page(tmp_path / "page.html")
    text = Page(tmp_path / "page.html").text
    assert notice in text and "1 seed, numbered 0" in text and "bars of asset" not in text
