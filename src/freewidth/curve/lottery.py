"""How many of a selection's seats were drawn by lot, and among how many rows."""

from collections import defaultdict

import numpy as np

from freewidth.curve.goal import Goal
from freewidth.curve.spread import BLOCK_CELLS
from freewidth.quota.model import Quota


class Ties:
    """Rows that the objective cannot tell apart: equal in score and, in a blend, in features."""

    def __init__(self, goal: Goal, selected: np.ndarray) -> None:
        """`selected` holds every row that any selection has, each once."""
        self._membership = membership = goal.problem.membership
        rows, kinds = _alike(goal, selected)
        drawable = ~np.isin(rows, membership.included) & (np.bincount(kinds)[kinds] > 1)
        rows, kinds = rows[drawable], kinds[drawable]
        # A row's key is its kind and its cell.
        self._cell_count = len(membership.cell_sizes)
        self._rows, self._keys = rows, kinds * self._cell_count + membership.cell_of[rows]
        self._stock = self._by_kind(self._keys)

    def drawn(self, rows: np.ndarray, quota: Quota) -> tuple[int, int] | None:
        """How many chosen rows a tied row could replace within the quota, and how many rows took part."""
        if not len(self._rows):
            return None
        membership = self._membership
        found = np.minimum(np.searchsorted(self._rows, rows), len(self._rows) - 1)
        chosen = self._by_kind(self._keys[found[self._rows[found] == rows]])
        counts = membership.counts(rows)
        may_lose, may_gain = counts > quota.floors, counts < quota.caps
        seats = rivals = 0
        for kind, taken in chosen.items():
            stock = self._stock[kind]
            left = {cell: spare for cell, count in stock.items() if (spare := count - taken.get(cell, 0))}
            if not left:
                continue
            out, into = membership.cell_sets[list(taken)][:, None], membership.cell_sets[list(left)][None]
            swappable = ((out == into) | (may_lose[out] & may_gain[into])).all(axis=2)
            seats += int(swappable.any(axis=1) @ np.array(list(taken.values())))
            rivals += int(swappable.any(axis=0) @ np.array(list(left.values())))
        return (seats, seats + rivals) if seats else None

    def _by_kind(self, keys: np.ndarray) -> dict[int, dict[int, int]]:
        """For each kind of row, how many of them each cell has."""
        tally: dict[int, dict[int, int]] = defaultdict(dict)
        distinct, counts = np.unique(keys, return_counts=True)
        for key, count in zip(distinct.tolist(), counts.tolist(), strict=True):
            tally[key // self._cell_count][key % self._cell_count] = count
        return tally


def _alike(goal: Goal, selected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows that may tie with a selected one, and a number that is the same for rows that do tie."""
    gains, features = goal.problem.gains, goal.pool.features
    assert gains is not None, "only scores are drawn by lot"
    values = np.unique(gains[selected])
    kinds = np.minimum(np.searchsorted(values, gains), len(values) - 1)
    rows = np.flatnonzero(values[kinds] == gains)
    kinds = kinds[rows]
    if not goal.problem.pair_weight or len(rows) == len(values):
        return rows, kinds
    # Equal rows have equal checksums, which leaves few to compare in full.
    weights = np.sqrt(np.arange(2, features.shape[1] + 2))
    blocks = np.array_split(rows, 1 + len(rows) * len(weights) // BLOCK_CELLS)
    checksums = np.concatenate([(features[block] * weights).sum(axis=1) for block in blocks])
    near = np.isin(checksums, checksums[np.searchsorted(rows, selected)])
    rows, kinds = rows[near], kinds[near]
    # Adding zero turns -0.0 into 0.0, so that equal rows have equal bytes.
    table = np.column_stack([kinds, features[rows] + 0.0])
    return rows, np.unique(table.view(f"V{table.strides[0]}").ravel(), return_inverse=True)[1]
