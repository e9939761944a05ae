"""What the package has promised. Add to it, and never change or remove a line."""

import re

import envrack
import pytest
from envrack.components import Table
from envrack.components._signal import FLAGS
from support.cli import ROOT
from support.gym import market
from support.surface import OPTIONS, SHAPING, breaks, controls, signature_breaks

LANES = "num_envs=1, *, threads=None, autoreset_mode=AutoresetMode.NEXT_STEP, copy=True"
PLAYING = "seeds=1, ranges=None, baselines=None, num_envs=64, flatten=None, ray=False"
JUDGING = "start=None, end=None, seeds=None, trials=None, random=True, flatten=None"
COLLECTING = "episodes=100, seed=0, num_envs=64, flatten=None, info=()"
MANNER = "resume=False, watch=False, ray=False, threads=None, device='cpu', progress=True"
CHOICES = (
    "algorithm=..., hyperparameters=..., network=..., normalize=..., num_envs=..., grid=..., "
    "seed=..., seeds=..., training=..., validation=..., test=..., folds=..., embargo=..., "
    "validation_episodes=..., validate_every=..."
)
DETAILS = "flags=(), low=-inf, high=inf, categories=(), labels=(), description=''"
TIMING = "known_at=None, period=0, dates_only=False, open=False"

PACKAGE = f"""
    envrack.__version__
    envrack.make(manifest, *, {OPTIONS})
    envrack.make_vec(manifest, {LANES}, {OPTIONS})
    envrack.register(id, manifest, *, {OPTIONS})
    envrack.Env < gymnasium.Env
    envrack.Env(manifest, *, {OPTIONS})
    {controls("envrack.Env")}
    envrack.VectorEnv < gymnasium.vector.VectorEnv
    envrack.VectorEnv(manifest, {LANES}, {OPTIONS})
    {controls("envrack.VectorEnv")}
    envrack.Env.action_masks(self)
    envrack.VectorEnv.action_masks(self)
    envrack.rllib.Env < envrack.VectorEnv
    envrack.rllib.Env(config)

    envrack.evaluate(policy, manifest, *, {PLAYING}, {SHAPING})
    envrack.judge(manifest, policies=None, *, {JUDGING}, {SHAPING})
    envrack.check(manifest, *, timeout=30, {OPTIONS})
    envrack.CheckResult
    envrack.collect(manifest, policy=None, *, out, {COLLECTING}, {SHAPING})
    envrack.train(manifest, out, steps=None, *, {MANNER}, {CHOICES}, {SHAPING})
    envrack.Study(folder, runs, chosen, trials)
    envrack.gap(manifest, journal=None, *, simulated=None, data=None, set=None, plugin_paths=None)
    envrack.walk_forward(start, end, *, train, test, anchored=False)
    envrack.Fold(train, test)
    envrack.SwapReport(kept, migrated, started, removed, reloaded, reasons, spaces_changed)
    envrack.Revert(id, error, gave_way)
    envrack.load_policy(folder)
    envrack.TrainedPolicy.__call__(self, observation)
    envrack.TrainedPolicy.check(self, env, *, accept=())
    envrack.TrainedPolicy.player(self, env, *, accept=())
    envrack.History < gymnasium.Wrapper
    envrack.History(env, *, signals=None)
    envrack.History.frame(self)
    envrack.History.fills(self)
    envrack.History.events(self)
    envrack.History.clear(self)

    envrack.Error < builtins.Exception
    envrack.InputError < envrack.Error builtins.ValueError
    envrack.ActionError < envrack.InputError
    envrack.ResetNeeded < envrack.InputError gymnasium.error.ResetNeeded
    envrack.Failure < envrack.Error builtins.RuntimeError
    envrack.BusyError < envrack.Error builtins.RuntimeError
    envrack.ClosedError < envrack.Error builtins.RuntimeError

    envrack.CustomReward.compute(self, prev_equity, curr_equity, info)
    envrack.CustomReward.reset(self)
    envrack.PnLReward(**keys)
    envrack.LogReturnReward(**keys)
    envrack.SharpeReward(window=None, **keys)
    envrack.SortinoReward(window=None, **keys)
    envrack.DrawdownPenaltyReward(penalty_coeff=None, **keys)
    envrack.DifferentialSharpeReward(eta=None, **keys)
    envrack.FormulaReward(expression, **keys)

    envrack.Component.create(self, setup)
    envrack.Component.external
    envrack.Component.formats
    envrack.components.Component < envrack.Component
    envrack.components.Signal
    envrack.components.Table(columns, stamps=None, *, {TIMING})
    envrack.components.Table.newest(self, times, *, delay=None, missing=None)
    envrack.components.Setup
    envrack.components.Setup.declare(self, name='', dtype=float, shape=(), *, {DETAILS})
    envrack.components.Setup.state(self, name, dtype=float, shape=())
    envrack.components.Setup.observation(self, name='', dtype=np.float32, shape=(), **details)
    envrack.components.Setup.declare(self, *, edited_with='', mask_of='')
    envrack.components.Setup.action_mask(self, action)
    envrack.components.Setup.observations(self)
    envrack.components.Setup.actions(self)
    envrack.components.Setup.reward(self)
    envrack.components.Setup.input(self, name, dtype=None, shape=None)
    envrack.components.Setup.previous(self, name, dtype=None, shape=None)
    envrack.components.Setup.initial(self, name, dtype=None, shape=None)
    envrack.components.Setup.edit(self, name, dtype=None, shape=None)
    envrack.components.Setup.signals(self)
    envrack.components.Setup.table(self, name)
    envrack.components.Setup.publish(self, table, name='')
    envrack.components.Setup.constant(self, name)
    envrack.components.Setup.publish_constant(self, name, value)
    envrack.components.Setup.path(self, path)
    envrack.components.Setup.warm_at(self, time)
    envrack.components.Setup.warm_time(self)
    envrack.components.Setup.allow_passes(self, passes)
    envrack.components.Setup.notice(self, message)
    envrack.components.Lanes
    envrack.components.Lanes.step
    envrack.components.Lanes.episode
    envrack.components.Lanes.objects
    envrack.components.Lanes.uniform(self, draw=0)
    envrack.components.Lanes.normal(self, draw=0)
    envrack.components.Lanes.emit(self, row, event, /, **fields)
    envrack.components.Lanes.notice(self, message)
"""


