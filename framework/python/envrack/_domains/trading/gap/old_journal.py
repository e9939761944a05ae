"""Lines of format 1. They hold states alone, so what happened is read from how those change."""

import math
from decimal import Decimal
from typing import Any

from .record import (
    CANCEL,
    LIMIT,
    MARKET,
    ON_CLOSE,
    QUANTITY,
    TARGET_QUANTITY,
    Ask,
    Fill,
    Journal,
    Refusal,
    Terms,
)

Json = dict[str, Any]

#: With fewer, the sizes may well share a factor by chance.
_SIZES_TO_TELL_A_LOT = 5
_DIGITS = 12


class OldLines:
    def __init__(self, journal: Journal) -> None:
        self.journal, self.symbol = journal, journal.symbols[0]
        self.last_ask: Ask | None = None
        self.previous: Json = {}
        self.asks: dict[str, Ask] = {}
        self.sizes: set[int] = set()
        self.factor = 0

    @property
    def place(self) -> int:
        return len(self.journal.states) - 1

    def read(self, line: Json) -> None:
        self.journal.old_lines += 1
        before = {order["id"]: order for order in self.previous.get("orders", ())}
        after = {order["id"]: order for order in line["orders"]}
        for name, order in after.items():
            if name not in before and order["cause"] != "exit":
                self.asked(order, int(line["acted_at"]) if self.previous else 0)
            elif name in self.asks and order["cancelling"] and not before[name]["cancelling"]:
                time, terms = self.journal.states[-1].time, Terms(type=CANCEL)
                ask = Ask(self.place, time, self.symbol, terms, cancels=self.asks[name])
                self.journal.asks.append(ask)
        if self.previous:
            words = line["what"].split()
            self.followed(line, before.get(words[1]) if words[0] == "order" else None, after)
        self.previous = line

    def asked(self, order: Json, bar: int) -> None:
        quantity, limit = float(order["quantity"]), float(order["limit"])
        change = quantity if order["buys"] else -quantity
        held = self.journal.states[-1].positions[self.symbol]
        terms = Terms(
            size=held + change if order["is_target"] else change,
            unit=TARGET_QUANTITY if order["is_target"] else QUANTITY,
            type=ON_CLOSE if order["on_close"] else LIMIT if limit else MARKET,
            lifetime=int(order["lifetime"]),
            limit=limit,
            display=float(order["display"]) / quantity,
            stop_loss=float(order["stop_loss"]),
            take_profit=float(order["take_profit"]),
        )
        if bar:  # Otherwise it went out before the first line that is left.
            self.last_ask = self.asks[order["id"]] = Ask(self.place, bar, self.symbol, terms)
            self.last_ask.sent = change
            self.journal.asks.append(self.last_ask)
        size = int(Decimal(order["quantity"]).scaleb(_DIGITS))
        self.sizes.add(size)
        self.factor = math.gcd(self.factor, size)
        if len(self.sizes) >= _SIZES_TO_TELL_A_LOT:
            self.journal.lots = {self.symbol: self.factor / 10**_DIGITS}

    def followed(self, line: Json, order: Json | None, still_open: Json) -> None:
        what, trading = line["what"], self.journal.trading
        moved, paid = (Decimal(line[n]) - Decimal(self.previous[n]) for n in ("position", "cash"))
        ask = self.asks.get(order["id"]) if order else None
        if what.startswith("the venue kept"):
            return trading.keep_back(self.symbol, -float(moved))
        if moved:
            price, cause, level = -paid / moved, "accepted balance", 0.0
            if order:  # The line ends "with FILLED filled for VALUE".
                filled, _, _, value = what.split()[-4:]
                price = Decimal(value) - Decimal(order["value"])
                price /= Decimal(filled) - Decimal(order["filled"])
                cause, level = _cause(order, float(price))
            facts = (float(moved), float(price), float(-paid - moved * price), cause, ask)
            time = self.journal.states[-1].time
            trading.fills.append(Fill(self.place, time, self.symbol, *facts, level=level))
        if order and ask and order["id"] not in still_open and not order["cancelling"]:
            words = what.split()
            is_reported = words[2] == "is"
            if not is_reported or Decimal(words[-4]) < Decimal(order["quantity"]):
                reason = "expired" if is_reported else "venue"
                trading.refusals.append(Refusal(self.place, ask, reason, " ".join(words[2:])))


def _cause(order: Json, price: float) -> tuple[str, float]:
    stop, limit = float(order["stop"]), float(order["limit"])
    if order["cause"] != "exit":
        return order["cause"], limit
    is_target = limit and abs(price - limit) < abs(price - stop)
    return ("take_profit", limit) if is_target else ("stop_loss", stop)
