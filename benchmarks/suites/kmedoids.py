"""k-medoids: known curves, published optima, large jobs, two peers, and whether the picks are useful."""

import csv
import json
import statistics
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.spatial.distance import cdist

import freewidth as fw
from benchmarks import pools
from benchmarks.peers.medoids import fasterpam, fasterpam_by_class, pbp_pmedian
from benchmarks.session import Disagreement, Session, Table, duration, figure, megabytes
from benchmarks.timing import isolated, once

select = partial(fw.select, objective="kmedoids", scale="none")
WARM_UP_SECONDS = 0.2
CURVE_SECONDS, PMED_SECONDS, PROOF_SECONDS = 2, 1, 60
PEER_LEAD = 100
# Name: k, whether the whole curve is wanted, the seconds allowed, and the gap to reach in them.
JOBS = {
    "us-cities": (30, True, 30, 0.0),
    "embeddings": (308, False, 20, 0.002),
    "Adult": (50, False, 60, 0.005),
    "flights": (50, False, 60, 0.05),
}
EXACT_RACES = ("pmed7", "pmed15", "pmed21", "pmed27", "pmed33", "pmed39", "rl1304, k=20", "fl1400, k=10")
HEURISTIC_RACES = (("wine", 10), ("wine", 100), ("digits", 100), ("embeddings", 100), ("embeddings", 308))
RANDOM_DRAWS = 10


def run(session: Session) -> None:
    with open(session.data / "benchmarks" / "published-coverage.csv", newline="") as file:
        entries = [entry for entry in csv.DictReader(file) if entry["objective"] == "kmedoids"]
    entries = entries[:27:9] if session.quick else entries  # the file lists the small pools first
    _known_curves(session)
    _published(session, entries)
    _jobs(session)
    _exact_races(session, entries)
    _heuristic_races(session)
    _accuracy(session)


def _load(data: Path, name: str) -> tuple[Any, Any, dict[str, Any]]:
    """A pool, each row's group, and the keywords that go with them."""
    if name == "us-cities":
        table = pl.read_csv(data / "tables" / "us-cities.csv")
        columns = table.select("latitude", "longitude", "population")
        return columns, table["region"].to_numpy(), {"metric": "haversine", "weight": "population"}
    if name == "embeddings":
        intents = pl.read_csv(data / "vectors" / "banking.csv")["intent"].to_numpy()
        return np.load(data / "vectors" / "banking.npy").astype(float), intents, {"metric": "cosine"}
    if name == "digits":
        labels = pl.read_csv(data / "vectors" / "digits.csv")["digit"].to_numpy()
        return np.load(data / "vectors" / "digits.npy").astype(float), labels, {"metric": "euclidean"}
    if name == "flights":
        table = pl.read_parquet(data / "tables" / "flights.parquet")
        points = table.drop("origin").to_numpy().astype(float)
        return (
            (points - points.mean(axis=0)) / points.std(axis=0),
            table["origin"].to_numpy(),
            {"metric": "euclidean"},
        )
    source = {"Adult": pools.adult, "wine": pools.wine_quality}[name]
    return *source(data, 10**6), {"metric": "euclidean"}


def _gap(level: Any) -> float:
    return 1.0 if level.value is None or not level.bound else 1 - level.bound / level.value


def _known_curves(session: Session) -> None:
    table = Table(
        session,
        "k-medoids: known curves",
        "`measure` from the file, warm.",
        ["Pool", "Proven", "Time", "Target"],
    )

    def row(known: dict[str, Any]) -> list[str]:
        labels = session.data / known["labels"] if "labels" in known else None
        options = {name: known[name] for name in ("k", "group", "metric", "objective")}
        measure = partial(fw.measure, session.data / known["file"], labels=labels, **options)
        measure(time_limit=1)
        curve, seconds = once(partial(measure, time_limit=session.our_seconds(10, 10)))
        for level, value in zip(curve.levels, known["values"], strict=True):
            if not (level.bound or 0) * (1 - 1e-9) <= value <= (level.value or np.inf) * (1 + 1e-9):
                raise Disagreement(f"level {level.seats} rules out the known optimum {value}")
        met = curve.proven and seconds <= CURVE_SECONDS
        return ["yes" if curve.proven else "no", duration(seconds), session.judge(f"{CURVE_SECONDS} s", met)]

    for known in json.loads((session.data / "curves-coverage.json").read_text()):
        if known["objective"] == "kmedoids":
            table.add(f"curve: {Path(known['file']).stem}, k={known['k']}", row, known)


def _instance_name(entry: dict[str, str]) -> str:
    return f"{entry['file'].removesuffix('.npy')}, k={entry['k']}"


def _matrix(data: Path, entry: dict[str, str]) -> np.ndarray:
    points = np.load(data / "benchmarks" / entry["file"]).astype(float)
    if entry["metric"] == "precomputed":
        return points
    matrix = cdist(points, points)
    return np.floor(matrix, out=matrix)


