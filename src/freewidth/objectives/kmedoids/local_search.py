"""Better selections for a level, by swaps on the columns that the proofs use too."""

import numpy as np

from freewidth.arrays import largest, spans, union
from freewidth.deadline import Deadline
from freewidth.kernels.workers import Job
from freewidth.objectives.kmedoids.columns import Columns, ColumnStore
from freewidth.objectives.kmedoids.objective import KMedoids
from freewidth.objectives.kmedoids.swaps import descend
from freewidth.quota.pick import rows_meeting
from freewidth.search.engine import LevelState
from freewidth.search.rules import Rules

_MISFIT = 1e-3  # caps that hide this share of a selection's cost are fitted to it again
_MENDING_WORK = 1_000_000  # for one seat
_NEIGHBOURS = 12  # of each pick, where not every site can be tried


class LocalSearch:
    def __init__(
        self, objective: KMedoids, store: ColumnStore, rng: np.random.Generator, deadline: Deadline
    ) -> None:
        self._objective, self._store, self._rng, self._deadline = objective, store, rng, deadline
        self._sets = objective.membership.cell_sets[objective.membership.cell_of]
        self.is_fitted = False

    def fit_caps(self, rows: np.ndarray) -> Job[None]:
        """Make the columns long enough for selections like this one."""
        costs, tuning, store = self._objective.costs, self._objective.tuning, self._store
        depth = tuning.depth_of_products if costs.takes_products else tuning.depth
        lowest, _ = yield from costs.ranked(rows, depth)
        caps = np.minimum(lowest[-1], 2 * lowest[0].sum())
        holds_all = store.room >= self._objective.space.size
        yield from store.set_caps(np.maximum(caps, store.caps) if holds_all else caps)
        self.is_fitted = True

    def _mended(self, level: LevelState, rows: np.ndarray) -> Job[np.ndarray | None]:
        """Rows that meet the quota. A pick that must go gives its seat to a site near it."""
        objective, membership = self._objective, self._objective.membership
        if level.quota.admits(membership.counts(rows)):
            return rows
        mended = rows_meeting(membership, level.quota, objective.k, rows, None, self._deadline)
        if mended is None:
            return None
        for leaver, seat in zip(
            np.setdiff1d(rows, mended), np.flatnonzero(~np.isin(mended, rows)), strict=True
        ):
            is_open = membership.cell_of == membership.cell_of[mended[seat]]
            is_open[np.delete(mended, seat)] = False
            sites = np.flatnonzero(is_open)
            sites = sites[:: 1 + len(sites) * objective.space.pair_work // _MENDING_WORK]
            mended[seat] = sites[objective.space.block(np.array([leaver]), sites).argmin()]
            yield 30_000 + len(is_open) + len(sites) * objective.space.pair_work
        return mended

    def polish(
        self,
        level: LevelState,
        start: np.ndarray,
        entrants: np.ndarray,
        columns: Columns | None = None,
        refits: bool = False,
    ) -> Job[None]:
        """Mend a selection, swap until stuck, and hand it over if it looks better than the level's."""
        objective, membership, quota = self._objective, self._objective.membership, level.quota
        rows = (yield from self._mended(level, start)) if objective.tuning.local_search else None
        if rows is None:
            return
        rules = Rules(
            objective.k,
            self._sets,
            np.array(membership.column_starts),
            np.array(quota.floors),
            np.array(quota.caps),
        )
        columns = yield from self._store.holding(union(rows, entrants), columns)
        entrants = self._rng.permutation(entrants)
        rows, capped = yield from descend(columns, rules, rows, membership.included, entrants, columns.caps)
        if capped < -level.value - objective.slack(level.value):
            total = yield from objective.hand_over(level, rows)
            if refits and capped < total * (1 - _MISFIT):
                columns = None  # its memory goes before the next are built
                yield from self.fit_caps(rows)

    def near(self, rows: np.ndarray, sites: np.ndarray) -> Job[np.ndarray]:
        """As many of these sites as there is room for: the picks' neighbours, and others at random."""
        space, room = self._objective.space, self._store.room
        if len(sites) <= room:
            return sites
        count = max(1, min(_NEIGHBOURS, room // (2 * len(rows))))
        found = [self._rng.choice(sites, min(room // 2, _NEIGHBOURS * len(rows)), replace=False)]
        # A sample of a large pool reaches farther from each pick, and is quicker to look through.
        pool = self._rng.choice(sites, len(sites) >> int(self._rng.integers(4)) or 1, replace=False)
        pool.sort()
        for span in spans(len(rows), max(4, 4_000_000 // (len(pool) * space.pair_work))):
            block = space.block(rows[span], pool)
            found += [pool[largest(-lengths, count + 1)] for lengths in block]
            yield block.size * (space.pair_work + 3)
        return union(*found)

    def kicked(self, rows: np.ndarray, sites: np.ndarray) -> np.ndarray:
        """With a few picks moved to random sites."""
        movable = np.setdiff1d(rows, self._objective.membership.included)
        entrants = np.setdiff1d(self._rng.choice(sites, min(len(movable), 3)), rows)
        leavers = self._rng.choice(movable, len(entrants), replace=False)
        return union(np.setdiff1d(rows, leavers), entrants)


def counted(job: Job[object]) -> Job[int]:
    """Run a job, and return the work that it took."""
    total = 0
    for work in job:
        total += work
        yield work
    return total
