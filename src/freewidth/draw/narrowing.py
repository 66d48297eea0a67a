"""From one best selection to the face that holds them all, by reduced-cost fixing.

Take any price for each set and for a seat, and let a kind's reduced gain be its gain less its prices. Every
selection then falls short of one Lagrangian bound by a sum of terms that are not negative: the reduced gain
of each row that it wrongly takes or leaves, and the price of each seat between a set's total and its limit.
All best selections fall short by the same gap, so a term larger than the gap occurs in none of them.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import Bounds, LinearConstraint

from freewidth.deadline import Deadline
from freewidth.draw.face import Face
from freewidth.quota.model import Quota
from freewidth.quota.program import GAIN_SPAN, RESOLVED_SHARE, relaxed

_ROUNDING = 4 * 2.0**-52  # of one row's reduced gain, as a share of its terms
_KINDS_AT_FIRST = 1000


def narrowed(
    face: Face, gains: np.ndarray, best: np.ndarray, deadline: Deadline, kinds_at_first: int = _KINDS_AT_FIRST
) -> Face:
    """The face whose whole points are the selections that tie with `best`. Both arrays cover all kinds."""
    gains = gains.copy()
    while len(face.open) and np.ptp(open_gains := gains[face.open]):
        seats, centred = best[face.open], open_gains - np.median(open_gains)
        prices = _prices(face, centred, seats, deadline, kinds_at_first)
        reduced, set_prices = _reduced(face, centred, prices), prices[:-1]
        totals, quota = face.totals(seats), face.quota
        gap = reduced @ np.where(reduced > 0, face.most - seats, -seats)
        gap += set_prices @ (np.where(set_prices > 0, quota.caps, quota.floors) - totals)
        terms = np.abs(open_gains) + np.abs(set_prices)[face.sets].sum(axis=1) + abs(prices[-1])
        rounding = _ROUNDING * terms.max() * 2 * face.k
        face = face.pinning(np.abs(set_prices) > gap + rounding, totals)
        if (decided := np.abs(reduced) > gap + rounding).any():
            face = face.settling(decided, seats)
            continue
        small = np.abs(open_gains) < RESOLVED_SHARE * np.abs(open_gains).max()
        if (np.diff(np.unique(open_gains[small])) <= rounding).any():
            # As in the search, large gains keep their counts, and the small ones compete at their own scale.
            face = holding(face, np.where(small, 0, open_gains), seats)
            gains[face.open[~small]] = 0
            continue
        # The prices of pinned sets add the same to every selection.
        varying = _reduced(face, centred, prices * np.append(face.quota.floors == face.quota.caps, True))
        if np.ptp(varying) > rounding:
            return replace(face, gains=varying, total=float(varying @ seats), rounding=rounding)
        break
    return face


def holding(face: Face, gains: np.ndarray, seats: np.ndarray) -> Face:
    """The face in which each of these gains has as many seats as now, which keeps the total exactly."""
    class_of = np.unique(gains, return_inverse=True)[1]
    taken, quota = np.bincount(class_of, seats).astype(np.int64), face.quota
    return replace(
        face,
        sets=np.column_stack([face.sets, len(quota.floors) + class_of]),
        quota=Quota(np.append(quota.floors, taken), np.append(quota.caps, taken)),
    )


def _reduced(face: Face, gains: np.ndarray, prices: np.ndarray) -> np.ndarray:
    return gains - prices[face.sets].sum(axis=1) - prices[-1]


def _prices(
    face: Face, gains: np.ndarray, seats: np.ndarray, deadline: Deadline, kinds_at_first: int
) -> np.ndarray:
    """The linear relaxation's duals. Kinds enter it as they prove to matter; the rest keep their seats."""
    matrix, low, high = face.constraints.A.tocsc(), face.constraints.lb, face.constraints.ub
    can_rise, can_fall = seats < face.most, seats > 0
    # In a cell, gains fall from kind to kind, so these lie next to each cell's cut.
    new_cell = (face.sets != np.roll(face.sets, 1, axis=0)).any(axis=1)
    inside = (can_rise & (new_cell | np.roll(can_fall, 1))) | (can_fall & np.roll(new_cell | can_rise, -1))
    inside |= len(seats) <= kinds_at_first or not inside.any()
    while True:
        held, stretch = matrix @ np.where(inside, 0, seats), GAIN_SPAN / np.abs(gains).max()
        constraints = LinearConstraint(matrix[:, np.flatnonzero(inside)], low - held, high - held)
        _, duals = relaxed(-gains[inside] * stretch, constraints, Bounds(0, face.most[inside]), deadline)
        reduced = _reduced(face, gains, prices := -duals / stretch)
        regret = np.where(inside, 0, np.maximum(reduced * can_rise, -reduced * can_fall))
        if not (wanted := np.flatnonzero(regret > 0)).size:
            return prices
        inside[wanted[np.argsort(-regret[wanted])[: max(kinds_at_first, inside.sum())]]] = True
