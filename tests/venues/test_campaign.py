"""Random actions against random faults, with a restart after each kill or halt.

`./dev test-venues` raises ENVRACK_CAMPAIGN_ORDERS to 350 a case, which is over 1,000 a venue.
"""

import os
import re
from collections import Counter
from decimal import Decimal
from itertools import pairwise

import pytest

ORDERS = int(os.environ.get("ENVRACK_CAMPAIGN_ORDERS", 12))
SEED = int(os.environ.get("ENVRACK_CAMPAIGN_SEED", 1))
HELD, CAPITAL, CASH = Decimal(3), 20_000, 1_000_000
LEVELS = {"type": "levels", "levels": [0, 0.3, 0.6, 1]}
LIMITS = {"type": "order", "max_size": 0.4, "max_offset": 0.01, "replace": True}
BRACKETS = {"type": "bracket", "stops": [-0.01], "targets": [0.01], "close": True, "size": 0.5}
WEIGHTS = {"type": "weights"}
CASES = {
    "binance-levels": ("binance", LEVELS),
    "binance-limits": ("binance", LIMITS | {"types": ["market", "limit", "iceberg"]}),
    "binance-brackets": ("binance", BRACKETS),
    "crypto-levels": ("alpaca-crypto", LEVELS),
    "crypto-limits": ("alpaca-crypto", LIMITS),
    "stock-limits": ("alpaca-stock", LIMITS | {"types": ["market", "limit", "market_on_close"]}),
    "stock-brackets": ("alpaca-stock", BRACKETS),
}
# On stocks these also go short, in a market that closes and is slow to cancel.
WIDER_CASES = {
    "binance-portfolio": ("binance", WEIGHTS),
    "crypto-portfolio": ("alpaca-crypto", WEIGHTS),
    "stock-portfolio": ("alpaca-stock", WEIGHTS),
    "stock-reversals": ("alpaca-stock", {"type": "levels", "levels": [-1, -0.4, 0, 0.4, 1]}),
    "stock-short-brackets": ("alpaca-stock", BRACKETS),
    "stock-lone-stops": ("alpaca-stock", LIMITS | {"stop_loss": 0.02, "replace": False}),
}


def holdings_in(line):
    """Of a journal's line, by symbol."""
    return line.get("holdings", {"": line})


def overdrafts(journal):
    """The lines that take cash below 0. A market order that is held up until a later bar may do so,
    since `headroom` does not cover a bar's move."""
    sent_on, found = {}, []
    for before, line in pairwise(journal[1:]):
        events = line["events"]
        sent_on |= {it["serial"]: it["bar"] for it in events if it["event"] == "sent"}
        fills = [it for it in events if it["event"] == "fill" and it["cause"] == "market"]
        is_late = any(it["bar"] > sent_on[it["serial"]] for it in fills)
        if Decimal(line["cash"]) < min(Decimal(before["cash"]), 0) and not is_late:
            found.append(line)
    return found


def check_books(venue, untouched):
    state, book = venue(), venue.journal()[-1]
    for symbol, held in holdings_in(book).items():
        holding = Decimal(state["listings"][symbol or venue.symbol]["holding"])
        assert untouched + Decimal(held["position"]) == holding
    assert abs(Decimal(book["cash"]) - CAPITAL - (state["cash"] - CASH)) < Decimal("0.001")


def run_through_faults(cli, venue, make_manifest, action, untouched=0, **exchange):
    """Returns the manifest, and how the runs ended."""
    venue(holding=str(untouched), partial=0.25, fault_rate=0.03, limit=100_000)
    quick = {"timeout": "400ms"}
    manifest = make_manifest({"capital": CAPITAL} | quick | exchange, quick, action=action)
    manifest["env"] |= {"bankrupt_below": 0, "episode": {"steps": 17}}
    words = [*cli.run_words(manifest), "--policy", "random", "--steps", min(ORDERS, 60)]
    endings = Counter()
    while len(venue()["sent"]) < ORDERS:
        assert endings.total() < ORDERS, "the runs send next to nothing"
        run = venue.start([*words, "--seed", SEED * 10_000 + endings.total()])
        log = run.stderr.read()
        ending = {0: "finished", 1: "halted", -9: "killed"}[run.wait()]
        endings[ending] += 1
        if ending == "halted":
            assert re.search(r"error: .*HTTP 418, a ban", log), log
        if ending == "finished" and not venue.journal()[-1]["orders"]:
            check_books(venue, untouched)
    # With the faults over and the market still, a last run can take stock.
    venue(fault_rate=0, partial=0, volatility=0)
    return manifest, endings


