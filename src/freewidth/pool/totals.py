"""Rows that add other rows up. Left in, one would be the farthest row of all, and always chosen."""

import re

import numpy as np

from freewidth.errors import InputError
from freewidth.pool.numerals import numeral
from freewidth.pool.options import quoted
from freewidth.pool.table import Table

_WORD = re.compile(
    r"(grand |sub-? ?)?totals?|sum|summe|gesamt|tota(al|le|lt|ux)|average|avg|mean|合计|合計|总计|итого",
    re.IGNORECASE,
)
_PHRASE = re.compile(rf"({_WORD.pattern})(\W.*)?|.*\W(sub)?total|all", re.IGNORECASE)
_SEARCHED_THROUGHOUT = 50_000  # rows; in a longer table only the last few can be totals
_LAST_FEW = 5
_ROUNDING = 2e-3


def without_totals(table: Table) -> Table:
    assert table.lines is not None
    if table.size < 3:
        return table
    marked = _marked_rows(table)
    last = table.size - 1
    if not marked and not _may_be_bare_total(table):
        return table
    numbers = [column.numbers() for column in table.columns if column.kind == "numbers"]
    plain = np.ones(table.size, dtype=bool)
    plain[list(marked) or last] = False
    totals = []
    start = 0
    for row in sorted(marked):
        block = np.arange(start, row)
        if _adds_up(numbers, row, block) or (
            row in (0, *range(last - 2, last + 1)) and _adds_up(numbers, row, plain)
        ):
            totals.append(row)
        start = row + 1
    word = marked.get(last, "")
    unexplained = (
        last not in totals and _WORD.fullmatch(word.rstrip(":")) and [*marked.values()].count(word) == 1
    )
    if numbers and (unexplained or (not marked and _adds_up(numbers, last, plain, exactly=True))):
        why = f"starts with {quoted(word)}" if word else "is the sum of the rows above it"
        raise InputError(
            f"Line {table.lines[last]} {why}, so it may be a totals row. "
            "Pass --skip-footer 1 to leave it out, or --skip-footer 0 to keep it."
        )
    if not totals:
        return table
    where = ", ".join(str(table.lines[row]) for row in totals[:5]) + ", ..." * (len(totals) > 5)
    return table.take(np.delete(np.arange(table.size), totals)).noting(
        f"Left out the totals on line {where}."
    )


def _marked_rows(table: Table) -> dict[int, str]:
    marked = {}
    for position, column in enumerate(table.columns):
        throughout = position < 3 and table.size <= _SEARCHED_THROUGHOUT
        rows = np.arange(0 if throughout else max(0, table.size - _LAST_FEW), table.size)
        texts = column.texts(rows)
        if words := set(filter(_PHRASE.fullmatch, set(texts))):
            marked |= {row: text for row, text in zip(rows.tolist(), texts, strict=True) if text in words}
    # A word that marks this many rows is a label.
    return marked if len(marked) <= max(2, table.size // 3) else {}


def _may_be_bare_total(table: Table) -> bool:
    """Whether the last row has no words, and a number that stands out from those just above it."""
    last = np.arange(max(0, table.size - _LAST_FEW), table.size)
    stands_out = False
    for column in table.columns:
        texts = column.texts(last)
        if column.kind == "text" and texts[-1]:
            return False
        if column.kind == "numbers" and numeral(texts[-1]):
            sizes = [np.nanmin(np.abs(found[:2])) for found in map(numeral, texts) if found]
            stands_out |= bool(sizes[-1] > 2 * np.median(sizes))
    return stands_out


def _adds_up(numbers: list[np.ndarray], row: int, others: np.ndarray, exactly: bool = False) -> bool:
    """Whether most of a row's numbers are the sums, or else the means, of the other rows' numbers."""
    given = matches = 0
    for column in numbers:
        if not np.isfinite(column[row]):
            continue
        parts = column[others]
        parts = parts[np.isfinite(parts)]
        given += 1
        if np.count_nonzero(parts) >= (4 if exactly else 1):
            with np.errstate(over="ignore", invalid="ignore"):
                targets = [parts.sum()] if exactly else [parts.sum(), parts.mean()]
                matches += np.isclose(column[row], targets, rtol=1e-9 if exactly else _ROUNDING, atol=0).any()
    if exactly:
        # In one column alone that can be chance, unless the row's other cells are blank.
        return 2 * matches > given and (matches > 1 or given < len(numbers))
    return 2 * matches >= given
