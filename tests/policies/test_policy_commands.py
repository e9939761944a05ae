"""A manifest's policy on the command line."""

import json

import envrack
import numpy as np
import pytest
from support.cli import read_csv
from support.gym import market, uneven
from support.watched import Watched

MOMENTUM = {"type": "momentum", "length": 3}


def formula(expression):
    return {"type": "formula", "expression": expression}


def actions(cli, manifest, *options):
    return [row["action"] for row in cli.play(manifest, None, *options)[1:]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], 2),
        (["--set", "policy.expression=0"], 0),
        (["--policy", "constant:1"], 1),
        (["--policy", json.dumps(formula("1"))], 1),
        (["--policy", "formula", "--set", "policy.expression=0"], 0),
        (["--policy", "formula"], 2),
        (["--policy", "buy_and_hold"], 2),
    ],
)
def test_the_option_wins_over_the_manifest(cli, options, expected):
    assert actions(cli, market(policy=formula("2")), *options) == [expected] * 7


def test_random_actions_are_as_without_a_policy_even_a_broken_one(cli):
    broken = market(policy=formula("nonsense"), guard={"isolate": ["policy"]})
    assert actions(cli, broken, "--policy", "random") == actions(cli, market())


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ("momentom", "did you mean 'momentum'"),
        ("levels", "its kind is action"),
        ("runs/none", "a folder that `envrack train` wrote"),
        ("frist", "a folder that `envrack train` wrote"),
        ('{"type": ', "--policy"),
        ("", "--policy"),
    ],
)
def test_an_unknown_policy_is_refused(cli, policy, words):
    assert words in cli.refusal(market(), None, "--policy", policy)


def test_the_command_plays_what_python_plays_on_any_threads(cli):
    manifest = uneven() | {"policy": formula("market[-1, close] > market[-2, close] ? 2 : 0")}
    env = envrack.make(manifest)
    env.reset(seed=599)
    expected, over = [], False
    while not over:
        expected.append(env.policy_actions())
        over = any(env.step(expected[-1])[2:4])
    rows = cli.play(manifest, None, "--lanes", 600, "--threads", 2, signals=["action"])
    assert [row["action"] for row in rows if row["lane"] == 599][1:] == expected


def test_a_run_with_a_swapped_policy_replays_and_resumes(cli):
    manifest = market(12, action={"type": "weights"}, policy=MOMENTUM)
    swap = ["--swap", '4:policy={"type": "equal_weight", "every": 5, "exposure": 0.5}']
    words = [*cli.run_words(manifest), *swap, "--episodes", 2, "--lanes", 3, "--signals", "action"]
    done = cli(*words, "--trace", "a.csv", "--checkpoint", "c", "--checkpoint-every", 7, "--json")
    assert json.loads(done.stdout)["policy"] == "equal_weight"
    whole = read_csv(cli.folder / "a.csv")
    assert [row["action[0]"] for row in whole if row["step"] == 5][:3] == [0.25] * 3
    cli("run", "--replay", "a.csv.run.json", "--trace", "b.csv", "--signals", "action")
    assert read_csv(cli.folder / "b.csv") == whole
    (cli.folder / "a.csv").unlink()
    assert "resuming after 21 steps" in cli("run", "--resume", "c").stderr
    assert read_csv(cli.folder / "a.csv") == whole


def test_an_edit_to_it_is_taken_up_while_it_plays(cli):
    run = Watched(cli, market(policy=formula("0")))
    run.replace("manifest.json", market())
    run.expect("may change it but not remove it")
    run.replace("manifest.json", market(policy=formula("2")))
    step = run.expect("started policy")
    run.replace("manifest.json", market(policy=formula("1")))
    later = run.expect("started policy")
    played = [row["action"] for row in run.stop() if row["step"] > 0]
    assert played[:later] == [0] * step + [2] * (later - step) and later > step


