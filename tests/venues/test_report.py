"""The report of a live run asks the venue nothing, whatever its record says."""

import json

import pytest
from envrack._errors import InputError
from envrack._report.record import record_beside
from support.pages import Page


@pytest.mark.parametrize("exchange", [{}, {"exchange": {"type": "simulated"}}])
def test_a_report_never_reaches_the_venue(binance, cli, exchange):
    cli.play(binance.manifest(**exchange), None, "--policy=constant:1", "--steps=3")
    path, asked = cli.folder / "trace.csv.run.json", binance()["requests"]
    record = json.loads(path.read_text())
    assert record.pop("repeatable") is False
    if not exchange:
        cli("report", "trace.csv", "--out=page.html")
        assert "the run was live" in Page(cli.folder / "page.html").text
    for claim in ({"repeatable": True}, {}):  # The first release did not say.
        path.write_text(json.dumps(record | claim))
        with pytest.raises(InputError, match="the run was live"):
            record_beside(cli.folder / "trace.csv", [], 1).composed()
    assert asked and binance()["requests"] == asked
