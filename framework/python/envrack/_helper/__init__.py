"""The process in which native code calls Python functions. docs/reference/helpers.md explains it.

It never loads the native module, so it starts quickly and serves a native build of any origin.
"""

import os
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

_START = "import sys; sys.path = sys.argv[1:]; from envrack._helper.__main__ import main; main()"


def command() -> list[bytes]:
    """Starts a helper that has this process's packages, but not the files beside its script."""
    if not sys.executable:
        return []
    script = os.path.dirname(os.path.realpath(sys.argv[0])) if any(sys.argv[:1]) else ""
    folders = [
        os.path.abspath(folder)
        for folder in sys.path
        if os.path.realpath(folder) not in (os.path.realpath("."), script)
    ]
    home = str(Path(__file__).absolute().parents[2])
    words = [sys.executable, "-P", "-c", _START, *folders, home]
    return [os.fsencode(word) for word in words]


def need(module: str, purpose: str, extra: str) -> ModuleType:
    """Imports what an extra installs."""
    from .._errors import InputError

    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs {module.partition('.')[0]}, which {sys.executable} cannot import "
            f"({error}); run `pip install envrack[{extra}]`"
        ) from None
