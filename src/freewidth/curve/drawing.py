"""The draw among the best selections of `select`, and what its record may say of it."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from freewidth.curve.instance import Instance
from freewidth.deadline import NEVER, Deadline
from freewidth.draw.lots import Draw, draw
from freewidth.draw.tickets import with_tickets
from freewidth.pool.model import Grouping, Pool
from freewidth.pool.secrets import sealed_by
from freewidth.quota.membership import membership_of
from freewidth.quota.model import Membership, Quota
from freewidth.quota.pick import rule_nothing_out
from freewidth.records import DrawRecord, GroupChance
from freewidth.search.objective import Outcome


class Draws:
    """Draws on one pool, by score alone or by lot alone."""

    def __init__(self, instance: Instance, best: Outcome) -> None:
        """`best` is what the search found without a quota."""
        self._instance, self._best = instance, best
        self.is_lottery = not instance.request.entry.needs

    def under(self, quota: Quota, found: Outcome, deadline: Deadline) -> Draw | None:
        """None unless the search has proven which selections are best."""
        membership = self._instance.scheme.membership
        if rule_nothing_out(membership, [quota], self._instance.request.k)[0]:
            return self.without_quota
        return self._draw(self._instance.pool, membership, quota, found, deadline)

    @cached_property
    def without_quota(self) -> Draw | None:
        """What a call without groups draws."""
        pool = self._instance.pool
        if pool.groupings:  # the tickets of rows that are otherwise identical depend on their groups
            pool = with_tickets(replace(pool, groupings=()), self._instance.seed)
        quota = Quota(np.zeros(1, np.int64), np.full(1, self._instance.request.k))
        return self._draw(pool, membership_of(pool), quota, self._best, NEVER)

    def outcome(self, found: Outcome, drawn: Draw | None) -> Outcome:
        """The search's outcome with the rows that were drawn. A lottery is worth its smallest chance."""
        if drawn is None:
            return found
        if not self.is_lottery:
            return replace(found, rows=drawn.rows)
        value = float(drawn.chances.min())
        # Rows without a chance are proven to be so, unless time ran out before all entrants were known.
        bound = 0.0 if drawn.smallest and not value else drawn.bound
        tolerance = self._instance.objective.relative_tolerance / 2 * value
        return Outcome(drawn.rows, value, value if bound <= value + tolerance else bound, tolerance)

    def _draw(
        self, pool: Pool, membership: Membership, quota: Quota, found: Outcome, deadline: Deadline
    ) -> Draw | None:
        instance, tickets = self._instance, pool.tickets
        assert tickets is not None, "an objective with a draw deals tickets"
        if found.rows is None or (found.value < found.bound and not self.is_lottery):
            return None
        gains = None if self.is_lottery else instance.objective.merits
        return draw(
            membership, quota, instance.request.k, gains, tickets, instance.seed, deadline, found.rows
        )


def record_of(instance: Instance, drawn: Draw, shown: np.ndarray) -> DrawRecord:
    """`shown` are the rows of the selections that the result names."""
    pool = instance.pool
    entrants = np.flatnonzero((drawn.chances > 0) & (drawn.chances < 1))
    return DrawRecord(
        seats=int(drawn.seats),
        entrants=int(drawn.entrants),
        smallest=float(drawn.smallest),
        bound=float(drawn.bound),
        leximin=bool(drawn.is_leximin),
        groups={
            each.name: _chances(each, entrants, drawn.chances[entrants], shown) for each in pool.groupings
        },
        mix=sealed_by(pool, drawn.mix.packed(pool.positions)),
    )


def _chances(
    grouping: Grouping, entrants: np.ndarray, chances: np.ndarray, shown: np.ndarray
) -> dict[str, GroupChance]:
    width, codes = len(grouping.labels), grouping.codes[entrants]
    counts, lowest = np.bincount(codes, minlength=width), np.ones(width)
    means = np.bincount(codes, chances, width) / np.maximum(counts, 1)
    np.minimum.at(lowest, codes, chances)
    unshown = np.bincount(np.delete(grouping.codes, shown), minlength=width)
    # Such a group's figures would be one unselected row's. Alone, they would follow from the totals.
    hidden = (unshown == 1) & (counts > 0)
    if hidden.sum() == 1 and len(others := np.flatnonzero((counts > 0) & ~hidden)):
        hidden[others[counts[others].argmin()]] = True
    return {
        grouping.labels[at]: {
            "entrants": int(counts[at]),
            "chance": float(means[at]),
            "lowest": float(lowest[at]),
        }
        for at in np.flatnonzero((counts > 0) & ~hidden).tolist()
    }
