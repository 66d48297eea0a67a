"""Draw one of the best selections under a quota."""

from dataclasses import dataclass, replace

import numpy as np

from freewidth.arrays import best_of_each
from freewidth.deadline import NEVER, Deadline
from freewidth.draw.kinds import kinds_of
from freewidth.draw.mix import Found, Mix
from freewidth.draw.one_column import one_column_mix
from freewidth.quota.model import Membership, Quota
from freewidth.quota.pick import Ranking, rows_meeting

# A search that used up the time limit must still leave the entrants a draw.
SECONDS_AT_LEAST = 1.0


@dataclass(frozen=True)
class Draw:
    rows: np.ndarray  # the winners, ascending
    chances: np.ndarray  # of every row
    entrants: int  # rows that are neither certain nor without a chance
    seats: int  # winners among the entrants
    smallest: float  # the least chance of a row that some best selection holds, or 0 if that is unknown
    bound: float  # no mix has a larger `smallest`
    is_leximin: bool
    mix: Mix


def draw(
    membership: Membership,
    quota: Quota,
    k: int,
    gains: np.ndarray | None,
    tickets: np.ndarray,
    seed: int,
    deadline: Deadline = NEVER,
    best: np.ndarray | None = None,
    least_seconds: float = SECONDS_AT_LEAST,
) -> Draw | None:
    """None if the quota cannot be met. Without gains, every selection that meets it is a best one.

    `best` holds the rows of a best selection. Only the search for one can raise `OutOfTime`.
    """
    if best is None and gains is None:
        best = rows_meeting(membership, quota, k, None, None, deadline)
    elif best is None and gains is not None:
        best = Ranking.of(membership, k, gains, tickets).best(quota, deadline)
    if best is None:
        return None
    included, chances = membership.included, np.zeros(len(tickets))
    chances[included] = 1.0
    if len(included) == k:
        nothing = Mix(np.ones(1, np.int64), np.zeros((1, 0), np.int64), np.zeros(0, np.int64))
        return Draw(np.sort(included), chances, 0, 0, 1.0, 1.0, True, nothing)

    seats, held = k - len(included), membership.counts(included)
    rest = Quota(np.maximum(quota.floors - held, 0), quota.caps - held)
    kinds, rows, kind_of = kinds_of(membership, seats, gains)
    if len(membership.columns) == 1:
        found = Found(one_column_mix(kinds, rest, seats))
    else:
        from freewidth.draw.several_columns import several_columns_mix

        counts = np.bincount(kind_of[np.isin(rows, best, kind="table")], minlength=len(kinds.sizes))
        found = several_columns_mix(kinds, rest, counts, _at_least(least_seconds, deadline))

    mix, place = found.mix, np.full(len(kinds.sizes), -1)
    place[mix.members] = np.arange(len(mix.members))
    rows, kind_of = rows[place[kind_of] >= 0], place[kind_of][place[kind_of] >= 0]
    chances[rows] = mix.chances(kinds.sizes[mix.members])[kind_of]
    counts = mix.counts(seed)
    seated = counts[kind_of] > 0
    winners = rows[seated][best_of_each(kind_of[seated], ~tickets[rows[seated]], counts)]
    members = np.full(len(counts), len(tickets))
    np.minimum.at(members, kind_of, rows)
    enters, smallest = (chances > 0) & (chances < 1), float(chances[rows].min()) * found.is_complete
    return Draw(
        rows=np.sort(np.concatenate([included, winners])),
        chances=chances,
        entrants=int(enters.sum()),
        seats=int(enters[winners].sum()),
        smallest=smallest,
        bound=smallest if found.bound is None else max(smallest, found.bound),
        is_leximin=found.bound is None,
        mix=replace(mix, members=members),
    )


def _at_least(seconds: float, deadline: Deadline) -> Deadline:
    grace = Deadline.after(seconds)
    return Deadline(lambda: max(deadline.seconds_left(), grace.seconds_left()))
