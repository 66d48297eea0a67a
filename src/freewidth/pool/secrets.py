"""Numbers about a pool's rows that a result carries, and that only a holder of the data can read."""

import hashlib

import numpy as np

from freewidth.pool.model import Pool
from freewidth.sealing import seal, unseal


def sealed_by(pool: Pool, numbers: np.ndarray) -> str:
    return seal(numbers, _key(pool))


def unsealed_by(pool: Pool, text: str) -> np.ndarray | None:
    """None unless the text was sealed by this pool."""
    return unseal(text, _key(pool))


def _key(pool: Pool) -> bytes:
    """From every row's score and groups, which no result holds, in the order of the data."""
    order, digest = np.argsort(pool.positions, kind="stable"), hashlib.sha256(b"draw")
    for grouping in pool.groupings:
        digest.update(grouping.codes[order].astype("<i4").data)
    if pool.scores is not None:
        digest.update(pool.scores[order].astype("<f8").data)
    return digest.digest()
