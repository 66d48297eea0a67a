"""HiGHS against a deadline, and so that Ctrl-C is heard."""

import atexit
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from threading import Thread

from scipy.optimize import OptimizeResult

from freewidth.deadline import Deadline, OutOfTime

HIGHS_OUT_OF_TIME = 1
UNINTERRUPTIBLE_SECONDS = 0.2
# HiGHS looks at its clock too seldom in a program with more variables than this.
PUNCTUAL_VARIABLES = 2000
SECONDS_BETWEEN_LOOKS = 0.05
NEARLY_DUE, LONGEST_WAIT = 2.0, 30.0  # seconds

_running: dict[Thread, float] = {}  # with the time at which each is due to end


def in_time(
    program: Callable[..., OptimizeResult], variables: int, deadline: Deadline, gap: float = 0.0
) -> OptimizeResult:
    """The program's result, or `OutOfTime`. HiGHS ignores Ctrl-C, so a long solve gets its own thread."""

    def solve(seconds: float) -> OptimizeResult:
        # These programs have few rows, and presolving their many parallel columns costs more than it saves.
        return program(options={"mip_rel_gap": gap, "presolve": False, "time_limit": seconds})

    if variables <= PUNCTUAL_VARIABLES and (seconds := deadline.seconds_left()) > 0:
        result = solve(min(seconds, UNINTERRUPTIBLE_SECONDS))
        if result.status != HIGHS_OUT_OF_TIME:
            return result
    if (seconds := deadline.seconds_left()) > 0:
        result = _in_thread(partial(solve, seconds), deadline)
        if result.status != HIGHS_OUT_OF_TIME:
            return result
    raise OutOfTime


def _in_thread(solve: Callable[[], OptimizeResult], deadline: Deadline) -> OptimizeResult:
    answer: Future[OptimizeResult] = Future()

    def work() -> None:
        try:
            answer.set_result(solve())
        except Exception as error:
            answer.set_exception(error)
        finally:
            del _running[thread]

    # An executor's thread would hold up the exit after Ctrl-C until HiGHS was done.
    thread = Thread(target=work, daemon=True)
    _running[thread] = time.monotonic() + deadline.seconds_left()
    thread.start()
    while thread.is_alive():
        deadline.check()  # a thread that is left behind ends at its own time limit
        thread.join(SECONDS_BETWEEN_LOOKS)
    return answer.result()


@atexit.register
def _wait_for_those_due() -> None:
    """A thread that comes back from HiGHS while Python is shutting down aborts the process."""
    for thread, due in _running.copy().items():
        if due < time.monotonic() + NEARLY_DUE and thread.is_alive():
            thread.join(LONGEST_WAIT)
