"""A graph under a quota, and the reductions that shrink it without losing its last clique."""

from typing import NamedTuple

import numpy as np

from freewidth.kernels import bitset
from freewidth.kernels.bitset import add, at, count_common, discard, first_from, has, lowest_bit
from freewidth.kernels.compiled import kernel, step
from freewidth.search.rules import Rules, is_closed, spare_seats

_WORTH_A_ROUND = 50  # reductions go on while a round drops more than one vertex in this many


class Graph(NamedTuple):
    """The question: do `rules.need` mutually adjacent vertices meet the rules?"""

    adjacency: np.ndarray  # int64 [vertices, words]
    set_bits: np.ndarray  # int64 [sets, words]: the vertices of each set
    rules: Rules

    @classmethod
    def of(cls, adjacency: np.ndarray, rules: Rules) -> "Graph":
        set_bits = np.zeros((len(rules.floors), adjacency.shape[1]), np.int64)
        _mark_sets(rules.sets, set_bits)
        return cls(adjacency, set_bits, rules)

    def everything(self) -> np.ndarray:
        return bitset.full(len(self.adjacency))

    def after(self, vertex: int) -> "Graph":
        return Graph(self.adjacency, self.set_bits, self.rules.after(np.array([vertex])))


def shrink(graph: Graph, alive: np.ndarray, dominators: np.ndarray, budget: int) -> tuple[bool, int]:
    """Reduce `alive` in place; returns whether it got to an end within the budget, and the work.

    `dominators[u]` becomes the vertex that stands in for u, or −1 if u lies in no clique at all.
    """
    scratch = np.empty((2 + graph.rules.sets.shape[1], len(alive)), np.int64)
    return _shrink(graph, alive, dominators, scratch, np.zeros(len(graph.rules.floors), np.int64), budget)


def compact(graph: Graph, alive: np.ndarray) -> tuple[Graph, np.ndarray, int]:
    """The graph on the living vertices alone, best connected first; their old numbers; and the work."""
    kept = bitset.items(alive)
    adjacency = np.zeros((len(kept), bitset.words_for(len(kept))), np.int64)
    numbers, degrees = np.empty((2, len(graph.adjacency)), np.int32)
    work = _renumber(graph.adjacency, alive.copy(), kept, numbers, degrees, adjacency)
    return Graph.of(adjacency, graph.rules.among(kept)), kept, work


@kernel
def _mark_sets(sets: np.ndarray, set_bits: np.ndarray) -> None:
    for vertex in range(len(sets)):
        for column in range(sets.shape[1]):
            add(set_bits[sets[vertex, column]], vertex)


@step
def drop_closed_sets(graph: Graph, counts: np.ndarray, need: int, candidates: np.ndarray) -> bool:
    """Remove the vertices that the quota has no seat for. False if the floors cannot be met any more."""
    rules = graph.rules
    for column in range(rules.sets.shape[1]):
        spare = spare_seats(rules, column, counts, need)
        if spare < 0:
            return False
        for s in range(rules.column_starts[column], rules.column_starts[column + 1]):
            if is_closed(rules, s, counts, spare):
                for word in range(len(candidates)):
                    candidates[word] &= ~graph.set_bits[s, word]
    return True


@step
def _has_enough(graph: Graph, vertex: int, neighbours: np.ndarray) -> bool:
    """Whether the vertex and its neighbours are enough for a clique, overall and in each set."""
    if count_common(neighbours, neighbours) + 1 < graph.rules.need:
        return False
    for s in range(len(graph.rules.floors)):
        floor, members = graph.rules.floors[s], graph.set_bits[s]
        if floor > 0 and count_common(neighbours, members) + has(members, vertex) < floor:
            return False
    return True


@step
def _dominator(graph: Graph, neighbours: np.ndarray, rivals: np.ndarray) -> tuple[int, int]:
    """A rival that is adjacent to all of `neighbours`, or −1; and how many were tried."""
    rival, tried = first_from(rivals, 0), 0
    while rival >= 0:
        tried += 1
        witness = -1
        for word in range(len(neighbours)):
            missed = neighbours[word] & ~graph.adjacency[at(rival), word]
            if missed:
                witness = word * 64 + lowest_bit(missed)
                break
        if witness < 0:
            break
        # The neighbour that this rival misses rules out every other rival that misses it too.
        bitset.intersect_into(rivals, rivals, graph.adjacency[at(witness)])
        rival = first_from(rivals, rival >> 6)
    return rival, tried


