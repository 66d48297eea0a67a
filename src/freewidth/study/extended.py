"""What the paper left open: the same measures on larger pools, with Wine Quality's own groups."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from freewidth.analysis.findings import grouped
from freewidth.bulk.spread import spread
from freewidth.objectives.table import ObjectiveName
from freewidth.study.cases import measure_instance
from freewidth.study.corpora import Corpus
from freewidth.study.instances import Instance, wine_points

FIXED_K = 10
SIZES = (20, 50, 100, 200, 400, 800)  # and then the whole corpus
FIXED_SIZE = 400
KS = (5, 10, 15, 20, 30)
DRAWS = 40
LABELS = ("natural", "shuffled")
SECONDS_PER_CURVE = 20.0
MEASURES = ("free_width", "whole_quota_cost", "greedy_shortfall")


def extended_instances(
    corpus: Corpus,
    sizes: Sequence[int] = SIZES,
    fixed_size: int = FIXED_SIZE,
    ks: Sequence[int] = KS,
    draws: int = DRAWS,
) -> Iterator[Instance]:
    """Random subsets, each with its own quality labels and, as a control, with those labels shuffled."""
    points, whole = wine_points(corpus), len(corpus.classes)
    designs = {(size, FIXED_K) for size in (*sizes, whole)} | {(fixed_size, k) for k in ks}
    for size, k in sorted(designs):
        for draw in range(draws):
            # k is not in the seed, so the pools stay the same as k grows.
            random = np.random.RandomState([size, draw])
            rows = np.sort(random.choice(whole, size, replace=False))
            natural = corpus.classes[rows]
            for labels, groups in zip(LABELS, (natural, random.permutation(natural)), strict=True):
                # The whole corpus with its own labels is one pool, however often it is drawn.
                if size < whole or labels == "shuffled" or draw == 0:
                    yield Instance("extended", f"draw {draw}", points[rows], groups, k, family=labels)


def run_extended_case(instance: Instance, objective: ObjectiveName) -> dict[str, Any]:
    curve = measure_instance(instance, objective, time_limit=SECONDS_PER_CURVE)
    case = {
        "name": instance.name,
        "n": len(instance.points),
        "k": instance.k,
        "labels": instance.family,
        "objective": objective,
        "proven": curve.proven,
    }
    if not curve.proven:
        return case
    return case | {
        "values": [level.value for level in curve.levels],
        "free_seats": curve.free_seats,
        "free_through": curve.free_through,
        "free_width": curve.free_width,
        "whole_quota_cost": curve.levels[-1].cost,
        "greedy_shortfall": curve.greedy.shortfall if curve.greedy else None,
    }


def extended_findings(cases: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Only proven curves count. `settings` has a row for each objective, labelling, k and n."""
    settings = grouped(cases, lambda case: (case["objective"], case["labels"], case["k"], case["n"]))
    return {
        "fixed_k": FIXED_K,
        "fixed_n": FIXED_SIZE,
        **_counts(cases),
        "by_labels": {
            labels: _counts(alike) for labels, alike in grouped(cases, lambda case: case["labels"]).items()
        },
        "settings": [
            {"objective": objective, "labels": labels, "k": k, "n": size}
            | _counts(alike)
            | {measure: spread([case[measure] for case in alike if case["proven"]]) for measure in MEASURES}
            for (objective, labels, k, size), alike in settings.items()
        ],
    }


def _counts(cases: Sequence[dict[str, Any]]) -> dict[str, int]:
    proven = [case for case in cases if case["proven"]]
    return {
        "proven": len(proven),
        "unproven": len(cases) - len(proven),
        "whole_quota_free": sum(case["free_seats"] == case["k"] for case in proven),
        "first_cost_misleads": sum(case["free_through"] != case["free_seats"] for case in proven),
    }
