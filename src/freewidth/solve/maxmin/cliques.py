"""The exact answer to a clique question: reduce, try a short search, and branch where that is not enough."""

from dataclasses import dataclass, replace

import numpy as np

from freewidth.solve import bitset
from freewidth.solve.crew import SLICE, Crew, Job
from freewidth.solve.frontier import Frontier
from freewidth.solve.maxmin import colouring
from freewidth.solve.maxmin.graph import Graph, compact, shrink

_CALL_WORK = 60_000  # of the Python around one node
import os
_PATIENCE = int(os.environ.get("PAT", 8))  # a node is searched directly for this many times the work of reducing it


@dataclass(frozen=True)
class _Node:
    graph: Graph
    names: np.ndarray  # each vertex's number in the first graph
    alive: np.ndarray
    chosen: tuple[int, ...]
    # The vertices still in question when this branch left the trunk, as `names` and `alive` were then.
    trunk: tuple[np.ndarray, np.ndarray]
    work: int = 0  # spent on reducing it so far
    reduced: bool = False


class CliqueSearch:
    def __init__(self, crew: Crew, graph: Graph, alive: np.ndarray) -> None:
        names = np.arange(len(graph.adjacency))
        self._crew = crew
        self.work = 0
        self._heirs = np.full(len(names), -1)
        self._root = _Node(graph, names, alive, (), (names, alive))
        self._frontier: Frontier[_Node, np.ndarray] | None = None

    def reduce(self) -> Job[np.ndarray]:
        """Apply the reductions alone, and return the vertices that are left."""
        while not self._root.reduced:
            self._root, work = self._reduce(self._root)
            yield work
        return self._root.names[bitset.items(self._root.alive)]

    def run(self) -> Job[np.ndarray | None]:
        """A clique that meets the rules, or None once it is proven that there is none."""
        if not self._root.alive.any():
            return None
        self._frontier = Frontier(self._crew, self._expand, self._root)
        while self._frontier:
            cliques, work = self._frontier.advance()
            self.work += work
            yield work
            if cliques:
                return cliques[0]
        return None

    def hopeful(self) -> np.ndarray:
        """Which vertices may still lie in a clique. The others are proven to lie in none."""
        flags = np.zeros(len(self._heirs) + 1, np.bool_)  # the last stands for "no heir"
        nodes = [self._root] if self._frontier is None else self._frontier.nodes
        for names, alive in {id(node.trunk): node.trunk for node in nodes}.values():
            flags[names[bitset.items(alive)]] = True
        # A vertex that gave way to an heir is in a clique only if the heir is.
        while (inherited := flags[self._heirs] & ~flags[:-1]).any():
            flags[:-1] |= inherited
        return flags[:-1]

    def _reduce(self, node: _Node) -> tuple[_Node, int]:
        """Reduce for up to one slice."""
        alive, heirs = node.alive.copy(), np.full(len(node.names), -1)
        settled, total = shrink(node.graph, alive, heirs, SLICE)
        trunk = node.trunk
        if not node.chosen:
            gave_way = heirs >= 0
            self._heirs[node.names[gave_way]] = node.names[heirs[gave_way]]
            trunk = (node.names, alive)
        return _Node(node.graph, node.names, alive, node.chosen, trunk, node.work + total, settled), total

    def _expand(self, node: _Node) -> tuple[list[_Node], np.ndarray | None, int]:
        node, work = (node, 0) if node.reduced else self._reduce(node)
        if not node.reduced:
            return [node], None, work
        if not node.alive.any():
            return [], None, work
        graph, kept, compacting = compact(node.graph, node.alive)
        names = node.names[kept]
        attempt = colouring.search(graph, min(SLICE, _PATIENCE * (node.work + compacting + _CALL_WORK)))
        work += compacting + attempt.work + _CALL_WORK
        alive = attempt.remaining.copy()
        rest = _Node(graph, names, alive, node.chosen, node.trunk if node.chosen else (names, alive))
        if attempt.clique is not None:
            return [rest], np.concatenate([np.array(node.chosen, np.int64), names[attempt.clique]]), work
        return _branch(rest, bitset.items(attempt.branches)[::-1]), None, work


def _branch(node: _Node, vertices: np.ndarray) -> list[_Node]:
    """A node for the cliques with each of the first few vertices, and one for those with none of them."""
    nodes = []
    batch = vertices[: max(2, len(node.names) // 16)].tolist()
    for vertex in batch:
        neighbours = node.alive & node.graph.adjacency[vertex]
        chosen = (*node.chosen, int(node.names[vertex]))
        nodes.append(_Node(node.graph.after(vertex), node.names, neighbours, chosen, node.trunk))
        alive = node.alive.copy()
        alive[vertex >> 6] ^= np.int64(1) << (vertex & 63)
        node = replace(node, alive=alive, trunk=node.trunk if node.chosen else (node.names, alive))
    if len(batch) < len(vertices):
        nodes.append(node)
    return nodes[::-1]
