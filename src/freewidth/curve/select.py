"""The rows to choose under one quota, and what that quota cost."""

from collections.abc import Sequence
from dataclasses import replace

from freewidth.curve.goal import Goal
from freewidth.curve.picture import picture_of
from freewidth.curve.records import SelectionRecord
from freewidth.curve.request import Request
from freewidth.curve.schedule import Effort
from freewidth.curve.survey import Survey
from freewidth.errors import InputError
from freewidth.pool.model import Pool
from freewidth.quota.allowance import allowing, countdown
from freewidth.quota.explain import explain
from freewidth.quota.model import Quota
from freewidth.quota.pick import feasible_counts
from freewidth.quota.scheme import Scheme

SECONDS_FOR_FIRST_LOOK = 0.25


def select_pool(pool: Pool, request: Request, effort: Effort, projection: bool = True) -> SelectionRecord:
    if not pool.groupings and request.states_a_quota:
        raise InputError(
            "A quota needs groups. Name their column with --group, or leave the quota options out."
        )
    seconds_left = countdown(effort.time_limit)
    goal = Goal.of(pool, request, effort.seed)
    scheme = Scheme(pool.groupings, goal.problem.membership, request, request.k)

    def survey(quotas: Sequence[Quota]) -> Survey:
        return Survey(goal, scheme, quotas, replace(effort, time_limit=seconds_left()))

    if not pool.groupings:
        return _record(survey([scheme.unrestricted()]), 0, None, [], projection)
    if request.seats == "free":
        return _largest_free(survey(scheme.at_levels(range(request.k + 1))), projection)
    seats = None if request.explicit else request.k if request.seats is None else request.seats
    quota = scheme.explicit() if seats is None else scheme.at_levels([seats])[0]
    # Most impossible quotas show at once, which spares the search for the baseline.
    with allowing(countdown(min(effort.time_limit, SECONDS_FOR_FIRST_LOOK))):
        if feasible_counts(scheme.membership, quota, request.k) is None:
            raise _impossible(explain(scheme.membership, scheme.names, quota, request.k, effort.time_limit))
    record = _record(survey([scheme.unrestricted(), quota]), 1, seats, [], projection)
    if record.reason is not None:
        raise _impossible(record.reason)
    return record


def _impossible(reason: str) -> InputError:
    return InputError(f"The quota cannot be met. {reason}")


def _largest_free(survey: Survey, projection: bool) -> SelectionRecord:
    seats = survey.last_free()
    unsettled = [
        above for above in range(seats + 1, len(survey.quotas)) if survey.verdict(above) == "unknown"
    ]
    remark = f"Level {seats} is the largest that is proven free"
    if unsettled:
        remark += f"; with a longer --time-limit, levels up to {unsettled[-1]} may prove free too"
    return _record(survey, seats, seats, [f"{remark}."], projection)


def _record(
    survey: Survey, index: int, seats: int | None, remarks: Sequence[str], projection: bool
) -> SelectionRecord:
    # Among equally good baselines, the one that meets the quota shows that nobody had to make way.
    survey.adopt_as_baseline(index)
    level, baseline = survey.level(index, seats=seats), survey.level(0, seats=None if seats is None else 0)
    chosen, unconstrained = (
        dict(zip(level.rows, level.ids, strict=True)),
        dict(zip(baseline.rows, baseline.ids, strict=True)),
    )
    return SelectionRecord(
        **survey.header(index, remarks),
        projection=picture_of(survey.goal, (baseline, level)) if projection else None,
        **vars(level),
        baseline=baseline,
        proven=level.status == baseline.status == "optimal",
        brought_in=tuple(name for row, name in chosen.items() if row not in unconstrained),
        pushed_out=tuple(name for row, name in unconstrained.items() if chosen and row not in chosen),
    )
