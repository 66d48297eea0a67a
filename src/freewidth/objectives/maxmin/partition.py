"""How clusters lie in one array of rows, and how one is given a centre and cut in two."""

import math
from typing import NamedTuple

import numpy as np

from freewidth.geometry.distance import Geometry, distance
from freewidth.kernels.compiled import kernel, step

SHELLS = 16
START, STOP, CENTRE, KIND = range(4)  # the columns of a table of clusters


class Partition(NamedTuple):
    geometry: Geometry
    rooted: bool  # whether the triangle inequality needs the roots of the distances
    rows: np.ndarray  # int32; each cluster is a run of them, the outermost first
    reach: np.ndarray  # float32: no row from here to the end of the run is farther from the centre
    side: np.ndarray  # bool: the half that each row joins if its cluster is split


@step
def as_metric(partition: Partition, length: float) -> float:
    return math.sqrt(length) if partition.rooted else length


@step
def _measure_from(partition: Partition, row: int, rows: np.ndarray, out: np.ndarray) -> int:
    """Distances from a row to a cluster's rows; returns the place of the farthest."""
    farthest, longest = 0, -1.0
    for place in range(len(rows)):
        out[place] = distance(partition.geometry, row, rows[place])
        if out[place] > longest:
            farthest, longest = place, out[place]
    return farthest


@kernel
def describe_clusters(
    partition: Partition,
    unit: float,
    table: np.ndarray,
    lengths: np.ndarray,
    moved: np.ndarray,
    shells: np.ndarray,
) -> None:
    near, far = lengths[0], lengths[1]
    for cluster in range(len(table)):
        start, stop = table[cluster, START], table[cluster, STOP]
        rows, reach = partition.rows[start:stop], partition.reach[start:stop]
        side = partition.side[start:stop]
        # Two rows far apart are the poles: each row joins the nearer, and the centre lies between them.
        pole = _measure_from(partition, rows[0], rows, near)
        _measure_from(partition, rows[pole], rows, far)
        centre, least = 0, np.inf
        for place in range(len(rows)):
            if max(near[place], far[place]) < least:
                centre, least = place, max(near[place], far[place])
            moved[place] = 2 * rows[place] + (far[place] < near[place])
        table[cluster, CENTRE] = rows[centre]
        radius = near[_measure_from(partition, rows[centre], rows, near)]
        # A counting sort into shells puts the rim first.
        for shell in range(SHELLS + 1):
            shells[shell] = 0
        for place in range(len(rows)):
            far[place] = SHELLS - 1 - int((SHELLS - 1) * (near[place] / radius)) if radius > 0 else 0
            shells[int(far[place]) + 1] += 1
        for shell in range(SHELLS):
            shells[shell + 1] += shells[shell]
        for place in range(len(rows)):
            target = shells[int(far[place])]
            shells[int(far[place])] += 1
            rows[target], side[target] = moved[place] >> 1, moved[place] & 1
            # Rounded up, and in units of the pool's width, so that float32 can hold it.
            reach[target] = as_metric(partition, near[place]) / unit * (1 + 2e-7) + (
                1e-37 if near[place] > 0 else 0.0
            )
        for place in range(len(rows) - 2, -1, -1):
            reach[place] = max(reach[place], reach[place + 1])


@kernel
def separate(partition: Partition, table: np.ndarray, waiting: np.ndarray, middles: np.ndarray) -> None:
    """Put each cluster's first half before its second. Neither is empty unless all rows coincide."""
    for cluster in range(len(table)):
        middle, count = table[cluster, START], 0
        for place in range(table[cluster, START], table[cluster, STOP]):
            if partition.side[place]:
                waiting[count] = partition.rows[place]
                count += 1
            else:
                partition.rows[middle] = partition.rows[place]
                middle += 1
        for place in range(count):
            partition.rows[middle + place] = waiting[place]
        middles[cluster] = middle
