"""The public functions. Their keywords mirror the command's options."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar, Unpack, overload

from freewidth.curve.measure import NEEDS_GROUPS, measure_pool
from freewidth.curve.select import select_pool
from freewidth.errors import InputError, Interrupted
from freewidth.keywords import (
    Column,
    MeasureKeywords,
    SelectKeywords,
    by_kind,
    document,
    errors_with_keywords,
)
from freewidth.option_checks import check_fields, seconds
from freewidth.options import ManyPools, ReadOptions, Request, SolveParameters, make_request
from freewidth.pool.dataset import Dataset, read_dataset
from freewidth.quota.columns import blaming_the_quota, named_columns, with_columns
from freewidth.quota.file import read_quota
from freewidth.records import CurveRecord
from freewidth.results import Batch, Curve, Selection, load, publish

if TYPE_CHECKING:
    from freewidth.verification.checks import Verification

Result = TypeVar("Result", Curve, Selection, Batch)


@overload
def measure(data: Any, k: int, *, by: None = None, **keywords: Unpack[MeasureKeywords]) -> Curve: ...
@overload
def measure(data: Any, k: int, *, by: Column, **keywords: Unpack[MeasureKeywords]) -> Batch: ...
def measure(
    data: Any, k: int, *, by: Column | None = None, **keywords: Unpack[MeasureKeywords]
) -> Curve | Batch:
    """Find what each level of a group quota costs when k rows are chosen, and how many seats are free.

    Args:
        data: A path, a pandas, polars or pyarrow table, or a 2-D array. It is never changed.
        k: How many rows to choose.

    Raises:
        InputError: The data or an option is unusable.
        Interrupted: After Ctrl-C; its `result` holds what was known.
    """
    with errors_with_keywords():
        request, reading, parameters, many = _check_options("measure", k, {**keywords, "by": by})
        if reading.group is None:
            raise InputError(NEEDS_GROUPS)
        if by is not None:
            from freewidth.bulk.batch import measure_by

            dataset = _read(data, reading, request)
            batch = measure_by(dataset, request, parameters, executor=many.executor, scheduler=many.scheduler)
            return _finished(publish(batch))
        if many.resample is not None:
            return _finished(publish(_resampled(_read(data, reading, request), request, parameters, many)))
        pool = _read(data, reading, request).pool()  # the unscaled dataset is freed before the solve
        return _finished(publish(measure_pool(pool, request, parameters)))


def select(data: Any, k: int, **keywords: Unpack[SelectKeywords]) -> Selection:
    """Choose the best k rows under one quota, and find what that quota cost.

    `data` and `k` are as for `measure`. Without `group` this is plain diverse selection.

    Raises:
        InputError: The data or an option is unusable, or the quota cannot be met.
        Interrupted: After Ctrl-C; its `result` holds what was known.
    """
    with errors_with_keywords():
        request, reading, parameters, _ = _check_options("select", k, keywords)
        record, choice = select_pool(_read(data, reading, request).pool(), request, parameters)
        chosen = publish(record)
        if request.decisions:
            from freewidth.curve.decisions.frame import decisions_of

            chosen = replace(chosen, decisions=decisions_of(choice))
        return _finished(chosen)


document(measure, MeasureKeywords)
document(select, SelectKeywords)


def verify(
    result: Curve | Selection | Batch | str | os.PathLike[str],
    data: Any,
    *,
    group: Any = None,
    labels: Any = None,
    id: Any = None,
    score: Any = None,
    weight: Any = None,
    candidates: Any = None,
    by: Any = None,
    quota: Any = None,
    time_limit: float = 60.0,
) -> "Verification":
    """Recheck a result, or a saved one, against its data by a route that shares nothing with the search.

    Args:
        group, labels, id, score, weight, candidates, by: Give these again if they were arrays or have moved.
        quota: A quota file or frame that the result is to have followed.
        time_limit: Seconds for rechecking optimality. What does not finish is reported as not run.
    """
    from freewidth.verification.checks import verify_result

    with errors_with_keywords():
        limit = seconds(time_limit, "--time-limit")
        if isinstance(result, str | os.PathLike):
            result = load(result)
        if not isinstance(result, Curve | Selection | Batch):
            raise InputError(
                f"verify takes a result or the path of a saved one, not a {type(result).__name__}."
            )
        arrays = {"group": group, "labels": labels, "id": id, "score": score, "by": by}
        arrays |= {"weight": weight, "candidates": candidates}
        overrides = {name: given for name, given in arrays.items() if given is not None}
        lines = None if quota is None else read_quota(quota).lines
        return verify_result(result, data, overrides, limit, lines)


def _check_options(
    function: str, k: int, keywords: Mapping[str, Any]
) -> tuple[Request, ReadOptions, SolveParameters, ManyPools]:
    given = by_kind(function, keywords)
    has_score, has_weight = (keywords.get(name) is not None for name in ("score", "weight"))
    request = make_request(
        k, selects=function == "select", has_score=has_score, has_weight=has_weight, **given[Request]
    )
    if request.quota is not None:
        lines = read_quota(request.quota)
        request = replace(
            request, floors=request.floors + lines.floors, group_caps=request.group_caps + lines.caps
        )
    parameters, many = SolveParameters(**given[SolveParameters]), ManyPools(**given[ManyPools])
    check_fields(parameters)
    many.check_with(keywords.get("by"))
    reading = ReadOptions(**given[ReadOptions], needs_distance=request.needs_distance)
    return request, with_columns(reading, request), parameters, many


def _read(data: Any, reading: ReadOptions, request: Request) -> Dataset:
    with blaming_the_quota(named_columns(request)):
        return read_dataset(data, reading)


def _resampled(
    dataset: Dataset, request: Request, parameters: SolveParameters, many: ManyPools
) -> CurveRecord:
    from freewidth.bulk.resample import check_resample, resample

    assert many.resample is not None
    check_resample(dataset, request.k)
    record = measure_pool(dataset.pool(), request, parameters)
    if record.interrupted:
        return record
    try:
        found = resample(
            dataset, request, parameters, many.resample, executor=many.executor, scheduler=many.scheduler
        )
    except KeyboardInterrupt:
        return replace(record, interrupted=True)
    return replace(record, resample=found, interrupted=found["interrupted"])


def _finished(result: Result) -> Result:
    if result.interrupted:
        raise Interrupted(result)
    return result
