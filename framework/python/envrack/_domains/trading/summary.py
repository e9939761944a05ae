"""A market's evaluation as JSON and as text."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np

from ..._common.times import iso
from ..._evaluate.summary import Json, as_json, as_text, shown, shown_chance, shown_interval
from .result import MarketEvaluation, Traded, beyond_estimate

_MOST_POINTS = 1000
_SHARE, _MONEY = ",.1%", ",.2f"


def market_json(evaluation: MarketEvaluation) -> Json:
    facts = {
        "from": iso(evaluation.start),
        "to": iso(evaluation.end),
        "bars": evaluation.bars,
        "periods_per_year": evaluation.periods_per_year,
        "symbols": evaluation.symbols,
        "benchmark": evaluation.benchmark,
    }
    policies = {name: _json(one, evaluation.symbols) for name, one in evaluation.policies.items()}
    return as_json(evaluation, facts, policies)


def _json(one: Traded, symbols: tuple[str, ...]) -> Json:
    performance, curve = one.performance, one.curve
    points = np.linspace(0, len(curve.times) - 1, min(len(curve.times), _MOST_POINTS)).astype(int)
    weights = np.average(one.weights[1:], axis=0, weights=np.diff(curve.bars))
    return {
        "return": performance.total_return,
        "sharpe": performance.sharpe,
        "sharpe_interval": performance.sharpe_interval,
        "deflated_sharpe": one.deflated_sharpe,
        "sortino": performance.sortino,
        "calmar": performance.calmar,
        "max_drawdown": performance.max_drawdown,
        "exposure": one.exposure,
        "net_exposure": one.net_exposure,
        "weights": dict(zip(symbols, weights.tolist(), strict=True)),
        "turnover": one.turnover,
        "fills": one.fills,
        "rejected_orders": one.rejected_orders,
        "trimmed_orders": one.trimmed_orders,
        "costs": asdict(one.costs),
        "fee": one.fee,
        "break_even_fee": one.break_even_fee,
        "late": one.late and {"return": one.late.total_return, "sharpe": one.late.sharpe},
        "years": {
            str(year.year): {
                "bars": year.bars,
                "return": year.total_return,
                "sharpe": year.sharpe,
                "max_drawdown": year.max_drawdown,
            }
            for year in performance.years
        },
        "in_sample": one.in_sample,
        "ruined_at": None if one.ruined_at is None else iso(one.ruined_at),
        "curve": {
            "time": [iso(time) for time in curve.times[points]],
            "equity": curve.equity[points].tolist(),
        },
    }


def market_text(evaluation: MarketEvaluation) -> str:
    policies = list(evaluation.policies.values())

    def row(title: str, form: str, figure: Callable[[Traded], float | None]) -> list[str]:
        return [title, *(shown(figure(one), form) for one in policies)]

    rows = [
        row("return", _SHARE, lambda one: one.performance.total_return),
        row("Sharpe", ".2f", lambda one: one.performance.sharpe),
        [
            "  95% interval",
            *(shown_interval(p.performance.sharpe_interval, ".2f") for p in policies),
        ],
        row("max drawdown", _SHARE, lambda one: one.performance.max_drawdown),
        row("exposure", _SHARE, lambda one: one.exposure),
        row("turnover", ",.1f", lambda one: one.turnover),
        row("fills", ",", lambda one: one.fills),
        row("rejected orders", ",", lambda one: one.rejected_orders),
        row("trimmed orders", ",", lambda one: one.trimmed_orders),
        ["p-value of timing", *(shown_chance(one.p_value) for one in policies)],
        row("deflated Sharpe", ".3f", lambda one: one.deflated_sharpe),
        [
            "break-even fee",
            *(
                beyond_estimate(p.break_even_fee) or shown(p.break_even_fee, ".4%")
                for p in policies
            ),
        ],
        row("return a bar late", _SHARE, lambda one: one.late.total_return if one.late else None),
        row("gain before costs", _MONEY, lambda one: one.costs.gross),
    ]
    costs = [asdict(one.costs) for one in policies]
    for name in ("fees", "spread", "funding", "interest", "dividends", "other"):
        if name not in ("dividends", "other") or any(paid[name] for paid in costs):
            rows.append([f"  less {name}", *(shown(paid[name], _MONEY) for paid in costs)])
    rows.append(row("profit", _MONEY, lambda one: one.costs.gross - one.costs.total))
    years = [{year.year: year.total_return for year in one.performance.years} for one in policies]
    for year in sorted(set().union(*years)):
        rows.append([f"return in {year}", *(shown(own.get(year), _SHARE) for own in years)])
    scope = (
        f"{iso(evaluation.start)} to {iso(evaluation.end)}: {evaluation.bars:,} bars, at "
        f"{evaluation.periods_per_year:,.10g} periods a year ({evaluation.periods_reason})."
    )
    return as_text(evaluation, scope, rows, _SHARE)
