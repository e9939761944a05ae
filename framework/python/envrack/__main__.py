"""The `envrack` command: the native program, with the plugins and commands of Python packages."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from sysconfig import get_path

from ._plugins import package_paths


def _program() -> Path:
    """In the wheel the package is the installation's prefix. In a build tree it is below it."""
    name = "envrack.exe" if os.name == "nt" else "envrack"
    for folder in Path(__file__).absolute().parents:
        if (folder / "lib" / "envrack").is_dir():
            return folder / "bin" / name
    sys.exit("envrack: the package lacks its programs; reinstall it")


def _append(variable: str, *folders: Path | str) -> None:
    present = [os.environ[variable]] if os.environ.get(variable) else []
    if folders:
        os.environ[variable] = os.pathsep.join([*present, *map(str, folders)])


def main() -> None:
    _append("ENVRACK_PLUGIN_PATH", *package_paths())
    # Commands such as envrack-serve lie beside the script that started this, wherever pip put it.
    as_script = __name__ != "__main__"
    _append("PATH", Path(sys.argv[0]).absolute().parent if as_script else get_path("scripts"))
    os.environ.setdefault("ENVRACK_PYTHON", sys.executable)  # For helpers.
    words = [str(_program()), *sys.argv[1:]]
    if os.name == "nt":
        sys.exit(subprocess.call(words))
    # Python ignores these two, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(words[0], words)


if __name__ == "__main__":
    main()
