"""A selection problem, restated in the checker's own terms."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from freewidth.pool.model import Pool
from freewidth.verification.distances import distance_matrix

if TYPE_CHECKING:
    from freewidth.verification.objectives import Twin


@dataclass(frozen=True)
class Limits:
    """Between `floors[g]` and `caps[g]` selected rows belong to group g."""

    floors: np.ndarray
    caps: np.ndarray

    def admit(self, counts: np.ndarray) -> bool:
        return bool(np.all((self.floors <= counts) & (counts <= self.caps)))

    def within(self, other: "Limits") -> bool:
        """Whether every selection that meets these limits meets the other's too."""
        return bool(np.all(self.floors >= other.floors) and np.all(self.caps <= other.caps))


@dataclass(frozen=True)
class Task:
    """Choose k rows for the largest value of the objective."""

    features: np.ndarray
    metric: str
    k: int
    objective: "Twin"
    groups: np.ndarray  # [columns, rows]: each row's group, numbered on from the column before
    group_count: int
    included: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    @classmethod
    def of(cls, pool: Pool, k: int, objective: "Twin") -> "Task":
        groups, count = np.empty((len(pool.groupings), pool.size), np.int32), 0
        for column, grouping in zip(groups, pool.groupings, strict=True):
            column[:] = grouping.codes + count
            count += len(grouping.labels)
        features = pool.features if objective.uses_distances else pool.features[:, :0]
        return cls(features, pool.metric, k, objective, groups, count, pool.included)

    @property
    def size(self) -> int:
        return len(self.features)

    @property
    def no_limits(self) -> Limits:
        return Limits(np.zeros(self.group_count, np.int64), np.full(self.group_count, self.k))

    def distances(self, rows: np.ndarray) -> np.ndarray:
        return distance_matrix(self.features, self.metric, rows)

    def gains_of(self, rows: np.ndarray) -> np.ndarray:
        return np.zeros(len(rows)) if self.objective.gains is None else self.objective.gains[rows]

    def counts(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.groups[:, rows].ravel(), minlength=self.group_count)

    def cells(self) -> np.ndarray:
        """A number for each row, the same for rows that agree in every group column."""
        cells = np.zeros(self.size, np.int64)
        for column in self.groups:
            cells = np.unique(cells * self.group_count + column, return_inverse=True)[1]
        return cells

    @cached_property
    def leaders(self) -> np.ndarray:
        """The included rows and each cell's k best by gain. Distances aside, any other row could be
        swapped for one of these at no loss."""
        everyone, cells = np.arange(self.size), self.cells()
        order = np.lexsort((-self.gains_of(everyone), cells))
        rank_in_cell = everyone - np.searchsorted(cells[order], cells[order])
        return np.union1d(order[rank_in_cell < self.k], self.included)

    def value(self, rows: np.ndarray) -> float:
        return self.objective.value(self, rows)
