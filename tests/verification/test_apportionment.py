import numpy as np
import pytest

from freewidth.quota.apportion import apportion
from freewidth.quota.terms import RULES
from freewidth.verification.apportionment import seats_by_level


def test_the_alabama_paradox():
    assert seats_by_level([3, 3, 1], 4)[3:] == [[1, 1, 1], [2, 2, 0]]


def test_ties_go_to_the_earlier_group():
    assert seats_by_level([3, 3, 3], 4)[4] == [2, 1, 1]
    assert seats_by_level([9, 1], 5)[5] == [5, 0]


def test_divisor_rules():
    assert seats_by_level([100, 80, 30, 20], 8, "dhondt")[8] == [4, 3, 1, 0]
    assert seats_by_level([100, 80, 30, 20], 8, "sainte-lague")[8] == [3, 3, 1, 1]


@pytest.mark.parametrize("rule", RULES)
def test_the_two_implementations_agree(rule):
    random = np.random.default_rng(0)
    for _ in range(500):
        weights = [int(random.integers(1, 30)), *random.integers(0, 12, random.integers(0, 6)).tolist()]
        top, least = int(random.integers(2, 15)), int(random.integers(0, 3))
        most = None if random.random() < 0.4 else int(random.integers(max(least, 1), 6))
        theirs = apportion(weights, range(1, top + 1), rule, least, most).tolist()
        assert seats_by_level(weights, top, rule, least, most)[1:] == theirs
