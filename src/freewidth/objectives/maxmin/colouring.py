"""Branch and bound for a clique that meets a quota, bounded by greedy colouring (Tomita and Seki, 2003)."""

from typing import NamedTuple

import numpy as np

from freewidth.kernels.bitset import (
    at,
    copy_into,
    count_common,
    discard,
    first_from,
    intersect_into,
    last,
    lowest_bit,
)
from freewidth.kernels.compiled import kernel, step
from freewidth.objectives.maxmin.graph import Graph, drop_closed_sets
from freewidth.search.rules import tally

_OPEN, _FORCED, _SPENT = range(3)


class _Search(NamedTuple):
    candidates: np.ndarray  # [depth, words]: the vertices that can extend the path
    branches: np.ndarray  # [depth, words]: candidates of which every clique holds at least one
    path: np.ndarray
    counts: np.ndarray  # [sets], of the path
    colours: np.ndarray  # [need, words]: sets of mutually non-adjacent vertices
    states: np.ndarray  # [need]: each colour is _OPEN, _FORCED or _SPENT
    forced: np.ndarray  # [need, 2]: the colours left with one vertex, and that vertex
    spare: np.ndarray  # [2, words]


class Attempt(NamedTuple):
    clique: np.ndarray | None
    branches: np.ndarray  # every clique holds one of these; empty if there is none
    remaining: np.ndarray  # the vertices not yet shown to lie in no clique
    work: int


def search(graph: Graph, budget: int) -> Attempt:
    need, words = graph.rules.need, graph.adjacency.shape[1]
    rows = np.empty((3 * need + 2, words), np.int64)
    state = _Search(
        rows[:need],
        rows[need : 2 * need],
        np.empty(need, np.int64),
        np.zeros(len(graph.rules.floors), np.int64),
        rows[2 * need : 3 * need],
        np.empty(need, np.int64),
        np.empty((need, 2), np.int64),
        rows[3 * need :],
    )
    state.candidates[0] = graph.everything()
    found, work = _search(graph, state, budget)
    return Attempt(state.path if found else None, state.branches[0], state.candidates[0], work)


@step
def _colour(graph: Graph, state: _Search, count: int, uncoloured: np.ndarray) -> int:
    """Move vertices from `uncoloured` into `count` colours. A clique holds at most one of each."""
    available, words, work = state.spare[0], len(uncoloured), 0
    for colour in range(count):
        members = state.colours[colour]
        copy_into(available, uncoloured)
        for word in range(words):
            bits, taken = available[word], 0
            while bits:
                bit = lowest_bit(bits)
                taken |= 1 << bit
                neighbours = graph.adjacency[at(word * 64 + bit)]
                bits &= ~(neighbours[word] | taken)
                for later in range(word + 1, words):
                    available[at(later)] &= ~neighbours[at(later)]
                work += 6 + (words - word) // 3
            members[word] = taken
            uncoloured[word] &= ~taken
        work += words
    return work


@step
def _survivor(members: np.ndarray, compatible: np.ndarray) -> int:
    """The one compatible member of a colour; −1 if there is none, and −2 if there are several."""
    found = -1
    for word in range(len(members)):
        bits = members[word] & compatible[word]
        if bits:
            if found >= 0 or bits & (bits - 1):
                return -2
            found = word * 64 + lowest_bit(bits)
    return found


@step
def _spend(graph: Graph, state: _Search, vertex: int, emptied: int, forced: int) -> None:
    """Mark the emptied colour, and those forced colours that took part in emptying it."""
    to_explain, neighbours = state.spare[0], graph.adjacency[vertex]
    intersect_into(to_explain, state.colours[emptied], neighbours)
    state.states[emptied] = _SPENT
    for place in range(forced - 1, -1, -1):
        colour, survivor = state.forced[place, 0], state.forced[place, 1]
        if count_common(to_explain, graph.adjacency[survivor]) < count_common(to_explain, to_explain):
            state.states[colour] = _SPENT
            for word in range(len(to_explain)):
                to_explain[word] &= graph.adjacency[survivor, word]
                to_explain[word] |= state.colours[colour, word] & neighbours[word]
            discard(to_explain, survivor)


