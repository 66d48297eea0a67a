"""Branch on the seats of regions while the rows in doubt are crowded, or too many for a matrix.

A region is one more quota column, with two sets: the rows outside it and the rows inside. Each node is
priced on the rows that its parent left in doubt, so they grow fewer on the way down.
"""

from dataclasses import dataclass, replace

import numpy as np

from freewidth.arrays import largest
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.maxsum.cutoff import Cutoff
from freewidth.objectives.maxsum.lift import Lifts
from freewidth.objectives.maxsum.proof import narrowed, prove
from freewidth.objectives.maxsum.relaxation import Relaxed
from freewidth.objectives.maxsum.squares import tangent_and_seats
from freewidth.objectives.maxsum.tree import Tree
from freewidth.objectives.maxsum.working_set import Priced, WorkingSet
from freewidth.quota.model import Membership, Quota
from freewidth.search.engine import LevelState
from freewidth.search.regions import Region, choose_region

_NODE_WORK = 1_000_000  # Python's share
_CROWDING_SAMPLE = 16
_CROWDING_WORK = 1_000_000  # for each row of the sample
_LEAST_DROP = 1e-3  # of the room, for a region to be worth two nodes


@dataclass(frozen=True)
class _Node:
    certain: np.ndarray
    candidates: np.ndarray  # ascending
    cells: np.ndarray  # of the certain rows, and then of the candidates
    cell_sets: np.ndarray
    column_starts: np.ndarray
    quota: Quota
    bound: float  # the parent's
    start: tuple[np.ndarray, Relaxed]  # the parent's working rows and relaxation

    def membership(self, size: int) -> Membership:
        """Rows that the node has ruled out are put in the first cell, and never looked up."""
        cell_of = np.zeros(size, np.int32)
        cell_of[np.concatenate([self.certain, self.candidates])] = self.cells
        sizes = np.bincount(self.cells, minlength=len(self.cell_sets))
        return Membership(cell_of, self.cell_sets, sizes, self.column_starts, self.certain)


@dataclass(frozen=True)
class _NodeLevel:
    """A level as one node sees it. Its selections count for the level, and its bounds do not."""

    level: LevelState
    quota: Quota
    rows = None

    @property
    def value(self) -> float:
        return self.level.value

    @property
    def bound(self) -> float:
        return self.level.bound

    def add_solution(self, rows: np.ndarray) -> None:
        self.level.add_solution(rows)

    def update_bound(self, bound: float) -> None:
        pass


