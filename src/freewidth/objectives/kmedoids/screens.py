"""Quick ways to find the costs that lie below their caps. A screen lets too many through, never too few."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from freewidth.arrays import spans
from freewidth.geometry import distance
from freewidth.geometry.distance import Geometry
from freewidth.geometry.space import Space
from freewidth.kernels.bitset import at
from freewidth.kernels.compiled import kernel, step
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.kmedoids.tuning import KMedoidsTuning

_EPSILON = float(np.finfo(np.float32).eps)
_TINY = 1e-30  # of the largest squared length; single precision loses its digits not far below
_CELLS_AT_ONCE = 1 << 20


class Entries(NamedTuple):
    """Some sites' clients and costs. Those of site j lie at starts[j]:starts[j + 1]."""

    starts: np.ndarray
    clients: np.ndarray
    costs: np.ndarray

    @classmethod
    def empty(cls, sites: int, room: int) -> "Entries":
        # Kernels write an entry before they know whether to keep it, hence one more.
        return cls(np.zeros(sites + 1, np.int64), np.empty(room + 1, np.uint32), np.empty(room + 1))


class Screen(Protocol):
    batch: int  # sites at a time
    site_work: int

    def under(self, workers: Workers, caps: np.ndarray) -> Callable[[np.ndarray, Entries], int]:
        """A function that fills in the entries of some rows of the space, and returns the work done."""


def screen_for(
    space: Space, rows: np.ndarray, weights: np.ndarray, tuning: KMedoidsTuning
) -> Job[Screen | None]:
    if takes_products(space, tuning):
        products = Products(space, rows, weights)
        yield from products.fill()
        return products
    if space.is_euclidean or space.geometry.kind == distance.HAVERSINE:
        return Boxes(space, rows, weights, (yield from _tiles(space.geometry.points, rows, tuning.tile)))
    return None


def takes_products(space: Space, tuning: KMedoidsTuning) -> bool:
    return space.is_euclidean and space.geometry.columns >= tuning.product_columns


