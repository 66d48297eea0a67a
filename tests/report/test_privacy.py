"""Try to read rows that no shown selection holds back out of each output."""

import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure

import freewidth as fw
from freewidth.analysis.density import density_of
from freewidth.report.page import page


def patients(size=58):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, size))
    health = rng.choice(["ill", "well"], size)
    return pl.DataFrame({"id": [f"P{row:04}" for row in range(size)], "x": x, "y": y, "health": health})


def run(call, table, **options):
    return call(table, 4, group="health", id="id", scale="none", **options)


def shown_rows(result):
    return {row for level in (result.baseline, *getattr(result, "levels", [result])) for row in level.rows}


def labels_on(text):
    return [int(group) for group in re.findall(r'data-g="(\d+)"', text)]


@pytest.mark.parametrize(
    ("call", "options"), [(fw.measure, {}), (fw.select, {}), (fw.select, {"seats": "free"})]
)
def test_only_shown_rows_have_a_place_a_group_or_an_id(call, options):
    result = run(call, patients(), **options)
    shown, text = shown_rows(result), page(result)
    assert set(result.projection.rows) == set(result.roster.rows) == shown
    assert len(result.projection.groups) == len(labels_on(text)) == len(shown)
    assert {int(row) for row in re.findall(r"\bP(\d{4})\b", json.dumps(result.to_dict()) + text)} == shown
    assert result.projection.density.counts and "Grey squares" in text


def test_a_lottery_lists_its_panel_alone():
    panel = fw.select(patients(), 4, group="health", objective="lottery", floors={"ill": 4})
    assert panel.roster.rows == panel.rows != panel.baseline.rows
    assert set(re.findall(r"\bP\d{4}\b", page(panel))) == set(panel.ids)


def test_hidden_rows_can_trade_labels_and_places_without_a_trace():
    table = patients(300)
    result = run(fw.select, table)
    order = np.arange(300)
    hidden = np.setdiff1d(order, [*shown_rows(result)])
    order[hidden] = np.random.default_rng(1).permutation(hidden)
    other = run(fw.select, table.with_columns(pl.col("x", "y").gather(order)), include=list(result.ids))
    assert other.projection.density == result.projection.density is not None


def test_show_pool_brings_every_label_back():
    table = patients()
    result = run(fw.measure, table, show_pool=True)
    labels = list(result.groups["health"])
    assert [labels[group] for group in result.projection.groups] == table["health"].to_list()
    assert len(labels_on(page(result))) == 58


def test_a_result_that_lists_every_row_unasked_is_drawn_without_them():
    result = run(fw.measure, patients(), show_pool=True)
    request = {key: value for key, value in result.input["request"].items() if key != "show_pool"}
    text = page(replace(result, input={**result.input, "request": request}))
    assert len(labels_on(text)) == len(shown_rows(result)) and "Grey squares" in text


@pytest.mark.parametrize(("show_pool", "marks"), [(False, 4), (True, 58)])
def test_a_figure_marks_only_the_chosen_rows(show_pool, marks):
    ax = fw.select(patients(), 4, features=["x", "y"], show_pool=show_pool).plot(Figure().subplots())
    assert sum(len(points.get_offsets()) for points in ax.collections) == marks
    assert bool(ax.patches) != show_pool


def test_no_square_holds_few_rows_and_a_stray_row_leaves_no_mark():
    rng = np.random.default_rng(0)
    for size in (20, 60, 500):
        hidden, shown = rng.normal(size=(size, 2)), np.array([[-2.0, -2], [2, 2]])
        density = density_of(np.vstack([hidden, [[50, 70]]]), shown)
        assert density == density_of(np.vstack([hidden, [[9e9, 30]]]), shown)
        for x, y, count in zip(density.x, density.y, density.counts, strict=True) if density else ():
            inside = ((hidden >= [x, y]) & (hidden < [x + density.side, y + density.side])).all(axis=1).sum()
            assert 5 <= count <= inside < count + 5
    assert density.counts and density_of(hidden[:4], shown) is None


def test_a_failed_pool_quotes_no_cell():
    table = patients().with_columns(site=pl.Series(["a", "b"] * 29))
    table[7, "x"] = 1.2345e150
    assert "1.2345" not in json.dumps(run(fw.measure, table, by="site").to_dict())
