"""Threads for kernels, and the unit in which work is shared out.

Engines are generators. Each `yield` gives the work done since the last, in units of about a nanosecond,
and lets the caller look at the clock. Work is counted, never timed, so that a search takes the same
path on every run.
"""

import os
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import get_ident
from typing import Generic, TypeAlias, TypeVar

from freewidth.arrays import spans
from freewidth.kernels import blas

Item = TypeVar("Item")
Result = TypeVar("Result")
Job: TypeAlias = Generator[int, None, Result]

# The most work that one thread does between two looks at the clock.
SLICE = 30_000_000
# Less work than this is done sooner than another thread wakes.
WORTH_A_THREAD = 400_000
_WORTH_STARTING_THREADS = 2_000_000


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    def __init__(self, count: int, longest_slice: int = SLICE, worth_a_thread: int = WORTH_A_THREAD) -> None:
        self.count, self.longest_slice, self.worth_a_thread = count, longest_slice, worth_a_thread
        self._threads: ThreadPoolExecutor | None = None
        self._held = ExitStack()
        self._holds_blas = False
        self._members = {get_ident()}

    def has_this_thread(self) -> bool:
        return get_ident() in self._members

    def take_over_blas(self) -> None:
        """To be called before any large matrix product or factorisation."""
        if not self._holds_blas:
            self._held.enter_context(blas.one_thread())
            self._holds_blas = True

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Run all at once, the first in this thread."""
        if len(items) == 1 or self.count == 1:
            return [function(item) for item in items]
        if self._threads is None:
            threads = ThreadPoolExecutor(self.count - 1, "freewidth", lambda: self._members.add(get_ident()))
            self._threads = self._held.enter_context(threads)
        others = [self._threads.submit(function, item) for item in items[1:]]
        return [function(items[0]), *(future.result() for future in others)]

    def sweep(self, function: Callable[[slice], Result], size: int, work_each: int) -> Job[list[Result]]:
        """Run over `size` items in spans, and return the results in order."""
        if size * work_each < (WORTH_A_THREAD if self._threads else _WORTH_STARTING_THREADS):
            yield size * work_each
            return [function(slice(0, size))]
        pending = list(spans(size, min(-(-size // self.count), SLICE // work_each)))
        results: list[Result] = []
        for batch in spans(len(pending), self.count):
            results += self.map(function, pending[batch])
            yield (pending[batch.start].stop - pending[batch.start].start) * work_each
        return results

    def close(self) -> None:
        self._held.close()


class Shared(Generic[Result]):
    """A job that is done once. Whichever other job needs its result carries it on."""

    def __init__(self, job: Job[Result]) -> None:
        self._job = job
        self._results: list[Result] = []

    @property
    def done(self) -> bool:
        return bool(self._results)

    def result(self) -> Job[Result]:
        while not self._results:
            try:
                work = next(self._job)
            except StopIteration as end:
                self._results.append(end.value)
            else:
                yield work
        return self._results[0]


def counted(job: Job[Result]) -> Job[tuple[Result, int]]:
    """Run a job, and return all its work with its result."""
    total = 0
    while True:
        try:
            total += (work := next(job))
        except StopIteration as end:
            return end.value, total
        yield work


def finish(job: Job[Result]) -> Result:
    """Run a job to its end."""
    while True:
        try:
            next(job)
        except StopIteration as stop:
            return stop.value
