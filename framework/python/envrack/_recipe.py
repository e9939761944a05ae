"""A manifest, with the tables and Python components that it names: all that composing needs."""

import copy
import itertools
import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sized
from datetime import date, timedelta
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

import numpy as np

from . import _native
from ._bridge import Definition, is_component
from ._common.times import to_duration, to_time
from ._common.values import text, whole_number
from ._domains import domain_modules
from ._errors import InputError
from ._frames import Frame

Manifest = str | os.PathLike[str] | Mapping[str, Any]
Steps = tuple[str, ...]

_KINDS = {"data": "source", "features": "feature"}
_DEEPEST, _MOST_VALUES = 64, 100_000  # As the host has them, which sees only finished JSON.


def absolute(path: Any, what: str) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"{what}: give a path, not {path!r}")
    return Path(os.path.expanduser(path)).absolute()


def _several(values: Any, what: str) -> list[Any]:
    if isinstance(values, str | os.PathLike):
        return [values]
    if not isinstance(values, Iterable | None) or isinstance(values, Mapping):
        raise InputError(f"{what}: give a list, not {type(values).__name__}")
    return list(values or ())


def _kind_at(steps: Steps) -> str | None:
    """The kind of component, if this is the place of a whole entry."""
    match steps:
        case ["data" | "features", _]:
            return _KINDS[steps[0]]
        case ["env" | "action" | "exchange" | "reward" | "policy"]:
            return steps[0]
        case ["exchange" | "reward", index] if index.isdigit():
            return steps[0]
    return None


class _Changes(dict[str, Any]):
    """To an entry of a base. It need not have a type, and may hold nothing but lists."""


def _is_table(value: Any) -> bool:
    """In the place of a source, as against an entry or a component."""
    if isinstance(value, Mapping):
        return not isinstance(value, _Changes) and all(
            isinstance(column, Sized) and not isinstance(column, str | Mapping)
            for column in value.values()
        )
    return value is not None and not is_component(value)


def _file_sources() -> list[str]:
    return [*(kind.SOURCE for kind in domain_modules("tables")), "table"]


def _source_for(where: str, names: Collection[str]) -> str:
    """The type of source for a table that comes with no entry."""
    key = where.removeprefix("data.")
    return next(
        (kind.SOURCE for kind in domain_modules("tables") if kind.takes(key, names)), "table"
    )


