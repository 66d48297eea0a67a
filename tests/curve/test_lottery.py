from collections import Counter
from itertools import combinations

import numpy as np
import pytest

import freewidth as fw


def tied_with(level, labels, k, worth):
    """Every selection within the level's quota that is worth the same as its own."""
    for rows in combinations(range(11), k):
        if worth(rows) == worth(level.rows) and all(
            floor <= sum(labels[column][list(rows)] == int(label)) <= level.caps.get(column, {}).get(label, k)
            for column, floors in level.floors.items()
            for label, floor in floors.items()
        ):
            yield set(rows)


@pytest.mark.parametrize("blend", [False, True])
def test_a_level_counts_every_row_that_can_win_and_can_lose(blend):
    rng, draws = np.random.default_rng(0), 0
    for case in range(9 if blend else 30):
        labels = {name: rng.integers(0, 3, 11) for name in "abc"[: 1 + case % 3]}
        scores, places = rng.integers(0, 2 if blend else 4, 11).tolist(), rng.integers(0, 2, (11, 1))
        options = {"at_most": 2 if case % 2 else None, "diversity": 0.5 if blend else None}

        def worth(rows, scores=scores, places=places):
            if blend:
                return Counter((scores[row], places[row, 0]) for row in rows)
            return sum(scores[row] for row in rows)

        for level in fw.measure(places, 4, group=labels, score=scores, seed=case, **options).levels:
            if level.rows:
                tied = list(tied_with(level, labels, 4, worth))
                entrants = set.union(*tied) - set.intersection(*tied)
                assert level.lottery == (
                    (len(entrants & set(level.rows)), len(entrants)) if entrants else None
                )
                draws += bool(entrants)
    assert draws > 20
