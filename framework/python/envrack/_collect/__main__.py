"""The program envrack-collect."""

import argparse
import json
import signal
import sys
from pathlib import Path

from .._common.commands import add_common_options, assignments, run


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="envrack collect",
        description="Plays a policy, and saves its episodes as a Minari data set.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("manifest", type=Path)
    add("--out", type=Path, required=True, metavar="DIR", help="a new folder, such as expert-v0")
    add("--policy", metavar="P", help="as for `envrack run` (default: the manifest's own)")
    add("--episodes", type=int, default=100, metavar="N", help="in all (default 100)")
    add("--seed", type=int, default=0, metavar="S", help="episode k gets seed S+k (default 0)")
    add("--lanes", type=int, default=64, metavar="N", help="played at once (default 64)")
    add("--max-episode-steps", type=int, metavar="N", help="truncate longer episodes")
    add("--flatten", action="store_true", help="save each observation as one row of floats")
    add("--signals", metavar="A,B", help="also save these, as infos")
    add_common_options(parser)
    return parser


def _collect(given: argparse.Namespace) -> None:
    from .collecting import collect

    saved = collect(
        given.manifest,
        given.policy,
        out=given.out,
        episodes=given.episodes,
        seed=given.seed,
        num_envs=given.lanes,
        flatten=given.flatten,
        info=given.signals.split(",") if given.signals else (),
        set=assignments(given.set),
        plugin_paths=given.plugin_path,
        max_episode_steps=given.max_episode_steps,
    )
    result = {"out": str(given.out), "episodes": saved.total_episodes, "steps": saved.total_steps}
    words = "Wrote {episodes:,} episodes and {steps:,} steps to {out}".format(**result)
    print(json.dumps(result) if given.json else words, flush=True)


def main() -> int:
    given = _parser().parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the draft is removed.
    return run("collect", lambda: _collect(given), extra="minari", smaller="give fewer --lanes")


if __name__ == "__main__":
    sys.exit(main())
