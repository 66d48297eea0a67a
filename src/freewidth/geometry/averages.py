"""How far apart rows lie on average, column by column, without visiting the pairs."""

import math

import numpy as np

from freewidth.geometry.distance import EARTH_RADIUS_KM
from freewidth.geometry.metrics import Metric, Term, metric_named
from freewidth.geometry.space import Space, spans
from freewidth.pool.model import Pool

BLOCK_CELLS = 2**22  # temporaries stay this small, whatever the pool
# Parallel vectors differ by rounding once normalised, and squares this small are no distance.
UNIT_ROUNDING = 1e-28


def typical_distance(pool: Pool, space: Space) -> tuple[float, str]:
    """An average distance over all pairs of rows, and in words which average it is.

    It is the mean where that has a closed form, and otherwise the nearest average that has one.
    """
    features, metric, size = _points(pool, space), metric_named(pool.metric), pool.size
    mean = "the pool's mean distance"
    if metric.is_matrix:
        return float(features.sum()) / (size * (size - 1)), mean
    total = float(_column_gaps(features, metric).sum())
    if metric.total == "arc":
        arc = 2 * EARTH_RADIUS_KM * math.asin(min(math.sqrt(total) / 2, 1))
        return arc, "the arc over the pool's root-mean-square chord"
    if metric.total == "root":
        return math.sqrt(total), "the pool's root-mean-square distance"
    if metric.total == "over union":
        set_in_either = np.count_nonzero(features) / size + total / 2
        return (
            total / set_in_either if total else 0.0,
            "the pool's mean count of differing bits over its mean union",
        )
    divisor = {"sum": 1, "half": 2, "mean": features.shape[1]}[metric.total]
    return total / divisor, mean


def feature_shares(pool: Pool, space: Space, rows: np.ndarray) -> dict[str, float]:
    """Each feature's part in the distances between these rows (in their squares, under `euclidean`)."""
    if (metric := metric_named(pool.metric)).form in ("matrix", "places"):
        return {}
    gaps = _column_gaps(_points(pool, space)[rows], metric)
    total = gaps.sum()
    return dict(zip(pool.feature_names, (gaps / total).round(6).tolist(), strict=True)) if total else {}


def _points(pool: Pool, space: Space) -> np.ndarray:
    """The columns that distances are made of: unit vectors under `cosine` and `haversine`, bits unpacked."""
    return pool.features if pool.features.dtype == bool else space.geometry.points


def _column_gaps(features: np.ndarray, metric: Metric) -> np.ndarray:
    """Each column's term in the metric, as a mean over the pairs of rows."""
    size = len(features)
    if features.dtype == bool:
        ones = np.count_nonzero(features, axis=0)
        return ones * (size - ones) / (size * (size - 1) / 2)
    if metric.term != "square":
        blocks = (features[:, span] for span in spans(features.shape[1], BLOCK_CELLS // size))
        return np.concatenate([_mean_gaps(np.sort(block, axis=0), metric.term) for block in blocks])
    gaps = _mean_squared_gaps(features)
    return np.where(gaps > UNIT_ROUNDING, gaps, 0) if metric.form == "directions" else gaps


def _mean_squared_gaps(points: np.ndarray) -> np.ndarray:
    size, width = points.shape
    sums, squares = np.zeros((2, width))
    for span in spans(size, BLOCK_CELLS // width):
        # Measuring from one of the rows keeps a large common offset out of the squares.
        block = points[span] - points[0]
        sums += block.sum(axis=0)
        squares += np.einsum("ij,ij->j", block, block)
    return 2 * np.maximum(squares - sums**2 / size, 0) / (size - 1)


def _mean_gaps(ordered: np.ndarray, term: Term) -> np.ndarray:
    """The mean absolute difference, or the rate of mismatch, in columns that are each sorted."""
    size = len(ordered)
    steps, below = np.diff(ordered, axis=0), np.arange(1.0, size)
    pairs = size * (size - 1) / 2
    differences = below * (size - below) @ steps / pairs
    if term == "gap":
        return differences
    # Each row differs from all that come before its run of equal values.
    mismatches = np.maximum.accumulate((steps > 0) * below[:, None], axis=0).sum(axis=0) / pairs
    # Gower's numbers lie within [0, 1]; a wider column holds the codes of categories.
    return mismatches if term == "mismatch" else np.where(ordered[-1] > 1, mismatches, differences)
