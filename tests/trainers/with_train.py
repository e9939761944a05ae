"""`envrack train` and `envrack.train`, on tiny runs."""

import json
import os
import shutil
import signal
import subprocess
import time

import envrack
import numpy as np
import pandas as pd
import pytest
import torch
from envrack._train import archive, console
from envrack._train.algorithms import ALGORITHMS
from stable_baselines3.common.buffers import RolloutBuffer
from support.c_reward import c_reward
from support.cli import ENVRACK, ROOT
from support.components import Steps, dice
from support.dated import dated
from support.gym import assert_same, market, uneven
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

MANIFESTS = ROOT / "examples" / "manifests"
MASKED = market(action={"type": "levels", "levels": [-1, 0, 1], "mask": True})
AMOUNTS = market(action={"type": "continuous", "low": 0.25, "high": 0.5})


def train(manifest, out, steps=512, **options):
    return envrack.train(manifest, out, steps, **{"progress": False, "network": [8]} | options)


def network(folder):
    return (folder / "policy.onnx").read_bytes()


def curves(folder):
    events = EventAccumulator(str(folder)).Reload()
    return {
        tag: {point.step: point.value for point in events.Scalars(tag)}
        for tag in events.Tags()["scalars"]
    }


def returns(study, manifest, seed=0, lanes=16, **options):
    """Of each lane's first episode under the saved policy."""
    envs = envrack.make_vec(manifest, lanes, **options)
    act, (observation, _) = envrack.load_policy(study).player(envs), envs.reset(seed=seed)
    running, total = np.ones(lanes, bool), np.zeros(lanes)
    while running.any():
        observation, reward, terminated, truncated, _ = envs.step(act(observation))
        total += reward * running
        running &= ~(terminated | truncated)
    return total


@pytest.fixture
def at_steps(monkeypatch):
    """Calls each function once, when a run first reports so many steps."""
    due, report = {}, console.Console.report

    def reporting(self, run, steps, score):
        for count in [count for count in due if steps >= count]:
            due.pop(count)()
        return report(self, run, steps, score)

    monkeypatch.setattr(console.Console, "report", reporting)
    return due


def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


def test_the_defaults_learn_the_planted_signal(tmp_path):
    planted = MANIFESTS / "planted.json"
    study = envrack.train(planted, tmp_path, 40_000, progress=False)
    held_out = {"env.episode": {"from": "2023-01-01"}}
    rule = {"policy": {"type": "formula", "expression": "hint[0] > 0 ? 2 : 0"}}
    envs = envrack.make_vec(planted, set=held_out | rule)
    envs.reset(seed=0)
    best = sum(envs.step(envs.policy_actions())[1][0] for _ in range(8759))
    assert returns(study, planted, lanes=1, set=held_out)[0] > 0.85 * best > 0


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_stopped_training_resumes_to_the_same_bytes(tmp_path, algorithm, at_steps):
    manifest = {"amounts": AMOUNTS, "masked": MASKED}.get(ALGORITHMS[algorithm].actions, uneven())
    options = {"algorithm": algorithm, "steps": 768 - 384 * ALGORITHMS[algorithm].replays}
    train(manifest, tmp_path / "whole", **options)
    at_steps[300] = ctrl_c
    with pytest.raises(KeyboardInterrupt):
        train(manifest, tmp_path / "parts", **options)
    assert network(tmp_path / "parts") != network(tmp_path / "whole")
    study = envrack.train(manifest, tmp_path / "parts", resume=True, progress=False)
    assert network(tmp_path / "parts") == network(tmp_path / "whole")
    assert study.chosen.steps >= options["steps"] and np.isfinite(returns(study, manifest)).all()


