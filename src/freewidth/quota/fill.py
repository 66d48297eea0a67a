"""A quick search for counts per cell that meet a quota on several columns. A failure proves nothing."""

import numpy as np

from freewidth.deadline import Deadline
from freewidth.quota.model import Membership, Quota

# Giving seats one at a time reads every open cell for each seat. Above this many reads, they are drawn.
MOST_READS = 50_000
# With fewer cells than this, an integer program settles a failure sooner than more tries would.
CELLS_WORTH_RETRYING = 2000
# A try that ends this few seats short is repeated, after some more are taken back.
NEAR_MISS, SEATS_TAKEN_BACK, RETRIES = 8, 3, 2000


def fill(
    membership: Membership,
    quota: Quota,
    k: int,
    lowest: np.ndarray,
    deadline: Deadline,
    preferred: np.ndarray | None = None,
) -> np.ndarray | None:
    """Counts per cell, none below `lowest`. Each cell in `preferred` is first offered a seat."""
    seating = _Seating(membership, quota, k, lowest, deadline)
    if preferred is not None:
        seating.give(preferred, np.ones_like(preferred))
    seating.complete()
    for _ in range(RETRIES if len(lowest) > CELLS_WORTH_RETRYING else 0):
        if not 0 < seating.left <= NEAR_MISS:
            break
        deadline.check()
        seating.take_back(SEATS_TAKEN_BACK)
        seating.complete()
    return seating.counts if not seating.left and quota.admits(seating.held) else None


class _Seating:
    """Seats given so far. No step breaks a cap, or leaves a column too few seats for its floors."""

    def __init__(
        self, membership: Membership, quota: Quota, k: int, lowest: np.ndarray, deadline: Deadline
    ) -> None:
        self._membership, self._quota, self._deadline = membership, quota, deadline
        self._sets = np.ascontiguousarray(membership.cell_sets.T)
        self._widths = np.diff(membership.column_starts)
        self._rng = np.random.default_rng(0)
        self._given: list[int] = []  # the cell of each seat
        self.counts, self.held = lowest.copy(), membership.set_totals(lowest)
        self.left = k - int(lowest.sum())

    def complete(self) -> None:
        """Give seats until none is left or no cell can take one."""
        cells = None
        while self.left > 0:
            owed, spare = self._owed_and_spare()
            spare = np.repeat(spare, self._widths)
            headroom = np.minimum(self._quota.caps - self.held, owed + spare)
            cells = self._open_cells(cells, headroom > 0)
            if not len(cells):
                return
            sets = self._sets.take(cells, axis=1)
            room = self._membership.cell_sizes[cells] - self.counts[cells]
            if len(cells) * self.left > MOST_READS:
                self._deadline.check()
                self._draw(cells, sets, room, owed, spare)
                continue
            room = np.minimum(room, headroom[sets].min(axis=0))
            # Serve first the sets that owe the largest part of the rows they can still draw on.
            best = (owed / self._supply(sets, room))[sets].sum(axis=0).argmax(keepdims=True)
            self.give(cells[best], (room[best] + 1) // 2)

    def give(self, cells: np.ndarray, wanted: np.ndarray) -> None:
        """Give each cell in turn as many of its wanted seats as it can take."""
        owed, spare = self._owed_and_spare()
        for cell, most in zip(cells.tolist(), wanted.tolist(), strict=True):
            sets = self._membership.cell_sets[cell]
            headroom = np.minimum(self._quota.caps[sets] - self.held[sets], owed[sets] + spare).min()
            seats = int(min(most, headroom, self._membership.cell_sizes[cell] - self.counts[cell]))
            if seats > 0:
                paid = np.minimum(owed[sets], seats)
                owed[sets] -= paid
                spare -= seats - paid
                self._change(cell, seats)
                self._given += [cell] * seats

    def take_back(self, seats: int) -> None:
        for _ in range(min(seats, len(self._given))):
            self._change(self._given.pop(self._rng.integers(len(self._given))), -1)

    def _change(self, cell: int, seats: int) -> None:
        self.counts[cell] += seats
        self.held[self._membership.cell_sets[cell]] += seats
        self.left -= seats

    def _owed_and_spare(self) -> tuple[np.ndarray, np.ndarray]:
        """What each set lacks of its floor, and in each column the seats that no floor claims."""
        owed = np.maximum(self._quota.floors - self.held, 0)
        return owed, self.left - np.add.reduceat(owed, self._membership.column_starts[:-1])

    def _open_cells(self, cells: np.ndarray | None, is_open: np.ndarray) -> np.ndarray:
        """Those of these cells, or of all, that can take a seat. Giving seats never reopens one."""
        if cells is None:
            cells = np.flatnonzero(is_open[self._sets[0]])
        for sets, column in zip(self._sets, self._membership.columns, strict=True):
            if not is_open[column].all():
                cells = cells.compress(is_open[sets[cells]])
        return cells.compress(self.counts[cells] < self._membership.cell_sizes[cells])

    def _supply(self, sets: np.ndarray, room: np.ndarray) -> np.ndarray:
        """The room in each set's open cells, and at least 1."""
        weights = room.astype(float)
        return np.maximum(sum(np.bincount(column, weights, len(self.held)) for column in sets), 1)

    def _draw(
        self, cells: np.ndarray, sets: np.ndarray, room: np.ndarray, owed: np.ndarray, spare: np.ndarray
    ) -> None:
        """Draw cells for half of the seats, so that each set can expect half of what it is due."""
        rate = owed / self._supply(sets, room) + spare / room.sum()
        weights = room.astype(float)
        for column in sets:
            weights *= rate[column]
            weights /= weights.max()
        drawn = self._rng.choice(cells, (self.left + 1) // 2, p=weights / weights.sum())
        self.give(drawn, np.ones_like(drawn))
