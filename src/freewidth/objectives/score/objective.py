"""The mean score. The search adds scores up, because sums of short decimals round less than their means."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from freewidth.deadline import Deadline
from freewidth.draw.tickets import with_tickets
from freewidth.geometry.space import Space
from freewidth.kernels.workers import Job, Workers
from freewidth.options import Request
from freewidth.pool.model import Pool
from freewidth.quota.model import Membership
from freewidth.quota.pick import Ranking
from freewidth.search.engine import Engine, LevelState, Proved
from freewidth.search.objective import Objective

_EPSILON = 2.0**-52
NO_PERCENTAGES = (
    "OPT(0) is not positive, so losses are given in the score's own units and not as percentages."
)


def merits_of(pool: Pool, request: Request) -> np.ndarray:
    """The scores, with the sign that makes larger better."""
    assert pool.scores is not None, "a request for a score comes with a score column"
    return -pool.scores if request.lower_is_better else pool.scores


@dataclass(frozen=True, kw_only=True)
class Score(Objective):
    gains: np.ndarray
    tickets: np.ndarray | None = None

    @classmethod
    def arrange(cls, pool: Pool, seed: int) -> Pool:
        return with_tickets(pool, seed)

    @classmethod
    def of(cls, pool: Pool, membership: Membership, request: Request) -> Self:
        space = Space.from_features(pool.features, pool.metric)
        return cls(space, membership, request.k, gains=merits_of(pool, request), tickets=pool.tickets)

    def value(self, rows: np.ndarray) -> float:
        return math.fsum(self.gains[rows].tolist())

    @property
    def first_bound(self) -> float:
        return self.k * float(np.abs(self.gains).max())

    def engine(self, workers: Workers, rng: np.random.Generator, deadline: Deadline) -> Engine:
        ranking = Ranking.of(self.membership, self.k, self.gains, self.tie_order(rng))
        return _ScoreEngine(self, ranking, deadline)

    def rounding_error(self, value: float, rows: np.ndarray | None) -> float:
        """Scores of either sign can cancel."""
        return 0.0 if rows is None else _EPSILON * float(np.abs(self.gains[rows]).sum())

    @property
    def merits(self) -> np.ndarray:
        return self.gains

    def tie_order(self, rng: np.random.Generator) -> np.ndarray:
        return super().tie_order(rng) if self.tickets is None else self.tickets

    def in_units(self, value: float) -> float:
        return value / self.k

    def note_on_zero(self) -> str:
        return NO_PERCENTAGES


@dataclass(frozen=True)
class _ScoreEngine:
    objective: Score
    ranking: Ranking
    deadline: Deadline

    def improve(self, level: LevelState, start: np.ndarray, work: int) -> Job[None]:
        yield from self.refute(level, -math.inf)

    def refute(self, level: LevelState, target: float) -> Job[Proved]:
        yield from ()
        rows = self.ranking.best(level.quota, self.deadline)
        if rows is None:
            return Proved(-math.inf)
        level.add_solution(rows)
        return Proved(self.objective.value(rows))


OBJECTIVE = Score
