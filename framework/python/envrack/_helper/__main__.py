"""Answers calls until its input ends. framework/loader/helper.cpp describes the messages."""

# ruff: noqa: E402
import os
import sys

# An empty entry of PYTHONPATH puts the working folder on the path, in spite of -P.
sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(".")]

import json
import struct
from importlib import import_module
from typing import Any, BinaryIO

from .._errors import InputError

GREETING = b"ENVRHLP1"
OK, REFUSED, FAILED = range(3)  # As in base.h.
_WORD = struct.Struct("=Q")


def _read(calls: BinaryIO, size: int) -> bytes:
    data = calls.read(size)
    if len(data) < size:
        raise EOFError
    return data


def _read_word(calls: BinaryIO) -> int:
    return int(_WORD.unpack(_read(calls, _WORD.size))[0])


def _receive(calls: BinaryIO) -> list[bytes]:
    _read_word(calls)
    return [_read(calls, _read_word(calls)) for _ in range(_read_word(calls))]


def _send(answers: BinaryIO, status: int, parts: list[memoryview]) -> None:
    answers.write(_WORD.pack(status) + _WORD.pack(len(parts)))
    for part in parts:
        answers.write(_WORD.pack(part.nbytes))
        answers.write(part)
    answers.flush()


def _as_part(value: Any) -> memoryview:
    view = memoryview(value.encode(errors="replace") if isinstance(value, str) else value)
    return view if view.c_contiguous else memoryview(view.tobytes())


def _answer(function: bytes, keywords: bytes, *parts: bytes) -> tuple[int, list[memoryview]]:
    name = function.decode(errors="replace")
    try:
        module, _, attribute = name.partition(":")
        call = getattr(import_module(module), attribute)
        answer = call(*parts, **json.loads(keywords.decode(errors="replace")))
        return OK, [_as_part(part) for part in (() if answer is None else answer)]
    except InputError as error:
        return REFUSED, [_as_part(str(error))]
    except Exception as error:
        return FAILED, [_as_part(f"{name} raised {type(error).__name__}: {error}")]


def main() -> None:
    if sys.stdin.isatty():
        sys.exit("envrack starts this program by itself, to read Parquet and the like")
    # Whatever a library prints or reads must stay out of the messages.
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2 if sys.stderr else os.open(os.devnull, os.O_WRONLY), 1)
    try:
        answers.write(GREETING)
        answers.flush()
        while True:
            answer = _answer(*_receive(calls))
            if sys.stdout:
                sys.stdout.flush()
            _send(answers, *answer)
            del answer
    except (EOFError, OSError):
        os._exit(0)  # The caller is gone, and no library's thread may keep this process alive.


if __name__ == "__main__":
    main()
