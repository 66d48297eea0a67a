import math

import numpy as np
import pytest

from freewidth.geometry.metrics import METRICS, TABLE
from freewidth.geometry.space import Space

FARTHEST = {
    "cosine": [[1.0, 0.0], [-1.0, 0.0]],
    "jaccard": [[True, False], [False, True]],
    "hamming": [[1.0, 2.0], [3.0, 4.0]],
    "gower": [[0.0, 0.0], [1.0, 5.0]],
    "haversine": [[10.0, 0.0], [-10.0, 180.0]],
}


def test_each_accepted_name_has_one_line():
    names = [name for line in TABLE for name in (line.name, *line.aliases)]
    assert sorted([*names, "auto"]) == sorted(METRICS)


@pytest.mark.parametrize(
    "line", [line for line in TABLE if line.longest < math.inf], ids=lambda line: line.name
)
def test_the_longest_distance_is_that_of_the_farthest_rows(line):
    space = Space.from_features(np.array(FARTHEST[line.name]), line.name)
    assert space.block(np.array([0]), np.array([1]))[0, 0] == pytest.approx(line.longest, rel=1e-13)
