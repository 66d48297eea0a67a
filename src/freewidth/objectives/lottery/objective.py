"""Every selection is worth 1, so the search only finds one that meets the quota. The draw does the rest."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from freewidth.arrays import largest
from freewidth.deadline import Deadline
from freewidth.draw.tickets import with_tickets
from freewidth.geometry.space import Space
from freewidth.kernels.workers import Job, Workers
from freewidth.options import Request
from freewidth.pool.model import Pool
from freewidth.quota.model import Membership
from freewidth.quota.pick import rows_meeting
from freewidth.search.engine import Engine, LevelState, Proved
from freewidth.search.objective import Objective


@dataclass(frozen=True, kw_only=True)
class Lottery(Objective):
    tickets: np.ndarray

    @classmethod
    def arrange(cls, pool: Pool, seed: int) -> Pool:
        return with_tickets(pool, seed)

    @classmethod
    def of(cls, pool: Pool, membership: Membership, request: Request) -> Self:
        assert pool.tickets is not None, "the pool has been arranged"
        return cls(
            Space.from_features(pool.features, pool.metric), membership, request.k, tickets=pool.tickets
        )

    def value(self, rows: np.ndarray) -> float:
        return 1.0

    @property
    def first_bound(self) -> float:
        return 1.0

    def engine(self, workers: Workers, rng: np.random.Generator, deadline: Deadline) -> Engine:
        included = self.membership.included
        others = np.delete(np.arange(len(self.tickets)), included)
        lowest = (
            others[largest(~self.tickets[others], self.k - len(included))] if self.k > len(included) else []
        )
        return _LotteryEngine(self, np.sort(np.append(included, lowest)).astype(np.int64), deadline)


@dataclass(frozen=True)
class _LotteryEngine:
    objective: Lottery
    without_quota: np.ndarray  # the included rows and the lowest tickets
    deadline: Deadline

    def improve(self, level: LevelState, start: np.ndarray, work: int) -> Job[None]:
        yield from self.refute(level, -math.inf)

    def refute(self, level: LevelState, target: float) -> Job[Proved]:
        yield from ()
        membership, quota = self.objective.membership, level.quota
        rows: np.ndarray | None = self.without_quota
        if not quota.admits(membership.counts(self.without_quota)):
            rows = rows_meeting(membership, quota, self.objective.k, rows, None, self.deadline)
        if rows is None:
            return Proved(-math.inf)
        level.add_solution(rows)
        return Proved(1.0)


OBJECTIVE = Lottery
