"""A large pool as a small graph of clusters, with an edge wherever two clusters may hold a far pair.

No cluster holds a far pair itself, so a selection uses k different clusters, and they form a clique. No
clique therefore proves that there is no selection. A clique that holds no selection names the clusters to
split. This is decremental clustering (Contardo, 2020), with quotas, for any metric.
"""

import math
from copy import copy
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from freewidth.arrays import order_by, spans
from freewidth.geometry.space import Space
from freewidth.kernels import bitset
from freewidth.kernels.workers import SLICE, Job, Workers
from freewidth.objectives.maxmin.cover import WEIGHTY
from freewidth.objectives.maxmin.far_pairs import PairTest, mirror, unlink_near
from freewidth.objectives.maxmin.partition import (
    CENTRE,
    KIND,
    SHELLS,
    START,
    STOP,
    Partition,
    describe_clusters,
    separate,
)

_STALE = 1.005  # edges are tested in full again once the threshold has risen by this factor
_MARGIN = 1 + 1e-9  # on every use of the triangle inequality


@dataclass
class Division:
    """How a proof has cut the pool so far, dropped clusters included. Another may start from those cuts."""

    rows: np.ndarray
    starts: list[np.ndarray]
    threshold: float = math.nan

    def __len__(self) -> int:
        return sum(map(len, self.starts))

    def labels(self) -> np.ndarray:
        """The number of each row's part."""
        starts, labels = np.sort(np.concatenate(self.starts)), np.empty(len(self.rows), np.int32)
        labels[self.rows] = np.arange(len(starts), dtype=np.int32).repeat(np.diff(starts, append=len(labels)))
        return labels


