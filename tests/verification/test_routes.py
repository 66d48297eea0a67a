"""Enumeration against itertools, and the integer programs against enumeration."""

from itertools import combinations

import numpy as np
import pytest

from freewidth.verification.claims import MAX_MATRIX_ROWS, Claim, check_by_program, check_claims
from freewidth.verification.distances import distance_matrix
from freewidth.verification.enumeration import Enumeration, is_quick
from freewidth.verification.objectives import MaxMin, MaxSum, Score
from freewidth.verification.task import Limits, Task
from freewidth.verification.worker import answers

KINDS = ("maxmin", "maxsum", "matrix maxmin", "matrix maxsum", "score", "blend")


def random_problem(kind, seed):
    random = np.random.default_rng([seed, KINDS.index(kind)])
    size = int(random.integers(6, 13))
    k = int(random.integers(2, 6))
    features, metric = random.integers(0, 5, (size, 2)).astype(float), "euclidean"
    if "matrix" in kind:
        upper = np.triu(random.integers(0, 20, (size, size)), 1).astype(float)
        features, metric = upper + upper.T, "precomputed"
    groups = np.array([random.integers(0, 3, size), random.integers(3, 5, size)])
    included = random.choice(size, int(random.integers(0, 2)), replace=False)
    gains = random.integers(-3, 4, size) / 10 if kind in ("score", "blend") else None
    twins = {"maxmin": MaxMin(), "maxsum": MaxSum(), "score": Score(gains), "blend": MaxSum(gains, 0.05)}
    task = Task(features, metric, k, twins[kind.split()[-1]], groups, 5, included)
    return task, Limits(random.integers(0, 2, 5), random.integers(max(1, k - 2), k + 1, 5))


@pytest.mark.parametrize("kind", KINDS)
def test_enumeration_agrees_with_itertools(kind):
    infeasible = 0
    for seed in range(20):
        task, limits = random_problem(kind, seed)
        allowed = [
            rows
            for rows in map(np.array, combinations(range(task.size), task.k))
            if set(task.included) <= set(rows) and limits.admit(task.counts(rows))
        ]
        value, rows = Enumeration(task).best(limits)
        assert value == pytest.approx(max(map(task.value, allowed), default=-np.inf))
        if allowed:
            assert task.value(rows) == pytest.approx(value)
            assert any(np.array_equal(rows, other) for other in allowed)
        infeasible += not allowed
    assert 0 < infeasible < 15


@pytest.mark.parametrize("kind", KINDS)
def test_the_integer_program_confirms_the_optimum_and_refutes_anything_lower(kind):
    for seed in range(10):
        task, limits = random_problem(kind, seed)
        best, _ = Enumeration(task).best(limits)
        if best == -np.inf:
            assert list(answers([Claim(task, limits, -100.0)])) == [{"rows": None}]
            continue
        above, below = answers([Claim(task, limits, best + 1e-9), Claim(task, limits, best - 1e-9)])
        assert above == {"rows": None}
        rows = np.array(below["rows"])
        assert task.value(rows) == pytest.approx(best)
        assert len(rows) == task.k and limits.admit(task.counts(rows)) and set(task.included) <= set(rows)


def gaussian_task(size, width, k):
    points = np.random.default_rng(0).normal(size=(size, width))
    return Task(points, "cosine", k, MaxSum(), np.zeros((1, size), int), 1)


def test_the_program_runs_in_silence(capfd):
    task, _ = random_problem("maxsum", 1)
    best, _ = Enumeration(task).best(task.no_limits)
    holds, fails = check_by_program([Claim(task, task.no_limits, best + step) for step in (0.01, -0.01)], 60)
    assert (holds.route, holds.counterexample) == ("integer program", None)
    assert task.value(fails.counterexample) > best - 0.01
    assert capfd.readouterr() == ("", "")


def test_a_claim_that_is_too_hard_is_left_open_when_time_is_up():
    task = gaussian_task(600, 200, 20)
    (result,) = check_claims([Claim(task, task.no_limits, 198.9)], 0.5)
    assert (result.route, result.obstacle) == (None, "the time limit ran out")


def test_a_pool_too_large_for_a_matrix_is_left_open():
    task = gaussian_task(MAX_MATRIX_ROWS + 1, 2, 5)
    (result,) = check_claims([Claim(task, task.no_limits, 1.0)], 60)
    assert result.route is None and "4,000 rows" in result.obstacle


def test_what_counts_as_quick():
    assert is_quick(20, 10) and is_quick(100, 3)
    assert not is_quick(30, 15) and not is_quick(1000, 999) and not is_quick(10**7, 1000)


@pytest.mark.parametrize(
    ("metric", "points", "expected"),
    [
        ("haversine", [[0, 0], [0, 90]], 10007.557),
        ("gower", [[0.25, 0], [0.75, 3]], 0.75),
        ("cosine", [[1e200, 0], [1e-200, 1e-200]], 1 - 0.5**0.5),
        ("manhattan", [[0, 0], [3, 4]], 7),
        ("jaccard", [[False, False], [False, False]], 0),
    ],
)
def test_distances(metric, points, expected):
    assert distance_matrix(np.array(points), metric, np.arange(2))[0, 1] == pytest.approx(expected)
