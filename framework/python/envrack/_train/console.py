"""The progress bar, and Ctrl-C."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Self

#: Takes a run's folder, its steps and its best score. Gives whether the run should stop.
Report = Callable[[str, int, float | None], bool]

_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
_ECHO = 0.5  # Seconds. A signal that is sent to a process and to its group arrives twice.


class Console:
    """Inside it, a first Ctrl-C asks the runs to stop, and a second raises KeyboardInterrupt.

    `task` is called at each report.
    """

    def __init__(
        self, done: Mapping[str, int], steps: int, task: Callable[[], None], *, shown: bool
    ) -> None:
        self._done = {run: min(count, steps) for run, count in done.items()}
        self._steps, self._task, self._shown = steps, task, shown
        self._asked_at: float | None = None
        self._told = False
        self._undo = ExitStack()

    @property
    def stopping(self) -> bool:
        return self._asked_at is not None

    def report(self, run: str, steps: int, score: float | None) -> bool:
        self._task()
        words = [run] * (run != ".") + ([] if score is None else [f"best {score:.4g}"])
        self._bar.set_postfix_str(", ".join(words), refresh=False)
        steps = min(steps, self._steps)
        self._bar.update(steps - self._done[run])
        self._done[run] = steps
        if self.stopping and self._shown and not self._told:
            self._told = True
            self._bar.write("Saving the best so far. Ctrl-C again stops at once.", sys.stderr)
        return self.stopping

    def __enter__(self) -> Self:
        from tqdm import tqdm

        self._bar = self._undo.enter_context(
            tqdm(
                desc="training",
                total=self._steps * len(self._done),
                initial=sum(self._done.values()),
                unit=" steps",
                unit_scale=True,
                disable=not self._shown,
                mininterval=0.2 if sys.stderr.isatty() else 10,
            )
        )
        if threading.current_thread() is threading.main_thread():
            for number in (getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):  # As under nohup.
                    self._undo.callback(signal.signal, number, signal.signal(number, self._ask))
        return self

    def __exit__(self, *exception: object) -> None:
        self._undo.close()

    def _ask(self, *signalled: object) -> None:
        if self._asked_at is None:
            self._asked_at = time.monotonic()
        elif time.monotonic() - self._asked_at > _ECHO:
            raise KeyboardInterrupt
