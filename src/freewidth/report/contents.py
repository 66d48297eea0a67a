"""What each kind of report says, and in which order."""

from collections.abc import Iterator
from dataclasses import replace

from freewidth.phrases import counted, listed
from freewidth.records import BatchRecord, CurveRecord, Level, SelectionRecord
from freewidth.report import answer, evidence
from freewidth.report.assumptions import assumptions
from freewidth.report.batch import batch_document, batch_headline
from freewidth.report.document import Block, Document, Section
from freewidth.report.draw import draw_blocks, tie_note
from freewidth.report.levels import Result, estimated_level, free_level, has_quota, level_name
from freewidth.report.prices import standing
from freewidth.report.rates import rate_tables
from freewidth.report.rule_costs import rule_table
from freewidth.report.saved import Record
from freewidth.report.service import picks_table, service_tables
from freewidth.report.tables import group_tables, level_table
from freewidth.report.terms import task
from freewidth.report.words import column_text, label_text

_IDS_PER_TABLE_LINE = 5


def headline(record: Record) -> str:
    return batch_headline(record) if isinstance(record, BatchRecord) else answer.headline(record)


def document(record: Record, limit: int = 40) -> Document:
    """The whole report, with at most `limit` lines in a table and no empty section."""
    if isinstance(record, BatchRecord):
        report = batch_document(record, limit)
    else:
        sections = (
            _curve_sections(record, limit)
            if isinstance(record, CurveRecord)
            else _selection_sections(record, limit)
        )
        report = Document(answer.headline(record), answer.lead(record), sections, task(record))
    return replace(report, sections=[section for section in report.sections if section.blocks])


def _curve_sections(curve: CurveRecord, limit: int) -> list[Section]:
    free = free_level(curve)
    return [
        Section("levels", "Level by level", [*level_table(curve, limit), *answer.theory(curve)]),
        Section("groups", "Rows from each group", list(group_tables(curve, limit))),
        Section("rates", "Selection rates and cut-offs", list(rate_tables(curve, limit))),
        Section("service", "How each group is served", list(service_tables(curve, limit))),
        _rows_section(curve, free, limit),
        Section("greedy", "Greedy's shortfall", list(evidence.greedy_shortfall(curve))),
        Section("resample", "How stable this is", list(evidence.stability(curve, limit))),
        Section("diagnostics", "Diagnostics", list(evidence.diagnostics(curve, limit))),
        Section("assumed", "What was assumed", list(assumptions(curve, free))),
    ]


def _selection_sections(chosen: SelectionRecord, limit: int) -> list[Section]:
    rows = list(_chosen_rows(chosen, chosen, limit))
    if chosen.brought_in and chosen.needs:
        rows.append(
            f"Against the best selection found with no quota, this one changes "
            f"{counted(len(chosen.brought_in), 'seat')}. It brings in "
            f"{_ids(chosen.brought_in, limit)}, and pushes out {_ids(chosen.pushed_out, limit)}."
        )
    return [
        Section("groups", "Rows from each group", list(group_tables(chosen, limit))),
        Section("rates", "Selection rates and cut-offs", list(rate_tables(chosen, limit))),
        Section("draw", "The draw", list(draw_blocks(chosen, limit))),
        Section("rules", "What each rule costs", list(rule_table(chosen, limit))),
        Section("service", "How each group is served", list(service_tables(chosen, limit))),
        Section("rows", "The selection", rows),
        Section("greedy", "Greedy's shortfall", list(evidence.greedy_shortfall(chosen))),
        Section("assumed", "What was assumed", list(assumptions(chosen, chosen))),
    ]


def _rows_section(curve: CurveRecord, free: Level | None, limit: int) -> Section:
    level = free or curve.baseline
    title = f"The free selection ({level_name(level)})" if has_quota(level) else "The selection with no quota"
    if not level.rows:
        return Section("rows", title, [])
    blocks = [*_chosen_rows(curve, level, limit), standing(curve, level)]
    if estimate := estimated_level(curve):
        rows = "the same rows" if estimate.rows == level.rows else _ids(estimate.ids, limit)
        blocks.append(f"The best found at level {estimate.seats}, which is not settled: {rows}.")
    if seats := (estimate or level).seats:
        blocks.append(f"To write such rows to a file, use freewidth select with --seats {seats} -o FILE.csv.")
    return Section("rows", title, blocks)


def _chosen_rows(record: Result, level: Level, limit: int) -> Iterator[Block]:
    if not level.rows:
        return
    column = record.input.get("id")
    if not column:
        yield _position_note(record, level.rows[0])
    yield from picks_table(record, level, limit)
    yield f"Rows by {column_text(column) if column else 'position'}: {_ids(level.ids, limit)}."
    if len(level.ids) > limit * _IDS_PER_TABLE_LINE + 1:
        yield "select -o FILE.csv lists them all."
    yield from tie_note(record, level)


def _position_note(record: Result, example: int) -> str:
    roster, line = record.roster, ""
    if roster and roster.lines and example in roster.rows:
        line = f", on line {roster.lines[roster.rows.index(example)]} of the file"
    return (
        f"The rows have no ids, so they go by position, counted from 0: position {example} is "
        f"data row {example + 1}{line}. --id COLUMN names them."
    )


def _ids(ids: tuple[str, ...], limit: int) -> str:
    return listed(list(map(label_text, ids)), limit * _IDS_PER_TABLE_LINE)
