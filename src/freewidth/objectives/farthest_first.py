"""Farthest-first selection (Gonzalez, 1985): the first answer, and the one that reports compare with."""

import numpy as np

from freewidth.arrays import largest, union
from freewidth.geometry import distance
from freewidth.geometry.distance_sums import distance_sum_ceilings, distance_sums, squares_from
from freewidth.geometry.space import Space
from freewidth.kernels.workers import Job, Workers
from freewidth.quota.model import Quota
from freewidth.quota.pick import feasible_counts
from freewidth.search.objective import Objective

# Finding the largest distance sum is quadratic, so larger pools start farthest from their centre.
EXACT_START_ROWS = 5000
_CENTRE_SAMPLE = 16
_LARGEST_SAMPLE = 100_000
_LARGEST_SAMPLE_BYTES = 100_000_000


class FarthestFirst(Objective):
    """An objective that wants its picks far apart."""

    sums_distances = False  # whether a row is ranked by the sum of its distances to the picks, or the least

    def greedy(self, workers: Workers, quota: Quota | None = None) -> Job[np.ndarray | None]:
        return _pick_greedily(self, workers, quota)

    def quick_start(self, workers: Workers, rng: np.random.Generator, work: int) -> Job[np.ndarray | None]:
        """Greedy on a sample."""
        size = max(2 * self.k, work // (self.k * self.space.pair_work))
        if size >= self.space.size:
            return None
        fitting = max(2 * self.k, _LARGEST_SAMPLE_BYTES // (8 * max(1, self.space.geometry.columns)))
        drawn = rng.integers(self.space.size, size=min(size, _LARGEST_SAMPLE, fitting))
        sample = union(drawn, np.arange(self.k), self.membership.included)
        return sample[(yield from self.among(sample).greedy(workers))]

    def _duplicates_note(self, cause: str) -> str:
        return (
            f"OPT(0) = 0, so every quota that can be met is trivially free. "
            f"Duplicates are the cause: {cause}. Lower k, or add features that tell the rows apart."
        )


def _pick_greedily(objective: FarthestFirst, workers: Workers, quota: Quota | None) -> Job[np.ndarray | None]:
    """The greedy rows in the order chosen. A row that would leave the quota unsatisfiable is passed over."""
    space, membership, k = objective.space, objective.membership, objective.k
    summing, merits = objective.sums_distances, objective.merits
    chosen = membership.included.tolist()
    taken = np.bincount(membership.cell_of[membership.included], minlength=len(membership.cell_sizes))
    completion = None if quota is None else feasible_counts(membership, quota, k, taken)
    if quota is not None and completion is None:
        return None
    passed_over: list[np.ndarray] = []

    def best_allowed(scores: np.ndarray, row: int) -> int:
        nonlocal completion
        while quota is not None and completion is not None:
            cell = membership.cell_of[row]
            taken[cell] += 1
            fits = taken[cell] <= completion[cell]
            other = completion if fits else feasible_counts(membership, quota, k, taken)
            if other is not None:
                completion = other
                break
            taken[cell] -= 1
            passed_over.append(np.flatnonzero(membership.cell_of == cell))
            scores[passed_over[-1]] = -np.inf
            row = int(scores.argmax())
        return row

    if not chosen:
        first = merits if merits is not None else (yield from _remoteness(space, workers, quota is None))
        chosen.append(best_allowed(first.copy(), int(first.argmax())))
    scores = np.full(space.size, 0.0 if summing else np.inf)
    if merits is not None:
        scores += merits
    for rows in (chosen, *passed_over):
        scores[rows] = -np.inf
    folded = 0
    while len(chosen) < k:
        for row in chosen[folded:]:
            leaders = yield from _fold_in(space, workers, row, summing, scores)
        folded = len(chosen)
        chosen.append(best_allowed(scores, max(leaders, key=scores.__getitem__)))
        scores[chosen[-1]] = -np.inf
    return np.array(chosen, np.int64)


def _fold_in(space: Space, workers: Workers, row: int, summing: bool, scores: np.ndarray) -> Job[list[int]]:
    return workers.sweep(
        lambda span: distance.fold_in(space.geometry, row, summing, scores, span.start, span.stop),
        space.size,
        space.pair_work,
    )


def _remoteness(space: Space, workers: Workers, only_the_largest: bool) -> Job[np.ndarray]:
    """Every row's distance sum, or what stands in for it. Rows that cannot be the largest may be too high."""
    rows, ones = np.arange(space.size), np.ones(min(space.size, EXACT_START_ROWS))
    if space.size > EXACT_START_ROWS:
        if space.is_euclidean:
            centre = np.einsum("ij->j", space.geometry.points) / space.size
            anchor = space.geometry.points[0]
            return (yield from squares_from(space, workers, anchor, centre - anchor))
        sample = rows[:: space.size // _CENTRE_SAMPLE]
        return (yield from distance_sums(space, workers, sample, ones[: len(sample)], rows))
    if not (space.is_euclidean and only_the_largest and space.size > 200):
        return (yield from distance_sums(space, workers, rows, ones, rows))
    sums = yield from distance_sum_ceilings(space, workers, rows, ones)
    reached = (yield from distance_sums(space, workers, rows, ones, largest(sums, 1)))[0]
    contenders = np.flatnonzero(sums >= reached)
    sums[contenders] = yield from distance_sums(space, workers, rows, ones, contenders)
    return sums
