"""Cells that cannot be used. They are gathered first, because their rows may yet leave the pool."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from freewidth.errors import InputError
from freewidth.phrases import counted, quoted
from freewidth.pool.labels import MISSING
from freewidth.pool.model import Grouping
from freewidth.read.columns import Column, NumberColumn, VectorColumn
from freewidth.read.numerals import is_missing
from freewidth.read.table import place

_FILL_OR_DROP = "Fill it in, or pass --drop-missing to leave such rows out."


@dataclass(frozen=True)
class Flaw:
    rows: np.ndarray  # ascending
    explain: Callable[[int], str]  # what is wrong in a row, and the remedy
    missing: bool = False  # whether --drop-missing removes these rows
    lines: np.ndarray | None = None  # of all rows, in the file that holds the cells
    column: str = ""  # its name

    def message(self, row: int, count: int) -> str:
        where = place(row, None if self.lines is None else int(self.lines[row]))
        return f"In {where}, {self.explain(row)}" + (f" {count:,} rows are affected." if count > 1 else "")


def missing_cells(column: Column, rows: np.ndarray, needed: str) -> Flaw:
    def explain(row: int) -> str:
        text = column.text(row)
        empty = "is empty or NaN" if isinstance(column, NumberColumn) else "is empty"
        state = f"holds {quoted(text)}" if text else empty
        return f"column {quoted(column.name)} {state} where {needed} is needed. {_FILL_OR_DROP}"

    return Flaw(rows, explain, missing=True, column=column.name)


def number_flaws(column: Column, remedy: str = "") -> list[Flaw]:
    """The cells of a column of numbers or vectors that are missing, and those that hold something else."""
    numbers = column.numbers()
    with np.errstate(over="ignore", invalid="ignore"):
        if numbers.dtype.kind != "f" or np.isfinite(numbers.sum()):
            return []
    if isinstance(column, VectorColumn):
        return [_vector_flaw(column)]
    rows = np.flatnonzero(~np.isfinite(numbers))
    texts, codes = column.take(rows).distinct()
    missing = np.array([is_missing(text) for text in texts], dtype=bool)[codes]

    def explain(row: int) -> str:
        return (
            f"column {quoted(column.name)} holds {quoted(column.text(row))}, which is not a number like the "
            f"others in it. Correct it{remedy}."
        )

    return [
        missing_cells(column, rows[missing], "a number"),
        Flaw(rows[~missing], explain, column=column.name),
    ]


def _vector_flaw(column: VectorColumn) -> Flaw:
    def explain(row: int) -> str:
        position = int(np.argmin(np.isfinite(column.values[row])))
        where = (
            f"entry {position + 1} of column {quoted(column.name)}"
            if column.name
            else f"column {position + 1}"
        )
        value = str(column.values[row, position]).replace("nan", "NaN")
        return f"{where} is {value} where a finite number is needed. {_FILL_OR_DROP}"

    return Flaw(np.flatnonzero(~np.isfinite(column.values).all(axis=1)), explain, missing=True)


def surviving_rows(size: int, excluded: np.ndarray, droppable: list[Flaw]) -> np.ndarray | None:
    """A mask of the rows that stay; None if they all do."""
    gone = [rows for rows in (excluded, *(flaw.rows for flaw in droppable if flaw.missing)) if len(rows)]
    if not gone:
        return None
    kept = np.ones(size, dtype=bool)
    for rows in gone:
        kept[rows] = False
    return kept


def first_faults(flaws: list[Flaw], kept: np.ndarray | None, by: Grouping | None) -> dict[int, str]:
    """Each flawed row with the first fault of its `by` pool. A flaw that lies in no such pool is raised."""
    faults: dict[int, str] = {}
    messages: dict[int, str] = {}
    remaining = [(flaw, flaw.rows if kept is None else flaw.rows[kept[flaw.rows]]) for flaw in flaws]
    for flaw, rows in sorted((pair for pair in remaining if len(pair[1])), key=lambda pair: pair[1][0]):
        codes = np.full(len(rows), MISSING) if by is None else by.codes[rows]
        pools, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
        for pool, row, count in zip(pools.tolist(), rows[firsts].tolist(), counts.tolist(), strict=True):
            if pool == MISSING:
                raise InputError(flaw.message(row, count))
            if pool not in messages:
                # This message is saved with the other pools' results, so it tells nothing of any one row.
                state = "a missing cell" if flaw.missing else "a cell that cannot be used"
                state += f" in column {quoted(flaw.column)}" * bool(flaw.column)
                remedy = "Run without --by to see where" + ", or pass --drop-missing" * flaw.missing
                messages[pool] = f"This pool has {counted(count, 'row')} with {state}. {remedy}."
        faults.update(zip(rows.tolist(), map(messages.__getitem__, codes.tolist()), strict=True))
    return faults
