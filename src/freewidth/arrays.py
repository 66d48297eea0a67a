"""Small array tools that stay linear, or nearly, on millions of rows."""

from collections.abc import Iterator

import numpy as np


def spans(size: int, length: int) -> Iterator[slice]:
    length = max(1, length)
    return (slice(start, min(start + length, size)) for start in range(0, size, length))


def union(*parts: np.ndarray) -> np.ndarray:
    """The distinct numbers, ascending. NumPy's own goes through a hash table, which is many times slower."""
    merged = np.sort(np.concatenate(parts))
    first = np.ones(len(merged), np.bool_)
    first[1:] = merged[1:] != merged[:-1]
    return merged[first]


def order_by(keys: np.ndarray, key_count: int) -> np.ndarray:
    """A stable order. NumPy sorts 16-bit keys by radix."""
    return np.argsort(keys.astype(np.uint16) if key_count <= 2**16 else keys, kind="stable")


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the `count` largest values, in no order."""
    if count >= len(values):
        return np.arange(len(values))
    return np.argpartition(values, len(values) - count)[len(values) - count :]


def best_of_each(keys: np.ndarray, merits: np.ndarray, count: int | np.ndarray) -> np.ndarray:
    """The positions of the `count` largest merits under each key. Counts may differ by key."""
    sizes = np.bincount(keys, minlength=np.size(count))
    counts = np.broadcast_to(count, len(sizes))
    by_key, stops = order_by(keys, len(sizes)), np.cumsum(sizes)
    kept = [by_key[np.repeat(sizes <= counts, sizes)]]
    for key in np.flatnonzero(sizes > counts):
        positions = by_key[stops[key] - sizes[key] : stops[key]]
        kept.append(positions[largest(merits[positions], counts[key])])
    return np.concatenate(kept)


def unit_rows(vectors: np.ndarray, in_place: bool = False) -> np.ndarray:
    """Each row, none of them zero, at length 1 in float64."""
    units = vectors if in_place else np.empty(vectors.shape)
    for span in spans(len(vectors), (1 << 18) // vectors.shape[1]):
        part = vectors[span].astype(float)
        part /= np.abs(part).max(axis=1, keepdims=True)  # so that squares cannot overflow
        units[span] = part / np.sqrt(np.einsum("ij,ij->i", part, part))[:, None]
    return units
