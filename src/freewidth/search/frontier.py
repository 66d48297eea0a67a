"""The open branches of a search tree, shared out among threads in the same way on every run."""

from collections.abc import Callable
from typing import Generic, TypeVar

from freewidth.kernels.workers import Workers

Node = TypeVar("Node")
Find = TypeVar("Find")
# Expanding a node gives the nodes that replace it (the next to expand last), any find, and the work done.
Expand = Callable[[Node], tuple[list[Node], Find | None, int]]


class Frontier(Generic[Node]):
    """It keeps no reference to its owner's methods: a cycle would hold large matrices until a collection."""

    def __init__(self, workers: Workers, root: Node) -> None:
        self._workers = workers
        self._stacks: list[list[Node]] = [[root]]
        self._quantum = self._workers.worth_a_thread

    @property
    def nodes(self) -> list[Node]:
        return [node for stack in self._stacks for node in stack]

    def __bool__(self) -> bool:
        return any(self._stacks)

    def advance(self, expand: Expand[Node, Find]) -> tuple[list[Find], int]:
        """Let every thread work through its own stack for a while; return their finds and the work."""
        if len(self._stacks) < self._workers.count or not all(self._stacks):
            nodes = self.nodes
            self._stacks = [
                nodes[first :: self._workers.count] for first in range(min(len(nodes), self._workers.count))
            ]
        results = self._workers.map(lambda stack: self._work_through(expand, stack), self._stacks)
        # Rounds are short while threads run dry, so that work is dealt again soon.
        busy = len(self._stacks) == self._workers.count and all(self._stacks)
        self._quantum = (
            min(self._workers.longest_slice, self._quantum * 2)
            if busy
            else max(self._workers.worth_a_thread, self._quantum // 2)
        )
        return [find for find, _ in results if find is not None], max(work for _, work in results)

    def _work_through(self, expand: Expand[Node, Find], stack: list[Node]) -> tuple[Find | None, int]:
        total, find = 0, None
        while stack and find is None and total < self._quantum:
            nodes, find, work = expand(stack.pop())
            stack += nodes
            total += work
        return find, total
