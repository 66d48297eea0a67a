"""Sentences on what a reader could misread in the figures alone."""

from collections.abc import Iterator, Sequence

import numpy as np

from freewidth.phrases import number_ranges, quoted, quoted_list
from freewidth.quota.model import Quota
from freewidth.quota.scheme import Scheme
from freewidth.records import Level
from freewidth.search.baseline import Baseline
from freewidth.search.objective import Objective

MOST_CAUSES = 4


def on_groups(scheme: Scheme, rows: int) -> Iterator[str]:
    for column, labels in scheme.names.labels.items():
        if len(labels) == 1:
            yield f"Every row is in the same group of {quoted(column)}, so floors on it rule nothing out."
        elif len(labels) == rows and column in scheme.apportioned:
            yield (
                f"Every row has its own value of {quoted(column)}, so its floors only force the rows whose "
                "labels sort first. Choose a column whose values repeat."
            )
    if absent := list(dict.fromkeys(entry.name for entry in scheme.absent)):
        yield f"No row of the pool is labelled {quoted_list(absent)}, so a limit there rules nothing out."
    unshared = [scheme.names.pairs[index][1] for index, share in scheme.targets.items() if not share]
    if unshared:
        yield f"--shares leaves no share for {quoted_list(unshared)}, so no seat is apportioned there."


def on_baseline(objective: Objective, baseline: Baseline) -> Iterator[str]:
    if baseline.is_proven_sizeless:
        yield objective.note_on_zero()


def on_paradox(scheme: Scheme, quotas: Sequence[Quota], levels: Sequence[Level], top: int) -> Iterator[str]:
    """Which levels below the largest free one, `top`, are not free, and which floors make it so."""
    below = [seats for seats in range(top) if levels[seats].verdict in ("costs", "infeasible")]
    if not below:
        return
    causes: dict[str, list[int]] = {}
    for seats in below:
        floors, top_floors = quotas[seats].floors, quotas[top].floors
        higher = [
            f"{scheme.names.spoken(index)} has a floor of {floors[index]}, against {top_floors[index]}"
            for index in np.flatnonzero(floors > top_floors)[:2].tolist()
        ]
        causes.setdefault(", and ".join(higher), []).append(seats)
    details = [
        f"At {_levels(at)}, {cause} at level {top}." for cause, at in list(causes.items())[:MOST_CAUSES]
    ]
    if any(levels[seats].verdict == "infeasible" for seats in below):
        outcome = "is not" if len(below) == 1 else "are not"
    else:
        outcome = "costs something" if len(below) == 1 else "cost something"
    yield (
        f"Level {top} is free, yet {_levels(below)} {outcome}, because largest-remainder floors can fall as "
        f"seats are added (the Alabama paradox). {' '.join(details)} "
        "The floors of --apportion sainte-lague never fall."
    )


def _levels(seats: Sequence[int]) -> str:
    return f"{'level' if len(seats) == 1 else 'levels'} {number_ranges(seats, limit=len(seats))}"
