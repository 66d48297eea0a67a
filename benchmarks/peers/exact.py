"""A whole curve by the exact peer that suits the objective."""

import time
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import pdist, squareform

from benchmarks.peers.levels import Instance, PeerCurve, solve_curve
from benchmarks.peers.tangent import TangentCuts
from benchmarks.peers.threshold import ThresholdSearch
from benchmarks.pools import Case, Loaded


def peer_curve(
    case: Case, loaded: Loaded, floors: Sequence[np.ndarray], cap: float, reduce: bool
) -> PeerCurve:
    deadline = time.perf_counter() + cap
    points, groups = loaded
    instance = Instance(squareform(pdist(points, case.metric)), groups, case.k, case.objective, deadline)
    solver = ThresholdSearch(instance, reduce) if case.objective == "maxmin" else TangentCuts(instance)
    return solve_curve(instance, floors, solver.update_bound)
