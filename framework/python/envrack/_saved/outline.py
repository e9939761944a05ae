"""How a composition is put together, as ext/outline.h gives it."""

import json
from collections.abc import Mapping
from typing import Any

from .._common.values import Keys, texts_in

Part = Mapping[str, Any]


def stored(outline: Part) -> dict[str, Any]:
    """Without the schemas, since those of the day judge both sides of a comparison."""
    components = {
        place: {key: value for key, value in component.items() if key != "schema"}
        for place, component in outline["components"].items()
    }
    return {**outline, "components": components}


def schema_of(component: Part) -> Part:
    return json.loads(component.get("schema") or "{}")  # type: ignore[no-any-return]


class Outline:
    def __init__(self, outline: Part) -> None:
        self.components = {
            place: {**component, "place": place}
            for place, component in outline["components"].items()
        }
        self.signals: Mapping[str, Part] = outline["signals"]
        self.constants: Part = outline["constants"]
        self.publishers = {
            name: component
            for component in self.components.values()
            for name in component["tables"]
        }
        (self.env,) = self.of_kind("env").values()

    def of_kind(self, kind: str) -> dict[str, Part]:
        """By id."""
        return {one["id"]: one for one in self.components.values() if one["kind"] == kind}

    def flagged(self, flag: str) -> list[str]:
        return [name for name, signal in self.signals.items() if flag in signal["flags"]]

    def writer(self, signal: str) -> Part | None:
        """None for the host's own."""
        return self.components.get(self.signals.get(signal, {}).get("writer", ""))

    def mask_of(self, action: str) -> str | None:
        return next((n for n, one in self.signals.items() if one.get("mask_of") == action), None)

    def table(self, name: str) -> Part:
        return self.publishers[name]["tables"][name]  # type: ignore[no-any-return]

    def tables_named(self, component: Part) -> dict[Keys, str]:
        """Those that it read, by the parameter that names each."""
        texts = texts_in(component["parameters"])
        return {keys: text for keys, text in texts if text in component["tables_read"]}

    def maker(self, table: str) -> Part:
        """The source behind a table."""
        return self.publishers[self._origin(table)]

    def _origin(self, table: str) -> str:
        """A source that grows hands on, under its own key, the rows of a table that it names."""
        source = self.publishers[table]
        named = list(self.tables_named(source).values())
        hands_on = source["grows"] and named and source["place"] == f"data.{table}"
        return self._origin(named[0]) if hands_on else table

    def feeds_env(self, table: str) -> bool:
        """Whether the env plays on this table's rows, as they are or as sources pass them on."""
        waiting = list(self.env["tables_read"])
        for name in waiting:
            source = self.publishers[name]
            if source["kind"] == "source":
                waiting += [one for one in source["tables_read"] if one not in waiting]
        return self._origin(table) in map(self._origin, waiting)

    def computes(self, source: Part) -> bool:
        """Whether its rows are worked out from other tables, and do not come from outside."""
        if source["grows"]:
            return False
        return bool(self.tables_named(source) or (source["tables_read"] and not source["outside"]))

    def lone_labels(self) -> set[str]:
        """Of tables that hold a single series. Each file and each feed has its own name for it."""
        lists = (self.table(name)["labels"] for name in self.publishers)
        return {labels[0] for labels in lists if len(labels) == 1}