class Recipe:
    """Never changes once made: edits give a new one. It pickles."""

    def __init__(
        self,
        manifest: Manifest,
        plugin_paths: Any = None,
        allow: Any = None,
        max_episode_steps: Any = None,
    ) -> None:
        self.max_episode_steps = max_episode_steps
        if max_episode_steps is not None:
            self.max_episode_steps = whole_number(max_episode_steps, "max_episode_steps", 1, 2**53)
        self.frames: dict[str, Frame] = {}
        self.definitions: dict[str, Definition] = {}
        self.plugin_paths = [
            absolute(path, "plugin_paths") for path in _several(plugin_paths, "plugin_paths")
        ]
        self.allow = [text(name, "allow") for name in _several(allow, "allow")]
        if isinstance(manifest, Mapping):
            self.manifest = _native.Manifest.from_text(json.dumps(self._document(manifest)))
        elif isinstance(manifest, str | os.PathLike):
            self.manifest = _native.Manifest.load(absolute(manifest, "manifest"))
        else:
            raise InputError(f"manifest: give a path or a dict, not {type(manifest).__name__}")

    def sources(self) -> dict[str, dict[str, Any]]:
        """Whatever is malformed is left for the host to report."""
        document = json.loads(self.manifest.text())
        data = document.get("data") if isinstance(document, dict) else None
        entries = data.items() if isinstance(data, dict) else ()
        return {key: entry for key, entry in entries if isinstance(entry, dict)}

    def edited(self, edits: Iterable[tuple[Any, Any]], *, swap: bool) -> Self:
        """A swap lasts until its entry is edited in the file. Other edits always apply."""
        new = copy.copy(self)
        new.frames, new.definitions = dict(self.frames), dict(self.definitions)
        for path, value in edits:
            for place, plain in new._plain_edits(text(path, "a key path"), value):
                edit = new.manifest.with_swap if swap else new.manifest.with_override
                new.manifest = edit(place, json.dumps(plain))
        _, _, written, overrides, swaps = new.manifest.parts()
        used = " ".join([written, *(value for _, value in overrides + swaps)])
        used += json.dumps(json.loads(written))
        new.frames = {n: frame for n, frame in new.frames.items() if json.dumps(n) in used}
        new.definitions = {n: code for n, code in new.definitions.items() if f'"{n}"' in used}
        return new

    def assigned(self, assignments: Iterable[str]) -> Self:
        """With each KEY.PATH=VALUE read as `--set` reads it."""
        new = copy.copy(self)
        for words in assignments:
            new.manifest = new.manifest.with_override(*_native.parse_assignment(text(words, "set")))
        return new

    def reverted(self, edits: list[tuple[str, str]], used: dict[str, Definition]) -> Self:
        """With the rack's own edits, as JSON, and the Python components that they bring back."""
        new = copy.copy(self)
        new.definitions = self.definitions | used
        for edit in edits:
            new.manifest = new.manifest.with_swap(*edit)
        return new

    def reread(self) -> Self:
        new = copy.copy(self)
        new.manifest = self.manifest.reread()
        return new

    def __copy__(self) -> Self:
        new = object.__new__(type(self))
        vars(new).update(vars(self))
        return new

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"manifest": self.manifest.parts(), "lineage": self.manifest.lineage}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, manifest=_native.Manifest(*state["manifest"]))
        self.manifest.lineage = vars(self).pop("lineage", "null")

    def _document(self, manifest: Mapping[str, Any]) -> Any:
        data = manifest.get("data")
        if "extends" not in manifest or not isinstance(data, Mapping):
            return self._encode((), manifest)
        data = {key: _Changes(v) if isinstance(v, Mapping) else v for key, v in data.items()}
        document = self._encode((), {**manifest, "data": data})
        for key, value in data.items():
            if _is_table(value):  # A frame takes the place of the base's file.
                document["data"][key].setdefault("path", None)
        return document

    def _plain_edits(self, path: str, value: Any) -> list[tuple[str, Any]]:
        steps = tuple(self.manifest.steps(path))
        plain = self._encode(steps, value)
        is_table = _kind_at(steps) == "source" and _is_table(value)
        if is_table and (old := self.sources().get(steps[1], {})).get("type") in _file_sources():
            # New data for an entry keeps the entry's other parameters, such as its time zone.
            keys = [key for key in ("path", "frame", "frame_times") if key in plain or key in old]
            return [(f"{path}.{key}", plain.get(key)) for key in keys]
        return [(path, plain)]

    def _encode(self, steps: Steps, value: Any, count: Iterator[int] | None = None) -> Any:
        """JSON for a value, with names in place of tables and Python components."""
        where = ".".join(steps) or "manifest"
        kind = _kind_at(steps)
        if len(steps) > _DEEPEST:
            raise InputError(f"{'.'.join(steps[:4])}: it is nested too deeply, or holds itself")
        count = count or itertools.count(1)
        if next(count) > _MOST_VALUES:
            raise InputError(
                f"{'.'.join(steps[:4])}: a manifest holds at most {_MOST_VALUES} values; "
                "give data as a table"
            )
        if kind == "source" and _is_table(value):
            return self._source_entry(where, value)
        if kind and (is_component(value) or isinstance(value, str)):
            value = {"type": value}
        if isinstance(value, Mapping):
            if kind and is_component(value.get("type")):
                value = self._python_entry(kind, steps, value)
            return {text(k, where): self._encode((*steps, k), v, count) for k, v in value.items()}
        if isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0:
            if hasattr(value, "columns"):  # Its items would be its columns' names.
                raise InputError(f"{where}: a table cannot stand here; give it in `data`")
            return [self._encode((*steps, str(i)), item, count) for i, item in enumerate(value)]
        return _scalar(value, where)

    def _source_entry(self, where: str, data: Any) -> dict[str, Any]:
        if isinstance(data, str | os.PathLike):
            path = str(absolute(data, where))
            return {"type": _source_for(where, ()), "path": path}
        frame = Frame(data, where)
        name = _unused(where, self.frames)
        self.frames[name] = frame
        kind = _source_for(where, frame.names)
        if frame.has_periods and kind == "table":
            raise InputError(
                f"{where}: a period does not say when its row became known; give those times, "
                "as frame.to_timestamp(how='end') does for values known at a period's end"
            )
        return {"type": kind, "frame": name, "frame_times": frame.times}

    def _python_entry(self, kind: str, steps: Steps, entry: Mapping[str, Any]) -> dict[str, Any]:
        """Equal components in one place get one type, so that state carries between them."""
        definition = Definition(kind, entry["type"], ".".join(steps))
        label = {"name": entry.get("name", definition.label)} if kind == "reward" else {}
        name = definition.type_name(str(label or steps))
        known = self.definitions.get(name)
        if known is not None and known.origin is not definition.origin:
            name = _unused(name, self.definitions)
        self.definitions[name] = definition
        return {**entry, "type": name, **label}


def _scalar(value: Any, where: str) -> Any:
    if isinstance(value, np.ndarray):
        value = value[()]
    if isinstance(value, date | np.datetime64):
        to_time(value, where)
        return value.isoformat() if isinstance(value, date) else str(value)
    if isinstance(value, timedelta | np.timedelta64):
        length = to_duration(value, where)
        return f"{length}ns" if length % 10**6 else f"{length // 10**6}ms"
    if isinstance(value, np.floating):
        value = float(str(value))  # So float32(0.1) is the 0.1 that it was written as.
    elif isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, os.PathLike):
        return str(absolute(value, where))
    if isinstance(value, ZoneInfo):
        return str(value)
    if isinstance(value, float) and not np.isfinite(value):
        raise InputError(f"{where}: give a finite number, not {value}")
    if isinstance(value, int) and value.bit_length() > 1023:
        raise InputError(f"{where}: this number is too large; give one below 1e307")
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, type):
        raise InputError(f"{where}: give an instance, {value.__name__}(), and not the class")
    raise InputError(f"{where}: a {type(value).__name__} cannot stand here in a manifest")


def _unused(name: str, taken: Mapping[str, Any]) -> str:
    names = (name, *(f"{name}-{count}" for count in range(2, len(taken) + 3)))
    return next(candidate for candidate in names if candidate not in taken)
