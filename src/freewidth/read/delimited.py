"""CSV, TSV and whitespace-separated text."""

import csv
import mmap
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from freewidth import limits
from freewidth.arrays import spans
from freewidth.errors import InputError
from freewidth.options import WHITESPACE, ReadOptions
from freewidth.phrases import quoted
from freewidth.read.columns import Column, NumberColumn, SeriesColumn
from freewidth.read.grid import table_of_rows, tidy_table
from freewidth.read.layout import HEAD_ROWS, Layout, find_layout
from freewidth.read.numerals import Notation, is_plain, notation_of, numeral
from freewidth.read.table import Table, column_names, is_id_name, mentioned, mentioned_names, name_key

_SEPARATORS = ("\t", ";", "|", ",", WHITESPACE)  # a tie goes to the one least likely to be part of a cell
_HEAD_BYTES = 2**18
_LINE = re.compile(rb".+\n?|\n")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_LEADING_ZERO_OR_LONG = re.compile(r"0\d+|\d{16,}")


class MappedFile(mmap.mmap):
    """A big file's bytes where they lie. polars maps the same file, so they are never copied."""

    path: Path


Bytes = bytes | MappedFile


@dataclass(frozen=True)
class ReadParameters:
    as_written: bool = False  # no cell is turned into a number on the way
    bulk_bytes: int = 2**20  # below this size the standard library has finished before polars is imported


USUAL = ReadParameters()


@dataclass(frozen=True)
class _Dialect:
    separator: str
    padded: bool = False  # a space follows each separator

    def rows(self, data: Bytes, skipped: int, width: int = 0) -> Iterator[tuple[int, list[str]]]:
        """Each row with the line that it starts on."""
        spanned: list[str] = []  # the lines of the current row

        def text() -> Iterator[str]:
            for found in islice(_LINE.finditer(data), skipped, None):
                spanned.append(line := found[0].decode())
                yield line.strip().replace("\t", " ") + "\n" if self.separator == WHITESPACE else line

        csv.field_size_limit(2**31 - 1)  # a cell may hold a whole document
        padded = self.padded or self.separator == WHITESPACE
        reader = csv.reader(text(), delimiter=self.separator, skipinitialspace=padded, strict=True)
        line = skipped + 1
        while True:
            spanned.clear()
            try:
                row = next(reader, None)
            except csv.Error as error:
                if self.separator == "\t":
                    break
                raise InputError(
                    f"Line {line} has a quotation mark that is not closed at the end of its cell. "
                    'Inside a quoted cell, write "" for one mark.'
                ) from error
            if row is None:
                return
            # Two stray marks may seem to quote tabs that in fact divide whole rows.
            if self.separator == "\t" and "\t" in "".join(row):
                widths = {part.count("\t") + 1 for part in spanned if part.strip()}
                if widths == {width} or (len(spanned) > 1 and len(widths) == 1):
                    break
            yield line, row
            line, width = line + len(spanned), max(width, len(row))
        # Tab-separated files are often written with no quoting at all.
        rest = bytes(data).decode().split("\n")[line - 1 :]
        yield from enumerate((row.rstrip("\r").split("\t") for row in rest), line)


