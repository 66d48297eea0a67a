"""The report as one offline HTML file, and as a fragment for a notebook."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from freewidth.records import BatchRecord, CurveRecord, SelectionRecord
from freewidth.report import figures, pool_curves, pool_picture
from freewidth.report.command import EXCLUDED_FILE
from freewidth.report.contents import document
from freewidth.report.explorer import explorer
from freewidth.report.images import inline_svg
from freewidth.report.levels import Result, group_shares
from freewidth.report.saved import Record
from freewidth.report.shown_groups import charted_groups, coverage_note, seatless
from freewidth.report.words import label_text, percent, printable

_TABLE_LINES = 200
_CHARTED_GROUPS = 120
_WIDE_INCHES, _NARROW_INCHES = (7.6, 3.5), (3.7, 3.2)


@dataclass(frozen=True)
class _GroupBars:
    name: str
    bars: list[tuple[str, float, str]]  # each one's colour, length and text
    has_no_seat: bool


@dataclass(frozen=True)
class _ShareChart:
    column: str
    colours: dict[str, str]  # by the title of each series
    groups: list[_GroupBars]
    note: str


def page(record: Record) -> str:
    report = document(record, _TABLE_LINES)
    parts: dict[str, Any] = {"wide": None, "narrow": None, "charts": [], "explorer": None, "curves": None}
    if not isinstance(record, SelectionRecord):
        parts["wide"] = Markup(inline_svg(record, *_WIDE_INCHES))
        parts["narrow"] = Markup(inline_svg(record, *_NARROW_INCHES))
    if isinstance(record, BatchRecord):
        parts["curves"] = pool_curves.pool_curves(record, _TABLE_LINES)
    else:
        parts["charts"] = list(_share_charts(record))
        parts["explorer"] = explorer(record, _TABLE_LINES)
        parts["chosen"] = frozenset(parts["explorer"].chosen)
    # A reader acts on the picks or the pools, so they come before the long tables.
    sections = sorted(report.sections, key=lambda each: each.topic not in ("rows", "pools"))
    return (
        _templates()
        .get_template("page.html")
        .render(
            document=report,
            sections=sections,
            record=record,
            source=None if isinstance(record, BatchRecord) else record.input,
            is_curve=isinstance(record, CurveRecord),
            width=pool_picture.WIDTH,
            curve_size=(pool_curves.WIDTH, pool_curves.HEIGHT),
            table_lines=_TABLE_LINES,
            excluded_file=EXCLUDED_FILE,
            **parts,
        )
    )


def fragment(record: Record) -> str:
    """No script, and no style that reaches outside it."""
    figure = None if isinstance(record, SelectionRecord) else Markup(inline_svg(record, *_WIDE_INCHES))
    return _templates().get_template("notebook.html").render(document=document(record), figure=figure)


def _share_charts(record: Result) -> Iterator[_ShareChart]:
    for column in record.groups:
        labels, without = charted_groups(record, column, _CHARTED_GROUPS), set(seatless(record, column))
        series = group_shares(record, column, labels)
        colours = {title: figures.series_colour(title) for title in series}
        longest = max((share for shares in series.values() for share in shares), default=1)
        groups = [
            _GroupBars(
                name,
                [
                    (colours[title], round(shares[row] / longest, 3), percent(shares[row]))
                    for title, shares in series.items()
                ],
                labels[row] in without,
            )
            for row, name in enumerate(map(label_text, labels))
        ]
        yield _ShareChart(label_text(column), colours, groups, coverage_note(record, column, labels))


def _breakable(text: str) -> Markup:
    """Escaped text that may wrap after each underscore, so that a long name need not break in mid-word."""
    return Markup("<wbr>").join(re.split("(?<=_)", printable(text)))


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("freewidth.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["breakable"] = _breakable
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
