"""What our components do when another's breaks the trading contract.

Rewiring an input to the action stands in for the faulty component: the agent then writes the value.
"""

import json

import pytest
from support.accounts import record
from support.cli import ROOT, trading

INVALID = 1
ANY_NUMBER = {"type": "levels", "levels": [n / 100 for n in range(100)]}
DATA = {name: {"type": "synthetic", "rows": 9, "makes": name} for name in ("bars", "book")}
SIMULATED = {"type": "simulated"}
VENUES = {
    "plain": SIMULATED,
    "engine": SIMULATED | {"margin": "account"},
    "order_book": {"type": "order_book", "table": "book"},
}


def market(exchange):
    return trading(data=DATA, action=ANY_NUMBER, exchange=exchange)


@pytest.mark.parametrize("row", [0, 9, 99])
@pytest.mark.parametrize("venue", VENUES)
def test_a_venue_refuses_a_bar_that_it_cannot_have_moved_to(cli, venue, row):
    manifest = market(VENUES[venue] | {"inputs": {"bar": "action"}})
    assert f"'bar' is {row}," in cli.refusal(manifest, [row])


def test_a_gate_and_a_feature_refuse_a_bar_outside_the_table(cli):
    gate = {"type": "pattern_day_trader", "inputs": {"bar": "action"}}
    assert "'bar' is 9," in cli.refusal(market([gate, SIMULATED]), [9])

    options = json.loads((ROOT / "examples/manifests/options.json").read_text())
    options["data"]["index"]["rows"] = 50
    options["env"] = {"type": "trading"}
    options["features"] = {"greeks": {"type": "greeks", "inputs": {"bar": "episode"}}}
    words = ["--episodes", 60, "--set", "env.episode.steps=1", "--trace", "t.csv"]
    assert "'bar' is 50," in cli.refusal(options, None, *words)


@pytest.mark.parametrize("venue", VENUES)
def test_an_order_in_no_known_unit_is_rejected_as_invalid(cli, venue):
    manifest = market(VENUES[venue] | {"inputs": {"order_unit": "action"}})
    last = cli.play(manifest, [6])[-1]
    assert (last["position"], last["rejected_orders"], last["order_reason"]) == (0, 1, INVALID)
    assert record(cli, manifest, [6]).reports() == [(1, "rejected", "invalid")]
