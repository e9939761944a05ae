"""Finds what a wheel holds of other people's code, and the package that each part came from."""

import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Literal, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build" / "wheel"
REBUILT = ROOT / "build" / "wheel-libraries"


class Package(NamedTuple):
    name: str  # Debian's source package, or a Python distribution.
    version: str
    notices: tuple[Path, ...]


class Part(NamedTuple):
    package: Package
    way: Literal["shared", "static", "headers"]
    file: str


def output(*words: str | Path) -> str:
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True).stdout


@cache
def debian_package(binary: str) -> Package:
    shown = output("dpkg-query", "-W", "-f", "${source:Package} ${source:Version}", binary)
    name, version = shown.split()
    return Package(name, version, (Path("/usr/share/doc", binary.split(":")[0], "copyright"),))


def debian_owners(patterns: Iterable[str]) -> set[Package]:
    search = subprocess.run(["dpkg-query", "-S", *patterns], capture_output=True, text=True)
    if search.returncode:
        sys.exit(f"The wheel may hold only what a package's terms cover.\n{search.stderr}")
    return {debian_package(re.split("[,:] ", line)[0]) for line in search.stdout.splitlines()}


def rebuilt_package(library: str) -> Package | None:
    """That of a file which tools/wheel/prepare made."""
    if not (REBUILT / "lib" / library).exists():
        return None
    stem = library.split(".")[0]
    (source,) = (s for s in REBUILT.glob("*/source") if stem in (n := s.parent.name, f"lib{n}"))
    version = output("dpkg-parsechangelog", "-S", "Version", "-l", source / "debian/changelog")
    own = [path for path in source.iterdir() if re.match("COPYING|LICENSE", path.name, re.I)]
    notices = (source / "debian/copyright", *filter(Path.is_file, sorted(own)))
    return Package(source.parent.name, version.strip(), notices)


@cache
def python_package(name: str) -> Package:
    found = distribution(name)
    files = [f for f in found.files or [] if re.search(r"-info/(licenses/)?LICENSE[^/]*$", str(f))]
    return Package(name, found.version, tuple(Path(file.locate()) for file in files))


def linker_finds(library: str) -> Path | None:
    found = Path(output("cc", f"-print-file-name={library}").strip())
    return found if found.is_absolute() else None


def library_parts(way: Literal["shared", "static"], file: str, original: Path) -> Iterator[Part]:
    if rebuilt := rebuilt_package(original.name):
        yield Part(rebuilt, way, file)
        return
    path = (linker_finds(str(original)) or original).resolve()
    # dpkg knows some files of /usr/lib only as being in /lib.
    for package in debian_owners(["*" + str(path).removeprefix("/usr")]):
        yield Part(package, way, file)


def copied_into(tree: Path) -> Iterator[Part]:
    """The shared libraries that auditwheel copied, adding a hash to each name."""
    for path in sorted(tree.glob("*.libs/*")):
        original = re.sub(r"-[0-9a-f]{8}(?=\.)", "", path.name)
        yield from library_parts("shared", path.name, Path(original))


def static_libraries() -> Iterator[Path]:
    """Those that the build's commands link. Its own have relative paths, and are left out."""
    for word in sorted(set(output("ninja", "-C", BUILD, "-t", "commands").split())):
        if word.startswith(("/", "-l:")):
            if word.endswith(".a"):
                yield Path(word.removeprefix("-l:"))
        elif word.startswith("-l") and not linker_finds(f"lib{word[2:]}.so"):
            yield Path(f"lib{word[2:]}.a")


def included_packages() -> set[Package]:
    """Those of every file that the compiler read, but for the project's own."""
    lines = set(output("ninja", "-C", BUILD, "-t", "deps").splitlines())
    files = {(BUILD / line.strip()).resolve() for line in lines if line.startswith(" ")}
    if not files:
        sys.exit(f"{BUILD} does not say what was compiled; run tools/wheel/build.py")
    site = Path(sysconfig.get_path("platlib")).resolve()
    licence = Path(sysconfig.get_path("stdlib"), "LICENSE.txt")
    packages, system = set(), []
    for file in files:
        if file.is_relative_to(site):
            packages.add(python_package(file.relative_to(site).parts[0]))
        elif f"python{sysconfig.get_python_version()}" in file.parts:
            packages.add(Package("python", sys.version.split()[0], (licence,)))
        elif not file.is_relative_to(ROOT):
            system.append(str(file))
    return packages | debian_owners(system)


def compiled_in() -> Iterator[Part]:
    for library in static_libraries():
        yield from library_parts("static", library.name, library)
    for package in sorted(included_packages()):
        yield Part(package, "headers", "")
