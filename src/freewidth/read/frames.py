"""Tables whose cells already have types: data frames, Parquet, Feather, JSON, and Python collections."""

import json
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from freewidth import limits
from freewidth.errors import InputError
from freewidth.phrases import quoted
from freewidth.read.columns import Column, NumberColumn, SeriesColumn, VectorColumn, column_of, text_of
from freewidth.read.table import Table, column_names

if TYPE_CHECKING:
    import polars as pl

_STRETCHES, _STRETCH_ROWS = 4, 64
# Without this, polars refuses a whole table for one column in a zone such as +05:30. It has no other switch.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


def table_of_frame(data: Any) -> Table | None:
    """None if `data` is not a frame, a dict of columns, a list of records or a structured array."""
    if _is_from(data, "geopandas", "GeoDataFrame") and data.active_geometry_name:
        shapes = data.geometry.to_crs(4326) if data.crs else data.geometry
        points = _coordinates([getattr(shape, "__geo_interface__", None) for shape in shapes])
        return _from_pandas(data.drop(columns=shapes.name).assign(**points))
    if _is_from(data, "pandas", "DataFrame"):
        return _from_pandas(data)
    if _is_from(data, "polars", "DataFrame", "LazyFrame"):
        return _from_polars(data.lazy().collect())
    if _is_from(data, "pyarrow", "Table", "RecordBatch"):
        import polars as pl

        names = column_names(data.column_names, data.num_columns)
        metadata = data.schema.metadata or {}
        table = _from_polars(pl.DataFrame(data.rename_columns(names)), metadata.get(b"pandas"))
        return replace(table, header=tuple(data.column_names))
    if isinstance(data, np.ndarray) and data.dtype.names:
        return _table(data.dtype.names, [data[name] for name in data.dtype.names])
    if isinstance(data, Mapping):
        return _table(data, list(data.values()))
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        return _from_records(data)
    return None


def column_of_values(name: str, values: Any) -> Column:
    """One value for each row, from a series, an array or a list."""
    if _is_from(values, "pandas", "Series", "Index"):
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


def read_arrow(data: bytes) -> Table:
    """A Parquet or Feather file."""
    import polars as pl

    parquet = data.startswith(b"PAR1")
    what = "The Parquet file" if parquet else "The Feather file"
    try:
        scan = pl.scan_parquet(data) if parquet else pl.scan_ipc(data)
        width = sum(getattr(kind, "size", 1) for kind in scan.collect_schema().dtypes())
        rows = scan.select(pl.len()).collect().item()
        limits.check_shape(what, rows, width, cell_bytes=16)
        limits.check_memory(what, 2 * _bytes_of_long_cells(scan, rows))  # and a working copy
        return _from_polars(scan.collect(), pl.read_parquet_metadata(data).get("pandas") if parquet else None)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{what} cannot be read ({quoted(str(error))}). Export it again.") from error


