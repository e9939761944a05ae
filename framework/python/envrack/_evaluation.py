"""Plans the episodes of a policy and its baselines, over seeds and date ranges."""

import inspect
from collections.abc import Iterable, Sequence
from typing import Any, Unpack

import pandas as pd
from gymnasium import spaces

from ._baselines import holding, is_market
from ._composition import Composition, Shaping, compose
from ._errors import InputError
from ._folds import Fold, Range, iso_time
from ._playing import FIRST_STREAM, Job, is_model, on_ray, play
from ._recipe import Manifest
from ._values import MOST_LANES, require_known, truth, whole_number

_BASELINES = ["buy_and_hold", "random"]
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
    numbers, width = _seeds(seeds), whole_number(num_envs, "num_envs", 1, MOST_LANES)
    base = _measured(compose(manifest, **options))
    spans = None if ranges is None else _ranges(ranges)
    compositions = [base] if spans is None else [_within(base, span) for span in spans]
    policies = _policies(policy, len(compositions))

    work: list[tuple[Any, Composition, Job]] = []
    for name in ["policy", *_baselines(baselines, base)]:
        for index, composition in enumerate(compositions):
            player = policies[index] if name == "policy" else None
            played = holding(composition) if name == "buy_and_hold" else composition
            wants_flat = isinstance(getattr(player, "observation_space", None), spaces.Box)
            flat = player is not None and (wants_flat if flatten is None else flatten)
            for at in range(0, len(numbers), width):
                work.append((player, played, Job(name, index, numbers[at : at + width], flat)))
    parts = on_ray(work) if truth(ray, "ray") else [play(*task) for task in work]
    return pd.DataFrame([row for part in parts for row in part])


def _seeds(seeds: Any) -> list[int]:
    if not isinstance(seeds, Iterable):
        return list(range(whole_number(seeds, "seeds", 1, 2**24)))
    numbers = [whole_number(seed, "seeds", 0, FIRST_STREAM - 1) for seed in seeds]
    if not numbers or len(set(numbers)) < len(numbers):
        raise InputError("seeds: give a count, or a list of different seeds")
    return numbers


def _ranges(ranges: Any) -> list[Range]:
    advice = "give a list of (from, to) pairs, or the folds of walk_forward"
    spans = []
    for item in ranges if isinstance(ranges, Iterable) else ():
        pair = item.test if isinstance(item, Fold) else item
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise InputError(f"ranges: {advice}; {item!r} is neither")
        spans.append((iso_time(pair[0], "ranges"), iso_time(pair[1], "ranges")))
    if not spans:
        raise InputError(f"ranges: {advice}")
    return spans


def _policies(policy: Any, count: int) -> list[Any]:
    policies = list(policy) if isinstance(policy, list | tuple) else [policy] * count
    if len(policies) != count:
        raise InputError(f"policy: there are {len(policies)} policies for {count} ranges")
    if not all(is_model(one) or (callable(one) and not inspect.isclass(one)) for one in policies):
        raise InputError(
            "policy: give a Stable-Baselines3 model, or a function from a batch of observations "
            "to a batch of actions"
        )
    return policies


def _baselines(names: Any, composition: Composition) -> list[str]:
    known = _BASELINES if is_market(composition) else ["random"]
    if not isinstance(names, list | tuple | None):
        raise InputError(f"baselines: give a list of names, not {names!r}")
    require_known(names or (), known, "baseline", "baselines")
    return known if names is None else list(dict.fromkeys(names))


def _measured(composition: Composition) -> Composition:
    """With the feature `performance`, if it is a market that has none."""
    if composition.external:
        raise InputError("this manifest acts on the world outside; evaluate on a simulation")
    features = composition.description["manifest"].get("features", {})
    if not is_market(composition) or any(f["type"] == "performance" for f in features.values()):
        return composition
    key = "perf"
    while key in features:
        key += "_"
    return composition.edited({f"features.{key}": {"type": "performance"}})


def _within(composition: Composition, span: Range) -> Composition:
    if not is_market(composition):
        raise InputError("ranges: this env has no dates; give seeds alone")
    if composition.description["manifest"]["env"].get("episode", {}).get("one_step"):
        raise InputError("ranges: a one_step episode cannot cover a range; set it to false")
    episode = {"start": "first", "from": span[0], "to": span[1]}
    try:
        return composition.edited({"env.episode": episode})
    except InputError as error:
        raise InputError(f"the range {span[0]} to {span[1]}: {error}") from error
