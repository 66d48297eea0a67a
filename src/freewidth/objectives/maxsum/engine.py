"""The max-sum engine: relax on a working set, rule out rows by reduced cost, and branch on the rest."""

import numpy as np

from freewidth.kernels.workers import Job, Shared, Workers
from freewidth.objectives.maxsum.cutoff import Cutoff
from freewidth.objectives.maxsum.lift import Lifts
from freewidth.objectives.maxsum.objective import MaxSum
from freewidth.objectives.maxsum.reformulation import concavity_shift
from freewidth.objectives.maxsum.region_search import RegionSearch, open_cells
from freewidth.objectives.maxsum.tree import Tree
from freewidth.objectives.maxsum.working_set import WorkingSet
from freewidth.search.engine import GaveUp, LevelAmong, LevelState, Proved

_FAR_BEYOND = 100
_OUTRIGHT_SLICES = 8


class MaxSumEngine:
    def __init__(self, objective: MaxSum, workers: Workers, rng: np.random.Generator) -> None:
        self._objective, self._workers, self._rng = objective, workers, rng
        self._working = WorkingSet(objective, workers, rng)
        self._matrix_shift = Shared(concavity_shift(objective.space.geometry.points))
        self._lifts = Lifts()
        self._hopeless_at: dict[int, float] = {}  # by quota: the value at which its proof last looked so
        self._has_an_optimum = False

    def expects_proof(self, level: LevelState) -> bool | None:
        return False if self._hopeless_at.get(id(level.quota)) == level.value else None

    def improve(self, level: LevelState, start: np.ndarray, work: int) -> Job[None]:
        return self._working.improve(level, start, work)

    def refute(self, level: LevelState, target: float) -> Job[Proved | GaveUp]:
        objective, cutoff = self._objective, Cutoff(self._objective, level, target)
        membership = objective.membership
        if objective.k in (len(membership.included), objective.space.size):
            return Proved(level.value)  # there is only one selection
        if objective.first_bound > _FAR_BEYOND * abs(level.value):
            # Far rows that the quota keeps out would swamp the relaxation with their rounding.
            seated = open_cells(membership, level.quota, objective.k)[membership.cell_of]
            seated[membership.included] = True
            if not seated.all():
                kept = np.flatnonzero(seated)
                engine = MaxSumEngine(objective.among(kept), self._workers, self._rng)
                return (yield from engine.refute(LevelAmong(level, kept), target))
        if objective.space.is_matrix and not self._working.shift:
            self._workers.take_over_blas()
            self._working.shift_by(objective.pair_weight * (yield from self._matrix_shift.result()))
        is_small = objective.space.size <= objective.tuning.whole_pool_rows
        if is_small and (yield from self._answer_outright(cutoff)):
            return cutoff.proved
        if (priced := (yield from self._working.price(cutoff))) is not None:
            search = RegionSearch(self._workers, self._rng, cutoff, self._lifts)
            most = objective.tuning.most_in_doubt
            # While no optimum is in sight, a nearer target lowers the bound sooner.
            if target > level.value and self._expects_none(level) and search.is_spread_beyond(priced, most):
                return GaveUp("a target nearer the bound leaves fewer rows in doubt")
            if target <= level.value and search.is_spread_beyond(priced, 2 * most):
                self._hopeless_at[id(level.quota)] = level.value
            yield from search.run(priced)
        self._has_an_optimum |= target <= level.value
        return cutoff.proved

    def _expects_none(self, level: LevelState) -> bool:
        return not self._has_an_optimum and id(level.quota) in self._hopeless_at

    def _answer_outright(self, cutoff: Cutoff) -> Job[bool]:
        """On a small pool a short search costs less than the preparations for a long one."""
        assert cutoff.level.rows is not None
        working, places = yield from self._working.holding(cutoff.level.rows)
        model, fractions = working.model(cutoff.level.quota), np.zeros(len(working.rows))
        fractions[places] = 1
        tree = Tree(self._workers, cutoff, working, model, fractions, np.zeros(len(model.rules.floors)))
        if (yield from tree.search(1)):
            return True
        if (budget := _OUTRIGHT_SLICES * self._objective.tuning.branch_budget) <= 0:
            return False
        # A first selection that is not the best is the usual reason for a longer search.
        yield from self.improve(cutoff.level, cutoff.level.rows, budget // 40)
        return (yield from tree.search(budget))
