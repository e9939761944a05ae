"""The program envrack-evaluate."""

import argparse
import json
import sys
from pathlib import Path

from .._common.commands import add_common_options, assignments, run
from .._errors import InputError
from .._report.output import check_writable, is_stream, misnaming


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="envrack evaluate",
        description="Plays policies beside baselines, and tells their skill from luck.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("manifest", type=Path)
    add(
        "--policy",
        action="append",
        metavar="P",
        help="random, constant:ACTION, a type, an entry in JSON or a training folder; give it "
        "once for each policy (default: the manifest's own)",
    )
    add("--from", dest="start", metavar="TIME", help="the start of the range to play")
    add("--to", dest="end", metavar="TIME", help="its end")
    add("--seeds", type=int, metavar="N", help="how many seeds each policy plays")
    add("--trials", type=int, metavar="N", help="how many policies were tried, these among them")
    add("--no-random", action="store_true", help="leave out the baseline random")
    add("--out", type=Path, metavar="FILE.html", help="also write a page")
    add_common_options(parser)
    return parser


def main() -> int:
    given = _parser().parse_args()
    smaller = "choose a shorter range, or give --no-random"
    return run("evaluate", lambda: _evaluate(given), extra="report", smaller=smaller)


def _evaluate(given: argparse.Namespace) -> None:
    from .judging import judge

    if given.out:
        check_writable(given.out)
        if given.out.exists() and given.manifest.exists() and given.out.samefile(given.manifest):
            raise InputError("--out: that is the manifest itself; name another file")
        if fault := misnaming(given.out):
            raise InputError(f"{fault}, or give --json for the figures")
    found = judge(
        given.manifest,
        given.policy,
        start=given.start,
        end=given.end,
        seeds=given.seeds,
        trials=given.trials,
        random=not given.no_random,
        set=assignments(given.set),
        plugin_paths=given.plugin_path,
    )
    where = sys.stderr if given.out and is_stream(given.out) else sys.stdout
    try:
        if given.out:
            found.write_page(given.out)
    finally:  # Neither a full disk nor a reader that has left may cost the other output.
        print(json.dumps(found.to_json()) if given.json else found, file=where, flush=True)


if __name__ == "__main__":
    sys.exit(main())
