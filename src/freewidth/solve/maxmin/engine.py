"""The max-min engine: find a good threshold by tabu search, then refute "better than that"."""

from collections.abc import Callable

import numpy as np

from freewidth.quota.model import Quota
from freewidth.solve import bitset
from freewidth.solve.crew import Crew, Job, Shared
from freewidth.solve.engine import GaveUp, Goal, Proved
from freewidth.solve.maxmin.balls import cover_with_balls
from freewidth.solve.maxmin.cliques import CliqueSearch
from freewidth.solve.maxmin.clusters import Clusters
from freewidth.solve.maxmin.graph import Graph
from freewidth.solve.maxmin.hunt import Hunt
from freewidth.solve.maxmin.scout import Scout
from freewidth.solve.problem import Problem
from freewidth.solve.rules import Rules

# Up to this many rows the graph is built on the rows themselves, and beyond it on clusters.
DIRECT_ROWS = 3200
# Clusters hardly compress many dimensions, so such pools stay direct for as long as memory allows.
DIRECT_ROWS_IN_MANY_DIMENSIONS = 10_500
MANY_DIMENSIONS = 24
MOST_CLUSTERS = 20_000
# From this k the graph of clusters is slow to give any bound, so a cover by balls comes first.
MANY_SEATS = 60
_LEAST_COMBED = 250  # a smaller graph is searched outright
_POLISHED = 2  # cliques of clusters a round
_LEAST_HUNT = 500_000
_TOO_MANY_CLUSTERS = GaveUp("the pool does not fall into few enough clusters")