def test_seeds_differ_and_each_repeats_and_the_callers_generators_are_left_alone(tmp_path):
    torch.manual_seed(1), np.random.seed(1)
    study = train(market(), tmp_path / "two", seeds=[3, 4], validation="3d")
    drawn = torch.rand(1).item(), np.random.rand()
    torch.manual_seed(1), np.random.seed(1)
    assert drawn == (torch.rand(1).item(), np.random.rand())
    alone = train(market(), tmp_path / "one", seed=4, validation="3d")
    assert network(study.runs[0].folder) != network(study.runs[1].folder) == network(alone.folder)
    assert study.chosen.validation_score == max(run.validation_score for run in study.runs)
    assert (study.trials, alone.trials) == (4, 2)


def test_validation_chooses_the_checkpoint_and_changes_no_learning(tmp_path):
    terms = [{"type": "log_return", "weight": 2}, {"type": "formula", "expression": "3"}]
    manifest, options = market(reward=terms), {"steps": 2048, "hyperparameters": {"gamma": 0.5}}
    study = train(manifest, tmp_path / "a", validation="4d", validation_episodes=16, **options)
    run, drawn = study.chosen, curves(study.folder)
    scores = drawn["validation/return"]
    assert len(scores) == study.trials == 8 and len(set(scores.values())) > 1
    assert run.saved_at == max(scores, key=scores.get)
    assert envrack.load_policy(study).training["ranges"] == json.loads(json.dumps(run.ranges))
    dates = dict(zip(("env.episode.from", "env.episode.to"), run.ranges["validation"], strict=True))
    played = returns(study, manifest, 2**62, set=dates).mean()
    assert played == pytest.approx(run.validation_score, abs=1e-12)
    train(manifest, tmp_path / "b", training=run.ranges["train"], **options)
    assert_same(*(archive.read(tmp_path / name / "checkpoint.npz", "model") for name in "ab"))

    assert set(drawn["reward/terms/formula"].values()) == {3}, "an episode's last step counts too"
    for step, total in drawn["reward/total"].items():
        assert total == pytest.approx(3 + 2 * drawn["reward/terms/log_return"][step])
    assert set(drawn["episode/length"].values()) == {7}
    assert {"episode/return", "episode/equity", "validation/equity", "train/loss"} <= drawn.keys()


class Timed(envrack.Component):
    """Ends each episode after one step, in the way that `ending` says."""

    def __init__(self, ending):
        self.ending = ending

    def create(self, setup):
        setup.declare("choice", int, flags="action", low=0, high=1)
        self.seen = setup.declare("seen", flags="observed")
        self.over = setup.declare("over", bool, flags=self.ending)

    def step(self, lanes):
        lanes[self.seen], lanes[self.over] = 5, True


@pytest.mark.parametrize("ending", ["terminates", "truncates"])
def test_only_a_truncated_episode_is_valued_beyond_its_end(tmp_path, monkeypatch, ending):
    rewards, add = [], RolloutBuffer.add
    monkeypatch.setattr(RolloutBuffer, "add", lambda *a: (rewards.append(a[3].copy()), add(*a)))
    # The value of an observation is itself: 5 at an episode's end, and 0 at the next one's start.
    monkeypatch.setattr(
        "stable_baselines3.common.policies.ActorCriticPolicy.predict_values", lambda _, seen: seen
    )
    manifest = dice() | {"env": Timed(ending)}
    train(manifest, tmp_path, 8, normalize=False, hyperparameters={"gamma": 0.5})
    assert set(np.ravel(rewards)) == {3.5 if ending == "truncates" else 1}


@pytest.mark.parametrize(
    "name", ["relative_alpha", "conformer_threshold", "orders", "portfolio", "brackets"]
)
def test_the_examples_train_and_play(tmp_path, name):
    manifest = MANIFESTS / f"{name}.json"
    dated = (
        {}
        if name.startswith("conformer")
        else {"validation": "120d" if name == "relative_alpha" else "30d"}
    )
    tiny = {"validation_episodes": 2, "num_envs": 2, "hyperparameters": {"n_steps": 8}}
    study = train(manifest, tmp_path, 16, **dated, **tiny)
    assert bool(study.chosen.ranges) == bool(dated)
    assert np.isfinite(returns(study, manifest, lanes=2)).all()


