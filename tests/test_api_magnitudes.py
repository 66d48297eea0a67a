"""Verdicts where one cell dwarfs the rest, and where a pair of rows is forced."""

import itertools
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import freewidth as fw


def column(*values):
    return np.array(values, float)[:, None]


def test_a_missing_value_code_makes_no_level_free():
    data, options = column(0, 0.3, 2, 4, 99999999), {"group": list("AABBB")}
    curve = fw.measure(data, 4, metric="sqeuclidean", scale="none", **options)
    assert (curve.free_seats, curve.baseline.value, curve.levels[4].value) == (3, 4, 0.09)
    assert not any("Duplicates" in note for note in curve.notes)
    assert fw.verify(curve, data, **options).complete
    free = replace(curve.levels[4], verdict="free", cost=0.0, cost_range=(0.0, 0.0))
    forged = replace(curve, levels=(*curve.levels[:4], free))
    assert "verdicts" in fw.verify(forged, data, **options).summary


def test_one_huge_entry_of_a_matrix_makes_no_level_free():
    x = column(0, 3, 20, 40, 60)
    matrix = cdist(x, x)
    matrix[0, 4] = matrix[4, 0] = 1e18
    assert fw.measure(matrix, 4, group=list("AABBB"), metric="precomputed").free_seats == 3


def test_one_far_row_leaves_the_optimum_exact():
    chosen = fw.select(column(16, 17, 24, 12, 23, 2, 1e20), 5, scale="none")
    assert (chosen.value, chosen.status) == (5, "optimal")


def test_one_huge_score_makes_no_level_free():
    scores = np.array([90, 80, 70, 10, 5, -1e15])
    assert fw.measure(scores[:, None], 3, score=scores, group=list("AAABBB")).free_seats == 1


def test_scores_that_cancel_are_equal_within_their_own_rounding():
    scores = np.array([0.1, 0.2, -0.3, -0.3])
    options = {"score": scores, "group": list("AAAB")}
    curve = fw.measure(scores[:, None], 3, **options)
    assert curve.free_seats == 3 and fw.verify(curve, scores[:, None], **options).complete


@pytest.mark.parametrize("objective", ["maxmin", "maxsum"])
def test_parallel_vectors_are_at_distance_zero(objective):
    data = np.array([1, 3, 7, 11, 13, 17.0])[:, None] * np.array([0.1, 0.7, 0.3])
    options = {"group": list("AAABBB")}
    curve = fw.measure(data, 4, metric="cosine", objective=objective, **options)
    assert curve.free_seats == 4 and fw.verify(curve, data, **options).complete


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_score_verdicts_match_fractions_at_any_magnitude(columns):
    seen = set()
    for seed in range(40):
        rng = np.random.default_rng(seed)
        scores = rng.integers(1, 60, 9) * 10.0 ** rng.choice([0, 0, -40])
        scores[:2] = rng.choice([-1, 1], 2) * 10.0 ** rng.choice(np.arange(8, 39), 2, replace=False)
        groups = {f"c{place}": rng.choice(["a", "b", "c"], 9) for place in range(columns)}
        curve = fw.measure(scores[:, None], 4, score=scores, group=groups, shares="equal")
        totals = {
            rows: sum(map(Fraction, scores[list(rows)])) for rows in itertools.combinations(range(9), 4)
        }
        for level in curve.levels:
            floors = [
                (groups[name] == label, least)
                for name in groups
                for label, least in level.floors[name].items()
            ]
            allowed = [
                total
                for rows, total in totals.items()
                if all(held[list(rows)].sum() >= least for held, least in floors)
            ]
            if not allowed:
                assert level.verdict == "infeasible", seed
                continue
            best, top = max(allowed), max(totals.values())
            assert best - totals[level.rows] <= abs(best) / 10**9, seed
            loss = (top - best) / max(abs(top), abs(best))
            assert abs(loss * 10**9 - 1) < 0.01 or level.verdict == (
                "free" if loss * 10**9 < 1 else "costs"
            ), seed
            seen.add(level.verdict)
        assert fw.verify(curve, scores[:, None], score=scores, group=groups).complete, seed
    assert seen == {"free", "costs"}


def test_an_unknown_objective_is_not_verified():
    data = column(0, 1, 3, 7, 9)
    chosen = fw.select(data, 3, objective="maxsum")
    asked = {**chosen.input, "request": {**chosen.input["request"], "objective": "maxsun"}}
    assert fw.verify(replace(chosen, objective="maxsun", input=asked), data).failed


def test_a_second_batch_is_far_from_the_first():
    data, options = column(0, 0.1, 1, 2, 3, 4, 50, 51, 100), {"group": list("aabbbbaab")}
    chosen = fw.select(data, 4, include=[0, 1], floors={"b": 2}, scale="none", **options)
    assert (chosen.rows, chosen.value, chosen.status) == ((0, 1, 5, 8), pytest.approx(3.9), "optimal")
    assert fw.verify(chosen, data, **options).complete


@pytest.mark.parametrize("size", [300, 20_000])
def test_a_forced_pair_leaves_the_other_picks_spread(size):
    points = np.random.default_rng(0).random((size, 2))
    points[1] = points[0] + 1e-4
    groups = np.array(["pair"] * 2 + ["left", "right"] * (size // 2 - 1))
    points[groups == "left", 0] /= 2
    chosen = fw.select(points, 12, group=groups, floors={"pair": 2, "left": 8}, scale="none")
    assert (chosen.value, chosen.status) == (pytest.approx(2**0.5 * 1e-4), "optimal")
    assert np.sort(pdist(points[list(chosen.rows)]))[1] > 0.7 * chosen.baseline.value
