"""k-medoids curves and optima that were found by other means."""

import csv
import json

import numpy as np
import pytest

import freewidth as fw

CURVE_COUNT = 3


@pytest.mark.parametrize("index", range(CURVE_COUNT))
def test_reference_curve(public_data, index):
    references = json.loads((public_data / "curves-coverage.json").read_text())
    references = [known for known in references if known["objective"] == "kmedoids"]
    assert len(references) == CURVE_COUNT
    known = references[index]
    labels = public_data / known["labels"] if "labels" in known else None
    options = {name: known[name] for name in ("k", "group", "metric", "objective")}
    curve = fw.measure(public_data / known["file"], labels=labels, time_limit=600, **options)
    assert curve.proven
    assert [level.value for level in curve.levels] == pytest.approx(known["values"], rel=1e-9)
    assert (curve.free_seats, curve.free_through) == (known["free_seats"], known["free_through"])


@pytest.mark.parametrize("name", ["pmed1", "pmed9", "pmed15", "pmed17", "pmed33"])
def test_published_optimum(public_data, name):
    with open(public_data / "benchmarks/published-coverage.csv", newline="") as file:
        known = {(entry["file"], entry["objective"]): entry for entry in csv.DictReader(file)}
    known, matrix = known[f"{name}.npy", "kmedoids"], np.load(public_data / f"benchmarks/{name}.npy")
    chosen = fw.select(matrix, int(known["k"]), metric="precomputed", objective="kmedoids", time_limit=600)
    assert chosen.status == "optimal"
    assert matrix[list(chosen.rows)].min(axis=0).sum() == float(known["value"])
    assert chosen.value == pytest.approx(float(known["value"]) / len(matrix), rel=1e-12)
