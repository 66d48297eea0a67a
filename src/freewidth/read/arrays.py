"""Arrays in memory and in .npy files."""

import io
import math
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np

from freewidth import limits
from freewidth.errors import InputError
from freewidth.phrases import quoted
from freewidth.read.columns import column_of
from freewidth.read.table import Table

NPY_MAGIC = b"\x93NUMPY"


def read_npy(stream: BinaryIO) -> np.ndarray:
    """Check what the header claims against the file's length and the limits before reading on."""
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    try:
        old = np.lib.format.read_magic(stream) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, _, dtype = read_header(stream)
        if dtype.hasobject:
            raise InputError(
                "The .npy file holds pickled Python objects, which could run code and are never loaded. "
                "Save an array of numbers, and give labels in a table with --labels."
            )
        if math.prod(shape) * dtype.itemsize > size - stream.tell() or min(shape, default=0) < 0:
            raise InputError(
                f"The .npy file claims the shape {shape} but holds only {size:,} bytes. "
                "It was cut short or damaged; save it again."
            )
        _check_shape(shape, dtype)
        stream.seek(0)
        return np.lib.format.read_array(stream, allow_pickle=False)
    except InputError:
        raise
    except (ValueError, SyntaxError, TypeError, OverflowError, TokenError) as error:
        raise InputError(f"The .npy file is damaged ({quoted(str(error))}). Save it again.") from error


def array_or_table(data: Any) -> np.ndarray | Table:
    """Numbers stay one array, the caller's own if it is one. Rows that hold text become a table."""
    if hasattr(data, "toarray"):  # a SciPy sparse matrix
        _check_shape(data.shape, data.dtype)
        data = data.toarray()
    if isinstance(data, np.ma.MaskedArray) and data.dtype.kind in "biuf":
        data = np.ma.filled(data.astype(float), math.nan)
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise InputError("The data's rows differ in length. Give every row the same features.") from error
    if array.ndim == 0:
        raise InputError(f"The data must be a path, a frame or an array, not {quoted(repr(data))}.")
    _check_shape(array.shape, array.dtype)
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind not in "OUST":
        raise InputError(f"The array holds {array.dtype} values. Convert it to real numbers.")
    return table_of_array(array)


def table_of_array(array: np.ndarray) -> Table:
    columns = [array] if array.ndim == 1 else array.T
    return Table(tuple(column_of(str(position), cells) for position, cells in enumerate(columns, 1)))


def _check_shape(shape: tuple[int, ...], dtype: np.dtype) -> None:
    if len(shape) not in (1, 2):
        raise InputError(
            f"The array has the shape {shape}. Give one row for each item, as from reshape(len(array), -1)."
        )
    # The array itself and its scaled float64 copy. Other types are first made float64 too; bits are packed.
    copies = 0 if dtype == np.dtype(bool) else 1 if dtype in (np.dtype(np.float32), np.dtype(float)) else 2
    cell_bytes = dtype.itemsize + 8 * copies
    limits.check_shape("The array", shape[0], math.prod(shape[1:]), cell_bytes)
