"""Large and hard pools: proofs, memory, the time limit and Ctrl-C."""

import os
import signal
import threading
import time
from functools import partial
from pathlib import Path

import freewidth as fw
from benchmarks import pools
from benchmarks.curves import WARM_UP_SECONDS, CurveRun, run_curve
from benchmarks.pools import Case
from benchmarks.session import Session, Table, duration, figure, megabytes
from benchmarks.timing import isolated

ADULT = partial(Case, "Adult", pools.adult, 32_561)
GAUSSIAN = partial(Case, "Gaussian × 10", partial(pools.gaussian, 10), 10**6)
SKEWED = partial(Case, "Skewed × 10", partial(pools.skewed, 10), 10**6)
EMBEDDINGS = partial(Case, "Embeddings", pools.embeddings, metric="cosine")

# The seconds for a proven curve, and the cost range that will do in its place.
TARGETS = [
    (ADULT("maxmin", 10), 2, None),
    (ADULT("maxmin", 20), 30, None),
    (ADULT("maxsum", 10), 0.5, None),
    (ADULT("maxsum", 50), 0.5, None),
    (GAUSSIAN("maxsum", 20, "sqeuclidean"), 2, None),
    (SKEWED("maxsum", 20, "sqeuclidean"), 2, None),
    (GAUSSIAN("maxsum", 20), 30, None),
    (SKEWED("maxsum", 20), 30, None),
    (Case("Skewed × 8", partial(pools.skewed, 8), 10**6, "maxmin", 5), 10, None),
    (Case("Gaussian × 5", partial(pools.gaussian, 5), 10**5, "maxmin", 10), 60, None),
    (EMBEDDINGS(10_003, "maxmin", 10), 15, None),
    *[(EMBEDDINGS(1_001, "maxsum", k), 60, 0.005) for k in (5, 10, 20)],
]
TOO_HARD = [
    EMBEDDINGS(10_003, "maxmin", 100),
    Case("Gaussian × 10", partial(pools.gaussian, 10), 200_000, "maxmin", 1_000),
]
# Seconds into the call. The first falls among the set-up passes.
CTRL_C_DELAYS = (0.1, 1.0, 3.0)
CTRL_C_TARGET = 0.5


def run(session: Session) -> None:
    size = Case.shrunk if session.quick else lambda case: case
    cap = session.our_seconds(20, 60)
    proofs = Table(
        session,
        "Large pools",
        f"Whole curves, warm, each in a new process and stopped at {figure(cap)} s at the latest. "
        "The memory target is three times the data plus 1 GB.",
        ["Pool", "Time", "Outcome", "Target", "Peak memory", "Target"],
    )
    for case, seconds, cost_range in TARGETS:
        proofs.add(
            size(case).name, _proof_row, session, size(case), min(cap, 4 * seconds), seconds, cost_range
        )

    longest = session.our_seconds(10, 60)
    limits = Table(
        session,
        "Too hard to prove",
        "The time limit is to hold within 10% plus a second, and the bound to tighten with time.",
        ["Pool", "Time", "Target", "OPT(0) lies in", "Outcome", "Peak memory", "Target"],
    )
    for case in map(size, TOO_HARD):
        for limit in (longest / 5, longest):
            limits.add(f"{case.name}, limit {figure(limit)} s", _limit_row, session, case, limit)

    interrupts = Table(
        session,
        "Ctrl-C",
        "From SIGINT until the call ends.",
        ["Pool", *[f"Sent after {delay} s" for delay in CTRL_C_DELAYS], "Target"],
    )
    for case in map(size, [*TOO_HARD, GAUSSIAN("maxsum", 200)]):
        interrupts.add(f"{case.name}, Ctrl-C", _interrupt_row, session, case)


def _proof_row(
    session: Session, case: Case, limit: float, seconds: float, cost_range: float | None
) -> list[str]:
    run = run_curve(case, session.data, limit)
    target, widest = f"proof in {seconds} s", run.widest_cost_range
    met = run.seconds <= seconds if run.curve.proven else None if limit < seconds else False
    if cost_range is not None:
        target += f", or costs within {cost_range:.1%}"
        met = (widest is not None and widest <= cost_range and limit <= seconds) or met
    return [duration(run.seconds), run.outcome, session.judge(target, met), *_memory(session, run)]


def _limit_row(session: Session, case: Case, limit: float) -> list[str]:
    run = run_curve(case, session.data, limit)
    allowed = 1.1 * limit + 1
    ends = (
        "unknown" if end is None else f"{end:.5g}"
        for end in (run.curve.baseline.value, run.curve.baseline.bound)
    )
    return [
        duration(run.seconds),
        session.judge(duration(allowed), run.seconds <= allowed),
        " to ".join(ends),
        run.outcome,
        *_memory(session, run),
    ]


def _memory(session: Session, run: CurveRun) -> list[str]:
    allowed = 3 * run.data_bytes + 10**9
    return [megabytes(run.peak_bytes), session.judge(megabytes(allowed), run.peak_bytes <= allowed)]


def _interrupt_row(session: Session, case: Case) -> list[str]:
    waits, _ = isolated(_answer_times, case, session.data)
    answered = [wait for wait in waits if wait is not None]
    return [
        *["done by then" if wait is None else duration(wait) for wait in waits],
        session.judge(duration(CTRL_C_TARGET), max(answered) <= CTRL_C_TARGET if answered else None),
    ]


def _answer_times(case: Case, data: Path) -> list[float | None]:
    # A shell starts its background jobs with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    points, groups = case.load(data)
    measure = partial(fw.measure, points, group=groups, **case.options)
    measure(time_limit=WARM_UP_SECONDS)
    waits: list[float | None] = []
    for delay in CTRL_C_DELAYS:
        timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
        # Counted from when it was due, since code that holds the GIL delays the timer as well.
        due = time.perf_counter() + delay
        timer.start()
        try:
            measure()
            timer.cancel()
            timer.join()
            waits.append(None)
        except KeyboardInterrupt:
            waits.append(time.perf_counter() - due)
    return waits
