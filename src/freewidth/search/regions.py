"""Regions to branch on, where ruling out one row would only let a near copy in.

A relaxation gives a region s seats, and every selection gives it at most ⌊s⌋ or at least ⌊s⌋ + 1. That is
so for any set of rows, so no proof rests on the choice made here:

    region = choose_region(space, rows, fractions)  # None: branch on a row instead
    inside = region.holds(space, candidates)  # work it out once, for both branches
    # One branch caps `inside` at region.fewer seats, and the other gives it a floor of region.fewer + 1.

The cluster tree is built when it is asked for, on the rows that have a fraction, so it never cuts through a
crowd that the relaxation uses. Every other row goes with the nearest of them. Regions that are chosen at
different nodes may overlap.
"""

import math
from dataclasses import dataclass

import numpy as np

from freewidth.arrays import largest, spans
from freewidth.geometry.space import Space

_MOST_LEAVES = 400
_NEARLY_WHOLE = 1e-3
_CELLS_IN_CACHE = 1 << 16


@dataclass(frozen=True)
class Region:
    """The rows that are nearer to a leaf that is `inside` than to any other leaf."""

    leaves: np.ndarray  # rows of the space
    inside: np.ndarray  # bool, for each leaf
    seats: float  # the sum of its rows' fractions
    separation: float  # the least distance from a leaf inside to one outside

    @property
    def fewer(self) -> int:
        return math.floor(self.seats)

    def holds(self, space: Space, rows: np.ndarray) -> np.ndarray:
        held = np.empty(len(rows), np.bool_)
        for span in spans(len(rows), _CELLS_IN_CACHE // len(self.leaves)):
            lengths = space.block(self.leaves, rows[span])
            held[span] = lengths[self.inside].min(axis=0) < lengths[~self.inside].min(axis=0)
        return held


def choose_region(space: Space, rows: np.ndarray, fractions: np.ndarray) -> Region | None:
    """The cluster that is best separated and farthest from whole seats; None if none is both.

    `fractions` are the seats of `rows` in a relaxation. Rows that are already chosen may be given, with 1.
    """
    rows, fractions = rows[fractions > 0], fractions[fractions > 0]
    if len(rows) < 2:
        return None
    leaves = rows[largest(fractions, _MOST_LEAVES)]
    lengths = space.block(leaves, rows)
    clusters, separations = _single_linkage(space.block(leaves, leaves))
    seats = clusters @ np.bincount(lengths.argmin(axis=0), fractions, len(leaves))
    part = seats % 1
    merits = separations * (part * (1 - part) - _NEARLY_WHOLE)
    best = int(merits.argmax())
    if merits[best] <= 0:
        return None
    return Region(leaves, clusters[best], float(seats[best]), float(separations[best]))


def _single_linkage(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[clusters, leaves]: who is in each cluster but the root; and each one's distance from the rest."""
    from scipy.cluster.hierarchy import linkage

    size = len(lengths)
    merges = linkage(lengths[np.triu(np.ones((size, size), np.bool_), 1)], "single")
    children = merges[:, :2].astype(np.int64)
    clusters, separations = np.eye(2 * size - 2, size, dtype=np.bool_), np.empty(2 * size - 2)
    for parent, (left, right) in enumerate(children[:-1].tolist(), size):
        clusters[parent] = clusters[left] | clusters[right]
    separations[children] = merges[:, 2:3]
    return clusters, separations
