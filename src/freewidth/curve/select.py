"""The rows to choose under one quota, and what that quota cost."""

from contextlib import suppress
from dataclasses import replace

from freewidth.curve.header import build_header
from freewidth.curve.instance import Instance
from freewidth.curve.levels import LevelRecords
from freewidth.curve.verdicts import Verdicts
from freewidth.deadline import Deadline, OutOfTime
from freewidth.errors import InputError
from freewidth.options import Request, SolveParameters
from freewidth.pool.model import Pool
from freewidth.quota.explain import explain
from freewidth.quota.model import Quota
from freewidth.quota.pick import feasible_counts
from freewidth.records import SelectionRecord
from freewidth.search.solve import solve_levels

SECONDS_FOR_FIRST_LOOK = 0.25


def select_pool(pool: Pool, request: Request, parameters: SolveParameters) -> SelectionRecord:
    if not pool.groupings and request.states_a_quota:
        raise InputError(
            "A quota needs groups. Name their column with --group, or leave the quota options out."
        )
    deadline = Deadline.after(parameters.time_limit)
    instance = Instance.of(pool, request, parameters.seed)
    quotas = _build_quotas(instance, parameters.time_limit)
    solved = solve_levels(instance.objective, quotas, replace(parameters, time_limit=deadline.seconds_left()))
    record = _build_record(instance, Verdicts(instance.objective, quotas, solved), deadline)
    if record.reason is not None:
        raise _impossible(record.reason)
    return record


def _seats(instance: Instance) -> int | None:
    """The level that was asked for by number, if one was."""
    request = instance.request
    if not instance.pool.groupings or request.explicit or request.seats == "free":
        return None
    return request.k if request.seats is None else request.seats


def _build_quotas(instance: Instance, seconds: float) -> list[Quota]:
    """The unrestricted quota first."""
    scheme, k, seats = instance.scheme, instance.request.k, _seats(instance)
    if not instance.pool.groupings:
        return [scheme.unrestricted()]
    if instance.request.seats == "free":
        return scheme.at_levels(range(k + 1))
    quota = scheme.explicit() if seats is None else scheme.at_levels([seats])[0]
    # Most impossible quotas show at once, which spares the search for the baseline.
    with suppress(OutOfTime):
        first_look = Deadline.after(min(seconds, SECONDS_FOR_FIRST_LOOK))
        if feasible_counts(scheme.membership, quota, k, deadline=first_look) is None:
            raise _impossible(explain(scheme.membership, scheme.names, quota, k, seconds))
    return [scheme.unrestricted(), quota]


def _impossible(reason: str) -> InputError:
    return InputError(f"The quota cannot be met. {reason}")


def _build_record(instance: Instance, verdicts: Verdicts, deadline: Deadline) -> SelectionRecord:
    index, seats, remarks = len(verdicts.quotas) - 1, _seats(instance), []
    if instance.request.seats == "free":
        index = seats = verdicts.last_free()
        remarks.append(_largest_free_remark(verdicts, seats))
    # Among equally good baselines, the one that meets the quota shows that nobody had to make way.
    verdicts.adopt_as_baseline(index)
    records = LevelRecords(instance, verdicts, deadline)
    level, baseline = records.level(index, seats=seats), records.level(0, seats=None if seats is None else 0)
    chosen, unconstrained = (dict(zip(each.rows, each.ids, strict=True)) for each in (level, baseline))
    return SelectionRecord(
        **vars(build_header(instance, verdicts, (baseline, level), index, remarks)),
        **vars(level),
        brought_in=tuple(name for row, name in chosen.items() if row not in unconstrained),
        pushed_out=tuple(name for row, name in unconstrained.items() if chosen and row not in chosen),
    )


def _largest_free_remark(verdicts: Verdicts, seats: int) -> str:
    unsettled = [above for above in range(seats + 1, len(verdicts.quotas)) if verdicts.of(above) == "unknown"]
    hope = (
        f"; with a longer --time-limit, levels up to {unsettled[-1]} may prove free too" if unsettled else ""
    )
    return f"Level {seats} is the largest that is proven free{hope}."
