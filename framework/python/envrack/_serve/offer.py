"""What a server offers: one composition, as OpenEnv's actions and observations."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI
from openenv.core.env_server import Action, Observation
from pydantic import ConfigDict, Field, create_model

from .._batch import Batch, Info
from .._composition import Composition
from .._errors import InputError
from . import signal_json
from .redaction import Redaction


class Offer:
    """Never changes once made, so every connection shares it."""

    def __init__(self, composition: Composition, redaction: Redaction) -> None:
        self.composition = composition
        described = composition.description
        self.name: str = described["manifest"]["env"]["type"]
        self.description: str = described["manifest"].get("description", f"envrack: {self.name}")

        def shown(*flags: str) -> dict[str, dict[str, Any]]:
            return {
                name: redaction.redacted(signal)
                for name, signal in composition.signals.items()
                if set(flags) & set(signal["flags"]) and redaction.lets_through(signal)
            }

        self.settings = shown("setting")
        self._info, self._results = shown("info"), shown("result")
        self._info |= {
            name: redaction.redacted(signal)
            for name, signal in composition.signals.items()
            if "mask_of" in signal and redaction.lets_through(signal)
        }
        self._endings = shown("terminates", "truncates")
        self._actions = [
            redaction.redacted(signal) for signal in described["action_space"].values()
        ]

        sample = self.new_batch()
        sample.reset(0)
        self._has_view = "json" in sample.rack.view_formats()
        if self._has_view:
            redaction.check_view()
        # An env's JSON view stands in for its tensors.
        self._observed = {
            name: redaction.redacted(signal)
            for name, signal in described["observation_space"].items()
            if not self._has_view or signal["writer"] != "env"
        }
        self.action_model = self._action_model()
        self.observation_model = self._observation_model(self._view(sample))
        sample.close()

    def add_routes(self, app: FastAPI) -> None:
        """For a domain that has routes beyond OpenEnv's."""

    def new_batch(self) -> Batch:
        return Batch(self.composition, single=True, threads=1, info=False)

    def settings_in(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The options of a reset that are settings. The protocol drops all others."""
        chosen = {}
        for name, signal in self.settings.items():
            if (value := options.get(name)) is not None:
                labels = signal["categories"]
                if labels and isinstance(value, str) and value not in labels:
                    raise InputError(f"{name}: give one of {', '.join(labels)}")
                chosen[name] = labels.index(value) if value in labels else value
        return chosen

    def action_for(self, batch: Batch, action: Action) -> tuple[dict[str, Any], Info]:
        """The action's parts, and anything to tell the client about them."""
        given = action.model_dump(by_alias=True)
        return {
            s["name"]: signal_json.action_values(s, given[s["name"]]) for s in self._actions
        }, {}

    def fields(self, batch: Batch) -> dict[str, Any]:
        read = batch.rack.read
        tensors = {name: signal_json.labelled(s, read(name)) for name, s in self._observed.items()}
        return self._view(batch) | tensors

    def info(self, batch: Batch, done: bool) -> Info:
        read = batch.rack.read
        signals = self._info | (self._results if done else {})
        info = {name: signal_json.plain(signal, read(name)) for name, signal in signals.items()}
        info |= {name: bool(read(name)) for name in ("terminated", "truncated")}
        if done:
            info["episode_return"] = float(read("episode_return"))
            info["end_reasons"] = [name for name in self._endings if read(name)]
        return info

    def _view(self, batch: Batch) -> dict[str, Any]:
        view = json.loads(batch.rack.view(0, "json")) if self._has_view else {}
        return view if isinstance(view, dict) else {"view": view}

    def _action_model(self) -> type[Action]:
        # A signal's name need not be one that pydantic allows for a field.
        fields: dict[str, Any] = {
            f"part_{index}": (
                signal_json.action_type(signal),
                Field(alias=signal["name"], description=signal_json.action_meaning(signal)),
            )
            for index, signal in enumerate(self._actions)
        }
        return create_model("Action", __base__=Action, **fields)

    def _observation_model(self, view: Mapping[str, Any]) -> type[Observation]:
        members = {name: signal_json.schema_like(value) for name, value in view.items()}
        for name in [*view, *self._observed]:
            if name in Observation.model_fields or (name in view and name in self._observed):
                raise InputError(f"{name!r} is taken in an OpenEnv observation; rename it")
        members |= {name: signal_json.labelled_schema(s) for name, s in self._observed.items()}

        def add_members(schema: dict[str, Any]) -> None:
            schema["properties"].update(members)
            schema["required"] = list(members)

        config = ConfigDict(extra="allow", json_schema_extra=add_members)
        return type("Observation", (Observation,), {"model_config": config})
