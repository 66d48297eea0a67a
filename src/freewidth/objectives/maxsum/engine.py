"""The max-sum engine: relax on a working set, rule out rows by reduced cost, and branch on the rest."""

from dataclasses import replace
from functools import partial

import numpy as np

from freewidth.arrays import best_of_each, largest, union
from freewidth.geometry.distance_sums import distance_sum_ceilings, distance_sums
from freewidth.geometry.space import ROUNDING
from freewidth.kernels.workers import SLICE, WORTH_A_THREAD, Job, Shared, Workers
from freewidth.objectives.maxsum import swaps
from freewidth.objectives.maxsum.copies import without_surplus_copies
from freewidth.objectives.maxsum.cutoff import Cutoff
from freewidth.objectives.maxsum.lift import Lifts
from freewidth.objectives.maxsum.objective import MaxSum
from freewidth.objectives.maxsum.proof import narrowed, prove
from freewidth.objectives.maxsum.reformulation import concavity_shift
from freewidth.objectives.maxsum.relaxation import ROOT_LOOSENESS, Relaxed, relax_root
from freewidth.objectives.maxsum.subproblem import Subproblem
from freewidth.objectives.maxsum.tree import Tree
from freewidth.quota.model import Quota
from freewidth.search.engine import GaveUp, LevelAmong, LevelState, Proved

_MOST_WORKING = 1500  # rows, besides three for each seat
_FAR_BEYOND = 100


