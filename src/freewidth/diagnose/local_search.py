"""The study's second baseline: make the best single swap until none helps."""

import numpy as np

from freewidth.quota.model import Quota
from freewidth.solve.problem import Problem


def swap_until_stuck(problem: Problem, quota: Quota, start: np.ndarray) -> np.ndarray:
    """Rows that no swap of one row within the quota improves. `start` must meet the quota."""
    rows, everyone = start.copy(), np.arange(problem.space.size)
    distances = problem.space.block(rows, everyone)  # [seat, row]
    value = problem.value(rows)
    while True:
        entrants = _hopeful_rows(problem, rows, distances, value)
        values = _after_swaps(problem, distances[:, rows], distances[:, entrants], rows, entrants, value)
        values[~_allowed_swaps(problem, quota, rows, entrants)] = -np.inf
        if values.max(initial=-np.inf) <= value + 2 * problem.tolerance(value):
            return np.sort(rows)
        seat, place = divmod(int(values.argmax()), len(entrants))
        rows[seat] = entrants[place]
        value = problem.value(rows)
        distances[seat] = problem.space.block(rows[seat : seat + 1], everyone)[0]


def _hopeful_rows(problem: Problem, rows: np.ndarray, distances: np.ndarray, value: float) -> np.ndarray:
    """The rows outside the selection, less those under max-min that are too near to two of its members."""
    hopeful = np.ones(distances.shape[1], np.bool_)
    if problem.objective == "maxmin":
        hopeful = (distances <= value).sum(axis=0, dtype=np.int16) <= 1
    hopeful[rows] = False
    return np.flatnonzero(hopeful)


def _after_swaps(
    problem: Problem,
    among: np.ndarray,
    distances: np.ndarray,
    rows: np.ndarray,
    entrants: np.ndarray,
    value: float,
) -> np.ndarray:
    """[seat, entrant]: the value once that row takes that seat."""
    if problem.objective == "maxsum":
        leaving, entering = (
            problem.pair_weight * block.sum(axis=0) + (0 if problem.gains is None else problem.gains[which])
            for block, which in ((among, rows), (distances, entrants))
        )
        return value - leaving[:, None] + entering - problem.pair_weight * distances
    np.fill_diagonal(among, np.inf)
    earlier = np.isin(rows, problem.earlier_batch)
    among[np.ix_(earlier, earlier)] = np.inf
    closest_without = _smallest_of_the_others(among)
    np.fill_diagonal(closest_without, np.inf)
    return np.minimum(closest_without.min(axis=1)[:, None], _smallest_of_the_others(distances))


def _smallest_of_the_others(matrix: np.ndarray) -> np.ndarray:
    """For each entry, the smallest other entry of its column."""
    lowest = np.partition(matrix, 1, axis=0)
    return np.where(matrix == lowest[0], lowest[1], lowest[0])


def _allowed_swaps(problem: Problem, quota: Quota, rows: np.ndarray, entrants: np.ndarray) -> np.ndarray:
    membership = problem.membership
    counts = membership.counts(rows)
    leaving, entering = membership.cell_sets[membership.cell_of[rows], None], membership.cell_sets[None]
    room = (counts > quota.floors)[leaving] & (counts < quota.caps)[entering]
    allowed = ((leaving == entering) | room).all(axis=2)[:, membership.cell_of[entrants]]
    if len(membership.included):
        allowed[np.isin(rows, membership.included)] = False
    return allowed
