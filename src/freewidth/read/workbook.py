"""One sheet of an xlsx, xls or ods workbook."""

import io
import posixpath
import re
import zipfile
import zlib
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

import python_calamine as calamine

from freewidth import limits
from freewidth.errors import InputError
from freewidth.options import ReadOptions
from freewidth.phrases import quoted, quoted_list, suggestion
from freewidth.read.columns import text_of
from freewidth.read.grid import table_of_rows
from freewidth.read.layout import HEAD_ROWS, find_layout
from freewidth.read.numerals import notation_of
from freewidth.read.table import Table, mentioned_names, name_key

_CELL_WITH_CONTENT = re.compile(rb"""c [^<>]{0,100}?\br=["']([A-Z]{1,7})(\d{1,10})["'][^<>/]{0,200}>(?!</)""")
_STYLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})" s="(\d{1,9})"[^<>/]{0,200}><v>[^<]')
_STYLES = "xl/styles.xml"
_BYTES_PER_CELL = 100  # in the reader's own grid, and then as a Python object
# A grid this large and this empty comes from a stray cell, not from data.
_SPARSE_CELLS, _SPARSE_RATIO = 10_000_000, 20
_DAMAGE = (calamine.CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError)


def read_workbook(data: bytes, options: ReadOptions) -> Table:
    try:
        rows, name, notes = _chosen_sheet(data, options)
    except InputError:
        raise
    except (*_DAMAGE, EOFError, LookupError, OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"The file is not a readable workbook, or has a password ({quoted(str(error))}). "
            "Save the table as plain xlsx or CSV."
        ) from error
    lines = [line for line in rows if line > (options.skip_rows or 0)]
    cells = [rows[line] for line in lines]
    head = [list(map(text_of, row)) for row in cells[:HEAD_ROWS]]
    layout = find_layout(head, lines, options)
    typed_in = (cell for row in cells[layout.start : HEAD_ROWS] for cell in row if isinstance(cell, str))
    notation = notation_of(typed_in, options.decimal)
    table = table_of_rows(cells[layout.start :], lines[layout.start :], layout, notation, options)
    return table.noting(*notes).read_with(sheet=name, decimal=notation.mark)


def _chosen_sheet(data: bytes, options: ReadOptions) -> tuple[dict[int, list[Any]], str, list[str]]:
    """The sheet's rows by their numbers, its name, and a note if there was a choice."""
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    parts = _sheet_parts(archive) if archive and "xl/workbook.xml" in archive.namelist() else {}
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    merges = not (archive and "content.xml" in archive.namelist())  # which calamine cannot see in ods
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
    if options.sheet is not None:
        names = [_named_sheet(str(options.sheet), [sheet.name for sheet in sheets])]
    wanted = mentioned_names(options)
    tables = []
    for name in names:
        if archive and parts:
            _check_extent(archive, parts[name], name)
        sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
        if sheet.height > 1 or len(names) == 1:
            top = sheet.to_python(nrows=20)
            found = wanted & {name_key(text_of(cell)) for row in top for cell in row}
            tables.append(((len(found), sheet.width > 1), sheet))
            if wanted and found == wanted and sheet.width > 1:
                break
    if not tables:
        raise InputError("No sheet of the workbook holds a table. Give a file with one row for each item.")
    sheet = max(tables, key=lambda table: table[0])[1]
    others = [name for name in names if name != sheet.name]
    notes = [f"Read sheet {quoted(sheet.name)}; --sheet chooses {quoted_list(others)}."] if others else []
    padded = _padded_cells(archive, parts[sheet.name]) if archive and parts else []
    rows = _rows_of(sheet, [] if options.first_rules else padded)
    return dict(enumerate(rows, (sheet.start or (0, 0))[0] + 1)), sheet.name, notes


def _named_sheet(wanted: str, names: list[str]) -> str:
    by_key = {str(position): name for position, name in enumerate(names, 1)}
    by_key |= {name.strip().casefold(): name for name in names}
    if wanted.strip().casefold() not in by_key:
        raise InputError(f"The workbook has no sheet {quoted(wanted)}. {suggestion(wanted, names, 'sheets')}")
    return by_key[wanted.strip().casefold()]


def _rows_of(sheet: Any, padded: list[tuple[int, int, int]]) -> list[list[Any]]:
    rows = sheet.to_python(preserve_errors=True, empty_as_none=True)
    for row in rows:
        if calamine.CellError in map(type, row):
            row[:] = [cell.value if isinstance(cell, calamine.CellError) else cell for cell in row]
    top, left = sheet.start or (0, 0)
    for number, column, digits in padded:
        if isinstance(cell := rows[number - top][column - left], float) and cell.is_integer():
            rows[number - top][column - left] = f"{int(cell):0{digits}}"
    # A label merged down over several rows belongs to each of them.
    with suppress(calamine.MergedCellsNotSupported):
        for (first, column), (last, last_column) in sheet.merged_cell_ranges:
            if column == last_column and first > top and 0 <= column - left < sheet.width:
                for row in rows[first - top + 1 : last - top + 1]:
                    row[column - left] = rows[first - top][column - left]
    return rows


def _padded_cells(archive: zipfile.ZipFile, part: str) -> list[tuple[int, int, int]]:
    """Row, column and width of each cell that a format such as 0000 shows with leading zeros."""
    styles = ElementTree.fromstring(archive.read(_STYLES) if _STYLES in archive.namelist() else "<none/>")
    codes = {style.get("numFmtId"): style.get("formatCode", "") for style in styles.iterfind("{*}numFmts/*")}
    used = [codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/*")]
    digits = {b"%d" % style: len(code) for style, code in enumerate(used) if re.fullmatch("00+", code)}
    cells = _STYLED_CELL.findall(archive.read(part)) if digits else []
    return [
        (int(row) - 1, _number(column) - 1, digits[style]) for column, row, style in cells if style in digits
    ]


def _number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """The archive member that holds each sheet."""
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in relations}
    parts = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        parts[sheet.get("name", "")] = posixpath.normpath(targets[link]).lstrip("/")
    return parts


def _check_extent(archive: zipfile.ZipFile, part: str, name: str) -> None:
    """The reader lays out a full grid up to the farthest cell, so find that cell first."""
    count, height, letters = 0, 0, b"A"
    with archive.open(part) as stream:
        tail = b""
        while chunk := stream.read(2**22):
            if cells := _CELL_WITH_CONTENT.findall(tail + chunk):
                columns, rows = zip(*cells, strict=True)
                count += len(cells)
                height = max(height, *map(int, set(rows)))
                letters = max(letters, *set(columns), key=lambda column: (len(column), column))
            tail = chunk[-400:]
    width = _number(letters)
    if height * width > max(_SPARSE_CELLS, _SPARSE_RATIO * count):
        raise InputError(
            f"Sheet {quoted(name)} reaches column {letters.decode()} and row {height:,} but is nearly empty. "
            "Delete the stray cells outside the table, or choose another with --sheet."
        )
    limits.check_shape(f"Sheet {quoted(name)}", height, width, _BYTES_PER_CELL)
