"""`envrack check` audits the books of any venue. The library alone is tried in a stand-in."""

import json
import re

import pytest
from support.accounts import random_bars, simulated
from support.cli import BUILD

VENUE = BUILD / "test-plugins" / "check" / "venue.so"


def audit(cli, fault="none", events=True, expect=0):
    settings = [f"--set=exchange.fault={fault}", f"--set=exchange.events={json.dumps(events)}"]
    checks = json.loads(cli("check", VENUE, "--json", *settings, expect=expect).stdout)["checks"]
    assert {line["check"] for line in checks if line["status"] == "failed"} <= {"audit"}
    (line,) = [line for line in checks if line["check"] == "audit"]
    return line["status"], line["detail"]


def test_honest_books_pass_after_many_fills(cli):
    status, detail = audit(cli)
    assert status == "ok"
    assert int(re.search(r"(\d+) fills", detail)[1]) > 1000


def test_holdings_that_count_a_tenth_more_fail_with_the_step_and_both_amounts(cli):
    detail = audit(cli, "overvalued", expect=1)[1]
    found = re.search(r"step \d+.*equity is (\S+), but its events add up to (\S+);", detail)
    assert [float(amount) for amount in found.groups()] == pytest.approx([1099, 999])


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("unpaid_fee", "equity is 1000"),
        ("hidden_fee", "'fees' is 0"),
        ("gift", "equity is"),
        ("extra_units", "position is"),
        ("silent_charge", "'charges' is 0.25"),
        ("silent_sales", "position is"),
        ("silent_fills", "position is"),
        ("silent_start", "step 1: the venue traded or charged with no event"),
        ("no_value", "'position_value' is 0,"),
        ("gain_as_loss", "'unrealized_pnl' is"),
        ("oversold", 'does not list the ability "short"'),
        ("rounded", "write all 17 digits"),
        ("no_field", "no number 'fee'"),
        ("no_json", "not JSON"),
    ],
)
def test_books_that_differ_from_their_events_fail(cli, fault, words):
    assert words in audit(cli, fault, expect=1)[1]


@pytest.mark.parametrize(
    ("fault", "events", "words"), [("none", False, "no 'fill'"), ("idle", True, "nothing traded")]
)
def test_what_cannot_be_audited_is_a_warning(cli, fault, events, words):
    status, detail = audit(cli, fault, events)
    assert status == "warning" and "NOT AUDITED" in detail and words in detail


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("taker_rebate", "negative fee"),
        ("cheap_buys", "beat the best price"),
        ("dear_sales", "beat the best price"),
    ],
)
def test_fills_that_are_too_good_are_a_warning(cli, fault, words):
    status, detail = audit(cli, fault)
    assert status == "warning" and words in detail and "first in lane 0, episode 0" in detail


def test_a_maker_may_earn_a_rebate(cli):
    assert audit(cli, "maker_rebate")[0] == "ok"


@pytest.mark.parametrize("fault", ["overvalued", "extra_units", "gift"])
def test_signals_alone_show_gross_faults(cli, fault):
    assert "its positions and costs give" in audit(cli, fault, events=False, expect=1)[1]


@pytest.mark.parametrize(
    ("settings", "seen"),
    [
        ({"leverage": 50, "fee": 0.0005}, {"liquidation", "insurance"}),
        (
            {
                "instrument": {"type": "stock"},
                "leverage": 2,
                "borrow_rate": 0.05,
                "lot": 1,
                "corporate_actions": {"dividend": "dividend", "split": "split"},
            },
            {"dividend", "split", "interest"},
        ),
    ],
    ids=["insurance", "corporate"],
)
def test_the_rarer_bookings_of_an_honest_venue_pass(cli, settings, seen):
    bars = [
        [price / (1.5 if row >= 40 else 1) for price in bar]
        for row, bar in enumerate(random_bars(1, 80))
    ]
    header, *lines = cli.write_bars(bars).read_text().splitlines()
    lines = [
        f"{line},{int(row % 9 == 8)},{1.5 if row == 40 else 1}" for row, line in enumerate(lines)
    ]
    cli.write("bars.csv", "\n".join([f"{header},dividend,split", *lines]))
    manifest = simulated(
        {"type": "levels", "levels": [-1, 0, 1]}, {"bankrupt_below": 0}, **settings
    )
    cli.play(manifest, None, "--lanes", 9, "--events", "events.jsonl")
    events = map(json.loads, (cli.folder / "events.jsonl").read_text().splitlines())
    assert seen <= {event.get("cause", event["event"]) for event in events}
    checks = json.loads(cli("check", "manifest.json", "--json").stdout)["checks"]
    assert [line["status"] for line in checks if line["check"] == "audit"] == ["ok"]
