"""Where a pool's rows crowd, told so that no one row can be made out."""

import math

import numpy as np

from freewidth.records import Density

# Squares with fewer rows are left blank, and counts are rounded down to a multiple of this.
FEWEST_ROWS = 5
MOST_SQUARES_ACROSS, FEWEST_SQUARES_ACROSS = 32, 3
COVERED = 0.8  # squares grow until this share of the rows lies in those that are drawn
_GROWTH = 1.25


def density_of(hidden: np.ndarray, shown: np.ndarray) -> Density | None:
    """The density of the `hidden` points [rows, 2]; None if no square holds enough of them.

    The grid starts at the origin and is sized by the shown points and the bulk of the others, so its edges
    and its extent mark no hidden row.
    """
    if len(hidden) < FEWEST_ROWS:
        return None
    inner = np.sort(hidden, axis=0)[FEWEST_ROWS - 1 : len(hidden) - FEWEST_ROWS + 1]
    extent = max(_span(shown), _span(inner))
    # A power of two, since the exact extent would give away the rows at its ends.
    extent = 2.0 ** round(math.log2(extent)) if extent else 1.0
    side = extent / MOST_SQUARES_ACROSS
    while True:
        corners = np.floor(hidden / side)
        squares, counts = np.unique(corners[:, 0] + 1j * corners[:, 1], return_counts=True)
        drawn = counts >= FEWEST_ROWS
        if counts[drawn].sum() >= COVERED * len(hidden) or side * _GROWTH > extent / FEWEST_SQUARES_ACROSS:
            break
        side *= _GROWTH
    if not drawn.any():
        return None
    return Density(
        side=side,
        x=tuple((squares[drawn].real * side + 0.0).tolist()),
        y=tuple((squares[drawn].imag * side + 0.0).tolist()),
        counts=tuple((counts[drawn] // FEWEST_ROWS * FEWEST_ROWS).tolist()),
    )


def _span(points: np.ndarray) -> float:
    return float(np.ptp(points, axis=0).max()) if len(points) else 0.0
