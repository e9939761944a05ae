"""Swaps edits and rebuilt plugins into lanes that are training."""

import os
import time
from collections.abc import Callable, Iterable
from typing import Any

from .._batch import Batch
from .._common.log import log
from .._composition import Composition
from .._errors import Error
from .._recipe import Recipe
from .throttle import throttled

_PAUSE = 0.2  # Seconds between looks.
_RETRY = 1.0  # Seconds between tries of an edit that could not be composed.
_LINKING = 10.0  # Seconds for which a library may be missing or empty, as a linker leaves it.


class Watcher:
    """`check` raises for a composition that must not be swapped in."""

    def __init__(self, batch: Batch, check: Callable[[Composition], None]) -> None:
        self._batch, self._check = batch, check
        # The file may have been edited since it was read, so the first look compares with that.
        self._text = batch.composition.recipe.manifest.text()
        self._builds = _stamps(_libraries(batch.composition))
        self._looked = self._changed = 0.0
        self._composed = True
        self._told = False
        self._steps = 0
        self._retry = throttled(self._swap, _RETRY)

    def take_up_changes(self, steps: int) -> None:
        if time.monotonic() - self._looked < _PAUSE:
            return
        self._looked, self._steps = time.monotonic(), steps
        try:
            text = self._batch.composition.recipe.reread().manifest.text()
        except Error as error:
            text = str(error)
        if (now := (text, _stamps(self._builds))) != (self._text, self._builds):
            self._text, self._builds = now
            self._told, self._composed, self._changed = False, False, self._looked
            if not self._is_linking():
                self._swap()
        elif not self._composed and not self._is_linking():  # What it names may be there by now.
            self._retry()

    def _is_linking(self) -> bool:
        unwritten = any(stamp is None or not stamp[1] for stamp in self._builds.values())
        return unwritten and self._looked - self._changed < _LINKING

    def _swap(self) -> None:
        self._composed = False
        try:
            self._batch.move(
                Recipe.reread, self._consider, look_again=True, space_change=False, cold=False
            )
        except Error as error:
            if not self._told or self._composed:
                self._told = True
                words = "step %d: not swapped, and training goes on as it was: %s"
                log.warning(words, self._steps, error)

    def _consider(self, composition: Composition) -> None:
        """Its libraries are watched even if it is refused, since a rebuild may mend it."""
        self._composed = True
        paths = _libraries(composition) | _libraries(self._batch.composition)
        self._builds = {path: self._builds.get(path, _stamp(path)) for path in paths}
        self._check(composition)


def _libraries(composition: Composition) -> set[str]:
    libraries = composition.fingerprints()["libraries"]
    return {library["path"] for library in libraries.values() if library.get("path")}


def _stamps(paths: Iterable[str]) -> dict[str, Any]:
    return {path: _stamp(path) for path in paths}


def _stamp(path: str) -> Any:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
