"""Tickets, and the checker's own account of them and of a draw."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from freewidth.draw.lots import draw
from freewidth.draw.tickets import tickets
from freewidth.pool.ids import ColumnIds
from freewidth.pool.model import Grouping, Pool
from freewidth.quota.membership import membership_of
from freewidth.quota.model import Quota
from freewidth.read.columns import CellColumn, NumberColumn, SeriesColumn, VectorColumn
from freewidth.verification.draw_checks import chances_of, draw_faults, tickets_of

TEXTS = ["", " a ", "a", "Zoë", "eight by", "a name of many more bytes", "1.50", "-0", "1e3", "nan", ".5", ""]


def pool_of(ids=None, cells=(), **fields):
    size = len(cells[0] if ids is None else ids)
    ids = ColumnIds(NumberColumn("row", np.arange(size)) if ids is None else ids)
    pool = Pool(np.zeros((size, 0)), (), "euclidean", (), np.arange(size), ids, np.zeros(0, np.int64))
    return replace(pool, cells=cells, **fields)


def series(texts):
    return SeriesColumn("c", pl.Series(texts))


def objects(texts):
    return CellColumn("c", np.array(texts, object))


def test_tickets_never_change_since_saved_draws_depend_on_them():
    assert tickets(pool_of(series(["A", "someone else"])), 7).tolist() == [
        2225053148287428752,
        18305046174593248941,
    ]
    assert tickets(pool_of(cells=(series(["A", "A", "2"]),)), 7).tolist() == [
        7641018753354239953,
        8396269614856849315,
        10480056269085499777,
    ]


@pytest.mark.parametrize("role", ["ids", "cells"])
def test_the_way_a_column_was_read_changes_no_ticket(role):
    numbers = np.array([3, -12, 123456789012, 0])
    texts = list(map(str, numbers))
    columns = [NumberColumn("c", numbers), NumberColumn("c", numbers * 1.0), series(texts), objects(texts)]
    pools = [pool_of(column) if role == "ids" else pool_of(cells=(column,)) for column in columns]
    assert len({tickets(pool, 1).tobytes() for pool in pools}) == 1


@pytest.mark.parametrize("kind", [np.int8, np.int64, np.uint64])
def test_whole_number_ids_count_as_their_text_at_every_size(kind):
    numbers = [np.iinfo(kind).min, np.iinfo(kind).max, 0, 9, 10, 100]
    as_text = tickets(pool_of(objects(list(map(str, numbers)))), 1)
    assert tickets(pool_of(NumberColumn("c", np.array(numbers, kind))), 1).tolist() == as_text.tolist()


@pytest.mark.parametrize("column", [series(TEXTS), objects(TEXTS)])
def test_the_checker_gets_the_same_tickets_and_all_differ(column):
    rows = np.arange(len(TEXTS))
    vectors = VectorColumn("v", np.tile(np.array([0.1, np.nan, -0.0], np.float32), (len(rows), 1)))
    fields = {"scores": rows % 2 * 0.5, "groupings": (Grouping("g", ("x", "y", "z"), rows % 3),)}
    for pool in (pool_of(column), pool_of(column, **fields), pool_of(cells=(column, vectors), **fields)):
        drawn = tickets(pool, 5).tolist()
        assert drawn == list(tickets_of(pool, 5, rows).values()) and len(set(drawn)) == len(rows)


def test_every_row_is_as_likely_to_hold_the_lowest_ticket():
    for pool in (pool_of(NumberColumn("c", np.arange(6))), pool_of(cells=(objects(list("aaabbc")),))):
        wins = np.bincount([tickets(pool, seed).argmin() for seed in range(3000)])
        assert wins / 3000 == pytest.approx(1 / 6, abs=0.025)


@pytest.mark.parametrize("columns", [1, 3])
def test_the_checker_accepts_a_draw_and_nothing_else(columns):
    rng = np.random.default_rng(0)
    groupings = tuple(Grouping(str(at), ("a", "b", "c"), rng.integers(0, 3, 60)) for at in range(columns))
    gains = rng.integers(0, 2, 60) / 10
    pool = pool_of(
        NumberColumn("c", np.arange(60)), groupings=groupings, scores=gains, included=np.array([4])
    )
    membership, quota = membership_of(pool), Quota(np.full(3 * columns, 2), np.full(3 * columns, 4))

    def admits(rows):
        return quota.admits(membership.counts(rows))

    for seed in range(5):
        drawn = draw(membership, quota, 8, gains, tickets(pool, seed), seed)
        packed, rows = drawn.mix.packed(pool.positions), drawn.rows.tolist()
        assert chances_of(pool, gains, packed) == pytest.approx(drawn.chances)
        assert draw_faults(pool, gains, seed, packed, rows, 8, admits) == []
    assert "not those that seed 9" in draw_faults(pool, gains, 9, packed, rows, 8, admits)[0]
    assert "breaks the quota" in draw_faults(pool, gains, seed, packed, rows, 8, lambda _: False)[0]
    assert "no distribution" in draw_faults(pool, gains, seed, packed, rows, 9, admits)[0]
    assert "does not fit" in draw_faults(pool, gains, seed, packed[:3], rows, 8, admits)[0]
