"""Builds a wheel for this Python into dist/, by the steps that pyproject.toml gives cibuildwheel.

They run on this machine, which must be Debian 12, and not in a container.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# With these the compiler's commands are the dev preset's, so ccache has most of the work already.
AS_THE_DEV_PRESET = {"CC": "cc", "CXX": "c++", "SKBUILD_CMAKE_DEFINE": "ENVRACK_WERROR=ON"}


def shell(command: str, **paths: Path) -> None:
    command = command.format(**{name: shlex.quote(str(path)) for name, path in paths.items()})
    if subprocess.run(
        ["sh", "-c", command], cwd=ROOT, env=AS_THE_DEV_PRESET | os.environ
    ).returncode:
        sys.exit(f"This step failed: {command}")


def main() -> None:
    steps = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["cibuildwheel"]
    options = [
        *steps["build-frontend"]["args"],
        *(f"--config-settings={key}={value}" for key, value in steps["config-settings"].items()),
    ]
    shell(steps["before-all"])
    shell(steps["before-build"])
    with tempfile.TemporaryDirectory() as scratch:
        built = Path(scratch)
        shell("python -m pip wheel . --no-deps -w {built} " + shlex.join(options), built=built)
        (wheel,) = built.glob("*.whl")
        shell(steps["repair-wheel-command"], wheel=wheel, dest_dir=ROOT / "dist")


if __name__ == "__main__":
    main()
