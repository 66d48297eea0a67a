"""Seeded small instances over every objective, metric and kind of quota, rich in ties and duplicates."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

METRICS = (
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "cosine",
    "jaccard",
    "hamming",
    "gower",
    "haversine",
    "precomputed",
)
OBJECTIVES = ("maxmin", "maxsum", "score", "blend")
COVERAGE = {"maxmin": "kcenter", "maxsum": "kmedoids"}
QUOTAS = ("pool", "equal", "targets", "limits", "columns", "intersect", "caps", "explicit", "seats", "free")
MIXES = len(METRICS) * len(OBJECTIVES) * len(QUOTAS)
LABELS = (("a", "B", "c", "D"), ("2", "10", "9", "-1"))


@dataclass(frozen=True)
class Case:
    seed: int
    objective: str
    quota: str
    features: np.ndarray  # under gower, the last column holds the codes of a category
    k: int
    options: dict[str, Any]  # keywords of `measure` or `select`

    @property
    def selects(self) -> bool:
        return self.quota in ("explicit", "seats", "free")

    @property
    def data(self) -> Any:
        if self.options["metric"] != "gower":
            return self.features
        import polars

        numbers = {f"x{at}": column + 0.5 for at, column in enumerate(self.features.T[:-1])}
        return polars.DataFrame(numbers | {"kind": [f"kind {code}" for code in self.features[:, -1]]})


def make_case(seed: int) -> Case:
    """Any `MIXES` consecutive seeds cover every mix of metric, objective and kind of quota."""
    rng = np.random.default_rng(seed)
    rest, metric = divmod(seed, len(METRICS))
    rest, objective = divmod(rest, len(OBJECTIVES))
    size = int(rng.integers(5, 13))
    k = int(rng.integers(2, min(size - 1, 7) + 1))
    quota = QUOTAS[rest % len(QUOTAS)]
    options: dict[str, Any] = {"metric": METRICS[metric], "scale": "none", "seed": int(rng.integers(100))}
    if METRICS[metric] in ("euclidean", "sqeuclidean", "manhattan") and rng.random() < 0.25:
        options["scale"] = str(rng.choice(["standard", "minmax"]))
    options |= _objective(rng, OBJECTIVES[objective], size)
    shuffled = [str(row) for row in rng.permutation(size)]
    if rng.random() < 0.2:
        options["include"] = shuffled[: rng.integers(1, 3)]
    if rng.random() < 0.15:
        options["exclude"] = shuffled[-1:]
    kept = [row for row in range(size) if str(row) not in options.get("exclude", ())]
    options |= _quota(rng, quota, size, kept, k)
    if rng.random() < 0.1:
        options["time_limit"] = float(rng.choice([1e-6, 3e-4, 1e-3]))
    options["workers"] = 2 if rng.random() < 0.1 else 1
    case = Case(seed, OBJECTIVES[objective], quota, _features(rng, METRICS[metric], size), k, options)
    return _with_mixed_magnitudes(rng, _with_coverage(rng, case, kept))


def _with_coverage(rng: np.random.Generator, case: Case, kept: list[int]) -> Case:
    """Half of the distance cases represent the pool. Some cases of any kind have candidates or a gap."""
    options, size, objective = dict(case.options), len(case.features), case.objective
    if objective in COVERAGE and rng.random() < 0.5:
        objective = options["objective"] = COVERAGE[objective]
    if objective == "kmedoids" and rng.random() < 0.5:
        reach = 3 if options["metric"] in ("cosine", "haversine") else 20  # the oracle rounds angles coarsely
        options["weight"] = rng.choice([0, 0.1, 1, 7, 10.0 ** rng.integers(-reach, reach)], size)
        options["weight"][kept[0]] = 1
    free = [row for row in kept if str(row) not in options.get("include", ())]
    if objective != "blend" and len(kept) > case.k and "time_limit" not in options and rng.random() < 0.15:
        options["candidates"] = np.arange(size) != rng.choice(free)
    if rng.random() < 0.05:
        options |= {"gap": 0.3, "time_limit": options.get("time_limit", 60)}
    return replace(case, objective=objective, options=options)


def _with_mixed_magnitudes(rng: np.random.Generator, case: Case) -> Case:
    """One cell or score becomes huge, as a missing-value code is. Or the pool's unit becomes tiny."""
    options, features, metric = dict(case.options), case.features.copy(), case.options["metric"]
    row, huge = int(rng.integers(1, len(features))), 10.0 ** rng.integers(17, 39)
    if rng.random() < 0.7:
        return case
    if "score" in options and rng.random() < 0.7:
        options["score"] = np.where(
            np.arange(len(features)) == row, huge * rng.choice([-1, 1]), options["score"]
        )
    elif metric == "precomputed":
        features[0, row] = features[row, 0] = huge
    elif metric in ("euclidean", "sqeuclidean", "manhattan"):
        features[row, 0] = huge * rng.choice([-1, 1])
        features *= 1e-40 if case.objective != "blend" and rng.random() < 0.3 else 1
    return replace(case, features=features, options=options)


