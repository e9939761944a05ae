"""One connection's episodes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from openenv.core.env_server import Action, Environment, Observation, State
from openenv.core.env_server.types import EnvironmentMetadata, ResetRequest

from .._batch import Batch, Info
from .._common.log import log
from .._errors import Failure, ResetNeeded
from .._native import __version__
from .offer import Offer


@contextmanager
def _failures_kept_private() -> Iterator[None]:
    """A component's message may name files on the server."""
    try:
        yield
    except Failure as failure:
        log.error("%s", failure)
        raise Failure("a component failed, as the server's log explains; reset") from None


class Session(Environment[Action, Observation, State]):  # type: ignore[misc]
    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, offer: Offer) -> None:
        super().__init__()
        self._offer = offer
        self._batch: Batch | None = None
        self._settings: dict[str, Any] = {}
        self._state = State()

    def reset(self, seed: Any = None, episode_id: Any = None, **options: Any) -> Observation:
        request = ResetRequest(seed=seed, episode_id=episode_id)
        settings = self._offer.settings_in(options)
        batch = self._batch
        with _failures_kept_private():
            # A new batch forgets the last reset's settings, and if it is refused the old goes on.
            if batch is None or settings != self._settings:
                batch = self._offer.new_batch()
                for name, value in settings.items():
                    batch.set_setting(name, value)
            batch.reset(request.seed)
            if batch is not self._batch:
                self.close()
            self._batch, self._settings = batch, settings
            self._state = State(episode_id=request.episode_id)
            return self._observe(batch, None, False, {})

    def step(self, action: Action, timeout_s: float | None = None, **options: Any) -> Observation:
        if self._batch is None:
            raise ResetNeeded("reset first; plain HTTP keeps no state, so play episodes over /ws")
        with _failures_kept_private():
            parts, remarks = self._offer.action_for(self._batch, action)
            _, reward, terminated, truncated, _ = self._batch.step(parts)
            self._state.step_count += 1
            return self._observe(self._batch, reward, terminated or truncated, remarks)

    @property
    def state(self) -> State:
        return self._state

    def get_metadata(self) -> EnvironmentMetadata:
        offer = self._offer
        return EnvironmentMetadata(
            name=offer.name, description=offer.description, version=__version__
        )

    def close(self) -> None:
        if self._batch is not None:
            self._batch.close()
            self._batch = None

    def _observe(self, batch: Batch, reward: float | None, done: bool, more: Info) -> Observation:
        metadata = self._offer.info(batch, done) | more
        fields = self._offer.fields(batch)
        return self._offer.observation_model(reward=reward, done=done, metadata=metadata, **fields)
