"""Putting columns on one scale. No step depends on the order of the rows beyond rounding."""

import numpy as np

from freewidth.arrays import spans

_BLOCK_CELLS = 2**16  # stays in the processor's cache
_LANE_CELLS = 1024


def column_range(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return _down_columns(np.minimum, matrix).astype(float), _down_columns(np.maximum, matrix).astype(float)


def scaled(matrix: np.ndarray, scale: str, low: np.ndarray, high: np.ndarray, centred: bool) -> np.ndarray:
    """A new matrix under `standard`, `minmax` or `rank`. A constant column becomes zero.

    Unless `centred`, a column is shifted only towards zero. Distances are the same, and one code such as
    -1e20 cannot round the other rows together, as subtracting the least value or the mean would.
    """
    if scale == "rank":
        return _ranks(matrix)
    # A power of two brings huge and tiny columns near 1 exactly, so that nothing below overflows.
    unit = np.ldexp(1.0, -np.maximum(np.frexp(np.maximum(-low, high))[1], -1000))
    origin, span = (low if centred else np.clip(0, low, high)) * unit, high * unit - low * unit
    result = np.empty(matrix.shape)
    blocks = list(spans(len(matrix), _BLOCK_CELLS // matrix.shape[1]))
    for rows in blocks:
        np.multiply(matrix[rows], unit, out=result[rows])
        result[rows] -= origin
    if scale == "standard":
        mean = _down_columns(np.add, result) / len(result)
        squares = np.zeros(len(mean))
        for rows in blocks:
            squares += _down_columns(np.add, np.square(result[rows] - mean))
        if centred:
            result -= mean
        span = np.sqrt(squares / len(result))
    result /= np.where(span > 0, span, 1.0)
    return result


def _ranks(matrix: np.ndarray) -> np.ndarray:
    """Average ranks, stretched to run from 0 to 1."""
    result = np.zeros(matrix.shape)
    for column, values in enumerate(matrix.T):
        _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        if len(counts) > 1:
            result[:, column] = ((np.cumsum(counts) - (counts + 1) / 2) / (len(values) - 1))[codes]
    return result


def _down_columns(operation: np.ufunc, matrix: np.ndarray) -> np.ndarray:
    """NumPy reduces a tall, narrow matrix row by row; laid side by side, the rows fill its vector lanes."""
    rows, width = matrix.shape
    abreast = _LANE_CELLS // width
    if abreast < 2 or rows < 4 * abreast:
        return operation.reduce(matrix, axis=0)
    even = rows - rows % abreast
    partial = operation.reduce(matrix[:even].reshape(-1, abreast * width), axis=0).reshape(abreast, width)
    return operation.reduce(np.concatenate([partial, matrix[even:]]), axis=0)
