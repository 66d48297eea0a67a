"""Worker processes on this machine."""

import signal
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from typing import Any

import loky

# Every core already has a pool of its own.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class LocalWorkers(Executor):
    """Processes that are replaced when one dies.

    loky starts fresh interpreters, so they inherit no locks from polars' or Numba's threads, and it
    does not import the caller's script again, so that script needs no `__main__` guard.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self._processes = self._start()

    def _start(self) -> Any:
        # A terminal sends Ctrl-C to the workers too, but it is the caller's to answer.
        return loky.ProcessPoolExecutor(
            self._count, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN), env=ONE_THREAD
        )

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        try:
            return self._processes.submit(fn, *args, **kwargs)
        except BrokenExecutor:
            self._processes = self._start()
            return self._processes.submit(fn, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """With `cancel_futures`, running tasks end as well."""
        self._processes.shutdown(wait=wait, kill_workers=cancel_futures)
