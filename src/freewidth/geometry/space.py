"""A pool's rows as a space in which distances can be asked for, a block at a time."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from freewidth.arrays import spans, unit_rows
from freewidth.geometry import distance
from freewidth.geometry.distance import Geometry
from freewidth.geometry.metrics import TABLE, metric_named
from freewidth.kernels.bitset import pack

_LONGEST = {getattr(distance, line.kind): line.longest for line in TABLE} | {distance.BIT_HAMMING: 1.0}
# Covers the rounding of any sum of distances that stands in for an exact bound.
ROUNDING = 1e-12
_UNIT_ROUNDING = 1e-13  # a pool's directions have this near to length 1 already, and are not copied
_CHORD_ERROR = 2e-15  # of the distance between two computed unit vectors
_CELLS_AT_ONCE = 1 << 18


def _on_the_sphere(degrees: np.ndarray) -> np.ndarray:
    # One place has one vector: 180° east is 180° west, and a pole has no longitude.
    latitude, longitude = np.radians(degrees[:, 0]), np.radians(degrees[:, 1] % 360)
    ring = np.where(np.abs(degrees[:, 0]) == 90, 0.0, np.cos(latitude))
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


def _read_only(array: np.ndarray) -> np.ndarray:
    """Numba compiles once for writable arrays and once for others, so it only ever sees the latter."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True)
class Space:
    geometry: Geometry

    @classmethod
    def from_features(cls, features: np.ndarray, metric: str) -> "Space":
        line, (size, columns) = metric_named(metric), features.shape
        kind = getattr(distance, line.kind)
        points, words = features, np.empty((size, 0), np.int64)
        if features.dtype == np.bool_:
            kind = distance.BIT_HAMMING if kind == distance.HAMMING else kind
            points, words = np.empty((size, 0)), pack(features)
        elif line.form == "directions" and columns:
            is_unit = np.abs(np.einsum("ij,ij->i", features, features) - 1).max() < _UNIT_ROUNDING
            points = features if is_unit else unit_rows(features)
        elif line.form == "places" and columns:
            points = _on_the_sphere(features)
        return cls(Geometry(kind, _read_only(points), _read_only(words), columns))

    @property
    def size(self) -> int:
        return len(self.geometry.points)

    @property
    def is_matrix(self) -> bool:
        """A given matrix need be neither a metric nor of negative type. Every other space is both."""
        return self.geometry.kind == distance.MATRIX

    @property
    def is_euclidean(self) -> bool:
        """Whether distances are a function of the squared distance between `geometry.points`."""
        return self.geometry.kind <= distance.COSINE

    @property
    def has_loose_pull_ceilings(self) -> bool:
        return self.geometry.kind == distance.EUCLIDEAN

    @property
    def is_square_of_metric(self) -> bool:
        """Whether the triangle inequality holds only for the roots of the distances."""
        return self.geometry.kind in (distance.SQUARED, distance.COSINE)

    @property
    def pair_work(self) -> int:
        """About how many nanoseconds one distance takes."""
        if self.is_matrix:
            return 3
        if self.geometry.kind == distance.HAVERSINE:
            return 20
        return 5 + self.geometry.points.shape[1] // 5 + self.geometry.words.shape[1]

    @cached_property
    def whole(self) -> bool:
        """Whether every distance is a whole number."""
        kind, points = self.geometry.kind, self.geometry.points
        on_a_line = kind == distance.EUCLIDEAN and points.shape[1] == 1
        if kind not in (distance.SQUARED, distance.MANHATTAN, distance.MATRIX) and not on_a_line:
            return False
        parts = (points[span] for span in spans(self.size, _CELLS_AT_ONCE // max(1, points.shape[1])))
        return all((part == np.rint(part)).all() for part in parts)

    @cached_property
    def diameter_bound(self) -> float:
        """No distance is larger."""
        if self.is_matrix:
            return float(self.geometry.points.max())
        from_first = np.zeros(self.size)
        return self.across(
            float(from_first[distance.fold_in(self.geometry, 0, True, from_first, 0, self.size)])
        )

    def rounding_error(self, total: float, pairs: int) -> float:
        """How far a sum of distances can be off because directions or places were rounded to unit vectors."""
        if self.geometry.kind == distance.COSINE:
            return _CHORD_ERROR * math.sqrt(2 * pairs * total) + pairs * _CHORD_ERROR**2
        return pairs * _CHORD_ERROR * distance.EARTH_RADIUS_KM * (self.geometry.kind == distance.HAVERSINE)

    def across(self, radius: float) -> float:
        """The largest distance between two rows that both lie within `radius` of a third."""
        across = radius * (4 if self.is_square_of_metric else 2)
        return min(across, _LONGEST[self.geometry.kind]) * (1 + ROUNDING)

    def from_squared(self, squared: float) -> float:
        """The distance between two points of a Euclidean space whose squared distance this is."""
        return distance.from_squared.py_func(self.geometry.kind, squared)

    def as_metric(self, length: float) -> float:
        return math.sqrt(max(length, 0.0)) if self.is_square_of_metric else length

    def subset(self, rows: np.ndarray) -> "Space":
        points = self.block(rows, rows) if self.is_matrix else self.geometry.points[rows]
        words = self.geometry.words[rows]
        return Space(self.geometry._replace(points=_read_only(points), words=_read_only(words)))

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The distances from each of `rows` to each of `columns`."""
        out = np.empty((len(rows), len(columns)))
        width = min(len(columns), distance.TILE) + 8  # rows a power of two apart would compete for the cache
        tile = np.empty((self.geometry.columns if self.is_euclidean else 0, width))
        distance.fill_block(self.geometry, np.array(rows, np.int64), np.array(columns, np.int64), tile, out)
        return out

    def smallest_and_total(self, rows: np.ndarray, first: int = 0) -> tuple[float, float]:
        """The smallest distance and the sum over the pairs of these rows, less those within rows[:first]."""
        return distance.smallest_and_total(self.geometry, np.array(rows, np.int64), first)
