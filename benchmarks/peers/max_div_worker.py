"""Runs in max-div's own environment: `python max_div_worker.py PROBLEM.npz` prints one run per budget."""

import json
import sys
import time

import max_div
import numpy as np

WARM_UP_SECONDS = 0.2


def solve(task, budget):
    """All cores. The budget is for its search alone; distances and process start come on top."""
    k, groups = int(task["k"]), task["groups"]
    distance = {"euclidean": max_div.DistanceMetric.l2_euclidean, "cosine": max_div.DistanceMetric.cosine}
    diversity = {
        "maxmin": max_div.DiversityMetric.min_separation,
        "maxsum": max_div.DiversityMetric.mean_pairwise_distance,
    }
    start = time.perf_counter()
    problem = max_div.MaxDivProblem.new(
        task["points"],
        k,
        distance_metric=distance[str(task["metric"])](),
        diversity_metric=diversity[str(task["objective"])](),
        constraints=[
            max_div.Constraint(
                int_set=set(np.flatnonzero(groups == group).tolist()), min_count=floor, max_count=k
            )
            for group, floor in enumerate(task["floors"].tolist())
            if floor
        ],
    )
    builder = max_div.ParallelMaxDivSolverBuilder(problem).with_workers(
        max_div.seconds(budget), int(task["cores"])
    )
    solution = builder.build().solve(verbosity=max_div.Verbosity.SILENT)
    return {"rows": solution.i_selected.tolist(), "seconds": time.perf_counter() - start}


if __name__ == "__main__":
    task = dict(np.load(sys.argv[1]))
    solve(task, WARM_UP_SECONDS)
    print(json.dumps([solve(task, budget) for budget in task["budgets"].tolist()]))