@pytest.mark.parametrize(
    ("action", "bad", "words"),
    [
        ("levels", "3", "chose 3"),
        ("levels", "step == 5 ? 0.5 : 1", "chose 0.5"),
        ("continuous", "7", "its action is refused"),
        ("continuous", "1/position", "not a finite number"),
    ],
)
def test_an_edit_that_the_action_would_refuse_does_not_end_the_run(cli, action, bad, words):
    action = {"type": action}
    run = Watched(cli, market(action=action, policy=formula("0")))
    run.replace("manifest.json", market(action=action, policy=formula(bad)))
    run.expect(words)
    run.replace("manifest.json", market(action=action, policy=formula("1")))
    step = run.expect("started policy")
    assert [row["action"] for row in run.stop() if row["step"] > 0][:step] == [0] * step


@pytest.mark.parametrize("policy", ["momentum", "mean_reversion", "buy_and_hold"])
def test_it_plays_live_rows_as_it_plays_the_whole_table(cli, policy):
    bars = {"type": "synthetic", "rows": 90, "symbols": 3, "halts": 0.1, "start": "2024-01-01"}
    env = {"type": "trading", "episode": {"start": "2024-01-01T10:00:00Z", "steps": 70}}
    manifest = market(
        data={"bars": bars}, env=env, action={"type": "weights"}, policy={"type": policy}
    )
    replay = {"type": "replay", "table": "whole", "history": 11}
    whole = cli.play(manifest, signals=["action", "equity"])
    assert len({row["action[0]"] for row in whole}) > 2
    live = manifest | {"data": {"whole": bars, "bars": replay}}
    assert cli.play(live, signals=["action", "equity"]) == whole


def test_a_swap_cannot_take_away_the_policy_that_plays(cli):
    refusal = cli.refusal(market(policy=MOMENTUM), None, "--swap", "2:policy=null")
    assert "may change it but not remove it" in refusal


def test_bench_describe_list_and_schema_know_it(cli):
    path = cli.write("manifest.json", market(policy=MOMENTUM))

    def ask(*words):
        return json.loads(cli(*words, "--json").stdout)

    quickly = ["bench", path, "--seconds", 0.01, "--lanes", 4]
    assert ask(*quickly)["policy"] == "momentum"
    assert ask(*quickly, "--policy", "random")["policy"] == "random"
    assert ask("describe", path)["manifest"]["policy"]["threshold"] == 0
    assert {"kind": "policy", "name": "momentum"}.items() <= ask("describe", "momentum").items()
    assert "mean_reversion" in json.dumps(ask("schema"))
    cli("pin", path, "--all")
    assert "policy:momentum" in json.loads(path.read_text())["requires"]


class Peeking(envrack.Component):
    def create(self, setup):
        self.closes = setup.table("execution_bars")["close"]
        self.bar, self.action = setup.input("bar"), setup.actions()["action"]

    def act(self, lanes):
        bar = lanes[self.bar]
        lanes[self.action] = 2 * (self.closes.take(bar + 1, mode="clip") > self.closes[bar])


class Unseeded(Peeking):
    def act(self, lanes):
        lanes[self.action] = np.random.default_rng().integers(0, 3, len(lanes))


@pytest.mark.parametrize(("policy", "check"), [(Peeking(), "look-ahead"), (Unseeded(), "seed")])
def test_check_catches_a_policy_that_peeks_or_does_not_repeat(policy, check):
    result = envrack.check(market(policy=policy))
    (line,) = (line for line in str(result).splitlines() if f" {check} " in line)
    assert "FAILED" in line and "chooses another action" in line


@pytest.mark.parametrize("policy", ["buy_and_hold", "mean_reversion"])
def test_the_shipped_policies_pass_the_checks(cli, policy):
    bars = {"type": "synthetic", "rows": 300, "symbols": 3, "halts": 0.05}
    manifest = market(30, data={"bars": bars}, action={"type": "weights"}, policy={"type": policy})
    assert "the past stayed the same" in cli("check", cli.write("manifest.json", manifest)).stdout
