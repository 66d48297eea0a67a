"""Apportionment straight from its definitions, in exact arithmetic. Ties go to the earlier group."""

import heapq
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache

# Each seat that a group holds adds this much to its divisor.
_DIVISOR_STEPS = {"dhondt": 1, "sainte-lague": 2}


def seats_by_level(
    weights: Sequence[int], top: int, rule: str = "largest-remainder", least: int = 0, most: int | None = None
) -> list[list[int]]:
    """Each group's seats at levels 0 to `top`. From level 1 up, every group has from `least` to `most`."""
    most = max(top, least) if most is None else most
    given = least * len(weights)
    room = given + (most - least) * sum(weight > 0 for weight in weights)
    totals = [min(max(level, given), room) for level in range(1, top + 1)]
    if rule == "largest-remainder":
        levels = _by_remainders(weights, totals, least, most)
    else:
        levels = _by_divisors(weights, totals, _DIVISOR_STEPS[rule], least, most)
    return [[0] * len(weights), *levels]


def _by_divisors(
    weights: Sequence[int], totals: list[int], step: int, least: int, most: int
) -> Iterator[list[int]]:
    def bids(group: int) -> Iterator[tuple[Fraction, int]]:
        return ((-Fraction(weights[group], 1 + step * held), group) for held in range(least, most))

    winners = heapq.merge(*(bids(group) for group, weight in enumerate(weights) if weight))
    seats = [least] * len(weights)
    for total in totals:
        for _ in range(total - sum(seats)):
            seats[next(winners)[1]] += 1
        yield list(seats)


def _by_remainders(weights: Sequence[int], totals: list[int], least: int, most: int) -> Iterator[list[int]]:
    def shares(rate: Fraction) -> list[int]:
        """Each weight times the rate, held within the limits; over the rate's denominator."""
        above, below = rate.as_integer_ratio()
        return [min(max(above * weight, least * below), most * below) for weight in weights]

    @cache
    def seats_at(rate: Fraction) -> Fraction:
        return Fraction(sum(shares(rate)), rate.denominator)

    # Between two of these rates, the seats handed out grow in a straight line.
    bends = sorted({Fraction(limit, weight) for weight in weights if weight for limit in (least, most)})
    for total in totals:
        seats = _rounded([total * weight for weight in weights], sum(weights), total)
        if min(seats) < least or max(seats) > most:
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
