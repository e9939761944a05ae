"""Action masks reach Gymnasium in the form that `sample` takes, and belong to the present state."""

import copy

import envrack
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from support.c_reward import c_reward
from support.components import Dice, dice
from support.gym import assert_same, market

SPACES = [
    (("face",), False),
    (("pair",), False),
    (("face", "free", "pair"), True),
    (("face", "force", "free", "pair"), False),
]


@pytest.mark.parametrize(("parts", "flatten"), SPACES)
def test_sampling_with_the_mask_never_cheats(parts, flatten):
    def cheats(masked):
        env = envrack.make(dice(*parts), flatten=flatten)
        env.action_space.seed(0)
        _, info = env.reset(seed=0)
        count = 0
        for _ in range(60):
            action = env.action_space.sample(info["action_mask"] if masked else None)
            *_, over, _, info = env.step(action)
            count += info["cheated"]
            if over:
                _, info = env.reset()
        return count

    assert cheats(masked=True) == 0 < cheats(masked=False)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("parts", "flatten"), SPACES)
def test_many_lanes_give_what_gymnasium_makes_of_single_ones(parts, flatten, mode):
    ours = envrack.make_vec(dice(*parts), 5, flatten=flatten, autoreset_mode=mode)
    one = [lambda: envrack.make(dice(*parts), flatten=flatten)]
    theirs = SyncVectorEnv(one * 5, autoreset_mode=mode)
    assert_same(ours.reset(seed=3)[1], theirs.reset(seed=3)[1])
    ours.action_space.seed(0)
    endings = 0
    for _ in range(20):
        actions = ours.action_space.sample()
        *_, over, _, info = ours.step(actions)
        assert_same(info, theirs.step(actions)[4])
        endings += 0 < over.sum() < 5
        if mode == AutoresetMode.DISABLED and over.any():
            assert_same(*(envs.reset(options={"reset_mask": over})[1] for envs in (ours, theirs)))
    assert endings > 3


@pytest.mark.parametrize("info", [True, False])
def test_action_masks_follow_autoresets_restores_and_copies(info):
    envs = envrack.make_vec(dice("face", "free", "pair"), 4, autoreset_mode="same_step", info=info)

    def assert_present(envs):
        turn = envs.signal("turn")
        pair = Dice.allowed("pair", turn).reshape(4, 6)
        expected = np.hstack([Dice.allowed("face", turn), np.ones((4, 2), bool), pair])
        assert_same(envs.action_masks(), expected)

    assert ("action_mask" in envs.reset(seed=1)[1]) == info
    start = envs.snapshot()
    for _ in range(10):
        envs.step(envs.action_space.sample())
        assert_present(envs)
    assert_present(copy.deepcopy(envs))
    envs.restore(start)
    assert_present(envs)


def test_a_swap_brings_a_mask_and_takes_it_away():
    env = envrack.make(market(action={"type": "hold_buy_sell"}))
    assert "action_mask" not in env.reset(seed=0)[1]
    with pytest.raises(envrack.InputError, match='parameter "mask"'):
        env.action_masks()
    env.swap("action.mask", True)
    assert env.action_masks().tolist() == [True, True, False]
    assert_same(env.step(1)[4]["action_mask"], np.ones(3, np.int8))
    env.swap("action.mask", False)
    assert "action_mask" not in env.step(0)[4]


class Veto(envrack.Component):
    """A feature that rules out the first choice of another component's action."""

    def __init__(self, action="free", dtype=bool, choices=2):
        self.action, self.dtype, self.choices = action, dtype, choices

    def create(self, setup):
        self.mask = setup.declare(
            "m", self.dtype, self.choices, flags="derived", mask_of=self.action
        )

    def observe(self, lanes):
        lanes[self.mask] = np.arange(self.choices) > 0


def test_a_feature_can_mask_the_env_s_action():
    env = envrack.make(dice("free") | {"features": {"veto": Veto()}})
    assert env.reset()[1]["action_mask"].tolist() == [0, 1]


class Failing(Veto):
    def __init__(self, action, stage):
        super().__init__(action)
        self.stage, self.armed = stage, []

    def step(self, lanes):
        assert not (self.armed and (self.stage == "step" or not self.action))

    def observe(self, lanes):
        assert not self.armed
        lanes[self.mask] = [True, False]


@pytest.mark.parametrize("lanes", [(), (3,)])
@pytest.mark.parametrize("stage", ["step", "observe"])
@pytest.mark.parametrize(("before", "since"), [("", "free"), ("free", ""), ("free", "free")])
def test_after_a_revert_the_mask_is_that_of_the_version_before(before, since, stage, lanes):
    manifest = dice("free") | {"guard": {"on_failure": "revert", "trial": False}}
    manifest["features"] = {"veto": Veto(before)} if before else {}
    env = envrack.make_vec(manifest, *lanes) if lanes else envrack.make(manifest)
    env.reset(seed=0)
    env.swap("features.veto", failing := Failing(since, stage))
    failing.armed.append(True)
    expected = np.broadcast_to([not before, True], (*lanes, 2))
    if stage == "observe" and since:
        assert_same(env.action_masks(), expected)
    info = env.step(np.ones(lanes, int))[4]
    assert len(env.reverts) == 1 and not [key for key in info if "mask of" in key]
    for mask in (info["action_mask"], env.reset()[1]["action_mask"], env.action_masks()):
        assert mask.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("veto", "words"),
    [
        (Veto("force"), "no action of whole numbers"),
        (Veto("turn"), "no action of whole numbers"),
        (Veto("absent"), "no action of whole numbers"),
        (Veto(choices=3), "with 3 flags, but that is i64 with 2 choices"),
        (Veto("face", choices=4), "an action has one mask"),
        (Veto(dtype=float), "a public array of flags"),
    ],
)
def test_a_mask_that_does_not_fit_is_refused(veto, words):
    with pytest.raises(envrack.Error, match=words):
        envrack.make(dice("face", "free", "force") | {"features": {"veto": veto}})


def test_a_mask_that_allows_nothing_fails_a_run_and_the_checks(cli):
    create = """
      const envrack_signal none = {.struct_size = sizeof none, .type = ENVRACK_FLAG, .name = "none",
                                   .rank = 1, .shape = {3}, .mask_of = "action"};
      host->declare(host, &none);"""
    manifest = cli.write("manifest.json", market(**c_reward(cli, create=create)))
    assert "its mask allows no value of 'action'" in cli("run", manifest, expect=1).stderr
    assert "its mask allows no value of 'action'" in cli("check", manifest, expect=1).stdout


def test_another_signal_cannot_take_the_key():
    class Named(Dice):
        def create(self, setup):
            super().create(setup)
            setup.declare("action_mask", flags="info")

    with pytest.raises(envrack.InputError, match="own use for the key 'action_mask'"):
        envrack.make(dice() | {"env": Named()})


def test_evaluate_gives_masks_to_random_and_to_a_model_that_takes_them():
    class Scored(Dice):
        def create(self, setup):
            super().create(setup)
            self.foul = setup.declare("foul", bool, flags="result")

        def step(self, lanes):
            super().step(lanes)
            lanes[self.foul] = lanes[self.cheated]

    class Model:
        def predict(self, observation, state=None, deterministic=False, action_masks=None):
            return action_masks.argmax(1), state

    manifest = dice() | {"env": Scored()}
    rows = envrack.evaluate(Model(), manifest, seeds=12, baselines=["random"])
    assert len(rows) == 24 and not rows["foul"].any()
