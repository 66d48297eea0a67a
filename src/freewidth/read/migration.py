"""A result that does not record its `reading` tells by its counts and notes which rows and cells it read."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from freewidth.read.columns import CellColumn, Column, NumberColumn
from freewidth.read.numerals import Notation, are_codes
from freewidth.read.table import Table, name_key

_ANY_UNIT = re.compile(r"(?<=\d)( [^\d\s%][^\d\s]{0,9}[23]?|[a-zA-Z]{1,3})$")


def as_stated(table: Table, stated: Mapping[str, Any]) -> Table:
    """`table` was read down to its last row."""
    if table.lines is not None and table.size > stated["rows_given"]:
        notes = " ".join(stated["notes"])
        totals = re.findall(r"\d+", " ".join(re.findall(r"the totals on line ([\d, ]+)", notes)))
        kept = ~np.isin(table.lines, list(map(int, totals)))
        for column in table.columns[:3] if ", ...; --skip-footer" in notes else ():  # too many to list
            kept &= [not re.search(r"(?i)\b(sub)?totals?\b", t) for t in column.texts(np.arange(table.size))]
        kept[0] &= "a row of units" not in notes or any("units" in note for note in table.notes)
        table = table.take(np.flatnonzero(kept)[: stated["rows_given"]])
    measured = {name_key(str(name)) for name in (*stated["features"], stated["options"].get("score"))}

    def restored(position: int, column: Column) -> Column:
        if table.frame is not None and table.frame.dtypes[position].is_decimal():
            return NumberColumn(column.name, table.frame[:, position].cast(float).to_numpy())
        if not isinstance(column, CellColumn) or name_key(column.name) not in measured:
            return column
        cells = column.cells(np.arange(table.size))
        cells = [_ANY_UNIT.sub("", cell.strip()) if isinstance(cell, str) else cell for cell in cells]
        notation = Notation(",") if any(are_codes(str(cell)) for cell in cells) else column.notation
        return CellColumn(column.name, np.fromiter(cells, object), notation)

    return replace(table, columns=tuple(restored(*pair) for pair in enumerate(table.columns)))
