"""The paper's figures, as it prints them, and how ours compare.

"How Much Fairness Is Free? The Zero-Cost Region of Group Quotas in Diversity Selection"
(argszero/silicon-science-cs, paper 128).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

# What it is, where ours stands in the findings, and the published figure. Its digits set the precision.
PUBLISHED = (
    ("synthetic: cases", "synthetic/cases", "64"),
    ("synthetic: cells", "synthetic/cells/all", "1152"),
    ("synthetic: infeasible cells", "synthetic/cells/infeasible", "8"),
    ("partitions: cases", "partitions/cases", "72"),
    ("sweep: cases", "sweep/cases", "320"),
    ("synthetic A: cases", "synthetic/by_setting/A/cases", "32"),
    ("synthetic A: M* > 1", "synthetic/by_setting/A/wider_than_one_seat", "32"),
    ("synthetic A: median free width", "synthetic/by_setting/A/median_free_width", "0.833"),
    ("synthetic A: whole quota free", "synthetic/by_setting/A/whole_quota_free", "11"),
    ("synthetic B: cases", "synthetic/by_setting/B/cases", "32"),
    ("synthetic B: M* > 1", "synthetic/by_setting/B/wider_than_one_seat", "30"),
    ("synthetic B: median free width", "synthetic/by_setting/B/median_free_width", "0.800"),
    ("synthetic B: whole quota free", "synthetic/by_setting/B/whole_quota_free", "8"),
    ("wine_quality: cases", "wine_quality/free_region/cases", "24"),
    ("wine_quality: M* > 1", "wine_quality/free_region/wider_than_one_seat", "24"),
    ("wine_quality: median free width", "wine_quality/free_region/median_free_width", "0.900"),
    ("wine_quality: whole quota free", "wine_quality/free_region/whole_quota_free", "5"),
    ("clustered2d: median free width", "synthetic/by_family/clustered2d/median_free_width", "0.667"),
    ("unequal2d: median free width", "synthetic/by_family/unequal2d/median_free_width", "0.789"),
    ("uniform5d: median free width", "synthetic/by_family/uniform5d/median_free_width", "0.894"),
    ("uniform2d: median free width", "synthetic/by_family/uniform2d/median_free_width", "0.944"),
    ("synthetic maxmin: cases with an exponent", "synthetic/cost_shape/maxmin/cases", "5"),
    ("synthetic maxmin: median exponent", "synthetic/cost_shape/maxmin/median_exponent", "0.000"),
    ("synthetic maxsum: cases with an exponent", "synthetic/cost_shape/maxsum/cases", "17"),
    ("synthetic maxsum: median exponent", "synthetic/cost_shape/maxsum/median_exponent", "0.920"),
    ("synthetic maxmin: greedy optimal", "synthetic/greedy/maxmin/optimal", "7"),
    ("synthetic maxmin: median greedy gap", "synthetic/greedy/maxmin/median_gap", "17.1%"),
    ("synthetic maxsum: greedy optimal", "synthetic/greedy/maxsum/optimal", "29"),
    ("synthetic maxsum: median greedy gap", "synthetic/greedy/maxsum/median_gap", "0"),
    ("wine_quality maxmin: greedy optimal", "wine_quality/greedy/maxmin/optimal", "4"),
    ("wine_quality maxmin: median greedy gap", "wine_quality/greedy/maxmin/median_gap", "1.7%"),
    ("wine_quality maxsum: greedy optimal", "wine_quality/greedy/maxsum/optimal", "9"),
    ("wine_quality maxsum: median greedy gap", "wine_quality/greedy/maxsum/median_gap", "0"),
    ("sweep maxmin: greedy optimal", "sweep/greedy/maxmin/optimal", "100"),
    ("sweep maxmin: median greedy gap", "sweep/greedy/maxmin/median_gap", "0"),
    ("sweep maxsum: greedy optimal", "sweep/greedy/maxsum/optimal", "120"),
    ("sweep maxsum: median greedy gap", "sweep/greedy/maxsum/median_gap", "0"),
    ("sweep: lowest alignment", "sweep/predictors/alignment/low", "0.183"),
    ("sweep: highest alignment", "sweep/predictors/alignment/high", "1.037"),
    ("sweep: lowest free width", "sweep/free_widths/low", "0"),
    ("sweep: highest free width", "sweep/free_widths/high", "1"),
    ("sweep: distinct free widths", "sweep/free_widths/distinct", "9"),
    ("sweep: Spearman of alignment", "sweep/predictors/alignment/spearman", "+0.108148"),
    ("sweep, Wine: Spearman of alignment", "sweep/alignment_by_corpus/wine/spearman", "+0.119"),
    ("sweep, Seeds: Spearman of alignment", "sweep/alignment_by_corpus/seeds/spearman", "-0.006"),
    ("sweep: mean absolute error of the line", "sweep/predictors/alignment/line_error", "0.1675"),
    ("sweep: mean absolute error of the median", "sweep/predictors/alignment/median_error", "0.1649"),
    ("sweep maxsum: unique optimum", "sweep/unique_optimum/maxsum", "160"),
    (
        "sweep, Wine maxmin: Spearman of optima",
        "sweep/predictors/optima/strata/wine maxmin/spearman",
        "+0.154",
    ),
    (
        "sweep, Seeds maxmin: Spearman of optima",
        "sweep/predictors/optima/strata/seeds maxmin/spearman",
        "+0.362",
    ),
    ("sweep: reliable predictors", "sweep/reliable_predictors", "0"),
    ("partitions: lowest alignment", "partitions/predictors/alignment/low", "0.902"),
    ("partitions: highest alignment", "partitions/predictors/alignment/high", "1.117"),
    ("partitions: Spearman of alignment", "partitions/predictors/alignment/spearman", "+0.130"),
    ("draw 5 maxsum: values", "examples/wine_quality draw 5 maxsum/values", "87280 x7, 86735 x3, 85149 x1"),
    ("draw 5 maxsum: M*", "examples/wine_quality draw 5 maxsum/free_seats", "6"),
    ("draw 5 maxsum: greedy", "examples/wine_quality draw 5 maxsum/greedy", "87134"),
    ("draw 0 maxmin: values", "examples/wine_quality draw 0 maxmin/values", "631 x11"),
    ("draw 0 maxmin: greedy", "examples/wine_quality draw 0 maxmin/greedy", "511"),
)


@dataclass(frozen=True)
class Comparison:
    figure: str
    published: str
    ours: str | None
    outcome: Literal["match", "MISMATCH", "NOT RUN"]


def compare(findings: Mapping[str, Any]) -> list[Comparison]:
    comparisons = []
    for figure, path, published in PUBLISHED:
        part, *keys = path.split("/")
        if part not in findings:
            comparisons.append(Comparison(figure, published, None, "NOT RUN"))
            continue
        value = findings[part]
        for key in keys:
            value = None if value is None else value.get(key)
        ours = _printed_like(published, value)
        comparisons.append(Comparison(figure, published, ours, "match" if ours == published else "MISMATCH"))
    return comparisons


def _printed_like(published: str, value: Any) -> str:
    if value is None:
        return "none"
    if isinstance(value, list):
        return ", ".join(f"{item} x{len(list(run))}" for item, run in groupby(value))
    if "." not in published:  # a whole number has to be met exactly
        return f"{value:.15g}"
    sign, kind = "+" if published[0] in "+-" else "", "%" if published.endswith("%") else "f"
    digits = len(published.rstrip("%").partition(".")[2])
    return f"{value:{sign}z.{digits}{kind}}"
