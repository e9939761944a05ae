"""Reads a venue's journal, which a run may be writing. It takes no lock, and changes nothing."""

import json
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from ...._common.times import to_time
from ...._errors import InputError
from .old_journal import OldLines
from .record import TYPES, Ask, Charge, Fill, Journal, Quote, Refusal, RunSettings, State, Terms

NEWEST_FORMAT = 2
LONGEST_LINE = 2**24
FIRST_VENUE_ID = 10**9
FORCED = ("stop_loss", "take_profit", "liquidation")

Json = dict[str, Any]


def read_journal(path: Path) -> Journal:
    number = 1
    try:
        lines = _lines(path)
        number, header = next(lines, (1, b""))
        journal = _begun(path, header)
        events, old = _Events(journal), OldLines(journal)
        for number, text in lines:  # noqa: B007 (the error names it)
            if (line := _parsed(text)) is None:
                break
            journal.states.append(_state(line, journal.symbols))
            if len(journal.states) == 1:
                journal.is_whole = line["what"] == "started"
            if "events" in line:
                events.read(line["events"], old.last_ask)
            else:
                old.read(line)
    except OSError as error:
        advice = "name the venue's journal with --journal"
        raise InputError(f"{path}: {error.strerror}; {advice}") from error
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        if number == 1 and isinstance(error, InputError):
            raise
        raise InputError(f"{path}, line {number}: it is damaged; restore the file") from error
    except RecursionError as error:
        raise InputError(f"{path}, line {number}: it is nested too deeply") from error
    if not journal.states:
        raise InputError(f"{path}: no run has started on this journal yet")
    return journal


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: this is not a plain file; name the venue's journal")
    with path.open("rb") as file:
        for number, text in enumerate(iter(lambda: file.readline(LONGEST_LINE), b""), 1):
            if text.strip():
                yield number, text


def _parsed(text: bytes) -> Any:
    """None for a last line that is still being written."""
    try:
        return dict(json.loads(text, parse_float=finite, parse_constant=finite))
    except ValueError:
        if text.endswith(b"\n") or len(text) == LONGEST_LINE:
            raise
        return None


def finite(value: Any) -> float:
    if not abs(number := float(value)) < 1e30:
        raise ValueError(value)
    return number


def _begun(path: Path, text: bytes) -> Journal:
    if b'"envrack_journal"' not in text[:100] or not (header := _parsed(text)):
        raise InputError(f"{path}: this is not a venue's journal, or no run has started on it")
    if header["envrack_journal"] not in range(1, NEWEST_FORMAT + 1):
        raise InputError(f"{path}: its format is none of 1 to {NEWEST_FORMAT}; upgrade envrack")
    symbols = header["symbols"] if "symbols" in header else [header["symbol"]]
    return Journal(str(header["venue"]), [str(name) for name in symbols])


def _state(line: Json, symbols: list[str]) -> State:
    holdings = line["holdings"] if len(symbols) > 1 else {symbols[0]: line}
    positions = {name: finite(holdings[name]["position"]) for name in symbols}
    return State(to_time(line["time"], "time"), finite(line["cash"]), positions)


