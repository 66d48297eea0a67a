"""Every metric, one line each. Loads without NumPy."""

import math
from dataclasses import dataclass, replace
from typing import Literal, get_args

MetricName = Literal[
    "auto",
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "cosine",
    "jaccard",
    "tanimoto",
    "hamming",
    "gower",
    "haversine",
    "precomputed",
]
# What a pool's features are, in float64 unless they are bits.
Form = Literal[
    "coordinates",  # numbers in any units
    "directions",  # the same, where only the direction counts, so each row has length 1
    "places",  # latitude and longitude in degrees
    "bits",  # bool
    "codes",  # values that are only compared for equality; bool if they are all bits
    "mixed",  # numbers divided by their range, and categories as whole codes
    "matrix",  # the distances themselves, exactly symmetric, with a zero diagonal
]
# What one column adds to a distance: (a − b)², |a − b|, a ≠ b, or min(|a − b|, 1).
Term = Literal["square", "gap", "mismatch", "capped gap"]
# What makes a distance of the sum of those terms.
Total = Literal["sum", "root", "half", "mean", "arc", "over union"]

_HALF_THE_EQUATOR_KM = math.pi * 6371.0088


@dataclass(frozen=True)
class Metric:
    name: MetricName
    kind: str  # the name of its branch in distance.py, where the numbers stay so that Numba's cache sees them
    form: Form
    term: Term = "gap"
    total: Total = "sum"
    longest: float = math.inf
    unit: str = ""
    aliases: tuple[MetricName, ...] = ()

    @property
    def takes_scale(self) -> bool:
        return self.form in ("coordinates", "directions")

    @property
    def takes_bits(self) -> bool:
        return self.form in ("bits", "codes")

    @property
    def takes_categories(self) -> bool:
        return self.form in ("codes", "mixed")

    @property
    def is_matrix(self) -> bool:
        return self.form == "matrix"


TABLE = (
    Metric("euclidean", "EUCLIDEAN", "coordinates", "square", "root"),
    Metric("sqeuclidean", "SQUARED", "coordinates", "square"),
    Metric("manhattan", "MANHATTAN", "coordinates", "gap"),
    Metric("cosine", "COSINE", "directions", "square", "half", longest=2.0),
    Metric("jaccard", "JACCARD", "bits", "mismatch", "over union", longest=1.0, aliases=("tanimoto",)),
    Metric("hamming", "HAMMING", "codes", "mismatch", "mean", longest=1.0),
    Metric("gower", "GOWER", "mixed", "capped gap", "mean", longest=1.0),
    Metric("haversine", "HAVERSINE", "places", "square", "arc", longest=_HALF_THE_EQUATOR_KM, unit="km"),
    Metric("precomputed", "MATRIX", "matrix"),
)
_AUTO = replace(TABLE[0], name="auto")  # Euclidean, until the columns say otherwise
_BY_NAME: dict[str, Metric] = {name: line for line in (_AUTO, *TABLE) for name in (line.name, *line.aliases)}

METRICS: tuple[MetricName, ...] = get_args(MetricName)


def metric_named(name: str) -> Metric:
    """The line of a name or an alias in `METRICS`."""
    return _BY_NAME[name]
