"""What the records of a curve and of a selection have in common."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from freewidth import __version__
from freewidth.analysis.picture import far_outliers, picture_of, shown_rows
from freewidth.curve import notes
from freewidth.curve.instance import Instance, group_sizes
from freewidth.curve.verdicts import Verdicts
from freewidth.geometry.averages import feature_shares
from freewidth.geometry.metrics import metric_named
from freewidth.geometry.space import Space
from freewidth.pool.model import Pool
from freewidth.records import Greedy, Header, Input, Level, Projection, Roster, SavedRequest


def build_header(
    instance: Instance, verdicts: Verdicts, levels: Sequence[Level], recommended: int, remarks: Sequence[str]
) -> Header:
    """`levels` are those shown, the baseline first. Shares and outliers are of the recommended quota."""
    pool, request, objective, scheme = instance.pool, instance.request, instance.objective, instance.scheme
    entry, blend = request.entry, objective.blend_scales
    rows = verdicts.outcomes[recommended].rows if request.needs_distance and request.k > 1 else None
    facts = {**pool.provenance, "request": _stated_request(instance)}
    proven = all(level.status in ("optimal", "infeasible") for level in levels)
    return Header(
        version=__version__,
        k=request.k,
        objective=entry.name,
        sense=entry.sense,
        noun=entry.noun,
        unit=metric_named(pool.metric).unit if entry.has_distance_unit else "",
        needs=entry.needs,
        input=cast(Input, facts | ({"blend": blend} if blend else {})),
        groups=scheme.names.per_group(group_sizes(pool)),
        proven=proven,
        interrupted=verdicts.interrupted,
        stopped=None if proven else verdicts.stopped,
        baseline=levels[0],
        greedy=_greedy(instance, verdicts),
        feature_shares={} if rows is None else feature_shares(pool, objective.space, rows),
        outliers=()
        if rows is None or objective.is_negated
        else _positions(instance, far_outliers(pool, objective.space, rows)),
        notes=(
            *notes.on_baseline(objective, verdicts.baseline),
            *remarks,
            *notes.on_groups(scheme, pool.everyone.size),
        ),
        # A lottery's baseline is a yardstick, and no report lists its rows.
        roster=_roster(pool.everyone, levels if entry.needs else levels[1:]),
        projection=_picture(instance, levels) if request.projection else None,
    )


def _stated_request(instance: Instance) -> SavedRequest:
    """Each key is named here, so that renaming an option cannot change the saved format."""
    request, scheme = instance.request, instance.scheme
    return {
        "k": request.k,
        "objective": request.objective,
        "lower_is_better": request.lower_is_better,
        "diversity": request.diversity,
        "included_pairs": False,
        "shares": scheme.stated_shares(),
        "apportion": request.apportion,
        "at_least": next((each.as_floor(request.k) for each in request.at_least if not each.column), None),
        "at_most": next((each.as_cap(request.k) for each in request.at_most if not each.column), None),
        "floors": scheme.names.of_some(scheme.floors.items()),
        "group_caps": scheme.names.of_some(scheme.caps.items()),
        "rules": scheme.written,
        "apportioned": scheme.apportioned,
        "vary": request.vary,
        "caps": None if request.caps is None else list(request.caps),
        "max_cost": request.max_cost,
        "seats": request.seats,
        "show_pool": request.show_pool,
        "seed": instance.seed,
    }


def _roster(pool: Pool, levels: Sequence[Level]) -> Roster:
    rows = shown_rows(pool, levels)
    positions = pool.positions[rows]
    return Roster(
        rows=tuple(positions.tolist()),
        lines=None if pool.lines is None else tuple(pool.lines.at(positions).tolist()),
        groups={each.name: tuple(each.codes[rows].tolist()) for each in pool.groupings},
        scores=None if pool.scores is None else tuple(pool.scores[rows].tolist()),
    )


def _picture(instance: Instance, levels: Sequence[Level]) -> Projection | None:
    everyone, space = instance.pool.everyone, instance.objective.space
    if everyone is not instance.pool:
        space = Space.from_features(everyone.features, everyone.metric)
    return picture_of(everyone, space, levels, instance.request.show_pool)


def _greedy(instance: Instance, verdicts: Verdicts) -> Greedy | None:
    greedy = verdicts.greedy
    value = None if greedy is None else instance.shown(greedy.value)
    if greedy is None or greedy.rows is None or value is None:
        return None
    return Greedy(
        value=value, shortfall=verdicts.baseline.cost(greedy), rows=_positions(instance, greedy.rows)
    )


def _positions(instance: Instance, rows: np.ndarray) -> tuple[int, ...]:
    return tuple(sorted(instance.pool.positions[rows].tolist()))
