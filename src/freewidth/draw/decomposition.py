"""Whole selections whose mix has given mean seats."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import nnls

from freewidth.deadline import Deadline
from freewidth.draw.face import Face
from freewidth.draw.rounding import rounded

MOST_KINDS_TO_FIT = 1000  # a fit cannot be interrupted, and its time grows with the cube of this
MOST_SEAT_COUNTS = 20_000_000  # lines times kinds
_TIGHT = 1e-7
_LINES_FOR_EACH_KIND = 2
_LINES_AT_ONCE = 32
_FITS_WITHOUT_HALVING = 3


def mixes_toward(
    face: Face, means: np.ndarray, rng: np.random.Generator, deadline: Deadline
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Shares and lines whose means come ever nearer, for as long as they do so quickly."""
    # Where the means lie on a limit, so must every selection of the mix.
    totals, quota = face.totals(means), face.quota
    tight = (totals < quota.floors + _TIGHT) | (totals > quota.caps - _TIGHT)
    varies = (means > _TIGHT) & (means < face.most - _TIGHT)
    inner = face.pinning(tight, np.rint(totals)).settling(~varies, np.rint(means).astype(np.int64))
    if not varies.any():
        if face.admits(line := np.rint(means).astype(np.int64)):
            yield np.ones(1), line[None]
        return
    if inner.gains is not None and not inner.gains.any():
        return
    target, sizes = means[varies], face.sizes[varies]
    count = min(_LINES_FOR_EACH_KIND * len(target) + 10, MOST_SEAT_COUNTS // len(face.settled))
    lines, push, errors = np.empty((0, len(target)), np.int64), np.zeros(len(target)), [np.inf] * 3
    while True:
        fresh = _herded(inner, target, push, count, rng, deadline)
        if not fresh:
            return
        lines = np.vstack([lines, *fresh])
        if len(target) > MOST_KINDS_TO_FIT or deadline.seconds_left() <= 0:
            yield np.ones(len(lines)), inner.whole(lines)[:, face.open]
            return
        # The point of the lines' convex hull that is nearest to the target.
        offsets = np.vstack([((lines - target) / np.sqrt(sizes)).T, np.ones(len(lines))])
        try:
            shares = nnls(offsets, np.append(np.zeros(len(target)), 1))[0]
        except RuntimeError:  # its limit on iterations
            return
        lines, shares = lines[shares > 0], shares[shares > 0] / shares.sum()
        yield shares, inner.whole(lines)[:, face.open]
        lacking = (target - shares @ lines) / sizes
        errors.append(float(np.sqrt(lacking**2 @ sizes)))
        if not 0 < errors[-1] < errors[-1 - _FITS_WITHOUT_HALVING] / 2:
            return
        push, count = lacking / np.abs(lacking).max(), len(target) // 2 + 10


def _herded(
    face: Face, target: np.ndarray, push: np.ndarray, count: int, rng: np.random.Generator, deadline: Deadline
) -> list[np.ndarray]:
    """Each selection makes up for what the earlier ones gave too much or too little, and leans to `push`."""
    lines: list[np.ndarray] = []
    owed, failures = rng.random(len(target)) - 0.5, 0
    while len(lines) < count and failures <= len(lines) and deadline.seconds_left() > 0:
        batch = min(_LINES_AT_ONCE, count - len(lines))
        # What would be owed before each line of the batch, if plain rounding met the quota.
        due = owed + np.arange(batch)[:, None] * target
        ahead = due - np.rint(due) + np.rint(owed) / batch
        fresh = rounded(face, target + ahead + push + (rng.random(due.shape) - 0.5) / 2, rng)
        lines, failures = lines + fresh, failures + batch - len(fresh)
        owed += len(fresh) * target - np.sum(fresh, axis=0)
        if push.any():
            owed = rng.random(len(target)) - 0.5
    return lines
