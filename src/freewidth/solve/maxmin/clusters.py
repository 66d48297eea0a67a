"""A large pool as a small graph of clusters, with an edge wherever two clusters may hold a far pair.

No cluster holds a far pair itself, so a selection uses k different clusters, and they form a clique. No
clique therefore proves that there is no selection. A clique that holds no selection names the clusters to
split. This is Contardo's decremental clustering, with quotas, for any metric.
"""

import math
from typing import NamedTuple

import numpy as np

from freewidth.solve import bitset
from freewidth.solve.bitset import at, discard, lowest_bit
from freewidth.solve.compiled import kernel, step
from freewidth.solve.crew import SLICE, Crew, Job
from freewidth.solve.distance import Geometry, distance
from freewidth.solve.space import Space, spans

_SHELLS = 16
import os
# Two clusters are taken to hold a far pair if more rows than this of either would have to be measured.
_EFFORT = int(os.environ.get("EFF", 200))
_STALE = float(os.environ.get("STALE", 1.005))
_MARGIN = 1 + 1e-9  # on every use of the triangle inequality
_START, _STOP, _CENTRE, _KIND = range(4)


class _Layout(NamedTuple):
    geometry: Geometry
    rooted: bool  # whether the triangle inequality needs the roots of the distances
    rows: np.ndarray  # int32; each cluster is a run of them, the outermost first
    reach: np.ndarray  # float32: no row from here to the end of the run is farther from the centre
    side: np.ndarray  # bool: the half that each row joins if its cluster is split


class _Test(NamedTuple):
    threshold: float
    safe: float  # a length by the metric that is surely within the threshold
    unit: float  # of `reach`
    euclidean: bool
    effort: int
    places: np.ndarray  # [2, effort]: the facing rim of each of two clusters
    lengths: np.ndarray  # [2, effort]: from those rows to the other centre
    counts: np.ndarray


