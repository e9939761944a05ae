"""The program envrack-report."""

import argparse
import json
import sys
from pathlib import Path

from .._errors import InputError
from .output import check_writable, is_stream, write_whole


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
    for flag in ("--set", "--plugin-path"):
        add(flag, action="append", metavar="VALUE", help="ignored: a report needs only the trace")
    return parser


def main() -> None:
    arguments = _parser().parse_args()
    try:
        _report(arguments.trace, arguments.out, arguments.lane, arguments.episode)
        if arguments.json:
            where = sys.stderr if is_stream(arguments.out) else sys.stdout
            print(json.dumps({"out": str(arguments.out)}), file=where, flush=True)
    except ModuleNotFoundError as error:
        _stop(1, f"it needs {error.name}; run: pip install 'envrack[report]'")
    except InputError as error:
        _stop(2, str(error))
    except OSError as error:
        _stop(1, f"{arguments.out}: writing failed ({error.strerror})")
    except MemoryError:
        _stop(1, "out of memory; trace fewer lanes or signals")
    except KeyboardInterrupt:
        _stop(1, "interrupted")


def _stop(code: int, message: str) -> None:
    shown = "".join(c if c.isprintable() else f"\\u{ord(c):04x}" for c in message.strip())
    print(f"envrack report: {shown}", file=sys.stderr)
    sys.exit(code)


def _report(source: Path, out: Path, lane: int | None, episode: int | None) -> None:
    from .page import page
    from .trace import read_trace

    check_writable(out)
    trace = read_trace(source)
    if out.exists() and out.samefile(source):
        raise InputError("--out: that is the trace itself; name another file")
    for name, number in (("lane", lane), ("episode", episode)):
        trace = trace if number is None else trace[trace[name] == number]
        if trace.empty:
            raise InputError(f"--{name}: {source} has no {name} {number}")
    write_whole(out, page(source.name, trace).encode(errors="replace"))


if __name__ == "__main__":
    main()
