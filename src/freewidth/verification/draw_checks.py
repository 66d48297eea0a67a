"""A saved draw, worked out again row by row in Python's own integers, by the rules of docs/draw.md."""

import hashlib
import math
import re
import struct
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import accumulate

import numpy as np

from freewidth.pool.model import Pool
from freewidth.read.columns import NumberColumn

_WORD, _GOLDEN = 2**64, 0x9E3779B97F4A7C15


class _SavedMix:
    def __init__(self, pool: Pool, gains: np.ndarray | None, packed: np.ndarray) -> None:
        content = zlib.decompressobj().decompress(packed.astype("<u4").tobytes())
        numbers = np.frombuffer(content, "<i8")
        lines, kinds, self.unit = numbers[:3].tolist()
        positions, weights, seats = np.split(numbers[3:], [kinds, kinds + lines])
        self.weights: list[int] = weights.tolist()
        self.seats = seats.reshape(lines, kinds)
        self.gains = np.zeros(pool.size) if gains is None else gains
        named = np.flatnonzero(np.isin(pool.positions, positions))
        row_at = dict(zip(pool.positions[named].tolist(), named.tolist(), strict=True))
        members = np.array([row_at[position] for position in positions.tolist()], np.int64)

        def traits(rows: np.ndarray) -> Iterable[tuple[float, ...]]:
            columns = (self.gains, *(grouping.codes for grouping in pool.groupings))
            return zip(*(column[rows].tolist() for column in columns), strict=True)

        rows = np.setdiff1d(np.flatnonzero(np.isin(self.gains, self.gains[members])), pool.included)
        alike = defaultdict(list)
        for row, key in zip(rows.tolist(), traits(rows), strict=True):
            alike[key].append(row)
        self.kinds = [alike.pop(key) for key in traits(members)]


def chances_of(pool: Pool, gains: np.ndarray | None, packed: np.ndarray) -> np.ndarray:
    """Every row's chance under a saved mix."""
    mix, chances = _SavedMix(pool, gains, packed), np.zeros(pool.size)
    chances[pool.included] = 1
    for rows, seats in zip(mix.kinds, mix.seats.T.tolist(), strict=True):
        chances[rows] = sum(map(int.__mul__, mix.weights, seats)) / (sum(mix.weights) * mix.unit * len(rows))
    return chances


def draw_faults(
    pool: Pool,
    gains: np.ndarray | None,
    seed: int,
    packed: np.ndarray,
    chosen_positions: Iterable[int],
    k: int,
    admits: Callable[[np.ndarray], bool],
) -> list[str]:
    """What is wrong with a saved draw. Whether some other mix would be fairer is not checked."""
    try:
        mix = _SavedMix(pool, gains, packed)
    except (zlib.error, ValueError, KeyError):
        return ["The saved mix does not fit this pool."]
    sizes = np.array([len(rows) for rows in mix.kinds], np.int64)
    if (
        min(mix.unit, *mix.weights) < 1
        or ((mix.seats < 0) | (mix.seats > sizes * mix.unit)).any()
        or (mix.seats.sum(axis=1) != (k - len(pool.included)) * mix.unit).any()
    ):
        return [f"The saved mix is no distribution over selections of {k:,} rows."]

    def selection(kinds: list[list[int]], counts: list[int]) -> np.ndarray:
        rows = [row for kind, count in zip(kinds, counts, strict=True) if count for row in kind[:count]]
        return np.array(sorted(rows + pool.included.tolist()), np.int64)

    number = int.from_bytes(hashlib.sha256(f"draw {seed}".encode()).digest(), "little")
    rest, point = divmod(number, sum(mix.weights))
    line = next(line for line, end in enumerate(accumulate(mix.weights)) if point < end)
    counts = _rounded(mix.seats[line].tolist(), rest % mix.unit, mix.unit)
    contested = [kind[0] for kind, count in zip(mix.kinds, counts, strict=True) if 0 < count < len(kind)]
    ticket = tickets_of(pool, seed, np.flatnonzero(np.isin(mix.gains, mix.gains[contested])))
    winners = selection([sorted(kind, key=lambda row: ticket.get(row, 0)) for kind in mix.kinds], counts)

    faults = []
    if sorted(pool.positions[winners].tolist()) != sorted(chosen_positions):
        faults.append(f"The chosen rows are not those that seed {seed} draws.")
    for seats in mix.seats.tolist():
        # The rounding changes only at these offsets.
        for offset in {-total % mix.unit for total in accumulate(seats)}:
            rows = selection(mix.kinds, _rounded(seats, offset, mix.unit))
            if not admits(rows):
                return [*faults, "A selection of the saved mix breaks the quota."]
            if not _tie(mix.gains[rows], mix.gains[winners]):
                return [*faults, "The selections of the saved mix differ in score."]
    return faults


