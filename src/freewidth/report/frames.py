"""A result as a polars frame: the picks of a selection, or the levels of curves."""

import polars as pl

from freewidth.records import BatchRecord, CurveRecord, SelectionRecord
from freewidth.report.saved import Record
from freewidth.report.spreadsheet import lines_of


def to_frame(record: Record) -> pl.DataFrame:
    """The columns are those of the CSV, with `rows` and `ids` as lists."""
    if isinstance(record, SelectionRecord):
        return pl.DataFrame({"row": record.rows, "id": record.ids}, {"row": pl.Int64, "id": pl.String})
    assert isinstance(record, CurveRecord | BatchRecord)
    frame = pl.DataFrame(list(lines_of(record)), infer_schema_length=None)
    kinds = {"rows": pl.List(pl.Int64), "ids": pl.List(pl.String)}
    return frame.with_columns(pl.col(name).str.json_decode(kinds[name]) for name in kinds if name in frame)
