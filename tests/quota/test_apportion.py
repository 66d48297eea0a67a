from fractions import Fraction

import numpy as np
import pytest

from benchmarks.soak_oracle import naive_seats
from freewidth.quota.apportion import apportion
from freewidth.quota.terms import RULES


def test_largest_remainder_floors_are_not_nested():
    assert apportion([3, 3, 1], [3, 4], "largest-remainder").tolist() == [[1, 1, 1], [2, 2, 0]]


def test_the_three_rules_differ_as_the_textbooks_say():
    seats = {rule: apportion([53, 24, 23], [7], rule)[0].tolist() for rule in RULES}
    assert seats == {"largest-remainder": [4, 2, 1], "sainte-lague": [3, 2, 2], "dhondt": [4, 2, 1]}


@pytest.mark.parametrize("rule", RULES)
def test_ties_go_to_the_first_group(rule):
    assert apportion([3, 3, 3], [1, 2, 4], rule).tolist() == [[1, 0, 0], [1, 1, 0], [2, 1, 1]]


@pytest.mark.parametrize("rule", RULES)
def test_a_difference_beyond_floating_point_decides(rule):
    assert apportion([10**30, 10**30 + 1], [1, 3], rule).tolist() == [[0, 1], [1, 2]]


@pytest.mark.parametrize("rule", ["sainte-lague", "dhondt"])
def test_divisor_rules_are_nested(rule):
    seats = apportion([27816, 3124, 1039, 311, 271], range(1001), rule, least=1, most=600)
    assert (np.diff(seats, axis=0) >= 0).all()
    assert seats.sum(axis=1).tolist() == [max(level, 5) for level in range(1001)]


def test_limits_take_their_seats_from_the_rest():
    sizes = [27816, 3124, 1039, 311, 271]
    assert apportion(sizes, [2, 10], "largest-remainder", least=1).tolist() == [[1] * 5, [6, 1, 1, 1, 1]]
    assert apportion(sizes, [10], "largest-remainder", most=5).tolist() == [[5, 3, 1, 1, 0]]


@pytest.mark.parametrize("rule", RULES)
def test_agrees_with_the_naive_version(rule):
    rng = np.random.default_rng(0)
    moved_by_limits = 0
    for _ in range(150):
        weights = [int(weight) ** 2 for weight in rng.integers(0, 7, rng.integers(1, 7))]
        weights[0] += 1
        least = int(rng.integers(0, 3))
        most = max(least, 1) + int(rng.choice([0, 1, 3, 20]))
        seats = apportion(weights, range(16), rule, least, most).tolist()
        assert seats == [
            naive_seats([*map(Fraction, weights)], total, rule, least, most) for total in range(16)
        ]
        moved_by_limits += seats != apportion(weights, range(16), rule).tolist()
    assert moved_by_limits > 50