def _solve_published(matrix: np.ndarray, entry: dict[str, str], limit: float) -> tuple[Any, float]:
    """Our selection and its seconds. Raises if it contradicts the published value."""
    select(matrix[:300, :300], 10, metric="precomputed", time_limit=WARM_UP_SECONDS)
    chosen, seconds = once(partial(select, matrix, int(entry["k"]), metric="precomputed", time_limit=limit))
    total, published = matrix[list(chosen.rows)].min(axis=0).sum(), float(entry["value"])
    if abs(total - chosen.value * len(matrix)) > 1e-3:
        raise Disagreement(f"our rows sum to {total}, and not to {chosen.value * len(matrix)}")
    if (chosen.bound or 0) * len(matrix) > published + 1e-3 or (
        entry["proven"] == "True" and total < published
    ):
        raise Disagreement(f"our sum {total} or its bound contradicts the published {published}")
    return chosen, seconds


def _published(session: Session, entries: list[dict[str, str]]) -> None:
    limit, proofs = session.our_seconds(10, PROOF_SECONDS), {}
    table = Table(
        session,
        "k-medoids: published instances",
        f"`select` on the matrix of floored distances, warm, stopped at {figure(limit)} s. Values are "
        "sums. A starred one is only the best known. The authors' times are from their hardware.",
        ["Instance", "Published", "Ours", "Gap", "Time", "Authors' time"],
    )

    def row(entry: dict[str, str]) -> list[str]:
        matrix = _matrix(session.data, entry)
        chosen, seconds = _solve_published(matrix, entry, limit)
        if entry["proven"] == "True":
            proofs[_instance_name(entry)] = seconds if chosen.status == "optimal" else np.inf
        return [
            f"{float(entry['value']):,.0f}{'' if entry['proven'] == 'True' else '*'}",
            f"{chosen.value * len(matrix):,.0f}",
            "proven" if chosen.status == "optimal" else f"{_gap(chosen):.3%}",
            duration(seconds),
            duration(float(entry["published_seconds"])) if entry["published_seconds"] else "",
        ]

    for entry in entries:
        table.add(f"published: {_instance_name(entry)}", row, entry)
    if proofs:
        print(f"\n- Published optima proven: {sum(np.isfinite(list(proofs.values())))} of {len(proofs)} run.")
    if pmed := [seconds for name, seconds in proofs.items() if name.startswith("pmed")]:
        target = session.judge(f"each in {PMED_SECONDS} s", max(pmed) <= PMED_SECONDS)
        print(f"- The slowest of {len(pmed)} pmed instances took {duration(max(pmed))} ({target}).")


def _run_job(data: Path, name: str, limit: float) -> tuple[float, float, float, int]:
    k, is_curve, _, gap = JOBS[name]
    points, groups, options = _load(data, name)
    solve = partial(fw.measure, objective="kmedoids") if is_curve else select
    solve(points[:400], k=5, group=groups[:400], time_limit=WARM_UP_SECONDS, **options)
    result, seconds = once(partial(solve, points, k=k, group=groups, time_limit=limit, gap=gap, **options))
    levels = result.levels if is_curve else [result]
    return levels[-1].value, max(map(_gap, levels)), seconds, 8 * points.shape[0] * points.shape[1]


def _jobs(session: Session) -> None:
    table = Table(
        session,
        "k-medoids: large jobs",
        "Each in its own process, with `gap` at its target. Memory may be three times the data plus 1 GB.",
        ["Job", "Value under the whole quota", "Widest gap", "Time", "Peak memory", "Target"],
    )

    def row(name: str) -> list[str]:
        _, _, allowed, wanted = JOBS[name]
        limit = session.our_seconds(allowed, allowed)
        (value, gap, seconds, size), peak = isolated(_run_job, session.data, name, limit)
        reached = gap <= wanted and seconds <= allowed
        met = reached and peak <= 3 * size + 1e9 if reached or limit >= allowed else None
        target = session.judge(f"{f'{wanted:.1%}' if wanted else 'proven'} in {allowed} s", met)
        return [f"{value:.6g}", f"{gap:.3%}" if gap else "proven", duration(seconds), megabytes(peak), target]

    for name, (k, is_curve, _, _) in JOBS.items():
        table.add(f"job: {name}, k={k}, {'whole curve' if is_curve else 'select'}", row, name)


