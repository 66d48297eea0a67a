from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from freewidth.pool.model import Grouping, Pool
from freewidth.quota.membership import membership_of
from freewidth.quota.model import PickTuning, Quota
from freewidth.quota.pick import Ranking, feasible_counts, rule_nothing_out


def membership_for(columns, size, included=()):
    groupings = tuple(
        Grouping(f"c{index}", tuple(map(str, range(max(codes) + 1))), np.asarray(codes, np.int32))
        for index, codes in enumerate(columns)
    )
    included = np.asarray(included, np.int64)
    return membership_of(
        Pool(np.zeros((size, 0)), (), "euclidean", groupings, np.arange(size), None, included)
    )


def random_case(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(4, 10))
    k = int(rng.integers(2, min(size, 6) + 1))
    columns = [rng.integers(0, rng.integers(1, 4), size) for _ in range(rng.integers(0, 4))]
    membership = membership_for(columns, size, rng.permutation(size)[: rng.integers(0, 3)])
    near = membership.counts(rng.permutation(size)[:k])
    floors = np.maximum(near + rng.choice([-2, -1, 0, 0, 0, 0, 1], len(near)), 0)
    quota = Quota(floors, np.minimum(np.maximum(floors, near + rng.choice([-1, 0, 1, k, k], len(near))), k))
    every = [rows for rows in combinations(range(size), k) if set(membership.included) <= set(rows)]
    allowed = [rows for rows in every if quota.admits(membership.counts(np.array(rows)))]
    return rng, membership, quota, k, every, allowed


def test_cells_hold_the_rows_that_agree_in_every_column():
    for width in (3, 500):  # few keys are counted, many are sorted
        columns = np.random.default_rng(0).integers(0, width, (3, 60))
        membership = membership_for(columns, 60)
        assert (membership.cell_sets[membership.cell_of] - membership.column_starts[:-1] == columns.T).all()
        assert sorted(membership.cell_sizes) == sorted(Counter(map(tuple, columns.T)).values())


@pytest.mark.parametrize("seed", range(60))
def test_runs_and_cores_find_the_best_total(seed):
    rng = np.random.default_rng(seed)
    membership, gains = membership_for(rng.integers(0, 2, (5, 14)), 14), rng.integers(-5, 9, 14) / 10
    floors = np.minimum(membership.set_sizes, rng.choice([1, 2, 2, 2], membership.set_count))
    quota = Quota(floors, np.full(membership.set_count, 4))
    every = map(np.array, combinations(range(14), 4))
    totals = [gains[rows].sum() for rows in every if quota.admits(membership.counts(rows))]
    rows = best_pick(membership, quota, 4, gains, rng.permutation(14), solved_whole=0, first_core=0.1)
    assert (rows is None) == (not totals)
    assert rows is None or (quota.admits(membership.counts(rows)) and gains[rows].sum() > max(totals) - 1e-12)


def best_pick(membership, quota, k, gains, lottery, **tuning):
    return Ranking.of(membership, k, gains, lottery, PickTuning(**tuning)).best(quota)


def test_feasibility_and_best_pick_agree_with_enumeration():
    seen = Counter()
    for seed in range(700):
        rng, membership, quota, k, every, allowed = random_case(seed)
        size = len(membership.cell_of)
        gains = rng.integers(0, 4, size) + rng.choice([0, 1e-10]) * rng.random(size)
        counts = feasible_counts(membership, quota, k)
        rows = best_pick(membership, quota, k, gains, rng.permutation(size))
        seen[len(membership.columns), bool(allowed)] += 1
        assert rule_nothing_out(membership, [quota], k)[0] == (allowed == every)
        if not allowed:
            assert counts is None and rows is None
            continue
        by_cell = {
            tuple(np.bincount(membership.cell_of[list(one)], minlength=len(counts))) for one in allowed
        }
        assert tuple(counts) in by_cell
        assert tuple(rows) in allowed
        assert gains[rows].sum() >= max(gains[list(one)].sum() for one in allowed) - 1e-12
    assert len(seen) == 6 and min(seen.values()) > 20


def test_rows_already_taken_are_honoured():
    for seed in range(300):
        rng, membership, quota, k, _, allowed = random_case(seed)
        chosen = {*membership.included.tolist(), int(rng.integers(len(membership.cell_of)))}
        taken = np.bincount(membership.cell_of[list(chosen)], minlength=len(membership.cell_sizes))
        counts = feasible_counts(membership, quota, k, taken)
        assert (counts is not None) == any(chosen <= set(rows) for rows in allowed)
        assert counts is None or (counts >= taken).all()


def test_trimming_large_cells_changes_nothing():
    rng = np.random.default_rng(1)
    membership = membership_for([rng.choice(4, 3000, p=[0.7, 0.2, 0.09, 0.01])], 3000, [5, 9])
    quota = Quota(np.array([0, 3, 4, 5]), np.array([6, 20, 20, 20]))
    arguments = (membership, quota, 20, rng.integers(0, 40, 3000).astype(float), rng.permutation(3000))
    trimmed = best_pick(*arguments)
    assert trimmed.tolist() == best_pick(*arguments, sort_everything=3000).tolist()


@pytest.mark.parametrize("winners", [[0, 3], [1, 2]])
def test_the_lottery_settles_ties_across_columns(winners):
    membership = membership_for([[0, 0, 1, 1, 0], [0, 1, 0, 1, 0]], 5)
    lottery = np.array([0, 1, 2, 4, 3]) if winners == [1, 2] else np.array([0, 1, 3, 2, 4])
    quota = Quota(np.ones(4, np.int64), np.full(4, 2))
    gains = np.array([1.0, 1, 1, 1, 0])
    assert best_pick(membership, quota, 2, gains, lottery).tolist() == winners


@pytest.mark.parametrize("columns", [2, 3])
@pytest.mark.parametrize("decimals", [0, 9])
def test_runs_of_rows_give_what_single_rows_give(columns, decimals):
    rng = np.random.default_rng(columns)
    codes = rng.integers(0, 3, (columns, 1500))
    membership = membership_for(codes, 1500, [4, 8])
    quota = Quota(np.full(3 * columns, 24), np.full(3 * columns, 80))
    gains = np.round(rng.normal(size=1500) + codes.sum(axis=0), decimals)
    arguments = (membership, quota, 80, gains, rng.permutation(1500))
    in_runs = best_pick(*arguments)
    assert gains[in_runs].sum() == pytest.approx(
        gains[best_pick(*arguments, solved_whole=1500)].sum(), rel=1e-12
    )
    assert quota.admits(membership.counts(in_runs)) and {4, 8} <= set(in_runs)
