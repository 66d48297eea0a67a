"""The curve of one pool among many."""

from dataclasses import replace

from freewidth.curve.measure import measure_pool
from freewidth.curve.records import CurveRecord
from freewidth.curve.request import Request
from freewidth.curve.schedule import Effort
from freewidth.pool.dataset import Dataset


def measure_curve(request: Request, diagnostics: bool, dataset: Dataset, effort: Effort) -> CurveRecord:
    pool = dataset.pool()
    curve = measure_pool(pool, request, effort, projection=False)
    if curve.interrupted:  # the search caught Ctrl-C, which was meant for the whole run
        raise KeyboardInterrupt
    if diagnostics:
        from freewidth.diagnose.measures import diagnose

        curve = replace(curve, diagnostics=diagnose(pool, request, curve))
    return curve
