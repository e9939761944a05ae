"""The program envrack-report."""

import argparse
import os
import secrets
import sys
from pathlib import Path

from .._errors import InputError


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="envrack report", description="Turns a trace into one self-contained HTML page."
    )
    parser.add_argument("trace", type=Path, help="a CSV file from `envrack run --trace`")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.html")
    parser.add_argument("--lane", type=int, help="report on this lane alone")
    parser.add_argument("--episode", type=int, help="report on episodes of this number alone")
    arguments = parser.parse_args()
    try:
        _report(arguments.trace, arguments.out, arguments.lane, arguments.episode)
    except ModuleNotFoundError as error:
        _stop(1, f"it needs {error.name}; run: pip install 'envrack[report]'")
    except InputError as error:
        _stop(2, str(error))
    except OSError as error:
        _stop(1, f"cannot write {arguments.out}: {error.strerror}")
    except KeyboardInterrupt:
        _stop(1, "interrupted")


def _stop(code: int, message: str) -> None:
    print(f"envrack report: {message}", file=sys.stderr)
    sys.exit(code)


def _report(source: Path, out: Path, lane: int | None, episode: int | None) -> None:
    from .page import page
    from .trace import read_trace

    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out: {out} is not a file in a folder that exists")
    trace = read_trace(source)
    if out.exists() and out.samefile(source):
        raise InputError("--out: that is the trace itself; name another file")
    for name, number in (("lane", lane), ("episode", episode)):
        trace = trace if number is None else trace[trace[name] == number]
        if trace.empty:
            raise InputError(f"--{name}: {source} has no {name} {number}")
    _write_whole(out, page(source.name, trace).encode(errors="replace"))


def _write_whole(path: Path, content: bytes) -> None:
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        path.write_bytes(content)
        return
    path = path.resolve()
    draft = path.with_name(f".envrack-{secrets.token_hex(6)}")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
