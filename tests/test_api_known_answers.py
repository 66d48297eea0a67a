import json

import polars as pl
import pytest

import freewidth as fw

STUDY = {"group": "bin", "metric": "sqeuclidean", "scale": "none"}
CURVE_COUNT = 12


def test_wine_draw_5(public_data):
    curve = fw.measure(public_data / "tables/wine-draw-5.csv", 10, objective="maxsum", **STUDY)
    assert [level.value for level in curve.levels] == [87280] * 7 + [86735] * 3 + [85149]
    assert (curve.proven, curve.free_seats, curve.free_width, curve.free_through) == (True, 6, 0.6, 6)
    assert (curve.greedy.value, round(curve.greedy.shortfall, 5)) == (87134, 0.00167)
    assert curve.levels[7].floors == {"bin": {"0": 3, "1": 2, "2": 2}}
    assert type(curve.levels[7].value) is int and round(curve.levels[7].cost, 5) == 0.00624


def test_wine_draw_0(public_data):
    curve = fw.measure(public_data / "tables/wine-draw-0.csv", 10, **STUDY)
    assert [level.value for level in curve.levels] == [631] * 11
    assert (curve.free_seats, curve.greedy.value) == (10, 511)


@pytest.mark.parametrize("index", range(CURVE_COUNT))
def test_reference_curve(public_data, index):
    references = json.loads((public_data / "curves.json").read_text())
    assert len(references) == CURVE_COUNT
    known = references[index]
    path = public_data / known["file"]
    labels = public_data / known["labels"] if "labels" in known else None
    options = {name: known[name] for name in ("k", "group", "metric", "objective")}
    curve = fw.measure(path, labels=labels, time_limit=600, **options)
    assert curve.proven
    assert [level.value for level in curve.levels] == pytest.approx(known["values"], rel=1e-9)
    assert (curve.free_seats, curve.free_through) == (known["free_seats"], known["free_through"])


def test_a_free_seat_is_not_always_a_fair_one(public_data):
    adult = pl.read_csv(public_data / "tables/adult.csv")
    curve = fw.measure(adult, 10, group="race", objective="maxsum")
    assert curve.shut_out == {"race": ("Amer-Indian-Eskimo", "Asian-Pac-Islander", "Other")}
    assert fw.measure(adult, 10, group="race", objective="maxsum", at_least=1).shut_out == {}