@pytest.mark.parametrize("parts", [("face",), ("pair",), ("face", "force", "pair")])
def test_masked_ppo_never_cheats(tmp_path, parts):
    manifest = dice(*parts) | {"reward": {"type": "formula", "expression": "cheated"}}
    study = train(manifest, tmp_path, 256, algorithm="masked_ppo", validation_episodes=8)
    assert set(curves(tmp_path)["reward/total"].values()) == {0} == set(returns(study, manifest))
    assert study.chosen.validation_score == 0


class Lamp(envrack.Component):
    """A picture that is lit or dark, which the agent must say, and a count beside it."""

    def __init__(self, shape):
        self.shape = shape

    def create(self, setup):
        self.said = setup.declare("said", int, flags="action", low=0, high=1)
        self.lit, self.right = setup.state("lit", int), setup.declare("right")
        self.picture = setup.observation("picture", np.uint8, self.shape)
        self.count = setup.declare("count", int, flags="observed")
        self.over = setup.declare("over", bool, flags="truncates")

    def step(self, lanes):
        lanes[self.right] = lanes[self.said] == lanes[self.lit]
        lanes[self.lit] = (lanes.uniform() < 0.5).astype(int)
        lanes[self.count] += 1
        lanes[self.over] = lanes[self.count] == 10

    def observe(self, lanes):
        lanes[self.picture] = np.multiply.outer(255 * lanes[self.lit], np.ones(self.shape, int))


@pytest.mark.parametrize(
    ("algorithm", "shape"), [("ppo", (36, 40, 3)), ("dqn", (40, 36, 1)), ("ppo", (1, 36, 36))]
)
def test_images_are_learned_through_convolutions(tmp_path, algorithm, shape):
    manifest = {
        "envrack": 1,
        "env": Lamp(shape),
        "reward": {"type": "formula", "expression": "right"},
    }
    quick = {"gamma": 0, "batch_size": 32}
    study = train(manifest, tmp_path, 768, algorithm=algorithm, network=[32], hyperparameters=quick)
    assert b"Conv" in network(tmp_path) and returns(study, manifest).mean() == 10


def test_frames_python_components_and_objects_as_hyperparameters(tmp_path):
    close = 100 + np.sin(np.arange(300) / 9)
    hours = pd.date_range("2024-01-01", periods=300, freq="h", tz="UTC")
    frame = pd.DataFrame(dict.fromkeys(("open", "high", "low", "close"), close), hours)
    options = {
        "data": {"bars": frame.assign(volume=1)},
        "set": {"features.steps": Steps()},
        "reward": lambda prev_equity, curr_equity, info: curr_equity - prev_equity,
    }
    schedule = {"learning_rate": lambda left: 1e-3 * left}
    study = train(market(), tmp_path, 256, hyperparameters=schedule, **options)
    assert study.chosen.ranges == {"train": ("2024-01-01T00:00:00Z", "2024-01-13T12:00:00Z")}
    assert archive.read(tmp_path / "checkpoint.npz", "lanes") is None, "it could hold pickles"
    with pytest.raises(envrack.InputError, match="give them again"):
        train(market(), tmp_path, resume=True, **options)
    study = train(market(), tmp_path, resume=True, hyperparameters=schedule, **options)
    assert study.chosen.steps == 512 and np.isfinite(returns(study, market(), **options)).all()


