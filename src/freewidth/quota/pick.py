"""What a quota allows: whether it can be met, and the best total gain under it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from freewidth.arrays import order_by
from freewidth.deadline import NEVER, Deadline
from freewidth.quota.fill import fill
from freewidth.quota.model import USUAL_PICK, Membership, PickTuning, Quota


def feasible_counts(
    membership: Membership, quota: Quota, k: int, taken: np.ndarray | None = None, deadline: Deadline = NEVER
) -> np.ndarray | None:
    """How many rows to take from each cell so that k rows meet the quota; None if nothing does.

    `taken` counts, per cell, the rows already chosen, the included ones among them.
    """
    lowest = membership.included_cells if taken is None else np.maximum(taken, membership.included_cells)
    ranges = _count_ranges(membership, quota, k, lowest)
    if ranges is None:
        return None
    if len(membership.columns) == 1:
        fewest, most = (counts[membership.cell_sets[:, 0]] for counts in ranges)
        return fewest + hand_out(k - int(fewest.sum()), most - fewest)
    counts = fill(membership, quota, k, lowest, deadline)
    if counts is not None:
        return counts
    from freewidth.quota.program import any_counts

    return any_counts(membership, quota, k, lowest, deadline)


def rows_meeting(
    membership: Membership,
    quota: Quota,
    k: int,
    near: np.ndarray | None,
    gains: np.ndarray | None,
    deadline: Deadline = NEVER,
) -> np.ndarray | None:
    """Some k ascending rows that meet the quota, many of them from `near`; None if nothing meets it."""
    lowest, cell_of = membership.included_cells, membership.cell_of
    if _count_ranges(membership, quota, k, lowest) is None:
        return None
    near = np.setdiff1d(membership.included if near is None else near, membership.included)
    if gains is not None:
        near = near[np.argsort(-gains[near], kind="stable")]
    counts = fill(membership, quota, k, lowest, deadline, cell_of[near])
    if counts is None and (counts := feasible_counts(membership, quota, k, deadline=deadline)) is None:
        return None
    return rows_with(membership, counts, near, gains)


def rows_with(
    membership: Membership, counts: np.ndarray, near: np.ndarray, gains: np.ndarray | None
) -> np.ndarray:
    """Ascending rows with these counts per cell: the included ones, then those of `near`, then by gain."""
    cell_of = membership.cell_of
    # Shuffled, so that file order settles no tie.
    rows = np.random.default_rng(0).permutation(np.flatnonzero((counts > 0)[cell_of]))
    merit = np.zeros(len(rows)) if gains is None else gains[rows]
    rows = rows[np.lexsort((-merit, ~np.isin(rows, near), ~np.isin(rows, membership.included)))]
    return np.sort(rows[places_among_equals(cell_of[rows]) < counts[cell_of[rows]]])


def rule_nothing_out(membership: Membership, quotas: Sequence[Quota], k: int) -> np.ndarray:
    """For each quota, whether every k rows that hold the included ones meet it."""
    included, sizes = membership.counts(membership.included), membership.set_sizes
    fewest = np.maximum(included, k - (len(membership.cell_of) - sizes))
    most = np.minimum(sizes, k - (len(membership.included) - included))
    floors, caps = np.array([quota.floors for quota in quotas]), np.array([quota.caps for quota in quotas])
    return ((floors <= fewest) & (caps >= most)).all(axis=1)


def hand_out(seats: int, room: np.ndarray) -> np.ndarray:
    """Fill each place's room in turn until the seats run out."""
    return np.diff(np.minimum(np.cumsum(room), max(seats, 0)), prepend=0)


