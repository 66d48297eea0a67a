"""Distances by SciPy's routines or the textbook formula, never by the search's kernels."""

import numpy as np

EARTH_RADIUS_KM = 6371.0088
_ANGLE_ROUNDING = 2e-15  # radians


def angular_rounding(metric: str, distance: float) -> float:
    """How much a distance that is made of an angle moves when that angle is rounded."""
    if metric == "cosine":
        return float((2 * distance) ** 0.5 + _ANGLE_ROUNDING) * _ANGLE_ROUNDING
    return EARTH_RADIUS_KM * _ANGLE_ROUNDING if metric == "haversine" else 0.0


def distance_matrix(features: np.ndarray, metric: str, rows: np.ndarray) -> np.ndarray:
    """The float64 distances among these rows of a pool's (already scaled) features."""
    from scipy.spatial.distance import pdist, squareform

    if metric == "precomputed":
        return features[np.ix_(rows, rows)]
    points = features[rows]
    if metric == "gower":
        total = np.zeros((len(rows), len(rows)))
        for column in points.T:
            total += np.minimum(np.abs(column[:, None] - column), 1.0)
        return total / points.shape[1]
    if metric == "haversine":
        latitude, longitude = np.radians(points).T
        north = np.sin((latitude[:, None] - latitude) / 2) ** 2
        east = np.sin((longitude[:, None] - longitude) / 2) ** 2
        haversine = north + np.outer(np.cos(latitude), np.cos(latitude)) * east
        return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1.0)))
    if metric == "cosine":
        # Half the squared chord is 1 − cos, without the cancellation that hides near duplicates.
        points = points / np.abs(points).max(axis=1, keepdims=True)
        return squareform(pdist(points / np.linalg.norm(points, axis=1, keepdims=True), "sqeuclidean")) / 2
    return squareform(pdist(points, "cityblock" if metric == "manhattan" else metric))
