import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import freewidth as fw
from freewidth.deadline import Deadline, OutOfTime
from freewidth.options import ReadOptions
from freewidth.pool.dataset import read_dataset
from freewidth.quota.explain import explain
from freewidth.quota.membership import membership_of
from freewidth.quota.model import Quota
from freewidth.quota.names import GroupNames
from freewidth.quota.pick import feasible_counts


def exact_cover():
    """One seat for each of 40 labels in each of 8 columns: far more than HiGHS settles in minutes."""
    rng = np.random.default_rng(0)
    labels = {f"g{column}": rng.integers(0, 40, 4000) for column in range(8)}
    return rng.normal(size=(4000, 2)), labels


def hard_quota():
    points, labels = exact_cover()
    pool = read_dataset(points, ReadOptions(group=labels)).pool()
    return pool, membership_of(pool), Quota(np.ones(320, np.int64), np.full(320, 40))


@pytest.mark.parametrize("seconds", [0, 0.5])
def test_a_program_that_runs_out_gives_no_answer(seconds):
    _, membership, quota = hard_quota()
    with pytest.raises(OutOfTime):
        feasible_counts(membership, quota, 40, deadline=Deadline.after(seconds))


def test_a_reason_that_runs_out_keeps_the_cause():
    pool, membership, quota = hard_quota()
    quota.floors[0] = 2
    reason = explain(membership, GroupNames(pool.groupings), quota, 40, seconds=0.1)
    assert reason.startswith("The floors need 41 seats") and "with time to spare" in reason


@pytest.mark.parametrize("scored", [False, True])
def test_a_quota_that_is_not_settled_in_time_stays_unknown(scored):
    points, labels = exact_cover()
    score = points[:, 0] if scored else None
    chosen = fw.select(points, 40, group=labels, shares="equal", score=score, time_limit=0.5)
    assert (chosen.status, chosen.verdict, chosen.rows) == ("unknown", "unknown", ())


def test_ctrl_c_ends_a_program_that_has_no_limit(pytestconfig):
    script = """
import sys, scipy.optimize
from tests.quota.test_deadline import feasible_counts, hard_quota
_, membership, quota = hard_quota()
try:
    print(flush=True)
    feasible_counts(membership, quota, 40)
except KeyboardInterrupt:
    sys.exit(130)
"""
    child = subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, cwd=pytestconfig.rootpath
    )
    try:
        child.stdout.readline()
        time.sleep(1.5)
        child.send_signal(signal.SIGINT)
        assert child.wait(30) == 130
    finally:
        child.kill()
        child.stdout.close()


def test_a_process_exits_cleanly_just_after_a_program_ran_out_of_time():
    script = """
import numpy as np, freewidth as fw
rng, size = np.random.default_rng(0), 30_000
groups = {str(column): rng.integers(200, size=size) for column in range(8)}
fw.select(rng.normal(size=(size, 2)), 1000, group=groups, score=rng.normal(size=size), time_limit=1)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
