"""Checks of quotas and selections against the data. Each yields the faults that it finds."""

from collections.abc import Iterator
from math import asin, comb, fsum, sqrt

import numpy as np

from freewidth.records import Level, SelectionRecord
from freewidth.verification.distances import EARTH_RADIUS_KM, angular_rounding, distance_matrix
from freewidth.verification.faults import differs
from freewidth.verification.instance import RELATIVE_TOLERANCE, Instance
from freewidth.verification.objectives import SCORE_ROUNDING


def floors(asked: Instance) -> Iterator[str]:
    # As lists, because the order of the labels settles ties.
    stated, sizes = (
        [(column, *group) for column, labels in groups.items() for group in labels.items()]
        for groups in (asked.record.groups, asked.by_name(asked.sizes.tolist()))
    )
    yield from differs("groups", stated, sizes)
    for claimed in asked.levels:
        level, limits = claimed.level, claimed.limits
        yield from differs(f"{claimed.name}: seats", level.seats, claimed.seats)
        yield from differs(f"{claimed.name}: cap", level.cap, claimed.cap)
        yield from differs(f"{claimed.name}: floors", level.floors, asked.by_name(limits.floors.tolist()))
        caps = asked.by_name(limits.caps.tolist(), keep=limits.caps < asked.task.k)
        yield from differs(f"{claimed.name}: caps", level.caps, caps)


def selections(asked: Instance) -> Iterator[str]:
    for claimed in asked.levels:
        level = claimed.level
        if level.status in ("infeasible", "unknown"):
            if level.rows or level.value is not None:
                yield f"{claimed.name} is {level.status}, yet has a selection"
        elif fault := _malformed(asked, level.rows):
            yield f"{claimed.name}: {fault}"
        elif level.value is None:
            yield f"{claimed.name} is {level.status}, yet has no value"
        elif not claimed.limits.admit(asked.task.counts(asked.rows_at(level.rows))):
            yield f"{claimed.name}: the rows do not meet the quota"
    if asked.record.greedy and (fault := _malformed(asked, asked.record.greedy.rows)):
        yield f"greedy: {fault}"


def _malformed(asked: Instance, positions: tuple[int, ...]) -> str | None:
    pool = asked.pool
    if len(positions) != asked.task.k or list(positions) != sorted(set(positions)):
        return f"the rows are not {asked.task.k} different ones in ascending order"
    within = positions[0] >= 0 and positions[-1] <= int(pool.positions[-1])
    if not within or not np.array_equal(pool.positions[asked.rows_at(positions)], positions):
        return "a row is not in the pool"
    if not set(pool.positions[pool.included].tolist()) <= set(positions):
        return "an included row is missing"
    return None


def counts(asked: Instance) -> Iterator[str]:
    for claimed in asked.levels:
        rows = asked.rows_at(claimed.level.rows)
        expected = asked.by_name(asked.task.counts(rows).tolist()) if len(rows) else {}
        yield from differs(f"{claimed.name}: counts", claimed.level.counts, expected)


def ids(asked: Instance) -> Iterator[str]:
    def ids_at(positions: tuple[int, ...]) -> tuple[str, ...]:
        return asked.pool.ids.of(asked.rows_at(positions))

    known = {rows: ids_at(rows) for rows in {claimed.level.rows for claimed in asked.levels}}
    for claimed in asked.levels:
        yield from differs(f"{claimed.name}: ids", claimed.level.ids, known[claimed.level.rows])
    record = asked.record
    if isinstance(record, SelectionRecord):
        chosen, before = set(record.rows), set(record.baseline.rows)
        yield from differs("brought_in", record.brought_in, ids_at(tuple(sorted(chosen - before))))
        pushed_out = tuple(sorted(before - chosen)) if chosen else ()
        yield from differs("pushed_out", record.pushed_out, ids_at(pushed_out))


def roster(asked: Instance) -> Iterator[str]:
    stated, pool = asked.record.roster, asked.pool
    if stated is None:
        return
    shown = asked.levels[1:] if asked.record.objective == "lottery" else asked.levels
    positions = sorted({row for rows in {claimed.level.rows for claimed in shown} for row in rows})
    rows = asked.rows_at(positions)
    lines = pool.lines and tuple(pool.lines.numbers[pool.places[rows]].tolist())
    groups = {each.name: tuple(each.codes[rows].tolist()) for each in pool.groupings}
    scores = None if pool.scores is None else tuple(pool.scores[rows].tolist())
    yield from differs("roster: rows", stated.rows, tuple(positions))
    yield from differs("roster: lines", stated.lines, lines)
    yield from differs("roster: groups", stated.groups, groups)
    yield from differs("roster: scores", stated.scores, scores)


