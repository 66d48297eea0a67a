"""A screen for few dimensions: a site passes over each leaf of a k-d tree that is out of its reach."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from freewidth.geometry import distance
from freewidth.geometry.distance import Geometry, from_squared, squares_to_tile
from freewidth.geometry.space import Space
from freewidth.kernels.bitset import at
from freewidth.kernels.compiled import kernel, step, summing_step
from freewidth.kernels.workers import Job
from freewidth.objectives.kmedoids.entries import Entries, squared_reach

_SITES_TOGETHER = 48  # neighbours that read a tile while it is in the cache


class Tiles(NamedTuple):
    """The leaves. Client number tile × slots + slot lies in that slot, and repeats fill up the last tile."""

    rows: np.ndarray  # [tiles, slots]
    weights: np.ndarray  # [tiles, slots]
    points: np.ndarray  # [tiles, coordinates, slots]
    lows: np.ndarray  # [tiles, coordinates]
    highs: np.ndarray


def tiles_of(points: np.ndarray, rows: np.ndarray, weights: np.ndarray, slots: int) -> Job[Tiles]:
    count, columns = -(-len(rows) // slots), points.shape[1]
    tiles = Tiles(
        np.empty((count, slots), np.int64),
        np.empty((count, slots)),
        np.empty((count, columns, slots)),
        *np.empty((2, count, columns)),
    )
    parts, done = [np.arange(len(rows))], 0
    while parts:
        clients = parts.pop()
        if len(clients) > slots:
            sample = points[rows[clients[:: 1 + len(clients) // 200]]]
            half = -(-len(clients) // (2 * slots)) * slots
            clients = clients[np.argpartition(points[rows[clients], sample.var(axis=0).argmax()], half)]
            parts += [clients[half:], clients[:half]]
        else:
            clients = np.resize(clients, slots)
            tiles.rows[done], tiles.weights[done] = rows[clients], weights[clients]
            tiles.points[done] = tile = points[rows[clients]].T
            tiles.lows[done], tiles.highs[done] = tile.min(axis=1), tile.max(axis=1)
            done += 1
        yield 30_000 + 20 * len(clients)
    return tiles


class _Reach(NamedTuple):
    caps: np.ndarray  # [tiles, slots]; 0 for the repeats
    squares: np.ndarray  # [tiles, slots]
    farthest: np.ndarray  # in each tile


class Boxes:
    def __init__(self, space: Space, tiles: Tiles) -> None:
        self._space, self._tiles = space, tiles
        self.site_work = 1 + tiles.rows.size * (2 + space.geometry.columns) // 48
        self.batch = max(1, min(256, 10_000_000 // tiles.rows.size))
        self._places = np.zeros(space.size, np.int64)
        self._places[tiles.rows.ravel()] = np.arange(tiles.rows.size)

    def _reach(self, caps: np.ndarray) -> _Reach:
        padded = np.zeros(self._tiles.rows.shape)
        padded.ravel()[: len(caps)] = caps
        squares = squared_reach(self._space, padded, self._tiles.weights)
        return _Reach(padded, squares, squares.max(axis=1))

    def under(self, caps: np.ndarray) -> Callable[[np.ndarray, Entries], int]:
        return partial(self._fill, self._reach(caps))

    def _fill(self, reach: _Reach, sources: np.ndarray, entries: Entries) -> int:
        slots = self._tiles.rows.shape[1]
        scratch = np.empty(slots), np.empty(slots, np.uint32)
        return _list(self._space.geometry, sources, self._tiles, reach, entries, *scratch)

    def neighbourly_order(self, sources: np.ndarray) -> np.ndarray:
        return np.argsort(self._places[sources])

    def pricing(self, multipliers: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """A function that gives Σᵢ min(0, cᵢⱼ − λᵢ) for some rows of a Euclidean space, with no lists."""
        return partial(self._prices, self._reach(multipliers))

    def _prices(self, reach: _Reach, sources: np.ndarray) -> np.ndarray:
        geometry, prices = self._space.geometry, np.zeros(len(sources))
        squares = np.empty(self._tiles.rows.shape[1])
        for start in range(0, len(sources), _SITES_TOGETHER):
            points = geometry.points[sources[start : start + _SITES_TOGETHER]]
            box = points.min(axis=0), points.max(axis=0)
            _add_prices(geometry.kind, points, *box, self._tiles, reach, squares, prices[start:])
        return prices


@step
def _is_out_of_reach(lows: np.ndarray, highs: np.ndarray, tiles: Tiles, reach: _Reach, tile: int) -> bool:
    """Whether no point of this box can serve a client of the tile for less than its cap."""
    square = 0.0
    for c in range(len(lows)):
        gap = max(max(tiles.lows[at(tile), c] - highs[c], lows[c] - tiles.highs[at(tile), c]), 0.0)
        square += gap * gap
    return square > reach.farthest[at(tile)]


@kernel
def _list(
    geometry: Geometry,
    sources: np.ndarray,
    tiles: Tiles,
    reach: _Reach,
    entries: Entries,
    squares: np.ndarray,
    near: np.ndarray,
) -> int:
    """Returns the work done."""
    count, work, slots, on_sphere = 0, 0, len(squares), geometry.kind == distance.HAVERSINE
    for site in range(len(sources)):
        point = geometry.points[sources[site]]
        work += len(tiles.rows) * len(point)
        for tile in range(len(tiles.rows)):
            if _is_out_of_reach(point, point, tiles, reach, tile):
                continue
            squares_to_tile(point, tiles.points[tile], slots, squares)
            found, limits, weights, caps = 0, reach.squares[tile], tiles.weights[tile], reach.caps[tile]
            for slot in range(slots):
                near[at(found)] = slot
                found += squares[slot] <= limits[slot]
            for place in range(found):
                hit = near[place]
                if on_sphere:
                    cost = weights[hit] * distance.distance(geometry, sources[site], tiles.rows[tile, hit])
                else:
                    cost = weights[hit] * from_squared(geometry.kind, squares[hit])
                entries.clients[at(count)], entries.costs[at(count)] = tile * slots + hit, cost
                count += cost < caps[hit]
            work += slots * (4 + len(point)) // 4 + found * (25 if on_sphere else 4)
        entries.starts[site + 1] = count
    return work


@summing_step
def _tile_price(kind: int, squares: np.ndarray, weights: np.ndarray, multipliers: np.ndarray) -> float:
    total = 0.0
    for slot in range(len(squares)):
        gain = weights[slot] * from_squared(kind, squares[slot]) - multipliers[slot]
        total += gain if gain < 0 else 0.0
    return total


@kernel
def _add_prices(
    kind: int,
    points: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    tiles: Tiles,
    reach: _Reach,
    squares: np.ndarray,
    prices: np.ndarray,
) -> None:
    for tile in range(len(tiles.rows)):
        if _is_out_of_reach(lows, highs, tiles, reach, tile):
            continue
        for site in range(len(points)):
            if not _is_out_of_reach(points[site], points[site], tiles, reach, tile):
                squares_to_tile(points[site], tiles.points[tile], len(squares), squares)
                prices[site] += _tile_price(kind, squares, tiles.weights[tile], reach.caps[tile])
