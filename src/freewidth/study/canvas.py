"""Render a figure to repeatable bytes, and check what it says and where it says it."""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.axis import Tick
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from freewidth.report.images import DRAWING

# On top of matplotlib's defaults, so that a user's own style cannot change the bytes.
STYLE = {
    "figure.dpi": 130,
    "figure.constrained_layout.use": True,
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,
}
_NUMBER = re.compile(r"(?<![\w.])([+\-−]?)(\d[\d,]*(?<!,)(?:\.(\d+))?)(%?)(?!\w|\.\d)")


@dataclass(frozen=True)
class Chart:
    """`facts` is the small part of the findings that the chart may quote."""

    file: str
    facts: Mapping[str, Any]
    draw: Callable[[Figure], None]


def render(chart: Chart) -> tuple[bytes, list[str]]:
    """The PNG, and what is wrong with it. The checks see the very drawing that is saved."""
    with DRAWING, matplotlib.style.context(["default", STYLE]):
        figure, image = Figure(), io.BytesIO()
        canvas = FigureCanvasAgg(figure)
        chart.draw(figure)
        canvas.print_png(image, metadata={"Software": None})
        faults = [f"{text!r} runs off the canvas" for text in _outside(canvas)]
        faults += [f"{number} is not among the findings" for number in _stray_numbers(figure, chart.facts)]
    return image.getvalue(), [f"{chart.file}: {fault}" for fault in faults]


def _texts(figure: Figure) -> tuple[list[Text], list[Text]]:
    """The captions, and the tick labels that are drawn."""
    all_ticks = {label for tick in figure.findobj(Tick) for label in (tick.label1, tick.label2)}
    drawn_ticks = []
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        low, high = sorted(axis.get_view_interval())
        drawn_ticks += [tick.label1 for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
    captions = [text for text in figure.findobj(Text) if text not in all_ticks]
    return _shown(captions), _shown(drawn_ticks)


def _shown(texts: list[Text]) -> list[Text]:
    return [text for text in texts if text.get_visible() and text.get_text()]


def _outside(canvas: FigureCanvasAgg) -> Iterator[str]:
    captions, ticks = _texts(canvas.figure)
    page = canvas.figure.bbox
    for text in (*captions, *ticks):
        box = text.get_window_extent(canvas.get_renderer())
        if not (page.contains(box.x0, box.y0) and page.contains(box.x1, box.y1)):
            yield text.get_text()


def _stray_numbers(figure: Figure, facts: Mapping[str, Any]) -> Iterator[str]:
    """Numbers in captions that no fact rounds to. Tick labels are the scale, and claim nothing."""
    known = list(_numbers_in(facts))
    for text in _texts(figure)[0]:
        for match in _NUMBER.finditer(text.get_text()):
            sign, digits, decimals, percent = match.groups()
            shown = float(digits.replace(",", "")) * (1 if sign in ("", "+") else -1)
            if percent or decimals:
                found = any(
                    round(fact * (100 if percent else 1), len(decimals or "")) == shown for fact in known
                )
            else:
                found = shown in known
            if not found:
                yield match.group()


def _numbers_in(facts: Any) -> Iterator[float]:
    if isinstance(facts, Mapping):
        for fact in facts.values():
            yield from _numbers_in(fact)
    elif isinstance(facts, int | float) and not isinstance(facts, bool):
        yield facts
