"""k-centre: published optima, whole curves beside set cover on HiGHS, and a large table."""

import csv
import statistics
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.spatial.distance import cdist

import freewidth as fw
from benchmarks import pools
from benchmarks.peers.row_generation import RowGeneration
from benchmarks.session import Disagreement, Session, Table, duration, figure, megabytes
from benchmarks.suites.exact import Race
from benchmarks.timing import isolated, once, timed

AGREEMENT = 1e-8
WARM_UP_SECONDS = 0.3
PROOF_SECONDS, PMED_SECONDS, FLIGHTS_SECONDS, MEAN_TARGET = 60, 1, 30, 100
HALF_A_UNIT = {"none": 0.0, "nint": 0.5, "round2": 0.005}
EARTH_RADIUS_KM = 6371.0088


def us_cities(data: Path, rows: int) -> pools.Loaded:
    table = pl.read_csv(data / "tables" / "us-cities.csv").head(rows)
    regions = np.unique(table["region"].to_numpy(), return_inverse=True)[1]
    return table["latitude", "longitude"].to_numpy(), regions


# Title, source, rows, metric and k.
CURVES = [
    ("Wine Quality", pools.wine_quality, 1_599, "euclidean", 10),
    ("Wine Quality", pools.wine_quality, 1_599, "euclidean", 30),
    ("US cities", us_cities, 3_355, "haversine", 10),
    ("US cities", us_cities, 3_355, "haversine", 30),
    ("Adult", pools.adult, 2_000, "euclidean", 10),
    ("Plane", pools.plane, 1_000, "euclidean", 10),
]


def run(session: Session) -> None:
    _published(session)
    _side_by_side(session)
    limit = session.our_seconds(FLIGHTS_SECONDS, FLIGHTS_SECONDS)
    note = f"`measure` by origin in a process of its own, reading included, stopped at {figure(limit)} s."
    columns = ["Pool", "OPT(0)", "Bound", "Time", "Peak memory", "Target"]
    Table(session, "k-centre on a large table", note, columns).add("flights, k=10", _flights, session, limit)


def _distances(points: np.ndarray, rows: Any, metric: str) -> np.ndarray:
    """From some rows to all, by SciPy."""
    if metric == "precomputed":
        return points[rows].astype(float)
    if metric != "haversine":
        return cdist(points[rows], points, metric)
    north, east = np.radians(points).T
    units = np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    return 2 * EARTH_RADIUS_KM * np.arcsin(cdist(units[rows], units) / 2)


def _check_radius(points: np.ndarray, level: Any, k: int, metric: str) -> None:
    radius = _distances(points, list(level.rows), metric).min(axis=0).max()
    if len(set(level.rows)) != k or abs(radius - level.value) > AGREEMENT * radius:
        raise Disagreement(f"rows {level.rows} have radius {radius}, not {level.value}")


def _published(session: Session) -> None:
    with open(session.data / "benchmarks" / "published-coverage.csv", newline="") as file:
        entries = [entry for entry in csv.DictReader(file) if entry["objective"] == "kcenter"]
    limit = session.our_seconds(10, PROOF_SECONDS)
    table = Table(
        session,
        "Published k-centre instances",
        f"`select` without a group, warm, stopped at {figure(limit)} s.",
        ["Instance", "Published", "Ours", "Bound", "Reached", "Proven", "Time"],
    )
    times: list[tuple[dict[str, str], float]] = []  # infinite without a proof
    for entry in entries[::8] if session.quick else entries:
        name = f"{entry['file'].removesuffix('.npy')}, k={entry['k']}, {_standing(entry)}"
        table.add(name, _published_row, session, entry, limit, times)
    if pmed := [seconds for entry, seconds in times if entry["file"].startswith("pmed")]:
        verdict = session.judge(f"each in {PMED_SECONDS} s", max(pmed) <= PMED_SECONDS)
        print(f"\n- The slowest proof of {len(pmed)} pmed instances: {duration(max(pmed))} ({verdict}).")
    if known := [seconds for entry, seconds in times if entry["proven"] == "True"]:
        print(f"\n- Published optima proven: {np.isfinite(known).sum()} of {len(known)}.")


def _standing(entry: dict[str, str]) -> str:
    return "optimum" if entry["proven"] == "True" else "best known"


