"""Which critical rows lie within a distance of each of some candidates."""

import numpy as np

from freewidth.arrays import spans
from freewidth.geometry.nearest import ENTRIES_IN_CACHE
from freewidth.geometry.space import Space
from freewidth.kernels.bitset import words_for
from freewidth.kernels.compiled import kernel
from freewidth.kernels.workers import SLICE, Job, Workers
from freewidth.objectives.kcenter.assignment import block_work


class Reach:
    """It keeps the bits of the last radius and, while they are few enough, the distances behind them."""

    def __init__(self, space: Space, sites: np.ndarray, candidates: np.ndarray, most_distances: int) -> None:
        self.candidates, self._space, self._sites = candidates, space, sites[candidates]
        room = min(space.size, most_distances // max(1, len(candidates)))
        self._lengths, self._measured = np.empty((room, len(candidates))), 0
        self._last = (np.nan, 0, np.empty((0, len(candidates)), np.int64))

    def within(self, workers: Workers, rows: np.ndarray, limit: float) -> Job[np.ndarray]:
        """For each candidate, the places of the rows nearer than `limit`. `rows` may only ever grow."""
        size = len(self.candidates)
        bits = np.zeros((words_for(len(rows)), size), np.int64)
        last_limit, done, last_bits = self._last
        if last_limit == limit:
            bits[: len(last_bits)] = last_bits
        else:
            done = 0

        def measure_and_mark(span: slice) -> None:
            for part in spans(span.stop - span.start, max(256, ENTRIES_IN_CACHE // len(rows))):
                lengths = self._space.block(rows[done:], self._sites[span][part])
                _mark(lengths, limit, done, span.start + part.start, bits)

        if len(rows) <= len(self._lengths):
            yield from self._measure(rows)
            _mark(self._lengths[done : len(rows)], limit, done, 0, bits)
            yield (len(rows) - done) * size // 2
        elif done < len(rows):
            yield from workers.sweep(measure_and_mark, size, block_work(self._space, len(rows) - done))
        self._last = (limit, len(rows), bits)
        return bits.T.copy()

    def _measure(self, rows: np.ndarray) -> Job[None]:
        work = block_work(self._space, len(self._sites))
        while self._measured < len(rows):  # other jobs may carry this on meanwhile
            span = slice(self._measured, min(len(rows), self._measured + max(1, SLICE // work)))
            self._lengths[span], self._measured = self._space.block(rows[span], self._sites), span.stop
            yield work * (span.stop - span.start)


@kernel
def _mark(lengths: np.ndarray, limit: float, first_row: int, first_column: int, bits: np.ndarray) -> None:
    for i in range(len(lengths)):
        words, bit = bits[(first_row + i) >> 6][first_column:], 1 << ((first_row + i) & 63)
        for j in range(lengths.shape[1]):
            words[j] |= bit if lengths[i, j] < limit else 0
