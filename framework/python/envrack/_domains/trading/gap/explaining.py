"""`envrack.gap`: lines a journal up with the bars, replays it twice, and says what it found."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...._common.times import iso
from ...._composition import Composition, shaped
from ...._errors import InputError
from ...._recipe import Manifest, absolute
from . import funding, notes
from .attribution import Pair, Side, pairs_of, totals
from .journal import read_journal
from .manifest import LiveManifest
from .record import MARKET, TARGET_QUANTITY, TYPES, Ask, Fill, Journal, Terms
from .replay import Bars, Orders, Replay, replay, symbols_of
from .result import Gap, Order, Outcome
from .settings import suggested
from .sizing import Sizing

#: A price further than this from the bar's close shows that the bars are other ones.
_WIDEST_DIFFERENCE = 0.25


def gap(
    manifest: Manifest,
    journal: str | os.PathLike[str] | None = None,
    *,
    simulated: Mapping[str, Any] | None = None,
    data: Mapping[str, Any] | None = None,
    set: Mapping[str, Any] | None = None,
    plugin_paths: Sequence[str | os.PathLike[str]] | None = None,
) -> Gap:
    """Replays a venue's journal through `simulated`, and explains the difference in equity.

    `manifest` is that of the live run, or a backtest's whose bars cover the `journal`. `simulated`
    has settings for the simulator, such as `suggested` from an earlier result. No order is sent.
    """
    if not isinstance(simulated, Mapping | None) or {"type", "cash"} & dict(simulated or {}).keys():
        raise InputError('simulated: give settings but `type` and `cash`, such as {"fee": 0.001}')
    live = LiveManifest(shaped(manifest, data=data, set=set, plugin_paths=plugin_paths))
    path = live.journal_path() if journal is None else absolute(journal, "journal")
    whole = read_journal(path)
    simulator = _changed(live.simulator(whole), simulated or {})
    start = min([whole.states[0].time, *(ask.bar for ask in whole.asks)])
    edits = live.edits(simulator, start) | {"action": Orders({})}
    with notes.without_idle_notices():
        base = Composition(live.recipe.edited(edits.items(), swap=False))
    bars = Bars(base, live.venue_symbols(symbols_of(base), whole))
    rows, kept = _played_part(whole, bars, start)
    said = _check_prices(kept, bars)
    kept = _with_opening(kept, bars, rows[0])
    simulator["cash"] = kept.states[0].equity(bars.prices("close", rows[0]))
    real = kept.states[-1].equity(bars.prices("close", rows[-1]))

    def compare(entry: dict[str, Any]) -> tuple[Replay, list[Pair], dict[str, float]]:
        sizing = Sizing(kept, bars, entry, live.exchange)
        played = replay(base, entry, bars, {ask: sizing.terms(ask) for ask in kept.asks}, rows)
        pairs = pairs_of(kept, played, bars, sizing)
        return played, pairs, totals(pairs, kept.trading, played.trading, real - played.equity)

    with notes.without_idle_notices():
        played, pairs, parts = compare(simulator)
        settings = suggested(kept, bars, symbols_of(base), simulator)
        again, pairs_left, parts_left = compare(_changed(simulator, settings))
        said += notes.on_journal(whole, kept) + notes.on_rest(
            parts_left, pairs_left, lambda: funding.advice(base, simulator, kept, bars, rows)
        )
    if max(played.equities) < rows[-1]:
        said.append("The simulated account lost everything, and took no later order.")
    return Gap(
        journal=str(path),
        start=iso(int(bars.ends[rows[0]])),
        end=iso(int(bars.ends[rows[-1]])),
        real_equity=real,
        simulated_equity=played.equity,
        gap=real - played.equity,
        parts=parts,
        orders=list(map(_order, pairs)),
        simulator=simulator,
        suggested=settings,
        suggested_gap=real - again.equity,
        suggested_parts=parts_left,
        notes=said,
    )


def _changed(entry: dict[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in {**entry, **settings}.items() if value is not None}


def _played_part(journal: Journal, bars: Bars, start: int) -> tuple[range, Journal]:
    """An order is left out until the bar in which it trades has closed, and so is all after it."""
    first, newest = bars.row(start), len(bars.ends) - 1
    if first < 0 or first == newest:
        span = f"{iso(int(bars.stamps[0]))} to {iso(int(bars.ends[-1]))}"
        advice = "give bars that cover it" + ", or wait for one to close" * (first >= 0)
        raise InputError(
            f"the journal starts at {iso(start)}, and the bars are of {span}; {advice}"
        )
    after_orders = max((bars.row(ask.bar) + 1 for ask in journal.asks), default=0)
    last = min(max(after_orders, bars.row(journal.states[-1].time), first + 1), newest)
    end = int(bars.ends[last])
    too_late = int(bars.ends[last + 1]) if last < newest else 2 * end - int(bars.stamps[last])
    cuts = [ask.line for ask in journal.asks if ask.bar >= end]
    cuts += [line for line, state in enumerate(journal.states) if state.time >= too_late]
    return range(first, last + 1), journal.before(max(min(cuts, default=len(journal.states)), 1))


def _check_prices(journal: Journal, bars: Bars) -> list[str]:
    advice = "give the bars, `execute_on` and `timezone` of the live run"
    seen = {fill.ask: fill.price for fill in journal.trading.fills if fill.cause == "market"}
    revised = 0
    for ask in (one for one in journal.asks if not one.terms.is_cancel):
        row = bars.row(ask.bar)
        if bars.ends[row] != ask.bar:
            raise InputError(f"an order was asked at {iso(ask.bar)}, when no bar ends; {advice}")
        close = bars.prices("close", row)[ask.symbol]
        price = seen.get(ask, close) if ask.close is None else ask.close
        if abs(close - price) > _WIDEST_DIFFERENCE * price:
            raise InputError(
                f"at {iso(ask.bar)} the journal has {ask.symbol} at {price:g}, and the bars at "
                f"{close:g}; {advice}"
            )
        revised += ask.close is not None and abs(close - price) > 1e-9 * price
    words = f"The bars close at other prices than the live run saw, at {revised:,} of its orders."
    return [words] if revised else []


def _with_opening(journal: Journal, bars: Bars, row: int) -> Journal:
    """The simulator starts flat, so its first orders take on the positions that were there."""
    time, closes = int(bars.ends[row]), bars.prices("close", row)
    asks, fills = list(journal.asks), []
    for symbol, held in journal.states[0].positions.items():
        if not held:
            continue
        targets = (one for one in asks if one.symbol == symbol and one.terms.is_target)
        ask = next((one for one in targets if one.bar == time), None)
        if ask is None:
            terms = Terms(held, TARGET_QUANTITY, MARKET)
            asks.insert(0, ask := Ask(0, time, symbol, terms, is_opening=True))
        fills.append(Fill(0, time, symbol, held, closes[symbol], 0, "opening", ask))
    trading = replace(journal.trading, fills=fills + journal.trading.fills)
    return replace(journal, asks=asks, trading=trading)


def _order(pair: Pair) -> Order:
    ask, fills = pair.ask, pair.real.fills + pair.simulated.fills
    kind = "exit" if not ask else "opening" if ask.is_opening else TYPES[ask.terms.type]
    time = iso(ask.bar if ask else min(fill.time for fill in fills) // 10**9 * 10**9)
    outcomes = _outcome(pair.real), _outcome(pair.simulated)
    return Order(time, pair.symbol, kind, *outcomes, sum(pair.parts.values()), pair.parts)


def _outcome(side: Side) -> Outcome:
    reasons = (": ".join(filter(None, [one.reason, one.detail])) for one in side.refusals)
    price = side.mean(lambda fill: fill.price)
    return Outcome(side.quantity, price, side.fee, side.causes, "; ".join(dict.fromkeys(reasons)))
