"""Reading and checking a million-row, 12-column CSV, beside polars' plain read of the same file.

python -m benchmarks.reading [ROWS]
"""

import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from freewidth.options import ReadOptions
from freewidth.pool.dataset import read_dataset

REPEATS = 5
OPTIONS = ReadOptions(group="group")
# Decimals kept in each number; None writes every digit, as pandas does.
PRECISIONS = {"4 decimals": 4, "full precision": None}


def write_table(path: Path, rows: int, decimals: int | None) -> None:
    """An id, ten numbers and a group of five uneven sizes."""
    random = np.random.default_rng(0)
    frame = pl.DataFrame({"id": np.arange(rows)} | {f"x{i}": random.normal(size=rows) for i in range(10)})
    groups = random.choice(
        ["north", "south", "east", "west", "centre"], rows, p=[0.5, 0.25, 0.15, 0.07, 0.03]
    )
    frame.with_columns(group=pl.Series(groups)).write_csv(path, float_precision=decimals)


def read_and_check(path: Path) -> object:
    return read_dataset(path, OPTIONS)


def read_check_and_scale(path: Path) -> object:
    return read_dataset(path, OPTIONS).pool()


def best_times(jobs: list[Callable[[], object]]) -> list[float]:
    """The jobs take turns, so that a busy moment does not fall on one alone."""
    times = [[] for _ in jobs]
    for _ in range(REPEATS):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [min(taken) for taken in times]


def peak_megabytes(path: Path) -> float:
    """Run in a new process. Linux only; getrusage would count the parent's memory too."""
    read_check_and_scale(path)
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024 / 1e6


def run(rows: int = 1_000_000) -> None:
    print("| Numbers | File | polars | Read, hashed and checked | Ratio | Scaled too | Peak memory |")
    print("|---|---|---|---|---|---|---|")
    for name, decimals in PRECISIONS.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "pool.csv"
            write_table(path, rows, decimals)
            readers = (pl.read_csv, read_and_check, read_check_and_scale)
            plain, checked, scaled = best_times([partial(reader, path) for reader in readers])
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                peak = fresh.submit(peak_megabytes, path).result()
            print(
                f"| {name} | {path.stat().st_size / 1e6:.0f} MB | {plain:.2f} s | {checked:.2f} s "
                f"| {checked / plain:.1f}x | {scaled:.2f} s | {peak:.0f} MB |"
            )


if __name__ == "__main__":
    run(*map(int, sys.argv[1:]))
