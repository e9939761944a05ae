"""A manifest made ready. It never changes, so any number of batches and threads share one."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from . import _helper, _native
from ._common.log import log
from ._common.values import text
from ._errors import InputError
from ._plugins import package_paths
from ._recipe import Manifest, Recipe
from .components import Table

_TIME_LIMIT = _native.time_limit()
_Arguments = tuple[
    _native.Manifest,
    list[Path],
    list[Path],
    list[_native.Code],
    dict[str, _native.Frame],
    list[str],
]


class Shaping(TypedDict, total=False):
    """The options that shape the manifest. docs/reference/python.md explains each."""

    data: Mapping[str, Any] | None
    reward: Any
    set: Mapping[str, Any] | None
    plugin_paths: Sequence[str | os.PathLike[str]] | None
    allow: Sequence[str] | None
    max_episode_steps: int | None


def data_edits(data: Any) -> list[tuple[str, Any]]:
    if not isinstance(data, Mapping | None):
        raise InputError('data: give a dict from names to tables, such as {"bars": frame}')
    for key in data or ():
        if set(text(key, "data")) & set(".[]"):  # It would read as a longer key path.
            raise InputError(f"data: {key!r} cannot be a name; use letters, digits, _ and -")
    return [(f"data.{key}", table) for key, table in (data or {}).items()]


def shaped(manifest: Manifest, **options: Unpack[Shaping]) -> Recipe:
    """`set` is applied last."""
    data, reward, values = options.get("data"), options.get("reward"), options.get("set")
    if not isinstance(values, Mapping | None):
        raise InputError('set: give a dict, such as {"reward.weight": 2}')
    edits = data_edits(data)
    if reward is not None:
        edits.append(("reward", reward))
    edits += (values or {}).items()
    recipe = Recipe(
        manifest,
        options.get("plugin_paths"),
        options.get("allow"),
        options.get("max_episode_steps"),
    )
    return recipe.edited(edits, swap=False)


def compose(manifest: Manifest, **options: Unpack[Shaping]) -> "Composition":
    composition = Composition(shaped(manifest, **options))
    composition.warn_of_unread(options.get("data") or ())
    return composition


def native_arguments(recipe: Recipe) -> _Arguments:
    """All that the host composes from."""
    _native.set_helper_command(_helper.command())
    manifest = recipe.manifest
    codes = [code.native(name) for name, code in recipe.definitions.items()]
    if recipe.max_episode_steps is not None:
        manifest = _with_time_limit(manifest, recipe.max_episode_steps)
        codes.append(_TIME_LIMIT)
    frames = {name: frame.native for name, frame in recipe.frames.items()}
    return manifest, recipe.plugin_paths, package_paths(), codes, frames, recipe.allow


class Composition:
    def __init__(
        self, recipe: Recipe, earlier: "Composition | None" = None, *, look_again: bool = False
    ) -> None:
        """Sources that are as they were in `earlier` are not read again."""
        self.recipe = recipe
        self.native: _native.Composition = _native.compose(
            *native_arguments(recipe), earlier.native if earlier else None, look_again
        )
        self._describe()
        #: Whether it acts on the world outside, as a live venue does.
        self.external = self.native.is_external()
        for notice in self.description["notices"]:
            if earlier is None or notice not in earlier.description["notices"]:
                log.warning("%s", notice)

    def edited(self, values: Mapping[str, Any]) -> "Composition":
        """Another, with these values by key path, which shares the tables that stay the same."""
        return Composition(self.recipe.edited(values.items(), swap=False), self) if values else self

    def warn_of_unread(self, names: Iterable[str]) -> None:
        """Under a misspelt name, a table would leave the manifest's own in use."""
        tables = self.description["tables"]
        for name in names:
            if name in tables and not self.native.is_read(name):
                read = ", ".join(filter(self.native.is_read, self.recipe.sources())) or "none"
                words = "data.%s: no component reads this table; those that are read: %s"
                log.warning(words, name, read)

    def table(self, name: str) -> Table:
        """A copy of a table that a source or the env has published."""
        return Table._found(name, self.native.table(name), list(self.description["tables"]))

    @property
    def episode(self) -> dict[str, Any]:
        """The env's parameter of that name. It is empty if there is none."""
        episode = self.description["manifest"]["env"].get("episode")
        return episode if isinstance(episode, dict) else {}

    @property
    def is_offline(self) -> bool:
        """Whether it neither acts on the world outside nor waits for live data."""
        return not (self.external or self.description["live"])

    def fingerprints(self) -> dict[str, Any]:
        """The hashes of its `data`, `files` and `libraries`."""
        return dict(json.loads(self.native.fingerprints()))

    def outline(self) -> dict[str, Any]:
        """As ext/outline.h defines it."""
        return dict(json.loads(self.native.outline()))

    def grown_to(self, native: _native.Composition) -> Self:
        """A rack on live data moves to new compositions by itself, with the same signals."""
        return self._with(native=native)

    def without_data(self) -> Self:
        """What a closed environment keeps: the description, and no table, frame or library."""
        return self._with(native=None, recipe=None)

    def reverted_to(self, native: _native.Composition, recipe: Recipe) -> Self:
        """A rack that undoes a swap moves by itself too, and keeps its spaces."""
        reverted = self._with(native=native, recipe=recipe)
        reverted._describe()
        return reverted

    def _with(self, **fields: Any) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self), **fields)
        return other

    def _describe(self) -> None:
        #: What `envrack describe MANIFEST --json` prints.
        self.description: dict[str, Any] = json.loads(self.native.describe())
        self.signals = {signal["name"]: signal for signal in self.description["signals"]}

    def __reduce__(self) -> tuple[Any, ...]:
        return Composition, (self.recipe,)

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _with_time_limit(manifest: _native.Manifest, steps: int) -> _native.Manifest:
    """Added after every edit, so that none can drop it."""
    document = json.loads(manifest.text())
    if isinstance(document, dict) and "time_limit" in (document.get("features") or ()):
        raise InputError(
            "features.time_limit: max_episode_steps needs this key; rename the feature"
        )
    entry = {"type": "time_limit", "steps": steps}
    return manifest.with_swap("features.time_limit", json.dumps(entry))
