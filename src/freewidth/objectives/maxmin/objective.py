"""The smallest distance between two picks (p-dispersion). A pair of two included rows does not count."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from freewidth.deadline import Deadline
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.farthest_first import FarthestFirst
from freewidth.objectives.maxmin.tuning import MaxMinTuning
from freewidth.quota.model import Quota
from freewidth.search.engine import Engine


@dataclass(frozen=True)
class MaxMin(FarthestFirst):
    tuning: MaxMinTuning = field(default_factory=MaxMinTuning)

    @property
    def earlier_batch(self) -> np.ndarray:
        """The rows whose distances to each other are left out. If all k are included, they count."""
        included = self.membership.included
        return included if 1 < len(included) < self.k else included[:0]

    def value(self, rows: np.ndarray) -> float:
        earlier = self.earlier_batch
        if len(earlier):
            rows = np.concatenate([earlier, np.setdiff1d(rows, earlier)])
        return self.space.smallest_and_total(rows, len(earlier))[0]

    @property
    def first_bound(self) -> float:
        return self.space.diameter_bound

    def engine(self, workers: Workers, rng: np.random.Generator, deadline: Deadline) -> Engine:
        from freewidth.objectives.maxmin.engine import MaxMinEngine

        return MaxMinEngine(self, workers, rng)

    @cached_property
    def whole(self) -> bool:
        return self.space.whole

    def rounding_error(self, value: float, rows: np.ndarray | None) -> float:
        return self.space.rounding_error(abs(value), 1)

    def bound_from_greedy(self, rows: np.ndarray) -> float:
        """Every row lies this near to one of the first k − 1 picks, so two of any k rows share one."""
        if self.space.is_matrix or self.k == len(self.membership.included):
            return math.inf
        return self.space.across(float(self.space.block(rows[-1:], rows[:-1]).min()))

    def break_ties(self, workers: Workers, quota: Quota, rows: np.ndarray, value: float) -> Job[np.ndarray]:
        from freewidth.objectives.maxmin.spreading import spread_out

        return spread_out(self, workers, quota, rows, value)

    def values_after_swaps(
        self, rows: np.ndarray, lengths: np.ndarray, value: float
    ) -> tuple[np.ndarray, np.ndarray]:
        # A row that is too near to two picks cannot gain by replacing one.
        entrants = np.setdiff1d(np.flatnonzero((lengths <= value).sum(axis=0, dtype=np.int16) <= 1), rows)
        among, earlier = lengths[:, rows], np.isin(rows, self.earlier_batch)
        np.fill_diagonal(among, np.inf)
        among[np.ix_(earlier, earlier)] = np.inf
        closest_without = _smallest_of_the_others(among)
        np.fill_diagonal(closest_without, np.inf)
        return entrants, np.minimum(
            closest_without.min(axis=1)[:, None], _smallest_of_the_others(lengths[:, entrants])
        )

    def note_on_zero(self) -> str:
        return self._duplicates_note(f"any {self.k} rows hold two at distance 0")


def _smallest_of_the_others(matrix: np.ndarray) -> np.ndarray:
    """For each entry, the smallest other entry of its column."""
    lowest = np.partition(matrix, 1, axis=0)
    return np.where(matrix == lowest[0], lowest[1], lowest[0])


OBJECTIVE = MaxMin