class Clusters:
    """Valid for one threshold and every higher one. Only rows of the same kind share a cluster."""

    def __init__(self, space: Space, crew: Crew, kinds: np.ndarray, most: int) -> None:
        self._space, self._crew, self._most = space, crew, most
        sizes = np.bincount(kinds)
        rows = np.argsort(kinds.astype(np.uint16) if len(sizes) < 2**16 else kinds, kind="stable")
        self._layout = _Layout(
            space.geometry,
            space.is_square_of_metric,
            rows.astype(np.int32),
            np.empty(space.size, np.float32),
            np.empty(space.size, np.bool_),
        )
        self._unit = space.as_metric(space.diameter_bound) or 1.0
        stops = np.cumsum(sizes)
        self._table = np.column_stack([stops - sizes, stops, stops, np.arange(len(sizes))])[sizes > 0]
        self.adjacency = np.empty((0, 1), np.int64)
        self.threshold = self._tested_at = math.nan

    def __len__(self) -> int:
        return len(self._table)

    @property
    def kinds(self) -> np.ndarray:
        return self._table[:, _KIND]

    @property
    def centres(self) -> np.ndarray:
        return self._table[:, _CENTRE]

    @property
    def radii(self) -> np.ndarray:
        return self._layout.reach[self._table[:, _START]]

    def outer_rows(self, cluster: int, count: int) -> np.ndarray:
        """Some rows of a cluster, most of them from its rim."""
        rows = self._layout.rows[self._table[cluster, _START] : self._table[cluster, _STOP]]
        return rows if len(rows) <= count else np.concatenate([rows[: count // 2], rows[count // 2 :: 2 * len(rows) // count]])

    def build(self, threshold: float) -> Job[bool]:
        """Split until no cluster holds a far pair, and link them. False if that takes too many clusters."""
        self.threshold = self._tested_at = threshold
        yield from self._describe(self._table)
        narrow, wide = [], self._table
        while len(wide):
            own = np.arange(len(wide))
            loops = np.zeros((len(wide), bitset.words_for(len(wide))), np.int64)
            loops[own, own >> 6] = 1 << (own & 63)
            yield from self._unlink_near_clusters(wide, loops, 0, _EFFORT)
            holds_pair = loops[own, own >> 6] != 0
            narrow.append(wide[~holds_pair])
            wide = yield from self._halves(wide[holds_pair])
            if sum(map(len, narrow)) + len(wide) > self._most:
                return False
        self._table = np.concatenate(narrow)
        self.adjacency = np.tile(bitset.full(len(self)), (len(self), 1))
        yield from self._update_edges(0, _EFFORT)
        return True

    def raise_to(self, threshold: float) -> Job[None]:
        """After a small rise, only the edges that are quick to test are tested again."""
        self.threshold, thorough = threshold, threshold > _STALE * self._tested_at
        self._tested_at = threshold if thorough else self._tested_at
        yield from self._update_edges(0, _EFFORT if thorough else 2)

    def refine(self, kept: np.ndarray, to_split: np.ndarray) -> Job[bool]:
        """Keep only the flagged clusters, with those `to_split` cut in two. False if that is too many."""
        whole = np.flatnonzero(kept & ~to_split)
        parents = np.flatnonzero(kept & to_split)
        origins = np.concatenate([whole, parents, parents])
        if len(origins) > self._most:
            return False
        self._table = np.concatenate([self._table[whole], (yield from self._halves(self._table[parents]))])
        # A half can be linked only to what its parent was linked to.
        inherited = np.empty((len(origins), bitset.words_for(len(origins))), np.int64)

        def inherit(span: slice) -> None:
            inherited[span] = bitset.pack(bitset.unpack(self.adjacency[origins[span]], len(kept)).take(origins, axis=1))

        yield from self._crew.sweep(inherit, len(origins), len(kept))
        self.adjacency = inherited
        yield from self._update_edges(len(whole), _EFFORT)
        return True

    def _halves(self, table: np.ndarray) -> Job[np.ndarray]:
        first, second = table.copy(), table.copy()
        longest = int((table[:, _STOP] - table[:, _START]).max(initial=0))
        _separate(self._layout, table, np.empty(longest, np.int32), first[:, _STOP])
        second[:, _START] = first[:, _STOP]
        halves = np.concatenate([first, second])
        yield from self._describe(halves)
        return halves

    def _describe(self, table: np.ndarray) -> Job[None]:
        """Give each cluster its centre, its order and its halves."""
        sizes = table[:, _STOP] - table[:, _START]
        work = np.cumsum(sizes) * 5 * self._space.pair_work
        if not len(work):
            return
        share = min(SLICE, max(500_000, -(-int(work[-1]) // self._crew.workers)))
        cuts = [0, *(np.flatnonzero(np.diff((work - 1) // share)) + 1).tolist(), len(table)]
        parts = [slice(start, stop) for start, stop in zip(cuts, cuts[1:], strict=False)]

        def describe(part: slice) -> None:
            longest = int(sizes[part].max())
            scratch = np.empty((2, longest)), np.empty(longest, np.int32), np.empty(_SHELLS + 1, np.int64)
            _describe(self._layout, self._unit, table[part], *scratch)

        for batch in spans(len(parts), self._crew.workers):
            self._crew.map(describe, parts[batch])
            yield int(sizes[parts[batch.start]].sum()) * 5 * self._space.pair_work

    def _update_edges(self, first: int, effort: int) -> Job[None]:
        """Remove the edges at clusters from `first` on that hold no far pair."""
        own = np.arange(first, len(self))
        self.adjacency[own, own >> 6] &= ~(1 << (own & 63))
        yield from self._unlink_near_clusters(self._table, self.adjacency, first, effort)
        for span in spans(len(self) - first, SLICE // max(1, len(self))):
            _mirror(self.adjacency, first + span.start, first + span.stop)
            yield (span.stop - span.start) * len(self)

    def _unlink_near_clusters(self, table: np.ndarray, adjacency: np.ndarray, first: int, effort: int) -> Job[None]:
        """Each thread takes every so-manyth cluster, and writes only to the rows of those."""
        stride = self._crew.workers if (len(table) - first) * len(table) > 2000 else 1
        safe, budget = self._space.as_metric(self.threshold) / _MARGIN, SLICE // self._space.pair_work // 2

        def test_from(cursor: int) -> tuple[int, int]:
            scratch = np.empty((2, effort), np.int64), np.empty((2, effort)), np.empty(2, np.int64)
            test = _Test(self.threshold, safe, self._unit, self._space.is_euclidean, effort, *scratch)
            return _test_edges(self._layout, test, table, adjacency, cursor, stride, budget)

        cursors = list(range(first, min(first + stride, len(table))))
        while cursors:
            ends = self._crew.map(test_from, cursors)
            cursors = [cursor for cursor, _ in ends if cursor < len(table)]
            yield max(measured for _, measured in ends) * self._space.pair_work * 2


@step
def _metric(layout: _Layout, length: float) -> float:
    return math.sqrt(length) if layout.rooted else length


@step
def _measure_from(layout: _Layout, row: int, rows: np.ndarray, out: np.ndarray) -> int:
    """Distances from a row to a cluster's rows; returns the place of the farthest."""
    farthest, longest = 0, -1.0
    for place in range(len(rows)):
        out[place] = distance(layout.geometry, row, rows[place])
        if out[place] > longest:
            farthest, longest = place, out[place]
    return farthest


@kernel
def _describe(
    layout: _Layout, unit: float, table: np.ndarray, lengths: np.ndarray, moved: np.ndarray, shells: np.ndarray
) -> None:
    near, far = lengths[0], lengths[1]
    for cluster in range(len(table)):
        start, stop = table[cluster, _START], table[cluster, _STOP]
        rows, reach, side = layout.rows[start:stop], layout.reach[start:stop], layout.side[start:stop]
        # Two rows far apart are the poles: each row joins the nearer, and the centre lies between them.
        pole = _measure_from(layout, rows[0], rows, near)
        _measure_from(layout, rows[pole], rows, far)
        centre, least = 0, np.inf
        for place in range(len(rows)):
            if max(near[place], far[place]) < least:
                centre, least = place, max(near[place], far[place])
            moved[place] = 2 * rows[place] + (far[place] < near[place])
        table[cluster, _CENTRE] = rows[centre]
        radius = near[_measure_from(layout, rows[centre], rows, near)]
        # A counting sort into shells puts the rim first.
        for shell in range(_SHELLS + 1):
            shells[shell] = 0
        for place in range(len(rows)):
            far[place] = _SHELLS - 1 - int((_SHELLS - 1) * (near[place] / radius)) if radius > 0 else 0
            shells[int(far[place]) + 1] += 1
        for shell in range(_SHELLS):
            shells[shell + 1] += shells[shell]
        for place in range(len(rows)):
            target = shells[int(far[place])]
            shells[int(far[place])] += 1
            rows[target], side[target] = moved[place] >> 1, moved[place] & 1
            # Rounded up, and in units of the pool's width, so that float32 can hold it.
            reach[target] = _metric(layout, near[place]) / unit * (1 + 2e-7) + (1e-37 if near[place] > 0 else 0.0)
        for place in range(len(rows) - 2, -1, -1):
            reach[place] = max(reach[place], reach[place + 1])


@kernel
def _separate(layout: _Layout, table: np.ndarray, waiting: np.ndarray, middles: np.ndarray) -> None:
    """Put each cluster's first half before its second. Neither is empty unless all rows coincide."""
    for cluster in range(len(table)):
        middle, count = table[cluster, _START], 0
        for place in range(table[cluster, _START], table[cluster, _STOP]):
            if layout.side[place]:
                waiting[count] = layout.rows[place]
                count += 1
            else:
                layout.rows[middle] = layout.rows[place]
                middle += 1
        for place in range(count):
            layout.rows[middle + place] = waiting[place]
        middles[cluster] = middle


@step
def _may_be_far(test: _Test, apart: float, first: tuple[float, float], second: tuple[float, float]) -> bool:
    """Whether two rows can be far, given ceilings on each one's length to the other's centre and to its own.

    With centres A and B in a Euclidean space, |a − b|² = |a − B|² + |b − A|² − |A − B|² − 2(a − A)·(b − B).
    """
    if min(first[0] + second[1], second[0] + first[1]) <= test.safe:
        return False
    return not test.euclidean or first[0] ** 2 + second[0] ** 2 - apart**2 + 2 * first[1] * second[1] > test.safe**2


@step
def _facing_rim(
    layout: _Layout, test: _Test, cluster: np.ndarray, centre: int, apart: float, other: tuple[float, float], side: int
) -> tuple[int, int]:
    """List the places in a cluster whose row may be far from a row of the other, the likeliest first.

    The walk goes inwards, and ends where the triangle inequality shows that the remaining rows are too near.
    Returns how many, or −1 if one is far from the other's centre or there are too many; and the distances taken.
    """
    places, lengths, count, measured = test.places[side], test.lengths[side], 0, 0
    for place in range(cluster[_START], cluster[_STOP]):
        reach = test.unit * layout.reach[at(place)]
        if not _may_be_far(test, apart, (apart + reach, reach), other):
            break
        length = distance(layout.geometry, layout.rows[at(place)], centre)
        measured += 1
        if length > test.threshold or measured > test.effort:
            return -1, measured
        length = _metric(layout, length)
        if _may_be_far(test, apart, (length, reach), other):
            places[count], lengths[count] = place, length
            if length > lengths[0]:
                places[0], lengths[0], places[count], lengths[count] = place, length, places[0], lengths[0]
            count += 1
        if layout.reach[at(place)] == 0:  # the rest coincide with this row
            break
    return count, measured


@step
def _may_hold_far_pair(layout: _Layout, test: _Test, first: np.ndarray, second: np.ndarray) -> tuple[bool, int]:
    """False only if no row of one cluster is beyond the threshold from a row of the other; and the distances taken."""
    apart = distance(layout.geometry, first[_CENTRE], second[_CENTRE])
    if apart > test.threshold:
        return True, 1
    if layout.reach[first[_START]] == 0 and layout.reach[second[_START]] == 0:
        return False, 1
    # The smaller cluster goes first, as what it shows cuts short the walk in the larger.
    if first[_STOP] - first[_START] > second[_STOP] - second[_START]:
        first, second = second, first
    measured, apart = 1, _metric(layout, apart)
    for side in range(2):
        cluster, other = (second, first) if side else (first, second)
        radius = test.unit * layout.reach[other[_START]]
        farthest = test.lengths[0, 0] if side else apart + radius
        count, taken = _facing_rim(layout, test, cluster, other[_CENTRE], apart, (farthest, radius), side)
        measured += taken
        if count <= 0:
            return count < 0, measured
        test.counts[side] = count
    widest = test.lengths[1, 0], test.unit * layout.reach[second[_START]]
    for i in range(test.counts[0]):
        here = at(test.places[0, i])
        ceilings = test.lengths[0, i], test.unit * layout.reach[here]
        if not _may_be_far(test, apart, ceilings, widest):
            continue
        for j in range(test.counts[1]):
            there = at(test.places[1, j])
            if _may_be_far(test, apart, ceilings, (test.lengths[1, j], test.unit * layout.reach[there])):
                measured += 1
                if distance(layout.geometry, layout.rows[here], layout.rows[there]) > test.threshold:
                    return True, measured
        measured += test.counts[1] // 4
        if measured > 4 * test.effort:
            return True, measured
    return False, measured


@kernel
def _test_edges(
    layout: _Layout, test: _Test, table: np.ndarray, adjacency: np.ndarray, cluster: int, stride: int, budget: int
) -> tuple[int, int]:
    """Test the edges from each cluster to itself and earlier ones; return the next cluster and the distances taken."""
    measured = 0
    while cluster < len(table) and measured < budget:
        for word in range((cluster >> 6) + 1):
            bits = adjacency[cluster, word]
            while bits and word * 64 + lowest_bit(bits) <= cluster:
                other = word * 64 + lowest_bit(bits)
                bits &= bits - 1
                linked, count = _may_hold_far_pair(layout, test, table[cluster], table[other])
                measured += count + 1
                if not linked:
                    discard(adjacency[cluster], other)
        cluster += stride
    return cluster, measured


@kernel
def _mirror(adjacency: np.ndarray, start: int, stop: int) -> None:
    for cluster in range(start, stop):
        for other in range(cluster):
            if not bitset.has(adjacency[cluster], other):
                discard(adjacency[other], cluster)
