"""The hook through which the package meets a domain."""

import envrack
import pytest
from envrack._domains import domain_module, domains
from support.cli import ROOT
from support.gym import market


@pytest.mark.parametrize(
    ("example", "domain"),
    [("portfolio", "trading"), ("relative_alpha", "relative_alpha"), ("conformer_threshold", None)],
)
def test_each_env_finds_its_domain(example, domain):
    description = envrack.make(ROOT / f"examples/manifests/{example}.json").describe()
    claiming = [one.__name__.rpartition(".")[2] for one in domains() if one.claims(description)]
    assert claiming == [domain] * bool(domain)


def test_a_job_goes_to_the_domain_that_claims_the_env_and_has_a_module_for_it():
    trading = envrack.make(market()).describe()
    alpha = envrack.make(ROOT / "examples/manifests/relative_alpha.json").describe()
    assert domain_module(trading, "judging").__name__ == "envrack._domains.trading.judging"
    assert domain_module(trading, "nothing") is domain_module(alpha, "judging") is None


def test_every_listed_view_can_be_had():
    env = envrack.make(ROOT / "examples/manifests/relative_alpha.json")
    env.reset(seed=0)
    assert [name for name in env.view_formats() if env.view(name)] == ["json", "info", "tasks"]
