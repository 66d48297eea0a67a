import dataclasses
import pickle

import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import freewidth as fw
from tests.report.samples import sample

KINDS = ["paradox", "selection", "batch"]
OPENINGS = {".json": b"{", ".html": b"<!doctype html>", ".png": b"\x89PNG", ".svg": b"<?xml"}


@pytest.mark.parametrize("name", KINDS)
def test_results_are_frozen_and_pickle(name):
    result = sample(name)
    assert pickle.loads(pickle.dumps(result)) == result
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.version = "2"


@pytest.mark.parametrize("name", KINDS)
def test_a_loaded_result_saves_the_same_files(tmp_path, name):
    sample(name).save(tmp_path / "saved.json")
    loaded = fw.load(str(tmp_path / "saved.json"))
    for extension in (".json", ".csv", ".html", ".png", ".SVG"):
        first, second = tmp_path / f"first{extension}", tmp_path / f"second{extension}"
        sample(name).save(first)
        loaded.save(second)
        assert first.read_bytes() == second.read_bytes() != b""
        assert first.read_bytes().startswith(OPENINGS.get(extension.lower(), b""))


def test_the_curves_of_a_batch_are_results_too():
    assert {type(curve) for curve in sample("batch").curves.values()} == {fw.Curve}


@pytest.mark.parametrize(("name", "message"), [("a.pdf", r"\.json, \.csv"), ("absent/a.json", "folder")])
def test_a_bad_destination_is_refused(tmp_path, name, message):
    with pytest.raises(fw.InputError, match=message):
        sample("paradox").save(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_repr_is_the_answer():
    assert repr(sample("paradox")) == "<Curve: All 4 seats are free: reserving them loses no diversity.>"


def test_the_notebook_display_is_an_inert_fragment():
    html = sample("hostile")._repr_html_()
    assert "<svg" in html and "<table>" in html and "&lt;script&gt;" in html
    assert "<script" not in html and "<html" not in html


def test_plot_uses_the_given_axes_or_a_new_figure():
    ax = Figure().subplots()
    assert sample("paradox").plot(ax=ax) is ax
    before = len(pyplot.get_fignums())
    fresh = sample("paradox").plot()
    assert len(pyplot.get_fignums()) == before + 1 and fresh.lines
    pyplot.close(fresh.figure)
