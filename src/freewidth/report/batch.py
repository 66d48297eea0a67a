"""The report on many pools."""

import math
from collections.abc import Iterator
from itertools import islice

from freewidth.phrases import counted, listed
from freewidth.records import BatchRecord, CurveRecord
from freewidth.report.assumptions import lost_groups, rules
from freewidth.report.document import Block, Document, Section, TextTable
from freewidth.report.levels import free_level, is_blend, level_number
from freewidth.report.prices import VERDICTS, cost_figure
from freewidth.report.terms import is_diversity, level_terms, no_loss, task, what_stopped
from freewidth.report.words import capitalised, label_text, number, percent

_MOST_LOSSES = _MOST_NARROW = 5


def batch_document(batch: BatchRecord, limit: int) -> Document:
    first = next(iter(batch.curves.values()), None)
    sections = [
        Section("levels", "Pools at each level", list(_verdict_table(batch, limit))),
        Section("pools", "Each pool", list(_pool_table(batch, limit))),
        Section("failures", "Pools that could not be measured", list(_failures(batch, limit))),
        Section(
            "findings",
            "The study's findings on these pools",
            batch.summary.get("findings", {}).get("sentences", []),
        ),
        Section("assumed", "What was assumed", list(_assumptions(batch, first)) if first else []),
    ]
    among = f"rows from each pool, one pool for each {batch.by}"
    opening = task(first, among) if first else f"Task: choose {among}."
    return Document(batch_headline(batch), list(_lead(batch)), sections, opening)


def narrowest(batch: BatchRecord) -> list[str]:
    """The pools' names, from the one with the least that is proven free to the one with the most."""
    return sorted(batch.curves, key=lambda name: _free_reach(batch.curves[name]))


def _free_reach(curve: CurveRecord) -> float:
    free = free_level(curve)
    if curve.vary == "caps":
        return -level_number(free) if free else -math.inf
    return level_number(free) if free else -1


def _narrowest_pools(batch: BatchRecord) -> Iterator[str]:
    names = narrowest(batch)
    widest = _free_reach(batch.curves[names[-1]])
    if narrow := [name for name in names if _free_reach(batch.curves[name]) < widest]:
        pools = [f"{label_text(name)} ({_free_part(batch.curves[name])})" for name in narrow[:_MOST_NARROW]]
        yield f"The narrowest {'pool is' if len(pools) == 1 else 'pools are'} {listed(pools)}."


def _free_part(curve: CurveRecord) -> str:
    free = free_level(curve)
    hedge = "free" if curve.proven or curve.free_seats is not None or curve.free_cap else "proven free so far"
    if curve.vary == "caps":
        return f"a cap of {free.cap} {hedge}" if free else f"no cap {hedge}"
    return f"{counted(level_number(free) if free else 0, 'seat')} {hedge}"


def varies_caps(batch: BatchRecord) -> bool:
    return any(curve.vary == "caps" for curve in batch.curves.values())


def batch_headline(batch: BatchRecord) -> str:
    summary = batch.summary
    if not batch.curves:
        return f"None of the {counted(summary['pools'], 'pool')} was measured."
    if summary["measured"] == summary["pools"]:
        pools = f"every pool ({summary['pools']:,}, one for each {batch.by})"
    else:
        pools = (
            f"every pool measured ({summary['measured']:,} of {summary['pools']:,}, one for each {batch.by})"
        )
    level = summary["free_in_measured_pools"]
    if not level:
        return f"No {'cap' if varies_caps(batch) else 'reserved seat'} is proven free in {pools}."
    if varies_caps(batch):
        return f"A cap of {level} is free in {pools}."
    k = next(iter(batch.curves.values())).k
    return f"{level} of {k} seats {'is' if level == 1 else 'are'} free in {pools}."


