"""Tabu search for k rows that are all farther apart than a threshold. It proves nothing."""

from typing import NamedTuple

import numpy as np

from freewidth.kernels.compiled import kernel, step
from freewidth.kernels.random_state import new_random_state, random_below
from freewidth.kernels.workers import SLICE, Job
from freewidth.objectives.maxmin.pair_weights import PairWeights, forget_all, raise_weight, spread_weights
from freewidth.search.rules import Rules, breach, spare_seats, tally, total_breach

_CLASH = 64  # the penalty for two rows that are too near; how much too near adds to it
_DEEPEST = 4096
_RISE = 16  # of the weight of one clashing pair, at each step
_BARRED = 1 << 30  # added to the penalty of a row that may not enter: a member, or one that just left
_LONGEST_BAR = 8
_HEAVIEST_BREACH = 1 << 22
_LEAST_LEAP = 1e-3


class _Walk(NamedTuple):
    matrix: np.ndarray  # float32 [items, items]
    runs: np.ndarray  # where each run of items with the same sets starts, then the number of items
    members: np.ndarray
    best: np.ndarray
    penalty: np.ndarray  # int32 [items]: the sum of each item's clashes with the members
    stay_until: np.ndarray  # [members]
    barred: np.ndarray  # [_LONGEST_BAR]: the item that may come back at each step, or −1
    counts: np.ndarray
    leap: np.ndarray  # [1]: how far above the last success the walk aims, as a part of it
    random_state: np.ndarray
    pairs: PairWeights


class Tabu:
    """A walk by swaps that remembers the best selection that met the rules.

    Items with the same sets should be neighbours, so that each run of them is scanned in SIMD lanes.
    """

    def __init__(
        self, matrix: np.ndarray, rules: Rules, start: np.ndarray, rng: np.random.Generator, locked: int = 0
    ) -> None:
        """The first `locked` members of `start` never leave."""
        changes = (rules.sets[1:] != rules.sets[:-1]).any(axis=1).nonzero()[0] + 1
        self._rules, self._locked = rules, locked
        self._walk = _Walk(
            matrix,
            np.concatenate(([0], changes, [len(matrix)])),
            start.copy(),
            start.copy(),
            np.empty(len(matrix), np.int32),
            np.empty(len(start), np.int64),
            np.empty(_LONGEST_BAR, np.int64),
            np.empty(len(rules.floors), np.int64),
            np.zeros(1),
            new_random_state(rng),
            PairWeights.of(len(matrix)),
        )

    @property
    def members(self) -> np.ndarray:
        return self._walk.members

    def run(
        self, aim: float, settle: bool, enough: float, slope: float, work: int
    ) -> tuple[np.ndarray | None, int]:
        """Look for all entries above `aim`, then above each success, until one reaches `enough`.

        With `settle`, the first selection that meets the rules counts whatever its value.
        Returns the last success and the work done.
        """
        found, done = _run(self._walk, self._rules, aim, settle, enough, slope, self._locked, work)
        return (self._walk.best.copy() if found else None), done

    def climb(self, aim: float, work: int, enough: float) -> Job[np.ndarray | None]:
        """`run` in slices, up to the first success."""
        found = None
        while work > 0 and found is None:
            found, done = self.run(aim, False, enough, 0.0, min(work, SLICE))
            work -= SLICE
            yield done
        return found


@step
def _clash(entry: float, aim: float, steepness: float) -> int:
    depth = min(np.float32(_DEEPEST), np.float32(_CLASH) + (aim - entry) * steepness)
    return np.int32(depth if entry <= aim else np.float32(0))  # type: ignore[return-value]


@step
def _spread(walk: _Walk, item: int, sign: int, aim: float, steepness: float) -> None:
    entries, penalty = walk.matrix[item], walk.penalty
    for other in range(len(penalty)):
        penalty[other] += np.int32(sign) * _clash(entries[other], aim, steepness)
    penalty[item] -= sign * _clash(entries[item], aim, steepness)
    spread_weights(walk.pairs, item, sign, penalty)


@step
def _weigh_a_clash(walk: _Walk, aim: float) -> None:
    """Make one pair of members that are too near count for more, so that the walk does not settle on it."""
    k, first = len(walk.members), -1
    start = random_below(walk.random_state, k)
    for offset in range(start, start + k):
        member = walk.members[offset if offset < k else offset - k]
        if walk.penalty[member] > _BARRED:
            if first < 0:
                first = member
            elif walk.matrix[first, member] <= aim:
                raise_weight(walk.pairs, first, member, _RISE, walk.members, walk.penalty)
                break


@step
def _take_aim(walk: _Walk, aim: float, slope: float) -> float:
    """Work out all penalties for a new threshold; return the slope per unit of distance."""
    steepness = np.float32(min(slope * _CLASH / aim, 1e30) if aim > 0 else 0.0)
    for item in range(len(walk.penalty)):
        walk.penalty[item] = 0
    forget_all(walk.pairs)
    for slot in range(_LONGEST_BAR):
        walk.barred[slot] = -1
    for member in walk.members:
        _spread(walk, member, 1, aim, steepness)
        walk.penalty[member] += _BARRED
    return steepness  # type: ignore[return-value]


@step
def _smallest_entry(walk: _Walk) -> float:
    smallest = np.float32(np.inf)
    for i in range(len(walk.members)):
        for j in range(i):
            smallest = min(smallest, walk.matrix[walk.members[i], walk.members[j]])
    return smallest  # type: ignore[return-value]


