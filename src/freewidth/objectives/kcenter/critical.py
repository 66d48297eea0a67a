"""Row generation (Chen and Chen, 2009): the few clients that a cover must be told about.

Whatever covers every client covers these. So they are kept across radii and levels, and a proof that
they cannot be covered is a proof for the pool.
"""

from dataclasses import dataclass

import numpy as np

from freewidth.arrays import spans, union
from freewidth.geometry.nearest import ENTRIES_IN_CACHE
from freewidth.kernels.bitset import pack
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.kcenter.assignment import Assignment, block_work
from freewidth.objectives.kcenter.dominance import transposed, undominated_columns
from freewidth.objectives.kcenter.kinds import Kinds
from freewidth.objectives.kcenter.objective import KCenter
from freewidth.objectives.kcenter.reach import Reach
from freewidth.search.engine import LevelState

_SHORTLISTED = 4  # times the size of a whole pool


@dataclass(frozen=True)
class Cover:
    """A set cover of the critical rows. Its columns are candidates that are not included."""

    columns: np.ndarray
    by_column: np.ndarray  # bits, for the places of the critical rows
    is_open: np.ndarray  # for each critical row, whether the included rows leave it uncovered

    def by_row(self) -> np.ndarray:
        return transposed(self.by_column, np.arange(len(self.columns)), len(self.is_open))


class CriticalRows:
    def __init__(self, objective: KCenter, workers: Workers, rng: np.random.Generator) -> None:
        self._objective, self._workers, self._rng = objective, workers, rng
        self.rows = np.empty(0, np.int64)
        self._is_critical = np.zeros(objective.clients.size, np.bool_)
        self._to_included = np.empty(0)
        self._assignment = Assignment.empty(objective.clients)
        free = np.delete(np.arange(objective.space.size), objective.membership.included)
        self._everyone = self._shortlist = self._reach_of(free)
        self.has_shortlist = len(free) > objective.tuning.whole_pool_rows
        self._survivors = self._sample = free[:0]
        if self.has_shortlist:
            self._sample = union(rng.choice(free, objective.tuning.sampled_rows))
            self._shortlist = self._reach_of(self._sample)

    @property
    def fit_in_memory(self) -> bool:
        return len(self.rows) * len(self._everyone.candidates) <= self._objective.tuning.most_bits

    def _reach_of(self, candidates: np.ndarray) -> Reach:
        objective = self._objective
        return Reach(objective.clients, objective.sites, candidates, objective.tuning.most_distances)

    def whole_cover(self, limit: float, kinds: Kinds) -> Job[Cover]:
        """The cover by distances below `limit`, on every candidate that no other of its kind dominates."""
        cover = yield from self._cover(self._everyone, limit, kinds)
        if self.has_shortlist:
            most = _SHORTLISTED * max(1, self._objective.tuning.whole_pool_rows)
            survivors = self._rng.permutation(cover.columns)[: most // 2]
            self._shortlist = self._reach_of(union(survivors, self._survivors, self._sample))
            self._survivors = survivors
        return cover

    def quick_cover(self, limit: float, kinds: Kinds, picks: np.ndarray) -> Job[Cover]:
        """The same on the shortlist, with these picks as its first columns."""
        rows, objective = self.rows, self._objective
        cover = yield from self._cover(self._shortlist, limit, kinds)
        own = Reach(objective.clients, objective.sites, picks, 0)
        bits = (yield from own.within(self._workers, rows, limit)) & pack(cover.is_open)
        others = ~np.isin(cover.columns, picks, kind="table")
        return Cover(
            np.append(picks, cover.columns[others]), np.vstack([bits, cover.by_column[others]]), cover.is_open
        )

    def _cover(self, reach: Reach, limit: float, kinds: Kinds) -> Job[Cover]:
        is_open = self._to_included >= limit
        bits = yield from reach.within(self._workers, self.rows, limit)
        bits &= pack(is_open)
        cells = self._objective.membership.cell_of[reach.candidates]
        kept = yield from undominated_columns(bits, kinds.of_cell[cells])
        yield 100_000 + 20 * bits.size
        return Cover(reach.candidates[kept], bits[kept], is_open)

    def try_out(self, level: LevelState, picks: np.ndarray, limit: float) -> Job[bool]:
        """Offer a selection to the level, and add the farthest client that each pick leaves uncovered.

        Returns whether there was any.
        """
        served = yield from self._assignment.moved_to(self._workers, self._objective.sites[picks])
        self._assignment = served
        if -served.lengths.max() > level.value:
            level.add_solution(picks)
            yield self._objective.valuing_work

        def add_farthest(beyond: float) -> bool:
            missed = np.flatnonzero(served.lengths >= beyond)
            missed = missed[~self._is_critical[missed]]
            return self._add_first_of_each(missed[np.argsort(-served.lengths[missed])], served.nearest)

        misses, tuning = add_farthest(limit), self._objective.tuning
        if misses and self._objective.valuing_work > tuning.costly_check:
            for _ in range(tuning.near_misses):
                add_farthest(limit * tuning.near_miss)
        return misses

    def separate(self, columns: np.ndarray, amounts: np.ndarray, limit: float) -> Job[bool]:
        """Add, near each column of a fractional cover, the client that it covers least. Returns if any."""
        objective, included = self._objective, self._objective.membership.included
        space, sites = objective.clients, objective.sites[np.append(columns, included)]
        amounts = np.append(amounts, np.ones(len(included)))
        covered, nearest, lengths = np.empty(space.size), np.empty(space.size, np.int64), np.empty(space.size)
        enough = 1 - objective.tuning.least_shortfall

        def measure(span: slice) -> None:
            for part in spans(span.stop - span.start, max(256, ENTRIES_IN_CACHE // len(sites))):
                clients = np.arange(span.start + part.start, span.start + part.stop)
                block = space.block(sites, clients)
                covered[clients] = sums = np.einsum("i,ij->j", amounts, block < limit)
                short, block = clients[sums < enough], block.T[sums < enough]
                nearest[short], lengths[short] = block.argmin(axis=1), block.min(axis=1)

        yield from self._workers.sweep(measure, space.size, block_work(space, len(sites)) + 2 * len(sites))
        missed = np.flatnonzero((covered < enough) & ~self._is_critical)
        return self._add_first_of_each(missed[np.lexsort((-lengths[missed], covered[missed]))], nearest)

    def _add_first_of_each(self, missed: np.ndarray, nearest: np.ndarray) -> bool:
        objective = self._objective
        new = missed[np.unique(nearest[missed], return_index=True)[1]]
        lengths = objective.clients.block(objective.sites[objective.membership.included], new)
        self._to_included = np.append(self._to_included, lengths.min(axis=0, initial=np.inf))
        self.rows = np.append(self.rows, new)
        self._is_critical[new] = True
        return len(new) > 0