class RegionSearch:
    def __init__(self, workers: Workers, rng: np.random.Generator, cutoff: Cutoff, lifts: Lifts) -> None:
        self._workers, self._rng, self._cutoff, self._lifts = workers, rng, cutoff, lifts
        self._objective, self._tuning = cutoff.objective, cutoff.objective.tuning

    def is_spread_beyond(self, root: Priced, count: int) -> bool:
        """Whether more rows than this are in doubt, with no crowds for regions to rule out."""
        is_large = len(root.others) + np.count_nonzero(root.doubtful) > count
        return bool(is_large and self._crowding(root, root.in_doubt) >= self._tuning.crowded)

    def run(self, root: Priced) -> Job[None]:
        """Offer every selection that raises the cutoff, depth first."""
        shift = root.working.shift
        stack = yield from self._settle_or_split(self._cutoff, root)
        while stack:
            self._cutoff.record(max(node.bound for node in stack))
            node = stack.pop()
            if node.bound > self._cutoff.value:
                cutoff = self._cutoff_at(node)
                if (priced := (yield from self._price(cutoff, node, shift))) is not None:
                    stack += yield from self._settle_or_split(cutoff, priced)
            yield _NODE_WORK

    def _price(self, cutoff: Cutoff, node: _Node, shift: float, tangent: float = 0.0) -> Job[Priced | None]:
        k, membership = self._objective.k, node.membership(self._objective.space.size)
        is_open = open_cells(membership, node.quota, k)
        candidates = node.candidates[is_open[node.cells[len(node.certain) :]]]
        need = k - len(node.certain)
        if need in (0, len(candidates)):
            cutoff.level.add_solution(np.concatenate([node.certain, candidates[:need]]))
        if not 0 < need < len(candidates):
            return None
        working = WorkingSet(
            replace(self._objective, membership=membership), self._workers, self._rng, candidates, tangent
        )
        working.shift_by(shift)
        yield from working.start_from(*node.start)
        return (yield from working.price(cutoff))

    def _tightened(self, cutoff: Cutoff, priced: Priced) -> Job[Priced | None]:
        """Price many rows in doubt again, by the squares, if few enough seats are left for that to pay."""
        if len(priced.others) <= self._tuning.few_in_doubt:
            return priced
        tangent, seats = tangent_and_seats(priced.working, priced.root.fractions)
        if not 1 < self._objective.k - len(priced.certain) <= seats:
            return priced
        node = _child(cutoff.level.quota, priced, priced.in_doubt)
        again = yield from self._price(self._cutoff_at(node), node, 0.0, tangent)
        if again is not None:
            cutoff.record(again.bound)
        return again if again is None or again.bound < priced.bound else priced

    def _cutoff_at(self, node: _Node) -> Cutoff:
        return replace(self._cutoff, level=_NodeLevel(self._cutoff.level, node.quota))

    def _settle_or_split(self, cutoff: Cutoff, priced: Priced) -> Job[list[_Node]]:
        """Search a node row by row, or else return its two children, the more promising last."""
        tighter = yield from self._tightened(cutoff, priced)
        if tighter is None or len(tighter.certain) > self._objective.k:
            return []
        priced, tuning, rows, working, core = tighter, self._tuning, tighter.in_doubt, tighter.working, None
        if len(rows) <= tuning.few_in_doubt:
            core, root = yield from narrowed(self._workers, working, priced.root, priced.room, priced.others)
            tree = Tree(
                self._workers, cutoff, core, core.model(cutoff.level.quota), root.fractions, root.duals
            )
            if (yield from tree.search(tuning.before_regions)):
                return []
        region = self._region(cutoff.level.quota, priced, rows)
        if region is not None:
            return (yield from self._split_by_region(cutoff.level.quota, priced, rows, region))
        if len(rows) > tuning.most_in_doubt:
            return self._split_by_row(cutoff.level.quota, priced, rows)
        if core is None:
            core, root = yield from narrowed(self._workers, working, priced.root, priced.room, priced.others)
        yield from prove(self._workers, cutoff, core, root, self._lifts)
        return []

    def _region(self, quota: Quota, priced: Priced, rows: np.ndarray) -> Region | None:
        """One that is worth branching on, if any is."""
        tuning, working, fractions = self._tuning, priced.working, priced.root.fractions
        fits, rules = len(rows) <= tuning.most_in_doubt, working.rules(quota)
        depth = rules.sets.shape[1] - len(self._objective.membership.columns)
        if depth >= tuning.most_regions or (fits and self._crowding(priced, rows) >= tuning.crowded):
            return None
        if (region := choose_region(self._objective.space, working.rows, fractions)) is None:
            return None
        # Fractions that break an earlier region's limit would have it chosen over and over.
        loads = np.bincount(rules.sets.ravel(), fractions.repeat(rules.sets.shape[1]), len(rules.floors))
        breach = np.maximum(rules.floors - loads, loads - rules.caps).max()
        moved = abs(region.seats - round(region.seats))
        expected_drop = moved * region.separation * self._objective.pair_weight
        is_slight = fits and expected_drop < _LEAST_DROP * priced.room
        return None if is_slight or moved < 2 * breach else region

    def _crowding(self, priced: Priced, rows: np.ndarray) -> float:
        """How near the fractional rows are to another row in doubt, as a part of their mean distance."""
        weights = priced.root.fractions * (1 - priced.root.fractions)
        places = largest(weights, _CROWDING_SAMPLE)
        if not len(rows) or not weights[places].any():
            return np.inf
        space = self._objective.space
        if (stride := 1 + len(rows) * space.pair_work // _CROWDING_WORK) > 1:
            rows = np.concatenate([priced.working.rows, rows[::stride]])
        lengths = space.block(priced.working.rows[places], rows)
        nearest = np.where(lengths > 0, lengths, lengths.max()).min(axis=1)
        return float(np.average(nearest, weights=weights[places]) / (lengths.mean() or 1.0))

    def _split_by_region(
        self, quota: Quota, priced: Priced, rows: np.ndarray, region: Region
    ) -> Job[list[_Node]]:
        node, k = _child(quota, priced, rows), self._objective.k
        space, rows = self._objective.space, np.concatenate([node.certain, rows])
        parts = yield from self._workers.sweep(
            lambda span: region.holds(space, rows[span]), len(rows), len(region.leaves) * space.pair_work
        )
        inside = np.concatenate(parts)
        # The region's seats count the working rows alone.
        fewer = region.fewer + np.count_nonzero(inside[: len(priced.working.chosen)])
        halves = 2 * node.cells + inside
        used, sets = np.bincount(halves) > 0, len(quota.floors)
        kept = np.flatnonzero(used)
        node = replace(
            node,
            cells=(np.cumsum(used, dtype=np.int32) - 1)[halves],
            cell_sets=np.column_stack([node.cell_sets[kept // 2], sets + kept % 2]),
            column_starts=np.append(node.column_starts, sets + 2),
        )
        children = [
            replace(node, quota=Quota(np.append(quota.floors, [0, floor]), np.append(quota.caps, [k, cap])))
            for floor, cap in ((fewer + 1, k), (0, fewer))
        ]
        return children if region.seats % 1 < 0.5 else children[::-1]

    def _split_by_row(self, quota: Quota, priced: Priced, rows: np.ndarray) -> list[_Node]:
        fractions = np.where(priced.doubtful, priced.root.fractions, -1.0)
        row = priced.working.rows[fractions.argmax()] if priced.doubtful.any() else rows[0]
        rest = rows[rows != row]
        return [_child(quota, priced, rest), _child(quota, priced, rest, row)]


def _child(quota: Quota, priced: Priced, candidates: np.ndarray, *picked: int) -> _Node:
    membership = priced.working.objective.membership
    certain = np.concatenate([priced.certain, np.array(picked, np.int64)])
    return _Node(
        certain,
        candidates,
        membership.cell_of[np.concatenate([certain, candidates])],
        membership.cell_sets,
        membership.column_starts,
        quota,
        priced.bound,
        (priced.working.rows, priced.root),
    )


def open_cells(membership: Membership, quota: Quota, k: int) -> np.ndarray:
    """For each cell, False if one column alone has no seat for it beside the included rows."""
    held = membership.counts(membership.included)
    fewest = np.maximum(quota.floors, held)
    spare = k - np.add.reduceat(fewest, membership.column_starts[:-1])
    most = np.minimum(quota.caps, fewest + np.repeat(spare, np.diff(membership.column_starts)))
    return (most > held)[membership.cell_sets].all(axis=1)
