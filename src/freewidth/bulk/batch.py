"""One curve for each value of a column."""

from concurrent.futures import Executor
from functools import partial

import numpy as np

from freewidth import __version__
from freewidth.bulk.backlog import Pools
from freewidth.bulk.dispatch import run_all
from freewidth.bulk.job import measure_curve
from freewidth.bulk.summary import summarise_batch
from freewidth.errors import InputError
from freewidth.options import Request, SolveParameters
from freewidth.pool.dataset import Dataset
from freewidth.records import BatchRecord


def measure_by(
    dataset: Dataset,
    request: Request,
    parameters: SolveParameters,
    *,
    executor: Executor | None = None,
    scheduler: str | None = None,
) -> BatchRecord:
    """Measure each pool that `dataset.by` marks out.

    Ctrl-C gives a record that is marked `interrupted`. If every pool fails, that is an InputError.
    """
    by = dataset.by
    if by is None:
        raise InputError("Name the column that tells the pools apart with --by.")
    order = np.argsort(by.codes, kind="stable")
    sizes = np.bincount(by.codes, minlength=len(by.labels))
    ends = np.cumsum(sizes)
    pools = Pools(sizes.tolist(), lambda pool: dataset.take(order[ends[pool] - sizes[pool] : ends[pool]]))
    outcome = run_all(partial(measure_curve, request), pools, parameters, executor, scheduler)

    curves = {by.labels[pool]: curve for pool, curve in outcome.answers.items()}
    failures = {by.labels[pool]: message for pool, message in outcome.failures.items()}
    if len(failures) == len(by.labels):
        label, message = next(iter(failures.items()))
        raise InputError(f"No pool by {by.name!r} could be measured. The first, {label!r}: {message}")
    summary = summarise_batch(curves.values(), len(by.labels))
    if request.diagnostics and curves:
        from freewidth.analysis.findings import summarise

        summary["findings"] = summarise(list(curves.values()))
    return BatchRecord(
        version=__version__,
        by=by.name,
        curves=curves,
        failures=failures,
        unfinished=tuple(label for label in by.labels if label not in curves and label not in failures),
        summary=summary,
        interrupted=outcome.interrupted,
    )
