"""The sum of the distances between picks (maximum diversity)."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from freewidth.deadline import Deadline
from freewidth.kernels.workers import Workers
from freewidth.objectives.farthest_first import FarthestFirst
from freewidth.objectives.maxsum.tuning import MaxSumTuning
from freewidth.search.engine import Engine


@dataclass(frozen=True)
class MaxSum(FarthestFirst):
    """The sum of the picks' `gains` (none negative), plus `pair_weight` times that of their distances."""

    gains: np.ndarray | None = None
    pair_weight: float = 1.0
    tuning: MaxSumTuning = field(default_factory=MaxSumTuning)
    sums_distances = True

    def value(self, rows: np.ndarray) -> float:
        gains = 0.0 if self.gains is None else math.fsum(self.gains[rows].tolist())
        return gains + self.pair_weight * self.space.smallest_and_total(rows)[1]

    @cached_property
    def first_bound(self) -> float:
        gains = 0.0 if self.gains is None else self.k * float(self.gains.max())
        return gains + self.pair_weight * self.k * (self.k - 1) / 2 * self.space.diameter_bound

    def engine(self, workers: Workers, rng: np.random.Generator, deadline: Deadline) -> Engine:
        from freewidth.objectives.maxsum.engine import MaxSumEngine

        return MaxSumEngine(self, workers, rng)

    @cached_property
    def whole(self) -> bool:
        return self.gains is None and self.pair_weight == 1 and self.space.whole

    def rounding_error(self, value: float, rows: np.ndarray | None) -> float:
        weight = self.pair_weight
        return weight and weight * self.space.rounding_error(abs(value) / weight, math.comb(self.k, 2))

    @property
    def merits(self) -> np.ndarray | None:
        """In units of distance, so that greedy can add the two."""
        return None if self.gains is None else self.gains / (self.pair_weight or 1.0)

    def values_after_swaps(
        self, rows: np.ndarray, lengths: np.ndarray, value: float
    ) -> tuple[np.ndarray, np.ndarray]:
        entrants = np.setdiff1d(np.arange(self.space.size), rows)
        worth = self.pair_weight * lengths.sum(axis=0) + (0 if self.gains is None else self.gains)
        return entrants, value - worth[rows, None] + worth[entrants] - self.pair_weight * lengths[:, entrants]

    def note_on_zero(self) -> str:
        return self._duplicates_note("all rows are at distance 0")

    def among(self, rows: np.ndarray) -> Self:
        return replace(super().among(rows), gains=None if self.gains is None else self.gains[rows])


OBJECTIVE = MaxSum
