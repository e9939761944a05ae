"""The record of the run that wrote a trace, and the env that it describes."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import _native
from .._common.values import texts_in
from .._composition import Composition
from .._errors import InputError
from .._plugins import package_paths
from .._recipe import Recipe

# The trace has the actions. And a report must not load code, or write, because a file says so.
_LEFT_OUT = ("policy", "guard", "plugin_paths", "requires", "persist")
_MOST_SWAPS = 20
_LIVE = "the run was live, and a report never reaches the world outside"


@dataclass(frozen=True)
class Record:
    """Without a record that can be read, `content` is empty and `lack` says why."""

    name: str
    content: Mapping[str, Any]
    plugin_paths: list[str]
    #: How many the whole trace holds, whichever of them the page shows.
    episodes: int
    lack: str = ""

    def facts(self) -> list[tuple[str, str]]:
        if not self.content:
            return []
        run, data = self.content, self.content["data"]
        policy = self._entry() or run.get("policy") or run.get("actions")
        swaps = run["swaps"]
        changes = (
            f"{', '.join(swap['set']) or 'a reload'} after step {swap['step']:,}"
            for swap in swaps[:_MOST_SWAPS]
        )
        more = [f"{len(swaps) - _MOST_SWAPS:,} more"] * (len(swaps) > _MOST_SWAPS)
        return [
            ("According to", self.name),
            *((f"Hash of the data “{key}”", str(table["hash"])) for key, table in data.items()),
            (
                "Policy",
                policy if isinstance(policy, str) else json.dumps(policy, ensure_ascii=False),
            ),
            ("Seed", str(run["seed"])),
            *[("Swapped in the run", "; ".join([*changes, *more]))] * bool(swaps),
        ]

    def trained_folder(self) -> Path | None:
        """That of the policy, if a trained one played."""
        match self._entry():
            case {"type": "trained", "path": str(path)}:
                return Path(self.content["folder"], path)
        return None

    def composed(self) -> Composition:
        """The env as the run began. An Error says why not, and what would help."""
        if not self.content:
            raise InputError(self.lack)
        recipe = self._recipe()
        # Composing is what connects, so the record's word is not enough.
        outside = _native.may_reach_outside(recipe.manifest, recipe.plugin_paths, package_paths())
        if outside or self.content.get("repeatable", True) is not True:
            raise InputError(_LIVE)
        if "repeatable" not in self.content:
            raise InputError(
                "its record is from an earlier release; write both anew with "
                f"`envrack run --replay {self.name} --trace FILE`"
            )
        for _, text in texts_in(self.content["manifest"].get("data")):
            path = os.path.join(self.content["folder"], text)
            if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
                raise InputError(f"{text} is a pipe or a device; run on a file")
        try:
            composition = Composition(recipe)
        except InputError as error:
            advice = "; give --plugin-path to the report" * (
                "plugin_paths" in self.content["manifest"]
            )
            raise InputError(f"{error}{advice}") from error
        if composition.description["live"]:
            raise InputError(_LIVE)
        now, files = composition.fingerprints(), self.content["files"]
        changed = (hashes != files.get(place, hashes) for place, hashes in now["files"].items())
        if now["data"] != self.content["data"] or any(changed):
            raise InputError("the data has changed since the run; put the original back")
        return composition

    def _recipe(self) -> Recipe:
        manifest = {k: v for k, v in self.content["manifest"].items() if k not in _LEFT_OUT}
        recipe, text = Recipe({}, self.plugin_paths), json.dumps(_unpinned(manifest))
        recipe.manifest = _native.Manifest("", Path(self.content["folder"]), text, [], [])
        # A base in another folder has its paths relative to itself.
        recipe.manifest.lineage = json.dumps(self.content.get("lineage"))
        return recipe

    def _entry(self) -> Any:
        """The manifest's policy, if that is what played."""
        played = self.content.get("policy") == "manifest"
        return self.content["manifest"].get("policy") if played else None


def record_beside(trace: Path, plugin_paths: list[str], episodes: int) -> Record:
    path = Path(f"{trace}.run.json")
    lack = f"there is no {path.name} beside the trace, as `envrack run --trace` writes it"
    if path.is_file():
        try:
            content = json.loads(path.read_bytes())
            if _is_record(content):
                return Record(path.name, content, plugin_paths, episodes)
        except (OSError, ValueError, RecursionError):
            pass
        lack = f"{path.name} is not a run record that this release reads"
    return Record(path.name, {}, plugin_paths, episodes, lack)


def _is_record(content: Any) -> bool:
    match content:
        case {
            "envrack_run": 1,
            "seed": int(),
            "folder": str(),
            "manifest": dict(),
            "data": dict(data),
            "files": dict(),
            "swaps": list(swaps),
        }:
            hashed = all(isinstance(one, dict) and "hash" in one for one in data.values())
            return hashed and all(map(_is_swap, swaps))
    return False


def _is_swap(swap: Any) -> bool:
    match swap:
        case {"step": int(), "set": dict()}:
            return True
    return False


def _unpinned(value: Any) -> Any:
    """A record pins the versions that played, which may have been raised since."""
    if isinstance(value, dict) and isinstance(value.get("type"), str):
        return {key: item for key, item in value.items() if key != "version"}
    if isinstance(value, dict):
        return {key: _unpinned(item) for key, item in value.items()}
    return [_unpinned(item) for item in value] if isinstance(value, list) else value
