"""Rows that add other rows up. Left in, one would be the farthest row of all, and always chosen."""

import re

import numpy as np

from freewidth.errors import InputError
from freewidth.pool.columns import Column, NumberColumn
from freewidth.pool.numerals import numeral
from freewidth.pool.options import quoted
from freewidth.pool.table import Table, is_id_name

_SUMMARY = re.compile(
    r"((grand )?totals?|sum|summe|gesamt|tota(al|le|lt|ux)|average|avg|mean|all|合计|合計|总计|итого):?",
    re.IGNORECASE,
)
_SUBTOTAL = re.compile(r"(.*\W)?(sub)?totals?:?|(sub-? ?)?totals?\W.*", re.IGNORECASE)
_SEARCHED_THROUGHOUT = 50_000  # rows; in a longer table only the last few can be totals
_LAST_FEW = 5
_ROUNDING = 2e-3


def without_totals(table: Table) -> Table:
    """Leave out rows that are called totals and add up. Ask about a last row that does only one of these."""
    assert table.lines is not None
    if table.size < 3:
        return table
    last = table.size - 1
    words, subtotals = _summary_words(table), _called_subtotals(table)
    # No row of data comes after a summary of the whole table.
    end = next((row for row in range(last, -1, -1) if row not in words and row not in subtotals), -1)
    words = {row: word for row, word in words.items() if row > end}
    marked = sorted({*words, *subtotals})
    if not marked and not _ends_without_words(table):
        return table
    numbers = [
        column.numbers()
        for position, column in enumerate(table.columns)
        if column.kind == "numbers" and not (table.is_unnamed(position) or is_id_name(column.name))
    ]
    plain = np.delete(np.arange(table.size), marked or last)
    totals = [
        row
        for row, above in zip(marked, [-1, *marked], strict=False)
        if _adds_up(numbers, row, np.arange(above + 1, row))
        or ((row in words or row in (0, last)) and _adds_up(numbers, row, plain, or_averages=True))
    ]
    unexplained = last in words and last not in totals and words[last].casefold() != "all"
    if numbers and (unexplained or (not marked and len(plain) > 3 and _is_bare_sum(numbers, last, plain))):
        why = f"holds {quoted(words[last])}" if unexplained else "is the sum of the rows above it"
        raise InputError(
            f"Line {table.lines[last]} {why}, so it may be a totals row. "
            "Pass --skip-footer 1 to leave it out, or --skip-footer 0 to keep it."
        )
    if not totals:
        return table
    where = ", ".join(str(table.lines[row]) for row in totals[:5]) + ", ..." * (len(totals) > 5)
    note = f"Left out the totals on line {where}; --skip-footer 0 keeps them."
    return table.take(np.delete(np.arange(table.size), totals)).noting(note)


def _last_rows(table: Table) -> np.ndarray:
    return np.arange(max(0, table.size - _LAST_FEW), table.size)


def _summary_words(table: Table) -> dict[int, str]:
    """The last rows that start with a word such as Mean. One that comes back in its column is a label."""
    rows = _last_rows(table)
    words = {}
    started: set[int] = set()
    for position, column in enumerate(table.columns):
        for row, text in zip(rows.tolist(), column.texts(rows), strict=True):
            leads = row not in started or "total" in text.casefold()
            if leads and _SUMMARY.fullmatch(text) and _occurrences(column, text) == 1:
                words[row] = text
            if text and not table.is_unnamed(position):
                started.add(row)
    return words


def _occurrences(column: Column, word: str) -> int:
    texts, codes = column.distinct()
    return int(np.array([text.strip().casefold() == word.casefold() for text in texts])[codes].sum())


def _called_subtotals(table: Table) -> set[int]:
    rows = np.arange(table.size) if table.size <= _SEARCHED_THROUGHOUT else _last_rows(table)
    marked: set[int] = set()
    for column in table.columns[:3]:
        if not isinstance(column, NumberColumn):
            texts, codes = column.take(rows).distinct()
            phrases = [
                i
                for i, text in enumerate(texts)
                if "total" in text.lower() and _SUBTOTAL.fullmatch(text.strip())
            ]
            marked.update(rows[np.isin(codes, phrases)].tolist())
    return marked


def _ends_without_words(table: Table) -> bool:
    """Whether the last row has no words, and a number that stands out from those just above it."""
    rows = _last_rows(table)
    stands_out = False
    for column in table.columns:
        texts = column.texts(rows)
        if column.kind == "text" and texts[-1]:
            return False
        if column.kind == "numbers" and not stands_out and numeral(texts[-1]):
            sizes = [np.nanmin(np.abs(found[:2])) for found in map(numeral, texts) if found]
            stands_out = sizes[-1] / 2 > sorted(sizes)[len(sizes) // 2]
    return stands_out


def _adds_up(numbers: list[np.ndarray], row: int, others: np.ndarray, or_averages: bool = False) -> bool:
    """Whether most of a row's numbers are the sums, or else the means, of the other rows' numbers."""
    filled = [column for column in numbers if np.isfinite(column[row])]
    if len(others) < 2 or not filled:
        # A workbook's formulas have no values until a spreadsheet has worked them out.
        return or_averages and bool(numbers) and not filled
    divisors = (1, len(others)) if or_averages else (1,)
    matches = sum(any(_matches(c[row], c[others], by, _ROUNDING) for by in divisors) for c in filled)
    return 2 * matches > len(filled)


def _is_bare_sum(numbers: list[np.ndarray], row: int, others: np.ndarray) -> bool:
    filled = [column for column in numbers if np.isfinite(column[row])]
    sums = sum(np.count_nonzero(c[others]) > 3 and _matches(c[row], c[others], 1, 1e-9) for c in filled)
    # In one column alone that can be chance, unless the row's other cells are blank.
    return bool(2 * sums > len(filled) and (sums > 1 or len(filled) < len(numbers)))


def _matches(value: float, parts: np.ndarray, divisor: int, tolerance: float) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(value) and bool(abs(np.nansum(parts) / divisor - value) <= tolerance * abs(value))
