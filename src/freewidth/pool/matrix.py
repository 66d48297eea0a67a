"""A distance matrix that the user worked out: square, not negative, and symmetric but for rounding."""

import math
from collections.abc import Sequence

import numpy as np

from freewidth.errors import InputError
from freewidth.pool import limits
from freewidth.pool.columns import Column
from freewidth.pool.options import quoted

# Of the largest distance. A square root makes an error of ε in a squared distance one of √ε.
_NOISE = {np.dtype(np.float16): 2e-3, np.dtype(np.float32): 5e-4}
_DOUBLE_NOISE = 1e-6
_TILE = 256


def name_column(columns: Sequence[Column], size: int) -> Column | None:
    """The column before the distances that names the rows, if there is one."""
    if not columns:
        return None
    repeats_header = len(columns) == size + 1 and columns[0].texts(np.arange(size)) == [
        c.name for c in columns[1:]
    ]
    return columns[0] if repeats_header or columns[0].kind == "text" else None


def in_row_order(columns: list[Column], names: Column | None) -> list[Column]:
    """Columns that carry the rows' names are put in the rows' order."""
    by_name = {column.name: column for column in columns}
    if names is None or len(names) != len(columns):
        return columns
    order = names.texts(np.arange(len(names)))
    return [by_name[name] for name in order] if set(order) == set(by_name) else columns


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


def distance_matrix(given: np.ndarray, precision: np.dtype, names: Column | None) -> np.ndarray:
    """An exactly symmetric matrix with a zero diagonal; `given` itself if it is one already."""

    def pair(row: int, column: int) -> str:
        named = (
            f" ({quoted(names.text(row))}, {quoted(names.text(column))})" if names else " (counting from 0)"
        )
        return f"The distance from row {row} to row {column}{named} is {given[row, column]:g}"

    smallest, largest = given.min(), given.max()
    if not (math.isfinite(smallest) and math.isfinite(largest)):
        row, column = divmod(int(np.argmin(np.isfinite(given))), len(given))
        raise InputError(
            f"{pair(row, column).replace('is nan', 'is missing (NaN)')}. Give every pair a finite distance, "
            "in both halves of the matrix."
        )
    noise = _NOISE.get(precision, _DOUBLE_NOISE) * largest if precision.kind == "f" else 0
    if smallest < -noise:
        row, column = divmod(int(np.argmin(given)), len(given))
        raise InputError(f"{pair(row, column)}, which is negative. Give distances, not similarities.")
    if given[(row := int(np.argmax(given.diagonal()))), row] > noise:
        raise InputError(f"{pair(row, row)}, and the diagonal must be 0. Give distances, not similarities.")

    matrix = np.maximum(given, 0) if smallest < 0 or given.diagonal().any() else given
    for top in range(0, len(given), _TILE):
        for left in range(top, len(given), _TILE):
            rows, columns = slice(top, top + _TILE), slice(left, left + _TILE)
            upper, lower = matrix[rows, columns], matrix[columns, rows].T
            gap = np.abs(upper - lower)
            if not gap.any():
                continue
            # Whole numbers carry no rounding noise, however large the other distances are.
            wrong = (gap > noise) | (
                (gap > 0) & (upper == np.round(upper)) & (lower == np.round(lower)) & (upper < 2**24)
            )
            if wrong.any():
                row, column = np.argwhere(wrong)[0] + (top, left)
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
