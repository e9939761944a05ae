"""The settings of `simulated` that a journal's fills point to."""

import math
import statistics
from collections.abc import Callable, Sequence
from typing import Any

from .record import NO_LOT, Fill, Journal
from .replay import Bars

_NO_TRADES = ("opening", "accepted balance", "liquidation")
_FEWEST_TO_TELL_A_DRIFT = 10


def suggested(
    journal: Journal, bars: Bars, names: list[str], simulator: dict[str, Any]
) -> dict[str, Any]:
    """`names` are the env's for the symbols. A setting that no fill speaks of is left out."""
    fills = [fill for fill in journal.trading.fills if fill.value > 0]
    found: dict[str, Any] = {}
    paid = [fill for fill in fills if fill.cause not in _NO_TRADES]
    for name, rested in ("taker_fee", False), ("maker_fee", True):
        if chosen := [fill for fill in paid if _rested(fill) == rested]:
            found[name] = _mean(chosen, lambda fill: fill.fee / fill.value)
    quoted = [
        (fill, quote)
        for fill in fills
        if (quote := fill.quote if fill.cause != "market" else fill.fresh_quote())
    ]
    if quoted:
        found["spread"] = statistics.fmean(
            [(quote.ask - quote.bid) / quote.middle for _, quote in quoted],
            [fill.value for fill, _ in quoted],
        )
    stated = simulator.get("spread", 0)
    half = found.get("spread", statistics.fmean(stated) if isinstance(stated, list) else stated) / 2
    if (
        slippage := _slippage([one for one in fills if one.cause == "market"], bars, half)
    ) is not None:
        found["slippage"] = slippage
    if stops := [fill for fill in fills if fill.cause == "stop_loss" and fill.level]:
        # The median, since the simulator already fills a stop beyond a gap.
        found["stop_loss_slippage"] = statistics.median(_worse(f, f.level) for f in stops) - half
    settings: dict[str, Any] = {n: _rounded(share, n == "maker_fee") for n, share in found.items()}
    # These would charge the same costs again.
    if "taker_fee" in settings and simulator.get("fee_per_unit"):
        settings["fee_per_unit"] = 0
    if "slippage" in settings and "impact" in simulator:
        settings["impact"] = None
    if simulator.get("fill") == "close":
        settings["fill"] = "next_open"
    if max(journal.lots.values(), default=0) > NO_LOT:
        lots = {own: journal.lots[name] for own, name in zip(names, bars.symbols, strict=True)}
        settings["lot"] = lots if len(lots) > 1 else lots[names[0]]
    elif journal.lots and "lot" in simulator:
        settings["lot"] = None
    if journal.runs and simulator.get("leverage", 1) != journal.margin()["leverage"]:
        settings |= journal.margin()
    return settings


def _mean(fills: Sequence[Fill], share: Callable[[Fill], float]) -> float:
    return statistics.fmean(list(map(share, fills)), [fill.value for fill in fills])


def _worse(fill: Fill, than: float) -> float:
    return fill.side * (fill.price / than - 1)


def _rested(fill: Fill) -> bool:
    if fill.cause != "limit":
        return fill.cause == "take_profit"
    if fill.quote:
        return (fill.quote.touch(fill.quantity) - fill.level) * fill.side > 0
    return math.isclose(fill.price, fill.level, rel_tol=1e-9)


def _slippage(fills: list[Fill], bars: Bars, half_spread: float) -> float | None:
    """Beyond the quote, and the market's move before that if it is against the orders as a rule."""

    def opened(fill: Fill) -> float:
        assert fill.ask
        return bars.prices("open", bars.row(fill.ask.bar) + 1)[fill.symbol]

    fills = [fill for fill in fills if fill.ask]
    quoted = [(fill, quote) for fill in fills if (quote := fill.fresh_quote())]
    if not quoted:
        return _mean(fills, lambda one: _worse(one, opened(one))) - half_spread if fills else None
    values = [fill.value for fill, _ in quoted]
    beyond = statistics.fmean([_worse(f, quote.touch(f.quantity)) for f, quote in quoted], values)
    moves = [fill.side * (quote.middle / opened(fill) - 1) for fill, quote in quoted]
    if len(moves) < _FEWEST_TO_TELL_A_DRIFT:
        return beyond
    drift, error = statistics.fmean(moves), statistics.stdev(moves) / math.sqrt(len(moves))
    return beyond + drift if drift > 3 * error else beyond


def _rounded(share: float, signed: bool) -> float:
    return float(f"{round(share if signed else max(share, 0), 7):.3g}") + 0
