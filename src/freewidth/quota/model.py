"""A quota is a count range on each of several sets of rows."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np


@dataclass(frozen=True)
class Membership:
    """Which sets each row lies in.

    Every quota column splits the rows into sets (its groups), numbered on from the column before.
    A cell holds the rows that agree in every column; no cell is empty. A pool without groups has
    one column with one set.
    """

    cell_of: np.ndarray  # int32 [rows]
    cell_sets: np.ndarray  # int64 [cells, columns]: the set that each cell lies in
    cell_sizes: np.ndarray  # int64 [cells]
    column_starts: np.ndarray  # int64 [columns + 1]: each column's first set, then the number of sets
    included: np.ndarray  # int64 rows that every selection must hold

    @property
    def set_count(self) -> int:
        return int(self.column_starts[-1])

    @cached_property
    def columns(self) -> tuple[slice, ...]:
        """Each column's run of sets."""
        return tuple(slice(start, stop) for start, stop in pairwise(self.column_starts.tolist()))

    @cached_property
    def set_sizes(self) -> np.ndarray:
        return self.set_totals(self.cell_sizes)

    @cached_property
    def included_cells(self) -> np.ndarray:
        """How many included rows lie in each cell."""
        return np.bincount(self.cell_of[self.included], minlength=len(self.cell_sizes))

    def counts(self, rows: np.ndarray) -> np.ndarray:
        """How many of these rows lie in each set."""
        return np.bincount(self.cell_sets[self.cell_of[rows]].ravel(), minlength=self.set_count)

    def set_totals(self, cell_counts: np.ndarray) -> np.ndarray:
        """Counts per cell, added up into counts per set."""
        weights = np.repeat(cell_counts, self.cell_sets.shape[1])
        return np.bincount(self.cell_sets.ravel(), weights, self.set_count).astype(np.int64)


@dataclass(frozen=True)
class Quota:
    """Between `floors[s]` and `caps[s]` selected rows lie in set s (int64; a cap of k is no cap)."""

    floors: np.ndarray
    caps: np.ndarray

    def admits(self, counts: np.ndarray) -> bool:
        """Whether a selection with these counts per set meets the quota."""
        return bool(((self.floors <= counts) & (counts <= self.caps)).all())


@dataclass(frozen=True)
class PickTuning:
    """Sizes at which the search for the best total gain changes its method."""

    sort_everything: int = 2048  # up to this many rows, one sort of them all beats trimming each cell first
    solved_whole: int = 500  # variables in an integer program
    first_core: float = 6  # variables for each set, in the first part of a larger program that is solved


USUAL_PICK = PickTuning()
