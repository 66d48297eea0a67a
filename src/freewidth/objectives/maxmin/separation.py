"""Independent sets for the fractional bound: those that the present fractions overfill."""

from typing import NamedTuple

import numpy as np

from freewidth.kernels.bitset import add, at, copy_into, discard, has, keep_others, lowest_bit
from freewidth.kernels.compiled import step
from freewidth.kernels.random_state import random_below

_OVERFULL = 1.02
_TRIES = 2  # around each vertex: first with its heaviest near vertex, then with one at random
# A set is filled up with the least covered vertices first, by these steps.
TIERS = (1.0, 1.05, 1.2, 1.5, np.inf)


class Separation(NamedTuple):
    adjacency: np.ndarray
    fractions: np.ndarray
    weighty: np.ndarray  # [words]: the vertices whose fractions are worth adding up
    tiers: np.ndarray  # [TIERS, words]: the living vertices whose cover is below each step
    spare: np.ndarray  # [2, words]
    lists: np.ndarray  # int32 [3, vertices]
    random_state: np.ndarray

    @classmethod
    def of(cls, adjacency: np.ndarray, fractions: np.ndarray, seed: int) -> "Separation":
        bits = np.empty((3 + len(TIERS), adjacency.shape[1]), np.int64)
        lists = np.empty((3, len(adjacency)), np.int32)
        return cls(adjacency, fractions, bits[0], bits[3:], bits[1:3], lists, np.array([seed]))


@step
def make_maximal(separation: Separation, members: np.ndarray) -> int:
    """Add living vertices to an independent set until none fits. Returns the work."""
    joinable, steps = separation.spare[0], 2
    copy_into(joinable, separation.tiers[len(TIERS) - 1])
    for word in range(len(members)):
        bits = members[word]
        while bits:
            vertex = word * 64 + lowest_bit(bits)
            keep_others(joinable, separation.adjacency[at(vertex)], vertex)
            bits &= bits - 1
            steps += 1
    for tier in range(len(TIERS)):
        for word in range(len(members)):
            while joinable[word] & separation.tiers[tier, word]:
                vertex = word * 64 + lowest_bit(joinable[word] & separation.tiers[tier, word])
                add(members, vertex)
                keep_others(joinable, separation.adjacency[at(vertex)], vertex)
                steps += 1
    return steps * (6 + len(members) // 3)


@step
def _grow(separation: Separation, count: int, vertex: int, total: float, to_beat: float) -> tuple[float, int]:
    """From `vertex`, take the largest fraction that fits, out of the first list, for as long as one does.

    Returns the total and how many were taken, which stand in the third list. Stops once it cannot win.
    """
    fractions, source, left = separation.fractions, separation.lists[0], separation.lists[1]
    taken = 0
    while vertex >= 0:
        separation.lists[2, taken] = vertex
        taken, total = taken + 1, total + fractions[at(vertex)]
        neighbours, kept = separation.adjacency[at(vertex)], 0
        for place in range(count):
            other = source[place]
            left[at(kept)] = other
            kept += (not has(neighbours, other)) & (other != vertex)
        source, count, vertex, largest, at_most = left, kept, -1, 0.0, total
        for place in range(count):
            fraction = fractions[at(left[place])]
            at_most += fraction
            if fraction > largest:
                vertex, largest = left[place], fraction
        if at_most <= to_beat:
            break
    return total, taken


@step
def find_overfull_sets(separation: Separation, out: np.ndarray) -> tuple[int, int]:
    """Grow sets around the weighty vertices, and write those that sum above 1; how many, and the work."""
    fractions, near, seeds = separation.fractions, separation.lists[0], separation.spare[1]
    copy_into(seeds, separation.weighty)
    found, work, words = 0, 0, len(seeds)
    first = random_below(separation.random_state, words)
    for offset in range(words):
        at_word = (first + offset) % words
        while seeds[at_word] and found < len(out):
            seed = at_word * 64 + lowest_bit(seeds[at_word])
            discard(seeds, seed)
            count, heaviest = 0, seed
            for word in range(words):
                bits = separation.weighty[word] & ~separation.adjacency[seed, word]
                while bits:
                    vertex = word * 64 + lowest_bit(bits)
                    bits &= bits - 1
                    if vertex != seed:
                        near[count] = vertex
                        if count == 0 or fractions[at(vertex)] > fractions[at(heaviest)]:
                            heaviest = vertex
                        count += 1
            members, best = out[found], _OVERFULL
            for word in range(words):
                members[word] = 0
            if count == 0 and fractions[seed] > best:
                best = fractions[seed]
            for attempt in range(min(count, _TRIES)):
                second = near[random_below(separation.random_state, count)] if attempt else heaviest
                total, taken = _grow(separation, count, second, fractions[seed], best)
                if total > best:
                    best = total
                    for word in range(words):
                        members[word] = 0
                    for place in range(taken):
                        add(members, separation.lists[2, place])
            work += 20 + 3 * words + count * (3 + 6 * _TRIES)
            if best > _OVERFULL:
                add(members, seed)
                work += make_maximal(separation, members)
                for word in range(words):
                    seeds[word] &= ~members[word]
                found += 1
    return found, work
