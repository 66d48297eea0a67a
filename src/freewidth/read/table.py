"""A table of named columns, and finding the one that a user means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from freewidth.errors import InputError
from freewidth.options import ReadOptions
from freewidth.phrases import quoted
from freewidth.read.columns import Column

_ID_NAME = re.compile(r"(?i:id|uuid|guid|row[ _.]?(id|names?|number|no|num)|.*[ _.-]id)|.*[a-z](Id|ID)")
_INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__|\.\.\.1")


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]  # with distinct names
    header: tuple[str, ...] | None = None  # as written, blanks and repeats too; None if there is none
    lines: np.ndarray | None = None  # where each row stands in its file, counting from 1
    notes: tuple[str, ...] = ()
    index: tuple[str, ...] = ()  # the columns that a frame kept as its index
    frame: Any = None  # the polars frame behind the columns, which knows their exact types
    reading: Mapping[str, Any] = field(default_factory=dict)  # the ReadOptions that repeat this reading

    @property
    def size(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def take(self, rows: np.ndarray) -> "Table":
        lines = None if self.lines is None else self.lines[rows]
        return replace(self, columns=tuple(c.take(rows) for c in self.columns), lines=lines, frame=None)

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=self.notes + notes)

    def read_with(self, **options: Any) -> "Table":
        return replace(self, reading={**self.reading, **options})

    def named(self, spec: object) -> Column | None:
        """The column of this name, or failing that the one that differs only in case and spacing."""
        name = str(spec).strip()
        if self._repeats[name] > 1:
            raise InputError(
                f"{self._repeats[name]} columns are called {quoted(name)}. Give a position, counting from 1."
            )
        if name in self._by_name:
            return self._by_name[name]
        alike = [column for column in self.columns if name_key(column.name) == name_key(name)]
        return alike[0] if len(alike) == 1 else None

    def at(self, spec: object) -> Column | None:
        position = str(spec).strip()
        if re.fullmatch(r"[0-9]{1,9}", position) and 1 <= int(position) <= len(self.columns):
            return self.columns[int(position) - 1]
        return None

    def is_unnamed(self, position: int) -> bool:
        return self.header is not None and not self.header[position].strip()

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def _repeats(self) -> Counter[str]:
        return Counter(name.strip() for name in self.header or () if name.strip())


def column_names(header: Sequence[str] | None, width: int) -> list[str]:
    """Distinct names: a column without one goes by its position, and a repeat gets a number."""
    written = [" ".join(name.strip().splitlines()) for name in header or [""] * width]
    taken = set(written)
    names: dict[str, None] = {}
    for position, name in enumerate(written, 1):
        if not name:
            name = str(position) if str(position) not in taken else "unnamed"
        while name in names:
            name = f"{name} ({position})"
        names[name] = None
    return list(names)


def name_key(name: str) -> str:
    """What is left of a name without its letter case, its way of joining words and quotes around it."""
    return re.sub(r"[\s_]+|(?<=\w)[-.](?=[^\W\d])", "", unicodedata.normalize("NFKC", name).casefold()).strip(
        "'"
    )


def is_id_name(name: str) -> bool:
    return _ID_NAME.fullmatch(name.strip()) is not None or is_index_name(name)


def is_index_name(name: str) -> bool:
    """Whether this is what pandas or R calls an index that had no name."""
    return _INDEX_NAME.fullmatch(name.strip()) is not None


def is_column_spec(value: object) -> bool:
    return isinstance(value, str | Integral) and not isinstance(value, bool)


def mentioned(*values: object) -> set[str]:
    """Keys of everything in these option values that may be a column's name or position."""
    keys = set()
    for value in values:
        for spec in value[:50] if isinstance(value, list | tuple) else [value]:
            if is_column_spec(spec):
                text = str(spec)
                head = text.rpartition(":")[0]
                keys |= {name_key(part) for part in (text, head, *(head or text).split(","))}
    return keys - {""}


def mentioned_names(options: ReadOptions) -> set[str]:
    """Keys of the column names that the options use; they tell a header from the lines around it."""
    keys = mentioned(
        options.group,
        options.id,
        options.score,
        options.weight,
        options.candidates,
        options.by,
        options.features,
        options.ignore,
    )
    return {key for key in keys if not key.isdigit()}


def place(position: int, line: int | None) -> str:
    """A data row, for a message."""
    return f"row {position} (counting from 0)" if line is None else f"row {position} (line {line})"
