"""Rows that are alike in score and groups, which no rule can tell apart."""

from dataclasses import dataclass

import numpy as np

from freewidth.arrays import best_of_each
from freewidth.quota.model import Membership


@dataclass(frozen=True)
class Kinds:
    """Numbered by cell and then by falling gain, an order that no other row affects."""

    cells: np.ndarray
    sets: np.ndarray  # [kinds, columns]
    gains: np.ndarray
    sizes: np.ndarray

    def among(self, kinds: np.ndarray) -> "Kinds":
        return Kinds(self.cells[kinds], self.sets[kinds], self.gains[kinds], self.sizes[kinds])


def kinds_of(
    membership: Membership, seats: int, gains: np.ndarray | None
) -> tuple[Kinds, np.ndarray, np.ndarray]:
    """The kinds that might take one of these seats, their rows, and the kind of each. None is included."""
    rows = np.delete(np.arange(len(membership.cell_of)), membership.included)
    cells = membership.cell_of[rows].astype(np.int64)
    values, rank = np.zeros(1), np.zeros_like(cells)
    if gains is not None:
        # A row with that many better ones in its own cell is in no best selection.
        merits, lowest = gains[rows], np.full(len(membership.cell_sizes), np.inf)
        leaders = best_of_each(cells, merits, seats)
        np.minimum.at(lowest, cells[leaders], merits[leaders])
        kept = merits >= lowest[cells]
        rows, cells = rows[kept], cells[kept]
        values, rank = np.unique(-merits[kept], return_inverse=True)
    keys, kind_of, sizes = np.unique(cells * len(values) + rank, return_inverse=True, return_counts=True)
    cells = keys // len(values)
    return Kinds(cells, membership.cell_sets[cells], -values[keys % len(values)], sizes), rows, kind_of