def test_watching_swaps_edits_in_and_forgets_scores_that_no_longer_compare(
    cli, at_steps, caplog, monkeypatch
):
    def edit(reward=100, **entries):
        cli.write(
            "m.json", market(reward={"type": "formula", "expression": str(reward)}, **entries)
        )

    monkeypatch.setattr("envrack._train.watching._PAUSE", 0)
    wider = {"market": {"type": "window", "length": 5}}
    other = market()["features"] | {
        "market": {"type": "window", "length": 4, "normalize": "zscore"}
    }
    edit()
    at_steps[256] = lambda: cli.write("m.json", "{")
    at_steps[512] = lambda: edit(features=wider)
    at_steps[768] = lambda: edit(1, features=other)
    manifest, out = cli.folder / "m.json", cli.folder / "out"
    study = train(manifest, out, 1536, watch=True, validation="3d")
    assert caplog.text.count("not swapped") == 2 and caplog.text.count(": swapped: ") == 1
    assert list(curves(out)["reward/total"].values()) == [100] * 3 + [1] * 3
    assert (study.chosen.validation_score, study.chosen.saved_at, study.trials) == (7, 1024, 7)
    assert json.loads((out / "manifest.json").read_text())["reward"]["expression"] == "1"
    assert set(returns(study, manifest)) == {7}
    with pytest.raises(envrack.InputError, match="normalize"):
        returns(study, market())
    assert train(manifest, out, 1792, resume=True).chosen.steps == 1792


@pytest.fixture
def promptly(monkeypatch):
    for module in ("watching", "study"):
        monkeypatch.setattr(f"envrack._train.{module}.throttled", lambda task, pause: task)
    monkeypatch.setattr("envrack._train.watching._PAUSE", 0)


def test_watching_takes_up_a_plugin_that_is_built_after_the_edit(cli, at_steps, caplog, promptly):
    edited = market(plugin_paths=["own.so"], reward={"type": "own"})
    at_steps[256] = lambda: cli.write("m.json", edited)
    at_steps[768] = lambda: c_reward(cli)
    train(cli.write("m.json", market()), cli.folder / "out", 1024, watch=True)
    assert caplog.text.count("not swapped") == 1 and "step 768: swapped" in caplog.text
    assert json.loads((cli.folder / "out/manifest.json").read_text())["reward"]["type"] == "own"


@pytest.mark.parametrize(("patience", "warnings"), [(10**6, 0), (0, 1)])
def test_watching_waits_for_the_linker(
    cli, at_steps, caplog, promptly, monkeypatch, patience, warnings
):
    def begin_linking():
        (cli.folder / "own.so").unlink()
        (cli.folder / "own.so").touch()

    monkeypatch.setattr("envrack._train.watching._LINKING", patience)
    at_steps[256], at_steps[768] = begin_linking, lambda: c_reward(cli, version="2")
    train(cli.write("m.json", market(**c_reward(cli))), cli.folder / "out", 1024, watch=True)
    assert caplog.text.count("not swapped") == warnings and "step 768: swapped" in caplog.text


def test_watching_forgets_a_library_that_is_swapped_out(
    cli, at_steps, caplog, promptly, monkeypatch
):
    def edit(reward):
        cli.write("m.json", market(reward={"type": "formula", "expression": reward}))

    def delete_and_edit():
        (cli.folder / "own.so").unlink()
        edit("3")

    monkeypatch.setattr("envrack._train.watching._LINKING", 10**6)
    at_steps[256], at_steps[512] = lambda: edit("1"), lambda: edit("2")
    at_steps[768] = delete_and_edit
    train(cli.write("m.json", market(**c_reward(cli))), cli.folder / "out", 1024, watch=True)
    assert "step 768: swapped" in caplog.text


def test_naming_the_policy_while_it_trains_is_no_swap(cli, at_steps, caplog, promptly):
    named = market(policy={"type": "trained", "path": "out"})
    at_steps[512] = lambda: cli.write("m.json", named)
    options = {"watch": True, "validation": "3d"}
    study = train(cli.write("m.json", market()), cli.folder / "out", 1024, **options)
    assert "swapped" not in caplog.text and study.trials == 4


def test_a_folder_plays_and_counts_its_trials_before_training_ends(tmp_path, at_steps, promptly):
    at_steps[1024] = lambda: shutil.copytree(tmp_path / "out", tmp_path / "killed")
    train(market(), tmp_path / "out", 1280, seeds=2, validation="3d")
    study = json.loads((tmp_path / "killed/study.json").read_text())
    assert (study["chosen"], study["trials"]) == ("seed-0", 2)
    assert np.isfinite(returns(tmp_path / "killed", market())).all()


