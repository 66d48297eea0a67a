"""Whole figures as PNG or SVG. The same record always gives the same bytes."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from freewidth.phrases import shortened
from freewidth.records import BatchRecord, CurveRecord
from freewidth.report import figures
from freewidth.report.contents import headline
from freewidth.report.saved import Record
from freewidth.report.words import printable

_TITLE_LETTERS_PER_INCH = 8.5
_HEIGHT = 4.0
_INCHES_PER_GROUP = 0.22
# Matplotlib's settings and the warning filters belong to the whole process, so threads take turns.
DRAWING = RLock()


def image(record: Record, kind: str) -> bytes:
    """The figure as `png` or `svg`."""
    with _fixed_settings("freewidth"):
        return _saved(titled_figure(record), kind)


def inline_svg(record: Record, width: float, height: float) -> str:
    """The main picture as an element for a page."""
    with _fixed_settings(f"freewidth {width}"):  # two sizes on one page must not share clip-path ids
        figure = Figure(figsize=(width, height), layout="constrained")
        figures.draw(record, figure.subplots())
        text = _saved(figure, "svg").decode()
    return text[text.index("<svg") :]


def titled_figure(record: Record) -> Figure:
    """The answer over its picture; the groups' shares stand beside a cost curve or, if many, below it."""
    groups = 0 if isinstance(record, BatchRecord) else len(next(iter(record.groups.values()), ()))
    height = max(_HEIGHT, 1.6 + _INCHES_PER_GROUP * min(groups, figures.MOST_GROUPS))
    figure = Figure(figsize=(7, height), layout=ConstrainedLayoutEngine(w_pad=0.12, h_pad=0.1))
    if isinstance(record, CurveRecord) and groups:
        if height > _HEIGHT:
            figure.set_size_inches(7, height + _HEIGHT - 1)
            costs, shares = figure.subplots(2, 1, height_ratios=(_HEIGHT - 1, height))
        else:
            figure.set_size_inches(10, height)
            costs, shares = figure.subplots(1, 2, width_ratios=(5, 4))
        figures.draw_costs(record, costs)
        figures.draw_shares(record, shares)
    else:
        figures.draw(record, figure.subplots())
    lines = textwrap.fill(
        printable(shortened(headline(record), 240)), int(figure.get_figwidth() * _TITLE_LETTERS_PER_INCH)
    )
    figure.suptitle(lines, x=0.012, ha="left", fontsize=13, fontweight="bold", **figures.LITERAL)
    return figure


@contextmanager
def _fixed_settings(salt: str) -> Iterator[None]:
    settings = {"svg.hashsalt": salt, "svg.fonttype": "none"}
    with DRAWING, matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        # SVG leaves such letters to the viewer's fonts, and PNG shows a box for each.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


def _saved(figure: Figure, kind: str) -> bytes:
    output = io.BytesIO()
    unstamped = ("Date", "Creator", "Format", "Type") if kind == "svg" else ("Software",)
    figure.savefig(output, format=kind, dpi=150, metadata=dict.fromkeys(unstamped))
    return output.getvalue()
