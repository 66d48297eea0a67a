"""How one level's time is split between better selections, its proof, and better bounds short of a proof."""

import math

import numpy as np

from freewidth.kernels.workers import Job
from freewidth.search.engine import Engine, GaveUp, LevelState, Proved, SearchError
from freewidth.search.objective import Objective

_WIDE_GAP = 0.1
_STALLED_STRIDE = 1 / 8


def refute(engine: Engine, level: LevelState, target: float) -> Job[None]:
    """Run a proof, and record what it showed."""
    end = yield from engine.refute(level, target)
    if isinstance(end, Proved):
        level.update_bound(end.bound)
    elif not isinstance(end, GaveUp):
        raise SearchError(f"A proof ended with {end!r}, and did not say what it had shown.")


class LevelSearch:
    def __init__(self, objective: Objective, engine: Engine, level: LevelState, probe_after: int) -> None:
        self._probe_after = probe_after
        self._objective, self._engine, self._level = objective, engine, level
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
    def is_given_up(self) -> bool:
        """Whether the proof is too large to hold, until a better selection makes it smaller."""
        return self._too_large_at == self._level.value

    @property
    def has_wide_gap(self) -> bool:
        return self._level.bound - self._level.value > _WIDE_GAP * abs(self._level.value)

    def improve(self, budget: int, neighbour: np.ndarray, short_walk: int) -> Job[None]:
        """`neighbour` is the selection of the level before: a good place to start, once."""
        start = self._level.rows if neighbour is self._followed else neighbour
        self._followed = neighbour
        assert start is not None
        return self._engine.improve(self._level, start, short_walk + budget)

    def advance(self, budget: int, neighbour: np.ndarray, short_walk: int) -> Job[None]:
        """Work for about `budget`."""
        given_up = self.is_given_up
        slow = self._proof_work > self._probe_after or self._too_large_at is not None
        # A gap that stays wide says that no proof is to be expected, so values and bounds get the time.
        doubtful = given_up or (slow and self.has_wide_gap)
        yield from self.improve(
            budget if doubtful else min(budget, self._proof_work) // 5, neighbour, short_walk
        )
        if not given_up:
            yield from self._prove(
                budget // (8 if self._stride <= _STALLED_STRIDE else 2) if doubtful else budget
            )
        if slow:
            yield from self._lower_the_bound(budget // 2 if doubtful else budget // 8)

    def _is_open(self) -> bool:
        return self._level.bound > self._level.value + self._objective.slack(self._level.value)

    def _prove(self, budget: int) -> Job[None]:
        while budget > 0 and self._is_open():
            self._proof = self._proof or refute(self._engine, self._level, -math.inf)
            work = next(self._proof, None)
            if work is None:
                self._proof, self._too_large_at = None, self._level.value if self._is_open() else None
                return
            self._proof_work += work
            budget -= work
            yield work

    def _lower_the_bound(self, budget: int) -> Job[None]:
        level = self._level
        while budget > 0 and self._is_open():
            if self._probe is None or self._probe_target >= level.bound:
                self._probe_target = level.bound - self._stride * (level.bound - level.value)
                self._probe, self._probe_work = refute(self._engine, self._level, self._probe_target), 0
            work = next(self._probe, None)
            allowance = max(self._probe_after, self._all_probe_work // 2)
            if work is None and level.bound <= max(self._probe_target, level.value):
                self._probe = None
                if self._probe_work < allowance // 8:
                    self._stride = min(0.5, 2 * self._stride)
            elif work is None or self._probe_work > allowance:
                self._probe, self._stride = None, max(self._stride / 2, 1 / 256)
            work = work or self._objective.valuing_work
            self._probe_work += work
            self._all_probe_work += work
            budget -= work
            yield work
