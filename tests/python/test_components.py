"""Components of each kind, written in Python."""

import copy
import math
from datetime import timedelta

import envrack
import numpy as np
import pandas as pd
import pytest
from envrack.components import Table
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import SyncVectorEnv
from support.components import Drawdown, Steps, twins
from support.gym import assert_same, market, play


class Corridor(envrack.Component):
    """A whole env: walk to 0, with a stride and a direction."""

    formats = ("json", "ppm")

    def create(self, setup):
        self.way = setup.declare("way", flags="action", categories=["left", "right"])
        self.stride = setup.declare("stride", int, flags="action", low=1, high=2)
        self.place = setup.declare("place", flags="observed info", low=0, high=20)
        self.arrived = setup.declare("arrived", bool, flags="terminates")
        self.longest = setup.declare("longest", int, flags="setting", low=0, high=9)

    def reset(self, lanes):
        lanes[self.place] = 3 + np.floor(lanes.uniform() * (lanes[self.longest] + 3))

    def validate(self, lanes):
        if ((lanes[self.place] == 20) & (lanes[self.way] == 1)).any():
            raise envrack.InputError("there is a wall")

    def step(self, lanes):
        move = (2 * lanes[self.way] - 1) * lanes[self.stride]
        lanes[self.place] = np.clip(lanes[self.place] + move, 0, 19)
        lanes[self.arrived] = lanes[self.place] == 0
        for row in np.flatnonzero(lanes[self.arrived]):
            lanes.emit(row, "arrival", steps=lanes.step[row])

    def parse(self, lanes, action, text):
        if (action, text) != (self.way, "home"):
            raise envrack.InputError("say left, right or home")
        return 0

    def view(self, lanes, format):
        place = int(lanes[self.place][0])
        return str(place) if format == "json" else b"P6 2 1 255\n" + bytes([place] * 6)


class Haste(envrack.Component):
    def create(self, setup):
        self.value, self.before = setup.reward(), setup.previous("place")
        self.place = setup.input("place")

    def step(self, lanes):
        lanes[self.value] = lanes[self.before] - lanes[self.place]


class Closes(envrack.Component):
    """The twin of a window on the closes."""

    def __init__(self, length):
        self.length = length

    def create(self, setup):
        self.bars, self.time = setup.table("bars"), setup.input("time")
        self.out = setup.observation(shape=(self.length, 1))
        setup.warm_at(self.bars.known_at[self.length - 1])

    def observe(self, lanes):
        rows = self.bars.newest(lanes[self.time])[:, None] + np.arange(1 - self.length, 1)
        lanes[self.out] = self.bars["close"][rows, None]


def corridor():
    return {"envrack": 1, "env": Corridor(), "reward": Haste()}


def test_a_python_feature_equals_its_native_twin():
    window = {"type": "window", "length": 5, "columns": ["close"]}
    assert_same(*twins(market(features={"c": Closes(5)}), market(features={"c": window})))


def test_a_python_source_and_action_equal_their_native_twins():
    class Copy(envrack.Component):
        def create(self, setup):
            raw = setup.table("raw")
            setup.publish(Table(raw.columns, raw.stamps.astype("M8[ns]"), period=raw.period))

    class Levels(envrack.Component):
        def create(self, setup):
            self.action = setup.declare("action", int, flags="action", low=0, high=2)
            self.count, self.unit = (setup.declare(n, int) for n in ("order_count", "order_unit"))
            self.size, self.last = setup.declare("order_size"), setup.state("last", int)
            setup.publish_constant("trading.needs", ["market", "short"])

        def act(self, lanes):
            level = lanes[self.action] - 1
            lanes[self.count] = level != lanes[self.last]
            lanes[self.unit], lanes[self.size], lanes[self.last] = 3, level, level

    data = {"raw": market()["data"]["bars"], "bars": Copy()}
    reference = market(data={"raw": data["raw"], "bars": Copy()})
    ours, theirs = twins(market(data=data, action=Levels()), reference)
    assert_same([step[:4] for step in ours], [step[:4] for step in theirs])
    assert any(step[4]["position"].any() for step in ours)


def test_python_components_run_on_live_data():
    class Feed(envrack.Component):
        """The twin of `replay`."""

        rows = 49

        def create(self, setup):
            self.raw = setup.table("raw")
            self.grow(setup, 1)

        def grow(self, setup, timeout):
            if timeout > 0:
                self.rows += 1
                columns = {name: values[: self.rows] for name, values in self.raw.columns.items()}
                stamps = self.raw.stamps[: self.rows]
                setup.publish(Table(columns, stamps, period=self.raw.period, open=True))

    def story(bars, feature, reward):
        data = {"raw": market()["data"]["bars"], "bars": bars}
        env = envrack.make(market(data=data, env="trading", features={"c": feature}, reward=reward))
        env.reset(seed=0)
        steps = play(env, 5)
        env.swap("features.c", Closes(3))
        return steps + play(env, 5)

    window = {"type": "window", "length": 3, "columns": ["close"]}
    replay = {"type": "replay", "table": "raw", "history": 50}
    assert_same(story(Feed(), Closes(3), Drawdown(0)), story(replay, window, "pnl"))


def test_a_python_gate_edits_orders():
    class LongOnly(envrack.Component):
        def create(self, setup):
            self.size = setup.edit("order_size")

        def act(self, lanes):
            np.maximum(lanes[self.size], 0, out=lanes[self.size])

    envs = envrack.make_vec(market(exchange=[LongOnly(), market()["exchange"]]), 2)
    envs.reset(seed=0)
    assert np.sign(envs.step([0, 2])[4]["position"]).tolist() == [0, 1]


