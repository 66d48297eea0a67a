"""Compare the public API with enumeration on seeded cases: python -m benchmarks.soak --cases N --seed S"""

import argparse
import json
import math
import sys
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import freewidth as fw
from benchmarks.soak_cases import Case, make_case
from benchmarks.soak_oracle import Oracle, PerGroup

MOST_SHOWN = 10


def check(case: Case) -> Counter[str]:
    """Assert that the package is right about a case. Returns a tally of what the case exercised."""
    oracle = Oracle(case)
    return _check_selection(case, oracle) if case.selects else _check_curve(case, oracle)


def _check_curve(case: Case, oracle: Oracle) -> Counter[str]:
    curve, k = fw.measure(case.data, case.k, **case.options), case.k
    json.dumps(curve.to_dict(), allow_nan=False)
    assert json.dumps(curve.groups) == json.dumps(oracle.sizes), "sizes, in tie-break order"
    assert curve.proven or "time_limit" in case.options
    if case.quota == "caps":
        caps = range(k, math.ceil(k / min(map(len, oracle.sizes.values()))) - 1, -1)
        assert [level.cap for level in curve.levels] == list(caps)
        quotas = [(oracle.every(case.options["at_least"]), oracle.every(cap)) for cap in caps]
    else:
        assert [level.seats for level in curve.levels] == list(range(k + 1))
        quotas = [oracle.level(seats) for seats in range(k + 1)]
    _check_level(curve.baseline, oracle, *oracle.level(0))
    free = [_check_level(level, oracle, *quota) for level, quota in zip(curve.levels, quotas, strict=True)]
    seen = Counter(level.verdict for level in curve.levels) + Counter(unproven=not curve.proven)
    if case.quota == "caps":
        smallest = min((cap for cap, is_free in zip(caps, free, strict=True) if is_free), default=None)
        assert curve.free_cap == smallest or (curve.free_cap is None and not curve.proven)
        return seen
    top, through = max(seats for seats in range(k + 1) if free[seats]), [*free, False].index(False) - 1
    assert curve.free_seats_range[0] <= top <= curve.free_seats_range[1]
    assert curve.free_seats in (top, None) and curve.free_through in (through, None)
    if curve.proven:
        assert (curve.free_seats, curve.free_seats_estimate, curve.free_through) == (top, top, through)
        assert curve.free_width == top / k
        assert any("Alabama" in note for note in curve.notes) == (through < top)
        costs = [_cost(oracle, *quota) for quota in quotas]
        cheap = [seats for seats, cost in enumerate(costs) if cost is not None and cost <= 0.11 + 1e-12]
        assert curve.affordable_seats == max(cheap)
    return seen + Counter(paradox=through < top)


def _check_selection(case: Case, oracle: Oracle) -> Counter[str]:
    options, k = case.options, case.k
    if case.quota == "explicit":
        quota = oracle.every(0, but=options["floors"]), oracle.every(k, but=options["caps"])
    elif case.quota == "free" or not options["seats"]:  # the rules hold even where no seat is apportioned
        quota = oracle.every(options.get("at_least") or 0), oracle.every(options.get("at_most") or k)
    else:
        quota = oracle.level(options["seats"])
    try:
        chosen = fw.select(case.data, k, **options)
    except fw.InputError as error:
        assert oracle.best(*quota) is None and "smallest change" in str(error), error
        return Counter(refused=1)
    json.dumps(chosen.to_dict(), allow_nan=False)
    assert chosen.proven or "time_limit" in options
    if case.quota == "free":
        quota = oracle.level(chosen.seats) if chosen.seats else quota
        larger_is_free = any(
            _cost(oracle, *oracle.level(seats)) == 0 for seats in range(chosen.seats + 1, k + 1)
        )
        assert not larger_is_free or "time_limit" in options
    # Time may run out before a collision between columns is proven, and then nothing is claimed.
    assert oracle.best(*quota) is not None or chosen.status == "unknown"
    _check_level(chosen.baseline, oracle, *oracle.level(0))
    _check_level(chosen, oracle, *quota)
    if chosen.rows:
        assert set(chosen.brought_in) == set(chosen.ids) - set(chosen.baseline.ids)
        assert set(chosen.pushed_out) == set(chosen.baseline.ids) - set(chosen.ids)
        assert chosen.verdict != "free" or not chosen.brought_in or "score" in options
    return Counter([chosen.verdict])


def _check_level(level: Any, oracle: Oracle, floors: PerGroup, caps: PerGroup) -> bool:
    """Assert every claim of a level, and say whether the level truly is free."""
    best, cost, k = oracle.best(floors, caps), _cost(oracle, floors, caps), oracle.case.k
    assert level.floors == floors and oracle.every(k, but=level.caps) == caps
    if best is None:
        assert level.status in ("infeasible", "unknown") and level.verdict != "free" and not level.rows
        assert bool(level.reason) == (level.status == "infeasible")
        return False
    assert level.status != "infeasible" and level.verdict in ("unknown", "free" if cost == 0 else "costs")
    value, bound = (None if each is None else oracle.sign * each for each in (level.value, level.bound))
    assert bound is None or bound >= best or oracle.equal(bound, best)
    if level.rows:
        assert oracle.equal(value, oracle.values[level.rows])
        assert level.ids == tuple(map(str, level.rows)) and level.counts == oracle.counts(level.rows)
        for column, counts in level.counts.items():
            assert all(
                floors[column][label] <= count <= caps[column][label] for label, count in counts.items()
            )
    if level.status == "optimal":
        assert oracle.equal(value, best) and level.bound == level.value
    if level.cost_range is not None:
        assert cost is not None
        assert level.cost_range[0] - 1e-8 * (1 + cost) <= cost <= level.cost_range[1] + 1e-8 * (1 + cost)
    if "time_limit" not in oracle.case.options:
        assert level.verdict != "unknown"
        assert (
            level.cost is None if cost is None else math.isclose(level.cost, cost, rel_tol=1e-6, abs_tol=1e-8)
        )
    return cost == 0


def _cost(oracle: Oracle, floors: PerGroup, caps: PerGroup) -> float | None:
    best, unrestricted = oracle.best(floors, caps), oracle.best(*oracle.level(0))
    if best is None:
        return None
    if oracle.equal(best, unrestricted):
        return 0
    has_size = oracle.sign * unrestricted > 0 and not oracle.equal(unrestricted, 0)
    return (unrestricted - best) / abs(unrestricted) if has_size else None


def _run(seed: int) -> tuple[Counter[str], str | None]:
    try:
        return check(make_case(seed)), None
    except Exception:
        return (
            Counter(),
            f"Case {seed} failed; rerun it with --cases 1 --seed {seed}\n{traceback.format_exc()}",
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0, help="of the first case; the others follow on from it")
    parser.add_argument("--workers", type=int, help="processes; default: all cores")
    arguments = parser.parse_args()
    seen: Counter[str] = Counter()
    failures = 0
    with ProcessPoolExecutor(arguments.workers, get_context("spawn")) as executor:
        for tally, failure in executor.map(
            _run, range(arguments.seed, arguments.seed + arguments.cases), chunksize=50
        ):
            seen += tally
            failures += failure is not None
            if failure and failures <= MOST_SHOWN:
                print(failure, file=sys.stderr, flush=True)
    print(f"{arguments.cases:,} cases from seed {arguments.seed}: {failures:,} failed")
    print("Exercised:", ", ".join(f"{count:,} {what}" for what, count in sorted(seen.items())))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