@dataclass(frozen=True)
class Ranking:
    """Each cell's k best rows, which are all that any quota can want, in order of merit.

    Included rows come first, then higher gains, then lower lottery ranks.
    """

    membership: Membership
    k: int
    rows: np.ndarray
    gains: np.ndarray
    lottery: np.ndarray
    sets: np.ndarray  # [ranked rows, columns]
    places: np.ndarray  # [ranked rows, columns]: how many rows of the same set come earlier
    tuning: PickTuning

    @classmethod
    def of(
        cls,
        membership: Membership,
        k: int,
        gains: np.ndarray,
        lottery: np.ndarray,
        tuning: PickTuning = USUAL_PICK,
    ) -> "Ranking":
        merit = gains
        if len(membership.included):
            merit = gains.astype(np.float64)
            merit[membership.included] = np.inf
        rows = _contenders(membership, k, merit, lottery, tuning)
        rows = rows[np.lexsort((lottery[rows], -merit[rows]))]
        rows = rows[places_among_equals(membership.cell_of[rows]) < k]
        sets = membership.cell_sets[membership.cell_of[rows]]
        places = np.column_stack([places_among_equals(column) for column in sets.T])
        return cls(membership, k, rows, gains[rows], lottery[rows], sets, places, tuning)

    def best(self, quota: Quota, deadline: Deadline = NEVER) -> np.ndarray | None:
        """The ascending rows with the best total gain under the quota; None if it cannot be met."""
        membership = self.membership
        ranges = _count_ranges(membership, quota, self.k, membership.included_cells)
        if ranges is None:
            return None
        # The best pick under one column alone is the answer whenever it suits the others too.
        for column in range(len(membership.columns)):
            rows = self._best_under_column(column, *ranges)
            if quota.admits(membership.counts(rows)):
                return np.sort(rows)
        return self._best_by_program(quota, deadline)

    def _best_under_column(self, column: int, fewest: np.ndarray, most: np.ndarray) -> np.ndarray:
        sets, places = self.sets[:, column], self.places[:, column]
        chosen = places < fewest[sets]
        allowed = np.flatnonzero(~chosen & (places < most[sets]))
        chosen[allowed[: self.k - np.count_nonzero(chosen)]] = True
        return self.rows[chosen]

    def _best_by_program(self, quota: Quota, deadline: Deadline) -> np.ndarray | None:
        from freewidth.quota.program import best_rows

        membership = self.membership
        included, held = membership.included, membership.counts(membership.included)
        rest = slice(len(included), None)
        chosen = best_rows(
            self.sets[rest],
            Quota(quota.floors - held, quota.caps - held),
            self.k - len(included),
            membership.cell_of[self.rows[rest]],
            self.gains[rest],
            self.lottery[rest],
            deadline,
            self.tuning,
        )
        return None if chosen is None else np.sort(np.concatenate([included, self.rows[rest][chosen]]))


def _count_ranges(
    membership: Membership, quota: Quota, k: int, lowest: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """The fewest and most rows that each set may get; None if some column alone cannot make k of that."""
    fewest = np.maximum(quota.floors, membership.set_totals(lowest))
    most = np.minimum(quota.caps, membership.set_sizes)
    if (fewest > most).any():
        return None
    if all(fewest[column].sum() <= k <= most[column].sum() for column in membership.columns):
        return fewest, most
    return None


def _contenders(
    membership: Membership, k: int, merit: np.ndarray, lottery: np.ndarray, tuning: PickTuning
) -> np.ndarray:
    """Rows among which are the k best of every cell, found in linear time."""
    if len(merit) <= tuning.sort_everything:
        return np.arange(len(merit))
    sizes = membership.cell_sizes
    by_cell, ends = order_by(membership.cell_of, len(sizes)), np.cumsum(sizes)
    large = sizes > max(k, 64)
    kept = [by_cell[np.repeat(~large, sizes)]]
    for cell in np.flatnonzero(large):
        rows = by_cell[ends[cell] - sizes[cell] : ends[cell]]
        values = merit[rows]
        last = np.partition(values, -k)[-k]
        above, tied = rows[values > last], rows[values == last]
        wanted = k - len(above)
        kept += [above, tied[np.argpartition(lottery[tied], wanted - 1)[:wanted]]]
    return np.concatenate(kept)


def places_among_equals(keys: np.ndarray) -> np.ndarray:
    """For each entry, how many earlier entries have the same key."""
    sizes = np.bincount(keys)
    order = order_by(keys, len(sizes))
    places = np.empty(len(keys), np.int64)
    places[order] = np.arange(len(keys)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return places
