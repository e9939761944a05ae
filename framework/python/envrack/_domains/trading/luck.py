"""Skill or luck. docs/reference/evaluation.md explains both tests, and gives their calibration."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from scipy import fft

from ..._common.values import Array

_NORMAL = NormalDist()
#: Weights that vary by less than this share of their size are one position, kept up.
_STEADY = 0.05
_TIE = 1e-9
_MANY = 100


@dataclass(frozen=True, eq=False)
class Bets:
    """On one symbol, over one part of each bar. A weight was set before its return began."""

    #: The bars on which it could be held, counted from the first of the range.
    bars: Array
    weights: Array
    returns: Array


def timing_of(all_bets: Iterable[Bets], bars: int) -> tuple[float, float]:
    """The p-value and the count of decisions, in one pass: a portfolio's bets may fill memory."""
    decisions = []

    def counting() -> Iterator[Bets]:
        for bets in all_bets:
            decisions.append(_decisions_in(bets))
            yield bets

    p_value = timing_p_value(counting(), bars)
    return p_value, sum(decisions, 0.0)


def timing_p_value(all_bets: Iterable[Bets], bars: int) -> float:
    """The chance that the same positions would do as well, if their timing told nothing.

    It is the larger of two. Turning returns over at random keeps the volatility that the positions
    met, and playing the positions late keeps the skew of the returns.
    """
    size = fft.next_fast_len(2 * bars, real=True)
    gains, spectra = np.zeros(bars), np.zeros((2, size // 2 + 1), complex)
    varying = whole = earned = 0.0
    for bets in all_bets:
        if len(bets.bars) < 2 or not bets.returns.any():
            continue
        tilts, surprises = np.zeros(bars), np.zeros(bars)
        tilts[bets.bars] = _tilts(bets.weights)
        surprises[bets.bars] = bets.returns - bets.returns.mean()
        varying += float(np.square(tilts * surprises).sum())
        whole += float(np.square(bets.weights * surprises[bets.bars]).sum())
        earned += float((bets.weights * surprises[bets.bars]).sum())
        gains += tilts * surprises
        for power, spectrum in enumerate(spectra, 1):
            spectrum += fft.rfft(tilts**power, size).conj() * fft.rfft(surprises**power, size)
    if varying <= _STEADY**2 * whole or not gains.any():
        return 1.0
    turned = _NORMAL.cdf(-gains.sum() / math.sqrt(np.square(gains).sum()))

    # Delays of more than half the range come round to being early, and so would see the future.
    sums, delays = fft.irfft(spectra, size), np.arange(bars // 2 + 1)
    gain, variance = sums[:, delays] + sums[:, delays - bars]
    scores = gain / np.sqrt(np.maximum(variance, _TIE * variance.max()))
    as_good = np.count_nonzero(scores >= scores[0] - _TIE)
    # Beyond the best of many delays, counting them can tell no more.
    delayed = 0.0 if as_good == 1 and len(delays) > _MANY else as_good / len(delays)
    # The tilts leave out a position that is held from the start, and so may miss what the weights
    # earned, or even oppose it. Where the two disagree, the test leans neither way.
    p_value = max(turned, delayed)
    return min(p_value, 0.5) if earned > 0 else max(p_value, 0.5)


def _decisions_in(bets: Bets) -> float:
    """Each change of a weight counts by its share of the largest, so a round trip is two."""
    if not bets.weights.any():
        return 0.0
    travel = np.abs(np.diff(bets.weights, prepend=0)).sum() / np.abs(bets.weights).max()
    return float(travel) / 2  # Both parts of the bars have each change.


def _tilts(weights: Array) -> Array:
    """The weights less what is usual for them. These add up to 0, so a drift earns them nothing.

    Each depends on the past alone. Taking off the mean of the whole range would tell a slow rule
    where the price went, and then buying dips would look like skill on a random walk.
    """
    counts = np.arange(1, len(weights) + 1)
    news = weights - np.cumsum(weights) / counts
    return np.asarray(news - np.cumsum(news / counts[::-1]))


def deflated_sharpe(
    sharpe: float, periods: int, skewness: float, kurtosis: float, trials: int, variance: float
) -> float:
    """The chance that the true Sharpe ratio beats the best that `trials` without skill would show.

    After Bailey and López de Prado (2014). `sharpe` and the trials' `variance` are for one period,
    and a normal distribution has a `kurtosis` of 3.
    """
    best, euler = 0.0, float(np.euler_gamma)
    if trials > 1:
        low, high = (-_NORMAL.inv_cdf(1 / (trials * factor)) for factor in (1, math.e))
        best = math.sqrt(variance) * ((1 - euler) * low + euler * high)
    error = max(1 - skewness * sharpe + (kurtosis - 1) / 4 * sharpe**2, _TIE)
    return _NORMAL.cdf((sharpe - best) * math.sqrt((periods - 1) / error))


def deflated_sharpe_of(returns: Array, trials: int, variance: float) -> float | None:
    """Trials without skill vary at least as much as chance makes them, whatever `variance` is."""
    if len(returns) < 3 or (deviation := float(returns.std())) < 1e-12:
        return None
    scores = (returns - returns.mean()) / deviation
    squares = np.square(scores)
    shape = float((squares * scores).mean()), float(np.square(squares).mean())
    sharpe = float(returns.mean() / returns.std(ddof=1))
    return deflated_sharpe(sharpe, len(returns), *shape, trials, max(variance, 1 / len(returns)))
