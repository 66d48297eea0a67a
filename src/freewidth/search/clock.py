"""The search's own time, which leaves out compiling."""

import time
from collections.abc import Callable

from numba.core import event

from freewidth.kernels.workers import Workers


class Clock(event.Listener):
    """Time spent on the search. It stands still while Numba compiles or loads for the search's threads."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._started = self._stopped = time.monotonic()
        self._waits = 0

    def on_start(self, event: event.Event) -> None:
        if self._workers.has_this_thread():
            self._stopped = self._stopped if self._waits else time.monotonic()
            self._waits += 1

    def on_end(self, event: event.Event) -> None:
        if self._workers.has_this_thread():
            self._waits = max(0, self._waits - 1)
            self._started += 0 if self._waits else time.monotonic() - self._stopped

    @property
    def seconds(self) -> float:
        return (self._stopped if self._waits else time.monotonic()) - self._started


class CompileNotice(event.Listener):
    def __init__(self, workers: Workers, notify: Callable[[], None]) -> None:
        self._workers, self._notify = workers, notify

    def on_start(self, event: event.Event) -> None:
        if self._workers.has_this_thread():
            self._notify()

    def on_end(self, event: event.Event) -> None:
        pass
