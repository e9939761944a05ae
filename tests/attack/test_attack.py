"""A short, seeded run of ./dev attack, and proof that it finds a profit where there is one."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from attack import markets, walks
from attack.scenarios import BY_NAME, SCENARIOS
from attack.search import attack, threshold
from support.cli import ROOT

pytestmark = pytest.mark.unsanitized("it plays millions of steps")

SEARCHED = ["order/spot", "order/tight-stop", "order/cap", "order/cap-spot", "portfolio/orders"]
SLOW = ["book/latency", "book/isolated", "portfolio/three", "stock/weights", "option/chain"]
CLEAN = [name for name in BY_NAME if not BY_NAME[name].known and name not in SLOW]
CONFIRMS = threshold(len(SCENARIOS))


def quick(scenario, rounds=6, episodes=4096, **options):
    return attack(scenario, seed=0, rounds=range(rounds), episodes=episodes, **options)


@pytest.mark.parametrize("walk", [walks.continuous, walks.lattice, walks.lognormal])
def test_no_bet_on_a_walk_gains_or_loses(walk):
    bets = walk(np.random.default_rng(0), 60_000).fair_bets().reshape(-1, 2 + 2 * len(walks.LEVELS))
    assert (abs(bets.mean(axis=0)) <= 4 * bets.std(axis=0) / len(bets) ** 0.5).all()


@pytest.mark.parametrize("name", CLEAN)
def test_no_blind_policy_profits(name):
    found = quick(BY_NAME[name], 4 if name in SEARCHED else 1)
    assert found.t < CONFIRMS, found


@pytest.mark.parametrize(
    ("name", "rounds", "episodes"),
    [("levels/isolated-gaps", 6, 4096), ("order/busy-cap", 6, 16384)],
)
def test_a_known_limit_is_found(name, rounds, episodes):
    assert quick(BY_NAME[name], rounds, episodes).t > CONFIRMS


def drift(columns, random):
    """A hundredth of a deviation a bar."""
    for name in markets.PRICES:
        columns[name][:, markets.FIRST_LIVE :] += 0.01 * np.arange(1, walks.LIVE + 1)[:, None]


def wicks(columns, random):
    """The price comes back from a low that is a twentieth of a deviation too deep."""
    columns["low"][:, markets.FIRST_LIVE :] -= 0.05


@pytest.mark.parametrize(("name", "flaw"), [("levels", drift), ("order/short", wicks)])
def test_a_planted_edge_is_found_with_no_suspects(name, flaw):
    found = quick(replace(BY_NAME[name], market=markets.bars(flaw)), suspects=False)
    assert found.t > CONFIRMS


@pytest.mark.parametrize(("rebate", "status"), [(0, 0), (0.001, 1)])
def test_the_command_fails_on_a_profit(rebate, status):
    program = f"""
from attack import __main__, scenarios
scenarios.BY_NAME["order/spot"].exchange["maker_fee"] = -{rebate}
raise SystemExit(__main__.main())"""
    options = ["--only", "order/spot", "--seconds", "0", "--episodes", "4096"]
    done = subprocess.run(
        [sys.executable, "-c", program, *options],
        cwd=ROOT / "tests",
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "PROFIT" in done.stdout) == (status, bool(status)), done.stderr
