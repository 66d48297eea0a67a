"""The distance between two rows, under every metric. All search code measures through here."""

import math
from typing import NamedTuple

import numpy as np

from freewidth.kernels.bitset import at, popcount
from freewidth.kernels.compiled import kernel, step, summing_step

# The first three are functions of the squared distance between `points`.
SQUARED, EUCLIDEAN, COSINE, HAVERSINE, MANHATTAN, GOWER, HAMMING, BIT_HAMMING, JACCARD, MATRIX = range(10)
EARTH_RADIUS_KM = 6371.0088
TILE = 256


class Geometry(NamedTuple):
    kind: int
    points: np.ndarray  # float64 [rows, columns]; unit vectors for COSINE and HAVERSINE
    words: np.ndarray  # int64 [rows, words] for BIT_HAMMING and JACCARD
    columns: int


@step
def from_squared(kind: int, squared: float) -> float:
    if kind == EUCLIDEAN:
        return math.sqrt(squared)
    return 0.5 * squared if kind == COSINE else squared


@summing_step
def distance(geometry: Geometry, first: int, second: int) -> float:
    kind, points, words = geometry.kind, geometry.points, geometry.words
    a, b = at(first), at(second)
    total = 0.0
    if kind <= HAVERSINE:
        for column in range(points.shape[1]):
            difference = points[a, column] - points[b, column]
            total += difference * difference
        if kind != HAVERSINE:
            return from_squared(kind, total)
        # The chord to the antipode keeps its precision where the chord itself has lost it.
        opposite = (points[a, 0] + points[b, 0]) ** 2 + (points[a, 1] + points[b, 1]) ** 2
        opposite += (points[a, 2] + points[b, 2]) ** 2
        return 2 * EARTH_RADIUS_KM * math.atan(math.sqrt(total / opposite))
    if kind == MATRIX:
        return points[a, b]
    if kind == MANHATTAN:
        for column in range(points.shape[1]):
            total += abs(points[a, column] - points[b, column])
        return total
    if kind <= HAMMING:
        for column in range(points.shape[1]):
            difference = abs(points[a, column] - points[b, column])
            total += 1.0 if difference > (1.0 if kind == GOWER else 0.0) else difference
        return total / geometry.columns
    differing = either = 0
    for word in range(words.shape[1]):
        differing += popcount(words[a, word] ^ words[b, word])
        either += popcount(words[a, word] | words[b, word])
    return differing / (geometry.columns if kind == BIT_HAMMING else max(either, 1))


@step
def squares_to_tile(point: np.ndarray, tile: np.ndarray, width: int, squares: np.ndarray) -> None:
    """Squared distances from one point to the first `width` columns of `tile`, in SIMD lanes."""
    for j in range(width):
        squares[j] = 0.0
    whole = len(point) - len(point) % 4
    for c in range(0, whole, 4):
        p0, p1, p2, p3 = point[c], point[c + 1], point[c + 2], point[c + 3]
        t0, t1, t2, t3 = tile[c], tile[c + 1], tile[c + 2], tile[c + 3]
        for j in range(width):
            d0, d1, d2, d3 = p0 - t0[j], p1 - t1[j], p2 - t2[j], p3 - t3[j]
            squares[j] += (d0 * d0 + d1 * d1) + (d2 * d2 + d3 * d3)
    for c in range(whole, len(point)):
        p0, t0 = point[c], tile[c]
        for j in range(width):
            squares[j] += (p0 - t0[j]) * (p0 - t0[j])


@kernel
def fill_block(
    geometry: Geometry, rows: np.ndarray, columns: np.ndarray, tile: np.ndarray, out: np.ndarray
) -> None:
    """out[i, j] = distance(rows[i], columns[j]). `tile` is scratch: [coordinates, TILE]."""
    kind, points = geometry.kind, geometry.points
    if kind > COSINE or len(rows) < 4:
        for i in range(len(rows)):
            for j in range(len(columns)):
                out[i, j] = distance(geometry, rows[i], columns[j])
        return
    for start in range(0, len(columns), TILE):
        width = min(TILE, len(columns) - start)
        for j in range(width):
            for c in range(points.shape[1]):
                tile[c, j] = points[at(columns[start + j]), c]
        for i in range(len(rows)):
            part = out[i][start:]
            squares_to_tile(points[rows[i]], tile, width, part)
            if kind != SQUARED:
                for j in range(width):
                    part[j] = from_squared(kind, part[j])


@kernel
def fold_in(geometry: Geometry, row: int, summing: bool, scores: np.ndarray, start: int, stop: int) -> int:
    """Fold the distance from `row` into scores[start:stop], by sum or by minimum; return the first best."""
    best, best_score = start, -np.inf
    for other in range(start, stop):
        gap = distance(geometry, row, other)
        score = scores[at(other)] + gap if summing else min(scores[at(other)], gap)
        scores[at(other)] = score
        if score > best_score:
            best, best_score = other, score
    return best


@kernel
def smallest_and_total(geometry: Geometry, rows: np.ndarray, first: int) -> tuple[float, float]:
    smallest, total = np.inf, 0.0
    for i in range(first, len(rows)):
        part = 0.0
        for j in range(i):
            length = distance(geometry, rows[i], rows[j])
            smallest, part = min(smallest, length), part + length
        total += part
    return smallest, total


@summing_step
def _squared_offset(point: np.ndarray, anchor: np.ndarray, offset: np.ndarray) -> float:
    total = 0.0
    for column in range(len(point)):
        difference = _minus(point[column], anchor[column]) - offset[column]
        total += difference * difference
    return total


@step
def _minus(first: float, second: float) -> float:
    """A subtraction that is never reordered with its neighbours."""
    return first - second


@kernel
def squares_from(
    points: np.ndarray, anchor: np.ndarray, offset: np.ndarray, out: np.ndarray, start: int, stop: int
) -> None:
    """Squared distances from anchor + offset. The two stay apart, as a large anchor would round the sum."""
    for row in range(start, stop):
        out[at(row)] = _squared_offset(points[at(row)], anchor, offset)
