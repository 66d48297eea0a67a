"""How many of a selection's seats were drawn by lot, and among how many rows."""

import numpy as np

from freewidth.geometry.averages import BLOCK_CELLS
from freewidth.quota.model import Quota
from freewidth.search.objective import Objective


class Ties:
    """Rows that the objective cannot tell apart: equal in score and, in a blend, in features."""

    def __init__(self, objective: Objective, features: np.ndarray | None, selected: np.ndarray) -> None:
        """`selected` holds every row that any selection has, each once."""
        self._membership = membership = objective.membership
        rows, kinds = _alike(objective.merits, features, selected)
        drawable = ~np.isin(rows, membership.included) & (np.bincount(kinds)[kinds] > 1)
        rows, kinds = rows[drawable], kinds[drawable]
        # Rows of one kind and one cell form a lot.
        cell_count = len(membership.cell_sizes)
        keys = kinds * cell_count + membership.cell_of[rows]
        lots, self._sizes = np.unique(keys, return_counts=True)
        self._kinds, self._sets = lots // cell_count, membership.cell_sets[lots % cell_count]
        is_selected = np.isin(rows, selected)
        self._rows, self._lot_of = rows[is_selected], np.searchsorted(lots, keys[is_selected])
        self._classes: dict[bytes, np.ndarray] = {}

    def drawn(self, rows: np.ndarray, quota: Quota) -> tuple[int, int] | None:
        """How many chosen rows a tied row could replace within the quota, and how many rows took part."""
        if not len(self._rows):
            return None
        found = np.minimum(np.searchsorted(self._rows, rows), len(self._rows) - 1)
        taken = np.bincount(self._lot_of[found[self._rows[found] == rows]], minlength=len(self._sizes))
        left, counts = self._sizes - taken, self._membership.counts(rows)
        replaceable, rivals = np.zeros((2, len(taken)), bool)
        entering = self._by_pinned_columns(np.flatnonzero(left), counts >= quota.caps)
        for at_floor, out in self._by_pinned_columns(np.flatnonzero(taken), counts <= quota.floors):
            for at_cap, into in entering:
                # A swap must stay within its set in each column where it would break a floor or a cap.
                classes = self._classes_by(at_floor | at_cap)
                replaceable[out] |= _among(classes[out], classes[into], len(taken))
                rivals[into] |= _among(classes[into], classes[out], len(taken))
        seats = int(taken[replaceable].sum())
        return (seats, seats + int(left[rivals].sum())) if seats else None

    def _by_pinned_columns(self, lots: np.ndarray, pinned: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """These lots, split by the columns in which their set is pinned, each part with a mask of those."""
        parts = []
        masks = pinned[self._sets[lots]]
        while len(lots):
            same = (masks == masks[0]).all(axis=1)
            parts.append((masks[0], lots[same]))
            lots, masks = lots[~same], masks[~same]
        return parts

    def _classes_by(self, columns: np.ndarray) -> np.ndarray:
        """A number for each lot, the same for those of one kind that share their sets in these columns."""
        key = columns.tobytes()
        if key not in self._classes:
            table = np.column_stack([self._kinds, self._sets[:, columns]])
            self._classes[key] = np.unique(table, axis=0, return_inverse=True)[1].ravel()
        return self._classes[key]


def _among(numbers: np.ndarray, others: np.ndarray, limit: int) -> np.ndarray:
    """`np.isin` for numbers below `limit`, without its set-up, which would dominate here."""
    present = np.zeros(limit, bool)
    present[others] = True
    return present[numbers]


def _alike(
    gains: np.ndarray | None, features: np.ndarray | None, selected: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Rows that may tie with a selected one, and a number that is the same for rows that do tie."""
    assert gains is not None, "only scores are drawn by lot"
    values = np.unique(gains[selected])
    kinds = np.minimum(np.searchsorted(values, gains), len(values) - 1)
    rows = np.flatnonzero(values[kinds] == gains)
    kinds = kinds[rows]
    if features is None or len(rows) == len(values):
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
