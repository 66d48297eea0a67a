"""A screen for many dimensions: squared distances from a single-precision matrix product."""

from collections.abc import Callable
from functools import partial

import numpy as np

from freewidth.arrays import spans
from freewidth.geometry import distance
from freewidth.geometry.distance import Geometry
from freewidth.geometry.space import Space
from freewidth.kernels import blas
from freewidth.kernels.compiled import kernel
from freewidth.kernels.workers import Job
from freewidth.objectives.kmedoids.entries import Entries, squared_reach

_EPSILON = float(np.finfo(np.float32).eps)
_TINY = 1e-30  # of the largest squared length; single precision loses its digits not far below
_CELLS_AT_ONCE = 1 << 20


class Products:
    """|a|² + |b|² − 2a·b, less the most that rounding can add to it (see geometry/float32.py)."""

    def __init__(self, space: Space, rows: np.ndarray, weights: np.ndarray) -> None:
        self._space, self._rows, self._weights = space, rows, weights
        points = space.geometry.points
        columns = points.shape[1]
        self._centre = np.median(points[:: max(1, len(points) // 100)], axis=0)
        self._unit = float(
            np.maximum(points.max(axis=0) - self._centre, self._centre - points.min(axis=0)).max()
        )
        self._unit = self._unit or 1.0
        self._kept = max(0.0, 1 - 2 * (columns + 6) * _EPSILON)
        self._right = np.empty((len(rows), columns + 2), np.float32)
        self.site_work = len(rows) * (40 + columns) // 32
        self.batch = max(4, min(256, 25_000_000 // self.site_work))

    def fill(self) -> Job[None]:
        for span in spans(len(self._rows), _CELLS_AT_ONCE // self._right.shape[1]):
            self._right[span] = self._extended(self._rows[span], 1, 0)
            yield 5 * self._right[span].size

    def _extended(self, rows: np.ndarray, factor: int, place_of_square: int) -> np.ndarray:
        points = (self._space.geometry.points[rows] - self._centre) / self._unit
        extended = np.ones((len(rows), points.shape[1] + 2), np.float32)
        extended[:, 2:] = factor * points
        extended[:, place_of_square] = np.einsum("ij,ij->i", points, points) * self._kept
        return extended

    def under(self, caps: np.ndarray) -> Callable[[np.ndarray, Entries], int]:
        with np.errstate(over="ignore"):
            reach = squared_reach(self._space, caps, self._weights) / self._unit / self._unit + _TINY
        return partial(self._fill, reach, caps)

    def _fill(self, reach: np.ndarray, caps: np.ndarray, sources: np.ndarray, entries: Entries) -> int:
        with blas.one_thread():
            squares = self._extended(sources, -2, 1) @ self._right.T
        measured = _measure_near(
            self._space.geometry, sources, self._rows, self._weights, squares, reach, caps, entries
        )
        return len(sources) * self.site_work + 2 * measured * self._space.pair_work


@kernel
def _measure_near(
    geometry: Geometry,
    sources: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    squares: np.ndarray,
    reach: np.ndarray,
    caps: np.ndarray,
    entries: Entries,
) -> int:
    count = measured = 0
    for site in range(len(sources)):
        near = squares[site]
        for client in range(len(rows)):
            if near[client] <= reach[client]:
                cost = weights[client] * distance.distance(geometry, sources[site], rows[client])
                entries.clients[count], entries.costs[count] = client, cost
                count += cost < caps[client]
                measured += 1
        entries.starts[site + 1] = count
    return measured
