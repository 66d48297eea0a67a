"""Branch and bound for a set cover under the quota.

A node asks for allowed columns that hit each of its rows and can be completed to a selection. It is split
on a region of columns: one of them is picked, which is one more row, or none is. Regions are the columns
that two rows share (after Ryan and Foster, 1981), so a pick cannot dodge the branch by moving to a near copy.
"""

from collections.abc import Callable

import numpy as np

from freewidth.arrays import largest
from freewidth.kernels.bitset import items, pack, unpack
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.kcenter.dominance import essential_rows, sizes_of, transposed, undominated_columns
from freewidth.objectives.kcenter.relaxation import Node, Relaxation
from freewidth.objectives.kcenter.tuning import KCenterTuning
from freewidth.search.frontier import Frontier

_LEAST_PART = 0.02  # of a pick, on each side of a region
_LEAST_GAIN = 1e-4
_SURPRISE = 1.2  # a second side is not tried if it would have to beat all before it by more than this
# The nodes that replace one, the likelier last; or a selection.
Split = tuple[list[Node], np.ndarray | None]


def reduced(node: Node) -> Job[Node | None]:
    """Without dominated rows and columns, save those that hold up the basis. None if a row has no column."""
    count, every_row = len(node.columns), np.arange(len(node.by_row))
    live = node.by_row & pack(node.allowed)
    if not live.any(axis=1).all():
        return None
    by_column, allowed = transposed(node.by_row, every_row, count), np.zeros(count, np.bool_)
    essential, contenders = essential_rows(live, by_column), np.flatnonzero(node.allowed)
    contenders = contenders[np.argsort(~node.basic[contenders], kind="stable")]  # of equals, the first stays
    kept = yield from undominated_columns(by_column[contenders] & pack(essential), node.kinds[contenders])
    allowed[contenders[kept]] = True
    rules = len(node.tight) - len(every_row)
    rows, columns = essential | node.tight[rules:], np.flatnonzero(allowed | node.basic[:count])
    yield 150_000 + 30 * by_column.size
    return Node(
        node.columns[columns],
        node.kinds[columns],
        transposed(by_column, columns, len(every_row))[rows],
        allowed[columns],
        np.append(node.basic[columns], node.basic[count:]),
        np.append(node.tight[:rules], node.tight[rules:][rows]),
    )


class Tree:
    """`complete` gives a selection that holds some candidates and meets the quota, if there is one."""

    def __init__(
        self,
        shares: np.ndarray,
        need: int,
        complete: Callable[[np.ndarray], np.ndarray | None],
        workers: Workers,
        tuning: KCenterTuning,
    ) -> None:
        self._shares, self._need, self._complete = shares, need, complete
        self._workers, self._tuning = workers, tuning

    def root(self, columns: np.ndarray, kinds: np.ndarray, by_row: np.ndarray) -> Node:
        rules, fillers = self._shares.shape
        basic, tight = np.zeros(len(columns) + fillers, np.bool_), np.zeros(rules + len(by_row), np.bool_)
        return Node(columns, kinds, by_row, np.ones(len(columns), np.bool_), basic, tight)

    def relax(self, node: Node) -> Job[Relaxation | None]:
        """None if the node has no selection."""
        if (smaller := (yield from reduced(node))) is None:
            return None
        relaxation = Relaxation(smaller, self._shares, self._need)
        return relaxation if (yield from relaxation.solve()) else None

    def search(self, root: Relaxation) -> Job[np.ndarray | None]:
        """A selection that covers every row, or None if there is none."""
        self._workers.take_over_blas()
        frontier = Frontier(self._workers, self._expand(root))
        while frontier:
            finds, work = frontier.advance(self._step)
            yield work
            if finds:
                return finds[0]
        return None

    def _step(self, visit: Job[Split]) -> tuple[list[Job[Split]], np.ndarray | None, int]:
        """One node can take longer than a slice, so the frontier holds visits that can be carried on."""
        try:
            return [visit], None, next(visit)
        except StopIteration as end:
            children, found = end.value
            return [self._visit(child) for child in children], found, 50_000

    def _visit(self, node: Node) -> Job[Split]:
        relaxation = yield from self.relax(node)
        return ([], None) if relaxation is None else (yield from self._expand(relaxation))

    def _expand(self, relaxation: Relaxation) -> Job[Split]:
        node, (support, amounts) = relaxation.node, relaxation.support()
        live = node.by_row & pack(relaxation.allowed)
        if not (sizes := sizes_of(live)).all():
            return [], None
        covers = unpack(live, len(node.columns))[:, support]
        yield 150_000 + covers.size * 10
        if covers[:, amounts > 0.5].any(axis=1).all():
            if (found := self._complete(node.columns[support[amounts > 0.5]])) is not None:
                return [], found
        elif regions := self._regions(relaxation, live, covers, amounts):
            return (yield from self._best_split(relaxation, regions)), None
        # The relaxation shows no way on, so single columns are decided, and the quota checked exactly.
        forced = np.bitwise_or.reduce(live[sizes == 1], axis=0)
        found, open_rows = self._complete(node.columns[items(forced)]), live[~(live & forced).any(axis=1)]
        if found is None or not len(open_rows):
            return [], found
        choices, amount_of = items(open_rows[sizes_of(open_rows).argmin()]), np.zeros(len(node.columns))
        amount_of[support] = amounts
        single = pack(np.arange(len(node.columns)) == choices[amount_of[choices].argmax()])
        return (yield from self._best_split(relaxation, [single])), None

    def _regions(
        self, relaxation: Relaxation, live: np.ndarray, covers: np.ndarray, amounts: np.ndarray
    ) -> list[np.ndarray]:
        """Regions that hold about half a pick, between rows with large multipliers."""
        rows = np.flatnonzero(relaxation.multipliers > 1e-5)
        if not len(rows):
            return []
        dense, multipliers = covers[rows].astype(float), relaxation.multipliers[rows]
        shared = (dense * amounts) @ dense.T
        merits = np.maximum(np.minimum(shared, 1 - shared) - _LEAST_PART, 0) * multipliers
        partners = merits.argmax(axis=1)
        firsts = np.arange(len(rows))
        merits = merits[firsts, partners] * multipliers
        # Pairs that share the same amount mostly share the same columns of the fractional cover.
        order = np.argsort(-merits)[: np.count_nonzero(merits)]
        distinct = order[np.unique(shared[firsts, partners][order].round(7), return_index=True)[1]]
        best = distinct[largest(merits[distinct], self._tuning.trials)]
        return [live[rows[first]] & live[rows[partners[first]]] for first in best[np.argsort(-merits[best])]]

    def _best_split(self, relaxation: Relaxation, regions: list[np.ndarray]) -> Job[list[Node]]:
        """Strong branching: try both sides of each region, and take the one that lifts both bounds most."""
        best: list[Node] = []
        best_merit, most_gain, pivots = 0.0, 0.0, self._tuning.trial_pivots
        for region in regions:
            one, one_bound = yield from relaxation.branch(region, True, pivots)
            one_gain = max(_LEAST_GAIN, one_bound - relaxation.bound)
            if one is not None and one_gain * most_gain * _SURPRISE < best_merit:
                continue
            none, none_bound = yield from relaxation.branch(region, False, pivots)
            if one is None or none is None:
                return [node for node in (one, none) if node is not None]
            none_gain = max(_LEAST_GAIN, none_bound - relaxation.bound)
            most_gain = max(most_gain, none_gain)
            if not best or one_gain * none_gain > best_merit:
                best = [one, none] if one_gain > none_gain else [none, one]
                best_merit = one_gain * none_gain
        return best
