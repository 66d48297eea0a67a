"""Rows of cells from a text file or a sheet, made into a table that holds data rows only."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from freewidth import limits
from freewidth.errors import InputError
from freewidth.options import ReadOptions
from freewidth.phrases import counted
from freewidth.read.columns import Column, NumberColumn, column_of, text_of
from freewidth.read.layout import Layout
from freewidth.read.numerals import Notation, numeral
from freewidth.read.table import Table, column_names
from freewidth.read.totals import footer_size

_COMMENT = re.compile(r"#(\s|$)|```|//")


def table_of_rows(
    rows: list[list[Any]], lines: Sequence[int], layout: Layout, notation: Notation, options: ReadOptions
) -> Table:
    """`rows` start at the first data row, and are cut or padded to the table's width in place."""
    width = layout.width
    limits.check_shape("The table", len(rows), width)
    from_the_end = (line for row, line in zip(reversed(rows), reversed(lines), strict=True) if any(row))
    footer = set(islice(from_the_end, options.skip_footer or 0))
    for row, line in zip(rows, lines, strict=True):
        if len(row) > width and any(text_of(cell).strip() for cell in row[width:]):
            if line not in footer and not _COMMENT.match(text_of(row[0])):
                raise InputError(
                    f"Line {line} has {len(row)} cells, and the table has {width} columns. Put quotes around "
                    "any cell that holds the separator, or set --separator, --skip-rows or --skip-footer."
                )
            row[1:] = []
        if len(row) != width:
            row[:] = (row + [""] * width)[:width]
    names = column_names(layout.header, width)
    cells = zip(*rows, strict=True) if rows else [()] * width
    columns = [column_of(name, column, notation) for name, column in zip(names, cells, strict=True)]
    return tidy_table(columns, np.array(lines, dtype=np.int32), layout, options)


def tidy_table(columns: list[Column], lines: np.ndarray, layout: Layout, options: ReadOptions) -> Table:
    """Leave out what is not data: empty rows, comments, repeated headers, a closing total and footnotes."""
    header = layout.header
    # A separator at the end of every line makes a column with no name and no cells.
    while len(columns) > 1 and not (header and header[len(columns) - 1].strip()):
        if columns[-1].kind != "empty" or len(columns[-1].rows_holding({""})) < len(lines):
            break
        columns.pop()
    table = Table(tuple(columns), header and header[: len(columns)], lines, layout.notes)
    table = _without_fillers(table)
    footer = min(table.size, footer_size(table) if options.skip_footer is None else options.skip_footer)
    if footer:
        table = table.take(np.arange(table.size - footer))
        table = table.noting(f"Left out {counted(footer, 'closing row')} of totals or notes.")
    reading = {"header": header is not None, "skip_rows": layout.above, "skip_footer": footer}
    return replace(table, reading=reading)


def _without_fillers(table: Table) -> Table:
    first = next((column for column in table.columns if column.kind != "empty"), table.columns[0])
    others = [column for column in table.columns if column is not first]
    bare = _rows_without_data(others or [first], table.size)
    texts = dict(zip(bare.tolist(), first.texts(bare), strict=True))
    end = table.size
    while texts.get(end - 1) == "":
        end -= 1
    fillers = {
        row: text
        for row, text in texts.items()
        # In a single column an empty line between rows is a missing cell.
        if row >= end or (others and (not text or text == first.name or _COMMENT.match(text)))
    }
    table = table.take(np.delete(np.arange(table.size), list(fillers))) if fillers else table
    said = sum(map(bool, fillers.values()))
    return table.noting(f"Left out {counted(said, 'line')} of comment or repeated header.") if said else table


def _rows_without_data(columns: list[Column], size: int) -> np.ndarray:
    """Rows where each of these columns is blank or repeats its own name."""
    rows = np.arange(size)
    for column in sorted(columns, key=lambda column: not isinstance(column, NumberColumn)):
        part = column if len(rows) == size else column.take(rows)
        if isinstance(part, NumberColumn):
            rows = rows[np.isnan(part.values)]
        elif len(rows):
            rows = rows[part.rows_holding({""} if numeral(column.name) else {"", column.name})]
    return rows
