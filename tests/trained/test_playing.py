"""The plugin `trained` and `load_policy` play a policy's folder."""

import json
import os
import pickle
import shutil
from pathlib import Path

import envrack
import numpy as np
import pytest
from support.cli import read_csv
from support.components import dice
from support.gym import assert_same, market, run_python, uneven
from support.networks import save_toy

ORDERS = market(action={"type": "order"})
PORTFOLIO = market(
    data={"bars": {"type": "synthetic", "rows": 400, "symbols": 3}},
    action={"type": "weights", "gross": 1},
)


def playing(manifest, folder):
    return manifest | {"policy": {"type": "trained", "path": str(folder)}}


@pytest.fixture(scope="module")
def recurrent(tmp_path_factory):
    """Its environment keeps the helper process alive for the other tests."""
    folder = save_toy(tmp_path_factory.mktemp("recurrent"), market(), memory=3)
    with envrack.make(playing(market(), folder)):
        yield folder


@pytest.mark.parametrize(
    "manifest, options",
    [
        (uneven(), {"memory": 3}),
        (ORDERS, {}),
        (PORTFOLIO, {}),
        (dice("face", "free", "pair"), {"masked": True}),
    ],
)
def test_the_plugin_and_python_act_alike(recurrent, tmp_path, manifest, options):
    envs = envrack.make_vec(playing(manifest, save_toy(tmp_path, manifest, **options)), 9)
    player, (observation, _), seen = (
        envrack.load_policy(tmp_path).player(envs),
        envs.reset(seed=1),
        set(),
    )
    for _ in range(30):
        actions, running = (
            player(observation),
            ~(envs.signal("terminated") | envs.signal("truncated")),
        )
        for ours, theirs in zip(parts_of(actions), parts_of(envs.policy_actions()), strict=True):
            assert_same(ours[running], theirs[running])
        observation, _, _, _, info = envs.step(actions)
        assert not np.any(info.get("cheated"))
        seen.add(parts_of(actions)[0].tobytes())
    assert len(seen) > 10


def parts_of(actions):
    return list(actions.values()) if isinstance(actions, dict) else [actions]


def test_memory_starts_afresh_with_each_episode(recurrent):
    env = envrack.make(playing(market(steps=30), recurrent))

    def episode():
        env.reset(seed=4)
        return [env.step(env.policy_actions())[1] for _ in range(30)]

    assert episode() == episode()


def test_python_takes_one_observation_or_many_in_either_form(tmp_path):
    policy = pickle.loads(pickle.dumps(envrack.load_policy(save_toy(tmp_path, PORTFOLIO))))
    wanted = policy(envrack.make_vec(PORTFOLIO, 3).reset(seed=2)[0])
    assert_same(policy(envrack.make_vec(PORTFOLIO, 3, flatten=True).reset(seed=2)[0]), wanted)
    for flatten in (False, True):
        env = envrack.make(PORTFOLIO, flatten=flatten)
        observation = env.reset(seed=2)[0]
        assert policy.player(env)(observation) == pytest.approx(wanted[0], abs=1e-6)
        assert policy(observation) in env.action_space
    for wrong in ({"market": np.zeros((3, 4, 5))}, np.zeros(7), None):
        with pytest.raises(envrack.InputError, match="observation"):
            policy(wrong)


def test_a_masked_policy_needs_its_mask(tmp_path):
    manifest = market(action={"type": "levels", "mask": True})
    policy = envrack.load_policy(save_toy(tmp_path, manifest, masked=True))
    with pytest.raises(envrack.InputError, match="had a mask in training"):
        policy.player(envrack.make(market()))
    with pytest.raises(envrack.InputError, match=r"use policy\.player"):
        policy(envrack.make(manifest).reset()[0])


def test_a_swap_is_checked_in_the_same_way(recurrent):
    env, twin = (envrack.make(playing(market(steps=30), recurrent)) for _ in range(2))
    for one in (env, twin):
        one.reset(seed=1)
        for _ in range(5):
            one.step(one.policy_actions())
    with pytest.raises(envrack.InputError, match=r"features\.market\.normalize"):
        env.swap("features.market.normalize", "zscore")
    env.swap("reward", {"type": "pnl"})
    for _ in range(20):
        assert_same(*(one.step(one.policy_actions())[0] for one in (env, twin)))

    plain = envrack.make(market())
    player = envrack.load_policy(recurrent).player(plain)
    player(plain.reset()[0])
    with pytest.raises(envrack.InputError, match=r"features\.market\.normalize"):
        player(plain.swap("features.market.normalize", "zscore"))


def test_it_plays_live_as_on_the_file_though_its_folder_is_trained_again(recurrent, tmp_path):
    bars = market()["data"]["bars"]
    past = market(env={"type": "trading", "episode": {"start": "2020-01-09T07:00:00Z"}})
    live = market(
        data={"past": bars, "bars": {"type": "replay", "table": "past"}}, env={"type": "trading"}
    )
    folder = shutil.copytree(recurrent, tmp_path / "policy")
    envs = [envrack.make(playing(manifest, folder)) for manifest in (past, live)]
    assert_same(*(env.reset()[0] for env in envs))
    save_toy(folder, market(), memory=3, seed=1)
    for _ in range(40):
        assert_same(*(env.step(env.policy_actions())[:2] for env in envs))


