"""Native lanes on each of RLlib's env runners. It needs no import from Ray."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._batch import Info
from ._common.values import whole_number
from ._environments import VectorEnv
from ._errors import InputError

__all__ = ["Env"]

# Of streams for each seed. Runs depend on it, so it stays even if the limit on lanes moves.
_BLOCK = 2**22


class Env(VectorEnv):
    """Give this class as the env. `env_config` holds "manifest" and the options of `make`."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        if "num_envs" not in config:
            raise InputError(
                'give RLlib env_runners(gym_env_vectorize_mode="vector_entry_point"), so that '
                "each runner makes all its lanes at once"
            )
        if "manifest" not in config:
            raise InputError('env_config: give a "manifest"')
        if fixed := [name for name in ("autoreset_mode", "copy") if name in config]:
            raise InputError(f"env_config: RLlib works only with the default {fixed[0]}")
        super().__init__(**{"threads": 1, "info": False, **config})

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Info]:
        """RLlib gives its runners consecutive seeds, so each seed gets its own block of streams."""
        if isinstance(seed, int | np.integer):
            seed = whole_number(seed, "seed", 0, 2**40) * _BLOCK
        return super().reset(seed=seed, options=options)
