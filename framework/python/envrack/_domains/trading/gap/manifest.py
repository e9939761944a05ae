"""What a live manifest gives a replay: its journal, its bars, and a simulator like its account."""

import glob
import json
from pathlib import Path
from typing import Any

from ...._common.times import iso, to_duration
from ...._common.values import texts_in
from ...._errors import InputError
from ...._recipe import Recipe
from .record import Journal

Json = dict[str, Any]

_SHARED = ("leverage", "short", "maintenance_rate", "fee", "rebalance_band", "min_rebalance")
_LIVE_OPEN_ORDERS = 16
_OF_LIVE_SOURCES = {"history", "continues", "base_url"}
_LEFT_OUT = {"features", "reward", "policy", "guard", "persist"}
_WEEK = 7 * 86_400 * 10**9


class LiveManifest:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        document = json.loads(recipe.manifest.text())
        self.document: Json = document if isinstance(document, dict) else {}
        exchange, env = self.document.get("exchange"), self.document.get("env")
        # Gates stand before it, and the journal has the orders as those left them.
        exchange = exchange[-1] if exchange and isinstance(exchange, list) else exchange
        if not isinstance(exchange, dict) or not isinstance(env, dict):
            raise InputError("the manifest needs an `env` and an `exchange`, as for the live run")
        self.exchange: Json = exchange
        self.env: Json = env
        self.is_backtest = exchange.get("type") == "simulated"

    def names(self) -> dict[str, str]:
        """The venue's name for each symbol that the exchange lists."""
        listed = self.exchange.get("symbols", self.exchange.get("symbol", []))
        if isinstance(listed, dict):
            return {name: str(theirs) for name, theirs in listed.items()}
        return {str(name): str(name) for name in (listed if isinstance(listed, list) else [listed])}

    def journal_path(self) -> Path:
        folder = self.recipe.manifest.parts()[1]
        if not self.is_backtest and "journal" in self.exchange:
            return (self.journals_base() or folder) / str(self.exchange["journal"])
        if self.is_backtest or not self.names():
            raise InputError("the manifest's exchange keeps no journal; name one with --journal")
        venue = self.exchange.get("venue", self.exchange.get("type"))
        symbols = "+".join(sorted(self.names().values())).replace("/", "-").replace(":", "-")
        ending = (
            f"{venue}-{symbols}-{'real' if self.exchange.get('real_money') else 'test'}.journal"
        )
        found = list(folder.glob("*" + glob.escape(ending)))  # An adapter may put more in front.
        return found[0] if len(found) == 1 else folder / ending

    def journals_base(self) -> Path | None:
        """The folder of the base that states `journal`, if it is a base that does."""
        manifest = self.recipe.manifest
        if any(path.endswith(("journal", "exchange")) for path, _ in manifest.parts()[3]):
            return None
        lineage = json.loads(manifest.lineage) or {}
        origins = (lineage.get("origins") or {}).get("exchange", {})
        origin = (origins[-1] if isinstance(origins, list) else origins).get("journal")
        return Path(lineage["bases"][origin - 1]).parent if origin else None

    def venue_symbols(self, own: list[str], journal: Journal) -> list[str]:
        """The journal's name for each of the env's symbols."""
        names = self.names()
        theirs = [names.get(name, name) for name in own]
        if len(own) == 1 and len(journal.symbols) == 1:
            theirs = list(names.values()) or journal.symbols
        if sorted(theirs) != sorted(journal.symbols):
            raise InputError(
                f"the journal is of {', '.join(journal.symbols)}, and the manifest trades "
                f"{', '.join(theirs)}; give the manifest of that run"
            )
        return theirs

    def simulator(self, journal: Journal) -> Json:
        """The backtest's own, or else one with the account's margin and the manifest's fee."""
        if self.is_backtest:
            return self.exchange
        entry: Json = {"type": "simulated", "max_open_orders": _LIVE_OPEN_ORDERS}
        entry |= {key: self.exchange[key] for key in _SHARED if key in self.exchange}
        if "margin" in self.exchange and len(journal.symbols) == 1:
            entry["margin"] = self.exchange["margin"]
        if journal.old_lines or any(journal.states[0].positions.values()):
            entry["unaffordable"] = "trim"  # These quantities were sized at other prices.
        if len(journal.leverages()) > 1:
            entry["margin"] = "account"  # An isolated position would be liquidated at the highest.
        return entry | journal.margin()

    def edits(self, simulator: Json, start: int) -> Json:
        """They leave the bars from before `start` on, the env, and what the simulator reads.

        A source is edited key by key, since its paths count from the files that state them.
        """
        edits: Json = dict.fromkeys(self.document.keys() & _LEFT_OUT)
        sources, bars = self.recipe.sources(), str(self.env.get("bars", "bars"))
        if sources.get(bars, {}).get("type") == "replay":
            bars = str(sources[bars].get("table"))
        needed = [bars, *_possible_tables(simulator)]
        for name in needed:  # It grows on the way.
            if (entry := sources.pop(name, None)) is not None:
                changes = self.reaching_back(entry, simulator, start)
                edits |= {f"data.{name}.{key}": value for key, value in changes.items()}
                needed += _possible_tables(entry | changes)
        edits |= {f"data.{name}": None for name in sources}
        env = self.env | {"bars": bars, "episode": {"start": "latest"}, "bankrupt_below": 0}
        return edits | {"env": env, "exchange": simulator}

    def reaching_back(self, entry: Json, simulator: Json, start: int) -> Json:
        """Changes to a live source."""
        is_live = str(entry.get("type")).endswith("_bars") or entry.keys() & _OF_LIVE_SOURCES
        if not is_live or "period" not in entry:
            return {}
        period = to_duration(entry["period"], "period")
        step = to_duration(self.env.get("execute_on", entry["period"]), "env.execute_on")
        impact = simulator.get("impact")
        window = impact.get("window", 20) if isinstance(impact, dict) else 0
        # A market may be closed for days, and is open for a fifth of the hours.
        lead = min(_WEEK, 10_000 * period) + 5 * (2 + (window if type(window) is int else 0)) * step
        return dict.fromkeys(entry.keys() & {"continues"}) | {"history": iso(max(start - lead, 0))}


def _possible_tables(entry: Json) -> list[str]:
    """Any text but a type may name a table."""
    return [text for keys, text in texts_in(entry) if "type" not in keys]
