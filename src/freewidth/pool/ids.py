"""Row ids, and the rows that --include and --exclude name."""

import csv
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from freewidth.errors import InputError
from freewidth.pool.columns import Column, text_of
from freewidth.pool.options import listed, quoted, suggestion
from freewidth.pool.sources import as_utf8, read_bytes


@dataclass(frozen=True)
class ColumnIds:
    column: Column

    def of(self, rows: np.ndarray) -> tuple[str, ...]:
        return tuple(self.column.texts(np.asarray(rows, dtype=np.int64)))


class IdIndex:
    """Finds rows by id: by the id column's text, or by position if there is no such column."""

    def __init__(self, column: Column | None, size: int) -> None:
        self._column, self._size = column, size

    def listed(self, option: str, value: Any) -> list[str]:
        """The ids in an option's value, with any @file read."""
        if value is None:
            return []
        if isinstance(value, np.ndarray) and value.dtype == bool:
            raise InputError(f"{option} takes ids, not a mask. Pass the ids of the rows that the mask marks.")
        ids = []
        for item in [value] if isinstance(value, str) or not isinstance(value, Iterable) else value:
            text = text_of(item.item() if isinstance(item, np.generic) else item).strip()
            # An id may itself start with @ or hold a comma.
            if not (text.startswith("@") or "," in text) or self._is_id(text):
                ids.append(text)
            elif text.startswith("@"):
                ids += self._in_file(text[1:])
            else:
                ids += text.split(",")
        return list(dict.fromkeys(filter(None, map(str.strip, ids))))

    def rows(self, option: str, ids: list[str], may_repeat: bool) -> np.ndarray:
        if not ids:
            return np.empty(0, dtype=np.int64)
        if unknown := [text for text in ids if not self._is_id(text)]:
            advice = (
                f"With no id column, ids are positions from 0 to {self._size - 1:,}; --id names a column."
                if self._column is None
                else suggestion(
                    unknown[0], islice(self._codes_by_id, 5000), f"ids in {quoted(self._column.name)}"
                )
            )
            raise InputError(f"--{option} names {listed(unknown, 3)}, and no row has that id. {advice}")
        if self._column is None:
            return np.unique(np.array([int(text) for text in ids], dtype=np.int64))
        wanted = [code for text in ids for code in self._codes_by_id[text]]
        rows = np.flatnonzero(np.isin(self._distinct[1], wanted))
        if len(rows) > len(ids) and not may_repeat:
            text, count = Counter(self._column.texts(rows)).most_common(1)[0]
            raise InputError(
                f"--{option} names {quoted(text)}, and {count} rows have that id. "
                "Name a column of distinct ids with --id."
            )
        return rows

    def _is_id(self, text: str) -> bool:
        if self._column is None:
            return text.isascii() and text.isdigit() and len(text) < 12 and int(text) < self._size
        return text in self._codes_by_id

    def _in_file(self, path: str) -> list[str]:
        lines = [line.strip() for line in str(as_utf8(read_bytes(path), None), "utf-8").splitlines()]
        # A column saved from a spreadsheet comes with its name on top.
        if lines and self._column is not None and lines[0] == self._column.name and not self._is_id(lines[0]):
            lines.pop(0)
        cells = ([line] if self._is_id(line) else next(csv.reader([line[:100_000]]), []) for line in lines)
        return [cell for row in cells for cell in row]

    @cached_property
    def _distinct(self) -> tuple[list[str], np.ndarray]:
        assert self._column is not None
        return self._column.distinct()

    @cached_property
    def _codes_by_id(self) -> dict[str, tuple[int, ...]]:
        codes: dict[str, tuple[int, ...]] = {}
        for code, text in enumerate(map(str.strip, self._distinct[0])):
            codes[text] = (*codes.get(text, ()), code)
        return codes