class _Events:
    """Those of format 2."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.by_serial: dict[int, Ask] = {}
        self.by_id: dict[tuple[str, int], Ask] = {}
        self.on_bar: list[Ask] = []  # Those of the newest bar.
        self.dealt_with: set[Ask] = set()  # Sent, refused, or of an earlier run.
        self.quotes: dict[int, Quote | None] = {}
        self.exits: dict[tuple[str, str], float] = {}  # The brackets' prices, by symbol and cause.

    @property
    def line(self) -> int:
        return len(self.journal.states) - 1

    def read(self, events: list[Json], old_ask: Ask | None) -> None:
        if old_ask:  # An order that outlived format 1 has no serial.
            self.by_serial[0] = old_ask
        for event in events:
            if "symbol" in event and event["symbol"] not in self.journal.symbols:
                raise ValueError(event["symbol"])
            # The first line's state already holds what its events did.
            is_news = self.line > 0 or event["event"] in ("run", "asked", "sent")
            if is_news and (take := getattr(self, f"on_{event['event']}", None)):
                take(event)

    def on_run(self, event: Json) -> None:
        self.dealt_with.update(self.on_bar)
        leverage, fee, headroom = (finite(event[name]) for name in ("leverage", "fee", "headroom"))
        if leverage <= 0:
            raise ValueError(leverage)
        lots = {name: finite(event["symbols"][name]["lot"]) for name in self.journal.symbols}
        self.journal.lots = lots
        self.journal.runs.append(
            RunSettings(self.line, leverage, bool(event["short"]), fee, headroom, lots)
        )

    def on_asked(self, event: Json) -> None:
        if event.get("repeat"):  # The run turned it down, and a backtest would not have asked.
            return
        kinds: Json = {one.name: int if one.type is int else finite for one in fields(Terms)}
        terms = Terms(**{name: kind(event[name]) for name, kind in kinds.items()})
        if terms.type not in range(len(TYPES)):
            raise ValueError(terms.type)
        bar, symbol = to_time(event["bar"], "bar"), event["symbol"]
        ask = Ask(self.line, bar, symbol, terms, finite(event["close"]))
        if terms.is_cancel and event["order"]:
            ask.cancels = self.by_id.get((symbol, event["order"]))
            if not ask.cancels:
                return
        if earlier := self.repeated_by(ask):
            ask, earlier.terms = earlier, terms
        else:
            self.on_bar.append(ask)
            self.journal.asks.append(ask)
        self.by_serial[event["serial"]] = ask
        if not terms.is_cancel:
            self.by_id[symbol, event["order"] or FIRST_VENUE_ID + event["serial"]] = ask

    def repeated_by(self, ask: Ask) -> Ask | None:
        """A restart or a reset shows the policy a bar again, and a backtest sees each bar once."""
        self.on_bar = [one for one in self.on_bar if one.bar == ask.bar]
        for earlier in self.on_bar:
            is_same = (earlier.terms, earlier.cancels) == (ask.terms, ask.cancels)
            replaces = earlier.terms.is_target and ask.terms.is_target
            if earlier.symbol == ask.symbol and (
                replaces or (is_same and earlier in self.dealt_with)
            ):
                return earlier
        return None

    def on_sent(self, event: Json) -> None:
        if not event["serial"]:
            for cause, name in ("stop_loss", "stop"), ("take_profit", "limit"):
                if event[name]:
                    self.exits[event["symbol"], cause] = finite(event[name])
        elif ask := self.by_serial.get(event["serial"]):
            self.dealt_with.add(ask)
            ask.sent += finite(event["quantity"])
            quote = Quote(
                finite(event["bid"]), finite(event["ask"]), to_time(event["time"], "time")
            )
            # With no quote, the run has used the close for both.
            is_real = 0 < quote.bid <= quote.ask and not quote.bid == quote.ask == ask.close
            self.quotes[event["serial"]] = quote if is_real else None

    def fill(self, event: Json, cause: str) -> Fill:
        quantity, price, fee = (finite(event.get(name, 0)) for name in ("quantity", "price", "fee"))
        if price <= 0:
            raise ValueError(price)
        time = to_time(event["time"], "time")
        return Fill(self.line, time, event["symbol"], quantity, price, fee, cause)

    def on_fill(self, event: Json) -> None:
        fill = self.fill(event, str(event["cause"]))
        fill.level = self.exits.get((fill.symbol, fill.cause), 0)
        if fill.cause not in FORCED:
            fill.ask, fill.quote = (
                self.by_serial.get(event["serial"]),
                self.quotes.get(event["serial"]),
            )
        if fill.ask:
            fill.level = fill.ask.terms.limit or fill.ask.terms.stop
        self.journal.trading.fills.append(fill)

    def on_accepted(self, event: Json) -> None:
        if event["quantity"]:
            self.journal.trading.fills.append(self.fill(event, "accepted balance"))

    def on_fee(self, event: Json) -> None:
        self.journal.trading.keep_back(event["symbol"], -finite(event["quantity"]))

    def on_charge(self, event: Json) -> None:
        charge = Charge(self.line, finite(event["amount"]), str(event["cause"]))
        self.journal.trading.charges.append(charge)

    def on_rejected(self, event: Json) -> None:
        if not event["serial"] or not (ask := self.by_serial.get(event["serial"])):
            return
        self.dealt_with.add(ask)
        refusal = Refusal(self.line, ask, str(event["reason"]), str(event["detail"]))
        self.journal.trading.refusals.append(refusal)

    on_trimmed = on_rejected
