"""Where a pool's rows crowd, told so that no one row can be made out."""

import math

import numpy as np

from freewidth.records import Density

# Squares with fewer rows are left blank, and counts are rounded down to a multiple of this.
FEWEST_ROWS = 5
SQUARES_ACROSS = (4, 6, 8, 12, 16, 24, 32)
COVERED = 0.8  # squares shrink while this share of the rows lies in those that are drawn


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
    side = extent / SQUARES_ACROSS[0]
    squares, counts = _crowded_squares(hidden, side)
    for across in SQUARES_ACROSS[1:]:
        finer = _crowded_squares(hidden, extent / across)
        if finer[1].sum() < COVERED * len(hidden):
            break
        side, (squares, counts) = extent / across, finer
    if not len(squares):
        return None
    return Density(
        side=side,
        x=tuple((squares.real * side + 0.0).tolist()),
        y=tuple((squares.imag * side + 0.0).tolist()),
        counts=tuple((counts // FEWEST_ROWS * FEWEST_ROWS).tolist()),
    )


def _crowded_squares(points: np.ndarray, side: float) -> tuple[np.ndarray, np.ndarray]:
    """The squares that hold enough points, as complex numbers, and how many each holds."""
    corners = np.floor(points / side)
    squares, counts = np.unique(corners[:, 0] + 1j * corners[:, 1], return_counts=True)
    return squares[counts >= FEWEST_ROWS], counts[counts >= FEWEST_ROWS]


def _span(points: np.ndarray) -> float:
    return float(np.ptp(points, axis=0).max()) if len(points) else 0.0
