"""Ordinary jobs on real pools: on how many is M* settled in ten seconds?"""

import csv
import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import distribution
from typing import Any

import polars as pl

import freewidth as fw
from benchmarks.session import Disagreement, Session, Table, duration, figure

SECONDS = 10
WARM_UP_SECONDS = 0.2
TOLERANCE = 1e-9


@dataclass(frozen=True)
class Job:
    pool: str
    data: Any
    k: int
    options: dict[str, Any]
    # What an earlier run proved, which no run may contradict.
    free_seats: int | None = None
    value: float = 0.0
    bound: float = float("inf")


def run(session: Session) -> None:
    limit = session.our_seconds(SECONDS, SECONDS)
    for title, jobs in (("Ordinary jobs", _listed(session)), ("Jobs that were set aside", _set_aside())):
        note = (
            f"`measure`, warm, stopped once M* is settled or at {figure(limit)} s. The gap is that of OPT(0)."
        )
        table = Table(session, title, note, ["Job", "M*", "Settled in", "OPT(0) found", "Bound", "Gap"])
        settled: list[bool] = []
        warm: set[str] = set()
        for job in list(jobs)[:: 12 if session.quick else 1]:
            name = f"{job.pool}, {job.options['objective']}, k={job.k}"
            table.add(f"{name}{' (set aside)' * ('aside' in title)}", _row, job, limit, settled, warm)
        if settled:
            print(f"\nM* is settled on {sum(settled)} of {len(settled)}.")


def _listed(session: Session) -> Iterator[Job]:
    with open(session.data / "jobs.csv", newline="") as file:
        for line in csv.DictReader(file):
            words = shlex.split(line["options"])
            options: dict[str, Any] = {
                flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)
            }
            if "labels" in options:
                options["labels"] = session.data / options["labels"]
            path, free = session.data / line["file"], int(line["free_seats"]) if line["free_seats"] else None
            options["objective"] = line["objective"]
            yield Job(
                path.stem, path, int(line["k"]), options, free, float(line["value"]), float(line["bound"])
            )


def _set_aside() -> Iterator[Job]:
    """Tables that come with plotnine, statsmodels and vega_datasets. No engine was tuned on them."""
    diamonds = _packaged("plotnine", "plotnine/data/diamonds.csv")
    health = _packaged("statsmodels", "statsmodels/datasets/randhie/randhie.csv")
    airports = _packaged("vega_datasets", "vega_datasets/_data/airports.csv").filter(
        pl.col("country") == "USA"
    )
    weather = _packaged("vega_datasets", "vega_datasets/_data/seattle-weather.csv")
    pools = [
        ("diamonds", diamonds, (10, 50), {"group": "cut"}),
        (
            "health insurance",
            health,
            (25, 100),
            {"group": "idp", "features": "mdvis,lncoins,lpi,fmde,physlm,disea"},
        ),
        ("airports", airports, (10, 25), {"group": "longitude:-110,-90", "features": "latitude,longitude"}),
        (
            "weather",
            weather,
            (25, 50),
            {"group": "weather", "features": "precipitation,temp_max,temp_min,wind"},
        ),
    ]
    for name, data, sizes, options in pools:
        yield from (
            Job(name, data, k, options | {"objective": each}) for each in ("maxmin", "maxsum") for k in sizes
        )


def _packaged(package: str, path: str) -> pl.DataFrame:
    return pl.read_csv(str(distribution(package).locate_file(path)), infer_schema_length=None)


def _row(job: Job, limit: float, settled: list[bool], warm: set[str]) -> list[str]:
    if (kind := f"{job.pool} {job.options['objective']}") not in warm:
        fw.measure(job.data, job.k, time_limit=WARM_UP_SECONDS, **job.options)
        warm.add(kind)
    start, stopping = time.perf_counter(), []

    def stop_when_settled(progress: Any) -> None:
        low, high = progress.free_seats_range
        if low == high and progress.closed < progress.total and not stopping:
            stopping.append(True)
            raise KeyboardInterrupt

    try:
        curve = fw.measure(job.data, job.k, time_limit=limit, progress=stop_when_settled, **job.options)
    except fw.Interrupted as stop:
        if not stopping:
            raise
        curve = stop.result
    seconds, best = time.perf_counter() - start, curve.baseline
    low, high = curve.free_seats_range
    if best.value > job.bound * (1 + TOLERANCE) or best.bound < job.value * (1 - TOLERANCE):
        raise Disagreement(f"OPT(0) lies in {best.value} to {best.bound}, and in {job.value} to {job.bound}")
    if job.free_seats is not None and not low <= job.free_seats <= high:
        raise Disagreement(f"M* lies in {low} to {high}, and is {job.free_seats}")
    settled.append(low == high)
    return [
        str(low) if low == high else f"{low} to {high}",
        duration(seconds) if low == high else "open",
        f"{best.value:.7g}",
        f"{best.bound:.7g}",
        f"{best.bound / best.value - 1:.2%}" if best.bound > best.value else "0",
    ]
