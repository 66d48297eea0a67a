"""Run the search for all levels against the clock."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numba.core import event

from freewidth.deadline import Deadline, OutOfTime
from freewidth.kernels.workers import Workers, available_cores
from freewidth.options import Progress, SolveParameters
from freewidth.quota.model import Quota
from freewidth.quota.pick import rows_meeting, rows_with
from freewidth.records import Stop
from freewidth.search.clock import Clock, CompileNotice
from freewidth.search.level_bounds import LevelBounds
from freewidth.search.objective import Objective, Outcome
from freewidth.search.scheduler import Scheduler
from freewidth.search.tuning import DEFAULT_TUNING, SearchTuning

_SECONDS_BETWEEN_REPORTS = 0.1
# Beyond the time limit: the search goes on while the quota lacks a selection, then mends the baseline's.
_SECONDS_FOR_FIRST_SELECTIONS = _SECONDS_FOR_A_LAST_SELECTION = 0.3


@dataclass(frozen=True)
class Solved:
    outcomes: list[Outcome]
    greedy: Outcome | None
    interrupted: bool
    stopped: Stop = "time"  # why, if some level is left open


def solve_levels(
    objective: Objective,
    quotas: Sequence[Quota],
    parameters: SolveParameters,
    tuning: SearchTuning = DEFAULT_TUNING,
) -> Solved:
    """The best selection and bound that the time allows for each quota. The first must rule nothing out."""
    known = LevelBounds(objective, quotas, parameters.gap)
    workers = Workers(parameters.workers or available_cores(), tuning.longest_slice, tuning.worth_a_thread)
    clock = Clock(workers)
    deadline = Deadline(lambda: parameters.time_limit - clock.seconds)

    def report(compiling: bool) -> None:
        if parameters.progress is not None:
            closed = sum(map(known.is_closed, range(len(quotas))))
            gap, seats = (
                float(known.gaps().max()),
                known.free_range() if parameters.levels_are_seats else None,
            )
            parameters.progress(
                Progress(
                    closed, len(quotas), clock.seconds, compiling, gap if gap < math.inf else None, seats
                )
            )

    scheduler, interrupted, next_report = None, False, _SECONDS_BETWEEN_REPORTS
    try:
        with (
            event.install_listener("numba:compiler_lock", clock),
            event.install_listener("numba:compile", CompileNotice(workers, lambda: report(compiling=True))),
            suppress(OutOfTime),
        ):
            scheduler = Scheduler(known, workers, parameters.seed, deadline, tuning)
            for _ in scheduler.run():
                late = (seconds := clock.seconds) - max(parameters.time_limit, 0.0)
                if late >= 0 and (late >= _SECONDS_FOR_FIRST_SELECTIONS or not _lacks_a_selection(known)):
                    break
                if seconds >= next_report:
                    report(compiling=False)
                    next_report = seconds + _SECONDS_BETWEEN_REPORTS
        _seat_the_strictest(known, scheduler.spare_counts if scheduler else None)
    except KeyboardInterrupt:
        interrupted = True
    finally:
        workers.close()
    report(compiling=False)
    outcomes = [known.outcome(index) for index in range(len(quotas))]
    return Solved(
        outcomes, scheduler.greedy if scheduler else None, interrupted, _why_stopped(known, interrupted)
    )


def _why_stopped(known: LevelBounds, interrupted: bool) -> Stop:
    if interrupted:
        return "interrupt"
    if known.gap and known.gaps().max() <= known.gap:
        return "gap"
    return "size" if any(not known.is_closed(index) for index in known.too_large) else "time"


def _lacks_a_selection(known: LevelBounds) -> bool:
    """Whether the last quota, which is the one that was asked for, has none and may have one."""
    last = len(known.quotas) - 1
    return known.rows(last) is None and not known.is_closed(last)


def _seat_the_strictest(known: LevelBounds, spare_counts: np.ndarray | None) -> None:
    """If time ran out before the last level had a selection, mend the baseline's. That suits most levels."""
    objective, last, start = known.objective, len(known.quotas) - 1, known.rows(0)
    if start is None or not _lacks_a_selection(known):
        return
    membership, merits, rows = objective.membership, objective.merits, None
    with suppress(OutOfTime):
        deadline = Deadline.after(_SECONDS_FOR_A_LAST_SELECTION)
        rows = rows_meeting(membership, known.quotas[last], objective.k, start, merits, deadline)
    if rows is None and spare_counts is not None:
        rows = rows_with(membership, spare_counts, membership.included, merits)
    if rows is not None:
        known.add_solution(rows)
