"""`envrack check` audits the books of any venue. The library alone is tried in a stand-in."""

import json
import re

import pytest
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


@pytest.mark.parametrize("fault", ["overvalued", "extra_units", "gift"])
def test_signals_alone_show_gross_faults(cli, fault):
    assert "its positions and costs give" in audit(cli, fault, events=False, expect=1)[1]
