"""Where one forced pair sets the max-min value, any other picks are optimal. These are moved apart too.

The most crowded pick moves to the roomiest row that the quota allows, for as long as one gains by that.
No move brings two picks nearer than the pair that it parts, so the value never falls.
"""

import numpy as np

from freewidth.arrays import best_of_each, union
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.maxmin.objective import MaxMin
from freewidth.quota.model import Quota

_WIDE_HOLE = 1.5  # times the value. A selection that leaves no row this far from it is spread already
_MOST_DISTANCES = 4_000_000
_LEAST_GAIN = 1.01


def spread_out(
    objective: MaxMin, workers: Workers, quota: Quota, rows: np.ndarray, value: float
) -> Job[np.ndarray]:
    """A selection under the quota that is no worse; `rows` itself if nothing moved."""
    space, membership = objective.space, objective.membership
    candidates = _candidates(objective, rows)
    work_each = len(candidates) * space.pair_work
    blocks = yield from workers.sweep(lambda span: space.block(rows[span], candidates), len(rows), work_each)
    lengths = np.concatenate(blocks)
    if lengths.min(axis=0).max() <= _WIDE_HOLE * value:
        return rows
    places, sets = candidates.searchsorted(rows), membership.cell_sets[membership.cell_of[candidates]]
    lengths[np.arange(len(rows)), places] = -1.0  # a pick is its own nearest, even beside a copy
    nearest, first, second = _two_nearest(lengths)
    counts, movable = membership.counts(rows), np.flatnonzero(~np.isin(rows, membership.included))
    moves, before = 0, -1
    while moves > before:
        before = moves
        for seat in movable[np.argsort(second[places[movable]], kind="stable")].tolist():
            place = places[seat]
            room = np.where(nearest == seat, second, first)
            roomier = np.flatnonzero(room > _LEAST_GAIN * second[place])
            transferable = (counts > quota.floors)[sets[place]] & (counts < quota.caps)[sets[roomier]]
            allowed = roomier[((sets[roomier] == sets[place]) | transferable).all(axis=1)]
            if len(allowed):
                places[seat] = new = allowed[room[allowed].argmax()]
                counts[sets[place]] -= 1
                counts[sets[new]] += 1
                stale = lengths[seat] <= second
                lengths[seat] = space.block(candidates[new : new + 1], candidates)[0]
                lengths[seat, new] = -1.0
                stale |= lengths[seat] < second
                nearest[stale], first[stale], second[stale] = _two_nearest(lengths[:, stale])
                moves += 1
                yield len(candidates) * (space.pair_work + 20)
            yield 20_000 + 10 * len(candidates)
    return candidates[places] if moves else rows


def _candidates(objective: MaxMin, rows: np.ndarray) -> np.ndarray:
    """The whole pool, or as large a sample of it as is quick to measure, with some rows of every cell."""
    size = objective.space.size
    count = max(2 * objective.k, _MOST_DISTANCES // (objective.k * objective.space.pair_work))
    if size <= count:
        return np.arange(size)
    rng, cell_of = np.random.default_rng(0), objective.membership.cell_of
    wider = rng.integers(size, size=min(size, 16 * count))
    each = count // 2 // len(objective.membership.cell_sizes)
    by_cell = wider[best_of_each(cell_of[wider], rng.random(len(wider)), each)] if each else wider[:0]
    return union(rows, wider[:count], by_cell)


def _two_nearest(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each column: the seat of its smallest entry, that entry, and the next smallest."""
    first, second = np.partition(lengths, 1, axis=0)[:2]
    return lengths.argmin(axis=0), first, second
