"""`envrack.collect`."""

import inspect
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from gymnasium.envs.registration import EnvSpec

from .. import _native
from .._batch import Batch
from .._common.values import MOST_LANES, require_known, text, truth, whole_number
from .._composition import Shaping
from .._errors import InputError
from .._evaluate.candidates import candidates_in
from .._recipe import Manifest, absolute
from .episodes import Episode, play

if TYPE_CHECKING:
    from minari import MinariDataset

MOST_EPISODES = 10**7
_LAST_SEED = 2**63 - 1  # HDF5 keeps it as a signed integer.


def collect(
    manifest: Manifest,
    policy: Any = None,
    *,
    out: str | os.PathLike[str],
    episodes: int = 100,
    seed: int = 0,
    num_envs: int = 64,
    flatten: bool | None = None,
    info: Sequence[str] = (),
    **options: Unpack[Shaping],
) -> "MinariDataset":
    """Plays a policy, and writes its episodes to the new folder `out` as a Minari data set.

    `policy` is the manifest's own by default, or anything that `judge` takes. Episode k is the one
    that `reset(seed=seed + k)` begins. `info` names signals to keep beside the observations.
    """
    from . import storage

    known = [*list(inspect.signature(collect).parameters)[:-1], *Shaping.__annotations__]
    require_known(options, known, "argument")
    folder = absolute(out, "out")
    storage.check_place(folder)
    count = whole_number(episodes, "episodes", 1, MOST_EPISODES)
    first = whole_number(seed, "seed", 0, _LAST_SEED - count)
    lanes = whole_number(num_envs, "num_envs", 1, MOST_LANES)
    flatten = None if flatten is None else truth(flatten, "flatten")
    if not isinstance(info, list | tuple):
        raise InputError(f"info: give a list of signals' names, not {info!r}")
    names = [text(name, "info") for name in info]

    base, found = candidates_in(manifest, None if policy is None else [policy], flatten, options)
    if base.description["live"]:
        raise InputError("this manifest waits for live data; collect on a finished table")
    if not found:
        raise InputError('policy: the manifest has none; give one, such as "random"')
    (one,) = found
    require_known(names, one.composition.signals, "signal", "info")
    flat = one.flatten if flatten is None else flatten
    seeds = range(first, first + count)

    def batch_of(size: int) -> Batch:
        return Batch(one.composition, size, flatten=flat, info=False)

    def played(batch: Batch) -> Iterator[Episode]:
        for start in range(0, count, lanes):
            some = list(seeds[start : start + lanes])
            batch = batch if len(some) == batch.lanes else batch_of(len(some))
            yield from play(batch, one.player, some, names)

    batch = batch_of(min(lanes, count))
    made_from = {
        "release": _native.__version__,
        "manifest": one.composition.description["manifest"],
    }
    return storage.write(
        folder,
        played(batch),
        (batch.observation_space, batch.action_space),
        _spec(manifest, flat, options),
        {"algorithm_name": one.name, "envrack": {"format": 1, **made_from}},
    )


def _spec(manifest: Manifest, flatten: bool, options: Shaping) -> EnvSpec | None:
    """What `recover_environment` needs, unless Python objects went into the environment."""
    if isinstance(manifest, Mapping):
        stated: Any = manifest
    else:
        stated = str(absolute(manifest, "manifest"))
    arguments = {"manifest": stated, "flatten": flatten, **options}
    if values := options.get("set"):
        arguments["set"] = {k: v for k, v in values.items() if k.split(".")[0] != "policy"}
    try:
        return EnvSpec("envrack-v0", "envrack:Env", kwargs=json.loads(json.dumps(arguments)))
    except (TypeError, ValueError):
        return None
