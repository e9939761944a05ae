"""`envrack.evaluate`: a row for each episode of a policy and its baselines.

A domain's module `baselines` may give it `BASELINES`, `CLOCK`, `measured` and `within`.
"""

import inspect
from collections.abc import Iterable, Sequence
from types import ModuleType
from typing import Any, Unpack

import pandas as pd

from .._common.log import log
from .._common.times import to_iso, to_time
from .._common.values import MOST_LANES, require_known, truth, whole_number
from .._composition import Composition, Shaping, compose
from .._domains import domain_module
from .._errors import InputError
from .._folds import Fold, Range
from .._recipe import Manifest
from .players import Given, Player, Random
from .playing import Job, on_ray, play, require_simulation, seeds_of
from .training import Span

_SHAPING = list(Shaping.__annotations__)


def evaluate(
    policy: Any,
    manifest: Manifest,
    *,
    seeds: int | Iterable[int] = 1,
    ranges: Iterable[Fold | tuple[Any, Any]] | None = None,
    baselines: Sequence[str] | None = None,
    num_envs: int = 64,
    flatten: bool | None = None,
    ray: bool = False,
    **options: Unpack[Shaping],
) -> pd.DataFrame:
    """One episode for each policy, range and seed, as a row of its results.

    `policy` maps a batch of observations to a batch of actions, or is a Stable-Baselines3 model.
    A list gives one for each range. Up to `num_envs` seeds are played together, and with `ray`
    each such batch is a task on the cluster that `ray.init` has joined. `flatten` defaults to
    what a model was trained with, and to False for a function.
    """
    require_known(options, [*inspect.signature(evaluate).parameters][:-1] + _SHAPING, "argument")
    flatten = None if flatten is None else truth(flatten, "flatten")
    if ranges is not None and options.get("max_episode_steps") is not None:
        raise InputError("max_episode_steps: a range is played whole, so leave this out")
    numbers, width = seeds_of(seeds, 2**24), whole_number(num_envs, "num_envs", 1, MOST_LANES)
    base = compose(manifest, **options)
    require_simulation(base)
    domain = domain_module(base.description, "baselines")
    compositions = [domain.measured(base) if domain else base]
    spans: list[Span] = [(None, None)]
    if ranges is not None:
        asked = _ranges(ranges)
        compositions = [_within(domain, compositions[0], span) for span in asked]
        spans = [(to_time(start, "ranges"), to_time(end, "ranges")) for start, end in asked]
    players = _players(policy, len(compositions))

    sides: dict[str, list[tuple[Composition, Player]]] = {
        "policy": list(zip(compositions, players, strict=True)),
        **_baselines(baselines, domain, compositions),
    }
    clock = (domain.CLOCK,) if domain else ()
    keys, work = [], []
    for name, side in sides.items():
        for index, (composition, player) in enumerate(side):
            flat = isinstance(player, Given) and player.wants_flat(flatten)
            for at in range(0, len(numbers), width):
                job = Job(player, numbers[at : at + width], flat, clock, spans[index])
                work.append((composition, job))
            keys += [{"policy": name, "range": index, "seed": seed} for seed in numbers]
    parts = on_ray(work) if truth(ray, "ray") else [play(*task) for task in work]
    rows = []
    for key, results in zip(keys, (row for part in parts for row in part), strict=True):
        for signal in clock:
            key |= {e: pd.Timestamp(results.pop((signal, e)), tz="UTC") for e in ("start", "end")}
        rows.append(key | results | key)
    return pd.DataFrame(rows)


def _ranges(ranges: Any) -> list[Range]:
    advice = "give a list of (from, to) pairs, or the folds of walk_forward"
    spans = []
    for item in ranges if isinstance(ranges, Iterable) else ():
        pair = item.test if isinstance(item, Fold) else item
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise InputError(f"ranges: {advice}; {item!r} is neither")
        spans.append((to_iso(pair[0], "ranges"), to_iso(pair[1], "ranges")))
    if not spans:
        raise InputError(f"ranges: {advice}")
    return spans


def _within(domain: ModuleType | None, composition: Composition, span: Range) -> Composition:
    if domain is None:
        raise InputError("ranges: this env has no dates; give seeds alone")
    return domain.within(composition, span)  # type: ignore[no-any-return]


def _players(policy: Any, count: int) -> list[Given]:
    if not isinstance(policy, list | tuple):
        return [Given(policy)] * count
    if len(policy) != count:
        raise InputError(f"policy: there are {len(policy)} policies for {count} ranges")
    return [Given(one) for one in policy]


def _baselines(
    names: Any, domain: ModuleType | None, compositions: list[Composition]
) -> dict[str, list[tuple[Composition, Player]]]:
    """One that the manifest cannot hold is left out, unless it was asked for by name."""
    known = {**(domain.BASELINES if domain else {}), "random": lambda played: (played, Random())}
    if not isinstance(names, list | tuple | None):
        raise InputError(f"baselines: give a list of names, not {names!r}")
    require_known(names or (), known, "baseline", "baselines")
    sides = {}
    for name in known if names is None else names:
        try:
            sides[name] = [known[name](composition) for composition in compositions]
        except InputError as error:
            if names is not None:
                raise InputError(f"the baseline {name}: {error}") from error
            log.warning("the baseline %s is left out: %s", name, error)
    return sides
