"""Leximin chances under one quota column, in closed form and exact arithmetic."""

from bisect import bisect_left
from fractions import Fraction

import numpy as np

from freewidth.draw.kinds import Kinds
from freewidth.draw.mix import Mix
from freewidth.quota.model import Quota


def one_column_mix(kinds: Kinds, quota: Quota, k: int) -> Mix:
    """Floors go to each group's best rows, and the other seats to the best rows that caps allow."""
    groups, sizes = kinds.sets[:, 0], kinds.sizes
    before = np.cumsum(sizes) - sizes
    before -= before[np.searchsorted(groups, groups)]
    fewest, most = (np.clip(limits[groups] - before, 0, sizes) for limits in (quota.floors, quota.caps))
    if spare := k - int(fewest.sum()):
        order = np.argsort(-kinds.gains)
        cut = kinds.gains[order[np.searchsorted(np.cumsum((most - fewest)[order]), spare)]]
        fewest, most = np.where(kinds.gains > cut, most, fewest), np.where(kinds.gains < cut, fewest, most)
    else:
        most = fewest
    tied = fewest < most
    chance = _common_chance(sizes[tied], fewest[tied], most[tied], k - int(fewest[~tied].sum()))
    unit = chance.denominator
    seats = np.clip(sizes * chance.numerator, fewest * unit, most * unit)
    return Mix(np.ones(1, np.int64), seats[seats > 0][None], np.flatnonzero(seats), unit)


def _common_chance(sizes: np.ndarray, fewest: np.ndarray, most: np.ndarray, seats: int) -> Fraction:
    """The chance that fills the seats if every kind gets it, or as near to it as its limits allow."""
    if not len(sizes):
        return Fraction(0)

    def fills(chance: Fraction) -> bool:
        unit = chance.denominator
        return np.clip(sizes * chance.numerator, fewest * unit, most * unit).sum() >= seats * unit

    # The seats filled grow linearly between the chances at which some kind meets a limit.
    bends = sorted({*map(Fraction, [*fewest.tolist(), *most.tolist()], sizes.tolist() * 2)})
    bend = bends[bisect_left(bends, True, key=fills)]
    at_floor = sizes * bend.numerator <= fewest * bend.denominator
    at_cap = sizes * bend.numerator > most * bend.denominator
    sharing = int(sizes[~at_floor & ~at_cap].sum())
    return Fraction(seats - int(fewest[at_floor].sum() + most[at_cap].sum()), sharing) if sharing else bend
