"""The keys of results that users store as JSON. These lists may grow, and never lose a word."""

import json
from dataclasses import fields

from envrack._domains.trading.gap import result as gap
from support.cli import ROOT

EVALUATION = "envrack_evaluation manifest verdict warnings data seeds trials policies"
POLICY = "baseline entry verdict warnings return p_value adjusted_p_value runs over_runs"
TRADED = """sharpe sharpe_interval deflated_sharpe sortino calmar max_drawdown years late in_sample
    ruined_at exposure net_exposure weights turnover fills rejected_orders trimmed_orders costs fee
    break_even_fee curve"""


def missing(names, present):
    return set(names.split()) - set(present)


def evaluated(cli, example):
    manifest = ROOT / "examples/manifests" / example
    found = json.loads(cli("evaluate", manifest, "--policy", "random", "--json").stdout)
    assert found["envrack_evaluation"] == 1 and not missing(EVALUATION, found)
    assert not missing("grade headline reasons", found["verdict"])
    assert not missing(POLICY, found["policies"]["random"])
    return found, found["policies"]["random"]


def test_an_evaluation_in_a_market(cli):
    found, policy = evaluated(cli, "trading.json")
    assert not missing("from to bars periods_per_year symbols benchmark", found)
    assert not missing(TRADED, policy)
    assert not missing("time equity", policy["curve"])
    assert not missing("gross fees spread funding interest dividends other total", policy["costs"])


def test_an_evaluation_in_another_env(cli):
    _, policy = evaluated(cli, "relative_alpha.json")
    assert not missing("return_interval returns length results", policy)


def test_a_gap():
    """Its JSON is made of these classes' fields."""
    promised = {
        gap.Gap: """journal start end real_equity simulated_equity gap parts orders simulator
            suggested suggested_gap suggested_parts notes""",
        gap.Order: "time symbol type gap parts real simulated",
        gap.Outcome: "quantity price fee causes refusal",
    }
    for kind, names in promised.items():
        assert not missing(names, (field.name for field in fields(kind)))
