"""Run the study, check it, and write its files."""

import json
import os
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

from freewidth.bulk.local import LocalWorkers
from freewidth.errors import InputError
from freewidth.files import write_atomically
from freewidth.kernels.workers import available_cores
from freewidth.study.canvas import render
from freewidth.study.cases import OBJECTIVES, Case, run_case
from freewidth.study.charts import study_charts
from freewidth.study.corpora import load_corpora
from freewidth.study.extended import extended_findings, extended_instances, run_extended_case
from freewidth.study.extended_charts import extended_charts
from freewidth.study.findings import derive_findings
from freewidth.study.instances import all_instances
from freewidth.study.published import compare
from freewidth.study.report import report_text

# Each worker process imports and loads the kernels first, so very many do not repay their start.
MAX_DEFAULT_WORKERS = 8
JOBS_PER_MESSAGE = 4


@dataclass(frozen=True)
class Reproduction:
    passed: bool  # every published figure was run and matches, and no check found a fault
    text: str
    files: tuple[Path, ...]


def reproduce(
    out: str | os.PathLike[str],
    corpora: str | os.PathLike[str] | None = None,
    full: bool = False,
    extended: bool = False,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Reproduction:
    """Write `results.json`, `report.md` and the figures into the folder `out`."""
    if workers is not None and not (isinstance(workers, Integral) and workers >= 1):
        raise InputError(f"--workers must be a whole number from 1 up, not {workers!r}.")
    loaded, missing = load_corpora(None if corpora is None else Path(corpora))
    folder = _make_folder(Path(out))
    jobs: list[Callable[[], Any]] = [
        partial(run_case, instance, objective, full)
        for instance in all_instances(loaded)
        for objective in OBJECTIVES
    ]
    case_count = len(jobs)
    if extended and "wine_quality" in loaded:
        pools = extended_instances(loaded["wine_quality"])
        jobs += [
            partial(run_extended_case, instance, objective) for instance in pools for objective in OBJECTIVES
        ]
    answers = _run_jobs(jobs, workers or min(available_cores(), MAX_DEFAULT_WORKERS), progress)
    cases, larger = answers[:case_count], answers[case_count:]

    findings = derive_findings(cases)
    faults = case_faults(cases) + order_faults(cases, derive_findings)
    # A figure of findings that rest on unsolved or wrong cells would only mislead.
    charts = [] if faults else study_charts(cases, findings)
    if larger:
        findings["extended"] = extended_findings(larger)
        charts += extended_charts(findings["extended"])
    files = {}
    for chart in charts:
        files[chart.file], chart_faults = render(chart)
        faults += chart_faults
    comparisons = compare(findings)
    passed = not faults and all(comparison.outcome == "match" for comparison in comparisons)
    text = report_text(findings, comparisons, list(missing.values()), faults, passed)
    results = {
        "passed": passed,
        "not_run": missing,
        "faults": faults,
        "comparisons": [asdict(comparison) for comparison in comparisons],
        "findings": findings,
        "cases": [case.to_dict() for case in cases],
        "extended_cases": larger,
    }
    files |= {"results.json": _json(results).encode(), "report.md": text.encode()}
    for name, content in files.items():
        write_atomically(folder / name, partial(Path.write_bytes, data=content))
    return Reproduction(passed, text, tuple(folder / name for name in files))


def case_faults(cases: Sequence[Case]) -> list[str]:
    faults = [f"{case.name}, {fault}" for case in cases for fault in case.tally.faults]
    return faults + [
        f"{case.name}: {unsolved} cells unsolved"
        for case in cases
        if (unsolved := case.tally.counts["unsolved"])
    ]


def order_faults(cases: Sequence[Case], derive: Callable[[Sequence[Case]], Mapping[str, Any]]) -> list[str]:
    """Repeatable bytes cannot show a statistic that depends on the order of the cases; a shuffle can."""
    first, second = derive(cases), derive(random.Random(0).sample(cases, len(cases)))
    return [
        f"the {part} findings change when the cases are shuffled"
        for part in first
        if first[part] != second[part]
    ]


def _make_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the folder {folder}: {error.strerror}. Choose another --out."
        ) from error
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write into {folder}. Choose another --out.")
    return folder


def _run_jobs(
    jobs: Sequence[Callable[[], Any]], workers: int, progress: Callable[[int, int], None] | None
) -> list[Any]:
    answers: list[Any] = []

    def keep(finished: Sequence[Any]) -> None:
        answers.extend(finished)
        if progress is not None:
            progress(len(answers), len(jobs))

    keep([])
    # One job for each objective runs here first, so that workers find the kernels compiled.
    for job in jobs if workers == 1 else jobs[: len(OBJECTIVES)]:
        keep([job()])
    batches = [
        jobs[start : start + JOBS_PER_MESSAGE] for start in range(len(answers), len(jobs), JOBS_PER_MESSAGE)
    ]
    if batches:
        processes = LocalWorkers(min(workers, len(batches)))
        try:
            for future in [processes.submit(_run_batch, batch) for batch in batches]:
                keep(future.result())
        finally:
            processes.shutdown(cancel_futures=len(answers) < len(jobs))
    return answers


def _run_batch(jobs: Sequence[Callable[[], Any]]) -> list[Any]:
    return [job() for job in jobs]


def _json(results: Mapping[str, Any]) -> str:
    """Indented, except that each case and comparison keeps to one line."""
    parts = []
    for key, value in results.items():
        if isinstance(value, list) and value:
            text = "[\n" + ",\n".join(json.dumps(item, allow_nan=False) for item in value) + "\n]"
        else:
            text = json.dumps(value, indent=1, allow_nan=False)
        parts.append(f'"{key}": {text}')
    return "{\n" + ",\n".join(parts) + "\n}\n"
