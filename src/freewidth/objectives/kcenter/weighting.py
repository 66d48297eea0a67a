"""Swaps towards a cover, with weights that grow on the rows left uncovered (Zhang et al., IJCAI 2020)."""

from typing import NamedTuple

import numpy as np

from freewidth.kernels.bitset import add, at, discard, lowest_bit
from freewidth.kernels.compiled import kernel, step
from freewidth.kernels.random_state import random_below
from freewidth.objectives.kcenter.dominance import list_into, transposed
from freewidth.search.rules import Rules, may_swap, tally

_MOST_ENTRANTS = 120  # tried in one step


class Walk(NamedTuple):
    """Picks that meet the quota, and how they cover the rows."""

    by_column: np.ndarray
    by_row: np.ndarray
    weights: np.ndarray  # of rows
    picks: np.ndarray  # the column in each seat
    counts: np.ndarray  # of picks in each set of the quota
    times: np.ndarray  # how often each row is covered
    seat_sums: np.ndarray  # of the seats that cover each row: the one seat, where it is covered once
    uncovered: np.ndarray  # bits
    once: np.ndarray  # bits
    losses: np.ndarray  # the weight that each seat alone covers
    moved: np.ndarray  # the step at which each column last came or went
    steps: np.ndarray  # one number
    regained: np.ndarray  # scratch, by seat
    members: np.ndarray  # scratch, for rows or columns

    @classmethod
    def of(cls, by_column: np.ndarray, open_rows: np.ndarray, weights: np.ndarray, rules: Rules) -> "Walk":
        """It starts from the first columns."""
        columns, rows, picks = len(by_column), len(weights), np.arange(rules.need)
        walk = cls(
            by_column,
            transposed(by_column, np.arange(columns), rows),
            weights,
            picks,
            np.bincount(rules.sets[picks].ravel(), minlength=len(rules.floors)),
            np.zeros(rows, np.int64),
            np.zeros(rows, np.int64),
            open_rows,
            np.zeros_like(open_rows),
            np.zeros(rules.need, np.int64),
            np.full(columns, -10),
            np.zeros(1, np.int64),
            np.zeros(rules.need, np.int64),
            np.empty(max(rows, columns), np.int64),
        )
        _seat_everyone(walk)
        return walk


@kernel
def _seat_everyone(walk: Walk) -> None:
    for seat in range(len(walk.picks)):
        _count_in(walk, seat, 1)


@kernel
def swap_until_covered(walk: Walk, rules: Rules, random_state: np.ndarray, budget: int) -> int:
    """Returns the work done, which is about `budget` at most."""
    work = 0
    while work < budget:
        missing = list_into(walk.members, walk.uncovered)
        if not missing:
            break
        for place in range(missing):
            walk.weights[walk.members[place]] += 1
        row = walk.members[random_below(random_state, missing)]
        entrants = list_into(walk.members, walk.by_row[row])
        entrant, seat = _best_swap(walk, rules, entrants, random_state)
        if entrant >= 0:
            for change in (-1, 1):
                _count_in(walk, seat, change)
                tally(rules, walk.picks[seat], walk.counts, change)
                walk.moved[walk.picks[seat]] = walk.steps[0]
                walk.picks[seat] = entrant
        walk.steps[0] += 1
        each = 30 + len(walk.picks) + 2 * len(walk.times) // len(walk.picks) + 3 * len(walk.once)
        work += 300 + 2 * (missing + entrants) + min(entrants, _MOST_ENTRANTS) * each
    return work


@step
def _best_swap(walk: Walk, rules: Rules, entrants: int, random_state: np.ndarray) -> tuple[int, int]:
    """Of the columns in `members`. One that has just moved stays put, and ties go to the longest at rest."""
    best_gain, best_age, best_entrant, best_seat = -(1 << 62), 0, -1, -1
    recent = walk.steps[0] - 1 - random_below(random_state, 2)
    for place in range(min(entrants, _MOST_ENTRANTS)):
        entrant = walk.members[random_below(random_state, entrants) if entrants > _MOST_ENTRANTS else place]
        if walk.moved[entrant] >= recent:
            continue
        gained = _weigh(walk, entrant)
        for seat in range(len(walk.picks)):
            gain = gained + walk.regained[seat] - walk.losses[seat]
            walk.regained[seat] = 0
            if gain >= best_gain:
                leaver = walk.picks[seat]
                age = walk.moved[entrant] + walk.moved[leaver]
                if (
                    (gain > best_gain or age < best_age)
                    and walk.moved[leaver] < recent
                    and may_swap(rules, walk.counts, leaver, entrant)
                ):
                    best_gain, best_age, best_entrant, best_seat = gain, age, entrant, seat
    return best_entrant, best_seat


@step
def _weigh(walk: Walk, entrant: int) -> int:
    """The uncovered weight that a column covers. `regained` gets what it covers of each seat's loss."""
    gained = 0
    for place in range(len(walk.once)):
        word = walk.by_column[at(entrant), place] & walk.uncovered[place]
        while word:
            gained += walk.weights[at(place * 64 + lowest_bit(word))]
            word &= word - 1
        word = walk.by_column[at(entrant), place] & walk.once[place]
        while word:
            row = at(place * 64 + lowest_bit(word))
            walk.regained[at(walk.seat_sums[row])] += walk.weights[row]
            word &= word - 1
    return gained


@step
def _count_in(walk: Walk, seat: int, change: int) -> None:
    """Add (1) or take away (−1) what the pick in a seat covers."""
    for place in range(list_into(walk.members, walk.by_column[walk.picks[seat]])):
        row = walk.members[place]
        if walk.times[row] == 1:
            walk.losses[walk.seat_sums[row]] -= walk.weights[row]
        walk.times[row] += change
        walk.seat_sums[row] += change * seat
        discard(walk.once, row)
        discard(walk.uncovered, row)
        if walk.times[row] == 1:
            walk.losses[walk.seat_sums[row]] += walk.weights[row]
            add(walk.once, row)
        elif walk.times[row] == 0:
            add(walk.uncovered, row)
