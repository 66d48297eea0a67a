from collections import Counter
from dataclasses import replace

import pytest

import freewidth as fw
from benchmarks import soak
from benchmarks.soak_cases import MIXES, make_case


def test_every_mix_of_objective_metric_and_quota_agrees_with_enumeration():
    seen = Counter()
    for seed in range(2 * MIXES):
        try:
            seen += soak.check(make_case(seed))
        except Exception as error:
            error.add_note(f"python -m benchmarks.soak --cases 1 --seed {seed}")
            raise
    assert min(seen[kind] for kind in ("free", "costs", "infeasible", "refused")) >= 10, seen
    assert seen["paradox"] >= 1, seen


def test_the_comparison_notices_a_wrong_answer(monkeypatch):
    case = make_case(0)
    curve = fw.measure(case.data, case.k, **case.options)
    wrong = replace(
        curve, levels=(*curve.levels[:-1], replace(curve.levels[-1], value=curve.levels[-1].value + 1e-6))
    )
    monkeypatch.setattr(fw, "measure", lambda *_, **__: wrong)
    with pytest.raises(AssertionError):
        soak.check(case)


@pytest.mark.parametrize("seed", [26253, 87850])
def test_mean_distances_within_the_tolerance_are_equal_although_their_totals_are_whole(seed):
    case = make_case(seed)
    options = {name: given for name, given in case.options.items() if name != "seats"}
    curve = fw.measure(case.data, case.k, **options)
    assert curve.free_seats == 1
    assert not fw.verify(curve, case.data, group=options["group"], weight=options["weight"]).failed


def test_an_impossible_quota_without_time_to_prove_it_is_unknown():
    case = make_case(10350)
    assert soak.check(case) == Counter(unknown=1)
    with pytest.raises(fw.InputError, match="cannot be met"):
        fw.select(case.data, case.k, **case.options | {"time_limit": 60})
