"""One sheet of an xlsx workbook."""

import io
import posixpath
import re
import zipfile
import zlib
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from freewidth.errors import InputError
from freewidth.pool import limits
from freewidth.pool.columns import text_of
from freewidth.pool.grid import table_of_rows
from freewidth.pool.layout import HEAD_ROWS, find_layout
from freewidth.pool.numerals import notation_of
from freewidth.pool.options import ReadOptions, listed, quoted, suggestion
from freewidth.pool.table import Table, mentioned_names, name_key

_CELL_WITH_CONTENT = re.compile(rb"""c [^<>]{0,100}?\br=["']([A-Z]{1,7})(\d{1,10})["'][^<>/]{0,200}>(?!</)""")
_BYTES_PER_CELL = 100  # in the reader's own grid, and then as a Python object
# A grid this large and this empty comes from a stray cell, not from data.
_SPARSE_CELLS, _SPARSE_RATIO = 10_000_000, 20
_UNREADABLE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    EOFError,
    LookupError,
    NotImplementedError,
    OSError,
    RuntimeError,
    ValueError,
)


def read_workbook(data: bytes, options: ReadOptions) -> Table:
    try:
        rows, first_line, notes = _chosen_sheet(data, options)
    except InputError:
        raise
    except _UNREADABLE as error:
        raise InputError(
            f"The file is a zip archive but not a readable xlsx workbook ({quoted(str(error))}). "
            "Save the table as xlsx or CSV, or an array with numpy.save."
        ) from error
    skipped = max(0, (options.skip_rows or 0) - first_line + 1)
    rows = rows[skipped:]
    lines = range(first_line + skipped, first_line + skipped + len(rows))
    head = [list(map(text_of, row)) for row in rows[:HEAD_ROWS]]
    layout = find_layout(head, lines, options)
    typed_in = (cell for row in rows[layout.start : HEAD_ROWS] for cell in row if isinstance(cell, str))
    notation = notation_of(typed_in, options.decimal)
    return table_of_rows(rows[layout.start :], lines[layout.start :], layout, notation, options).noting(
        *notes
    )


def _chosen_sheet(data: bytes, options: ReadOptions) -> tuple[list[list[Any]], int, list[str]]:
    """The sheet's rows, the number of the first, and a note if there was a choice."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check_memory("The unpacked workbook", 2 * sum(part.file_size for part in archive.infolist()))
    parts = _sheet_parts(archive)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if options.sheet is not None:
        names = [_named_sheet(str(options.sheet), [sheet.name for sheet in sheets])]
    wanted = mentioned_names(options)
    tables = []
    for name in names:
        _check_extent(archive, parts[name], name)
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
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
    notes = [f"Read sheet {quoted(sheet.name)}; --sheet chooses {listed(others)}."] if others else []
    return _rows_of(sheet), (sheet.start or (0, 0))[0] + 1, notes


def _named_sheet(wanted: str, names: list[str]) -> str:
    by_key = {str(position): name for position, name in enumerate(names, 1)}
    by_key |= {name.strip().casefold(): name for name in names}
    if wanted.strip().casefold() not in by_key:
        raise InputError(f"The workbook has no sheet {quoted(wanted)}. {suggestion(wanted, names, 'sheets')}")
    return by_key[wanted.strip().casefold()]


def _rows_of(sheet: Any) -> list[list[Any]]:
    rows = [
        [cell.value if isinstance(cell, CellError) else cell for cell in row]
        if CellError in map(type, row)
        else row
        for row in sheet.to_python(preserve_errors=True, empty_as_none=True)
    ]
    # A label merged down over several rows belongs to each of them.
    top, left = sheet.start or (0, 0)
    for (first, column), (last, last_column) in sheet.merged_cell_ranges:
        if column == last_column and first > top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return rows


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
    width = sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))
    if height * width > max(_SPARSE_CELLS, _SPARSE_RATIO * count):
        raise InputError(
            f"Sheet {quoted(name)} reaches column {letters.decode()} and row {height:,} but is nearly empty. "
            "Delete the stray cells outside the table, or choose another with --sheet."
        )
    limits.check_shape(f"Sheet {quoted(name)}", height, width, _BYTES_PER_CELL)
