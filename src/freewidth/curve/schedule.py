"""Run the search for all levels against the clock."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from numba.core import event

from freewidth.curve.campaign import Campaign
from freewidth.curve.ledger import Ledger
from freewidth.quota.allowance import allowing, countdown
from freewidth.quota.model import Quota
from freewidth.quota.pick import rows_meeting, rows_with
from freewidth.solve.crew import Crew
from freewidth.solve.problem import Outcome, Problem

_SECONDS_BETWEEN_REPORTS = 0.1
_SECONDS_FOR_A_LAST_SELECTION = 0.3  # beyond the time limit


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
    """Time spent on the search. It stands still while Numba compiles or loads for the crew's threads."""

    def __init__(self, crew: Crew) -> None:
        self._crew = crew
        self._started = self._stopped = time.monotonic()
        self._waits = 0

    def on_start(self, event: event.Event) -> None:
        if self._crew.has_this_thread():
            self._stopped = self._stopped if self._waits else time.monotonic()
            self._waits += 1

    def on_end(self, event: event.Event) -> None:
        if self._crew.has_this_thread():
            self._waits = max(0, self._waits - 1)
            self._started += 0 if self._waits else time.monotonic() - self._stopped

    @property
    def seconds(self) -> float:
        return (self._stopped if self._waits else time.monotonic()) - self._started


class _CompileNotice(event.Listener):
    def __init__(self, crew: Crew, notify: Callable[[], None]) -> None:
        self._crew, self._notify = crew, notify

    def on_start(self, event: event.Event) -> None:
        if self._crew.has_this_thread():
            self._notify()

    def on_end(self, event: event.Event) -> None:
        pass


def _seat_the_strictest(ledger: Ledger) -> None:
    """If time ran out before the last level had a selection, mend the baseline's. That suits most levels."""
    problem, last = ledger.problem, len(ledger.quotas) - 1
    if ledger.rows(last) is None and ledger.rows(0) is not None and not ledger.is_closed(last):
        rows = rows_meeting(problem.membership, ledger.quotas[last], problem.k, ledger.rows(0), problem.gains)
        if rows is not None:
            ledger.offer(rows)


def solve_levels(problem: Problem, quotas: Sequence[Quota], effort: Effort) -> Solved:
    """The best selection and bound that the time allows for each quota. The first must rule nothing out."""
    ledger = Ledger(problem, quotas)
    crew = Crew(effort.workers or available_cores())
    campaign = Campaign(ledger, crew, effort.seed)

    def report(compiling: bool) -> None:
        if effort.progress is not None:
            closed = sum(map(ledger.is_closed, range(len(quotas))))
            effort.progress(Progress(closed, len(quotas), clock.seconds, compiling))

    clock, notice = _Clock(crew), _CompileNotice(crew, lambda: report(compiling=True))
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
        with allowing(countdown(_SECONDS_FOR_A_LAST_SELECTION)):
            _seat_the_strictest(ledger)
        if ledger.rows(len(quotas) - 1) is None and campaign.spare_counts is not None:
            included = problem.membership.included
            ledger.offer(rows_with(problem.membership, campaign.spare_counts, included, problem.gains))
    except KeyboardInterrupt:
        interrupted = True
    finally:
        crew.close()
    report(compiling=False)
    return Solved([ledger.outcome(level) for level in range(len(quotas))], campaign.greedy, interrupted)
