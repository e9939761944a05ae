"""How requests through CCXT are kept within a venue's limit."""

import json
from types import SimpleNamespace

import pytest
from envrack._domains.trading.ccxt_venues import bitget, link


@pytest.mark.parametrize("jump", [0, 60_000, -60_000])
def test_a_jump_in_the_venues_clock_keeps_the_count_of_requests(monkeypatch, jump):
    asked = []

    def core(question):
        asked.append(question)
        served = 1_700_000_000_000 + jump * (len(asked) // 2 % 2)
        reply = {"code": "00000", "data": {"serverTime": str(served)}}
        return {"status": 200, "headers": {}, "text": json.dumps(reply)}

    monkeypatch.setattr(link, "_steady_milliseconds", lambda: 0)
    venue = bitget.VenueLink(SimpleNamespace(ask=core), "bitget", [])
    for _ in range(17):
        venue.read_clock()
    # Bitget allows 20 a second, and a fifth is left to others.
    assert [next(iter(question)) for question in asked] == ["send"] * 16 + ["wait", "send"]
