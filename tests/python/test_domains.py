"""The hook through which the package meets a domain."""

import os
import pickle

import envrack
import pytest
from envrack._domains import domains
from support.cli import ROOT
from support.gym import market, run_python


@pytest.mark.parametrize(
    ("example", "domain"),
    [("portfolio", "trading"), ("relative_alpha", "relative_alpha"), ("conformer_threshold", None)],
)
def test_each_env_finds_its_domain(example, domain):
    description = envrack.make(ROOT / f"examples/manifests/{example}.json").describe()
    claiming = [one.__name__.rpartition(".")[2] for one in domains() if one.claims(description)]
    assert claiming == [domain] * bool(domain)


def test_a_package_adds_a_domain_and_a_broken_one_is_skipped(cli):
    cli.write("mine/__init__.py", "def claims(it): return 'mine' in it['observation_space']")
    cli.write("mine/judging.py", "")
    cli.write("mine-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    cli.write("mine-1.0.dist-info/entry_points.txt", "[envrack.domains]\na = json\nb = mine\n")
    manifests = [market(features={key: {"type": "account"}}) for key in ("mine", "other")]
    script = f"""
        import logging, sys, envrack
        from envrack._domains import part_of
        logging.basicConfig(stream=sys.stdout)
        mine, other = (envrack.make(manifest).describe() for manifest in {manifests})
        print(part_of(other, "judging").__name__, part_of(mine, "judging").__name__)
        print(part_of(mine, "tables").__name__, part_of(mine, "nothing"))
    """
    path = os.pathsep.join([str(cli.folder), os.environ["PYTHONPATH"]])
    printed = run_python(script, env=os.environ | {"PYTHONPATH": path})
    assert "skipped the domain a = json" in printed
    assert printed.endswith(
        "envrack._domains.trading.judging mine.judging\nenvrack._domains.trading.tables None\n"
    )


def test_every_listed_view_can_be_had():
    env = envrack.make(ROOT / "examples/manifests/relative_alpha.json")
    env.reset(seed=0)
    assert [name for name in env.view_formats() if env.view(name)] == ["json", "info", "tasks"]


def test_pickles_find_classes_where_the_release_had_them():
    def found(module, name):
        return pickle.loads(f"cenvrack.{module}\n{name}\n.".encode())

    for name in (name for name in dir(envrack) if name.endswith("Reward")):
        assert found("_rewards", name) is getattr(envrack, name)
    assert issubclass(found("_lane_reward", "LaneReward"), envrack.Component)