@kernel
def _shrink(
    graph: Graph,
    alive: np.ndarray,
    dominators: np.ndarray,
    scratch: np.ndarray,
    no_counts: np.ndarray,
    budget: int,
) -> tuple[bool, int]:
    if not drop_closed_sets(graph, no_counts, graph.rules.need, alive):
        for word in range(len(alive)):
            alive[word] = 0
    work, settled = 0, False
    while not settled and work < budget:
        before = count_common(alive, alive)
        work += _drop_the_needless(graph, alive, dominators, scratch)
        settled = (before - count_common(alive, alive)) * _WORTH_A_ROUND <= before
    return settled, work


@step
def _drop_the_needless(graph: Graph, alive: np.ndarray, dominators: np.ndarray, scratch: np.ndarray) -> int:
    """Drop each vertex with too few neighbours, or whose place another can take in any clique.

    v can take u's place if it is adjacent to every living neighbour of u (so it is not one itself), and in
    each column it is in u's set, or else u's set has no floor and v's has no cap. Vertices go one at a time,
    so of two twins one stays.
    """
    rules, words = graph.rules, len(alive)
    neighbours, rivals, uncapped = scratch[0], scratch[1], scratch[2:]
    passes = 3
    for column in range(rules.sets.shape[1]):
        for word in range(words):
            uncapped[column, word] = 0
        for s in range(rules.column_starts[column], rules.column_starts[column + 1]):
            passes += rules.floors[s] > 0
            if rules.caps[s] >= rules.need:
                for word in range(words):
                    uncapped[column, word] |= graph.set_bits[s, word]
    work = 0
    for vertex in range(len(graph.adjacency) - 1, -1, -1):
        if not has(alive, vertex):
            continue
        work += passes * (words + 4) // 2
        bitset.intersect_into(neighbours, alive, graph.adjacency[at(vertex)])
        dominator = -1
        if _has_enough(graph, vertex, neighbours):
            for word in range(words):
                rivals[word] = alive[word] & ~neighbours[word]
            discard(rivals, vertex)
            for column in range(rules.sets.shape[1]):
                s = rules.sets[vertex, column]
                for word in range(words):
                    rivals[word] &= graph.set_bits[s, word] | (
                        uncapped[column, word] if rules.floors[s] <= 0 else 0
                    )
            dominator, tried = _dominator(graph, neighbours, rivals)
            work += tried * (words // 2 + 20)
            if dominator < 0:
                continue
        dominators[vertex] = dominator
        discard(alive, vertex)
    return work


@kernel
def _renumber(
    adjacency: np.ndarray,
    alive: np.ndarray,
    kept: np.ndarray,
    numbers: np.ndarray,
    degrees: np.ndarray,
    out: np.ndarray,
) -> int:
    """Put `kept` in degeneracy order, the least connected last, and write the graph in that order."""
    size, ends = len(kept), 0
    for place in range(size):
        numbers[kept[place]] = place
        degrees[place] = count_common(adjacency[kept[place]], alive)
        ends += degrees[place]
    # A dense graph is walked through its missing edges.
    flip = -1 if 2 * ends > size * size else 0
    for end in range(size - 1, -1, -1):
        fewest, least = degrees[end], end
        for place in range(end):
            fewest = min(fewest, degrees[place])
        while degrees[at(least)] != fewest:
            least -= 1
        vertex = kept[least]
        kept[least], degrees[least], numbers[kept[end]], kept[end] = kept[end], degrees[end], least, vertex
        discard(alive, vertex)
        for word in range(len(alive)):
            bits = (adjacency[vertex, word] ^ flip) & alive[word]
            while bits:
                degrees[at(numbers[at(word * 64 + lowest_bit(bits))])] -= 1 + 2 * flip
                bits &= bits - 1
    for place in range(size):
        numbers[kept[place]] = place
        add(alive, kept[place])
    for place in range(size):
        row = out[place]
        for word in range(len(alive)):
            bits = (adjacency[kept[place], word] ^ flip) & alive[word]
            while bits:
                add(row, numbers[at(word * 64 + lowest_bit(bits))])
                bits &= bits - 1
        for word in range(len(row)):
            row[word] ^= flip
        if size & 63:
            row[len(row) - 1] &= (1 << (size & 63)) - 1
    return size * (size // 4 + 8 * len(alive)) + 3 * min(ends, size * size - ends)
