"""Limits how often a training does a task on the side."""

import time
from collections.abc import Callable

_REST_TO_WORK = 20


def throttled(task: Callable[[], object], pause: float) -> Callable[[], None]:
    """Does the task at most once in `pause` seconds. A slow one gets a twentieth of the time."""
    due = 0.0

    def perhaps() -> None:
        nonlocal due
        if (began := time.monotonic()) >= due:
            task()
            ended = time.monotonic()
            due = ended + max(pause, _REST_TO_WORK * (ended - began))

    return perhaps
