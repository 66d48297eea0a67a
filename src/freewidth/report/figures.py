"""Pictures of a record, each drawn on the axes that it is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import nan
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, MaxNLocator

from freewidth.phrases import shortened
from freewidth.records import BatchRecord, CurveRecord, Level, SelectionRecord, Verdict
from freewidth.report.batch import varies_caps
from freewidth.report.levels import (
    Result,
    group_shares,
    is_blend,
    level_number,
    paradox_levels,
)
from freewidth.report.prices import VERDICTS
from freewidth.report.saved import Record
from freewidth.report.scatter import scatter
from freewidth.report.shown_groups import charted_groups, coverage_note, distinct_names, seatless
from freewidth.report.terms import is_diversity
from freewidth.report.words import printable

MOST_GROUPS = 30
INK, FREE, PARADOX, GREY = "#1f4e79", "#2a9160", "#c8501e", "#a9b0b8"
# Users' text is never read as mathematics.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

_MOST_MARKERS = 60
_PERCENT = FuncFormatter(lambda share, _: f"{share * 100:z.6g}%")
_AXIS_NAMES = {False: "Seats reserved by the quota", True: "Most rows allowed from one group"}


def draw(record: Record, ax: Axes) -> None:
    """A record's main picture."""
    if isinstance(record, BatchRecord):
        draw_pools(record, ax)
    elif isinstance(record, CurveRecord):
        draw_costs(record, ax)
    elif record.groups:
        draw_shares(record, ax)
    else:
        draw_pool(record, ax)


def draw_costs(curve: CurveRecord, ax: Axes) -> None:
    """The loss at each level, over shading that shows the verdicts."""
    steps = [level_number(level) for level in curve.levels]
    losses = losses_of(curve)
    _shade(ax, curve.levels, "free", "Proven free", color=FREE, alpha=0.16)
    _shade(ax, curve.levels, "infeasible", "Cannot be met", facecolor="none", edgecolor=GREY, hatch="///")
    if not curve.proven and losses.are_shares:
        half = -0.5 if curve.vary == "caps" else 0.5
        edges = [at + side for at in steps for side in (-half, half)]
        band = np.repeat([level.cost_range or (nan, nan) for level in curve.levels], 2, axis=0)
        ax.fill_between(
            edges, band[:, 0], band[:, 1], color=INK, alpha=0.16, linewidth=0, label="Proven range"
        )
    marker = "o" if len(steps) <= _MOST_MARKERS else ""
    ax.plot(
        steps,
        losses.values,
        color=INK,
        marker=marker,
        markersize=5 if len(steps) <= 31 else 3,
        markerfacecolor=INK if curve.proven else "white",
        linestyle="-" if curve.proven else "--",
        label=None if curve.proven else "Best found",
    )
    if paradoxes := [level_number(level) for level in paradox_levels(curve)]:
        heights = [losses.values[steps.index(at)] for at in paradoxes]
        size = 7 if marker else 3
        ax.plot(
            paradoxes,
            heights,
            "D",
            color=PARADOX,
            markersize=size,
            label="Costs, though a higher level is free",
        )
    ax.set_ylabel(losses.name)
    if losses.are_shares:
        ax.yaxis.set_major_formatter(_PERCENT)
    if ax.dataLim.y1 <= 0 <= ax.dataLim.y0:  # every loss is zero
        ax.set_ylim(-0.0005, 0.0105)
    _level_axis(ax, steps, curve.vary == "caps")
    _finish(ax, "y")


def draw_shares(record: Result, ax: Axes) -> None:
    """Each group's share of the pool and of the selections, for the first group column."""
    column = next(iter(record.groups))
    labels = charted_groups(record, column, MOST_GROUPS)
    series = group_shares(record, column, labels)
    thickness = 0.72 / len(series)
    for place, (title, shares) in enumerate(series.items()):
        centres = [row - 0.36 + (place + 0.5) * thickness for row in range(len(labels))]
        ax.barh(centres, shares, thickness, color=series_colour(title), label=title)
    ax.set_yticks(range(len(labels)), list(map(printable, distinct_names(labels, 32))), **LITERAL)
    without = set(seatless(record, column))
    if gaps := [centre for centre, label in zip(centres, labels, strict=True) if label in without]:
        # Each cross stands where the last series would have its bar.
        ax.plot([0] * len(gaps), gaps, "x", color=PARADOX, clip_on=False, zorder=3, label=f"{title}: no seat")
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(_PERCENT)
    lines = printable(f"Share of rows by {shortened(column, 20)}"), coverage_note(record, column, labels)
    ax.set_xlabel("\n".join(filter(None, lines)), **LITERAL)
    _finish(ax, "x")


