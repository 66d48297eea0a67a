"""Scores, blends and the lottery."""

from collections import Counter

import numpy as np
import pytest

import freewidth as fw

RNG = np.random.default_rng(3)
POINTS, SCORES, GROUPS = RNG.normal(size=(25, 3)), RNG.normal(70, 10, 25), RNG.choice(list("aab"), 25)


def by_score(scores, k, call=fw.select, **options):
    return call(np.zeros((len(scores), 1)), k, score=np.array(scores, float), **options)


def test_the_loss_is_in_the_scores_own_units():
    chosen = by_score([90, 80, 70, 50], 2, group=list("aabb"))
    assert (chosen.value, chosen.score, chosen.baseline.score, chosen.score_loss) == (80, 80, 85, 5)
    assert (chosen.brought_in, chosen.pushed_out, chosen.cost) == (("2",), ("1",), 5 / 85)


def test_lower_is_better_negates_the_value_and_gives_no_percentage():
    chosen = by_score([1, 2, 4, 9], 2, group=list("aabb"), lower_is_better=True)
    assert (chosen.rows, chosen.value, chosen.score, chosen.score_loss) == ((0, 2), -2.5, 2.5, 1)
    assert (chosen.verdict, chosen.cost, chosen.cost_range) == ("costs", None, None)
    assert "not positive" in chosen.notes[0]


def test_sums_that_differ_only_by_rounding_are_equal():
    # Both columns need one row of each label: rows 0 and 1, or rows 2 and 3.
    groups = {"g": list("abab"), "h": list("xyyx")}
    for scores in ([0.1, 0.2, 0.3, 0], [0.3, 0, 0.1, 0.2]):
        chosen = by_score(scores, 2, group=groups)
        assert chosen.status == "optimal" and chosen.value == pytest.approx(0.15)
    chosen = by_score([0.1 + 0.2, 0.5, 0.3], 2, group=list("aab"), floors={"b": 1})
    assert (chosen.verdict, chosen.cost, chosen.score_loss, chosen.brought_in) == ("free", 0, 0, ("2",))


def test_the_lottery_is_disclosed_seeded_and_blind_to_file_order():
    scores = [9] * 5 + [7] * 253 + [1] * 10
    chosen = by_score(scores, 35)
    assert chosen.lottery == (30, 253)
    assert chosen.rows == by_score(scores, 35).rows != by_score(scores, 35, seed=1).rows
    assert max(chosen.rows) > 100
    assert by_score([3, 3, 2, 1], 2).lottery is None


def test_only_rows_that_the_quota_lets_in_count_as_tied():
    chosen = by_score([5, 5, 5, 5, 5, 5], 2, group=list("aaabbb"), caps={"b": 0}, include=["0"])
    assert chosen.lottery == (1, 2)


@pytest.mark.parametrize(
    "options", [{}, {"diversity": 0.5}, {"group": {"g": list("aabbc"), "h": list("xyxyz")}}]
)
def test_every_tied_row_has_a_like_chance(options):
    points, scores = np.array([[0.0], [0], [0], [0], [9]]), np.array([1.0, 1, 1, 1, 2])
    k = 3 if "group" in options else 2
    draws = [fw.select(points, k, score=scores, seed=seed, **options) for seed in range(120)]
    wins = Counter(row for chosen in draws for row in chosen.rows)
    assert all(0.5 < wins[row] / (30 * (k - 1)) < 1.5 for row in range(4))
    assert "group" in options or {chosen.lottery for chosen in draws} == {(1, 4)}


def test_equal_scores_alone_are_no_tie_in_a_blend():
    assert fw.select(POINTS, 4, score=np.ones(25), diversity=0.5).lottery is None


def test_a_blend_ignores_units_and_row_order():
    def values(points, scores, groups, **options):
        curve = fw.measure(points, 5, score=scores, group=groups, diversity=0.4, scale="none", **options)
        return [level.value for level in curve.levels]

    plain, order = values(POINTS, SCORES, GROUPS), RNG.permutation(25)
    assert values(POINTS * 1000 + 5e6, SCORES / 100 - 3, GROUPS) == pytest.approx(plain, rel=1e-9)
    assert values(POINTS, 100 - SCORES, GROUPS, lower_is_better=True) == pytest.approx(plain, rel=1e-9)
    assert values(POINTS[order], SCORES[order], GROUPS[order], seed=9) == pytest.approx(plain, rel=1e-9)


def test_a_blend_follows_from_its_stated_scales():
    chosen = fw.select(POINTS, 5, score=SCORES, diversity=0.4, include=["7"])
    blend = chosen.input["blend"]
    standing = (chosen.score - blend["score_worst"]) / (blend["score_best"] - blend["score_worst"])
    assert chosen.value == pytest.approx(
        0.6 * standing + 0.4 * chosen.mean_distance / blend["distance_scale"]
    )
    assert 7 in chosen.rows and chosen.score == pytest.approx(SCORES[list(chosen.rows)].mean())