def _squared_reach(space: Space, caps: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each client, a squared distance between points beyond which no cost is below its cap."""
    kind = space.geometry.kind
    with np.errstate(over="ignore"):
        reach = caps / weights * (1 + 1e-9)
        if kind == distance.HAVERSINE:  # a chord is shorter than its arc
            return (reach / distance.EARTH_RADIUS_KM) ** 2
        return reach**2 if kind == distance.EUCLIDEAN else reach * (2 if kind == distance.COSINE else 1)


class Products:
    """|a|² + |b|² − 2a·b in single precision, less the most that rounding can add (see geometry/float32.py)."""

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

    def under(self, workers: Workers, caps: np.ndarray) -> Callable[[np.ndarray, Entries], int]:
        workers.take_over_blas()
        with np.errstate(over="ignore"):
            reach = _squared_reach(self._space, caps, self._weights) / self._unit / self._unit + _TINY
        return partial(self._fill, reach, caps)

    def _fill(self, reach: np.ndarray, caps: np.ndarray, sources: np.ndarray, entries: Entries) -> int:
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


class _Tiles(NamedTuple):
    """The leaves of a k-d tree. The last is filled up with repeats of a client."""

    clients: np.ndarray  # [tiles, slots]
    points: np.ndarray  # [tiles, coordinates, slots]
    lows: np.ndarray  # [coordinates, tiles]
    highs: np.ndarray


def _tiles(points: np.ndarray, rows: np.ndarray, slots: int) -> Job[_Tiles]:
    count, columns = -(-len(rows) // slots), points.shape[1]
    tiles = _Tiles(
        np.empty((count, slots), np.int64), np.empty((count, columns, slots)), *np.empty((2, columns, count))
    )
    parts, done = [np.arange(len(rows))], 0
    while parts:
        clients = parts.pop()
        if len(clients) > slots:
            spread = np.std(points[rows[clients[:: 1 + len(clients) // 200]]], axis=0)
            half = -(-len(clients) // (2 * slots)) * slots
            clients = clients[np.argpartition(points[rows[clients], spread.argmax()], half)]
            parts += [clients[half:], clients[:half]]
        else:
            tiles.clients[done] = np.resize(clients, slots)
            tiles.points[done] = tile = points[rows[tiles.clients[done]]].T
            tiles.lows[:, done], tiles.highs[:, done] = tile.min(axis=1), tile.max(axis=1)
            done += 1
        yield 30_000 + 20 * len(clients)
    return tiles


class Boxes:
    """Passes over a whole tile of clients if a site is too far from the box around them."""

    def __init__(self, space: Space, rows: np.ndarray, weights: np.ndarray, tiles: _Tiles) -> None:
        self._space, self._tiles, self._size = space, tiles, len(rows)
        self._rows, self._weights = rows[tiles.clients], weights[tiles.clients]
        self.site_work = 1 + len(rows) * (2 + space.geometry.columns) // 32
        self.batch = max(1, min(256, 10_000_000 // len(rows)))

    def under(self, workers: Workers, caps: np.ndarray) -> Callable[[np.ndarray, Entries], int]:
        caps = caps[self._tiles.clients]
        reach = _squared_reach(self._space, caps, self._weights)
        reach.ravel()[self._size :] = -1.0
        return partial(self._fill, reach, reach.max(axis=1), caps)

    def _fill(
        self, reach: np.ndarray, farthest: np.ndarray, caps: np.ndarray, sources: np.ndarray, entries: Entries
    ) -> int:
        tiles, slots = reach.shape
        scratch = np.empty(tiles), np.empty(slots), np.empty(slots, np.uint32)
        return _measure_in_boxes(
            self._space.geometry,
            sources,
            self._tiles,
            self._rows,
            self._weights,
            reach,
            farthest,
            caps,
            entries,
            *scratch,
        )


@step
def _squares_to_boxes(point: np.ndarray, tiles: _Tiles, squares: np.ndarray) -> None:
    for tile in range(len(squares)):
        squares[tile] = 0.0
    for c in range(len(point)):
        place, lows, highs = point[c], tiles.lows[c], tiles.highs[c]
        for tile in range(len(squares)):
            gap = max(max(lows[tile] - place, place - highs[tile]), 0.0)
            squares[tile] += gap * gap


@kernel
def _measure_in_boxes(
    geometry: Geometry,
    sources: np.ndarray,
    tiles: _Tiles,
    rows: np.ndarray,
    weights: np.ndarray,
    reach: np.ndarray,
    farthest: np.ndarray,
    caps: np.ndarray,
    entries: Entries,
    to_boxes: np.ndarray,
    squares: np.ndarray,
    near: np.ndarray,
) -> int:
    """Returns the work done."""
    count = work = 0
    for site in range(len(sources)):
        point = geometry.points[sources[site]]
        _squares_to_boxes(point, tiles, to_boxes)
        work += len(to_boxes) * (4 + len(point)) // 4
        for tile in range(len(to_boxes)):
            if to_boxes[tile] > farthest[tile]:
                continue
            distance._squares_to_tile(point, tiles.points[tile], len(squares), squares)
            found = 0
            for slot in range(len(squares)):
                near[at(found)] = slot
                found += squares[slot] <= reach[tile, slot]
            for place in range(found):
                hit = near[place]
                if geometry.kind == distance.HAVERSINE:
                    cost = weights[tile, hit] * distance.distance(geometry, sources[site], rows[tile, hit])
                else:
                    cost = weights[tile, hit] * distance.from_squared(geometry.kind, squares[hit])
                entries.clients[at(count)], entries.costs[at(count)] = tiles.clients[tile, hit], cost
                count += cost < caps[tile, hit]
            work += len(squares) * (4 + len(point)) // 6 + found * (
                25 if geometry.kind == distance.HAVERSINE else 4
            )
        entries.starts[site + 1] = count
    return work
