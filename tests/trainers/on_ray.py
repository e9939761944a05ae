"""A head with no CPUs and a second node, so that all work crosses to another raylet."""

import contextlib
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import envrack
import numpy as np
import pandas as pd
import pytest
from envrack import rllib
from support.cli import ENVRACK, ROOT
from support.gym import market, uneven

LOOPBACK = "127.0.0.1"


@pytest.fixture(scope="module")
def connect():
    assert "ray" not in sys.modules, "Ray reads its settings when it is imported"
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as home:
        # Without this file, Ray asks the clouds' metadata services where it is, even with usage
        # statistics and the dashboard off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        patch.setenv("HOME", home)
        patch.setenv("RAY_TMPDIR", home)
        # On any system, this stops Ray from finding its address by a route to a public server.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        # A cluster would still report that statistics are off.
        patch.setenv("RAY_USAGE_STATS_REPORT_URL", "")
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setenv("RAY_enable_worker_prestart", "0")
        patch.delenv("RAY_ADDRESS", raising=False)
        import ray
        from ray.cluster_utils import Cluster

        # A machine with a TPU would ask a metadata service for its type.
        node = {"node_ip_address": LOOPBACK, "num_gpus": 0, "resources": {"TPU": 0}}
        cluster = Cluster()

        @contextlib.contextmanager
        def session(**runtime_env):
            ray.init(cluster.address, runtime_env=runtime_env, _node_ip_address=LOOPBACK)
            try:
                assert [one["NodeManagerAddress"] for one in ray.nodes()] == [LOOPBACK] * 2
                yield
            finally:
                ray.shutdown()

        try:
            cluster.add_node(num_cpus=0, include_dashboard=False, **node)
            cluster.add_node(num_cpus=2, **node)
            yield session
        finally:
            cluster.shutdown()


def evaluate(manifest, **options):
    return envrack.evaluate(
        lambda seen: np.where(seen["market"][:, -1, 3] > seen["market"][:, -2, 3], 2, 0),
        manifest,
        seeds=5,
        num_envs=2,
        **options,
    )


def test_tasks_give_the_same_results_as_one_process(connect):
    folds = envrack.walk_forward("2020-01-01", "2020-01-12", train="4d", test="3d")
    with connect():
        for manifest, options in ((uneven(), {}), (market(), {"ranges": folds})):
            pd.testing.assert_frame_equal(
                evaluate(manifest, ray=True, **options),
                evaluate(manifest, **options),
                check_exact=True,
            )
    with pytest.raises(envrack.InputError, match=r"ray\.init"):
        evaluate(market(), ray=True)


def test_a_third_partys_plugin_reaches_the_workers(connect, tmp_path, monkeypatch):
    prefix = subprocess.check_output([ENVRACK, "--cmake-dir"], text=True).strip()
    source, build = ROOT / "examples/plugins/drawdown_reward", tmp_path / "build"
    subprocess.check_call(["cmake", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}"])
    subprocess.check_call(["cmake", "--build", build])
    shipped = tmp_path / "shipped"
    shipped.mkdir()
    (build / "drawdown_reward.so").rename(shipped / "drawdown_reward.so")
    # The nodes are running already, so only this process learns of the folder.
    monkeypatch.setenv("ENVRACK_PLUGIN_PATH", str(shipped))
    manifest = market(reward={"type": "drawdown_aware"})
    with connect(), pytest.raises(envrack.InputError, match="drawdown_aware"):
        evaluate(manifest, ray=True)
    with connect(working_dir=str(shipped), env_vars={"ENVRACK_PLUGIN_PATH": "."}):
        results = evaluate(manifest, ray=True)
    pd.testing.assert_frame_equal(results, evaluate(manifest), check_exact=True)


def policies(folder):
    return {file.parent.name: file.read_bytes() for file in folder.glob("*/policy.onnx")}


def test_seeds_and_folds_train_to_the_same_policies_as_in_one_process(connect, tmp_path):
    options = {"seeds": 2, "folds": {"train": "8d", "test": "4d"}, "validation": "2d"}
    options |= {"steps": 512, "reward": lambda prev_equity, curr_equity, info: curr_equity / 1e4}
    with pytest.raises(envrack.InputError, match=r"ray\.init"):
        envrack.train(market(), tmp_path / "there", ray=True, **options)
    with connect():
        envrack.train(market(), tmp_path / "there", ray=True, **options)
        with pytest.raises(envrack.Failure, match="ZeroDivisionError"):
            envrack.train(market(), tmp_path / "failed", 512, ray=True, reward=lambda *_: 1 / 0)
    envrack.train(market(), tmp_path / "here", **options)
    assert policies(tmp_path / "there") == policies(tmp_path / "here")
    assert len(set(policies(tmp_path / "here").values())) == 4
    assert len({(tmp_path / name / "study.json").read_text() for name in ("here", "there")}) == 1


def test_the_command_starts_a_cluster_of_its_own_and_stops_it_on_ctrl_c(cli, monkeypatch):
    cli.write("ray_bootstrap_config.yaml", "{}")  # Should the command lose its own.
    monkeypatch.setenv("HOME", str(cli.folder))
    words = ["train", cli.write("m.json", market()), "--out", "out", "--json", "--ray"]
    words += ["--seeds", "2", "--steps", "1e9", "--lanes", "8"]
    with subprocess.Popen(
        [ENVRACK, *words], cwd=cli.folder, stdout=subprocess.PIPE, start_new_session=True
    ) as process:
        try:
            deadline = time.monotonic() + 300
            while not list(cli.folder.glob("out/*/events.*")):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
        finally:
            os.killpg(process.pid, signal.SIGINT)  # As a terminal does.
        result = json.loads(process.communicate(timeout=120)[0])
    assert (process.returncode, result["interrupted"]) == (1, True)
    cli("run", "m.json", "--policy", "out")


def test_the_rllib_example_learns(connect):
    with connect():
        returns = runpy.run_path(str(ROOT / "examples/python/rllib_ppo.py"))["main"]()
    assert returns[-1] > 2 > returns[0], returns


def test_rllib_is_told_when_it_would_step_lanes_one_by_one():
    with pytest.raises(envrack.InputError, match="vector_entry_point"):
        rllib.Env({"manifest": market()})