def test_validation_is_composed_once(tmp_path, caplog):
    train(market(100), tmp_path, 1024, validation="2d")
    assert caplog.text.count("every random start") == 2, "when it is planned, and when it runs"


def test_validation_cuts_episodes_that_no_range_ends(tmp_path, monkeypatch):
    class Endless(Timed):
        def step(self, lanes):
            pass

    monkeypatch.setattr("envrack._train.validation._LONGEST", 20)
    manifest = dice() | {"env": Endless("truncates"), "data": market()["data"]}
    assert train(manifest, tmp_path, 8, validation_episodes=2).chosen.validation_score == 20


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"hyperparameters": {"gama": 0.5}}, "did you mean 'gamma'"),
        ({"hyperparameters": {"ent_coef": "high"}}, "ent_coef: give a number"),
        ({"hyperparameters": {"n_epochs": 2.5}}, "whole number"),
        ({"hyperparameters": {"use_sde": "false"}}, "True or False"),
        ({"hyperparameters": {"policy_kwargs": {"layers": 2}}}, "cannot be set up so"),
        ({"hyperparameters": {"policy_kwargs": {"activation_fn": "Relu"}}}, "allowed.*ReLU"),
        ({"hyperparameters": {"target_kl": "low"}}, "target_kl: give a number"),
        ({"device": "abacus"}, "device"),
    ],
)
def test_what_only_the_learner_can_refuse_leaves_no_folder(tmp_path, options, words):
    with pytest.raises(envrack.InputError, match=words):
        train(market(), tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_failure_keeps_the_best_so_far(tmp_path):
    rate = {"learning_rate": lambda left: 1e-3 if left > 0.4 else float("nan")}
    with pytest.raises(envrack.Failure, match="diverged"):
        train(market(), tmp_path, 1024, validation="3d", hyperparameters=rate)
    assert np.isfinite(returns(tmp_path, market())).all()


def test_the_command_keeps_the_best_on_ctrl_c_and_resumes(cli):
    words = ["train", cli.write("m.json", market()), "--out", "out", "--json", "--seeds", "2"]
    options = ["--steps", "1e9", "--validation", "3d", "--validate-every", "256", "--lanes", "8"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([ENVRACK, *words, *options], cwd=cli.folder, **pipes) as process:
        try:
            while not (cli.folder / "out/seed-0/checkpoint.npz").exists():
                assert process.poll() is None
                time.sleep(0.02)
            process.send_signal(signal.SIGSTOP)
            with pytest.raises(envrack.InputError, match="another training is writing"):
                envrack.train(market(), cli.folder / "out", resume=True)
        finally:
            process.send_signal(signal.SIGINT)
            process.send_signal(signal.SIGCONT)
        printed, told = process.communicate(timeout=120)
    result = json.loads(printed)
    assert process.returncode == 1 and "--resume" in told and "training:" in told
    assert (result["interrupted"], result["chosen"], len(result["runs"])) == (True, "seed-0", 1)
    cli("run", "m.json", "--policy", "out")
    assert "already holds a training" in cli(*words, *options, expect=2).stderr
    done = cli(*words, "--resume", "--steps", "256", "--quiet")
    after = json.loads(done.stdout)
    assert after["runs"][0] == result["runs"][0] and after["runs"][1]["steps"] == 256
    assert (after["interrupted"], done.stderr) == (False, "")


@pytest.mark.parametrize("bound", ["from", "to"])
def test_an_env_that_ignores_its_ranges_is_refused(tmp_path, bound):
    with pytest.raises(envrack.Failure, match="outside its range"):
        train(dated(ignores=bound), tmp_path, validation="3d", test="3d")
    assert not (tmp_path / "policy.onnx").exists()


@pytest.mark.parametrize(("clock", "test"), [(True, "3d"), (False, "3d"), (False, None)])
def test_ranges_are_taken_on_trust_with_no_clock(tmp_path, caplog, clock, test):
    train(dated(clock=clock), tmp_path, test=test)
    assert ("taken on trust" in caplog.text) == bool(test and not clock)
