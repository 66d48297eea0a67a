"""A user's objective as a problem for the engines, and the engines' values back in the user's terms."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from freewidth.curve.request import Request
from freewidth.curve.spread import typical_distance
from freewidth.errors import InputError
from freewidth.pool.model import Ids, Pool
from freewidth.quota.membership import membership_of
from freewidth.solve.problem import Problem
from freewidth.solve.space import Space


@dataclass(frozen=True)
class Goal:
    """`problem` numbers its rows as `pool` does, which under a blend is not the order they came in."""

    pool: Pool
    request: Request
    problem: Problem
    blend: dict[str, Any] | None = None  # the scales that make a blend's terms unit-free

    @classmethod
    def of(cls, pool: Pool, request: Request, seed: int) -> "Goal":
        k = request.k
        if k > pool.size:
            raise InputError(f"k is {k:,} and the pool has only {pool.size:,} rows. Choose a smaller k.")
        if len(pool.included) > k:
            raise InputError(
                f"--include names {len(pool.included):,} rows and k is {k:,}. Include fewer rows or raise k."
            )
        if request.diversity is not None:
            # The engines see a seeded shuffle, so that file order settles no tie of any kind.
            return cls._blended(_shuffled(pool, seed), request, request.diversity)
        space, membership = Space.of(pool), membership_of(pool)
        if request.objective == "score":
            return cls(pool, request, Problem(space, membership, k, "maxsum", _merit(pool, request), 0.0))
        return cls(pool, request, Problem(space, membership, k, request.objective))

    @classmethod
    def _blended(cls, pool: Pool, request: Request, weight: float) -> "Goal":
        """(1 − W) · mean score, from 0 (worst) to 1 (best), + W · mean distance / typical distance."""
        space, merit, k = Space.of(pool), _merit(pool, request), request.k
        worst, best = float(merit.min()), float(merit.max())
        distance, basis = typical_distance(pool, space)
        gains = (merit - worst) / ((best - worst) or 1) * ((1 - weight) / k)
        pair_weight = weight / math.comb(k, 2) / distance if distance else 0.0
        sign = -1 if request.lower_is_better else 1
        blend = {
            "diversity": weight,
            "score_worst": sign * worst,
            "score_best": sign * best,
            "distance_scale": distance,
            "distance_basis": basis,
        }
        return cls(pool, request, Problem(space, membership_of(pool), k, "maxsum", gains, pair_weight), blend)

    def shown(self, value: float) -> float | None:
        """An engine's value or bound as results give it."""
        if not math.isfinite(value):
            return None
        if self.problem.is_exact(value):
            return math.floor(value)
        # The engines add scores up, because sums of short decimals round less than sums of their k-th parts.
        return float(value if self.request.needs_distance else value / self.request.k) + 0.0

    def mean_score(self, rows: np.ndarray) -> float | None:
        if self.request.objective != "score" or self.pool.scores is None:
            return None
        return math.fsum(self.pool.scores[rows].tolist()) / len(rows)

    def mean_distance(self, rows: np.ndarray) -> float | None:
        if self.blend is None:
            return None
        return float(self.problem.space.smallest_and_total(rows)[1]) / math.comb(len(rows), 2)


def _merit(pool: Pool, request: Request) -> np.ndarray:
    assert pool.scores is not None, "a request for a score comes with a score column"
    return -pool.scores if request.lower_is_better else pool.scores


@dataclass(frozen=True)
class _ReorderedIds:
    ids: Ids
    order: np.ndarray

    def of(self, rows: np.ndarray) -> tuple[str, ...]:
        return self.ids.of(self.order[rows])


def _shuffled(pool: Pool, seed: int) -> Pool:
    order = np.random.default_rng(seed).permutation(pool.size)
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
    )
