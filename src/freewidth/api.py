"""The public functions. Their keywords mirror the command's options."""

import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, TypeVar

from freewidth.curve.measure import NEEDS_GROUPS, measure_pool
from freewidth.curve.select import select_pool
from freewidth.errors import InputError, Interrupted
from freewidth.option_checks import seconds, switch, whole_number
from freewidth.options import Progress, ReadOptions, Request, SolveParameters, make_request
from freewidth.pool.dataset import Dataset, read_dataset
from freewidth.quota.amounts import Amounts
from freewidth.records import CurveRecord
from freewidth.results import Batch, Curve, Selection, load, publish

if TYPE_CHECKING:
    from freewidth.verification.checks import Verification

Result = TypeVar("Result", Curve, Selection, Batch)
MAX_SEED = 2**32 - 1
MAX_WORKERS = 1024


def measure(
    data: Any,
    k: int,
    *,
    group: Any = None,
    intersect: bool = False,
    objective: str | None = None,
    metric: str = "auto",
    scale: str = "auto",
    features: Any = None,
    ignore: Any = None,
    id: Any = None,
    labels: Any = None,
    score: Any = None,
    lower_is_better: bool = False,
    diversity: float | None = None,
    shares: Amounts = "pool",
    apportion: str = "largest-remainder",
    at_least: int | None = None,
    at_most: int | None = None,
    include: Any = None,
    exclude: Any = None,
    drop_missing: bool = False,
    vary: str | None = None,
    caps: str | int | Iterable[int] | None = None,
    max_cost: float | None = None,
    diagnostics: bool = False,
    by: Any = None,
    resample: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    time_limit: float = 60.0,
    workers: int | None = None,
    seed: int = 0,
    progress: Callable[[Progress], None] | None = None,
    projection: bool = True,
    show_pool: bool = False,
    sheet: str | int | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    skip_rows: int | None = None,
    skip_footer: int | None = None,
) -> Curve | Batch:
    """Find what each level of a group quota costs when k rows are chosen, and how many seats are free.

    Args:
        data: A path, a pandas, polars or pyarrow table, or a 2-D array. It is never changed.
        k: How many rows to choose.
        group: A column ("age:25,60" cuts it into bands), a list of columns, a label array, or
            {name: label array}. Each column gets floors of its own, unless `intersect` crosses them.
        objective: "maxmin" (the default), "maxsum", or "score", which `score` implies.
        metric: "euclidean", "sqeuclidean", "manhattan", "cosine", "jaccard" (or "tanimoto"), "hamming",
            "gower", "haversine" or "precomputed". "auto" is haversine for a latitude and a longitude
            alone, tanimoto for SMILES, and otherwise euclidean.
        scale: "auto", "standard", "minmax", "rank" or "none".
        features, ignore: The columns to measure distance on, or to leave out. Default: the numeric ones.
        id: The column or array of row ids. Default: an id column if there is one, else the position.
        labels: A table of further columns, joined by id if both sides have ids, else row for row.
        score, lower_is_better: The column or array whose mean is to be best, and its direction.
        diversity: From 0 to 1, the weight of mean distance in a blend with the score.
        shares: "pool", "equal", or targets such as {"f": 0.5, "m": 0.5} or "sex:f=0.5,m=0.5".
        apportion: "largest-remainder", "sainte-lague" or "dhondt".
        at_least, at_most: A floor and a cap for every group, at every level from 1 up.
        include, exclude: Ids of rows that must be chosen, or that leave the pool; or "@file".
        drop_missing: Drop rows with a missing feature or label, which are otherwise an error.
        vary, caps: "caps" lowers a common cap in place of raising floors; `caps` lists its levels.
        max_cost: Also report the largest level proven to cost no more (0.01 is 1%).
        diagnostics: Add the study's measures of this pool.
        by: A column or array. Gives a `Batch` with one curve for each of its values.
        resample: See how M* moves over this many seeded 90% subsamples.
        executor, scheduler: Where `by` and `resample` run: any Executor, or a Dask scheduler's address.
        time_limit: Seconds for the whole solve. What is unproven by then is reported as bounds.
        workers, seed: Cores to use (default: all), and the seed of the search and of any lottery.
        progress: Called now and then with the levels closed so far.
        projection: Whether the result keeps a 2-D picture of the pool.
        show_pool: Draw rows that were not chosen one by one, which gives away their position and group.
        sheet, encoding, header, separator, decimal, skip_rows, skip_footer: Settle an ambiguous file.

    Raises:
        InputError: The data or an option is unusable.
        Interrupted: After Ctrl-C; its `result` holds what was known.
    """
    arguments = dict(locals())
    request = _request(arguments, vary=vary, caps=caps, max_cost=max_cost, diagnostics=diagnostics)
    parameters = _effort(time_limit, workers, seed, progress)
    if group is None:
        raise InputError(NEEDS_GROUPS)
    _check_many_curves(by, resample, executor, scheduler)
    dataset = read_dataset(data, _read_options(arguments, request))
    if by is not None:
        from freewidth.bulk.batch import measure_by

        batch = measure_by(dataset, request, parameters, executor=executor, scheduler=scheduler)
        return _finished(publish(batch))
    if resample is not None:
        from freewidth.bulk.resample import check_resample

        check_resample(dataset, request.k, resample)
    pool = dataset.pool()
    if resample is None:
        del dataset  # the unscaled copy would only take memory from the solve
    record = measure_pool(pool, request, parameters)
    try:
        if resample is not None and not record.interrupted:
            record = _resampled(record, dataset, request, parameters, resample, executor, scheduler)
    except KeyboardInterrupt:
        record = replace(record, interrupted=True)
    return _finished(publish(record))


