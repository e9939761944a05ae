"""The charts of an account, for the pages of an evaluation and of a trace alike."""

from collections.abc import Sequence

import numpy as np

from ..._common.values import Array
from ..._report.charts import GAIN, INK, LOSS, Line, bar_chart, colour, heat_map, line_chart
from ..._report.markup import Html, folded, joined, number, remark, share, table

PERCENT = {"tickformat": ",.4~%", "hoverformat": ",.2%"}

_MOST_LINES, _MOST_ROWS = 3, 20
#: Growth beyond this would flatten the early years on a linear axis.
_LOG_BEYOND = 20


def equity_chart(lines: Sequence[Line]) -> Html:
    grows = any(np.nanmax(line.y) > _LOG_BEYOND * line.y[0] for line in lines)
    log = grows and all(np.nanmin(line.y) > 0 for line in lines)
    axis = {"type": "log" if log else "linear", "hoverformat": ",.2f", "separatethousands": True}
    return line_chart("Equity" + ", on a log scale" * log, lines, height=320, **axis)


def drawdown_chart(lines: Sequence[Line]) -> Html:
    return line_chart("Drawdown", lines, height=170, rangemode="tozero", **PERCENT)


def cost_chart(title: str, gross: float, costs: dict[str, float], capital: float) -> Html:
    """From the profit before costs, by way of each cost, to what was left."""
    level = gross / capital
    bars = [("Before costs", 0.0, level, colour(0))]
    for name, paid in costs.items():
        bars.append((name, level, level - paid / capital, LOSS if paid > 0 else GAIN))
        level -= paid / capital
    return bar_chart(title, [*bars, ("After costs", 0.0, level, INK)])


def cost_sentence(who: str, costs: dict[str, float], capital: float) -> str:
    """The largest comes first."""
    clauses = []
    for verb, sign in (("paid", 1), ("earned", -1)):
        amounts = sorted(((sign * money, name) for name, money in costs.items()), reverse=True)
        parts = [
            f"{share(money / capital)} ({number(money)}) in {name.lower()}"
            for money, name in amounts
            if money > 0
        ]
        clauses += [f"{verb} {', '.join(parts)}"] * bool(parts)
    what = ", and ".join(clauses) or "paid no costs"
    return f"Of its starting capital of {number(capital)}, {who} {what}."


def weight_charts(x: Array, symbols: Sequence[str], weights: Array) -> Html:
    """`weights` has a column a symbol. A few get a chart each, and more share a map."""
    if len(symbols) <= _MOST_LINES:
        lines = [Line(s, x, weights[:, i], colour(i), 1.2, True) for i, s in enumerate(symbols)]
        return joined(
            line_chart(f"Weight of {line.name}", [line], height=140, rangemode="tozero", **PERCENT)
            for line in lines
        )
    played = weights[1:] if len(weights) > 1 else weights  # At the reset it holds nothing.
    lowest, highest, means = played.min(axis=0), played.max(axis=0), played.mean(axis=0)
    order, many = np.arange(len(symbols)), len(symbols) > _MOST_ROWS
    if many:
        order = np.argsort(-np.maximum(highest, -lowest), kind="stable")
    shown = order[:_MOST_ROWS]
    sides = [
        Line("Long", x, weights.sum(axis=1, where=weights > 0), colour(0), 1.2, True),
        Line("Short", x, weights.sum(axis=1, where=weights < 0), colour(1), 1.2, True),
    ][: 1 + bool(lowest.min() < 0)]
    figures = means, lowest, highest, weights[-1]
    rows = [[symbols[i], *(share(figure[i]) for figure in figures)] for i in order.tolist()]
    listed = table(["Symbol", "Mean weight", "Lowest", "Highest", "At the end"], rows)
    return joined(
        [
            heat_map("Weights", x, [symbols[i] for i in shown], weights[:, shown]),
            remark(
                f"These {_MOST_ROWS} of the {len(symbols):,} reached the largest weights." * many,
                "Each column shows the largest weight of its stretch of time.",
            ),
            line_chart("All weights added up", sides, height=170, rangemode="tozero", **PERCENT),
            folded(f"All {len(symbols):,} symbols", listed) if many else listed,
        ]
    )
