"""What the package's commands share."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any

from .. import _native
from .._errors import Error, InputError
from .values import text


def printable(line: str) -> str:
    """A name must not steer the terminal."""
    return "".join(c if c.isprintable() else f"\\u{ord(c):04x}" for c in line)


def add_common_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--json", action="store_true", help="print the result as JSON")
    add("--set", action="append", default=[], metavar="KEY.PATH=VALUE", help="edit the manifest")
    add("--plugin-path", action="append", metavar="DIR", help="also look for plugins here")


def assignments(given: Iterable[str]) -> dict[str, Any]:
    """Each `--set KEY.PATH=VALUE`, as the option `set` takes them."""
    edits: dict[str, Any] = {}
    for words in given:
        path, value = _native.parse_assignment(text(words, "--set"))
        edits.pop(path, None)  # The later edit must come later.
        edits[path] = json.loads(value)
    return edits


def run(command: str, work: Callable[[], object], *, extra: str = "", smaller: str) -> int:
    """Does the work, and gives the exit code. `smaller` says how to need less memory."""

    def failed(code: int, message: str) -> int:
        lines = "\n".join(map(printable, message.splitlines()))
        print(f"envrack {command}: {lines}", file=sys.stderr)
        return code

    try:
        work()
    except ModuleNotFoundError as error:
        package = f"envrack[{extra}]" if extra else "envrack"
        return failed(1, f"it needs {error.name}; run: pip install '{package}'")
    except Error as error:
        return failed(2 if isinstance(error, InputError) else 1, str(error))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or exiting would complain.
        return 1
    except OSError as error:
        return failed(1, f"writing failed: {error}")
    except MemoryError:
        return failed(1, f"out of memory; {smaller}")
    except KeyboardInterrupt:
        return failed(1, "interrupted")
    return 0
