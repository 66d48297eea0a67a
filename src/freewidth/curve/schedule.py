"""Run the search for all levels against the clock."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from numba.core import event

from freewidth.curve.campaign import Campaign
from freewidth.curve.ledger import Ledger
from freewidth.quota.allowance import allowing
from freewidth.quota.model import Quota
from freewidth.solve.crew import Crew
from freewidth.solve.problem import Outcome, Problem

_SECONDS_BETWEEN_REPORTS = 0.1


@dataclass(frozen=True)
class Progress:
    closed: int  # levels that are proven optimal or infeasible
    total: int
    seconds: float
    compiling: bool


@dataclass(frozen=True)
class Effort:
    time_limit: float = 60.0
    workers: int | None = None
    seed: int = 0
    progress: Callable[[Progress], None] | None = None


@dataclass(frozen=True)
class Solved:
    outcomes: list[Outcome]
    greedy: Outcome | None
    interrupted: bool


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Clock(event.Listener):
    """Time spent on the search. It stands still while Numba compiles or loads."""

    def __init__(self) -> None:
        self._started = self._stopped = time.monotonic()
        self._waits = 0

    def on_start(self, event: event.Event) -> None:
        self._stopped = self._stopped if self._waits else time.monotonic()
        self._waits += 1

    def on_end(self, event: event.Event) -> None:
        self._waits = max(0, self._waits - 1)
        self._started += 0 if self._waits else time.monotonic() - self._stopped

    @property
    def seconds(self) -> float:
        return (self._stopped if self._waits else time.monotonic()) - self._started


class _CompileNotice(event.Listener):
    def __init__(self, notify: Callable[[], None]) -> None:
        self._notify = notify

    def on_start(self, event: event.Event) -> None:
        self._notify()

    def on_end(self, event: event.Event) -> None:
        pass


def solve_levels(problem: Problem, quotas: Sequence[Quota], effort: Effort) -> Solved:
    """The best selection and bound that the time allows for each quota. The first must rule nothing out."""
    ledger = Ledger(problem, quotas)
    crew = Crew(effort.workers or available_cores())
    campaign = Campaign(ledger, crew, effort.seed)

    def report(compiling: bool) -> None:
        if effort.progress is not None:
            closed = sum(map(ledger.is_closed, range(len(quotas))))
            effort.progress(Progress(closed, len(quotas), clock.seconds, compiling))

    clock, notice = _Clock(), _CompileNotice(lambda: report(compiling=True))
    interrupted, next_report = False, _SECONDS_BETWEEN_REPORTS
    try:
        with (
            event.install_listener("numba:compiler_lock", clock),
            event.install_listener("numba:compile", notice),
            allowing(lambda: effort.time_limit - clock.seconds),
        ):
            for _ in campaign.run():
                seconds = clock.seconds
                if seconds >= effort.time_limit:
                    break
                if seconds >= next_report:
                    report(compiling=False)
                    next_report = seconds + _SECONDS_BETWEEN_REPORTS
    except KeyboardInterrupt:
        interrupted = True
    finally:
        crew.close()
    report(compiling=False)
    return Solved([ledger.outcome(level) for level in range(len(quotas))], campaign.greedy, interrupted)
