"""A quota in the form that kernels read."""

from typing import NamedTuple

import numpy as np

from freewidth.kernels.compiled import step
from freewidth.quota.model import Membership, Quota


class Rules(NamedTuple):
    """Choose `need` of some numbered items, with between floors[s] and caps[s] of them in set s."""

    need: int
    sets: np.ndarray  # int64 [items, columns]
    column_starts: np.ndarray
    floors: np.ndarray  # negative where earlier choices have more than met them
    caps: np.ndarray

    @classmethod
    def of(cls, membership: Membership, quota: Quota, k: int, rows: np.ndarray) -> "Rules":
        sets = membership.cell_sets[membership.cell_of[rows]]
        return cls(k, sets, np.array(membership.column_starts), np.array(quota.floors), np.array(quota.caps))

    def among(self, kept: np.ndarray) -> "Rules":
        return Rules(self.need, self.sets[kept], self.column_starts, self.floors, self.caps)

    def binding_sets(self) -> np.ndarray:
        """`sets`, with −1 for those with neither a floor nor a cap, which need not be told apart."""
        return np.where(((self.floors > 0) | (self.caps < self.need))[self.sets], self.sets, -1)

    def after(self, chosen: np.ndarray) -> "Rules":
        """What is left to meet once these items are chosen."""
        counts = np.bincount(self.sets[chosen].ravel(), minlength=len(self.floors))
        return Rules(
            self.need - len(chosen), self.sets, self.column_starts, self.floors - counts, self.caps - counts
        )


@step
def spare_seats(rules: Rules, column: int, counts: np.ndarray, need: int) -> int:
    """How many of `need` seats the floors of one column leave open, beyond the `counts` already chosen."""
    for s in range(rules.column_starts[column], rules.column_starts[column + 1]):
        need -= max(0, rules.floors[s] - counts[s])
    return need


@step
def is_closed(rules: Rules, s: int, counts: np.ndarray, spare: int) -> bool:
    """Whether set s can take no further item: it is full, or the floors of the others claim every seat."""
    return counts[s] >= rules.caps[s] or (spare == 0 and counts[s] >= rules.floors[s])


@step
def breach(rules: Rules, s: int, count: int) -> int:
    """How far a count lies outside the range of set s."""
    return max(0, rules.floors[s] - count) + max(0, count - rules.caps[s])


@step
def total_breach(rules: Rules, counts: np.ndarray) -> int:
    total = 0
    for s in range(len(counts)):
        total += breach(rules, s, counts[s])
    return total


@step
def tally(rules: Rules, item: int, counts: np.ndarray, change: int) -> None:
    for column in range(rules.sets.shape[1]):
        counts[rules.sets[item, column]] += change


@step
def may_swap(rules: Rules, counts: np.ndarray, leaver: int, entrant: int) -> bool:
    """Whether no set that the swap changes would fall below its floor or pass its cap."""
    for column in range(rules.sets.shape[1]):
        left, entered = rules.sets[leaver, column], rules.sets[entrant, column]
        if left != entered and (counts[left] <= rules.floors[left] or counts[entered] >= rules.caps[entered]):
            return False
    return True
