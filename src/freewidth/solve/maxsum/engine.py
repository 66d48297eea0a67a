"""The max-sum engine: relax on a working set, rule out rows by reduced cost, and branch on the rest."""

from dataclasses import dataclass

import numpy as np

from freewidth.solve.crew import SLICE, WORTH_A_THREAD, Crew, Job
from freewidth.solve.engine import Goal
from freewidth.solve.maxsum import swaps
from freewidth.solve.maxsum.hull import concavity_shift
from freewidth.solve.maxsum.part import Part
from freewidth.solve.maxsum.proof import cutoff_for, prove
from freewidth.solve.maxsum.relaxation import Scratch, relax_root, root_rows
from freewidth.solve.problem import Problem
from freewidth.solve.pull import best_of_each, largest, pull_ceilings, pulls

# Up to this many rows the working set is the whole pool.
WHOLE_POOL_ROWS = 128
# Branching holds two matrices of the rows in doubt.
MOST_IN_DOUBT = 3000
FRESH_ROWS = 48  # join the working set at a time, besides one for each seat
_MOST_WORKING = 1500  # rows, besides three for each seat
_ROOT_LOOSENESS = 0.01
_ROOT_SLICES = 4


@dataclass(frozen=True)
class _Tangent:
    """A point of the relaxation on the working set. Its bound holds once no row outside rises above the cut."""

    part: Part
    bound: float
    shares: np.ndarray
    multipliers: np.ndarray
    excess: np.ndarray  # of each working row's slope over the cut
    cell_offsets: np.ndarray  # a row's pull and gain plus its cell's offset is its excess


