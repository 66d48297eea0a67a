"""Each row's nearest pick."""

import numpy as np

from freewidth.arrays import spans
from freewidth.geometry.space import Space

ENTRIES_IN_CACHE = 1 << 16
_MANY_PICKS = 64


def nearest_of(space: Space, picks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every row, the place in `picks` of the nearest one, and its distance. A pick is its own nearest."""
    seats, lengths = np.empty(space.size, np.int64), np.empty(space.size)
    is_wide = len(picks) >= _MANY_PICKS  # NumPy is quick to search a long row, and slow to search a column
    for span in spans(space.size, max(32 if is_wide else 256, ENTRIES_IN_CACHE // len(picks))):
        rows = np.arange(span.start, span.stop)
        block = space.block(rows, picks) if is_wide else space.block(picks, rows).T
        seats[span] = block.argmin(axis=1)
        lengths[span] = block[rows - span.start, seats[span]]
    seats[picks] = np.arange(len(picks))
    return seats, lengths
