"""A peer's walk over all levels, with the same sharing of selections and bounds as freewidth's."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

# The integer programs work to about this precision.
TOLERANCE = 1e-7


@dataclass
class Instance:
    """A pool, and every selection found in it so far."""

    distances: np.ndarray
    groups: np.ndarray
    k: int
    objective: str
    deadline: float
    found: list[tuple[float, np.ndarray]] = field(default_factory=list)  # value, and count in each group

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.deadline - time.perf_counter())

    def value(self, rows: np.ndarray) -> float:
        pairs = self.distances[np.ix_(rows, rows)][np.triu_indices(len(rows), 1)]
        return float(pairs.min() if self.objective == "maxmin" else pairs.sum())

    def counts(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.groups[rows], minlength=self.groups.max() + 1)

    def keep(self, rows: np.ndarray) -> None:
        self.found.append((self.value(rows), self.counts(rows)))

    def best(self, floors: np.ndarray) -> float:
        return max((value for value, counts in self.found if (counts >= floors).all()), default=-np.inf)

    def greedy(self, floors: np.ndarray) -> np.ndarray:
        """Farthest-first under the floors, then swaps."""
        rows = np.array([], dtype=int)
        while len(rows) < self.k:
            rows = self._add_best(rows, floors)
        return self.polish(rows, floors)

    def polish(self, rows: np.ndarray, floors: np.ndarray) -> np.ndarray:
        """Move each row in turn to its best place, until the value stops growing."""
        before = -np.inf
        while (value := self.value(rows)) > before + TOLERANCE * value:
            before = value
            for _ in range(self.k):
                rows = self._add_best(rows[1:], floors)
        return rows

    def _add_best(self, rows: np.ndarray, floors: np.ndarray) -> np.ndarray:
        if len(rows) == 0:
            gains = self.distances.sum(axis=0)
        else:
            links = self.distances[rows]
            gains = links.min(axis=0) if self.objective == "maxmin" else links.sum(axis=0)
        gains[rows] = -np.inf
        missing = np.maximum(floors - self.counts(rows), 0)
        if missing.sum() == self.k - len(rows):
            gains[missing[self.groups] == 0] = -np.inf
        return np.append(rows, gains.argmax())


@dataclass(frozen=True)
class PeerCurve:
    values: list[float]
    bounds: list[float]

    @property
    def proven(self) -> bool:
        return all(map(closed, self.values, self.bounds))


def closed(value: float, bound: float) -> bool:
    return value >= bound * (1 - TOLERANCE)


def solve_curve(
    instance: Instance, floors: Sequence[np.ndarray], update_bound: Callable[[np.ndarray, float], float]
) -> PeerCurve:
    """`update_bound(floors, bound)` keeps the selections it finds, and returns a bound no higher."""
    for level in floors:
        instance.keep(instance.greedy(level))
    bounds: list[float] = []
    for level in floors:
        looser = (bound for other, bound in zip(floors, bounds, strict=False) if (other <= level).all())
        bound = min(looser, default=np.inf)
        if instance.seconds_left and not closed(instance.best(level), bound):
            bound = update_bound(level, bound)
        bounds.append(bound)
    return PeerCurve([instance.best(level) for level in floors], bounds)