class MaxSum:
    def __init__(self, problem: Problem, crew: Crew, rng: np.random.Generator) -> None:
        self._problem, self._crew, self._rng = problem, crew, rng
        self._working: Part | None = None
        self._shift: float | None = None if problem.space.is_matrix else 0.0
        self._shifting = concavity_shift(problem.space.geometry.points)
        self._last: _Tangent | None = None

    def scout(self, goal: Goal, start: np.ndarray, work: int) -> Job[None]:
        part, places = yield from self._holding(start)
        yield from self._walk(goal, part, places, work)

    def refute(self, goal: Goal, target: float) -> Job[None]:
        problem = self._problem
        if problem.k in (len(problem.membership.included), problem.space.size):
            goal.tighten(goal.value)  # there is only one selection
            return
        yield from self._find_shift()
        while True:
            tangent = yield from self._relax(goal, target)
            rows, excess, rise = yield from self._rows_in_doubt(goal, target, tangent)
            bound = tangent.bound + rise
            goal.tighten(bound + problem.rounding)
            cutoff = cutoff_for(problem, goal.value, target)
            if bound <= cutoff:
                goal.tighten(max(goal.value, target))
                return
            if rise <= _ROOT_LOOSENESS * (bound - cutoff):
                break
            yield from self._grow(tangent.part.rows[tangent.excess > cutoff - bound], rows[excess > 0], tangent.part)
        part, room = tangent.part, bound - cutoff
        certain, doubtful = tangent.excess >= room, np.abs(tangent.excess) < room
        doubt = np.union1d(part.rows[doubtful], rows[excess > -room])
        if len(doubt) > MOST_IN_DOUBT:
            yield from self._grow(part.rows[tangent.shares > 0], rows[largest(excess, _MOST_WORKING // 2)], part)
            return
        chosen = part.selection(np.flatnonzero(certain))
        if len(chosen) <= problem.k:
            core = yield from Part.of(problem, self._crew, chosen, doubt, part.shift)
            shares = np.zeros(len(doubt))
            shares[np.searchsorted(doubt, part.rows[doubtful])] = tangent.shares[doubtful]
            yield from prove(core, goal, target, shares, tangent.multipliers, self._crew)
        goal.tighten(max(goal.value, target))

    def _find_shift(self) -> Job[None]:
        while self._shift is None:
            try:
                work = next(self._shifting)
            except StopIteration as end:
                self._shift, self._working = end.value * self._problem.pair_weight, None
            else:
                yield work

    def _holding(self, selection: np.ndarray) -> Job[tuple[Part, np.ndarray]]:
        """The working set, with this selection in it; and the selection's places."""
        problem, part = self._problem, self._working
        if part is None:
            rows = np.arange(problem.space.size)
            if problem.space.size > WHOLE_POOL_ROWS:
                merits = yield from self._ceilings(selection, np.ones(len(selection)))
                membership = problem.membership
                each = 1 + (2 * problem.k + FRESH_ROWS) // len(membership.cell_sizes)
                by_cell = best_of_each(membership.cell_of, merits, each)
                by_cell = by_cell[largest(merits[by_cell], 4 * problem.k + 2 * FRESH_ROWS)]
                rows = np.concatenate([selection, largest(merits, problem.k + FRESH_ROWS), by_cell])
            part = yield from self._grow(selection, rows, None)
        places = part.places(selection)
        if places is None:
            part = yield from self._grow(part.rows[:0], selection, part)
            places = part.places(selection)
        assert places is not None
        return part, places

    def _grow(self, needed: np.ndarray, fresh: np.ndarray, part: Part | None) -> Job[Part]:
        """Add fresh rows to a working set. One that is too large keeps only the needed and the last support."""
        problem = self._problem
        kept = [needed]
        if part is not None and len(part.rows) + len(fresh) <= _MOST_WORKING + 3 * problem.k:
            kept = [part.rows]
        elif self._last is not None:
            kept.append(self._last.part.rows[largest(self._last.excess, _MOST_WORKING // 2 + 2 * problem.k)])
        rows = np.setdiff1d(np.concatenate([*kept, fresh]), problem.membership.included)
        self._working = yield from Part.of(problem, self._crew, problem.membership.included, rows, self._shift or 0.0)
        return self._working

    def _walk(self, goal: Goal, part: Part, start: np.ndarray, work: int) -> Job[None]:
        if not len(start):
            return
        rules = part.rules(goal.quota)
        threads = self._crew.workers if work > 10 * WORTH_A_THREAD else 1
        patience = 10 + work // 20_000
        while work > 0:
            budget = min(work, SLICE)
            results = self._crew.map(
                lambda rng: swaps.improve(part.links, part.gains, rules, start, rng, patience, budget),  # noqa: B023
                [self._rng] if threads == 1 else self._rng.spawn(threads),
            )
            before = goal.value
            for found, _ in results:
                if found is not None:
                    goal.offer(part.selection(found))
                    start = found
            done = max(done for _, done in results)
            yield done + self._problem.valuing_work
            work = 0 if done < budget or (goal.value == before and budget < SLICE) else work - done

    def _relax(self, goal: Goal, target: float) -> Job[_Tangent]:
        """Solve the relaxation on the working set, and walk from its rounding."""
        problem = self._problem
        assert goal.rows is not None
        part, places = yield from self._holding(goal.rows)
        if len(part.rows) == len(places):
            yield from self._grow(part.rows, np.arange(problem.k + 1), part)  # the relaxation needs a choice
            part, places = yield from self._holding(goal.rows)
        model = part.model(goal.quota)
        shares, multipliers = np.zeros(len(part.rows)), np.zeros(len(model.rules.floors))
        if self._last is None:
            shares[places] = 1
        else:
            _, here, there = np.intersect1d(part.rows, self._last.part.rows, assume_unique=True, return_indices=True)
            shares[here] = self._last.shares[there]
        wholes, reals = root_rows(model, part.worth, part.gains, shares, multipliers)
        scratch, steps = Scratch.of(model), SLICE // (6 * (len(shares) + len(multipliers)))
        for _ in range(_ROOT_SLICES):
            cutoff = cutoff_for(problem, goal.value, target)
            bound, cut, passes = relax_root(model, wholes, reals, scratch, cutoff, _ROOT_LOOSENESS, steps)
            yield passes * len(shares) + 50_000
            if passes < 5 * steps:
                break
        shares = reals[1 + len(multipliers) :][: len(shares)]
        offsets = scratch.prices[problem.membership.cell_sets].sum(axis=1) + part.shift / 2 - cut
        self._last = tangent = _Tangent(part, bound, shares, scratch.prices, scratch.slopes - cut, offsets)
        if bound > cutoff:
            yield from self._walk(goal, part, largest(shares, len(places)), 30 * len(places) * len(shares))
        return tangent

    def _ceilings(self, sources: np.ndarray, weights: np.ndarray) -> Job[np.ndarray]:
        problem = self._problem
        ceilings = yield from pull_ceilings(problem.space, self._crew, sources, weights * problem.pair_weight)
        if problem.gains is not None:
            ceilings += problem.gains
        return ceilings

    def _rows_in_doubt(
        self, goal: Goal, target: float, tangent: _Tangent
    ) -> Job[tuple[np.ndarray, np.ndarray, float]]:
        """Rows outside the working set, ceilings on their excess, and what they add to the bound.

        Either some rows that would raise the bound much, or else all that a better selection could hold.
        """
        problem, part = self._problem, tangent.part
        space, cell_of, k = problem.space, problem.membership.cell_of, problem.k
        if len(part.rows) + len(part.chosen) == space.size:
            return part.rows[:0], part.gains[:0], 0.0
        support = np.flatnonzero(tangent.shares)
        sources = part.selection(support)
        weights = np.concatenate([np.ones(len(part.chosen)), tangent.shares[support]])
        ceilings = yield from self._ceilings(sources, weights)
        ceilings[part.rows] = ceilings[part.chosen] = -np.inf
        gap = max(0.0, tangent.bound - cutoff_for(problem, goal.value, target))
        reach = gap * (1 + 2 * _ROOT_LOOSENESS) + problem.rounding  # covers the room that `refute` settles for
        rows = np.flatnonzero(ceilings > -reach - tangent.cell_offsets.max())
        excess = ceilings[rows] + tangent.cell_offsets[cell_of[rows]]
        del ceilings
        rows, excess = rows[excess > -reach], excess[excess > -reach]
        yield space.size

        def rise() -> float:
            return float(excess[largest(excess, k)].clip(min=0).sum())

        # Measure the likeliest first: if they do raise the bound, the tangent will move anyway.
        for places in (largest(excess, 8 * (k + FRESH_ROWS)), np.arange(len(rows))):
            if space.has_loose_pull_ceilings:
                exact = yield from pulls(space, self._crew, sources, weights * problem.pair_weight, rows[places])
                exact += tangent.cell_offsets[cell_of[rows[places]]]
                excess[places] = exact if problem.gains is None else exact + problem.gains[rows[places]]
            best = places[largest(excess[places], k + FRESH_ROWS)]
            if excess[best].clip(min=0).max(initial=0) > 2 * _ROOT_LOOSENESS * gap:
                return rows[best], excess[best], rise()
            if len(places) == len(rows):
                break
        if rise() > _ROOT_LOOSENESS * (gap + rise()):
            return rows[best], excess[best], rise()
        return rows, excess, rise()