def values(asked: Instance) -> Iterator[str]:
    record = asked.record
    stated = [(claimed.name, claimed.level.rows, claimed.level.value) for claimed in asked.levels]
    if record.greedy:
        stated.append(("greedy", record.greedy.rows, record.greedy.value))
    for name, rows, value in stated:
        if rows and record.objective != "lottery":
            expected = asked.value_at(rows)
            yield from differs(
                f"{name}: value",
                value and asked.sign * value,
                asked.sign * expected,
                4 * asked.margin(expected, rows),
            )
    best = _mean_score(asked, record.baseline)
    for claimed in asked.levels:
        level, score, loss = claimed.level, _mean_score(asked, claimed.level), None
        if score is not None and best is not None:
            loss = score - best if asked.request["lower_is_better"] else best - score
        within = _score_margin(asked, level)
        yield from differs(f"{claimed.name}: score", level.score, score, within)
        within += _score_margin(asked, record.baseline)
        yield from differs(f"{claimed.name}: score_loss", level.score_loss, loss, within)
        if "rules" in asked.request:
            yield from differs(f"{claimed.name}: cutoffs", level.cutoffs, _cutoffs(asked, level))
        distance = _mean_distance(asked, level)
        margin = _distance_margin(asked, distance or 0)
        yield from differs(f"{claimed.name}: mean_distance", level.mean_distance, distance, margin)


def _cutoffs(asked: Instance, level: Level) -> dict[str, dict[str, float]]:
    pool, rows = asked.pool, asked.rows_at(level.rows)
    if pool.scores is None or not level.rows:
        return {}
    best_first = sorted(
        rows.tolist(), key=pool.scores.__getitem__, reverse=not asked.request["lower_is_better"]
    )
    scores = pool.scores[best_first].tolist()
    return {
        each.name: {
            each.labels[code]: score
            for code, score in zip(each.codes[best_first].tolist(), scores, strict=True)
        }
        for each in pool.groupings
    }


def _score_margin(asked: Instance, level: Level) -> float:
    mean = _mean_score(asked, level)
    if mean is None or asked.pool.scores is None:
        return 0.0
    sizes = np.abs(asked.pool.scores[asked.rows_at(level.rows)])
    return RELATIVE_TOLERANCE * abs(mean) + 2 * SCORE_ROUNDING * float(sizes.mean())


def _distance_margin(asked: Instance, distance: float) -> float:
    return RELATIVE_TOLERANCE * distance + 2 * angular_rounding(asked.pool.metric, distance)


def _mean_score(asked: Instance, level: Level) -> float | None:
    if asked.task.objective.gains is None or asked.pool.scores is None or not level.rows:
        return None
    return fsum(asked.pool.scores[asked.rows_at(level.rows)]) / len(level.rows)


def _mean_distance(asked: Instance, level: Level) -> float | None:
    if asked.request["diversity"] is None or not level.rows:
        return None
    distances = distance_matrix(asked.pool.features, asked.pool.metric, asked.rows_at(level.rows))
    return float(distances.sum()) / 2 / comb(len(level.rows), 2)


def blend_scales(asked: Instance) -> Iterator[str]:
    """The scales that make a blend unit-free, from the whole distance matrix."""
    pool, blend = asked.pool, asked.record.input["blend"]
    assert pool.scores is not None, "a blend was restated"
    ends = [float(pool.scores.min()), float(pool.scores.max())]
    worst, best = reversed(ends) if asked.request["lower_is_better"] else ends
    yield from differs("diversity", blend.get("diversity"), asked.request["diversity"])
    yield from differs("score_worst", blend["score_worst"], worst)
    yield from differs("score_best", blend["score_best"], best)
    typical = _typical_distance(pool.features, pool.metric)
    margin = _distance_margin(asked, typical)
    yield from differs("distance_scale", blend["distance_scale"], typical, margin)


def _typical_distance(features: np.ndarray, metric: str) -> float:
    def pairs(metric: str) -> np.ndarray:
        return distance_matrix(features, metric, np.arange(len(features)))[np.triu_indices(len(features), 1)]

    if metric == "euclidean":
        return sqrt(pairs("sqeuclidean").mean())
    if metric == "haversine":
        half_chords = np.sin(pairs(metric) / (2 * EARTH_RADIUS_KM))
        return 2 * EARTH_RADIUS_KM * asin(min(1.0, sqrt((half_chords**2).mean())))
    if metric == "jaccard":
        differing = float(pairs("hamming").mean()) * features.shape[1]
        return differing / (features.sum() / len(features) + differing / 2) if differing else 0.0
    return float(pairs(metric).mean())
