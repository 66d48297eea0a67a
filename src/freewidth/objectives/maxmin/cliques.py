"""The exact answer to a clique question: reduce, try a short search, and branch where that is not enough."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from freewidth.kernels import bitset
from freewidth.kernels.workers import SLICE, Job, Workers
from freewidth.objectives.maxmin import colouring
from freewidth.objectives.maxmin.cover import WEIGHTY, Cover, dual_ascent
from freewidth.objectives.maxmin.graph import Graph, compact, shrink
from freewidth.objectives.maxmin.regions import opposed_sets
from freewidth.objectives.maxmin.tuning import MaxMinTuning
from freewidth.search.frontier import Frontier

_CALL_WORK = 60_000  # of the Python around one kernel
# The room that is of use grows with k, but slowly once the tree under such a bound would be too large anyway.
_ROOM_PER_SEAT, _MUCH_ROOM, _MORE_ROOM_PER_SEAT = 0.2, 4.0, 0.04
_LEAST_GAIN = 0.3  # the part of its room that a step must take off for another to follow
_LEAST_GAIN_AT_ROOT = 0.03
_STEPS_AHEAD = 8  # a bound is kept that would be of use after this many steps like the last
# Under a fractional bound, colouring is tried on few vertices, or where few for each seat have a fraction.
_FEW_VERTICES, _FEW_PER_SEAT = 200, 1.5
_WORTH_COMPACTING = 0.7  # a graph with no more than this part of its vertices alive is renumbered


@dataclass(frozen=True)
class _Node:
    graph: Graph
    names: np.ndarray  # each vertex's number in the first graph
    alive: np.ndarray
    chosen: tuple[int, ...]
    # The vertices still in question when this branch left the trunk, as `names` and `alive` were then.
    trunk: tuple[np.ndarray, np.ndarray]
    on_trunk: bool = False  # no choice has been made, so what is ruled out here is ruled out everywhere
    work: int = 0  # spent on reducing it so far
    reduced: bool = False
    cover: Cover | None = None
    useful_room: float = 0.0  # a cover is to be tried, and kept if it leaves no more room than this

    def among(self, alive: np.ndarray, **changes: Any) -> "_Node":
        trunk = (self.names, alive) if self.on_trunk else self.trunk
        return replace(self, alive=alive, trunk=trunk, **changes)


@dataclass
class Outlook:
    """By how much the fractional bound misses at the root, on which the size of the tree hangs."""

    room: float = math.nan


class Relaxation(NamedTuple):
    cover: Cover
    places: np.ndarray  # each vertex's number in the cover, or −1

    @property
    def fractions(self) -> np.ndarray:
        return np.where(self.places >= 0, self.cover.fractions[self.places], 0.0)


_Expansion = tuple[list[_Node], np.ndarray | None, int]


class CliqueSearch:
    def __init__(
        self,
        workers: Workers,
        graph: Graph,
        alive: np.ndarray,
        flat: bool,
        tuning: MaxMinTuning,
        outlook: Outlook,
    ) -> None:
        """`flat` says that the vertices lie in a plane, where the fractional bound all but always pays."""
        names = np.arange(len(graph.adjacency))
        self._workers, self._tuning, self._outlook = workers, tuning, outlook
        self.work = 0
        self._dominators = np.full(len(names), -1)
        k = graph.rules.need
        for_seats = min(_ROOM_PER_SEAT * k, _MUCH_ROOM + _MORE_ROOM_PER_SEAT * k)
        room = (tuning.useful_room + for_seats) * (3 if flat else 1)
        self._root = _Node(graph, names, alive, (), (names, alive), on_trunk=True, useful_room=room)
        self._frontier: Frontier[_Node] | None = None

    def reduce(self) -> Job[np.ndarray]:
        """Apply the reductions alone, and return the vertices that are left."""
        while not self._root.reduced:
            self._root, work = self._reduce(self._root)
            yield work
        return self._root.names[bitset.items(self._root.alive)]

    def relax(self, earlier: Relaxation | None) -> Job[Relaxation | None]:
        """After `reduce`, take the fractional bound as far as it pays. None if it leaves no clique."""
        graph, kept, work = compact(self._root.graph, self._root.alive)
        node = replace(self._root, graph=graph, names=self._root.names[kept], work=0)
        alive = graph.everything()
        cover = (
            Cover.of(graph) if earlier is None else earlier.cover.moved_to(graph, earlier.places[node.names])
        )
        while True:
            yield work
            cover, alive, work = dual_ascent(graph, alive, cover)
            if cover.room < 0:
                self._root = node.among(np.zeros_like(alive))
                return None
            if cover.steps >= self._tuning.first_steps and cover.gain <= _LEAST_GAIN_AT_ROOT * cover.room:
                break
        useful = cover.room <= node.useful_room
        self._outlook.room = cover.room
        self._root = node.among(alive, cover=cover) if useful else node.among(alive, useful_room=0.0)
        places = np.full(len(self._dominators), -1)
        places[node.names] = np.arange(len(kept))
        return Relaxation(cover._replace(fractions=cover.fractions * bitset.unpack(alive, len(kept))), places)

    def run(self) -> Job[np.ndarray | None]:
        """A clique that meets the rules, or None once it is proven that there is none."""
        if not self._root.alive.any():
            return None
        self._frontier = Frontier(self._workers, self._root)
        while self._frontier:
            cliques, work = self._frontier.advance(self._expand)
            self.work += work
            yield work
            if cliques:
                return cliques[0]
        return None

    def run_unless(self, outdated: Callable[[], bool]) -> Job[tuple[bool, np.ndarray | None]]:
        """Run until the end (True, and the answer), or until a better selection makes the question moot."""
        search = self.run()
        while not outdated():
            try:
                yield next(search)
            except StopIteration as end:
                return True, end.value
        return False, None

    def candidates(self) -> np.ndarray:
        """Which vertices may still lie in a clique. The others are proven to lie in none."""
        flags = np.zeros(len(self._dominators) + 1, np.bool_)  # the last stands for "no dominator"
        nodes = [self._root] if self._frontier is None else self._frontier.nodes
        for names, alive in {id(node.trunk): node.trunk for node in nodes}.values():
            flags[names[bitset.items(alive)]] = True
        # A vertex that gave way to a dominator is in a clique only if the dominator is.
        while (inherited := flags[self._dominators] & ~flags[:-1]).any():
            flags[:-1] |= inherited
        return flags[:-1]

    def _reduce(self, node: _Node) -> tuple[_Node, int]:
        """Reduce for up to one slice."""
        alive, dominators = node.alive.copy(), np.full(len(node.names), -1)
        settled, work = shrink(node.graph, alive, dominators, SLICE)
        if node.on_trunk:
            gave_way = dominators >= 0
            self._dominators[node.names[gave_way]] = node.names[dominators[gave_way]]
        return node.among(alive, work=node.work + work, reduced=settled), work

    def _expand(self, node: _Node) -> _Expansion:
        if not node.reduced:
            node, work = self._reduce(node)
            return [node] if node.alive.any() else [], None, work + _CALL_WORK // 2
        if node.cover is None:
            return _search(node, self._tuning)
        if node.on_trunk:
            self._outlook.room = node.cover.room
        return _search_under_cover(node, node.cover, self._tuning)


def _search(node: _Node, tuning: MaxMinTuning) -> _Expansion:
    graph, kept, work = compact(node.graph, node.alive)
    attempt = colouring.search(graph, min(SLICE, tuning.patience * (node.work + work + _CALL_WORK)))
    work += attempt.work + _CALL_WORK
    node = replace(node, graph=graph, names=node.names[kept], work=0, reduced=False)
    node = node.among(attempt.remaining.copy())
    if attempt.clique is not None:
        return [node], np.array([*node.chosen, *node.names[attempt.clique]]), work
    if node.useful_room and attempt.branches.any() and len(kept) <= tuning.most_covered:
        return [replace(node, cover=Cover.of(graph))], None, work
    vertices = bitset.items(attempt.branches)[::-1]
    return _branch_on_vertices(replace(node, useful_room=0.0), vertices), None, work


def _branch_on_vertices(node: _Node, vertices: np.ndarray) -> list[_Node]:
    """A node for the cliques with each of the first few vertices, and one for those with none of them."""
    nodes = []
    batch = vertices[: max(2, len(node.names) // 16)].tolist()
    for vertex in batch:
        neighbours = node.alive & node.graph.adjacency[vertex]
        chosen = (*node.chosen, int(node.names[vertex]))
        nodes.append(_Node(node.graph.after(vertex), node.names, neighbours, chosen, node.trunk))
        alive = node.alive.copy()
        alive[vertex >> 6] ^= np.int64(1) << (vertex & 63)
        node = node.among(alive)
    if len(batch) < len(vertices):
        nodes.append(node)
    return nodes[::-1]


def _search_under_cover(node: _Node, cover: Cover, tuning: MaxMinTuning) -> _Expansion:
    """Dual ascent while it pays, then branching on regions. The first steps decide whether to go on so."""
    cover, alive, work = dual_ascent(node.graph, node.alive, cover)
    node, work = node.among(alive, cover=cover), work + 2 * _CALL_WORK
    if cover.room < 0:
        return [], None, work
    uncovered, on_trial = replace(node, cover=None, useful_room=0.0), cover.steps < tuning.first_steps
    if cover.steps > 2 and cover.room - _STEPS_AHEAD * cover.gain > node.useful_room * (4 if on_trial else 1):
        return [uncovered], None, work
    if on_trial or cover.gain > (_LEAST_GAIN_AT_ROOT if node.on_trunk else _LEAST_GAIN) * cover.room:
        return [node], None, work
    vertices = bitset.items(alive)
    weighty = (cover.fractions[vertices] > WEIGHTY).sum()
    if weighty <= _FEW_PER_SEAT * node.graph.rules.need or len(vertices) < _FEW_VERTICES:
        graph, kept, compacting = compact(node.graph, alive)
        attempt = colouring.search(graph, tuning.covered_search)
        work += compacting + attempt.work + _CALL_WORK
        if attempt.clique is not None:
            return [node], np.array([*node.chosen, *node.names[kept[attempt.clique]]]), work
        if not attempt.branches.any():
            return [], None, work
    if len(vertices) < _WORTH_COMPACTING * len(node.names):
        graph, kept, compacting = compact(node.graph, alive)
        work += compacting + 2 * len(cover.limits) * len(node.names)
        cover, alive = cover.moved_to(graph, kept), graph.everything()
        node = replace(node, graph=graph, names=node.names[kept]).among(alive, cover=cover)
        uncovered = replace(node, cover=None, useful_room=0.0)
    regions, choosing = opposed_sets(node.graph, alive, cover.fractions)
    if not regions.any():
        return [uncovered], None, work + choosing
    half = _Node(node.graph, node.names, alive, node.chosen, node.trunk)
    half = replace(half, cover=cover._replace(room=math.inf), useful_room=math.inf)
    return [replace(half, alive=alive & ~region) for region in regions], None, work + choosing
