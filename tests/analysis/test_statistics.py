import numpy as np
import pytest
from scipy.stats import spearmanr

from freewidth.analysis.statistics import error_of_line, error_of_median, spearman


def test_spearman_uses_average_ranks_and_ignores_order():
    random = np.random.default_rng(0)
    x, y = random.integers(0, 5, (2, 60)) / 3
    order = random.permutation(60)
    assert spearman(x, y) == pytest.approx(spearmanr(x, y).statistic)
    assert spearman(x, y) == spearman(x[order], y[order])


def test_a_constant_has_no_rank_correlation():
    assert spearman([1, 1, 1], [1, 2, 3]) is None


def test_least_squares_and_errors():
    x, y = np.random.default_rng(1).normal(size=(2, 30))
    assert error_of_line(x, y) == pytest.approx(np.abs(np.polyval(np.polyfit(x, y, 1), x) - y).mean())
    assert error_of_median([0, 1, 5]) == pytest.approx(5 / 3)
