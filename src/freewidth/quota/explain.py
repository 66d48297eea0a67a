"""Why a quota cannot be met, and the smallest change to it that would work."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from freewidth.deadline import NEVER, Deadline, OutOfTime
from freewidth.phrases import counted, listed
from freewidth.quota.model import Membership, Quota
from freewidth.quota.names import GroupNames
from freewidth.quota.pick import feasible_counts, hand_out

MOST_NAMED = 8
# Narrowing down a collision takes one feasibility test for each floor and cap.
MOST_TESTS = 60


def explain(
    membership: Membership, names: GroupNames, quota: Quota, k: int, seconds: float = math.inf
) -> str:
    """Sentences on a quota that cannot be met. With several columns, more `seconds` buy more detail."""
    faults = list(_counting_faults(membership, names, quota, k))
    cause = "; ".join(_first_few(faults))
    cause = cause or f"each column's quota can be met alone, but {_no_rows(membership, k)} meet them all"
    remedy = "Run select on this quota, with time to spare, for the smallest change that works."
    if seconds > 0 or len(membership.columns) == 1:
        deadline = Deadline.after(seconds)
        with suppress(OutOfTime):
            remedy = _smallest_change(membership, names, quota, k, deadline)
            if not faults:
                cause = _collision(membership, names, quota, k, deadline) or cause
    return f"{cause[0].upper()}{cause[1:]}. {remedy}"


def _smallest_change(
    membership: Membership, names: GroupNames, quota: Quota, k: int, deadline: Deadline
) -> str:
    nearest = nearest_quota(membership, quota, k, deadline)
    changes = [
        f"{verb} of {names.spoken(index)} from {old[index]} to {new[index]}"
        for verb, old, new in (
            ("lower the floor", quota.floors, nearest.floors),
            ("raise the cap", quota.caps, nearest.caps),
        )
        for index in np.flatnonzero(old != new).tolist()
    ]
    return f"The smallest change that works: {listed(changes, MOST_NAMED)}."


def nearest_quota(membership: Membership, quota: Quota, k: int, deadline: Deadline = NEVER) -> Quota:
    """A quota that can be met, with the fewest seats in all taken off floors and added to caps."""
    floors, caps = quota.floors.copy(), quota.caps.copy()
    included = membership.counts(membership.included)
    for column in membership.columns:
        _repair(floors[column], caps[column], membership.set_sizes[column], included[column], k)
    # Each column needs at least its own repair, so if those suffice nothing is smaller.
    repaired = Quota(floors, caps)
    if feasible_counts(membership, repaired, k, deadline=deadline) is not None:
        return repaired
    from freewidth.quota.program import nearest_counts

    counts = nearest_counts(membership, quota, k, deadline)
    return Quota(np.minimum(quota.floors, counts), np.maximum(quota.caps, counts))


def _repair(floors: np.ndarray, caps: np.ndarray, sizes: np.ndarray, included: np.ndarray, k: int) -> None:
    """Loosen one column's floors and caps, in place, by as little as lets it hold k rows."""
    np.minimum(floors, sizes, out=floors)
    np.maximum(caps, included, out=caps)
    # A cap that lies below its floor is raised first, since that mends two faults at once.
    caps += hand_out(k - int(np.minimum(caps, sizes).sum()), np.maximum(floors - caps, 0))
    caps += _spread(k - int(np.minimum(caps, sizes).sum()), np.maximum(sizes - caps, 0))
    np.minimum(floors, caps, out=floors)
    floors -= _spread(int(np.maximum(floors, included).sum()) - k, np.maximum(floors - included, 0))


def _spread(seats: int, room: np.ndarray) -> np.ndarray:
    """Use up `seats` of the room, always where most is left, so that small groups keep theirs."""
    if seats <= 0:
        return np.zeros_like(room)
    low, high = 0, int(room.max())
    while low < high:  # the lowest line to which `seats` can bring every place down
        line = (low + high) // 2
        low, high = (low, line) if np.maximum(room - line, 0).sum() <= seats else (line + 1, high)
    used = np.maximum(room - low, 0)
    return used + hand_out(seats - int(used.sum()), (room >= max(low, 1)).astype(np.int64))


def _counting_faults(membership: Membership, names: GroupNames, quota: Quota, k: int) -> Iterator[str]:
    """What is wrong within single columns."""
    floors, caps, sizes = quota.floors, quota.caps, membership.set_sizes
    included = membership.counts(membership.included)
    for index in np.flatnonzero((floors > sizes) | (floors > caps) | (included > caps)).tolist():
        name, rows, named = names.spoken(index), counted(sizes[index], "row"), counted(included[index], "row")
        if floors[index] > sizes[index]:
            yield f"the floor of {name} is {floors[index]} and the pool has {rows} of it"
        elif floors[index] > caps[index]:
            yield f"the floor of {name} is {floors[index]} and its cap is {caps[index]}"
        else:
            yield f"the cap of {name} is {caps[index]} and --include names {named} of it"
    fewest, most = np.maximum(floors, included), np.minimum(caps, sizes)
    for column in membership.columns:
        sets = range(column.start, column.stop)
        if (needed := fewest[column].sum()) > k:
            who = "floors and the included rows" if (included > floors)[column].any() else "floors"
            parts = [f"{names.spoken(index)} {fewest[index]}" for index in sets if fewest[index]]
            yield f"the {who} need {needed} seats and there are {k} ({', '.join(_first_few(parts))})"
        if (allowed := most[column].sum()) < k:
            parts = [f"{names.spoken(index)} {most[index]}" for index in sets]
            yield f"caps and group sizes allow only {allowed} of {k} rows ({', '.join(_first_few(parts))})"


def _collision(
    membership: Membership, names: GroupNames, quota: Quota, k: int, deadline: Deadline
) -> str | None:
    """Floors and caps that cannot hold together, although they could without any one of them."""
    floors, caps = quota.floors.copy(), quota.caps.copy()
    limits = [(floors, index, 0) for index in np.flatnonzero(floors).tolist()]
    limits += [
        (caps, index, k) for index in np.flatnonzero(caps < np.minimum(k, membership.set_sizes)).tolist()
    ]
    if len(limits) > MOST_TESTS:
        return None
    colliding = []
    for side, index, loose in limits:
        limit, side[index] = side[index], loose
        if feasible_counts(membership, Quota(floors, caps), k, deadline=deadline) is not None:
            side[index] = limit
            colliding.append(f"at {'least' if side is floors else 'most'} {limit} of {names.spoken(index)}")
    return f"{_no_rows(membership, k)} hold {listed(colliding, MOST_NAMED)}"


def _no_rows(membership: Membership, k: int) -> str:
    return f"no {k} rows" + (" with the included ones among them" if len(membership.included) else "")


def _first_few(parts: Sequence[str]) -> list[str]:
    return [*parts[:MOST_NAMED], f"{len(parts) - MOST_NAMED} more"] if len(parts) > MOST_NAMED else [*parts]
