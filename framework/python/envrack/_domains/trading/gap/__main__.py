"""The program envrack-gap."""

import argparse
import json
import sys
from pathlib import Path

from ...._common.commands import add_common_options, assignments, run
from ...._errors import InputError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="envrack gap",
        description="Replays a venue's journal through the exchange simulated, and explains the "
        "gap order by order. It sends no order.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("manifest", type=Path, help="that of the live run, or of a backtest with --journal")
    add("--journal", type=Path, metavar="FILE", help="default: that of the manifest's exchange")
    add("--simulated", default="{}", metavar="JSON", help='its settings, as {"fee": 0.001}')
    add_common_options(parser)
    return parser


def _explain(given: argparse.Namespace) -> None:
    from .explaining import gap

    try:
        simulated = json.loads(given.simulated)
    except (ValueError, RecursionError) as error:
        raise InputError('--simulated: give JSON, such as {"fee": 0.001}') from error
    edits, paths = assignments(given.set), given.plugin_path
    found = gap(given.manifest, given.journal, simulated=simulated, set=edits, plugin_paths=paths)
    print(json.dumps(found.to_json()) if given.json else found, flush=True)


def main() -> int:
    given = _parser().parse_args()
    smaller = "archive the journal's older lines"
    return run("gap", lambda: _explain(given), smaller=smaller)


if __name__ == "__main__":
    sys.exit(main())
