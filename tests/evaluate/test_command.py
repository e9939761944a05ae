"""`envrack evaluate`: naming policies, what training has seen, other envs, and bad input."""

import json
import re

import envrack
import numpy as np
import pytest
from support.cli import ROOT
from support.gym import market
from support.networks import save_toy

DAYS = [f"2020-01-{day:02}T00:00:00Z" for day in range(1, 18)]


def formula(expression):
    return {"type": "formula", "expression": expression}


def trained(folder, seed=0, fold=None, **days):
    ranges = {name: [DAYS[day - 1] for day in pair] for name, pair in days.items()}
    training = {"seed": seed, "fold": fold, "ranges": ranges}
    return save_toy(folder, market(), seed=seed, training=training)


def judge(*policies, **options):
    return envrack.judge(market(), policies, random=False, **options)


def test_a_notice_of_episodes_is_not_kept_since_a_range_is_played_whole(caplog):
    found = envrack.judge(market(steps=500), "constant:1", random=False)
    assert "every random start" in caplog.text
    assert not any("every random start" in warning for warning in found.warnings)


def test_policies_of_one_name_are_all_kept_and_the_json_is_valid(cli):
    cli.write("m.json", market(policy=formula("0")))
    for parent in "ab":
        trained(cli.folder / parent / "best", train=(1, 5))
    policies = [json.dumps(formula("1")), json.dumps(formula("2")), "a/best", "b/best"]
    words = [word for policy in policies for word in ("--policy", policy)]
    done = cli("evaluate", "m.json", *words, "--from", DAYS[4], "--json", "--out", "page.html")
    found = json.loads(done.stdout, parse_constant=pytest.fail)
    names = ["formula", "formula (2)", "best", "best (2)", "buy_and_hold", "random"]
    assert list(found["policies"]) == names
    assert (found["trials"], found["periods_per_year"]) == (4, 8760)
    idle = found["policies"]["formula"]
    assert [idle[key] for key in ("return", "sharpe", "p_value", "turnover")] == [0, 0, 1, 0]
    assert "never traded" in idle["verdict"]["headline"] and "overlap" not in done.stderr
    assert "formula (2)" in (cli.folder / "page.html").read_text()


def test_the_manifests_policy_is_the_default_and_set_reaches_it(cli):
    cli.write("m.json", market(policy=formula("1"), guard={"isolate": ["policy"]}))
    edits = ["--set", 'policy.expression="2"', "--set", "exchange.fee=0.002"]
    lines = cli("evaluate", "m.json", *edits, "--no-random").stdout.splitlines()
    assert lines[0].startswith("formula: It ") and "8,760 periods a year" in "".join(lines)
    [fees] = [line.split()[2:] for line in lines if line.startswith("  less fees")]
    assert [float(paid) for paid in fees] == pytest.approx([40, 20], rel=0.01)


@pytest.mark.parametrize(
    ("days", "span", "warning"),
    [
        ({"train": (1, 9)}, {}, "overlaps its training"),
        ({"train": (1, 9)}, {"start": DAYS[7]}, "overlaps its training"),
        ({"train": (1, 9)}, {"start": DAYS[8]}, None),
        ({"train": (9, 17)}, {"end": DAYS[8]}, None),
        ({"train": (1, 5), "validation": (5, 9)}, {"start": DAYS[6]}, "overlaps its validation"),
        ({"train": (1, 5), "validation": (5, 9), "test": (9, 12)}, {}, None),
        ({}, {"start": DAYS[14]}, "trained on all"),
    ],
)
def test_a_range_that_training_saw_is_in_sample(tmp_path, days, span, warning):
    found = judge(envrack.load_policy(trained(tmp_path, **days)), **span).policies[tmp_path.name]
    assert found.in_sample == bool(warning)
    assert [warning in words for words in found.warnings] == [True] * bool(warning)


def test_other_data_than_in_training_is_named(tmp_path):
    policy = envrack.load_policy(trained(tmp_path, train=(1, 5)))
    found = judge(policy, start=DAYS[4], set={"data.bars.seed": 9}).policies[tmp_path.name]
    assert found.warnings == ("The data differs from what it learned on (bars).",)


