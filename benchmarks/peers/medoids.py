"""The k-medoids peers: FasterPAM from `kmedoids`, and the exact `pbp-pmedian` on HiGHS."""

import multiprocessing
from multiprocessing.connection import Connection

import numpy as np

from benchmarks.timing import once


def fasterpam(points: np.ndarray, k: int, metric: str, seed: int) -> np.ndarray:
    import kmedoids
    from sklearn.metrics import pairwise_distances

    matrix = pairwise_distances(points.astype(np.float32), metric=metric)
    return np.array(kmedoids.fasterpam(matrix, int(k), random_state=seed).medoids, np.int64)


def fasterpam_by_class(points: np.ndarray, seats: list[tuple[np.ndarray, int]], metric: str) -> np.ndarray:
    """`seats` holds each class's rows, and how many to pick from them."""
    return np.concatenate([rows[fasterpam(points[rows], count, metric, 0)] for rows, count in seats])


def pbp_pmedian(matrix: np.ndarray, k: int, cap: float) -> tuple[float | None, float]:
    """The proven optimum and the seconds, or None and the cap. Its own process makes the cap hold."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_solve, args=(theirs, matrix, k, cap), daemon=True)
    process.start()
    theirs.close()
    try:
        ours.recv()  # it has loaded
        return ours.recv() if ours.poll(cap) else (None, cap)
    finally:
        process.kill()
        process.join()


def _solve(answers: Connection, matrix: np.ndarray, k: int, cap: float) -> None:
    from pbp_pmedian import solve

    answers.send(None)
    (value, _, _, status, _), seconds = once(lambda: solve(matrix, k, time_limit=2 * cap))
    answers.send((float(value), seconds) if status == 0 else (None, cap))
