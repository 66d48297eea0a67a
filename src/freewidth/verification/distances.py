"""Distances by SciPy's routines or the textbook formula, never by the search's kernels."""

import numpy as np

EARTH_RADIUS_KM = 6371.0088
_ANGLE_ROUNDING = 2e-15  # radians


def angular_rounding(metric: str, distance: float) -> float:
    """How much a distance that is made of an angle moves when that angle is rounded."""
    if metric == "cosine":
        return float((2 * distance) ** 0.5 + _ANGLE_ROUNDING) * _ANGLE_ROUNDING
    return EARTH_RADIUS_KM * _ANGLE_ROUNDING if metric == "haversine" else 0.0


def distance_matrix(
    features: np.ndarray, metric: str, rows: np.ndarray, columns: np.ndarray | None = None
) -> np.ndarray:
    """The distances from these rows of a pool's (already scaled) features to those, or to themselves."""
    from scipy.spatial.distance import cdist

    columns = rows if columns is None else columns
    if metric == "precomputed":
        return features[np.ix_(rows, columns)]
    first, second = features[rows], features[columns]
    if metric == "gower":
        total = np.zeros((len(rows), len(columns)))
        for here, there in zip(first.T, second.T, strict=True):
            total += np.minimum(np.abs(here[:, None] - there), 1.0)
        return total / features.shape[1]
    if metric == "haversine":
        first, second = np.radians(first), np.radians(second)
        north, east = (np.sin((first[:, None, axis] - second[:, axis]) / 2) ** 2 for axis in (0, 1))
        haversine = north + np.outer(np.cos(first[:, 0]), np.cos(second[:, 0])) * east
        return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1.0)))
    if metric == "cosine":
        # Half the squared chord is 1 − cos, without the cancellation that hides near duplicates.
        return cdist(_unit_rows(first), _unit_rows(second), "sqeuclidean") / 2
    return cdist(first, second, "cityblock" if metric == "manhattan" else metric)


def _unit_rows(points: np.ndarray) -> np.ndarray:
    points = points / np.abs(points).max(axis=1, keepdims=True)
    return points / np.linalg.norm(points, axis=1, keepdims=True)
