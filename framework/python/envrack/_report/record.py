"""The record of the run that wrote a trace, and the env that it describes."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import _native
from .._composition import Composition
from .._errors import InputError
from .._recipe import Recipe

# The trace has the actions. And a report must not run code because a file beside it says so.
_LEFT_OUT = ("policy", "plugin_paths", "requires")
_LIVE = "the run was live, and a report never reaches the world outside"


@dataclass(frozen=True)
class Record:
    """Without a record that can be read, `content` is empty and `lack` says why."""

    name: str
    content: Mapping[str, Any]
    plugin_paths: list[str]
    lack: str = ""

    def facts(self) -> list[tuple[str, str]]:
        if not self.content:
            return []
        run, data = self.content, self.content["data"]
        policy = self._entry() or run.get("policy") or run.get("actions")
        return [
            *((f"Hash of the data “{key}”", str(table["hash"])) for key, table in data.items()),
            (
                "Policy",
                policy if isinstance(policy, str) else json.dumps(policy, ensure_ascii=False),
            ),
            ("Seed", str(run["seed"])),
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
        if "repeatable" not in self.content:
            raise InputError(
                "its record is from an earlier release; write both anew with "
                f"`envrack run --replay {self.name} --trace FILE`"
            )
        if self.content["repeatable"] is not True:
            raise InputError(_LIVE)
        manifest = {k: v for k, v in self.content["manifest"].items() if k not in _LEFT_OUT}
        recipe = Recipe({}, self.plugin_paths)
        text = json.dumps(_unpinned(manifest))
        recipe.manifest = _native.Manifest("", Path(self.content["folder"]), text, [], [])
        try:
            composition = Composition(recipe)
        except InputError as error:
            advice = "; give --plugin-path to the report" * (
                "plugin_paths" in self.content["manifest"]
            )
            raise InputError(f"{error}{advice}") from error
        if composition.external or composition.description["live"]:
            raise InputError(_LIVE)
        if json.loads(composition.native.fingerprints())["data"] != self.content["data"]:
            raise InputError("the data has changed since the run; put the original back")
        return composition

    def _entry(self) -> Any:
        """The manifest's policy, if that is what played."""
        played = self.content.get("policy") == "manifest"
        return self.content["manifest"].get("policy") if played else None


def record_beside(trace: Path, plugin_paths: list[str]) -> Record:
    path = Path(f"{trace}.run.json")
    lack = f"there is no {path.name} beside the trace, as `envrack run --trace` writes it"
    if path.is_file():
        try:
            content = json.loads(path.read_bytes())
            if _is_record(content):
                return Record(path.name, content, plugin_paths)
        except (OSError, ValueError, RecursionError):
            pass
        lack = f"{path.name} is not a run record that this release reads"
    return Record(path.name, {}, plugin_paths, lack)


@contextmanager
def without_notices() -> Iterator[None]:
    """The run has already given them."""
    logger = logging.getLogger("envrack")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def _is_record(content: Any) -> bool:
    match content:
        case {"envrack_run": 1, "seed": int(), "folder": str(), "manifest": dict(), "data": dict()}:
            return all(isinstance(one, dict) and "hash" in one for one in content["data"].values())
    return False


def _unpinned(value: Any) -> Any:
    """A record pins the versions that played, which may have been raised since."""
    if isinstance(value, dict) and isinstance(value.get("type"), str):
        return {key: item for key, item in value.items() if key != "version"}
    if isinstance(value, dict):
        return {key: _unpinned(item) for key, item in value.items()}
    return [_unpinned(item) for item in value] if isinstance(value, list) else value
