"""What training plans and refuses, all before it needs PyTorch. tests/trainers has the rest."""

import json

import envrack
import numpy as np
import pandas as pd
import pytest
from envrack._recipe import Recipe
from envrack._train import archive, folder, identity, ranges
from envrack._train.__main__ import _options, _parser
from envrack._train.plan import trainable
from envrack._train.study import prepare
from support.cli import ROOT
from support.components import dice
from support.gym import assert_same, market

DAILY = {"bars": {"type": "synthetic", "rows": 100, "period": "1d"}}


def daily(**episode):
    """The bars run from day 0 to day 100."""
    return market(data=DAILY, env={"type": "trading", "episode": episode})


def day(number):
    return f"{pd.Timestamp('2020-01-01') + pd.Timedelta(days=number):%Y-%m-%dT%H:%M:%SZ}"


def days(*numbers):
    return tuple(None if number is None else day(number) for number in numbers)


def planned(manifest, out="unused", steps=1000, resume=False, **options):
    manner = {"resume": resume, "watch": False, "threads": None, "device": "cpu"}
    return prepare(trainable(Recipe(manifest)), out, steps, options, **manner)


@pytest.mark.parametrize(
    ("episode", "options", "expected"),
    [
        ({}, {}, [(0, 100)]),
        ({"from": day(10), "to": day(900)}, {}, [(10, 100)]),
        ({"to": day(60)}, {"training": days(5, None)}, [(5, 60)]),
        ({"to": day(60)}, {"validation": days(60, None)}, [(0, 60), (60, 100)]),
        ({}, {"validation": days(70, 80), "test": days(90, 200)}, [(0, 70), (70, 80), (90, 100)]),
        ({}, {"validation": days(70, None), "test": days(90, 95)}, [(0, 70), (70, 90), (90, 95)]),
        ({}, {"validation": "20d", "test": "10d"}, [(0, 70), (70, 90), (90, 100)]),
        ({}, {"validation": "20d", "test": days(80, 90)}, [(0, 60), (60, 80), (80, 90)]),
        ({}, {"validation": "20d", "test": "10d", "embargo": "3d"}, [(0, 67), (70, 87), (90, 100)]),
        ({"to": day(60)}, {"validation": days(62, 90), "embargo": "5d"}, [(0, 57), (62, 90)]),
    ],
)
def test_the_ranges_are_those_really_used(episode, options, expected):
    (run,) = planned(daily(**episode), **options).runs
    assert list(run.ranges.values()) == [days(*span) for span in expected]
    assert list(run.ranges) == ["train", "validation", "test"][: len(expected)]


def test_folds_have_an_embargo_and_each_seed():
    folds = envrack.walk_forward(day(0), day(100), train="50d", test="25d")
    options = {"validation": "10d", "embargo": "2d", "seed": 7, "seeds": 2}
    runs = planned(daily(), folds=folds, **options).runs
    assert [run.folder for run in runs] == [f"fold-{f}-seed-{s}" for f in (0, 1) for s in (7, 8)]
    assert runs[3].ranges == {
        "train": days(25, 63),
        "validation": days(65, 73),
        "test": days(75, 100),
    }
    assert planned(daily(), folds={"train": "50d", "test": "25d"}, **options).runs == runs


@pytest.mark.parametrize("episode", [{}, {"start": "random", "steps": 30}, {"steps": 5}])
def test_no_episode_leaves_its_range(episode):
    training = planned(daily(**episode), training=days(20, 60), validation=days(70, 90))
    (run,) = training.runs
    learning = ranges.for_training(training.composition, run.ranges)
    for name, composition in (
        ("train", learning),
        ("validation", ranges.held_out(learning, "validation", run.ranges)),
    ):
        envs = envrack.make_vec(composition.description["manifest"], 64)
        times = [
            envs.reset(seed=0)[1]["time"],
            *(envs.step([1] * 64)[4]["time"] for _ in range(80)),
        ]
        start, end = (pd.Timestamp(time).value for time in run.ranges[name])
        assert (np.min(times), np.max(times)) == (start + 86_400 * 10**9, end)


@pytest.mark.parametrize(("limit", "start"), [(None, "first"), (5, "random")])
def test_a_time_limit_does_not_keep_validation_to_the_first_days(limit, start):
    composition = trainable(Recipe(daily(), max_episode_steps=limit))
    held_out = ranges.held_out(composition, "validation", {"validation": days(70, 90)})
    assert held_out.episode["start"] == start


def test_a_side_table_does_not_stretch_the_range():
    later = {"type": "synthetic", "rows": 900, "period": "1d"}
    assert planned(market(data=DAILY | {"other": later})).runs[0].ranges == {"train": days(0, 100)}


FOLD = (days(0, 50), days(50, 70))
ORDER, WEIGHTS = {"type": "order"}, {"type": "continuous"}


