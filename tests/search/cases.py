"""Small seeded problems with ties, duplicates and tight quotas, and their answers by enumeration."""

from collections import Counter
from functools import cache

import numpy as np

from freewidth.geometry.space import Space
from freewidth.objectives.maxmin.objective import MaxMin
from freewidth.objectives.maxsum.objective import MaxSum
from freewidth.quota.model import Membership, Quota
from tests.search.oracle import Oracle

OBJECTIVES = {"maxmin": MaxMin, "maxsum": MaxSum}
METRICS = ("euclidean", "sqeuclidean", "manhattan", "cosine", "jaccard", "hamming", "precomputed")


def random_features(rng, size, metric):
    if metric == "precomputed":
        upper = np.triu(
            rng.integers(0, 9, (size, size)) if rng.random() < 0.5 else rng.random((size, size)) ** 3, 1
        )
        return (upper + upper.T).astype(float)
    if metric in ("jaccard", "hamming"):
        return rng.random((size, rng.integers(4, 80))) < 0.4
    shape = (size, rng.choice([1, 2, 2, 3, 6]))
    style = rng.integers(4)
    points = (
        rng.normal(size=shape) if style == 0 else rng.integers(1, (0, 5, 30, 5)[style], shape).astype(float)
    )
    if style == 3:  # near ties, just outside the tolerance
        points += rng.normal(size=shape) * 1e-7
    if rng.random() < 0.3:
        points[rng.integers(size, size=rng.choice([3, size]))] = points[0]
    return points + 1e9 if metric != "cosine" and rng.random() < 0.15 else points


def with_mixed_magnitudes(rng, features, metric):
    """A few cells become huge or tiny, as missing-value codes are, and the pool may change its unit."""
    if features.dtype == bool or metric == "cosine":
        return features
    features = features * (10.0 ** rng.integers(-40, 20) if rng.random() < 0.3 else 1.0)
    for _ in range(rng.integers(1, 4)):
        row, column = rng.integers(features.shape)
        size = rng.choice([99999999.0, 1e15, 1e18, 1e38, 10.0 ** rng.integers(-40, 39)])
        if metric != "precomputed":
            features[row, column] = size * rng.choice([-1, 1])
        elif row != column:
            features[row, column] = features[column, row] = size
    return features


def membership_from(codes, included=()):
    """`codes` is [rows, columns]."""
    codes = np.column_stack([np.unique(column, return_inverse=True)[1] for column in codes.T])
    starts = np.concatenate([[0], np.cumsum(codes.max(axis=0) + 1)])
    cells, cell_of, sizes = np.unique(codes, axis=0, return_inverse=True, return_counts=True)
    return Membership(
        cell_of.astype(np.int32), cells + starts[:-1], sizes, starts, np.array(included, np.int64)
    )


def random_quotas(rng, membership, k, count):
    """The free quota, then others built around some selection's counts. A few cannot be met."""
    sets = membership.set_count
    quotas = [Quota(np.zeros(sets, np.int64), np.full(sets, k))]
    for _ in range(count):
        counts = membership.counts(rng.permutation(len(membership.cell_of))[:k])
        floors = (counts - rng.choice([0, 0, 0, 1, k], sets) + (rng.random(sets) < 0.04)).clip(0)
        caps = (counts + rng.choice([0, 1, k], sets)).clip(max=k) if rng.random() < 0.4 else np.full(sets, k)
        quotas.append(Quota(floors * (rng.random() < 0.85), caps))
    return quotas


def case_of(features, metric, membership, k, objective, **blend):
    sets = membership.cell_sets[membership.cell_of]
    oracle = Oracle(features, metric, k, sets, membership.included, objective, **blend)
    return OBJECTIVES[objective](Space.from_features(features, metric), membership, k, **blend), oracle


@cache
def random_case(seed, objective, sizes=(4, 15), metrics=METRICS):
    """A problem, five quotas and an oracle. Every third has mixed magnitudes."""
    rng = np.random.default_rng(seed)
    size, metric = int(rng.integers(*sizes)), str(rng.choice(metrics))
    k = int(rng.integers(2, min(size, 7 if size < 20 else 4 if size < 40 else 3) + 1))
    features = random_features(rng, size, metric)
    if seed % 3 == 2:
        features = with_mixed_magnitudes(rng, features, metric)
    included = np.sort(rng.permutation(size)[: rng.integers(1, k + 1)]) if rng.random() < 0.25 else ()
    membership = membership_from(
        rng.integers(0, rng.integers(2, 5), (size, rng.choice([1, 1, 2, 3]))), included
    )
    blend = {}
    if objective == "maxsum" and rng.random() < 0.3:
        blend = {
            "gains": rng.integers(0, 7, size) * rng.choice([0.1, 10.0]),
            "pair_weight": float(rng.choice([0.01, 0.5])),
        }
    problem, oracle = case_of(features, metric, membership, k, objective, **blend)
    return problem, random_quotas(rng, membership, k, 4), oracle


def check_proven(oracle, quotas, solved, seed):
    """Assert that every level is proven and right. Returns a tally of the costly and the infeasible."""
    for quota, outcome in zip(quotas, solved.outcomes, strict=True):
        assert outcome.value == outcome.bound, seed
        oracle.check(quota, outcome)
    expected = [oracle.optimum(quota) for quota in quotas]
    costly = sum(optimum is not None and optimum < expected[0] for optimum in expected)
    return Counter(costly=costly, infeasible=expected.count(None))
