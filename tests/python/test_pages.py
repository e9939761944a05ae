"""The page of an evaluation says what the evaluation found."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import envrack
import numpy as np
import pytest
from envrack._domains.trading.measures import measure
from envrack._domains.trading.result import Curve
from envrack._evaluate.result import Run, Scatter, Spread
from support.cli import ENVRACK, ROOT
from support.gym import market
from support.pages import Page, paying_funding


@pytest.fixture
def page_of(tmp_path):
    def write(evaluation):
        evaluation.write_page(tmp_path / "page.html")
        return Page(tmp_path / "page.html")

    return write


@pytest.fixture(scope="module")
def judged():
    return envrack.judge(market(), {"long": "constant:2", "short": "constant:0"}, trials=7)


def with_policy(evaluation, **changes):
    changed = {"long": replace(evaluation.policies["long"], **changes)}
    return replace(evaluation, policies=evaluation.policies | changed)


def number(cell):
    return float(cell.replace(",", "").rstrip("%")) / (100 if cell.endswith("%") else 1)


def test_each_figure_is_in_its_place(judged, page_of):
    page = page_of(with_policy(judged, warnings=("Look out.",)))
    order = [judged.verdict.headline, "long: Look out.", "Verdict on short", "Results"]
    assert sorted(order, key=page.text.index) == order
    assert judged.data["bars"] in page.text and "Periods a year 8,760" in page.text
    assert set(page.lines("Equity")) == {"long", "short", "buy_and_hold (benchmark)", "random"}
    one = judged.policies["short"]
    assert page.lines("Equity")["short"] == pytest.approx(one.curve.equity)
    assert page.lines("Drawdown")["short"] == pytest.approx(-one.performance.drawdown)
    for section, column, expected in [
        ("Results", "Return", one.performance.total_return),
        ("Results", "Max drawdown", one.performance.max_drawdown),
        ("Results", "Exposure", one.exposure),
        ("Costs", "Fees", -one.costs.fees / 10_000),
        ("Costs", "Before costs", one.costs.gross / 10_000),
        ("Skill or luck", "p-value", one.p_value),
        ("Skill or luck", "p-value for 7 trials", one.adjusted_p_value),
        ("Skill or luck", "Deflated Sharpe", one.deflated_sharpe),
        ("How fragile", "Fee paid", one.fee),
        ("How fragile", "Return a bar late", one.late.total_return),
    ]:
        assert number(page.table(section)["short"][column]) == pytest.approx(expected, abs=1e-3)
    [year] = judged.policies["buy_and_hold"].performance.years
    beside = page.table("Each year")[str(year.year)]["Benchmark's return"]
    assert number(beside) == pytest.approx(year.total_return, abs=1e-3)


def test_the_spread_over_seeds_lists_each_run(judged, page_of):
    runs = tuple(Run(f"run {i}", i, 0, {"return": i / 10}) for i in (1, 3))
    spread = Spread(runs, {"return": Scatter(0.2, 0.1414, 0.1, 0.3)})
    rows = page_of(with_policy(judged, spread=spread)).table("Spread over seeds")
    assert rows["run 3"] == {"Seed": "3", "Fold": "0", "Return": "+30.0%"}
    assert rows["Deviation"]["Return"] == "14.1%"


def test_any_thread_may_write_a_page(judged, page_of):
    with ThreadPoolExecutor() as pool:
        assert judged.verdict.headline in pool.submit(page_of, judged).result().text


def test_the_command_s_page_names_funding_and_outlives_a_closed_pipe(cli):
    path = cli.write("m.json", paying_funding(cli)[0])
    reader, writer = os.pipe()
    os.close(reader)
    words = [ENVRACK, "evaluate", path, "--policy", "constant:1", "--out", "page.html"]
    subprocess.run(words, cwd=cli.folder, stdout=writer)
    os.close(writer)
    page = Page(cli.folder / "page.html")
    assert page.table("Costs")["constant:1"]["Funding"] == "-50.0%"
    assert "paid 50.0% (5,000) in funding" in page.text
    assert "but no funding" in page.text and "passes 100%" not in page.text


def test_a_benchmark_that_has_become_levered_is_explained(judged, page_of):
    held = replace(judged.policies[judged.benchmark], exposure=1.2)
    levered = replace(judged, policies={**judged.policies, held.name: held})
    assert "passes 100% as it sells nothing" in page_of(levered).text


@pytest.mark.parametrize("symbols", [2, 4])
def test_a_million_bars_give_a_small_page_with_every_extreme(judged, page_of, symbols):
    bars = np.arange(1_000_001)
    equity = 10_000 + np.random.default_rng(0).normal(size=len(bars)).round(2)
    equity[[123_457, 123_458]] = 15_000, 6_000
    weights = np.full((len(bars), symbols), 0.1)
    weights[[654_321, 900_001], 1] = -3, 2
    curve = Curve(bars * 60 * 10**9, equity, bars)
    performance = measure(curve, 525_600, interval=False)
    long = with_policy(judged, curve=curve, weights=weights, performance=performance)
    kept = {name: long.policies[name] for name in ("long", "buy_and_hold")}
    page = page_of(replace(long, policies=kept, symbols=tuple("ABCD"[:symbols])))
    assert len(page.body) < 300_000
    assert {15_000, 6_000} <= set(page.lines("Equity")["long"])
    assert min(page.lines("Drawdown")["long"]) == -0.6
    figure = next(figure for title, figure in page.charts if re.match("Weights|Weight of B", title))
    drawn = np.ravel([series.get("z", series["y"]) for series in figure["data"]])
    assert (drawn.min(), drawn.max()) == (-3, 2)


def test_of_500_symbols_the_largest_are_drawn_and_all_are_listed(judged, page_of):
    weights = np.full((len(judged.policies["long"].weights), 500), 0.001)
    weights[100, 321] = -0.4
    many = with_policy(judged, weights=weights)
    kept = {name: many.policies[name] for name in ("long", "buy_and_hold")}
    page = page_of(replace(many, policies=kept, symbols=tuple(f"S{i}" for i in range(500))))
    names, listed = page.chart("Weights")["data"][0]["y"], page.table("Positions")
    assert len(names) == 20 and names[0] == "S321"
    assert len(listed) == 500 and listed["S321"]["Lowest"] == "-40.0%"


def test_baselines_alone_give_a_page(page_of):
    assert "buy_and_hold (benchmark)" in page_of(envrack.judge(market())).table("Results")


def test_an_env_that_is_no_market_gets_no_word_of_trading(page_of):
    manifest = ROOT / "examples/manifests/conformer_threshold.json"
    found = envrack.judge(manifest, "constant:0", seeds=2, max_episode_steps=2)
    page = page_of(found)
    mean = page.table("Returns")["constant:0"]["Mean return"]
    assert number(mean) == pytest.approx(found.policies["constant:0"].mean_return.mean, rel=1e-3)
    words = r"\b(trad(e|ing)|market|price|equity|sharpe|drawdown|fee|fund|bar|benchmark|capital)"
    assert not re.findall(words, page.body, re.IGNORECASE)