def _features(rng: np.random.Generator, metric: str, size: int) -> np.ndarray:
    coarse = rng.random() < 0.6
    if metric == "precomputed":
        upper = np.triu(rng.integers(0, 6, (size, size)) if coarse else rng.random((size, size)), 1)
        return (upper + upper.T).astype(float)
    shape = (size, int(rng.integers(2 if metric in ("cosine", "gower") else 1, 5)))
    if metric == "jaccard" or (metric == "hamming" and coarse):
        features = rng.random((size, int(rng.choice([5, 70])))) < 0.4
        features[np.arange(size), rng.integers(0, 5, size)] = True
    elif metric == "hamming":
        features = rng.integers(0, 3, shape).astype(float)
    elif metric == "haversine":
        features = rng.uniform(-1, 1, (size, 2)) * [80, 170]
        features = np.round(features / 40) * 35 if coarse else features
    else:
        features = rng.integers(-2, 4, shape).astype(float) if coarse else rng.normal(size=shape)
        if metric == "cosine":
            features[~features.any(axis=1), 0] = 1
        elif metric == "gower":
            features[:, -1] = rng.integers(0, 3, size)
        elif coarse and rng.random() < 0.2:
            features += 1e6
    if rng.random() < 0.3:
        features[rng.integers(0, size, 3)] = features[rng.integers(0, size, 3)]
    return features


def _objective(rng: np.random.Generator, objective: str, size: int) -> dict[str, Any]:
    if objective in ("maxmin", "maxsum"):
        return {"objective": objective}
    scores = rng.integers(-2, 5, size) / 10 if rng.random() < 0.6 else rng.normal(50, 10, size)
    blend = {"diversity": float(rng.choice([0.1, 0.5, 0.9, 1]))} if objective == "blend" else {}
    return {"score": scores, "lower_is_better": bool(rng.random() < 0.3), **blend}


def _quota(rng: np.random.Generator, quota: str, size: int, kept: list[int], k: int) -> dict[str, Any]:
    several = quota in ("columns", "intersect") or rng.random() < 0.2
    groups = {}
    for column in "gh" if quota == "intersect" else "ghi"[: rng.integers(2, 4) if several else 1]:
        labels = LABELS[0 if quota == "intersect" else rng.integers(2)][
            : rng.integers(2, 4 if several else 5)
        ]
        groups[column] = rng.choice(labels, size, p=rng.dirichlet([2] * len(labels))).tolist()
    if quota in ("pool", "free", "seats") and rng.random() < 0.8:
        # Two large groups and one or two lone rows: the sizes under which floors fall as seats are added.
        groups = {"g": rng.permutation([*"aB" * ((size - 1) // 2), *"cD"][:size]).tolist()}
    present = {column: sorted({labels[row] for row in kept}) for column, labels in groups.items()}
    options: dict[str, Any] = {"group": groups, "intersect": quota == "intersect"}
    if quota == "caps":
        return options | {"vary": "caps", "max_cost": 0.11, "at_least": int(rng.random() < 0.2)}
    if quota == "explicit":
        floors = {
            column: {str(rng.choice(labels)): int(rng.integers(0, 3))} for column, labels in present.items()
        }
        return options | {
            "floors": floors,
            "caps": {"g": {str(rng.choice(present["g"])): int(rng.integers(0, k))}},
        }
    options["apportion"] = str(
        rng.choice(["largest-remainder", "largest-remainder", "sainte-lague", "dhondt"])
    )
    if quota == "equal" or (quota == "columns" and rng.random() < 0.3):
        options["shares"] = "equal"
    elif quota == "targets" or (quota == "limits" and rng.random() < 0.3):
        tenths = rng.multinomial(10, rng.dirichlet([1] * len(present["g"])))
        options["shares"] = {"g": dict(zip(present["g"], (tenths / 10).tolist(), strict=True))}
    if quota == "limits" or rng.random() < 0.1:
        options["at_least"], options["at_most"] = [(1, None), (None, k // 2 + 1), (1, k - 1)][rng.integers(3)]
    if quota in ("seats", "free"):
        return options | {"seats": "free" if quota == "free" else int(rng.integers(0, k + 1))}
    return options | {"max_cost": 0.11}
