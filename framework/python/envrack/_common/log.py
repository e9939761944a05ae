"""The logger `envrack`, which gets every notice as a warning."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("envrack")


@contextmanager
def only_notices(wanted: Callable[[str], bool]) -> Iterator[None]:
    """Inside it, a notice is logged only if its text is `wanted`. Errors always are."""

    def passes(record: logging.LogRecord) -> bool:
        return record.levelno > logging.WARNING or wanted(record.getMessage())

    log.addFilter(passes)
    try:
        yield
    finally:
        log.removeFilter(passes)
