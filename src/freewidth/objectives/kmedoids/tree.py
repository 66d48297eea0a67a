"""Branch and bound below a root: best bound first, so that the level's bound rises as the search goes."""

import heapq
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from freewidth.arrays import largest
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.kmedoids.columns import Columns, ColumnStore
from freewidth.objectives.kmedoids.cutoff import Cutoff
from freewidth.objectives.kmedoids.local_search import LocalSearch
from freewidth.objectives.kmedoids.node import Node, Scales
from freewidth.objectives.kmedoids import root as R
from freewidth.objectives.kmedoids.root import widen
from freewidth.search.regions import choose_region

_STATS = [0, 0]


@dataclass
class _Visit:
    """The work on one node, which any thread may carry on."""

    bound: float
    steps: Job[list[Node]]
    children: list[Node] | None = field(default=None)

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
    visited = 0
    while waiting or diving or visits:
        while len(visits) < workers.count and (waiting or diving):
            node = diving.pop() if diving else heapq.heappop(waiting)[2]
            if node.bound < cutoff.cost:
                columns = yield from store.holding(np.append(node.sites, node.opened))
                visits.append(_Visit(node.bound, _visit(cutoff, columns, node, scales, not visited)))
                visited += 1
                _STATS[0] += 1
        if not visits:
            continue
        work = max(workers.map(lambda visit: visit.advance(workers.longest_slice), visits))
        ended = [visit.children for visit in visits if visit.children is not None]
        visits = [visit for visit in visits if visit.children is None]
        yield 100_000 + work
        for children in filter(None, ended):
            node = children[-1]
            if len(children) == 1:
                yield from objective.hand_over(level, node.opened)
                continue
            if visited < 20 or not next(order) % 4:
                yield from local.polish(level, node.rounded(), node.sites)
            yield from widen(store, node, scales, cutoff.best - node.bound)
            for child in children:
                if len(waiting) < most_open:
                    heapq.heappush(waiting, (child.bound, next(order), child))
                else:
                    diving.append(child)
        bounds = [each.bound for each in (*visits, *diving)] + [each[0] for each in waiting[:1]]
        cutoff.record(min(bounds, default=np.inf))
        if visited < 10 or not visited % 100:
            R.TRACE(
                "tree",
                visited,
                len(waiting),
                len(node.sites),
                node.rules.need,
                1 + level.bound / (cutoff.best or 1),
                cutoff.best,
            )


def _visit(cutoff: Cutoff, columns: Columns, node: Node, scales: Scales, is_first: bool) -> Job[list[Node]]:
    """Bound a node and decide what sites it can. Gives two children, one whole selection, or nothing."""
    tuning, alone = cutoff.objective.tuning, Workers(1)
    stall, patience = (
        (tuning.root_stall, tuning.root_patience // 2)
        if is_first
        else (tuning.node_stall, tuning.node_patience)
    )
    best, reached, stalled = -np.inf, -np.inf, 0
    node = node.reading(columns)
    node.stride = max(node.stride, tuning.child)
    while (feasible := node.within_caps()) is not None:
        node = feasible
        if node.rules.need == 0:
            return [node]
        if node.rules.need == len(node.sites):
            node = node.opening(columns, np.ones(len(node.sites), np.bool_))
            continue
        priced, _ = yield from node.price(alone, columns)
        _STATS[1] += 1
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
        if reached - priced.bound > max(priced.bound - best, 0.05 * (cutoff.best - priced.bound)):
            node.active = min(len(node.sites), node.active * 3 // 2)
        stalled = stalled + 1 if priced.bound - best < stall * (cutoff.cost - priced.bound) else 0
        best = max(best, priced.bound)
        if stalled >= patience:
            return _branch(cutoff, columns, node)
        reached = yield from node.ascend(columns, priced, scales, cutoff.best, cutoff.enough, tuning)
    return []


def _branch(cutoff: Cutoff, columns: Columns, node: Node) -> list[Node]:
    """Two nodes that share out this one's selections. The last keeps every site that is not open."""
    space, rules = cutoff.objective.space, node.rules
    tuning = cutoff.objective.tuning
    doubt = node.fractions * (1 - node.fractions)
    if tuning.by_size:
        likeliest = largest(doubt, 12)
        served = np.array(
            [
                (
                    columns.costs[columns.starts[s] : columns.stops[s]]
                    < node.multipliers[columns.clients[columns.starts[s] : columns.stops[s]]]
                ).sum()
                for s in node.sites[likeliest]
            ]
        )
        place = likeliest[(doubt[likeliest] * (1 + served) ** tuning.by_size).argmax()]
    else:
        place = doubt.argmax()
    if node.regions < tuning.most_regions and _has_near_copies(space, node, place, tuning.near_copy):
        region = choose_region(space, node.sites, node.fractions * (node.fractions > 0.02))
        if region is not None and 0.1 < region.seats % 1 < 0.9:
            inside = region.holds(space, node.sites)
            # The averages may still break an earlier region's rule, and to repeat it would gain nothing.
            is_repeat = ((rules.sets == rules.sets[inside.argmax()]) == inside[:, None]).all(axis=0)
            if inside.sum() > 1 and not is_repeat[len(is_repeat) - node.regions :].any():
                return [
                    node.with_region(inside, 0, region.fewer),
                    node.with_region(inside, region.fewer + 1, rules.need),
                ]
    is_site = np.arange(len(node.sites)) == place
    return [node.among(~is_site), node.opening(columns, is_site)]


def _has_near_copies(space, node: Node, place: int, share: float) -> bool:
    """Whether other sites lie much nearer to this one than the other likely picks do."""
    picks = node.rounded()
    lengths = space.block(node.sites[place : place + 1], np.append(node.sites, picks))[0]
    to_sites, to_picks = np.sort(lengths[: len(node.sites)]), np.sort(lengths[len(node.sites) :])
    near, far = to_sites[min(2, len(to_sites) - 1)], to_picks[min(2, len(to_picks) - 1)]
    return space.as_metric(near) < share * space.as_metric(far)
