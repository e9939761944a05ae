"""Keeps dates, symbols and price levels from a model that might remember them."""

from collections.abc import Mapping
from typing import Any

from ..._common.values import unknown
from ..._composition import Composition
from ..._errors import InputError
from ..._gym.spaces import Declaration
from ..._serve.redaction import Redaction

_SECRETS = ["dates", "symbols", "prices"]


def _names(section: Mapping[str, Any], key: str, allowed: list[str]) -> list[str]:
    names = section.get(key, [])
    if not isinstance(names, list):
        raise InputError(f"serve.{key}: give a list, from {', '.join(allowed)}")
    for name in names:
        if name not in allowed:
            raise InputError(f"serve.{key}: {unknown('name', name, allowed)}")
    return names


def hidden_by(composition: Composition) -> list[str]:
    section = composition.description["manifest"].get("serve", {})
    for key in section:
        if key not in ("hide", "trust"):
            raise InputError(f"serve.{key}: {unknown('key', key, ['hide', 'trust'])}")
    return _names(section, "hide", _SECRETS)


def _tells_date(signal: Declaration) -> bool:
    return signal["type"] == "time" or "tells_date" in signal["flags"]


class MarketRedaction(Redaction):
    """With `env_hides`, the env has been told what to hide, and its own signals are left alone."""

    def __init__(self, composition: Composition, hidden: list[str], env_hides: bool) -> None:
        self._hidden, self._env_hides = hidden, env_hides
        manifest = composition.description["manifest"]
        features = manifest.get("features", {})
        trusted = _names(manifest.get("serve", {}), "trust", [*features, "env"])
        self._trusts_view = not hidden or env_hides or "env" in trusted
        self._aliases = self._aliases_of(composition) if "symbols" in hidden else {}
        for signal in composition.description["observation_space"].values():
            writer = signal["writer"]
            key = writer.removeprefix("features.")
            if key in trusted or (writer == "env" and env_hides):
                continue
            if "dates" in hidden and _tells_date(signal):
                raise InputError(
                    f"serve.hide: {writer} observes the date or the month; remove that"
                )
            if "prices" in hidden and "level_free" not in signal["flags"]:
                raise InputError(
                    f'serve.hide: {writer} may show price levels; give it "normalize": "relative", '
                    f"remove it, or if it shows none, list {key!r} in serve.trust"
                )

    def check_view(self) -> None:
        if not self._trusts_view:
            raise InputError(
                "serve.hide: the JSON view is sent as it is, and may show what should be hidden; "
                "if it does not, list 'env' in serve.trust"
            )

    def lets_through(self, signal: Declaration) -> bool:
        if self._env_hides and signal["writer"] == "env":
            return True
        if "dates" in self._hidden and _tells_date(signal):
            return False
        is_amount = signal["type"] in ("f32", "f64") and not signal["name"].startswith("reward")
        return "prices" not in self._hidden or not is_amount or "level_free" in signal["flags"]

    def redacted(self, signal: Declaration) -> dict[str, Any]:
        def renamed(names: list[str]) -> list[str]:
            return [self._aliases.get(name, name) for name in names]

        whole = super().redacted(signal)
        return whole | {
            "labels": [renamed(axis) for axis in whole["labels"]],
            "categories": renamed(whole["categories"]),
            "description": "" if self._hidden else signal["description"],
        }

    @staticmethod
    def _aliases_of(composition: Composition) -> dict[str, str]:
        symbols = composition.description["constants"].get("trading.symbols", [])
        return {symbol: f"asset_{number}" for number, symbol in enumerate(symbols, 1)}
