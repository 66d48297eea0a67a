"""The relaxation of a whole level, with no site yet decided."""

from dataclasses import replace
from itertools import count

import numpy as np

from freewidth.arrays import union
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.kmedoids.boxes import Boxes
from freewidth.objectives.kmedoids.columns import Columns, ColumnStore
from freewidth.objectives.kmedoids.cutoff import Cutoff
from freewidth.objectives.kmedoids.local_search import LocalSearch, counted
from freewidth.objectives.kmedoids.node import Node, Priced, Scales
from freewidth.objectives.kmedoids.objective import KMedoids
from freewidth.objectives.kmedoids.relaxation import fill_prices
from freewidth.search.engine import LevelState
from freewidth.search.rules import Rules

_FULL_PRICING = 3  # one pricing in this many takes every site
_FIRST_GAP = 0.06  # of the best cost: a guess, until sites outside the core are priced
_CORE_GAP = 0.3  # of the whole gap
_STALL = 0.2  # of the gap, from one such pricing to the next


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
        site_count = len(root.sites)
        if site_count > self._room(root):
            root = yield from self._narrow(cutoff, root, scales)
        if root.bound < cutoff.cost and len(root.sites) <= self._room(root):
            yield from self._ascend(cutoff, root, scales, None, len(root.sites) == site_count)
        return root

    def _narrow(self, cutoff: Cutoff, root: Node, scales: Scales) -> Job[Node]:
        """Find multipliers on a core of the sites, price the others, and draw a better core."""
        assert cutoff.level.rows is not None
        site_count, store, tuning = len(root.sites), self._store, self._objective.tuning
        core = yield from self._search.near(cutoff.level.rows, root.sites)
        core = union(core, self._rng.choice(root.sites, max(0, store.room - len(core)), replace=False))
        gap = min(_FIRST_GAP * cutoff.best, cutoff.best + cutoff.level.bound)
        for turn in count(1):
            part = root.among(_mask(root.sites, union(core, cutoff.level.rows)))
            yield from self._ascend(cutoff, part, scales, gap, False)
            root = _with_state(root, part)
            sample = self._sample(root, part, is_due=turn % _FULL_PRICING == 0)
            prices = yield from self._stream_prices(sample)
            priced = sample.priced(prices)
            gap = min(gap, cutoff.best - priced.bound)
            core = sample.sites[sample.draw(priced, self._room(root), self._rng)]
            if sample is not root:
                continue
            has_stalled = priced.bound - root.bound < _STALL * (cutoff.best - priced.bound)
            self._record(cutoff, root, priced, prices, len(root.sites) == site_count)
            kept = priced.is_chosen | (priced.bound + priced.reduced_costs < cutoff.cost)
            if 2 * np.count_nonzero(kept) < len(kept):  # until then, its prices serve the other levels
                root = root.among(kept)
            fits_a_tree = np.count_nonzero(kept) * store.length <= tuning.most_in_a_tree
            if (
                root.bound >= cutoff.cost
                or np.count_nonzero(kept) <= self._room(root)
                or (has_stalled and fits_a_tree)
            ):
                break
        return root if len(root.sites) < len(kept) else root.among(kept)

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
        self, cutoff: Cutoff, node: Node, scales: Scales, gap: float | None, is_shared: bool
    ) -> Job[None]:
        """Rounds of steps. A core, whose bound proves nothing, comes with the `gap` of the whole level."""
        tuning, best, stalled, credit, columns = self._objective.tuning, -np.inf, 0, 0, None
        is_whole, first_round = gap is None, node.rounds
        stall, patience = tuning.root_stall, tuning.root_patience
        stall, patience = (stall, patience) if is_whole else (2 * stall, patience // 2)
        node.last_round = None
        while True:
            columns = yield from self._store.holding(node.sites, columns)
            priced, prices = yield from node.price(self._workers, columns)
            if is_whole:
                self._record(cutoff, node, priced, prices, is_shared)
            in_doubt = np.count_nonzero(priced.bound + priced.reduced_costs < cutoff.cost)
            stalled = stalled + 1 if priced.bound - best < stall * (cutoff.best - priced.bound) else 0
            best = max(best, priced.bound)
            if best >= cutoff.cost or stalled >= patience or (is_whole and in_doubt <= 2 * node.rules.need):
                return
            if gap is not None and node.rounds > first_round and cutoff.best - best < _CORE_GAP * gap:
                return  # to go on would fit the multipliers to the core, at the expense of the other sites
            credit += (
                yield from counted(node.ascend(columns, priced, scales, cutoff.best, cutoff.enough, tuning))
            ) // 2
            if credit > 0:
                entrants = node.sites[node.draw(priced, node.active, self._rng)]
                credit -= yield from counted(
                    self._search.polish(cutoff.level, node.rounded(), entrants, columns)
                )
            yield from widen(self._store, node, scales, max(cutoff.best - best, gap or 0.0))

    def _sample(self, root: Node, part: Node, is_due: bool) -> Node:
        """The sites to price next: all, if that is quick or due."""
        affordable = self._objective.tuning.pricing_work // self._pricing_work
        if is_due or len(root.sites) <= 2 * affordable:
            return root
        return root.among(_mask(root.sites, union(part.sites, self._rng.choice(root.sites, affordable))))

    @property
    def _pricing_work(self) -> int:
        """For one site whose column is not kept."""
        return self._objective.costs.listing_work + self._store.length

    def _stream_prices(self, node: Node) -> Job[np.ndarray]:
        """Prices of sites whose columns are too many to keep."""
        costs, multipliers, parts = self._objective.costs, node.multipliers, []
        if isinstance(costs.screen, Boxes) and costs.space.is_euclidean:
            rows, price = costs.site_rows[node.sites], costs.screen.pricing(multipliers)
            order, prices = costs.screen.neighbourly_order(rows), np.empty(len(rows))
            parts = yield from self._workers.sweep(
                lambda span: price(rows[order[span]]), len(rows), self._pricing_work
            )
            prices[order] = np.concatenate(parts)
            return prices
        scan = costs.below(self._workers, node.sites, multipliers)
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


def widen(store: ColumnStore, node: Node, scales: Scales, gap: float) -> Job[None]:
    """Lengthen the columns if their caps hold back multipliers that could close much of the gap."""
    caps = store.caps
    is_held = (node.multipliers >= caps) & (caps < node.ceilings)
    if np.dot(node.direction[is_held].clip(min=0), scales.clients[is_held]) > gap:
        is_near = node.multipliers >= caps - 0.05 * scales.clients
        yield from store.set_caps(caps + is_near * 0.3 * np.maximum(caps, scales.clients))


def _mask(sites: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return np.isin(sites, wanted, kind="table")


def _with_state(root: Node, part: Node) -> Node:
    """The root, with the multipliers and averages that a part of it has reached."""
    fractions = np.zeros(len(root.sites))
    fractions[root.sites.searchsorted(part.sites)] = part.fractions
    return replace(part, sites=root.sites, rules=root.rules, fractions=fractions, bound=root.bound)
