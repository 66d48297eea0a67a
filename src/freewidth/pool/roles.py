"""Which column, or which of the caller's arrays, plays each part."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from freewidth.errors import InputError
from freewidth.geometry.metrics import metric_named
from freewidth.options import ReadOptions
from freewidth.phrases import quoted, suggestion
from freewidth.pool.groups import EACH, GroupColumn
from freewidth.pool.joins import counts_up, index_of, matching_rows, shared_columns
from freewidth.pool.matrix import from_pairs, name_column
from freewidth.read.arrays import table_of_array
from freewidth.read.columns import Column, VectorColumn
from freewidth.read.delimited import ReadParameters
from freewidth.read.frames import column_of_values, table_of_frame
from freewidth.read.sources import Source, is_path, open_source
from freewidth.read.table import Table, is_column_spec, is_id_name, is_index_name, mentioned_names

IDENTIFIER = "an id or row number"
_COUNTER_NAMES = ("#", "no", "no.", "nr", "nr.", "row", "index", "idx", "number", "s.no", "level_0")
_THING_ID = (
    "(user|object|item|movie|product|customer|patient|subject|sample|student|record|case|person|order|site"
    "|station|geo|employee|response|pm|[cfgosu])id"
)
# These name ids and codes only where the column holds whole numbers.
_SERIAL_NAME = re.compile(
    rf"(?i:.*[ _.-](no|nr|num|number|key)\.?|.*#|serial|{_THING_ID})|.*[a-z](No|Number)"
)
_CODE_NAME = re.compile(
    rf"(?i:(.*[ _.-])?(zip5?|(zip|post|postal|bar)?code|fips|phone|ssn|isbn|sku)|{_THING_ID})|.*[a-z]Code"
)
_LOOK = 1000  # rows


@dataclass
class Inputs:
    """The data and the labels beside it, and the finding of columns in them."""

    data: Source
    labels: Source | None
    table: Table | None  # the data's columns; None for an array, until one is asked for by position
    label_table: Table | None
    size: int
    keys: list[Column] | None = None  # the columns that name the data's rows; None to go by position
    shared_ids: list[Column] = field(default_factory=list)  # ids only by their match with the labels
    joined: list[str] = field(default_factory=list)  # what was put in the data's order by id
    arrays: dict[str, list[Column]] = field(default_factory=dict)  # the options that were given as values

    @property
    def tables(self) -> list[Table]:
        return [table for table in (self.label_table, self.table) if table is not None]

    def lookup(self, spec: object) -> Column | None:
        for find in (Table.named, Table.at):
            for table in self.tables:
                if (column := find(table, spec)) is not None:
                    return column
        if not self.tables and isinstance(self.data.content, np.ndarray) and str(spec).isdigit():
            self.table = table_of_array(self.data.content)
            return self.table.at(spec)
        return None

    def column(self, option: str, value: Any) -> Column:
        if not is_column_spec(value):
            return self.given(option, option, value)
        if (column := self.lookup(value)) is None:
            raise unknown_column(option, value, self.tables)
        return column

    def given(self, option: str, name: str, values: Any) -> Column:
        column = column_of_values(name, values)
        if (rows := matching_rows(self.keys or [], index_of(values), option)) is not None:
            column = column.take(rows)
            self.joined.append(option)
        if len(column) != self.size:
            raise InputError(
                f"{option} has {len(column):,} values and the data has {self.size:,} rows. "
                "Give one for each row."
            )
        self.arrays.setdefault(option, []).append(column)
        return column

    def lines_of(self, column: Column) -> np.ndarray | None:
        return next((table.lines for table in self.tables if column in table.columns), None)


@dataclass(frozen=True)
class Roles:
    groups: list[GroupColumn]
    id: Column | None
    score: Column | None
    weight: Column | None
    candidates: Column | None
    by: GroupColumn | None
    reserved: dict[Column, str]  # the columns that are no feature by default, and why


def open_inputs(data: Any, options: ReadOptions, parameters: ReadParameters) -> Inputs:
    source = open_source(data, options, parameters)
    if not _size(source):
        raise InputError("The data has no rows. Give one row for each item, below any header.")
    is_matrix = metric_named(options.metric).is_matrix
    if is_matrix and isinstance(source.content, Table) and not options.first_rules:
        source = replace(source, content=from_pairs(source.content))
    table = source.content if isinstance(source.content, Table) else None
    inputs = Inputs(source, None, table, None, _size(source))
    beside = (options.group, options.id, options.score, options.weight, options.candidates, options.by)
    may_join = options.labels is not None or not all(part is None or is_column_spec(part) for part in beside)
    may_join = bool(options.stated.get("joined")) if options.stated else may_join
    if table is not None and may_join:
        names = is_matrix and name_column(table.columns, table.size)
        inputs.keys = [names] if names else _keys(table, data, options)
    if options.labels is None:
        return inputs
    if table is not None and is_path(data):
        # What settles the data's layout says nothing about another file's.
        options = replace(options, header=None, separator=None, skip_rows=None, skip_footer=None, sheet=None)
    if options.stated.get("reading"):  # the data's, which the labels take over only if the user gave them
        options = replace(
            options, **{name: options.stated["options"][name] for name in ("encoding", "decimal")}
        )
    options = replace(options, metric="euclidean", **options.stated.get("labels_reading", {}))
    inputs.labels, labels = _open_labels(options, inputs.size, parameters)
    keys = inputs.keys or []
    if table is None and options.id is not None and not is_column_spec(options.id):
        keys = [column_of_values("id", options.id)]  # an array's rows have no other names
        table = Table(tuple(keys))
    if may_join and table is not None and table.size == inputs.size:
        shared = shared_columns(*([c for c in t.columns if _may_name_rows(c)] for t in (table, labels)))
        keys = keys + [ours for ours, _ in shared]
        others = _keys(labels, options.labels, options) + [theirs for _, theirs in shared]
        if (rows := matching_rows(keys, others, "the labels")) is not None:
            inputs.shared_ids = keys if len(keys) == 1 else []
            labels = labels.take(rows)
            inputs.joined.append("labels")
    if labels.size != inputs.size:
        raise InputError(
            f"The labels have {labels.size:,} rows and the data has {inputs.size:,}. "
            "Give one row of labels for each row of data, in the same order or with ids on both sides."
        )
    inputs.label_table = labels
    return inputs


def _keys(table: Table, given: Any, options: ReadOptions) -> list[Column]:
    asked = table.named(options.id) if is_column_spec(options.id) else None
    found = [
        column
        for column in _id_columns(table, options)
        if _starts_distinct(column) or column.name.casefold() == "id"
    ]
    return [asked] if asked else [*found, *index_of(given)]


def _open_labels(options: ReadOptions, size: int, parameters: ReadParameters) -> tuple[Source, Table]:
    if is_path(options.labels):
        source = open_source(options.labels, options, parameters)
        if (
            isinstance(source.content, Table)
            and options.header is None
            and abs(source.content.size - size) == 1
        ):
            # The count of rows settles whether a first line of words is a header.
            other = replace(options, header=source.content.header is None)
            if (
                not mentioned_names(options)
                and _size(retried := open_source(options.labels, other, parameters)) == size
            ):
                source = retried
    else:
        source = Source(table_of_frame(options.labels) or Table((column_of_values("group", options.labels),)))
    return source, source.content if isinstance(source.content, Table) else table_of_array(source.content)


def _size(source: Source) -> int:
    return source.content.size if isinstance(source.content, Table) else len(source.content)


def find_roles(inputs: Inputs, options: ReadOptions) -> Roles:
    groups = _groups(inputs, options.group)
    bare_labels = inputs.label_table is not None and inputs.label_table.header is None
    if options.group is None and bare_labels and len(only := inputs.tables[0].columns) == 1:
        groups = [GroupColumn(only[0], given_as_array=not is_path(options.labels))]
    names = [group.column.name for group in groups]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"--group names column {quoted(repeated[0])} twice. Give it once.")
    given = {option: getattr(options, option) for option in ("id", "score", "weight", "candidates", "by")}
    by_each = (
        isinstance(options.by, str) and options.by.endswith(f":{EACH}") and not inputs.lookup(options.by)
    )
    if by_each:
        given["by"] = options.by.removesuffix(f":{EACH}")
    found = {option: inputs.column(option, value) for option, value in given.items() if value is not None}
    for option, column in found.items():
        if column.kind == "lists":
            raise InputError(
                f"Column {quoted(column.name)} holds lists. --{option} needs one value in each row."
            )
    identifiers = [column for table in inputs.tables for column in _id_columns(table, options)]
    used = {group.column: "group" for group in groups} | {column: option for option, column in found.items()}
    id_column = found.get("id") or _default_id([c for c in identifiers if c not in used], "by" in found)
    if options.stated and "id" not in found:
        columns = (column for table in inputs.tables for column in table.columns)
        id_column = next((column for column in columns if column.name == options.stated.get("id")), None)
    codes = [
        c for table in inputs.tables for c in table.columns if _CODE_NAME.fullmatch(c.name) and _is_whole(c)
    ]
    reserved = (
        dict.fromkeys(codes, "a code") | dict.fromkeys(identifiers + inputs.shared_ids, IDENTIFIER) | used
    )
    by = GroupColumn(found["by"], EACH * by_each) if "by" in found else None
    return Roles(
        groups, id_column, found.get("score"), found.get("weight"), found.get("candidates"), by, reserved
    )


def unknown_column(option: str, spec: object, tables: list[Table]) -> InputError:
    start = f"--{option} names {quoted(str(spec))}, and there is no such column."
    names = [column.name for table in tables for column in table.columns]
    if not tables:
        return InputError(f"{start} An array has no column names: give a table with --labels.")
    if all(table.header is None for table in tables):
        return InputError(
            f"{start} No header was found: give a position from 1 to {len(tables[0].columns)}, "
            "or pass --header."
        )
    return InputError(f"{start} {suggestion(str(spec), names, 'columns')}")


def _groups(inputs: Inputs, value: Any) -> list[GroupColumn]:
    if value is None:
        return []
    if is_column_spec(value):
        return _named_groups(inputs, str(value))
    if isinstance(value, Mapping):
        return [_given_group(inputs, str(name), labels) for name, labels in value.items()]
    if isinstance(value, list | tuple) and _lists_columns(inputs, value):
        return [
            group
            for number, part in enumerate(value, 1)
            for group in (
                _named_groups(inputs, str(part))
                if is_column_spec(part)
                else [_given_group(inputs, "group" if len(value) == 1 else f"group{number}", part)]
            )
        ]
    if hasattr(value, "columns") and index_of(value):
        return [_given_group(inputs, str(name), labels) for name, labels in value.items()]
    if hasattr(value, "columns") and (frame := table_of_frame(value)):
        return [_given_group(inputs, column.name, column.values) for column in frame.columns]
    return [_given_group(inputs, "group", value)]


def _lists_columns(inputs: Inputs, values: list[Any] | tuple[Any, ...]) -> bool:
    """Whether a list names or holds several columns, as opposed to one label for each row."""
    if len(values) > 20:
        return False
    if any(hasattr(value, "__len__") and not isinstance(value, str | bytes) for value in values):
        return len(values) != inputs.size or all(
            len(value) == inputs.size for value in values if not is_column_spec(value)
        )
    if not all(map(is_column_spec, values)) or len(set(values)) < len(values):
        # Repeats are labels, unless a column was named twice by mistake.
        return len(values) != inputs.size and all(isinstance(v, str) and inputs.lookup(v) for v in values)
    if len(values) != inputs.size:
        return bool(inputs.tables) or len(values) <= 2
    return all(isinstance(value, str) and any(t.named(value) for t in inputs.tables) for value in values)


def _named_groups(inputs: Inputs, spec: str) -> list[GroupColumn]:
    if (column := inputs.lookup(spec)) is not None:
        return [GroupColumn(column)]
    name, colon, rule = spec.rpartition(":")
    if colon:
        rule = rule.strip()
        return [GroupColumn(inputs.column("group", name), EACH if rule.lower() == EACH else rule or ":")]
    return [GroupColumn(inputs.column("group", part)) for part in spec.split(",")]


def _given_group(inputs: Inputs, spec: str, labels: Any) -> GroupColumn:
    name, colon, rule = spec.rpartition(":")
    return GroupColumn(inputs.given("group", name if colon else spec, labels), rule * bool(colon), True)


def _id_columns(table: Table, options: ReadOptions) -> list[Column]:
    """The columns that are plainly ids or row numbers, the likeliest first."""
    named, numbering = [], []
    for position, column in enumerate(table.columns):
        if isinstance(column, VectorColumn):
            continue
        unnamed = position == 0 and table.is_unnamed(0) and len(table.columns) > 1 and column.kind != "empty"
        if unnamed or is_index_name(column.name):
            numbering.append(column)
        elif is_id_name(column.name) or column.name in table.index or _is_serial(column):
            named.append(column)
        elif _may_count_rows(table, position, options) and counts_up(column, in_any_order=True):
            numbering.append(column)
    return sorted(named, key=lambda column: column.name.casefold() != "id") + numbering


def _may_count_rows(table: Table, position: int, options: ReadOptions) -> bool:
    column = table.columns[position]
    if table.header is not None and column.name.casefold() in _COUNTER_NAMES:
        return True
    in_a_file = table.lines is not None and not metric_named(options.metric).is_matrix
    leads = position == 0 and table.size >= 20 and len(table.columns) > 2
    if table.header is None:
        return in_a_file and leads
    return leads and len(column.name) > 1 and column.texts(np.arange(20)) == list(map(str, range(1, 21)))


def _may_name_rows(column: Column) -> bool:
    return (column.kind == "text" or _is_whole(column)) and _starts_distinct(column)


def _is_serial(column: Column) -> bool:
    return bool(_SERIAL_NAME.fullmatch(column.name)) and _is_whole(column) and _starts_distinct(column)


def _is_whole(column: Column) -> bool:
    return column.kind == "numbers" and not any("." in text.removesuffix(".0") for text in column.sample())


def _starts_distinct(column: Column) -> bool:
    head = column.texts(np.arange(min(len(column), _LOOK)))
    return len(set(head)) == len(head)


def _default_id(candidates: list[Column], may_repeat: bool) -> Column | None:
    """A column such as store_id names something other than the row if its values repeat."""
    for column in candidates:
        if _starts_distinct(column) or (column.name.casefold() == "id" and column.kind != "empty"):
            return column
    return candidates[0] if candidates and may_repeat else None
