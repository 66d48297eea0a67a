"""What the objectives that represent a pool share: every row is a client of its nearest pick."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from freewidth.geometry.nearest import nearest_of
from freewidth.geometry.space import Space
from freewidth.options import Request
from freewidth.pool.model import Pool
from freewidth.quota.model import Membership
from freewidth.search.objective import Objective


@dataclass(frozen=True, kw_only=True)
class Coverage(Objective):
    """`space` and `membership` number the candidates. Distances to be covered are taken in `clients`."""

    clients: Space
    sites: np.ndarray  # each candidate's row in `clients`, ascending
    weights: np.ndarray  # of each client; all ones unless the objective takes weights
    is_negated = True

    @classmethod
    def of(cls, pool: Pool, membership: Membership, request: Request) -> Self:
        everyone = pool.everyone
        clients = Space.from_features(everyone.features, pool.metric)
        space = clients if everyone is pool else clients.subset(pool.places)
        weights = everyone.weights if request.entry.takes_weights else None
        weights = np.ones(everyone.size) if weights is None else weights
        return cls(space, membership, request.k, clients=clients, sites=pool.places, weights=weights)

    def assignment(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return nearest_of(self.clients, self.sites[rows])

    @property
    def first_bound(self) -> float:
        return 0.0

    @property
    def valuing_work(self) -> int:
        return 40_000 + self.k * self.clients.size * self.clients.pair_work // 2

    def note_on_zero(self) -> str:
        return "OPT(0) = 0: every row that counts can lie on a pick. So no cost is given as a percentage."