@pytest.mark.parametrize(
    ("manifest", "options", "words"),
    [
        (
            daily(to=day(60)),
            {"validation": days(59, 80)},
            "validation range.*overlaps the training",
        ),
        (
            daily(),
            {"training": days(0, 60), "test": days(10, 20)},
            "test range.*overlaps the train",
        ),
        (daily(), {"validation": days(60, 81), "test": days(80, 90)}, "overlaps the validation"),
        (daily(), {"training": days(50, 90), "validation": days(10, 40)}, "comes before"),
        (daily(), {"validation": days(0, 50)}, "overlaps the training"),
        (daily(), {"folds": [(days(0, 51), days(50, 70))]}, "overlaps the training"),
        (daily(), {"folds": [FOLD, (days(0, 60), days(60, 90))]}, "overlaps the test"),
        (daily(), {"folds": [FOLD], "validation": days(40, 50)}, "give a duration"),
        (daily(), {"folds": [FOLD], "test": "5d"}, "range of its own"),
        (daily(), {"validation": days(100, 120)}, "holds none of the data"),
        (daily(), {"validation": days(99, 100)}, "the validation range.*two bars"),
        (daily(), {"validation": days(80, 70)}, "end after it starts"),
        (daily(), {"validation": "100d"}, "leaves nothing"),
        (daily(), {"validation": "2020-03-01"}, "range of dates, or a duration"),
        (daily(), {"validation": "50d", "embargo": "50d"}, "embargo: it leaves nothing"),
        (daily(), {"embargo": "5d"}, "embargo"),
        (daily(), {"validate_every": 5}, "also give validation"),
        (dice(), {"validation": "5d"}, "no dates"),
        (daily(), {"algorithm": "sca"}, "did you mean 'sac'"),
        (daily(), {"algorithm": "sac"}, "continuous action.*3 choices.*use ppo"),
        (daily(), {"algorithm": "masked_ppo"}, "needs an action mask"),
        (market(action=WEIGHTS), {"algorithm": "dqn"}, "one discrete choice.*sac"),
        (market(action=ORDER), {"algorithm": "sac"}, "'size' .continuous"),
        (dice("pair"), {"algorithm": "dqn"}, "2 elements"),
        (market(features={}), {}, "no observation"),
        (daily(), {"hyperparameters": {"gamma": 1.5}}, "gamma: give a number from 0 to 1"),
        (daily(), {"hyperparameters": {"n_steps": 0}}, "n_steps"),
        (daily(), {"hyperparameters": {"seed": 1}}, "sets seed itself"),
        (daily(), {"network": [64, 0]}, "network"),
        (daily(), {"seeds": [1, 1]}, "different seeds"),
        (daily(), {"seed": -1}, "seed"),
        (daily(), {"steps": 0}, "steps"),
        (daily(), {"sedes": 2}, "did you mean 'seeds'"),
        (daily(), {"watch": True}, "as a file"),
        (daily(), {"watch": True, "seeds": 2}, "one at a time"),
        (daily(), {"resume": True}, "holds no training"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(tmp_path, manifest, options, words):
    with pytest.raises(envrack.InputError, match=words):
        envrack.train(manifest, tmp_path / "out", **{"steps": 100} | options)
    assert not (tmp_path / "out").exists()


def test_the_world_outside_is_refused(tmp_path):
    class Siren(envrack.Component):
        external = True

        def create(self, setup):
            pass

    replayed = {"raw": DAILY["bars"], "bars": {"type": "replay", "table": "raw", "history": 50}}
    for manifest in (market(data=replayed, env="trading"), market(features={"siren": Siren()})):
        with pytest.raises(envrack.InputError, match="is live, or acts on the world outside"):
            envrack.train(manifest, tmp_path / "out", 100)


def test_a_python_env_cannot_ignore_a_range_in_silence():
    with pytest.raises(envrack.InputError, match="takes no ranges"):
        planned(dice() | {"data": DAILY}, validation="10d")


def test_the_manifest_may_name_the_policy_that_is_to_be_trained():
    assert planned(market(policy={"type": "trained", "path": "not yet"})).runs


@pytest.mark.parametrize("name", ["training.json", "manifest.json", "policy.onnx", "seed-1"])
def test_nothing_is_written_over(tmp_path, name):
    (tmp_path / "notes.txt").write_text("mine")
    assert planned(daily(), tmp_path, seeds=2).runs
    (tmp_path / name).write_text("mine")
    with pytest.raises(envrack.InputError, match="name another folder"):
        envrack.train(daily(), tmp_path, 100, seeds=2)
    assert (tmp_path / name).read_text() == "mine"


def begin(training, scores):
    """Leaves the folder as runs with these validation scores would."""
    out = training.config.out
    folder.write_record(out, training.config.steps, training.config.choices)
    for run, score in zip(training.runs, scores, strict=False):
        (out / run.folder).mkdir(exist_ok=True)
        seen = identity.identity_of(ranges.for_training(training.composition, run.ranges))
        progress = {"steps": 9, "saved_at": 5, "score": score, "validations": 3}
        archive.write(
            out / run.folder / folder.CHECKPOINT, {"progress": progress, "identity": seen}
        )


def test_resuming_needs_the_same_manifest_data_and_options(tmp_path):
    first = planned(daily(), tmp_path, seeds=2, validation="10d", hyperparameters={"gamma": 0.5})
    begin(first, [1.0])
    again = planned(daily() | {"description": "new"}, tmp_path, None, True, validation="240h")
    assert (again.config, again.runs) == (first.config, first.runs)
    assert planned(daily(), tmp_path, 10**6, True).config.choices == first.config.choices
    other = {"bars": DAILY["bars"] | {"seed": 1}}
    swapped = dict(reversed(daily()["features"].items()))
    for entries, options, words in (
        ({"data": other}, {}, "the table 'bars' has changed"),
        ({"reward": {"type": "pnl"}}, {}, 'reward was "log_return" and is "pnl"'),
        ({"action": {"type": "levels", "levels": [1, 0, -1]}}, {}, "action.levels was"),
        ({"features": swapped}, {}, "the order of features"),
        ({}, {"seeds": 3}, r"began with \[0, 1\]"),
        ({}, {"hyperparameters": {"gamma": 0.6}}, "0.5"),
    ):
        with pytest.raises(envrack.InputError, match=words):
            planned(daily() | entries, tmp_path, None, True, **options)
    checkpoint = tmp_path / "seed-0" / folder.CHECKPOINT
    checkpoint.write_bytes(checkpoint.read_bytes()[:-40])
    with pytest.raises(envrack.InputError, match="cannot be read"):
        planned(daily(), tmp_path, None, True)


def test_a_study_chooses_within_its_last_fold_and_counts_every_candidate(tmp_path):
    folds = {"train": "50d", "test": "25d"}
    training = planned(daily(), tmp_path, seeds=2, folds=folds, validation="10d")
    begin(training, [9.0, 1.0, -3.0, -2.0])
    folder.write_study(tmp_path, training.runs, 10)
    assert json.loads((tmp_path / "study.json").read_text())["unfinished"] == 4
    folder.write_study(tmp_path, training.runs, 9)
    study = json.loads((tmp_path / "study.json").read_text())
    assert (study["envrack_study"], study["chosen"], study["trials"]) == (1, "fold-1-seed-1", 12)
    assert study["unfinished"] == 0
    assert [(run["fold"], run["seed"], run["validation_score"]) for run in study["runs"]] == [
        (0, 0, 9), (0, 1, 1), (1, 0, -3), (1, 1, -2)
    ]  # fmt: skip


def test_data_that_fall_in_no_fold_get_a_notice(caplog):
    planned(daily(), folds={"train": "50d", "test": "25d"})
    assert "no fold" not in caplog.text
    planned(daily(), folds={"train": "50d", "test": "30d"})
    assert f"from {day(80)} to {day(100)} are in no fold" in caplog.text


def test_minutes_meant_as_months_are_blamed_on_the_folds():
    with pytest.raises(envrack.InputError, match=r'^folds: .*six months are "182d"'):
        planned(daily(), folds={"train": "10d", "test": "6m"})


def test_a_checkpoint_keeps_every_type_and_loads_no_pickle(tmp_path):
    value = {0: (np.float32(1.5), [None, 2**100, "a"]), "dict": {"array": np.eye(2)}, "b": b"\0x"}
    archive.write(file := tmp_path / "file.npz", {"part": value, "objects": np.array([{}])})
    assert_same(archive.read(file, "part"), value)
    with pytest.raises(envrack.InputError, match="cannot be read"):
        archive.read(file, "objects")


def test_the_commands_flags_are_the_functions_options():
    words = """m.json --out o --lanes 2e1 --network 32,16 --no-normalize --from 2020-01-02
        --hyper learning_rate=3e-4 --hyper policy_kwargs.activation_fn=ReLU
        --validation 2020-02-01.. --test 5d --walk-forward 30d,5d --anchored"""
    options = _options(_parser().parse_args(words.split()))
    assert {name: value for name, value in options.items() if value is not None} == {
        "num_envs": 20,
        "network": [32, 16],
        "normalize": False,
        "training": ("2020-01-02", None),
        "hyperparameters": {"learning_rate": 3e-4, "policy_kwargs": {"activation_fn": "ReLU"}},
        "validation": ["2020-02-01", None],
        "test": "5d",
        "folds": {"train": "30d", "test": "5d", "anchored": True},
    }


def test_the_command_refuses_with_exit_code_2_and_says_what_to_install(cli):
    words = ["train", ROOT / "examples/manifests/planted.json", "--out", "out", "--steps", "9"]
    assert "exchange.fee" in cli(*words, "--set", "exchange.fee=x", expect=2).stderr
    no_torch = cli.with_module("torch", "raise ModuleNotFoundError('No module named torch')")
    lacking = cli(*words, "--json", env=no_torch, expect=2)
    assert "pip install envrack[train]" in lacking.stderr and lacking.stdout == ""
    assert not (cli.folder / "out").exists()
