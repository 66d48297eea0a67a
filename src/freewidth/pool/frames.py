"""Tables whose cells already have types: data frames, Parquet, JSON, and plain Python collections."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from freewidth.errors import InputError
from freewidth.pool import limits
from freewidth.pool.columns import Column, NumberColumn, SeriesColumn, VectorColumn, column_of, text_of
from freewidth.pool.delimited import BULK_BYTES
from freewidth.pool.options import quoted
from freewidth.pool.table import Table, column_names

if TYPE_CHECKING:
    import polars as pl

_STRETCHES, _STRETCH_ROWS = 4, 64


def table_of_frame(data: Any) -> Table | None:
    """None if `data` is not a frame, a dict of columns, a list of records or a structured array."""
    if _is_from(data, "pandas", "DataFrame"):
        return _from_pandas(data)
    if _is_from(data, "polars", "LazyFrame"):
        return _from_polars(data.collect())
    if _is_from(data, "polars", "DataFrame"):
        return _from_polars(data)
    if _is_from(data, "pyarrow", "Table") or _is_from(data, "pyarrow", "RecordBatch"):
        import polars as pl

        names = column_names(data.column_names, data.num_columns)
        return replace(
            _from_polars(pl.DataFrame(data.rename_columns(names))), header=tuple(data.column_names)
        )
    if isinstance(data, np.ndarray) and data.dtype.names:
        return _from_columns({name: data[name] for name in data.dtype.names})
    if isinstance(data, Mapping):
        return _from_columns(data)
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        return _from_records(data)
    return None


def column_of_values(name: str, values: Any) -> Column:
    """One value for each row, from a series, an array or a list."""
    if _is_from(values, "pandas", "Series") or _is_from(values, "pandas", "Index"):
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf":
            return NumberColumn(name, values.to_numpy())
        if values.dtype.name in ("str", "string", "category"):
            # One Python string for each distinct value, not one for each row.
            codes, distinct = values.factorize()
            return column_of(name, np.fromiter([*distinct.tolist(), None], object)[codes])
        return column_of(name, np.where(values.isna(), None, values.astype(object).to_numpy()))
    if _is_from(values, "polars", "Series"):
        return _from_series(name, values)
    if hasattr(values, "to_pylist"):
        return column_of(name, values.to_pylist())
    if isinstance(values, np.ma.MaskedArray):
        return column_of(name, values.tolist())
    if hasattr(values, "__array__"):
        values = np.asarray(values)
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        if values.ndim == 1 or (values.ndim == 2 and values.dtype.kind in "biuf"):
            return column_of(name, values)
    elif isinstance(values, Sequence) and not isinstance(values, str | bytes):
        return column_of(name, values)
    raise InputError(
        f"{quoted(name)} must be a column's name or hold one value for each row, not {quoted(repr(values))}."
    )


def read_parquet(data: bytes) -> Table:
    import polars as pl

    try:
        scan = pl.scan_parquet(data)
        width = sum(getattr(kind, "size", 1) for kind in scan.collect_schema().dtypes())
        rows = scan.select(pl.len()).collect().item()
        limits.check_shape("The Parquet file", rows, width, cell_bytes=16)
        limits.check_memory("The Parquet file", 2 * _bytes_of_long_cells(scan, rows))  # and a working copy
        return _from_polars(scan.collect())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(
            f"The Parquet file cannot be read ({quoted(str(error))}). Export it again."
        ) from error


def _bytes_of_long_cells(scan: "pl.LazyFrame", rows: int) -> int:
    """The size of the text and lists, whose lengths no header gives, judged from a few stretches of rows."""
    import polars as pl

    names = [
        name
        for name, kind in scan.collect_schema().items()
        if kind in (pl.String, pl.Binary, pl.List, pl.Struct)
    ]
    if not names or not rows:
        return 0
    length = min(_STRETCH_ROWS, -(-rows // _STRETCHES))
    starts = np.linspace(0, rows - length, _STRETCHES, dtype=int).tolist()
    sampled = sum(scan.slice(start, length).collect()[names].estimated_size() for start in starts)
    return int(sampled * rows / (length * _STRETCHES))


def read_json(data: bytes) -> Table:
    """JSON Lines, or one array of objects."""
    if len(data) > BULK_BYTES and data.lstrip()[:1] == b"{":
        import polars as pl

        # What polars cannot read is read below, where the line at fault is known.
        with suppress(pl.exceptions.PolarsError):
            return _from_polars(pl.read_ndjson(data, infer_schema_length=None))
    limits.check_memory("Reading this JSON", 10 * len(data))
    if data.lstrip()[:1] == b"[":
        records = _parse_json(data, 0)
        return _from_records(records)
    lines = {number: line for number, line in enumerate(data.splitlines(), 1) if line.strip()}
    table = _from_records([_parse_json(line, number - 1) for number, line in lines.items()])
    return replace(table, lines=np.array(list(lines), dtype=np.int32))


def _parse_json(text: bytes, lines_above: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = lines_above + getattr(error, "lineno", 1)
        raise InputError(
            f"Line {line} is not valid JSON ({getattr(error, 'msg', 'too large')}). "
            "Write one object on each line."
        ) from error


def _is_from(value: Any, library: str, kind: str) -> bool:
    """Whoever holds such an object has imported its library, so there is no need to."""
    return isinstance(value, getattr(sys.modules.get(library), kind, ()))


def _table(header: Iterable[Any], series: Sequence[Any]) -> Table:
    written = tuple(
        " ".join(map(text_of, name)) if isinstance(name, tuple) else text_of(name) for name in header
    )
    columns = tuple(map(column_of_values, column_names(written, len(written)), series))
    for column in columns:
        if len(column) != len(columns[0]):
            raise InputError(
                f"Column {quoted(column.name)} has {len(column):,} values and {quoted(columns[0].name)} "
                f"has {len(columns[0]):,}. Give each column one value for each row."
            )
    return Table(columns, written)


def _from_columns(columns: Mapping[Any, Any]) -> Table:
    return _table(columns, list(columns.values()))


def _from_records(records: Sequence[Any]) -> Table:
    for row, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise InputError(
                f'Record {row} (counting from 0) is not an object such as {{"x": 1}}. Make it one.'
            )
    names = dict.fromkeys(name for record in records for name in record)
    limits.check_shape("The table", len(records), len(names))
    return _from_columns({name: [record.get(name) for record in records] for name in names})


def _from_pandas(frame: Any) -> Table:
    header, series = list(frame.columns), [values for _, values in frame.items()]
    # An index that only numbers the rows says nothing that their positions do not.
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if (name is not None or values.dtype.kind not in "iu") and name not in header:
            header.append(f"__index_level_{level}__" if name is None else name)
            series.append(values)
    table = _table(header, series)
    return replace(table, index=tuple(column.name for column in table.columns[frame.shape[1] :]))


def _from_polars(frame: "pl.DataFrame") -> Table:
    return replace(_table(frame.columns, frame.get_columns()), frame=frame)


def _from_series(name: str, series: "pl.Series") -> Column:
    import polars as pl

    kind = series.dtype
    if (
        isinstance(kind, pl.List)
        and len(widths := series.list.len().drop_nulls().unique()) == 1
        and widths[0]
    ):
        series = series.list.to_array(widths[0])
        kind = series.dtype
    if isinstance(kind, pl.Array) and (kind.inner.is_numeric() or kind.inner == pl.Boolean):
        vectors = series.to_numpy()
        return VectorColumn(name, vectors if vectors.dtype != object else vectors.astype(float))
    if kind.is_float() or kind.is_decimal():
        return NumberColumn(name, (series if kind.is_float() else series.cast(pl.Float64)).to_numpy())
    if (
        (kind.is_integer() or kind == pl.Boolean)
        and kind not in (pl.Int128, pl.UInt128)
        and not series.has_nulls()
    ):
        return NumberColumn(name, series.to_numpy())
    if kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration):
        return column_of(name, series.to_list())
    return SeriesColumn(name, series.cast(pl.String).fill_null(""))
