"""A quota is a count range on each of several sets of rows."""

from dataclasses import dataclass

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

    def counts(self, rows: np.ndarray) -> np.ndarray:
        """How many of these rows lie in each set."""
        return np.bincount(self.cell_sets[self.cell_of[rows]].ravel(), minlength=self.set_count)


@dataclass(frozen=True)
class Quota:
    """Between `floors[s]` and `caps[s]` selected rows lie in set s (int64; a cap of k is no cap)."""

    floors: np.ndarray
    caps: np.ndarray
