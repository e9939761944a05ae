"""The one place where the general package meets what is of a domain.

A domain is a package in this folder. Its function `claims(description)` says whether an env is its
own. It has a module for each job in which it differs from the general way. Those load only when
asked for, since they may need extras.

    serving      `offer_of(composition)`: what `envrack serve` offers, with any further routes
    judging      `judge(plan)`: the result of `envrack evaluate`
    baselines    the baselines and the date ranges of `envrack.evaluate`
    pages        `parts_of(evaluation)`: the sections of an evaluation's page
    reporting    `reporter_of(trace, record)`: the page of `envrack report`
    tables       which source reads a table that comes with no entry
    contract     `bound(setup)`: bounds on what a Python component writes
    lane_reward  `LaneReward`: runs a reward that is a plain function
"""

import pkgutil
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

#: What `envrack describe --json` prints.
Description = Mapping[str, Any]


@cache
def domains() -> tuple[ModuleType, ...]:
    names = (module.name for module in pkgutil.iter_modules(__path__))
    return tuple(import_module(f"{__name__}.{name}") for name in names)


def domain_module(description: Description, job: str) -> ModuleType | None:
    """The module for a job, from the first domain that claims this env and has one.

    None means that the general way holds.
    """
    claiming = (domain for domain in domains() if domain.claims(description))
    return next(_modules(claiming, job), None)


def domain_modules(job: str) -> Iterator[ModuleType]:
    """Every domain's module for a job, where no description can say whose it is."""
    return _modules(domains(), job)


def _modules(among: Iterable[ModuleType], job: str) -> Iterator[ModuleType]:
    names = (f"{domain.__name__}.{job}" for domain in among)
    return (import_module(name) for name in names if find_spec(name))
