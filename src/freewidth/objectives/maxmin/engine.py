"""The max-min engine: find a good threshold by tabu search, then refute "better than that"."""

from collections import defaultdict, deque
from collections.abc import Callable

import numpy as np

from freewidth.kernels import bitset
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.maxmin.balls import cover_with_balls
from freewidth.objectives.maxmin.cliques import CliqueSearch, Outlook
from freewidth.objectives.maxmin.cluster_proof import ClusterProof
from freewidth.objectives.maxmin.clusters import Clusters, Division
from freewidth.objectives.maxmin.graph import Graph
from freewidth.objectives.maxmin.local_search import LocalSearch
from freewidth.objectives.maxmin.objective import MaxMin
from freewidth.quota.model import Quota
from freewidth.search.engine import GaveUp, LevelState, Proved
from freewidth.search.rules import Rules

MANY_DIMENSIONS = 24
_SMALL_CORE = 250  # a smaller graph is searched outright
_NEARLY = 0.999  # a walk works in float32, so it must aim a little under a value to reach it
_SHORT_EFFORT, _LONG_EFFORT = 50, 200
_MOST_COARSE_CLUSTERS = 64
_MOST_SHARED_ROWS = 5_000_000
_MOST_DIVISIONS = 6
_TOO_FINE = 0.95  # the cuts for a threshold below this part of another are finer than that one needs


