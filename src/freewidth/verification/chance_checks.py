"""That a selection's draw follows from the seed, and that the stated chances are those of its mix."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from freewidth.pool.secrets import unsealed_by
from freewidth.records import DrawRecord, SelectionRecord
from freewidth.verification.draw_checks import chances_of, draw_faults
from freewidth.verification.faults import differs
from freewidth.verification.instance import Instance

_WITHIN = 1e-9


def has_draw(asked: Instance) -> bool:
    """A result that records its rules must record the draw of a proven selection too."""
    record = asked.record
    if not isinstance(record, SelectionRecord) or not record.rows or asked.task.objective.uses_distances:
        return False
    is_due = "rules" in asked.request and asked.request["diversity"] is None and record.status == "optimal"
    return is_due or record.draw is not None or record.objective == "lottery"


def draw(asked: Instance) -> Iterator[str]:
    record, pool, limits = asked.record, asked.pool, asked.levels[-1].limits
    assert isinstance(record, SelectionRecord), "only a selection has a draw"
    if record.draw is None or (packed := unsealed_by(pool, record.draw.mix)) is None:
        yield "the record of the draw is missing, or was not made from this data"
        return
    gains = pool.scores
    gains = -gains if gains is not None and asked.request["lower_is_better"] else gains
    fewest, most = asked.count_ranges()
    if limits.admit(fewest) and limits.admit(most):  # such a quota is drawn as if there were no groups
        pool = replace(pool, groupings=())

    def admits(rows: np.ndarray) -> bool:
        return limits.admit(asked.task.counts(rows))

    faults = draw_faults(pool, gains, asked.request["seed"], packed, record.rows, record.k, admits)
    yield from faults or _stated_chances(asked, record, record.draw, chances_of(pool, gains, packed))


def _stated_chances(
    asked: Instance, record: SelectionRecord, stated: DrawRecord, chances: np.ndarray
) -> Iterator[str]:
    entered = (chances > 0) & (chances < 1)
    seats, entrants = int(entered[asked.rows_at(record.rows)].sum()), int(entered.sum())
    yield from differs("draw: seats and entrants", (stated.seats, stated.entrants), (seats, entrants))
    yield from differs("lottery", record.lottery, (seats, entrants) if seats else None)
    if stated.smallest or stated.leximin:
        yield from differs("draw: smallest", stated.smallest, float(chances[chances > 0].min()), _WITHIN)
    groupings, rows = {each.name: each for each in asked.pool.groupings}, np.flatnonzero(entered)
    for column, groups in stated.groups.items():
        codes = groupings[column].codes[rows]
        code_of = {label: code for code, label in enumerate(groupings[column].labels)}
        for label, group in groups.items():
            own = chances[rows[codes == code_of[label]]]
            figures = (group["entrants"], group["chance"], group["lowest"])
            found = (len(own), float(own.sum()) / len(own), float(own.min()))
            yield from differs(f"draw: the chances of {label!r}", figures, found, _WITHIN)
    if record.objective == "lottery":
        yield from differs("value", record.value, float(chances.min()), _WITHIN)
        included = len(asked.pool.included)
        even = 1.0 if record.k == asked.pool.size else (record.k - included) / (asked.pool.size - included)
        yield from differs("the baseline: value", record.baseline.value, even, _WITHIN)
