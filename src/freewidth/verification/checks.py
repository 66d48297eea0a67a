"""Recheck a whole result against its data."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from freewidth.errors import InputError
from freewidth.pool.dataset import Dataset
from freewidth.records import BatchRecord, SelectionRecord, WrittenRule
from freewidth.verification import chance_checks, selection_checks, verdict_checks
from freewidth.verification.batch_checks import batch_summary
from freewidth.verification.claims import MAX_MATRIX_ROWS
from freewidth.verification.evidence import Single, input_hash, parts_of, pool_facts, reread
from freewidth.verification.instance import Instance
from freewidth.verification.optimality import recheck
from freewidth.verification.outcome import Check, Verification
from freewidth.verification.rule_cost_checks import rule_costs
from freewidth.verification.rules import quota_file
from freewidth.verification.service_checks import service

Pools = Sequence[tuple[str, Instance]]  # each with a prefix for its faults

# Each check, in order, and what it has shown once it passes. Nothing can follow a failure of the first four.
SHOWS = {
    "input hash": "the data is the same",
    "pool": "rows, features, metric, scaling and options are as stated",
    "floors": "group sizes, floors and caps follow from the options",
    "selections": "each has k different rows and meets its quota",
    "counts": "they match the rows",
    "ids": "they match the rows",
    "values": "they match the rows, by distances worked out afresh",
    "statuses": "they fit the values and bounds",
    "verdicts": "they follow from the values and bounds",
    "costs": "they follow from the values and bounds",
    "summary": "M* and the other headline fields follow from the levels",
}
_BEST_CHANCES = "that no other draw has a larger smallest chance is not worked out again"
_GATES = ("input hash", "pool", "floors", "selections")
_PER_POOL: dict[str, Callable[[Instance], Iterator[str]]] = {
    "floors": selection_checks.floors,
    "selections": selection_checks.selections,
    "counts": selection_checks.counts,
    "ids": lambda asked: chain(selection_checks.ids(asked), selection_checks.roster(asked)),
    "values": lambda asked: chain(selection_checks.values(asked), service(asked)),
    "statuses": verdict_checks.statuses,
    "verdicts": verdict_checks.verdicts,
    "costs": verdict_checks.costs,
    "summary": verdict_checks.summary,
}
# Options that are well typed but contradict the result show as one of these while they are read.
_DAMAGE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def verify_result(
    record: Single | BatchRecord,
    data: Any,
    overrides: Mapping[str, Any],
    time_limit: float,
    quota_lines: Sequence[WrittenRule] | None = None,
) -> Verification:
    """`overrides` replace recorded read options. `time_limit` is for infeasibility, optimality and bounds."""
    singles: list[Single] = list(record.curves.values()) if isinstance(record, BatchRecord) else [record]
    if not singles:
        raise InputError("The batch has no finished curve, so there is nothing to verify.")
    dataset = reread(singles[0].input, data, overrides)
    checks = []
    for check in _run(record, singles, dataset, time_limit):
        checks.append(check)
        if check.outcome == "failed" and check.name in _GATES:
            later = [*list(SHOWS)[len(checks) :], "optimality"]
            checks += [Check(name, "not run", f"it depends on the {check.name} check") for name in later]
            break
    if quota_lines is not None:
        faults = quota_file(singles[0].input["request"], quota_lines)
        checks.append(_check("quota file", faults, "the result followed its lines"))
    return Verification(tuple(checks), proven=all(single.proven for single in singles))


def _run(
    record: Single | BatchRecord, singles: Sequence[Single], dataset: Dataset | None, time_limit: float
) -> Iterator[Check]:
    yield _check("input hash", (fault for single in singles for fault in input_hash(single, dataset)))
    assert dataset is not None, "without it the hash check fails"
    pools: list[tuple[str, Instance]] = []
    yield _check("pool", _restate(record, dataset, pools))
    for name, check in _PER_POOL.items():
        yield _check(name, _in_each(pools, check))
    if isinstance(record, BatchRecord) and dataset.by is not None:
        yield _check("batch summary", batch_summary(record, dataset.by), "it follows from the curves")
    if blends := [(prefix, asked) for prefix, asked in pools if asked.request["diversity"] is not None]:
        if any(asked.pool.size > MAX_MATRIX_ROWS for _, asked in blends):
            yield Check("blend scales", "not run", f"it takes at most {MAX_MATRIX_ROWS:,} rows")
        else:
            yield _check(
                "blend scales", _in_each(blends, selection_checks.blend_scales), "they match the pool"
            )
    if drawn := [(prefix, asked) for prefix, asked in pools if chance_checks.has_draw(asked)]:
        shows = "the winners follow from the seed and the tickets, and the chances are as stated"
        yield _check("draw", _in_each(drawn, chance_checks.draw), shows)
    end, is_lottery = time.monotonic() + time_limit, singles[0].objective == "lottery"
    claims = [Check("optimality", "not run", _BEST_CHANCES)] if is_lottery else recheck(pools, time_limit)
    yield from claims
    if isinstance(record, SelectionRecord) and record.rule_costs and record.rows:
        yield rule_costs(pools[0][1], end - time.monotonic())
    if not any(check.name == "optimality" for check in claims):
        yield Check("optimality", "not run", "the result calls no selection optimal")


def _restate(
    record: Single | BatchRecord, dataset: Dataset, pools: list[tuple[str, Instance]]
) -> Iterator[str]:
    """Fills `pools`, and yields whatever stands in the way."""
    for prefix, single, rows in parts_of(record, dataset):
        if rows is None:
            yield f"{prefix}the data has no such pool"
            continue
        pool = rows.pool()
        faults = list(pool_facts(single, pool))
        yield from (prefix + fault for fault in faults)
        if not faults:
            pools.append((prefix, Instance(single, pool)))


def _in_each(pools: Pools, check: Callable[[Instance], Iterator[str]]) -> Iterator[str]:
    return (prefix + fault for prefix, asked in pools for fault in check(asked))


def _check(name: str, faults: Iterable[str], shows: str | None = None) -> Check:
    try:
        found = list(dict.fromkeys(faults))
    except _DAMAGE as error:
        found = [f"the result does not fit its own options: {error!r}"]
    if not found:
        return Check(name, "passed", shows or SHOWS[name])
    return Check(name, "failed", found[0] + (f" (and {len(found) - 1} more)" if len(found) > 1 else ""))