def _lead(batch: BatchRecord) -> Iterator[str]:
    summary = batch.summary
    if batch.interrupted:
        yield f"Interrupted, with {counted(len(batch.unfinished), 'pool')} unfinished."
    if first := next(iter(batch.curves.values()), None):
        yield from _narrowest_pools(batch)
        meaning = f" Diversity here is the {first.noun}." if is_diversity(first) else ""
        yield f"A quota is free if it {no_loss(first)}.{meaning}"
        yield level_terms(first)
    losses = [(name, text) for name, curve in batch.curves.items() for text in lost_groups(curve.input)]
    for name, text in losses[:_MOST_LOSSES]:
        yield f"In {label_text(name)}, {text}"
    if len(losses) > _MOST_LOSSES:
        yield f"Groups were lost in {counted(len(losses) - _MOST_LOSSES, 'more case')}; the JSON names them."
    if width := summary["free_width"]:
        yield (
            f"The free share of the seats runs from {percent(width['min'])} to {percent(width['max'])} over "
            f"{counted(summary['settled'], 'settled pool')}. The median is {percent(width['median'])}, "
            f"and the middle half lies from {percent(width['q1'])} to {percent(width['q3'])}."
        )
    if unproven := summary["measured"] - summary["proven"]:
        hope = summary["free_in_measured_pools_at_best"]
        reach = (
            "" if hope == summary["free_in_measured_pools"] else f", and the common level may reach {hope}"
        )
        yield f"Not every level is proven in {counted(unproven, 'pool')}{reach}."
        yield from dict.fromkeys(what_stopped(curve) for curve in batch.curves.values() if not curve.proven)
    if shutting := sum(bool(curve.shut_out) for curve in batch.curves.values()):
        yield f"In {counted(shutting, 'pool')} the whole quota shuts a group out; see --at-least 1."
    if batch.failures:
        yield f"{counted(len(batch.failures), 'pool')} could not be measured."


def _verdict_table(batch: BatchRecord, limit: int) -> Iterator[Block]:
    if levels := batch.summary["levels"]:
        seen = [verdict for verdict in VERDICTS if any(level[verdict] for level in levels)]
        stride = -(-len(levels) // limit)
        yield TextTable(
            ["Cap" if varies_caps(batch) else "Level", *(capitalised(VERDICTS[verdict]) for verdict in seen)],
            [
                [str(level["level"]), *(f"{level[verdict]:,}" for verdict in seen)]
                for level in levels[::-stride][::-1]
            ],
        )


def _pool_table(batch: BatchRecord, limit: int) -> Iterator[Block]:
    if not batch.curves:
        return
    caps = varies_caps(batch)
    columns = [
        "Rows",
        "Free cap" if caps else "Free seats",
        "Tightest cap" if caps else "Whole quota",
        "Shut out",
    ]
    names = list(batch.curves) if len(batch.curves) <= limit else narrowest(batch)[:limit]
    rows = [[label_text(name), *_pool_row(batch.curves[name])] for name in names]
    yield TextTable([label_text(batch.by), *columns], rows, text_columns=(0, 3, 4))
    if len(rows) < len(batch.curves):
        yield f"These are the narrowest {len(rows):,} of {len(batch.curves):,}; -o FILE.csv lists them all."


def _pool_row(curve: CurveRecord) -> list[str]:
    strictest = curve.levels[-1]
    outcome = VERDICTS[strictest.verdict]
    if strictest.verdict == "costs" and "distance" not in curve.needs:
        outcome += f" {number(strictest.score_loss)} points"
    elif strictest.verdict in ("costs", "unknown") and (figure := cost_figure(curve, strictest)):
        outcome = f"costs {figure}"
    free = number(curve.free_cap or curve.free_seats)
    if curve.free_seats is None and curve.free_seats_range:
        free = "{} to {}".format(*curve.free_seats_range)
    shut_out = [label_text(label) for labels in curve.shut_out.values() for label in labels]
    return [f"{curve.input['rows']:,}", free, outcome, listed(shut_out, 3)]


def _failures(batch: BatchRecord, limit: int) -> Iterator[Block]:
    for name, message in islice(batch.failures.items(), limit):
        yield f"{label_text(name)}: {message}"
    if len(batch.failures) > limit:
        yield f"--json lists the other {len(batch.failures) - limit:,}."


def _assumptions(batch: BatchRecord, first: CurveRecord) -> Iterator[str]:
    yield f"The rows with one value of {batch.by} are a pool, scaled and apportioned on its own."
    if is_blend(first):
        yield "The scales of the blend below are those of the first pool."
    yield from rules(first)
    yield from first.input.get("notes", ())
