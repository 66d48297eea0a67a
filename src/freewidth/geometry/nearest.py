"""Each row's nearest pick."""

import numpy as np

from freewidth.arrays import spans
from freewidth.geometry.space import Space

_ENTRIES_IN_CACHE = 1 << 16


def nearest_of(space: Space, picks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every row, the place in `picks` of the nearest one, and its distance. A pick is its own nearest."""
    seats, lengths = np.empty(space.size, np.int64), np.empty(space.size)
    for span in spans(space.size, max(256, _ENTRIES_IN_CACHE // len(picks))):
        block = space.block(picks, np.arange(span.start, span.stop))
        seats[span], lengths[span] = block.argmin(axis=0), block.min(axis=0)
    seats[picks] = np.arange(len(picks))
    return seats, lengths