def test_the_command_plays_a_study_and_resumes_its_memory(cli, recurrent):
    manifest = cli.write("manifest.json", uneven())
    folder = shutil.copytree(recurrent, cli.folder / "study" / "seed-1")
    cli.write("study/study.json", {"envrack_study": 1, "runs": [], "chosen": "seed-1"})
    run = ["run", manifest, "--policy", "study", "--lanes", 3, "--episodes", 99, "--steps", 40]
    cli(*run, "--trace", "trace.csv", "--checkpoint", "saved", "--checkpoint-every", 25)
    whole = read_csv(cli.folder / "trace.csv")
    assert len({row["action"] for row in whole}) >= 3
    (cli.folder / "trace.csv").unlink()
    assert "resuming after 25 steps" in cli("run", "--resume", "saved").stderr
    assert read_csv(cli.folder / "trace.csv") == whole

    refusal = cli(*run, "--set", "action.levels=[1,0,-1]", expect=2).stderr
    assert "action.levels: it was [-1, 0, 1] in training, and is [1, 0, -1] now" in refusal
    save_toy(folder, market(), memory=3, seed=1)
    assert (
        "has changed since the run" in cli("run", "--replay", "trace.csv.run.json", expect=2).stderr
    )


def test_a_snapshot_holds_the_memory(recurrent):
    envs = envrack.make_vec(playing(market(steps=30), recurrent), 4)
    envs.reset(seed=1)

    def play(steps):
        return [envs.step(envs.policy_actions())[1] for _ in range(steps)]

    play(6)
    snapshot, first = envs.snapshot(), play(15)
    envs.restore(snapshot)
    assert_same(play(15), first)


def test_playing_needs_no_pytorch_and_no_pickle_and_sends_nothing(cli, recurrent):
    watcher = """
import os, sys
def watch(event, details):
    name = details[0] if event == "import" else ""
    if name == "onnxruntime.capi._pybind_state":
        os.write(2, f"telemetry off: {os.environ.get('ORT_DISABLE_TELEMETRY')}\\n".encode())
    if event == "pickle.find_class" or name.split(".")[0] in ("torch", "stable_baselines3"):
        os._exit(9)
sys.addaudithook(watch)
"""
    watched = cli.with_module("sitecustomize", watcher)
    script = """
        import envrack, json, os, sys
        os.dup2(1, 2)
        env = envrack.make(json.loads(sys.argv[1]))
        observation = env.reset(seed=1)[0]
        assert envrack.load_policy(sys.argv[2]).player(env)(observation) == env.policy_actions()
    """
    manifest = json.dumps(playing(market(), recurrent))
    variables = os.environ | watched | {"ORT_DISABLE_TELEMETRY": "0"}
    assert run_python(script, manifest, recurrent, env=variables) == "telemetry off: 1\n" * 2


def edit_record(folder, **changes):
    record = json.loads((folder / "policy.json").read_text())
    (folder / "policy.json").write_text(json.dumps(record | changes))


DAMAGE = {
    "there is no such folder": shutil.rmtree,
    "neither policy.json nor study.json": lambda f: (f / "policy.json").unlink(),
    "it is not JSON": lambda f: os.truncate(f / "policy.json", 100),
    "envrack did not write": lambda f: (f / "policy.json").write_text("[]"),
    "its format is 2": lambda f: edit_record(f, envrack_policy=2),
    "changed since it was saved": lambda f: edit_record(f, interface=None),
    "policy.onnx: it is missing": lambda f: (f / "policy.onnx").unlink(),
    "not the one that policy.json describes": lambda f: os.truncate(f / "policy.onnx", 100),
    "has no policy there": lambda f: (f / "study.json").write_text('{"envrack_study": 1}'),
}


@pytest.mark.parametrize("words", DAMAGE)
def test_a_damaged_or_foreign_folder_is_refused(recurrent, tmp_path, words):
    folder = shutil.copytree(recurrent, tmp_path / "policy")
    DAMAGE[words](folder)
    with pytest.raises(envrack.InputError, match=words):
        envrack.load_policy(folder)
    with pytest.raises(envrack.InputError, match=words):
        envrack.make(playing(market(), folder))


def test_a_record_may_be_saved_again_by_an_editor(recurrent, tmp_path):
    folder = shutil.copytree(recurrent, tmp_path / "policy")
    text = json.dumps(json.loads((folder / "policy.json").read_text()), sort_keys=True, indent=4)
    (folder / "policy.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert envrack.load_policy(folder).check(envrack.make(market())) == []


@pytest.mark.parametrize("renames", range(4))
def test_a_save_that_is_cut_short_leaves_one_whole_policy(tmp_path, monkeypatch, renames):
    save_toy(tmp_path, market(), training={"seed": 0})
    replace, left = Path.replace, iter(range(renames))

    def fragile(path, target):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", fragile)
        save_toy(tmp_path, market(), seed=1, training={"seed": 1})
    assert envrack.load_policy(tmp_path).training == {"seed": int(renames > 1)}
    save_toy(tmp_path, market(), seed=2)
    assert sorted(os.listdir(tmp_path)) == ["manifest.json", "policy.json", "policy.onnx"]


def test_a_paper_account_keeps_the_memory_over_a_restart(cli, recurrent):
    data = {"past": market()["data"]["bars"], "bars": {"type": "replay", "table": "past"}}
    live = playing(market(data=data, env={"type": "trading"}), recurrent)

    def rewards(manifest, steps):
        with envrack.make(manifest) as env:
            env.reset()
            return [env.step(env.policy_actions())[1] for _ in range(steps)]

    kept = live | {"persist": {"path": str(cli.folder / "paper.state")}}
    assert rewards(kept, 7) + rewards(kept, 13) == rewards(live, 20)
