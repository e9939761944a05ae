"""Puts the notices of what a wheel bundles into it, and refuses what terms.toml does not permit."""

import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from bundled import Package, Part, debian_package

HERE = Path(__file__).resolve().parent
TERMS = tomllib.loads((HERE / "terms.toml").read_text())
PREFACE = """\
envrack is under the MIT licence, in ../LICENSE. This wheel also holds the code below, each part
under terms of its own. The folder of a part's name has its notices. Most are Debian's, and describe
a whole package, with tools and tests that are not in this wheel.

Where the terms ask for the source code, it is in that folder under source/, as Debian 12 builds
it, and it is available to you under those terms. `dpkg-source -x NAME.dsc` unpacks it.
"""


def permitted(parts: list[Part]) -> dict[str, list[Part]]:
    """The parts that need a notice, by their package's name."""
    kept: dict[str, list[Part]] = {}
    refused = []
    for part in parts:
        name = part.package.name
        if name in TERMS["permitted"]:
            kept.setdefault(name, []).append(part)
        elif name not in TERMS["toolchain"] or part.way == "shared":
            refused.append(f"  {name} ({part.way}) {part.file}\n")
    if refused:
        sys.exit(
            f"The wheel would hold code whose terms are not known to permit it:\n{''.join(refused)}"
            "Leave it out, or read its licence and add it to tools/wheel/terms.toml."
        )
    return kept


def write_notices(folder: Path, package: Package, entry: dict[str, Any]) -> None:
    if not package.notices:
        sys.exit(f"{package.name} {package.version} has no file with its licence")
    folder.mkdir(parents=True)
    texts = [Path("/usr/share/common-licenses", name) for name in entry.get("texts", [])]
    for file in [*package.notices, *texts]:
        shutil.copyfile(file, folder / file.name)
    for header in entry.get("notices-in-headers", []):
        file = Path(str(distribution(package.name).locate_file(header)))
        comment, end, _ = file.read_text().partition("*/")
        (folder / f"{file.stem}.txt").write_text(comment + end + "\n")
    if entry.get("source"):
        (folder / "source").mkdir()
        words = [
            str(HERE / "debian-source"),
            "--download-only",
            f"{package.name}={package.version}",
        ]
        subprocess.run(words, cwd=folder / "source", check=True)


def declare(metadata: Path, files: list[Path]) -> None:
    """Names each notice in the wheel's metadata."""
    names = [file.relative_to(metadata.parent / "licenses").as_posix() for file in files]
    fields, _, description = metadata.read_text(encoding="utf-8").partition("\n\n")
    fields += "".join(f"\nLicense-File: {name}" for name in names)
    metadata.write_text(f"{fields}\n\n{description}", encoding="utf-8")


def add(tree: Path, parts: list[Part]) -> None:
    """`tree` is an unpacked wheel."""
    hidden = [
        Part(debian_package(binary), "headers", f"in {name}")
        for name in permitted(parts)
        for binary in TERMS["permitted"][name].get("contains", [])
    ]
    (info,) = tree.glob("*.dist-info")
    folder = info / "licenses" / "third-party"
    index = PREFACE
    for name, own in sorted(permitted([*parts, *hidden]).items()):
        entry = TERMS["permitted"][name]
        package = own[0].package  # A library comes before its headers, and may be newer.
        write_notices(folder / name, package, entry)
        lines = dict.fromkeys(f"  {part.way} {part.file}".rstrip() + "\n" for part in own)
        index += f"\n{name} {package.version}: {entry['terms']}\n{''.join(lines)}"
    (folder / "README.txt").write_text(index)
    declare(
        info / "METADATA",
        [folder / "README.txt", *sorted(filter(Path.is_file, folder.glob("*/*")))],
    )
