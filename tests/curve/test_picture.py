"""Feature shares, outliers and the projection."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import freewidth as fw
from benchmarks.soak_cases import METRICS, make_case


@pytest.mark.parametrize(
    ("metric", "wide"), [("euclidean", 0.9), ("sqeuclidean", 0.9), ("manhattan", 0.75), ("hamming", 0.5)]
)
def test_feature_shares(metric, wide):
    chosen = fw.select(np.array([[0.0, 0, 7], [3, 1, 7], [6, 2, 7]]), 3, metric=metric, scale="none")
    assert list(chosen.feature_shares.values()) == pytest.approx([wide, 1 - wide, 0])


def test_a_far_outlier_is_named_and_ordinary_extremes_are_not():
    points = np.random.default_rng(0).uniform(size=(700, 3))
    assert fw.select(points, 4, objective="maxsum").outliers == ()
    points[123] = 30
    assert fw.select(points, 4, objective="maxsum", exclude=["0"]).outliers == (123,)


def test_the_projection_is_a_bounded_repeatable_sample_that_holds_every_selection():
    rng = np.random.default_rng(0)
    points, groups = rng.normal(size=(6000, 3)), np.arange(6000) % 3
    curve, again = (fw.measure(points, 4, group=groups, objective="maxsum", show_pool=True) for _ in range(2))
    picture = curve.projection
    assert picture == again.projection
    assert 2000 <= len(picture.rows) == len(picture.x) == len(picture.y) <= 2030
    assert {row for level in curve.levels for row in level.rows} <= set(picture.rows)
    assert picture.groups == tuple(row % 3 for row in picture.rows)
    assert fw.measure(points, 4, group=groups, objective="maxsum", projection=False).projection is None


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_a_flat_pool_is_drawn_as_it_lies(metric):
    rng = np.random.default_rng(1)
    points = rng.uniform(size=(150, 2)) @ rng.normal(size=(2, 5))
    data = squareform(pdist(points)) if metric == "precomputed" else points
    picture = fw.select(data, 3, metric=metric, scale="none", show_pool=True).projection
    assert np.corrcoef(pdist(np.column_stack([picture.x, picture.y])), pdist(points))[0, 1] > 0.99


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_has_a_picture(metric):
    case = make_case(METRICS.index(metric))
    picture = fw.select(case.data, 2, metric=metric, show_pool=True).projection
    assert len(picture.rows) == len(case.features) and np.ptp(picture.x) > 0
    chosen = fw.select(case.data, 2, metric=metric)
    assert chosen.projection.rows == chosen.rows


def test_a_pure_score_has_no_picture():
    assert fw.select(np.zeros((5, 1)), 2, score=np.arange(5.0)).projection is None
