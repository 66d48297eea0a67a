"""How M* moves when a tenth of the rows is left out."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from freewidth.bulk.backlog import Pools
from freewidth.bulk.dispatch import run_all
from freewidth.bulk.job import measure_curve
from freewidth.bulk.spread import spread, tally
from freewidth.bulk.summary import free_level
from freewidth.errors import InputError
from freewidth.options import Request, SolveParameters
from freewidth.pool.dataset import Dataset

PERCENT_KEPT = 90
MAX_SUBSAMPLES = 100_000


def check_resample(dataset: Dataset, k: int, count: int) -> None:
    """Refuse what `resample` would, so that a caller can do so before it solves the whole pool."""
    if isinstance(count, bool) or not isinstance(count, Integral) or not 1 <= count <= MAX_SUBSAMPLES:
        raise InputError(
            f"--resample takes a number of subsamples from 1 to {MAX_SUBSAMPLES:,}, not {count!r}."
        )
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
) -> dict[str, Any]:
    """Measure `count` seeded subsamples, each scaled and apportioned as a pool of its own.

    - `count`, `fraction` (0.9), `rows` (in each subsample), `seed`.
    - `measure`: what the values are, `"free_seats"` or, on a caps curve, `"free_cap"`.
    - `values`: one for each subsample; None where it is unsettled, failed or unfinished.
    - `settled`, `unsettled` (out of time), `failed`, `unfinished` (interrupted): these sum to `count`.
    - `spread`: `{min, q1, median, q3, max}` of the settled values; None without any.
    - `counts`: `{value as text: number of subsamples}`, ascending.
    - `first_failure`: its message, or None.
    - `interrupted`: whether Ctrl-C stopped the run.
    """
    check_resample(dataset, request.k, count)
    count, size = int(count), _subsample_size(dataset)
    pools = Pools([size] * count, lambda draw: dataset.take(subsample_rows(dataset, parameters.seed, draw)))
    harvest = run_all(partial(_free_level_of, request), pools, parameters, executor, scheduler)
    settled = [value for value in harvest.answers.values() if value is not None]
    return {
        "count": count,
        "fraction": PERCENT_KEPT / 100,
        "rows": size,
        "seed": parameters.seed,
        "measure": "free_cap" if request.vary == "caps" else "free_seats",
        "values": [harvest.answers.get(draw) for draw in range(count)],
        "settled": len(settled),
        "unsettled": len(harvest.answers) - len(settled),
        "failed": len(harvest.failures),
        "unfinished": count - len(harvest.answers) - len(harvest.failures),
        "spread": spread(settled),
        "counts": tally(settled),
        "first_failure": next(iter(harvest.failures.values()), None),
        "interrupted": harvest.interrupted,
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
