"""The relaxation on a large pool: solve it on a few rows, and price the others (column generation)."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from freewidth.arrays import best_of_each, largest, union
from freewidth.geometry.distance import SQUARED
from freewidth.geometry.distance_sums import distance_sum_ceilings, distance_sums
from freewidth.geometry.space import ROUNDING, Space
from freewidth.kernels.workers import SLICE, WORTH_A_THREAD, Job, Workers
from freewidth.objectives.maxsum import swaps
from freewidth.objectives.maxsum.copies import without_surplus_copies
from freewidth.objectives.maxsum.cutoff import Cutoff
from freewidth.objectives.maxsum.objective import MaxSum
from freewidth.objectives.maxsum.relaxation import ROOT_LOOSENESS, Relaxed, relax_root
from freewidth.objectives.maxsum.squares import squared
from freewidth.objectives.maxsum.subproblem import Subproblem
from freewidth.search.engine import LevelState

_MOST_WORKING = 1500  # rows, besides three for each seat


@dataclass(frozen=True)
class Priced:
    """A relaxation that holds for all candidates, and the rows that it leaves in doubt."""

    working: Subproblem
    root: Relaxed  # on the working set
    bound: float
    room: float  # between the bound and the cutoff
    others: np.ndarray  # the rows in doubt outside the working set

    @property
    def doubtful(self) -> np.ndarray:
        """For each working row, whether a selection above the cutoff may both hold it and lack it."""
        return np.abs(self.root.reduced_costs) < self.room

    @property
    def in_doubt(self) -> np.ndarray:
        return union(self.working.rows[self.doubtful], self.others)

    @property
    def certain(self) -> np.ndarray:
        """The rows that every selection above the cutoff holds."""
        return self.working.selection(np.flatnonzero(self.root.reduced_costs >= self.room))


class WorkingSet:
    """`candidates` are the rows on offer besides the included ones, ascending. None stands for the pool.

    With candidates and a `tangent`, the relaxation is that of the squares.
    """

    def __init__(
        self,
        objective: MaxSum,
        workers: Workers,
        rng: np.random.Generator,
        candidates: np.ndarray | None = None,
        tangent: float = 0.0,
    ) -> None:
        self._objective, self._workers, self._rng, self._candidates = objective, workers, rng, candidates
        self._working: Subproblem | None = None
        self._tuning, self._tangent, self.shift = objective.tuning, tangent, 0.0
        self._last: tuple[np.ndarray, Relaxed] | None = None

    def shift_by(self, shift: float) -> None:
        self.shift = shift
        self._working = self._working and replace(self._working, shift=shift)

    def start_from(self, rows: np.ndarray, root: Relaxed) -> Job[None]:
        """Begin with the best candidates among the rows of an earlier relaxation, and with its fractions."""
        assert self._candidates is not None
        offered = np.flatnonzero(np.isin(rows, self._candidates))
        count = int(np.count_nonzero(root.fractions[offered])) + 1 + self._tuning.fresh_rows
        yield from self._grow(rows[offered[largest(root.reduced_costs[offered], count)]], None)
        self._last = rows, root

    def improve(self, level: LevelState, start: np.ndarray, work: int) -> Job[None]:
        working, places = yield from self.holding(start)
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
            working, places = yield from self.holding(start)
        yield from self._walk(level, working, places, work)

    def price(self, cutoff: Cutoff) -> Job[Priced | None]:
        """None if the bound shows that nothing lies above the cutoff."""
        while True:
            # The bound on the working set holds for all candidates once the rows outside it add their rise.
            working, root = yield from self._relax(cutoff)
            rows, reduced_costs, rise, complete = yield from self._rows_in_doubt(cutoff, working, root)
            cutoff.record(root.bound + rise)
            room = root.bound + rise - cutoff.value
            if room <= 0:
                return None
            if complete:
                break
            yield from self._grow(rows[reduced_costs > 0], working)
        others = rows[reduced_costs > -room]
        if len(others) > self._tuning.many_in_doubt:
            marks = reduced_costs[reduced_costs > -room]
            others = yield from without_surplus_copies(self._objective, others, marks)
        if self._candidates is None and len(others) > self._tuning.most_in_doubt:
            yield from self._grow(rows[largest(reduced_costs, _MOST_WORKING // 2)], working)  # to walk on
        return Priced(working, root, root.bound + rise, room, others)

    def holding(self, selection: np.ndarray) -> Job[tuple[Subproblem, np.ndarray]]:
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
            kept = last[largest(root.reduced_costs, _MOST_WORKING // 2 + 2 * objective.k)]
            kept = kept if self._candidates is None else kept[np.isin(kept, self._candidates)]
        rows = union(kept, fresh)
        rows = np.setdiff1d(rows, included) if len(included) else rows
        working = yield from Subproblem.of(objective, self._workers, included, rows, self.shift, working)
        self._working = working if working.shift == self.shift else replace(working, shift=self.shift)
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
        level, working = cutoff.level, self._working
        if level.rows is not None:
            working, _ = yield from self.holding(level.rows)
        assert working is not None
        need = self._objective.k - len(working.chosen)
        while len(working.rows) <= need:  # the relaxation needs a choice
            spare = (
                np.arange(self._objective.k + 1) if self._candidates is None else self._candidates[: need + 1]
            )
            working = yield from self._grow(union(working.rows, spare), working)
        model, fractions = working.model(level.quota), np.zeros(len(working.rows))
        model = squared(model, self._tangent) if self._tangent else model
        duals = np.zeros(len(level.quota.floors))
        if self._last is None:
            assert level.rows is not None
            fractions[working.places(level.rows)] = 1
        elif self._last[0] is working.rows:
            fractions = self._last[1].fractions
        else:
            last, root = self._last
            _, here, there = np.intersect1d(working.rows, last, assume_unique=True, return_indices=True)
            fractions[here] = root.fractions[there]
        if self._last is not None and self._candidates is not None:  # the quota is the last one, or tighter
            duals[: len(self._last[1].duals)] = self._last[1].duals
        root = yield from relax_root(model, working.worth, working.gains, fractions, duals, cutoff.value)
        self._last = working.rows, root
        if root.bound > cutoff.value:
            yield from self._walk(level, working, largest(root.fractions, need), 30 * need * len(fractions))
        return working, root

    def _ceilings(self, sources: np.ndarray, weights: np.ndarray) -> Job[np.ndarray]:
        objective = self._objective
        ceilings = yield from distance_sum_ceilings(
            objective.space, self._workers, sources, weights * objective.pair_weight
        )
        if objective.gains is not None:
            ceilings += objective.gains
        return ceilings

    def _slopes(self, sources: np.ndarray, weights: np.ndarray, rows: np.ndarray) -> Job[np.ndarray]:
        objective = self._objective
        sums = yield from distance_sums(
            objective.space, self._workers, sources, weights * objective.pair_weight, rows
        )
        return sums if objective.gains is None else sums + objective.gains[rows]

    def _slopes_of_squares(
        self, sources: np.ndarray, weights: np.ndarray, rows: np.ndarray
    ) -> Job[np.ndarray]:
        """The included rows come first among the sources, and their links stay exact."""
        objective, tangent = self._objective, self._tangent
        held, squares = (
            len(objective.membership.included),
            Space(objective.space.geometry._replace(kind=SQUARED)),
        )
        scaled = weights[held:] * (objective.pair_weight / (2 * tangent) * objective.pair_weight)
        slopes = yield from distance_sums(squares, self._workers, sources[held:], scaled, rows)
        slopes += (weights[held:].sum() - 0.5) * tangent / 2
        return slopes + (yield from self._slopes(sources[:held], weights[:held], rows))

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
        support = np.flatnonzero(root.fractions)
        sources = working.selection(support)
        weights = np.concatenate([np.ones(len(working.chosen)), root.fractions[support]])
        offsets = root.duals[objective.membership.cell_sets].sum(axis=1) + working.shift / 2 - root.cut
        gap = max(0.0, root.bound - cutoff.value)
        negligible = 2 * ROOT_LOOSENESS * gap
        lowest = -(gap + negligible) * (1 + ROUNDING)
        if self._candidates is None:
            ceilings = yield from self._ceilings(sources, weights)
            ceilings[working.rows] = ceilings[working.chosen] = -np.inf
            rows = np.flatnonzero(ceilings > lowest - offsets.max())
            reduced_costs = ceilings[rows] + offsets[cell_of[rows]]
            del ceilings
        else:
            rows = np.delete(self._candidates, self._candidates.searchsorted(working.rows))
            slopes = self._slopes_of_squares if self._tangent else self._slopes
            reduced_costs = (yield from slopes(sources, weights, rows)) * (1 + ROUNDING) + offsets[
                cell_of[rows]
            ]
        rows, reduced_costs = rows[reduced_costs > lowest], reduced_costs[reduced_costs > lowest]
        yield space.size if self._candidates is None else 20 * len(self._candidates)
        is_loose = space.has_loose_pull_ceilings and self._candidates is None
        # Measure the likeliest first: if they do raise the bound, the tangent will move anyway.
        for count in (8 * (objective.k + self._tuning.fresh_rows) if is_loose else len(rows), len(rows)):
            places = largest(reduced_costs, count)
            if is_loose and len(places):
                exact = yield from self._slopes(sources, weights, rows[places])
                reduced_costs[places] = exact + offsets[cell_of[rows[places]]]
            rise = _sum_of_largest(reduced_costs, objective.k) * (1 + ROUNDING)
            best = places[largest(reduced_costs[places], objective.k + self._tuning.fresh_rows)]
            if _sum_of_largest(reduced_costs[best], objective.k) > negligible:
                return rows[best], reduced_costs[best], rise, False
            if count >= len(rows):
                break
        return rows, reduced_costs, rise, True


def _sum_of_largest(values: np.ndarray, count: int) -> float:
    return float(values[largest(values, count)].clip(min=0).sum())
