"""Threads for kernels, and the unit in which work is shared out.

Engines are generators. Each `yield` gives the work done since the last, in units of about a nanosecond,
and lets the caller look at the clock. Work is counted, never timed, so that a search takes the same
path on every run.
"""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias, TypeVar

from freewidth.solve.space import spans

Item = TypeVar("Item")
Result = TypeVar("Result")
Job: TypeAlias = Generator[int, None, Result]

# The most work that one thread does between two looks at the clock.
SLICE = 30_000_000
# Less work than this is done sooner than another thread wakes.
WORTH_A_THREAD = 400_000


class Crew:
    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._threads: ThreadPoolExecutor | None = None

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Run all at once, the first in this thread."""
        if len(items) == 1 or self.workers == 1:
            return [function(item) for item in items]
        if self._threads is None:
            self._threads = ThreadPoolExecutor(self.workers - 1, thread_name_prefix="freewidth")
        others = [self._threads.submit(function, item) for item in items[1:]]
        return [function(items[0]), *(future.result() for future in others)]

    def sweep(self, function: Callable[[slice], Result], size: int, work_each: int) -> Job[list[Result]]:
        """Run over `size` items in spans, and return the results in order."""
        length = size if size * work_each < WORTH_A_THREAD else -(-size // self.workers)
        pending = list(spans(size, min(length, SLICE // max(1, work_each))))
        results: list[Result] = []
        for batch in spans(len(pending), self.workers):
            results += self.map(function, pending[batch])
            yield (pending[batch.start].stop - pending[batch.start].start) * work_each
        return results

    def close(self) -> None:
        if self._threads is not None:
            self._threads.shutdown(cancel_futures=True)


def finish(job: Job[Result]) -> Result:
    """Run a job to its end."""
    while True:
        try:
            next(job)
        except StopIteration as stop:
            return stop.value
