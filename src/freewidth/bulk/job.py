"""The curve of one pool among many."""

from dataclasses import replace

from freewidth.curve.measure import measure_pool
from freewidth.options import Request, SolveParameters
from freewidth.pool.dataset import Dataset
from freewidth.records import CurveRecord


def measure_curve(request: Request, dataset: Dataset, parameters: SolveParameters) -> CurveRecord:
    curve = measure_pool(dataset.pool(), replace(request, projection=False), parameters)
    if curve.interrupted:  # the search caught Ctrl-C, which was meant for the whole run
        raise KeyboardInterrupt
    return curve
