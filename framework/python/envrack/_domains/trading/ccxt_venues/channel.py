"""Lets a task ask the core for something in the middle of a call into CCXT.

A helper can only answer calls. So a task runs in a thread, which stands still while its request is
the answer to one call, and goes on when the next call brings the outcome.
"""

import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

Message = dict[str, Any]


class _Abandoned(BaseException):
    """No `except Exception` in CCXT can swallow it."""


class CoreChannel:
    def __init__(self) -> None:
        self._asked: SimpleQueue[Message] = SimpleQueue()
        self._outcomes: SimpleQueue[Message | None] = SimpleQueue()
        self._waiting: threading.Thread | None = None

    def ask(self, request: Message) -> Message:
        """For the task."""
        self._asked.put(request)
        outcome = self._outcomes.get()
        if outcome is None:
            raise _Abandoned
        return outcome

    def begin(self, task: Callable[[], Message]) -> Message:
        """The task's first request, or its result. A task that the core gave up on ends first."""
        if self._waiting:
            self._outcomes.put(None)
            self._waiting.join()
        self._waiting = threading.Thread(target=self._run, args=[task], daemon=True)
        self._waiting.start()
        return self._asked.get()

    def resume(self, outcome: Message) -> Message:
        self._outcomes.put(outcome)
        return self._asked.get()

    def _run(self, task: Callable[[], Message]) -> None:
        try:
            result = task()
        except _Abandoned:
            return
        self._waiting = None
        self._asked.put(result)