@step
def _absorb(graph: Graph, state: _Search, count: int, vertex: int) -> tuple[bool, int]:
    """Whether some unspent colours cannot all give a vertex to a clique that holds this one.

    If so, those colours and the vertex together give no more than the colours alone were counted for. They
    are spent, so that none pays for two vertices. This is unit propagation, as in MaxCLQ (Li and Quan, 2010).
    """
    compatible = state.spare[0]
    copy_into(compatible, graph.adjacency[vertex])
    forced, looked, quiet, colour, absorbed = 0, 0, 0, count - 1, False
    while quiet < count and not absorbed:
        quiet += 1
        if state.states[colour] == _OPEN:
            looked += 1
            survivor = _survivor(state.colours[colour], compatible)
            if survivor == -1:
                _spend(graph, state, vertex, colour, forced)
                absorbed = True
            elif survivor >= 0:
                intersect_into(compatible, compatible, graph.adjacency[at(survivor)])
                state.states[colour] = _FORCED
                state.forced[forced, 0], state.forced[forced, 1] = colour, survivor
                forced, quiet = forced + 1, 0
        colour = colour - 1 if colour else count - 1
    for place in range(forced):
        if state.states[state.forced[place, 0]] == _FORCED:
            state.states[state.forced[place, 0]] = _OPEN
    return absorbed, count + (looked + 2 * forced) * (4 + len(compatible) // 2)


@step
def _narrow(graph: Graph, state: _Search, wanted: int, vertices: np.ndarray) -> int:
    """Remove from `vertices` a part that cannot give `wanted` to a clique, so one of the rest is needed."""
    work = _colour(graph, state, wanted - 1, vertices)
    if wanted > 2:
        for colour in range(wanted - 1):
            state.states[colour] = _OPEN
        vertex = first_from(vertices, 0)
        while vertex >= 0:
            absorbed, spent = _absorb(graph, state, wanted - 1, vertex)
            work += spent
            if not absorbed:
                break
            discard(vertices, vertex)
            vertex = first_from(vertices, vertex >> 6)
    return work


@step
def _choose_branches(graph: Graph, state: _Search, depth: int) -> int:
    """Find few candidates of which every clique needs one: overall, or inside a set that is still short."""
    rules, candidates, branches = graph.rules, state.candidates[depth], state.branches[depth]
    need, trial, fewest = rules.need - depth, state.spare[1], 1 << 62
    work = 20 + 2 * len(state.counts)
    for word in range(len(branches)):
        branches[word] = 0
    if (
        not drop_closed_sets(graph, state.counts, need, candidates)
        or count_common(candidates, candidates) < need
    ):
        return work
    for s in range(len(state.counts) + 1):
        if s == len(state.counts):
            wanted = need
            copy_into(trial, candidates)
        else:
            wanted = rules.floors[s] - state.counts[s]
            if wanted <= 0:
                continue
            intersect_into(trial, candidates, graph.set_bits[s])
        work += _narrow(graph, state, wanted, trial) + len(trial)
        count = count_common(trial, trial)
        if count < fewest:
            fewest = count
            copy_into(branches, trial)
            if count == 0:
                break
    return work


@kernel
def _search(graph: Graph, state: _Search, budget: int) -> tuple[bool, int]:
    depth, work, fresh = 0, 0, True
    while True:
        if fresh:
            work += _choose_branches(graph, state, depth)
        vertex = last(state.branches[depth])
        if vertex < 0:
            if depth == 0:
                return False, work
            # No clique extends the path, so its last vertex is done with.
            depth, fresh = depth - 1, False
            tally(graph.rules, state.path[depth], state.counts, -1)
            discard(state.branches[depth], state.path[depth])
            discard(state.candidates[depth], state.path[depth])
            continue
        state.path[depth] = vertex
        if depth + 1 == graph.rules.need:
            return True, work
        if work > budget:
            return False, work
        tally(graph.rules, vertex, state.counts, 1)
        intersect_into(state.candidates[depth + 1], state.candidates[depth], graph.adjacency[at(vertex)])
        depth, fresh = depth + 1, True
