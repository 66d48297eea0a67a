"""The proof on a large pool: ask the clique question of its clusters, split those in doubt, and ask again."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.maxmin.clique_heuristic import CliqueHeuristic
from freewidth.objectives.maxmin.cliques import CliqueSearch, Outlook, Relaxation
from freewidth.objectives.maxmin.clusters import Clusters
from freewidth.objectives.maxmin.cover import WEIGHTY
from freewidth.objectives.maxmin.graph import Graph
from freewidth.objectives.maxmin.local_search import LocalSearch
from freewidth.objectives.maxmin.objective import MaxMin
from freewidth.search.engine import GaveUp, LevelState, Proved
from freewidth.search.rules import Rules

_POLISHED = 2  # cliques of clusters a round
_LEAST_HEURISTIC_WORK = 500_000
# Cliques are sought once at most this many clusters a seat have this much of their fraction in doubt.
_FEW_PER_SEAT, _IN_DOUBT = 0.3, 0.04
_RIM_ROWS = 60_000
_TOO_MANY_CLUSTERS = GaveUp("the pool does not fall into few enough clusters")


@dataclass
class ClusterProof:
    objective: MaxMin
    workers: Workers
    rng: np.random.Generator
    local_search: LocalSearch
    level: LevelState
    clusters: Clusters
    rules_of_kinds: Rules
    outlook: Outlook
    _heuristic_work: int = _LEAST_HEURISTIC_WORK
    _last_centres: np.ndarray | None = None

    def run(self, threshold: Callable[[], float]) -> Job[Proved | GaveUp]:
        clusters, tuning, k = self.clusters, self.objective.tuning, self.objective.k
        if not (yield from clusters.build(threshold())):
            return _TOO_MANY_CLUSTERS
        self._last_centres, relaxation = self.level.rows, None
        flat = self.objective.space.geometry.columns <= 2
        while (tested := threshold()) < self.level.bound:
            if tested > clusters.threshold:
                yield from clusters.raise_to(tested)
            clusters.link_all(self.objective.earlier_batch)
            graph = Graph.of(clusters.adjacency, self.rules_of_kinds.among(clusters.kinds))
            search = CliqueSearch(self.workers, graph, graph.everything(), flat, tuning, self.outlook)
            core = yield from search.reduce()
            to_split = np.zeros(len(clusters), np.bool_)
            if tuning.fractional_seats <= k <= len(core) <= tuning.most_covered:
                if (relaxation := (yield from search.relax(relaxation))) is None:
                    return Proved(tested)
                to_split = clusters.too_coarse_for(relaxation.fractions, _IN_DOUBT)
                self._guide_local_search(relaxation)
            if to_split.sum() <= _FEW_PER_SEAT * k:
                heuristic = CliqueHeuristic(self.objective, clusters, graph, core, self.rng)
                if (yield from self._rules_out_cliques(search, heuristic, lambda: threshold() > tested)):
                    return Proved(tested)
                yield from self._polish(heuristic)
                to_split = heuristic.to_split
                if relaxation is not None:
                    to_split |= clusters.too_coarse_for(relaxation.fractions, 0.0)
            if (origins := (yield from clusters.refine(search.candidates(), to_split))) is None:
                return _TOO_MANY_CLUSTERS
            if relaxation is not None:
                relaxation = relaxation._replace(places=relaxation.places[origins])
        return Proved(self.level.bound)

    def _rules_out_cliques(
        self, search: CliqueSearch, heuristic: CliqueHeuristic, outdated: Callable[[], bool]
    ) -> Job[bool]:
        """True once it is proven that there is no clique. Any that are found stay with the heuristic."""
        for start in (self._last_centres, None):
            yield from heuristic.search_from(start, self._heuristic_work)
        if heuristic.cliques:
            return False
        settled, clique = yield from search.run_unless(outdated)
        if clique is not None:
            self._heuristic_work = max(self._heuristic_work, search.work // 16)
            heuristic.record(clique)
            yield from heuristic.search_from(self.clusters.centres[clique], self._heuristic_work)
        return settled and clique is None

    def _polish(self, heuristic: CliqueHeuristic) -> Job[None]:
        for clique in heuristic.finest(_POLISHED):
            self._last_centres = centres = self.clusters.centres[clique]
            rows = [self.clusters.outer_rows(cluster, max(2, 400 // len(clique))) for cluster in clique]
            yield from self.local_search.polish(self.level, centres, np.concatenate(rows))

    def _guide_local_search(self, relaxation: Relaxation) -> None:
        fractions = relaxation.fractions
        if (favoured := fractions > WEIGHTY).any() and len(fractions) >= self.local_search.guiding_clusters:
            rims = self.clusters.rims(fractions > 0, _RIM_ROWS)
            self.local_search.guide(len(fractions), self.clusters.centres[favoured], rims)
