"""Chores that a training does now and then."""

import time
from collections.abc import Callable

_WORK_TO_CHORE = 20


def paced(chore: Callable[[], object], pause: float) -> Callable[[], None]:
    """Does the chore unless it was done in the last `pause` seconds, or more if it is slow."""
    due = 0.0

    def perhaps() -> None:
        nonlocal due
        if (began := time.monotonic()) >= due:
            chore()
            ended = time.monotonic()
            due = ended + max(pause, _WORK_TO_CHORE * (ended - began))

    return perhaps
