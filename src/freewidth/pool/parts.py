"""Every row's features, groups and score, with the flaws found in them, before any row is left out."""

from dataclasses import dataclass, replace

import numpy as np

from freewidth.errors import InputError
from freewidth.pool import limits
from freewidth.pool.arrays import table_of_array
from freewidth.pool.columns import Column, VectorColumn
from freewidth.pool.features import Features, choose_columns, gather
from freewidth.pool.flaws import Flaw, number_flaws
from freewidth.pool.groups import EACH, GroupColumn, crossed, read_grouping
from freewidth.pool.matrix import check_square, distance_matrix, in_row_order, name_column
from freewidth.pool.model import Grouping
from freewidth.pool.options import METRICS_WITH_UNITS, ReadOptions, quoted
from freewidth.pool.roles import IDENTIFIER, Inputs, Roles
from freewidth.pool.table import Table


@dataclass(frozen=True)
class Parts:
    features: Features
    left_out: dict[str, str]
    scale: str  # never auto
    groupings: tuple[Grouping, ...]
    by: Grouping | None
    id_column: Column | None
    scores: np.ndarray | None
    flaws: list[Flaw]
    notes: tuple[str, ...]


def read_parts(inputs: Inputs, roles: Roles, options: ReadOptions) -> Parts:
    flaws: list[Flaw] = []
    notes = [note for table in inputs.tables for note in table.notes]

    def found(column: Column, new: list[Flaw]) -> None:
        flaws.extend(replace(flaw, lines=inputs.lines_of(column)) for flaw in new if len(flaw.rows))

    def grouping_of(group: GroupColumn) -> Grouping:
        read = read_grouping(group)
        found(group.column, read.flaws)
        notes.extend(read.notes)
        return read.grouping

    groupings = [grouping_of(group) for group in roles.groups]
    if options.intersect and groupings:
        groupings = [crossed(groupings)]
    by = None if roles.by is None else grouping_of(GroupColumn(roles.by, EACH))
    scores = None
    if roles.score is not None:
        scores, wrong = _scores(roles.score)
        found(roles.score, wrong)

    id_column = roles.id
    columns: list[Column] = []
    left_out: dict[str, str] = {}
    if not options.needs_distance:
        features = Features(np.empty((inputs.size, 0)), ())
    elif options.metric == "precomputed":
        features, left_out, id_column = _matrix(inputs, roles, options)
    else:
        columns, left_out = _feature_columns(inputs, roles.reserved, options)
        features = gather(columns, options)
        found(columns[0], features.flaws)
    scale = _scale(inputs, columns, options)
    return Parts(
        features, left_out, scale, tuple(groupings), by, id_column, scores, flaws, (*notes, *features.notes)
    )


def _feature_columns(
    inputs: Inputs, reserved: dict[Column, str], options: ReadOptions
) -> tuple[list[Column], dict[str, str]]:
    content = inputs.data.content
    if isinstance(content, Table):
        return choose_columns(content, reserved, options)
    if content.size == 0:
        raise InputError("The array has no columns. Give each row at least one feature.")
    if inputs.table is None and options.features is None and options.ignore is None:
        return [VectorColumn("", content.reshape(len(content), -1))], {}
    table = inputs.table or table_of_array(content)
    # Every column of an array is a feature, whatever it holds.
    rest = [column.name for column in table.columns if column not in reserved]
    return choose_columns(
        table, reserved, replace(options, features=rest) if options.features is None else options
    )


def _matrix(
    inputs: Inputs, roles: Roles, options: ReadOptions
) -> tuple[Features, dict[str, str], Column | None]:
    reserved, names = roles.reserved, roles.id
    if isinstance(table := inputs.data.content, Table):
        identifiers = {column for column, why in reserved.items() if why == IDENTIFIER}
        first = name_column([c for c in table.columns if c not in reserved or c in identifiers], table.size)
        if first is table.columns[0]:
            reserved, names = {**reserved, first: "row names"}, first if options.id is None else names
        if names in table.columns:
            # A row's name, on top of its column, is no id however it looks.
            headings = set(names.texts(np.arange(min(table.size, limits.MAX_MATRIX_ROWS))))
            reserved = {c: why for c, why in reserved.items() if c is names or c.name not in headings}
    columns, left_out = _feature_columns(inputs, reserved, options)
    numbers = [column.numbers() for column in columns]
    check_square(inputs.size, sum(block[:1].size for block in numbers))
    features = gather(in_row_order(columns, names), ReadOptions())
    precision = np.result_type(*{block.dtype for block in numbers})
    return Features(distance_matrix(features.matrix, precision, names), ()), left_out, names


def _scores(column: Column) -> tuple[np.ndarray, list[Flaw]]:
    if column.kind == "text":
        raise InputError(
            f"Column {quoted(column.name)} holds text such as {quoted(max(column.sample()))}. "
            "--score needs numbers."
        )
    scores = np.require(column.numbers(), float, ["C", "W", "A", "E"])

    def explain(row: int) -> str:
        return f"the score {scores[row]:g} is so large that sums could overflow. Use other units."

    huge = np.flatnonzero((np.abs(scores) > limits.MAX_MAGNITUDE) & np.isfinite(scores))
    return scores, [*number_flaws(column), Flaw(huge, explain)]


def _scale(inputs: Inputs, columns: list[Column], options: ReadOptions) -> str:
    if options.scale != "auto" and options.needs_distance:
        return options.scale
    table = inputs.data.content
    # A list of rows with a gap in it is held as a table, but it was given as an array.
    is_table = isinstance(table, Table) and (table.header is not None or table.lines is not None)
    has_units = is_table and any(column.kind != "lists" for column in columns)
    return "standard" if has_units and options.metric in METRICS_WITH_UNITS else "none"
