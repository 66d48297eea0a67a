"""Each row's place in a draw. Saved results depend on every step here, which docs/draw.md sets out."""

import hashlib
from dataclasses import replace

import numpy as np

from freewidth.arrays import spans
from freewidth.pool.model import Pool

_CELLS_AT_ONCE = 2**16
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)


def tickets(pool: Pool, seed: int) -> np.ndarray:
    """A uint64 for each row, from the seed and the row's id or else its cells. The lowest wins."""
    key = _number(f"ticket {seed}")
    if pool.unscaled is None:
        drawn = _of_texts(key, *pool.ids.utf8())
        shared = _repeated(drawn)
    else:
        drawn, shared = np.full(pool.size, key), np.arange(pool.size)
    if len(shared):
        drawn[shared] = _with_cells(drawn[shared], pool, shared)
        _tell_copies_apart(drawn)
    return drawn


def with_tickets(pool: Pool, seed: int) -> Pool:
    return replace(pool, tickets=tickets(pool, seed))


def _number(text: str) -> np.uint64:
    return np.frombuffer(hashlib.sha256(text.encode(errors="surrogatepass")).digest(), "<u8")[0]


def _stirred(state: np.ndarray, words: np.ndarray) -> np.ndarray:
    """One output of SplitMix64, from the two combined."""
    state = state ^ words
    state += np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= state >> np.uint64(shift)
        state *= np.uint64(factor)
    state ^= state >> np.uint64(31)
    return state


def _of_texts(key: np.uint64, joined: bytes, lengths: np.ndarray) -> np.ndarray:
    """Stir in each text's length, and then its bytes eight at a time."""
    word_at = np.ndarray(len(joined) + 1, "<u8", joined + bytes(8), strides=(1,))
    state = _stirred(np.full(len(lengths), key), lengths.astype(np.uint64))
    rows, starts, left = np.arange(len(lengths)), np.cumsum(lengths) - lengths, lengths
    while (unread := left > 0).any():
        rows, starts, left = rows[unread], starts[unread], left[unread]
        state[rows] = _stirred(state[rows], word_at[starts] & _FIRST_BYTES[np.minimum(left, 8)])
        starts, left = starts + 8, left - 8
    return state


def _with_cells(state: np.ndarray, pool: Pool, rows: np.ndarray) -> np.ndarray:
    if pool.scores is not None:
        state = _stirred(state, _bits(pool.scores[rows]))
    for grouping in pool.groupings:
        state = _stirred(state, np.array(list(map(_number, grouping.labels)))[grouping.codes[rows]])
    features = pool.unscaled
    if features is not None and features.size:
        # A row of a distance matrix lists its cells in file order, so their places must not count.
        places = np.arange(features.shape[1], dtype=np.uint64) * (pool.metric != "precomputed")
        places = _stirred(places, np.zeros_like(places))
        for part in spans(len(rows), _CELLS_AT_ONCE // len(places)):
            state[part] = _stirred(state[part], _stirred(_bits(features[rows[part]]), places).sum(axis=1))
    return state


def _bits(numbers: np.ndarray) -> np.ndarray:
    """Adding zero turns -0.0 into 0.0."""
    return (numbers.astype(np.float64) + 0.0).view(np.uint64)


def _repeated(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.flatnonzero(np.isin(values, twice)) if len(twice) else np.empty(0, np.int64)


def _tell_copies_apart(drawn: np.ndarray) -> None:
    """Stir in how many earlier rows have the same number, so that each copy has a ticket of its own."""
    order = np.argsort(drawn, kind="stable")
    ordered, index = drawn[order], np.arange(len(drawn))
    earlier = index - np.maximum.accumulate(index * (ordered != np.roll(ordered, 1)))
    drawn[order] = np.where(earlier, _stirred(ordered, earlier.astype(np.uint64)), ordered)
