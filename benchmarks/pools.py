"""The pools that the suites share. Points come ready scaled, so every solver sees the same numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.spatial.distance import pdist, squareform

from benchmarks.session import Disagreement

OBJECTIVE_NAMES = {"maxmin": "max-min", "maxsum": "max-sum"}
UNEVEN_SHARES = (0.5, 0.25, 0.15, 0.07, 0.03)
ADULT_FEATURES = ["age", "fnlwgt", "education_num", "capital_gain", "capital_loss", "hours_per_week"]
QUICK_ROWS = 2_000
RECOMPUTE_TOLERANCE = 1e-8

Loaded = tuple[np.ndarray, np.ndarray]  # points, and each row's group as a number from 0


def wine_quality(data: Path, rows: int) -> Loaded:
    table = pl.read_csv(data / "uci" / "winequality-red.csv", separator=";", infer_schema_length=None)
    return _standardised_sample(table.drop("quality").to_numpy(), table["quality"].to_numpy(), rows)


def adult(data: Path, rows: int) -> Loaded:
    table = pl.read_csv(data / "tables" / "adult.csv")
    return _standardised_sample(table[ADULT_FEATURES].to_numpy(), table["race"].to_numpy(), rows)


def breast_cancer(data: Path, rows: int) -> Loaded:
    from sklearn.datasets import load_breast_cancer

    return _standardised_sample(*load_breast_cancer(return_X_y=True), rows)


def digits(data: Path, rows: int) -> Loaded:
    from sklearn.datasets import load_digits

    return _standardised_sample(*load_digits(return_X_y=True), rows)


def embeddings(data: Path, rows: int) -> Loaded:
    stem = data / "vectors" / ("banking-1k" if rows <= 1_001 else "banking")
    topics = pl.read_csv(stem.with_suffix(".csv"))["topic"].to_numpy()
    return _sample(np.load(stem.with_suffix(".npy")), topics, rows)


def plane(data: Path, rows: int) -> Loaded:
    random = np.random.default_rng(0)
    return random.random((rows, 2)), uneven_groups(random, rows)


def gaussian(columns: int, data: Path, rows: int) -> Loaded:
    random = np.random.default_rng(0)
    return random.standard_normal((rows, columns)), uneven_groups(random, rows)


def skewed(columns: int, data: Path, rows: int) -> Loaded:
    """Log-normal columns."""
    points, groups = gaussian(columns, data, rows)
    return np.exp(points, out=points), groups


def uneven_groups(random: np.random.Generator, rows: int) -> np.ndarray:
    return random.choice(len(UNEVEN_SHARES), rows, p=UNEVEN_SHARES)


def _sample(points: np.ndarray, labels: np.ndarray, rows: int) -> Loaded:
    kept = np.sort(np.random.default_rng(0).permutation(len(points))[:rows])
    return points[kept].astype(np.float64), np.unique(labels[kept], return_inverse=True)[1]


def _standardised_sample(points: np.ndarray, labels: np.ndarray, rows: int) -> Loaded:
    points, groups = _sample(points, labels, rows)
    deviations = points.std(axis=0)
    return (points - points.mean(axis=0)) / np.where(deviations > 0, deviations, 1), groups


@dataclass(frozen=True)
class Case:
    title: str
    source: Callable[[Path, int], Loaded]
    rows: int
    objective: str
    k: int
    metric: str = "euclidean"

    @property
    def name(self) -> str:
        metric = "" if self.metric == "euclidean" else f", {self.metric}"
        return f"{self.title}, n={self.rows:,}{metric}, {OBJECTIVE_NAMES[self.objective]}, k={self.k:,}"

    @property
    def options(self) -> dict[str, Any]:
        """Keywords of `measure` and `select`."""
        return {"k": self.k, "objective": self.objective, "metric": self.metric, "scale": "none"}

    def load(self, data: Path) -> Loaded:
        return self.source(data, self.rows)

    def shrunk(self) -> "Case":
        return replace(self, rows=min(self.rows, QUICK_ROWS), k=min(self.k, 30))


def value_of(points: np.ndarray, rows: Sequence[int], metric: str, objective: str) -> float:
    """A selection's value by SciPy, in float64."""
    rows = list(rows)
    if metric == "precomputed":
        distances = squareform(points[np.ix_(rows, rows)].astype(np.float64), checks=False)
    else:
        distances = pdist(points[rows].astype(np.float64), metric)
    return float(distances.min() if objective == "maxmin" else distances.sum())


def floors_of(level: Any, group_count: int) -> np.ndarray:
    """The floors of one of freewidth's levels, by group number."""
    named = level.floors.get("group", {})
    return np.array([named.get(str(group), 0) for group in range(group_count)])


def meets(groups: np.ndarray, rows: Sequence[int], floors: np.ndarray) -> bool:
    return bool((np.bincount(groups[list(rows)], minlength=len(floors)) >= floors).all())


def check_value(points: np.ndarray, level: Any, k: int, metric: str, objective: str) -> None:
    """Raise unless freewidth's selection has k rows and the value that it claims."""
    value = value_of(points, level.rows, metric, objective)
    if len(set(level.rows)) != k or abs(value - level.value) > RECOMPUTE_TOLERANCE * max(value, 1):
        raise Disagreement(f"rows {level.rows} have value {value}, not {level.value}")


def check_levels(case: Case, loaded: Loaded, levels: Sequence[Any]) -> None:
    """Raise unless every selection has its claimed value and meets its floors."""
    points, groups = loaded
    for level in {level.rows: level for level in levels if level.rows}.values():
        check_value(points, level, case.k, case.metric, case.objective)
    group_count = int(groups.max()) + 1
    for level in levels:
        if level.rows and not meets(groups, level.rows, floors_of(level, group_count)):
            raise Disagreement(f"level {level.seats} misses its floors")
