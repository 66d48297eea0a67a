"""How M* moves when a tenth of the rows is left out."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np

from freewidth.bulk.backlog import Pools
from freewidth.bulk.dispatch import run_all
from freewidth.bulk.job import measure_curve
from freewidth.bulk.spread import spread, tally
from freewidth.bulk.summary import free_level
from freewidth.errors import InputError
from freewidth.options import Request, SolveParameters
from freewidth.pool.dataset import Dataset
from freewidth.records import Resample

PERCENT_KEPT = 90


def check_resample(dataset: Dataset, k: int) -> None:
    """Refuse what `resample` would, so that a caller can do so before it solves the whole pool."""
    size = _subsample_size(dataset)
    if size < k:
        raise InputError(
            f"A {PERCENT_KEPT}% subsample of {dataset.size} rows has {size}, fewer than k = {k}. "
            "Lower k, or leave out --resample."
        )


def resample(
    dataset: Dataset,
    request: Request,
    parameters: SolveParameters,
    count: int,
    *,
    executor: Executor | None = None,
    scheduler: str | None = None,
) -> Resample:
    """Measure `count` seeded subsamples, each scaled and apportioned as a pool of its own."""
    check_resample(dataset, request.k)
    count, size = int(count), _subsample_size(dataset)
    pools = Pools([size] * count, lambda draw: dataset.take(subsample_rows(dataset, parameters.seed, draw)))
    outcome = run_all(partial(_free_level_of, request), pools, parameters, executor, scheduler)
    settled = [value for value in outcome.answers.values() if value is not None]
    return {
        "count": count,
        "fraction": PERCENT_KEPT / 100,
        "rows": size,
        "seed": parameters.seed,
        "measure": "free_cap" if request.vary == "caps" else "free_seats",
        "values": [outcome.answers.get(draw) for draw in range(count)],
        "settled": len(settled),
        "unsettled": len(outcome.answers) - len(settled),
        "failed": len(outcome.failures),
        "unfinished": count - len(outcome.answers) - len(outcome.failures),
        "spread": spread(settled),
        "counts": tally(settled),
        "first_failure": next(iter(outcome.failures.values()), None),
        "interrupted": outcome.interrupted,
    }


def subsample_rows(dataset: Dataset, seed: int, draw: int) -> np.ndarray:
    """Ascending rows that depend on the seed and the draw's number alone. Included rows always stay."""
    kept = np.ones(dataset.size, dtype=bool)
    optional = np.delete(np.arange(dataset.size), dataset.included)
    left_out = dataset.size - _subsample_size(dataset)
    kept[np.random.default_rng([seed, draw]).choice(optional, left_out, replace=False)] = False
    return np.flatnonzero(kept)


def _subsample_size(dataset: Dataset) -> int:
    return max(dataset.size * PERCENT_KEPT // 100, len(dataset.included))


def _free_level_of(request: Request, dataset: Dataset, parameters: SolveParameters) -> int | None:
    return free_level(measure_curve(replace(request, diagnostics=False), dataset, parameters))
