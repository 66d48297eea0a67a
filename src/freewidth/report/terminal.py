"""A document as text for a terminal."""

import io
import shutil

from rich import box
from rich import table as rich_table
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from freewidth.report.document import Document, TextTable
from freewidth.report.words import printable

_WIDEST = 100
_NARROWEST = 40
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
    console.print(_text(document.headline, "bold"))
    for line in document.lead:
        console.print(_text(line))
    for section in document.sections:
        console.print()
        console.print(_text(section.title, "bold"))
        for place, block in enumerate(section.blocks):
            if place and isinstance(block, TextTable):
                console.print()
            console.print(Padding.indent(_table(block) if isinstance(block, TextTable) else _text(block), 2))
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style)


def _table(table: TextTable) -> rich_table.Table:
    grid = rich_table.Table(
        box=_RULED, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False, header_style=""
    )
    for index, column in enumerate(table.columns):
        grid.add_column(
            _text(column), justify="left" if index in table.text_columns else "right", overflow="fold"
        )
    for index, row in enumerate(table.rows):
        grid.add_row(*map(_text, row), style=_COLOURS.get(table.verdict(index)))
    return grid