def test_a_study_plays_each_fold_on_its_own_test_range(cli):
    study = cli.folder / "base" / "study"
    runs = [{"folder": f"{f}-{s}", "seed": s, "fold": f} for f in (0, 1) for s in (0, 1)]
    for run in runs:
        split = 5 + 5 * run["fold"]
        ranges = {"train": (1, split), "test": (split, split + 5)}
        trained(study / run["folder"], run["seed"], run["fold"], **ranges)
    content = {"envrack_study": 1, "runs": runs, "chosen": "1-0", "trials": 12}
    cli.write("base/study/study.json", content)
    cli.write("base/m.json", market(policy={"type": "trained", "path": "study"}))
    found = envrack.judge(cli.write("m.json", {"extends": "base/m.json"}), random=False).to_json()
    played = found["policies"]["study"]
    assert (found["trials"], found["to"], played["in_sample"]) == (12, DAYS[14], False)
    assert [run["to"] for run in played["runs"]] == [DAYS[9], DAYS[9], DAYS[14], DAYS[14]]
    assert played["runs"][2]["return"] == played["return"] != played["runs"][3]["return"]


def test_a_studys_trials_count_however_its_policy_is_given(cli):
    for seed in (0, 1):
        trained(cli.folder / f"study/{seed}", seed, train=(1, 5), test=(5, 10))
    content = {"envrack_study": 1, "runs": [{"folder": "0"}, {"folder": "1"}], "chosen": "0"}
    study = cli.write("study/study.json", content | {"trials": 12, "unfinished": 1}).parent
    expected = judge(study).policies["study"]
    for given in (study / "0", envrack.load_policy(study), envrack.load_policy(study / "0")):
        found = judge(given)
        one = found.policies["0"]
        assert (found.trials, one.deflated_sharpe) == (12, expected.deflated_sharpe)
        assert "of its 2 runs made a profit: their mean is" in found.verdict.headline
        assert one.warnings == ("Its study is unfinished, with 1 run still to train; resume it.",)
    both = judge(study / "0", study / "1")
    assert both.trials == 12 and str(both).count("of its 2 runs made a profit") == 2
    assert judge(trained(study / "stranger", train=(1, 5))).trials == 1


def test_a_lone_runs_checkpoints_are_trials_and_their_loss_gets_a_warning(cli):
    save_toy(cli.folder / "lone", market(), training={"validation_score": 0.1})
    policy = envrack.load_policy(cli.folder / "lone")
    assert "study.json is missing" in judge(policy).all_warnings()[-1]
    content = {"envrack_study": 1, "runs": [{"folder": "."}], "chosen": ".", "trials": 10}
    cli.write("lone/study.json", content)
    found = judge(policy)
    assert found.trials == 10 and "study.json" not in str(found.all_warnings())


def test_a_bare_type_keeps_the_manifests_parameters_and_no_notice_comes_twice(caplog):
    manifest = market(
        action={"type": "levels", "levels": [-0.3, 0, 0.3]},
        policy={"type": "momentum", "length": 3},
    )
    found = envrack.judge(manifest, ["momentum", {"type": "momentum"}], random=False).policies
    assert found["momentum"].entry["length"] == 3 != found["momentum (2)"].entry["length"]
    assert sum("the nearest" in words for words in caplog.messages) == 1


def test_seeds_that_replay_one_history_buy_no_significance():
    manifest = ROOT / "examples/manifests/relative_alpha.json"
    pick = {"stock": "stocks[0,1] > stocks[1,1] ? 0 : 1", "conviction": 1}
    rules = [formula(pick | {"direction": direction}) for direction in (0, 1)]
    span = {"start": "2023-01-01", "end": "2023-07-01"}
    found = envrack.judge(manifest, rules, seeds=1000, set={"data.bars.regime_length": 0}, **span)
    ahead = max(found.policies.values(), key=lambda one: one.mean_return.mean)
    assert (ahead.p_value, ahead.verdict.grade, found.verdict.grade) == (None, *["unproven"] * 2)
    assert "more seeds add no evidence" in " ".join(ahead.verdict.reasons)


