"""The max-min engine: find a good threshold by tabu search, then refute "better than that"."""

from collections.abc import Callable

import numpy as np

from freewidth.kernels import bitset
from freewidth.kernels.workers import Job, Shared, Workers
from freewidth.objectives.maxmin.balls import cover_with_balls
from freewidth.objectives.maxmin.clique_heuristic import CliqueHeuristic
from freewidth.objectives.maxmin.cliques import CliqueSearch
from freewidth.objectives.maxmin.clusters import Clusters
from freewidth.objectives.maxmin.graph import Graph
from freewidth.objectives.maxmin.local_search import LocalSearch
from freewidth.objectives.maxmin.objective import MaxMin
from freewidth.quota.model import Quota
from freewidth.search.engine import GaveUp, LevelState, Proved
from freewidth.search.rules import Rules

MANY_DIMENSIONS = 24
_SMALL_CORE = 250  # a smaller graph is searched outright
_POLISHED = 2  # cliques of clusters a round
_LEAST_HEURISTIC_WORK = 500_000
_TOO_MANY_CLUSTERS = GaveUp("the pool does not fall into few enough clusters")


class MaxMinEngine:
    def __init__(self, objective: MaxMin, workers: Workers, rng: np.random.Generator) -> None:
        self._objective, self._workers, self._rng = objective, workers, rng
        space, self._tuning = objective.space, objective.tuning
        many_dimensions = space.geometry.columns >= MANY_DIMENSIONS
        limit = self._tuning.direct_rows_in_many_dimensions if many_dimensions else self._tuning.direct_rows
        self._direct = space.is_matrix or space.size <= limit
        self._flat = space.geometry.columns <= 2
        self._balls: Shared[None] | None = None
        self._local_search = LocalSearch(objective, workers, rng)

    def improve(self, level: LevelState, start: np.ndarray, work: int) -> Job[None]:
        return self._local_search.improve(level, start, work)

    def refute(self, level: LevelState, target: float) -> Job[Proved | GaveUp]:
        def threshold() -> float:
            return max(target, level.value + self._objective.slack(level.value) / 2)

        if self._direct:
            return (yield from self._refute_on_rows(level, threshold))
        if self._objective.space.is_euclidean and self._objective.k >= self._tuning.many_seats:
            self._balls = self._balls or Shared(cover_with_balls(self._objective, self._workers, level))
            yield from self._balls.result()
        if threshold() >= level.bound:
            return Proved(level.bound)
        return (yield from self._refute_on_clusters(level, threshold))

    def _refute_on_rows(self, level: LevelState, threshold: Callable[[], float]) -> Job[Proved]:
        distances = yield from self._local_search.all_rows.result()
        cells = self._objective.membership.cell_of[distances.rows]
        rules = self._rules(level.quota, cells, self._is_included(distances.rows))
        candidates = bitset.full(len(distances.rows))
        while (tested := threshold()) < level.bound:
            graph = Graph.of((yield from distances.graph(self._workers, tested)), rules)
            search = CliqueSearch(self._workers, graph, candidates, self._flat, self._tuning)
            # The reduced graph keeps a better selection if there is one, and is much quicker to walk.
            core = yield from search.reduce()
            if len(core) > _SMALL_CORE:
                yield from self._local_search.improve_among(level, distances, core, None, tested)
            settled, clique = yield from _unless_outdated(search.run(), lambda: threshold() > tested)
            if clique is not None:
                level.add_solution(rows := distances.rows[clique])
                yield from self._local_search.improve_among(level, distances, core, rows, tested)
            elif settled:
                return Proved(tested)
            candidates = bitset.pack(search.candidates())
        return Proved(level.bound)

    def _refute_on_clusters(self, level: LevelState, threshold: Callable[[], float]) -> Job[Proved | GaveUp]:
        kinds, rules_of_kinds = self._kinds(level.quota)
        clusters = Clusters(self._objective.space, self._workers, kinds, self._tuning.most_clusters)
        del kinds
        if not (yield from clusters.build(threshold())):
            return _TOO_MANY_CLUSTERS
        heuristic_work, last_centres = _LEAST_HEURISTIC_WORK, level.rows
        while (tested := threshold()) < level.bound:
            if tested > clusters.threshold:
                yield from clusters.raise_to(tested)
            clusters.link_all(self._objective.earlier_batch)
            graph = Graph.of(clusters.adjacency, rules_of_kinds.among(clusters.kinds))
            search = CliqueSearch(self._workers, graph, graph.everything(), self._flat, self._tuning)
            core = yield from search.reduce()
            heuristic = CliqueHeuristic(self._objective, clusters, graph, core, self._rng)
            for start in (last_centres, None):
                yield from heuristic.search_from(start, heuristic_work)
            if not heuristic.cliques:
                settled, clique = yield from _unless_outdated(search.run(), lambda: threshold() > tested)
                if clique is not None:
                    heuristic_work = max(heuristic_work, search.work // 16)
                    heuristic.record(clique)
                    yield from heuristic.search_from(clusters.centres[clique], heuristic_work)
                elif settled:
                    return Proved(tested)
            for clique in heuristic.finest(_POLISHED):
                last_centres = clusters.centres[clique]
                rows = [clusters.outer_rows(cluster, max(2, 400 // len(clique))) for cluster in clique]
                yield from self._local_search.polish(level, last_centres, np.concatenate(rows))
            if not (yield from clusters.refine(search.candidates(), heuristic.to_split)):
                return _TOO_MANY_CLUSTERS
        return Proved(level.bound)

    def _is_included(self, rows: np.ndarray) -> np.ndarray | None:
        included = self._objective.membership.included
        return np.isin(rows, included) if len(included) else None

    def _rules(self, quota: Quota, cells: np.ndarray, is_included: np.ndarray | None) -> Rules:
        """Rules for vertices of these cells. The included rows are one more set, whose floor is its size."""
        membership, k = self._objective.membership, self._objective.k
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
        membership = self._objective.membership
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
