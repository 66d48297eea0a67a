from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import freewidth as fw


def plain_heuristics(distances, groups, floors, k, combine):
    """Greedy and best-swap local search, straight from their definitions."""

    def value(rows):
        return combine(distances[a, b] for a, b in combinations(rows, 2))

    def can_finish(rows):
        return np.maximum(floors - np.bincount(groups[rows], minlength=3), 0).sum() <= k - len(rows)

    rows = []
    while len(rows) < k:
        open_rows = [row for row in range(len(groups)) if row not in rows and can_finish([*rows, row])]
        rows.append(
            max(open_rows, key=lambda row: combine(distances[row, rows]) if rows else distances[row].sum())
        )
    greedy, rows = value(rows), sorted(rows)
    while True:
        swaps = [
            [*rows[:seat], row, *rows[seat + 1 :]]
            for seat in range(k)
            for row in range(len(groups))
            if row not in rows
        ]
        best = max(filter(can_finish, swaps), key=value)
        if value(best) <= value(rows):
            return greedy, value(rows)
        rows = best


@pytest.mark.parametrize(("objective", "combine"), [("maxmin", min), ("maxsum", sum)])
def test_the_measures_agree_with_their_definitions(objective, combine):
    improved = 0
    for seed in range(8):
        points, groups = np.random.default_rng(seed).integers(0, 30, (13, 2)), np.arange(13) % 3
        distances = squareform(pdist(points, "sqeuclidean"))
        curve = fw.measure(
            points, 5, group=groups, objective=objective, metric="sqeuclidean", scale="none", diagnostics=True
        )
        found = curve.diagnostics
        values = [
            combine(distances[a, b] for a, b in combinations(rows, 2)) for rows in combinations(range(13), 5)
        ]
        assert found["optima"] == values.count(max(values))
        together = pdist(groups[:, None]) == 0
        pairs = squareform(distances)
        assert found["alignment"] == {
            "group": pytest.approx(pairs[together].mean() / pairs[~together].mean())
        }
        for level, baselines in zip(curve.levels, found["levels"], strict=True):
            floors = np.array(list(level.floors["group"].values()))
            greedy, swapped = plain_heuristics(distances, groups, floors, 5, combine)
            assert (baselines["greedy"], baselines["local_search"]) == (greedy, swapped)
            assert baselines["greedy_gap"] == pytest.approx(1 - greedy / level.value)
            improved += swapped > greedy
    assert improved


def test_the_cost_exponent_of_a_worked_example(public_data):
    data = public_data / "tables" / "wine-draw-5.csv"
    curve = fw.measure(
        data, 10, group="bin", objective="maxsum", metric="sqeuclidean", scale="none", diagnostics=True
    )
    costs = 1 - np.array([86735, 86735, 86735, 85149]) / 87280
    assert curve.diagnostics["cost_exponent"] == pytest.approx(
        np.polyfit(np.log([1, 2, 3, 4]), np.log(costs), 1)[0]
    )


def test_a_large_pool_says_what_was_sampled_and_left_out():
    points = np.random.default_rng(0).normal(size=(2500, 2))
    found = fw.measure(
        points, 120, group=np.arange(2500) % 2, objective="maxsum", diagnostics=True, gap=0.5
    ).diagnostics
    assert found["alignment"]["group"] == pytest.approx(1, abs=0.01)
    assert found["optima"] is None and found["levels"][1]["greedy"] is None
    notes = " ".join(found["notes"])
    assert "2,000 of the 2,500 rows" in notes and "not counted" in notes and "were not run" in notes


def test_heuristics_keep_included_rows_and_caps_and_skip_infeasible_levels():
    points, groups = np.array([[0], [1], [5], [10], [20], [30]]), list("AAAAAB")
    curve = fw.measure(points, 3, group=groups, scale="none", include=[2], caps=[3, 2, 1], diagnostics=True)
    assert [level["local_search"] for level in curve.diagnostics["levels"]] == [10, 10, None]


def test_a_score_alone_has_optima_and_no_distances():
    found = fw.measure(
        np.ones((5, 1)), 2, group=list("AABBB"), score=[3, 1, 1, 1, 0], diagnostics=True
    ).diagnostics
    assert (found["optima"], found["alignment"], found["greedy_gap"]) == (3, {"group": None}, None)
