"""Random actions against random faults on perpetuals, with a restart after each kill or halt.

`./dev test-venues` raises ENVRACK_CAMPAIGN_ORDERS to 350 a case, which is over 1,000 a venue.
"""

import os
import re
from collections import Counter
from decimal import Decimal

import pytest
from support.perpetuals import IN_FULL, SYMBOLS, VENUES

ORDERS = int(os.environ.get("ENVRACK_CAMPAIGN_ORDERS", 12))
SEED = int(os.environ.get("ENVRACK_CAMPAIGN_SEED", 1))
CAPITAL, CASH = 100_000, 1_000_000
RESTING = {"type": "order", "types": ["market", "limit", "stop", "stop_limit"], "replace": True}
# Each has its symbols, its leverage and its action.
CASES = {
    "reversals": (SYMBOLS, 25, {"type": "weights", "gross": 0.02}),
    "resting": (SYMBOLS[:1], 2, RESTING | {"max_size": 0.3, "max_offset": 0.01}),
    "brackets": (
        SYMBOLS[:1],
        2,
        {"type": "bracket", "stops": [-0.01], "targets": [0.01], "close": True, "size": 0.3},
    ),
}
# The short campaign has each venue once, and each case at least once.
CHOSEN = [
    (name, case)
    for place, name in enumerate(VENUES)
    for case in CASES
    if IN_FULL or case == [*CASES][place % len(CASES)]
]


def holdings_in(book):
    return book.get("holdings") or {SYMBOLS[0]: book}


def check_books(venue):
    state, book = venue(), venue.journal()[-1]
    ours = {name[:3]: Decimal(it["position"]) for name, it in holdings_in(book).items()}
    assert dict.fromkeys(state["positions"], 0) | ours == state["positions"]
    assert abs(Decimal(book["cash"]) - CAPITAL - (state["cash"] - CASH)) < Decimal("0.01")


@pytest.mark.parametrize(("name", "case"), CHOSEN)
def test_no_order_is_doubled_and_the_books_agree(cli, perpetuals, name, case):
    symbols, leverage, action = CASES[case]
    venue = perpetuals(name, "--seed", SEED)
    # At 25x, isolated, a move of 3.5% liquidates.
    wild = {"volatility": 0.025, "margin_mode": "isolated"} if leverage > 2 else {}
    venue(penalty=0 if name == "bybit" else "0.002")
    venue(partial=0.25, fault_rate=0.02, funding_hours=2, seconds_a_miss=15, **wild)
    venue(
        script=[{"on": "ORDER", "fault": it, "after": 3} for it in ("kill_after", "timeout_after")]
    )
    both = {"symbols": symbols, "timeout": "400ms"}
    terms = {"capital": CAPITAL, "leverage": leverage} | ({"margin": "isolated"} if wild else {})
    manifest = venue.manifest(both | terms, both, action=action)
    manifest["env"] |= {"bankrupt_below": 0, "episode": {"steps": 17}}
    steps = min(ORDERS // len(symbols), 60)
    words = [*cli.run_words(manifest), "--policy", "random", "--steps", steps]
    endings = Counter()
    while len(venue()["sent"]) < ORDERS:
        assert endings.total() < ORDERS, "the runs send next to nothing"
        run = venue.start([*words, "--seed", SEED * 10_000 + endings.total()])
        log = run.stderr.read()
        assert run.wait() in (0, 1, -9), log
        ending = {0: "finished", 1: "halted", -9: "killed"}[run.wait()]
        endings[ending] += 1
        if ending == "halted":
            assert re.search(r"error: .*HTTP 418, a ban", log), log
        if ending == "finished" and not venue.journal()[-1]["orders"]:
            check_books(venue)

    # With the faults over and the market still, a last run takes stock.
    venue(fault_rate=0, partial=0, volatility=0)
    hold = {"type": "order", "types": ["market"]}
    cli(*cli.run_words(manifest | {"action": hold}), "--policy", "constant:0", "--steps", 1)
    check_books(venue)

    state, journal = venue(), venue.journal()
    journalled = {order["id"]: order for line in journal[1:] for order in line["orders"]}
    ids = [sent[0] for sent in state["sent"]]
    assert len(ids) == len(set(ids))
    assert set(ids) <= set(journalled)
    # A reversal is two orders, of which one reduces.
    decisions = [(it["serial"], it["reduces"]) for it in map(journalled.get, ids) if it["serial"]]
    assert len(decisions) == len(set(decisions)), "a decision was sent twice, under two ids"
    working = {it["client_id"] for it in state["orders"] if not it["ending"] and it["client_id"]}
    assert working <= {order["id"] for order in journal[-1]["orders"]}

    faults = {fault: count for fault, count in sorted(state["faults"].items()) if fault}
    signs = [Decimal(holdings_in(line)[SYMBOLS[0]]["position"]).compare(0) for line in journal[1:]]
    liquidations = sum(order["kind"] == "liquidation" for order in state["orders"])
    print(
        f"\n{name} {case}: {len(ids)} orders, {len(state['funding'])} payments of funding, "
        f"{liquidations} liquidations, runs {dict(endings)}, faults {faults}"
    )
    assert endings["killed"] > 0
    if ORDERS >= 350:
        assert {"timeout", "timeout_after", "429", "garbage_after"} <= set(faults)
        assert {-1, 1} <= set(signs) and state["funding"]
        assert liquidations or not wild
