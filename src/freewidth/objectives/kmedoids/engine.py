"""The k-medoids engine: swaps for selections, and a Lagrangian branch and bound for proofs."""

from dataclasses import dataclass
from weakref import WeakValueDictionary

import numpy as np

from freewidth.deadline import Deadline
from freewidth.kernels.workers import Job, Shared, Workers
from freewidth.objectives.kmedoids import tree
from freewidth.objectives.kmedoids.columns import ColumnStore
from freewidth.objectives.kmedoids.copies import distinct_sites
from freewidth.objectives.kmedoids.cutoff import Cutoff
from freewidth.objectives.kmedoids.local_search import LocalSearch, counted
from freewidth.objectives.kmedoids.objective import KMedoids
from freewidth.objectives.kmedoids.root import Roots
from freewidth.search.engine import LevelState, Proved

_PATIENCE = 6  # walks in a row that find nothing, after which a level is left to its proof
_WORTHWHILE, _RAPID = 2e-4, 5e-3  # shares of the cost that one walk saves


@dataclass
class _Walks:
    """A walk can take far longer than the scheduler offers at first, so what it overdraws is paid off."""

    credit: int = 0
    failures: int = 0
    is_gaining: bool = True
    start: np.ndarray | None = None  # another level's selection, not yet walked from


class KMedoidsEngine:
    def __init__(
        self, objective: KMedoids, workers: Workers, rng: np.random.Generator, deadline: Deadline
    ) -> None:
        self._objective, self._workers = objective, workers
        self._store = ColumnStore(objective.costs, workers, rng, objective.tuning.most_entries)
        self._search = LocalSearch(objective, self._store, rng, deadline)
        self._roots = Roots(objective, workers, rng, self._store, self._search)
        self._sites = Shared(
            distinct_sites(objective.clients, objective.sites, objective.membership, objective.k)
        )
        # Both are keyed by the identity of a level's quota. A proof lives while some caller is running it.
        self._walks: dict[int, _Walks] = {}
        self._proofs: WeakValueDictionary[int, Shared[None]] = WeakValueDictionary()

    def improve(self, level: LevelState, start: np.ndarray, work: int) -> Job[None]:
        objective, search, key = self._objective, self._search, id(level.quota)
        yield 10_000 + (0 if level.rows is None else self._roots.share_bound(level))
        if not objective.tuning.local_search or objective.k == len(objective.membership.included):
            return
        sites = yield from self._sites.result()
        if not search.is_fitted:
            yield from search.fit_caps(start)
        walks = self._walks.setdefault(key, _Walks())
        # Where not every site can be tried, the proof finds the better entrants, so it gets most of the time.
        walks.credit += work if len(sites) <= self._store.room else work // 8
        if start is not level.rows:
            walks.start = start
        while (
            walks.failures < _PATIENCE
            and level.value < level.bound
            and (walks.credit > 0 or walks.is_gaining)
        ):
            before, tries_all = level.value, len(sites) <= self._store.room
            if walks.start is not None:
                start, walks.start = walks.start, None
            elif level.rows is not None:
                start = search.kicked(level.rows, sites) if tries_all and walks.failures else level.rows
            walks.credit -= yield from counted(self._walk(level, start, sites))
            if level.rows is None:
                return
            walks.failures = 1 if level.value > before * (1 - _WORTHWHILE) else walks.failures + 1
            walks.is_gaining = not tries_all and level.value > before * (1 - _RAPID)

    def _walk(self, level: LevelState, start: np.ndarray, sites: np.ndarray) -> Job[None]:
        entrants = yield from self._search.near(start, sites)
        yield from self._search.polish(level, start, entrants, refits=True)

    def refute(self, level: LevelState, target: float) -> Job[Proved]:
        """One proof serves every target, as it raises its bound on the way."""
        proof = self._proofs.get(id(level.quota))
        if proof is None:
            proof = self._proofs[id(level.quota)] = Shared(self._prove(level))
        for work in proof.result():
            yield work
            if level.bound <= target:
                break
        return Proved(level.bound)

    def _prove(self, level: LevelState) -> Job[None]:
        objective, cutoff = self._objective, Cutoff(self._objective, level)
        assert level.rows is not None
        if cutoff.best > 0 and len(objective.membership.included) < objective.k < objective.space.size:
            sites = yield from self._sites.result()
            if not self._search.is_fitted:
                yield from self._search.fit_caps(level.rows)
            root, scales = yield from self._roots.start(level, sites)
            root = yield from self._roots.solve(cutoff, root, scales)
            yield from tree.search(self._workers, cutoff, self._store, self._search, root, scales)
        level.update_bound(cutoff.proved)
