"""Which pools still wait, and how they travel to an executor in chunks."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from dataclasses import dataclass
from typing import Generic

from freewidth.bulk.chunk import Answer, ChunkResult, Failure, PoolFunction, run_chunk
from freewidth.bulk.pacing import Pacing
from freewidth.options import SolveParameters
from freewidth.pool.dataset import Dataset

# Long enough to hide the cost of a task, short enough to keep the workers level at the end.
CHUNK_SECONDS = 0.25
# Pools are cut from the table only as they are sent, so these bound the memory of their copies.
CHUNK_ROWS = 100_000
ROWS_IN_FLIGHT = 20_000_000


@dataclass(frozen=True)
class Pools:
    """Pools by number, each cut from the table when its turn comes."""

    sizes: Sequence[int]
    cut: Callable[[int], Dataset]


class Backlog(Generic[Answer]):
    def __init__(
        self, job: PoolFunction[Answer], pools: Pools, parameters: SolveParameters, pacing: Pacing
    ) -> None:
        self.job, self.pools, self.parameters, self.pacing = job, pools, parameters, pacing
        self.outcomes: dict[int, Answer | Failure] = {}
        # Largest first, so that no core begins a long solve while the others are finishing.
        self.waiting = deque(sorted(range(len(pools.sizes)), key=lambda pool: -pools.sizes[pool]))
        self.in_flight: dict[Future[ChunkResult[Answer]], list[int]] = {}
        # Pools whose task was lost. Each gets one more try with nothing else in flight,
        # so that a pool which kills its worker takes no others with it.
        self.suspects: deque[int] = deque()
        self._on_trial: int | None = None
        self._chunk_size = 1

    @property
    def finished(self) -> bool:
        return len(self.outcomes) == len(self.pools.sizes)

    def send(self, executor: Executor, width: int) -> None:
        """Keep one chunk running and one ready for each of `width` workers."""
        window = 2 * width
        while self.waiting and len(self.in_flight) < window and self._rows_in_flight() < ROWS_IN_FLIGHT:
            self._submit(executor, self.waiting, min(self._chunk_size, len(self.waiting) // (window + 1)))
        if self.suspects and not self.in_flight:
            self._on_trial = self.suspects[0]
            self._submit(executor, self.suspects, 1)

    def _rows_in_flight(self) -> int:
        # No pool of a chunk is larger than its first.
        return sum(len(chunk) * self.pools.sizes[chunk[0]] for chunk in self.in_flight.values())

    def _submit(self, executor: Executor, queue: deque[int], size: int) -> None:
        size = max(1, min(size, CHUNK_ROWS // max(1, self.pools.sizes[queue[0]])))
        chunk = [queue[place] for place in range(size)]
        future = executor.submit(
            run_chunk,
            self.job,
            [self.pools.cut(pool) for pool in chunk],
            self.parameters,
            self.pacing.chunk_deadline,
        )
        self.in_flight[future] = chunk
        for _ in chunk:  # only now, so that a refused chunk keeps its place
            queue.popleft()

    def collect(self, patience: float = 0.0) -> None:
        """Take in the finished chunks, waiting this many seconds for the first."""
        if patience:
            wait(self.in_flight, timeout=patience, return_when=FIRST_COMPLETED)
        for future in [future for future in self.in_flight if future.done()]:
            chunk = self.in_flight.pop(future)
            try:
                result = future.result()
            except (Exception, CancelledError) as error:
                self._lose(chunk, error)
            else:
                done = len(result.outcomes)
                self.outcomes.update(zip(chunk, result.outcomes, strict=False))
                self.waiting.extendleft(reversed(chunk[done:]))
                fitting = int(done * CHUNK_SECONDS / max(result.seconds, 1e-6))
                # Growth is gradual, since one easy pool says little about the next.
                self._chunk_size = max(1, min(fitting, 4 * max(done, self._chunk_size)))

    def _lose(self, chunk: list[int], error: BaseException) -> None:
        if chunk == [self._on_trial]:
            self.outcomes[chunk[0]] = Failure(
                f"Its worker was lost twice, perhaps for lack of memory ({type(error).__name__})."
            )
        else:
            self.suspects.extend(chunk)

    def fail_rest(self, message: str) -> None:
        """Give up on every pool without an outcome."""
        for pool in range(len(self.pools.sizes)):
            self.outcomes.setdefault(pool, Failure(message))

    def keep_finished(self) -> None:
        """After an interrupt: take in the chunks that came back whole, and wait for no other."""
        for future, chunk in self.in_flight.items():
            if future.done() and not future.cancelled() and future.exception() is None:
                self.outcomes.update(zip(chunk, future.result().outcomes, strict=False))
