"""Branch and bound below a root: best bound first, so that the level's bound rises as the search goes."""

import heapq
from dataclasses import dataclass
from itertools import count

import numpy as np

from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.kmedoids.branching import branch
from freewidth.objectives.kmedoids.columns import Columns, ColumnStore
from freewidth.objectives.kmedoids.cutoff import Cutoff
from freewidth.objectives.kmedoids.local_search import LocalSearch, counted
from freewidth.objectives.kmedoids.node import Node, Scales
from freewidth.objectives.kmedoids.root import widen

_LEAST_STRIDE = 0.02  # at which a node starts, however short its parent's had become


@dataclass
class _Visit:
    """The work on one node, which any thread may carry on."""

    bound: float
    steps: Job[list[Node]]
    children: list[Node] | None = None

    def advance(self, budget: int) -> int:
        work = 0
        try:
            while work < budget:
                work += next(self.steps)
        except StopIteration as end:
            self.children = end.value
        return work


def search(
    workers: Workers, cutoff: Cutoff, store: ColumnStore, local: LocalSearch, root: Node, scales: Scales
) -> Job[None]:
    """Ends when no selection of the root is of interest, with every better one handed over."""
    objective, level, order = cutoff.objective, cutoff.level, count()
    most_open = objective.tuning.open_bytes // (24 * len(root.ceilings) + 100 * root.rules.need)
    waiting: list[tuple[float, int, Node]] = [(root.bound, next(order), root)]
    diving: list[Node] = []  # taken first, and last in first out, once memory is short
    visits: list[_Visit] = []
    visited, credit = 0, 1  # of work for swaps
    while waiting or diving or visits:
        while len(visits) < workers.count and (waiting or diving):
            node = diving.pop() if diving else heapq.heappop(waiting)[2]
            if node.bound < cutoff.cost:
                columns = yield from store.holding(np.append(node.sites, node.opened))
                visits.append(_Visit(node.bound, _visit(cutoff, columns, node, scales, not visited)))
                visited += 1
        if not visits:
            continue
        work = max(workers.map(lambda visit: visit.advance(workers.longest_slice), visits))
        ended = [visit.children for visit in visits if visit.children is not None]
        visits = [visit for visit in visits if visit.children is None]
        yield 100_000 + work
        credit += work // (2 if visited < 100 else 5)
        for children in filter(None, ended):
            node = children[-1]
            if len(children) == 1:
                yield from objective.hand_over(level, node.opened)
                continue
            if credit > 0:
                credit -= yield from counted(local.polish(level, node.rounded(), node.sites))
            yield from widen(store, node, scales, cutoff.best - node.bound)
            for child in children:
                if len(waiting) < most_open:
                    heapq.heappush(waiting, (child.bound, next(order), child))
                else:
                    diving.append(child)
        bounds = [visit.bound for visit in visits] + [node.bound for node in diving]
        bounds += [bound for bound, _, _ in waiting[:1]]
        cutoff.record(min(bounds, default=np.inf))


def _visit(cutoff: Cutoff, columns: Columns, node: Node, scales: Scales, is_first: bool) -> Job[list[Node]]:
    """Bound a node and decide what sites it can. Gives two children, one whole selection, or nothing."""
    tuning, alone = cutoff.objective.tuning, Workers(1)
    stall, patience = (
        (tuning.root_stall, tuning.root_patience // 2)
        if is_first
        else (tuning.node_stall, tuning.node_patience)
    )
    best, stalled = -np.inf, 0
    node = node.reading(columns)
    node.stride, node.last_round = max(node.stride, _LEAST_STRIDE), None
    while (feasible := node.within_caps()) is not None:
        node = feasible
        if node.rules.need == 0:
            return [node]
        if node.rules.need == len(node.sites):
            node = node.opening(columns, np.ones(len(node.sites), np.bool_))
            continue
        priced, _ = yield from node.price(alone, columns)
        node.bound = max(node.bound, priced.bound)
        if node.bound >= cutoff.cost:
            break
        is_decided = priced.bound + priced.reduced_costs >= cutoff.cost
        if is_decided.any():
            kept = ~is_decided | priced.is_chosen
            node = node.among(kept)
            if (opens := (is_decided & priced.is_chosen)[kept]).any():
                node = node.opening(columns, opens)
                continue
            priced = priced._replace(
                reduced_costs=priced.reduced_costs[kept], is_chosen=priced.is_chosen[kept]
            )
        stalled = stalled + 1 if priced.bound - best < stall * (cutoff.cost - priced.bound) else 0
        best = max(best, priced.bound)
        if stalled >= patience:
            return branch(cutoff.objective, columns, node)
        yield from node.ascend(columns, priced, scales, cutoff.best, cutoff.enough, tuning)
    return []