def read_delimited(data: Bytes, options: ReadOptions, parameters: ReadParameters) -> Table:
    """`data` is UTF-8."""
    if re.search(rb"\r(?!\n)", data[:_HEAD_BYTES]):
        data = re.sub(rb"\r+\n", b"\n", data).replace(b"\r", b"\n")
    if len(_CONTROL.findall(data[:1000])) > max(2, len(data[:1000]) // 20):
        raise InputError(
            "The file is not a table in a known format. If it is text, name its encoding, as in "
            "--encoding utf-16-le; otherwise save it as CSV, xlsx, Parquet, JSON Lines or .npy."
        )
    skipped = options.skip_rows or 0
    declared = re.match(rb'"?sep=([,;|\t])"?\r?\n', data)
    separator = options.separator or (declared and declared[1].decode()) or _likeliest(data, skipped, options)
    sample, mark = data[:_HEAD_BYTES], separator.encode()
    dialect = _Dialect(
        separator, 2 * sample.count(mark + b" ") > sample.count(mark) or mark + b' "' in sample
    )
    lines, head = _head(dialect, data, skipped)
    layout = _fit_header(find_layout(head, lines, options), head, dialect, data)
    body = head[layout.start :]
    notation = notation_of((cell for row in body for cell in row[:200]), options.decimal, separator == ";")
    above = lines[layout.start] - 1 if body else 0
    typed = set() if parameters.as_written else _plain_number_columns(body, layout, notation, options)
    big = body and len(data) > parameters.bulk_bytes
    if big and (columns := _read_bulk(data, dialect, above, layout, notation, typed)):
        numbered = np.arange(above + 1, above + 1 + len(columns[0]), dtype=np.int32)
        table = tidy_table(columns, numbered, layout, options)
    else:
        limits.check_memory("Reading this file line by line", 15 * len(data))
        rows = dict(dialect.rows(data, above, layout.width)) if body else {}
        if separator == "\t":
            rows = {line: _without_doubled_tabs(row, layout.width) for line, row in rows.items()}
        # A cell may hold line breaks. Rows are numbered as a spreadsheet shows them, but the notes
        # that `migration` reads count lines of text.
        numbers = list(rows if options.stated else range(above + 1, above + 1 + len(rows)))
        table = table_of_rows(list(rows.values()), numbers, layout, notation, options)
    return table.read_with(separator=separator, decimal=notation.mark)


def _head(dialect: _Dialect, data: Bytes, skipped: int) -> tuple[list[int], list[list[str]]]:
    lines, rows, size = [], [], 0
    for line, row in dialect.rows(data, skipped):
        limits.check_shape("The table", 1, len(row))
        lines.append(line)
        rows.append(row)
        size += sum(map(len, row))
        if (len(rows) >= HEAD_ROWS and size) or (len(rows) >= 20 and size > _HEAD_BYTES):
            break
    return lines, rows


def _likeliest(data: Bytes, skipped: int, options: ReadOptions) -> str:
    """The separator that cuts the first lines into the most table-like rows."""
    wanted = mentioned_names(options)
    sample = data[: 4 * _HEAD_BYTES]
    fits = {}
    for separator in _SEPARATORS:
        if separator.encode() in sample or (separator == WHITESPACE and b"\t" in sample):
            parses = True
            try:
                rows = [row for row in _head(_Dialect(separator, padded=True), data, skipped)[1] if any(row)]
            except InputError:  # the right separator will report it
                parses = False
                lines = sample.decode(errors="ignore").splitlines()[:HEAD_ROWS]
                rows = [line.split(separator) for line in lines]
            if fit := _fit(rows, separator, wanted):
                fits[separator] = (fit[0], parses, *fit[1:])
    best = max(fits, key=fits.__getitem__, default=None)
    if best is None or best == ",":
        # One column of 1,5 and 2,5 looks just like two columns of whole numbers under a title.
        first, *rest = sample.decode(errors="ignore").split()[:HEAD_ROWS] or [""]
        if "," not in first and any("," in cell for cell in rest) and all(map(numeral, rest)):
            if options.decimal is None:
                raise InputError(
                    f"The lines under {quoted(first)} could be one column of numbers or two. "
                    "Say which with --decimal comma, --decimal point or --separator comma."
                )
            return "\t"
    return best or ","


def _fit(rows: list[list[str]], separator: str, wanted: set[str]) -> tuple[bool, bool, bool, float] | None:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return None
    width = max(widths, key=lambda width: (widths[width], width))
    names_found = any(len(row) > 1 and wanted & set(map(name_key, row[:1000])) for row in rows[:30])
    start = next(index for index, row in enumerate(rows) if len(row) == width)
    if 3 * sum(widths.values()) < len(rows) and not names_found:
        return None
    even = [row[:50] for row in rows if len(row) == width]
    cells = [cell for row in even[-10:] for cell in row]
    numbers = sum(1 for cell in cells if numeral(cell)) / len(cells)
    if separator == WHITESPACE:
        # Spaces are mostly just part of the text, or padding after the real separator.
        whole_name = any(name_key("".join(row)) in wanted for row in rows[:30])
        if whole_name or not (numbers or names_found) or any(cell[-1:] in (",", ";", "|") for cell in cells):
            return None
    regular = len(even) >= 0.8 * (len(rows) - start)
    headed = not any(map(numeral, even[0])) and numbers > 0
    # Commas and spaces also stand inside numbers and words, so they must make more numbers to win.
    plausible = numbers if separator in (",", WHITESPACE) else float(numbers > 0)
    return bool(names_found), regular, headed, plausible


def _fit_header(layout: Layout, head: list[list[str]], dialect: _Dialect, data: Bytes) -> Layout:
    """Allow for NumPy's `# ` before the names, and for R, which writes no name above its row names."""
    body = [row for row in head[layout.start :] if any(row)]
    if layout.header is None or not body:
        return layout
    header = list(layout.header)
    if dialect.separator == "\t":
        header = _without_doubled_tabs(header, max(map(len, body)))
    if dialect.separator == WHITESPACE and header[0] == "#" and len(header) == len(body[0]) + 1:
        header.pop(0)
    header[0] = header[0].removeprefix("# ")
    one_more = all(len(row) == len(header) + 1 and row[-1].strip() for row in body)
    row_names = one_more and len({row[0] for row in body}) == len(body) and all(all(row) for row in body)
    row_names = row_names and not all("." in row[0] and is_plain(row[0]) for row in body)
    if row_names and (dialect.separator != "," or b'\n"' in data[:_HEAD_BYTES]):
        header.insert(0, "")
    return replace(layout, header=tuple(header), width=len(header))


def _without_doubled_tabs(row: list[str], width: int) -> list[str]:
    """Tabs doubled to line columns up leave a row too long by exactly its empty cells."""
    if len(row) > width and any(row[width:]) and len(cells := [cell for cell in row if cell]) == width:
        return cells
    return row


def _plain_number_columns(
    body: list[list[str]], layout: Layout, notation: Notation, options: ReadOptions
) -> set[int]:
    """The columns that polars can parse straight to numbers, because their spelling will not matter."""
    if not notation.reads_points:
        return set()
    spelled = mentioned(options.id, options.group, options.by)
    typed = set()
    for position, name in enumerate(column_names(layout.header, layout.width)):
        if {name_key(name), str(position + 1)} & spelled or is_id_name(name):
            continue
        cells = [row[position].strip() for row in body if position < len(row) and row[position].strip()]
        if cells and all(is_plain(cell) and not _LEADING_ZERO_OR_LONG.fullmatch(cell) for cell in cells):
            typed.add(position)
    return typed


def _read_bulk(
    data: Bytes, dialect: _Dialect, above: int, layout: Layout, notation: Notation, typed: set[int]
) -> list[Column] | None:
    """Columns by polars; None if the file bends the CSV rules, and so must be read line by line."""
    import polars as pl

    if (dialect.padded or dialect.separator == WHITESPACE) and data.find(b'"', 0) >= 0:
        return None
    if dialect.separator == WHITESPACE:
        data = b"\n".join(b" ".join(line.split()) for line in bytes(data).split(b"\n"))
    if data[:2] == b"x^":  # polars would take it for a zlib stream
        data, above = b"\n" + bytes(data), above + 1
    names = column_names(layout.header, layout.width)
    sample = data[: 4 * _HEAD_BYTES]
    # Counting the lines takes a pass, which only a file that may be near a limit is worth.
    if sample.count(b"\n") * len(data) // len(sample) * len(names) > limits.MAX_ROWS // 2:
        rows = sum(data[span].count(b"\n") for span in spans(len(data), len(sample)))
        limits.check_shape("The table", rows - above, len(names), cell_bytes=16)

    # A cell such as n/a fails the typed read; as text it can be named in a message.
    for numeric in (typed, set()) if typed else (typed,):
        schema = {name: pl.Float64 if i in numeric else pl.String for i, name in enumerate(names)}
        with suppress(pl.exceptions.PolarsError):
            series = pl.read_csv(
                data.path if isinstance(data, MappedFile) else data,
                glob=False,
                has_header=False,
                skip_lines=above,
                separator=dialect.separator,
                schema=schema,
            ).get_columns()
            texts = (cells for cells in series if cells.dtype == pl.String and dialect.separator == "\t")
            if any(cells.str.contains("\t", literal=True).any() for cells in texts):
                return None
            # Popped, so that each series is freed as soon as it has been copied.
            return [
                NumberColumn(name, series.pop(0).to_numpy())
                if position in numeric
                else SeriesColumn(name, series.pop(0).fill_null(""), notation)
                for position, name in enumerate(names)
            ]
    return None
