"""What each pick stands for, and how well each group is served: it can have seats and still lie far off."""

import numpy as np

from freewidth.pool.model import Pool
from freewidth.records import Service, Value


def stands_for(everyone: Pool, seats: np.ndarray, k: int) -> list[Value]:
    totals = np.bincount(seats, everyone.weights, k)
    is_whole = totals.max() < 2**53 and (totals == np.rint(totals)).all()
    return (totals.astype(np.int64) if is_whole else totals).tolist()


def service(everyone: Pool, picks: np.ndarray, lengths: np.ndarray) -> dict[str, dict[str, Service]]:
    found: dict[str, dict[str, Service]] = {}
    weighted = lengths if everyone.weights is None else lengths * everyone.weights
    for grouping in everyone.groupings:
        codes, count = grouping.codes, len(grouping.labels)
        worst = np.zeros(count)
        np.maximum.at(worst, codes, lengths)
        told = (np.bincount(codes, minlength=count) > 1) | (np.bincount(codes[picks], minlength=count) > 0)
        figures = (
            np.bincount(codes, weighted, count),
            np.bincount(codes, everyone.weights, count),
            worst,
            told,
        )
        found[grouping.name] = {
            label: Service(mean=total / mass if mass and shown else None, worst=farthest if shown else None)
            for label, total, mass, farthest, shown in zip(
                grouping.labels, *(each.tolist() for each in figures), strict=True
            )
        }
    return found
