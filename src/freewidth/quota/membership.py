"""From a pool's group columns to the sets and cells that quotas count."""

import numpy as np

from freewidth.pool.model import Pool
from freewidth.quota.model import Membership


def membership_of(pool: Pool) -> Membership:
    columns = [(grouping.codes, len(grouping.labels)) for grouping in pool.groupings]
    columns = columns or [(np.zeros(pool.size, np.int32), 1)]
    starts = np.cumsum([0, *(width for _, width in columns)], dtype=np.int64)
    included = np.asarray(pool.included, np.int64)
    if len(columns) == 1 and (sizes := np.bincount(columns[0][0], minlength=columns[0][1])).all():
        return Membership(
            np.array(columns[0][0], np.int32), np.arange(len(sizes))[:, None], sizes, starts, included
        )
    cell_of = np.zeros(pool.size, np.int32)
    cell_sets = np.empty((1, 0), np.int64)
    for start, (codes, width) in zip(starts[:-1], columns, strict=True):
        keys = codes if len(cell_sets) == 1 else cell_of.astype(np.int64) * width + codes
        used, cell_of, cell_sizes = _renumber(keys, len(cell_sets) * width)
        cell_sets = np.column_stack([cell_sets[used // width], start + used % width])
    return Membership(
        cell_of=cell_of,
        cell_sets=cell_sets,
        cell_sizes=cell_sizes,
        column_starts=starts,
        included=included,
    )


def _renumber(keys: np.ndarray, key_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The keys in use, each row's index among them, and how many rows have each."""
    if key_count > 4 * len(keys):
        used, index, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        return used.astype(np.int64), index.astype(np.int32), sizes
    # Counting is linear, where `unique` would sort every row.
    sizes = np.bincount(keys, minlength=key_count)
    used = np.flatnonzero(sizes)
    index_of = np.zeros(key_count, np.int32)
    index_of[used] = np.arange(len(used))
    return used, index_of[keys], sizes[used]
