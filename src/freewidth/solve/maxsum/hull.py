"""Diagonals that make a matrix of links concave on the plane Σx = k. They change no 0/1 point's value."""

import numpy as np

from freewidth.solve.crew import Job
from freewidth.solve.space import spans

_EPSILON = float(np.finfo(np.float64).eps)
_BLOCK = 64


def concavity_shift(matrix: np.ndarray) -> Job[float]:
    """A number whose removal from the diagonal is proven to make the whole matrix concave."""
    size, largest = len(matrix), float(matrix.max())
    # More than the backward error of a Cholesky factorisation that runs to its end.
    rounding = 8 * size * size * _EPSILON * largest
    shift = rounding
    while largest > 0 and not (yield from _is_concave(matrix, shift)):
        shift *= 8 if shift < 1e-3 * largest else 2
    return shift + rounding


def _is_concave(matrix: np.ndarray, shift: float) -> Job[bool]:
    """Whether −(matrix − shift·I) has a Cholesky factor in the basis eᵢ − e₀ of the plane Σx = 0."""
    size, first = len(matrix) - 1, matrix[0, 1:]
    factor = np.empty((size, size))
    for block in spans(size, _BLOCK):
        done, width = block.start, block.stop - block.start
        panel = first[done:, None] + first[block] - matrix[1:, 1:][done:, block] + shift
        panel[:width] += shift * np.eye(width)
        panel -= factor[done:, :done] @ factor[block, :done].T
        try:
            corner = np.linalg.cholesky(panel[:width])
        except np.linalg.LinAlgError:
            return False
        factor[done:, block] = np.linalg.solve(corner, panel.T).T
        yield (size - done) * width * (20 + done // 20)
    return True


def with_largest_diagonal(hull: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Add to the diagonal the largest multiple of the (positive) weights that leaves the matrix concave."""
    scales = 1 / np.sqrt(weights)
    normal = scales / np.linalg.norm(scales)
    form = -hull * scales * scales[:, None]
    size = float(np.linalg.norm(form))
    # Project onto the plane, and lift the normal's eigenvalue out of the way.
    image = form @ normal
    image -= 0.5 * (normal @ image + size) * normal
    form -= np.outer(image, normal) + np.outer(normal, image)
    multiple = float(np.linalg.eigvalsh(form)[0]) - 8 * len(hull) * _EPSILON * size
    return hull + np.diag(multiple * weights)


def nearest_link_weights(links: np.ndarray) -> np.ndarray:
    """An item far from all others can bear a larger diagonal than one in a crowd."""
    nearest = np.partition(links, 1, axis=1)[:, 1]
    return nearest if nearest.min() > 1e-6 * nearest.max() else np.ones(len(links))
