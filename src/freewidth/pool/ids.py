"""Row ids, and the rows that --include and --exclude name."""

import csv
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from freewidth.errors import InputError
from freewidth.options import ReadOptions
from freewidth.phrases import quoted, quoted_list, suggestion
from freewidth.read.columns import Column, NumberColumn, SeriesColumn, text_of
from freewidth.read.delimited import USUAL
from freewidth.read.sources import as_utf8, open_source, read_bytes
from freewidth.read.table import Table

_SEARCHED_FOR_SUGGESTIONS = 5000  # rows
_TEXT = (".csv", ".tsv")
_TABLES = (*_TEXT, ".xlsx", ".parquet")


@dataclass(frozen=True)
class ColumnIds:
    column: Column

    def of(self, rows: np.ndarray) -> tuple[str, ...]:
        return tuple(self.column.texts(np.asarray(rows, dtype=np.int64)))


def check_distinct(column: Column, pools: np.ndarray | None) -> None:
    """Refuse an id that stands on several rows of one pool."""
    if isinstance(column, SeriesColumn) and column.values.str.strip_chars().n_unique() == len(column):
        return
    if isinstance(column, NumberColumn) and np.diff(np.sort(column.values)).all():
        return
    texts = column.texts(np.arange(len(column)))
    counts = Counter(zip(texts, [0] * len(texts) if pools is None else pools.tolist(), strict=True))
    for (text, _), count in counts.items():
        if count > 1 and text:
            raise InputError(
                f"The id {quoted(text)} is on {count} rows of column {quoted(column.name)}, so it could be "
                "chosen more than once. Keep one row for each id, or name another column with --id."
            )


class IdIndex:
    """Finds rows by id: by the id column's text, or by position if there is no such column."""

    def __init__(self, column: Column | None, size: int) -> None:
        self._by_position = column is None
        self._column = NumberColumn("row", np.arange(size)) if column is None else column

    def named(self, option: str, value: Any) -> list[str]:
        """The ids in an option's value, with any @file read."""
        if value is None:
            return []
        if isinstance(value, np.ndarray) and value.dtype == bool:
            raise InputError(f"{option} takes ids, not a mask. Pass the ids of the rows that the mask marks.")
        ids = []
        for item in [value] if isinstance(value, str) or not isinstance(value, Iterable) else value:
            text = text_of(item.item() if isinstance(item, np.generic) else item).strip()
            # An id may itself start with @ or hold a comma.
            if not (text.startswith("@") or "," in text) or self._known([text]):
                ids.append(text)
            elif text.startswith("@"):
                ids += self._in_file(text[1:])
            else:
                ids += text.split(",")
        return list(dict.fromkeys(filter(None, map(str.strip, ids))))

    def rows(self, option: str, ids: list[str], may_repeat: bool) -> np.ndarray:
        if not ids:
            return np.empty(0, dtype=np.int64)
        rows, size = self._column.rows_holding(set(ids)), len(self._column)
        found = Counter(self._column.texts(rows))
        if unknown := [text for text in ids if text not in found]:
            advice = f"With no id column, ids are positions from 0 to {size - 1:,}; --id names a column."
            if not self._by_position:
                some = self._column.texts(np.arange(min(size, _SEARCHED_FOR_SUGGESTIONS)))
                advice = suggestion(unknown[0], some, f"ids in {quoted(self._column.name)}")
            if os.path.isfile(unknown[0]):
                advice = f"To read ids from that file, write {quoted('@' + unknown[0])}."
            raise InputError(f"--{option} names {quoted_list(unknown, 3)}, and no row has that id. {advice}")
        text, count = found.most_common(1)[0]
        if count > 1 and not may_repeat:
            raise InputError(
                f"--{option} names {quoted(text)}, and {count} rows have that id. "
                "Name a column of distinct ids with --id."
            )
        return rows

    def _known(self, texts: list[str]) -> set[str]:
        return set(self._column.texts(self._column.rows_holding(set(texts))))

    def _in_table(self, path: str) -> list[str] | None:
        """The id column of a table such as `select` writes, so that one batch can follow another."""
        if self._by_position or Path(path).suffix.lower() not in _TABLES:
            return None
        options = ReadOptions(id=self._column.name, needs_distance=False)
        try:
            table = open_source(path, options, replace(USUAL, as_written=True)).content
        except InputError:  # a bare list of ids need be no table
            return None
        if not isinstance(table, Table) or (len(table.columns) < 2 and Path(path).suffix.lower() in _TEXT):
            return None
        column = table.named(self._column.name) if table.header else None
        return None if column is None else column.texts(np.arange(table.size))

    def _in_file(self, path: str) -> list[str]:
        if (ids := self._in_table(path)) is not None:
            return ids
        lines = [line.strip() for line in str(as_utf8(read_bytes(path), None)[0], "utf-8").splitlines()]
        known = self._known(lines)
        # A column saved from a spreadsheet comes with its name on top.
        if lines and not self._by_position and lines[0] == self._column.name and lines[0] not in known:
            lines.pop(0)
        rows = ([line] if line in known else next(csv.reader([line[:100_000]]), []) for line in lines)
        return [cell for row in rows for cell in row]
