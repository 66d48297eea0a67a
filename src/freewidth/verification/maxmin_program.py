"""Max-min as set packing: at most one row from each set of rows that all lie too close together."""

import numpy as np
from scipy import sparse
from scipy.optimize import LinearConstraint

from freewidth.verification.program import choose
from freewidth.verification.task import Limits, Task


def beat_maxmin(task: Task, distances: np.ndarray, limits: Limits, value: float) -> np.ndarray | None:
    """A selection whose distances all exceed `value`, or None if there is none."""
    close = distances <= value
    np.fill_diagonal(close, True)
    rows = _needed_rows(task, close)
    cliques = _cover(close[np.ix_(rows, rows)])
    return choose(task, limits, rows, [LinearConstraint(cliques, -np.inf, 1)])


def _needed_rows(task: Task, close: np.ndarray) -> np.ndarray:
    """Drop each row that a neighbour can stand in for: one in the same groups, with no conflict of its own
    that the row lacks. Swapping the two keeps any selection valid, so the answer does not change."""
    rows, cells = np.arange(task.size), task.cells()
    while True:
        conflicts = close[np.ix_(rows, rows)].astype(np.float32)  # counts this small are exact in float32
        stands_in = (conflicts @ conflicts == conflicts.sum(axis=1)[:, None]) & (
            cells[rows, None] == cells[rows]
        )
        # Of two rows that can stand in for each other, the earlier stays.
        replaced = (stands_in & ~np.tril(stands_in.T)).any(axis=0) & ~np.isin(rows, task.included)
        if not replaced.any():
            return rows
        rows = rows[~replaced]


def _cover(close: np.ndarray) -> sparse.csr_array:
    """Maximal sets of mutually close rows, one to a matrix row, that hold every close pair between them."""
    uncovered, cliques = close.copy(), []
    for first in range(len(close)):
        while uncovered[first].any():
            clique, joinable = np.zeros(len(close), bool), close[first].copy()
            # Counts the uncovered pairs that each row would bring into the clique.
            brings = np.zeros(len(close), np.int64)
            row = first
            while True:
                clique[row] = True
                joinable &= close[row]
                joinable[row] = False
                if not joinable.any():
                    break
                brings += uncovered[row]
                row = int(np.where(joinable, brings, -1).argmax())
            uncovered[np.ix_(clique, clique)] = False
            cliques.append(sparse.csr_array(clique[None, :]))
    return sparse.vstack(cliques, format="csr", dtype=float)
