"""Apportionment straight from its definitions, in exact arithmetic. Ties go to the earlier group."""

import heapq
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

# Each seat that a group holds adds this much to its divisor.
_DIVISOR_STEPS = {"dhondt": 1, "sainte-lague": 2}


class _Group(NamedTuple):
    weight: int
    least: int
    most: int


def seats_by_level(
    weights: Sequence[int],
    top: int,
    rule: str = "largest-remainder",
    least: int | list[int] = 0,
    most: int | list[int] | None = None,
) -> list[list[int]]:
    """Each group's seats at levels 0 to `top`. From level 1 up, each has from its `least` to its `most`."""
    lows = least if isinstance(least, list) else [least] * len(weights)
    highs = most if isinstance(most, list) else [top if most is None else most] * len(weights)
    groups = [
        _Group(weight, low, max(low, high) if weight else low)
        for weight, low, high in zip(weights, lows, highs, strict=True)
    ]
    given, room = sum(lows), sum(group.most for group in groups)
    totals = [min(max(level, given), room) for level in range(1, top + 1)]
    if rule == "largest-remainder":
        levels = _by_remainders(groups, totals)
    else:
        levels = _by_divisors(groups, totals, _DIVISOR_STEPS[rule])
    return [[0] * len(weights), *levels]


def _by_divisors(groups: Sequence[_Group], totals: list[int], step: int) -> Iterator[list[int]]:
    def bids(place: int) -> Iterator[tuple[Fraction, int]]:
        weight, least, most = groups[place]
        return ((-Fraction(weight, 1 + step * held), place) for held in range(least, most))

    winners = heapq.merge(*map(bids, range(len(groups))))
    seats = [group.least for group in groups]
    for total in totals:
        for _ in range(total - sum(seats)):
            seats[next(winners)[1]] += 1
        yield list(seats)


def _by_remainders(groups: Sequence[_Group], totals: list[int]) -> Iterator[list[int]]:
    def shares(rate: Fraction) -> list[int]:
        """Each weight times the rate, held within the limits; over the rate's denominator."""
        above, below = rate.as_integer_ratio()
        return [min(max(above * weight, least * below), most * below) for weight, least, most in groups]

    @cache
    def seats_at(rate: Fraction) -> Fraction:
        return Fraction(sum(shares(rate)), rate.denominator)

    # Between two of these rates, the seats handed out grow in a straight line.
    bends = sorted({Fraction(limit, weight) for weight, *limits in groups if weight for limit in limits})
    weights = [group.weight for group in groups]
    for total in totals:
        seats = _rounded([total * weight for weight in weights], sum(weights), total)
        if not all(group.least <= held <= group.most for group, held in zip(groups, seats, strict=True)):
            place = bisect_left(bends, Fraction(total), key=seats_at)
            rate = bends[place]
            if seats_at(rate) > total:
                before = bends[place - 1]
                rate -= (rate - before) * (seats_at(rate) - total) / (seats_at(rate) - seats_at(before))
            seats = _rounded(shares(rate), rate.denominator, total)
        yield seats


def _rounded(numerators: list[int], denominator: int, total: int) -> list[int]:
    seats = [numerator // denominator for numerator in numerators]
    by_remainder = sorted(range(len(seats)), key=lambda group: -(numerators[group] % denominator))
    for group in by_remainder[: total - sum(seats)]:
        seats[group] += 1
    return seats
