"""Tables for spreadsheets: the chosen rows with every column as it was written, and frames of our own."""

import csv
import datetime
import math
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from freewidth.errors import InputError
from freewidth.files import spreadsheet_safe, write_atomically
from freewidth.geometry.metrics import metric_named
from freewidth.options import ReadOptions
from freewidth.phrases import quoted
from freewidth.pool.roles import Inputs, find_roles, open_inputs
from freewidth.read.arrays import table_of_array
from freewidth.read.columns import CellColumn, Column, text_of
from freewidth.read.delimited import USUAL, ReadParameters
from freewidth.read.sources import STANDARD_INPUT, is_path
from freewidth.read.table import column_names

if TYPE_CHECKING:
    import polars as pl

ROW_FORMATS = (".csv", ".tsv", ".xlsx", ".parquet")
# A number that comes back from a spreadsheet or a float with the same digits.
_FAITHFUL_NUMBER = re.compile(r"(?=.{1,15}$)-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_SHEET_COLUMNS, _SHEET_ROWS, _CELL_LENGTH = 16_384, 1_048_575, 32_767


@dataclass(frozen=True)
class _Output:
    name: str  # as written
    cells: list[Any]
    spelled_numbers: bool = False  # text that a typed format should hold as numbers
    series: Any = None  # the same cells with their polars type, where the source had one


def check_target(path: str | os.PathLike[str], inputs: Iterable[Any]) -> None:
    """Refuse an output that is one of the inputs under any name. Inputs that are no paths are passed over."""
    for source in filter(is_path, inputs):
        for name in {os.path.expanduser(source), os.fspath(source).removeprefix("@")}:
            with suppress(OSError, UnicodeError):  # what does not exist is not overwritten
                if os.path.samestat(os.stat(0 if name == STANDARD_INPUT else name), os.stat(path)):
                    raise InputError(f"The output {os.fspath(path)!r} is also an input. Choose another name.")


def write_rows(
    data: Any,
    options: ReadOptions,
    positions: Sequence[int] | np.ndarray,
    path: str | os.PathLike[str],
    parameters: ReadParameters = USUAL,
) -> None:
    """`positions` count the data rows as given. The extension of `path` chooses the format."""
    suffix = Path(path).suffix.lower()
    if suffix not in ROW_FORMATS:
        raise InputError(
            f"Cannot write rows to {quoted(Path(path).name)}. End the name with {', '.join(ROW_FORMATS)}."
        )
    check_target(path, [data, options.labels, *_items(options.include), *_items(options.exclude)])
    inputs = open_inputs(data, options, replace(parameters, as_written=True))
    outputs, decimal_comma = _outputs(inputs, options, np.asarray(positions, dtype=np.int64))
    if suffix == ".xlsx":
        write_atomically(path, lambda scratch: _write_workbook(outputs, "Selection", scratch))
    elif suffix == ".parquet":
        write_atomically(path, lambda scratch: _write_parquet(outputs, scratch))
    else:
        separator = "\t" if suffix == ".tsv" else ";" if decimal_comma else ","
        write_atomically(path, lambda scratch: _write_text(outputs, separator, scratch))


def write_frame(frame: "pl.DataFrame", title: str, path: str | os.PathLike[str]) -> None:
    """The extension of `path`, one of `ROW_FORMATS`, chooses the format. Text stays text in each."""
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        if frame.height > _SHEET_ROWS:
            raise InputError(f"A sheet holds {_SHEET_ROWS:,} rows at most. Write .csv or .parquet.")
        outputs = [_Output(series.name, series.to_list()) for series in frame]
        write_atomically(path, lambda scratch: _write_workbook(outputs, title, scratch))
    elif suffix == ".parquet":
        write_atomically(path, frame.write_parquet)
    else:
        separator = "\t" if suffix == ".tsv" else ","
        write_atomically(path, lambda scratch: _write_frame_as_text(frame, separator, scratch))


def _write_frame_as_text(frame: "pl.DataFrame", separator: str, path: Path) -> None:
    import polars as pl

    columns, is_ascii = [], "".join(frame.columns).isascii()
    for series in frame:
        if series.dtype in (pl.String, pl.Enum):
            series = series.cast(pl.String)
            is_ascii = is_ascii and not series.str.contains(r"[^\x00-\x7f]").any()
            # Only a cell that starts with a sign can be a formula, which spares a call for the others.
            if suspects := series.filter(series.str.contains(r"^[^\w]")).unique().to_list():
                series = series.replace(suspects, list(map(spreadsheet_safe, suspects)))
        columns.append(series)
    names = column_names(list(map(spreadsheet_safe, frame.columns)), frame.width)
    safe = pl.DataFrame(dict(zip(names, columns, strict=True)))
    safe.write_csv(path, separator=separator, include_bom=not is_ascii)


def _items(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]


def _outputs(inputs: Inputs, options: ReadOptions, rows: np.ndarray) -> tuple[list[_Output], bool]:
    tables = list(inputs.tables)
    roles = find_roles(inputs, options)
    if len(rows) and rows.max() >= inputs.size:
        raise InputError("The data has fewer rows than when it was measured. Run the selection again.")

    def output(name: str, column: Column) -> _Output:
        cells = column.cells(rows)
        spelled = [*column.sample(), *cells] if isinstance(column, CellColumn) else [None]
        plain = all(isinstance(c, str) and (not c or _FAITHFUL_NUMBER.fullmatch(c)) for c in spelled)
        return _Output(name, cells, plain and any(spelled) and column is not roles.id)

    outputs = []
    for table in tables:
        for position, column in enumerate(table.columns):
            found = output(column.name if table.header is None else table.header[position], column)
            if table.frame is not None:
                series = table.frame[:, position].gather(rows)
                stored = series.dtype.is_float() or hasattr(series.dtype, "ext_name")
                cells = found.cells if stored else series.to_list()
                found = _Output(found.name, cells, series=series)
            outputs.append(found)
    outputs += [output(column.name, column) for columns in inputs.arrays.values() for column in columns]
    if isinstance(array := inputs.data.content, np.ndarray):
        outputs.insert(0, _Output("row", rows.tolist()))
        chosen = array[np.ix_(rows, rows)] if metric_named(options.metric).is_matrix else array[rows]
        outputs += [_Output(c.name, c.cells(np.arange(len(rows)))) for c in table_of_array(chosen).columns]
    columns = (column for table in tables for column in table.columns)
    return outputs, any(isinstance(column, CellColumn) and column.notation.mark == "," for column in columns)


def _write_text(outputs: list[_Output], separator: str, path: Path) -> None:
    table = [[output.name, *map(text_of, output.cells)] for output in outputs]
    # Without a byte-order mark, Excel garbles anything but ASCII.
    encoding = "utf-8" if all(cell.isascii() for column in table for cell in column) else "utf-8-sig"
    with path.open("w", encoding=encoding, errors="replace", newline="") as stream:
        writer = csv.writer(stream, delimiter=separator)
        writer.writerows(map(spreadsheet_safe, row) for row in zip(*table, strict=True))


def _write_workbook(outputs: list[_Output], title: str, path: Path) -> None:
    import xlsxwriter

    longest = max(len(text_of(cell)) for output in outputs for cell in [output.name, *output.cells])
    if len(outputs) > _SHEET_COLUMNS or longest > _CELL_LENGTH:
        raise InputError(
            "The rows have more columns or longer cells than a sheet holds. Write .csv or .parquet."
        )
    with (
        path.open("wb") as stream,
        xlsxwriter.Workbook(stream, {"in_memory": True, "remove_timezone": True}) as book,
    ):
        sheet = book.add_worksheet(title)
        style = cache(lambda pattern: book.add_format({"num_format": pattern}))
        for column, output in enumerate(outputs):
            sheet.write_string(0, column, output.name, book.add_format({"bold": True}))
            for row, cell in enumerate(output.cells, 1):
                text = text_of(cell)
                if not text:
                    continue
                if output.spelled_numbers:
                    pattern = re.sub(r"\d", "0", "0" + "".join(text.partition(".")[1:]))
                    sheet.write_number(row, column, float(text), style(pattern))
                elif isinstance(cell, bool):
                    sheet.write_boolean(row, column, cell)
                elif isinstance(cell, int | float) and (
                    abs(cell) < 10**15 or (isinstance(cell, float) and math.isfinite(cell))
                ):
                    sheet.write_number(row, column, cell)
                elif isinstance(cell, datetime.date) and cell.year >= 1900:
                    pattern = "yyyy-mm-dd" + " hh:mm:ss" * (" " in text)
                    sheet.write_datetime(row, column, cell, style(pattern))
                else:
                    sheet.write_string(row, column, text)
        sheet.freeze_panes(1, 0)
        sheet.autofit()


def _write_parquet(outputs: list[_Output], path: Path) -> None:
    import polars as pl

    def series(output: _Output) -> pl.Series:
        if output.series is not None:
            return output.series
        if output.spelled_numbers:
            kind = pl.Float64 if any("." in cell for cell in output.cells) else pl.Int64
            return pl.Series([cell or None for cell in output.cells], dtype=pl.String).cast(kind)
        kinds = set(map(type, output.cells)) - {type(None)}
        if len(kinds) == 1 and issubclass(kinds.pop(), bool | int | float | datetime.date | list):
            with suppress(TypeError, OverflowError):
                return pl.Series(output.cells)
        return pl.Series([None if cell is None else text_of(cell) for cell in output.cells], dtype=pl.String)

    names = column_names([output.name for output in outputs], len(outputs))
    with path.open("wb") as stream:
        pl.DataFrame(dict(zip(names, map(series, outputs), strict=True))).write_parquet(stream)
