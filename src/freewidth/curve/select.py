"""The rows to choose under one quota, and what that quota cost."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from freewidth.arrays import union
from freewidth.curve.drawing import Draws, record_of
from freewidth.curve.header import build_header
from freewidth.curve.instance import Instance
from freewidth.curve.levels import LevelRecords
from freewidth.curve.rule_costs import Relaxation, relaxations_of, rule_costs
from freewidth.curve.verdicts import Verdicts
from freewidth.deadline import Deadline, OutOfTime
from freewidth.draw.lots import Draw
from freewidth.errors import InputError
from freewidth.options import Request, SolveParameters
from freewidth.pool.model import Pool
from freewidth.quota.explain import explain
from freewidth.quota.model import Quota
from freewidth.quota.pick import feasible_counts
from freewidth.records import RuleCost, SelectionRecord
from freewidth.search.solve import Solved, solve_levels

SECONDS_FOR_FIRST_LOOK = 0.25


@dataclass(frozen=True)
class Choice:
    """One quota's selection beside the baseline's, in the search's own terms."""

    instance: Instance
    verdicts: Verdicts
    index: int  # of the quota
    seats: int | None
    draw: Draw | None  # where one was held
    baseline_draw: Draw | None

    @property
    def quota(self) -> Quota:
        return self.verdicts.quotas[self.index]

    @property
    def rows(self) -> np.ndarray | None:
        return self.verdicts.outcomes[self.index].rows

    @property
    def baseline_rows(self) -> np.ndarray:
        rows = self.verdicts.outcomes[0].rows
        return np.empty(0, np.int64) if rows is None else rows


def select_pool(pool: Pool, request: Request, parameters: SolveParameters) -> tuple[SelectionRecord, Choice]:
    if not pool.groupings and request.states_a_quota:
        raise InputError(
            "A quota needs groups. Name their column with --group, or leave the quota options out."
        )
    deadline = Deadline.after(parameters.time_limit)
    instance = Instance.of(pool, request, parameters.seed)
    # The search shares its finds among all of these: the levels, the quota's relaxations, the quota.
    levels, asked = _build_quotas(instance, parameters.time_limit)
    relaxations = relaxations_of(instance, asked[0]) if request.explain and asked else []
    quotas = [*levels, *(each.quota for each in relaxations), *asked]
    solved = solve_levels(instance.objective, quotas, replace(parameters, time_limit=deadline.seconds_left()))
    choice = _choose(instance, quotas, solved, deadline)
    record = _build_record(choice, deadline)
    if record.reason is not None:
        raise _impossible(record.reason)
    if request.explain:
        record = replace(record, rule_costs=_rule_costs(choice, relaxations, len(levels)))
    return record, choice


def _build_quotas(instance: Instance, seconds: float) -> tuple[list[Quota], list[Quota]]:
    """The levels to compare, the unrestricted one first, and the quota that was asked for, if one was."""
    scheme, request, k = instance.scheme, instance.request, instance.request.k
    levels = scheme.at_levels(range(k + 1)) if request.seats == "free" else [scheme.unrestricted()]
    if not instance.pool.groupings or (request.seats == "free" and not request.has_rules):
        return levels, []
    # The rules that were given hold even where no seat is apportioned.
    seats = k if request.seats is None else 0 if request.seats == "free" else request.seats
    quota = scheme.at_levels([seats])[0] if seats and request.apportions else scheme.explicit()
    # Most impossible quotas show at once, which spares the search for the baseline.
    with suppress(OutOfTime):
        first_look = Deadline.after(min(seconds, SECONDS_FOR_FIRST_LOOK))
        if feasible_counts(scheme.membership, quota, k, deadline=first_look) is None:
            raise _impossible(explain(scheme.membership, scheme.names, quota, k, seconds))
    return levels, [quota]


def _impossible(reason: str) -> InputError:
    return InputError(f"The quota cannot be met. {reason}")