def missing(names, present):
    return [name for name in names.split() if name not in present]


def test_every_promised_name_and_signature_holds():
    assert breaks(PACKAGE) == []


def test_no_module_is_public_by_accident():
    package = ROOT / "framework/python/envrack"
    modules = [file.relative_to(package).with_suffix("") for file in package.rglob("*.py")]
    names = [str(module).removesuffix("/__init__") for module in modules]
    public = {name for name in names if "/_" not in f"/{name}"}
    assert public == {"components", "rllib", "sb3", "torchrl"}


def test_every_public_name_is_promised():
    assert not missing(" ".join(envrack.__all__), re.findall(r"envrack\.(\w+)", PACKAGE))
    for owner in (envrack.components.Setup, envrack.components.Lanes, envrack.TrainedPolicy):
        names = " ".join(name for name in vars(owner) if not name.startswith("_"))
        assert not missing(names, re.findall(rf"\.{owner.__name__}\.(\w+)", PACKAGE))


def test_the_version_is_that_of_the_build(cli):
    [version] = re.findall(r"project\(envrack VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    assert envrack.__version__ == version and version in cli("--version").stdout.split()


def test_the_flags_of_signals_are_those_of_the_abi():
    header = (ROOT / "sdk/include/envrack/signal.h").read_text()
    bits = re.findall(r"ENVRACK_SIGNAL_(\w+) = 1 << (\d+)", header)
    assert {int(bit): name.lower() for name, bit in bits} == dict(enumerate(FLAGS))


def test_the_keys_of_an_env():
    envs = envrack.make_vec(market(steps=1), autoreset_mode="same_step")
    envs.record_events()
    envs.reset(seed=0)
    info = envs.step([2])[4]
    assert not missing("final_obs _final_obs final_info _final_info", info)
    assert not missing("results _results", info["final_info"])
    assert not missing("return _return length _length", info["final_info"]["results"])
    assert not missing("lane episode step event", envs.take_events()[0])
    parts = "manifest observation_space action_space signals tables constants live notices"
    assert not missing(parts, envs.describe())
    assert envs.autoreset_mode is envs.metadata["autoreset_mode"]


def test_the_columns_of_frames():
    results = envrack.evaluate(lambda _: [1], market(steps=1))
    assert not missing("policy range seed start end return length perf_sharpe", results)
    history = envrack.History(envrack.make(market()))
    assert not missing("lane episode step reward terminated truncated", history.frame())
    assert not missing("episode step event", history.events())
    fill = "episode step time bar symbol quantity price point_value fee cause"
    assert not missing(fill, history.fills())


def test_what_a_component_is_given():
    given = {}

    class Spy(envrack.Component):
        def create(self, setup):
            given.update(signal=setup.input("price"), table=setup.table("bars"))

        def reset(self, lanes):
            given["lanes"] = lanes

    def reward(prev_equity, curr_equity, info):
        given["info"] = info
        return 0

    env = envrack.make(market(features={"spy": Spy()}), reward=reward)
    env.reset()
    env.step(1)
    assert isinstance(given["table"], Table)
    assert not missing("columns stamps known_at period dates_only open", dir(given["table"]))
    assert not missing("name type shape flags low high", dir(given["signal"]))
    assert not missing("begin end pass_number recording", dir(given["lanes"]))
    assert not missing("initial_equity virtual_time filled_orders", given["info"])


@pytest.mark.parametrize(
    ("now", "why"),
    [
        (lambda a, b=1, d=0, *, c=2, e=0, **more: 0, None),
        (lambda a, b=1: 0, "c is gone"),
        (lambda a, *, b=1, c=2: 0, "b is now keyword-only"),
        (lambda a, d=0, b=1, *, c=2: 0, "b has moved"),
        (lambda a, b=1, *, c=3: 0, "c has another default"),
        (lambda a, b=1, *, c=2, d: 0, "d is new, and has no default"),
    ],
)
def test_the_comparison_allows_additions_alone(now, why):
    assert list(signature_breaks("a, b=1, *, c=2", now)) == ([why] if why else [])


def test_the_comparison_notices_a_lost_name_or_base():
    assert len(breaks("envrack.gone\nenvrack.Error < builtins.ValueError\nenvrack.Any")) == 3
