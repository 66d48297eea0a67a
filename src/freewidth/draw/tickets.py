"""Each row's place in a draw. Saved results depend on every step here, which docs/draw.md sets out."""

import hashlib
import math
import re
from dataclasses import replace

import numpy as np

from freewidth.arrays import spans
from freewidth.pool.groups import CROSS
from freewidth.pool.ids import ColumnIds
from freewidth.pool.model import Pool
from freewidth.quota.pick import places_among_equals
from freewidth.read.columns import Column, NumberColumn, SeriesColumn

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_CELLS_AT_ONCE = 2**16
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)
_NUMERAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def tickets(pool: Pool, seed: int) -> np.ndarray:
    """A uint64 for each row, from the seed and the row's id or else its cells. The lowest wins."""
    key = np.full(pool.size, _number(f"ticket {seed}"))
    if pool.cells:
        drawn = _with_scores(_stirred(key, _of_cells(pool)), pool, slice(None))
    else:
        assert isinstance(pool.ids, ColumnIds)
        drawn = _stirred(key, _of_texts(pool.ids.column))
    if len(rows := _repeated(drawn)):
        state, names = _with_scores(drawn[rows], pool, rows), {column.name for column in pool.cells}
        for grouping in pool.groupings:
            # Labels that are among the cells add nothing, and naming a group column must change no ticket.
            if grouping.name not in names and not names.issuperset(grouping.name.split(CROSS)):
                state = _stirred(state, np.array(list(map(_number, grouping.labels)))[grouping.codes[rows]])
        drawn[rows] = _stirred(state, _copies_before(state))
    return drawn


def with_tickets(pool: Pool, seed: int) -> Pool:
    return replace(pool, tickets=tickets(pool, seed))


def _number(text: str) -> np.uint64:
    return np.frombuffer(hashlib.sha256(text.encode(errors="surrogatepass")).digest(), "<u8")[0]


def _stirred(state: np.ndarray, words: np.ndarray | np.uint64) -> np.ndarray:
    """One output of SplitMix64, from the two combined."""
    state = state ^ words
    state += _GOLDEN
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= state >> np.uint64(shift)
        state *= np.uint64(factor)
    state ^= state >> np.uint64(31)
    return state


def _utf8(column: Column) -> tuple[bytes, np.ndarray]:
    """The texts end to end, and the length of each."""
    if isinstance(column, SeriesColumn):
        texts = column.values.str.strip_chars()
        return texts.str.join("").item().encode(), texts.str.len_bytes().to_numpy().astype(np.int64)
    if isinstance(column, NumberColumn) and column.values.dtype.kind in "iu":
        return _digits(column.values)
    encoded = [text.encode(errors="surrogatepass") for text in column.texts(np.arange(len(column)))]
    return b"".join(encoded), np.fromiter(map(len, encoded), np.int64, len(encoded))


def _digits(numbers: np.ndarray) -> tuple[bytes, np.ndarray]:
    """Whole numbers in decimals, a place at a time, which is far quicker than NumPy's own conversion."""
    is_negative = numbers < 0
    rest = np.where(is_negative, -numbers.astype(np.uint64), numbers.astype(np.uint64))
    width = 1 + len(str(rest.max()))
    letters, lengths = np.zeros((width, len(rest)), np.uint8), is_negative.astype(np.int64)
    letters[0] = is_negative * ord("-")
    for place in range(width - 1, 0, -1):
        is_written = (rest > 0) | (place == width - 1)
        tens = rest // np.uint64(10)
        letters[place] = ((rest - tens * np.uint64(10)).astype(np.uint8) + ord("0")) * is_written
        rest, lengths = tens, lengths + is_written
    return letters.T.tobytes().translate(None, b"\0"), lengths


def _of_texts(column: Column) -> np.ndarray:
    """Start from each text's length, and stir in its bytes eight at a time. An empty text gives 0."""
    joined, lengths = _utf8(column)
    word_at = np.ndarray(len(joined) + 1, "<u8", joined + bytes(8), strides=(1,))
    state = lengths.astype(np.uint64) * _GOLDEN
    rows, starts, left = np.arange(len(lengths)), np.cumsum(lengths) - lengths, lengths
    while (unread := left > 0).any():
        rows, starts, left = rows[unread], starts[unread], left[unread]
        state[rows] = _stirred(state[rows], word_at[starts] & _FIRST_BYTES[np.minimum(left, 8)])
        starts, left = starts + 8, left - 8
    return state


def _of_cells(pool: Pool) -> np.ndarray:
    """A sum over each row's cells, so that the order of the columns does not count."""
    total = np.zeros(pool.size, np.uint64)
    for column in pool.cells:
        is_numeric = isinstance(column, NumberColumn)
        cells = (column.values if is_numeric else _words_of_text(column)).reshape(pool.size, -1)
        places = _stirred(np.arange(cells.shape[1], dtype=np.uint64), _number(column.name))
        if pool.metric == "precomputed":
            places[:] = 0  # the columns of a distance matrix move with its rows
        for part in spans(pool.size, _CELLS_AT_ONCE // max(len(places), 1)):
            total[part] += _stirred(_bits(cells[part]) if is_numeric else cells[part], places).sum(axis=1)
    return total


def _words_of_text(column: Column) -> np.ndarray:
    """A numeral counts as its number, since other rows decide whether a column is read as text."""
    if isinstance(column, SeriesColumn):
        numbers = column.values.str.strip_chars().cast(float, strict=False).to_numpy()
    else:
        texts = column.texts(np.arange(len(column)))
        numbers = np.array([float(text) if _NUMERAL.fullmatch(text) else math.nan for text in texts])
    return np.where(np.isfinite(numbers), _bits(numbers), _of_texts(column))


def _bits(numbers: np.ndarray) -> np.ndarray:
    """Of each number as a float64, with 0 for −0 and for a missing one."""
    numbers = numbers.astype(np.float64)
    return np.where(np.abs(numbers) > 0, numbers, 0.0).view(np.uint64)


def _with_scores(state: np.ndarray, pool: Pool, rows: np.ndarray | slice) -> np.ndarray:
    return state if pool.scores is None else _stirred(state, _bits(pool.scores[rows]))


def _repeated(values: np.ndarray) -> np.ndarray:
    """The positions of the values that occur more than once."""
    if np.diff(np.sort(values)).all():
        return np.empty(0, np.int64)
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.flatnonzero(counts[index] > 1)


def _copies_before(values: np.ndarray) -> np.ndarray:
    return places_among_equals(np.unique(values, return_inverse=True)[1]).astype(np.uint64)
