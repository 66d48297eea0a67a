"""The best selections under a quota, as the whole points of a polytope over kinds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import Bounds, LinearConstraint
from scipy.sparse import csr_array, vstack

from freewidth.deadline import Deadline
from freewidth.draw.kinds import Kinds
from freewidth.quota.model import Quota
from freewidth.quota.program import Unresolved, incidence_of, minimise

# HiGHS compares to about 1e-6, so costs and gains are stretched to this size.
_SPAN = 1e4


@dataclass(frozen=True)
class Face:
    """Seats for the open kinds, from 0 to `most` each, that make k in all and meet the quota."""

    open: np.ndarray  # the numbers of the kinds whose seats are not settled
    settled: np.ndarray  # [all kinds]: the seats of the others
    sets: np.ndarray  # [open kinds, columns]
    sizes: np.ndarray
    most: np.ndarray
    quota: Quota
    k: int
    # Where the quota alone lets in worse selections: the gains must add up to `total`, within `rounding`.
    gains: np.ndarray | None = None
    total: float = 0.0
    rounding: float = 0.0

    @classmethod
    def of(cls, kinds: Kinds, quota: Quota, k: int) -> "Face":
        """Sets without a row here are left out, so that rows without a chance leave no trace."""
        used = np.bincount(kinds.sets.ravel(), minlength=len(quota.floors)) > 0
        sets, count = (np.cumsum(used) - 1)[kinds.sets], len(kinds.sizes)
        quota = Quota(quota.floors[used], np.minimum(quota.caps[used], k))
        most = np.minimum(kinds.sizes, k)
        return cls(np.arange(count), np.zeros(count, np.int64), sets, kinds.sizes, most, quota, k)

    def totals(self, seats: np.ndarray) -> np.ndarray:
        return np.bincount(self.sets.ravel(), np.repeat(seats, self.sets.shape[1]), len(self.quota.floors))

    def admits(self, seats: np.ndarray) -> bool:
        as_good = self.gains is None or abs(self.gains @ seats - self.total) <= self.rounding
        return as_good and seats.sum() == self.k and self.quota.admits(self.totals(seats))

    def settling(self, kinds: np.ndarray, seats: np.ndarray) -> "Face":
        """The kinds in this mask keep these seats."""
        taken, settled, left = np.where(kinds, seats, 0), self.settled.copy(), ~kinds
        settled[self.open] = taken
        held = self.totals(taken).astype(np.int64)
        quota = Quota(self.quota.floors - held, self.quota.caps - held)
        face = Face(
            self.open[left],
            settled,
            self.sets[left],
            self.sizes[left],
            self.most[left],
            quota,
            self.k - int(taken.sum()),
        )
        if self.gains is None:
            return face
        return replace(
            face, gains=self.gains[left], total=self.total - self.gains @ taken, rounding=self.rounding
        )

    def pinning(self, sets: np.ndarray, totals: np.ndarray) -> "Face":
        """The sets in this mask get exactly these totals."""
        floors, caps = (np.where(sets, totals, limits) for limits in (self.quota.floors, self.quota.caps))
        return replace(self, quota=Quota(floors.astype(np.int64), caps.astype(np.int64)))

    def whole(self, lines: np.ndarray) -> np.ndarray:
        """Seats for all kinds, from lines of seats for the open ones."""
        seats = np.tile(self.settled, (len(lines), 1))
        seats[:, self.open] = lines
        return seats

    @cached_property
    def constraints(self) -> LinearConstraint:
        """The sets, then k, then any total."""
        rows = [incidence_of(self.sets, len(self.quota.floors)), csr_array(np.ones((1, len(self.most))))]
        low, high = [*self.quota.floors, self.k], [*self.quota.caps, self.k]
        if self.gains is not None:
            stretch = _SPAN / np.abs(self.gains).max()
            rows.append(csr_array(self.gains[None] * stretch))
            low.append((self.total - self.rounding) * stretch)
            high.append((self.total + self.rounding) * stretch)
        return LinearConstraint(vstack(rows, format="csr"), low, high)

    def richest(self, prices: np.ndarray, deadline: Deadline, gap: float = 0.0) -> np.ndarray:
        """The selection whose seats are worth most at these prices, or within a relative gap of that."""
        costs = -prices * (_SPAN / (np.abs(prices).max() or 1))
        seats = minimise(costs, [self.constraints], Bounds(0, self.most), deadline, gap)
        if seats is None or not self.admits(seats):
            raise Unresolved
        return seats
