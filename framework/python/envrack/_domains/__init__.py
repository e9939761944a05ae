"""The one place where the general package meets what is of a domain.

A domain is a package with a function `claims(description)`, which says whether an env is its own.
It has a module for each job in which it differs from the general way, such as `serving`. Those
load only when asked for, since they may need extras. The domains are the packages in this
folder, and any that an installed package lists under the entry point group `envrack.domains`.
"""

import pkgutil
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from .._log import log

#: What `envrack describe --json` prints.
Description = Mapping[str, Any]

GROUP = "envrack.domains"


@cache
def domains() -> tuple[ModuleType, ...]:
    """Installed ones come first, so that they can claim a special case of a shipped one."""
    found = []
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
        try:
            domain = point.load()
            if not (hasattr(domain, "__path__") and hasattr(domain, "claims")):
                raise ImportError("an entry point must name a package that has `claims`")
            found.append(domain)
        except Exception as error:  # One broken package must not stop the others.
            log.warning("skipped the domain %s = %s: %s", point.name, point.value, error)
    shipped = (module.name for module in pkgutil.iter_modules(__path__))
    return (*found, *(import_module(f"{__name__}.{name}") for name in shipped))


def part_of(description: Description, job: str) -> ModuleType | None:
    """The module for a job, from the first domain that claims this env and has one.

    None means that the general way holds.
    """
    claiming = (domain for domain in domains() if domain.claims(description))
    return next(_parts(claiming, job), None)


def parts_for(job: str) -> Iterator[ModuleType]:
    """Every domain's module for a job, where no description can say whose it is."""
    return _parts(domains(), job)


def _parts(among: Iterable[ModuleType], job: str) -> Iterator[ModuleType]:
    names = (f"{domain.__name__}.{job}" for domain in among)
    return (import_module(name) for name in names if find_spec(name))
