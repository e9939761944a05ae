"""Finds the plugins of installed packages."""

import os
import sys
from functools import lru_cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path

from ._common.log import log

GROUP = "envrack.plugins"


def package_paths() -> list[Path]:
    """The folders that entry points name. Reading them is slow, so it waits for a change."""
    return list(_search(tuple((entry, _changed_at(entry)) for entry in sys.path)))


def _changed_at(folder: str) -> int:
    try:
        return os.stat(folder or ".").st_mtime_ns
    except OSError:
        return 0


@lru_cache(maxsize=1)
def _search(_state_of_path: object) -> tuple[Path, ...]:
    found: list[Path] = []
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
        try:
            found += _folders_of(point)
        except Exception as error:  # One broken package must not stop the others.
            log.warning("skipped the plugin package %s = %s: %s", point.name, point.value, error)
    return tuple(found)


def _folders_of(point: EntryPoint) -> list[Path]:
    spec = None if point.attr else find_spec(point.module)
    if spec is None or not spec.submodule_search_locations:
        raise ImportError("an entry point must name the package whose folder holds the libraries")
    return [Path(folder).absolute() for folder in spec.submodule_search_locations]
