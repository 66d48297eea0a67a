"""Sites that repeat another site, and so need never be picked."""

import numpy as np

from freewidth.arrays import spans
from freewidth.geometry.space import Space
from freewidth.kernels.workers import Job
from freewidth.quota.model import Membership

_CELLS_AT_ONCE = 1 << 20


def distinct_sites(clients: Space, site_rows: np.ndarray, membership: Membership, k: int) -> Job[np.ndarray]:
    """The sites that are not included, with one of each set of copies where their cell can spare the rest.

    A copy of a pick serves nobody. If the cell has as many distinct sites as there are seats to fill, then
    one of them is always left to take the copy's seat, and no count changes.
    """
    sites = np.setdiff1d(np.arange(len(site_rows)), membership.included, assume_unique=True)
    features = clients.geometry.words if clients.geometry.words.size else clients.geometry.points
    width, keys = max(1, features.shape[1]), np.empty(len(sites))
    mixture = np.random.default_rng(0).random(features.shape[1])
    for span in spans(len(sites), _CELLS_AT_ONCE // width):
        keys[span] = np.einsum("ij,j->i", features[site_rows[sites[span]]], mixture)
        yield 3 * (span.stop - span.start) * width
    order = np.lexsort((keys, membership.cell_of[sites]))
    sites, keys, cells = sites[order], keys[order], membership.cell_of[sites[order]]
    suspects = np.flatnonzero((keys[1:] == keys[:-1]) & (cells[1:] == cells[:-1])) + 1
    is_copy = np.zeros(len(sites), np.bool_)
    for span in spans(len(suspects), _CELLS_AT_ONCE // width):
        these, before = (features[site_rows[sites[suspects[span] - back]]] for back in (0, 1))
        is_copy[suspects[span]] = (these == before).all(axis=1)
        yield 3 * these.size
    can_spare = np.bincount(cells[~is_copy], minlength=len(membership.cell_sizes)) >= k - len(
        membership.included
    )
    return np.sort(sites[~(is_copy & can_spare[cells])])
