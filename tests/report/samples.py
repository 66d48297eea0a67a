"""Results of every kind, made by the real pipeline on small pools."""

import math
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

import freewidth as fw
from freewidth.search.objective import Outcome
from freewidth.search.solve import solve_levels

PENGUINS = Path(__file__).resolve().parents[2] / "examples" / "penguins.csv"
HOSTILE = ["=1+1", "<script>alert(1)</script>", "[red]x[/bold]", "$x^$", "\x1b[31mred\u202e"]


def line(x, labels, k, **options):
    return fw.measure(np.array(x, float)[:, None], k, group=list(labels), scale="none", **options)


def cloud(rows, groups, seed=0):
    generator = np.random.default_rng(seed)
    labels = np.concatenate([np.arange(groups), generator.zipf(1.6, rows - groups) % groups])
    points = generator.normal(size=(rows, 3)) + generator.normal(size=(groups, 3))[labels]
    return pl.DataFrame(points, schema=["a", "b", "c"]).with_columns(
        team=pl.Series([f"team {label:02}" for label in labels]),
        site=pl.Series([f"site {row % 4}" for row in range(rows)]),
    )


def applicants():
    """The six best are all in A, and five rows tie for B's best."""
    marks = [90, 88, 86, 84, 82, 80, 70, 70, 70, 70, 70, 60]
    return pl.DataFrame(
        {
            "id": [f"{row:03}" for row in range(12)],
            "mark": marks,
            "years": [1, 2, 3, 4, 5, 6, 2, 9, 4, 1, 7, 12],
            "school": list("AAAAAABBBBBB"),
        }
    )


def stopped_early(change, job):
    """The job's result if the search had ended with `change(index, outcome)` in place of each outcome."""

    def solve(*arguments):
        solved = solve_levels(*arguments)
        return replace(solved, outcomes=[change(*pair) for pair in enumerate(solved.outcomes)])

    with (
        patch("freewidth.curve.measure.solve_levels", solve),
        patch("freewidth.curve.select.solve_levels", solve),
    ):
        return job()


def loosened(slack, job):
    return stopped_early(lambda _, outcome: replace(outcome, bound=outcome.bound * (1 + slack)), job)


def nothing_found(job, start=0):
    nothing = Outcome(None, -math.inf, math.inf)
    return stopped_early(lambda index, outcome: nothing if index >= start else outcome, job)


def paradox(**options):
    return line([0, 10, 1, 20, 30, 21, 15], "AAABBBC", 4, **options)


def penguins(**options):
    return fw.measure(PENGUINS, 10, **({"group": "species"} | options))


def hostile():
    frame = pl.DataFrame(
        {
            "id": [f"{text}{row}" for row in range(2) for text in HOSTILE],
            "<b>x</b>": [0.0, 1, 2, 3, 4, 10, 20, 30, 40, 50],
            "$g^$ [b]": HOSTILE * 2,
        }
    )
    return fw.measure(frame, 6, group="$g^$ [b]")


def batch(**options):
    frame = cloud(60, 3).with_columns(
        site=pl.when(pl.int_range(60) < 2).then(pl.lit("=tiny")).otherwise("site")
    )
    return fw.measure(frame, 5, group="team", by="site", workers=1, **options)


_JOBS = {
    "penguins": penguins,
    "paradox": paradox,
    "targets": lambda: penguins(group="sex", shares="female=0.7", include="3"),
    "two groups": lambda: penguins(group="sex", objective="maxsum"),
    "thirty groups": lambda: fw.measure(cloud(300, 30), 12, group="team", objective="maxsum"),
    "two columns": lambda: penguins(group=["species", "sex"], max_cost=0.01),
    "caps": lambda: penguins(vary="caps", objective="maxsum", max_cost=0.01),
    "infeasible": lambda: line(range(10), "AAAAAAAAAB", 6, shares="equal"),
    "duplicates": lambda: line([0, 0, 0, 1, 1], "AABAB", 4),
    "score": lambda: fw.measure(applicants(), 4, group="school", score="mark"),
    "negative score": lambda: fw.measure(applicants(), 4, group="school", score="mark", lower_is_better=True),
    "blend": lambda: fw.measure(applicants(), 4, group="school", score="mark", diversity=0.1),
    "evidence": lambda: fw.measure(cloud(16, 3), 6, group="team", diagnostics=True, resample=5, workers=1),
    "bounded": lambda: loosened(0.02, lambda: penguins(objective="maxsum")),
    "bounded caps": lambda: loosened(0.02, lambda: penguins(objective="maxsum", vary="caps")),
    "half found": lambda: nothing_found(paradox, start=3),
    "nothing found": lambda: nothing_found(paradox),
    "hostile": hostile,
    "selection": lambda: fw.select(
        PENGUINS, 10, group="species", floors={"Chinstrap": 6}, caps={"Gentoo": 1}
    ),
    "plain selection": lambda: fw.select(PENGUINS, 10),
    "score selection": lambda: fw.select(applicants(), 4, group="school", score="mark"),
    "top scores": lambda: fw.select(applicants(), 4, score="mark"),
    "bounded selection": lambda: loosened(0.5, lambda: fw.select(PENGUINS, 10, group="species")),
    "no selection": lambda: nothing_found(lambda: fw.select(PENGUINS, 10, group="species")),
    "batch": lambda: batch(diagnostics=True),
    "caps batch": lambda: batch(vary="caps"),
}
NAMES = list(_JOBS)


@cache
def sample(name):
    return _JOBS[name]()


def words(result):
    """The terminal report without its line breaks."""
    return " ".join(str(result).split())
