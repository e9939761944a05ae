"""The methods that every adapter has."""

import copy
from collections.abc import Mapping
from typing import Any

from ._batch import Batch
from ._common.values import Array, text
from ._composition import Composition, data_edits
from ._recipe import Recipe
from ._swaps import Revert, SwapReport


class Controls:
    """A mixin for a class that keeps its lanes in `_batch`."""

    _batch: Batch

    def _check(self, composition: Composition) -> None:
        """An adapter overrides it to refuse what it cannot present, before any swap to it."""

    def _refreshed(self) -> Any:
        """Follows a swap, a reload or a restore, and gives what they return. An adapter overrides
        it to take up new spaces, or to give the observation in its own form."""
        rack = self._batch.rack
        return rack.observe() if rack.started() else None

    def swap(
        self,
        path: str,
        value: Any,
        *,
        data: Mapping[str, Any] | None = None,
        allow_space_change: bool = False,
        allow_cold: bool = False,
    ) -> Any:
        """Changes the manifest at a key path between two steps, or raises and changes nothing.

        `value` is an entry, a Python component, a parameter's value, or None to remove. `data`
        adds tables in the same move. Returns the refreshed observation, or None before a reset.
        """
        edits = [*data_edits(data), (path, value)]
        self._batch.move(
            lambda recipe: recipe.edited(edits, swap=True),
            self._check,
            look_again=False,
            space_change=allow_space_change,
            cold=allow_cold,
        )
        return self._refreshed()

    def reload(self, *, allow_space_change: bool = False, allow_cold: bool = False) -> Any:
        """Takes up rebuilt libraries and an edited manifest file, as `swap` would."""
        self._batch.move(
            Recipe.reread,
            self._check,
            look_again=True,
            space_change=allow_space_change,
            cold=allow_cold,
        )
        return self._refreshed()

    @property
    def last_swap(self) -> SwapReport | None:
        """What the latest `swap` or `reload` kept, and what it started afresh."""
        return self._batch.last_swap

    @property
    def reverts(self) -> list[Revert]:
        """The swaps that were undone under `"on_failure": "revert"`, the oldest first."""
        return self._batch.reverts()

    def snapshot(self) -> bytes:
        """The state of every lane."""
        return self._batch.rack.snapshot()

    def restore(self, snapshot: bytes) -> Any:
        """Goes back to a snapshot, and returns the observation there."""
        self._batch.restore(snapshot)
        return self._refreshed()

    def describe(self) -> dict[str, Any]:
        """The resolved manifest, the signals, the spaces with their labels, and the tables."""
        return copy.deepcopy(self._batch.composition.description)

    def signal(self, name: str) -> Any:
        """A copy of any public signal, as it stands."""
        return self._batch.rack.read(text(name, "name"))

    def policy_actions(self) -> Any:
        """What the manifest's policy would do now, in every lane, ready for `step`."""
        return self._batch.policy_actions()

    def action_masks(self) -> Array:
        """Which choices are allowed now, as sb3-contrib wants them: a row of booleans a lane, with
        the choices of each discrete element of the action end to end."""
        return self._batch.flat_masks()

    def set_setting(self, name: str, value: Any, *, mask: Any = None) -> None:
        """Sets one value for all lanes, or one for each. It holds from a lane's next reset on."""
        self._batch.set_setting(name, value, mask)

    def view_formats(self) -> list[str]:
        """Those that `view` takes."""
        return self._batch.rack.view_formats()

    def view(self, format: str, *, lane: int = 0) -> bytes:
        """One lane in a format that a component offers, such as "json" or "sdf"."""
        return self._batch.rack.view(self._batch.lane(lane), text(format, "format"))

    def record_events(self, recording: bool = True) -> None:
        """Starts or stops keeping events, such as fills, for `take_events`."""
        self._batch.record_events(recording)

    def take_events(self) -> list[dict[str, Any]]:
        """Those since the last call, by lane and then in the order sent."""
        return self._batch.take_events()
