"""How time and memory grow with the number of rows."""

from functools import partial

from benchmarks import pools
from benchmarks.curves import CurveRun, run_curve
from benchmarks.pools import Case
from benchmarks.session import Session, Table, duration, figure, megabytes

GAUSSIAN = partial(Case, "Gaussian × 10", partial(pools.gaussian, 10))
SKEWED = partial(Case, "Skewed × 8", partial(pools.skewed, 8))
# Each family with the largest power of ten that it is run at.
FAMILIES = [
    (partial(GAUSSIAN, objective="maxsum", k=20, metric="sqeuclidean"), 7),
    (partial(GAUSSIAN, objective="maxsum", k=20), 6),
    (partial(SKEWED, objective="maxmin", k=5), 6),
]


def run(session: Session) -> None:
    limit = session.our_seconds(30, 300)
    table = Table(
        session,
        "Scaling",
        f"Whole curves over five uneven groups, warm, stopped at {figure(limit)} s. Growth is the time over "
        "that of a tenth of the rows, where both are proven.",
        ["Pool", "Time", "Growth", "Outcome", "Data", "Peak memory"],
    )
    for family, largest in FAMILIES:
        runs: dict[int, CurveRun] = {}
        for power in range(3, 5) if session.quick else range(4, largest + 1):
            case = family(10**power)
            table.add(case.name, _row, session, case, limit, runs)


def _row(session: Session, case: Case, limit: float, runs: dict[int, CurveRun]) -> list[str]:
    run = runs[case.rows] = run_curve(case, session.data, limit)
    smaller = runs.get(case.rows // 10)
    comparable = smaller is not None and smaller.curve.proven and run.curve.proven
    growth = f"{figure(run.seconds / smaller.seconds)}×" if comparable else ""
    return [duration(run.seconds), growth, run.outcome, megabytes(run.data_bytes), megabytes(run.peak_bytes)]
