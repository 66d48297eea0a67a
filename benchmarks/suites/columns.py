"""What a second group column adds to the time of a curve."""

from functools import partial

import numpy as np

import freewidth as fw
from benchmarks import pools
from benchmarks.session import Session, Table, duration, figure
from benchmarks.timing import timed

RATIO_TARGET = 10
ALCOHOL = 10  # its place among Wine Quality's features


def run(session: Session) -> None:
    table = Table(
        session,
        "A second group column",
        "Whole curves on Wine Quality by quality, and by quality and thirds of alcohol content, warm.",
        ["Pool", "One column", "Two columns", "Ratio", "Target"],
    )
    for objective, k in (("maxmin", 10), ("maxsum", 10), ("maxmin", 20), ("maxsum", 50)):
        case = pools.Case("Wine Quality", pools.wine_quality, 1_599, objective, k)
        table.add(case.name, _row, session, case)


def _row(session: Session, case: pools.Case) -> list[str]:
    points, quality = case.load(session.data)
    alcohol = points[:, ALCOHOL]
    thirds = np.searchsorted(np.quantile(alcohol, [1 / 3, 2 / 3]), alcohol)
    times, proven = [], True
    for groups in ({"quality": quality}, {"quality": quality, "alcohol": thirds}):
        measure = partial(fw.measure, points, group=groups, projection=False, **case.options)
        measure()
        curve, seconds = timed(measure)
        times, proven = [*times, seconds], proven and curve.proven
    ratio = times[1] / times[0]
    met = proven and ratio <= RATIO_TARGET
    return [*map(duration, times), f"{figure(ratio)}×", session.judge(f"{RATIO_TARGET}×", met)]
