"""Farthest-first traversal (Gonzalez, 1985): each new pick serves the client that is then worst off."""

import numpy as np

from freewidth.geometry import distance
from freewidth.geometry.space import Space
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.coverage import Coverage
from freewidth.quota.model import Quota
from freewidth.quota.pick import feasible_counts


def pick_greedily(objective: Coverage, workers: Workers, quota: Quota | None) -> Job[np.ndarray | None]:
    """The rows in the order chosen. A row that would leave the quota unsatisfiable is passed over."""
    clients, sites, membership, k = objective.clients, objective.sites, objective.membership, objective.k
    chosen, taken = membership.included.tolist(), membership.included_cells.copy()
    completion = None if quota is None else feasible_counts(membership, quota, k, taken)
    if quota is not None and completion is None:
        return None
    is_open = np.ones(len(sites), np.bool_)
    is_open[chosen] = False

    def take(row: int) -> bool:
        nonlocal completion
        cell = membership.cell_of[row]
        taken[cell] += 1
        if quota is not None and completion is not None and taken[cell] > completion[cell]:
            if (other := feasible_counts(membership, quota, k, taken)) is None:
                taken[cell] -= 1
                is_open[membership.cell_of == cell] = False
                return False
            completion = other
        is_open[row] = False
        chosen.append(row)
        return True

    def take_nearest(lengths: np.ndarray) -> Job[None]:
        while not take(int(np.where(is_open, lengths[sites], np.inf).argmin())):
            yield 100_000 + 5 * len(sites)

    if not chosen:  # start midway between two clients that lie far apart
        one_end = int((yield from _lengths_from(clients, workers, 0)).argmax())
        from_one = yield from _lengths_from(clients, workers, one_end)
        from_other = yield from _lengths_from(clients, workers, int(from_one.argmax()))
        yield from take_nearest(np.maximum(from_one, from_other))
    lengths, folded = np.full(clients.size, np.inf), 0
    while len(chosen) < k:
        for row in chosen[folded:]:
            worst = yield from _fold_in(clients, workers, int(sites[row]), lengths)
        folded = len(chosen)
        lengths[worst] = 0.0  # no later pick could be nearer to it than the next
        row = min(int(sites.searchsorted(worst)), len(sites) - 1)
        if not (sites[row] == worst and is_open[row] and take(row)):
            yield from take_nearest((yield from _lengths_from(clients, workers, worst)))
    return np.array(chosen, np.int64)


def _lengths_from(space: Space, workers: Workers, row: int) -> Job[np.ndarray]:
    lengths = np.full(space.size, np.inf)
    yield from _fold_in(space, workers, row, lengths)
    return lengths


def _fold_in(space: Space, workers: Workers, row: int, lengths: np.ndarray) -> Job[int]:
    """Shorten `lengths` to the distances from one more row. Returns the row that is then farthest."""
    leaders = yield from workers.sweep(
        lambda span: distance.fold_in(space.geometry, row, False, lengths, span.start, span.stop),
        space.size,
        space.pair_work,
    )
    return max(leaders, key=lengths.__getitem__)
