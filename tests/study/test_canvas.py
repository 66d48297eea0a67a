import matplotlib
import pytest

from freewidth.study.canvas import Chart, render

FACTS = {"spearman": 0.108148, "cases": 320, "gap": {"median": 0.171}}


def chart(title, label="uniform2d"):
    def draw(figure):
        figure.set_size_inches(4, 3)
        axes = figure.subplots()
        axes.plot([0, 7], [0.33, 0.77])
        axes.set(title=title, xlabel=label)

    return Chart("figure.png", FACTS, draw)


def test_a_healthy_figure_has_no_faults():
    image, faults = render(chart("Spearman +0.108 in 320 cases, 17.1%."))
    assert image.startswith(b"\x89PNG") and not faults


@pytest.mark.parametrize("number", ["+0.079", "−0.108", "321", "17.2%", "0"])
def test_a_number_that_is_no_finding_is_caught(number):
    assert render(chart(f"Spearman {number}."))[1] == [f"figure.png: {number} is not among the findings"]


@pytest.mark.parametrize("place", ["title", "label"])
def test_text_that_runs_off_the_canvas_is_caught(place):
    (fault,) = render(chart(**{"title": "short", place: "a very long caption " * 4}))[1]
    assert "runs off the canvas" in fault


def test_the_bytes_do_not_depend_on_the_users_style():
    plain = render(chart("Title"))
    with matplotlib.rc_context({"font.size": 40, "savefig.dpi": 20, "savefig.bbox": "tight"}):
        assert render(chart("Title")) == plain
