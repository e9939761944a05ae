"""A manifest made ready. It never changes, so any number of batches and threads share one."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from . import _native
from ._errors import InputError
from ._frames import Frame, read_parquet
from ._plugins import package_paths
from ._recipe import FILE_SOURCES, Manifest, Recipe
from ._values import text, whole_number
from .components import Table

_TIME_LIMIT = _native.time_limit()


def data_edits(data: Any) -> list[tuple[str, Any]]:
    if not isinstance(data, Mapping | None):
        raise InputError('data: give a dict from names to tables, such as {"bars": frame}')
    return [(f"data.{text(key, 'data')}", table) for key, table in (data or {}).items()]


def compose(
    manifest: "Manifest | Composition",
    *,
    data: Mapping[str, Any] | None = None,
    reward: Any = None,
    set: Mapping[str, Any] | None = None,
    plugin_paths: Any = None,
    allow: Any = None,
    max_episode_steps: int | None = None,
) -> "Composition":
    """Takes the arguments of `make` that shape the manifest. `set` is applied last."""
    if not isinstance(set, Mapping | None):
        raise InputError('set: give a dict, such as {"exchange.fee": 0.001}')
    edits = data_edits(data)
    if reward is not None:
        edits.append(("reward", reward))
    if max_episode_steps is not None:
        steps = whole_number(max_episode_steps, "max_episode_steps", 1, 2**53)
        edits.append(("features.time_limit", {"type": "time_limit", "steps": steps}))
    edits += (set or {}).items()
    if not isinstance(manifest, Composition):
        return Composition(Recipe(manifest, plugin_paths, allow).edited(edits, swap=False))
    if plugin_paths or allow:
        raise InputError("plugin_paths and allow are fixed once a manifest is composed")
    return Composition(manifest.recipe.edited(edits, swap=False), manifest) if edits else manifest


class Composition:
    def __init__(
        self, recipe: Recipe, earlier: "Composition | None" = None, *, look_again: bool = False
    ) -> None:
        """Sources that are as they were in `earlier` are not read again."""
        self.recipe = recipe
        self._parquet: dict[str, Frame] = {}
        manifest = self._with_parquet_as_frames(earlier._parquet if earlier else {})
        self.native: _native.Composition = _native.compose(
            manifest,
            recipe.plugin_paths,
            package_paths(),
            [_TIME_LIMIT, *(code.native(name) for name, code in recipe.definitions.items())],
            {name: frame.native for name, frame in (recipe.frames | self._parquet).items()},
            recipe.allow,
            earlier.native if earlier else None,
            look_again,
        )
        #: What `envrack describe MANIFEST --json` prints.
        self.description: dict[str, Any] = json.loads(self.native.describe())
        self.signals = {signal["name"]: signal for signal in self.description["signals"]}
        #: Whether it acts on the world outside, as a live venue does.
        self.external = self.native.is_external()
        for notice in self.description["notices"]:
            if earlier is None or notice not in earlier.description["notices"]:
                logging.getLogger("envrack").warning("%s", notice)

    def table(self, name: str) -> Table:
        """A copy of a table that a source or the env has published."""
        return Table._found(name, self.native.table(name), list(self.description["tables"]))

    def grown_to(self, native: _native.Composition) -> Self:
        """A rack on live data moves to new compositions by itself, with the same signals."""
        grown = object.__new__(type(self))
        vars(grown).update(vars(self), native=native)
        return grown

    def __reduce__(self) -> tuple[Any, ...]:
        return Composition, (self.recipe,)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _with_parquet_as_frames(self, already_read: dict[str, Frame]) -> _native.Manifest:
        manifest = self.recipe.manifest
        for key, entry in self.recipe.sources().items():
            path = entry.get("path")
            if entry.get("type") not in FILE_SOURCES or not isinstance(path, str):
                continue
            if Path(path).suffix.lower() in (".parquet", ".pq"):
                file = manifest.parts()[1] / path
                name = text(str(file), "path")
                frame = already_read.get(name) or read_parquet(file, f"data.{key}.path")
                self._parquet[name] = frame
                entry = entry | {"frame": name, "frame_times": frame.times}
                del entry["path"]
                manifest = manifest.with_swap(f"data.{key}", json.dumps(entry))
        return manifest
