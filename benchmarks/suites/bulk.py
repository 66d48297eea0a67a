"""Many small pools, on one core and on two."""

import hashlib
from functools import partial

import numpy as np

import freewidth as fw
from benchmarks.pools import OBJECTIVE_NAMES, uneven_groups
from benchmarks.session import Disagreement, Session, Table, duration, megabytes
from benchmarks.timing import isolated, once

POOL_ROWS = 100
COLUMNS = 5
K = 10
SECONDS_TARGET = 30
SPEED_UP_TARGET = 1.7


def run(session: Session) -> None:
    count = 50 if session.quick else 10_000
    table = Table(
        session,
        "Many pools",
        f"One call with `by=` on Gaussian pools of {POOL_ROWS} rows, {COLUMNS} columns and five uneven "
        f"groups, k={K}. Starting the second process is included. Both runs must give the same rows and "
        "values.",
        ["Batch", "Proven", "One core", "Two cores", "Target", "Speed-up", "Target", "Peak memory"],
    )
    for objective in ("maxmin", "maxsum") if session.full else ("maxmin",):
        table.add(f"{count:,} pools, {OBJECTIVE_NAMES[objective]}", _row, session, count, objective)


def _row(session: Session, count: int, objective: str) -> list[str]:
    (alone, expected, _), _ = isolated(_measure, count, objective, 1)
    (paired, digest, proven), peak_bytes = isolated(_measure, count, objective, 2)
    if digest != expected:
        raise Disagreement("one core and two gave different curves")
    return [
        f"{proven:,}",
        duration(alone),
        duration(paired),
        session.judge(duration(SECONDS_TARGET), paired <= SECONDS_TARGET and proven == count),
        f"{alone / paired:.2f}×",
        session.judge(f"{SPEED_UP_TARGET}×", alone / paired >= SPEED_UP_TARGET),
        megabytes(peak_bytes),
    ]


def _measure(count: int, objective: str, workers: int) -> tuple[float, str, int]:
    random = np.random.default_rng(0)
    rows = count * POOL_ROWS
    points, groups = random.standard_normal((rows, COLUMNS)), uneven_groups(random, rows)
    measure = partial(fw.measure, k=K, objective=objective, workers=workers)
    measure(points[:POOL_ROWS], group=groups[:POOL_ROWS])
    batch, seconds = once(partial(measure, points, group=groups, by=np.arange(rows) // POOL_ROWS))
    digest = hashlib.sha256()
    for label, curve in batch.curves.items():
        digest.update(
            repr((label, [(level.rows, level.value, level.verdict) for level in curve.levels])).encode()
        )
    return seconds, digest.hexdigest(), batch.summary["proven"]
