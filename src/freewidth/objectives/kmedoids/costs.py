"""What it costs to serve a client from a site: the client's weight times their distance."""

import numpy as np

from freewidth.arrays import spans
from freewidth.geometry.distance import HAVERSINE
from freewidth.kernels.compiled import kernel
from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.coverage import Coverage
from freewidth.objectives.kmedoids.boxes import Boxes, tiles_of
from freewidth.objectives.kmedoids.entries import Entries, Screen
from freewidth.objectives.kmedoids.products import Products
from freewidth.objectives.kmedoids.tuning import KMedoidsTuning

_CELLS_AT_ONCE = 1 << 19
_CELLS_IN_CACHE = 1 << 16


class Costs:
    """Sites are numbered as the objective's candidates. Clients are the rows that have weight.

    The first call of `ranked` may put the clients in an order that keeps neighbours together in memory.
    It must come before any use of an array with an entry for each client.
    """

    def __init__(self, objective: Coverage, tuning: KMedoidsTuning) -> None:
        self.space, self.site_rows, self._tuning = objective.clients, objective.sites, tuning
        self._rows = np.flatnonzero(objective.weights > 0)
        self.weights = objective.weights[self._rows].astype(np.float64)
        self._in_pool_order = self._rows, self.weights
        self.size, site_count = len(self._rows), len(self.site_rows)
        self.is_cached = self.size * site_count <= tuning.most_cached
        self._cache = np.empty((site_count if self.is_cached else 0, self.size))
        self._filled = np.zeros(len(self._cache), np.bool_)
        has_many_columns = self.space.is_euclidean and self.space.geometry.columns >= tuning.product_columns
        self.takes_products = has_many_columns and not self.is_cached
        self.screen: Screen | None = None
        self.batch = max(4, min(_CELLS_AT_ONCE // self.size, 16 * _CELLS_AT_ONCE // self.measuring_work))

    @property
    def measuring_work(self) -> int:
        """For all of one site's costs."""
        return self.size * self.space.pair_work * 2 // 3

    @property
    def listing_work(self) -> int:
        """For those of one site's costs that lie below their caps."""
        return self.screen.site_work if self.screen else self.measuring_work

    def work_for(self, sites: np.ndarray) -> int:
        fresh = len(sites) - (int(self._filled[sites].sum()) if self.is_cached else 0)
        return 10_000 + fresh * self.measuring_work + len(sites) * self.size

    def block(self, sites: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A matrix with a column for each client, and the row of it that holds each site's costs."""
        if not self.is_cached:
            return self._measure(sites), np.arange(len(sites))
        if len(fresh := sites[~self._filled[sites]]):
            self._cache[fresh] = self._measure(fresh)
            self._filled[fresh] = True
        return self._cache, sites

    def _measure(self, sites: np.ndarray) -> np.ndarray:
        block = self.space.block(self.site_rows[sites], self._rows)
        block *= self.weights
        return block

    def ranked(self, picks: np.ndarray, depth: int) -> Job[tuple[np.ndarray, np.ndarray]]:
        """[depth, clients]: each client's lowest costs among these sites; and the seat of its nearest."""
        lowest, seats = np.full((depth, self.size), np.inf), np.zeros(self.size, np.int64)
        yield from self._prepare()
        done = 0
        while done < len(picks):
            # Batches double, so that most costs meet caps that are already low.
            if self.screen:
                sites = picks[done : done + min(max(3 * done, depth), self.screen.batch)]
                entries = Entries.empty(len(sites), len(sites) * self.size)
                work = self.screen.under(lowest[-1])(self.site_rows[sites], entries)
            else:
                sites = picks[done : done + min(max(3 * done, 4), self.batch)]
                entries, work = Entries.empty(len(sites), len(sites) * self.size), self.work_for(sites)
                _keep_below(*self.block(sites), lowest[-1], entries)
            _rank(entries, done, lowest, seats)
            done += len(sites)
            yield work
        return lowest, seats

    def total(self, picks: np.ndarray) -> Job[float]:
        """The cost of a selection. It uses no k-d tree, so that a first selection need not wait for one."""
        if self.is_cached or self.takes_products:
            return float((yield from self.ranked(picks, 1))[0].sum())
        (rows, weights), sources, sums = self._in_pool_order, self.site_rows[picks], []
        for span in spans(self.size, max(256, _CELLS_IN_CACHE // len(picks))):
            block = self.space.block(sources, rows[span])
            sums.append((block.min(axis=0) * weights[span]).sum())
            yield 20_000 + block.size * self.space.pair_work // 2
        return float(np.sum(sums))

    def _prepare(self) -> Job[None]:
        if self.screen or self.is_cached:
            return
        space, (rows, weights) = self.space, self._in_pool_order
        if self.takes_products:
            products = Products(space, rows, weights)
            yield from products.fill()
            self.screen = products
        elif space.is_euclidean or space.geometry.kind == HAVERSINE:
            tiles = yield from tiles_of(space.geometry.points, rows, weights, self._tuning.tile)
            self._rows, self.weights = tiles.rows.ravel()[: self.size], tiles.weights.ravel()[: self.size]
            self.screen = Boxes(space, tiles)

    def below(self, workers: Workers, sites: np.ndarray, caps: np.ndarray) -> "Scan":
        return Scan(self, workers, sites, caps)


class Scan:
    """The costs of some sites that lie below their clients' caps, a few batches at a time."""

    def __init__(self, costs: Costs, workers: Workers, sites: np.ndarray, caps: np.ndarray) -> None:
        self._costs, self._workers, self._sites, self._caps = costs, workers, sites, caps
        self._screen = costs.screen and costs.screen.under(caps)
        self._done = 0

    def __bool__(self) -> bool:
        return self._done < len(self._sites)

    def advance(self) -> tuple[list[tuple[np.ndarray, Entries]], int]:
        """Each batch's sites and entries, and the work done."""
        costs = self._costs
        size = costs.screen.batch if costs.screen else costs.batch
        sites = self._sites[self._done : self._done + size * self._workers.count]
        batches = [sites[span] for span in spans(len(sites), size)]
        results = self._workers.map(self._entries, batches)
        self._done += len(sites)
        found = [(batch, entries) for batch, (entries, _) in zip(batches, results, strict=True)]
        return found, max(work for _, work in results)

    def _entries(self, sites: np.ndarray) -> tuple[Entries, int]:
        costs = self._costs
        entries = Entries.empty(len(sites), len(sites) * costs.size)
        if self._screen:
            return entries, self._screen(costs.site_rows[sites], entries)
        work = costs.work_for(sites)
        _keep_below(*costs.block(sites), self._caps, entries)
        return entries, work


@kernel
def _rank(entries: Entries, first_seat: int, lowest: np.ndarray, seats: np.ndarray) -> None:
    for seat in range(len(entries.starts) - 1):
        for entry in range(entries.starts[seat], entries.starts[seat + 1]):
            client, cost, rank = entries.clients[entry], entries.costs[entry], len(lowest) - 1
            if cost < lowest[rank, client]:
                while rank and cost < lowest[rank - 1, client]:
                    lowest[rank, client] = lowest[rank - 1, client]
                    rank -= 1
                lowest[rank, client] = cost
                if not rank:
                    seats[client] = first_seat + seat


@kernel
def _keep_below(block: np.ndarray, places: np.ndarray, caps: np.ndarray, entries: Entries) -> None:
    count = np.uint64(0)
    for site in range(len(places)):
        costs = block[places[site]]
        for client in range(len(costs)):
            entries.clients[count], entries.costs[count] = client, costs[client]
            count += np.uint64(costs[client] < caps[client])
        entries.starts[site + 1] = count
