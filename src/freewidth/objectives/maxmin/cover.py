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
from freewidth.kernels.bitset import add, at, discard, has, lowest_bit
from freewidth.kernels.compiled import kernel, step
from freewidth.objectives.maxmin.graph import Graph
from freewidth.objectives.maxmin.separation import TIERS, Separation, find_overfull_sets, make_maximal

_RATE = 50.0  # how sharply a fraction answers to its cover
_ROUNDS = 3  # in one step
_SWEEPS = 12  # over the weights, in one round
_LEAST_FRACTION = 0.004  # so that a vertex whose cover falls short comes back quickly
_LEAST_COUNTED = 0.015  # smaller fractions play no part in the search for overfull sets
WEIGHTY = 0.04
_MOST_GROWTH = 4.0  # of a fraction, in one sweep
_WELL_COVERED = 1.05  # a vertex with this cover and no fraction sits a round out
_NEARLY_FULL = 0.95  # a set without weight is kept while its fractions sum to more
_ROUNDING = 1e-6
_MOST_NEW_SETS = 1000


class Cover(NamedTuple):
    members: np.ndarray  # int64 [rows, words]: floors and caps first, then independent sets
    limits: np.ndarray  # [rows]: a floor as a negative number, a cap, or 1 for an independent set
    weights: np.ndarray  # [rows]
    fractions: np.ndarray  # [vertices]
    quota_rows: int
    room: float = math.inf  # the bound less the size wanted; below zero there is no clique
    gain: float = math.inf  # how far the last step brought the room down
    steps: int = 0

    @classmethod
    def of(cls, graph: Graph) -> "Cover":
        rules = graph.rules
        floored, capped = rules.floors > 0, (rules.caps > 0) & (rules.caps < rules.need)
        limits = np.concatenate([-rules.floors[floored], rules.caps[capped]]).astype(np.float64)
        members = np.concatenate([graph.set_bits[floored], graph.set_bits[capped]])
        return cls(members, limits, np.zeros(len(limits)), np.ones(len(graph.adjacency)), len(limits))

    def moved_to(self, graph: Graph, origins: np.ndarray) -> "Cover":
        """The same weights on a graph with no new edges. `origins` holds the old numbers, or −1."""
        fresh, known = Cover.of(graph), origins >= 0
        sets = (
            bitset.unpack(self.members[self.quota_rows :], len(self.fractions)).take(origins, axis=1) & known
        )
        return self._replace(
            members=np.concatenate([fresh.members, bitset.pack(sets)]),
            fractions=np.where(known, self.fractions[origins], WEIGHTY),
            room=math.inf,
        )


class _Scratch(NamedTuple):
    covers: np.ndarray  # [vertices]
    growths: np.ndarray  # [vertices]: exp(rate · (1 − cover)), by which a fraction grows in a sweep
    earlier: np.ndarray  # [vertices]: the fractions when the sweep began
    powers: np.ndarray  # [rows]: exp(rate · weight)
    totals: np.ndarray  # [rows]: the sum of the row's fractions
    active: np.ndarray  # [words]: the vertices that have a fraction, or are near to getting one
    vertices: np.ndarray  # the same, as a list
    entries: np.ndarray  # the active members of each row in turn
    stops: np.ndarray  # [rows + 1]


def dual_ascent(graph: Graph, alive: np.ndarray, cover: Cover) -> tuple[Cover, np.ndarray, int]:
    """Add independent sets that the fractions overfill, and improve the weights, a few times over.

    Returns the new cover, the vertices that its bound does not rule out, and the work.
    """
    size, count, alive = len(graph.adjacency), len(cover.limits), alive.copy()
    rows = count + min(2 * size, _MOST_NEW_SETS)
    members, limits, weights = np.empty((rows, len(alive)), np.int64), np.ones(rows), np.zeros(rows)
    members[:count], limits[:count], weights[:count] = cover.members & alive, cover.limits, cover.weights
    trial = Cover(members, limits, weights, cover.fractions.copy(), cover.quota_rows, cover.room)
    scratch = _Scratch(
        np.empty(size),
        np.empty(size),
        np.empty(size),
        np.empty(rows),
        np.empty(rows),
        np.empty_like(alive),
        np.empty(size, np.uint32),
        np.empty(rows * size, np.uint32),
        np.zeros(rows + 1, np.int64),
    )
    separation = Separation.of(graph.adjacency, trial.fractions, cover.steps)
    count, room, work = _ascend(trial, count, scratch, separation, graph.rules.need, alive)
    room = min(room, cover.room)
    kept = members[:count].copy(), limits[:count], weights[:count]
    return (
        Cover(*kept, trial.fractions, cover.quota_rows, room, cover.room - room, cover.steps + 1),
        alive,
        work,
    )


@step
def _bound(cover: Cover, count: int, covers: np.ndarray, need: int, alive: np.ndarray) -> tuple[float, int]:
    """The room that the weights leave, worked out afresh, and the work. This alone is the proof.

    A vertex whose cover would use up all the room is dropped from `alive`.
    """
    room, work = _ROUNDING * need - need, 4 * len(covers)
    for vertex in range(len(covers)):
        covers[vertex] = 0.0
    for row in range(count):
        weight = cover.weights[row]
        if weight != 0:
            room += weight * abs(cover.limits[row])
            for word in range(len(alive)):
                bits = cover.members[row, word] & alive[word]
                work += 3 + bitset.popcount(bits)
                while bits:
                    covers[at(word * 64 + lowest_bit(bits))] += weight
                    bits &= bits - 1
    for vertex in range(len(covers)):
        if covers[vertex] < 1 and has(alive, vertex):
            room += 1 - covers[vertex]
    for vertex in range(len(covers)):
        if covers[vertex] - 1 > room:
            discard(alive, vertex)
    return room, work


