"""k-centre through the public functions, against known answers."""

import csv
import json

import numpy as np
import polars as pl
import pytest

import freewidth as fw


@pytest.mark.parametrize("index", range(2))
def test_reference_curve(public_data, index):
    references = json.loads((public_data / "curves-coverage.json").read_text())
    known = [curve for curve in references if curve["objective"] == "kcenter"][index]
    options = {name: known[name] for name in ("k", "group", "metric", "objective")}
    features = known["features"].split(",") if "features" in known else None
    curve = fw.measure(public_data / known["file"], features=features, time_limit=120, **options)
    assert curve.proven
    assert [level.value for level in curve.levels] == pytest.approx(known["values"], rel=1e-9)
    assert (curve.free_seats, curve.free_through) == (known["free_seats"], known["free_through"])


@pytest.mark.parametrize("file", ["pmed1.npy", "pmed15.npy", "pmed39.npy", "pr299.npy"])
def test_published_optima(public_data, file):
    with open(public_data / "benchmarks/published-coverage.csv", newline="") as table:
        entries = [
            line for line in csv.DictReader(table) if (line["file"], line["objective"]) == (file, "kcenter")
        ]
    assert entries
    for entry in entries:
        points, k = np.load(public_data / "benchmarks" / file), int(entry["k"])
        chosen = fw.select(points, k, objective="kcenter", metric=entry["metric"], scale="none")
        assert (chosen.status, round(chosen.value)) == ("optimal", float(entry["value"]))


def test_where_one_far_row_sets_the_radius_the_other_picks_serve_the_rest():
    centres = np.array([[0.0, 0], [10, 0], [0, 10]])
    crowds = (centres[:, None] + [[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]]).reshape(-1, 2)
    points = np.vstack([crowds, [[1000, 0], [1100, 0]]])  # only the first of these two may be picked
    table = {"x": points[:, 0], "y": points[:, 1], "site": np.arange(17) < 16}
    chosen = fw.select(pl.DataFrame(table), 4, objective="kcenter", candidates="site", scale="none")
    assert (chosen.status, chosen.value, sorted(chosen.rows)) == ("optimal", 100, [0, 5, 10, 15])


def test_ties_are_broken_on_a_pool_that_is_larger_than_their_sample():
    rng = np.random.default_rng(0)
    crowds = np.array([[0.0, 0], [20, 0], [0, 20], [20, 20]])[:, None] + rng.normal(size=(4, 1000, 2))
    points = np.vstack([crowds.reshape(-1, 2), [[1000, 0], [1100, 0]]])
    table = pl.DataFrame({"x": points[:, 0], "y": points[:, 1], "site": np.arange(4002) < 4001})
    chosen = fw.select(table, 5, objective="kcenter", candidates="site", scale="none")
    lengths = np.linalg.norm(points[:4000, None] - points[list(chosen.rows)], axis=2).min(axis=1)
    assert (chosen.status, chosen.value) == ("optimal", 100)
    assert lengths.mean() < 1.05 * np.sqrt(np.pi / 2)  # the mean distance from a crowd's centre
