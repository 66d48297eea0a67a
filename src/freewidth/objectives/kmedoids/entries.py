"""The costs that lie below their clients' caps, and what the quick ways of finding them share."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from freewidth.geometry import distance
from freewidth.geometry.space import Space


class Entries(NamedTuple):
    """Some sites' clients and costs. Those of site j lie at starts[j]:starts[j + 1]."""

    starts: np.ndarray
    clients: np.ndarray
    costs: np.ndarray

    @classmethod
    def empty(cls, sites: int, room: int) -> "Entries":
        # Kernels write an entry before they know whether to keep it, hence one more.
        return cls(np.zeros(sites + 1, np.int64), np.empty(room + 1, np.uint32), np.empty(room + 1))


class Screen(Protocol):
    """Rules out most costs without measuring them. It may let too many through, never too few."""

    batch: int  # sites at a time
    site_work: int

    def under(self, caps: np.ndarray) -> Callable[[np.ndarray, Entries], int]:
        """A function that fills in the entries of some rows of the space, and returns the work done."""


def squared_reach(space: Space, caps: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each client, a squared distance between points beyond which no cost is below its cap."""
    kind = space.geometry.kind
    with np.errstate(over="ignore"):
        reach = caps / weights * (1 + 1e-9)
        if kind == distance.HAVERSINE:  # a chord is shorter than its arc
            return (reach / distance.EARTH_RADIUS_KM) ** 2
        return reach**2 if kind == distance.EUCLIDEAN else reach * (2 if kind == distance.COSINE else 1)
