"""Max-min by CP-SAT: are there k rows, all at least some threshold apart?"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from ortools.sat.python import cp_model

from benchmarks.hardware import CORES
from benchmarks.peers.levels import Instance

# From this k the conflicts are sparse. CP-SAT then does far better maximising on its full linear relaxation,
# and greedy is too far from the optimum to climb there one threshold at a time.
MANY_SEATS = 30


class OutOfTime(Exception):
    pass


class ThresholdSearch:
    """With `reduce`, CP-SAT sees only the rows that freewidth's two graph reductions leave."""

    def __init__(self, instance: Instance, reduce: bool) -> None:
        self._instance, self._reduce = instance, reduce
        self._thresholds = np.unique(instance.distances)
        # Levels often ask about the same threshold, and the conflicts do not depend on the floors.
        self._conflicts = lru_cache(maxsize=8)(self._find_conflicts)

    def update_bound(self, floors: np.ndarray, bound: float) -> float:
        """Refutations cost the most, so climb from the best selection, which takes only one."""
        thresholds, instance = self._thresholds, self._instance
        high = int(np.searchsorted(thresholds, bound, side="right")) - 1
        # A level is often free, and then one question at the inherited bound closes it.
        inherited, stride = np.isfinite(bound), 1
        while (low := int(np.searchsorted(thresholds, instance.best(floors)))) < high:
            probe = high if inherited else min(low + stride, max(low + 1, (low + high) // 2))
            inherited = False
            try:
                rows = self._decide(thresholds[probe], floors)
            except OutOfTime:
                break
            if rows is None:
                high, stride = probe - 1, max(1, stride // 4)
            else:
                instance.keep(instance.polish(rows, floors))
                stride *= 4 if instance.k >= MANY_SEATS else 1
        return float(thresholds[high])

    def _find_conflicts(self, threshold: float) -> tuple[np.ndarray, list[list[int]]]:
        instance = self._instance
        apart = instance.distances >= threshold
        np.fill_diagonal(apart, False)
        rows = surviving_rows(apart, instance.groups, instance.k) if self._reduce else np.arange(len(apart))
        cliques = []
        for clique in cover_with_cliques(~apart[np.ix_(rows, rows)]):
            if not instance.seconds_left:
                raise OutOfTime
            cliques.append(clique)
        return rows, cliques

    def _decide(self, threshold: float, floors: np.ndarray) -> np.ndarray | None:
        instance = self._instance
        rows, cliques = self._conflicts(threshold)
        groups = instance.groups[rows]
        if len(rows) < instance.k or (instance.counts(rows) < floors).any():
            return None
        model = cp_model.CpModel()
        chosen = [model.new_bool_var("") for _ in rows]
        for clique in cliques:
            model.add_at_most_one([chosen[member] for member in clique])
        solver, size = cp_model.CpSolver(), cp_model.LinearExpr.sum(chosen)
        if instance.k >= MANY_SEATS:
            model.add(size >= instance.k)
            model.maximize(size)
            solver.parameters.stop_after_first_solution = True
            solver.parameters.subsolvers.append("max_lp")
        else:
            model.add(size == instance.k)
        for group in np.flatnonzero(floors):
            members = [chosen[member] for member in np.flatnonzero(groups == group)]
            model.add(cp_model.LinearExpr.sum(members) >= int(floors[group]))
        solver.parameters.max_time_in_seconds = instance.seconds_left
        solver.parameters.num_workers = CORES
        status = solver.solve(model)
        if status == cp_model.INFEASIBLE:
            return None
        if status == cp_model.UNKNOWN:
            raise OutOfTime
        found = rows[[solver.boolean_value(variable) for variable in chosen]]
        while len(found) > instance.k:
            found = np.delete(found, (instance.counts(found) > floors)[instance.groups[found]].argmax())
        return found


def surviving_rows(apart: np.ndarray, groups: np.ndarray, k: int) -> np.ndarray:
    """Drop rows with under k − 1 partners, and rows whose partners all suit another row of their group."""
    rows = np.arange(len(apart))
    while True:
        graph = apart[np.ix_(rows, rows)]
        degrees = graph.sum(axis=1)
        dropped = degrees < k - 1
        if not dropped.any():
            for group in np.unique(groups[rows]):
                members = np.flatnonzero(groups[rows] == group)
                partners = graph[members].astype(np.float32)
                inside = partners @ partners.T == degrees[members, None]
                # Of two twins the earlier stays.
                dropped[members] = (inside & (~inside.T | np.tri(len(members), k=-1, dtype=bool))).any(axis=1)
        if not dropped.any():
            return rows
        rows = rows[~dropped]


def cover_with_cliques(conflict: np.ndarray) -> Iterator[list[int]]:
    """Maximal cliques that hold every conflicting pair between them, grown greedily on bitsets."""
    neighbours = [
        int.from_bytes(np.packbits(row, bitorder="little").tobytes(), "little") & ~(1 << vertex)
        for vertex, row in enumerate(conflict)
    ]
    uncovered = list(neighbours)
    for vertex in np.argsort(conflict.sum(axis=1), kind="stable").tolist():
        while uncovered[vertex]:
            clique, members, candidates = [vertex], 1 << vertex, neighbours[vertex]
            while candidates:
                other = ((candidates & uncovered[vertex]) or candidates).bit_length() - 1
                clique.append(other)
                members |= 1 << other
                candidates &= neighbours[other]
            for member in clique:
                uncovered[member] &= ~members
            yield clique
