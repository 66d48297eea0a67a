"""Footnotes and totals under a table. Left in, a total would be the farthest row, and always chosen."""

import re

import numpy as np

from freewidth.errors import InputError
from freewidth.read.numerals import is_missing, numeral
from freewidth.read.table import Table, is_id_name

_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|tota(al|le|lt|ux)|合计|合計|总计|итого):?")
_SUMMARY = re.compile(rf"{_TOTAL.pattern}|(average|avg|mean|(.*\W)?(sub)?totals?):?")
_NOTE = re.compile(r"(?is)(sources?|notes?) ?:.*|[*†©].*")
_SENTENCE = re.compile(r"(?s)\(.*|.*:.*|\S+(\s+\S+){2,}")
_ROUNDING = 2e-3


def footer_size(table: Table) -> int:
    """How many closing rows can only be notes or a total. Rows that may be data too are asked about."""
    assert table.lines is not None
    end = sure = table.size
    while end > 1 and len(table.columns) > 2 and _is_remark(table, end - 1):
        end -= 1
        if table.lines[end] > table.lines[end - 1] + 1 or _NOTE.fullmatch("".join(_row(table, end))):
            sure = end
    if end > 2 and any(column.kind == "numbers" for column in table.columns):
        last = end - 1
        while end > 2 and _is_called_summary(table, end - 1):
            end -= 1
        words = [text for text in _row(table, last) if text and not numeral(text)]
        if end > last and not words and _adds_up(table, last, 1e-9, least_columns=2):
            end = last
        elif end == last == sure - 1 and len(words) == 1 and _TOTAL.fullmatch(words[0]):
            sure = end if _adds_up(table, last, _ROUNDING) else sure
    if end < sure:
        raise InputError(
            f"Line {table.lines[end]} may be a total or a footnote, and not a row of data. Pass "
            f"--skip-footer {table.size - end} to end the table above it, or --skip-footer 0 to keep it."
        )
    return table.size - end


def _row(table: Table, row: int) -> list[str]:
    return [column.text(row) for column in table.columns]


def _is_remark(table: Table, row: int) -> bool:
    """Whether the row is nothing but some prose in the first column in use."""
    first, *others = [column for column in table.columns if column.kind != "empty"] or table.columns
    text = first.text(row)
    if any(column.text(row) for column in others) or numeral(text) or is_missing(text):
        return False
    return first.kind == "numbers" or bool(_NOTE.fullmatch(text) or _SENTENCE.fullmatch(text))


def _is_called_summary(table: Table, row: int) -> bool:
    """Whether the row's first word is one such as Mean. One that comes back in its column is a label."""
    words = ((c, text) for c in table.columns if (text := c.text(row)) and not numeral(text))
    column, word = next(words, (None, ""))
    return column is not None and bool(_SUMMARY.fullmatch(word)) and len(column.rows_holding({word})) == 1


def _adds_up(table: Table, row: int, tolerance: float, least_columns: int = 1) -> bool:
    """Whether each of the row's numbers is the sum of those above it, and of too many to be so by chance."""
    columns = terms = 0
    for position, column in enumerate(table.columns):
        counts_rows = table.is_unnamed(position) or is_id_name(column.name)
        if column.kind == "numbers" and not counts_rows and numeral(column.text(row)):
            above, value = column.numbers()[:row], column.numbers()[row]
            with np.errstate(over="ignore", invalid="ignore"):
                if not abs(np.nansum(above) - float(value)) <= tolerance * abs(value):
                    return False
            columns, terms = columns + 1, terms + max(0, int(np.count_nonzero(above)) - 1)
    return columns >= least_columns and terms >= 4
