"""Every feature that the sweep times, as keywords of the Python API."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from benchmarks.sweep_inputs import FEATURES

FRAMES = ("pandas", "polars", "pyarrow")


@dataclass(frozen=True)
class Feature:
    name: str
    keywords: Mapping[str, Any] = field(default_factory=dict)
    source: str = "table.parquet"
    verb: str = "measure"
    output: str | None = None  # a file extension
    piped: bool = False
    most_rows: int | None = None  # beyond this the input cannot exist
    slow_input: bool = False  # writing a million rows of it takes minutes

    @property
    def in_python(self) -> bool:
        """Standard input and writing the chosen rows belong to the command."""
        return not self.piped and not (self.verb == "select" and self.output)

    @property
    def on_command_line(self) -> bool:
        return self.source not in FRAMES

    @property
    def options(self) -> dict[str, Any]:
        columns = {} if self.source.endswith(".npy") else {"features": ",".join(FEATURES)}
        return {"group": "team", **columns, **self.keywords}


OBJECTIVES = [
    Feature("objective maxmin"),
    Feature("objective maxsum", {"objective": "maxsum"}),
    Feature("objective score", {"score": "merit"}),
    Feature("objective blend", {"score": "merit", "diversity": 0.5}),
    Feature("objective kmedoids", {"objective": "kmedoids"}),
    Feature("objective kmedoids, weighted", {"objective": "kmedoids", "weight": "age", "shares": "weight"}),
    Feature("objective kcenter", {"objective": "kcenter"}),
    Feature("objective lottery", {"objective": "lottery", "group": ["team", "sex"]}, verb="select"),
]
METRICS = [
    *[Feature(f"metric {metric}", {"metric": metric}) for metric in ("sqeuclidean", "manhattan", "cosine")],
    *[Feature(f"metric {metric}", {"metric": metric}, "bits.npy") for metric in ("jaccard", "hamming")],
    Feature("metric gower", {"metric": "gower", "features": "x0,x1,age,colour"}),
    Feature("metric haversine", {"metric": "haversine", "features": "lat,lon"}),
    Feature("metric precomputed", {"metric": "precomputed"}, "matrix.npy", most_rows=10_000),
    *[Feature(f"scale {scale}", {"scale": scale}) for scale in ("minmax", "rank")],
]
QUOTAS = [
    Feature("quota equal shares", {"shares": "equal"}),
    Feature("quota target shares", {"group": "sex", "shares": "f=0.6,m=0.4"}),
    *[Feature(f"quota {rule}", {"apportion": rule}) for rule in ("sainte-lague", "dhondt")],
    Feature("quota at least and at most", {"at_least": 1, "at_most": 4}),
    Feature("quota bands", {"group": "age:25,60"}),
    Feature("quota two columns", {"group": ["team", "sex"]}),
    Feature("quota intersect", {"group": ["team", "sex"], "intersect": True}),
    Feature("quota include and exclude", {"include": "1,2", "exclude": "3,4"}),
    Feature("quota caps curve", {"vary": "caps"}),
    Feature("quota floors and caps", {"floors": "b=3", "caps": "a=2"}, verb="select"),
    Feature("quota free seats", {"seats": "free"}, verb="select"),
    Feature("quota percentages", {"floors": "b=30%", "caps": "a=20%"}, verb="select"),
    Feature("quota explained", {"floors": "b=3", "caps": "a=2", "explain": True}, verb="select"),
    Feature("gap", {"gap": 0.05}),
    Feature("diagnostics", {"diagnostics": True, "max_cost": 0.01}),
    Feature("by", {"by": "site"}),
    Feature("resample", {"resample": 2}),
]
FORMATS = [
    *[
        Feature(f"input {source}", source=source)
        for source in (
            "table.csv",
            "table.tsv",
            "spaces.txt",
            "decimal-comma.csv",
            "table.jsonl",
            "points.npy",
            *FRAMES,
        )
    ],
    Feature("input table.xlsx", source="table.xlsx", slow_input=True),
    Feature("input piped", source="table.csv", piped=True),
]
OUTPUTS = [
    *[Feature(f"output {kind}", output=kind) for kind in ("json", "csv", "html", "png", "svg")],
    # By score, which has a selection to write however short the time limit is.
    *[
        Feature(f"output rows {kind}", {"score": "merit"}, verb="select", output=kind)
        for kind in ("csv", "xlsx", "parquet")
    ],
]
ALL = [*OBJECTIVES, *METRICS, *QUOTAS, *FORMATS, *OUTPUTS]
