"""The statistics of skill and luck. `./dev calibrate` does the same through whole evaluations."""

import numpy as np
import pytest
from envrack._domains.trading.luck import Bets, deflated_sharpe, timing_p_value
from envrack._domains.trading.measures import measure
from envrack._domains.trading.result import Curve
from support.fair import fair_returns, rules


def p_value(weights, returns):
    return timing_p_value([Bets(np.arange(len(returns)), weights, returns)], len(returns))


def test_the_deflated_sharpe_ratio_of_the_papers_example():
    found = deflated_sharpe(2.5 / 250**0.5, 1250, -3, 10, trials=100, variance=0.5 / 250)
    assert found == pytest.approx(0.9004, abs=5e-5)


@pytest.mark.parametrize("kind", ["plain", "clustered", "crashing", "rising"])
def test_about_one_fair_market_in_twenty_looks_like_skill(kind):
    markets = [fair_returns(seed, 1000, kind) for seed in range(200)]
    small = [[p_value(w[:-1], r[1:]) < 0.05 for w in rules(r).values()] for r in markets]
    assert np.mean(small, axis=0).max() < 0.095
    assert 0.025 < np.mean(small) < 0.065


@pytest.mark.parametrize("memory", [1, 50])
def test_a_fast_or_slow_signal_is_found(memory):
    found = []
    for seed in range(20):
        sides = np.random.default_rng([seed, 1]).choice([-1.0, 1.0], 2000 // memory).repeat(memory)
        found.append(p_value(sides, fair_returns(seed, 2000) + 0.0012 * sides))
    assert np.mean(np.array(found) < 0.05) >= 0.9


@pytest.mark.parametrize("start", [0, 100, 500, 800])
def test_one_window_chosen_with_hindsight_scores_no_worse_than_its_opposite(start):
    window = np.isin(np.arange(1000), np.arange(start, start + 200)).astype(float)
    for seed in range(20):
        returns = fair_returns(seed, 1000)
        right = window * np.sign(returns[window > 0].mean() - returns.mean())
        assert p_value(right, returns) <= 0.5 <= p_value(-right, returns)


def test_one_window_chosen_blindly_seldom_looks_like_skill():
    small = []
    for seed in range(400):
        start, length = np.random.default_rng([seed, 1]).integers([0, 10], [700, 300])
        window = np.isin(np.arange(1000), np.arange(start, start + length)).astype(float)
        small.append(p_value(window, fair_returns(seed, 1000, "rising")) < 0.05)
    assert np.mean(small) < 0.07


def test_a_position_that_is_only_kept_up_has_no_timing():
    returns = fair_returns(0, 1000, "rising")
    for weights in (np.zeros(1000), np.full(1000, 2.0), 1 + 0.01 * np.sign(returns)):
        assert p_value(weights, returns) == 1


@pytest.mark.parametrize("rows", [0, 1, 2, 5, 30])
def test_a_few_bars_cannot_show_skill_even_with_foresight(rows):
    returns = fair_returns(0, 30)[:rows]
    bets = [Bets(np.arange(rows), np.sign(returns), returns)]
    assert timing_p_value(bets, max(rows, 1)) > 0.05


def test_the_sharpe_interval_widens_with_memory_and_mostly_holds_the_truth():
    def interval(returns):
        rows = np.arange(len(returns) + 1)
        return measure(Curve(rows, np.cumprod(np.r_[1, 1 + returns]), rows), 250).sharpe_interval

    intervals = np.array([interval(fair_returns(s, 500, "clustered")) for s in range(20)])
    assert np.sum((intervals[:, 0] < 0) & (intervals[:, 1] > 0)) >= 17
    # Beyond 2,048 rows, stretches are resampled. Twenty years give 1.96 / 20^0.5 each way.
    returns = fair_returns(0, 5000)
    assert np.ptp(interval(returns)) == pytest.approx(2 * 1.96 / 20**0.5, rel=0.15)
    assert np.ptp(interval(returns[:500].repeat(10))) > 2 * np.ptp(interval(returns))
