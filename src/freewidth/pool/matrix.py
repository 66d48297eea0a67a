"""A distance matrix that the user worked out: square, not negative, and symmetric but for rounding."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from freewidth import limits
from freewidth.errors import InputError
from freewidth.phrases import quoted
from freewidth.read.columns import Column, NumberColumn, column_of
from freewidth.read.table import Table, column_names

# Of the larger of two values. A square root makes an error of ε in a squared distance one of √ε.
_NOISE = {np.dtype(np.float16): 2e-3, np.dtype(np.float32): 5e-4}
_DOUBLE_NOISE = 1e-6
_TILE = 256
_NOT_SIMILARITIES = "Give distances, not similarities."


def from_pairs(table: Table) -> Table:
    """A list of id, id and distance as a named matrix with NaN for absent pairs; any other table as it is."""
    if len(table.columns) != 3 or table.columns[2].kind != "numbers":
        return table
    *ends, lengths = table.columns
    numbered = table.size > 3 and all(text.isdigit() for column in ends for text in column.sample())
    if not numbered and any(column.kind != "text" for column in ends):
        return table
    index: dict[str, int] = {}
    pairs = zip(*(column.texts(np.arange(table.size)) for column in ends), strict=True)
    first, second = np.array([[index.setdefault(name, len(index)) for name in pair] for pair in pairs]).T
    limits.check_matrix(len(index))
    limits.check_shape("The matrix of these pairs", len(index), len(index), cell_bytes=24)
    matrix, given = np.full((len(index), len(index)), np.nan), lengths.numbers()
    matrix[first, second] = given
    for row in np.flatnonzero(matrix[first, second] != given)[:1].tolist():
        raise InputError(
            f"The pair {quoted(ends[0].text(row))}, {quoted(ends[1].text(row))} has the distance "
            f"{quoted(lengths.text(row))}, which is no number or not its only one. Give it one distance."
        )
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    header = ("", *index)
    corner, *names = column_names(header, len(header))
    columns = (column_of(corner, list(index)), *map(NumberColumn, names, matrix.T))
    return replace(table, columns=columns, header=header, lines=None, frame=None, index=())


def name_column(columns: Sequence[Column], size: int) -> Column | None:
    """The column before the distances that names the rows, if there is one."""
    if not columns:
        return None
    repeats_header = len(columns) == size + 1 and columns[0].texts(np.arange(size)) == [
        c.name for c in columns[1:]
    ]
    return columns[0] if repeats_header or columns[0].kind == "text" else None


def in_row_order(columns: list[Column], names: Column | None, first_rules: bool) -> list[Column]:
    """Columns that carry the rows' names are put in the rows' order."""
    by_name = {column.name: column for column in columns}
    if names is None or len(names) != len(columns):
        return columns
    order = names.texts(np.arange(len(names)))
    if set(order) == set(by_name):
        return [by_name[name] for name in order]
    if not first_rules and any(
        name in by_name and by_name[name] is not c for name, c in zip(order, columns, strict=True)
    ):
        stray = next((name for name in order if name not in by_name), max(order, key=order.count))
        raise InputError(
            f"The matrix's row {quoted(stray)} has no column of its own. Name rows and columns alike."
        )
    return columns


def check_square(rows: int, columns: int) -> None:
    if min(rows, columns) == 1 < max(rows, columns):
        raise InputError(
            f"The distances are one flat (condensed) list of {rows * columns:,} numbers, whose order "
            "cannot be known. Give the square matrix; scipy.spatial.distance.squareform makes it from "
            "the output of pdist."
        )
    if rows != columns:
        raise InputError(
            f"A distance matrix must be square, and this one has {rows:,} rows and {columns:,} columns. "
            "If these are features, choose another --metric; else set --header, --id or --ignore."
        )
    limits.check_matrix(rows)


def distance_matrix(
    given: np.ndarray, precision: np.dtype, names: Column | None, checked: bool = True
) -> np.ndarray:
    """An exactly symmetric matrix with a zero diagonal; `given` itself if it is one already."""

    def pair(row: int, column: int) -> str:
        named = (
            f" ({quoted(names.text(row))}, {quoted(names.text(column))})" if names else " (counting from 0)"
        )
        return f"The distance from row {row} to row {column}{named} is {given[row, column]:g}"

    if not np.isfinite([given.min(), given.max()]).all():
        given = _whole(given)
        if not np.isfinite(given).all():
            row, column = divmod(int(np.argmin(np.isfinite(given))), len(given))
            raise InputError(
                f"{pair(row, column).replace('is nan', 'is missing')}. Give every pair a finite distance."
            )
    noise = _NOISE.get(precision, _DOUBLE_NOISE) if precision.kind == "f" else 0
    rounding = 8 * float(np.finfo(precision).eps) if precision.kind == "f" else 0

    @cache
    def near_and_unit(row: int) -> tuple[float, float]:
        """Zero has no size to be relative to. It is judged by the row's nearest distance, or by the 1 of
        1 − similarity, lowered to the row's median where the distances are small."""
        others = np.delete(given[row], row)
        others = np.sort(others[others > 0])
        return (others[0], min(1.0, others[(len(others) - 1) // 2])) if len(others) else (0.0, 0.0)

    for row in np.flatnonzero(given.min(axis=1) < 0).tolist() if checked else ():
        column = int(np.where(np.arange(len(given)) == row, np.inf, given[row]).argmin())
        if -given[row, column] > max(rounding, min(noise, _DOUBLE_NOISE)) * near_and_unit(row)[1]:
            raise InputError(f"{pair(row, column)}, which is negative. {_NOT_SIMILARITIES}")
    for row in np.flatnonzero(given.diagonal()).tolist() if checked else ():
        if abs(given[row, row]) > noise * max(near_and_unit(row)):
            raise InputError(f"{pair(row, row)}, and the diagonal must be 0. {_NOT_SIMILARITIES}")

    matrix = np.maximum(given, 0) if given.min() < 0 or given.diagonal().any() else given
    for top in range(0, len(given), _TILE):
        for left in range(top, len(given), _TILE):
            rows, columns = slice(top, top + _TILE), slice(left, left + _TILE)
            upper, lower = matrix[rows, columns], matrix[columns, rows].T
            gap = np.abs(upper - lower)
            if not gap.any():
                continue
            # Whole numbers carry no rounding noise.
            whole = (upper == np.round(upper)) & (lower == np.round(lower)) & (upper < 2**24)
            wrong = gap > np.where(whole, 0, noise * np.maximum(upper, lower))
            for row, column in (np.argwhere(wrong) + np.array([top, left])).tolist() if checked else ():
                if gap[row - top, column - left] <= rounding * near_and_unit(row)[1]:
                    continue
                raise InputError(
                    f"{pair(row, column)}, but the way back is {given[column, row]:g}, so the matrix is not "
                    "symmetric. Give one distance for each pair, such as the mean of the two."
                )
            matrix = given.copy() if matrix is given else matrix
            mean = upper / 2 + lower / 2
            matrix[rows, columns], matrix[columns, rows] = mean, mean.T
    if matrix is not given:
        np.fill_diagonal(matrix, 0)
    return matrix


def _whole(given: np.ndarray) -> np.ndarray:
    """A triangle with its other half, and a blank diagonal as zeros. Any other blank stays."""
    blank, above = np.isnan(given), ~np.tri(len(given), dtype=bool)
    is_triangle = blank[above].all() or blank.T[above].all()
    matrix = np.where(blank & is_triangle, given.T, given)
    np.fill_diagonal(matrix, np.where(blank.diagonal(), 0, given.diagonal()))
    return matrix
