"""Small seeded k-medoids problems, and their answers by enumeration in fractions."""

import itertools
from fractions import Fraction
from functools import cache

import numpy as np

from freewidth.geometry.space import Space
from freewidth.objectives.kmedoids.objective import KMedoids
from tests.search.cases import METRICS, membership_from, random_features, random_quotas, with_mixed_magnitudes
from tests.search.oracle import Oracle, exact_distances


class MedoidOracle(Oracle):
    """Every selection of the sites that holds the included ones, worth minus its weighted sum."""

    def __init__(self, features, metric, sites, weights, k, sets, included):
        self.k, self.sets, self.included = k, sets, set(included)
        self.costs = exact_distances(features, metric)[sites] * np.array([Fraction(w) for w in weights])
        self.noise = Fraction(weights.sum()) / 10**21 if metric == "cosine" else 0
        rows = np.array(list(itertools.combinations(range(len(sites)), k)))
        self.rows = rows = rows[np.isin(rows, included).sum(axis=1) == len(included)]
        self.rough = -self.costs.astype(float)[rows].min(axis=1).sum(axis=1)
        held = sets[rows].reshape(len(rows), -1)
        self.counts = (held[:, :, None] == np.arange(sets.max() + 1)).sum(axis=1)
        self._optima = {}

    def value(self, rows):
        return -self.costs[np.array(rows)].min(axis=0).sum()


def medoids_of(features, metric, membership, k, sites=None, weights=None):
    clients = Space.from_features(features, metric)
    sites = np.arange(len(features)) if sites is None else sites
    weights = np.ones(len(features)) if weights is None else weights
    return KMedoids(clients.subset(sites), membership, k, clients=clients, sites=sites, weights=weights)


def random_weights(rng, size):
    style = rng.integers(5)
    if style < 2:
        return np.ones(size)
    weights = (rng.integers(0, 4, size), rng.random(size) ** 4, 10.0 ** rng.integers(-9, 9, size))[style - 2]
    weights[rng.integers(size)] = 1
    return weights.astype(float)


@cache
def random_case(seed):
    """A problem, four quotas and an oracle. Every third has mixed magnitudes, and every fourth is larger."""
    rng = np.random.default_rng(seed)
    size, metric = int(rng.integers(*((3, 14) if seed % 4 else (18, 24)))), str(rng.choice(METRICS))
    features = random_features(rng, size, metric)
    if seed % 3 == 2:
        features = with_mixed_magnitudes(rng, features, metric)
    sites = np.sort(rng.permutation(size)[: size if rng.random() < 0.7 else rng.integers(size // 2, size)])
    k = len(sites) if seed % 29 == 1 else int(rng.integers(1, min(len(sites), 6 if size < 18 else 4) + 1))
    included = np.sort(rng.permutation(len(sites))[: rng.integers(1, k + 1)]) if rng.random() < 0.2 else ()
    codes = rng.integers(0, rng.integers(2, 5), (len(sites), rng.choice([1, 1, 2, 3])))
    membership, weights = membership_from(codes, included), random_weights(rng, size)
    sets = membership.cell_sets[membership.cell_of]
    oracle = MedoidOracle(features, metric, sites, weights, k, sets, membership.included)
    problem = medoids_of(features, metric, membership, k, sites, weights)
    return problem, random_quotas(rng, membership, k, 3), oracle