class MaxSumEngine:
    def __init__(self, objective: MaxSum, workers: Workers, rng: np.random.Generator) -> None:
        self._objective, self._workers, self._rng = objective, workers, rng
        self._working: Subproblem | None = None
        self._tuning, self._shift = objective.tuning, 0.0
        self._matrix_shift = Shared(concavity_shift(objective.space.geometry.points))
        self._last: tuple[Subproblem, Relaxed] | None = None
        self._lifts = Lifts()

    def improve(self, level: LevelState, start: np.ndarray, work: int) -> Job[None]:
        working, places = yield from self._holding(start)
        membership, floors = self._objective.membership, level.quota.floors
        short = membership.counts(np.concatenate([working.chosen, working.rows])) < floors
        if short.any():
            merits = yield from self._ceilings(start, np.ones(len(start)))
            fresh = []
            for column in np.flatnonzero(short[membership.cell_sets].any(axis=0)):
                sets = membership.cell_sets[membership.cell_of, column]
                rows = np.flatnonzero(short[sets])
                fresh.append(rows[best_of_each(sets[rows], merits[rows], floors * 5 // 4 + 2)])
            yield from self._grow(union(start, *fresh), working)
            working, places = yield from self._holding(start)
        yield from self._walk(level, working, places, work)

    def refute(self, level: LevelState, target: float) -> Job[Proved | GaveUp]:
        objective, cutoff = self._objective, Cutoff(self._objective, level, target)
        if objective.k in (len(objective.membership.included), objective.space.size):
            return Proved(level.value)  # there is only one selection
        if objective.first_bound > _FAR_BEYOND * abs(level.value):
            # Far rows that the quota keeps out would swamp the relaxation with their rounding.
            kept = np.flatnonzero(_may_be_seated(objective, level.quota))
            if len(kept) < objective.space.size:
                engine = MaxSumEngine(objective.among(kept), self._workers, self._rng)
                return (yield from engine.refute(LevelAmong(level, kept), target))
        if objective.space.is_matrix and not self._shift:
            self._workers.take_over_blas()
            self._shift = objective.pair_weight * (yield from self._matrix_shift.result())
            self._working = self._working and replace(self._working, shift=self._shift)
        is_small = objective.space.size <= self._tuning.whole_pool_rows
        if is_small and (yield from self._answer_outright(cutoff)):
            return cutoff.proved
        while True:
            # The bound on the working set holds for the pool once the rows outside it add their rise.
            working, root = yield from self._relax(cutoff)
            rows, reduced_costs, rise, complete = yield from self._rows_in_doubt(cutoff, working, root)
            cutoff.record(root.bound + rise)
            room = root.bound + rise - cutoff.value
            if room <= 0:
                return cutoff.proved
            if complete:
                break
            yield from self._grow(rows[reduced_costs > 0], working)
        others = rows[reduced_costs > -room]
        if len(others) > self._tuning.many_in_doubt:
            marks = reduced_costs[reduced_costs > -room]
            others = yield from without_surplus_copies(objective, others, marks)
        if len(others) + np.count_nonzero(np.abs(root.reduced_costs) < room) > self._tuning.most_in_doubt:
            yield from self._grow(rows[largest(reduced_costs, _MOST_WORKING // 2)], working)  # to walk on
            return GaveUp("too many rows are in doubt")
        core, root = yield from narrowed(self._workers, working, root, room, others)
        return (yield from prove(self._workers, cutoff, core, root, self._lifts))

    def _answer_outright(self, cutoff: Cutoff) -> Job[bool]:
        """On a small pool a short search costs less than the preparations for a long one."""
        assert cutoff.level.rows is not None
        working, places = yield from self._holding(cutoff.level.rows)
        model, fractions = working.model(cutoff.level.quota), np.zeros(len(working.rows))
        fractions[places] = 1
        tree = Tree(self._workers, cutoff, working, model, fractions, np.zeros(len(model.rules.floors)))
        return (yield from tree.search(1))

    def _holding(self, selection: np.ndarray) -> Job[tuple[Subproblem, np.ndarray]]:
        """The working set, with this selection in it; and the selection's places."""
        objective, working = self._objective, self._working
        if working is None:
            rows = np.arange(objective.space.size)
            if objective.space.size > self._tuning.whole_pool_rows:
                merits = yield from self._ceilings(selection, np.ones(len(selection)))
                membership, fresh = objective.membership, self._tuning.fresh_rows
                each = 1 + (2 * objective.k + fresh) // len(membership.cell_sizes)
                by_cell = best_of_each(membership.cell_of, merits, each)
                by_cell = by_cell[largest(merits[by_cell], 4 * objective.k + 2 * fresh)]
                rows = np.concatenate([selection, largest(merits, objective.k + fresh), by_cell])
            working = yield from self._grow(rows, None)
        places = working.places(selection)
        if places is None:
            working = yield from self._grow(selection, working)
            places = working.places(selection)
        assert places is not None
        return working, places

    def _grow(self, fresh: np.ndarray, working: Subproblem | None) -> Job[Subproblem]:
        """Add rows to a working set. One that grows too large keeps only the best of the last relaxation."""
        objective, included = self._objective, self._objective.membership.included
        kept = fresh[:0]
        if working is not None and len(working.rows) + len(fresh) <= _MOST_WORKING + 3 * objective.k:
            kept = working.rows
        elif self._last is not None:
            last, root = self._last
            kept = last.rows[largest(root.reduced_costs, _MOST_WORKING // 2 + 2 * objective.k)]
        rows = union(kept, fresh)
        rows = np.setdiff1d(rows, included) if len(included) else rows
        working = yield from Subproblem.of(objective, self._workers, included, rows, self._shift)
        self._working = working if working.shift == self._shift else replace(working, shift=self._shift)
        return self._working

    def _walk(self, level: LevelState, working: Subproblem, start: np.ndarray, work: int) -> Job[None]:
        if not len(start) or not self._tuning.local_search:
            return
        rules = working.rules(level.quota)
        threads = self._workers.count if work > 10 * WORTH_A_THREAD else 1
        patience = 10 + work // 20_000
        while work > 0:
            budget = min(work, SLICE)
            results = self._workers.map(
                partial(swaps.improve, working.links, working.gains, rules, start, patience, budget),
                [self._rng] if threads == 1 else self._rng.spawn(threads),
            )
            before = level.value
            for found, _ in results:
                if found is not None:
                    level.add_solution(working.selection(found))
                    start = found
            done = max(done for _, done in results)
            yield done + self._objective.valuing_work
            work = 0 if done < budget or (level.value == before and budget < SLICE) else work - done

    def _relax(self, cutoff: Cutoff) -> Job[tuple[Subproblem, Relaxed]]:
        """Solve the relaxation on the working set, and walk from its rounding."""
        level, selection = cutoff.level, cutoff.level.rows
        assert selection is not None
        working, places = yield from self._holding(selection)
        while len(working.rows) == len(places):  # the relaxation needs a choice
            yield from self._grow(np.arange(self._objective.k + 1), working)
            working, places = yield from self._holding(selection)
        fractions = np.zeros(len(working.rows))
        if self._last is None:
            fractions[places] = 1
        elif self._last[0] is working:
            fractions = self._last[1].fractions
        else:
            last, root = self._last
            _, here, there = np.intersect1d(working.rows, last.rows, assume_unique=True, return_indices=True)
            fractions[here] = root.fractions[there]
        model = working.model(level.quota)
        root = yield from relax_root(model, working.worth, working.gains, fractions, cutoff.value)
        self._last = working, root
        if root.bound > cutoff.value:
            rounded = largest(root.fractions, len(places))
            yield from self._walk(level, working, rounded, 30 * len(places) * len(fractions))
        return working, root

    def _ceilings(self, sources: np.ndarray, weights: np.ndarray) -> Job[np.ndarray]:
        objective = self._objective
        ceilings = yield from distance_sum_ceilings(
            objective.space, self._workers, sources, weights * objective.pair_weight
        )
        if objective.gains is not None:
            ceilings += objective.gains
        return ceilings

    def _rows_in_doubt(
        self, cutoff: Cutoff, working: Subproblem, root: Relaxed
    ) -> Job[tuple[np.ndarray, np.ndarray, float, bool]]:
        """Rows outside the working set, ceilings on their reduced costs, their rise, and whether that is all.

        All means every row that a better selection could hold. Otherwise they are some that raise the bound
        enough to be worth moving the tangent for.
        """
        objective, space, cell_of = self._objective, self._objective.space, self._objective.membership.cell_of
        if len(working.rows) + len(working.chosen) == space.size:
            return working.rows[:0], working.gains[:0], 0.0, True
        support, gains = np.flatnonzero(root.fractions), objective.gains
        sources = working.selection(support)
        weights = np.concatenate([np.ones(len(working.chosen)), root.fractions[support]])
        offsets = root.duals[objective.membership.cell_sets].sum(axis=1) + working.shift / 2 - root.cut
        gap = max(0.0, root.bound - cutoff.value)
        negligible = 2 * ROOT_LOOSENESS * gap
        lowest = -(gap + negligible) * (1 + ROUNDING)
        ceilings = yield from self._ceilings(sources, weights)
        ceilings[working.rows] = ceilings[working.chosen] = -np.inf
        rows = np.flatnonzero(ceilings > lowest - offsets.max())
        reduced_costs = ceilings[rows] + offsets[cell_of[rows]]
        del ceilings
        rows, reduced_costs = rows[reduced_costs > lowest], reduced_costs[reduced_costs > lowest]
        yield space.size
        # Measure the likeliest first: if they do raise the bound, the tangent will move anyway.
        for count in (8 * (objective.k + self._tuning.fresh_rows), len(rows)):
            places = largest(reduced_costs, count)
            if space.has_loose_pull_ceilings and len(places):
                exact = yield from distance_sums(
                    space, self._workers, sources, weights * objective.pair_weight, rows[places]
                )
                exact += offsets[cell_of[rows[places]]]
                reduced_costs[places] = exact + (0 if gains is None else gains[rows[places]])
            rise = _sum_of_largest(reduced_costs, objective.k) * (1 + ROUNDING)
            best = places[largest(reduced_costs[places], objective.k + self._tuning.fresh_rows)]
            if _sum_of_largest(reduced_costs[best], objective.k) > negligible:
                return rows[best], reduced_costs[best], rise, False
            if count >= len(rows):
                break
        return rows, reduced_costs, rise, True


def _sum_of_largest(values: np.ndarray, count: int) -> float:
    return float(values[largest(values, count)].clip(min=0).sum())


def _may_be_seated(objective: MaxSum, quota: Quota) -> np.ndarray:
    """For each row, False if one column alone has no seat for it beside the included rows."""
    membership = objective.membership
    held = membership.counts(membership.included)
    fewest = np.maximum(quota.floors, held)
    spare = objective.k - np.add.reduceat(fewest, membership.column_starts[:-1])
    most = np.minimum(quota.caps, fewest + np.repeat(spare, np.diff(membership.column_starts)))
    seated = (most > held)[membership.cell_sets].all(axis=1)[membership.cell_of]
    seated[membership.included] = True
    return seated
