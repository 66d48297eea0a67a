"""The choice of a region to branch on."""

import numpy as np
import pytest

from freewidth.geometry.space import Space
from freewidth.search.regions import choose_region


def line(*places):
    return Space.from_features(np.array(places, float)[:, None], "euclidean")


def test_a_far_crowd_is_chosen_whole_and_takes_in_the_rows_near_it():
    space = line(0, 1, 30, 31, 100, 101, 103, 60)
    region = choose_region(space, np.arange(6), np.array([0.5, 0.5, 0.3, 0.3, 0.7, 0.7]))
    inside = region.holds(space, np.arange(8))
    assert np.flatnonzero(inside == inside[4]).tolist() == [4, 5, 6]
    assert region.seats == pytest.approx(1.4 if inside[4] else 1.6)
    assert (region.fewer, region.separation) == (1, 69)


def test_whole_seats_and_exact_copies_give_no_region():
    assert choose_region(line(0, 5, 9), np.arange(3), np.array([1.0, 0.0, 1.0])) is None
    assert choose_region(line(0, 0, 9), np.arange(3), np.array([0.5, 0.5, 1.0])) is None
    assert choose_region(line(0, 5), np.arange(2), np.array([1.0, 0.0])) is None