@step
def _leaver(walk: _Walk, rules: Rules, locked: int, now: int, weight: int) -> int:
    """The place of the member whose leaving helps most, with the odd choice left to chance."""
    movable = len(walk.members) - locked
    first = random_below(walk.random_state, movable)
    if random_below(walk.random_state, 100) == 0:
        return locked + first
    short_columns = 0
    for column in range(rules.sets.shape[1]):
        short_columns |= 1 << column if spare_seats(rules, column, walk.counts, 0) < 0 else 0
    best, best_relief = locked + first, -1
    for offset in range(first, first + movable):
        place = locked + (offset if offset < movable else offset - movable)
        member = walk.members[place]
        relief = walk.penalty[member] - _BARRED
        for column in range(rules.sets.shape[1]):
            s = rules.sets[member, column]
            if walk.counts[s] > rules.caps[s] or (
                short_columns >> column & 1 and walk.counts[s] > rules.floors[s]
            ):
                relief += weight
        if relief > best_relief and walk.stay_until[place] <= now:
            best, best_relief = place, relief
    return best


@step
def _entrant(walk: _Walk, rules: Rules, weight: int) -> int:
    """The item that adds the least penalty and breach, or −1 if all are barred."""
    run_count = len(walk.runs) - 1
    first = random_below(walk.random_state, run_count)
    best_run, best_cost, best_penalty = -1, np.int64(1 << 62), np.int32(0)
    for offset in range(first, first + run_count):
        run = offset if offset < run_count else offset - run_count
        penalties = walk.penalty[walk.runs[run] : walk.runs[run + 1]]
        least = np.int32(_BARRED)
        for i in range(len(penalties)):
            least = min(least, penalties[i])
        cost = np.int64(least)
        for column in range(rules.sets.shape[1]):
            s = rules.sets[walk.runs[run], column]
            cost += weight * (breach(rules, s, walk.counts[s] + 1) - breach(rules, s, walk.counts[s]))
        if least < _BARRED and cost < best_cost:
            best_run, best_cost, best_penalty = run, cost, least
    if best_run < 0:
        return -1
    start, stop = walk.runs[best_run], walk.runs[best_run + 1]
    item = start + random_below(walk.random_state, stop - start)
    while walk.penalty[item] != best_penalty:
        item = item + 1 if item + 1 < stop else start
    return item


@kernel
def _run(
    walk: _Walk,
    rules: Rules,
    first_aim: float,
    settle: bool,
    enough: float,
    slope: float,
    locked: int,
    work: int,
) -> tuple[bool, int]:
    size, k = len(walk.penalty), len(walk.members)
    for s in range(len(walk.counts)):
        walk.counts[s] = 0
    for place in range(k):
        tally(rules, walk.members[place], walk.counts, 1)
        walk.stay_until[place] = 0
    reached, reached_at = first_aim, 0
    aim = np.float32(reached * (1 + walk.leap[0]))
    steepness = _take_aim(walk, aim, slope)
    step_work = size * 3 // 4 + 8 * k + 10 * len(walk.runs) + 3 * len(walk.counts) + 150
    aiming_work = k * size // 4 + k * k
    found, weight, done, now = False, _CLASH, aiming_work, 0
    while True:
        clashing = retake = False
        for member in walk.members:
            clashing |= walk.penalty[member] > _BARRED
        # The weight of the quota rises while it is broken and sinks while it is kept.
        if total_breach(rules, walk.counts):
            weight = _HEAVIEST_BREACH if settle else min(_HEAVIEST_BREACH, weight + weight // 8 + 1)
        elif clashing and not settle:
            weight = max(_CLASH // 2, weight - weight // 8)
            if walk.leap[0] > 0 and now - reached_at > k + 50:
                walk.leap[0] = walk.leap[0] / 4 if walk.leap[0] > _LEAST_LEAP else 0.0
                reached_at, retake = now, True
        else:
            found, settle, weight = True, False, _CLASH
            for place in range(k):
                walk.best[place] = walk.members[place]
            reached = max(float(_smallest_entry(walk)), 0.0)
            if reached >= enough:
                break
            # Among many members each success gains little, so easy ones are leapt over.
            if now - reached_at < k // 2:
                walk.leap[0] = 2 * walk.leap[0] + _LEAST_LEAP
            reached_at, retake = now, True
        if retake:
            aim = np.float32(reached * (1 + walk.leap[0]))
            steepness = _take_aim(walk, aim, slope)
            done += aiming_work
        if done >= work + aiming_work or locked == k:
            break
        now += 1
        _weigh_a_clash(walk, aim)
        done += step_work
        if walk.barred[now % _LONGEST_BAR] >= 0:
            walk.penalty[walk.barred[now % _LONGEST_BAR]] -= _BARRED
            walk.barred[now % _LONGEST_BAR] = -1
        place = _leaver(walk, rules, locked, now, weight)
        leaver = walk.members[place]
        _spread(walk, leaver, -1, aim, steepness)
        tally(rules, leaver, walk.counts, -1)
        entrant = _entrant(walk, rules, weight)
        if entrant < 0:
            entrant = leaver
        else:
            walk.penalty[entrant] += _BARRED
            slot = (now + 2 + random_below(walk.random_state, 2)) % _LONGEST_BAR
            while walk.barred[slot] >= 0:
                slot = (slot + 1) % _LONGEST_BAR
            walk.barred[slot] = leaver
        _spread(walk, entrant, 1, aim, steepness)
        tally(rules, entrant, walk.counts, 1)
        walk.members[place] = entrant
        walk.stay_until[place] = now + 2
    return found, done
