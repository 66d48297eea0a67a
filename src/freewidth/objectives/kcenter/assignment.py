"""Every client's nearest pick, kept up to date as a few picks change."""

from dataclasses import dataclass

import numpy as np

from freewidth.arrays import spans
from freewidth.geometry.nearest import ENTRIES_IN_CACHE
from freewidth.geometry.space import Space
from freewidth.kernels.workers import Job, Workers


def block_work(space: Space, rows: int) -> int:
    """The work of one column of a block with this many rows."""
    return max(1, rows * space.pair_work // 2)


@dataclass(frozen=True)
class Assignment:
    """Picks and clients are both rows of one space."""

    space: Space
    picks: np.ndarray
    nearest: np.ndarray
    lengths: np.ndarray

    @classmethod
    def empty(cls, space: Space) -> "Assignment":
        return cls(space, np.empty(0, np.int64), np.zeros(space.size, np.int64), np.full(space.size, np.inf))

    def moved_to(self, workers: Workers, picks: np.ndarray) -> Job["Assignment"]:
        stays = np.zeros(self.space.size, np.bool_)
        stays[picks] = True
        served = stays[self.nearest] & (len(self.picks) > 0)
        stays[self.picks] = False
        moved = Assignment(self.space, picks, self.nearest.copy(), np.where(served, self.lengths, np.inf))
        yield from moved._offer(workers, picks[stays[picks]], np.flatnonzero(served))
        yield from moved._offer(workers, picks, np.flatnonzero(~served))
        yield 30_000 + 10 * self.space.size
        return moved

    def _offer(self, workers: Workers, picks: np.ndarray, clients: np.ndarray) -> Job[None]:
        def offer(span: slice) -> None:
            for part in spans(span.stop - span.start, max(256, ENTRIES_IN_CACHE // len(picks))):
                some = clients[span][part]
                block = self.space.block(picks, some)
                lengths = block.min(axis=0)
                closer = np.flatnonzero(lengths < self.lengths[some])
                self.lengths[some[closer]] = lengths[closer]
                self.nearest[some[closer]] = picks[block.T[closer].argmin(axis=1)]

        if len(picks) and len(clients):
            yield from workers.sweep(offer, len(clients), 20 + block_work(self.space, len(picks)))