def _exact_races(session: Session, entries: list[dict[str, str]]) -> None:
    cap, leads = session.peer_seconds(10, 60), []
    table = Table(
        session,
        "k-medoids: beside pbp-pmedian",
        f"Both get the matrix. The peer is stopped at {figure(cap)} s, and then counts as that long.",
        ["Instance", "Ours", "pbp-pmedian", "Lead"],
    )

    def row(entry: dict[str, str]) -> list[str]:
        matrix = _matrix(session.data, entry)
        chosen, ours = _solve_published(matrix, entry, session.our_seconds(10, PROOF_SECONDS))
        total, theirs = pbp_pmedian(matrix, int(entry["k"]), cap)
        if total is not None and abs(total - float(entry["value"])) > 0.5:
            raise Disagreement(f"pbp-pmedian proved {total}, and not the published value")
        peer = duration(theirs) if total is not None else f"over {figure(cap)} s"
        if chosen.status != "optimal":
            leads.append(np.nan)
            return ["not proven", peer]
        leads.append(theirs / ours)
        return [duration(ours), peer, f"{'over ' if total is None else ''}{figure(leads[-1])}×"]

    for entry in entries:
        if (name := _instance_name(entry)) in EXACT_RACES or name.split(",")[0] in EXACT_RACES:
            table.add(f"pbp-pmedian: {name}", row, entry)
    if leads:
        mean = float(np.exp(np.log(leads).mean()))
        print(f"\n- Geometric mean: {figure(mean)}× ({session.judge(f'{PEER_LEAD}×', mean >= PEER_LEAD)}).")


def _heuristic_races(session: Session) -> None:
    table = Table(
        session,
        "k-medoids: beside FasterPAM",
        "No quota. FasterPAM's time includes its matrix (scikit-learn, float32), and both are medians "
        "over three seeds. Our whole call may take that time, or half of it from 10,000 rows: its time "
        "limit is shortened until it does.",
        ["Pool", "FasterPAM", "Its time", "Ours", "Our time", "Target"],
    )

    def row(name: str, k: int) -> list[str]:
        points, _, options = _load(session.data, name)
        fasterpam(points[:400], 5, options["metric"], 0)
        runs = [once(partial(fasterpam, points, k, options["metric"], seed)) for seed in range(3)]
        value = statistics.median(
            cdist(points[rows], points, options["metric"]).min(axis=0).mean() for rows, _ in runs
        )
        theirs = statistics.median(seconds for _, seconds in runs)
        allowed = theirs / 2 if len(points) >= 10_000 else theirs
        select(points, k, time_limit=max(allowed, WARM_UP_SECONDS), **options)
        for share in np.arange(0.9, 0, -0.1):
            chosen, ours = once(partial(select, points, k, time_limit=share * allowed, **options))
            if ours <= allowed:
                break
        met = chosen.value <= value * (1 + 1e-9) and ours <= allowed
        return [
            f"{value:.6g}",
            duration(theirs),
            f"{chosen.value:.6g}",
            duration(ours),
            session.judge("no worse", met),
        ]

    for name, k in HEURISTIC_RACES[:1] if session.quick else HEURISTIC_RACES:
        table.add(f"FasterPAM: {name}, k={k}", row, name, k)


def _accuracy(session: Session) -> None:
    limit = session.our_seconds(8, 20)
    table = Table(
        session,
        "Are the picks useful",
        "Logistic regression is trained on k picks from four fifths of the pool, and scored on the rest. "
        f"Every method gives each class the same seats. Random is the mean of {RANDOM_DRAWS} draws. "
        f"Ours stop at {figure(limit)} s.",
        ["Pool", "kmedoids", "maxmin", "Stratified random", "FasterPAM in each class"],
    )

    def row(name: str, k: int) -> list[str]:
        from sklearn.linear_model import LogisticRegression

        points, labels, options = _load(session.data, name)
        random = np.random.default_rng(0)
        held_out, train = np.split(random.permutation(len(points)), [len(points) // 5])
        pool, classes, unit = points[train], labels[train], np.linalg.norm(points, axis=1).mean()

        def accuracy(rows: Any) -> float:
            model = LogisticRegression(C=100, max_iter=1000).fit(pool[list(rows)] / unit, classes[list(rows)])
            return model.score(points[held_out] / unit, labels[held_out])

        ours = [
            select(pool, k, group=classes, objective=objective, time_limit=limit, **options).rows
            for objective in ("kmedoids", "maxmin")
        ]
        seats = [
            (np.flatnonzero(classes == label), count)
            for label, count in zip(*np.unique(classes[list(ours[0])], return_counts=True), strict=True)
        ]
        draws = [
            np.concatenate([random.choice(rows, count, replace=False) for rows, count in seats])
            for _ in range(RANDOM_DRAWS)
        ]
        by_class = fasterpam_by_class(pool, seats, options["metric"])
        scores = (*map(accuracy, ours), statistics.mean(map(accuracy, draws)), accuracy(by_class))
        return [f"{score:.1%}" for score in scores]

    for name, k in (("digits", 100), ("embeddings", 308))[: 1 if session.quick else 2]:
        table.add(f"accuracy: {name}, k={k}", row, name, k)
