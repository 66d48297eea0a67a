"""A quick search for selections of a face near given points. A failure proves nothing."""

import numpy as np

from freewidth.draw.face import Face

# Each swap is the best among this many kinds that give up a seat and this many that take one.
_LEAVING, _ENTERING = 16, 40
_SWAPS_WITHOUT_PROGRESS = 40
_PRICE_OF_A_BREACH = 0.5  # in seats of distance from the point
_NEGLIGIBLE = 1e-9


def rounded(face: Face, points: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Round each point to k seats, then move one seat at a time until no floor, cap or total is missed.

    The points move in step, which shares out NumPy's overhead. Those that get stuck are left out.
    """
    seats = np.array([_nearest(point, face.most, face.k) for point in points])
    totals, floors, caps = np.array([face.totals(line) for line in seats]), face.quota.floors, face.quota.caps
    least_breach, stalled, found = np.full(len(seats), np.inf), np.zeros(len(seats)), []
    while True:
        breach, excess = np.maximum(np.maximum(floors - totals, totals - caps), 0).sum(axis=1), None
        done = breach == 0
        if face.gains is not None:
            excess = seats @ face.gains - face.total
            done &= np.abs(excess) <= face.rounding
            excess /= np.abs(face.gains).max()
            breach += np.abs(excess)
        found += list(seats[done])
        stalled = np.where(breach < least_breach - _NEGLIGIBLE, 0, stalled + 1)
        least_breach = np.minimum(least_breach, breach)
        if done.all():
            return found
        out, into = _best_swaps(face, points - seats, seats, totals, excess, stalled, rng)
        going = ~done & (stalled < _SWAPS_WITHOUT_PROGRESS) & (out != into)
        if not going.any():
            return found
        lines = np.arange(len(seats))
        for kinds, change in ((out, -1), (into, 1)):
            seats[lines, kinds] += change
            totals[lines[:, None], face.sets[kinds]] += change
        points, seats, totals, least_breach, stalled = (
            each[going] for each in (points, seats, totals, least_breach, stalled)
        )


def _best_swaps(
    face: Face,
    owed: np.ndarray,
    seats: np.ndarray,
    totals: np.ndarray,
    excess: np.ndarray | None,
    stalled: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """For each line, a kind to give up a seat and one to take it; the same kind twice if there is no swap."""
    floors, caps, lines = face.quota.floors, face.quota.caps, np.arange(len(seats))[:, None]
    # What one more seat, or one fewer, adds to each set's breach. It matters more as the search stalls.
    price = _PRICE_OF_A_BREACH * (1 + stalled[:, None])
    more = price * ((totals >= caps) * 1.0 - (totals < floors))
    fewer = price * ((totals <= floors) * 1.0 - (totals > caps))
    if stalled.any():
        owed = owed + price * np.minimum(stalled[:, None] / 4, 2) * (rng.random(owed.shape) - 0.5)
    leave, enter = np.where(seats > 0, owed, np.inf), np.where(seats < face.most, -owed, np.inf)
    for column in face.sets.T:
        leave += fewer[:, column]
        enter += more[:, column]
    if excess is None or face.gains is None:
        out, into = _lowest(leave, _LEAVING), _lowest(enter, _ENTERING)
        costs = np.zeros(1)
    else:
        gains = face.gains / np.abs(face.gains).max()
        pull = np.sign(excess.round(9))[:, None] * price * gains
        out, into = _lowest(leave - pull, _LEAVING), _lowest(enter + pull, _ENTERING)
        costs = (
            2 * price[..., None] * np.abs((excess[:, None] - gains[out])[..., None] + gains[into][:, None])
        )
    costs = costs + leave[lines, out][..., None] + enter[lines, into][:, None]
    both = more + fewer
    for column in face.sets.T:  # a set that holds both kinds keeps its total
        costs -= (column[out][..., None] == column[into][:, None]) * both[lines, column[out]][..., None]
    costs[out[..., None] == into[:, None]] = np.inf
    row, place = np.divmod(costs.reshape(len(seats), -1).argmin(axis=1)[:, None], into.shape[1])
    out, into = out[lines, row], into[lines, place]
    return out.ravel(), np.where(costs[lines, row, place] < np.inf, into, out).ravel()


def _lowest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the lowest values along the last axis, in ascending order of position."""
    count = min(count, values.shape[-1])
    return np.sort(np.argpartition(values, count - 1)[..., :count])


def _nearest(point: np.ndarray, most: np.ndarray, k: int) -> np.ndarray:
    seats = np.minimum(np.maximum(point, 0), most).astype(np.int64)
    while missing := k - int(seats.sum()):
        step = 1 if missing > 0 else -1
        (movable,) = (seats < most if missing > 0 else seats > 0).nonzero()
        seats[movable[_lowest(step * (seats - point)[movable], abs(missing))]] += step
    return seats
