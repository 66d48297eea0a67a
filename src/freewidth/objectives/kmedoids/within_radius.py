"""Swaps that serve the pool better and leave no row beyond a radius. They break k-centre's ties."""

import numpy as np

from freewidth.arrays import union
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.coverage import Coverage
from freewidth.objectives.kmedoids.columns import ColumnStore
from freewidth.objectives.kmedoids.costs import Costs
from freewidth.objectives.kmedoids.swaps import descend
from freewidth.objectives.kmedoids.tuning import KMedoidsTuning
from freewidth.quota.model import Quota
from freewidth.search.rules import Rules

_TUNING = KMedoidsTuning(most_cached=0, most_entries=8_000_000)
_MOST_WORK = 500_000_000  # for the columns of one sample of the sites
_PASSES = 3
_DEPTH = 4


def swap_within_radius(
    objective: Coverage, workers: Workers, quota: Quota, rows: np.ndarray, radius: float
) -> Job[np.ndarray]:
    """Ascending rows with a smaller sum of distances, or `rows` itself. Both keep quota and radius."""
    costs, rng, membership = Costs(objective, _TUNING), np.random.default_rng(0), objective.membership
    store, size = ColumnStore(costs, workers, rng, _TUNING.most_entries), objective.space.size
    rules = Rules.of(membership, quota, objective.k, np.arange(size))
    for _ in range(_PASSES):
        picks = np.array(rows, np.int64)
        lowest, _ = yield from costs.ranked(picks, _DEPTH)
        total = float(lowest[0].sum())
        # The last bits of a distance depend on how it is summed, so a client's own pick gets some room.
        caps = np.maximum(np.minimum(lowest[-1], radius * costs.weights), lowest[0] * (1 + 1e-14))
        yield from store.set_caps(np.nextafter(caps, np.inf))
        entrants = rng.permutation(size)[
            : max(1, min(store.room, _MOST_WORK // (costs.listing_work + 10 * store.length)))
        ]
        columns = yield from store.holding(union(picks, entrants))
        # To leave a client unlisted costs more than any swap can save.
        unlisted = np.full(costs.size, 2 * total)
        picks, after = yield from descend(columns, rules, picks, membership.included, entrants, unlisted)
        if after >= total * (1 - 1e-12):
            break
        rows = np.sort(picks)
    return rows
