"""The study's three figures. Marks come from the cases, and every printed number from the findings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from freewidth.analysis.findings import grouped
from freewidth.study.canvas import Chart
from freewidth.study.cases import OBJECTIVES, Case
from freewidth.study.findings import observations

# From Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = {"maxmin": "#0072B2", "maxsum": "#D55E00"}


def study_charts(cases: Sequence[Case], findings: Mapping[str, Any]) -> list[Chart]:
    parts = grouped(cases, lambda case: case.instance.study)
    shapes = findings["synthetic"]["cost_shape"]
    regions = dict(findings["synthetic"]["by_family"])
    families = grouped(parts["synthetic"], lambda case: str(case.instance.family))
    if "wine_quality" in parts:
        regions["wine_quality"] = findings["wine_quality"]["free_region"]
        families["wine_quality"] = parts["wine_quality"]
    charts = [
        Chart("cost-above-free.png", shapes, partial(_cost_above_free, parts["synthetic"], shapes)),
        Chart("free-width-by-family.png", regions, partial(_free_width_by_family, families, regions)),
    ]
    if "sweep" in parts:
        fit = {
            key: fact for key, fact in findings["sweep"]["predictors"]["alignment"].items() if key != "strata"
        }
        charts.append(Chart("alignment.png", fit, partial(_alignment, parts["sweep"], fit)))
    return charts


def _cost_above_free(cases: Sequence[Case], shapes: Mapping[str, Any], figure: Figure) -> None:
    figure.set_size_inches(8.5, 3.7)
    figure.suptitle(
        "The cost of each seat past the free ones, in the synthetic cases (grey: too short for an exponent)"
    )
    for axes, objective in zip(figure.subplots(1, 2), OBJECTIVES, strict=True):
        for case in cases:
            seen = case.observation
            if seen is None or seen.objective != objective or seen.free_seats == seen.k:
                continue
            costs = [level.cost for level in case.floors.levels[seen.free_seats :]]
            fitted = seen.cost_exponent is not None
            axes.plot(
                costs, "o-", markersize=3, linewidth=1, alpha=0.8, zorder=2 + fitted,
                color=COLOURS[objective] if fitted else "#BBBBBB",
            )  # fmt: skip
        shape = shapes[objective]
        axes.set_title(
            f"{objective}: median exponent {shape['median_exponent']:z.3f} over {shape['cases']} cases"
        )
        axes.set_xlabel("seats forced above M*")
        axes.set_ylabel("cost")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _free_width_by_family(
    families: Mapping[str, Sequence[Case]], regions: Mapping[str, Any], figure: Figure
) -> None:
    figure.set_size_inches(8, 4)
    axes = figure.subplots()
    names = sorted(regions, key=lambda name: regions[name]["median_free_width"])
    for place, name in enumerate(names):
        seen = observations(families[name])
        for side, objective in zip((-1, 1), OBJECTIVES, strict=True):
            stacks = Counter(case.free_width for case in seen if case.objective == objective)
            # Equal widths stand side by side, maxmin to the left of the middle and maxsum to its right.
            dots = [
                (place + side * 0.055 * (n + 0.7), width) for width in stacks for n in range(stacks[width])
            ]
            label = objective if place == 0 else None
            axes.scatter(
                [x for x, _ in dots],
                [y for _, y in dots],
                s=18,
                color=COLOURS[objective],
                label=label,
                zorder=3,
            )
        median = regions[name]["median_free_width"]
        axes.hlines(median, place - 0.4, place + 0.4, color="black", label="median" if place == 0 else "")
        axes.text(place, 1.06, f"median {median:.3f}\n{regions[name]['cases']} cases", ha="center")
    axes.set_xticks(range(len(names)), names)
    axes.set_yticks([0, 0.25, 0.5, 0.75, 1])
    axes.set(ylim=(-0.04, 1.2), ylabel="free width (M*/k)", title="Free width by family, a dot for each case")
    figure.legend(loc="outside lower center", ncols=3)


def _alignment(cases: Sequence[Case], fit: Mapping[str, Any], figure: Figure) -> None:
    figure.set_size_inches(8, 4.2)
    axes = figure.subplots()
    for (objective, seen), marker in zip(
        grouped(observations(cases), lambda case: case.objective).items(), "ox", strict=True
    ):
        x, y = np.array([(case.alignment, case.free_width) for case in seen], float).T
        axes.plot(x, y, marker, markersize=5, alpha=0.55, color=COLOURS[objective], label=objective)
    ends = [fit["low"], fit["high"]]
    heights = [fit["intercept"] + fit["slope"] * end for end in ends]
    axes.plot(ends, heights, color="black", label="least-squares line")
    axes.set_title(
        f"Alignment against free width in {fit['cases']} cases: Spearman {fit['spearman']:+.3f}\n"
        f"mean absolute error {fit['line_error']:.4f} by the line, {fit['median_error']:.4f} by the median"
    )
    axes.set_xlabel("alignment (mean distance within groups over mean distance between them)")
    axes.set_ylabel("free width (M*/k)")
    figure.legend(loc="outside lower center", ncols=3)