def check_orders(case, venue, endings):
    """Returns the journal's record of each order that reached the venue, and the bar of that."""
    state, journal = venue(), venue.journal()
    assert state["violations"] == []
    journalled = {order["id"]: order for line in journal[1:] for order in line["orders"]}
    ids = [sent[0] for sent in state["sent"]]
    assert len(ids) == len(set(ids))
    assert set(ids) <= set(journalled)
    working = {order["client_id"][:31] for order in state["orders"] if not order["ending"]}
    assert {it for it in working if it.startswith("er-")} == {
        it["id"] for it in journal[-1]["orders"]
    }
    faults = {fault: count for fault, count in sorted(state["faults"].items()) if fault}
    print(f"\n{case}: {len(ids)} orders, runs {dict(endings)}, faults {faults}")
    if ORDERS >= 350:
        assert {"kill_after", "timeout", "timeout_after", "429", "garbage_after"} <= set(faults)
    return [(journalled[sent], bar) for sent, bar in state["sent"]]


@pytest.mark.parametrize("case", CASES)
def test_no_order_is_doubled_and_the_books_agree(cli, stand_in, case):
    name, action = CASES[case]
    venue = stand_in(name, "--seed", SEED)
    manifest, endings = run_through_faults(cli, venue, venue.manifest, action, HELD)
    hold = {"side": "hold", "type": "market", "size": 0, "offset": 0}
    last = cli.play(manifest | {"action": LIMITS}, [hold])[-1]
    check_books(venue, HELD)
    journal = venue.journal()
    assert last["position"] in (0, float(venue()["holding"] - HELD))
    assert overdrafts(journal) == []
    assert min(Decimal(line["position"]) for line in journal[1:]) >= 0
    sent = check_orders(case, venue, endings)
    decisions = [bar for order, bar in sent if order["cause"] != "exit"]
    assert len(decisions) == len(set(decisions)), "a decision was sent twice, under two ids"


@pytest.mark.parametrize("case", WIDER_CASES)
def test_the_same_holds_for_portfolios_and_shorts(cli, stand_in, case):
    name, action = WIDER_CASES[case]
    is_stock = name == "alpaca-stock"
    venue = stand_in(name, "--seed", SEED, *["--new-york"] * is_stock)
    exchange = {"short": True, "leverage": 1.5} if is_stock else {}
    if is_stock:
        venue(cancel_seconds=0.03, night_status="done_for_day")
    make_manifest = venue.portfolio if action is WEIGHTS else venue.manifest
    manifest, endings = run_through_faults(cli, venue, make_manifest, action, **exchange)
    if is_stock:
        venue(cancel_seconds=0, skip_to_open=1800)
    cli.play(manifest, None, "--policy", "random", "--steps", 1)
    check_books(venue, 0)
    sent = [order for order, _ in check_orders(case, venue, endings) if order["cause"] != "exit"]
    # A reversal is two orders, of which the first only closes.
    parts = [(order["serial"], order["reduces"]) for order in sent]
    assert len(parts) == len(set(parts)), "a decision was sent twice, under two ids"
    if is_stock and ORDERS >= 350:
        assert len({serial for serial, _ in parts}) < len(parts), "nothing was reversed"

    if Decimal(venue.journal()[-1].get("stop_level", 0)):
        # Each share has a stop, unless an order of the agent is already for it.
        state = venue()
        working = [
            it for it in state["orders"] if not it["ending"] and (it["stop"] or not it["pair"])
        ]
        closing = [it for it in working if it["buys"] == (state["holding"] < 0)]
        left = sum(Decimal(it["quantity"]) - Decimal(it["filled"]) for it in closing)
        assert left == abs(state["holding"])
