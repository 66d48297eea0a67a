"""Short lists in place of a matrix: for each site, the clients that it serves for less than their caps."""

from typing import NamedTuple

import numpy as np

from freewidth.kernels.workers import Job, Workers
from freewidth.objectives.kmedoids.costs import Costs

_SAMPLED_SITES = 48


class Columns(NamedTuple):
    """Site j's entries lie at starts[j]:stops[j]. A client that is not listed costs its cap or more."""

    starts: np.ndarray  # −1 until the column is built
    stops: np.ndarray
    clients: np.ndarray
    costs: np.ndarray
    caps: np.ndarray

    def entries(self, sites: np.ndarray) -> int:
        return int((self.stops[sites] - self.starts[sites]).sum())


class _Shelf:
    """Columns under one set of caps. They are only ever added, so whoever holds them can go on reading."""

    def __init__(self, site_count: int, caps: np.ndarray) -> None:
        starts, stops = np.full((2, site_count), -1)
        self.columns, self.used = Columns(starts, stops, np.empty(0, np.uint32), np.empty(0), caps), 0

    def reserve(self, room: int) -> None:
        old = self.columns
        if room > len(old.costs):
            clients, costs = np.empty(room, np.uint32), np.empty(room)
            clients[: self.used], costs[: self.used] = old.clients[: self.used], old.costs[: self.used]
            self.columns = old._replace(clients=clients, costs=costs)

    def build(self, costs: Costs, workers: Workers, sites: np.ndarray) -> Job[None]:
        scan = costs.below(workers, sites, self.columns.caps)
        while scan:
            found, work = scan.advance()
            for batch, entries in found:
                count = int(entries.starts[-1])
                if self.used + count > len(self.columns.costs):
                    self.reserve((self.used + count) * 3 // 2)
                columns, span = self.columns, slice(self.used, self.used + count)
                columns.clients[span], columns.costs[span] = entries.clients[:count], entries.costs[:count]
                columns.starts[batch] = self.used + entries.starts[:-1]
                columns.stops[batch] = self.used + entries.starts[1:]
                self.used += count
                work += 4 * count
            yield work


class ColumnStore:
    """Builds columns when they are asked for, and forgets them when memory runs short or the caps change."""

    def __init__(self, costs: Costs, workers: Workers, rng: np.random.Generator, most_entries: int) -> None:
        self._costs, self._workers, self._rng, self._most_entries = costs, workers, rng, most_entries
        self._shelf = _Shelf(len(costs.site_rows), np.zeros(costs.size))
        self.length = 1  # of a typical column

    @property
    def caps(self) -> np.ndarray:
        return self._shelf.columns.caps

    @property
    def room(self) -> int:
        """How many sites can be worked on together."""
        return self._most_entries // self.length

    def set_caps(self, caps: np.ndarray) -> Job[None]:
        site_count = len(self._costs.site_rows)
        shelf, sample = _Shelf(site_count, caps), self._rng.permutation(site_count)[:_SAMPLED_SITES]
        yield from shelf.build(self._costs, self._workers, sample)
        self._shelf, self.length = shelf, 1 + shelf.used // len(sample)

    def holding(self, sites: np.ndarray, earlier: Columns | None = None) -> Job[Columns]:
        """Columns for these sites. A caller's `earlier` ones serve even if the store has let them go."""
        if earlier is not None and earlier.caps is self.caps and (earlier.starts[sites] >= 0).all():
            return earlier
        shelf = self._shelf
        missing = sites[shelf.columns.starts[sites] < 0]
        if len(missing):
            site_count = len(shelf.columns.starts)
            if shelf.used + len(missing) * self.length > 1.3 * max(
                self._most_entries, len(sites) * self.length
            ):
                shelf, missing = _Shelf(site_count, self.caps), sites
                self._shelf = shelf
            # Memory is taken only as it is written to.
            shelf.reserve(3 * min(self._most_entries, self.length * site_count))
            yield from shelf.build(self._costs, self._workers, missing)
            if site_count > self.room and 2 * len(sites) > self.room:  # the likely sites have longer columns
                self.length = max(self.length, shelf.columns.entries(sites) // len(sites))
        return shelf.columns
