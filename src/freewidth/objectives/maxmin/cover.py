"""The fractional colouring bound: far tighter than a greedy colouring where conflicts are local.

A clique holds at most one vertex of an independent set. Give each such set, and each cap of the quota, a
weight ≥ 0, and each floor a weight ≤ 0. Let a vertex's cover be the sum of the weights of the independent
sets and the quota's sets that hold it. Then every clique that meets the quota has

    size ≤ Σ weight · limit + Σ over its vertices (1 − cover).

That holds for any weights. Good ones are the dual of a linear program, found here by the exponential
method of multipliers (Tseng and Bertsekas, 1993), which also gives each vertex's fraction in the optimum.
"""

import math
from typing import NamedTuple

import numpy as np

from freewidth.kernels import bitset
from freewidth.kernels.bitset import add, at, copy_into, discard, has, lowest_bit
from freewidth.kernels.compiled import kernel
from freewidth.objectives.maxmin.graph import Graph

_RATE = 50.0  # how sharply a fraction answers to its cover
_SWEEPS = 12  # over the weights, between two searches for independent sets
_LEAST_FRACTION = 0.004  # so that a vertex whose cover falls short comes back quickly
WEIGHTY = 0.04
_OVERFULL = 1.02
_ROUNDING = 1e-6


class Cover(NamedTuple):
    members: np.ndarray  # int64 [rows, words]: floors and caps first, then independent sets
    limits: np.ndarray  # [rows]: a floor as a negative number, a cap, or 1 for an independent set
    weights: np.ndarray  # [rows]
    fractions: np.ndarray  # [vertices]
    quota_rows: int
    room: float = math.inf  # the bound less the size wanted; below zero there is no clique
    gain: float = math.inf  # how far the last round brought the room down
    rounds: int = 0

    @classmethod
    def of(cls, graph: Graph) -> "Cover":
        rules = graph.rules
        floored, capped = rules.floors > 0, (rules.caps > 0) & (rules.caps < rules.need)
        limits = np.concatenate([-rules.floors[floored], rules.caps[capped]]).astype(np.float64)
        members = np.concatenate([graph.set_bits[floored], graph.set_bits[capped]])
        return cls(members, limits, np.zeros(len(limits)), np.ones(len(graph.adjacency)), len(limits))


def dual_ascent(graph: Graph, alive: np.ndarray, cover: Cover) -> tuple[Cover, np.ndarray, int]:
    """One round: add independent sets that the fractions overfill, and improve the weights.

    Returns the new cover, the vertices that its bound does not rule out, and the work.
    """
    vertices = bitset.items(alive)
    fractions = cover.fractions.copy()
    by_fraction = vertices[np.argsort(-fractions[vertices], kind="stable")]
    independent_sets = np.empty((len(vertices), len(alive)), np.int64)
    scratch = np.empty((2, len(alive)), np.int64)
    count, work = _find_independent_sets(
        graph.adjacency, alive, fractions, by_fraction, independent_sets, scratch
    )
    kept = cover.weights != 0
    kept[: cover.quota_rows] = True
    members = np.concatenate([cover.members[kept] & alive, independent_sets[:count]])
    limits = np.concatenate([cover.limits[kept], np.ones(count)])
    weights = np.concatenate([cover.weights[kept], np.zeros(count)])
    stops = np.cumsum(np.bitwise_count(members.view(np.uint64)).sum(axis=1, dtype=np.int64))
    entries = np.empty(stops[-1] if len(stops) else 0, np.int32)
    covers, alive = np.zeros(len(fractions)), alive.copy()
    trial = Cover(members, limits, weights, fractions, cover.quota_rows)
    room = _improve(trial, stops, entries, vertices, covers, graph.rules.need, alive)
    work += _SWEEPS * (3 * len(entries) // 2 + 30 * len(limits) + 15 * len(vertices))
    return trial._replace(room=room, gain=cover.room - room, rounds=cover.rounds + 1), alive, work


@kernel
def _find_independent_sets(
    adjacency: np.ndarray,
    alive: np.ndarray,
    fractions: np.ndarray,
    by_fraction: np.ndarray,
    independent_sets: np.ndarray,
    scratch: np.ndarray,
) -> tuple[int, int]:
    """Grow an independent set from each vertex, largest fractions first, and keep those that sum above 1."""
    joinable, seeds = scratch[0], scratch[1]
    copy_into(seeds, alive)
    count = work = 0
    for seed in by_fraction:
        if not has(seeds, seed) or fractions[seed] < WEIGHTY:
            continue
        independent_set, total, vertex = independent_sets[count], 0.0, seed
        copy_into(joinable, alive)
        for word in range(len(independent_set)):
            independent_set[word] = 0
        while vertex >= 0:
            add(independent_set, vertex)
            total += fractions[vertex]
            bitset.keep_others(joinable, adjacency[at(vertex)], vertex)
            vertex, largest, at_most = -1, 0.0, total
            for word in range(len(joinable)):
                bits = joinable[word]
                while bits:
                    other = word * 64 + lowest_bit(bits)
                    bits &= bits - 1
                    at_most += fractions[at(other)]
                    work += 2
                    if fractions[at(other)] > largest:
                        vertex, largest = other, fractions[at(other)]
            work += 10 + 3 * len(joinable)
            if at_most <= _OVERFULL:
                break
        if total > _OVERFULL:
            count += 1
            for word in range(len(seeds)):
                seeds[word] &= ~independent_set[word]
    return count, work


@kernel
def _improve(
    cover: Cover,
    stops: np.ndarray,
    entries: np.ndarray,
    vertices: np.ndarray,
    covers: np.ndarray,
    need: int,
    alive: np.ndarray,
) -> float:
    """Returns the least room found, and drops from `alive` each vertex whose cover alone would use it up."""
    fractions, weights, limits, place = cover.fractions, cover.weights, cover.limits, 0
    for row in range(len(stops)):
        for word in range(cover.members.shape[1]):
            bits = cover.members[row, word]
            while bits:
                entries[place] = word * 64 + lowest_bit(bits)
                covers[entries[place]] += weights[row]
                bits &= bits - 1
                place += 1
    least_room = np.inf
    for _ in range(_SWEEPS):
        for vertex in vertices:
            fractions[vertex] = max(
                _LEAST_FRACTION, fractions[vertex] * np.exp(min(3.0, _RATE * (1 - covers[vertex])))
            )
        for row in range(len(stops)):
            held = entries[stops[row - 1] if row else 0 : stops[row]]
            total = 1e-30
            for vertex in held:
                total += fractions[at(vertex)]
            if weights[row] == 0 and total <= limits[row]:
                continue
            weight = weights[row] + np.log(total / abs(limits[row])) / _RATE
            change = (max(weight, 0.0) if limits[row] > 0 else min(weight, 0.0)) - weights[row]
            weights[row] += change
            factor = np.exp(-_RATE * change)
            for vertex in held:
                fractions[at(vertex)] *= factor
                covers[at(vertex)] += change
        room = _ROUNDING * need - need
        for row in range(len(stops)):
            room += weights[row] * abs(limits[row])
        for vertex in vertices:
            if covers[vertex] < 1 and has(alive, vertex):
                room += 1 - covers[vertex]
        if room < 0:
            return room
        for vertex in vertices:
            if covers[vertex] - 1 > room:
                discard(alive, vertex)
        least_room = min(least_room, room)
    return least_room