def draw_pool(record: SelectionRecord, ax: Axes) -> None:
    """The chosen rows among the others, or their positions if the record has no picture of its pool."""
    chosen = set(record.rows)
    if picture := record.projection:
        pool = scatter(record, chosen)
        for index, (x, y, width, height, shade) in enumerate(pool.squares):
            label = "_" if index else "Density of the pool"
            ax.add_patch(Rectangle((x, y), width, height, color=GREY, alpha=shade, linewidth=0, label=label))
        amounts = dict(zip(record.rows, record.stands_for, strict=False))
        largest = max(amounts.values(), default=0)
        areas = [max(8, 300 * amounts[spot.row] / largest) if largest else 40 for spot in pool.selected]
        for spots, size, colour, label in (
            (pool.others, [10], GREY, "Pool"),
            (pool.selected, areas, INK, "Chosen, sized by what it stands for" if largest else "Chosen"),
        ):
            if spots:
                xs, ys = [spot.x for spot in spots], [spot.y for spot in spots]
                ax.scatter(xs, ys, s=size, color=colour, linewidths=0, label=label)
        ax.set(xticks=[], yticks=[])
        ax.set_aspect("equal", "datalim")
        ax.set_xlabel(printable(f"Placed by {picture.method}"), **LITERAL)
    else:
        ax.eventplot(sorted(chosen), colors=INK, label="Chosen")
        ax.set(xlabel="Position among the data rows", yticks=[])
    _finish(ax, "y")


def draw_pools(batch: BatchRecord, ax: Axes) -> None:
    """How many pools have each verdict at each level."""
    levels = batch.summary["levels"]
    steps = [level["level"] for level in levels]
    stacked = [0] * len(levels)
    colours: dict[Verdict, str] = {"free": FREE, "unknown": "#e3c567", "costs": INK, "infeasible": GREY}
    for verdict, colour in colours.items():
        counts = [level[verdict] for level in levels]
        if any(counts):
            width = 0.8 if len(steps) <= _MOST_MARKERS else 1
            ax.bar(steps, counts, width, bottom=stacked, color=colour, label=VERDICTS[verdict].capitalize())
            stacked = [below + count for below, count in zip(stacked, counts, strict=True)]
    ax.set_ylabel("Pools")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    _level_axis(ax, steps or [0], varies_caps(batch))
    _finish(ax, "y")


def series_colour(title: str) -> str:
    return {"Pool": GREY, "Free selection": FREE, "No quota": "#7fa8cf"}.get(title, INK)


@dataclass(frozen=True)
class Losses:
    name: str
    values: list[float]
    are_shares: bool = False


def losses_of(curve: CurveRecord) -> Losses:
    def known(values: Sequence[float | None]) -> list[float]:
        return [nan if value is None else value for value in values]

    if "distance" not in curve.needs:
        return Losses("Loss in mean score", known([level.score_loss for level in curve.levels]))
    if any(level.value is not None and level.cost is None for level in curve.levels):
        best, *values = known([level.value for level in (curve.baseline, *curve.levels)])
        return Losses(
            "Loss in value", [best - value if curve.sense == "max" else value - best for value in values]
        )
    what = "the blend" if is_blend(curve) else "diversity" if is_diversity(curve) else curve.noun
    change = "Loss in" if curve.sense == "max" else "Rise in"
    return Losses(
        f"{change} {what.partition(' to the ')[0]}",
        known([level.cost for level in curve.levels]),
        are_shares=True,
    )


def _shade(ax: Axes, levels: Sequence[Level], verdict: str, label: str, **style: Any) -> None:
    runs = [
        list(map(level_number, run))
        for key, run in groupby(levels, lambda level: level.verdict)
        if key == verdict
    ]
    for index, run in enumerate(runs):
        # A label that starts with an underscore stays out of the legend.
        ax.axvspan(min(run) - 0.5, max(run) + 0.5, linewidth=0, label="_" if index else label, **style)


def _level_axis(ax: Axes, steps: Sequence[int], caps: bool) -> None:
    ends = (min(steps) - 0.5, max(steps) + 0.5)
    ax.set_xlim(*(reversed(ends) if caps else ends))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    ax.set_xlabel(_AXIS_NAMES[caps])


def _finish(ax: Axes, grid: Any) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis=grid, color="#e4e7ea")
    ax.set_axisbelow(True)
    if names := ax.get_legend_handles_labels()[1]:
        ax.legend(
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=2 if sum(map(len, names)) > 36 else len(names),
            frameon=False,
            fontsize="small",
            borderaxespad=0.2,
            borderpad=0,
            columnspacing=1.2,
            handlelength=1.4,
        )
