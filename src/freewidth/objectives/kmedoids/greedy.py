"""First selections: the greedy BUILD of PAM (Kaufman and Rousseeuw, 1990), and k-medoids++ seeding."""

import numpy as np

from freewidth.arrays import largest, spans
from freewidth.kernels.compiled import kernel, summing_step
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.coverage import Coverage
from freewidth.objectives.kmedoids.costs import Costs
from freewidth.quota.model import Membership, Quota
from freewidth.quota.pick import feasible_counts

_FIRST_REFRESH = 16
_SEEDING_WORK = 60_000  # for each pick, which sets the size of the sample


def build(
    costs: Costs, membership: Membership, k: int, workers: Workers, quota: Quota | None
) -> Job[np.ndarray | None]:
    """Add the site that saves most, k times. One that would leave the quota unsatisfiable is passed over.

    Savings only shrink as picks are added, so only the leaders are worked out again (Minoux, 1978).
    """
    chosen, taken = membership.included.tolist(), membership.included_cells.copy()
    completion = None if quota is None else feasible_counts(membership, quota, k, taken)
    if quota is not None and completion is None:
        return None
    nearest = (yield from costs.ranked(membership.included, 1))[0][0]
    savings, stale = np.full(len(costs.site_rows), np.inf), np.ones(len(costs.site_rows), np.bool_)
    savings[chosen] = -np.inf
    count = len(savings)
    while len(chosen) < k:
        if stale[site := int(savings.argmax())]:
            sites = largest(np.where(stale, savings, -np.inf), count)
            sites = np.sort(sites[stale[sites] & (savings[sites] > -np.inf)])
            savings[sites] = yield from _savings(costs, workers, sites, nearest if chosen else None)
            stale[sites], count = False, 2 * count
            continue
        cell = membership.cell_of[site]
        taken[cell] += 1
        if quota is not None and completion is not None and taken[cell] > completion[cell]:
            if (other := feasible_counts(membership, quota, k, taken)) is None:
                taken[cell] -= 1
                savings[membership.cell_of == cell] = -np.inf
                continue
            completion = other
        if not chosen:
            savings[savings > -np.inf] = np.inf
        chosen.append(site)
        block, places = costs.block(np.array([site]))
        np.minimum(nearest, block[places[0]], out=nearest)
        savings[site], stale[:], count = -np.inf, True, _FIRST_REFRESH
    return np.array(chosen, np.int64)


def _savings(
    costs: Costs, workers: Workers, sites: np.ndarray, nearest: np.ndarray | None
) -> Job[np.ndarray]:
    """What each site would save. Before there is any pick, minus its total cost."""
    savings = np.empty(len(sites))

    def fill(span: slice) -> None:
        for piece in spans(span.stop - span.start, costs.batch):
            block, places = costs.block(sites[span][piece])
            _fill_savings(block, places, np.empty(0) if nearest is None else nearest, savings[span][piece])

    yield from workers.sweep(fill, len(sites), costs.work_for(sites) // len(sites))
    return savings


@summing_step
def _saving(costs: np.ndarray, nearest: np.ndarray) -> float:
    total = 0.0
    if len(nearest):
        for client in range(len(costs)):
            saved = nearest[client] - costs[client]
            total += saved if saved > 0 else 0.0
    else:
        for client in range(len(costs)):
            total -= costs[client]
    return total


@kernel
def _fill_savings(block: np.ndarray, places: np.ndarray, nearest: np.ndarray, savings: np.ndarray) -> None:
    for site in range(len(places)):
        savings[site] = _saving(block[places[site]], nearest)


def seed(objective: Coverage, rng: np.random.Generator) -> Job[np.ndarray]:
    """Draw each pick from a sample of the sites, with a chance that grows with its distance from the rest."""
    space, included, k = objective.clients, objective.membership.included, objective.k
    count = min(objective.space.size, 2 * k + _SEEDING_WORK // (space.pair_work + 10))
    sites = np.setdiff1d(rng.choice(objective.space.size, count, replace=False), included)
    rows, chosen = objective.sites[sites], included.tolist()
    weights = objective.weights[rows]
    nearest, is_open, folded = np.full(len(sites), np.inf), np.ones(len(sites), np.bool_), 0
    while len(chosen) < k:
        for site in chosen[folded:]:
            np.minimum(nearest, space.block(objective.sites[site : site + 1], rows)[0], out=nearest)
            yield 30_000 + len(rows) * space.pair_work
        folded = len(chosen)
        # The largest of chance over an exponential draw is a draw in proportion to the chances.
        keys = (weights * nearest if chosen else weights) / rng.exponential(size=len(sites))
        place = int(np.where(is_open, keys, -1).argmax())
        chosen.append(int(sites[place]))
        is_open[place] = False
    return np.array(chosen, np.int64)
