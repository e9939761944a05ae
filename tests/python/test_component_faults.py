"""Python components that misbehave, and how long their objects live."""

import gc
import re
import weakref

import envrack
import numpy as np
import pytest
from envrack.components import Table
from support.components import Drawdown, Steps
from support.gym import market, play


def test_a_python_env_cannot_send_native_components_out_of_their_table():
    class Runaway(envrack.Component):
        def create(self, setup):
            setup.publish(setup.table("bars"), "execution_bars")
            self.bar = setup.declare("bar", int)
            setup.declare("action", flags="action")

        def step(self, lanes):
            lanes[self.bar] += 399

    env = envrack.make(
        {"envrack": 1, "data": market()["data"], "env": Runaway()},
        reward=envrack.FormulaReward("bar"),
    )
    env.reset()
    assert env.step(0.0)[1] == 399
    with pytest.raises(envrack.Failure, match="bar is 798, outside"):
        env.step(0.0)


@pytest.mark.parametrize(
    ("stage", "misdeed", "words"),
    [
        ("create", lambda self, setup: setup.declare("equity", complex), "no type"),
        ("create", lambda self, setup: setup.declare("x", shape=(2**31,) * 4), "too large"),
        ("create", lambda self, setup: setup.declare("x", shape=0), "length 0"),
        ("create", lambda self, setup: setup.declare("x", shape=2.5), "whole number"),
        ("create", lambda self, setup: setup.state("x", (3,)), "no type"),
        ("create", lambda self, setup: setup.declare("x", categories="up"), "list of names"),
        ("create", lambda self, setup: setup.publish({"a": [1]}, "t"), "takes a Table"),
        ("observe", lambda self, lanes: np.ones(len(lanes)), "returned a value"),
        ("validate", lambda self, lanes: False, "returned a value"),
        ("create", lambda self, setup: setup.input("equty"), "did you mean"),
        ("create", lambda self, setup: setup.table("bar"), "did you mean"),
        ("create", lambda self, setup: setup.publish(Table({"a": [1], "b": []}), "t"), "rows"),
        ("step", lambda self, lanes: lanes[self.out], "only `observe`"),
        ("step", lambda self, lanes: lanes["count"], "index lanes with"),
        ("step", lambda self, lanes: lanes[self.count].resize(99, refcheck=False), "dense array"),
        ("observe", lambda self, lanes: lanes.__setitem__(self.count, 1), "may not write"),
        ("observe", lambda self, lanes: lanes.__setitem__(self.out, np.inf), "must be finite"),
        ("observe", lambda self, lanes: lanes.__setitem__(self.out, [1, 2, 3]), "broadcast"),
    ],
)
def test_a_faulty_component_is_reported(stage, misdeed, words):
    stages = {"step": lambda *_: None, "observe": lambda *_: None, stage: misdeed}
    with pytest.raises(envrack.Error, match=f"(?s)features.bad.*{words}"):
        env = envrack.make(market(features={"bad": type("Bad", (Steps,), stages)()}))
        env.reset()
        env.step(0)


def test_a_failed_swap_leaves_the_old_component():
    class Broken(Steps):
        def observe(self, lanes):
            raise RuntimeError("not yet")

    env = envrack.make(market(features={"a": Steps()}))
    env.reset()
    env.step(0)
    with pytest.raises(envrack.Failure, match="not yet"):
        env.swap("features.a", Broken())
    assert env.step(0)[0]["a"] == 2


def test_what_a_component_keeps_stays_harmless():
    kept = []

    class Hoarder(Steps):
        def create(self, setup):
            super().create(setup)
            kept.append(setup)

        def step(self, lanes):
            super().step(lanes)
            kept.append((lanes, lanes[self.count]))

    env = envrack.make(market(features={"a": Hoarder()}))
    env.reset()
    env.step(0)
    setup, (lanes, array) = kept
    array += 100
    assert env.step(0)[0]["a"] == 2
    env.close()
    assert array == 101
    for stale in (lambda: setup.state("late"), lanes.uniform, lambda: lanes.objects):
        with pytest.raises(envrack.Error, match="only during"):
            stale()


def test_a_cycle_through_components_is_collected():
    closed = []

    class Clingy(Steps):
        def open(self, lane):
            return [self.owner]

        def close(self, holder):
            closed.append(len(holder))

    feature = Clingy()
    feature.owner = []
    env = envrack.make_vec(market(features={"a": feature}), 2)
    feature.owner.append(env)
    env.reset()
    alive = weakref.ref(env)
    del env, feature
    gc.collect()
    assert alive() is None and closed == [1, 1]


def test_swapped_out_components_are_freed():
    env = envrack.make_vec(market(features={"a": Steps()}), 2, reward=Drawdown(0))
    env.reset()
    counts = []
    for number in range(2, 6):
        env.swap("features.a", Steps(number))
        env.swap("reward", Drawdown(number))
        gc.collect()
        counts.append(sum(type(item) in (Steps, Drawdown) for item in gc.get_objects()))
    assert len(set(counts)) == 1


def test_state_that_is_kept_on_the_component_gets_a_warning(caplog):
    class Forgetful(Steps):
        def step(self, lanes):
            self.last = lanes[self.count]

    env = envrack.make(market(features={"good": Steps(), "bad": Forgetful()}))
    env.reset()
    play(env, 3)
    (record,) = caplog.records
    assert re.match(r"features\.bad.*self\.last.*setup\.state", record.getMessage())


@pytest.mark.parametrize(("name", "flag"), [("results", "info"), ("length", "result")])
def test_a_signal_cannot_take_a_key_that_info_has_anyway(name, flag):
    class Squatter(envrack.Component):
        def create(self, setup):
            setup.declare(flags=flag)

    env = envrack.make(market())
    with pytest.raises(envrack.InputError, match=f"{name}.*rename"):
        env.swap(f"features.{name}", Squatter())
    assert name not in env.describe()["manifest"]["features"]
    with pytest.raises(envrack.InputError, match=f"{name}.*rename"):
        envrack.make(market(features={name: Squatter()}))
