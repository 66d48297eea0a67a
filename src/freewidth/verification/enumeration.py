"""The value of every selection, with no search and no pruning.

Selections stand in colexicographic order. There the j-row selections whose last row is m are the first
C(m, j − 1) selections of j − 1 rows with m added, so every step works on whole slices of an array.
"""

from collections.abc import Callable, Iterator
from math import comb

import numpy as np

from freewidth.verification.task import Limits, Task

# Both keep one enumeration to a fraction of a second and some tens of megabytes.
MAX_SELECTIONS = 3_000_000
MAX_STEPS = 30_000_000
MAX_KEPT_COUNTS = 32


def is_quick(size: int, k: int, clients: int = 0) -> bool:
    """Whether all selections of k among `size` rows can be listed in a fraction of a second."""
    if size * size > MAX_STEPS or k > np.iinfo(np.uint8).max:
        return False
    if clients and max(comb(size, k), comb(size - 1, k - 1), size) * clients > MAX_STEPS:
        return False
    return comb(size, k) <= MAX_SELECTIONS and size * comb(size, k - 1) <= MAX_STEPS


class Enumeration:
    """All selections of one task. Those that lack an included row have the value −inf."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self._counts: dict[int, np.ndarray] = {}
        rows = np.arange(task.size)
        self.values = task.objective.all_values(task)
        if len(task.included):
            held = over_rows(np.isin(rows, task.included).astype(np.uint8), task.k)
            self.values[held < len(task.included)] = -np.inf

    def best(self, limits: Limits) -> tuple[float, np.ndarray | None]:
        """The optimum under these limits and rows that reach it; (−inf, None) if no selection meets them."""
        values = self._allowed_values(limits)
        place = int(values.argmax())
        return (-np.inf, None) if values[place] == -np.inf else (float(values[place]), self._rows_at(place))

    def beating(self, limits: Limits, ceiling: float) -> np.ndarray | None:
        """Rows within the limits that are worth more than the ceiling by more than their own rounding."""
        values = self._allowed_values(limits)
        if (gains := self.task.objective.gains) is not None:
            values -= self.task.k * 2.0**-52 * over_rows(np.abs(gains), self.task.k)
        place = int(values.argmax())
        return self._rows_at(place) if values[place] > ceiling else None

    def _allowed_values(self, limits: Limits) -> np.ndarray:
        allowed = np.ones(len(self.values), bool)
        for group in np.flatnonzero((limits.floors > 0) | (limits.caps < self.task.k)):
            counts = self._count(int(group))
            allowed &= (counts >= int(limits.floors[group])) & (counts <= int(limits.caps[group]))
        return np.where(allowed, self.values, -np.inf)

    def _count(self, group: int) -> np.ndarray:
        if group in self._counts:
            return self._counts[group]
        counts = over_rows((self.task.groups == group).any(axis=0).astype(np.uint8), self.task.k)
        if len(self._counts) < MAX_KEPT_COUNTS:
            self._counts[group] = counts
        return counts

    def _rows_at(self, place: int) -> np.ndarray:
        rows, row = [], self.task.size
        for held in range(self.task.k, 0, -1):
            while comb(row, held) > place:
                row -= 1
            place -= comb(row, held)
            rows.append(row)
        return np.array(rows[::-1])


def _blocks(size: int, k: int, held: int) -> Iterator[tuple[int, int, slice]]:
    """For selections of `held` rows that can still grow to k: each last row, how many shorter
    selections it extends, and where the results go."""
    for last in range(held - 1, size - k + held):
        yield last, comb(last, held - 1), slice(comb(last, held), comb(last + 1, held))


def over_rows(weights: np.ndarray, k: int) -> np.ndarray:
    """Each selection's sum of weights."""
    size, sums = len(weights), np.zeros(1, weights.dtype)
    for held in range(1, k + 1):
        sums = np.concatenate([sums[:shorter] + weights[last] for last, shorter, _ in _blocks(size, k, held)])
    return sums


def over_nearest(distances: np.ndarray, k: int, figure: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """A figure of each selection's distances to its nearest row. `distances` is [rows, clients]."""
    size, nearest = len(distances), np.full((1, distances.shape[1]), np.inf)
    for held in range(1, k + 1):
        blocks = (
            np.minimum(nearest[:shorter], distances[last]) for last, shorter, _ in _blocks(size, k, held)
        )
        nearest = np.concatenate([block if held < k else figure(block) for block in blocks])
    return nearest


def over_pairs(distances: np.ndarray, k: int, combine: np.ufunc, neutral: float) -> np.ndarray:
    """Each selection's distances, combined over its pairs."""
    size = len(distances)
    values = np.full(1, neutral)
    links = np.full((size, 1), neutral)  # [row, selection]: a later row's distances to it, combined
    for held in range(1, k + 1):
        count = comb(size - k + held, held)
        next_values, next_links = np.empty(count), np.empty((size if held < k else 0, count))
        for last, shorter, block in _blocks(size, k, held):
            combine(values[:shorter], links[last, :shorter], out=next_values[block])
            if held < k:
                later = slice(last + 1, size)
                combine(links[later, :shorter], distances[later, last, None], out=next_links[later, block])
        values, links = next_values, next_links
    return values
