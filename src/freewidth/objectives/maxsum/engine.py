"""The max-sum engine: relax on a working set, rule out rows by reduced cost, and branch on the rest."""

from dataclasses import replace

import numpy as np

from freewidth.arrays import best_of_each, largest, union
from freewidth.geometry.distance_sums import pull_ceilings, pulls
from freewidth.geometry.space import ROUNDING
from freewidth.kernels.workers import SLICE, WORTH_A_THREAD, Job, Shared, Workers
from freewidth.objectives.maxsum import swaps
from freewidth.objectives.maxsum.copies import without_surplus_copies
from freewidth.objectives.maxsum.hull import concavity_shift
from freewidth.objectives.maxsum.lift import Lifts
from freewidth.objectives.maxsum.objective import MaxSum
from freewidth.objectives.maxsum.part import Part
from freewidth.objectives.maxsum.proof import narrowed, prove
from freewidth.objectives.maxsum.question import Question
from freewidth.objectives.maxsum.relaxation import ROOT_LOOSENESS, Relaxed, relax_root
from freewidth.objectives.maxsum.tree import Tree
from freewidth.quota.model import Quota
from freewidth.search.engine import GaveUp, LevelAmong, LevelState, Proved

# Up to this many rows the working set is the whole pool.
WHOLE_POOL_ROWS = 128
# Branching holds two matrices of the rows in doubt.
MOST_IN_DOUBT = 3000
MANY_IN_DOUBT = 300
FRESH_ROWS = 48  # join the working set at a time, besides one for each seat
_MOST_WORKING = 1500  # rows, besides three for each seat
_FAR_BEYOND = 100


