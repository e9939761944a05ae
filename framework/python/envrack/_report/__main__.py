"""The program envrack-report."""

import argparse
import json
import sys
from pathlib import Path

from .._common.commands import run
from .._common.log import log, only_notices
from .._errors import InputError
from .output import check_writable, is_stream, misnaming, write_whole


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="envrack report",
        description="Turns a trace into one self-contained HTML page.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("trace", type=Path, help="a CSV file from `envrack run --trace`")
    add("--out", type=Path, required=True, metavar="FILE.html")
    add("--lane", type=int, help="report on this lane alone")
    add("--episode", type=int, help="report on episodes of this number alone")
    add("--json", action="store_true", help="print the page's path as JSON")
    add("--plugin-path", action="append", metavar="DIR", help="where the run's plugins are")
    add("--set", action="append", metavar="VALUE", help="ignored: a report is of the run as it was")
    return parser


def main() -> int:
    given = _parser().parse_args()
    smaller = "trace fewer lanes or signals"
    return run("report", lambda: _report(given), extra="report", smaller=smaller)


def _report(arguments: argparse.Namespace) -> None:
    from .page import page
    from .record import record_beside
    from .run import parts_of, reporter_of
    from .trace import read_trace

    source, out = arguments.trace, arguments.out
    check_writable(out)
    trace = read_trace(source)
    if out.exists() and out.samefile(source):
        raise InputError("--out: that is the trace itself; name another file")
    episodes = len(trace[["lane", "episode"]].drop_duplicates())
    record = record_beside(source, arguments.plugin_path or [], episodes)
    for name, number in (("lane", arguments.lane), ("episode", arguments.episode)):
        trace = trace if number is None else trace[trace[name] == number]
        if trace.empty:
            raise InputError(f"--{name}: {source} has no {name} {number}")
    if record.content and out.exists() and out.samefile(source.with_name(record.name)):
        raise InputError("--out: that is the trace's record; name another file")
    if fault := misnaming(out):
        log.warning("%s", fault)  # Release 0.1 took any name.
    with only_notices(lambda _: False):  # The run has already given them.
        content = page(source.name, parts_of(reporter_of(trace, record)))
    write_whole(out, content)
    if arguments.json:
        where = sys.stderr if is_stream(out) else sys.stdout
        print(json.dumps({"out": str(out)}), file=where, flush=True)


if __name__ == "__main__":
    sys.exit(main())
