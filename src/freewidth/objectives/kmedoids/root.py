"""The relaxation of a whole level, with no site yet decided."""

from dataclasses import replace
from itertools import count

import numpy as np

from freewidth.arrays import largest, union
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.kmedoids.columns import Columns, ColumnStore
from freewidth.objectives.kmedoids.cutoff import Cutoff
from freewidth.objectives.kmedoids.local_search import LocalSearch
from freewidth.objectives.kmedoids.node import Node, Priced, Scales
from freewidth.objectives.kmedoids.objective import KMedoids
from freewidth.objectives.kmedoids.relaxation import fill_prices
from freewidth.search.engine import LevelState
from freewidth.search.rules import Rules

_SAMPLED_PRICINGS = 3  # before each pricing of every site
_STALL = 0.2  # of the gap, from one such pricing to the next
TRACE = lambda *a: None


class Roots:
    """What the levels share. Multipliers are valid under any quota, so one level's bound the others."""

    def __init__(
        self,
        objective: KMedoids,
        workers: Workers,
        rng: np.random.Generator,
        store: ColumnStore,
        search: LocalSearch,
    ) -> None:
        self._objective, self._workers, self._rng = objective, workers, rng
        self._store, self._search = store, search
        self._latest: tuple[Node, np.ndarray] | None = None  # a root, and the price of every site there

    def _root(
        self, level: LevelState, sites: np.ndarray, ceilings: np.ndarray, multipliers: np.ndarray
    ) -> Node:
        objective, membership = self._objective, self._objective.membership
        rules = Rules.of(membership, level.quota, objective.k, np.arange(objective.space.size))
        terms = (
            len(ceilings)
            + objective.k
            + objective.clients.geometry.columns * (not objective.clients.is_matrix)
        )
        terms += 2 * (membership.set_count + 2 * objective.tuning.most_regions) + 16
        margin = terms * objective.tuning.rounding_margin
        return Node.root(sites, np.array(membership.included), rules, margin, ceilings, multipliers)

    def share_bound(self, level: LevelState) -> int:
        """Bound a level with the latest multipliers of any. Returns the work."""
        if self._latest is None:
            return 0
        latest, prices = self._latest
        root = self._root(level, latest.sites, latest.ceilings, latest.multipliers)
        Cutoff(self._objective, level).record(root.priced(prices).bound)
        return 100_000 + 100 * len(prices)

    def start(self, level: LevelState, sites: np.ndarray) -> Job[tuple[Node, Scales]]:
        """A root whose multipliers are another level's, or else make every pick worth the same."""
        objective, costs, rows = self._objective, self._objective.costs, level.rows
        assert rows is not None
        (first, second), seats = yield from costs.ranked(rows, 2)
        second = np.minimum(second, 2 * first.sum())
        losses = np.bincount(seats, second - first, len(rows))
        mean = first.sum() / len(rows)
        seat = float(np.clip(np.quantile(losses, 0.1) * 0.7, mean / 100, mean))
        multipliers = first + (second - first) * (seat / np.maximum(losses, seat))[seats]
        scales = np.minimum(second, first + seat)
        scales = np.maximum(
            scales, 0.1 * np.minimum(costs.weights * (first.sum() / costs.weights.sum()), seat)
        )
        ceilings = (yield from costs.ranked(objective.membership.included, 1))[0][0]
        if self._latest is not None:
            multipliers = self._latest[0].multipliers
        return self._root(level, sites, ceilings, multipliers), Scales(scales, seat)

    def solve(self, cutoff: Cutoff, root: Node, scales: Scales) -> Job[Node]:
        """Raise the bound until it stalls, and until the sites that stay in doubt fit in memory."""
        site_count, store = len(root.sites), self._store
        core = np.zeros(0, np.int64)
        for turn in count(1):
            if root.bound >= cutoff.cost or len(root.sites) <= self._room(root):
                break
            assert cutoff.level.rows is not None
            if not len(core):
                core = yield from self._search.near(cutoff.level.rows, root.sites)
                core = union(
                    core, self._rng.choice(root.sites, max(0, store.room - len(core)), replace=False)
                )
            part = root.among(_mask(root.sites, union(core, cutoff.level.rows)))
            yield from self._ascend(cutoff, part, scales, is_whole=False)
            root = _with_state(root, part)
            sample = self._sample(root, part, is_due=turn % (_SAMPLED_PRICINGS + 1) == 0)
            prices = yield from self._stream_prices(sample)
            priced = sample.priced(prices)
            TRACE("streamed", len(sample.sites), priced.bound / cutoff.best, cutoff.best)
            core = self._next_core(sample, priced)
            if sample is root:
                has_stalled = priced.bound - root.bound < _STALL * (cutoff.best - priced.bound)
                self._record(cutoff, root, priced, prices, len(root.sites) == site_count)
                root = root.among(priced.is_chosen | (priced.bound + priced.reduced_costs < cutoff.cost))
                if has_stalled and len(root.sites) * store.length <= self._objective.tuning.most_in_a_tree:
                    break
        if root.bound < cutoff.cost:
            yield from self._ascend(
                cutoff, root, scales, is_whole=True, is_shared=len(root.sites) == site_count
            )
        return root

    def _room(self, root: Node) -> int:
        return max(self._store.room, 3 * root.rules.need)

    def _record(
        self, cutoff: Cutoff, root: Node, priced: Priced, prices: np.ndarray, is_shared: bool
    ) -> None:
        if priced.bound >= root.bound:
            root.bound = priced.bound
            cutoff.record(root.bound)
            if is_shared:
                self._latest = replace(root), prices

    def _ascend(
        self, cutoff: Cutoff, node: Node, scales: Scales, is_whole: bool, is_shared: bool = False
    ) -> Job[None]:
        """Rounds of steps. The bound counts only if the node has every site that is still in doubt."""
        tuning, best, reached, stalled = self._objective.tuning, -np.inf, -np.inf, 0
        for turn in count():
            columns = yield from self._store.holding(node.sites)
            priced, prices = yield from node.price(self._workers, columns)
            if is_whole:
                self._record(cutoff, node, priced, prices, is_shared)
            in_doubt = np.count_nonzero(priced.bound + priced.reduced_costs < cutoff.cost)
            TRACE(
                turn,
                f"{1 - priced.bound / cutoff.best:.2e} {1 - reached / cutoff.best:.2e} {cutoff.best} active {node.active} doubt {in_doubt} stride {node.stride:.2g} len {self._store.length}",
            )
            if reached - priced.bound > max(priced.bound - best, 0.05 * (cutoff.best - priced.bound)):
                node.active = min(len(node.sites), node.active * 3 // 2)  # the others undid most of the gain
            stall = tuning.root_stall * (1 if is_whole else 3)
            stalled = stalled + 1 if priced.bound - best < stall * (cutoff.best - priced.bound) else 0
            best = max(best, priced.bound)
            patience = tuning.root_patience if is_whole else tuning.root_patience // 2
            if best >= cutoff.cost or stalled >= patience or (is_whole and in_doubt <= 2 * node.rules.need):
                return
            reached = yield from node.ascend(columns, priced, scales, cutoff.best, cutoff.enough, tuning)
            del columns
            if turn % 2:
                entrants = node.sites[
                    largest(np.where(priced.is_chosen, 0, -priced.reduced_costs), node.active)
                ]
                yield from self._search.polish(cutoff.level, node.rounded(), entrants)
            yield from widen(self._store, node, scales, cutoff.best - best)

    def _sample(self, root: Node, part: Node, is_due: bool) -> Node:
        """The sites to price next: all, if that is quick or due."""
        costs = self._objective.costs
        each = (costs.screen.site_work if costs.screen else costs.measuring_work) + 5 * self._store.length
        affordable = self._objective.tuning.pricing_work // each
        if is_due or len(root.sites) <= 2 * affordable:
            return root
        return root.among(_mask(root.sites, union(part.sites, self._rng.choice(root.sites, affordable))))

    def _stream_prices(self, node: Node) -> Job[np.ndarray]:
        """Prices of sites whose columns are too many to keep."""
        multipliers, parts = node.multipliers, []
        scan = self._objective.costs.below(self._workers, node.sites, multipliers)
        while scan:
            found, work = scan.advance()
            for batch, entries in found:
                columns = Columns(
                    entries.starts[:-1], entries.starts[1:], entries.clients, entries.costs, multipliers
                )
                parts.append(np.empty(len(batch)))
                fill_prices(columns, np.arange(len(batch)), multipliers, parts[-1])
            yield work
        return np.concatenate(parts)

    def _next_core(self, node: Node, priced: Priced) -> np.ndarray:
        """The sites in use, and a draw that favours low reduced costs. The very lowest are all neighbours."""
        is_kept = priced.is_chosen | node.in_use
        ranks = np.empty(len(node.sites))
        ranks[np.argsort(np.where(is_kept, -np.inf, priced.reduced_costs))] = np.arange(1, len(ranks) + 1)
        keys = np.where(is_kept, np.inf, 1 / (ranks**1.5 * self._rng.exponential(size=len(ranks))))
        return node.sites[largest(keys, self._room(node))]


def widen(store: ColumnStore, node: Node, scales: Scales, gap: float) -> Job[None]:
    """Lengthen the columns if their caps hold back multipliers that could close much of the gap."""
    caps = store.caps
    is_held = (node.multipliers >= caps) & (caps < node.ceilings)
    if np.dot(node.direction[is_held].clip(min=0), scales.clients[is_held]) > gap:
        TRACE("widen", is_held.sum())
        is_near = node.multipliers >= caps - 0.05 * scales.clients
        yield from store.set_caps(caps + is_near * 0.3 * np.maximum(caps, scales.clients))


def _mask(sites: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return np.isin(sites, wanted, kind="table")


def _with_state(root: Node, part: Node) -> Node:
    """The root, with the multipliers and averages that a part of it has reached."""
    fractions = np.zeros(len(root.sites))
    fractions[root.sites.searchsorted(part.sites)] = part.fractions
    return replace(part, sites=root.sites, rules=root.rules, fractions=fractions, bound=root.bound)
