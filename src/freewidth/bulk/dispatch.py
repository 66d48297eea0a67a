"""Run one job on many pools: on this machine's cores, on an executor, or on a Dask cluster."""

import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Generic

from freewidth.bulk.backlog import Backlog, Pools
from freewidth.bulk.chunk import Answer, Failure, PoolFunction, attempt
from freewidth.bulk.cluster import client_executor, dask_executor, is_dask_client
from freewidth.bulk.local import LocalWorkers
from freewidth.bulk.pacing import USUAL_PACING, Pacing
from freewidth.errors import InputError
from freewidth.kernels.workers import available_cores
from freewidth.options import Progress, SolveParameters

# An executor does not say how many tasks it runs at once. `workers` can.
ASSUMED_WIDTH = 64
KERNEL_LOAD_SECONDS = 1.0


@dataclass(frozen=True)
class BatchOutcome(Generic[Answer]):
    """By pool number, ascending. A pool in neither mapping was cut off by the interrupt."""

    answers: dict[int, Answer]
    failures: dict[int, str]
    interrupted: bool


def run_all(
    job: PoolFunction[Answer],
    pools: Pools,
    parameters: SolveParameters,
    executor: Executor | None,
    scheduler: str | None,
    pacing: Pacing = USUAL_PACING,
) -> BatchOutcome[Answer]:
    """Every pool gets one thread, the same seed and the whole time limit, so its place does not matter."""
    if executor is not None and scheduler is not None:
        raise InputError("Give either executor or scheduler, not both.")
    if executor is not None and not callable(getattr(executor, "submit", None)):
        raise InputError(f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}.")
    backlog = Backlog(job, pools, replace(parameters, workers=1, progress=None), pacing)
    meter = _Meter(backlog, parameters)
    width = parameters.workers or ASSUMED_WIDTH
    interrupted = False
    try:
        if scheduler is not None:
            with dask_executor(scheduler, pacing) as (cluster, connected):
                _run_on(cluster, width, backlog, meter, connected)
        elif is_dask_client(executor):
            cluster, connected = client_executor(executor, pacing)
            _run_on(cluster, width, backlog, meter, connected)
        elif executor is not None:
            _run_on(executor, width, backlog, meter, connected=lambda: True)
        else:
            _LocalRun(backlog, meter, parameters.workers or available_cores()).run()
        meter.report()
    except KeyboardInterrupt:
        backlog.keep_finished()
        interrupted = not backlog.finished
    outcomes = sorted(backlog.outcomes.items())
    return BatchOutcome(
        answers={pool: outcome for pool, outcome in outcomes if not isinstance(outcome, Failure)},
        failures={pool: outcome.message for pool, outcome in outcomes if isinstance(outcome, Failure)},
        interrupted=interrupted,
    )


class _Meter:
    """Progress in pools, where a single curve counts levels."""

    def __init__(self, backlog: Backlog[Answer], parameters: SolveParameters) -> None:
        self._outcomes, self._total = backlog.outcomes, len(backlog.pools.sizes)
        self._listener = parameters.progress
        self._start = time.monotonic()

    def report(self, compiling: bool = False) -> None:
        if self._listener is not None:
            seconds = time.monotonic() - self._start
            self._listener(Progress(len(self._outcomes), self._total, seconds, compiling))


def _run_on(
    executor: Executor, width: int, backlog: Backlog[Answer], meter: _Meter, connected: Callable[[], bool]
) -> None:
    try:
        while not backlog.finished:
            try:
                backlog.send(executor, width)
            except Exception as error:  # broken or shut down; each kind of executor has its own exception
                if not backlog.in_flight:
                    backlog.fail_rest(f"The executor stopped taking work ({type(error).__name__}: {error}).")
            backlog.collect(backlog.pacing.poll)
            if not connected():
                backlog.fail_rest("The connection to the scheduler was lost.")
            meter.report()
    finally:
        for future in backlog.in_flight:
            future.cancel()


class _LocalRun(Generic[Answer]):
    """This process solves pools itself, and calls in the other cores once that is seen to pay."""

    def __init__(self, backlog: Backlog[Answer], meter: _Meter, cores: int) -> None:
        self._backlog, self._meter = backlog, meter
        self._helpers = cores - 1
        self._workers: LocalWorkers | None = None
        self._last_tended = self._warm_since = time.monotonic()
        self._warm_since += KERNEL_LOAD_SECONDS

    def run(self) -> None:
        backlog = self._backlog
        # The search reports between its slices, which keeps the workers fed during a long solve here.
        parameters = replace(backlog.parameters, progress=lambda progress: self._tend(progress.compiling))
        try:
            while not backlog.finished:
                if backlog.waiting:
                    pool = backlog.waiting.popleft()
                    backlog.outcomes[pool] = attempt(backlog.job, backlog.pools.cut(pool), parameters)
                    self._warm_since = min(self._warm_since, time.monotonic())
                elif backlog.in_flight:
                    backlog.collect(backlog.pacing.poll)
                else:
                    self._feed()
                self._tend()
        finally:
            if self._workers is not None:
                busy = bool(backlog.in_flight)
                self._workers.shutdown(wait=busy, cancel_futures=busy)

    def _tend(self, compiling: bool = False) -> None:
        now = time.monotonic()
        if compiling:  # workers started now would each compile the same kernels again
            self._warm_since = float("inf")
        elif self._warm_since > now + KERNEL_LOAD_SECONDS:
            self._warm_since = now
        elif now - self._last_tended < self._backlog.pacing.poll:
            return
        self._last_tended = now
        self._backlog.collect()
        if self._workers is not None or self._worth_starting(now):
            self._feed()
        self._meter.report(compiling)

    def _worth_starting(self, now: float) -> bool:
        per_pool = (now - self._warm_since) / max(1, len(self._backlog.outcomes))
        return (
            self._helpers > 0 and per_pool * len(self._backlog.waiting) > self._backlog.pacing.worth_starting
        )

    def _feed(self) -> None:
        backlog = self._backlog
        try:
            if self._workers is None:
                self._helpers = min(self._helpers, len(backlog.waiting))
                self._workers = LocalWorkers(self._helpers)
            backlog.send(self._workers, self._helpers)
        except (OSError, RuntimeError, AssertionError):
            # No processes to be had, as in a sandbox or a daemon process: this one does the rest.
            self._helpers = 0
            backlog.waiting.extend(backlog.suspects)
            backlog.suspects.clear()