class Clusters:
    """Valid for one threshold and every higher one. Only rows of the same kind share a cluster."""

    def __init__(
        self,
        space: Space,
        workers: Workers,
        kinds: np.ndarray,
        most: int,
        effort: int,
        earlier: Division | None = None,
    ) -> None:
        """Two clusters are joined if more than `effort` rows of either would have to be measured."""
        self._space, self._workers, self._most, self._effort = space, workers, most, effort
        kind_count = int(kinds.max()) + 1
        keys = kinds if earlier is None else earlier.labels() * kind_count + kinds
        sizes = np.bincount(keys)
        rows = order_by(keys, len(sizes))
        self._partition = Partition(
            space.geometry,
            space.is_square_of_metric,
            rows.astype(np.int32),
            np.empty(space.size, np.float32),
            np.empty(space.size, np.bool_),
        )
        self._unit = space.as_metric(space.diameter_bound) or 1.0
        stops = np.cumsum(sizes)
        table = np.column_stack([stops - sizes, stops, stops, np.arange(len(sizes)) % kind_count])
        self._table = table[sizes > 0]
        self.division = Division(self._partition.rows, [self._table[:, START].copy()])
        self.adjacency = np.empty((0, 1), np.int64)
        self._tested_at = math.nan

    def __len__(self) -> int:
        return len(self._table)

    @property
    def threshold(self) -> float:
        return self.division.threshold

    @property
    def kinds(self) -> np.ndarray:
        return self._table[:, KIND]

    @property
    def centres(self) -> np.ndarray:
        return self._table[:, CENTRE]

    @property
    def radii(self) -> np.ndarray:
        return self._partition.reach[self._table[:, START]]

    def outer_rows(self, cluster: int, count: int) -> np.ndarray:
        """Some rows of a cluster, most of them from its rim."""
        rows = self._partition.rows[self._table[cluster, START] : self._table[cluster, STOP]]
        if len(rows) <= count:
            return rows
        return np.concatenate([rows[: count // 2], rows[count // 2 :: 2 * len(rows) // count]])

    def split_coarsely(self, count: int) -> Job[None]:
        """The first step: cut the widest clusters in two, up to about this many. It needs no threshold."""
        yield from self._describe(self._table)
        while len(self) < count and self.radii.any():
            wide = self.radii > self.radii.max() / 2
            self._table = np.concatenate([self._table[~wide], (yield from self._halves(self._table[wide]))])

    def copy(self) -> "Clusters":
        twin, old = copy(self), self._partition
        twin._partition = old._replace(rows=old.rows.copy(), reach=old.reach.copy(), side=old.side.copy())
        twin.division = Division(twin._partition.rows, self.division.starts.copy())
        return twin

    def rims(self, flags: np.ndarray, total: int) -> np.ndarray:
        """About `total` rows, as many from each flagged cluster. Sparse regions are taken whole."""
        starts, stops = self._table[flags, START], self._table[flags, STOP]
        counts = np.minimum(stops - starts, max(1, total // max(1, len(starts))))
        ends = np.cumsum(counts)
        return self._partition.rows[np.arange(counts.sum()) + np.repeat(starts - ends + counts, counts)]

    def build(self, threshold: float) -> Job[bool]:
        """Split until no cluster holds a far pair, and link them. False if that takes too many clusters."""
        self.division.threshold = self._tested_at = threshold
        narrow, wide = [], self._table
        while len(wide):
            own = np.arange(len(wide))
            loops = np.zeros((len(wide), bitset.words_for(len(wide))), np.int64)
            loops[own, own >> 6] = 1 << (own & 63)
            yield from self._unlink_near_clusters(wide, loops, 0, self._effort)
            holds_pair = loops[own, own >> 6] != 0
            narrow.append(wide[~holds_pair])
            wide = yield from self._halves(wide[holds_pair])
            if sum(map(len, narrow)) + len(wide) > self._most:
                return False
        self._table = np.concatenate(narrow)
        self.adjacency = np.tile(bitset.full(len(self)), (len(self), 1))
        yield from self._update_edges(0, self._effort)
        return True

    def raise_to(self, threshold: float) -> Job[None]:
        """After a small rise, only the edges that are quick to test are tested again."""
        self.division.threshold, thorough = threshold, threshold > _STALE * self._tested_at
        self._tested_at = threshold if thorough else self._tested_at
        yield from self._update_edges(0, self._effort if thorough else 2)

    def link_all(self, rows: np.ndarray) -> None:
        """Join these rows to each other, however near they are. Each must be a cluster of its own."""
        if len(rows):
            flags = np.isin(self.centres, rows)
            own = np.flatnonzero(flags)
            self.adjacency[own] |= bitset.pack(flags)
            self.adjacency[own, own >> 6] &= ~(1 << (own & 63))

    def too_coarse_for(self, fractions: np.ndarray, least: float) -> np.ndarray:
        """Flag each cluster whose fraction rests on edges to narrower ones with centres too near its own."""
        used = np.flatnonzero(fractions > WEIGHTY)
        used = used[np.argsort(self.radii[used], kind="stable")]
        near = self._space.block(self.centres[used], self.centres[used]) <= self.threshold
        doubtful = np.tril(near & bitset.unpack(self.adjacency[used], len(self)).take(used, axis=1))
        flags = np.zeros(len(self), np.bool_)
        flags[used] = (fractions[used] * (doubtful * fractions[used]).sum(axis=1) > least) & (
            self.radii[used] > 0
        )
        return flags

    def refine(self, kept: np.ndarray, to_split: np.ndarray) -> Job[np.ndarray | None]:
        """Keep only the flagged clusters, with those `to_split` cut in two.

        Returns the old number of each cluster, or None if they would be too many.
        """
        whole = np.flatnonzero(kept & ~to_split)
        parents = np.flatnonzero(kept & to_split)
        origins = np.concatenate([whole, parents, parents])
        if len(origins) > self._most:
            return None
        self._table = np.concatenate([self._table[whole], (yield from self._halves(self._table[parents]))])
        # A half can be linked only to what its parent was linked to.
        inherited = np.empty((len(origins), bitset.words_for(len(origins))), np.int64)

        def inherit(span: slice) -> None:
            flags = bitset.unpack(self.adjacency[origins[span]], len(kept))
            inherited[span] = bitset.pack(flags.take(origins, axis=1))

        yield from self._workers.sweep(inherit, len(origins), len(kept))
        self.adjacency = inherited
        yield from self._update_edges(len(whole), self._effort)
        return origins

    def _halves(self, table: np.ndarray) -> Job[np.ndarray]:
        first, second = table.copy(), table.copy()
        longest = int((table[:, STOP] - table[:, START]).max(initial=0))
        separate(self._partition, table, np.empty(longest, np.int32), first[:, STOP])
        second[:, START] = first[:, STOP]
        self.division.starts.append(second[:, START].copy())
        halves = np.concatenate([first, second])
        yield from self._describe(halves)
        return halves

    def _describe(self, table: np.ndarray) -> Job[None]:
        """Give each cluster its centre, its order and its halves."""
        sizes = table[:, STOP] - table[:, START]
        work = np.cumsum(sizes) * 5 * self._space.pair_work
        if not len(work):
            return
        portion = min(SLICE, max(500_000, -(-int(work[-1]) // self._workers.count)))
        cuts = [0, *(np.flatnonzero(np.diff((work - 1) // portion)) + 1).tolist(), len(table)]
        parts = [slice(start, stop) for start, stop in pairwise(cuts)]

        def describe(part: slice) -> None:
            longest = int(sizes[part].max())
            scratch = np.empty((2, longest)), np.empty(longest, np.int32), np.empty(SHELLS + 1, np.int64)
            describe_clusters(self._partition, self._unit, table[part], *scratch)

        for batch in spans(len(parts), self._workers.count):
            self._workers.map(describe, parts[batch])
            yield int(sizes[parts[batch.start]].sum()) * 5 * self._space.pair_work

    def _update_edges(self, first: int, effort: int) -> Job[None]:
        """Remove the edges at clusters from `first` on that hold no far pair."""
        own = np.arange(first, len(self))
        self.adjacency[own, own >> 6] &= ~(1 << (own & 63))
        yield from self._unlink_near_clusters(self._table, self.adjacency, first, effort)
        for span in spans(len(self) - first, SLICE // max(1, len(self))):
            mirror(self.adjacency, first + span.start, first + span.stop)
            yield (span.stop - span.start) * len(self)

    def _unlink_near_clusters(
        self, table: np.ndarray, adjacency: np.ndarray, first: int, effort: int
    ) -> Job[None]:
        """Each thread takes every so-manyth cluster, and writes only to the rows of those."""
        stride = self._workers.count if (len(table) - first) * len(table) > 2000 else 1
        safe, budget = self._space.as_metric(self.threshold) / _MARGIN, SLICE // self._space.pair_work // 4

        def test_from(cursor: int) -> tuple[int, int]:
            scratch = np.empty((2, effort), np.int64), np.empty((2, effort)), np.empty(2, np.int64)
            test = PairTest(self.threshold, safe, self._unit, self._space.is_euclidean, effort, *scratch)
            return unlink_near(self._partition, test, table, adjacency, cursor, stride, budget)

        cursors = list(range(first, min(first + stride, len(table))))
        while cursors:
            ends = self._workers.map(test_from, cursors)
            cursors = [cursor for cursor, _ in ends if cursor < len(table)]
            yield max(measured for _, measured in ends) * self._space.pair_work * 4
