"""Where the selected rows lie in the pool, judged from a bounded sample of it."""

from collections.abc import Iterable

import numpy as np

from freewidth.analysis.density import FEWEST_ROWS, density_of
from freewidth.geometry.metrics import metric_named
from freewidth.geometry.space import Space
from freewidth.pool.model import Pool
from freewidth.records import Level, Projection

PICTURE_ROWS = 2000
REFERENCE_ROWS = 500
PIVOTS = 48
OUTLIER_PIVOTS = 24
DIGITS = 4
# Tukey's "far out": this many interquartile ranges past the upper quartile.
FAR_OUT = 3.0
# Distances crowd together in high dimension, so an outlier must also be this many times the median away.
FAR_RATIO = 2.0
FEWEST_FOR_OUTLIERS = 12
MAP = "longitude and latitude"
_NARROWER = 0.75  # a map of the whole world keeps its usual middle


def far_outliers(pool: Pool, space: Space, rows: np.ndarray) -> np.ndarray:
    """Those of these rows whose mean distance to the pool is far beyond that of most rows."""
    if pool.size < FEWEST_FOR_OUTLIERS:
        return rows[:0]
    reference = _sample(pool.size, REFERENCE_ROWS)
    distances = space.block(np.concatenate([rows, reference]), _evenly(reference, OUTLIER_PIVOTS))
    remoteness = _as_lengths(distances, space).mean(axis=1)
    ordered = np.sort(remoteness[len(rows) :])
    lower, median, upper = (ordered[len(ordered) * quarter // 4] for quarter in (1, 2, 3))
    return rows[remoteness[: len(rows)] > max(upper + FAR_OUT * (upper - lower), FAR_RATIO * median)]


def shown_rows(pool: Pool, levels: Iterable[Level]) -> np.ndarray:
    """The rows that these levels hold, in the order given. The search's other selections stay out."""
    selections = {id(level.rows): level.rows for level in levels}  # most levels share theirs
    is_shown = np.zeros(int(pool.positions.max()) + 1, bool)
    is_shown[list(set().union(*selections.values()))] = True
    rows = np.flatnonzero(is_shown[pool.positions])
    return rows[pool.positions[rows].argsort()]


def picture_of(pool: Pool, space: Space, levels: Iterable[Level], show_pool: bool) -> Projection | None:
    """The picture for a result that shows these levels."""
    return project(pool, space, shown_rows(pool, levels), show_pool) if pool.features.shape[1] else None


def project(pool: Pool, space: Space, selected: np.ndarray, show_pool: bool) -> Projection | None:
    """A 2-D picture of the selected rows, and of a sample of the others: as a density, unless `show_pool`."""
    rows = np.union1d(_sample(pool.size, PICTURE_ROWS), selected)
    if not show_pool and len(rows) - len(selected) < FEWEST_ROWS:
        rows = selected  # axes fitted to so few other rows would tell where those lie
    if not len(rows):
        return None
    rows = rows[np.argsort(pool.positions[rows])]
    points, method = _coordinates(pool, space, rows)
    listed = np.isin(rows, selected) | show_pool
    density = density_of(points[~listed], points[listed])
    rows, points = rows[listed], points[listed]
    span = float(np.ptp(points, axis=0).max()) if len(rows) else 0.0
    x, y = (np.round(points, DIGITS - int(np.ceil(np.log10(span)))) if span else points).T + 0.0
    grouping = pool.groupings[0] if pool.groupings else None
    return Projection(
        method=method,
        rows=tuple(pool.positions[rows].tolist()),
        x=tuple(x.tolist()),
        y=tuple(y.tolist()),
        column=grouping.name if grouping else None,
        groups=tuple(grouping.codes[rows].tolist()) if grouping else (0,) * len(rows),
        density=density,
    )


def _coordinates(pool: Pool, space: Space, rows: np.ndarray) -> tuple[np.ndarray, str]:
    form, width = metric_named(pool.metric).form, pool.features.shape[1]
    if form == "places":
        return _on_a_map(*pool.features[rows].T), MAP
    if form == "coordinates" and width <= 2:
        points = np.zeros((len(rows), 2))
        points[:, :width] = pool.features[rows]
        if width == 2 and pool.feature_names and pool.feature_names[0].casefold() in ("lat", "latitude"):
            points = points[:, ::-1]  # north is up under any metric
        return points, "the two features, as scaled" if width == 2 else "the one feature, as scaled"
    if len(rows) == 1:
        return np.zeros((1, 2)), "no axes"
    if space.is_euclidean and 2 <= width <= PIVOTS:
        points = space.geometry.points[rows]
        return _leading_axes(points - points.mean(axis=0))[0], "the first two principal components"
    # Pivot MDS (Brandes and Pich): classical scaling on the distances to a few rows.
    squares = _as_lengths(space.block(rows, _evenly(rows, PIVOTS)), space) ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    points, lengths = _leading_axes(squares / (np.abs(squares).max() or 1))
    return points / np.sqrt(np.where(lengths > 0, lengths, 1)), "multidimensional scaling of the distances"


def _on_a_map(latitudes: np.ndarray, longitudes: np.ndarray) -> np.ndarray:
    """Places on both sides of the date line stay neighbours, at longitudes beyond 180."""
    around_greenwich, around_date_line = (longitudes + 180) % 360 - 180, longitudes % 360
    is_split = np.ptp(around_date_line) < _NARROWER * np.ptp(around_greenwich)
    return np.column_stack([around_date_line if is_split else around_greenwich, latitudes])


def _leading_axes(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates on the two axes of largest spread, and their singular values."""
    squares, axes = np.linalg.eigh(centred.T @ centred)
    squares, axes = squares[:-3:-1], axes[:, :-3:-1]
    # An axis has no sign of its own; fixing one keeps the picture the same from run to run.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])
    return centred @ axes, np.sqrt(np.maximum(squares, 0))


def _as_lengths(distances: np.ndarray, space: Space) -> np.ndarray:
    return np.sqrt(distances) if space.is_square_of_metric else distances


def _sample(size: int, most: int) -> np.ndarray:
    # Evenly spaced rows would fall in step with a file that cycles through its groups.
    return np.arange(size) if size <= most else np.random.default_rng(0).choice(size, most, replace=False)


def _evenly(rows: np.ndarray, count: int) -> np.ndarray:
    return rows if len(rows) <= count else rows[np.arange(count) * len(rows) // count]
