"""A document as text for a terminal."""

import io
import shutil
from collections.abc import Sequence

from rich import box
from rich import table as rich_table
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from freewidth.report.document import Document, TextTable
from freewidth.report.words import printable

_WIDEST = 100
_NARROWEST = 40
_INDENT = 2
_COLOURS = {"free": "green", "infeasible": "red", "unknown": "yellow"}
# Only a rule under the header, in ASCII, so that any terminal can show it.
_RULED = box.Box("    \n    \n -  \n    \n    \n    \n    \n    \n", ascii=True)


def render(document: Document, *, colour: bool = False) -> str:
    """The text, wrapped to the terminal's width. Everything goes through `Text`, so nothing is markup."""
    output = io.StringIO()
    console = Console(
        file=output,
        width=max(_NARROWEST, min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST)),
        height=25,  # without it, rich takes a dumb terminal to be 80 wide
        color_system="standard" if colour else None,
        force_jupyter=False,
        legacy_windows=False,
    )
    console.print(_text(document.task), end="\n\n")
    console.print(_text(document.headline, "bold"))
    for line in document.lead:
        console.print(_text(line))
    for section in document.sections:
        console.print()
        console.print(_text(section.title, "bold"))
        for place, block in enumerate(section.blocks):
            if place and isinstance(block, TextTable):
                console.print()
            drawn = _table(block, console.width - _INDENT) if isinstance(block, TextTable) else _text(block)
            console.print(Padding.indent(drawn, _INDENT))
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style)


def _table(table: TextTable, width: int) -> rich_table.Table:
    grid = rich_table.Table(
        box=_RULED, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False, header_style=""
    )
    widths = _widths(table, width)
    for index, column in enumerate(table.columns):
        grid.add_column(
            _text(column),
            justify="left" if index in table.text_columns else "right",
            overflow="fold",
            width=widths[index],
        )
    for index, row in enumerate(table.rows):
        grid.add_row(*map(_text, row), style=_COLOURS.get(table.verdict(index)))
    return grid


def _widths(table: TextTable, room: int) -> Sequence[int | None]:
    """Widths that break no word, where there are such; left to itself, rich cuts the longest name first."""
    columns = [list(map(printable, cells)) for cells in zip(table.columns, *table.rows, strict=True)]
    widths = [max(map(cell_len, cells)) for cells in columns]
    least = [max(map(cell_len, " ".join(cells).split()), default=0) for cells in columns]
    room -= 2 * len(columns)
    if sum(widths) <= room or sum(least) > room:
        return [None] * len(columns)
    in_body = [max(map(cell_len, cells[1:]), default=0) for cells in columns]
    for lower_limits in (list(map(max, least, in_body)), least):  # headers wrap before cells do
        slack = [width - limit for width, limit in zip(widths, lower_limits, strict=True)]
        for _ in range(min(sum(slack), sum(widths) - room)):
            loosest = slack.index(max(slack))
            slack[loosest] -= 1
            widths[loosest] -= 1
    return widths
