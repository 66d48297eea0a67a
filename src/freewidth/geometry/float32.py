"""Single-precision distances among some rows, and the exact threshold graphs drawn from them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from freewidth.arrays import spans
from freewidth.geometry import distance
from freewidth.geometry.distance import Geometry
from freewidth.geometry.space import Space
from freewidth.kernels.bitset import exceeding, lowest_bit, words_for
from freewidth.kernels.compiled import kernel
from freewidth.kernels.workers import Job, Workers

_EPSILON = float(np.finfo(np.float32).eps)
# The longest distance lies near the top of float32's range, so that a far row leaves the rest their digits.
_LONGEST, _APART = 2.0**100, 2.0**110
_TINY = 1e-36  # single precision loses its digits below this
_COARSEST = 1e-3  # of a typical squared distance from the centre
_CELLS_IN_CACHE = 1 << 16


@dataclass(frozen=True)
class Float32Tuning:
    # A matrix product is much quicker than differences, but too coarse for short distances in few dimensions.
    product_columns: int = 5
    product_terms: int = 400_000
    mirrored_columns: int = 100  # with this many, copying half the matrix is quicker than computing it
    tile: int = 500


@dataclass(frozen=True)
class Float32Distances:
    """`matrix[i, j]` is within `margin`, and float32 rounding, of `proxy(distance(rows[i], rows[j]))`."""

    space: Space
    rows: np.ndarray
    matrix: np.ndarray
    unit: float
    margin: float

    @classmethod
    def among(
        cls, space: Space, workers: Workers, rows: np.ndarray, tuning: Float32Tuning
    ) -> Job["Float32Distances"]:
        matrix = np.empty((len(rows), len(rows)), np.float32)
        # Any increasing function of the distance serves, and squares need no root.
        source = Space(space.geometry._replace(kind=distance.SQUARED)) if space.is_euclidean else space
        unit = max((_unrooted(space, space.diameter_bound) or 1.0) / _LONGEST, 1e-300)
        columns, terms = space.geometry.columns, len(rows) ** 2 * space.geometry.columns
        if space.is_euclidean and columns >= tuning.product_columns and terms >= tuning.product_terms:
            margin = yield from _fill_by_products(workers, space.geometry.points[rows], unit, matrix, tuning)
            if margin is not None:
                return cls(space, rows, matrix, unit, margin)

        def fill(span: slice) -> None:
            for piece in spans(span.stop - span.start, max(32, _CELLS_IN_CACHE // len(rows))):
                np.multiply(source.block(rows[span][piece], rows), 1 / unit, out=matrix[span][piece])

        yield from workers.sweep(fill, len(rows), len(rows) * space.pair_work // 3)
        return cls(space, rows, matrix, unit, _TINY)

    def set_apart(self, places: np.ndarray) -> None:
        """Make these rows farther from each other than any threshold."""
        self.matrix[np.ix_(places, places)] = _APART
        self.matrix[places, places] = 0

    def places(self, rows: np.ndarray) -> np.ndarray:
        return self._order[self.rows.searchsorted(rows, sorter=self._order)]

    @cached_property
    def _order(self) -> np.ndarray:
        return self.rows.argsort(kind="stable")

    def proxy(self, length: float) -> float:
        return _unrooted(self.space, length) / self.unit

    def graph(self, workers: Workers, threshold: float) -> Job[np.ndarray]:
        """Adjacency bits of the pairs that are farther apart than the threshold: exactly those."""
        proxy = self.proxy(threshold)
        doubt = self.margin + 2 * _EPSILON * proxy
        band = np.array([proxy - doubt, proxy + doubt], np.float32)
        adjacency = np.empty((len(self.rows), words_for(len(self.rows))), np.int64)
        geometry = self.space.geometry
        yield from workers.sweep(
            lambda span: _link_far_pairs(
                geometry, self.rows, self.matrix, band, threshold, adjacency, span.start, span.stop
            ),
            len(self.rows),
            len(self.rows) // 8 + 1,
        )
        return adjacency


def _unrooted(space: Space, length: float) -> float:
    if space.geometry.kind == distance.EUCLIDEAN:
        return length * length
    return 2 * length if space.geometry.kind == distance.COSINE else length


def _fill_by_products(
    workers: Workers, points: np.ndarray, unit: float, matrix: np.ndarray, tuning: Float32Tuning
) -> Job[float | None]:
    """Fill in |a|² + |b|² − 2a·b, and return the most that an entry can be off; or None if that is too much.

    A float32 dot product of d terms is off by at most d·ε/2·|a||b| in any order of summation (Higham,
    Accuracy and Stability of Numerical Algorithms, section 3.1). Centring keeps |a| and |b| small.
    `points` is overwritten.
    """
    points -= points[0].copy()
    points -= points.mean(axis=0)
    points /= np.sqrt(unit)
    squares = np.einsum("ij,ij->i", points, points)
    margin = 2 * (points.shape[1] + 6) * _EPSILON * float(squares.max()) + _TINY
    if margin > _COARSEST * np.partition(squares, len(squares) // 2)[len(squares) // 2]:
        return None
    left, right = np.ones((2, len(points), points.shape[1] + 2), np.float32)
    left[:, 2:], left[:, 0], right[:, 2:], right[:, 1] = points, squares, points, squares
    left[:, 2:] *= -2
    workers.take_over_blas()
    work_each = 1 + len(points) * (8 + left.shape[1]) // 48
    if points.shape[1] < tuning.mirrored_columns:
        yield from workers.sweep(
            lambda span: np.matmul(left[span], right.T, out=matrix[span]), len(points), work_each
        )
    else:
        tiles = list(combinations_with_replacement(spans(len(points), tuning.tile), 2))

        def fill(span: slice) -> None:
            for rows, columns in tiles[span]:
                matrix[rows, columns] = product = left[rows] @ right[columns].T
                matrix[columns, rows] = product.T

        yield from workers.sweep(fill, len(tiles), tuning.tile**2 * work_each // len(points))
    np.fill_diagonal(matrix, 0)
    return margin


@kernel
def _link_far_pairs(
    geometry: Geometry,
    rows: np.ndarray,
    matrix: np.ndarray,
    band: np.ndarray,
    threshold: float,
    adjacency: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Entries above the band are far and entries below it are near. Those inside it are measured again."""
    low, high = band[0], band[1]
    for i in range(start, stop):
        for word in range(adjacency.shape[1]):
            entries = matrix[i][word * 64 :]
            far = maybe = 0
            if len(entries) >= 64:
                far, maybe = exceeding(entries, high), exceeding(entries, low)
            else:
                for bit in range(len(entries)):
                    far |= 1 << bit if entries[bit] > high else 0
                    maybe |= 1 << bit if entries[bit] > low else 0
            maybe &= ~far
            while maybe:
                bit = lowest_bit(maybe)
                maybe &= maybe - 1
                if distance.distance(geometry, rows[i], rows[word * 64 + bit]) > threshold:
                    far |= 1 << bit
            adjacency[i, word] = far