@step
def _classify(scratch: _Scratch, separation: Separation, alive: np.ndarray) -> int:
    """Sort the living vertices by their covers and fractions; returns how many are active."""
    count = 0
    for word in range(len(alive)):
        scratch.active[word] = separation.weighty[word] = 0
        for tier in range(len(TIERS)):
            separation.tiers[tier, word] = 0
    for vertex in range(len(scratch.covers)):
        if has(alive, vertex):
            covered, fraction = scratch.covers[vertex], separation.fractions[vertex]
            for tier in range(len(TIERS)):
                separation.tiers[tier, vertex >> 6] |= np.int64(covered < TIERS[tier]) << (vertex & 63)
            if fraction > _LEAST_COUNTED:
                add(separation.weighty, vertex)
            if fraction > _LEAST_FRACTION or covered < _WELL_COVERED:
                add(scratch.active, vertex)
                scratch.vertices[count] = vertex
                scratch.growths[vertex] = np.exp(min(300.0, _RATE * (1 - covered)))
                count += 1
    return count


@step
def _improve(cover: Cover, count: int, scratch: _Scratch, active: int) -> int:
    """Sweep over the rows, giving each the weight that makes its fractions meet its limit.

    Weights are held as powers meanwhile, so that a sweep takes no logarithm.
    """
    fractions, entries, stops, powers, place = (
        cover.fractions,
        scratch.entries,
        scratch.stops,
        scratch.powers,
        0,
    )
    for row in range(count):
        for word in range(len(scratch.active)):
            bits = cover.members[row, word] & scratch.active[word]
            while bits:
                entries[at(place)] = word * 64 + lowest_bit(bits)
                bits &= bits - 1
                place += 1
        stops[row + 1] = place
        powers[row] = np.exp(max(-400.0, min(400.0, _RATE * cover.weights[row])))
    vertices = scratch.vertices[:active]
    for _ in range(_SWEEPS):
        for vertex in vertices:
            grown = max(_LEAST_FRACTION, fractions[vertex] * min(_MOST_GROWTH, scratch.growths[vertex]))
            scratch.earlier[vertex] = fractions[vertex] = grown
        for row in range(count):
            held, limit, total = entries[stops[row] : stops[row + 1]], cover.limits[row], 1e-4
            for vertex in held:
                total += fractions[vertex]
            scratch.totals[row] = total
            if powers[row] == 1 and total <= limit:
                continue
            # The weight of a cap stays at or above zero, and that of a floor at or below.
            factor = min(limit / total, powers[row]) if limit > 0 else max(-limit / total, powers[row])
            powers[row] /= factor
            for vertex in held:
                fractions[vertex] *= factor
        for vertex in vertices:
            scratch.growths[vertex] *= fractions[vertex] / scratch.earlier[vertex]
    for row in range(count):
        # Whatever rounding has done, a weight has the sign that the proof needs.
        weight = np.log(powers[row]) / _RATE
        cover.weights[row] = weight if weight * cover.limits[row] > 0 and abs(weight) < 100 else 0.0
    return _SWEEPS * (place + 12 * count + 3 * active) + 2 * place + count * (30 + 2 * len(scratch.active))


@step
def _drop_slack_sets(cover: Cover, count: int, totals: np.ndarray) -> int:
    kept = cover.quota_rows
    for row in range(cover.quota_rows, count):
        if cover.weights[row] > 0 or totals[row] > _NEARLY_FULL:
            bitset.copy_into(cover.members[kept], cover.members[row])
            cover.weights[kept] = cover.weights[row]
            kept += 1
    for row in range(kept, count):
        cover.weights[row] = 0.0
    return kept


@kernel
def _ascend(
    cover: Cover, count: int, scratch: _Scratch, separation: Separation, need: int, alive: np.ndarray
) -> tuple[int, float, int]:
    """Returns the number of rows, the least room found, and the work."""
    least_room, work = _bound(cover, count, scratch.covers, need, alive)
    if cover.room == np.inf and least_room >= 0:  # vertices have gone, so others may now fit into the sets
        _classify(scratch, separation, alive)
        for row in range(cover.quota_rows, count):
            work += make_maximal(separation, cover.members[row])
        least_room, bounding = _bound(cover, count, scratch.covers, need, alive)
        work += bounding
    for _ in range(_ROUNDS):
        if least_room < 0:
            break
        active = _classify(scratch, separation, alive)
        found, finding = find_overfull_sets(separation, cover.members[count:])
        work += 15 * len(scratch.covers) + finding + _improve(cover, count + found, scratch, active)
        count = _drop_slack_sets(cover, count + found, scratch.totals)
        room, bounding = _bound(cover, count, scratch.covers, need, alive)
        least_room, work = min(least_room, room), work + bounding
    return count, least_room, work