def _published_row(
    session: Session, entry: dict[str, str], limit: float, times: list[tuple[dict[str, str], float]]
) -> list[str]:
    points, k, metric = np.load(session.data / "benchmarks" / entry["file"]), int(entry["k"]), entry["metric"]
    select = partial(fw.select, points, k, metric=metric, objective="kcenter", scale="none")
    select(time_limit=WARM_UP_SECONDS)
    chosen, seconds = once(partial(select, time_limit=limit))
    _check_radius(points, chosen, k, metric)
    published, room = float(entry["value"]), HALF_A_UNIT[entry["rounding"]]
    if chosen.bound > published + room or (entry["proven"] == "True" and chosen.value < published - room):
        raise Disagreement(f"our range {chosen.bound} to {chosen.value} excludes the published {published}")
    times.append((entry, seconds if chosen.status == "optimal" else np.inf))
    return [
        f"{published:,.10g}",
        f"{round(chosen.value, 3):,.10g}",
        f"{round(chosen.bound, 3):,.10g}",
        "better"
        if chosen.value < published - room
        else "yes"
        if chosen.value <= published + room
        else "**no**",
        "yes" if chosen.status == "optimal" else "no",
        duration(seconds),
    ]


def _side_by_side(session: Session) -> None:
    cap = session.peer_seconds(20, 120)
    table = Table(
        session,
        "k-centre curves beside set cover with row generation on HiGHS",
        f"Every level of the proportional quota, warm. The peer's matrix is not timed, and it is stopped at "
        f"{figure(cap)} s, which makes a ratio a lower bound.",
        ["Pool", "freewidth", "HiGHS", "Ratio"],
    )
    races: list[Race] = []
    for title, source, rows, metric, k in CURVES[:1] if session.quick else CURVES:
        load = partial(source, session.data, rows)
        table.add(f"{title}, n={rows:,}, k={k}, curve", _race, session, load, metric, k, cap, races)
    if races:
        ours, peer = all(race.ours_proven for race in races), all(race.peer_proven for race in races)
        mean = Race(statistics.geometric_mean(race.ratio for race in races), ours, peer)
        print(f"\n- Geometric mean: {mean} ({session.judge(f'{MEAN_TARGET}×', mean.reaches(MEAN_TARGET))}).")


def _race(session: Session, load: Any, metric: str, k: int, cap: float, races: list[Race]) -> list[str]:
    points, groups = load()
    measure = partial(fw.measure, points, k, group=groups, metric=metric, objective="kcenter", scale="none")
    measure(time_limit=WARM_UP_SECONDS)
    curve, seconds = timed(partial(measure, time_limit=session.our_seconds(20, PROOF_SECONDS)))
    floors = [pools.floors_of(level, groups.max() + 1) for level in curve.levels]
    peer = RowGeneration(_distances(points, slice(None), metric), groups, k)
    radii, peer_seconds = once(partial(peer.curve, floors, cap))
    for level, floor, value, bound in zip(curve.levels, floors, radii.values, radii.bounds, strict=True):
        _check_radius(points, level, k, metric)
        overlaps = max(bound, level.bound) <= min(value, level.value) * (1 + AGREEMENT)
        if not (overlaps and pools.meets(groups, level.rows, floor)):
            raise Disagreement(
                f"level {level.seats}: {level.bound} to {level.value}; HiGHS: {bound} to {value}"
            )
    races.append(Race(peer_seconds / seconds, curve.proven, radii.proven))
    return [
        duration(seconds) + ("" if curve.proven else ", open"),
        duration(peer_seconds) + ("" if radii.proven else ", open"),
        str(races[-1]),
    ]


def _measure_flights(path: Path, limit: float) -> tuple[float, float, bool, float]:
    measure = partial(fw.measure, path, 10, group="origin", objective="kcenter", time_limit=limit)
    curve, seconds = once(measure)
    return curve.levels[0].value, curve.levels[0].bound, curve.proven, seconds


def _flights(session: Session, limit: float) -> list[str]:
    points, groups = pools.plane(session.data, 300)
    fw.measure(points, 20, group=groups, objective="kcenter", time_limit=WARM_UP_SECONDS)  # compiles
    path = session.data / "tables" / "flights.parquet"
    (value, bound, proven, seconds), peak = isolated(_measure_flights, path, limit)
    met = proven and seconds <= FLIGHTS_SECONDS if proven or limit >= FLIGHTS_SECONDS else None
    verdict = session.judge(f"proven in {FLIGHTS_SECONDS} s", met)
    return [f"{value:.5g}", f"{bound:.5g}", duration(seconds), megabytes(peak), verdict]
