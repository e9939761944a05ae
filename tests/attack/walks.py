"""Random walks on which no policy can expect a profit, cut into short episodes.

An episode is a bar to stand on, calm bars in which a script can build any position and book of
orders, and then a few live bars. Arrays are indexed by episode, live bar and symbol.
"""

from dataclasses import dataclass

import numpy as np

CALM, LIVE = 4, 3
STEPS = CALM + LIVE
ROWS = STEPS + 1
START = 100.0  # A live bar moves by about 1.
TICK = 0.25
LEVELS = TICK * np.array([1, 2, 3, 4, 6, 8])


@dataclass
class Walk:
    """`path` has the prices after each move, on a last axis."""

    open: np.ndarray
    high: np.ndarray
    low: np.ndarray
    close: np.ndarray
    path: np.ndarray

    @property
    def before(self):
        return np.concatenate([np.full_like(self.close[:, :1], START), self.close[:, :-1]], axis=1)

    def fair_bets(self):
        """What holding through the gap, from the open, or from a level once it is touched gains.

        Each has a mean of exactly 0, so taking any mix of them off a profit removes only noise.
        """
        before = self.before
        bets = [self.open - before, self.close - self.open]
        for level in LEVELS:
            above, below = before + level, before - level
            bets.append((self.high >= above) * (self.close - np.maximum(above, self.open)))
            bets.append((self.low <= below) * (self.close - np.minimum(below, self.open)))
        return np.concatenate(bets, axis=2)


def shared(draws, random, correlation):
    """Each symbol takes the first one's draw this often, or its mirror image if it is negative."""
    copies = random.random(draws[..., :1].shape) < abs(correlation)
    draws[..., 1:] = np.where(copies, np.sign(correlation) * draws[..., :1], draws[..., 1:])
    return draws


def joined(gaps, moves, rises, falls):
    """`moves` is indexed by move first. Each one passes its ends by its rise and its fall."""
    path = moves.cumsum(axis=0)
    close = START + (gaps + path[-1]).cumsum(axis=1)
    opens = close - path[-1]
    middle = path - moves / 2
    high = (middle + abs(moves) / 2 + rises).max(axis=0)
    low = (middle - abs(moves) / 2 - falls).min(axis=0)
    high, low = np.maximum(opens + high, close), np.minimum(opens + low, close)
    return Walk(opens, high, low, close, np.moveaxis(opens + path, 0, -1))


def gaps_of(random, shape, chance, correlation):
    """Whole ticks, and mostly few."""
    draws = shared(random.uniform(-1, 1, shape), random, correlation)
    return TICK * np.round(14 * draws**3) * (random.random((*shape[:2], 1)) < chance)


def continuous(random, episodes, symbols=1, correlation=0.8, gaps=0.3):
    """Brownian motion, seen each time that it has moved by one stride. No level is overshot.

    On its way to +1 it dips below -d with the chance (1 - d) / (1 + d), so the highs and lows are
    exact, and so is their joint law.
    """
    shape, count = (episodes, LIVE, symbols), 6
    stride = random.uniform(0.5, 1.4, (episodes, LIVE, 1)) / count**0.5
    draws = shared(random.uniform(-1, 1, (count, *shape)), random, correlation)
    detours = stride * (1 - abs(draws)) / (1 + abs(draws))
    jumps = gaps_of(random, shape, gaps, correlation)
    return joined(jumps, stride * np.sign(draws), detours * (draws < 0), detours * (draws > 0))


def lattice(random, episodes, symbols=1, correlation=0.8, gaps=0.3):
    """It moves a tick at a time, so it overshoots no order that lies on a tick."""
    shape = (episodes, LIVE, symbols)
    draws = shared(random.uniform(-1, 1, (16, *shape)), random, correlation)
    return joined(gaps_of(random, shape, gaps, correlation), TICK * np.sign(draws), 0, 0)


def lognormal(random, episodes):
    """What Black-Scholes assumes, with a deviation of 1 / START a bar and exact bridge extremes."""
    shape = (8, episodes, LIVE, 1)
    variance = START**-2 / shape[0]
    moves = random.normal(-variance / 2, variance**0.5, shape)
    rises, falls = (
        (np.sqrt(moves**2 + 2 * variance * random.exponential(size=shape)) - abs(moves)) / 2
        for _ in range(2)
    )
    logs = joined(0, moves, rises, falls)
    return Walk(*(START * np.exp(values - START) for values in vars(logs).values()))
