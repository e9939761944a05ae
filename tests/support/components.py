"""Python components that several files of tests share."""

import envrack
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
