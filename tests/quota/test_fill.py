"""Quotas on many columns: the quick search, and what is left when time runs out."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

from freewidth.deadline import Deadline, OutOfTime
from freewidth.quota.fill import fill
from freewidth.quota.model import Membership, Quota
from freewidth.quota.pick import Ranking, rows_meeting


def grouped(codes, labels, included=()):
    starts = labels * np.arange(codes.shape[1] + 1)
    cell_sets, cell_of, sizes = np.unique(
        codes + starts[:-1], axis=0, return_inverse=True, return_counts=True
    )
    return Membership(
        cell_of.ravel().astype(np.int32), cell_sets, sizes, starts, np.array(included, np.int64)
    )


def tight(columns, labels, k):
    codes = np.random.default_rng(0).integers(labels, size=(20_000, columns))
    quota = Quota(np.full(columns * labels, k // labels), np.full(columns * labels, k))
    return codes, grouped(codes, labels, [3, 5]), quota


@pytest.mark.parametrize(("columns", "labels", "k"), [(6, 10, 1000), (8, 4, 2000), (2, 100, 500)])
def test_every_seat_is_reserved_in_every_column_and_no_program_is_needed(columns, labels, k, monkeypatch):
    monkeypatch.setattr("freewidth.quota.program.any_counts", lambda *_: pytest.fail("it needed a program"))
    codes, membership, quota = tight(columns, labels, k)
    rows = rows_meeting(membership, quota, k, np.arange(k), None)
    assert len(set(rows)) == k and {3, 5} <= set(rows)
    assert all((np.bincount(column) == k // labels).all() for column in codes[rows].T)
    assert (rows < k).mean() > 0.5


def test_a_large_fill_stops_when_time_is_up():
    _, membership, quota = tight(6, 10, 1000)
    with pytest.raises(OutOfTime):
        fill(membership, quota, 1000, membership.included_cells, Deadline.after(0))


@pytest.mark.parametrize(("columns", "seed"), list(product((2, 3), range(30))))
def test_gains_of_mixed_magnitude_against_enumeration(columns, seed):
    rng, k = np.random.default_rng(seed), 4
    codes = rng.integers(2, size=(10, columns))
    gains = rng.integers(1, 9, 10) * 10.0 ** rng.choice([-40, 0]) * rng.choice([-1, 1], 10)
    gains[:3] = rng.uniform(1, 2, 3) * rng.choice([-1e38, -1e15, 1e15, 1e38], 3)
    quota = Quota(rng.integers(1, 3, 2 * columns), np.full(2 * columns, k))
    membership = grouped(codes, 2)
    allowed = [
        rows
        for rows in combinations(range(10), k)
        if all((codes[[*rows], s // 2] == s % 2).sum() >= floor for s, floor in enumerate(quota.floors))
    ]
    best = Ranking.of(membership, k, gains, rng.permutation(10)).best(quota)
    some = rows_meeting(membership, quota, k, np.arange(k), gains)
    if not allowed:
        assert best is None and some is None
        return
    totals = {rows: sum(Fraction(gains[row]) for row in rows) for rows in allowed}
    assert totals[tuple(best)] == max(totals.values()) and tuple(some) in totals
