"""How one level's time is split between better selections, its proof, and better bounds short of a proof."""

import math

import numpy as np

from freewidth.solve.crew import Job
from freewidth.solve.engine import Engine, GaveUp, Goal, Proved, SearchError
from freewidth.solve.problem import Problem

# A proof that has taken this much work may not finish, so the bound is also brought down step by step.
PROBE_AFTER = 300_000_000
_WIDE_GAP = 0.1
_STALLED_STRIDE = 1 / 8


class Prover:
    def __init__(self, problem: Problem, engine: Engine, goal: Goal) -> None:
        self._problem, self._engine, self._goal = problem, engine, goal
        self._proof: Job[None] | None = None
        self._proof_work = 0
        self._too_large_at: float | None = None  # the value at which the engine last gave the proof up
        self._probe: Job[None] | None = None
        self._probe_target = math.inf
        self._probe_work = self._all_probe_work = 0
        self._stride = 0.5  # the part of the gap that the next probe tries to take off the bound
        self._followed: np.ndarray | None = None

    def release(self) -> None:
        """Give up unfinished proofs, and their memory."""
        self._proof = self._probe = None

    @property
    def has_wide_gap(self) -> bool:
        return self._goal.bound - self._goal.value > _WIDE_GAP * abs(self._goal.value)

    def scout(self, budget: int, neighbour: np.ndarray, short_walk: int) -> Job[None]:
        """`neighbour` is the selection of the level before: a good place to start, once."""
        start = self._goal.rows if neighbour is self._followed else neighbour
        self._followed = neighbour
        assert start is not None
        return self._engine.scout(self._goal, start, short_walk + budget)

    def advance(self, budget: int, neighbour: np.ndarray, short_walk: int) -> Job[None]:
        """Work for about `budget`."""
        given_up = self._too_large_at == self._goal.value
        slow = self._proof_work > PROBE_AFTER or self._too_large_at is not None
        # A gap that stays wide says that no proof is to be expected, so values and bounds get the time.
        doubtful = given_up or (slow and self.has_wide_gap)
        yield from self.scout(
            budget if doubtful else min(budget, self._proof_work) // 5, neighbour, short_walk
        )
        if not given_up:
            yield from self._prove(
                budget // (8 if self._stride <= _STALLED_STRIDE else 2) if doubtful else budget
            )
        if slow:
            yield from self._lower_the_bound(budget // 2 if doubtful else budget // 8)

    def _is_open(self) -> bool:
        return self._goal.bound > self._goal.value + self._problem.slack(self._goal.value)

    def _refute(self, target: float) -> Job[None]:
        end = yield from self._engine.refute(self._goal, target)
        if isinstance(end, Proved):
            self._goal.tighten(end.bound)
        elif not isinstance(end, GaveUp):
            raise SearchError(f"A proof ended with {end!r}, and did not say what it had shown.")

    def _prove(self, budget: int) -> Job[None]:
        while budget > 0 and self._is_open():
            self._proof = self._proof or self._refute(-math.inf)
            work = next(self._proof, None)
            if work is None:
                self._proof, self._too_large_at = None, self._goal.value
                return
            self._proof_work += work
            budget -= work
            yield work

    def _lower_the_bound(self, budget: int) -> Job[None]:
        goal = self._goal
        while budget > 0 and self._is_open():
            if self._probe is None or self._probe_target >= goal.bound:
                self._probe_target = goal.bound - self._stride * (goal.bound - goal.value)
                self._probe, self._probe_work = self._refute(self._probe_target), 0
            work = next(self._probe, None)
            allowance = max(PROBE_AFTER, self._all_probe_work // 2)
            if work is None and goal.bound <= max(self._probe_target, goal.value):
                self._probe = None
                if self._probe_work < allowance // 8:
                    self._stride = min(0.5, 2 * self._stride)
            elif work is None or self._probe_work > allowance:
                self._probe, self._stride = None, max(self._stride / 2, 1 / 256)
            work = work or self._problem.valuing_work
            self._probe_work += work
            self._all_probe_work += work
            budget -= work
            yield work
