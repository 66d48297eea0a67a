"""Farthest-first selection: the first answer, and the heuristic that reports compare with."""

import numpy as np

from freewidth.arrays import largest
from freewidth.quota.model import Quota
from freewidth.quota.pick import feasible_counts
from freewidth.solve import distance
from freewidth.solve.crew import Crew, Job, finish
from freewidth.solve.problem import Problem
from freewidth.solve.pull import pull_ceilings, pulls, squares_from
from freewidth.solve.space import Space

# Finding the largest distance sum is quadratic, so larger pools start farthest from their centre.
EXACT_START_ROWS = 5000
_CENTRE_SAMPLE = 16


def farthest_first(problem: Problem, quota: Quota | None = None) -> np.ndarray | None:
    """The greedy selection, or None if the quota cannot be met."""
    found = finish(pick_greedily(problem, Crew(1), quota))
    return None if found is None else np.sort(found)


def pick_greedily(problem: Problem, crew: Crew, quota: Quota | None = None) -> Job[np.ndarray | None]:
    """The greedy rows in the order chosen. A row that would leave the quota unsatisfiable is passed over."""
    space, membership, k = problem.space, problem.membership, problem.k
    summing = problem.objective == "maxsum"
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
            other = (
                completion
                if taken[cell] <= completion[cell]
                else feasible_counts(membership, quota, k, taken)
            )
            if other is not None:
                completion = other
                break
            taken[cell] -= 1
            passed_over.append(np.flatnonzero(membership.cell_of == cell))
            scores[passed_over[-1]] = -np.inf
            row = int(scores.argmax())
        return row

    if not chosen:
        merits = (
            problem.gains
            if problem.gains is not None
            else (yield from _remoteness(space, crew, quota is None))
        )
        chosen.append(best_allowed(merits.copy(), int(merits.argmax())))
    scores = np.full(space.size, 0.0 if summing else np.inf)
    if problem.gains is not None:
        scores += problem.gains / problem.pair_weight
    for rows in (chosen, *passed_over):
        scores[rows] = -np.inf
    folded = 0
    while len(chosen) < k:
        for row in chosen[folded:]:
            leaders = yield from _fold_in(space, crew, row, summing, scores)
        folded = len(chosen)
        chosen.append(best_allowed(scores, max(leaders, key=scores.__getitem__)))
        scores[chosen[-1]] = -np.inf
    return np.array(chosen, np.int64)


def _fold_in(space: Space, crew: Crew, row: int, summing: bool, scores: np.ndarray) -> Job[list[int]]:
    return crew.sweep(
        lambda span: distance.fold_in(space.geometry, row, summing, scores, span.start, span.stop),
        space.size,
        space.pair_work,
    )


def _remoteness(space: Space, crew: Crew, only_the_largest: bool) -> Job[np.ndarray]:
    """Every row's distance sum, or what stands in for it. Rows that cannot be the largest may be too high."""
    rows, ones = np.arange(space.size), np.ones(min(space.size, EXACT_START_ROWS))
    if space.size > EXACT_START_ROWS:
        if space.is_euclidean:
            centre = np.einsum("ij->j", space.geometry.points) / space.size
            return (
                yield from squares_from(
                    space, crew, space.geometry.points[0], centre - space.geometry.points[0]
                )
            )
        sample = rows[:: space.size // _CENTRE_SAMPLE]
        return (yield from pulls(space, crew, sample, ones[: len(sample)], rows))
    if not (space.is_euclidean and only_the_largest and space.size > 200):
        return (yield from pulls(space, crew, rows, ones, rows))
    sums = yield from pull_ceilings(space, crew, rows, ones)
    reached = (yield from pulls(space, crew, rows, ones, largest(sums, 1)))[0]
    contenders = np.flatnonzero(sums >= reached)
    sums[contenders] = yield from pulls(space, crew, rows, ones, contenders)
    return sums
