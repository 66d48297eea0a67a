from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import freewidth as fw
from freewidth.bulk.resample import subsample_rows
from freewidth.options import ReadOptions
from freewidth.pool.dataset import read_dataset

POINTS = np.random.default_rng(3).normal(size=(30, 2))
GROUPS = np.arange(30) % 3


def resampled(**options):
    return fw.measure(POINTS, 6, group=GROUPS, resample=12, **options).resample


def test_each_value_is_that_of_its_subsample_alone():
    dataset = read_dataset(POINTS, ReadOptions(group=GROUPS))
    draws = [subsample_rows(dataset, 0, draw) for draw in range(12)]
    expected = [fw.measure(POINTS[rows], 6, group=GROUPS[rows]).free_seats for rows in draws]
    found = resampled()
    assert len(set(expected)) > 1
    assert {len(rows) for rows in draws} == {found["rows"]} == {27}
    assert found["values"] == expected
    assert found["counts"] == {str(value): expected.count(value) for value in set(expected)}
    assert (found["spread"]["min"], found["spread"]["max"]) == (min(expected), max(expected))


def test_the_seed_decides_the_subsamples_and_the_executor_does_not():
    with ThreadPoolExecutor(3) as threads:
        assert resampled(executor=threads) == resampled()
    assert resampled(seed=1)["values"] != resampled()["values"]


def test_included_rows_stay_in_every_subsample():
    dataset = read_dataset(POINTS, ReadOptions(group=GROUPS, include="4,17"))
    always = set.intersection(*(set(subsample_rows(dataset, 0, draw)) for draw in range(200)))
    assert always == {4, 17}


def test_a_caps_curve_resamples_its_free_cap():
    found = resampled(vary="caps")
    assert found["measure"] == "free_cap"
    assert found["settled"] == 12


def test_an_interrupt_keeps_the_curve_and_the_finished_subsamples(paced):
    paced(poll=0)

    def press_ctrl_c(progress):
        if progress.total == 12 and progress.closed >= 5:
            raise KeyboardInterrupt

    with pytest.raises(fw.Interrupted) as stop:
        resampled(workers=1, progress=press_ctrl_c)
    assert stop.value.result.proven
    assert stop.value.result.resample["values"] == resampled()["values"][:5] + [None] * 7
    assert stop.value.result.resample["unfinished"] == 7


@pytest.mark.parametrize(("k", "count"), [(6, 0), (6, 2.5), (6, True), (6, 10**9), (28, 5)])
def test_an_unusable_request_names_the_option(k, count):
    with pytest.raises(fw.InputError, match="resample"):
        fw.measure(POINTS, k, group=GROUPS, resample=count)
