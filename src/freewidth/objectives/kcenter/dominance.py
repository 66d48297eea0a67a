"""Set covers as bit matrices, and the rows and columns that such a cover can do without."""

import numpy as np

from freewidth.arrays import order_by
from freewidth.kernels.bitset import add, at, first_from, lowest_bit, popcount, words_for
from freewidth.kernels.compiled import kernel, step
from freewidth.kernels.workers import SLICE, Job


def transposed(bits: np.ndarray, picked: np.ndarray, size: int) -> np.ndarray:
    """For each of `size` items, which of the picked sets hold it."""
    out = np.zeros((size, words_for(len(picked))), np.int64)
    _transpose(bits, picked, out)
    return out


def sizes_of(bits: np.ndarray) -> np.ndarray:
    sizes = np.empty(len(bits), np.int64)
    _count(bits, sizes)
    return sizes


def undominated_columns(by_column: np.ndarray, kinds: np.ndarray) -> Job[np.ndarray]:
    """Ascending columns such that each other one covers nothing, or no more than one of these of its kind."""
    sizes, row_count = sizes_of(by_column), by_column.shape[1] * 64
    order = order_by(row_count - sizes, row_count + 1)[: np.count_nonzero(sizes)]
    if (kind_count := int(kinds.max(initial=0)) + 1) > 1:
        order = order[order_by(kinds[order], kind_count)]
    kept, members = np.empty(len(order), np.int64), np.empty(row_count, np.int64)
    holders, progress = np.zeros((words_for(len(order)), row_count), np.int64), np.zeros(3, np.int64)
    while progress[0] < len(order):
        yield _keep_maximal(by_column, kinds, order, holders, members, kept, progress)
    return np.sort(kept[: progress[1]])


def essential_rows(by_row: np.ndarray, by_column: np.ndarray) -> np.ndarray:
    """Flags for rows that, once covered, leave no other row uncovered. No row may be empty."""
    essential = np.ones(len(by_row), np.bool_)
    _drop_supersets(by_row, by_column, essential)
    return essential


@step
def list_into(members: np.ndarray, bits: np.ndarray) -> int:
    """Write out the items of a set, and return their number."""
    count = 0
    for place in range(len(bits)):
        word = bits[place]
        while word:
            members[at(count)] = place * 64 + lowest_bit(word)
            count += 1
            word &= word - 1
    return count


@kernel
def _transpose(bits: np.ndarray, picked: np.ndarray, out: np.ndarray) -> None:
    for new in range(len(picked)):
        for place in range(bits.shape[1]):
            word = bits[at(picked[new]), place]
            while word:
                add(out[at(place * 64 + lowest_bit(word))], new)
                word &= word - 1


@kernel
def _count(bits: np.ndarray, sizes: np.ndarray) -> None:
    for item in range(len(bits)):
        size = 0
        for place in range(bits.shape[1]):
            size += popcount(bits[item, place])
        sizes[item] = size


@kernel
def _keep_maximal(
    by_column: np.ndarray,
    kinds: np.ndarray,
    order: np.ndarray,
    holders: np.ndarray,
    members: np.ndarray,
    kept: np.ndarray,
    progress: np.ndarray,
) -> int:
    """Go on through the columns, kind by kind and largest first, for one slice of work.

    `holders[w, row]` has a bit for each of the kept columns 64 w to 64 w + 63 that covers the row.
    """
    done, count, first_of_kind, work = progress[0], progress[1], progress[2], 0
    while done < len(order) and work < SLICE:
        column = order[done]
        if done and kinds[column] != kinds[order[done - 1]]:
            first_of_kind = count
        size, dominators = list_into(members, by_column[column]), 0
        for word in range(first_of_kind >> 6, (count + 63) >> 6):
            dominators = -1 << max(0, first_of_kind - 64 * word)
            for member in range(size):
                dominators &= holders[at(word), at(members[member])]
                if not dominators:
                    break
            work += 10
            if dominators:
                break
        if not dominators:
            for member in range(size):
                holders[count >> 6, at(members[member])] |= 1 << (count & 63)
            kept[count] = column
            count += 1
        done += 1
        work += 30 + 3 * size
    progress[0], progress[1], progress[2] = done, count, first_of_kind
    return work


@kernel
def _drop_supersets(by_row: np.ndarray, by_column: np.ndarray, essential: np.ndarray) -> None:
    for row in range(len(by_row) - 1, -1, -1):
        if not essential[row]:
            continue
        sharing = by_column[first_from(by_row[row], 0)]  # a superset holds the row's first column
        for place in range(len(sharing)):
            word = sharing[place]
            while word:
                other = place * 64 + lowest_bit(word)
                word &= word - 1
                if other != row and essential[other] and _is_subset(by_row[row], by_row[other]):
                    essential[other] = False


@step
def _is_subset(first: np.ndarray, second: np.ndarray) -> bool:
    place = 0
    while place < len(first) and not first[at(place)] & ~second[at(place)]:
        place += 1
    return place == len(first)
