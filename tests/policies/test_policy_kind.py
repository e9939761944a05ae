"""The host's side of ext/policy.h, seen from Python."""

import copy
import logging

import envrack
import numpy as np
import pytest
from support.gym import assert_same, market, play, uneven

RISES = "market[-1, close] > market[-2, close] ? 2 : 0"


def formula(expression=RISES):
    return {"type": "formula", "expression": expression}


def rises(observation):
    return np.where(observation["market"][..., -1, 3] > observation["market"][..., -2, 3], 2, 0)


class Counter(envrack.Component):
    """Plays 0, 1, 2, 0... from a start that its reset draws."""

    def create(self, setup):
        self.count = setup.declare("count", np.int64, flags="info observed")
        self.action = setup.actions()["action"]

    def reset(self, lanes):
        assert not lanes[self.count].any()
        lanes[self.count] = (lanes.uniform() * 3).astype(int)

    def act(self, lanes):
        lanes[self.action] = lanes[self.count] % 3
        lanes[self.count] += 1


class Tally(envrack.Component):
    """The same from 0, with its state in lane objects."""

    def create(self, setup):
        self.action = setup.actions()["action"]

    def open(self, lane):
        return []

    def reset(self, lanes):
        for seen in lanes.objects:
            seen.clear()

    def act(self, lanes):
        lanes[self.action] = [len(seen) % 3 for seen in lanes.objects]
        for seen in lanes.objects:
            seen.append(None)


def follow(envs, steps):
    played = []
    for _ in range(steps):
        played.append(envs.policy_actions())
        envs.step(played[-1])
    return np.array(played)


@pytest.mark.parametrize("mode", ["same_step", "next_step"])
def test_it_sees_what_an_agent_sees_after_steps_resets_and_restores(mode):
    envs = envrack.make_vec(uneven() | {"policy": formula()}, 600, autoreset_mode=mode, threads=2)
    seen, _ = envs.reset(seed=3)
    over = np.zeros(600, bool)
    for step in range(30):
        actions = envs.policy_actions()
        assert actions in envs.action_space and 0 < actions.mean() < 2
        np.testing.assert_array_equal(actions[~over], rises(seen)[~over])
        if step == 12:
            saved, then = envs.snapshot(), actions
        seen, _, terminated, truncated, _ = envs.step(actions)
        over = (terminated | truncated) & (mode == "next_step")
    envs.restore(saved)
    np.testing.assert_array_equal(envs.policy_actions(), then)


def test_it_sees_a_swapped_feature_at_once():
    features = {"x": {"type": "formula", "expression": "0"}}
    env = envrack.make(market(features=features, policy=formula("x")))
    env.reset()
    assert env.policy_actions() == 0
    env.swap("features.x.expression", "2")
    assert env.policy_actions() == 2


@pytest.mark.parametrize("policy", [formula(), formula("prev_market[0, 0] > reward"), Counter()])
def test_it_changes_no_number_and_no_space_of_a_caller_that_acts_itself(policy):
    plain = envrack.make_vec(uneven(), 5, info=["equity"])
    other = envrack.make_vec(uneven() | {"policy": policy}, 5, info=["equity"])
    assert other.observation_space == plain.observation_space
    assert_same(other.reset(seed=1), plain.reset(seed=1))
    assert_same(play(other, 20), play(plain, 20))
    other.policy_actions()
    assert_same(play(other, 20), play(plain, 20))


def test_none_of_its_stages_runs_until_it_is_asked():
    class Broken(Counter):
        def reset(self, lanes):
            raise ValueError("ran")

    envs = envrack.make_vec(market(policy=Broken()), 2)
    envs.reset()
    play(envs, 20)
    with pytest.raises(envrack.Failure, match=r"policy \(python.Broken.*ran"):
        envs.policy_actions()
    play(envs, 2)


@pytest.mark.parametrize("policy", [Counter(), Tally()])
def test_its_state_moves_once_a_step_however_often_it_is_asked(policy):
    once, often = (
        envrack.make_vec(market(policy=policy), 8, autoreset_mode="same_step") for _ in range(2)
    )
    once.reset(seed=0), often.reset(seed=0)
    played = follow(once, 14)
    for episode in played[:7], played[7:]:
        assert (np.diff(episode, axis=0) % 3 == 1).all()
    for step, expected in enumerate(played):
        often.policy_actions()
        if step % 3 == 1:
            often = copy.deepcopy(often)
        elif step % 3 == 2:
            often.swap("exchange.fee", 0.001)
        np.testing.assert_array_equal(often.policy_actions(), expected)
        often.step(expected)


def test_it_can_be_added_changed_and_removed_in_the_middle_of_an_episode():
    env = envrack.make(market())
    env.reset()
    with pytest.raises(envrack.InputError, match="policy: the manifest has none"):
        env.policy_actions()
    env.step(1)
    env.swap("policy", Tally())
    assert env.last_swap.started == ["policy"] and follow(env, 3).tolist() == [0, 1, 2]
    env.swap("policy", formula("1"))
    assert env.policy_actions() == 1
    env.swap("policy", None)
    assert env.last_swap.removed == ["policy"]


def test_it_needs_a_reset():
    with pytest.raises(envrack.ResetNeeded):
        envrack.make(market(policy=formula())).policy_actions()


