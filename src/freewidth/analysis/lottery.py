"""How many of a level's seats went by ticket, and among how many rows."""

from contextlib import suppress
from functools import cached_property

import numpy as np

from freewidth.deadline import NEVER, Deadline, OutOfTime
from freewidth.draw.kinds import Kinds, kinds_of
from freewidth.geometry.averages import BLOCK_CELLS
from freewidth.quota.model import Quota
from freewidth.search.objective import Objective


class Ties:
    """Selections tie if their scores add up alike or, in a blend, their rows agree in score and features."""

    def __init__(
        self,
        objective: Objective,
        features: np.ndarray | None,
        selected: np.ndarray,
        deadline: Deadline = NEVER,
    ) -> None:
        """`selected` holds every row that any selection has, each once."""
        self._objective, self._features, self._deadline = objective, features, deadline
        self._membership, self._selected = objective.membership, selected
        self._by_totals = features is None and len(self._membership.columns) > 1

    def drawn(self, rows: np.ndarray, quota: Quota) -> tuple[int, int] | None:
        """The winners, and all the rows, that some tied selection holds and another lacks.

        None if there are none, or if several columns take more time to count them than is left.
        """
        # A blend holds the count of each kind too, which is like a second column.
        needs_programs = len(self._membership.columns) > 1 or self._features is not None
        if needs_programs and self._deadline.seconds_left() <= 0:
            return None  # merely to set one up for each of thousands of levels would take long
        kinds, members, kind_of = self._kinds
        if not len(members):
            return None
        found = np.minimum(np.searchsorted(members, rows), len(members) - 1)
        is_member = members[found] == rows
        seats = np.bincount(kind_of[found[is_member]], minlength=len(kinds.sizes))
        held = self._membership.counts(rows[~is_member])
        rest, entrants = Quota(quota.floors - held, quota.caps - held), np.empty(0, np.int64)
        if not needs_programs:
            entrants = _by_swaps(kinds, seats, rest)
        elif seats.any():
            entrants = self._by_programs(kinds, seats, rest)
        winners = int(seats[entrants].sum())
        return (winners, int(kinds.sizes[entrants].sum())) if winners else None

    @cached_property
    def _kinds(self) -> tuple[Kinds, np.ndarray, np.ndarray]:
        """Kinds, their ascending rows, and the kind of each. Unless totals count, gains are only names."""
        membership, merits = self._membership, self._objective.merits
        if self._by_totals:
            return kinds_of(membership, max(self._objective.k - len(membership.included), 1), merits)
        rows, names = _alike(merits, self._features, self._selected)
        drawable = ~np.isin(rows, membership.included) & (np.bincount(names)[names] > 1)
        rows, width = rows[drawable], len(membership.cell_sizes)
        keys = names[drawable] * width + membership.cell_of[rows]
        keys, kind_of, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        return Kinds(keys % width, membership.cell_sets[keys % width], keys // width, sizes), rows, kind_of

    def _by_programs(self, kinds: Kinds, seats: np.ndarray, quota: Quota) -> np.ndarray:
        from freewidth.draw.entrants import entering
        from freewidth.draw.face import Face
        from freewidth.draw.narrowing import holding, narrowed
        from freewidth.quota.program import Unresolved

        face = Face.of(kinds, quota, int(seats.sum()))
        with suppress(OutOfTime, Unresolved):
            if self._by_totals:
                face = narrowed(face, kinds.gains, seats, self._deadline)
            else:
                face = holding(face, kinds.gains, seats)
            return entering(face, seats[face.open], self._deadline)
        return np.empty(0, np.int64)


def _by_swaps(kinds: Kinds, seats: np.ndarray, quota: Quota) -> np.ndarray:
    """Under one column the selections are a matroid's bases, so one swap can move any row that can move."""
    sets, names = kinds.sets[:, 0], kinds.gains
    totals = np.bincount(sets, seats, len(quota.floors))[sets]
    can_leave = (seats > 0) & (totals > quota.floors[sets])
    can_enter = (seats < kinds.sizes) & (totals < quota.caps[sets])
    leaving, entering = (np.bincount(names, mask)[names] > 0 for mask in (can_leave, can_enter))
    return np.flatnonzero(
        (can_leave & entering) | (can_enter & leaving) | ((seats > 0) & (seats < kinds.sizes))
    )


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
