"""What the environment costs a trainer, in CPU time on one thread.

Usage: ./dev bench-train
"""

import contextlib
import logging
import tempfile
import time
from pathlib import Path

import envrack
import numpy as np
import torch
from envrack._train.lanes import TrainingLanes
from envrack.sb3 import VecEnv
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

MANIFESTS = Path(__file__).parents[2] / "examples" / "manifests"
STEPS = 100_000


@contextlib.contextmanager
def timed(owner, name):
    """Gives a list, whose item adds up the seconds spent in a method."""
    seconds, method = [0.0], getattr(owner, name)

    def timing(*arguments, **keywords):
        start = time.thread_time()
        result = method(*arguments, **keywords)
        seconds[0] += time.thread_time() - start
        return result

    setattr(owner, name, timing)
    yield seconds
    setattr(owner, name, method)


def share_of_the_command(manifest, out):
    with (
        timed(PPO, "learn") as learning,
        timed(TrainingLanes, "step_async") as decoding,
        timed(TrainingLanes, "step_wait") as stepping,
        timed(VecNormalize, "step_wait") as normalised,
    ):
        envrack.train(manifest, out, STEPS, threads=1, progress=False)
    return learning[0], decoding[0] + stepping[0], normalised[0] - stepping[0]


def share_of_the_adapter(manifest):
    envs = VecEnv(manifest, 128, threads=1, flatten=True)
    model = PPO("MlpPolicy", envs, n_steps=32, batch_size=512, n_epochs=4, seed=0, device="cpu")
    with timed(PPO, "learn") as learning, timed(VecEnv, "step") as stepping:
        model.learn(STEPS)
    return learning[0], stepping[0], 0


def shares():
    print(f"PPO for {STEPS} steps{'seconds':>34}  env and adapter  VecNormalize")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("planted", "benchmark"):
            manifest, out = MANIFESTS / f"{name}.json", Path(folder, name)
            for label, (whole, env, scaling) in {
                "envrack train": share_of_the_command(manifest, out),
                "sb3.VecEnv, default info": share_of_the_adapter(manifest),
            }.items():
                parts = f"{env / whole:16.1%} {scaling / whole:13.1%}"
                print(f"  {name:10} {label:34} {whole:6.1f} {parts}")
        learned, rule = (
            held_out_return(policy)
            for policy in (
                {"type": "trained", "path": str(Path(folder, "planted"))},
                {"type": "formula", "expression": "hint[0] > 0 ? 2 : 0"},
            )
        )
    print(f"On a year that it never saw, planted's policy earns {learned / rule:.0%} of what")
    print("following the sign of the hint does.\n")


def held_out_return(policy):
    edits = {"env.episode": {"from": "2023-01-01"}, "policy": policy}
    envs = envrack.make_vec(MANIFESTS / "planted.json", set=edits)
    envs.reset(seed=0)
    while "results" not in (info := envs.step(envs.policy_actions())[4]):
        pass
    return info["results"]["return"][0]


def stepping(envs, reads=False):
    envs.reset()
    tape = np.random.default_rng(0).integers(3, size=(512, envs.num_envs))

    def measure():
        start = time.thread_time()
        for actions in tape:
            held = envs.step(actions)  # As a trainer holds it during the next step.
            for info in held[3] if reads else ():
                info.get("episode")
        return tape.size / (time.thread_time() - start)

    return measure


def adapter(name, lanes=1024):
    manifest = MANIFESTS / f"{name}.json"
    cases = {
        "make_vec, info=False": stepping(envrack.make_vec(manifest, lanes, threads=1, info=False)),
        "sb3.VecEnv, info=False": stepping(VecEnv(manifest, lanes, threads=1, info=False)),
        "sb3.VecEnv": stepping(VecEnv(manifest, lanes, threads=1)),
        "sb3.VecEnv, reading each info": stepping(VecEnv(manifest, lanes, threads=1), reads=True),
    }
    rounds = [[measure() for measure in cases.values()] for _ in range(3)]
    best = [max(rates) for rates in zip(*rounds, strict=True)]
    print(f"{name}, {lanes} lanes")
    for label, rate in zip(cases, best, strict=True):
        print(
            f"  {label:32} {rate / 1e6:6.1f} million steps a second {best[0] / rate:6.1f}x the time"
        )


if __name__ == "__main__":
    logging.disable()
    torch.set_num_threads(1)
    shares()
    adapter("planted")
    adapter("benchmark")
