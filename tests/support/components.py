"""Python components that several files of tests share."""

import envrack
import numpy as np
from support.gym import assert_same, play


class Drawdown(envrack.CustomReward):
    """The twin of the built-in drawdown_penalty."""

    def __init__(self, penalty):
        self.penalty = penalty

    def reset(self):
        self.peak = 0.0

    def compute(self, prev_equity, curr_equity, info):
        self.peak = max(self.peak, prev_equity, curr_equity)
        lost = (self.peak - curr_equity) / self.peak
        return curr_equity - prev_equity - self.penalty * lost * curr_equity


class Steps(envrack.Component):
    """Observes the steps since it started, by `stride`."""

    def __init__(self, stride=1):
        self.stride = stride

    def create(self, setup):
        self.count, self.out = setup.state("count"), setup.observation()

    def step(self, lanes):
        lanes[self.count] += self.stride

    def observe(self, lanes):
        lanes[self.out] = lanes[self.count]


def twins(first, second, mode="next_step"):
    pair = [envrack.make_vec(manifest, 4, autoreset_mode=mode) for manifest in (first, second)]
    assert_same(*(envs.reset(seed=5) for envs in pair))
    return [play(envs, 30) for envs in pair]


class Dice(envrack.Component):
    """An env whose masks and image follow from `turn`. Its episodes have uneven lengths.

    `parts` names its actions: "face" is 1 to 4, "pair" is two of 0 to 2, "free" has no mask, and
    "force" is continuous. Choice c is ruled out when (turn + c) % 3 is 0, and sets `cheated`.
    """

    def __init__(self, *parts):
        self.parts = parts or ("face",)

    def create(self, setup):
        forms = {"face": (int, (), 1, 4), "pair": (int, 2, 0, 2), "free": (int, (), 0, 1)}
        self.actions, self.masks = {}, {}
        for name in self.parts:
            dtype, shape, low, high = forms.get(name, (float, (), 0, 1))
            self.actions[name] = setup.declare(
                name, dtype, shape, flags="action", low=low, high=high
            )
            if name in ("face", "pair"):
                self.masks[name] = setup.action_mask(name)
        self.turn = setup.declare("turn", int, flags="observed info")
        self.image = setup.observation("image", np.uint8, (2, 4, 3))
        self.cheated = setup.declare("cheated", bool, flags="info")
        self.over = setup.declare("over", bool, flags="terminates")

    @staticmethod
    def allowed(name, turn):
        choices = np.arange(4) if name == "face" else np.arange(3) + np.arange(2)[:, None]
        return np.add.outer(turn, choices) % 3 != 0

    def reset(self, lanes):
        lanes[self.turn] = (lanes.uniform() * 6).astype(int)

    def step(self, lanes):
        for name in self.masks:
            action = self.actions[name]
            chosen = lanes[action][..., None] - action.low
            fine = np.take_along_axis(self.allowed(name, lanes[self.turn]), chosen, -1)
            lanes[self.cheated] |= ~fine.reshape(len(lanes), -1).all(1)
        lanes[self.turn] += 1
        lanes[self.over] = lanes[self.turn] == 7

    def observe(self, lanes):
        for name, mask in self.masks.items():
            lanes[mask] = self.allowed(name, lanes[self.turn])
        lanes[self.image] = np.add.outer(30 * lanes[self.turn], np.arange(24).reshape(2, 4, 3))


def dice(*parts):
    return {"envrack": 1, "env": Dice(*parts), "reward": {"type": "formula", "expression": "1"}}