def test_episodes_do_not_wait_for_its_warm_up_and_the_user_is_told_once(caplog):
    class Slow(Tally):
        def create(self, setup):
            super().create(setup)
            setup.warm_at("2100-01-01")

    plain, slow = envrack.make(market()), envrack.make(market(policy=Slow()))
    assert_same(slow.reset(seed=2), plain.reset(seed=2))
    with caplog.at_level(logging.INFO, "envrack"):
        follow(slow, 3)
    assert caplog.text.count("the history that it needs only from 2100-01-01") == 1


def test_it_learns_the_observations_the_actions_and_their_masks():
    found = {}

    class Curious(Tally):
        def create(self, setup):
            super().create(setup)
            found.update(observations=setup.observations(), signals=setup.signals())
            found["action"] = self.action

    env = envrack.make(market(action={"type": "levels", "mask": True}, policy=Curious()))
    assert list(found["observations"]) == list(env.observation_space)
    assert found["observations"]["market"].labels[1][3] == "close"
    assert found["action"].categories == ("short_1", "flat", "long_1")
    assert found["signals"]["action_mask"].mask_of == "action"


@pytest.mark.parametrize("flatten", [False, True])
@pytest.mark.parametrize(
    ("action", "expression"),
    [
        ("levels", "1"),
        ("continuous", "0.5"),
        ("weights", "0.5"),
        ("order", {"side": 1, "type": 0, "size": 0.5, "offset": 0}),
    ],
)
def test_its_actions_have_the_form_of_the_action_space(action, expression, flatten):
    manifest = market(action={"type": action}, policy=formula(expression))
    for env in envrack.make(manifest, flatten=flatten), envrack.make_vec(manifest, 3):
        env.reset()
        assert env.policy_actions() in env.action_space
        env.step(env.policy_actions())


@pytest.mark.parametrize(
    ("action", "expression", "words"),
    [
        ("levels", "3", r"chose 3 for 'action'; give a whole number from 0 to 2 \(short_1"),
        ("levels", "0.5", "chose 0.5 for 'action'"),
        ("continuous", "7", "its action is refused: action of lane 0 is 7; give"),
        ("continuous", "1/position", "not a finite number with position = 0"),
    ],
)
def test_a_bad_action_names_the_policy_and_the_lanes_can_go_on(action, expression, words):
    env = envrack.make(market(action={"type": action}, policy=formula(expression)))
    env.reset()
    with pytest.raises(envrack.InputError, match=r"^policy \(formula\).*" + words):
        env.policy_actions()
    env.step(1)


def test_what_would_let_a_policy_change_a_step_is_refused():
    def refusal(create=lambda setup: None, **stages):
        def create_both(self, setup):
            Counter.create(self, setup)
            create(setup)

        policy = type("Bad", (Counter,), {"create": create_both, **stages})
        with pytest.raises(envrack.Error) as caught:
            envrack.make(market(policy=policy()))
        return str(caught.value)

    assert "may edit only actions" in refusal(lambda setup: setup.edit("equity"))
    assert "an ending" in refusal(lambda setup: setup.declare("quit", bool, flags="terminates"))
    assert "passes" in refusal(lambda setup: setup.allow_passes(3))
    assert "updates its state" in refusal(step=lambda self, lanes: None)
    with pytest.raises(envrack.InputError, match="does not write 'action'"):
        envrack.make(market(policy=type("Idle", (Counter,), {"create": lambda *_: None})()))
    with pytest.raises(envrack.InputError, match="unknown signal 'prev_policy_count'"):
        reward = {"type": "formula", "expression": "prev_policy_count"}
        envrack.make(market(policy=Counter(), reward=reward))


def test_an_isolated_policy_plays_the_same():
    played = []
    for guard in {}, {"isolate": ["policy"]}:
        envs = envrack.make_vec(uneven() | {"policy": formula(), "guard": guard}, 20)
        envs.reset(seed=0)
        played.append(follow(envs, 15))
    np.testing.assert_array_equal(*played)


@pytest.mark.parametrize("guard", [{}, {"isolate": ["policy"]}])
def test_it_reads_the_last_action_while_it_writes_the_next(guard):
    bars = {"type": "synthetic", "rows": 50, "symbols": 2}
    policy = formula(["step == 0 ? 0.25 : action[1]", "action[0]"])
    env = envrack.make(market(data={"bars": bars}, action="weights", policy=policy, guard=guard))
    env.reset()
    assert follow(env, 3).tolist() == [[0.25, 0], [0, 0.25], [0.25, 0]]


def test_a_masked_reset_starts_it_afresh_in_those_lanes_alone():
    envs = envrack.make_vec(market(policy=Tally()), 2, autoreset_mode="disabled")
    envs.reset(seed=0)
    follow(envs, 1)
    envs.policy_actions()
    envs.reset(options={"reset_mask": np.array([True, False])})
    assert follow(envs, 2).T.tolist() == [[0, 1], [1, 2]]


def test_one_that_fails_gives_way_to_the_one_before():
    guard = {"on_failure": "revert", "trial": False}
    env = envrack.make(market(action={"type": "continuous"}, policy=formula("0.5"), guard=guard))
    env.reset()
    env.swap("policy.expression", "step")
    assert follow(env, 4).ravel().tolist() == [0, 1, 0.5, 0.5]
    assert [revert.id for revert in env.reverts] == ["policy"]
