"""One round's search for cliques of clusters, to learn which clusters must be split. It proves nothing."""

import numpy as np

from freewidth.kernels import bitset
from freewidth.kernels.workers import Job
from freewidth.objectives.maxmin.clusters import Clusters
from freewidth.objectives.maxmin.graph import Graph
from freewidth.objectives.maxmin.objective import MaxMin
from freewidth.objectives.maxmin.tabu import Tabu


class CliqueHeuristic:
    def __init__(
        self, objective: MaxMin, clusters: Clusters, graph: Graph, core: np.ndarray, rng: np.random.Generator
    ) -> None:
        self._space, self._clusters, self._graph, self._rng = objective.space, clusters, graph, rng
        self._core = core[np.argsort(clusters.kinds[core], kind="stable")]
        self._linked: np.ndarray | None = None
        self._found: list[tuple[float, np.ndarray]] = []
        self._done = not graph.rules.need <= len(core) <= objective.tuning.most_for_heuristic
        self.to_split = np.zeros(len(clusters), np.bool_)

    @property
    def cliques(self) -> int:
        return len(self._found)

    def finest(self, count: int) -> list[np.ndarray]:
        """The cliques whose centres come nearest to being a better selection, the nearest last."""
        return [clique for _, clique in sorted(self._found, key=lambda found: found[0])[-count:]]

    def record(self, clique: np.ndarray) -> None:
        """Flag the wider cluster of each pair whose centres are too near to be chosen together."""
        clusters = self._clusters
        clique = clique[np.argsort(clusters.radii[clique], kind="stable")]
        lengths = self._space.block(clusters.centres[clique], clusters.centres[clique])
        lengths[np.triu_indices(len(clique))] = np.inf
        coarse = clique[(lengths.min(axis=1) <= clusters.threshold) & (clusters.radii[clique] > 0)]
        self._found.append((float(lengths.min()), clique))
        self.to_split[coarse] = True
        self._done |= not len(coarse) or int(self.to_split.sum()) > len(clique) + len(clusters) // 8

    def search_from(self, rows: np.ndarray | None, work: int) -> Job[None]:
        """Walk from the clusters nearest to these rows, or from any, for as long as cliques turn up."""
        core, k = self._core, self._graph.rules.need
        if self._done:
            return
        if self._linked is None:
            flags = bitset.unpack(self._graph.adjacency[core], len(self._clusters))
            self._linked = flags.take(core, axis=1).astype(np.float32)
            yield len(core) * len(self._clusters)
        start = self._rng.permutation(len(core))
        if rows is not None:
            nearest = np.unique(self._space.block(rows, self._clusters.centres[core]).argmin(axis=1))
            start = np.concatenate([nearest, start[~np.isin(start, nearest)]])
        tabu = Tabu(self._linked, self._graph.rules.among(core), start[:k], self._rng)
        cut_off = np.zeros(len(core), np.bool_)
        while not self._done:
            # The next clique must do without the clusters that are already flagged.
            gone = np.flatnonzero(self.to_split[core] & ~cut_off)
            self._linked[gone] = self._linked[:, gone] = 0
            cut_off[gone] = True
            found = yield from tabu.climb(0.5, work + 100 * k * len(core), enough=1.0)
            if found is None:
                return
            self.record(core[found])
