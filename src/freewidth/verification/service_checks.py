"""Checks of what picks are said to stand for, and of how each group is said to be served."""

from collections.abc import Iterator

import numpy as np

from freewidth.records import Level
from freewidth.verification.faults import differs
from freewidth.verification.instance import RELATIVE_TOLERANCE, Instance
from freewidth.verification.objectives import Coverage


def service(asked: Instance) -> Iterator[str]:
    twin, seen = asked.task.objective, list[Level]()
    for claimed in asked.levels:
        level = claimed.level
        if not isinstance(twin, Coverage) or not level.rows:
            if level.stands_for or level.service:
                yield f"{claimed.name} says what picks stand for, and there is nothing to say"
        elif not any(
            (level.rows, level.stands_for, level.service) == (old.rows, old.stands_for, old.service)
            for old in seen
        ):
            seen.append(level)
            yield from (f"{claimed.name}: {fault}" for fault in _faults(asked, twin, level))


def _faults(asked: Instance, twin: Coverage, level: Level) -> Iterator[str]:
    rows, weights = asked.rows_at(level.rows), twin.weights
    least, most, parts = np.zeros(len(rows)), np.zeros(len(rows)), list[np.ndarray]()
    for block in twin.to_picks(asked.task, rows):
        start, nearest = sum(map(len, parts)), block.min(axis=1)
        # A row that lies as near to two picks may count for either.
        tied = block <= nearest[:, None] + _margin(asked, nearest)[:, None]
        mass = weights[start : start + len(block)]
        least, most = least + mass * (tied.sum(axis=1) == 1) @ tied, most + mass @ tied
        parts.append(nearest)
    stated, room = np.array(level.stands_for, float), RELATIVE_TOLERANCE * weights.sum()
    if (
        (stated < least - room).any()
        or (stated > most + room).any()
        or abs(stated.sum() - weights.sum()) > room
    ):
        yield "the picks do not stand for what is stated"
    nearest = np.concatenate(parts)
    for (column, label), members in zip(asked.groups, asked.members(), strict=True):
        lengths, mass, figures = nearest[members], weights[members], level.service[column][label]
        told = len(members) > 1 or members[0] in twin.sites[rows]
        mean = float(lengths @ mass / mass.sum()) if told and mass.any() else None
        worst, within = float(lengths.max()) if told else None, float(_margin(asked, lengths).max())
        yield from differs(f"the mean distance of {label!r}", figures["mean"], mean, within)
        yield from differs(f"the worst distance of {label!r}", figures["worst"], worst, within)


def _margin(asked: Instance, lengths: np.ndarray) -> np.ndarray:
    return RELATIVE_TOLERANCE * lengths + 2 * asked.task.objective.rounding(
        asked.task, float(lengths.max()), lengths[:0]
    )