def test_a_python_broker_is_opened_once_and_never_copied():
    log = []

    class Broker(envrack.Component):
        external = True

        def create(self, setup):
            assert setup.constant("allow.real-money") is True
            setup.publish_constant("trading.supports", ["market", "short"])
            self.size, self.equity = setup.input("order_size"), setup.declare("equity")
            setup.declare("position")

        def open(self, lane):
            log.append("open")
            return log

        def close(self, connection):
            connection.append("close")

        def reset(self, lanes):
            lanes[self.equity] = 100

        def act(self, lanes):
            lanes.objects[0].append(lanes[self.size].item())

    manifest = market(exchange=Broker(), features={"c": Closes(1)})
    with pytest.raises(envrack.InputError, match="one lane"):
        envrack.make_vec(manifest, 2, allow=["real-money"])
    with envrack.make(manifest, allow=["real-money"]) as env:
        env.reset(seed=0)
        env.step(2)
        env.swap("reward", "pnl")
        with pytest.raises(envrack.InputError, match="world outside"):
            copy.deepcopy(env)
    assert log == ["open", 1.0, "close"]


@pytest.mark.filterwarnings("ignore:.*spec")
def test_a_whole_env_in_python():
    env = envrack.make(corridor(), render_mode="rgb_array")
    assert env.action_space == spaces.Dict(
        way=spaces.Discrete(2), stride=spaces.Discrete(2, start=1)
    )
    check_env(env, skip_close_check=True)
    env.record_events()
    place = env.reset(seed=0)[1]["place"]
    assert env.view_formats() == ["json", "ppm"] and env.view("json") == b"%d" % place
    assert_same(env.render(), np.full((1, 2, 3), place, np.uint8))
    steps = math.ceil(place / 2)
    for _ in range(steps):
        *_, terminated, _, info = env.step({"way": "home", "stride": 2})
    assert terminated and info["results"] == {"return": place, "length": steps, "arrived": True}
    assert [(event["event"], event["steps"]) for event in env.take_events()] == [("arrival", steps)]
    env.reset()
    with pytest.raises(envrack.ActionError, match="say left, right or home"):
        env.step({"way": "away", "stride": 1})


@pytest.mark.parametrize("flatten", [False, True])
def test_named_actions_in_a_batch(flatten):
    ours = envrack.make_vec(corridor(), 3, flatten=flatten, autoreset_mode="same_step")
    makers = [lambda: envrack.make(corridor(), flatten=flatten)] * 3
    theirs = SyncVectorEnv(makers, autoreset_mode="SameStep")
    assert isinstance(ours.single_action_space, spaces.MultiDiscrete if flatten else spaces.Dict)
    assert_same(ours.reset(seed=1), theirs.reset(seed=1))
    ours.action_space.seed(0)
    for _ in range(12):
        actions = ours.action_space.sample()
        assert_same(ours.step(actions), theirs.step(actions))


def test_a_swap_keeps_the_state_of_an_equal_component_alone():
    env = envrack.make(market(steps=50, features={"a": Steps(), "b": Steps(10)}))
    env.reset(seed=0)
    play(env, 3)
    assert [part.item() for part in env.swap("features.a", Steps()).values()] == [3, 30]
    assert [part.item() for part in env.swap("features.a", Steps(2)).values()] == [0, 30]
    assert [part.item() for part in env.step(0)[0].values()] == [2, 40]


def test_draws_are_independent_of_each_other():
    class Dice(envrack.Component):
        def create(self, setup):
            self.out = setup.observation(shape=3, labels=["first", "second", "uniform"])

        def observe(self, lanes):
            draws = [lanes.normal(0), lanes.normal(1), lanes.uniform(0)]
            lanes[self.out] = np.column_stack(draws)

    envs = envrack.make_vec(market(features={"dice": Dice()}), 20_000)
    draws = envs.reset(seed=0)[0]["dice"]
    assert envs.describe()["observation_space"]["dice"]["labels"] == [
        ["first", "second", "uniform"]
    ]
    np.testing.assert_allclose(draws[:, :2].std(axis=0), 1, atol=0.03)
    # Sharing a uniform draw would tie one's size to another's sign or size.
    ties = np.corrcoef(np.column_stack([draws, draws[:, :2] ** 2]).T)
    np.testing.assert_allclose(ties, np.eye(5), atol=0.04)


def test_a_table_never_gives_a_row_from_the_future():
    days = pd.date_range("2024-01-01", periods=3, tz="UTC")
    table = Table(pd.DataFrame({"value": [1.0, 2, 3]}), days, period="1d")
    assert "value" in table and len(table) == 3
    times = ["2024-01-02", "2024-01-03T23:00"]
    assert table.newest(times).tolist() == [0, 1]
    assert table.newest(times, delay=timedelta(hours=1), missing=-1).tolist() == [-1, 1]
    with pytest.raises(envrack.Failure, match=r"no row is known by 2024-01-01T23:00:00Z.*warm_at"):
        table.newest(times, delay="1h")
    dated = Table(table.columns, days, dates_only=True)
    with pytest.raises(envrack.InputError, match="delay"):
        dated.newest(times)
    assert dated.newest(times, delay="1d").tolist() == [0, 1]


def test_an_observe_that_nothing_calls_gets_a_notice():
    class Flag(envrack.Component):
        def __init__(self, flags):
            self.flags = flags

        def create(self, setup):
            self.up = setup.declare("up", bool, flags=self.flags)

        def observe(self, lanes):
            lanes[self.up] = True

    ignored, called = (
        envrack.make(market(), set={"features.flag": Flag(flags)})
        for flags in ("info", "info derived")
    )
    assert any("`observe` is never called" in words for words in ignored.describe()["notices"])
    assert not called.describe()["notices"] and called.reset()[1]["flag_up"]
