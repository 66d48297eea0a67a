from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import freewidth as fw
from freewidth.report.images import image, titled_figure
from tests.report.samples import NAMES, line, sample


def plotted(name):
    return sample(name).plot(Figure().subplots())


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_curve_shows_costs_free_levels_and_the_paradox():
    ax = plotted("paradox")
    curve, diamonds = ax.lines
    assert list(curve.get_ydata()) == [0, 0, 0, 0.4, 0]
    assert diamonds.get_xydata().tolist() == [[3, 0.4]]
    assert [(patch.get_x(), patch.get_width()) for patch in ax.patches] == [(-0.5, 3), (3.5, 1)]


def test_an_unproven_curve_has_a_band_and_only_proven_levels_are_shaded():
    curve, ax = sample("bounded"), plotted("bounded")
    assert legend(ax) == ["Proven free", "Proven range", "Best found"]
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == max(
        each.cost_range[1] for each in curve.levels
    )
    assert sum(patch.get_width() for patch in ax.patches) == sum(
        each.verdict == "free" for each in curve.levels
    )


def test_a_score_is_drawn_in_its_own_units():
    ax = plotted("score")
    assert (ax.get_ylabel(), ax.lines[0].get_ydata()[-1]) == ("Loss in mean score", 7.5)


def test_a_chart_of_many_groups_keeps_some_without_a_seat_and_tells_names_apart():
    labels = [f"{'long ' * 9}{number}{' name' * 9}" for number in range(77)]
    ax = fw.select(np.arange(77.0)[:, None], 40, group=labels).plot(Figure().subplots())
    assert len({label.get_text() for label in ax.get_yticklabels()}) == 30
    assert "30 of 77 groups, with 10 of the 37" in ax.get_xlabel() and len(ax.lines[0].get_ydata()) == 10


def test_caps_tighten_to_the_right():
    assert plotted("caps").get_xlim() == (10.5, 3.5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_everything_lies_inside_the_canvas(name):
    figure = titled_figure(sample(name))
    figure.set_dpi(150)
    FigureCanvasAgg(figure).draw()
    drawn, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    assert 0 <= drawn.x0 < drawn.x1 <= width and 0 <= drawn.y0 < drawn.y1 <= height


@pytest.mark.parametrize("kind", ["png", "svg"])
def test_bytes_repeat_whatever_the_settings(kind):
    first = image(sample("paradox"), kind)
    with matplotlib.rc_context({"font.size": 20, "axes.facecolor": "black"}):
        assert image(sample("paradox"), kind) == first
    assert image(sample("infeasible"), kind) != first


def test_labels_stay_text():
    root = ElementTree.fromstring(image(sample("hostile"), "svg"))
    texts = {element.text for element in root.iter("{http://www.w3.org/2000/svg}text")}
    assert {"$x^$", "=1+1", "[red]x[/bold]", "Share of rows by $g^$ [b]"} <= texts
    assert not any(element.tag.endswith("script") for element in root.iter())


@pytest.mark.filterwarnings("error")
def test_letters_that_the_font_lacks_raise_no_warning():
    assert "北京" in image(line([0, 1, 5], ["北京", "上海", "北京"], 2), "svg").decode()


def test_threads_get_the_same_bytes_and_leave_the_settings_alone():
    record = sample("paradox")
    expected = image(record, "svg")
    with matplotlib.rc_context({"font.size": 23}), ThreadPoolExecutor(3) as threads:
        before = matplotlib.rcParams.copy()
        assert set(threads.map(image, [record] * 6, ["svg"] * 6)) == {expected}
        assert dict.items(matplotlib.rcParams) == dict.items(before)
