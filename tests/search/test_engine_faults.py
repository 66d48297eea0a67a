"""An engine's bug must raise, and never come out as "optimal"."""

import numpy as np
import pytest

import freewidth as fw
from freewidth.objectives.maxsum.engine import MaxSumEngine
from freewidth.search.engine import Proved, SearchError

POINTS = np.random.default_rng(0).normal(size=(12, 2))


def run_with(monkeypatch, action):
    def refute(self, level, target):
        yield 1
        return action(level)

    monkeypatch.setattr(MaxSumEngine, "refute", refute)
    return fw.select(POINTS, 4, objective="maxsum", include=[0], time_limit=1)


@pytest.mark.parametrize(
    "rows", [[0, 1, 2], [0, 1, 2, 3, 4], [0, 1, 1, 2], [1, 2, 3, 4], [0, 1, 2, 12], [-1, 0, 1, 2]]
)
def test_rows_that_are_no_selection_are_refused(monkeypatch, rows):
    with pytest.raises(SearchError, match="Rows"):
        run_with(monkeypatch, lambda level: level.add_solution(np.array(rows)))


@pytest.mark.parametrize("factor", [1 - 1e-8, 0.5, -np.inf, np.nan])
def test_a_bound_below_the_value_is_refused(monkeypatch, factor):
    with pytest.raises(SearchError, match="bound"):
        run_with(monkeypatch, lambda level: Proved(level.value * factor))


def test_a_bare_return_is_no_proof(monkeypatch):
    with pytest.raises(SearchError, match="did not say"):
        run_with(monkeypatch, lambda level: None)
