"""Runs clang-tidy on every source of a build: python tools/tidy.py BUILD

Most of clang-tidy's time goes on library headers, so the sources of one target are checked as one
unit. A unit that has passed is remembered by its contents, and not checked again.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "envrack-tidy"
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def members_of(compiled: Path) -> list[Path]:
    """The sources behind a compiled file, which may be a unit from cmake/units.cmake."""
    if not compiled.name.endswith(".unit.cpp"):
        return [compiled]
    return [(compiled.parent / name).resolve() for name in INCLUDE.findall(compiled.read_text())]


def units_of(build: Path) -> list[tuple[list[Path], list[str]]]:
    """The sources of each target, with the flags that decide how they parse."""
    units: dict[str, tuple[list[Path], list[str]]] = {}
    seen = set()
    entries = json.loads((build / "compile_commands.json").read_text())
    for entry, source in [(e, s) for e in entries for s in members_of(Path(e["file"]))]:
        if (
            source in seen
            or ROOT not in source.parents
            or {build, ROOT / ".venv"} & {*source.parents}
        ):
            continue
        seen.add(source)
        words = shlex.split(entry["command"])
        target = words[words.index("-o") + 1].partition(".dir/")[0]
        sources, flags = units.setdefault(target + source.suffix, ([], []))
        sources.append(source)
        for before, word in pairwise(words):
            flag = "-isystem" + word if before == "-isystem" else word
            if (
                before == "-isystem" or word.startswith(("-D", "-I", "-std"))
            ) and flag not in flags:
                flags.append(flag)
    return list(units.values())


def fingerprint(sources: list[Path], flags: list[str]) -> str:
    folders = [Path(flag[2:]) for flag in flags if flag.startswith("-I")]
    texts: dict[Path, str] = {}
    waiting = [ROOT / ".clang-tidy", *sources]
    while waiting:
        path = waiting.pop().resolve()
        if path in texts or not path.is_file():
            continue
        texts[path] = path.read_text()
        for name in INCLUDE.findall(texts[path]):
            waiting += [folder / name for folder in (path.parent, *folders)]
    own_flags = [flag.replace(str(ROOT), "") for flag in flags if not flag.startswith("-isystem")]
    return hashlib.sha256(repr((sorted(texts.values()), own_flags)).encode()).hexdigest()


def findings(sources: list[Path], flags: list[str]) -> str:
    mark = PASSED / fingerprint(sources, flags)
    if mark.exists():
        return ""
    with tempfile.TemporaryDirectory() as scratch:
        unit = Path(scratch) / f"unit{sources[0].suffix}"
        unit.write_text("".join(f'#include "{source}"  // NOLINT\n' for source in sources))
        checked = unit if len(sources) > 1 else sources[0]
        config = f"--config-file={ROOT / '.clang-tidy'}"
        command = ["clang-tidy", "--quiet", config, str(checked), "--", *flags]
        done = subprocess.run(command, capture_output=True, text=True)
    report = (done.stdout or done.stderr) if done.returncode != 0 else ""
    if "clang-diagnostic-error" in report and len(sources) > 1:
        # Two of the files use one name for different things. That costs time, and is no fault.
        errors = [line for line in report.splitlines() if "clang-diagnostic-error" in line]
        print(f"checking some files apart, because of {errors[0]}", flush=True)
        apart = [s for s in sources[1:] if any(e.startswith(f"{s}:") for e in errors)]
        apart = apart or sources[len(sources) // 2 :]
        report = findings([s for s in sources if s not in apart], flags) + findings(apart, flags)
    else:
        print(report, end="", flush=True)
    if not report:
        mark.touch()
    return report


def main() -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    units = sorted(units_of(Path(sys.argv[1]).resolve()), key=lambda unit: -len(unit[0]))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        reports = [report for report in pool.map(lambda unit: findings(*unit), units) if report]
    print(f"clang-tidy: {len(reports)} of {len(units)} units have findings")
    return 1 if reports or not units else 0


if __name__ == "__main__":
    sys.exit(main())
