"""The weighted sum of the distances from each row to its nearest pick (the p-median problem)."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from freewidth.arrays import spans
from freewidth.deadline import Deadline
from freewidth.kernels.workers import Job, Workers, finish
from freewidth.objectives.coverage import Coverage
from freewidth.objectives.kmedoids import greedy
from freewidth.objectives.kmedoids.costs import Costs
from freewidth.objectives.kmedoids.tuning import KMedoidsTuning
from freewidth.quota.model import Quota
from freewidth.search.engine import Engine, LevelState


@dataclass(frozen=True, kw_only=True)
class KMedoids(Coverage):
    tuning: KMedoidsTuning = field(default_factory=KMedoidsTuning)

    @cached_property
    def costs(self) -> Costs:
        return Costs(self, self.tuning)

    def value(self, rows: np.ndarray) -> float:
        return 0.0 - finish(self._total(rows))

    def hand_over(self, level: LevelState, rows: np.ndarray) -> Job[float]:
        """Give a level a selection, and return its cost. It is valued here, so the clock is read."""
        total = yield from self._total(np.sort(rows))
        level.add_solution(rows)
        return total

    @cached_property
    def _last_total(self) -> dict[bytes, float]:
        return {}

    def _total(self, rows: np.ndarray) -> Job[float]:
        rows = np.array(rows, np.int64)
        if (total := self._last_total.get(rows.tobytes())) is None:
            total = yield from self.costs.total(rows)
            self._last_total.clear()
            self._last_total[rows.tobytes()] = total
        return total

    def engine(self, workers: Workers, rng: np.random.Generator, deadline: Deadline) -> Engine:
        from freewidth.objectives.kmedoids.engine import KMedoidsEngine

        return KMedoidsEngine(self, workers, rng, deadline)

    @cached_property
    def whole(self) -> bool:
        return bool((self.weights == np.rint(self.weights)).all()) and self.clients.whole

    def is_exact(self, value: float) -> bool:
        """Results give means, equal within the tolerance. Small whole totals never differ by less."""
        return self.whole and abs(value) * self.relative_tolerance < 0.5

    @cached_property
    def _total_weight(self) -> float:
        return float(self.weights.sum())

    def rounding_error(self, value: float, rows: np.ndarray | None) -> float:
        """Error is concave in the distance, so the mean distance's error bounds the mean error."""
        return self._total_weight * self.clients.rounding_error(abs(value) / self._total_weight, 1)

    def in_units(self, value: float) -> float:
        return value / self._total_weight

    @property
    def _greedy_work(self) -> int:
        return self.space.size * self.costs.measuring_work

    def quick_start(self, workers: Workers, rng: np.random.Generator, work: int) -> Job[np.ndarray | None]:
        if self._greedy_work <= min(work // 4, self.tuning.most_for_greedy):
            return None
        return (yield from greedy.seed(self, rng))

    def greedy(self, workers: Workers, quota: Quota | None = None) -> Job[np.ndarray | None]:
        """None on a pool so large that reading every distance would hold up the search."""
        if self._greedy_work > self.tuning.most_for_greedy:
            return None
        return (yield from greedy.build(self.costs, self.membership, self.k, workers, quota))

    def values_after_swaps(
        self, rows: np.ndarray, lengths: np.ndarray, value: float
    ) -> tuple[np.ndarray, np.ndarray]:
        costs, entrants = self.costs, np.setdiff1d(np.arange(self.space.size), rows)
        (first, second), seats = finish(costs.ranked(np.array(rows, np.int64), 2))
        order = np.argsort(seats, kind="stable")
        served, starts = np.unique(seats[order], return_index=True)
        values = np.empty((len(rows), len(entrants)))
        for span in spans(len(entrants), costs.batch):
            block, places = costs.block(entrants[span])
            block = block[places]
            kept = np.minimum(block, first)
            values[:, span] = -kept.sum(axis=1)
            values[served, span] -= np.add.reduceat(
                (np.minimum(block, second) - kept)[:, order], starts, axis=1
            ).T
        return entrants, values


OBJECTIVE = KMedoids
