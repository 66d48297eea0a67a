"""Tabu search (Glover, 1989) by swaps for a large sum. It proves nothing."""

from typing import NamedTuple

import numpy as np

from freewidth.kernels.bitset import at, copy_into
from freewidth.kernels.compiled import kernel, step
from freewidth.kernels.random_state import new_random_state, random_below
from freewidth.search.rules import Rules, breach, tally, total_breach

_MEMBER = 1 << 60  # the time until which a member may not enter
_LONGEST_MENDING = 200_000_000  # of work


class _Walk(NamedTuple):
    links: np.ndarray
    members: np.ndarray
    best: np.ndarray
    contributions: np.ndarray  # each item's own gain, plus its links to the members
    out_until: np.ndarray  # [items]
    stay_until: np.ndarray  # [members]
    counts: np.ndarray
    random_state: np.ndarray


def improve(
    links: np.ndarray,
    gains: np.ndarray,
    rules: Rules,
    start: np.ndarray,
    patience: int,
    work: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray | None, int]:
    """The best selection that meets the rules on a walk from `start`, if any does; and the work done.

    The walk ends `patience` steps after its last improvement, or when the work is used up.
    """
    walk = _Walk(
        links,
        start.copy(),
        start.copy(),
        gains.copy(),
        np.zeros(len(links), np.int64),
        np.zeros(len(start), np.int64),
        np.zeros(len(rules.floors), np.int64),
        new_random_state(rng),
    )
    found, done = _improve(walk, rules, patience, work)
    return (walk.best if found else None), done


@step
def _breach_change(rules: Rules, counts: np.ndarray, leaver: int, entrant: int) -> int:
    change = 0
    for column in range(rules.sets.shape[1]):
        out, into = rules.sets[leaver, column], rules.sets[entrant, column]
        if out != into:
            change += breach(rules, out, counts[out] - 1) - breach(rules, out, counts[out])
            change += breach(rules, into, counts[into] + 1) - breach(rules, into, counts[into])
    return change


@step
def _is_wanted(rules: Rules, counts: np.ndarray, item: int) -> bool:
    wanted = False
    for s in rules.sets[item]:
        wanted |= counts[s] < rules.floors[s]
    return wanted


@step
def _best_swap(walk: _Walk, rules: Rules, now: int, broken: bool, record: float) -> tuple[int, int, int]:
    """The place, entrant and work of the best swap; while the quota is broken, of those that mend it.

    A tabu swap is allowed if it gains more than `record`.
    """
    weakest, work = np.inf, len(walk.contributions)
    for member in walk.members:
        weakest = min(weakest, walk.contributions[member])
    short = False
    for s in range(len(walk.counts)):
        short |= walk.counts[s] < rules.floors[s]
    best_place, best_entrant, best_change, best_gain = -1, -1, 1, -np.inf
    first = random_below(walk.random_state, len(walk.contributions))
    for offset in range(first, first + len(walk.contributions)):
        entrant = offset if offset < len(walk.contributions) else offset - len(walk.contributions)
        contribution = walk.contributions[at(entrant)]
        if walk.out_until[at(entrant)] == _MEMBER or (short and not _is_wanted(rules, walk.counts, entrant)):
            continue
        # Links are never negative, so no swap gains more than the difference in contribution.
        floor = best_gain if best_change <= (-1 if broken else 0) else -np.inf
        if contribution - weakest <= floor:
            continue
        links, barred = walk.links[at(entrant)], walk.out_until[at(entrant)] > now
        work += len(walk.members) * (8 if floor == -np.inf else 1)
        for place in range(len(walk.members)):
            leaver = walk.members[place]
            gain = contribution - walk.contributions[at(leaver)] - links[at(leaver)]
            if gain > floor and (gain > record or not (barred or walk.stay_until[place] > now)):
                change = _breach_change(rules, walk.counts, leaver, entrant)
                if change < best_change or (change == best_change and gain > best_gain):
                    best_place, best_entrant, best_change, best_gain = place, entrant, change, gain
    return best_place, best_entrant, work


@step
def _spread(walk: _Walk, item: int, sign: int) -> None:
    links = walk.links[item]
    for other in range(len(links)):
        walk.contributions[other] += sign * links[other]


@kernel
def _improve(walk: _Walk, rules: Rules, patience: int, work: int) -> tuple[bool, int]:
    size, k = len(walk.contributions), len(walk.members)
    for member in walk.members:
        _spread(walk, member, 1)
        tally(rules, member, walk.counts, 1)
        walk.out_until[member] = _MEMBER
    value, best_value, now, last_gain, done = 0.0, -np.inf, 0, 0, size * k // 3
    while True:
        broken = total_breach(rules, walk.counts) > 0
        if not broken and value > best_value + 1e-12 * abs(walk.contributions[walk.members[0]]):
            best_value, last_gain = value, now
            copy_into(walk.best, walk.members)
        found = best_value > -np.inf
        most_work = work + size * k if found else _LONGEST_MENDING
        if done > most_work or now - last_gain > patience + (0 if found else 2 * k):
            return found, done
        now += 1
        record = np.inf if broken else best_value - value + 1e-12 * abs(walk.contributions[walk.members[0]])
        place, entrant, scanning = _best_swap(walk, rules, now, broken, record)
        done += scanning + size + 4 * k + 50
        if (now - last_gain) % 400 > 396 or place < 0:  # a kick, to leave a region that has gone stale
            place, entrant = random_below(walk.random_state, k), random_below(walk.random_state, size)
            if walk.out_until[entrant] == _MEMBER:
                continue
        leaver = walk.members[place]
        value += walk.contributions[entrant] - walk.contributions[leaver] - walk.links[entrant, leaver]
        _spread(walk, leaver, -1)
        _spread(walk, entrant, 1)
        tally(rules, leaver, walk.counts, -1)
        tally(rules, entrant, walk.counts, 1)
        walk.members[place] = entrant
        walk.out_until[entrant] = _MEMBER
        walk.out_until[leaver] = now + 2 + random_below(walk.random_state, 1 + min(20, (size - k) // 3))
        walk.stay_until[place] = now + 1 + random_below(walk.random_state, 1 + min(8, k // 2))
