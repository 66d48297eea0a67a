"""Optima and best known values from the literature, without a quota."""

import csv
from dataclasses import dataclass
from functools import partial

import numpy as np

import freewidth as fw
from benchmarks.pools import OBJECTIVE_NAMES, check_value
from benchmarks.session import Disagreement, Session, Table, duration, figure
from benchmarks.timing import once

PROOF_SECONDS = 60
PROOF_COUNT = 45
PLANE_SECONDS = 5
PLANE_K = 10
WARM_UP_SECONDS = 0.1


@dataclass(frozen=True)
class Result:
    proven: bool
    reached: bool
    seconds: float
    published_proven: bool
    small_plane: bool


def run(session: Session) -> None:
    with open(session.data / "benchmarks" / "published.csv", newline="") as file:
        entries = list(csv.DictReader(file))
    limit = session.our_seconds(25, PROOF_SECONDS)
    table = Table(
        session,
        "Published instances",
        f"`select` without a group, warm, stopped at {figure(limit)} s. A starred value is only the best "
        "known. The authors' times are from their hardware, so they are context and not a race.",
        ["Instance", "Published", "Ours", "Bound", "Reached", "Proven", "Time", "Authors' time"],
    )
    results: list[Result] = []
    faults_before = len(session.faults)
    for entry in entries[::8] if session.quick else entries:
        name = f"{entry['file'].removesuffix('.npy')}, {OBJECTIVE_NAMES[entry['objective']]}, k={entry['k']}"
        table.add(name, _row, session, entry, limit, results)
    if results:
        _print_totals(session, results, len(session.faults) - faults_before, limit, len(entries))


def _row(session: Session, entry: dict[str, str], limit: float, results: list[Result]) -> list[str]:
    points = np.load(session.data / "benchmarks" / entry["file"])
    k, metric, objective = int(entry["k"]), entry["metric"], entry["objective"]
    select = partial(fw.select, points, k, metric=metric, objective=objective, scale="none")
    select(time_limit=WARM_UP_SECONDS)
    chosen, seconds = once(partial(select, time_limit=limit))
    check_value(points, chosen, k, metric, objective)
    published, tolerance, published_proven = (
        float(entry["value"]),
        float(entry["tolerance"]),
        entry["proven"] == "True",
    )
    check_published(chosen.value, chosen.bound, published, tolerance, published_proven)
    small_plane = metric == "euclidean" and points.shape[1] == 2 and k <= PLANE_K
    result = Result(
        chosen.status == "optimal",
        chosen.value >= published - tolerance,
        seconds,
        published_proven,
        small_plane,
    )
    results.append(result)
    return [
        f"{published:,.10g}{'' if published_proven else '*'}",
        f"{round(chosen.value, 3):,.10g}",
        "none" if chosen.bound is None else f"{round(chosen.bound, 3):,.10g}",
        "better" if chosen.value > published + tolerance else "yes" if result.reached else "**no**",
        "yes" if result.proven else "no",
        duration(seconds),
        duration(float(entry["published_seconds"])) if entry["published_seconds"] else "",
    ]


def check_published(
    value: float, bound: float | None, published: float, tolerance: float, proven: bool
) -> None:
    if bound is not None and bound < published - tolerance:
        raise Disagreement(f"our bound {bound} lies below the published value {published}")
    if proven and value > published + tolerance:
        raise Disagreement(f"our value {value} lies above the published optimum {published}")


def _print_totals(session: Session, results: list[Result], failed: int, limit: float, listed: int) -> None:
    plane = [result for result in results if result.small_plane]
    quick_plane = sum(result.proven and result.seconds <= PLANE_SECONDS for result in plane)
    known = [result for result in results if result.published_proven]
    proven = sum(result.proven and result.seconds <= PROOF_SECONDS for result in known)
    reached = sum(result.reached for result in results)

    def judge(target: str, met: bool, allowed: float) -> str:
        """A shorter limit than the target's can show success, but not failure."""
        shown = len(results) == listed and (met or limit >= allowed)
        return session.judge(target, met if shown else None)

    print(
        f"\n- Contradictions and failures: {failed} ({session.judge('none', not failed)}).\n"
        f"- Plane instances with k ≤ {PLANE_K} proven in {PLANE_SECONDS} s: {quick_plane} of {len(plane)} "
        f"({judge('all', quick_plane == len(plane), PLANE_SECONDS)}).\n"
        f"- Published optima proven: {proven} of {len(known)} "
        f"({judge(f'{PROOF_COUNT} in {PROOF_SECONDS} s each', proven >= PROOF_COUNT, PROOF_SECONDS)}).\n"
        f"- Listed value reached: {reached} of {len(results)} "
        f"({judge(f'all in {PROOF_SECONDS} s each', reached == len(results), PROOF_SECONDS)})."
    )
