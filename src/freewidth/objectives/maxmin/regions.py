"""Branching on regions. Near vertices stand in for each other, so ruling out one at a time gains little."""

import numpy as np

from freewidth.kernels import bitset
from freewidth.kernels.bitset import add, at, copy_into, discard, first_from, keep_others, lowest_bit
from freewidth.kernels.compiled import kernel, step
from freewidth.objectives.maxmin.cover import WEIGHTY
from freewidth.objectives.maxmin.graph import Graph

_SEEDS = 20


def opposed_sets(graph: Graph, alive: np.ndarray, fractions: np.ndarray) -> tuple[np.ndarray, int]:
    """Two sets with no edge between them and large fractions in each; every clique avoids one of them.

    Both are empty if none of the least decided vertices lacks an edge.
    """
    vertices = bitset.items(alive)
    weighty = bitset.pack(fractions > WEIGHTY) & alive
    # An undecided vertex in a crowd moves the bound most, whichever way it goes.
    crowds = np.bitwise_count((weighty & ~graph.adjacency[vertices]).view(np.uint64)).sum(axis=1)
    undecided = vertices[np.argsort(-np.minimum(fractions, 1 - fractions)[vertices] * crowds, kind="stable")]
    best = np.zeros((2, len(alive)), np.int64)
    scratch = np.empty((3, len(alive)), np.int64)
    work = _oppose(graph.adjacency, alive, weighty, fractions, undecided[:_SEEDS], best, scratch)
    return best, work


@step
def _mass(fractions: np.ndarray, vertices: np.ndarray, within: np.ndarray) -> float:
    total = 0.0
    for word in range(len(vertices)):
        bits = vertices[word] & within[word]
        while bits:
            total += fractions[at(word * 64 + lowest_bit(bits))]
            bits &= bits - 1
    return total


@kernel
def _oppose(
    adjacency: np.ndarray,
    alive: np.ndarray,
    weighty: np.ndarray,
    fractions: np.ndarray,
    seeds: np.ndarray,
    best: np.ndarray,
    scratch: np.ndarray,
) -> int:
    """Grow a set from each seed, each time by the vertex that costs the opposite least for its fraction."""
    near, opposite, heavy = scratch[0], scratch[1], scratch[2]
    best_merit, work = 0.0, 0
    for seed in seeds:
        copy_into(opposite, alive)
        for word in range(len(near)):
            near[word] = 0
        vertex, near_mass = seed, 0.0
        while vertex >= 0 and near_mass < 0.7:
            add(near, vertex)
            near_mass += fractions[vertex]
            keep_others(opposite, adjacency[at(vertex)], vertex)
            mass = _mass(fractions, opposite, opposite)
            merit = min(near_mass, 1.0) ** 0.7 * mass
            if merit > best_merit:
                best_merit = merit
                copy_into(best[0], near)
                copy_into(best[1], opposite)
            bitset.intersect_into(heavy, opposite, weighty)
            vertex, cheapest = -1, np.inf
            for word in range(len(heavy)):
                bits = heavy[word]
                while bits:
                    other = word * 64 + lowest_bit(bits)
                    bits &= bits - 1
                    cost = _mass(fractions, heavy, adjacency[other]) / fractions[other]
                    work += 20 + 2 * len(heavy)
                    if cost < cheapest:
                        vertex, cheapest = other, cost
    # The near set takes in every other vertex that has no edge to the opposite one.
    copy_into(near, alive)
    copy_into(opposite, best[1])
    vertex = first_from(opposite, 0)
    if vertex >= 0:
        while vertex >= 0:
            keep_others(near, adjacency[at(vertex)], vertex)
            discard(opposite, vertex)
            vertex = first_from(opposite, vertex >> 6)
        copy_into(best[0], near)
    return work
