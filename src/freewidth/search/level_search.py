"""How one level's time is split between better selections, its proof, and better bounds short of a proof."""

import math

import numpy as np

from freewidth.kernels.workers import Job
from freewidth.search.engine import Engine, Forecaster, GaveUp, LevelState, Proved, SearchError
from freewidth.search.objective import Objective

_WIDE_GAP = 0.1
_STALLED_STRIDE = 1 / 8
_FIRST_STRIDE = 0.5


def refute(engine: Engine, level: LevelState, target: float) -> Job[None]:
    """Run a proof, and record what it showed."""
    end = yield from engine.refute(level, target)
    if isinstance(end, Proved):
        level.update_bound(end.bound)
    elif not isinstance(end, GaveUp):
        raise SearchError(f"A proof ended with {end!r}, and did not say what it had shown.")


class LevelSearch:
    def __init__(
        self, objective: Objective, engine: Engine, level: LevelState, probe_after: int, least_probe: int = 0
    ) -> None:
        """A probe is not abandoned before it has had `least_probe`, or `probe_after`."""
        self._probe_after, self._least_probe = probe_after, max(probe_after, least_probe)
        self._objective, self._engine, self._level = objective, engine, level
        self._proof: Job[None] | None = None
        self._proof_work = 0
        self._too_large_at: float | None = None  # the value at which the engine last gave the proof up
        self._probe: Job[None] | None = None
        self._probe_target = math.inf
        self._probe_work = self._all_probe_work = 0
        self._stride = _FIRST_STRIDE  # the part of the gap that the next probe tries to take off the bound
        self._walks_in_vain = 0
        self._followed: np.ndarray | None = None

    def release(self) -> None:
        """Give up unfinished proofs, and their memory."""
        self._proof = self._probe = None

    @property
    def is_given_up(self) -> bool:
        """Whether the proof is too large to hold, until a better selection makes it smaller."""
        return self._too_large_at == self._level.value

    @property
    def forecast(self) -> bool | None:
        is_slow = self._proof_work > self._probe_after
        return (
            self._engine.expects_proof(self._level)
            if is_slow and isinstance(self._engine, Forecaster)
            else None
        )

    @property
    def is_doubtful(self) -> bool:
        """Whether the engine expects no proof, or cannot tell and the gap is wide."""
        if (forecast := self.forecast) is not None:
            return not forecast
        return self._level.bound - self._level.value > _WIDE_GAP * abs(self._level.value)

    def improve(self, budget: int, neighbour: np.ndarray, short_walk: int) -> Job[None]:
        """`neighbour` is the selection of the level before: a good place to start, once.

        Walks that gain nothing get less of their budget.
        """
        start = self._level.rows if neighbour is self._followed else neighbour
        self._followed = neighbour
        assert start is not None
        before, budget = self._level.value, budget // min(3, max(1, self._walks_in_vain))
        yield from self._engine.improve(self._level, start, short_walk + budget)
        self._walks_in_vain = 0 if self._level.value > before else self._walks_in_vain + 1

    def advance(self, budget: int, neighbour: np.ndarray, short_walk: int) -> Job[None]:
        """Work for about `budget`."""
        given_up = self.is_given_up
        slow = self._proof_work > self._probe_after or self._too_large_at is not None
        # Where no proof is to be expected, even after a small share, values and bounds get the time.
        doubtful = given_up or (slow and self.is_doubtful)
        if doubtful and not given_up:
            yield from self._prove(budget // (8 if self._stride <= _STALLED_STRIDE else 2))
            doubtful = self.is_doubtful
        aside = 2 if self.forecast else 1
        walk = budget if doubtful else min(budget, self._proof_work) // (5 * aside)
        yield from self.improve(walk, neighbour, short_walk)
        if not doubtful:
            yield from self._prove(budget)
        if slow:
            yield from self._lower_the_bound(budget if doubtful else budget // (8 * aside))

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
            allowance = max(self._least_probe, 2 * (self._all_probe_work - self._probe_work))
            if work is None and level.bound <= max(self._probe_target, level.value):
                self._probe = None
                if self._probe_work < allowance // 8:
                    self._stride = min(_FIRST_STRIDE, 2 * self._stride)
            elif work is None or self._probe_work > allowance:
                self._probe, self._stride = None, max(self._stride / 2, 1 / 256)
            work = work or self._objective.valuing_work
            self._probe_work += work
            self._all_probe_work += work
            budget -= work
            yield work
