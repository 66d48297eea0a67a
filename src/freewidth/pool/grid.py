"""Rows of cells from a text file or a sheet, made into a table that holds data rows only."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from freewidth.errors import InputError
from freewidth.pool import limits
from freewidth.pool.columns import Column, NumberColumn, column_of, text_of
from freewidth.pool.layout import Layout
from freewidth.pool.numerals import Notation, is_missing, numeral
from freewidth.pool.options import ReadOptions, listed
from freewidth.pool.table import Table, column_names
from freewidth.pool.totals import without_totals

_COMMENT = re.compile(r"#(\s|$)|```|//")
_FOOTNOTE = re.compile(r"[#*(©].*|.*:.*|\S+(\s+\S+){2,}", re.DOTALL)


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
    """Leave out what is not data: empty rows, comments, repeated headers, units, totals and footnotes."""
    header = layout.header
    # A separator at the end of every line makes a column with no name and no cells.
    while len(columns) > 1 and not (header and header[len(columns) - 1].strip()) and _is_blank(columns[-1]):
        columns.pop()
    table = Table(tuple(columns), header and header[: len(columns)], lines, layout.notes)
    table = _without_units(_without_fillers(table, footnotes=options.skip_footer is None))
    if options.skip_footer is not None:
        return table.take(np.arange(max(0, table.size - options.skip_footer)))
    return without_totals(table)


def _is_blank(column: Column) -> bool:
    return column.kind == "empty" and not any(text.strip() for text in column.distinct()[0])


def _without_fillers(table: Table, footnotes: bool) -> Table:
    assert table.lines is not None
    first = next((column for column in table.columns if column.kind != "empty"), table.columns[0])
    others = [column for column in table.columns if column is not first]
    bare = _rows_without_data(others or [first], table.size)
    if not len(bare):
        return table
    texts = dict(zip(bare.tolist(), first.texts(bare), strict=True))
    end = table.size
    while end - 1 in texts:
        text = texts[end - 1]
        remark = _FOOTNOTE.fullmatch(text) or (first.kind == "numbers" and not is_missing(text))
        if text and not (footnotes and remark and not numeral(text) and len(others) > 1):
            break
        end -= 1
    fillers = {
        row: text
        for row, text in texts.items()
        # In a single column an empty line between rows is a missing cell.
        if row >= end or (others and (not text or text == first.name or _COMMENT.match(text)))
    }
    said = [f"{table.lines[row]}: {text}" for row, text in fillers.items() if text]
    table = table.take(np.delete(np.arange(table.size), list(fillers))) if fillers else table
    return table.noting(f"Lines left out because they hold no data: {listed(said, 3)}.") if said else table


def _rows_without_data(columns: list[Column], size: int) -> np.ndarray:
    """Rows where each of these columns is blank or repeats its own name."""
    rows = None
    for column in sorted(columns, key=lambda column: not isinstance(column, NumberColumn)):
        part = column if rows is None else column.take(rows)
        if isinstance(part, NumberColumn):
            found = np.flatnonzero(np.isnan(part.values))
        else:
            texts, codes = part.distinct()
            blank = [
                not text.strip() or (text.strip() == column.name and not numeral(text)) for text in texts
            ]
            found = np.flatnonzero(np.array(blank, dtype=bool)[codes])
        rows = found if rows is None else rows[found]
        if not len(rows):
            break
    return np.arange(size) if rows is None else rows


def _without_units(table: Table) -> Table:
    if table.header is None or table.size < 3:
        return table
    units = []
    for column in table.columns:
        if column.kind == "numbers" and not is_missing(text := column.text(0)):
            if numeral(text):
                return table
            units.append(text)
    # One word alone is more likely a slip in the first row, which must be reported.
    if len(units) < 2 and not any(text[0] in "([" for text in units):
        return table
    return table.take(np.arange(1, table.size)).noting(f"Left out a row of units: {listed(units, 3)}.")
