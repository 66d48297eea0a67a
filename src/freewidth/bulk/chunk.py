"""What a worker runs: several pools in one task, each with an outcome of its own."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from freewidth.errors import InputError
from freewidth.options import SolveParameters
from freewidth.pool.dataset import Dataset

Answer = TypeVar("Answer")
# A job must pickle, and raises KeyboardInterrupt if Ctrl-C cut its pool short.
PoolFunction = Callable[[Dataset, SolveParameters], Answer]


@dataclass(frozen=True)
class Failure:
    message: str


@dataclass(frozen=True)
class ChunkResult(Generic[Answer]):
    outcomes: list[Answer | Failure]  # of the chunk's first pools, and at least one
    seconds: float


def attempt(job: PoolFunction[Answer], dataset: Dataset, parameters: SolveParameters) -> Answer | Failure:
    try:
        return job(dataset, parameters)
    except InputError as error:
        return Failure(str(error))
    except Exception as error:  # whatever went wrong here must not cost the other pools their curves
        return Failure(f"Unexpected {type(error).__name__}: {error}")


def run_chunk(
    job: PoolFunction[Answer], datasets: Sequence[Dataset], parameters: SolveParameters, seconds: float
) -> ChunkResult[Answer]:
    start = time.monotonic()
    outcomes = []
    for dataset in datasets:
        outcomes.append(attempt(job, dataset, parameters))
        if time.monotonic() - start > seconds:
            break
    return ChunkResult(outcomes, time.monotonic() - start)