def _bytes_of_long_cells(scan: "pl.LazyFrame", rows: int) -> int:
    """The size of the text and lists, whose lengths no header gives, judged from a few stretches of rows."""
    import polars as pl

    long = (pl.String, pl.Binary, pl.List, pl.Struct)
    names = [name for name, kind in scan.collect_schema().items() if kind in long]
    if not names or not rows:
        return 0
    length = min(_STRETCH_ROWS, -(-rows // _STRETCHES))
    starts = np.linspace(0, rows - length, _STRETCHES, dtype=int).tolist()
    sampled = sum(scan.slice(start, length).collect()[names].estimated_size() for start in starts)
    return int(sampled * rows / (length * _STRETCHES))


def read_json(data: bytes, bulk_bytes: int) -> Table:
    """JSON Lines, one array of objects, or GeoJSON."""
    geojson = re.search(rb'"type"\s*:\s*"FeatureCollection"', data[:1000] + data[-1000:])
    if len(data) > bulk_bytes and not geojson and data.lstrip()[:1] == b"{":
        import polars as pl

        # What polars cannot read is read below, where the line at fault is known.
        with suppress(pl.exceptions.PolarsError):
            return _from_polars(pl.read_ndjson(data, infer_schema_length=None))
    limits.check_memory("Reading this JSON", 10 * len(data))
    if geojson or data.lstrip()[:1] == b"[":
        return _from_records(_records_of_geojson(_parse_json(data, 0)) if geojson else _parse_json(data, 0))
    lines = {number: line for number, line in enumerate(data.splitlines(), 1) if line.strip()}
    table = _from_records([_parse_json(line, number - 1) for number, line in lines.items()])
    return replace(table, lines=np.array(list(lines), dtype=np.int32))


def _records_of_geojson(collection: Any) -> list[dict[str, Any]]:
    try:
        if not re.search(r"CRS84|\b(4326|4269|4258)\b", str(collection.get("crs") or "CRS84")):
            raise InputError("The GeoJSON is not in degrees. Save it in EPSG:4326.")
        features = collection["features"]
        points = _coordinates([feature.get("geometry") for feature in features])
        records = [{"id": f["id"]} if "id" in f else {} for f in features]
        for record, feature, latitude, longitude in zip(records, features, *points.values(), strict=True):
            record.update(feature.get("properties") or {}, latitude=latitude, longitude=longitude)
    except (AttributeError, LookupError, TypeError) as error:
        raise InputError("The GeoJSON is not a collection of features. Export it again.") from error
    return records


def _coordinates(shapes: list[Any]) -> dict[str, list[Any]]:
    if other := next((shape["type"] for shape in shapes if shape and shape["type"] != "Point"), None):
        raise InputError(f"A geometry is a {quoted(str(other))}. Give points, such as centroids.")
    points = [(shape and shape["coordinates"]) or (None, None) for shape in shapes]
    return {"latitude": [point[1] for point in points], "longitude": [point[0] for point in points]}


def _parse_json(text: bytes, lines_above: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = lines_above + getattr(error, "lineno", 1)
        raise InputError(
            f"Line {line} is not valid JSON ({getattr(error, 'msg', 'too large')}). "
            "Write one object on each line, and no comments."
        ) from error


def _is_from(value: Any, library: str, *kinds: str) -> bool:
    """Whoever holds such an object has imported its library, so there is no need to."""
    return any(isinstance(value, getattr(sys.modules.get(library), kind, ())) for kind in kinds)


def _table(header: Iterable[Any], series: Sequence[Any]) -> Table:
    written = tuple(" ".join(map(text_of, name if isinstance(name, tuple) else [name])) for name in header)
    columns = tuple(map(column_of_values, column_names(written, len(written)), series))
    for column in columns:
        if len(column) != len(columns[0]):
            raise InputError(
                f"Column {quoted(column.name)} has {len(column):,} values and {quoted(columns[0].name)} "
                f"has {len(columns[0]):,}. Give each column one value for each row."
            )
    return Table(columns, written)


def _from_records(records: Sequence[Any]) -> Table:
    for row, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise InputError(f'Record {row} (counting from 0) must be an object such as {{"x": 1}}.')
    names = dict.fromkeys(name for record in records for name in record)
    limits.check_shape("The table", len(records), len(names))
    return _table(names, [[record.get(name) for record in records] for name in names])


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


def _from_polars(frame: "pl.DataFrame", pandas_metadata: str | bytes | None = None) -> Table:
    import polars as pl

    for name, kind in frame.schema.items():
        if isinstance(kind, pl.Datetime) and (kind.time_zone or "").startswith(("+", "-")):
            frame = frame.with_columns(frame[name].to_physical().cast(pl.Datetime(kind.time_unit, "UTC")))
    index: tuple[str, ...] = ()
    with suppress(ValueError, LookupError, TypeError):
        index = tuple(n for n in json.loads(pandas_metadata or "")["index_columns"] if n in frame.columns)
    return replace(_table(frame.columns, frame.get_columns()), frame=frame, index=index)


def _from_series(name: str, series: "pl.Series") -> Column:
    import polars as pl

    if isinstance(kind := series.dtype, pl.BaseExtension):
        series = series.ext.storage()
        if series.dtype.is_numeric():  # such as a period's serial number, which measures nothing
            series = f"{kind.ext_name()} " + series.cast(pl.String)
    if series.dtype == pl.List and len(widths := series.list.len().drop_nulls().unique()) == 1 and widths[0]:
        series = series.list.to_array(widths[0])
    kind = series.dtype
    if isinstance(kind, pl.Array) and (kind.inner.is_numeric() or kind.inner == pl.Boolean):
        vectors = series.to_numpy()
        return VectorColumn(name, vectors if vectors.dtype != object else vectors.astype(float))
    # A decimal of over 15 digits may be an id, and stays text because a float would round it.
    if kind.is_float() or (kind.is_decimal() and (series.cast(pl.Float64).abs() < 2**53).all()):
        return NumberColumn(name, (series if kind.is_float() else series.cast(pl.Float64)).to_numpy())
    whole = (kind.is_integer() or kind == pl.Boolean) and kind not in (pl.Int128, pl.UInt128)
    if whole and not series.has_nulls():
        return NumberColumn(name, series.to_numpy())
    if kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration):
        return column_of(name, series.to_list())
    return SeriesColumn(name, series.cast(pl.String).fill_null(""))
