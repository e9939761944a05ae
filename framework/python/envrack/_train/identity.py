"""What a run learns from, and how two such things differ."""

import json
from collections.abc import Iterator
from typing import Any

from .._composition import Composition

Identity = dict[str, Any]

# Data is known by its hashes, so its files may move.
_BESIDE_THE_POINT = (
    "description",
    "data",
    "plugin_paths",
    "requires",
    "guard",
    "intended_leaks",
    "policy",
)


def identity_of(composition: Composition) -> Identity:
    manifest = composition.description["manifest"]
    hashes = composition.fingerprints()
    entries = {key: part for key, part in manifest.items() if key not in _BESIDE_THE_POINT}
    return {
        "manifest": entries,
        "data": {name: table["hash"] for name, table in hashes["data"].items()},
        "files": {place: list(files.values()) for place, files in hashes.get("files", {}).items()},
        "libraries": {place: library["hash"] for place, library in hashes["libraries"].items()},
    }


def edits(old: Identity, new: Identity) -> dict[str, str]:
    """In words, by key path. Versions belong to `rebuilt`."""
    found = {
        path: f"{path} was {_shown(was)} and is {_shown(now)}"
        for path, was, now in _differences(old["manifest"], new["manifest"], "")
        if not path.endswith(".version")
    }
    for place, _, _ in _differences(old["files"], new["files"], ""):
        found[place] = f"a file that {place} reads has changed"
    for name, _, _ in _differences(old["data"], new["data"], ""):
        found[f"data.{name}"] = f"the table '{name}' has changed"
    return found


def rebuilt(old: Identity, new: Identity) -> list[str]:
    """The places whose library is another build."""
    builds = new["libraries"].items()
    return [place for place, build in builds if old["libraries"].get(place, build) != build]


def _differences(old: Any, new: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict) and old.get("type") == new.get("type"):
        for key in {**old, **new}:
            yield from _differences(old.get(key), new.get(key), f"{path}.{key}".lstrip("."))
        if path == "features" and old.keys() == new.keys() and list(old) != list(new):
            yield "the order of features", list(old), list(new)
    elif isinstance(old, list) and isinstance(new, list) and path in ("reward", "exchange"):
        for index in range(max(len(old), len(new))):
            pair = (side[index] if index < len(side) else None for side in (old, new))
            yield from _differences(next(pair), next(pair), f"{path}.{index}")
    elif old != new:
        yield path, old, new


def _shown(value: Any) -> str:
    if isinstance(value, dict) and "type" in value:
        value = value["type"]
    return "absent" if value is None else json.dumps(value)
