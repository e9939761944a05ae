"""Swaps edits and rebuilt plugins into lanes that are training."""

import json
import logging
import os
import time
from collections.abc import Callable
from typing import Any

from .._batch import Batch
from .._composition import Composition
from .._errors import Error
from .._recipe import Recipe

_PAUSE = 0.2  # Seconds between looks.


class Watcher:
    """`check` raises for a composition that must not be swapped in."""

    def __init__(self, batch: Batch, check: Callable[[Composition], None]) -> None:
        self._batch, self._check = batch, check
        self._libraries = _libraries(batch.composition)
        # The file may have been edited since it was read, so the first look compares with that.
        self._seen = batch.composition.recipe.manifest.text(), self._builds()
        self._looked = 0.0

    def take_up_changes(self, steps: int) -> None:
        if time.monotonic() - self._looked < _PAUSE:
            return
        self._looked = time.monotonic()
        try:
            text = self._batch.composition.recipe.reread().manifest.text()
        except Error as error:
            text = str(error)
        before, self._seen = self._seen, (text, self._builds())
        if before == self._seen:
            return
        try:
            self._batch.move(
                Recipe.reread, self._check, look_again=True, space_change=False, cold=False
            )
        except Error as error:
            words = "step %d: not swapped, and training goes on as it was: %s"
            logging.getLogger("envrack").warning(words, steps, error)
        self._libraries = _libraries(self._batch.composition)

    def _builds(self) -> dict[str, Any]:
        return {path: _stamp(path) for path in self._libraries}


def _libraries(composition: Composition) -> set[str]:
    libraries = json.loads(composition.native.fingerprints())["libraries"]
    return {library["path"] for library in libraries.values() if library.get("path")}


def _stamp(path: str) -> Any:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
