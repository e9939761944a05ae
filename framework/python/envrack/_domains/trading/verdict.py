"""A policy's result in plain words."""

from ..._evaluate.result import Grade, Verdict
from ..._evaluate.significance import SIGNIFICANCE_LEVEL, chance_among
from .result import Traded, beyond_estimate

_COSTS = {"fees": "fees", "spread": "the spread", "funding": "funding", "interest": "interest"}
_FEWEST_DECISIONS = 10


def verdict_on(one: Traded, benchmark: Traded, trials: int, unrealistic: bool) -> Verdict:
    """`unrealistic`: the manifest lets it trade as nobody can, for nothing or at a past price."""
    if not one.fills and not one.exposure:
        headline = "It never traded, so there is nothing to judge."
        return Verdict("unproven", headline + _interest(one) + _runs(one))
    grade, headline = _decide(one, trials, unrealistic)
    reasons = [_result(one, benchmark), _luck(one, trials), *_costs(one), *_fragility(one)]
    return Verdict(grade, headline + _interest(one) + _runs(one), tuple(reasons))


def _decide(one: Traded, trials: int, unrealistic: bool) -> tuple[Grade, str]:
    gain, timed = one.performance.total_return, _is_timed(one)
    made = f"It made {gain:,.1%}"
    if one.ruined_at is not None:
        return "bad", "It ruined the account."
    if gain <= 0:
        why = ": its timing is better than luck, but does not pay for its costs"
        eaten = timed and not _seldom_decides(one) and one.costs.gross > 0 and not one.in_sample
        return "bad", f"It lost {-gain:,.1%}{why if eaten else ''}."
    if one.in_sample:
        return "unproven", f"{made} on dates that it learned on, which proves nothing."
    if one.p_value == 1:
        return "unproven", f"{made}, with no sign of skill in its timing."
    if _seldom_decides(one):
        return "unproven", f"{made}, with too few decisions to tell skill from luck."
    if not timed:
        among = f" among {trials:,} trials" if trials > 1 else ""
        return "unproven", f"{made}, which cannot be told from luck{among}."
    if not _passes_deflation(one) or _may_earn_nothing(one):
        return "unproven", f"{made}. Its timing shows skill, but the profit may still be luck."
    if _runs_disagree(one):
        return "unproven", f"{made}, but its other runs do not bear that out."
    caveat = ", on terms that no market offers" if unrealistic else ""
    return "good", f"{made}, and its timing shows skill that luck does not explain{caveat}."


def _is_timed(one: Traded) -> bool:
    return one.adjusted_p_value is not None and one.adjusted_p_value < SIGNIFICANCE_LEVEL


def _passes_deflation(one: Traded) -> bool:
    return (one.deflated_sharpe or 0) >= 1 - SIGNIFICANCE_LEVEL


def _may_earn_nothing(one: Traded) -> bool:
    """The interval allows for returns that depend on each other, as the deflated ratio does not."""
    interval = one.performance.sharpe_interval
    return interval is not None and interval[0] <= 0


def _profitable_runs(one: Traded) -> int:
    return sum(run.figures["return"] > 0 for run in one.spread.runs) if one.spread else 0


def _runs_disagree(one: Traded) -> bool:
    if not one.spread:
        return False
    return (
        _profitable_runs(one) <= len(one.spread.runs) / 2 or one.spread.figures["return"].mean <= 0
    )


def _seldom_decides(one: Traded) -> bool:
    return one.decisions < _FEWEST_DECISIONS


def _runs(one: Traded) -> str:
    if not one.spread:
        return ""
    gains = one.spread.figures["return"]
    return (
        f" {_profitable_runs(one)} of its {len(one.spread.runs)} runs made a profit: their mean is "
        f"{gains.mean:,.1%} ({gains.lowest:,.1%} to {gains.highest:,.1%})."
    )


def _interest(one: Traded) -> str:
    mostly = 0 < one.costs.gross - one.costs.total < 2 * one.cash_interest
    return " Its profit is mostly interest on idle cash, which lifts its Sharpe ratio too." * mostly


def _result(one: Traded, benchmark: Traded) -> str:
    own, market = one.performance, benchmark.performance
    within = " ({:.2f} to {:.2f})".format(*own.sharpe_interval) if own.sharpe_interval else ""
    return (
        f"Its Sharpe ratio is {own.sharpe:.2f}{within}, and its deepest fall {own.max_drawdown:.1%}"
        f". Holding the market returned {market.total_return:,.1%}, with a Sharpe ratio of "
        f"{market.sharpe:.2f}."
    )


def _luck(one: Traded, trials: int) -> str:
    assert one.p_value is not None and one.adjusted_p_value is not None
    odds = chance_among(one.p_value, one.adjusted_p_value, trials)
    than = "better than" if _is_timed(one) else "not clearly better than"
    words = f"Its timing is {than} chance ({odds})."
    if _seldom_decides(one):
        words = f"It changed its position too seldom for its timing to be judged ({odds})."
    if one.deflated_sharpe is None:
        return words
    words += f" Its deflated Sharpe ratio is {one.deflated_sharpe:.3f}, where 0.95 passes."
    if _passes_deflation(one) and _may_earn_nothing(one):
        words += " But its Sharpe ratio's 95% interval includes 0, so it may truly earn nothing."
    return words


def _costs(one: Traded) -> list[str]:
    capital = float(one.curve.equity[0])
    paid = {words: getattr(one.costs, name) or 0 for name, words in _COSTS.items()}
    shares = [
        f"{words} {amount / capital:,.1%}"
        for words, amount in sorted(paid.items(), key=lambda item: -item[1])
        if amount >= 0.0005 * capital > 0
    ]
    return [f"As shares of the first capital, it paid: {', '.join(shares)}."] if shares else []


def _fragility(one: Traded) -> list[str]:
    found = []
    if one.break_even_fee and one.fee is not None:
        fee = beyond_estimate(one.break_even_fee) or f"{one.break_even_fee:.4%}"
        found.append(f"It breaks even at a fee of {fee}, and paid {one.fee:.4%}.")
    if one.late and one.performance.total_return > 0:
        found.append(f"With its orders a bar late it returns {one.late.total_return:,.1%}.")
    if len(years := one.performance.years) > 1:
        gained = sum(year.total_return > 0 for year in years)
        found.append(f"It gained in {gained} of {len(years)} calendar years.")
    return found
