"""The k-centre engine: find a small radius by local search, then refute "smaller than that"."""

from functools import partial

import numpy as np

from freewidth.deadline import Deadline
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.kcenter.critical import Cover, CriticalRows
from freewidth.objectives.kcenter.dominance import sizes_of
from freewidth.objectives.kcenter.kinds import Kinds
from freewidth.objectives.kcenter.local_search import LocalSearch
from freewidth.objectives.kcenter.objective import KCenter
from freewidth.objectives.kcenter.tree import Tree
from freewidth.quota.model import Quota
from freewidth.quota.pick import feasible_counts, rows_with
from freewidth.search.engine import GaveUp, LevelState, Proved

_TOO_LARGE = GaveUp("too many rows and candidates bear on the radius")
_MOST_SHARES = 4_000_000


class KCenterEngine:
    def __init__(
        self, objective: KCenter, workers: Workers, rng: np.random.Generator, deadline: Deadline
    ) -> None:
        self._objective, self._workers, self._deadline = objective, workers, deadline
        self._tuning, self._critical = objective.tuning, CriticalRows(objective, workers, rng)
        self._local_search = LocalSearch(objective, self._critical, workers, rng, deadline)

    def improve(self, level: LevelState, start: np.ndarray, work: int) -> Job[None]:
        return self._local_search.improve(level, start, work)

    def refute(self, level: LevelState, target: float) -> Job[Proved | GaveUp]:
        def threshold() -> float:
            return max(target, level.value + self._objective.slack(level.value) / 2)

        kinds, patience = self._local_search.trail(level.quota).kinds, self._tuning.patience
        if not kinds.rules.need:
            return Proved(level.value)
        while True:
            if target < level.value:
                yield from self._local_search.until_stuck(level, patience)
            if (tested := threshold()) >= min(level.bound, 0.0):
                return Proved(min(level.bound, 0.0))
            attempt, work = self._attempt(level, kinds, -tested), 0
            try:
                while threshold() == tested < level.bound:  # or the question has become moot
                    work += (spent := next(attempt))
                    yield spent
            except StopIteration as end:
                if end.value is not None:
                    return end.value
            patience = max(patience, work)

    def _attempt(self, level: LevelState, kinds: Kinds, limit: float) -> Job[Proved | GaveUp | None]:
        """Refute that every client can be nearer than `limit`. None if it found a selection or new rows."""
        critical, tuning, membership = self._critical, self._tuning, self._objective.membership
        shares = kinds.shares(min(tuning.most_quota_rows, _MOST_SHARES // kinds.rules.sets.size))
        tree = Tree(shares, kinds.rules.need, partial(self._completed, level.quota), self._workers, tuning)
        for rounds_left in range(tuning.separation_rounds, -1, -1):
            if not critical.fit_in_memory:
                return _TOO_LARGE
            cover = yield from critical.whole_cover(limit, kinds)
            if len(cover.columns) > tuning.most_columns:
                return _TOO_LARGE
            by_row, is_whole = self._hardest_rows(cover)
            node = tree.root(cover.columns, kinds.of_cell[membership.cell_of[cover.columns]], by_row)
            if (root := (yield from tree.relax(node))) is None:
                return Proved(-limit)
            support, amounts = root.support()
            if not (rounds_left and is_whole and len(support)):
                break
            if not (yield from critical.separate(root.node.columns[support], amounts, limit)):
                break
        assert root is not None
        if (found := (yield from tree.search(root))) is None:
            return Proved(-limit)
        before = level.value
        misses = yield from critical.try_out(level, found, limit)
        self._local_search.go_on_from(level, found)
        return None if is_whole or misses or level.value > before else _TOO_LARGE

    def _hardest_rows(self, cover: Cover) -> tuple[np.ndarray, bool]:
        """As many open rows as a linear program can hold, and whether that is all of them."""
        by_row, most = cover.by_row()[cover.is_open], self._tuning.most_rows
        if len(by_row) <= most:
            return by_row, True
        return by_row[np.argsort(sizes_of(by_row), kind="stable")[:most]], False

    def _completed(self, quota: Quota, picks: np.ndarray) -> np.ndarray | None:
        membership, k = self._objective.membership, self._objective.k
        if len(rows := np.append(membership.included, picks)) > k:
            return None
        taken = np.bincount(membership.cell_of[rows], minlength=len(membership.cell_sizes))
        counts = feasible_counts(membership, quota, k, taken, self._deadline)
        if counts is None:
            return None
        return np.sort(rows) if len(rows) == k else rows_with(membership, counts, rows, None)
