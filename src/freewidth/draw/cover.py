"""Which kinds have a chance at all."""

from collections.abc import Iterator

import numpy as np

from freewidth.deadline import Deadline
from freewidth.draw.face import Face
from freewidth.draw.rounding import rounded

_MISSES_BEFORE_A_PROOF = 4


def covering(face: Face, known: np.ndarray | None, deadline: Deadline) -> Iterator[np.ndarray]:
    """Selections that each hold a kind that neither `known` nor an earlier one does, until none is left."""
    rng, count = np.random.default_rng(0), len(face.open)
    unseen, tried, misses = np.ones(count, bool) if known is None else known == 0, face.k, 0
    while unseen.any():
        deadline.check()
        if misses < _MISSES_BEFORE_A_PROOF:
            point = (
                (face.k * face.most / face.most.sum() if known is None else known) + rng.random(count) - 0.5
            )
            point[rng.permutation(np.flatnonzero(unseen))[:tried]] += 2
            line = next(iter(rounded(face, point[None], rng)), None)
            if line is None or not line[unseen].any():
                tried, misses = min(tried, int(unseen.sum())) // 4 + 1, misses + 1
                continue
            misses = 0
        else:
            # Any selection with a new kind will do, and a relative gap below 1 cannot hide one.
            line = face.richest(unseen * 1.0, deadline, gap=0.9)
            if known is not None and not line[unseen].any():
                return
        known, unseen = line, unseen & (line == 0)
        yield line
