"""What Python adds to a step: `make_vec` and `make` beside `envrack bench`, on one thread.

Usage: ./dev bench-overhead [MANIFEST]
"""

import json
import subprocess
import sys
import time

import envrack


def native(manifest, lanes):
    words = ["bench", manifest, "--json", f"--lanes={lanes}", "--threads=1", "--seconds=0.2"]
    done = subprocess.run(
        [sys.executable, "-m", "envrack", *words], capture_output=True, check=True
    )
    return 1e9 / json.loads(done.stdout)["steps_per_second"]


def vector(manifest, lanes, stagger=False, **options):
    envs = envrack.make_vec(manifest, lanes, threads=1, **options)
    envs.reset(seed=0)
    tape = [envs.action_space.sample() for _ in range(64)]
    for step in range(512 if stagger else 0):
        envs.step(tape[step % 64])
        envs.reset(options={"reset_mask": envs.np_random.random(lanes) < 1 / (step + 1)})

    def measure():
        start = time.perf_counter()
        for step in range(1024):
            _held = envs.step(tape[step % 64])  # As a trainer holds it during the next step.
        return 1e9 * (time.perf_counter() - start) / (1024 * lanes)

    return measure


def single(manifest, **options):
    env = envrack.make(manifest, **options)
    env.reset(seed=0)
    tape = [env.action_space.sample() for _ in range(50_000)]

    def measure():
        start = time.perf_counter()
        for action in tape:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return 1e9 * (time.perf_counter() - start) / len(tape)

    return measure


def report(cases):
    """The best of several rounds, taken in turn so that drift meets every case alike."""
    rounds = [[measure() for measure in cases.values()] for _ in range(5)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    for name, nanoseconds in zip(cases, best, strict=True):
        print(f"{name:40} {nanoseconds:8.1f} ns a lane-step {nanoseconds / best[0]:6.2f}x")


def main(manifest):
    same_step = {"autoreset_mode": "same_step"}
    report(
        {
            "envrack bench, 4096 lanes": lambda: native(manifest, 4096),
            "make_vec": vector(manifest, 4096),
            "  copy=False": vector(manifest, 4096, copy=False),
            "  copy=False, info=False": vector(manifest, 4096, copy=False, info=False),
            "  flatten=True": vector(manifest, 4096, flatten=True),
            "  flatten=True, copy=False": vector(manifest, 4096, flatten=True, copy=False),
            "  staggered": vector(manifest, 4096, stagger=True),
            "  same_step": vector(manifest, 4096, **same_step),
            "  same_step, staggered": vector(manifest, 4096, stagger=True, **same_step),
        }
    )
    report({"envrack bench, 1 lane": lambda: native(manifest, 1), "make": single(manifest)})


if __name__ == "__main__":
    main(sys.argv[1])
