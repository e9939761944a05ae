"""Breeds scripts for profit on one set of prices, and tries the best on another."""

from dataclasses import dataclass
from statistics import NormalDist

import envrack
import numpy as np

from .markets import start_times
from .scripts import Repertoire
from .walks import CALM, LIVE, STEPS

LANES = 16384
SAMPLE = 512  # The episodes that a script plays in one round.
BROOD = LANES // SAMPLE
KEPT = 6
FINALISTS = 4
WARM_UP = 2  # Episodes that are only history.
FALSE_ALARMS = 0.001  # The chance that a whole run accuses a fair exchange.


def threshold(scenarios):
    """The t-value that confirms a profit, given how many finalists have a try at it."""
    return NormalDist().inv_cdf(1 - FALSE_ALARMS / (scenarios * FINALISTS))


@dataclass
class Finding:
    script: str
    profit: float  # An episode, as a share of the account.
    error: float
    tried: int

    @property
    def t(self):
        return self.profit / self.error


class Arena:
    """A scenario on one draw of its prices."""

    def __init__(self, scenario, random, episodes):
        walk, tables = scenario.market(random, WARM_UP + episodes)
        self.bets = walk.fair_bets()[WARM_UP:]
        self.moves = (walk.close - walk.before)[WARM_UP:]
        self.envs = envrack.make_vec(
            scenario.manifest(tables), data=tables, num_envs=LANES, threads=1, info=False
        )
        self.repertoire = Repertoire(self.envs)

    def play(self, scripts, episodes):
        """Returns the gain in each live bar, and what the position that it began with made of the
        walk's move, which is one more fair bet. Both are indexed by bar, script and episode."""
        envs, shape = self.envs, (len(scripts), len(episodes))
        envs.set_setting("start_time", np.tile(start_times(WARM_UP + episodes), len(scripts)))
        envs.reset(seed=int(episodes[0]))
        cash = envs.signal("equity").reshape(shape)
        gains, carried = np.zeros((2, LIVE, *shape))
        playing = np.ones(LANES, bool)
        for step in range(STEPS):
            bar = max(step - CALM, 0)
            if bar > 0:
                held = envs.signal("position").reshape(*shape, -1)
                carried[bar] = (held * self.moves[episodes, bar]).sum(axis=2)
            _, reward, ruined, _, _ = envs.step(self.repertoire.actions(scripts, step, shape[1]))
            gains[bar] += (reward * playing).reshape(shape)
            playing &= ~ruined
        return gains / cash, carried

    def profits(self, scripts, episodes):
        """The mean profit up to each live bar and its standard error, by bar and script."""
        batches = episodes.reshape(-1, LANES // len(scripts))
        gains, carried = np.concatenate([self.play(scripts, batch) for batch in batches], axis=3)
        bets = self.bets[episodes]
        rest = [without_luck(gains[bar], carried[bar], bets[:, bar]) for bar in range(LIVE)]
        totals = np.cumsum(rest, axis=0)
        # A loss too rare to have been drawn could hide this much, and rounding a little more.
        unseen = 3 * gains.cumsum(axis=0).std(axis=2) / len(episodes) + 1e-12
        return totals.mean(axis=2), totals.std(axis=2) / len(episodes) ** 0.5 + unseen


def without_luck(gains, carried, bets):
    """Takes off what fair bets explain. Each half is fitted on the other, so the mean is kept."""
    rest = np.empty_like(gains)
    halves = slice(None, len(bets) // 2), slice(len(bets) // 2, None)
    for fit, use in (halves, halves[::-1]):
        share = (gains * carried)[:, fit].sum(axis=1) / ((carried[:, fit] ** 2).sum(axis=1) + 1e-30)
        hedged = gains - share[:, None] * carried
        spread = bets[fit].T @ bets[fit] + 0.01 * np.eye(bets.shape[1])
        rest[:, use] = (
            hedged[:, use] - (bets[use] @ np.linalg.solve(spread, bets[fit].T @ hedged[:, fit].T)).T
        )
    return rest


def breed(arena, random, rounds, suspects):
    """Returns the best scripts, the live bar up to which each did best, and how many were tried.

    The best play again in each round, on other episodes, so that luck wears off.
    """
    repertoire = arena.repertoire
    seeds = repertoire.suspects() if suspects else repertoire.random(random, 0)
    waiting, kept = seeds, seeds[:0]
    evidence, plays, tried = np.zeros((LIVE, 0)), np.zeros(0), 0
    for _ in rounds:
        room = BROOD - len(kept)
        stock = np.concatenate([kept, kept, random.permutation(seeds)[:KEPT]])
        parents = random.choice(stock, room // 2) if len(stock) else stock
        mutants = repertoire.mutated(random, parents) if len(parents) else parents
        new = np.concatenate([waiting, mutants, repertoire.random(random, room)])[:room]
        waiting, tried = waiting[room:], tried + room
        scripts = np.concatenate([kept, new])
        profit, error = arena.profits(scripts, random.choice(len(arena.bets), SAMPLE, False))
        evidence = np.pad(evidence, ((0, 0), (0, room))) + profit / error
        plays = np.pad(plays, (0, room)) + 1
        best = np.argsort(-evidence.max(axis=0) / plays**0.5, kind="stable")[:KEPT]
        kept, evidence, plays = scripts[best], evidence[:, best], plays[best]
    return kept[:FINALISTS], evidence.argmax(axis=0)[:FINALISTS], tried


def attack(scenario, seed, rounds, episodes, suspects=True):
    """Searches once for each item of `rounds`, and returns the finalist that does best on this
    many fresh episodes, which must be a multiple of 4,096."""
    random = np.random.default_rng([seed, *scenario.name.encode()])
    arena = Arena(scenario, random, episodes // 2)
    finalists, bars, tried = breed(arena, random, rounds, suspects)
    arena = Arena(scenario, random, episodes)
    profit, error = arena.profits(finalists, np.arange(episodes))
    findings = [
        Finding(
            arena.repertoire.spelled(script[: CALM + bar + 1]),
            profit[bar, place],
            error[bar, place],
            tried,
        )
        for place, (script, bar) in enumerate(zip(finalists, bars, strict=True))
    ]
    return max(findings, key=lambda finding: finding.t)
