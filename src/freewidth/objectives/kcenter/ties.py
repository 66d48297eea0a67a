"""Few picks set the radius. The others move to where they serve the pool best on average.

The swaps are judged on a sample, so that they cost about as much as valuing a few selections. The radius
is not left to the sample: it is checked on the pool, and the rows that fall outside it join the sample.
"""

import math
from dataclasses import replace

import numpy as np

from freewidth.arrays import largest, union
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.kcenter.assignment import Assignment
from freewidth.objectives.kcenter.objective import KCenter
from freewidth.objectives.kmedoids.within_radius import swap_within_radius
from freewidth.quota.model import Quota

_ROUNDS = 8
_GUARD_WEIGHT = 1e-6  # of a row that is only there to be kept within the radius


def serve_the_rest(objective: KCenter, workers: Workers, quota: Quota, rows: np.ndarray) -> Job[np.ndarray]:
    """Ascending rows that meet the quota, with no larger radius and a smaller mean distance; or `rows`."""
    clients, sites, k, rng = objective.clients, objective.sites, objective.k, np.random.default_rng(0)
    before = yield from Assignment.empty(clients).moved_to(workers, sites[rows])
    radius, tuning = float(before.lengths.max()), objective.tuning
    size = max(2 * k, min(max(math.isqrt(5 * k * clients.size), tuning.least_sample), tuning.largest_sample))
    sample = rng.choice(clients.size, min(size, clients.size), replace=False)
    kept = union(rows, rng.choice(len(sites), min(size, len(sites)), replace=False))
    guards, few = largest(before.lengths, size // 2), objective.among(kept)
    for _ in range(_ROUNDS):
        seen = union(sample, guards, sites[kept])
        few = replace(
            few,
            clients=clients.subset(seen),
            sites=seen.searchsorted(sites[kept]),
            weights=np.where(np.isin(seen, sample), 1.0, _GUARD_WEIGHT),
        )
        moved = kept[(yield from swap_within_radius(few, workers, quota, kept.searchsorted(rows), radius))]
        after = yield from before.moved_to(workers, sites[moved])
        outside = np.flatnonzero(after.lengths > radius + objective.slack(radius) / 1000)
        if not len(outside):
            return moved if after.lengths.sum() < before.lengths.sum() else rows
        guards = union(guards, outside[largest(after.lengths[outside], size // 2)])
    return rows
