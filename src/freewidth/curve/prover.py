"""How one level's time is split between better selections, its proof, and better bounds short of a proof."""

import math

import numpy as np

from freewidth.solve.crew import Job
from freewidth.solve.engine import Engine, Goal
from freewidth.solve.problem import Problem

# A proof that has taken this much work may not finish, so the bound is also brought down step by step.
PROBE_AFTER = 300_000_000
# With a gap this wide, and probes that stall well short of closing it, no proof is to be expected.
_HOPELESS_GAP = 0.1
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

    def advance(self, budget: int, neighbour: np.ndarray, short_walk: int) -> Job[None]:
        """Work for about `budget`. `neighbour` is the selection of the level before, a good place to start."""
        goal = self._goal
        stalled = self._stride <= _STALLED_STRIDE
        given_up = self._too_large_at == goal.value
        hopeless = given_up or (stalled and goal.bound - goal.value > _HOPELESS_GAP * abs(goal.value))
        start = goal.rows if neighbour is self._followed else neighbour
        self._followed = neighbour
        assert start is not None
        scouting = budget if hopeless else min(budget, self._proof_work) // 5
        yield from self._engine.scout(goal, start, short_walk + scouting)
        if not given_up:
            yield from self._prove(budget // 8 if hopeless else budget)
        if self._proof_work > PROBE_AFTER or self._too_large_at is not None:
            yield from self._lower_the_bound(budget // 2 if hopeless else budget // 6)

    def _is_open(self) -> bool:
        return self._goal.bound > self._goal.value + self._problem.slack(self._goal.value)

    def _prove(self, budget: int) -> Job[None]:
        while budget > 0 and self._is_open():
            self._proof = self._proof or self._engine.refute(self._goal, -math.inf)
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
                self._probe, self._probe_work = self._engine.refute(goal, self._probe_target), 0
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
