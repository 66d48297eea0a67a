"""Whether two clusters may hold a pair of rows beyond the threshold. A wrong "yes" costs only time."""

from typing import NamedTuple

import numpy as np

from freewidth.geometry.distance import distance
from freewidth.kernels import bitset
from freewidth.kernels.bitset import at, discard, lowest_bit
from freewidth.kernels.compiled import kernel, step
from freewidth.objectives.maxmin.partition import CENTRE, START, STOP, Partition, as_metric


class PairTest(NamedTuple):
    threshold: float
    safe: float  # a length by the metric that is surely within the threshold
    unit: float  # of `reach`
    euclidean: bool
    effort: int
    places: np.ndarray  # [2, effort]: the facing rim of each of two clusters
    lengths: np.ndarray  # [2, effort]: from those rows to the other centre
    counts: np.ndarray


@step
def _may_be_far(
    test: PairTest, apart: float, first: tuple[float, float], second: tuple[float, float]
) -> bool:
    """Whether two rows can be far, given ceilings on each one's length to the other's centre and to its own.

    With centres A and B in a Euclidean space, |a − b|² = |a − B|² + |b − A|² − |A − B|² − 2(a − A)·(b − B).
    """
    if min(first[0] + second[1], second[0] + first[1]) <= test.safe:
        return False
    return (
        not test.euclidean
        or first[0] ** 2 + second[0] ** 2 - apart**2 + 2 * first[1] * second[1] > test.safe**2
    )


@step
def _facing_rim(
    partition: Partition,
    test: PairTest,
    cluster: np.ndarray,
    centre: int,
    apart: float,
    other: tuple[float, float],
    side: int,
) -> tuple[int, int]:
    """List the places in a cluster whose row may be far from a row of the other, the likeliest first.

    The walk goes inwards, and ends where the triangle inequality shows that the remaining rows are too near.
    Returns how many (−1 if one is far from the other's centre, or there are too many) and the work.
    """
    places, lengths, count, measured = test.places[side], test.lengths[side], 0, 0
    for place in range(cluster[START], cluster[STOP]):
        reach = test.unit * partition.reach[at(place)]
        if not _may_be_far(test, apart, (apart + reach, reach), other):
            break
        length = distance(partition.geometry, partition.rows[at(place)], centre)
        measured += 1
        if length > test.threshold or measured > test.effort:
            return -1, measured
        length = as_metric(partition, length)
        if _may_be_far(test, apart, (length, reach), other):
            places[count], lengths[count] = place, length
            if length > lengths[0]:
                places[0], lengths[0], places[count], lengths[count] = place, length, places[0], lengths[0]
            count += 1
        if partition.reach[at(place)] == 0:  # the rest coincide with this row
            break
    return count, measured


@step
def _may_hold_far_pair(
    partition: Partition, test: PairTest, first: np.ndarray, second: np.ndarray
) -> tuple[bool, int]:
    """False only if no row of one cluster is far from a row of the other; and the distances taken."""
    apart = distance(partition.geometry, first[CENTRE], second[CENTRE])
    if apart > test.threshold:
        return True, 1
    if partition.reach[first[START]] == 0 and partition.reach[second[START]] == 0:
        return False, 1
    # The smaller cluster goes first, as what it shows cuts short the walk in the larger.
    if first[STOP] - first[START] > second[STOP] - second[START]:
        first, second = second, first
    measured, apart = 1, as_metric(partition, apart)
    for side in range(2):
        cluster, other = (second, first) if side else (first, second)
        radius = test.unit * partition.reach[other[START]]
        farthest = test.lengths[0, 0] if side else apart + radius
        count, taken = _facing_rim(partition, test, cluster, other[CENTRE], apart, (farthest, radius), side)
        measured += taken
        if count <= 0:
            return count < 0, measured
        test.counts[side] = count
    widest = test.lengths[1, 0], test.unit * partition.reach[second[START]]
    for i in range(test.counts[0]):
        here = at(test.places[0, i])
        ceilings = test.lengths[0, i], test.unit * partition.reach[here]
        if not _may_be_far(test, apart, ceilings, widest):
            continue
        for j in range(test.counts[1]):
            there = at(test.places[1, j])
            if _may_be_far(test, apart, ceilings, (test.lengths[1, j], test.unit * partition.reach[there])):
                measured += 1
                if distance(partition.geometry, partition.rows[here], partition.rows[there]) > test.threshold:
                    return True, measured
        measured += test.counts[1] // 4
        if measured > 4 * test.effort:
            return True, measured
    return False, measured


@kernel
def unlink_near(
    partition: Partition,
    test: PairTest,
    table: np.ndarray,
    adjacency: np.ndarray,
    cluster: int,
    stride: int,
    budget: int,
) -> tuple[int, int]:
    """Test each cluster's edges to itself and earlier ones; return the next one and the distances taken."""
    measured = 0
    while cluster < len(table) and measured < budget:
        for word in range((cluster >> 6) + 1):
            bits = adjacency[cluster, word]
            while bits and word * 64 + lowest_bit(bits) <= cluster:
                other = word * 64 + lowest_bit(bits)
                bits &= bits - 1
                linked, count = _may_hold_far_pair(partition, test, table[cluster], table[other])
                measured += count + 1
                if not linked:
                    discard(adjacency[cluster], other)
        cluster += stride
    return cluster, measured


@kernel
def mirror(adjacency: np.ndarray, start: int, stop: int) -> None:
    for cluster in range(start, stop):
        for other in range(cluster):
            if not bitset.has(adjacency[cluster], other):
                discard(adjacency[other], cluster)
