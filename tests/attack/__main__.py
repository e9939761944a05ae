"""Searches for policies that see nothing and yet make money on fair prices.

It exits with 1 if it confirms a profit that is not a known limit, or cannot play a scenario.
"""

import argparse
import logging
import os
import sys
import textwrap
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import envrack

from .scenarios import BY_NAME
from .search import attack, threshold
from .walks import CALM


def rounds_for(seconds):
    end = time.process_time() + seconds
    yield
    while time.process_time() < end:
        yield


def run(options, name):
    logging.getLogger("envrack").setLevel(logging.ERROR)  # It would say that nothing has a cost.
    try:
        return attack(
            BY_NAME[name],
            options.seed,
            rounds_for(options.seconds),
            options.episodes,
            suspects=not options.unaided,
        )
    except envrack.InputError as error:
        return str(error)


def read_options():
    parser = argparse.ArgumentParser(prog="./dev attack", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", default=[""], metavar="TEXT", help="scenarios with this in their name")
    add("--seconds", type=float, default=3, help="CPU time to search each scenario for (3)")
    sizes = [2**power for power in range(12, 19)]
    add("--episodes", type=int, default=32768, choices=sizes, help="to confirm on (32768)")
    add("--seed", type=int, default=0, help="of the prices and the search (0)")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="processes (one a core)")
    add("--unaided", action="store_true", help="start from no hand-made suspects")
    options = parser.parse_args()
    for text in options.only:
        if not any(text in name for name in BY_NAME):
            parser.error(f"no scenario has '{text}' in its name; choose from {', '.join(BY_NAME)}")
    if options.seed < 0 or options.jobs < 1:
        parser.error("--seed must be 0 or more, and --jobs 1 or more")
    return options


def main():
    options = read_options()
    names = [name for name in BY_NAME if any(text in name for text in options.only)]
    bar = threshold(len(names))
    print("Profits are for one episode, in basis points of the account. A bar moves by about 100.")
    print(f"A t-value above {bar:.1f} confirms one. Scripts begin with {CALM} flat bars.\n")
    print(f"{'scenario':<24}{'scripts':>8}{'profit':>10}{'error':>9}{'t':>7}", flush=True)
    faults, limits = [], {}
    with ProcessPoolExecutor(options.jobs) as pool:
        for name, found in zip(names, pool.map(partial(run, options), names), strict=True):
            if isinstance(found, str):
                faults.append(name)
                print(f"{name:<24}REFUSED: {found}", flush=True)
                continue
            row = f"{name:<24}{found.tried:>8}{found.profit * 1e4:>10.3f}{found.error * 1e4:>9.3f}"
            row += f"{found.t:>7.1f}"
            known = BY_NAME[name].known
            if known:
                limits.setdefault(known, []).append(name)
                row += "  known limit" if found.t > bar else "  known limit, not found this time"
            elif found.t > bar:
                faults.append(name)
                row += "  PROFIT"
            print(row + (f"\n    {found.script}" if found.t > bar else ""), flush=True)
    for reason, where in limits.items():
        print("\n" + textwrap.fill(f"Known limit ({', '.join(where)}): {reason}", 100))
    print(f"\nFailed: {', '.join(faults)}" if faults else "\nNo fault was confirmed.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