class MaxMinEngine:
    def __init__(self, objective: MaxMin, workers: Workers, rng: np.random.Generator) -> None:
        self._objective, self._workers, self._rng = objective, workers, rng
        space, self._tuning = objective.space, objective.tuning
        many_dimensions = space.geometry.columns >= MANY_DIMENSIONS
        limit = self._tuning.direct_rows_in_many_dimensions if many_dimensions else self._tuning.direct_rows
        self._direct = space.is_matrix or space.size <= limit
        self._flat = space.geometry.columns <= 2
        self._balls: Job[None] | None = None
        self._coarse: dict[bytes, Clusters] = {}
        kept = min(_MOST_DIVISIONS, _MOST_SHARED_ROWS // space.size)
        self._divisions: deque[tuple[np.ndarray, Division]] = deque(maxlen=kept)  # with their kinds
        self._outlooks: defaultdict[int, Outlook] = defaultdict(Outlook)  # by the identity of the quota
        self._local_search = LocalSearch(objective, workers, rng)

    def improve(self, level: LevelState, start: np.ndarray, work: int) -> Job[None]:
        return self._local_search.improve(level, start, work)

    def mend(self, level: LevelState, start: np.ndarray, work: int) -> Job[None]:
        return self._local_search.improve(level, start, work, _NEARLY * self._objective.value(start))

    def expects_proof(self, level: LevelState) -> bool | None:
        room = self._outlooks[id(level.quota)].room
        if room <= self._tuning.hopeful_room:
            return True
        # On rows, colouring may end a proof that the fractional bound cannot.
        return False if room > self._tuning.hopeless_room and not self._direct else None

    def refute(self, level: LevelState, target: float) -> Job[Proved | GaveUp]:
        def threshold() -> float:
            return max(target, level.value + self._objective.slack(level.value) / 2)

        outlook = self._outlooks[id(level.quota)] if target <= level.value else Outlook()
        if self._direct:
            return self._refute_on_rows(level, threshold, outlook)
        proof = self._refute_on_clusters(level, threshold, outlook)
        if self._objective.space.is_euclidean and self._objective.k >= self._tuning.many_seats:
            return self._beside_balls(proof, level, threshold)
        return proof

    def _beside_balls(
        self, proof: Job[Proved | GaveUp], level: LevelState, threshold: Callable[[], float]
    ) -> Job[Proved | GaveUp]:
        """Give the one cover by balls as much time as the proof, until it ends."""
        balls = self._balls = self._balls or cover_with_balls(self._objective, self._workers, level)
        credit = 0
        while threshold() < level.bound:
            if credit >= 0 and (work := next(balls, None)) is not None:
                credit -= work
            else:
                try:
                    credit += (work := next(proof))
                except StopIteration as end:
                    while isinstance(end.value, GaveUp) and (work := next(balls, None)) is not None:
                        yield work
                    return end.value
            yield work
        return Proved(level.bound)

    def _refute_on_rows(
        self, level: LevelState, threshold: Callable[[], float], outlook: Outlook
    ) -> Job[Proved]:
        distances = yield from self._local_search.all_rows.result()
        cells = self._objective.membership.cell_of[distances.rows]
        rules = self._rules(level.quota, cells, self._is_included(distances.rows))
        candidates = bitset.full(len(distances.rows))
        while (tested := threshold()) < level.bound:
            graph = Graph.of((yield from distances.graph(self._workers, tested)), rules)
            search = CliqueSearch(self._workers, graph, candidates, self._flat, self._tuning, outlook)
            # The reduced graph keeps a better selection if there is one, and is much quicker to walk.
            core = yield from search.reduce()
            if len(core) > _SMALL_CORE:
                yield from self._local_search.improve_among(level, distances, core, None, tested)
            settled, clique = yield from search.run_unless(lambda: threshold() > tested)
            if clique is not None:
                level.add_solution(rows := distances.rows[clique])
                yield from self._local_search.improve_among(level, distances, core, rows, tested)
            elif settled:
                return Proved(tested)
            candidates = bitset.pack(search.candidates())
        return Proved(level.bound)

    def _refute_on_clusters(
        self, level: LevelState, threshold: Callable[[], float], outlook: Outlook
    ) -> Job[Proved | GaveUp]:
        if threshold() >= level.bound:
            return Proved(level.bound)
        kind_of, rules_of_kinds = self._kinds(level.quota)
        clusters = yield from self._first_clusters(kind_of, threshold())
        self._divisions.append((kind_of, clusters.division))
        parts = self._objective, self._workers, self._rng, self._local_search
        return (yield from ClusterProof(*parts, level, clusters, rules_of_kinds, outlook).run(threshold))

    def _best_division(self, kind_of: np.ndarray, threshold: float) -> Division | None:
        """The finest of an earlier proof whose question was about as hard, or easier."""
        kind_count, (least, most) = kind_of.max() + 1, self._tuning.reused_clusters
        usable = [
            division
            for kinds, division in self._divisions
            if division.threshold >= _TOO_FINE * threshold
            and kinds.max() < kind_count
            and least < len(division)
            and len(division) * kind_count <= most * (kinds.max() + 1)
        ]
        return max(usable, key=len, default=None)

    def _first_clusters(self, kind_of: np.ndarray, threshold: float) -> Job[Clusters]:
        """Proofs share their cuts: the first pass over the whole pool, and the later take many rounds."""
        objective, tuning, key = self._objective, self._tuning, kind_of.tobytes()
        earlier = self._best_division(kind_of, threshold)
        if earlier is None and key in self._coarse:
            return self._coarse[key].copy()
        membership = objective.membership
        kinds = kind_of.astype(np.int32)[membership.cell_of]
        kinds[membership.included] = kind_of[len(membership.cell_sizes) :]
        # Where the fractional bound picks them, further splits are cheaper than long tests.
        effort = _SHORT_EFFORT if objective.k >= tuning.fractional_seats else _LONG_EFFORT
        clusters = Clusters(objective.space, self._workers, kinds, tuning.most_clusters, effort, earlier)
        del kinds
        yield from clusters.split_coarsely(min(2 * objective.k, _MOST_COARSE_CLUSTERS))
        if earlier is None and (len(self._coarse) + 1) * objective.space.size <= _MOST_SHARED_ROWS:
            self._coarse[key] = clusters.copy()
        return clusters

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
        """Number the cells, then the included rows, alike where the quota treats them so; and their rules."""
        membership = self._objective.membership
        cell_count, included = len(membership.cell_sizes), membership.included
        cells = np.concatenate([np.arange(cell_count), membership.cell_of[included]])
        rules = self._rules(quota, cells, np.arange(len(cells)) >= cell_count if len(included) else None)
        # Each included row is a kind of its own, since it may be near another included row and no other row.
        traits = np.column_stack([rules.binding_sets(), np.arange(len(cells)).clip(cell_count - 1)])
        _, examples, kind_of = np.unique(traits, axis=0, return_index=True, return_inverse=True)
        return kind_of, rules.among(examples)