def _choose(instance: Instance, quotas: list[Quota], solved: Solved, deadline: Deadline) -> Choice:
    request, index, seats = instance.request, len(quotas) - 1, None
    verdicts = Verdicts(instance.objective, quotas, solved)
    if request.seats == "free":
        seats = verdicts.last_free(among=request.k + 1)
        index = seats if seats or not request.has_rules else index
    elif instance.pool.groupings and request.apportions:
        seats = request.k if request.seats is None else request.seats
    if request.needs_distance:
        if "score" not in request.entry.needs:
            # Among equally good baselines, the one that meets the quota shows that nobody had to make way.
            verdicts.adopt_as_baseline(index)
        return Choice(instance, verdicts, index, seats, None, None)

    outcomes = verdicts.outcomes
    draws = Draws(instance, outcomes[0])
    # A lottery's value is known only from its draw, so each relaxation needs one too.
    relaxed = range(1, index) if draws.is_lottery else range(0)
    seconds = 0.0 if solved.interrupted else deadline.seconds_left()
    drawn = draws.under(quotas[index], outcomes[index], Deadline.after(seconds / (2 if relaxed else 1)))
    for at in relaxed:
        share = Deadline.after(min(seconds, deadline.seconds_left()) / (index - at))
        outcomes[at] = draws.outcome(outcomes[at], draws.under(quotas[at], outcomes[at], share))
    outcomes[index] = draws.outcome(outcomes[index], drawn)
    outcomes[0] = draws.outcome(outcomes[0], draws.without_quota)
    stopped = solved.stopped or ("time" if drawn and not drawn.is_leximin else None)
    verdicts = Verdicts(instance.objective, quotas, replace(solved, outcomes=outcomes, stopped=stopped))
    return Choice(instance, verdicts, index, seats, drawn, draws.without_quota)


def _build_record(choice: Choice, deadline: Deadline) -> SelectionRecord:
    instance, verdicts, seats, drawn = choice.instance, choice.verdicts, choice.seats, choice.draw
    records = LevelRecords(instance, verdicts, deadline)
    level = records.level(choice.index, seats=seats, drawn=drawn)
    baseline = records.level(0, seats=None if seats is None else 0, drawn=choice.baseline_draw)
    chosen, unconstrained = (dict(zip(each.rows, each.ids, strict=True)) for each in (level, baseline))
    return SelectionRecord(
        **vars(build_header(instance, verdicts, (baseline, level), choice.index, _remarks(choice))),
        **vars(level),
        brought_in=tuple(name for row, name in chosen.items() if row not in unconstrained),
        pushed_out=tuple(name for row, name in unconstrained.items() if chosen and row not in chosen),
        draw=None if drawn is None else record_of(instance, drawn, union(drawn.rows, choice.baseline_rows)),
    )


def _rule_costs(choice: Choice, relaxations: list[Relaxation], first: int) -> tuple[RuleCost, ...]:
    outcomes = choice.verdicts.outcomes
    relaxed = outcomes[first : first + len(relaxations)]
    if choice.index < first:  # a free level, which no relaxation can leave further behind than no quota does
        relaxations = relaxations_of(choice.instance, choice.quota)
        relaxed = [outcomes[0]] * len(relaxations)
    return tuple(rule_costs(choice.instance, outcomes[choice.index], relaxations, relaxed))


def _remarks(choice: Choice) -> list[str]:
    request, verdicts, seats = choice.instance.request, choice.verdicts, choice.seats or 0
    if request.seats != "free":
        return []
    unsettled = [above for above in range(seats + 1, request.k + 1) if verdicts.of(above) == "unknown"]
    hope = (
        f"; with a longer --time-limit, levels up to {unsettled[-1]} may prove free too" if unsettled else ""
    )
    if not seats and request.has_rules:
        return [f"No level above 0 is proven free, so only the floors and caps that were given apply{hope}."]
    return [f"Level {seats} is the largest that is proven free{hope}."]