class MaxMin:
    def __init__(self, problem: Problem, crew: Crew, rng: np.random.Generator) -> None:
        self._problem, self._crew, self._rng = problem, crew, rng
        space = problem.space
        many_dimensions = space.geometry.columns >= MANY_DIMENSIONS
        limit = DIRECT_ROWS_IN_MANY_DIMENSIONS if many_dimensions else DIRECT_ROWS
        self._direct = space.is_matrix or space.size <= limit
        self._balls: Shared[None] | None = None
        self._scout = Scout(problem, crew, rng)

    def scout(self, goal: Goal, start: np.ndarray, work: int) -> Job[None]:
        return self._scout.roam(goal, start, work)

    def refute(self, goal: Goal, target: float) -> Job[Proved | GaveUp]:
        def threshold() -> float:
            return max(target, goal.value + self._problem.slack(goal.value) / 2)

        if self._direct:
            return (yield from self._refute_on_rows(goal, threshold))
        if self._problem.space.is_euclidean and self._problem.k >= MANY_SEATS:
            self._balls = self._balls or Shared(cover_with_balls(self._problem, self._crew, goal))
            yield from self._balls.result()
        if threshold() >= goal.bound:
            return Proved(goal.bound)
        return (yield from self._refute_on_clusters(goal, threshold))

    def _refute_on_rows(self, goal: Goal, threshold: Callable[[], float]) -> Job[Proved]:
        rough = yield from self._scout.all_rows.result()
        rules = self._rules(
            goal.quota, self._problem.membership.cell_of[rough.rows], self._is_included(rough.rows)
        )
        hopeful = bitset.full(len(rough.rows))
        while (tested := threshold()) < goal.bound:
            graph = Graph.of((yield from rough.graph(self._crew, tested)), rules)
            search = self._clique_search(graph, hopeful)
            # The reduced graph keeps a better selection if there is one, and is much quicker to walk.
            core = yield from search.reduce()
            if len(core) > _LEAST_COMBED:
                yield from self._scout.comb(goal, rough, core, None, tested)
            settled, clique = yield from _unless_outdated(search.run(), lambda: threshold() > tested)
            if clique is not None:
                goal.offer(rough.rows[clique])
                yield from self._scout.comb(goal, rough, core, rough.rows[clique], tested)
            elif settled:
                return Proved(tested)
            hopeful = bitset.pack(search.hopeful())
        return Proved(goal.bound)

    def _refute_on_clusters(self, goal: Goal, threshold: Callable[[], float]) -> Job[Proved | GaveUp]:
        kinds, rules_of_kinds = self._kinds(goal.quota)
        clusters = Clusters(self._problem.space, self._crew, kinds, MOST_CLUSTERS)
        del kinds
        if not (yield from clusters.build(threshold())):
            return _TOO_MANY_CLUSTERS
        hunt_work, last_centres = _LEAST_HUNT, goal.rows
        while (tested := threshold()) < goal.bound:
            if tested > clusters.threshold:
                yield from clusters.raise_to(tested)
            clusters.link_all(self._problem.earlier_batch)
            graph = Graph.of(clusters.adjacency, rules_of_kinds.among(clusters.kinds))
            search = self._clique_search(graph, graph.everything())
            hunt = Hunt(self._problem.space, clusters, graph, (yield from search.reduce()), self._rng)
            for start in (last_centres, None):
                yield from hunt.chase(start, hunt_work)
            if not hunt.cliques:
                settled, clique = yield from _unless_outdated(search.run(), lambda: threshold() > tested)
                if clique is not None:
                    hunt_work = max(hunt_work, search.work // 16)
                    hunt.bag(clique)
                    yield from hunt.chase(clusters.centres[clique], hunt_work)
                elif settled:
                    return Proved(tested)
            for clique in hunt.finest(_POLISHED):
                last_centres = clusters.centres[clique]
                rows = [clusters.outer_rows(cluster, max(2, 400 // len(clique))) for cluster in clique]
                yield from self._scout.polish(goal, last_centres, np.concatenate(rows))
            if not (yield from clusters.refine(search.hopeful(), hunt.to_split)):
                return _TOO_MANY_CLUSTERS
        return Proved(goal.bound)

    def _clique_search(self, graph: Graph, alive: np.ndarray) -> CliqueSearch:
        return CliqueSearch(self._crew, graph, alive, self._problem.space.geometry.columns <= 2)

    def _is_included(self, rows: np.ndarray) -> np.ndarray | None:
        included = self._problem.membership.included
        return np.isin(rows, included) if len(included) else None

    def _rules(self, quota: Quota, cells: np.ndarray, is_included: np.ndarray | None) -> Rules:
        """Rules for vertices of these cells. The included rows are one more set, whose floor is its size."""
        membership, k = self._problem.membership, self._problem.k
        caps = np.where(quota.caps >= membership.set_sizes, k, quota.caps)
        rules = Rules(
            k, membership.cell_sets[cells], np.array(membership.column_starts), np.array(quota.floors), caps
        )
        if is_included is None:
            return rules
        return Rules(
            k,
            np.column_stack([rules.sets, membership.set_count + is_included]),
            np.append(rules.column_starts, membership.set_count + 2),
            np.append(rules.floors, [0, len(membership.included)]),
            np.append(caps, [k, k]),
        )

    def _kinds(self, quota: Quota) -> tuple[np.ndarray, Rules]:
        """Number the rows so that equal numbers are alike to the quota; and the rules for those numbers."""
        membership = self._problem.membership
        cell_count, included = len(membership.cell_sizes), membership.included
        cells = np.concatenate([np.arange(cell_count), membership.cell_of[included]])
        rules = self._rules(quota, cells, np.arange(len(cells)) >= cell_count if len(included) else None)
        # Each included row is a kind of its own, since it may be near another included row and no other row.
        traits = np.column_stack([rules.binding_sets(), np.arange(len(cells)).clip(cell_count - 1)])
        _, examples, kind_of = np.unique(traits, axis=0, return_index=True, return_inverse=True)
        kinds = kind_of.astype(np.int32)[membership.cell_of]
        kinds[included] = kind_of[cell_count:]
        return kinds, rules.among(examples)


def _unless_outdated(
    search: Job[np.ndarray | None], outdated: Callable[[], bool]
) -> Job[tuple[bool, np.ndarray | None]]:
    """Run a search until it ends (True, and its answer) or a better selection makes its question moot."""
    while not outdated():
        try:
            yield next(search)
        except StopIteration as end:
            return True, end.value
    return False, None
