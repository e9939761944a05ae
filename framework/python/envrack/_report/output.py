"""Writes a page to `--out`, which may be a file, a pipe or a device."""

import errno
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .._common.files import replace_file
from .._errors import Failure, InputError

_DESCRIPTORS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


def is_stream(path: Path) -> bool:
    """A pipe or a device must not be replaced, and nor must the file behind /dev/stdout."""
    return path.exists() and (not path.is_file() or path.parent in _DESCRIPTORS)


def check_writable(path: Path) -> None:
    try:
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"--out: {path} is not a file in a folder that exists")
        # A rename asks only for the folder's permission.
        if path.is_file() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            raise InputError(f"--out: {path} is read-only; choose another name")
    except OSError as error:
        raise _unwritable(path, error) from None


def misnaming(path: Path) -> str | None:
    """What is wrong, if its name promises another format than a page's."""
    if path.suffix.lower() in ("", ".html", ".htm") or is_stream(path):
        return None
    return f"--out: the page is HTML, and not {path.suffix}; name it {path.stem}.html"


def write_whole(path: Path, content: bytes) -> None:
    try:
        _write(path, content)
    except OSError as error:
        raise Failure(f"{path}: writing failed: {error.strerror}") from None


def _write(path: Path, content: bytes) -> None:
    if is_stream(path):
        with path.open("ab") as stream:
            stream.write(content)
        return
    path = Path(os.path.realpath(path))
    try:
        with _interruptible():
            replace_file(path, content)
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOENT):
            raise _unwritable(path, error) from None
        raise


@contextmanager
def _interruptible() -> Iterator[None]:
    """SIGTERM then leaves no draft behind. Only the main thread may ask for that."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"--out: {path} cannot be written ({error.strerror}); choose another place")
