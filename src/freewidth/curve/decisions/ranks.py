"""Under a distance: an order of the picks in which any first few are a good smaller set."""

import heapq

import numpy as np

from freewidth.geometry.space import Space


def spreading_order(space: Space, picks: np.ndarray, from_centre: bool) -> list[int]:
    """Indices into `picks`: the most central or most remote one, then always the farthest from those."""
    reach = np.array([_lengths(space, picks, seat).max() for seat in range(len(picks))])
    order = [int(reach.argmin() if from_centre else reach.argmax())]
    room = np.full(len(picks), np.inf)
    while len(order) < len(picks):
        np.minimum(room, _lengths(space, picks, order[-1]), out=room)
        room[order[-1]] = -np.inf
        order.append(int(room.argmax()))
    return order


def serving_order(space: Space, picks: np.ndarray, served: np.ndarray) -> list[int]:
    """Indices into `picks`: always the one that most shortens the way of the weight that each pick serves."""
    first = int(np.argmin([served @ _lengths(space, picks, seat) for seat in range(len(picks))]))
    order, way = [first], _lengths(space, picks, first)
    # A pick's saving only falls as others join, so a stale saving is a bound on the true one.
    queue = [(-np.inf, seat) for seat in range(len(picks)) if seat != first]
    while queue:
        _, seat = heapq.heappop(queue)
        shorter = np.minimum(way, _lengths(space, picks, seat))
        entry = (float(served @ (shorter - way)), seat)
        if queue and entry > queue[0]:
            heapq.heappush(queue, entry)
        else:
            order.append(seat)
            way = shorter
    return order


def _lengths(space: Space, picks: np.ndarray, seat: int) -> np.ndarray:
    return space.block(picks[seat : seat + 1], picks)[0]
