"""Optima by enumeration, in fractions. Nothing here comes from the package, its tolerances included."""

import itertools
from fractions import Fraction
from math import isqrt

import numpy as np

EQUAL = Fraction(1, 10**9)  # the documented rule
_ROOT_BITS = 200


def _root(square):
    scale = square.denominator << _ROOT_BITS
    return Fraction(isqrt(square.numerator * square.denominator << 2 * _ROOT_BITS), scale)


def _distance(a, b, metric):
    if metric == "cosine":
        return max(
            0,
            1
            - sum(x * y for x, y in zip(a, b, strict=True))
            / _root(sum(x * x for x in a) * sum(y * y for y in b)),
        )
    gaps = [abs(x - y) for x, y in zip(a, b, strict=True)]
    if metric == "manhattan":
        return sum(gaps)
    square = sum(gap * gap for gap in gaps)
    return _root(square) if metric == "euclidean" else square


def exact_distances(features, metric):
    if metric == "precomputed":
        return np.array([[Fraction(entry) for entry in row] for row in features.tolist()])
    out = np.full((len(features), len(features)), Fraction(0))
    points = None if features.dtype == bool else [list(map(Fraction, row)) for row in features.tolist()]
    for i, j in itertools.combinations(range(len(features)), 2):
        if points is None:
            among = features.shape[1] if metric == "hamming" else int((features[i] | features[j]).sum())
            out[i, j] = out[j, i] = Fraction(int((features[i] ^ features[j]).sum()), among or 1)
        else:
            out[i, j] = out[j, i] = _distance(points[i], points[j], metric)
    return out


class Oracle:
    """Every selection that holds the included rows. `sets` is [rows, columns]."""

    def __init__(self, features, metric, k, sets, included, objective, gains=None, pair_weight=1.0):
        self.k, self.sets, self.included, self.objective = k, sets, set(included), objective
        self.gains, self.pair_weight = gains, pair_weight
        self.distances = exact_distances(features, metric)
        # Directions are held as rounded unit vectors, so parallel ones are not quite at distance 0.
        self.noise = Fraction(1, 10**21) if metric == "cosine" else 0
        rows = np.array(list(itertools.combinations(range(len(features)), k)))
        self.rows = rows = rows[np.isin(rows, included).sum(axis=1) == len(included)]
        first, second = (rows[:, side] for side in np.triu_indices(k, 1))
        pairs = self.distances.astype(float)[first, second]
        if objective == "maxmin" and len(included) < k:
            pairs[np.isin(first, included) & np.isin(second, included)] = np.inf
        # No term is negative, so these are right to a few parts in 1e16. They only shortlist.
        self.rough = pairs.min(axis=1) if objective == "maxmin" else pair_weight * pairs.sum(axis=1)
        if gains is not None:
            self.rough = self.rough + gains[rows].sum(axis=1)
        held = sets[rows].reshape(len(rows), -1)
        self.counts = (held[:, :, None] == np.arange(sets.max() + 1)).sum(axis=1)
        self._optima = {}

    def value(self, rows):
        rows = [int(row) for row in rows]
        pairs = list(itertools.combinations(rows, 2))
        if self.objective == "maxmin":
            return min(
                self.distances[pair] for pair in [p for p in pairs if not set(p) <= self.included] or pairs
            )
        gains = 0 if self.gains is None else sum(map(Fraction, self.gains[rows].tolist()))
        return gains + Fraction(self.pair_weight) * sum(self.distances[pair] for pair in pairs)

    def ranked(self, quota):
        """The places of the selections that meet a quota, from worst to best."""
        allowed = np.flatnonzero(((quota.floors <= self.counts) & (self.counts <= quota.caps)).all(axis=1))
        return allowed[np.argsort(self.rough[allowed], kind="stable")]

    def optimum(self, quota):
        """None if the quota cannot be met."""
        if id(quota) not in self._optima:
            top = self.ranked(quota)[-12:]
            self._optima[id(quota)] = (
                quota,
                max((self.value(self.rows[place]) for place in top), default=None),
            )
        return self._optima[id(quota)][1]

    def exceeds(self, first, second):
        return first - second > max(EQUAL * max(abs(first), abs(second)), self.noise)

    def check(self, quota, outcome):
        """Assert that the rows are a selection worth the value, and that the bound is one."""
        optimum = self.optimum(quota)
        if outcome.rows is not None:
            counts = np.bincount(self.sets[outcome.rows].ravel(), minlength=len(quota.floors))
            assert len(set(outcome.rows)) == self.k and self.included <= set(outcome.rows)
            assert (quota.floors <= counts).all() and (counts <= quota.caps).all()
            stated, true = Fraction(outcome.value), self.value(outcome.rows)
            assert not self.exceeds(stated, true) and not self.exceeds(true, stated)
        if optimum is not None and outcome.bound != np.inf:
            assert outcome.bound > -np.inf and not self.exceeds(optimum, Fraction(outcome.bound))
