"""What a policy adds to a step, when it is played and when it is only in the manifest.

The cases take turns, and each keeps its best time. Each policy is set beside random actions that
were drawn beforehand. It also trades less than they do, so its ratio can be below 1.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import envrack
from support.cli import ROOT, Cli

MANIFESTS = {
    "benchmark": "market[-1, 3] > market[-2, 3] ? 1 : 0",
    "portfolio": "price > prev_price ? 0.1 : 0",
}
SHIPPED = ["buy_and_hold", "equal_weight", "momentum", "mean_reversion"]


def played(cli, path, policy, options):
    words = ["--lanes", options.lanes, "--threads", 1, "--seconds", options.seconds, "--json"]
    return (
        1e9 / json.loads(cli("bench", path, "--policy", policy, *words).stdout)["steps_per_second"]
    )


def unasked(path, policy, options):
    """From Python, where the caller gives the actions."""
    with envrack.make_vec(path, options.lanes, threads=1, set={"policy": policy}) as envs:
        envs.reset(seed=0)
        envs.action_space.seed(0)
        tape, steps = [envs.action_space.sample() for _ in range(16)], 0
        start = time.thread_time()
        while (spent := time.thread_time() - start) < options.seconds:
            envs.step(tape[steps % 16])
            steps += 1
    return 1e9 * spent / steps / options.lanes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lanes", type=int, default=4096)
    parser.add_argument("--seconds", type=float, default=0.5)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for name, expression in MANIFESTS.items():
        path = ROOT / "examples" / "manifests" / f"{name}.json"
        formula = {"type": "formula", "expression": expression}
        policies = {one: one for one in ["random", *SHIPPED]} | {"formula": json.dumps(formula)}
        rounds = []
        with tempfile.TemporaryDirectory() as folder:
            for _ in range(options.repeats):
                cli = Cli(Path(folder))
                rounds.append({k: played(cli, path, one, options) for k, one in policies.items()})
                rounds[-1]["Python, no policy"] = unasked(path, None, options)
                rounds[-1]["Python, never asked"] = unasked(path, formula, options)
        best = {case: min(one[case] for one in rounds) for case in rounds[0]}
        print(f"{name + '.json':<22} {'ns a step':>10} {'ratio':>6}")
        for case, cost in best.items():
            beside = best["Python, no policy" if case.startswith("Python") else "random"]
            print(f"  {case:<20} {cost:>10.1f} {cost / beside:>6.2f}")


if __name__ == "__main__":
    main()