class MaxSumEngine:
    def __init__(self, objective: MaxSum, workers: Workers, rng: np.random.Generator) -> None:
        self._objective, self._workers, self._rng = objective, workers, rng
        self._working: Part | None = None
        self._shift = 0.0
        self._matrix_shift = Shared(concavity_shift(objective.space.geometry.points))
        self._last: tuple[Part, Relaxed] | None = None
        self._lifts = Lifts()

    def improve(self, level: LevelState, start: np.ndarray, work: int) -> Job[None]:
        part, places = yield from self._holding(start)
        membership, floors = self._objective.membership, level.quota.floors
        short = membership.counts(np.concatenate([part.chosen, part.rows])) < floors
        if short.any():
            merits = yield from self._ceilings(start, np.ones(len(start)))
            fresh = []
            for column in np.flatnonzero(short[membership.cell_sets].any(axis=0)):
                sets = membership.cell_sets[membership.cell_of, column]
                rows = np.flatnonzero(short[sets])
                fresh.append(rows[best_of_each(sets[rows], merits[rows], floors * 5 // 4 + 2)])
            yield from self._grow(union(start, *fresh), part)
            part, places = yield from self._holding(start)
        yield from self._walk(level, part, places, work)

    def refute(self, level: LevelState, target: float) -> Job[Proved | GaveUp]:
        objective, question = self._objective, Question(self._objective, level, target)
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
        if objective.space.size <= WHOLE_POOL_ROWS and (yield from self._answer_outright(question)):
            return question.answered
        while True:
            # The bound on the working set holds for the pool once the rows outside it add their rise.
            part, root = yield from self._relax(question)
            rows, excess, rise, complete = yield from self._rows_in_doubt(question, part, root)
            question.record(root.bound + rise)
            room = root.bound + rise - question.cutoff
            if room <= 0:
                return question.answered
            if complete:
                break
            yield from self._grow(rows[excess > 0], part)
        others = rows[excess > -room]
        if len(others) > MANY_IN_DOUBT:
            others = yield from without_surplus_copies(objective, others, excess[excess > -room])
        if len(others) + np.count_nonzero(np.abs(root.excess) < room) > MOST_IN_DOUBT:
            yield from self._grow(rows[largest(excess, _MOST_WORKING // 2)], part)  # for the scout
            return GaveUp("too many rows are in doubt")
        core, root = yield from narrowed(self._workers, part, root, room, others)
        return (yield from prove(self._workers, question, core, root, self._lifts))

    def _answer_outright(self, question: Question) -> Job[bool]:
        """On a small pool a short search costs less than the preparations for a long one."""
        assert question.level.rows is not None
        part, places = yield from self._holding(question.level.rows)
        model, shares = part.model(question.level.quota), np.zeros(len(part.rows))
        shares[places] = 1
        tree = Tree(self._workers, question, part, model, shares, np.zeros(len(model.rules.floors)))
        return (yield from tree.search(1))

    def _holding(self, selection: np.ndarray) -> Job[tuple[Part, np.ndarray]]:
        """The working set, with this selection in it; and the selection's places."""
        objective, part = self._objective, self._working
        if part is None:
            rows = np.arange(objective.space.size)
            if objective.space.size > WHOLE_POOL_ROWS:
                merits = yield from self._ceilings(selection, np.ones(len(selection)))
                membership = objective.membership
                each = 1 + (2 * objective.k + FRESH_ROWS) // len(membership.cell_sizes)
                by_cell = best_of_each(membership.cell_of, merits, each)
                by_cell = by_cell[largest(merits[by_cell], 4 * objective.k + 2 * FRESH_ROWS)]
                rows = np.concatenate([selection, largest(merits, objective.k + FRESH_ROWS), by_cell])
            part = yield from self._grow(rows, None)
        places = part.places(selection)
        if places is None:
            part = yield from self._grow(selection, part)
            places = part.places(selection)
        assert places is not None
        return part, places

    def _grow(self, fresh: np.ndarray, part: Part | None) -> Job[Part]:
        """Add rows to a working set. One that grows too large keeps only the best of the last relaxation."""
        objective, included = self._objective, self._objective.membership.included
        kept = fresh[:0]
        if part is not None and len(part.rows) + len(fresh) <= _MOST_WORKING + 3 * objective.k:
            kept = part.rows
        elif self._last is not None:
            kept = self._last[0].rows[largest(self._last[1].excess, _MOST_WORKING // 2 + 2 * objective.k)]
        rows = union(kept, fresh)
        rows = np.setdiff1d(rows, included) if len(included) else rows
        part = yield from Part.of(objective, self._workers, included, rows, self._shift)
        self._working = part if part.shift == self._shift else replace(part, shift=self._shift)
        return self._working

    def _walk(self, level: LevelState, part: Part, start: np.ndarray, work: int) -> Job[None]:
        if not len(start):
            return
        rules = part.rules(level.quota)
        threads = self._workers.count if work > 10 * WORTH_A_THREAD else 1
        patience = 10 + work // 20_000
        while work > 0:
            budget = min(work, SLICE)
            results = self._workers.map(
                lambda rng: swaps.improve(part.links, part.gains, rules, start, rng, patience, budget),  # noqa: B023
                [self._rng] if threads == 1 else self._rng.spawn(threads),
            )
            before = level.value
            for found, _ in results:
                if found is not None:
                    level.add_solution(part.selection(found))
                    start = found
            done = max(done for _, done in results)
            yield done + self._objective.valuing_work
            work = 0 if done < budget or (level.value == before and budget < SLICE) else work - done

    def _relax(self, question: Question) -> Job[tuple[Part, Relaxed]]:
        """Solve the relaxation on the working set, and walk from its rounding."""
        level, selection = question.level, question.level.rows
        assert selection is not None
        part, places = yield from self._holding(selection)
        while len(part.rows) == len(places):  # the relaxation needs a choice
            yield from self._grow(np.arange(self._objective.k + 1), part)
            part, places = yield from self._holding(selection)
        shares = np.zeros(len(part.rows))
        if self._last is None:
            shares[places] = 1
        elif self._last[0] is part:
            shares = self._last[1].shares
        else:
            _, here, there = np.intersect1d(
                part.rows, self._last[0].rows, assume_unique=True, return_indices=True
            )
            shares[here] = self._last[1].shares[there]
        root = yield from relax_root(part.model(level.quota), part.worth, part.gains, shares, question.cutoff)
        self._last = part, root
        if root.bound > question.cutoff:
            yield from self._walk(
                level, part, largest(root.shares, len(places)), 30 * len(places) * len(shares)
            )
        return part, root

    def _ceilings(self, sources: np.ndarray, weights: np.ndarray) -> Job[np.ndarray]:
        objective = self._objective
        ceilings = yield from pull_ceilings(
            objective.space, self._workers, sources, weights * objective.pair_weight
        )
        if objective.gains is not None:
            ceilings += objective.gains
        return ceilings

    def _rows_in_doubt(
        self, question: Question, part: Part, root: Relaxed
    ) -> Job[tuple[np.ndarray, np.ndarray, float, bool]]:
        """Rows outside the working set, ceilings on their excess, their rise, and whether that is all.

        All means every row that a better selection could hold. Otherwise they are some that raise the bound
        enough to be worth moving the tangent for.
        """
        objective, space, cell_of = self._objective, self._objective.space, self._objective.membership.cell_of
        if len(part.rows) + len(part.chosen) == space.size:
            return part.rows[:0], part.gains[:0], 0.0, True
        support = np.flatnonzero(root.shares)
        sources = part.selection(support)
        weights = np.concatenate([np.ones(len(part.chosen)), root.shares[support]])
        offsets = root.prices[objective.membership.cell_sets].sum(axis=1) + part.shift / 2 - root.cut
        gap = max(0.0, root.bound - question.cutoff)
        negligible = 2 * ROOT_LOOSENESS * gap
        lowest = -(gap + negligible) * (1 + ROUNDING)
        ceilings = yield from self._ceilings(sources, weights)
        ceilings[part.rows] = ceilings[part.chosen] = -np.inf
        rows = np.flatnonzero(ceilings > lowest - offsets.max())
        excess = ceilings[rows] + offsets[cell_of[rows]]
        del ceilings
        rows, excess = rows[excess > lowest], excess[excess > lowest]
        yield space.size
        # Measure the likeliest first: if they do raise the bound, the tangent will move anyway.
        for count in (8 * (objective.k + FRESH_ROWS), len(rows)):
            places = largest(excess, count)
            if space.has_loose_pull_ceilings and len(places):
                exact = yield from pulls(
                    space, self._workers, sources, weights * objective.pair_weight, rows[places]
                )
                exact += offsets[cell_of[rows[places]]]
                excess[places] = exact if objective.gains is None else exact + objective.gains[rows[places]]
            rise = float(excess[largest(excess, objective.k)].clip(min=0).sum()) * (1 + ROUNDING)
            best = places[largest(excess[places], objective.k + FRESH_ROWS)]
            if excess[best].clip(min=0)[largest(excess[best], objective.k)].sum() > negligible:
                return rows[best], excess[best], rise, False
            if count >= len(rows):
                break
        return rows, excess, rise, True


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