def _rounded(seats: list[int], offset: int, unit: int) -> list[int]:
    if unit == 1:
        return seats
    ends = accumulate(seats)
    return [
        (end + offset) // unit - (end - own + offset) // unit for own, end in zip(seats, ends, strict=True)
    ]


def _tie(first: np.ndarray, second: np.ndarray) -> bool:
    rounding = 2.0**-52 * (np.abs(first).sum() + np.abs(second).sum())
    return math.isclose(math.fsum(first), math.fsum(second), rel_tol=1e-9, abs_tol=rounding)


def tickets_of(pool: Pool, seed: int, rows: np.ndarray) -> dict[int, int]:
    """The tickets of ascending rows. With a row must come all others that have its score."""
    key = _digest(f"ticket {seed}")

    def with_score(state: int, row: int) -> int:
        return state if pool.scores is None else _stir(state, _bits(pool.scores[row]))

    if pool.cells:
        sums = zip(rows.tolist(), _cell_sums(pool, rows), strict=True)
        first = {row: with_score(_stir(key, total), row) for row, total in sums}
        seen = Counter(first.values())
        repeated = [row for row, state in first.items() if seen[state] > 1]
    else:
        ids = pool.ids.of(np.arange(pool.size))
        first, uses = {row: _stir(key, _text_word(ids[row])) for row in rows.tolist()}, Counter(ids)
        repeated = [row for row in first if uses[ids[row]] > 1]
    names = {column.name for column in pool.cells}
    apart = [each for each in pool.groupings if each.name not in names and set(each.name.split("+")) - names]
    copies: Counter[int] = Counter()
    for row in repeated:
        state = with_score(first[row], row)
        for grouping in apart:
            state = _stir(state, _digest(grouping.labels[grouping.codes[row]]))
        first[row] = _stir(state, copies[state])
        copies[state] += 1
    return first


def _cell_sums(pool: Pool, rows: np.ndarray) -> list[int]:
    sums = [0] * len(rows)
    for column in pool.cells if len(rows) else ():
        is_numeric = isinstance(column, NumberColumn)
        parts = column.values[rows].reshape(len(rows), -1).T.tolist() if is_numeric else [column.texts(rows)]
        for index, cells in enumerate(parts):
            place = 0 if pool.metric == "precomputed" else _stir(index, _digest(column.name))
            words = {
                cell: _stir(_bits(float(cell)) if is_numeric else _cell_word(cell), place)
                for cell in set(cells)
            }
            sums = [(total + words[cell]) % _WORD for total, cell in zip(sums, cells, strict=True)]
    return sums


def _cell_word(text: str) -> int:
    is_numeral = re.fullmatch(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?", text, re.ASCII | re.IGNORECASE)
    return _bits(float(text)) if is_numeral and math.isfinite(float(text)) else _text_word(text)


def _text_word(text: str) -> int:
    content = text.encode(errors="surrogatepass")
    state = len(content) * _GOLDEN % _WORD
    for start in range(0, len(content), 8):
        state = _stir(state, int.from_bytes(content[start : start + 8], "little"))
    return state


def _bits(number: float) -> int:
    return 0 if number == 0 or math.isnan(number) else int.from_bytes(struct.pack(">d", number))


@lru_cache(maxsize=2**14)
def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:8], "little")


def _stir(state: int, word: int) -> int:
    state = ((state ^ word) + _GOLDEN) % _WORD
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % _WORD
    state = (state ^ state >> 27) * 0x94D049BB133111EB % _WORD
    return state ^ state >> 31