class Guess(envrack.Component):
    """It pays for repeating a coin, five times."""

    def create(self, setup):
        self.action = setup.declare("action", flags="action", categories=["heads", "tails"])
        self.coin = setup.declare("coin", flags="observed")
        self.hits = setup.declare("hits", flags="result")
        self.done = setup.declare("done", bool, flags="terminates")

    def reset(self, lanes):
        lanes[self.coin] = lanes.uniform() < 0.5

    def advance(self, lanes):
        lanes[self.hits] += lanes[self.action] == lanes[self.coin]
        lanes[self.done] = lanes.step == 5
        self.reset(lanes)


def test_an_env_that_is_no_market_has_no_word_of_trading(monkeypatch):
    manifest = {"envrack": 1, "env": Guess(), "reward": formula("hits - prev_hits")}
    policies = {"sees": lambda seen: seen["coin"].ravel().astype(int), "blind": "constant:heads"}
    found = envrack.judge(manifest, policies)
    sees, blind, random = found.to_json()["policies"].values()
    assert sees["return"] == sees["results"]["hits"]["mean"] == 5 and sees["p_value"] < 0.001
    assert random["return_interval"][0] < 2.5 < random["return_interval"][1]
    assert np.ptp(random["return_interval"]) == pytest.approx(2 * 1.96 * 1.25**0.5 / 10, rel=0.25)
    assert sees["verdict"]["grade"] == "good" != blind["verdict"]["grade"]
    words = str(found) + json.dumps(found.to_json(), allow_nan=False)
    assert not re.search("(?i)trad|sharpe|equity|market|fee|spread|profit|bar|hold|turnover", words)

    with pytest.raises(envrack.InputError, match="cannot play the range"):
        envrack.judge(manifest, start="2020")
    assert "Means of 1 episode." in str(envrack.judge(manifest, policies, seeds=1))
    monkeypatch.setattr("envrack._evaluate.episodes.MOST_STEPS", 3)
    stopped = envrack.judge(manifest, policies, seeds=4).policies["sees"]
    assert stopped.returns.tolist() == [3] * 4 and "stopped after 3" in stopped.warnings[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"policies": "formla"}, "did you mean"),
        ({"policies": "no/folder"}, "unknown policy"),
        ({"policies": ""}, "unknown policy"),
        ({"policies": "price>1"}, '"type": "formula", "expression": "price>1"'),
        ({"policies": "{type"}, "not JSON"),
        ({"policies": "constant:7"}, "policy"),
        ({"policies": "constant:1,1"}, "has 1 values"),
        ({"policies": 3}, "function"),
        ({"policies": ["random"] * 101}, "at most 100"),
        ({"policies": ["random"] * 3, "trials": 2}, "3 trials already"),
        ({"trials": 0}, "trials"),
        ({"seeds": 10_001}, "seeds"),
        ({"start": "soon"}, "give a time"),
        ({"start": "2030"}, "the range 2030"),
        ({"start": DAYS[5], "end": DAYS[2]}, "later than"),
        ({"set": {"policy.length": 3}}, "no policy here"),
        ({"max_episode_steps": 3}, "whole"),
        ({"strat": DAYS[0]}, "did you mean"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(envrack.InputError, match=message):
        envrack.judge(market(), **arguments)


def test_the_command_refuses_before_it_writes(cli):
    path = cli.write("m.json", market())
    assert "manifest itself" in cli("evaluate", path, "--out", path, expect=2).stderr
    assert "name it x.html" in cli("evaluate", path, "--out", "x.csv", expect=2).stderr
    assert not (cli.folder / "x.csv").exists()
    assert "did you mean" in cli("evaluate", path, "--set", "exchange.fe=1", expect=2).stderr
    assert json.loads(path.read_text()) == market()
