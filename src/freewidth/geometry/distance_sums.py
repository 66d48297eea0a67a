"""The weighted sum of a row's distances to some other rows."""

import numpy as np

from freewidth.arrays import spans
from freewidth.geometry import distance
from freewidth.geometry.space import ROUNDING, Space
from freewidth.kernels.workers import Job, Workers

_CELLS_IN_CACHE = 1 << 16


def distance_sums(
    space: Space, workers: Workers, sources: np.ndarray, weights: np.ndarray, rows: np.ndarray
) -> Job[np.ndarray]:
    out = np.zeros(len(rows))
    if not len(sources):
        return out

    def fill(span: slice) -> None:
        part, into = rows[span], out[span]
        for piece in spans(len(part), max(16, _CELLS_IN_CACHE // len(sources))):
            into[piece] = np.einsum("i,ij->j", weights, space.block(sources, part[piece]))

    yield from workers.sweep(fill, len(rows), len(sources) * space.pair_work // 2)
    return out


def squares_from(space: Space, workers: Workers, anchor: np.ndarray, offset: np.ndarray) -> Job[np.ndarray]:
    """Every row's squared distance from the point anchor + offset."""
    points, out = space.geometry.points, np.empty(space.size)
    yield from workers.sweep(
        lambda span: distance.squares_from(points, anchor, offset, out, span.start, span.stop),
        space.size,
        space.pair_work,
    )
    return out


def distance_sum_ceilings(
    space: Space, workers: Workers, sources: np.ndarray, weights: np.ndarray
) -> Job[np.ndarray]:
    """An upper bound on every row's weighted distance sum, in one pass where the space allows it.

    Σ w‖x − p‖² is (Σw)‖x − mean‖² plus a constant. For unsquared distances the root is concave, so
    Σ w‖x − p‖ ≤ √(Σw · Σ w‖x − p‖²).
    """
    if not space.is_euclidean:
        return (yield from distance_sums(space, workers, sources, weights, np.arange(space.size)))
    points, mass = space.geometry.points, float(weights.sum())
    anchor = points[sources[weights.argmax()]]  # a far source of little weight would round the others away
    offsets = points[sources] - anchor
    mean = np.einsum("i,ij->j", weights, offsets) / mass
    offsets -= mean
    out = yield from squares_from(space, workers, anchor, mean)
    out += np.einsum("i,ij,ij->", weights, offsets, offsets) / mass
    if space.geometry.kind == distance.EUCLIDEAN:
        np.sqrt(out, out=out)
    out *= mass * (0.5 if space.geometry.kind == distance.COSINE else 1.0) * (1 + ROUNDING)
    return out