def select(
    data: Any,
    k: int,
    *,
    group: Any = None,
    intersect: bool = False,
    seats: int | str | None = None,
    floors: Amounts | None = None,
    caps: Amounts | None = None,
    objective: str | None = None,
    metric: str = "auto",
    scale: str = "auto",
    features: Any = None,
    ignore: Any = None,
    id: Any = None,
    labels: Any = None,
    score: Any = None,
    lower_is_better: bool = False,
    diversity: float | None = None,
    shares: Amounts = "pool",
    apportion: str = "largest-remainder",
    at_least: int | None = None,
    at_most: int | None = None,
    include: Any = None,
    exclude: Any = None,
    drop_missing: bool = False,
    time_limit: float = 60.0,
    workers: int | None = None,
    seed: int = 0,
    progress: Callable[[Progress], None] | None = None,
    projection: bool = True,
    show_pool: bool = False,
    sheet: str | int | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    skip_rows: int | None = None,
    skip_footer: int | None = None,
) -> Selection:
    """Choose the best k rows under one quota, and find what that quota cost.

    Without `group` this is plain diverse selection. Keywords not listed here are those of `measure`.

    Args:
        seats: The level of the quota: 0 to k (the default is k), or "free" for the largest proven free.
        floors, caps: In place of `seats`, the fewest and most rows of groups by name: {"a": 3},
            {"sex": {"f": 3}} or "sex:f=3".

    Raises:
        InputError: The data or an option is unusable, or the quota cannot be met.
        Interrupted: After Ctrl-C; its `result` holds what was known.
    """
    arguments = dict(locals())
    request = _request(arguments, seats=seats, floors=floors, group_caps=caps)
    parameters = _effort(time_limit, workers, seed, progress)
    pool = read_dataset(data, _read_options(arguments, request)).pool()
    return _finished(publish(select_pool(pool, request, parameters)))


def verify(
    result: Curve | Selection | Batch | str | os.PathLike[str],
    data: Any,
    *,
    group: Any = None,
    labels: Any = None,
    id: Any = None,
    score: Any = None,
    by: Any = None,
    time_limit: float = 60.0,
) -> "Verification":
    """Recheck a result, or a saved one, against its data by a route that shares nothing with the search.

    Args:
        group, labels, id, score, by: Give these again if they were arrays, or if the file has moved.
        time_limit: Seconds for rechecking optimality. What does not finish is reported as not run.
    """
    from freewidth.verification.checks import verify_result

    limit = seconds(time_limit, "--time-limit")
    if isinstance(result, str | os.PathLike):
        result = load(result)
    if not isinstance(result, Curve | Selection | Batch):
        raise InputError(f"verify takes a result or the path of a saved one, not a {type(result).__name__}.")
    arrays = {"group": group, "labels": labels, "id": id, "score": score, "by": by}
    return verify_result(
        result, data, {name: given for name, given in arrays.items() if given is not None}, limit
    )


def _request(arguments: Mapping[str, Any], **own: Any) -> Request:
    shared = ("objective", "lower_is_better", "diversity", "shares", "apportion", "at_least", "at_most")
    has_score = arguments["score"] is not None
    own |= {name: arguments[name] for name in ("show_pool", "projection")}
    return make_request(
        arguments["k"], has_score=has_score, **{name: arguments[name] for name in shared}, **own
    )


def _read_options(arguments: Mapping[str, Any], request: Request) -> ReadOptions:
    given = {field.name: arguments[field.name] for field in fields(ReadOptions) if field.name in arguments}
    given |= {name: switch(given[name], name) for name in ("intersect", "drop_missing")}
    return ReadOptions(**given, needs_distance=request.needs_distance)


def _effort(
    time_limit: object, workers: object, seed: object, progress: Callable[[Progress], None] | None
) -> SolveParameters:
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function of one argument, or None, not {progress!r}.")
    return SolveParameters(
        time_limit=seconds(time_limit, "--time-limit"),
        workers=None if workers is None else whole_number(workers, "--workers", 1, MAX_WORKERS),
        seed=whole_number(seed, "--seed", 0, MAX_SEED),
        progress=progress,
    )


def _check_many_curves(by: object, resample: object, executor: object, scheduler: object) -> None:
    if by is not None and resample is not None:
        raise InputError("--by and --resample cannot be combined. Resample one pool at a time.")
    if by is None and resample is None and (executor is not None or scheduler is not None):
        option = "executor" if scheduler is None else "--scheduler"
        raise InputError(f"{option} runs the many curves of --by or --resample. Add one, or leave it out.")


def _resampled(
    record: CurveRecord,
    dataset: Dataset,
    request: Request,
    parameters: SolveParameters,
    count: int,
    executor: Executor | None,
    scheduler: str | None,
) -> CurveRecord:
    from freewidth.bulk.resample import resample

    found = resample(dataset, request, parameters, count, executor=executor, scheduler=scheduler)
    return replace(record, resample=found, interrupted=found["interrupted"])


def _finished(result: Result) -> Result:
    if result.interrupted:
        raise Interrupted(result)
    return result
