"""Diagonals that make a matrix concave on the plane Σx = k. They change no 0/1 point's value.

The larger the diagonal, the less a fractional point can gain over a whole one, and the tighter the bound.
This is the reformulation of Billionnet and Elloumi (2007), with cheaper diagonals than theirs.
"""

import numpy as np

from freewidth.arrays import spans
from freewidth.kernels.workers import Job
from freewidth.objectives.maxsum.copies import first_copies

_EPSILON = float(np.finfo(np.float64).eps)
_BLOCK = 64
# Above this size an eigenvalue problem takes too long to finish between two looks at the clock.
MOST_FOR_EIGENVALUES = 1100


def eigenvalue_work(size: int) -> int:
    return 300_000 + 40 * size * size + size**3 // 15


def concavity_shift(matrix: np.ndarray) -> Job[float]:
    """A number whose removal from the (zero) diagonal is proven to make the whole matrix concave."""
    largest = float(matrix.max())
    shift = rounding = _cholesky_error(matrix)
    while largest > 0 and not (yield from _is_concave(matrix, np.full(len(matrix), -shift))):
        shift *= 8 if shift < 1e-3 * largest else 2
    return shift + rounding


def larger_diagonal(quadratic: np.ndarray, diagonal: np.ndarray) -> np.ndarray:
    """A diagonal that keeps a concave matrix concave and leaves no room for more in the same proportions."""
    distinct, alone, weights = _room_on_diagonal(quadratic, diagonal)
    larger = diagonal.copy()
    multiple = _largest_multiple(quadratic[distinct][:, distinct], diagonal[distinct], weights)
    larger[distinct] += alone * weights * max(0.0, multiple)
    return larger


def larger_diagonal_by_trial(quadratic: np.ndarray, diagonal: np.ndarray) -> Job[np.ndarray]:
    """Nearly `larger_diagonal`, in slices."""
    distinct, alone, weights = _room_on_diagonal(quadratic, diagonal)
    matrix, multiple, proven = quadratic[distinct][:, distinct], 0.25, 0.0
    for change in (0.125, 0.0625, 0.0):
        trial = diagonal[distinct] + multiple * weights + _cholesky_error(quadratic)
        concave = yield from _is_concave(matrix, trial)
        proven = multiple if concave else proven
        multiple += change if concave else -change
    larger = diagonal.copy()
    larger[distinct] += alone * weights * proven
    return larger


def concave_diagonal(quadratic: np.ndarray, diagonal: np.ndarray) -> np.ndarray:
    """The diagonal, moved up or down as a whole to where any matrix is just concave."""
    return diagonal + _largest_multiple(quadratic, diagonal, np.ones(len(quadratic)))


def project(matrix: np.ndarray, normal: np.ndarray, eigenvalue: float = 0.0) -> None:
    """Project a symmetric matrix, in place, onto the plane of a unit normal, which gets this eigenvalue."""
    image = matrix @ normal
    image -= 0.5 * (normal @ image + eigenvalue) * normal
    matrix -= np.outer(image, normal) + np.outer(normal, image)


def _largest_multiple(quadratic: np.ndarray, diagonal: np.ndarray, weights: np.ndarray) -> float:
    scales = 1 / np.sqrt(weights)
    normal = scales / np.linalg.norm(scales)
    form = -(quadratic + np.diag(diagonal)) * scales * scales[:, None]
    size = float(np.linalg.norm(form))
    project(form, normal, size)  # the normal's eigenvalue is put out of the way
    return float(np.linalg.eigvalsh(form)[0]) - 8 * len(quadratic) * _EPSILON * size


def _room_on_diagonal(
    quadratic: np.ndarray, diagonal: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct items, which of them have no copy, and the proportions in which their diagonal can grow.

    An item in a crowd can bear little. Copies can bear nothing, but count as one item so that the others can.
    """
    matrix = quadratic + np.diag(diagonal)
    bends = matrix - diagonal / 2 - diagonal[:, None] / 2
    firsts = first_copies(matrix, bends == 0)
    distinct, counts = np.unique(firsts, return_counts=True)
    nearest = np.where(bends > 0, bends, bends.max()).min(axis=1)[distinct]
    weights = np.maximum(nearest, 1e-4 * nearest.max()) if nearest.max() > 0 else np.ones(len(distinct))
    return distinct, counts == 1, weights


def _cholesky_error(matrix: np.ndarray) -> float:
    """More than the backward error of a factorisation that runs to its end."""
    return 8 * len(matrix) ** 2 * _EPSILON * float(matrix.max())


def _is_concave(matrix: np.ndarray, diagonal: np.ndarray) -> Job[bool]:
    """Whether −(matrix + diagonal) has a Cholesky factor in the basis eᵢ − e₀ of the plane Σx = 0."""
    size, first = len(matrix) - 1, matrix[0, 1:]
    factor = np.empty((size, size))
    for block in spans(size, _BLOCK):
        done, width = block.start, block.stop - block.start
        panel = first[done:, None] + first[block] - matrix[1:, 1:][done:, block] - diagonal[0]
        panel[:width] -= np.diag(diagonal[1:][block])
        panel -= factor[done:, :done] @ factor[block, :done].T
        try:
            corner = np.linalg.cholesky(panel[:width])
        except np.linalg.LinAlgError:
            return False
        factor[done:, block] = np.linalg.solve(corner, panel.T).T
        yield (size - done) * width * (20 + done // 20)
    return True
