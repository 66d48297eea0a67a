"""A quick search for a selection of a face near a given point. A failure proves nothing."""

import numpy as np

from freewidth.draw.face import Face

# Each swap is the best among this many kinds that give up a seat and this many that take one.
_LEAVING, _ENTERING = 24, 64
_SWAPS_WITHOUT_PROGRESS = 40
_PRICE_OF_A_BREACH = 0.5  # in seats of distance from the point


def rounded(face: Face, point: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """Round to k seats, and then move one seat at a time until no floor, cap or total is missed."""
    seats = _nearest(point, face.most, face.k)
    sets, floors, caps = np.ascontiguousarray(face.sets.T), face.quota.floors, face.quota.caps
    totals, least_breach, stalled = face.totals(seats), np.inf, 0
    gains = None if face.gains is None else face.gains / np.abs(face.gains).max()
    while stalled < _SWAPS_WITHOUT_PROGRESS:
        breach = np.maximum(np.maximum(floors - totals, totals - caps), 0).sum()
        if not breach and face.admits(seats):
            return seats
        excess = 0.0 if face.gains is None else (face.gains @ seats - face.total) / np.abs(face.gains).max()
        stalled = 0 if breach + abs(excess) < least_breach - 1e-9 else stalled + 1
        least_breach = min(least_breach, breach + abs(excess))
        # What one more seat, or one fewer, adds to each set's breach. It matters more as the search stalls.
        price = _PRICE_OF_A_BREACH * (1 + stalled)
        more = price * ((totals >= caps) * 1.0 - (totals < floors))
        fewer = price * ((totals <= floors) * 1.0 - (totals > caps))
        owed = point - seats
        if stalled:
            owed += price * (rng.random(len(seats)) - 0.5) * min(stalled / 4, 2)
        leave = np.where(seats > 0, fewer.take(sets).sum(axis=0) + owed, np.inf)
        enter = np.where(seats < face.most, more.take(sets).sum(axis=0) - owed, np.inf)
        if gains is not None and abs(excess) > 1e-9:
            pull = np.sign(excess) * price * gains
            out, into = _lowest(leave - pull, _LEAVING), _lowest(enter + pull, _ENTERING)
        else:
            out, into = _lowest(leave, _LEAVING), _lowest(enter, _ENTERING)
        # A set that holds both kinds keeps its total.
        out_sets = sets.take(out, axis=1)[:, :, None]
        shared = (out_sets == sets.take(into, axis=1)[:, None, :]) * (more + fewer).take(out_sets)
        costs = leave[out, None] + enter[into] - shared.sum(axis=0)
        if gains is not None:
            costs += 2 * price * np.abs(excess - gains[out, None] + gains[into])
        costs[out[:, None] == into] = np.inf
        row, column = divmod(int(costs.argmin()), len(into))
        if costs[row, column] == np.inf:
            break
        for kind, change in ((out[row], -1), (into[column], 1)):
            seats[kind] += change
            totals[face.sets[kind]] += change
    return None


def _lowest(values: np.ndarray, count: int) -> np.ndarray:
    """Ties go by position, where NumPy's partition would settle them differently on each processor."""
    if len(values) <= count:
        return np.arange(len(values))
    near = np.flatnonzero(values <= np.partition(values, count)[count])
    return near[values[near].argsort(kind="stable")[:count]]


def _nearest(point: np.ndarray, most: np.ndarray, k: int) -> np.ndarray:
    seats = np.clip(np.floor(point), 0, most).astype(np.int64)
    while missing := k - int(seats.sum()):
        step = 1 if missing > 0 else -1
        movable = np.flatnonzero(seats < most if missing > 0 else seats > 0)
        seats[movable[_lowest(step * (seats - point)[movable], abs(missing))]] += step
    return seats
