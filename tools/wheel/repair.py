"""Makes a built wheel fit to hand on: whole, with the libraries it needs, and with their notices.

python tools/wheel/repair.py WHEEL FOLDER
"""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import bundled
import notices


def require_every_plugin(wheel: Path) -> None:
    """An optional plugin leaves the note NAME.absent, whether or not it was built."""
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        for note in names:
            plugin = note.removesuffix(".absent") + ".so"
            if note.endswith(".absent") and plugin not in names:
                advice = archive.read(note).decode().splitlines()[-1]
                sys.exit(f"The wheel lacks {plugin}. {advice}")


def run_module(*words: str | Path) -> None:
    # The rebuilt libraries have the names of the system's, and are to be taken first.
    env = os.environ | {"LD_LIBRARY_PATH": str(bundled.REBUILT / "lib")}
    subprocess.run([sys.executable, "-m", *words], env=env, check=True)


def main(wheel: Path, destination: Path) -> None:
    require_every_plugin(wheel)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        run_module("auditwheel", "repair", "--wheel-dir", scratch, wheel)
        run_module("wheel", "unpack", "--dest", scratch / "unpacked", *scratch.glob("*.whl"))
        (tree,) = (scratch / "unpacked").iterdir()
        notices.add(tree, [*bundled.copied_into(tree), *bundled.compiled_in()])
        destination.mkdir(parents=True, exist_ok=True)
        run_module("wheel", "pack", "--dest-dir", destination, tree)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
