"""The report as one offline HTML file, and as a fragment for a notebook."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from freewidth.records import BatchRecord, CurveRecord, SelectionRecord
from freewidth.report import explorer, figures
from freewidth.report.contents import document
from freewidth.report.images import inline_svg
from freewidth.report.levels import Result, group_shares, leading_groups
from freewidth.report.saved import Record
from freewidth.report.words import label_text, percent, printable

_TABLE_LINES = 200
_WIDE_INCHES, _NARROW_INCHES = (7.6, 3.5), (3.7, 3.2)


@dataclass(frozen=True)
class _ShareChart:
    column: str
    colours: dict[str, str]  # by the title of each series
    groups: list[tuple[str, list[tuple[str, float, str]]]]  # label, then each bar's colour, length and text
    is_cut: bool


def page(record: Record) -> str:
    parts: dict[str, Any] = {"wide": None, "narrow": None, "charts": [], "explorer": None}
    if not isinstance(record, SelectionRecord):
        parts["wide"] = Markup(inline_svg(record, *_WIDE_INCHES))
        parts["narrow"] = Markup(inline_svg(record, *_NARROW_INCHES))
    if not isinstance(record, BatchRecord):
        parts["charts"] = list(_share_charts(record))
        parts["explorer"] = explorer.explorer(record, _TABLE_LINES)
    return (
        _templates()
        .get_template("page.html")
        .render(
            document=document(record, _TABLE_LINES),
            record=record,
            source=None if isinstance(record, BatchRecord) else record.input,
            is_curve=isinstance(record, CurveRecord),
            width=explorer.WIDTH,
            **parts,
        )
    )


def fragment(record: Record) -> str:
    """No script, and no style that reaches outside it."""
    figure = None if isinstance(record, SelectionRecord) else Markup(inline_svg(record, *_WIDE_INCHES))
    return _templates().get_template("notebook.html").render(document=document(record), figure=figure)


def _share_charts(record: Result) -> Iterator[_ShareChart]:
    for column, sizes in record.groups.items():
        labels = leading_groups(record, column, figures.MOST_GROUPS)
        series = group_shares(record, column, labels)
        colours = {title: figures.series_colour(title) for title in series}
        longest = max((share for shares in series.values() for share in shares), default=1)
        groups = [
            (
                label_text(label),
                [
                    (colours[title], round(shares[row] / longest, 3), percent(shares[row]))
                    for title, shares in series.items()
                ],
            )
            for row, label in enumerate(labels)
        ]
        yield _ShareChart(label_text(column), colours, groups, len(labels) < len(sizes))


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
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
