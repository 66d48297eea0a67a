"""The study's second baseline: make the best single swap until none helps."""

import numpy as np

from freewidth.quota.model import Membership, Quota
from freewidth.search.objective import Objective


def swap_until_stuck(objective: Objective, quota: Quota, start: np.ndarray) -> np.ndarray:
    """Rows that no swap of one row within the quota improves. `start` must meet the quota."""
    rows, everyone = np.sort(start), np.arange(objective.space.size)
    lengths = objective.space.block(rows, everyone)  # [seat, row]
    while True:
        value = objective.value(np.sort(rows))
        entrants, values = objective.values_after_swaps(rows, lengths, value)
        values[~_allowed_swaps(objective.membership, quota, rows, entrants)] = -np.inf
        if values.max(initial=-np.inf) <= value + 2 * objective.tolerance(value):
            return np.sort(rows)
        seat, place = divmod(int(values.argmax()), len(entrants))
        rows[seat] = entrants[place]
        lengths[seat] = objective.space.block(rows[seat : seat + 1], everyone)[0]


def _allowed_swaps(
    membership: Membership, quota: Quota, rows: np.ndarray, entrants: np.ndarray
) -> np.ndarray:
    counts = membership.counts(rows)
    leaving, entering = membership.cell_sets[membership.cell_of[rows], None], membership.cell_sets[None]
    room = (counts > quota.floors)[leaving] & (counts < quota.caps)[entering]
    allowed = ((leaving == entering) | room).all(axis=2)[:, membership.cell_of[entrants]]
    if len(membership.included):
        allowed[np.isin(rows, membership.included)] = False
    return allowed
