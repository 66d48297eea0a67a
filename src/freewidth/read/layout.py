"""Where a table starts among the lines that people put above it, and whether it has a header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse, pairwise
from statistics import median_high, mode

from freewidth.errors import InputError
from freewidth.geometry.metrics import metric_named
from freewidth.options import ReadOptions
from freewidth.phrases import counted, quoted_list
from freewidth.read.numerals import UNIT, is_missing, mostly_numbers, numeral
from freewidth.read.table import mentioned_names, name_key

HEAD_ROWS = 100
_ZERO = re.compile(r"-?0*[.,]?0+([eE].*)?")
_YEAR = re.compile(r"(19|20)\d\d")
# A value, though not a number that can be used: it makes its row neither a header nor a title.
_INEXACT = re.compile(r"[<>≤≥~≈]=? ?-?[\d.,]+")
_UNIT_CELL = re.compile(rf"(?:{UNIT}|[a-z]|[(\[][^\d<>]+[23]?[)\]])(/(?:{UNIT}|[a-zL]))?")
_SURVEY_IDS = '{"ImportId"'  # starts each cell of the last header row of a Qualtrics export

Row = Sequence[str]
Rows = list[list[str]]


@dataclass(frozen=True)
class Layout:
    header: tuple[str, ...] | None
    start: int  # the first data row's index among the rows looked at
    width: int
    above: int  # the file's lines above the header, or else above the first row
    notes: tuple[str, ...]


def find_layout(head: Sequence[Row], lines: Sequence[int], options: ReadOptions) -> Layout:
    """Judge from a file's first rows. `lines` says where each stands, for messages."""
    filled = {index: [cell.strip() for cell in row] for index, row in enumerate(head) if _count(row)}
    if not filled:
        raise InputError("The table is empty. Give a file with one row for each item.")
    body = list(filled.values())[len(filled) // 3 :]
    numeric = _numeric_columns(body)
    wanted = mentioned_names(options)
    top = min(filled) if options.skip_rows is not None else _top_row(filled, body, numeric, options)
    below = [row for index, row in filled.items() if index > top]
    has_header = options.header
    if has_header is None:
        has_header = _is_header(filled[top], below, numeric, wanted, lines[top], options)
    if not has_header and options.skip_rows is None:
        # Rows with gaps may stand before the first complete one.
        top = next((i for i in filled if i < top and _is_data(filled[i], numeric)), top)
        if top - 1 in filled and len(head[top - 1]) == len(head[top]) > 1 and filled[top - 1][0][:1] != "#":
            raise InputError(
                f"Line {lines[top - 1]} could be a title or a row of data. Say how many lines stand above "
                "the table with --skip-rows."
            )
    titles = sum(index < top for index in filled)
    notes = (f"Left out {counted(titles, 'line')} above the table.",) if titles else ()
    if not has_header:
        said = ("The table has no header, so its columns go by position.",) * (options.header is None)
        return Layout(None, top, mode(map(len, body)), lines[top] - 1, notes + said)
    last = next((i for i in list(filled)[titles + 1 :][:2] if filled[i][0].startswith(_SURVEY_IDS)), top)
    if last == top and len(below) > 2 and _is_units(below[0], numeric):
        last = list(filled)[titles + 1]
    settled = options.skip_rows is not None or options.first_rules or wanted & set(map(name_key, head[top]))
    if last == top and below and not settled and len(_under(below[0], numeric)[1]) == len(numeric) > 1:
        raise InputError(f"Line {lines[top]} or the next could be the header. Say which with --skip-rows.")
    said = ("Left out the units or questions under the header.",) * (last > top)
    return Layout(tuple(head[top]), last + 1, len(head[top]), lines[top] - 1, notes + said)


def _is_units(row: Row, numeric: list[int]) -> bool:
    """Whether the row names no item and holds only units. One bare unit is more likely a slip."""
    units = [cell for column, cell in enumerate(row) if not is_missing(cell) and column in numeric]
    others = [cell for column, cell in enumerate(row) if not is_missing(cell) and column not in numeric]
    if not all(map(_UNIT_CELL.fullmatch, units)) or any(cell[0] not in "([" for cell in others):
        return False
    return any(unit[0] in "([" or (len(units) > 1 and re.match(UNIT, unit)) for unit in units)


def _count(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _numeric_columns(body: list[list[str]]) -> list[int]:
    sample = body[-30:]
    columns = ([row[c] for row in sample if c < len(row)] for c in range(mode(map(len, body))))
    return [c for c, cells in enumerate(columns) if mostly_numbers(list(filterfalse(is_missing, cells)))]


def _under(row: Row, numeric: list[int]) -> tuple[list[str], list[str]]:
    """A row's numbers and its words, among the columns that hold numbers."""
    numbers: list[str] = []
    words: list[str] = []
    for cell in (row[column] for column in numeric if column < len(row)):
        if not is_missing(cell):
            (numbers if numeral(cell) or _INEXACT.fullmatch(cell) else words).append(cell)
    return numbers, words


def _is_data(row: Row, numeric: list[int]) -> bool:
    numbers, words = _under(row, numeric)
    return len(numbers) > len(words) and not row[0].endswith(":")


def _top_row(filled: dict[int, list[str]], body: Rows, numeric: list[int], options: ReadOptions) -> int:
    """The header if there is one, else the first complete row."""
    usual = median_high(map(_count, body))
    width = mode(map(len, body))
    candidates = []
    for index, row in filled.items():
        # An index column has no name, so a header may be one short.
        wide_enough = 2 * _count(row) > usual or (usual == len(row) == 2 and not row[0])
        set_apart = (len(row) != width and index + 1 not in filled) or (row[0] == "#" and len(row) < width)
        if wide_enough and not (set_apart or row[0].startswith("```") or row[0].endswith(":")):
            candidates.append(index)
            if _count(row) >= usual and _is_data(row, numeric):
                break
    if not candidates:
        return min(filled)
    wanted = mentioned_names(options)
    named = [index for index in candidates if wanted & set(map(name_key, filled[index]))] if wanted else []
    if not numeric:
        return next(iter(named), candidates[0])

    def likeness(index: int) -> tuple[bool, bool, int, int, int]:
        row = filled[index]
        # Units and headings over several columns repeat themselves or leave gaps; names do neither.
        # Of equals, the first after the last empty line: a doubtful row below it is reported, and not lost.
        rank = len(set(row[1:]) - {""}), index - sum(other < index for other in filled), -index
        if options.first_rules:
            rank = len(set(row) - {""}), index, 0
        return len(row) == width, not row[0].startswith("# "), *rank

    return max(named or candidates[:-1] or candidates, key=likeness)


def _is_header(
    row: Row, below: Rows, numeric: list[int], wanted: set[str], line: int, options: ReadOptions
) -> bool:
    if wanted and wanted & set(map(name_key, row)):
        return True
    if not below:
        return not any(map(numeral, row))
    if not numeric:
        # Among words alone, a name is what does not come back further down its column.
        return not any(cell and cell in other[i : i + 1] for i, cell in enumerate(row) for other in below)
    numbers, words = _under(row, numeric)
    if len(words) >= len(numbers):
        return bool(words)
    counts_up = _steps(numbers) == {1} and numbers[0] in ("0", "1")
    if metric_named(options.metric).is_matrix:
        # Under a header the first distance is on the diagonal; without one, the header's place holds it.
        corner = "".join(_under(below[0], numeric)[0][:1])
        return bool(words) or not row[0] or (counts_up and bool(_ZERO.fullmatch(corner)))
    others = [_under(other, numeric)[0] for other in below[:20]]
    years = len(numbers) > 1 and all(map(_YEAR.fullmatch, numbers))
    years = years and not any(all(map(_YEAR.fullmatch, other)) for other in others)
    evenly = len(numbers) > 2 and len(_steps(numbers)) == 1 and _steps(numbers) != {0}
    evenly = evenly and not any(len(_steps(other)) == 1 for other in others)
    # pandas numbers the columns that have no names, and leaves the corner above its index blank.
    if numbers[0] == "0" and (counts_up or len(numbers) == 1) and not row[0] and all(r[0] for r in below):
        return True
    if counts_up and numbers[0] == "0" and evenly and not all(c.isdigit() for r in others for c in r):
        return True
    if words and (years or evenly):
        return True
    fractions = not any(cell.lstrip("-").isdigit() for other in others for cell in other)
    if words or years or evenly or (counts_up and numbers[0] == "0" and fractions):
        raise InputError(
            f"Line {line} ({quoted_list(list(row), 4)}) could be the header or a row of data. "
            "Say which with --header or --no-header."
        )
    return False


def _steps(numbers: list[str]) -> set[int]:
    """The differences along a run of whole numbers; nothing if they are not all whole."""
    if not all(cell.isascii() and cell.isdigit() and len(cell) < 10 for cell in numbers):
        return set()
    return {int(right) - int(left) for left, right in pairwise(numbers)}
