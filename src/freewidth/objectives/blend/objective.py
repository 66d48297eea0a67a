"""(1 − W) · mean score, from 0 (worst) to 1 (best), + W · mean distance / typical distance."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from freewidth.deadline import Deadline
from freewidth.draw.tickets import tickets
from freewidth.geometry.averages import typical_distance
from freewidth.geometry.space import Space
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.maxsum.objective import MaxSum
from freewidth.objectives.score.objective import NO_PERCENTAGES, Score, merits_of
from freewidth.options import Request
from freewidth.pool.model import Ids, Pool
from freewidth.quota.model import Membership, Quota
from freewidth.records import BlendScales
from freewidth.search.engine import Engine


@dataclass(frozen=True)
class Blend(MaxSum):
    scales: BlendScales | None = None

    @classmethod
    def arrange(cls, pool: Pool, seed: int) -> Pool:
        """In order of ticket, so that file order settles no tie of any kind."""
        return _by_ticket(pool, tickets(pool, seed))

    @classmethod
    def of(cls, pool: Pool, membership: Membership, request: Request) -> Self:
        space, merit = Space.from_features(pool.features, pool.metric), merits_of(pool, request)
        weight, k, sign = request.diversity or 0.0, request.k, -1 if request.lower_is_better else 1
        worst, best = float(merit.min()), float(merit.max())
        distance, basis = typical_distance(pool, space)
        scales = BlendScales(
            diversity=weight,
            score_worst=sign * worst,
            score_best=sign * best,
            distance_scale=distance,
            distance_basis=basis,
        )
        gains = (merit - worst) / ((best - worst) or 1) * ((1 - weight) / k)
        pair_weight = weight / math.comb(k, 2) / distance if distance else 0.0
        return cls(space, membership, k, gains=gains, pair_weight=pair_weight, scales=scales)

    def engine(self, workers: Workers, rng: np.random.Generator, deadline: Deadline) -> Engine:
        if self.pair_weight:
            return super().engine(workers, rng, deadline)
        assert self.gains is not None
        score = Score(self.space, self.membership, self.k, gains=self.gains, tickets=self.tie_order(rng))
        return score.engine(workers, rng, deadline)

    def tie_order(self, rng: np.random.Generator) -> np.ndarray:
        return np.arange(self.space.size)

    def quick_start(self, workers: Workers, rng: np.random.Generator, work: int) -> Job[np.ndarray | None]:
        return (yield from super().quick_start(workers, rng, work)) if self.pair_weight else None

    def greedy(self, workers: Workers, quota: Quota | None = None) -> Job[np.ndarray | None]:
        """None where all rows coincide, which leaves the scores alone."""
        return (yield from super().greedy(workers, quota)) if self.pair_weight else None

    @property
    def blend_scales(self) -> BlendScales | None:
        return self.scales

    def note_on_zero(self) -> str:
        return NO_PERCENTAGES


@dataclass(frozen=True)
class _ReorderedIds:
    ids: Ids
    order: np.ndarray

    def of(self, rows: np.ndarray) -> tuple[str, ...]:
        return self.ids.of(self.order[rows])


def _by_ticket(pool: Pool, drawn: np.ndarray) -> Pool:
    order = np.argsort(drawn)
    features = pool.features
    return replace(
        pool,
        features=features[np.ix_(order, order)]
        if pool.metric == "precomputed"
        else features.take(order, axis=0),
        groupings=tuple(replace(grouping, codes=grouping.codes[order]) for grouping in pool.groupings),
        positions=pool.positions[order],
        ids=_ReorderedIds(pool.ids, order),
        included=np.flatnonzero(np.isin(order, pool.included)),
        scores=None if pool.scores is None else pool.scores[order],
        tickets=drawn[order],
        cells=(),
        wider=pool.wider and (pool.everyone, pool.places[order]),
    )


OBJECTIVE = Blend
