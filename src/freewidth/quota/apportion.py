"""Seats to groups in proportion to their weights, in whole-number arithmetic.

Groups stand in tie-break order: of two equal claims, the earlier group's wins.
"""

import heapq
from collections.abc import Sequence

import numpy as np

from freewidth.arrays import spans
from freewidth.quota.terms import Rule

_CLAIMS_AT_ONCE = 1 << 15


def apportion(
    weights: Sequence[int],
    levels: Sequence[int],
    rule: Rule,
    least: int | np.ndarray = 0,
    most: int | np.ndarray | None = None,
) -> np.ndarray:
    """The seats [levels, groups] at each level, every group getting from its `least` to its `most`.

    A level hands out more seats than its number where `least` needs them, and fewer where `most`
    leaves no room. A group of weight zero gets only its `least`.
    """
    least = np.full(len(weights), least, np.int64)
    most = np.maximum(least, max(levels) if most is None else most)
    room = np.where([weight > 0 for weight in weights], most, least).sum()
    totals = np.minimum(np.maximum(levels, least.sum()), room)
    if rule != "largest-remainder":
        return _highest_averages(weights, totals, 2 if rule == "sainte-lague" else 1, least, most)
    # Python's own integers take over where a product could pass 64 bits.
    fits = sum(weights) * int(totals.max() + most.max() + 1) * len(weights) < 2**62
    exact = np.array(weights, np.int64 if fits else object)
    seats = np.empty((len(totals), len(weights)), np.int64)
    for span in spans(len(totals), _CLAIMS_AT_ONCE // len(weights)):
        seats[span] = _largest_remainders(exact, totals[span])
    for level in np.flatnonzero(((seats < least) | (seats > most)).any(axis=1)):
        seats[level] = _around_limits(exact, int(totals[level]), least, most)
    return seats


def _largest_remainders(weights: np.ndarray, totals: np.ndarray) -> np.ndarray:
    claims, whole = totals.astype(weights.dtype)[:, None] * weights, weights.sum()
    seats = claims // whole
    # No two ranks are equal, and of two equal remainders the earlier group's has the higher.
    ranks = (claims - seats * whole) * len(weights) - np.arange(len(weights))
    spare = totals - seats.sum(axis=1).astype(np.int64)
    best_refused = np.sort(ranks, axis=1)[np.arange(len(totals)), -1 - spare]
    return seats.astype(np.int64) + (ranks > best_refused[:, None])


def _around_limits(weights: np.ndarray, total: int, least: np.ndarray, most: np.ndarray) -> np.ndarray:
    """Hold at its limit each group whose exact share lies beyond it, and apportion the rest.

    Holding one side moves the others' shares, so each round holds only the side that is farther out
    in sum: those groups stay out of range whatever happens to the rest.
    """
    seats = least.copy()
    free = np.flatnonzero(weights > 0)
    total -= int(least.sum() - least[free].sum())
    while len(free):
        claims, whole = total * weights[free], weights[free].sum()
        low, high = least[free].astype(weights.dtype), most[free].astype(weights.dtype)
        over, under = np.maximum(claims - high * whole, 0), np.maximum(low * whole - claims, 0)
        if not over.any() and not under.any():
            seats[free] = _largest_remainders(weights[free], np.array([total]))[0]
            break
        held, limit = (over > 0, most) if over.sum() > under.sum() else (under > 0, least)
        seats[free[held]] = limit[free[held]]
        total -= int(seats[free[held]].sum())
        free = free[~held]
    return seats


def _highest_averages(
    weights: Sequence[int], totals: np.ndarray, step: int, least: np.ndarray, most: np.ndarray
) -> np.ndarray:
    """Each next seat goes to the largest weight / (1 + step · seats held)."""
    # Two different quotients differ by at least 1 / (product of their divisors), so after this
    # stretch their whole parts order them exactly, ties included.
    stretch = (1 + step * int(most.max())) ** 2
    held, limit = least.tolist(), most.tolist()

    def claim(group: int) -> tuple[int, int]:
        return -(weights[group] * stretch // (1 + step * held[group])), group

    queue = sorted(
        claim(group) for group, weight in enumerate(weights) if weight and held[group] < limit[group]
    )
    extra = totals - least.sum()
    awarded = np.zeros((int(extra.max()) + 1, len(weights)), np.int64)
    for seat in range(1, len(awarded)):
        _, group = heapq.heappop(queue)
        awarded[seat, group] = 1
        held[group] += 1
        if held[group] < limit[group]:
            heapq.heappush(queue, claim(group))
    return least + np.cumsum(awarded, axis=0)[extra]
