"""The fractional colouring bound: far tighter than a greedy colouring where conflicts are local.

A knot is a set of mutually non-adjacent vertices, so a clique holds at most one of it. Give each knot, and
each cap of the quota, a weight ≥ 0, and each floor a weight ≤ 0. Let a vertex's cover be the sum of the
weights of its knots and sets. Then every clique that meets the quota has

    size ≤ Σ weight · limit + Σ over its vertices (1 − cover).

That holds for any weights. Good ones are the dual of a linear program, found here by the exponential
method of multipliers (Tseng and Bertsekas), which also gives each vertex a share: its part in the optimum.
"""

import math
from typing import NamedTuple

import numpy as np

from freewidth.kernels import bitset
from freewidth.kernels.bitset import add, at, copy_into, discard, has, lowest_bit
from freewidth.kernels.compiled import kernel
from freewidth.objectives.maxmin.graph import Graph

_RATE = 50.0  # how sharply a share answers to its cover
_SWEEPS = 12  # over the weights, between two searches for knots
_LEAST_SHARE = 0.004  # so that a vertex whose cover falls short comes back quickly
WEIGHTY = 0.04
_OVERFULL = 1.02
_ROUNDING = 1e-6


class Cover(NamedTuple):
    members: np.ndarray  # int64 [rows, words]: floors and caps first, then knots
    limits: np.ndarray  # [rows]: a floor as a negative number, a cap, or 1 for a knot
    weights: np.ndarray  # [rows]
    shares: np.ndarray  # [vertices]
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


def weigh(graph: Graph, alive: np.ndarray, cover: Cover) -> tuple[Cover, np.ndarray, int]:
    """One round: add knots that the shares overfill, and improve the weights.

    Returns the new cover, the vertices that its bound does not rule out, and the work.
    """
    vertices = bitset.items(alive)
    shares = cover.shares.copy()
    by_share = vertices[np.argsort(-shares[vertices], kind="stable")]
    knots = np.empty((len(vertices), len(alive)), np.int64)
    count, work = _find_knots(
        graph.adjacency, alive, shares, by_share, knots, np.empty((2, len(alive)), np.int64)
    )
    kept = cover.weights != 0
    kept[: cover.quota_rows] = True
    members = np.concatenate([cover.members[kept] & alive, knots[:count]])
    limits = np.concatenate([cover.limits[kept], np.ones(count)])
    weights = np.concatenate([cover.weights[kept], np.zeros(count)])
    stops = np.cumsum(np.bitwise_count(members.view(np.uint64)).sum(axis=1, dtype=np.int64))
    entries, covers, alive = (
        np.empty(stops[-1] if len(stops) else 0, np.int32),
        np.zeros(len(shares)),
        alive.copy(),
    )
    trial = Cover(members, limits, weights, shares, cover.quota_rows)
    room = _improve(trial, stops, entries, vertices, covers, graph.rules.need, alive)
    work += _SWEEPS * (3 * len(entries) // 2 + 30 * len(limits) + 15 * len(vertices))
    return trial._replace(room=room, gain=cover.room - room, rounds=cover.rounds + 1), alive, work


@kernel
def _find_knots(
    adjacency: np.ndarray,
    alive: np.ndarray,
    shares: np.ndarray,
    by_share: np.ndarray,
    knots: np.ndarray,
    scratch: np.ndarray,
) -> tuple[int, int]:
    """Grow a knot from each vertex, largest shares first, and keep those whose shares sum to more than 1."""
    joinable, seeds = scratch[0], scratch[1]
    copy_into(seeds, alive)
    count = work = 0
    for seed in by_share:
        if not has(seeds, seed) or shares[seed] < WEIGHTY:
            continue
        knot, total, vertex = knots[count], 0.0, seed
        copy_into(joinable, alive)
        for word in range(len(knot)):
            knot[word] = 0
        while vertex >= 0:
            add(knot, vertex)
            total += shares[vertex]
            bitset.keep_others(joinable, adjacency[at(vertex)], vertex)
            vertex, largest, at_most = -1, 0.0, total
            for word in range(len(joinable)):
                bits = joinable[word]
                while bits:
                    other = word * 64 + lowest_bit(bits)
                    bits &= bits - 1
                    at_most += shares[at(other)]
                    work += 2
                    if shares[at(other)] > largest:
                        vertex, largest = other, shares[at(other)]
            work += 10 + 3 * len(joinable)
            if at_most <= _OVERFULL:
                break
        if total > _OVERFULL:
            count += 1
            for word in range(len(seeds)):
                seeds[word] &= ~knot[word]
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
    shares, weights, limits, place = cover.shares, cover.weights, cover.limits, 0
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
            shares[vertex] = max(
                _LEAST_SHARE, shares[vertex] * np.exp(min(3.0, _RATE * (1 - covers[vertex])))
            )
        for row in range(len(stops)):
            held = entries[stops[row - 1] if row else 0 : stops[row]]
            total = 1e-30
            for vertex in held:
                total += shares[at(vertex)]
            if weights[row] == 0 and total <= limits[row]:
                continue
            weight = weights[row] + np.log(total / abs(limits[row])) / _RATE
            change = (max(weight, 0.0) if limits[row] > 0 else min(weight, 0.0)) - weights[row]
            weights[row] += change
            factor = np.exp(-_RATE * change)
            for vertex in held:
                shares[at(vertex)] *= factor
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
