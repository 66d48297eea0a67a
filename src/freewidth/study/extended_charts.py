"""Figures of the extended study: each measure as the pool grows, and as k grows."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from freewidth.study.canvas import Chart
from freewidth.study.cases import OBJECTIVES
from freewidth.study.charts import COLOURS
from freewidth.study.extended import LABELS, MEASURES

TITLES = ("free width", "cost of the whole quota", "greedy's shortfall")


def extended_charts(findings: Mapping[str, Any]) -> list[Chart]:
    charts = []
    for growing, fixed in (("n", "k"), ("k", "n")):
        held = findings[f"fixed_{fixed}"]
        rows = [row for row in findings["settings"] if row[fixed] == held and row["proven"]]
        title = f"Wine Quality as {growing} grows, at {fixed} = {held}: medians and quartiles"
        charts.append(Chart(f"growing-{growing}.png", {fixed: held}, partial(_growth, rows, growing, title)))
    return charts


def _growth(rows: list[Mapping[str, Any]], growing: str, title: str, figure: Figure) -> None:
    figure.set_size_inches(9.5, 5.8)
    figure.suptitle(title)
    grid = figure.subplots(len(OBJECTIVES), len(MEASURES))
    ticks = sorted({row[growing] for row in rows})
    for panels, objective in zip(grid, OBJECTIVES, strict=True):
        for axes, measure, name in zip(panels, MEASURES, TITLES, strict=True):
            # Greedy has no quota, so shuffling the labels cannot change it.
            for labels in LABELS[:1] if measure == "greedy_shortfall" else LABELS:
                series = [row for row in rows if (row["objective"], row["labels"]) == (objective, labels)]
                _band(axes, series, growing, measure)
            if growing == "n":
                axes.set_xscale("log")
                axes.minorticks_off()
            axes.set_xticks(ticks, map(str, ticks))
            axes.set(title=f"{objective}: {name}", xlabel="rows in the pool" if growing == "n" else "k")
            axes.set_ylim(0, 1.04 if measure == "free_width" else None)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        if panels[0].has_data():  # a short run may have proven nothing
            panels[0].legend(loc="lower left")


def _band(axes: Axes, series: list[Mapping[str, Any]], growing: str, measure: str) -> None:
    if not series:
        return
    natural = series[0]["labels"] == "natural"
    colour = COLOURS[series[0]["objective"]] if natural else "#666666"
    x = [row[growing] for row in series]
    low, middle, high = ([row[measure][part] for row in series] for part in ("q1", "median", "q3"))
    axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
    label = f"{series[0]['labels']} labels"
    axes.plot(x, middle, "o-" if natural else "s--", color=colour, markersize=4, label=label, clip_on=False)
