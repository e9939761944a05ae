"""Plays trading manifests, and audits a venue from the fills and charges that it exports."""

import json
import random
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import pytest
from support.cli import trading

ACCOUNT = [
    *("time", "bar", "price", "equity", "cash", "position", "entry_price", "liquidation_price"),
    *("holding_time", "fees", "charges", "filled_orders", "rejected_orders", "trimmed_orders"),
    *("open_orders", "order_reason", "closed_trades", "winning_trades", "liquidations"),
]


@dataclass
class Played:
    rows: list
    events: list

    def column(self, name):
        """A signal after each step, without the resets."""
        return [row[name] for row in self.rows if row["step"] > 0]

    def of(self, kind, *fields):
        """The events of one kind, or these fields of each."""
        found = [event for event in self.events if event["event"] == kind]
        return [tuple(event[field] for field in fields) for event in found] if fields else found

    def fills(self):
        """Step, quantity, price and cause, to compare with plain numbers."""
        return [
            (step, pytest.approx(quantity), pytest.approx(price), cause)
            for step, quantity, price, cause in self.of(
                "fill", "step", "quantity", "price", "cause"
            )
        ]

    def reports(self):
        return self.of("order", "step", "outcome", "reason")


def record(cli, manifest, actions=None, *options, signals=()):
    """Plays with events on. The trace has the account and `signals`."""
    rows = cli.play(
        manifest, actions, "--events", "events.jsonl", *options, signals=[*ACCOUNT, *signals]
    )
    lines = (cli.folder / "events.jsonl").read_text().splitlines()
    return Played(rows, [json.loads(line) for line in lines])


def simulated(action=None, env=None, data=None, **exchange):
    """A manifest on bars.csv with these settings of the simulated exchange."""
    manifest = trading(exchange={"type": "simulated", **exchange}, features=None)
    manifest["action"] = action or manifest["action"]
    manifest["env"] |= env or {}
    manifest["data"] |= data or {}
    return manifest


def order_action(*types, **parameters):
    """The action `order`, in units of the asset."""
    limits = {"sizing": "quantity", "max_size": 1e6, "max_offset": 0.5}
    return {"type": "order", "types": list(types), **limits, **parameters}


def order(side="hold", size=0, type=0, offset=0, **more):
    return {**more, "side": side, "type": type, "size": size, "offset": offset}


def random_bars(seed, rows, volatility=0.02, idle=0.1):
    """(open, high, low, close, volume), with gaps between bars and some bars without volume."""
    draw = random.Random(seed)
    bars, close = [], 100.0
    for _ in range(rows):
        gap = draw.gauss(0, volatility * (4 if draw.random() < 0.1 else 0.1))
        first = close * (1 + gap)
        close = first * (1 + draw.gauss(0, volatility))
        high = max(first, close) * (1 + draw.random() * volatility)
        low = min(first, close) * (1 - draw.random() * volatility)
        bars.append((first, high, low, close, 0 if draw.random() < idle else draw.uniform(10, 900)))
    return bars


def by_symbol(row, name, symbols):
    if name in row:
        return {symbols[0]: row[name]}
    return {symbol: row[f"{name}[{i}]"] for i, symbol in enumerate(symbols)}


def audit(played, symbols=("asset",)):
    """Rebuilds every step's equity, positions, fees and charges from the events alone.

    It needs a trace with equity, price, position, fees and charges, and point_value where the venue
    has one. It shares no rule with a venue but that gains are realised against the average price.
    """
    events = defaultdict(list)
    for event in played.events:
        events[event["lane"], event["episode"], event["step"]].append(event)
    books = {}
    for row in played.rows:
        if row["step"] == 0:
            books[row["lane"]] = [row["equity"], defaultdict(float), defaultdict(float)]
        book = books[row["lane"]]
        _, held, cost = book
        fees = charges = 0
        for event in events.pop((row["lane"], row["episode"], row["step"]), []):
            if event["event"] == "charge":
                charges += event["amount"]
            if event["event"] == "split":
                held[event["symbol"]] *= event["ratio"]
            if event["event"] != "fill":
                continue
            symbol, quantity, price = event["symbol"], event["quantity"], event["price"]
            fees += event["fee"]
            if held[symbol] * quantity < 0:
                share = min(-quantity / held[symbol], 1)
                book[0] += share * (held[symbol] * price - cost[symbol]) * event["point_value"]
                quantity += share * held[symbol]
                held[symbol] *= 1 - share
                cost[symbol] *= 1 - share
            held[symbol] += quantity
            cost[symbol] += quantity * price
        book[0] -= fees + charges
        prices = by_symbol(row, "price", symbols)
        converted = "point_value" in row or "point_value[0]" in row
        points = by_symbol(row, "point_value", symbols) if converted else dict.fromkeys(symbols, 1)
        gains = sum((held[name] * prices[name] - cost[name]) * points[name] for name in symbols)
        ours = [book[0] + gains, fees, charges, *(held[name] for name in symbols)]
        theirs = [row["equity"], row["fees"], row["charges"]]
        theirs += by_symbol(row, "position", symbols).values()
        for mine, venue in zip(ours, theirs, strict=True):
            assert abs(mine - venue) <= 1e-6 + 1e-9 * abs(venue), (ours, row)
    assert not events, "some events belong to no step of the trace"


def equity_changes(rows):
    """Each step's row, with its change in equity."""
    pairs = pairwise(rows)
    steps = [(row, row["equity"] - before["equity"]) for before, row in pairs if row["step"] > 0]
    assert any(change < 0 for _, change in steps) and any(change > 0 for _, change in steps)
    return steps
